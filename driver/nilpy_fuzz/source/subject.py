"""A program together with what it did under CPython."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from nilpy_fuzz.source import observer
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.names import Binding, bindings
from nilpy_fuzz.source.program import Program, parse

_MAY_BE_SHARED = frozenset({"int", "float", "complex", "str", "bytes", "tuple"})

Note = tuple[str, list[str], list[str], str | None]
"""One value, as `observer.describe` gives it."""


@dataclass(frozen=True)
class Seen:
    """What an expression evaluated to, over all the times that it did."""

    types: frozenset[str]
    classes: frozenset[str]
    holds: frozenset[str]
    literals: tuple[str | None, ...]
    """Each value in turn, as source."""

    @property
    def literal(self) -> str | None:
        return self.literals[0]


def _summarise(notes: list[Note]) -> Seen:
    types, classes, holds, literals = zip(*notes, strict=True)
    nothing: frozenset[str] = frozenset()
    return Seen(frozenset(types), nothing.union(*classes), nothing.union(*holds), literals)


@dataclass(eq=False)
class Subject:
    """A program that CPython runs cleanly. One of its files is observed, and open to edits."""

    files: Files
    path: str
    program: Program
    """The file at `path`."""
    expected: str
    cpu: float
    seconds: float
    values: dict[str, list[Note]] = field(default_factory=dict)
    printed_by: list[int] = field(default_factory=list)
    """For each line of output, the line of the file that printed it, or 0."""
    caught: frozenset[str] = frozenset()
    """The classes of the errors that an operation raised and the program caught."""
    _seen: dict[ast.AST, Seen | None] = field(default_factory=dict, init=False)

    @property
    def source(self) -> str:
        return self.program.source

    @property
    def bindings(self) -> list[Binding]:
        return bindings(self.program)

    def _compares_identity_of_values(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Compare):
            return False
        sides = (self.seen(each) for each in (node.left, *node.comparators))
        types = [each.types & _MAY_BE_SHARED if each else frozenset() for each in sides]
        return any(
            isinstance(op, ast.Is | ast.IsNot) and types[at] & types[at + 1]
            for at, op in enumerate(node.ops)
        )

    @cached_property
    def is_unspecified(self) -> bool:
        """Whether it shows what Python leaves open: an address, or `"a" is "a"`."""
        compares = map(self._compares_identity_of_values, self.program.nodes)
        return " at 0x" in self.expected or any(compares)

    def seen(self, node: ast.AST) -> Seen | None:
        """None if the node never gave a value."""
        if node not in self._seen:
            notes = []
            if isinstance(node, ast.Constant):
                notes = [observer.describe(node.value)]
            elif isinstance(node, ast.expr | ast.arg):
                notes = self.values.get(observer.position(node), [])
            self._seen[node] = _summarise(notes) if notes else None
        return self._seen[node]

    def without_notes(self, source: str) -> "Subject":
        """An edited form that has not run cleanly, for what needs only its syntax."""
        files = self.files.changed({self.path: source})
        return Subject(files, self.path, parse(source), "", self.cpu, self.seconds)
