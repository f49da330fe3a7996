"""Variations of the values that a program works on."""

import ast
from collections.abc import Iterator
from itertools import cycle

from nilpy_fuzz.explain.variations.variation import Variation, diff
from nilpy_fuzz.source.edits import fresh_name, substitute, value_nodes
from nilpy_fuzz.source.program import Edit, Program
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
_SECOND_VALUES = {
    "int": "5",
    "float": "3.5",
    "str": '"cd"',
    "bool": "False",
    "list": "[4, 5]",
    "tuple": "(4, 5)",
    "none": "None",
}
_FULLER = {
    "str": '"ab"',
    "bytes": 'b"ab"',
    "list": "[{}, {}]",
    "tuple": "({}, {})",
    "set": "{{{}, {}}}",
    "dict": "{{{}: 1, {}: 2}}",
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
    splice = substitute(program, node, text)
    return Variation(diff(program, node, splice), (splice,), any_symptom=True, changes_value=True)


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


def _annotations(program: Program) -> Iterator[ast.expr]:
    for node in program.nodes:
        yield from filter(None, (getattr(node, each, None) for each in ("annotation", "returns")))


def _all_retyped(program: Program, nodes: list[ast.expr], old: str, new: str) -> Variation:
    """Every literal of one type, and every annotation. Values that differed still do."""
    annotations = [each for each in _annotations(program) if program.text(each) == old]
    declared = [program.replace(each, new) for each in annotations if new != "none"]
    choices = (_VALUES[new][0], _SECOND_VALUES[new])
    texts = dict(zip(dict.fromkeys(map(program.text, nodes)), cycle(choices)))
    if not (nodes[1:] or declared):
        return _replaced(program, nodes[0], choices[0])
    edit = (substitute(program, each, texts[program.text(each)]) for each in nodes)
    values = " or ".join(f"`{each}`" for each in dict.fromkeys(texts.values()))
    change = f"every {old} -> {values}" + (f", annotated `{new}`" if declared else "")
    return Variation(change, (*edit, *declared), any_symptom=True, changes_value=True)


def other_types(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    literals = list(_literals(subject))
    for wanted in _FALSY:
        text = _VALUES[wanted][0]
        for node, kind in literals:
            seen = subject.seen(node)
            # An empty value is mostly what shrinking left, and another might pass for that alone.
            is_zero = seen and "falsy" in seen.classes and kind in ("int", "float", "bool")
            if kind != wanted:
                yield _replaced(program, node, _FALSY[wanted] if is_zero else text)
        for kind in sorted({kind for _, kind in literals} - {wanted}):
            yield _all_retyped(
                program, [node for node, each in literals if each == kind], kind, wanted
            )


def fuller_values(subject: Subject) -> Iterator[Edit]:
    """Gives two items to the containers that have fewer, and text to empty strings.

    Each overlaps the next, so that no operation on two of them comes out empty.

    {1} & {1}  ->  {3, 4} & {4, 5}
    """
    program = subject.program
    scant = [
        (node, kind)
        for node, kind in _literals(subject)
        if (seen := subject.seen(node)) and kind in _FULLER
        if "empty" in seen.classes or ("single" in seen.classes and "int" in seen.holds)
    ]
    for items in (["3", "4", "5"], ['"a"', '"b"', '"c"']) if scant else ():
        yield tuple(
            substitute(program, node, _FULLER[kind].format(*items[at % 2 :]))
            for at, (node, kind) in enumerate(scant)
        )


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
