"""Clues that blame the setting: a scope, a name, or how an object or a function is held."""

import re
from collections.abc import Iterator

from nilpy_fuzz.explain.learn import prominence
from nilpy_fuzz.explain.trigger import Condition, parse_trigger
from nilpy_fuzz.ledger.kinship.evidence import Clue, Signs
from nilpy_fuzz.source.names import is_dunder
from nilpy_fuzz.source.scopes import FRESH

_COMMON_IN_A_SETTING = frozenset(
    {"bool", "int", "function", "class", "object", "literal", "local", "temporary"}
)
_CONVERSIONS = frozenset({"__index__", "__bool__", "__format__", "__hash__"})
_NESTED_DEF, _HELD_METHOD = parse_trigger(
    "op=def scope!=module ; op=call a=builtin-method"
).patterns
_SETTINGS = frozenset({_NESTED_DEF, _HELD_METHOD})
_LINES_OF_A_SETTING = 5
_IN_A_BLOCK = Condition("scope", frozenset({"def"}), negated=True)


def _needs_a_block(signs: Signs) -> bool:
    return any(_IN_A_BLOCK in each.conditions for each in signs.trigger.patterns)


def new_object(signs: Signs) -> Iterator[Clue]:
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


def setting(signs: Signs) -> Iterator[Clue]:
    """Its operation fails on some type or route only in one setting, which is thus at fault."""
    patterns = {*signs.trigger.patterns}
    is_blank = signs.actual == "\n" and "closure" not in signs.values("a.route")
    if re.search(r"\bint\b|got bool", signs.message) or signs.actual == "int\n" or is_blank:
        # The repro is minimal, so it needs its nested def even if the trigger leaves that out.
        needed = patterns & _SETTINGS | ({_NESTED_DEF} if signs.has_nested_def else set())
        yield from ((setting, "taken for an int") for setting in needed)
    for pattern in filter(prominence, patterns - _SETTINGS):
        for operand in map(pattern.asks, ("a", "b", "a.route")):
            if operand - _COMMON_IN_A_SETTING:
                yield from ((setting, operand) for setting in patterns & _SETTINGS)


def shared_variable(signs: Signs) -> Iterator[Clue]:
    """It rebinds, returns or shadows a variable that another scope or branch also sets."""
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
    elif signs.values("rebinds") == {"parameter"} and {"if", "return"} <= signs.trigger.ops:
        yield ("parameter",)
    elif returns_it or "nonlocal" in signs.trigger.ops or _NESTED_DEF in signs.trigger.patterns:
        yield ("captured",)
    elif _needs_a_block(signs):
        yield ("block",)


def stored_value(signs: Signs) -> Iterator[Clue]:
    """A slot gets the wrong type: a field from a typed parameter, or a block's big int."""
    for pattern in (each for each in signs.trigger.patterns if each.ops == {"assign"}):
        if pattern.asks("a.route") == {"typed-parameter"} and pattern.asks("target") == {"field"}:
            yield ("typed parameter",)
        if pattern.asks("a.value") == {"big"} and _needs_a_block(signs):
            yield ("big int",)


def copied_object(signs: Signs) -> Iterator[Clue]:
    """An operator's special method is not asked once the object has gone through `y = x`."""
    has_special_method = any(map(is_dunder, signs.values("name") - {"__init__"}))
    if has_special_method and signs.copies_a_variable:
        yield ()


def unpacked_function(signs: Signs) -> Iterator[Clue]:
    if signs.unpacks_a_function and not signs.values("rebinds"):
        yield ()


def held_generator(signs: Signs) -> Iterator[Clue]:
    if signs.holds_a_generator:
        yield ()


def returned_class_attribute(signs: Signs) -> Iterator[Clue]:
    patterns = signs.trigger.patterns
    reads_it = any(each.ops == {"field"} and each.asks("a") == {"class"} for each in patterns)
    if reads_it and any(each.ops == {"return"} and each.asks("a.op") for each in patterns):
        yield ()


def second_base(signs: Signs) -> Iterator[Clue]:
    """It reads a field of an object whose class has two bases."""
    if "2" in signs.values("bases") and "field" in signs.trigger.ops:
        yield ()


def skeleton(signs: Signs) -> Iterator[Clue]:
    """A long repro is mostly setting, so the setting is at fault, whatever the values in it."""
    if len(signs.program.lines) >= _LINES_OF_A_SETTING:
        yield (signs.skeleton,)


def held_method(signs: Signs) -> Iterator[Clue]:
    for pattern in signs.trigger.patterns:
        if all(re.fullmatch(r"\.[a-z]\w*", op) for op in pattern.ops):
            yield from ((kind,) for kind in pattern.asks("a") & {"str", "bytes"})


def overridden_property(signs: Signs) -> Iterator[Clue]:
    needs_property = "property" in signs.values("a.route", "decorator")
    if needs_property and signs.values("bases") == {"1"} and signs.repro.count("@property") > 1:
        yield ()


def missing_return(signs: Signs) -> Iterator[Clue]:
    never_returns = signs.trigger.ops & {"def", "return"} == {"def"}
    falls_off = signs.values("ends") or (never_returns and signs.kind == "wrong-output")
    if falls_off and signs.expected.count("None") > signs.actual.count("None"):
        yield ()


def attribute_beside_lambda(signs: Signs) -> Iterator[Clue]:
    """It reads a class's own attribute, in a function that also makes a lambda."""
    ops = signs.trigger.ops
    if ops >= {"lambda", "field", "class"} and "field-store" not in ops:
        yield ()


def name(signs: Signs) -> Iterator[Clue]:
    """A special method that is not asked, or a name that the compiler keeps for itself."""
    for pattern in signs.trigger.patterns:
        names = pattern.asks("name")
        yield from ((each,) for each in (names if "name" in pattern.ops else names & _CONVERSIONS))
