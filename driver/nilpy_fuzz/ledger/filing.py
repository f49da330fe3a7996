"""Turns a confirmed case into a finding, and files it unless it repeats another's cause."""

from dataclasses import replace

from nilpy_fuzz.execution.lab import Setup
from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, generalise
from nilpy_fuzz.ledger.finding import DEFAULT_LEVEL, FORMAT, Finding
from nilpy_fuzz.ledger.lifecycle import causes, survivor
from nilpy_fuzz.ledger.store import Editor, Entry, Record, now
from nilpy_fuzz.triage.case import Closed, Explanation
from nilpy_fuzz.triage.causes import explanations
from nilpy_fuzz.triage.sites import sites_of
from nilpy_fuzz.triage.title import make_id, title
from nilpy_fuzz.triage.trigger import Trigger, parse_trigger

_MAX_STORED_OUTPUT = 20_000


def make_finding(closed: Closed, repro: Subject, setup: Setup) -> Finding:
    case = closed.case
    explanation = case.explanation or Explanation("", ())
    trigger = parse_trigger(explanation.trigger) if explanation.trigger else Trigger(())
    name = make_id(trigger, sites_of(repro), case.divergence, case.source)
    return Finding(
        format=FORMAT,
        id=name,
        target=setup.name,
        kind=case.divergence.kind,
        title=title(trigger, sites_of(repro), case.divergence),
        message=case.divergence.message,
        repro=case.source,
        expected=closed.expected,
        actual=closed.actual[:_MAX_STORED_OUTPUT],
        flags=case.flags,
        trigger=explanation.trigger,
        boundary=explanation.boundary,
        original=replace(case.origin, actual=case.origin.actual[:_MAX_STORED_OUTPUT]),
        build=setup.build,
        oracle=setup.oracle,
        replay=f"nilpy-fuzz replay --target {setup.name} finding.json",
        needs_neighbour=case.needs_neighbour,
        levels={(case.flags or (DEFAULT_LEVEL,))[0]: True},
    )


def _shares_cause(finding: Finding, other: Finding, oracle: Oracle) -> bool:
    """Whether the new finding's trigger, or its message, accounts for the other one too."""
    if not (finding.trigger and other.trigger and finding.divergence.resembles(other.divergence)):
        return False
    ours, theirs = parse_trigger(finding.trigger), parse_trigger(other.trigger)
    if ours.patterns[0].ops.isdisjoint(theirs.ops):
        return False
    has_telling_message = finding.kind in COMPILE_TIME_KINDS or ":" in finding.message
    if (
        has_telling_message
        and generalise(finding.message) == generalise(other.message)
        and len(finding.message) > 30
    ):
        return True
    repro = oracle.observe_if_valid(other.repro)
    return bool(repro and ours.matches(sites_of(repro)))


def file(editor: Editor, closed: Closed, setup: Setup, oracle: Oracle) -> tuple[Record, bool]:
    """Returns the finding that stands for the case, and whether it is new."""
    case = closed.case
    repro = oracle.observe(case.source)
    finding = make_finding(closed, repro, setup)
    records = editor.records
    live = {
        name: each
        for name, each in records.items()
        if each.entry.status != "fixed" and survivor(records, name) != case.ignores
    }
    known = [
        cause
        for cause in causes(records)
        if cause.id != case.ignores and cause.kind == finding.kind
    ]
    # Another worker or another run may have filed the cause while this case was in progress.
    same = [
        name
        for name, each in records.items()
        if each.finding.repro == finding.repro and each.finding.flags == finding.flags
    ]
    same += [
        cause.id
        for cause in explanations(known, repro, case.divergence, is_minimal=True)
        if _covers(records[cause.id].finding, finding)
    ]
    if same:
        entry = records[same[0]].entry
        editor.update(same[0], hits=entry.hits + 1, last_seen=now(), failed_on=setup.build)
        if entry.status == "fixed":
            editor.update(same[0], status="ticketed" if entry.ticket else "open", regression=True)
        return editor.records[survivor(records, same[0])], entry.status == "fixed"
    alike = filter(
        None, map(oracle.observe_if_valid, case.explanation.alike if case.explanation else ())
    )
    kin = [
        cause.id
        for each in alike
        for cause in explanations(known, each, case.divergence, is_minimal=True)
        if _covers(records[cause.id].finding, finding)
    ]
    kin += [name for name, each in live.items() if _shares_cause(finding, each.finding, oracle)]
    while finding.id in records:
        finding = replace(finding, id=finding.id + "x")
    entry = Entry(
        "flaky" if closed.verdict == "flaky" else "open",
        first_seen=now(),
        last_seen=now(),
        failed_on=setup.build,
        checked_on=setup.build,
        merged_into=survivor(records, kin[0]) if kin else "",
    )
    # A merged finding is kept: its trigger widens the other's, and a person can split them.
    record = editor.add(finding, entry)
    return records[entry.merged_into or record.id], not kin


def _covers(old: Finding, new: Finding) -> bool:
    """Whether the older trigger is about the operation that the new one leads with."""
    if not (old.trigger and new.trigger):
        return False
    return not parse_trigger(old.trigger).ops.isdisjoint(parse_trigger(new.trigger).patterns[0].ops)
