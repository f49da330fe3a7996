"""Where names are bound and used, and how to rename them."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Program, Splice, apply

BUILTINS = frozenset(vars(builtins))
BUILTIN_MEMBERS = frozenset(
    name for kind in (str, bytes, list, dict, set, int, float, OSError) for name in dir(kind)
)
MEMBER_ROLES = ("method", "attribute")
SCOPES = (*DEFINITIONS, ast.Lambda, ast.Module)
_PLAIN = re.compile(r"[A-Za-z]\d*(_\d+)?|main(_\d+)?|self")


def is_plain(name: str) -> bool:
    """Whether a name is of the sort that the generator, the packer and the shrinker make up."""
    return bool(_PLAIN.fullmatch(name))


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


@dataclass(frozen=True)
class Binding:
    name: str
    role: str
    """def, method, class, parameter, variable, loop-variable, attribute or import."""
    node: ast.AST
    scope: ast.AST


def scope_of(program: Program, node: ast.AST) -> ast.AST:
    node = program.parents[node]
    while not isinstance(node, SCOPES):
        node = program.parents[node]
    return node


def _role(program: Program, node: ast.AST) -> tuple[str, str] | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()):
            holder = program.parents[node]
            holder = program.parents[holder] if isinstance(holder, ast.Tuple) else holder
            loops = isinstance(holder, ast.For | ast.comprehension)
            return name, "loop-variable" if loops else "variable"
        case ast.arg(arg=name):
            return name, "parameter"
        case ast.Attribute(attr=name, ctx=ast.Store()):
            return name, "attribute"
        case ast.ClassDef(name=name):
            return name, "class"
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            return name, "def"
        case ast.ExceptHandler(name=str(name)):
            return name, "variable"
        case ast.alias(name=name, asname=alias):
            return (alias or name).partition(".")[0], "import"
    return None


def _declared(program: Program, kind: type[ast.Global | ast.Nonlocal]) -> set[tuple[ast.AST, str]]:
    statements = (node for node in program.statements if isinstance(node, kind))
    return {(scope_of(program, node), name) for node in statements for name in node.names}


_BINDINGS: WeakKeyDictionary[Program, list[Binding]] = WeakKeyDictionary()


def bindings(program: Program) -> list[Binding]:
    if program not in _BINDINGS:
        _BINDINGS[program] = _find_bindings(program)
    return _BINDINGS[program]


def _find_bindings(program: Program) -> list[Binding]:
    declared_global = _declared(program, ast.Global)
    found = []
    for node in program.nodes:
        if named := _role(program, node):
            name, role = named
            scope = scope_of(program, node)
            if role != "attribute" and (scope, name) in declared_global:
                scope = program.tree
            elif isinstance(scope, ast.ClassDef) and role in ("def", "variable"):
                role = "method" if isinstance(node, FUNCTIONS) else "attribute"
            found.append(Binding(name, role, node, scope))
    if borrowed := _declared(program, ast.Nonlocal):
        owned = {(each.scope, each.name) for each in found if each.role not in MEMBER_ROLES}
        owned -= borrowed
        for at, each in enumerate(found):
            if (each.scope, each.name) in borrowed and each.role not in MEMBER_ROLES:
                owners = (up for up in program.ancestors(each.scope) if (up, each.name) in owned)
                found[at] = replace(each, scope=next(owners, each.scope))
    return found


def mentions(node: ast.AST) -> tuple[str, ...]:
    """The identifiers that this node itself spells out."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return (name,)
        case ast.keyword(arg=str(name)) | ast.ExceptHandler(name=str(name)):
            return (name,)
        case ast.Global(names=names) | ast.Nonlocal(names=names):
            return tuple(names)
    return (node.name,) if isinstance(node, DEFINITIONS) else ()


def identifiers(program: Program) -> set[str]:
    return {name for node in program.nodes for name in mentions(node)}


def _places(program: Program, node: ast.AST, name: str) -> Iterator[int]:
    start, end = program.start(node), program.end(node)
    if isinstance(node, ast.Attribute):
        yield end - len(name)
    elif isinstance(node, ast.Name | ast.arg | ast.keyword):
        yield start
    else:
        lead = r"\b(?:def|class|as|global|nonlocal)\s+" if mentions(node)[0] == name else r",\s*"
        if found := re.compile(rf"{lead}({name})\b").search(program.source, start, end):
            yield found.start(1)


def renaming(
    program: Program, new_names: Mapping[str, str], nodes: Iterable[ast.AST] | None = None
) -> tuple[Splice, ...]:
    """Renames identifiers wherever they stand, so that what shadowed a name still does."""
    return tuple(
        Splice(at, at + len(name), new_names[name])
        for node in nodes or program.nodes
        for name in mentions(node)
        if name in new_names
        for at in _places(program, node, name)
    )


def rename(program: Program, new_names: Mapping[str, str]) -> str:
    return apply(program.source, renaming(program, new_names))
