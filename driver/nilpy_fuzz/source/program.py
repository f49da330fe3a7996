"""A program's text with its syntax tree, and edits that leave the rest of its spelling alone."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from os.path import commonprefix
from typing import Any

MAX_PROGRAM_BYTES = 200_000
MAX_DEPTH = 150
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)

BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True, order=True)
class Splice:
    start: int
    end: int
    text: str = ""


Edit = tuple[Splice, ...]


def apply(source: str, splices: Iterable[Splice]) -> str:
    """Applies splices; one that starts inside an earlier one is swallowed by it."""
    pieces, done = [], 0
    for splice in sorted(splices, key=lambda each: (each.start, each.end > each.start, -each.end)):
        if splice.start >= done:
            pieces += [source[done : splice.start], splice.text]
            done = splice.end
    return "".join(pieces) + source[done:]


def edit_between(old: str, new: str) -> Edit:
    """The one splice that turns a text into another."""
    start = len(commonprefix([old, new]))
    tail = len(commonprefix([old[start:][::-1], new[start:][::-1]]))
    return (Splice(start, len(old) - tail, new[start : len(new) - tail]),)


class Program:
    """One file. Raises SyntaxError if it does not parse, or is past the limits.

    The source is kept to the letter, line ends and byte order mark included.
    """

    def __init__(self, source: str) -> None:
        if len(source) > MAX_PROGRAM_BYTES:
            raise SyntaxError(f"it is larger than the limit of {MAX_PROGRAM_BYTES:,} bytes")
        self.source = source
        self._first = int(source.startswith(BYTE_ORDER_MARK))
        # The source with every line ended by LF, and each character still in its place.
        self._lined = re.sub(r"\r(?!\n)", "\n", source).removesuffix("\n") + "\n"
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(self._lined[self._first :])
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(f"it cannot be parsed: {error}") from error
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes: list[ast.AST] = []
        """Parents before their children, and otherwise in the order of the tree."""
        self._index(self.tree, 0)

    def _index(self, node: ast.AST, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise SyntaxError(f"it is nested deeper than the limit of {MAX_DEPTH}")
        self.nodes.append(node)
        for field in node._fields:
            held = getattr(node, field, None)
            for child in held if type(held) is list else (held,):
                if isinstance(child, ast.AST) and (child._fields or child._attributes):
                    self.parents[child] = node
                    self._index(child, depth + 1)

    @cached_property
    def lines(self) -> list[str]:
        return self._lined[self._first :].split("\n")[:-1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [*accumulate((len(line) + 1 for line in self.lines), initial=self._first)]

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return [node for node in self.nodes if isinstance(node, ast.stmt)]

    def _offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        if not text.isascii():
            column = len(text.encode()[:column].decode(errors="ignore"))
        return self._line_starts[line - 1] + column

    def start(self, node: Any) -> int:
        if decorators := getattr(node, "decorator_list", None):
            return self.source.rindex("@", 0, self.start(decorators[0]))
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)

    def text(self, node: ast.AST) -> str:
        return self.source[self.start(node) : self.end(node)]

    def replace(self, node: ast.AST, text: str) -> Splice:
        return Splice(self.start(node), self.end(node), text)

    def line_start(self, node: ast.AST) -> int:
        return max(self._lined.rfind("\n", 0, self.start(node)) + 1, self._first)

    def line_end(self, node: ast.AST) -> int:
        return self._lined.index("\n", self.end(node)) + 1

    def indent(self, node: ast.AST) -> str | None:
        """What stands before a statement on its line, or None if that is more than blanks."""
        before = self.source[self.line_start(node) : self.start(node)]
        return None if before.strip() else before

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def statement_at(self, line: int) -> ast.stmt | None:
        """The innermost statement that covers a line."""
        covering = [
            each for each in self.statements if each.lineno <= line <= (each.end_lineno or 0)
        ]
        return covering[-1] if covering else None

    def blocks(self) -> Iterator[tuple[ast.AST, str, list[ast.stmt]]]:
        """Each list of statements, with the node and the field that hold it."""
        for node in self.nodes:
            for field in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, field, None), list) and block:
                    yield node, field, block

    @cached_property
    def _block_by_statement(self) -> dict[ast.stmt, list[ast.stmt]]:
        return {statement: block for _, _, block in self.blocks() for statement in block}

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        return self._block_by_statement[statement]

    def delete(self, statements: Iterable[ast.stmt]) -> Edit:
        """Removes statements. A block that would be left empty keeps a `pass`."""
        doomed = dict.fromkeys(statements)
        splices = []
        for statement in doomed:
            block = self.block_of(statement)
            rest = self.source[self.end(statement) : self.line_end(statement)].strip()
            shares_line = self.indent(statement) is None or rest.startswith(";")
            empties = statement is block[0] and all(each in doomed for each in block)
            if shares_line or (empties and self.parents[statement] is not self.tree):
                splices.append(self.replace(statement, "pass"))
            else:
                splices.append(Splice(self.line_start(statement), self.line_end(statement)))
        return tuple(splices)


@lru_cache(maxsize=8)
def parse(source: str) -> Program:
    """A candidate is measured, guarded and run in turn, and this parses it once."""
    return Program(source)


def parse_if_valid(source: str) -> Program | None:
    try:
        return parse(source)
    except SyntaxError:
        return None


def is_call_of(node: ast.AST, name: str) -> bool:
    call = node.value if isinstance(node, ast.Expr) else node
    return isinstance(call, ast.Call) and getattr(call.func, "id", None) == name
