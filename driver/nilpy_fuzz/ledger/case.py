"""A case: one divergence on its way through triage. It can be stored between any two steps."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from nilpy_fuzz.execution.outcome import Divergence

EVERY_CAUSE = "*"
Result = Literal["fails", "passes", "fails differently"]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Origin:
    """The evidence as it was first met."""

    source: str
    expected: str
    actual: str
    flags: tuple[str, ...] = ()
    made_by: str = ""
    """The file's name, or how the program came about."""
    generator_version: int | None = None
    seed: int | None = None
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """A neighbour of the repro in the boundary table."""

    change: str
    line: str
    result: Result


@dataclass(frozen=True)
class Explanation:
    trigger: str
    boundary: tuple[Row, ...]


@dataclass(frozen=True)
class Case:
    origin: Origin
    source: str
    """The smallest failing program so far."""
    divergence: Divergence
    stage: Literal["focus", "shrink", "explain", "confirm", "doubt", "pair"] = "focus"
    flags: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    """What the wrong line depends on; cases with unfamiliar traits go first."""
    trail: tuple[str, ...] = ()
    """Larger programs that failed, to fall back on."""
    guesses: tuple[str, ...] = ()
    """Merges of the last round's successes, not tried yet; the boldest first."""
    tried: tuple[str, ...] = ()
    passing: tuple[str, ...] = ()
    refused_lines: tuple[str, ...] = ()
    rounds: int = 0
    alone_only: bool = False
    """Packing hides this divergence, so each candidate costs a compile."""
    failed_alone: bool = False
    was_crowded_out: bool = False
    """Its first try at a boundary table got too few compiles, so it goes first in the next pack."""
    is_thorough: bool = False
    """Shrink it fully before matching it with the ledger."""
    ignores: str = ""
    """A finding that a person has said is not this one's cause, or `EVERY_CAUSE`."""
    neighbours: tuple[str, ...] = ()
    """The pack that it diverged in, itself included. Not stored."""
    needs_neighbour: bool = False
    explanation: Explanation | None = None

    @property
    def key(self) -> str:
        return digest(self.origin.source)


@dataclass(frozen=True)
class Closed:
    """A case that needs no more work."""

    case: Case
    verdict: Literal[
        "new", "flaky", "known", "intended", "unsupported", "both_wrong", "tolerated", "invalid"
    ]
    cause: str = ""
    expected: str = ""
    actual: str = ""
