"""Annotated slots, and whether one held a value that does not fit its declared type."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from nilpy_fuzz.source.names import mentions, scope_of
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.sites.structure import Structure
from nilpy_fuzz.source.subject import Subject

Declaration = ast.FunctionDef | ast.AsyncFunctionDef | ast.AnnAssign
_COERCING = frozenset({"int", "float", "bool", "str", "bytes", "list", "dict", "set", "tuple"})


def _declared_type(annotation: ast.expr | None) -> str:
    """`list` for `list`, `list[int]` and `List[int]`."""
    if isinstance(annotation, ast.Subscript):
        return _declared_type(annotation.value).lower()
    return getattr(annotation, "id", "")


class Slots:
    def __init__(self, subject: Subject, scoping: Scoping) -> None:
        self._subject = subject
        self._program = subject.program
        self._scoping = scoping

    def facts(self, node: Declaration) -> dict[str, object]:
        held = [
            (declared, seen)
            for annotation, values in self._slots(node)
            if (declared := _declared_type(annotation)) in _COERCING
            for seen in filter(None, map(self._subject.seen, values))
        ]
        return {
            "inexact": any(seen.types != {declared} for declared, seen in held),
            "overflows": any(
                declared == "int" and "big" in seen.classes for declared, seen in held
            ),
        }

    def values_declared(self, node: Declaration, kind: str) -> Iterator[ast.AST]:
        """What goes through its variables and parameters of this type. A result is neither."""
        for annotation, values in self._slots(node):
            if getattr(annotation, "id", "") == kind and annotation is not getattr(
                node, "returns", None
            ):
                yield from values

    def _slots(self, node: Declaration) -> Iterator[tuple[ast.expr | None, Iterator[ast.AST]]]:
        """Each annotation, with the expressions whose values went through its slot."""
        if not isinstance(node, ast.AnnAssign):
            yield from ((each.annotation, self._variable(each)) for each in node.args.args)
            yield node.returns, self._results(node)
            return
        yield node.annotation, filter(None, [node.value])
        owner = scope_of(self._program, node)
        if isinstance(owner, ast.ClassDef):
            yield node.annotation, self._arguments(owner, node)
        is_field = isinstance(owner, ast.ClassDef) or isinstance(node.target, ast.Attribute)
        yield node.annotation, (self._field if is_field else self._variable)(node.target)

    @cached_property
    def _mentions(self) -> dict[tuple[str, ...], list[ast.AST]]:
        found: dict[tuple[str, ...], list[ast.AST]] = defaultdict(list)
        for node in self._program.nodes:
            if isinstance(node, ast.Name | ast.Attribute):
                found[mentions(node)].append(node)
        return found

    def _calls(self, name: str) -> Iterator[ast.Call]:
        for node in self._mentions[name,]:
            if isinstance(call := self._program.parents[node], ast.Call) and call.func is node:
                yield call

    def _variable(self, binder: ast.AST) -> Iterator[ast.AST]:
        yield binder
        for node in self._mentions[mentions(binder)]:
            found = self._scoping.lookup(node.id, node) if isinstance(node, ast.Name) else []
            if any(each.node is binder for each in found):
                yield node

    def _field(self, binder: ast.AST) -> Iterator[ast.AST]:
        for node in self._mentions[mentions(binder)]:
            if isinstance(node, ast.Attribute):
                holder = self._program.parents[node]
                is_set = isinstance(holder, ast.Assign) and node in holder.targets
                yield getattr(holder, "value", node) if is_set else node

    def _results(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[ast.AST]:
        for node in ast.walk(function):
            is_own = isinstance(node, ast.Return) and scope_of(self._program, node) is function
            if is_own and (value := getattr(node, "value", None)):
                yield value
        # Only its calls show that a function fell off its end. A shared name proves nothing.
        if sum(each.name == function.name for each in self._subject.bindings) == 1:
            yield from self._calls(function.name)

    def _arguments(self, owner: ast.ClassDef, field: ast.AnnAssign) -> Iterator[ast.AST]:
        """What the constructors of a dataclass and of its heirs are given for this field."""
        if field not in owner.body or not owner.decorator_list:
            return
        for each, fields in self._dataclasses.items():
            for call in self._calls(each.name) if field in fields else ():
                named = (one for one in call.keywords if mentions(one) == mentions(field.target))
                yield from (one.value for one in named)
                yield from call.args[fields.index(field) :][:1]

    @cached_property
    def _dataclasses(self) -> dict[ast.ClassDef, list[ast.AnnAssign]]:
        structure = Structure(self._program, self._scoping)
        classes = (each for each in self._program.statements if isinstance(each, ast.ClassDef))
        return {each: structure.fields_of(each) for each in classes if each.decorator_list}
