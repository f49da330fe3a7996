"""The frame around every task: what a worker is told, and what it reports besides the result."""

import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler, OutOfTime, Setup
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.explain.recognise import KnownCauses, Tried

_COMPILERS: dict[tuple[int, Setup, bool], Compiler] = {}
"""Each thread keeps its compilers between tasks, as they stay warm."""


@dataclass(frozen=True)
class Context:
    """The first argument of every task."""

    compiler: Compiler
    baseline: Compiler | None
    known: KnownCauses


@dataclass(frozen=True)
class Report:
    result: Any
    """None if the time ran out first, or the task failed."""
    tally: Counter[str]
    tried: Tried
    traceback: str = ""


@dataclass(frozen=True)
class Task:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    setup: Setup
    baseline: Setup | None
    causes: tuple[Cause, ...]
    tried: Tried
    seconds_left: float

    def __call__(self) -> Report:
        """Its result counts only if the build stayed the same."""
        started, deadline = time.thread_time(), time.monotonic() + self.seconds_left
        compiler = _compiler_for(self.setup, is_baseline=False)
        baseline = _compiler_for(self.baseline, is_baseline=True) if self.baseline else None
        known = KnownCauses(compiler, self.causes, self.tried)
        compilers = [compiler, *filter(None, [baseline])]
        for each in compilers:
            each.deadline = deadline
            each.build.require(each.setup.build)
            each.warm.use_build(each.setup.build)
        result, failure, refusal = None, "", None
        try:
            result = self.function(Context(compiler, baseline, known), *self.arguments)
        except OutOfTime:
            pass
        except CannotWork as error:
            refusal = error
        except Exception:
            failure = traceback.format_exc()
        # A rebuild explains any other trouble, so it is reported first.
        for each in compilers:
            each.build.require(each.setup.build)
        if refusal:
            raise refusal
        tally = Counter(cpu_ms=round((time.thread_time() - started) * 1000))
        tally.update(compiler.take_tally())
        if baseline:
            control = baseline.take_tally()
            tally.update({key: control[key] for key in ("cpu_ms", "compiler_ms", "compiles")})
        return Report(result, tally, known.tried, failure)


def _compiler_for(setup: Setup, *, is_baseline: bool) -> Compiler:
    key = threading.get_ident(), setup, is_baseline
    if key not in _COMPILERS:
        _COMPILERS[key] = Compiler(setup)
    _COMPILERS[key].setup = setup
    return _COMPILERS[key]


def close_compilers() -> None:
    for compiler in list(_COMPILERS.values()):
        compiler.close()


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, number: int, task: Task) -> None: ...

    def finished(self, timeout: float) -> list[tuple[int, Report | None]]:
        """Waits for a task to end. A report is None if its worker died. May raise CannotWork."""

    def close(self) -> None: ...
