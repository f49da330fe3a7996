"""What is at the heart of a trigger."""

from functools import lru_cache

from nilpy_fuzz.explain.learn import TELLING, prominence
from nilpy_fuzz.explain.trigger import Trigger, parse_trigger

_READERS = frozenset({"list()", "tuple()", "sorted()"})


@lru_cache(maxsize=4096)
def essence_of(trigger: str) -> Trigger:
    """The trigger without the patterns that only say what most programs do."""
    patterns = parse_trigger(trigger).patterns
    telling = tuple(each for each in patterns if prominence(each))
    if sum(map(prominence, telling)) < TELLING:
        return Trigger(patterns)
    # Where any of these will do, it only reads what another operation made.
    telling = tuple(each for each in telling if not each.ops >= _READERS) or telling
    # An operation that fails only when it is returned is a fault of the inferred return type.
    ops = Trigger(telling).ops
    returning = (
        each
        for each in patterns
        if each.ops == {"return"}
        and any(link.key == "a.op" and link.values & ops for link in each.conditions)
    )
    return Trigger(tuple(dict.fromkeys([*telling, *returning])))
