"""Readers of marks: optional things that a node has, such as a default or a decorator."""

import ast
import encodings
import re
from collections.abc import Sequence

from nilpy_fuzz.source.program import Program
from nilpy_fuzz.source.scopes import Scoping

_TARGETS = {ast.Name: "name", ast.Attribute: "field", ast.Tuple: "tuple", ast.List: "list"}


def as_one_word(text: str) -> str:
    return re.sub(r"[\s,]+", "_", text)


def target_kind(node: ast.expr) -> str:
    if isinstance(node, ast.Subscript):
        return "slice" if isinstance(node.slice, ast.Slice) else "element"
    return _TARGETS.get(type(node), "other")


def is_off_chain(receiver: ast.expr, program: Program) -> bool:
    """Whether it names something other than the first base of the class that it stands in."""
    around = (each for each in program.ancestors(receiver) if isinstance(each, ast.ClassDef))
    bases = getattr(next(around, None), "bases", [])
    return isinstance(receiver, ast.Name) and [receiver.id] != [*map(program.text, bases[:1])]


def has_star(nodes: Sequence[ast.AST]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def is_bracketed(node: ast.Tuple | ast.List, program: Program) -> bool:
    opens_early = not node.elts or program.start(node) < program.start(node.elts[0])
    return opens_early and program.text(node).endswith((")", "]"))


def has_one_line_suite(node: ast.AST, program: Program) -> bool:
    parts = (getattr(node, part, ()) for part in ("body", "orelse", "finalbody"))
    return not isinstance(node, ast.expr) and any(
        program.indent(block[0]) is None for block in parts if block
    )


def signature_marks(arguments: ast.arguments) -> dict[str, object]:
    kinds = [
        "constant" if isinstance(each, ast.Constant) else type(each).__name__.lower()
        for each in arguments.defaults
    ]
    defaults = [*arguments.defaults, *filter(None, arguments.kw_defaults)]
    inside = (node for each in defaults for node in ast.walk(each))
    constants = [node.value for node in inside if isinstance(node, ast.Constant)]
    return {
        "defaults": kinds,
        "wide-default": any(type(each) is int and each >= 2**31 for each in constants),
        "varargs": bool(arguments.vararg),
        "kwargs": bool(arguments.kwarg),
        "keyword-only": bool(arguments.kwonlyargs),
        "positional-only": bool(arguments.posonlyargs),
    }


def decorators(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> list[str]:
    builtin = ("property", "setter", "staticmethod", "classmethod", "dataclass", "overload")
    called = [each.func if isinstance(each, ast.Call) else each for each in node.decorator_list]
    names = [getattr(each, "id", None) or getattr(each, "attr", "") for each in called]
    return [name if name in builtin else "user" for name in names]


def codec_named(name: ast.expr) -> str | None:
    """CPython's own spelling of a codec that is named by a literal."""
    found = encodings.search_function(str(getattr(name, "value", "")).lower())
    return found.name if found else None


def changes_its_sequence(loop: ast.For) -> bool:
    match loop.iter:
        case ast.Name(id=sequence) | ast.Subscript(value=ast.List(elts=[ast.Name(id=sequence)])):
            pass
        case _:
            return False
    for node in (each for statement in loop.body for each in ast.walk(statement)):
        match node:
            case (
                ast.Attribute(ast.Name(id=name), "append" | "extend" | "insert" | "pop" | "remove")
                | ast.Subscript(ast.Name(id=name), _, ast.Del())
                | ast.AugAssign(ast.Name(id=name))
            ) if name == sequence:
                return True
    return False


def staleness(node: ast.Lambda, program: Program, scoping: Scoping) -> bool | str:
    """Whether a variable that it reads is bound anew once the lambda has been made.

    A global is told apart, as a lambda need not capture it.
    """
    names = (each for each in ast.walk(node.body) if isinstance(each, ast.Name))
    scopes = {
        binding.scope
        for name in names
        for binding in scoping.lookup(name.id, name)
        if binding.scope is not node and node not in program.ancestors(binding.node)
        if binding.role == "loop-variable" or program.start(binding.node) > program.start(node)
    }
    return "global" if scopes == {program.tree} else bool(scopes)
