"""Tests a new trigger on ordinary programs, as one that misses its cause would hide other bugs."""

from functools import cache
from itertools import islice

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.ways import Way
from nilpy_fuzz.explain.trigger import Trigger
from nilpy_fuzz.inside.ordinary import PROGRAMS
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject

_PASSES_THAT_REFUTE, _MAX_TRIED = 3, 5


@cache
def _ordinary(oracle: Oracle) -> list[Subject]:
    return [oracle.observe(each) for each in PROGRAMS]


def is_refuted(trigger: Trigger, way: Way) -> bool:
    """Whether several ordinary programs match it, and yet agree."""
    matched = [each for each in _ordinary(way.compiler.oracle) if trigger.matches(sites_of(each))]
    if len(matched) < _PASSES_THAT_REFUTE:
        return False
    passes = (trial for trial in way.trials(matched[:_MAX_TRIED]) if trial.agrees)
    return len([*islice(passes, _PASSES_THAT_REFUTE)]) == _PASSES_THAT_REFUTE
