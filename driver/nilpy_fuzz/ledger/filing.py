"""Turns a confirmed case into a finding, and files it unless it repeats another's cause."""

from dataclasses import replace

from nilpy_fuzz.execution.lab import Setup
from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.execution.outcome import generalise
from nilpy_fuzz.ledger.finding import DEFAULT_LEVEL, FORMAT, Finding
from nilpy_fuzz.ledger.lifecycle import apply_recheck, cause_of, survivor
from nilpy_fuzz.ledger.store import Editor, Entry, Record, Status, now
from nilpy_fuzz.triage.case import Case, Closed, Explanation
from nilpy_fuzz.triage.learn import prominence
from nilpy_fuzz.triage.sites import sites_of
from nilpy_fuzz.triage.title import make_id, title
from nilpy_fuzz.triage.trigger import Pattern, Trigger, parse_trigger

_MAX_STORED_OUTPUT = 20_000
_TELLING = 4
_TELLING_MESSAGE = 28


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


def _essence(finding: Finding) -> Trigger:
    """The trigger without the patterns that only say what most programs do."""
    patterns = parse_trigger(finding.trigger).patterns if finding.trigger else ()
    telling = tuple(each for each in patterns if prominence(each))
    if sum(map(prominence, telling)) < _TELLING:
        return Trigger(patterns)
    # An operation that fails only when it is returned is a fault of the inferred return type.
    ops = Trigger(telling).ops
    returning = (
        each
        for each in patterns
        if each.ops == {"return"}
        and any(link.key == "a.op" and link.values & ops for link in each.conditions)
    )
    return Trigger(tuple(dict.fromkeys([*telling, *returning])))


def _types(pattern: Pattern) -> frozenset[str]:
    """Those that the first operand must have, if the pattern says."""
    said = (each.values for each in pattern.conditions if each.key == "a" and not each.negated)
    return next(said, frozenset())


def _says_the_same(finding: Finding, other: Finding) -> bool:
    """A specific message is evidence, if it is about the same operation or the same setting."""
    if len(finding.message) < _TELLING_MESSAGE or generalise(finding.message) != generalise(
        other.message
    ):
        return False
    ours, theirs = (each.patterns[0] for each in map(_essence, (finding, other)))
    if _types(ours) and _types(theirs) and _types(ours).isdisjoint(_types(theirs)):
        return False
    has_setting = any(each.key.endswith(".route") for each in ours.conditions)
    is_specific = finding.kind == "crash" or len(finding.message) > 2 * _TELLING_MESSAGE
    return (is_specific and bool(ours.ops & theirs.ops)) or (
        has_setting and ours.conditions == theirs.conditions
    )


def _crashes_alike(finding: Finding, other: Finding) -> bool:
    """One operation that crashes in one way on one type: the triggers differ only in the route."""
    if finding.kind != "crash" or not finding.divergence.resembles(other.divergence):
        return False
    ours, theirs = (_essence(each).patterns[0] for each in (finding, other))
    is_operation = prominence(Pattern(ours.ops)) > 0
    return is_operation and ours.ops == theirs.ops and bool(_types(ours) & _types(theirs))


def _accounts_for(finding: Finding, other: Finding, oracle: Oracle) -> bool:
    """Whether one finding's cause shows in another's repro, and is at the heart of it."""
    if not finding.trigger or not other.trigger:
        return False
    ours, theirs = _essence(finding), _essence(other)
    if _says_the_same(finding, other) or _crashes_alike(finding, other):
        return True
    if ours.ops.isdisjoint(theirs.patterns[0].ops) or not cause_of(finding).could_give(
        other.divergence
    ):
        return False
    repro = oracle.observe_if_valid(other.repro)
    return bool(repro and ours.matches(sites_of(repro)))


def _kin(finding: Finding, case: Case, records: dict[str, Record], oracle: Oracle) -> list[str]:
    """The findings that have the same cause: those it explains, and those that explain it."""
    heads = (
        survivor(records, name)
        for name, each in records.items()
        if each.entry.status != "fixed"
        if _accounts_for(each.finding, finding, oracle)
        or _accounts_for(finding, each.finding, oracle)
    )
    return sorted(
        {*heads} - {case.ignores}, key=lambda name: (records[name].entry.first_seen, name)
    )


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
