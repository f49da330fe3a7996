"""Makes a finding of a confirmed failure, and files it in the group that it is most like."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Literal

from nilpy_fuzz.execution.compiler import Setup
from nilpy_fuzz.execution.launcher import SCRATCH_PREFIX
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import Trial
from nilpy_fuzz.explain.table import Explanation
from nilpy_fuzz.explain.title import make_id, title
from nilpy_fuzz.ledger.case import Case
from nilpy_fuzz.ledger.finding import FORMAT, Finding, suggest_lane
from nilpy_fuzz.ledger.grouping import SiteReader, choose_group
from nilpy_fuzz.ledger.history import now
from nilpy_fuzz.ledger.lifecycle import apply_recheck, groups
from nilpy_fuzz.ledger.store import Editor, Entry, Record
from nilpy_fuzz.source.sites.reader import Sites, sites_of

_MAX_STORED_OUTPUT = 20_000
_SCRATCH_PATH = re.compile(rf"/[^\0\n]{{0,300}}?{SCRATCH_PREFIX}\w+")


def _without_scratch(text: str) -> str:
    """A program that prints its own path or memory shows where it ran, and a ledger is shared."""
    return _SCRATCH_PATH.sub("SCRATCH", text) if SCRATCH_PREFIX in text else text


def make_finding(
    case: Case,
    explained: Trial,
    evidence: Trial,
    explanation: Explanation,
    flags: tuple[str, ...],
    levels: dict[str, bool],
    setup: Setup,
) -> Finding:
    """`explained` is a run of the file that the trigger speaks of: the repro, or its one module."""
    repro, divergence, origin = evidence.subject, evidence.divergence, case.origin
    assert divergence
    trigger, sites = explanation.trigger, sites_of(explained.subject)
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
        title=title(explanation, explained, shown, actual),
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


def twin_of(finding: Finding, records: Mapping[str, Record]) -> str | None:
    """The finding that has this very repro."""
    ours = finding.files, finding.flags
    twins = (
        name for name, each in records.items() if (each.finding.files, each.finding.flags) == ours
    )
    return next(twins, None)


def site_reader(oracle: Oracle) -> SiteReader:
    """Runs each repro under CPython once, when its sites are first asked for."""
    read: dict[str, list[Sites]] = {}

    def read_sites(finding: Finding) -> list[Sites]:
        files = finding.files
        if files.key not in read:
            subjects = (oracle.try_observe(files, path) for path in files.texts)
            read[files.key] = [sites_of(each) for each in subjects if each]
        return read[files.key]

    return read_sites


def group_for(
    finding: Finding,
    records: Mapping[str, Record],
    read_sites: SiteReader,
    ignored: Collection[str] = (),
) -> str | None:
    """The group that a new finding would join. What fails now is news beside a closed finding."""
    firsts = {
        name: records[name].finding
        for name in groups(records)
        if name not in ignored and records[name].entry.status not in ("fixed", "intended")
    }
    return choose_group(finding, firsts, read_sites)


def file(
    editor: Editor,
    finding: Finding,
    entry: Entry,
    read_sites: SiteReader,
    ignored: Collection[str] = (),
) -> tuple[Literal["new", "related", "reopened", "hit"], str]:
    """Returns what became of it, and its id. `new` starts a group, and `related` joins one."""
    records = editor.records
    # Another worker or another run may have filed it while this case was in progress.
    if twin := twin_of(finding, records):
        editor.update(twin, hits=records[twin].entry.hits + 1)
        has_returned = apply_recheck(editor, twin, "fails", finding.build) == "reopened"
        return "reopened" if has_returned else "hit", twin
    group = group_for(finding, records, read_sites, ignored) or ""
    while finding.id in records:
        finding = replace(finding, id=finding.id + "x")
    seen = {"first_seen": now(), "last_seen": now(), "failed_on": finding.build}
    editor.add(finding, entry)
    editor.set_status(finding.id, entry.status, checked_on=finding.build, merged_into=group, **seen)
    return "related" if group else "new", finding.id
