"""Tries findings at the other optimisation levels, many to a compile."""

from collections.abc import Callable, Sequence

from nilpy_fuzz.campaign.session import Job
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, compare
from nilpy_fuzz.execution.ways import try_all
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.finding import DEFAULT_LEVEL, Finding
from nilpy_fuzz.shrink.passes.bold import in_main


def try_levels(judge: Judge, findings: Sequence[Finding]) -> list[dict[str, bool]]:
    lab = judge.lab
    subjects = [judge.oracle.observe(finding.repro) for finding in findings]
    # In sequence, a crash would cost those after it a new pack.
    packed = [
        judge.oracle.observe_if_valid(in_main(subject.source)) or subject
        if finding.kind in ("crash", "hang") and findings[1:] and lab.setup.pack_size > 1
        else subject
        for finding, subject in zip(findings, subjects, strict=True)
    ]
    tables = [dict(finding.levels) for finding in findings]
    for level in (DEFAULT_LEVEL, *lab.setup.target.levels):
        flags = () if level == DEFAULT_LEVEL else (level,)
        untried = [at for at, table in enumerate(tables) if level not in table]
        for at, outcome in zip(
            untried, try_all(lab, [packed[at] for at in untried], flags), strict=True
        ):
            if not outcome:
                raise OutOfTime
            subject = subjects[at]
            # A pack or a `main` may hide a failure or bring its own, and levels decide the lane.
            is_as_filed = outcome.alone and packed[at] is subject
            divergence = compare(subject.expected, outcome)
            if not (is_as_filed or (divergence and divergence.resembles(findings[at].divergence))):
                outcome = lab.alone(subject, flags)
            if not outcome.is_tolerated:
                tables[at][level] = bool(compare(subject.expected, outcome))
    return tables


def levels_job(
    findings: Sequence[Finding], done: Callable[[list[dict[str, bool]] | None], None]
) -> Job:
    purpose = "refusals" if findings[0].kind in COMPILE_TIME_KINDS else "triage"
    return Job(purpose, try_levels, (findings,), done)
