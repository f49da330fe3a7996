"""Turns a confirmed case into a finding, and files it unless it repeats another's cause."""

import re
from collections.abc import Iterable
from dataclasses import replace

from nilpy_fuzz.execution.compiler import Setup
from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.explain.title import make_id, title
from nilpy_fuzz.explain.trigger import Trigger, parse_trigger
from nilpy_fuzz.ledger.case import Case, Closed, Explanation
from nilpy_fuzz.ledger.finding import DEFAULT_LEVEL, FORMAT, Finding
from nilpy_fuzz.ledger.kinship.rules import accounts_for
from nilpy_fuzz.ledger.lifecycle import apply_recheck, survivor
from nilpy_fuzz.ledger.store import Editor, Entry, Record, Status, now
from nilpy_fuzz.source.sites.reader import sites_of

_MAX_STORED_OUTPUT = 20_000
_SCRATCH_PATH = re.compile(r"/[^\0\n]{0,300}?nilpy-fuzz-scratch-\w+")


def _storable(output: str) -> str:
    """A program that prints its own memory shows where it ran, and a ledger is shared."""
    return _SCRATCH_PATH.sub("SCRATCH", output)[:_MAX_STORED_OUTPUT]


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
        title=title(trigger, sites_of(repro), case.divergence, closed.expected, closed.actual),
        message=case.divergence.message,
        repro=case.source,
        expected=closed.expected,
        actual=_storable(closed.actual),
        flags=case.flags,
        trigger=explanation.trigger,
        boundary=explanation.boundary,
        original=replace(case.origin, actual=_storable(case.origin.actual)),
        build=setup.build,
        oracle=setup.oracle,
        replay=f"nilpy-fuzz replay --target {setup.name} finding.json",
        needs_neighbour=case.needs_neighbour,
        levels={(case.flags or (DEFAULT_LEVEL,))[0]: True},
    )


def _kin(finding: Finding, case: Case, records: dict[str, Record], oracle: Oracle) -> list[str]:
    """The findings that have the same cause, the oldest first.

    Two that only explain it need not be one: a repro can need two bugs.
    """
    unfixed = {name: each.finding for name, each in records.items() if each.entry.status != "fixed"}

    def heads(names: Iterable[str]) -> list[str]:
        found = {survivor(records, name) for name in names} - {case.ignores}
        return sorted(found, key=lambda name: (records[name].entry.first_seen, name))

    explained = heads(name for name, each in unfixed.items() if accounts_for(finding, each, oracle))
    explaining = heads(
        name for name, each in unfixed.items() if accounts_for(each, finding, oracle)
    )
    return [name for name in explained if name in explaining] or explaining[:1] or explained


def file(editor: Editor, closed: Closed, setup: Setup, oracle: Oracle) -> tuple[Record, bool]:
    """Returns the finding that stands for the case, and whether it is new."""
    records = editor.records
    finding = make_finding(closed, oracle.observe(closed.case.source), setup)
    # Another worker or another run may have filed it while this case was in progress.
    for name, record in records.items():
        if (record.finding.repro, record.finding.flags) == (finding.repro, finding.flags):
            editor.update(name, hits=record.entry.hits + 1)
            has_returned = apply_recheck(editor, name, "fails", setup.build) == "reopened"
            return records[survivor(records, name)], has_returned
    head, *others = _kin(finding, closed.case, records, oracle) or [""]
    while finding.id in records:
        finding = replace(finding, id=finding.id + "x")
    status: Status = "flaky" if closed.verdict == "flaky" else "open"
    entry = Entry(
        status,
        first_seen=now(),
        last_seen=now(),
        failed_on=setup.build,
        checked_on=setup.build,
        merged_into=head,
    )
    # A merged finding is kept: its trigger widens the other's, and a person can split them.
    editor.add(finding, entry)
    for other in others:
        theirs = records[other].entry
        if (theirs.status, theirs.ticket, theirs.note, theirs.kept_apart) == (
            "open",
            "",
            "",
            False,
        ):
            editor.update(other, merged_into=head)
    return records[head or finding.id], not head
