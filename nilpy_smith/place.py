"""Where in a program the next statement goes, and what it can see from there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from nilpy_smith.tree import Expr, Statement


@dataclass
class Frame:
    """A function under construction. Routes add to its parameters as they need them."""

    room: int
    parameters: list[str] = field(default_factory=list)
    arguments: list[Expr] = field(default_factory=list)
    enclosing: list[Statement] | None = None
    """The statements of the function around this one, if it is nested."""


@dataclass(frozen=True)
class Place:
    scope: str
    statements: list[Statement] = field(default_factory=list)
    variables: list[Expr] = field(default_factory=list)
    frame: Frame | None = None
    repeated: bool = False
    """Whether the statements may run more than once."""

    def inner(self) -> Place:
        """A block within this place: what it binds may not be bound after it."""
        return replace(self, statements=[], variables=list(self.variables), repeated=True)

    def detached(self) -> Place:
        """The body of a definition, which may be moved away from this place."""
        return Place(self.scope, repeated=True)
