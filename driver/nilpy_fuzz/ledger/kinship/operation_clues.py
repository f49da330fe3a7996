"""Clues that blame an operation, on operands of some type, value or form."""

import re
from collections.abc import Iterator

from nilpy_fuzz.explain.learn import oddities
from nilpy_fuzz.ledger.kinship.evidence import Clue, Signs
from nilpy_fuzz.source.sites.operators import ARITHMETIC
from nilpy_fuzz.source.sites.reader import with_included

_CARRIERS = frozenset({"return", "call", "method-call", "assign", "field", "index"})
_NUMBERS = frozenset({"bool", "int", "float"})
_CONTAINERS = frozenset({"list", "tuple", "set", "dict", "bytes"})
_CALLABLES = frozenset({"function", "builtin", "method", "builtin-method"})
_LOOSELY_BOUND = frozenset("and or not if-else not-in is is-not".split())
_BELOW_ARITHMETIC = _LOOSELY_BOUND | {"in", "&", "|", "^", "<<", ">>"}
_LAZY = frozenset({"map()", "filter()", "zip()", "enumerate()", "reversed()"})
_FORMATTERS = frozenset({"f-string-field", ".format()", "format()"})
# These only hand values on, so a fault in one shows in whatever comes after it.
_ODD_FOR = {
    **dict.fromkeys(_LAZY, frozenset({"dict", "set", "object"})),
    "if-else": _CALLABLES,
}


def refused_builtin(signs: Signs) -> Iterator[Clue]:
    if signs.kind == "reject":
        named = {f"{word}()" for word in re.findall(r"\w+", signs.message)}
        yield from ((signs.message, op) for op in named & signs.trigger.ops)


def refused_operand(signs: Signs) -> Iterator[Clue]:
    made_by = signs.values("a.op", "b.op") if signs.kind == "reject" else frozenset()
    yield from ((op,) for op in made_by & {"isinstance()"})
    if made_by & _LOOSELY_BOUND:
        yield ("loosely bound",)
    if made_by & _BELOW_ARITHMETIC:
        yield ("below arithmetic", signs.message)


def untyped_containers(signs: Signs) -> Iterator[Clue]:
    """An operator on two sets, say, one of them untyped: the runtime takes it for a number."""
    heart = signs.heart
    routes = (each for each in heart.conditions if each.key.endswith(".route") and each.negated)
    is_untyped = any("local" in each.values for each in routes) or "index" in signs.trigger.ops
    if is_untyped and {op.removesuffix("=") for op in heart.ops} <= ARITHMETIC:
        yield from ((kind,) for kind in heart.asks("a") & heart.asks("b") & _CONTAINERS)


def spreading(signs: Signs) -> Iterator[Clue]:
    """It copies into a list the items of something that is not one."""
    for pattern in signs.essence.patterns:
        is_extending = pattern.ops <= {".extend()", "+="} and pattern.asks("a") == {"list"}
        source = pattern.asks("a" if pattern.ops <= {"list", "tuple", "set"} else "b")
        is_starred = pattern.asks("star") and pattern.ops <= {"list", "tuple", "set", "call"}
        if (is_extending or is_starred) and source and "list" not in source:
            yield ()


def oddity(signs: Signs) -> Iterator[Clue]:
    return ((each,) for each in oddities(signs.heart))


def taker(signs: Signs) -> Iterator[Clue]:
    """An operation fails on an expression, but not on a variable that holds it."""
    prints_too_much = signs.actual.count("\n") > signs.expected.count("\n")
    for pattern in signs.essence.patterns:
        if not pattern.asks("a.op") or pattern.ops & _CARRIERS:
            continue
        is_direct = any(each.key == "a.route" for each in pattern.conditions)
        if signs.kind == "reject":
            yield ("refused", pattern.ops)
        elif prints_too_much and (is_direct or "call" in pattern.asks("a.op")):
            yield from (("evaluated twice", op) for op in pattern.ops)
        elif is_direct and not pattern.ops >= ARITHMETIC:
            yield from (
                (signs.kind, signs.message, pattern.ops, kind) for kind in pattern.asks("a")
            )


def returned_operation(signs: Signs) -> Iterator[Clue]:
    """Its result's type is inferred wrongly. Arithmetic has a rule for each pair of types."""
    heart = signs.heart
    if heart.ops >= ARITHMETIC and heart.asks("a") == {"bool"} and "return" in signs.essence.ops:
        yield ("arithmetic on a bool",)
    for pattern in signs.essence.patterns:
        if pattern.ops == {"return"}:
            yield from ((op,) for op in pattern.asks("a.op") - ARITHMETIC - _CARRIERS)


def boundary(signs: Signs) -> Iterator[Clue]:
    """One operator, in any spelling, at one boundary of one type."""
    heart = signs.heart
    if len(heart.ops) >= len(ARITHMETIC):
        return
    ops = with_included(heart.ops) & ARITHMETIC
    for key in ("a.value", "b.value"):
        if boundary := heart.asks(key):
            yield from ((op, key, boundary, kind) for op in ops for kind in heart.asks("a"))


def zero_in_division(signs: Signs) -> Iterator[Clue]:
    """`//` and `%` share their test for a zero divisor, and their sign of a zero result."""
    if with_included(signs.heart.ops) & {"//", "%"} and not signs.heart.ops >= ARITHMETIC:
        if "by zero" in signs.message:
            yield (signs.message,)
        if signs.expected != signs.actual == signs.expected.replace("-0.0", "0.0"):
            yield ("sign",)


def called_builtin(signs: Signs) -> Iterator[Clue]:
    """It calls a builtin function that it holds as a value."""
    calls_it = any(
        each.ops == {"call"} and each.asks("a") == {"builtin"} for each in signs.trigger.patterns
    )
    if calls_it and signs.trigger.ops & {"builtin", "name"} == {"builtin"}:
        yield ()


def odd_operand(signs: Signs) -> Iterator[Clue]:
    if signs.trigger.ops & _LAZY and signs.has_bytes:
        yield ("bytes",)
    for pattern in signs.trigger.patterns:
        for op in pattern.ops & _ODD_FOR.keys():
            for key in "ab":
                kinds = pattern.asks(key) - {"no"}
                if kinds and kinds <= _ODD_FOR[op]:
                    yield (op, key, "callable" if kinds <= _CALLABLES else kinds)


def number_beside_none(signs: Signs) -> Iterator[Clue]:
    heart = signs.heart
    is_open = not heart.asks("a") or bool(heart.asks("a") & _NUMBERS)
    if "none" in heart.asks("b") and is_open and "return" not in signs.essence.ops:
        yield from ((op,) for op in heart.ops)


def formatted_text(signs: Signs) -> Iterator[Clue]:
    if signs.heart.ops & _FORMATTERS and not signs.repro.isascii():
        yield ()


def complaint(signs: Signs) -> Iterator[Clue]:
    """The runtime's own words: its last, those printed for a value, or those on one keyword."""
    if signs.kind == "crash":
        keywords = signs.heart.asks("keywords") - {"yes"}
        yield from ((op, each, signs.message) for op in signs.heart.ops for each in keywords)
    last_words = re.findall(r"^Runtime error \d+", signs.message)
    for line in {*signs.actual.splitlines(), *last_words} - {*signs.expected.splitlines()}:
        if re.match(r"[A-Za-z]+ [a-z]+ ", line):
            yield from ((op, line) for op in signs.heart.ops - _CARRIERS)
