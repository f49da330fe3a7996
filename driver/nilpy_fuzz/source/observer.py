"""Runs a program while noting the type and value of each expression.

This runs inside the oracle's Python, so it uses the standard library alone.
"""

from __future__ import annotations

import ast
import builtins
import json
import math
import opcode
import os
import sys
import types
from collections.abc import Container
from typing import Any, TextIO

_NOTE = "__nilpy_fuzz_note__"
_NOTE_CAUGHT = "__nilpy_fuzz_caught__"
_MAX_NOTES = 24
_MAX_SPARE_CALLS = 100_000
_MAX_LITERAL = 400
_SCALARS = (int, float, bool, str, bytes, type(None))
_CONTAINERS = (list, tuple, dict, set)
_UNWRAPPED_FIELDS = ("annotation", "returns", "decorator_list", "pattern", "type_params")


def position(node: ast.expr | ast.arg) -> str:
    return f"{node.lineno}:{node.col_offset}:{node.end_lineno}:{node.end_col_offset}"


def type_of(value: object) -> str:
    kind = type(value)
    if value is None:
        return "none"
    if kind is types.FunctionType:
        return "lambda" if value.__name__ == "<lambda>" else "function"  # type: ignore[attr-defined]
    if kind is type:
        return "class" if value.__module__ == "__main__" else "builtin-type"
    if issubclass(kind, BaseException):
        return "exception"
    if kind.__module__ == "__main__":
        return "subclassed-builtin" if issubclass(kind, _CONTAINERS + _SCALARS) else "object"
    if kind is types.BuiltinFunctionType:
        return "builtin" if type(value.__self__) is types.ModuleType else "builtin-method"  # type: ignore[attr-defined]
    return "iterator" if "iterator" in kind.__name__ else kind.__name__


def _was_raised_by_python(error: BaseException) -> bool:
    """Whether an operation raised it, so that its wording is CPython's and not the program's."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if not trace:
        return False
    return opcode.opname[trace.tb_frame.f_code.co_code[trace.tb_lasti]] != "RAISE_VARARGS"


def classes_of(value: Any) -> list[str]:
    """The boundaries that a value is on. One on none of them is `plain`."""
    kind = type(value)
    tests: dict[str, object] = {}
    if kind is bool:
        tests = {"true": value, "false": not value}
    elif kind is int:
        big = not -(2**63) <= value < 2**63
        wide = not big and not -(2**31) <= value < 2**31
        tests = {"zero": value == 0, "negative": value < 0, "big": big, "wide": wide}
        tests["long"] = not big and not wide and abs(value) > 127
        tests["smallest"] = value == -(2**63)
    elif kind is float:
        tests = {"zero": value == 0, "negative": math.copysign(1, value) < 0}
        tests["huge"] = not abs(value) < 2**31
        tests["tiny"] = 0 < abs(value) < 1e-3
        tests["fraction"] = abs(value) < 2**53 and value % 1
        tests["inexact"] = abs(value) < 2**53 and value * 1024 % 1
    elif kind in (str, bytes):
        tests = {"empty": not value, "single": len(value) == 1, "long": len(value) > 254}
        tests["non-ascii"] = not value.isascii()
        text = value if kind is str else value.decode("latin-1")
        tests["space"] = " " in text
        tests["underscore"] = "_" in text
        tests["capital"] = text != text.lower()
        tests["digit"] = any(each.isdigit() for each in text)
        tests["unprintable"] = not text.isprintable()
        tests["quote"] = "'" in text or '"' in text or "\\" in text
    elif kind in _CONTAINERS:
        tests = {"empty": not value, "single": len(value) == 1}
    elif issubclass(kind, BaseException):
        tests = {"implicit": _was_raised_by_python(value)}
    tests["falsy"] = kind in _SCALARS + _CONTAINERS and not value
    return [name for name, holds in tests.items() if holds] or ["plain"]


def _items(value: Any) -> list[Any]:
    if type(value) not in _CONTAINERS or len(value) > 40:
        return []
    return [*value, *value.values()] if type(value) is dict else list(value)


def literal_of(value: Any, depth: int = 0) -> str | None:
    """Source for the value, if that takes no name and runs none of the program's code."""
    kind = type(value)
    if kind in _CONTAINERS:
        if depth > 3 or len(value) > 40:
            return None
        if any(literal_of(item, depth + 1) is None for item in _items(value)):
            return None
    elif (
        kind not in _SCALARS
        or (kind is float and not math.isfinite(value))
        or (kind is int and value.bit_length() > 1000)
    ):
        return None
    text = repr(value)
    return text if len(text) <= _MAX_LITERAL else None


def describe(value: object) -> tuple[str, list[str], list[str], str | None]:
    """Its type, its classes, the types and classes of what it holds, and its literal."""
    held = {fact for item in _items(value) for fact in (type_of(item), *classes_of(item))}
    return type_of(value), classes_of(value), sorted(held), literal_of(value)


def _wrap(node: ast.expr, noted: ast.expr | ast.arg) -> ast.expr:
    where: dict[str, Any] = {"lineno": noted.lineno, "col_offset": noted.col_offset}
    arguments = [ast.Constant(position(noted), **where), node]
    return ast.Call(ast.Name(_NOTE, ast.Load(), **where), arguments, [], **where)


def _instrument(node: Any, skipped: Container[str]) -> Any:
    if isinstance(node, ast.Constant):
        return node
    for field in node._fields:
        child = getattr(node, field, None)
        if field in _UNWRAPPED_FIELDS:
            continue
        if isinstance(child, list):
            child[:] = [
                _instrument(each, skipped) if isinstance(each, ast.AST) else each for each in child
            ]
        elif isinstance(child, ast.AST):
            setattr(node, field, _instrument(child, skipped))
    if isinstance(node, ast.FunctionDef):
        typed = [each for each in node.args.args if each.annotation]
        reads = [
            _wrap(ast.copy_location(ast.Name(each.arg, ast.Load()), each), each)
            for each in typed
            if position(each) not in skipped
        ]
        at = int(ast.get_docstring(node) is not None)
        node.body[at:at] = [ast.copy_location(ast.Expr(each), each) for each in reads]
    if isinstance(node, ast.ExceptHandler):
        node.body[:0] = ast.parse(f"{_NOTE_CAUGHT}()").body
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        if position(node.target) in skipped:
            return node
        before = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
        noted = _wrap(before, node.target)
        return ast.copy_location(
            ast.If(ast.copy_location(ast.Tuple([noted], ast.Load()), node), [node], []), node
        )
    if not isinstance(node, ast.expr) or isinstance(
        node, (ast.Starred, ast.Slice, ast.FormattedValue)
    ):
        return node
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    is_noted = is_read and getattr(node, "id", "") != "print" and position(node) not in skipped
    return _wrap(node, node) if is_noted else node


class Observer:
    """Stands in for stdout too, to learn which line of the program prints each line of output.

    Notes slow a long loop tenfold. So it ends the program once a loop has run for a while, and
    reports the *hot* expressions, which the next try leaves out.
    """

    def __init__(self, stdout: TextIO, report_to: int, skipped: Container[str]) -> None:
        self._stdout = stdout
        self._report_to = report_to
        self._skipped = skipped
        self._path = ""
        self._values: dict[str, list[Any]] = {}
        self._repeated: set[str] = set()
        self._spare_calls_left = _MAX_SPARE_CALLS
        self._printed_by: list[int] = []
        self._caught: list[str] = []

    def compile(self, source: bytes, path: str) -> types.CodeType:
        self._path = path
        setattr(builtins, _NOTE, self._note)
        setattr(builtins, _NOTE_CAUGHT, self._note_caught)
        tree = _instrument(ast.parse(source, path), self._skipped)
        code: types.CodeType = compile(tree, path, "exec", dont_inherit=True)
        return code

    def _note(self, where: str, value: object) -> object:
        notes = self._values.setdefault(where, [])
        if len(notes) < _MAX_NOTES:
            notes.append(describe(value))
            return value
        self._repeated.add(where)
        self._spare_calls_left -= 1
        if not self._spare_calls_left:
            self.report()
            os._exit(0)
        return value

    def _note_caught(self) -> None:
        error = sys.exc_info()[1]
        if (
            error is not None
            and _was_raised_by_python(error)
            and type(error).__name__ not in self._caught
        ):
            self._caught.append(type(error).__name__)

    def line_of(self, frame: types.FrameType | None) -> int:
        """The line of the observed file from which this frame was reached, or 0."""
        while frame and frame.f_code.co_filename != self._path:
            frame = frame.f_back
        return frame.f_lineno if frame else 0

    def report(self, failed_at: int = 0) -> None:
        notes = {
            "values": self._values,
            "printed_by": self._printed_by,
            "caught": self._caught,
            "failed_at": failed_at,
            "hot": [] if self._spare_calls_left else [*self._repeated],
        }
        with open(self._report_to, "w") as stream:
            stream.write(json.dumps(notes))

    def write(self, text: str) -> int:
        if "\n" in text:
            self._printed_by += [self.line_of(sys._getframe(1))] * text.count("\n")
        return self._stdout.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout, name)
