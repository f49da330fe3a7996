"""The frame around every task: what a worker is told, and what it reports besides the result."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nilpy_fuzz.execution.compiler import Lab, OutOfTime, Setup
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.explain.recognise import Judge

_LABS: dict[tuple[int, Setup, bool], Lab] = {}
"""Each thread keeps its labs between tasks, for their warm oracles."""


@dataclass(frozen=True)
class Brief:
    setup: Setup
    baseline: Setup | None
    causes: tuple[Cause, ...]
    seconds_left: float


@dataclass(frozen=True)
class Report:
    result: Any
    """None if the time ran out first."""
    tally: Counter[str]
    trials: dict[str, Divergence | None]


def lab_for(setup: Setup, *, is_baseline: bool = False) -> Lab:
    key = threading.get_ident(), setup, is_baseline
    if key not in _LABS:
        _LABS[key] = Lab(setup)
    _LABS[key].setup = setup
    return _LABS[key]


def close_labs() -> None:
    for lab in list(_LABS.values()):
        lab.close()


def perform(brief: Brief, task: Callable[..., Any], *arguments: Any) -> Report:
    """Runs `task(judge, *arguments)`. Its result counts only if the build stayed the same."""
    started, deadline = time.thread_time(), time.monotonic() + brief.seconds_left
    baseline = lab_for(brief.baseline, is_baseline=True) if brief.baseline else None
    judge = Judge(lab_for(brief.setup), baseline, brief.causes)
    labs = [judge.lab, *filter(None, [baseline])]
    for lab in labs:
        lab.deadline = deadline
        lab.build.require(lab.setup.build)
    try:
        result = task(judge, *arguments)
    except OutOfTime:
        result = None
    finally:
        for lab in labs:
            lab.build.require(lab.setup.build)
    tally = Counter(cpu_ms=round((time.thread_time() - started) * 1000))
    tally.update(judge.lab.take_tally())
    if baseline:
        control = baseline.take_tally()
        tally.update({key: control[key] for key in ("cpu_ms", "compiler_ms", "compiles")})
    return Report(result, tally, judge.trials)
