"""What a target did with a program, and whether that diverges from CPython."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from nilpy_fuzz.source.subject import Subject

Kind = Literal["wrong-output", "crash", "reject", "hang", "compiler-crash", "memory"]
COMPILE_TIME_KINDS = ("reject", "compiler-crash")

COMPILER_HANGS = "it does not finish"
CANARY, CANARY_OUTPUT = "print(6 * 7)\n", "42\n"
"""A program that any working target gets right."""

TOLERANCES = {
    "starved": "ran out of wall time on a busy machine, or was killed from outside",
    "capacity": "the compiler refused a pack and none of its parts",
    "both-wrong": "the baseline gets it wrong too",
    "pack-only": "diverged inside a pack, but neither alone nor beside a neighbour",
    "warm-only": "diverged in a warm compiler, but neither alone nor as a module",
    "unknown-flag": "this build does not take a flag that it was given",
}
"""Each turns a would-be divergence into no verdict, and never the other way."""


@dataclass(frozen=True)
class Outcome:
    ending: Kind | Literal["success", "starved", "both-wrong", "unknown-flag"]
    stdout: str = ""
    message: str = ""
    line: int = 0
    """The program's line that a diagnostic names. It is a hint, and may be wrong."""
    alone: bool = False
    """Whether the program was compiled by itself, as it is."""
    warm: bool = False
    new_blocks: int = field(default=0, compare=False)
    """If it was traced: the breakpoints that its run hit, and its compile if it had its own."""

    @property
    def is_tolerated(self) -> bool:
        return self.ending in TOLERANCES

    @property
    def is_hang(self) -> bool:
        """Whether the program or the compiler used up its time, which is costly to see again."""
        return self.ending == "hang" or self.message == COMPILER_HANGS


@dataclass(frozen=True)
class Divergence:
    kind: Kind
    message: str = ""
    line: int = 0
    output_line: int = 0
    """The index of the first line of output that is wrong or missing."""
    expected: str = ""
    actual: str = ""

    @property
    def is_at_compile_time(self) -> bool:
        return self.kind in COMPILE_TIME_KINDS

    @property
    def signature(self) -> str:
        """What stays the same about the message when the program is edited."""
        if self.kind == "crash":
            return re.sub(r"\b[A-Za-z]\d*(_\d+)?$", "NAME", self.message.partition(":")[0])
        return generalise(self.message)

    @property
    def compiles_lost(self) -> int:
        """Roughly what it costs a pack. A refusal that names no line is found by halving."""
        return 0 if not self.is_at_compile_time else 1 if self.line else 5

    def resembles(self, other: "Divergence") -> bool:
        return self.kind == other.kind and are_alike(self.signature, other.signature)


def are_alike(signature: str, other: str) -> bool:
    """A stored message may lack the detail that follows a colon in a new one."""
    short, long = sorted((signature, other), key=len)
    return short == long or long.startswith(f"{short}: ")


def generalise(message: str) -> str:
    """A message without its numbers, quotations and made-up names."""
    message = message.partition(", but got")[0]
    message = re.sub(r"\b\w+_\d+\b|\b[A-Za-z]\d*\b|\bmain\b|\d+", "_", message)
    return re.sub(r"\([^()]*\)|'[^']*'|\"[^\"]*\"", "_", message)[:120]


def compare(expected: str, outcome: Outcome) -> Divergence | None:
    """The contract is stdout, and success or failure. The first thing to go wrong sets the kind.

    A report of the debug heap counts only where all else is right.
    """
    ending = outcome.ending
    if ending == "starved" or ending == "both-wrong" or ending == "unknown-flag":
        return None
    if ending == "memory":
        reported = Divergence(ending, outcome.message, output_line=expected.count("\n"))
        return compare(expected, Outcome("success", outcome.stdout)) or reported
    if ending == "reject" or ending == "compiler-crash":
        return Divergence(ending, outcome.message, outcome.line)
    if ending == "success" and outcome.stdout == expected:
        return None
    wanted, got = expected.split("\n"), outcome.stdout.split("\n")
    if ending != "success":
        got.pop()  # A line that was cut short is missing rather than wrong.
    for at, (one, other) in enumerate(zip_longest(wanted, got)):
        if other is None and ending != "success":
            return Divergence(ending, outcome.message, output_line=at, expected=one)
        if one != other:
            if ending == "hang":
                break
            return Divergence("wrong-output", "", 0, at, one or "", other or "")
    assert ending != "success"
    return Divergence(ending, outcome.message, output_line=len(got))


@dataclass(frozen=True)
class Trial:
    subject: Subject
    outcome: Outcome

    @cached_property
    def divergence(self) -> Divergence | None:
        return compare(self.subject.expected, self.outcome)

    @property
    def agrees(self) -> bool:
        return not self.divergence and not self.outcome.is_tolerated
