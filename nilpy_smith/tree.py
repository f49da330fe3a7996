"""The typed tree of a program."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cache

SLOT = "\0"
"""Marks where an operand goes in a spelling."""

TERNARY, OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, TERM = range(11)
UNARY, POWER, NUMBER, ATOM = range(11, 15)
"""How tightly an expression binds. `NUMBER` is below `ATOM` because `5.real` does not parse."""

_BINDING: dict[type[ast.AST], int] = {
    **dict.fromkeys((ast.IfExp, ast.Lambda), TERNARY),
    **dict.fromkeys((ast.LShift, ast.RShift), SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), SUM),
    **dict.fromkeys((ast.Mult, ast.Div, ast.FloorDiv, ast.Mod), TERM),
    **dict.fromkeys((ast.USub, ast.UAdd, ast.Invert), UNARY),
    ast.Or: OR,
    ast.And: AND,
    ast.Not: NOT,
    ast.Compare: COMPARE,
    ast.BitOr: BIT_OR,
    ast.BitXor: BIT_XOR,
    ast.BitAnd: BIT_AND,
    ast.Pow: POWER,
}


@dataclass(frozen=True)
class Expr:
    spelling: str
    operands: tuple[Expr, ...] = ()
    kind: str = ""
    """Empty where a scenario knows the type and the generator need not."""
    weight: int = 1
    """The value takes at most this many times the room of the largest literal."""
    route: str = ""
    """The route that carried this operand, if one did."""


@dataclass(frozen=True)
class Line:
    """A statement, or the header of a block with its body."""

    spelling: str
    operands: tuple[Expr, ...] = ()
    body: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Observe:
    label: str
    value: Expr


@dataclass(frozen=True)
class Routine:
    """A function that holds observations and returns nothing; v1 threads its checksum here."""

    name: str
    parameters: tuple[str, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Perform:
    """A call of a `Routine`."""

    call: Expr


Statement = Line | Observe | Routine | Perform


def _binding(node: ast.AST) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return NUMBER
    return _BINDING.get(type(getattr(node, "op", node)), ATOM)


def _demand(parent: ast.AST, child: ast.AST) -> int:
    match parent:
        case ast.BinOp(op=ast.Pow()):
            return NUMBER if child is parent.left else UNARY
        case ast.BinOp():
            return _binding(parent) + (child is parent.right)
        case ast.UnaryOp():
            return _binding(parent)
        case ast.BoolOp() | ast.Compare() | ast.IfExp():
            return _binding(parent) + 1
        case ast.Attribute() | ast.Starred():
            return ATOM
        case ast.Subscript(value=subject) | ast.Call(func=subject) if child is subject:
            return ATOM
        case ast.Dict(keys=keys) if None in keys:
            return ATOM
        case ast.comprehension():
            return OR
    return TERNARY


@cache
def precedence(spelling: str) -> tuple[int, tuple[int, ...]]:
    """How tightly a spelling binds, and how tightly each of its slots must."""
    if spelling.isidentifier():
        return ATOM, ()
    first, *rest = spelling.split(SLOT)
    root = ast.parse(
        first + "".join(f"_{slot}_{text}" for slot, text in enumerate(rest)), mode="eval"
    ).body
    demands = {
        child.id: _demand(parent, child)
        for parent in ast.walk(root)
        for child in ast.iter_child_nodes(parent)
        if isinstance(child, ast.Name)
    }
    enclosed = root.col_offset > 0
    slots = tuple(demands.get(f"_{slot}_", TERNARY) for slot in range(len(rest)))
    return (ATOM if enclosed else _binding(root)), slots
