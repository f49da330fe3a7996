"""Work on the programs that a user names: check them, or shrink one."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nilpy_fuzz.campaign.filing import Desk
from nilpy_fuzz.campaign.levels import levels_job
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.campaign.triage import Progress, advance
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.outcome import TOLERANCES, compare
from nilpy_fuzz.explain.causes import Cause, without
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.case import EVERY_CAUSE, Case, Closed, Origin
from nilpy_fuzz.ledger.filing import make_finding
from nilpy_fuzz.ledger.finding import Finding, suggest_lane
from nilpy_fuzz.ledger.lifecycle import survivor
from nilpy_fuzz.shrink.passes.bold import narrowed, traits

_MAX_CAUSES_IN_A_PROGRAM = 4


@dataclass(frozen=True)
class Verdict:
    verdict: str
    id: str | None = None
    reason: str = ""


def _case_alone(judge: Judge, origin: Origin) -> Case | None:
    """Raises Invalid if CPython fails the program."""
    subject = judge.oracle.certify(origin.source)
    for outcome in judge.lab.evidence(subject, origin.flags):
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


def examine(
    judge: Judge, origin: Origin, found: Sequence[Cause] = ()
) -> tuple[Verdict | None, Case | None]:
    """The verdict, if it needs no shrinking; else the case. First rewrites `found` away."""
    try:
        if found:
            rest = without(
                judge.oracle, judge.oracle.observe(origin.source), found, keep_values=True
            )
            if not rest or rest.source == origin.source:
                return None, None
            origin = replace(origin, source=rest.source)
        case = _case_alone(judge, origin)
    except Invalid as reason:
        return Verdict("invalid", reason=str(reason)), None
    if not case:
        return Verdict("agree"), None
    part = narrowed(judge.oracle, judge.oracle.observe(case.source), case.divergence)
    cause = judge.attribute(part, case.divergence)
    return _verdict(cause.standing, cause.id) if cause else None, case


def _verdict(word: str, cause: str) -> Verdict:
    return (
        Verdict(word, cause) if word in ("new", "known", "intended") else Verdict(word, None, cause)
    )


class Checker:
    """A file's verdict is that of its first cause. It is then tried without it, for the next."""

    def __init__(self, session: Session, desk: Desk, ignores: str = "") -> None:
        self._session = session
        self._desk = desk
        self._ignores = ignores
        self.verdicts: dict[str, Verdict] = {}
        self._jobs: list[Job] = []
        self._looks: Counter[str] = Counter()
        self._waiting: dict[str, list[tuple[str, Origin]]] = {}
        desk.on_close, desk.keeps_offshoots = self._closed, False

    def _examine(self, name: str, origin: Origin, found: Sequence[Cause] = ()) -> None:
        self._looks[name] += 1
        if self._looks[name] <= _MAX_CAUSES_IN_A_PROGRAM:
            done = partial(self._examined, name)
            self._jobs.append(
                Job("check", examine, (origin, found), done, self._session.catalogue_causes())
            )

    def _examined(self, name: str, result: tuple[Verdict | None, Case | None] | None) -> None:
        if result is None:
            raise CannotWork(f"the worker that was checking {name} died")
        verdict, case = result
        if verdict:
            self._settle(name, verdict, case.origin if case else None)
        elif case:
            self._waiting.setdefault(case.key, []).append((name, case.origin))
            self._desk.admit(replace(case, ignores=self._ignores))

    def _closed(self, key: str, word: str, cause: str) -> None:
        for at, (name, origin) in enumerate(self._waiting.pop(key, ())):
            self._settle(name, _verdict("known" if at and word == "new" else word, cause), origin)

    def _settle(self, name: str, verdict: Verdict, origin: Origin | None) -> None:
        self.verdicts.setdefault(name, verdict)
        found = [each for each in self._desk.causes() if each.id in (verdict.id, verdict.reason)]
        if origin and found:
            self._examine(name, origin, found)

    def _next_job(self) -> Job | None:
        return (
            self._jobs.pop(0)
            if self._jobs
            else self._desk.next_job(is_last_call=not self._desk.agenda.cases)
        )

    def run(self, origins: Mapping[str, Origin], watch: Callable[[], None]) -> None:
        for name, origin in origins.items():
            self._examine(name, origin)
        try:
            self._session.drive(self._next_job, watch)
        finally:
            self._desk.save()
        records = self._desk.records
        for name, verdict in self.verdicts.items():
            if verdict.id in records and (head := survivor(records, verdict.id)) != verdict.id:
                self.verdicts[name] = Verdict("known", head)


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
            reason = TOLERANCES.get(self._closed.cause, self._closed.cause)
            raise CannotWork(f"cannot shrink {self._origin.made_by}: {reason}")
        repro = session.lab.oracle.observe(self._closed.case.source)
        self.finding = make_finding(self._closed, repro, session.setup)
        if session.setup.target.levels:
            self._run(levels_job([self.finding], self._set_levels))
