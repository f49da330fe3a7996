"""Edits that depend on how code is spelt, or on which scope a name is in.

They use libcst, which is too slow for anything but small programs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import libcst as cst
from libcst.metadata import Assignment, ClassScope, ScopeProvider

Fields = dict[str, Any]
"""New values for some fields of a node."""

_ABSENT = cst.MaybeSentinel.DEFAULT


def _parse(source: str) -> cst.Module | None:
    try:
        return cst.parse_module(source)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return None


class _Collector(cst.CSTVisitor):
    def __init__(self) -> None:
        self.nodes: list[cst.CSTNode] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        self.nodes.append(node)
        return True


class _Changer(cst.CSTTransformer):
    def __init__(self, change: Callable[[cst.CSTNode], Fields | None]) -> None:
        self._change = change

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        fields = self._change(original_node)
        return updated_node.with_changes(**fields) if fields else updated_node


def _changed(module: cst.Module, changes: Mapping[cst.CSTNode, Fields]) -> Iterator[str]:
    """The new source, unless the change is no valid Python."""
    with suppress(cst.CSTValidationError):
        yield module.visit(_Changer(changes.get)).code


def _nodes(module: cst.Module) -> list[cst.CSTNode]:
    collector = _Collector()
    module.visit(collector)
    return collector.nodes


def _closed(items: Sequence[cst.CSTNode]) -> list[cst.CSTNode]:
    """A list without the comma that led on to what followed it."""
    return [*items[:-1], *(last.with_changes(comma=_ABSENT) for last in items[-1:])]


def _trimmings(node: cst.CSTNode) -> Iterator[Fields]:
    for field in ("annotation", "returns", "asname", "cause", "format_spec", "conversion"):
        if getattr(node, field, None) and not isinstance(node, cst.AnnAssign | cst.Annotation):
            yield {field: None}
    if isinstance(node, cst.BaseExpression) and node.lpar:
        yield {"lpar": node.lpar[1:], "rpar": node.rpar[:-1]}
    match node:
        case cst.Param(default=cst.BaseExpression()):
            yield {"default": None, "equal": _ABSENT}
        case cst.Arg(keyword=cst.Name()):
            yield {"keyword": None, "equal": _ABSENT}
        case cst.ExceptHandler(name=cst.AsName()):
            yield {"name": None}
        case cst.CompFor(ifs=filters):
            yield from ({"ifs": [*filters[:at], *filters[at + 1 :]]} for at in range(len(filters)))
        case cst.Decorator(decorator=cst.Call(func=bare)):
            yield {"decorator": bare}
        case cst.Parameters():
            if node.star_kwarg:
                yield {"star_kwarg": None, "params": _closed(node.params)}
            if node.star_arg is not _ABSENT:
                named = _closed([*node.params, *node.kwonly_params])
                yield {"star_arg": _ABSENT, "kwonly_params": (), "params": named}
            if node.posonly_params:
                named = _closed([*node.posonly_params, *node.params])
                yield {"posonly_ind": _ABSENT, "posonly_params": (), "params": named}


def without_each_trimming(source: str) -> Iterator[str]:
    """Takes off one optional part: an annotation, a default, an `as`, a pair of parentheses."""
    if module := _parse(source):
        for node in _nodes(module):
            for fields in _trimmings(node):
                yield from _changed(module, {node: fields})


def _tidied(node: cst.CSTNode) -> Fields | None:
    match node:
        case cst.TrailingWhitespace():
            return {"comment": None, "whitespace": cst.SimpleWhitespace("")}
        case cst.Module():
            return {"header": (), "footer": ()}
        case cst.IndentedBlock():
            return {"footer": ()}
    return {"leading_lines": ()} if getattr(node, "leading_lines", ()) else None


def without_comments(source: str) -> str:
    """Blank lines go too. All else stays as it is spelt."""
    module = _parse(source)
    return module.visit(_Changer(_tidied)).code if module else source


def _name_in(node: cst.CSTNode) -> cst.CSTNode:
    name = getattr(node, "name", node)
    return name.name if isinstance(name, cst.AsName) else name


def with_each_variable_renamed(
    source: str, new_name: Callable[[str], str | None]
) -> Iterator[tuple[str, str]]:
    """The old name and the new source, for one variable at a time. Its namesakes stay."""
    if not (module := _parse(source)):
        return
    scopes = cst.MetadataWrapper(module, unsafe_skip_copy=True).resolve(ScopeProvider)
    for scope in dict.fromkeys(filter(None, scopes.values())):
        # A class's own names are also read as members, which no scope knows of.
        names = () if isinstance(scope, ClassScope) else {each.name for each in scope.assignments}
        for name in sorted(names):
            if new := new_name(name):
                bound = [each for each in scope.assignments[name] if isinstance(each, Assignment)]
                places: Iterable[cst.CSTNode] = [
                    *(_name_in(each.node) for each in bound),
                    *(use.node for each in bound for use in each.references),
                ]
                changes: dict[cst.CSTNode, Fields] = {
                    each: {"value": new} for each in places if isinstance(each, cst.Name)
                }
                yield from ((name, renamed) for renamed in _changed(module, changes))


def with_annotation(source: str, function: int, parameter: str | None, kind: str | None) -> str:
    """Sets or removes an annotation of the nth def: a parameter's or, with none, the result's."""
    if not (module := _parse(source)):
        return source
    definition = [each for each in _nodes(module) if isinstance(each, cst.FunctionDef)][function]
    annotation = cst.Annotation(cst.Name(kind)) if kind else None
    changes: dict[cst.CSTNode, Fields] = {
        each: {"annotation": annotation}
        for each in definition.params.params
        if each.name.value == parameter
    }
    return next(_changed(module, changes or {definition: {"returns": annotation}}), source)
