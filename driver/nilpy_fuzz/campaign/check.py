"""Work on the programs that a user names: a verdict for each, with all its causes."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from nilpy_fuzz.campaign.bookkeeping import Books
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.campaign.triage import Conclusion, Policy, triage
from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.oracle import Invalid, SyntaxTooNew
from nilpy_fuzz.execution.outcome import TOLERANCES
from nilpy_fuzz.execution.packing import LINES_WORTH_A_COMPILE
from nilpy_fuzz.execution.ways import Alone, Warm
from nilpy_fuzz.explain.symptom import describe
from nilpy_fuzz.ledger.case import Case, Origin, case_of
from nilpy_fuzz.ledger.lifecycle import group_of
from nilpy_fuzz.shrink.failure import statements_to_blame
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.workers.tasks import Context

_MAX_LOOKS = 20
_MAX_LOOKS_AT_ONE_CAUSE = 3
_BY_WEIGHT = ("new", "unfinished", "known", "unsupported", "intended")
"""A file's verdict is that of its weightiest cause, so that no bug hides behind another."""


@dataclass(frozen=True)
class Verdict:
    verdict: str
    id: str | None = None
    reason: str = ""
    failure: str = ""
    """What the program did, before any shrinking."""


def _first_failure(way: Alone, subject: Subject, origin: Origin) -> Verdict | Case | None:
    for trial in way.runs(subject):
        if trial.outcome.is_tolerated:
            return Verdict("unfinished", reason=TOLERANCES[trial.outcome.ending])
        if failure := trial.divergence:
            case = case_of(trial, replace(origin, flags=way.flags))
            if not failure.is_at_compile_time:
                line = next((each.lineno for each in statements_to_blame(subject, failure)), 0)
                failure = replace(failure, line=line)
            return replace(case, origin=replace(case.origin, failure=failure))
    return None


def _on_debug_heap(
    compiler: Compiler, subject: Subject, origin: Origin, is_one_of_many: bool
) -> Case | None:
    """A warm compiler costs a compile to start, so it pays only for several short programs."""
    flags = compiler.setup.target.heap_flags
    if not flags or origin.flags:
        return None
    is_short = subject.files.line_count < LINES_WORTH_A_COMPILE
    warm_pays = is_one_of_many and is_short and compiler.warm.work_with(flags)
    if warm_pays and Warm(compiler, flags).trial(subject).agrees:
        return None
    found = _first_failure(Alone(compiler, flags), subject, origin)
    return found if isinstance(found, Case) else None


def examine(context: Context, origin: Origin, is_one_of_many: bool = False) -> Verdict | Case:
    """Compiles the program alone, just as it is. One that agrees is tried on the debug heap."""
    try:
        subject = context.compiler.oracle.certify(origin.files)
    except (ReachesOutside, SyntaxTooNew) as reason:
        return Verdict("refused", reason=str(reason))
    except Invalid as reason:
        return Verdict("invalid", reason=str(reason))
    return (
        _first_failure(Alone(context.compiler, origin.flags), subject, origin)
        or _on_debug_heap(context.compiler, subject, origin, is_one_of_many)
        or Verdict("agree")
    )


def first_failure(origin: Origin) -> str:
    assert origin.failure
    line = origin.failure.line
    # The line of a crash is that of the first output that it cost.
    place = f"{'before ' if origin.failure.kind in ('crash', 'hang') else ''}line {line}: "
    return (place if line else "") + describe(origin.failure)


@dataclass
class _Progress:
    causes: list[Verdict] = field(default_factory=list)
    in_triage: Case | None = None
    seen: set[str] = field(default_factory=set)


class Checker:
    """Each file is triaged, and then tried again without that cause, for the next."""

    def __init__(
        self, session: Session, books: Books, origins: Mapping[str, Origin], ignores: str = ""
    ) -> None:
        self._session = session
        self._books = books
        self._ignored = group_of(books.records, ignores) if ignores in books.records else []
        self._files = {name: _Progress() for name in origins}
        self._to_examine = deque(origins.items())
        self._to_triage: deque[tuple[str, Case]] = deque()

    @property
    def waiting(self) -> int:
        return sum(bool(each.in_triage) for each in self._files.values())

    @property
    def has_compared(self) -> bool:
        verdicts = (cause.verdict for each in self._files.values() for cause in each.causes)
        return bool(self.waiting) or "agree" in verdicts

    def _examine_job(self) -> Job | None:
        if not self._to_examine:
            return None
        name, origin = self._to_examine.popleft()
        done, failed = partial(self._examined, name), partial(self._failed, name, origin)
        is_one_of_many = len(self._files) > self._session.pool.size
        return Job("check", examine, (origin, is_one_of_many), done, failed=failed)

    def _triage_job(self) -> Job | None:
        if not self._to_triage:
            return None
        name, case = self._to_triage.popleft()
        causes = [each for each in self._books.causes() if each.id not in self._ignored]
        done, failed = partial(self._triaged, name, case), partial(self._failed, name, case.origin)
        return Job("triage", triage, (case, Policy(is_thorough=True)), done, causes, failed)

    def _examined(self, name: str, result: Verdict | Case | None) -> None:
        progress = self._files[name]
        if isinstance(result, Case):
            if not progress.causes:
                self._session.say(f"{name}: {first_failure(result.origin)}")
            progress.in_triage = result
            progress.seen.add(result.key)
            self._books.stored_queue.save(result)
            self._to_triage.append((name, result))
        elif result and not progress.causes:
            progress.causes.append(result)

    def _add(self, name: str, verdict: Verdict) -> None:
        progress = self._files[name]
        if progress.in_triage:
            verdict = replace(verdict, failure=self._failure_in_hand(progress))
            self._books.stored_queue.remove(progress.in_triage.key)
        progress.causes.append(verdict)
        progress.in_triage = None

    @staticmethod
    def _failure_in_hand(progress: _Progress) -> str:
        """Once a cause has been cut away, the lines are no longer the user's."""
        assert progress.in_triage and progress.in_triage.origin.failure
        origin = progress.in_triage.origin
        return (
            describe(progress.in_triage.origin.failure)
            if progress.causes
            else first_failure(origin)
        )

    def _failed(self, name: str, origin: Origin, traceback: str) -> None:
        self._books.set_aside(origin.files.key, {"program": origin.files}, traceback)
        self._add(name, Verdict("unfinished", reason="a fault in nilpy-fuzz"))

    def _triaged(self, name: str, case: Case, result: Conclusion | Case | None) -> None:
        if not isinstance(result, Conclusion):
            if result:
                self._books.stored_queue.save(result)
                self._to_triage.append((name, result))
            return
        word, cause = self._books.close(result, self._ignored)
        if word in ("tolerated", "invalid"):
            self._add(name, Verdict("unfinished", reason=TOLERANCES.get(cause, cause)))
        else:
            is_limit = word == "unsupported"
            self._add(name, Verdict(word, None, cause) if is_limit else Verdict(word, cause))
        progress = self._files[name]
        repeats = sum(cause in (each.id, each.reason) for each in progress.causes)
        goes_on = len(progress.causes) < _MAX_LOOKS and repeats < _MAX_LOOKS_AT_ONE_CAUSE
        if goes_on and result.rest and result.rest.key not in progress.seen:
            made_by = case.origin.made_by.partition(", with")[0] + ", with earlier causes cut away"
            self._to_examine.append(
                (name, replace(case.origin.with_files(result.rest), made_by=made_by))
            )

    def examine_all(self, tick: Callable[[], None]) -> None:
        self._session.drive(self._examine_job, tick)

    def triage_all(self, tick: Callable[[], None]) -> None:
        self._session.drive(lambda: self._triage_job() or self._examine_job(), tick)

    def _as_it_stands(self, verdict: Verdict) -> Verdict:
        """Whichever file came first, what this command filed is new. A group is only a guess."""
        is_news = verdict.id and self._books.is_news(verdict.id)
        return replace(verdict, verdict="new") if is_news else verdict

    def causes_of(self, name: str) -> list[Verdict]:
        """In the order in which they were met. Never empty."""
        progress = self._files[name]
        causes = [*map(self._as_it_stands, progress.causes)]
        reason = "interrupted" if self._session.is_interrupted else "the time ran out"
        if self._session.seconds_left > 0 and not self._session.is_interrupted:
            reason = "the work was cut short"
        if progress.in_triage:
            causes.append(Verdict("unfinished", None, reason, self._failure_in_hand(progress)))
        elif not causes or any(name == waiting for waiting, _ in self._to_examine):
            causes.append(Verdict("unfinished", None, reason))
        distinct: dict[object, Verdict] = {}
        for each in causes:
            distinct.setdefault((each.verdict, each.id, each.reason), each)
        return [*distinct.values()]


def weightiest(causes: list[Verdict]) -> Verdict:
    weighty = (each for word in _BY_WEIGHT for each in causes if each.verdict == word)
    return next(weighty, causes[0])
