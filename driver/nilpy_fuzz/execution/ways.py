"""One question, three ways to answer it: the outcomes of these programs, lazily and in order.

Only `Alone` gives evidence. The others are optimisations, and each hides a few failures.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain, islice
from typing import Self

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.outcome import Outcome, Trial
from nilpy_fuzz.execution.pack import SUFFIX_IN_MODULE, as_module, without_suffix
from nilpy_fuzz.execution.packing import Packing
from nilpy_fuzz.execution.toolchain import Workspace
from nilpy_fuzz.source.subject import Subject

RUNS_FOR_EVIDENCE = 8
_RUNS_IF_SLOW, _SLOW_SECONDS = 2, 0.25
_PATIENCE_FOR_EVIDENCE = 4
_LEAST_CPU_WARM = 0.2
_CANDIDATES_TO_A_PACK = 70


class Way(ABC):
    is_quick = False
    """Whether a program costs so little that there is no need to count them."""
    is_persistent = False

    def __init__(self, compiler: Compiler, flags: Sequence[str] = ()) -> None:
        self.compiler = compiler
        self.flags = tuple(flags)

    @abstractmethod
    def trials(self, subjects: Iterable[Subject]) -> Iterator[Trial]:
        """It may read ahead in `subjects`."""

    def trial(self, subject: Subject) -> Trial:
        return next(self.trials([subject]))

    def runs(self, subject: Subject) -> Iterator[Trial]:
        """Several tries of one program, to see whether it always does the same."""
        return Alone(self.compiler, self.flags).runs(subject)

    def at(self, flags: Sequence[str]) -> Self:
        """The same way, with other flags."""
        way = copy(self)
        way.flags = tuple(flags)
        return way


def _run_count(subject: Subject) -> int:
    return _RUNS_IF_SLOW if subject.seconds > _SLOW_SECONDS else RUNS_FOR_EVIDENCE


class Alone(Way):
    """Each program by itself, just as it is."""

    def __init__(self, compiler: Compiler, flags: Sequence[str] = ()) -> None:
        super().__init__(compiler, flags)
        self.is_quick = compiler.setup.costs.is_cheap

    def _tries(self, subject: Subject, count: int, patience: int) -> Iterator[Trial]:
        compiled = None
        for _ in range(count):
            if not compiled or self.is_quick:
                compiled = self.compiler.compile(subject.files, self.flags, patience)
            outcome = (
                self.compiler.run(compiled, [subject])
                if isinstance(compiled, Workspace)
                else compiled
            )
            yield Trial(subject, replace(outcome, alone=not self.compiler.toolchain.recorder))
            if outcome.is_hang:
                return

    def trials(self, subjects: Iterable[Subject]) -> Iterator[Trial]:
        return (trial for each in subjects for trial in self._tries(each, 1, patience=1))

    def runs(self, subject: Subject) -> Iterator[Trial]:
        return self._tries(subject, _run_count(subject), _PATIENCE_FOR_EVIDENCE)


class Packed(Way):
    """Many programs to a compile. `in_functions` lets the rest of a pack outlive a crash."""

    def __init__(
        self, compiler: Compiler, flags: Sequence[str] = (), *, in_functions: bool = False
    ) -> None:
        super().__init__(compiler, flags)
        self._in_functions = in_functions

    def trials(self, subjects: Iterable[Subject]) -> Iterator[Trial]:
        remaining, alone = iter(subjects), Alone(self.compiler, self.flags).trial
        while batch := [*islice(remaining, self.compiler.setup.pack or _CANDIDATES_TO_A_PACK)]:
            packing = Packing(self.compiler, self.flags, batch, alone, self._in_functions)
            yield from packing.trials(may_stop_early=True)


class Warm(Way):
    """Each program as a module, in a fork of a warm compiler.

    Unusual names may be what trips the compiler, so they are changed only with `renames_all`.
    """

    def __init__(
        self, compiler: Compiler, flags: Sequence[str] = (), *, renames_all: bool = False
    ) -> None:
        super().__init__(compiler, flags)
        self._renames_all = renames_all

    @property
    def is_quick(self) -> bool:  # type: ignore[override]
        return self.compiler.warm.work_with(self.flags) or self.compiler.setup.costs.is_cheap

    def _compile(self, subject: Subject) -> Workspace | Outcome | None:
        compiler = self.compiler
        compiler.require_time()
        if not compiler.warm.work_with(self.flags):
            return None
        files = as_module(compiler.oracle, subject, renames_all=self._renames_all)
        limit = compiler.setup.costs.warm_limit(files.line_count)
        return compiler.warm.compile(files, self.flags, limit)

    def _run(self, subject: Subject, compiled: Workspace | Outcome) -> Trial:
        if isinstance(compiled, Workspace):
            compiled = self.compiler.run(compiled, [subject], least_cpu=_LEAST_CPU_WARM)
        return Trial(subject, replace(without_suffix(compiled, SUFFIX_IN_MODULE), warm=True))

    def trials(self, subjects: Iterable[Subject]) -> Iterator[Trial]:
        remaining = iter(subjects)
        for subject in remaining:
            if not (compiled := self._compile(subject)):
                way = (Alone if self.is_quick else cold)(self.compiler, self.flags)
                yield from way.trials(chain([subject], remaining))
                return
            yield self._run(subject, compiled)

    def runs(self, subject: Subject) -> Iterator[Trial]:
        if not (compiled := self._compile(subject)):
            yield from super().runs(subject)
            return
        for _ in range(_run_count(subject)):
            yield (trial := self._run(subject, compiled))
            if trial.outcome.is_hang:
                return


class _Wrapper(Way):
    def __init__(self, inner: Way) -> None:
        super().__init__(inner.compiler, inner.flags)
        self.inner = inner
        self.is_quick = inner.is_quick
        self.is_persistent = self.is_persistent or inner.is_persistent

    def runs(self, subject: Subject) -> Iterator[Trial]:
        return self.inner.runs(subject)

    def at(self, flags: Sequence[str]) -> Self:
        way = super().at(flags)
        way.inner = self.inner.at(flags)
        return way


class Persistent(_Wrapper):
    """For a target that is wrong only sometimes: a program passes only if it does so many times."""

    is_persistent = True

    def trials(self, subjects: Iterable[Subject]) -> Iterator[Trial]:
        for subject in subjects:
            for trial in chain(self.runs(subject), self.runs(subject)):
                if trial.divergence:
                    break
            yield trial


class AgainstBaseline(_Wrapper):
    """A divergence that the baseline shares is no evidence either way."""

    def __init__(self, inner: Way, baseline: Compiler) -> None:
        super().__init__(inner)
        self._baseline = baseline

    def trials(self, subjects: Iterable[Subject]) -> Iterator[Trial]:
        control = (quickest if self.is_quick else Alone)(self._baseline, self.flags)
        for trial in self.inner.trials(subjects):
            is_shared = trial.divergence and control.trial(trial.subject).divergence
            yield Trial(trial.subject, Outcome("both-wrong")) if is_shared else trial


def cold(compiler: Compiler, flags: Sequence[str] = ()) -> Way:
    return (Packed if compiler.setup.pack_size > 1 else Alone)(compiler, flags)


def quickest(compiler: Compiler, flags: Sequence[str] = ()) -> Way:
    """For short programs, and those that may well be refused."""
    return (Warm if compiler.warm.work_with(flags) else cold)(compiler, flags)


def quick_ways(compiler: Compiler, flags: Sequence[str]) -> list[Way]:
    """Those in which a failure may show at little cost."""
    ways: list[Way] = []
    if compiler.warm.work_with(flags):
        ways += [Warm(compiler, flags), Warm(compiler, flags, renames_all=True)]
    if compiler.setup.costs.is_cheap:
        ways.append(Alone(compiler, flags))
    return ways


def slow_ways(compiler: Compiler, flags: Sequence[str], *, crashes: bool) -> Iterator[Way]:
    """For a failure that shows alone and in no quick way. The cheapest comes first."""
    if compiler.setup.pack_size > 1 and not compiler.setup.costs.is_cheap:
        if crashes and compiler.setup.costs.selectable:
            yield Packed(compiler, flags, in_functions=True)
        yield Packed(compiler, flags)
    yield Alone(compiler, flags)


def in_bulk(
    compiler: Compiler, flags: Sequence[str], risks: Mapping[Subject, float]
) -> Iterator[Trial]:
    """For many long programs that mostly compile, each with its chance of being refused."""
    if compiler.setup.pack_size == 1:
        return Alone(compiler, flags).trials(risks)
    single = (Warm if compiler.warm.work_with(flags) else Alone)(compiler, flags).trial
    return Packing(compiler, flags, [*risks], single, risks=risks).trials(may_stop_early=False)
