"""Makes a finding of a confirmed failure, and files it, merged if it repeats another's cause."""

import re
from collections.abc import Iterable
from dataclasses import replace

from nilpy_fuzz.execution.compiler import Setup
from nilpy_fuzz.execution.launcher import SCRATCH_PREFIX
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import Trial
from nilpy_fuzz.explain.table import Explanation
from nilpy_fuzz.explain.title import make_id, title
from nilpy_fuzz.ledger.case import Case
from nilpy_fuzz.ledger.finding import FORMAT, Finding, suggest_lane
from nilpy_fuzz.ledger.history import now
from nilpy_fuzz.ledger.kinship.rules import accounts_for
from nilpy_fuzz.ledger.lifecycle import apply_recheck, head_of
from nilpy_fuzz.ledger.store import Editor, Entry, Record
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject

_MAX_STORED_OUTPUT = 20_000
_SCRATCH_PATH = re.compile(rf"/[^\0\n]{{0,300}}?{SCRATCH_PREFIX}\w+")


def _without_scratch(text: str) -> str:
    """A program that prints its own path or memory shows where it ran, and a ledger is shared."""
    return _SCRATCH_PATH.sub("SCRATCH", text) if SCRATCH_PREFIX in text else text


def make_finding(
    case: Case,
    explained: Subject,
    evidence: Trial,
    explanation: Explanation,
    flags: tuple[str, ...],
    levels: dict[str, bool],
    setup: Setup,
) -> Finding:
    """`explained` is the file that the trigger speaks of: the repro, or its one module."""
    repro, divergence, origin = evidence.subject, evidence.divergence, case.origin
    assert divergence
    trigger, sites = explanation.trigger, sites_of(explained)
    actual = _without_scratch(evidence.outcome.stdout)[:_MAX_STORED_OUTPUT]
    failure = origin.failure and replace(
        origin.failure,
        expected=_without_scratch(origin.failure.expected)[:_MAX_STORED_OUTPUT],
        actual=_without_scratch(origin.failure.actual)[:_MAX_STORED_OUTPUT],
    )
    shown = replace(divergence, actual=_without_scratch(divergence.actual))
    return Finding(
        format=FORMAT,
        id=make_id(trigger, sites, divergence, repro.files.key),
        target=setup.name,
        kind=divergence.kind,
        title=title(trigger, sites, shown, repro.expected, actual),
        message=divergence.message,
        repro=repro.files.main,
        modules=repro.files.modules,
        expected=_without_scratch(repro.expected),
        actual=actual,
        flags=flags,
        trigger=str(trigger),
        boundary=explanation.boundary,
        original=replace(
            origin,
            expected=_without_scratch(origin.expected),
            actual=_without_scratch(origin.actual)[:_MAX_STORED_OUTPUT],
            failure=failure,
        ),
        build=setup.build,
        oracle=setup.oracle,
        replay=f"nilpy-fuzz replay --target {setup.name} finding.json",
        needs_neighbour=case.needs_neighbour,
        levels=levels,
        lane=suggest_lane(levels) if len(levels) > len(setup.target.levels) > 0 else "",
    )


def twin_of(finding: Finding, records: dict[str, Record]) -> str | None:
    """The finding that has this very repro."""
    ours = finding.files, finding.flags
    twins = (
        name for name, each in records.items() if (each.finding.files, each.finding.flags) == ours
    )
    return next(twins, None)


def kin_of(
    finding: Finding, records: dict[str, Record], oracle: Oracle, ignores: str = ""
) -> list[str]:
    """The findings that have the same cause, the oldest first.

    Two that only explain it need not be one: a repro can need two bugs.
    """
    live = {
        name: each.finding
        for name, each in records.items()
        if each.entry.status not in ("fixed", "intended")
    }

    def heads(names: Iterable[str]) -> list[str]:
        found = {head_of(records, name) for name in names} - {ignores}
        return sorted(found, key=lambda name: (records[name].entry.first_seen, name))

    explained = heads(name for name, each in live.items() if accounts_for(finding, each, oracle))
    explaining = heads(name for name, each in live.items() if accounts_for(each, finding, oracle))
    return [name for name in explained if name in explaining] or explaining[:1] or explained


def _is_untouched(entry: Entry) -> bool:
    return entry.status == "open" and not (entry.ticket or entry.note or entry.kept_apart)


def file(
    editor: Editor, finding: Finding, entry: Entry, oracle: Oracle, ignores: str = ""
) -> tuple[Record, bool]:
    """Returns the finding that stands for it, and whether that is new."""
    records = editor.records
    # Another worker or another run may have filed it while this case was in progress.
    if twin := twin_of(finding, records):
        editor.update(twin, hits=records[twin].entry.hits + 1)
        has_returned = apply_recheck(editor, twin, "fails", finding.build) == "reopened"
        return records[head_of(records, twin)], has_returned
    head, *others = kin_of(finding, records, oracle, ignores) or [""]
    while finding.id in records:
        finding = replace(finding, id=finding.id + "x")
    seen = {"first_seen": now(), "last_seen": now(), "failed_on": finding.build}
    # A merged finding is kept: its trigger widens the other's, and a person can split them.
    editor.add(finding, entry)
    editor.set_status(finding.id, entry.status, checked_on=finding.build, merged_into=head, **seen)
    for other in others:
        if _is_untouched(records[other].entry):
            editor.update(other, merged_into=head)
    return records[head or finding.id], not head
