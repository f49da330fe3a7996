"""What CPython does with a program."""

from __future__ import annotations

import ast
import json
from dataclasses import dataclass
from functools import cached_property

from nilpy_fuzz.execution.launcher import Finished, Launcher, Limits
from nilpy_fuzz.source import observer
from nilpy_fuzz.source.guard import ReachesOutside, require_contained
from nilpy_fuzz.source.names import Binding, bindings
from nilpy_fuzz.source.program import Program

CPU_SECONDS = 10
_LIMIT_MESSAGES = {"output": "it prints more than the limit of 1 MB"}


class Invalid(Exception):
    """CPython fails the program, so it says nothing about the target."""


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


class Subject:
    """A program that CPython runs cleanly, with what was seen as it ran."""

    def __init__(self, program: Program, finished: Finished) -> None:
        self.program = program
        self.source = program.source
        self.expected = finished.stdout
        self.cpu = finished.cpu
        self._values, printed_by, caught = json.loads(finished.notes or "[{}, [], []]")
        self.printed_by: list[int] = printed_by
        """For each line of output, the line of the program that printed it."""
        self.caught: frozenset[str] = frozenset(caught)
        """The classes of the errors that an operation raised and the program caught."""
        self._seen: dict[ast.AST, Seen | None] = {}

    @cached_property
    def bindings(self) -> list[Binding]:
        return bindings(self.program)

    @property
    def prints_address(self) -> bool:
        """Whether it shows a default `repr`, which no two runs agree on."""
        return " at 0x" in self.expected

    @property
    def cpu_for_edits(self) -> float:
        """How long a program made from this one may run before it counts as endless."""
        return 0.1 + 5 * self.cpu

    def seen(self, node: ast.AST) -> Seen | None:
        """None if the node never gave a value."""
        if node not in self._seen:
            notes = []
            if isinstance(node, ast.Constant):
                notes = [observer.describe(node.value)]
            elif isinstance(node, ast.expr | ast.arg):
                notes = self._values.get(observer.position(node), [])
            self._seen[node] = _summarise(notes) if notes else None
        return self._seen[node]


def _summarise(notes: list[tuple[str, list[str], list[str], str | None]]) -> Seen:
    types, classes, holds, literals = zip(*notes, strict=True)
    nothing: frozenset[str] = frozenset()
    return Seen(frozenset(types), nothing.union(*classes), nothing.union(*holds), literals)


def _require_success(finished: Finished) -> Finished:
    if finished.limit:
        raise Invalid(_LIMIT_MESSAGES.get(finished.limit, "it does not end in time under CPython"))
    if finished.status:
        reason = finished.stderr.strip().rpartition("\n")[2] or f"exit code {finished.status}"
        raise Invalid(f"CPython fails it: {reason}")
    return finished


class Oracle:
    def __init__(self, launcher: Launcher, *, allow_io: bool) -> None:
        self._launcher = launcher
        self._allow_io = allow_io

    def _admit(self, source: str) -> Program:
        """Every program passes through here before anything runs it."""
        try:
            program = Program(source)
        except SyntaxError as error:
            where = f" on line {error.lineno}" if error.lineno else ""
            raise Invalid(f"CPython cannot compile it: {error.msg}{where}") from error
        if not self._allow_io:
            require_contained(program)
        return program

    def _observe(self, program: Program, cpu: float) -> Finished:
        return self._launcher.run((), Limits(cpu), source=program.source)

    def observe(self, source: str, cpu: float = CPU_SECONDS) -> Subject:
        """The quick way, in a fork of a warm CPython. Raises Invalid or ReachesOutside."""
        program = self._admit(source)
        return Subject(program, _require_success(self._observe(program, cpu)))

    def observe_if_valid(self, source: str, cpu: float = 1) -> Subject | None:
        try:
            return self.observe(source, cpu)
        except (Invalid, ReachesOutside):
            return None

    def certify(self, source: str) -> Subject:
        """The sure way: the untouched file, in fresh CPythons that must agree with each other."""
        program = self._admit(source)
        path = self._launcher.scratch / "program.py"
        path.write_bytes(program.source.encode())
        command = [self._launcher.python, "-S", "-s", "-P", "-W", "ignore", str(path)]
        outputs = {
            _require_success(
                self._launcher.run(command, Limits(CPU_SECONDS), env={"PYTHONHASHSEED": seed})
            ).stdout
            for seed in "123"
        }
        if len(outputs) > 1:
            raise Invalid("it gives different output on two runs under CPython")
        subject = Subject(program, self._observe(program, CPU_SECONDS))
        subject.expected = outputs.pop()
        return subject
