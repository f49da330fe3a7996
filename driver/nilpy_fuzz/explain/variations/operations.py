"""Variations of what a program does to its values."""

import ast
import re
from collections.abc import Iterator

from nilpy_fuzz.explain.variations.variation import Variation, quoted
from nilpy_fuzz.source.edits import (
    substitute,
)
from nilpy_fuzz.source.program import Program, Splice
from nilpy_fuzz.source.sites.operators import (
    ARITHMETIC,
    BINARY,
    COMPARISONS,
    ORDERINGS,
    STR_METHODS,
    UNLIKE_METHODS,
)
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject

_KIN = [
    group.split()
    for group in (
        "min max sorted sum list tuple any all len",
        "int float bool abs round",
        "str repr",
        "hex oct bin",
        "map filter",
        "upper lower title capitalize swapcase strip",
        "strip lstrip rstrip",
        "isdigit isalpha isalnum isspace isupper islower",
        "ljust rjust center zfill",
        "find rfind count index",
        "startswith endswith",
        "removeprefix removesuffix",
        "split rsplit partition rpartition",
        "floor ceil trunc",
        "keys values items",
        "get pop setdefault",
        "append extend",
        "Exception KeyError IndexError LookupError ValueError ZeroDivisionError ArithmeticError",
    )
]
_CONVERTERS = ("int", "float", "str", "bool", "list", "len")
_OTHER_BUILTINS = ("len", "abs", "map", "filter", "isinstance", "zip")
_RAISES_A_SUBCLASS = {"LookupError": "print(()[2])", "ArithmeticError": "print(1.0 / 0)"}


def _spelt(symbol: str) -> str:
    return symbol.replace("not-", "not ").replace("is-", "is ")


def _swapped_operator(
    program: Program, left: ast.AST, right: ast.AST, old: tuple[str, str], new: tuple[str, str]
) -> Variation:
    gap = program.source[program.end(left) : program.start(right)]
    text = gap.replace(_spelt(old[0]), _spelt(new[0]), 1)
    # A special method follows its operator.
    methods = re.finditer(rf"(?<=def __)([ri]?){old[1]}(?=__)", program.source)
    edit = (
        Splice(program.end(left), program.start(right), text),
        *(Splice(*each.span(), each[1] + new[1]) for each in methods),
    )
    symbols = old[0], new[0]
    are_kin = any(family >= {*symbols} for family in (ARITHMETIC, ORDERINGS))
    return Variation(
        f"`{_spelt(old[0])}` -> `{_spelt(new[0])}`", edit, symbols, any_symptom=are_kin
    )


def other_operations(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    logic: dict[type[ast.AST], tuple[str, str]] = {ast.And: ("and", "and-"), ast.Or: ("or", "or-")}
    as_values = {site.node for site in sites_of(subject).by_op.get("builtin", ())}
    for node in program.nodes:
        match node:
            case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
                table, old = BINARY, type(op)
            case ast.Compare(left, [comparison, *_], [right, *_]):
                table, old = COMPARISONS, type(comparison)  # type: ignore[assignment]
            case ast.Name() if node in as_values:
                for other in _CONVERTERS if node.id in _CONVERTERS else _OTHER_BUILTINS:
                    swap = (program.replace(node, other),)
                    yield Variation(f"`{node.id}` -> `{other}`", swap, (node.id, other))
                continue
            case ast.BoolOp(junction, [left, right, *_]):
                table, old = logic, type(junction)  # type: ignore[assignment]
            case (
                ast.Call(func=ast.Name(id=name) as func)
                | (ast.Attribute(attr=name) as func)
                | ast.ExceptHandler(type=ast.Name(id=name) as func)
            ):
                end = program.end(func)
                for other in dict.fromkeys(each for kin in _KIN if name in kin for each in kin):
                    yield Variation(
                        f"`{name}` -> `{other}`", (Splice(end - len(name), end, other),)
                    )
                continue
            case _:
                continue
        for new in table.values():
            yield _swapped_operator(program, left, right, table[old], new)


def unlike_methods(subject: Subject) -> Iterator[Variation]:
    """Tells a fault in one method of str from a fault in calling any of them."""
    program = subject.program
    for site in sites_of(subject).all:
        if site.op in STR_METHODS and site.facts.get("a") == ("str",):
            assert isinstance(site.node, ast.Call)
            start = program.end(site.node.func) - len(site.op.strip(".()"))
            for name, argument in UNLIKE_METHODS.items():
                edit = (Splice(start, program.end(site.node), f"{name}({argument})"),)
                yield Variation(f"`{site.op}` -> `.{name}()`", edit, (site.op, f".{name}()"))


def other_sides(subject: Subject) -> Iterator[Variation]:
    """Tells a fault with one operand's route from a fault with either's."""
    program = subject.program
    for site in sites_of(subject).all:
        facts = site.facts
        is_lopsided = facts.get("a") == facts.get("b") and facts.get("a.route") != facts.get(
            "b.route"
        )
        if isinstance(site.node, ast.BinOp | ast.Compare) and is_lopsided:
            left, right = [*filter(None, site.operands)][:2]
            edit = (
                substitute(program, left, program.text(right)),
                substitute(program, right, program.text(left)),
            )
            yield Variation("operands exchanged", edit)


def other_mutations(subject: Subject) -> Iterator[Variation]:
    """Tells a fault in one way of changing a list from a fault in what is changed."""
    program = subject.program
    for statement in program.statements:
        match statement:
            case (
                ast.AugAssign(target=ast.Subscript(value=ast.Name() as changed))
                | ast.AugAssign(target=ast.Name() as changed)
                | ast.Assign(targets=[ast.Subscript(value=ast.Name() as changed)])
                | ast.Delete(targets=[ast.Subscript(value=ast.Name() as changed)])
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name() as changed)))
            ) if (seen := subject.seen(changed)) and seen.types == {"list"}:
                for text in (f"{changed.id}.append(3)", f"{changed.id}.insert(0, 3)"):
                    edit = (program.replace(statement, text),)
                    yield Variation(f"{quoted(program, statement)} -> `{text}`", edit)


def other_raisers(subject: Subject) -> Iterator[Variation]:
    """Tells a fault in catching an exception from a fault in what raises it."""
    program = subject.program
    for statement in program.statements:
        if isinstance(statement, ast.Try) and statement.handlers:
            body = program.start(statement.body[0]), program.end(statement.body[-1])
            for name in ("IndexError", "KeyError", "ZeroDivisionError", "ValueError", "TypeError"):
                text = f'raise {name}("a")'
                yield Variation(f"the `try` block -> `{text}`", (Splice(*body, text),))
            caught = statement.handlers[0].type
            if caught and program.text(caught) in _RAISES_A_SUBCLASS:
                for base, text in _RAISES_A_SUBCLASS.items():
                    edit = Splice(*body, text), program.replace(caught, base)
                    yield Variation(f"`{text}` under `except {base}`", edit, any_symptom=True)
