"""Work on the programs that a user names: check them, or shrink one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from nilpy_fuzz.campaign.desk import Desk
from nilpy_fuzz.campaign.levels import levels_job
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.outcome import TOLERANCES, compare
from nilpy_fuzz.ledger.filing import make_finding
from nilpy_fuzz.ledger.finding import Finding, suggest_lane
from nilpy_fuzz.triage.advance import Progress, advance
from nilpy_fuzz.triage.case import EVERY_CAUSE, Case, Closed, Origin
from nilpy_fuzz.triage.causes import without
from nilpy_fuzz.triage.focus import narrowed, traits
from nilpy_fuzz.triage.judge import RUNS_ALONE, Judge

_MAX_CAUSES_IN_A_PROGRAM = 4


@dataclass(frozen=True)
class Verdict:
    verdict: str
    id: str | None = None
    reason: str = ""


def _case_alone(judge: Judge, origin: Origin) -> Case | None:
    """Raises Invalid if CPython fails the program."""
    subject = judge.oracle.certify(origin.source)
    for outcome in judge.lab.alone(subject, origin.flags, RUNS_ALONE):
        if outcome.is_tolerated:
            raise CannotWork(
                f"{origin.made_by}: no verdict: {outcome.message or TOLERANCES[outcome.ending]}"
            )
        if divergence := compare(subject.expected, outcome):
            origin = replace(
                origin, source=subject.source, expected=subject.expected, actual=outcome.stdout
            )
            found = traits(subject, divergence)
            return Case(
                origin,
                subject.source,
                divergence,
                flags=origin.flags,
                traits=found,
                failed_alone=True,
                is_thorough=True,
            )
    return None


def examine(judge: Judge, origin: Origin) -> tuple[Verdict | None, Case | None]:
    """The verdict, if it needs no shrinking, and what is left to triage.

    A program that shows a catalogued cause is tried again without it, as it may hide another.
    """
    try:
        case = _case_alone(judge, origin)
    except Invalid as reason:
        return Verdict("invalid", reason=str(reason)), None
    verdict = None if case else Verdict("agree")
    for _ in range(_MAX_CAUSES_IN_A_PROGRAM):
        if not case:
            break
        subject = judge.oracle.observe(case.source)
        cause = judge.attribute(narrowed(judge.oracle, subject, case.divergence), case.divergence)
        if not cause:
            break
        verdict = verdict or Verdict(
            cause.standing, None if cause.standing == "unsupported" else cause.id, cause.id
        )
        rest = without(judge.oracle, subject, [cause], keep_values=True)
        try:
            case = _case_alone(judge, replace(origin, source=rest.source)) if rest else None
        except Invalid:
            case = None
    return verdict, case


def check(
    session: Session,
    desk: Desk,
    origins: Mapping[str, Origin],
    watch: Callable[[], None],
    ignores: str = "",
) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    waiting: dict[str, list[str]] = {}

    def take(name: str, result: tuple[Verdict | None, Case | None] | None) -> None:
        if result is None:
            raise CannotWork(f"the worker that was checking {name} died")
        verdict, case = result
        if verdict:
            verdicts[name] = verdict
        if case:
            waiting.setdefault(case.key, []).append(name)
            desk.admit(replace(case, ignores=ignores))

    def close(key: str, verdict: str, cause: str) -> None:
        for at, name in enumerate(waiting.get(key, ())):
            word = "known" if at and verdict == "new" else verdict
            has_id = word in ("new", "known", "intended")
            verdicts.setdefault(
                name, Verdict(word, cause if has_id else None, "" if has_id else cause)
            )

    desk.on_close, desk.keeps_offshoots = close, False
    causes = session.catalogue_causes()
    try:
        session.run_all(
            [
                Job("check", examine, (origin,), partial(take, name), causes)
                for name, origin in origins.items()
            ],
            watch,
        )
        session.drive(lambda: desk.next_job(is_last_call=not desk.cases), watch)
    finally:
        desk.save()
    return verdicts


class Shrinker:
    """Takes one program through triage without filing it. `case` is always the best so far."""

    def __init__(self, session: Session, origin: Origin) -> None:
        self._session = session
        self._origin = origin
        self.case: Case | None = None
        self.finding: Finding | None = None
        self._closed: Closed | None = None

    def _run(self, job: Job) -> None:
        self._session.run_all([job])

    def _begin(self, result: tuple[Verdict | None, Case | None] | None) -> None:
        verdict, case = result or (None, None)
        if not case:
            reason = (
                verdict and verdict.reason
            ) or f"it does not diverge on this build of {self._session.setup.name}"
            raise CannotWork(f"nothing to shrink in {self._origin.made_by}: {reason}")
        self.case = replace(case, ignores=EVERY_CAUSE)

    def _step(self, progress: Progress | None) -> None:
        for result in progress.results.values() if progress else ():
            if isinstance(result, Closed):
                self._closed = result
            self.case = result.case if isinstance(result, Closed) else result

    def _set_levels(self, levels: list[dict[str, bool]] | None) -> None:
        if self.finding and levels:
            self.finding = replace(self.finding, levels=levels[0], lane=suggest_lane(levels[0]))

    def run(self, watch: Callable[[Case], None]) -> None:
        session = self._session
        self._run(Job("check", examine, (self._origin,), self._begin))
        while self.case and not self._closed and not session.is_interrupted:
            watch(self.case)
            self._run(
                Job("triage", advance, ([self.case],), self._step, session.catalogue_causes())
            )
        if not self._closed:
            return
        if self._closed.verdict not in ("new", "flaky"):
            raise CannotWork(
                f"cannot shrink {self._origin.made_by}: {TOLERANCES.get(self._closed.cause, self._closed.cause)}"
            )
        repro = session.lab.oracle.observe(self._closed.case.source)
        self.finding = make_finding(self._closed, repro, session.setup)
        if session.setup.target.levels:
            self._run(levels_job([self.finding], self._set_levels))
