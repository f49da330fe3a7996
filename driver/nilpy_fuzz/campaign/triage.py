"""Triage of one case: shrink, recognise, confirm, explain. Plain calls, in one worker."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nilpy_fuzz.campaign.pairs import join_with_neighbour
from nilpy_fuzz.campaign.priority import traits
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.outcome import Trial
from nilpy_fuzz.execution.ways import (
    AgainstBaseline,
    Alone,
    Persistent,
    Way,
    quick_ways,
    slow_ways,
)
from nilpy_fuzz.explain.causes import Cause, present
from nilpy_fuzz.explain.locate import look_inside
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.explain.table import explain
from nilpy_fuzz.explain.width import is_refuted
from nilpy_fuzz.ledger.case import Case, Origin, case_of
from nilpy_fuzz.ledger.filing import make_finding
from nilpy_fuzz.ledger.finding import DEFAULT_LEVEL, Finding
from nilpy_fuzz.ledger.lifecycle import cause_of
from nilpy_fuzz.shrink.failure import is_same_failure
from nilpy_fuzz.shrink.reducer import Guide, Reducer
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.workers.tasks import Context

_LINES_OF_A_LARGE_PROGRAM = 500
_MAX_OFFSHOOTS = 2
_MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Policy:
    is_thorough: bool = False
    """For a user's program: keep its very failure, and recognise nothing until it is minimal."""
    may_be_slow: bool = True
    keeps_offshoots: bool = False
    recognises: bool = True
    """If not, a known cause is explained like a new one, and only named."""
    changed: frozenset[str] = frozenset()
    """The plain keys of the procedures that differ from the baseline's."""


@dataclass(frozen=True)
class Conclusion:
    verdict: Literal[
        "new", "known", "intended", "unsupported", "both_wrong", "tolerated", "invalid"
    ]
    cause: str = ""
    """The id of a finding or of a catalogue entry; else the tolerance, or the reason."""
    finding: Finding | None = None
    is_flaky: bool = False
    shows_warm: bool = False
    on_sight: bool = False
    """It was recognised before it was fully shrunk."""
    rest: Files | None = None
    """The program without this cause, for a thorough triage."""
    offshoots: tuple[Case, ...] = ()
    """Other failures that were met on the way."""


class _Recognised(Exception):
    def __init__(self, cause: Cause) -> None:
        self.cause = cause


def _failing(trials: Sequence[Trial]) -> Trial | None:
    return next((each for each in trials if each.divergence), None)


def _is_flaky(trials: Sequence[Trial]) -> bool:
    return bool(_failing(trials)) and any(each.agrees for each in trials)


def _way_for(way: Way, runs: Sequence[Trial]) -> Way:
    """The same way, but persistent if these runs show that the failure comes and goes."""
    return Persistent(way) if _is_flaky(runs) and not way.is_persistent else way


class _AwayFromKnownCauses(Guide):
    def __init__(self, known: KnownCauses, on_step: Callable[[Trial], None]) -> None:
        self._known = known
        self._on_step = on_step

    def allows(self, old: Subject, new: Subject) -> bool:
        return not self._known.is_brought_in(old, new)

    def accepts(self, old: Trial, new: Trial) -> bool:
        return not self._known.has_taken_over(old, new)

    def hear(self, best: Trial) -> None:
        self._on_step(best)


class _Triage:
    def __init__(
        self, context: Context, case: Case, policy: Policy, watch: Callable[[Trial], None]
    ) -> None:
        self._context = context
        self._compiler = context.compiler
        self._known = context.known
        self._policy = policy
        self._watch = watch
        self.case = case
        """Always holds the best program so far, for when the time runs out."""
        oracle = self._compiler.oracle
        subject = oracle.try_observe(case.files) or oracle.certify(case.files)
        self._start = Trial(subject, case.outcome)

    def run(self) -> Conclusion | Case:
        case = self.case
        ways = [] if case.is_slow else self._quick_ways()
        reducer = next(filter(None, (self._begin(way) for way in ways if way.is_quick)), None)
        if reducer and (conclusion := self._finish(reducer)):
            return conclusion
        self.case = case
        if any(way.is_quick for way in ways) and not self._policy.may_be_slow:
            return replace(case, is_slow=True)
        return self._run_slowly()

    def _quick_ways(self) -> list[Way]:
        """Most failures need no flags, and each set of flags costs a warm compiler of its own."""
        flags, failure = self.case.origin.flags, self._start.divergence
        may_do_without = flags and not (failure and failure.kind == "memory")
        by_default = quick_ways(self._compiler, ()) if may_do_without else []
        return [*by_default, *quick_ways(self._compiler, flags)]

    def _run_slowly(self) -> Conclusion | Case:
        case, flags = self.case, self.case.origin.flags
        runs = [self._start]
        if not (case.outcome.alone and self._policy.is_thorough):
            runs = [*Alone(self._compiler, flags).runs(self._start.subject)]
        if not (evidence := _failing(runs)):
            return self._without_evidence(runs[0])
        if flags and evidence.outcome.ending != "memory":
            by_default = [*Alone(self._compiler).runs(evidence.subject)]
            if same := [each for each in by_default if is_same_failure(evidence, each)]:
                flags, runs, evidence = (), by_default, same[0]
        self._start = evidence
        crashes = evidence.outcome.ending in ("crash", "hang")
        for way in slow_ways(self._compiler, flags, crashes=crashes):
            is_alone = isinstance(way, Alone)
            if is_alone or (
                not _is_flaky(runs) and is_same_failure(evidence, way.trial(evidence.subject))
            ):
                reducer = self._reducer(_way_for(way, runs), evidence)
                reducer.slice()
                if conclusion := self._finish(reducer):
                    return conclusion
        return self._file(reducer, [reducer.best], is_flaky=True)

    def _without_evidence(self, alone: Trial) -> Conclusion | Case:
        case = self.case
        if alone.outcome.is_tolerated:
            return Conclusion("tolerated", alone.outcome.ending)
        if case.files != case.origin.files:
            # An earlier run shrank it in a way that was no evidence.
            return replace(case, files=case.origin.files, is_slow=True)
        if joined := join_with_neighbour(self._compiler, case):
            return joined
        if case.outcome.warm:
            return Conclusion("tolerated", "warm-only")
        return Conclusion("tolerated", "capacity" if case.is_at_compile_time else "pack-only")

    def _reducer(self, way: Way, start: Trial) -> Reducer:
        if self._context.baseline:
            way = AgainstBaseline(way, self._context.baseline)

        def on_step(best: Trial) -> None:
            self.case = replace(self.case, files=best.subject.files, outcome=best.outcome)
            self._watch(best)
            self._recognise_early(best, way)

        return Reducer(way, start, _AwayFromKnownCauses(self._known, on_step))

    def _recognise_early(self, trial: Trial, way: Way) -> None:
        is_worth_it = way.is_quick and not self._policy.is_thorough
        if is_worth_it and (cause := self._known.by_experiment(trial, way)):
            raise _Recognised(cause)

    def _begin(self, way: Way) -> Reducer | None:
        """A reducer, if the failure shows in this way. Whether it is flaky is settled first."""
        reducer = self._reducer(way, self._start)
        was_sliced = reducer.slice()
        runs = [*way.runs(reducer.best.subject)]
        if not was_sliced:
            same = [each for each in runs if is_same_failure(self._start, each)]
            # A misread value can print in a pack and crash by itself.
            is_strict = self._policy.is_thorough or way.flags != self.case.origin.flags
            shown = _failing(same if is_strict else same or runs)
            if not shown or not way.is_quick:
                return None
            self._recognise_early(shown, way)
        start = reducer.best if was_sliced else shown
        assert start
        return self._reducer(_way_for(way, [start, *runs]), start)

    def _finish(self, reducer: Reducer) -> Conclusion | None:
        """None if nothing that the reducer comes to fails alone."""
        best, way = reducer.best, reducer.way
        is_large = best.subject.files.line_count > _LINES_OF_A_LARGE_PROGRAM
        if is_large and self._compiler.setup.target.is_size_limit(best.outcome.message):
            return Conclusion("unsupported", f"too large for the compiler: {best.outcome.message}")
        for attempt in range(_MAX_ATTEMPTS + 1):
            minimal = reducer.run() if attempt < _MAX_ATTEMPTS else reducer.best
            cause = self._known.on_minimal(minimal)
            if cause and self._policy.recognises:
                return self._known_as(cause)
            if runs := self._confirmed(minimal, way):
                if way.is_quick and (persistent := _way_for(way, runs)) is not way:
                    # With many chances to go wrong, the whole program seemed to fail always.
                    return self._finish(self._reducer(persistent, minimal))
                return self._conclude(reducer, runs, cause)
            # A wrong value can be right by luck alone, so it goes back to the last true step.
            steps = reducer.steps[:-1]
            if not steps or not self._confirmed(steps[0], way):
                return self._in_a_module(reducer)
            true_steps = bisect(steps, False, 1, key=lambda each: not self._confirmed(each, way))
            reducer.take_back(true_steps)
        return None

    def _conclude(self, reducer: Reducer, runs: list[Trial], cause: Cause | None) -> Conclusion:
        evidence = _failing(runs)
        assert evidence
        if not is_same_failure(reducer.best, evidence) and (
            other := self._known.on_minimal(evidence)
        ):
            return self._known_as(other)
        conclusion = self._file(reducer, runs, is_flaky=_is_flaky(runs))
        return replace(conclusion, cause=cause.id) if cause else conclusion

    def _evidence(self, repro: Subject, way: Way) -> list[Trial]:
        return [*Alone(self._compiler, way.flags).runs(repro)]

    def _confirmed(self, step: Trial, way: Way) -> list[Trial]:
        """Its runs alone, against a fresh CPython, if it fails there. Nothing else is filed."""
        try:
            runs = self._evidence(self._compiler.oracle.certify(step.subject.files), way)
        except Invalid:
            return []
        if self._policy.is_thorough:
            return runs if any(is_same_failure(step, each) for each in runs) else []
        return runs if _failing(runs) else []

    def _in_a_module(self, reducer: Reducer) -> Conclusion | None:
        """A failure that only a warm compiler shows is a bug in compiling modules."""
        warm, minimal = self._compiler.setup.target.warm, reducer.best
        if not warm or not self._start.outcome.warm:
            return None
        if cause := self._known.on_minimal(minimal, in_module=True):
            return Conclusion(cause.standing, cause.id)
        files = minimal.subject.files
        repro = Files(warm.main, {**files.modules, warm.module: files.main})
        runs = self._evidence(self._compiler.oracle.certify(repro), reducer.way)
        if not _failing(runs):
            return Conclusion("tolerated", "warm-only")
        return self._file(reducer, runs, is_flaky=_is_flaky(runs))

    def _known_as(self, cause: Cause) -> Conclusion:
        return self._with_second_look(Conclusion(cause.standing, cause.id), cause)

    def _with_second_look(self, conclusion: Conclusion, cause: Cause | None) -> Conclusion:
        """A second bug may be hiding behind this one."""
        if not self._policy.recognises or not (self._policy.is_thorough or (cause and cause.entry)):
            return conclusion
        rest = self._known.rewritten_away(self._start, cause)
        if self._policy.is_thorough:
            return replace(conclusion, rest=rest.files if rest else None)
        way = next(iter(self._quick_ways()), None)
        trials = [way.trial(rest)] if rest and way else []
        return replace(
            conclusion, offshoots=tuple(self._offshoots(trials, way, "behind a known cause"))
        )

    def _offshoots(self, trials: Sequence[Trial], way: Way | None, how: str) -> Iterator[Case]:
        """One for each sort of failure, of those with no known cause in sight."""
        sorts = set()
        for trial in trials if way and self._policy.keeps_offshoots else ():
            divergence = trial.divergence
            sort = divergence and (divergence.kind, divergence.signature)
            if divergence and sort not in sorts and not present(self._known.causes, trial.subject):
                sorts.add(sort)
                assert way
                origin = Origin("", flags=way.flags, made_by=f"met {how}")
                case = case_of(trial, origin, traits(trial.subject, divergence))
                yield replace(case, can_wait=divergence.is_at_compile_time)

    def _levels(self, way: Way, minimal: Subject, repro: Subject) -> dict[str, bool]:
        """Whether it fails at each level. A pass decides the lane, so that is tried alone."""
        target = self._compiler.setup.target
        heap = target.heap_flags if target.has_debug_heap(way.flags) else ()
        # A flag that the failure needs counts as one more level.
        own = [flag for flag in way.flags if flag not in heap]
        way, levels = way.inner if isinstance(way, AgainstBaseline) else way, {}
        for level in dict.fromkeys((DEFAULT_LEVEL, *target.levels, *own)):
            flags = heap if level == DEFAULT_LEVEL else (level, *heap)
            fails = flags == way.flags or (way.is_quick and way.at(flags).trial(minimal).divergence)
            runs = [] if fails else self._evidence(repro, way.at(flags))
            if not any(each.outcome.is_tolerated for each in runs):
                levels[level] = bool(fails or _failing(runs))
        return levels

    def _file(self, reducer: Reducer, runs: Sequence[Trial], *, is_flaky: bool) -> Conclusion:
        compiler, baseline, way = self._compiler, self._context.baseline, reducer.way
        evidence = _failing(runs)
        assert evidence
        if baseline and _failing([*Alone(baseline, way.flags).runs(evidence.subject)]):
            return Conclusion("both_wrong")
        is_flaky = is_flaky or (way.is_persistent and reducer.best.outcome.alone)
        way = _way_for(way, runs)
        minimal = reducer.best
        explanation = explain(way, minimal, self._known.causes, reducer.passing)
        levels = self._levels(way, minimal.subject, evidence.subject)
        if not any(row.result == "passes" for row in explanation.boundary):
            # A compiler that has broken down fails everything.
            compiler.require_health()
        compiler.build.require(compiler.setup.build, thorough=True)
        finding = make_finding(
            self.case, minimal, evidence, explanation, way.flags, levels, compiler.setup
        )
        inside = look_inside(
            compiler,
            minimal.subject,
            way.flags,
            reducer.passing,
            blames_back_end=finding.lane == "A",
            changed=self._policy.changed,
        )
        # A failure at run time may hang on its values, so that is left to the tests in use.
        is_wide = finding.divergence.is_at_compile_time and is_refuted(explanation.trigger, way)
        trigger = "" if is_wide else finding.trigger
        finding = replace(finding, inside=inside, trigger=trigger)
        if is_flaky:
            finding = replace(finding, title=f"Only sometimes: {finding.title}")
        others = [*explanation.other_failures, *reducer.other_failures]
        offshoots = tuple(self._offshoots(others, way, "while shrinking"))[:_MAX_OFFSHOOTS]
        conclusion = Conclusion(
            "new", "", finding, is_flaky, minimal.outcome.warm, offshoots=offshoots
        )
        return self._with_second_look(conclusion, cause_of(finding) if finding.trigger else None)


def triage(
    context: Context, case: Case, policy: Policy, watch: Callable[[Trial], None] = lambda best: None
) -> Conclusion | Case:
    """Returns a case if there is more to do: the time ran out, or it has to wait its turn."""
    work = None
    try:
        work = _Triage(context, case, policy, watch)
        return work.run()
    except _Recognised as found:
        return Conclusion(found.cause.standing, found.cause.id, on_sight=True)
    except OutOfTime:
        return work.case if work else case
    except (Invalid, ReachesOutside) as reason:
        return Conclusion("invalid", str(reason))
