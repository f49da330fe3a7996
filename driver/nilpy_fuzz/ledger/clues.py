"""Clues: what a finding shows of its cause. Two findings that share one are taken to be one.

A repro is minimal and its trigger is tested, so whatever is rare in them is part of the cause.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from nilpy_fuzz.execution.naming import is_dunder
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.signs import Signs
from nilpy_fuzz.triage.families import ARITHMETIC
from nilpy_fuzz.triage.learn import oddities, prominence
from nilpy_fuzz.triage.scoping import FRESH
from nilpy_fuzz.triage.sites import with_included
from nilpy_fuzz.triage.trigger import Condition, parse_trigger

Clue = tuple[object, ...]
Reader = Callable[[Signs], Iterator[Clue]]

_CARRIERS = frozenset({"return", "call", "method-call", "assign", "field", "index"})
_NUMBERS = frozenset({"bool", "int", "float"})
_CONTAINERS = frozenset({"list", "tuple", "set", "dict", "bytes"})
_CALLABLES = frozenset({"function", "builtin", "method", "builtin-method"})
_COMMON_IN_A_SETTING = frozenset(
    {"bool", "int", "function", "class", "object", "literal", "local", "temporary"}
)
_CONVERSIONS = frozenset({"__index__", "__bool__", "__format__", "__hash__"})
_LOOSELY_BOUND = frozenset("and or not if-else not-in is is-not".split())
_BELOW_ARITHMETIC = _LOOSELY_BOUND | {"in", "&", "|", "^", "<<", ">>"}
_LAZY = frozenset({"map()", "filter()", "zip()", "enumerate()", "reversed()"})
_FORMATTERS = frozenset({"f-string-field", ".format()", "format()"})
_NESTED_DEF, _HELD_METHOD = parse_trigger(
    "op=def scope!=module ; op=call a=builtin-method"
).patterns
_SETTINGS = frozenset({_NESTED_DEF, _HELD_METHOD})
_LINES_OF_A_SETTING = 5
_IN_A_BLOCK = Condition("scope", frozenset({"def"}), negated=True)
# These only hand values on, so a fault in one shows in whatever comes after it.
_ODD_FOR = {
    **dict.fromkeys(_LAZY, frozenset({"dict", "set", "object"})),
    "if-else": _CALLABLES,
}


def _refused_builtin(signs: Signs) -> Iterator[Clue]:
    if signs.kind == "reject":
        named = {f"{word}()" for word in re.findall(r"\w+", signs.message)}
        yield from ((signs.message, op) for op in named & signs.trigger.ops)


def _refused_operand(signs: Signs) -> Iterator[Clue]:
    made_by = signs.values("a.op", "b.op") if signs.kind == "reject" else frozenset()
    yield from ((op,) for op in made_by & {"isinstance()"})
    if made_by & _LOOSELY_BOUND:
        yield ("loosely bound",)
    if made_by & _BELOW_ARITHMETIC:
        yield ("below arithmetic", signs.message)


def _new_object(signs: Signs) -> Iterator[Clue]:
    """It fails on `A().p` but not on `x.p`. In a `return`, that is a fault of its own."""
    for pattern in signs.trigger.patterns:
        for routes in (each for each in pattern.conditions if each.key == "a.route"):
            if routes.negated:
                is_new = "field" in routes.values and FRESH + "field" not in routes.values
                is_new &= signs.reads_a_new_object
            else:
                is_new = "field" not in routes.values and any(
                    each.startswith(FRESH) for each in routes.values
                )
            if is_new:
                yield ("return" in signs.trigger.ops,)


def _untyped_containers(signs: Signs) -> Iterator[Clue]:
    """An operator on two sets, say, one of them untyped: the runtime takes it for a number."""
    heart = signs.heart
    routes = (each for each in heart.conditions if each.key.endswith(".route") and each.negated)
    is_untyped = any("local" in each.values for each in routes) or "index" in signs.trigger.ops
    if is_untyped and {op.removesuffix("=") for op in heart.ops} <= ARITHMETIC:
        yield from ((kind,) for kind in heart.asks("a") & heart.asks("b") & _CONTAINERS)


def _setting(signs: Signs) -> Iterator[Clue]:
    """Its operation fails on some type or route only in one setting, which is thus at fault."""
    patterns = {*signs.trigger.patterns}
    if re.search(r"\bint\b", signs.message):
        yield from ((setting, "taken for an int") for setting in patterns & _SETTINGS)
    for pattern in filter(prominence, patterns - _SETTINGS):
        for operand in map(pattern.asks, ("a", "b", "a.route")):
            if operand - _COMMON_IN_A_SETTING:
                yield from ((setting, operand) for setting in patterns & _SETTINGS)


def _spreading(signs: Signs) -> Iterator[Clue]:
    """It copies into a list the items of something that is not one."""
    for pattern in signs.essence.patterns:
        is_extending = pattern.ops <= {".extend()", "+="} and pattern.asks("a") == {"list"}
        source = pattern.asks("a" if pattern.ops <= {"list", "tuple", "set"} else "b")
        is_starred = pattern.asks("star") and pattern.ops <= {"list", "tuple", "set", "call"}
        if (is_extending or is_starred) and source and "list" not in source:
            yield ()


def _shared_variable(signs: Signs) -> Iterator[Clue]:
    """It rebinds a shared variable, or one in a top-level block; or returns or shadows one."""
    returned = (each for each in signs.trigger.patterns if each.ops == {"return"})
    outer = [{"closure"}, *[{"global"}] * (_NESTED_DEF in signs.trigger.patterns)]
    returns_it = any(each.asks("a.route") in outer for each in returned)
    if not signs.values("rebinds"):
        if returns_it:
            yield ("returned",)
        if "variable" in signs.values("shadows") and "return" in signs.trigger.ops:
            yield ("shadowed",)
    elif "global" in signs.trigger.ops:
        yield ("global",)
    elif returns_it or "nonlocal" in signs.trigger.ops:
        yield ("captured",)
    elif any(_IN_A_BLOCK in each.conditions for each in signs.trigger.patterns):
        yield ("block",)


def _name(signs: Signs) -> Iterator[Clue]:
    """A special method that is not asked, or a name that the compiler keeps for itself."""
    for pattern in signs.trigger.patterns:
        names = pattern.asks("name")
        yield from ((each,) for each in (names if "name" in pattern.ops else names & _CONVERSIONS))


def _copied_object(signs: Signs) -> Iterator[Clue]:
    """An operator's special method is not asked once the object has gone through `y = x`."""
    has_special_method = any(map(is_dunder, signs.values("name") - {"__init__"}))
    if has_special_method and signs.copies_a_variable:
        yield ()


def _unpacked_function(signs: Signs) -> Iterator[Clue]:
    if signs.unpacks_a_function and not signs.values("rebinds"):
        yield ()


def _skeleton(signs: Signs) -> Iterator[Clue]:
    """A long repro is mostly setting, so the setting is at fault, whatever the values in it."""
    if len(signs.program.lines) >= _LINES_OF_A_SETTING:
        yield (signs.skeleton,)


def _oddity(signs: Signs) -> Iterator[Clue]:
    return ((each,) for each in oddities(signs.heart))


def _taker(signs: Signs) -> Iterator[Clue]:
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


def _returned_operation(signs: Signs) -> Iterator[Clue]:
    """Its result's type is inferred wrongly. Arithmetic has a rule for each pair of types."""
    for pattern in signs.essence.patterns:
        if pattern.ops == {"return"}:
            yield from ((op,) for op in pattern.asks("a.op") - ARITHMETIC - _CARRIERS)


def _boundary(signs: Signs) -> Iterator[Clue]:
    """One operator, in any spelling, at one boundary of one type."""
    heart = signs.heart
    if len(heart.ops) >= len(ARITHMETIC):
        return
    ops = with_included(heart.ops) & ARITHMETIC
    for key in ("a.value", "b.value"):
        if boundary := heart.asks(key):
            yield from ((op, key, boundary, kind) for op in ops for kind in heart.asks("a"))


def _held_method(signs: Signs) -> Iterator[Clue]:
    for pattern in signs.trigger.patterns:
        if all(re.fullmatch(r"\.[a-z]\w*", op) for op in pattern.ops):
            yield from ((kind,) for kind in pattern.asks("a") & {"str", "bytes"})


def _overridden_property(signs: Signs) -> Iterator[Clue]:
    needs_property = "property" in signs.values("a.route", "decorator")
    if needs_property and signs.values("bases") == {"1"} and signs.repro.count("@property") > 1:
        yield ()


def _odd_operand(signs: Signs) -> Iterator[Clue]:
    if signs.trigger.ops & _LAZY and signs.has_bytes:
        yield ("bytes",)
    for pattern in signs.trigger.patterns:
        for op in pattern.ops & _ODD_FOR.keys():
            for key in "ab":
                kinds = pattern.asks(key) - {"no"}
                if kinds and kinds <= _ODD_FOR[op]:
                    yield (op, key, "callable" if kinds <= _CALLABLES else kinds)


def _number_beside_none(signs: Signs) -> Iterator[Clue]:
    heart = signs.heart
    is_open = not heart.asks("a") or bool(heart.asks("a") & _NUMBERS)
    if "none" in heart.asks("b") and is_open and "return" not in signs.essence.ops:
        yield from ((op,) for op in heart.ops)


def _missing_return(signs: Signs) -> Iterator[Clue]:
    never_returns = signs.trigger.ops & {"def", "return"} == {"def"}
    falls_off = signs.values("ends") or (never_returns and signs.kind == "wrong-output")
    if falls_off and signs.expected.count("None") > signs.actual.count("None"):
        yield ()


def _attribute_beside_lambda(signs: Signs) -> Iterator[Clue]:
    """It reads a class's own attribute, in a function that also makes a lambda."""
    ops = signs.trigger.ops
    if ops >= {"lambda", "field", "class"} and "field-store" not in ops:
        yield ()


def _formatted_text(signs: Signs) -> Iterator[Clue]:
    if signs.heart.ops & _FORMATTERS and not signs.repro.isascii():
        yield ()


def _complaint(signs: Signs) -> Iterator[Clue]:
    """The runtime's own words: printed in place of a value, or said of one keyword argument."""
    if signs.kind == "crash":
        keywords = signs.heart.asks("keywords") - {"yes"}
        yield from ((op, each, signs.message) for op in signs.heart.ops for each in keywords)
    for line in {*signs.actual.splitlines()} - {*signs.expected.splitlines()}:
        if re.match(r"[A-Za-z]+ [a-z]+ ", line):
            yield from ((op, line) for op in signs.heart.ops - _CARRIERS)


# These hold whatever the compiler says of a refusal, since that depends on what stands near it.
_READERS_OF_ANY_FAILURE: tuple[Reader, ...] = (_refused_operand, _name)
_READERS: tuple[Reader, ...] = (
    _refused_builtin,
    _new_object,
    _untyped_containers,
    _setting,
    _spreading,
    _shared_variable,
    _copied_object,
    _unpacked_function,
    _skeleton,
    _oddity,
    _taker,
    _returned_operation,
    _boundary,
    _held_method,
    _overridden_property,
    _odd_operand,
    _number_beside_none,
    _missing_return,
    _attribute_beside_lambda,
    _formatted_text,
    _complaint,
)


@lru_cache(maxsize=4096)
def _read(signs: Signs, diagnostic: str) -> frozenset[Clue]:
    return frozenset(
        (reader.__name__, under, *clue)
        for readers, under in ((_READERS, diagnostic), (_READERS_OF_ANY_FAILURE, ""))
        for reader in readers
        for clue in reader(signs)
    )


def clues(finding: Finding) -> frozenset[Clue]:
    """Most clues from a compile that failed hold only under its diagnostic."""
    failed_compile = finding.kind in COMPILE_TIME_KINDS
    diagnostic = f"{finding.kind} {finding.divergence.signature}" if failed_compile else ""
    evidence = finding.kind, finding.message, finding.repro, finding.expected, finding.actual
    return _read(Signs(finding.trigger, *evidence), diagnostic)
