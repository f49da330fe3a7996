"""The types of a value. A compiler sees them even where the program never gets to it."""

import ast
from collections.abc import Iterable, Sequence

from nilpy_fuzz.source.names import Binding
from nilpy_fuzz.source.scopes import DISPLAYS, Scoping, is_literal
from nilpy_fuzz.source.subject import Subject


class Types:
    def __init__(self, subject: Subject, scoping: Scoping) -> None:
        self._subject = subject
        self._scoping = scoping

    def of(self, value: ast.expr) -> Iterable[str]:
        """Of what was never reached, this knows literals, and floats, which widen a variable."""
        if is_literal(value) and isinstance(value, ast.UnaryOp):
            value = value.operand
        if seen := self._subject.seen(value):
            return seen.types
        if isinstance(value, DISPLAYS):
            return [type(value).__name__.lower()]
        return ["float"] * self._can_be_float(value)

    def _can_be_float(self, value: ast.expr) -> bool:
        waiting, followed = [value], set()
        while waiting:
            match node := waiting.pop():
                case _ if node in followed:
                    pass
                case _ if seen := self._subject.seen(node):
                    if "float" in seen.types:
                        return True
                case ast.BinOp(op=ast.Div()) | ast.Call(func=ast.Name(id="float")):
                    return True
                case _:
                    waiting += self._sources(node)
            followed.add(node)
        return False

    def _sources(self, node: ast.expr) -> Sequence[ast.expr]:
        """The values that pass their type on to this one."""
        match node:
            case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
                return [one, other]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
                return [operand]
            case ast.Call() if callee := self._scoping.callee(node):
                returns = (each for each in ast.walk(callee) if isinstance(each, ast.Return))
                return [each.value for each in returns if each.value]
            case ast.Name(id=name):
                return self._values_bound(self._scoping.lookup(name, node))
            case ast.Attribute(attr=name):
                return self._values_bound(self._scoping.members.get(name, ()))
        return ()

    def _values_bound(self, found: Iterable[Binding]) -> list[ast.expr]:
        holders = (self._subject.program.parents[each.node] for each in found)
        stores = (each for each in holders if isinstance(each, ast.Assign | ast.AnnAssign))
        return [each.value for each in stores if each.value]
