"""Keeps the suite during a campaign: traces candidates, admits, prunes, and says what to mutate."""

import contextlib
import math
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from nilpy_fuzz.campaign.fuzzing.mutation import Parent
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.campaign.suite.candidates import Candidate, Candidates
from nilpy_fuzz.campaign.suite.cover import Cover
from nilpy_fuzz.campaign.suite.stored import Member, StoredSuite
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.ways import Warm
from nilpy_fuzz.inside.ordinary import ordinary
from nilpy_fuzz.inside.procedures import Blocks, add_blocks
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.inside.tracer import Tracer, tracer_of
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.ledger.reach import add_reach
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import Recipe
from nilpy_smith.dice import Dice

_PROGRAMS_TO_A_JOB = 6
_RECIPES_KEPT = 40
PREFIX = "suite/"


@dataclass(frozen=True)
class Trace:
    blocks: Blocks
    diverges: bool
    fingerprints: frozenset[str]


def _trace(tracer: Tracer, blocks: Blocks, *, diverges: bool) -> Trace:
    usual = ordinary(tracer, ()).common
    rare = {key: mask & ~usual.get(key, 0) for key, mask in blocks.items()}
    prints = (machine.fingerprints(rare) for machine in tracer.machines if not diverges)
    return Trace(blocks, diverges, frozenset[str]().union(*prints))


def trace_each(context: Context, programs: Sequence[Files], common: Blocks) -> list[Trace | None]:
    """None for one that could not be traced. The list is short if the time ran out."""
    compiler, traces = context.compiler, list[Trace | None]()
    tracer = tracer_of(compiler)
    with contextlib.suppress(OutOfTime):
        for files in programs:
            if not tracer or not (subject := compiler.oracle.try_observe(files)):
                traces.append(None)
                continue
            with tracer.recording(common) as recording:
                trial = Warm(compiler).trial(subject)
            is_telling = trial.outcome.warm and not trial.outcome.is_tolerated
            traces.append(
                _trace(tracer, recording.blocks, diverges=not trial.agrees) if is_telling else None
            )
    return traces


class Suite:
    def __init__(self, session: Session, ledger: Ledger, *, is_on: bool) -> None:
        self._session = session
        self._ledger = ledger
        self._stored = StoredSuite(ledger.folder)
        self._is_on = is_on
        self.members = dict(self._stored.members()) if is_on else {}
        self.cover = Cover()
        for name, blocks in self._stored.blocks(session.setup.build).items():
            if name in self.members:
                self.cover.add(name, blocks)
        self._untraced = [name for name in self.members if name not in self.cover.programs]
        """They come from another build or another machine. None is pruned before it is traced."""
        self._candidates = Candidates(self.cover)
        self._on_disk = {*self.members}
        self._at_the_start = frozenset(self.members)
        self._has_changed = self._can_trace = self._is_tracing = False
        self.reach = Reach()
        """What this run has executed, and what the members reach on this build."""
        self.traced = 0
        self.diverging: list[Origin] = []
        """Members that went wrong when they were traced again, for the campaign to take."""
        self.fruitful_recipes: deque[Recipe] = deque(maxlen=_RECIPES_KEPT)
        self._worth: dict[str, float] = {}
        self._vain_mutants: Counter[str] = Counter()

    @property
    def added(self) -> int:
        return len(self.members.keys() - self._at_the_start)

    @property
    def reached(self) -> Blocks:
        """What a batch need not look for."""
        blocks = self.reach.blocks
        add_blocks(blocks, self.cover.blocks)
        return blocks

    def offer(self, batch: Sequence[Candidate], reach: Reach) -> None:
        """`reach` is what the batch was the first to reach."""
        self.reach.add(reach)
        if self._is_on and reach.procedures:
            self._can_trace = True
            parts = reach.parts(self._session.setup.target.tracing)
            steering = {*parts.get("front end", ()), *parts.get("compiler", ())}
            procedures = reach.procedures.items()
            blocks = {key: each.mask for key, each in procedures if each.mask and each in steering}
            self._candidates.add(batch, blocks)

    def next_job(self) -> Job | None:
        if self._is_tracing or not self._can_trace:
            return None
        fresh = self._candidates.take(_PROGRAMS_TO_A_JOB // (2 if self._untraced else 1))
        room = _PROGRAMS_TO_A_JOB - len(fresh)
        old, self._untraced = self._untraced[:room], self._untraced[room:]
        programs = [*(self.members[name].files for name in old), *(each.files for each in fresh)]
        if not programs:
            return None
        self._is_tracing = True
        self.traced += len(programs)
        take = partial(self._take, old, fresh)
        arguments = programs, {**self.cover.common}
        return Job("suite", trace_each, arguments, take, failed=partial(self._fail, programs))

    def _fail(self, programs: Sequence[Files], traceback: str) -> None:
        self._is_tracing = False
        error = traceback.strip().rpartition("\n")[2]
        self._session.say(f"a fault in nilpy-fuzz ({error}): {len(programs)} programs go untraced")

    def _take(
        self, old: Sequence[str], fresh: Sequence[Candidate], traces: list[Trace | None] | None
    ) -> None:
        self._is_tracing, traces = False, traces or []
        for name, trace in zip(old, traces, strict=False):
            if trace and trace.diverges:
                origin = Origin("", made_by=PREFIX + name)
                self.diverging.append(origin.with_files(self.members[name].files))
            elif trace:
                self._has_changed = True
                self.cover.add(name, trace.blocks)
        for candidate, trace in zip(fresh, traces[len(old) :], strict=False):
            if trace and not trace.diverges:
                self._admit(candidate, trace)
        self._prune()

    def _admit(self, candidate: Candidate, trace: Trace) -> None:
        name, new = candidate.files.key, self.cover.count_new(trace.blocks)
        if not new or name in self.members:
            return
        self._has_changed = True
        self.members[name] = Member(candidate.files, frozenset(trace.blocks), trace.fingerprints)
        self.cover.add(name, trace.blocks)
        # The first programs reach much only because they are the first.
        self._worth[name] = 1 + math.log1p(len(self.members))
        self._vain_mutants.pop(candidate.parent.removeprefix(PREFIX), None)
        if candidate.recipe:
            self.fruitful_recipes.append(candidate.recipe)

    def _prune(self) -> None:
        """The longest go first."""
        for name in sorted(self.cover.programs, key=lambda each: -self._length(each)):
            if self.cover.drop_if_redundant(name):
                self._has_changed = True
                del self.members[name]

    def _length(self, name: str) -> int:
        return sum(map(len, self.members[name].files.texts.values()))

    def parents(self, dice: Dice, count: int) -> list[Parent]:
        """Recent members are favoured, until their mutants have stopped reaching new blocks."""

        def weight(name: str) -> float:
            return self._worth.get(name, 1) / (1 + self._vain_mutants[name])

        names = dice.some([*self.members], count, weight)
        self._vain_mutants.update(names)
        return [Parent(PREFIX + name, self.members[name].files, is_ours=True) for name in names]

    def donor(self, dice: Dice) -> Files:
        return dice.pick([*self.members.values()]).files

    def _save_reach(self) -> None:
        procedures = self.reach.procedures
        for key, mask in self.cover.blocks.items():
            if (known := procedures.get(key)) and mask & ~known.mask:
                procedures[key] = replace(known, mask=known.mask | mask)
        add_reach(self._ledger.folder, self.reach)

    def save(self) -> None:
        with self._ledger.locked():
            self._save_reach()
            if not self._has_changed:
                return
            for name in self.members.keys() - self._on_disk:
                self._stored.add(name, self.members[name])
            self._stored.remove(self._on_disk - self.members.keys())
            self._stored.write_blocks(self._session.setup.build, self.cover.programs)
        self._on_disk, self._has_changed = {*self.members}, False
