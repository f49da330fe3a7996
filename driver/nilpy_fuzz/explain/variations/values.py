"""Variations of the values that a program works on."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.explain.variations.variation import Variation, quoted
from nilpy_fuzz.source.edits import fresh_name, substitute, value_nodes
from nilpy_fuzz.source.program import Program
from nilpy_fuzz.source.scopes import is_literal
from nilpy_fuzz.source.sites.operators import ITERATORS
from nilpy_fuzz.source.subject import Subject

_VALUES = {
    "int": ("3", "0", "-3", "4294967296", "18446744073709551616"),
    "float": ("2.0", "1.5", "0.1", "-1.5", "0.0", "1e16"),
    "bool": ("True", "False"),
    "str": ('"ab"', '"a"', '""', '"é"', '"12"'),
    "bytes": ('b"ab"', 'b""'),
    "list": ("[3, 4]", "[]", '["a", "b"]'),
    "tuple": ("(3, 4)", "()"),
    "dict": ('{"a": 3}', "{}"),
    "set": ("{3}",),
    "none": ("None",),
}


_FALSY = {
    "int": "0",
    "float": "0.0",
    "str": '""',
    "bool": "False",
    "list": "[]",
    "tuple": "()",
    "none": "None",
}


def _literals(subject: Subject) -> Iterator[tuple[ast.expr, str]]:
    program = subject.program
    for node in value_nodes(program):
        parent, seen = program.parents[node], subject.seen(node)
        is_carrier = isinstance(parent, ast.Subscript) and isinstance(parent.value, ast.List)
        if (
            seen
            and is_literal(node)
            and not is_carrier
            and not (isinstance(parent, ast.UnaryOp) and is_literal(parent))
        ):
            yield node, min(seen.types)


def _replaced(program: Program, node: ast.expr, text: str) -> Variation:
    edit = (substitute(program, node, text),)
    return Variation(f"{quoted(program, node)} -> `{text}`", edit, any_symptom=True)


def other_values(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    for node, kind in _literals(subject):
        for text in _VALUES.get(kind, ()):
            yield _replaced(program, node, text)


def other_signs(subject: Subject) -> Iterator[Variation]:
    """Tells a fault with one negative operand from a fault with either."""
    numbers = [node for node, kind in _literals(subject) if kind in ("int", "float")]
    texts = [*map(subject.program.text, numbers)]
    if texts[1:] and any(text.startswith("-") for text in texts):
        negated = (f"-{text}".removeprefix("--") for text in texts)
        edit = (substitute(subject.program, *pair) for pair in zip(numbers, negated, strict=True))
        yield Variation("every number negated", tuple(edit))


def other_types(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    literals = list(_literals(subject))
    for wanted in _FALSY:
        text = _VALUES[wanted][0]
        for node, kind in literals:
            seen = subject.seen(node)
            like = _FALSY[wanted] if seen and "falsy" in seen.classes and kind != "none" else text
            if kind != wanted:
                yield _replaced(program, node, like)
        for kind in sorted({kind for _, kind in literals} - {wanted}):
            every = tuple(
                substitute(program, node, text) for node, each in literals if each == kind
            )
            yield Variation(f"every {kind} -> `{text}`", every, any_symptom=True)


def other_iterables(subject: Subject) -> Iterator[Variation]:
    """Tells a fault in one maker of iterators from a fault in what takes any of them."""
    program = subject.program
    name = fresh_name(program, "w")
    others = ("[3, 4]", "iter([3, 4])", f"({name} for {name} in [3, 4])", "range(3, 5)")
    iterables = ITERATORS | {"range", "bytes", "dict_keys", "dict_values", "dict_items"}
    iterables |= {"object"} if "__iter__" in program.source else set()
    for node in value_nodes(program):
        seen = subject.seen(node)
        if seen and seen.types <= iterables and not isinstance(node, ast.Name):
            yield from (_replaced(program, node, text) for text in others)
