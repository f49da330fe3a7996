"""Refuses programs that reach outside themselves.

Cutting lines out of a program that deletes files can make it delete others. This guards against
such accidents. It is no sandbox: it does not stop a program that is written to get past it.
"""

import ast

from nilpy_fuzz.source.program import Program

FLAG = "--allow-io"

_HARMLESS_MODULES = frozenset(
    "__future__ abc array base64 bisect cmath collections contextlib copy dataclasses datetime "
    "decimal enum fractions functools hashlib heapq itertools json math numbers operator random "
    "re statistics string struct sys textwrap time typing unicodedata".split()
)
_HARMLESS_IN_SYS = frozenset(
    "argv byteorder exc_info exit float_info maxsize platform stderr stdout version_info".split()
)
_REACHING_NAMES = frozenset("open breakpoint help __import__ __builtins__ __loader__".split())
_REACHING_MEMBERS = frozenset(
    "__builtins__ __globals__ __subclasses__ __import__ __self__ _os _sys os sys".split()
)
_EVALUATORS = frozenset({"exec", "eval", "compile"})


class ReachesOutside(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"it uses {what}, which can touch files, processes or the network; {FLAG} allows that"
        )


def _evaluated(program: Program, evaluator: ast.Name) -> str | None:
    match program.parents[evaluator]:
        case ast.Call(func=func, args=[ast.Constant(value=str(code)), *_]) if func is evaluator:
            try:
                return _first_reach(Program(code.strip()))
            except SyntaxError:
                return None
    return f"`{evaluator.id}` on computed text"


def _reach(program: Program, node: ast.AST, sys_names: set[str]) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            if name in _REACHING_NAMES:
                return f"`{name}`"
            if name in _EVALUATORS:
                return _evaluated(program, node)
            if name in sys_names:
                member = getattr(program.parents[node], "attr", "")
                return None if member in _HARMLESS_IN_SYS else f"`sys.{member or '*'}`"
        case ast.Attribute(attr=member) if member in _REACHING_MEMBERS:
            return f"`.{member}`"
        case ast.alias(name=name):
            statement = program.parents[node]
            is_from = isinstance(statement, ast.ImportFrom)
            module = (getattr(statement, "module", "") or ".") if is_from else name
            if module.partition(".")[0] not in _HARMLESS_MODULES or module == "json.tool":
                return f"`import {module}`"
            if is_from and (
                name in _REACHING_MEMBERS or (module == "sys" and name not in _HARMLESS_IN_SYS)
            ):
                return f"`{module}.{name}`"
    return None


def _first_reach(program: Program) -> str | None:
    sys_names = {
        node.asname or "sys"
        for node in program.nodes
        if isinstance(node, ast.alias) and node.name == "sys"
    }
    for node in program.nodes:
        if isinstance(node, ast.Name | ast.Attribute | ast.alias) and (
            what := _reach(program, node, sys_names)
        ):
            return f"{what} on line {node.lineno}"
    return None


def require_contained(program: Program) -> None:
    if what := _first_reach(program):
        raise ReachesOutside(what)
