"""One batch of a commit check: runs programs on both builds, and says how they differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from nilpy_fuzz.campaign.commit.lines import LineByLine
from nilpy_fuzz.campaign.fuzzing.orders import Made, Order, make
from nilpy_fuzz.campaign.priority import traits
from nilpy_fuzz.execution.compiler import Compiler, OutOfTime
from nilpy_fuzz.execution.outcome import Divergence, Trial
from nilpy_fuzz.execution.ways import Alone, Warm, Way, in_bulk
from nilpy_fuzz.explain.symptom import describe
from nilpy_fuzz.inside.procedures import Blocks, add_blocks
from nilpy_fuzz.inside.tracer import tracer_of
from nilpy_fuzz.ledger.case import Case, Origin, case_of
from nilpy_fuzz.shrink.failure import statements_to_blame
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import Recipe
from nilpy_smith.dice import Dice

_FEW_SLICES, _MANY_SLICES = 2, 12
_SAMPLED_SHARE = 0.2
"""Of the programs that agree and reach nothing rare, those that the baseline runs too."""


@dataclass(frozen=True)
class Round:
    orders: tuple[Order, ...]
    watched: frozenset[str]
    """The plain keys of the changed procedures."""
    common: tuple[Blocks, Blocks]
    """Their blocks that need no more looking for, in the candidate and in the baseline."""
    is_packed: bool = False
    flags: tuple[str, ...] = ()
    is_thorough: bool = False
    """Whether to try all that an old bug hides in a program, and not only a few parts."""


@dataclass(frozen=True)
class Difference:
    """A program that the builds treat differently, though it shows no regression."""

    program: str
    statement: str
    baseline: str
    candidate: str


@dataclass
class Tried:
    origin: Origin
    blocks: tuple[Blocks, Blocks]
    """What it reached of the changed procedures, beyond what is common, in each build."""
    failure: Divergence | None
    """On the candidate."""
    differs: bool = False

    @property
    def is_refused(self) -> bool:
        return bool(self.failure and self.failure.is_at_compile_time)


@dataclass
class Compared:
    counts: Counter[str] = field(default_factory=Counter)
    cases: list[Case] = field(default_factory=list)
    tried: list[Tried] = field(default_factory=list)
    fixed: list[Difference] = field(default_factory=list)
    wrong_anew: list[Difference] = field(default_factory=list)
    reached: tuple[Blocks, Blocks] = field(default_factory=lambda: ({}, {}))
    traced_parts: tuple[set[str], set[str]] = field(default_factory=lambda: (set(), set()))
    """Where procedures could be told by name: in the `compiler`, the `runtime`, or neither."""


class _Side:
    """One of the two builds."""

    def __init__(self, compiler: Compiler, work: Round, result: Compared, number: int) -> None:
        self._compiler, self._work = compiler, work
        self._common, self._reached = work.common[number], result.reached[number]
        self._traced_parts = result.traced_parts[number]
        self.blocks: dict[Subject, Blocks] = {}

    @property
    def way(self) -> Way | None:
        """To try programs one by one, if that is cheap."""
        compiler, flags = self._compiler, self._work.flags
        if self._work.is_packed or compiler.setup.pack:
            return None
        if compiler.setup.costs.is_cheap:
            return Alone(compiler, flags)
        compiler.warm.start()
        return Warm(compiler, flags) if compiler.warm.work_with(flags) else None

    @contextmanager
    def _watching(self) -> Iterator[Blocks]:
        if not (tracer := self._work.watched and tracer_of(self._compiler)):
            yield {}
            return
        self._traced_parts.update(["runtime", "compiler"][: 1 + tracer.code.has_names])
        with tracer.recording(self._common, only=self._work.watched) as recording:
            yield recording.blocks
        add_blocks(self._reached, recording.blocks)

    def trials(self, subjects: Sequence[Subject]) -> Iterator[Trial]:
        if not subjects:
            return
        if not (way := self.way):
            with self._watching():
                trials = [*in_bulk(self._compiler, self._work.flags, dict.fromkeys(subjects, 1.0))]
            yield from trials
            return
        for subject in subjects:
            with self._watching() as self.blocks[subject]:
                trial = way.trial(subject)
            yield trial

    def may_differ(self, subject: Subject) -> bool:
        """False if it has been seen to reach no changed code but what most programs do."""
        is_seen = subject in self.blocks and "compiler" in self._traced_parts
        return not is_seen or bool(self.blocks[subject])

    def always_agrees(self, subject: Subject) -> bool:
        """A misread value is right now and then by luck."""
        way = self.way
        return not way or all(each.agrees for each in way.runs(subject))


def _difference(candidate: Trial, baseline: Trial) -> Difference:
    subject, failure = candidate.subject, candidate.divergence or baseline.divergence
    assert failure
    blamed = [subject.program.text(each) for each in statements_to_blame(subject, failure)[:1]]
    old, new = (
        describe(each.divergence) if each.divergence else "agrees" for each in (baseline, candidate)
    )
    return Difference(subject.source, "".join(blamed).partition("\n")[0], old, new)


class _Comparison:
    def __init__(self, context: Context, work: Round) -> None:
        assert context.baseline
        self._compiler, self._work = context.compiler, work
        self._baseline_build = context.baseline.setup.build
        self.result = Compared()
        self._candidate = _Side(context.compiler, work, self.result, 0)
        self._baseline = _Side(context.baseline, work, self.result, 1)

    def _pairs(self, subjects: Sequence[Subject]) -> Iterator[tuple[Trial, Trial | None]]:
        """Most of the time goes to the candidate, as only there can a regression show."""
        ours = [*self._candidate.trials(subjects)]
        wanted = [
            each.subject
            for each in ours
            if each.divergence
            or self._candidate.may_differ(each.subject)
            or Dice(each.subject.source).chance(_SAMPLED_SHARE)
        ]
        theirs = {each.subject: each for each in self._baseline.trials(wanted)}
        for trial in ours:
            pair = trial, theirs.get(trial.subject)
            if tolerated := [each for each in pair if each and each.outcome.is_tolerated]:
                self._compiler.tally[f"tolerated.{tolerated[0].outcome.ending}"] += 1
            else:
                yield pair

    def _take_regression(self, ours: Trial, theirs: Trial | None, origin: Origin) -> bool:
        subject = ours.subject
        if not (ours.divergence and theirs and theirs.agrees):
            return False
        if not self._baseline.always_agrees(subject):
            return False
        origin = replace(origin, flags=self._work.flags)
        case = case_of(ours, origin, traits(subject, ours.divergence))
        self.result.cases.append(replace(case, baseline=self._baseline_build))
        return True

    def _note(self, ours: Trial, origin: Origin) -> Tried:
        subject = ours.subject
        blocks = self._candidate.blocks.get(subject, {}), self._baseline.blocks.get(subject, {})
        self.result.tried.append(Tried(origin.with_files(subject.files), blocks, ours.divergence))
        return self.result.tried[-1]

    def _judge(self, ours: Trial, theirs: Trial | None, origin: Origin) -> LineByLine | None:
        """Returns the closer look that it needs, if both builds get it wrong."""
        result, tried = self.result, self._note(ours, origin)
        result.counts.update(cases=1, lines=ours.subject.files.line_count)
        result.counts.update(diverged=bool(ours.divergence))
        result.counts["refused"] += tried.is_refused
        if self._take_regression(ours, theirs, origin):
            return None
        result.counts["both_wrong"] += bool(ours.divergence)
        if not theirs or not theirs.divergence:
            return None
        lines = LineByLine(ours, theirs) if ours.divergence else None
        if not lines or lines.fixed:
            result.counts["fixed_by_candidate"] += 1
            result.fixed.append(_difference(ours, theirs))
        tried.differs = not lines or bool(lines.fixed) or lines.is_wrong_in_a_new_way
        return lines

    def _make(self, order: Order) -> Made | None:
        self._compiler.require_time()
        made = make(self._compiler.oracle, order)
        self.result.counts["invalid"] += isinstance(order, Recipe) and not made
        return made

    def run(self) -> None:
        origins = {each.subject: each.origin for each in map(self._make, self._work.orders) if each}
        wholes: dict[Subject, Subject] = {}
        wrong_anew: dict[Subject, Difference] = {}
        for ours, theirs in self._pairs([*origins]):
            subject = ours.subject
            if (lines := self._judge(ours, theirs, origins[subject])) and theirs:
                sources = lines.slices(_MANY_SLICES if self._work.is_thorough else _FEW_SLICES)
                parts = (self._compiler.oracle.edit(subject, each) for each in sources)
                wholes |= dict.fromkeys(filter(None, parts), subject)
                if lines.is_wrong_in_a_new_way:
                    wrong_anew[subject] = _difference(ours, theirs)
        for ours, theirs in self._pairs([*wholes]):
            origin = origins[wholes[ours.subject]]
            origin = replace(origin, made_by=f"{origin.made_by} # then sliced past an old bug")
            self._note(ours, origin)
            if self._take_regression(ours, theirs, origin):
                self.result.counts["incidental"] += 1
                wrong_anew.pop(wholes[ours.subject], None)
        self.result.wrong_anew += wrong_anew.values()
        self.result.counts["wrong_in_a_new_way"] += len(wrong_anew)


def compare_builds(context: Context, work: Round) -> Compared:
    comparison = _Comparison(context, work)
    with suppress(OutOfTime):
        comparison.run()
    return comparison.result
