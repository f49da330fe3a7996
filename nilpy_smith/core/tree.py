"""The typed tree of a program."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import lru_cache

from nilpy_smith.core.types import Type

SLOT = "$"
"""Marks where an operand goes in a spelling."""

TERNARY, OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, TERM = range(11)
UNARY, POWER, NUMBER, ATOM = range(11, 15)
"""How tightly an expression binds. `NUMBER` is below `ATOM` because `5.real` does not parse."""

_NUMBERED_NAME = re.compile(r"(?<![\w\\])[A-Za-z]\d+\b")
_BINDING: dict[type[ast.AST], int] = {
    **dict.fromkeys((ast.IfExp, ast.Lambda), TERNARY),
    **dict.fromkeys((ast.LShift, ast.RShift), SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), TERM),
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
    kind: Type = ""
    """Empty for a value that is only printed or tested."""
    weight: int = 1
    """The value takes at most this many times the room of the largest literal."""
    route: str = ""
    """The route that carried this operand, if one did."""
    is_constant: bool = False
    """It reads no variable and has no effect, so it can be moved anywhere."""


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
        case ast.Compare():
            # On purpose, pxx wants parentheses around a bitwise operator here.
            return SHIFT
        case ast.BoolOp() | ast.IfExp():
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


@lru_cache(maxsize=5_000)
def precedence(spelling: str) -> tuple[int, tuple[int, ...]]:
    """How tightly an expression binds, and how tightly each slot of it, or of a statement, must."""
    if spelling.isidentifier():
        return ATOM, ()
    return _precedence(_NUMBERED_NAME.sub("x", spelling))


@lru_cache(maxsize=20_000)
def _precedence(spelling: str) -> tuple[int, tuple[int, ...]]:
    first, *rest = spelling.split(SLOT)
    text = first + "".join(f"_{slot}_{after}" for slot, after in enumerate(rest))
    if text.endswith(":"):
        text = re.sub("^elif ", "if ", text) + " pass"
    module = ast.parse(text)
    demands = {
        child.id: _demand(parent, child)
        for parent in (ast.walk(module) if rest else ())
        for child in ast.iter_child_nodes(parent)
        if isinstance(child, ast.Name)
    }
    root = getattr(module.body[0], "value", None) or module.body[0]
    is_enclosed = root.col_offset > 0
    slots = tuple(demands[f"_{slot}_"] for slot in range(len(rest)))
    return (ATOM if is_enclosed else _binding(root)), slots
