"""Tries stored findings on the build at hand: closes the fixed, reopens the returned."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import get_args

from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.execution.compiler import Lab
from nilpy_fuzz.execution.oracle import Invalid, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, compare
from nilpy_fuzz.execution.ways import try_all
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.lifecycle import Recheck, apply_recheck, part_by_status
from nilpy_fuzz.ledger.store import Ledger, Record
from nilpy_fuzz.source.guard import ReachesOutside

_FINDINGS_TO_A_JOB = 20
SKIPPED = "skipped: "


def result_alone(lab: Lab, subject: Subject, flags: Sequence[str]) -> Recheck | None:
    """None if the machine gave no fair answer."""
    outcomes = lab.evidence(subject, flags)
    failures = [compare(subject.expected, outcome) for outcome in outcomes]
    if any(outcome.is_tolerated for outcome in outcomes):
        return None
    return "fails" if all(failures) else "wavers" if any(failures) else "agrees"


def try_findings(judge: Judge, findings: Sequence[Finding], were_fixed: bool) -> list[str]:
    """A pack can show that nothing has changed. Any change of status is tried alone."""
    results, subjects = [""] * len(findings), {}
    for at, finding in enumerate(findings):
        try:
            subjects[at] = judge.oracle.certify(finding.repro)
        except (Invalid, ReachesOutside) as reason:
            results[at] = f"{SKIPPED}{reason}"
    flags = findings[0].flags
    for (at, subject), outcome in zip(
        subjects.items(), try_all(judge.lab, [*subjects.values()], flags), strict=True
    ):
        divergence = outcome and compare(subject.expected, outcome)
        if (
            divergence
            and outcome
            and not were_fixed
            and (outcome.alone or divergence.resembles(findings[at].divergence))
        ):
            results[at] = "fails"
        else:
            results[at] = (
                result_alone(judge.lab, subject, flags) or f"{SKIPPED}the machine is too busy"
            )
    return results


def recheck(session: Session, ledger: Ledger, chosen: Iterable[Record]) -> dict[str, str]:
    """By id, what happened: fixed, reopened, flaky, unchanged, or why it was skipped."""
    groups: dict[object, list[Record]] = defaultdict(list)
    for record in chosen:
        finding, is_fixed = record.finding, record.entry.status == "fixed"
        costs_a_compile = finding.kind in COMPILE_TIME_KINDS or finding.needs_neighbour
        groups[finding.flags, is_fixed, costs_a_compile and record.id].append(record)
    changes = {record.id: f"{SKIPPED}not reached" for group in groups.values() for record in group}

    def take(asked: Sequence[Record], results: list[str] | None) -> None:
        with ledger.editing() as editor:
            for record, result in zip(asked, results or (), strict=False):
                changes[record.id] = result
                for known in get_args(Recheck):
                    if result == known:
                        changes[record.id] = apply_recheck(
                            editor, record.id, known, session.setup.build
                        )

    chunks = [
        group[start : start + _FINDINGS_TO_A_JOB]
        for group in groups.values()
        for start in range(0, len(group), _FINDINGS_TO_A_JOB)
    ]
    session.run_all(
        [
            Job(
                "recheck",
                try_findings,
                ([each.finding for each in chunk], chunk[0].entry.status == "fixed"),
                partial(take, chunk),
            )
            for chunk in chunks
        ]
    )
    if chunks:
        with ledger.editing() as editor:
            part_by_status(editor)
    return changes


def recheck_if_build_changed(session: Session, ledger: Ledger) -> dict[str, str]:
    build = session.setup.build
    due = [
        each
        for each in ledger.read().values()
        if (each.entry.checked_on or each.finding.build) != build
    ]
    if due:
        session.say(f"this build is new to the ledger: rechecking {len(due)} findings")
    return recheck(session, ledger, due)
