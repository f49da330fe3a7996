"""One change to a program, and how the boundary table words it."""

import ast
from dataclasses import dataclass

from nilpy_fuzz.source.edits import value_nodes
from nilpy_fuzz.source.program import Edit, Program, Splice, is_call_of
from nilpy_fuzz.source.quoting import heading

_MAX_QUOTED = 36


@dataclass(frozen=True)
class Variation:
    change: str
    edit: Edit
    swaps_operator: tuple[str, ...] = ()
    """The old one and the new."""
    changes_use: bool = False
    widens: bool = True
    """False where a failure may well have a cause of its own."""
    any_symptom: bool = False
    """Whether going wrong in any way counts: a misread value prints, crashes or hangs by luck."""
    changes_value: bool = False
    is_plainer: bool = False
    """Whether it gives an operation a literal in place of the operand that it had."""
    keeps_output: bool = False
    """Whether it is void unless CPython prints what it did before."""
    removes: str = ""
    """The key of a fact that it takes away. If the program then passes, that fact is a cause."""


def _short(text: str) -> str:
    return f"`{text if len(text) < _MAX_QUOTED else text[: _MAX_QUOTED - 4] + '...'}`"


def _place(program: Program, node: ast.AST) -> str:
    parent = program.parents[node]
    match parent:
        case ast.BinOp(left=left) | ast.Compare(left=left) | ast.BoolOp(values=[left, *_]):
            return "left operand" if node is left else "right operand"
        case ast.Call(args=arguments) if node in arguments and arguments[1:]:
            return f"argument {[*map(id, arguments)].index(id(node)) + 1}"
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) if items[1:]:
            return f"item {[*map(id, items)].index(id(node)) + 1}"
        case ast.Subscript(slice=index) if node is index:
            return "index"
    return f"in {_short(heading(program, program.statement_of(node)))}"


def quoted(program: Program, node: ast.AST) -> str:
    """Its code and, if the same code stands elsewhere too, its place: `1` (right operand)."""
    text = program.text(node)
    twins = [each for each in value_nodes(program) if program.text(each) == text]
    if not twins[1:]:
        return _short(text)
    place = _place(program, node)
    if sum(_place(program, each) == place for each in twins) > 1:
        line = getattr(node, "lineno", 0)
        on_its_line = [each for each in twins if each.lineno == line]
        if on_its_line[1:]:
            column = program.start(node) - program.line_start(node) + 1
            return f"{_short(text)} (line {line}, column {column})"
        place += f", line {line}"
    return f"{_short(text)} ({place})"


def diff(program: Program, node: ast.AST, splice: Splice) -> str:
    """The code around a replaced node, before and after: `1 // 2` -> `1 // 0`."""
    around = program.parents[node]
    if not isinstance(around, ast.expr | ast.stmt | ast.keyword) or is_call_of(around, "print"):
        around = node
    before, start = program.text(around), program.start(around)
    if "\n" in before or len(before) >= _MAX_QUOTED or program.source.count(before) > 1:
        return f"{quoted(program, node)} -> `{splice.text}`"
    after = before[: splice.start - start] + splice.text + before[splice.end - start :]
    return f"`{before}` -> `{after}`"
