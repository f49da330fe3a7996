"""Where to look in the compiler, as a finding stores it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from msgspec import Meta

MAX_SUSPECTS = 5
_Hexadecimal = Annotated[str, Meta(pattern="^[0-9a-f]+$")]


@dataclass(frozen=True)
class Suspect:
    procedure: str
    file: str = ""
    """As a path in the compiler's checkout."""
    line: int = 0


@dataclass(frozen=True)
class Inside:
    """What tracing a repro showed. A hint, and never evidence."""

    suspects: tuple[Suspect, ...] = ()
    """The likeliest first."""
    died_in: Suspect | None = None
    """Where the compiler or the program crashed, or raised its error."""
    rare_blocks: dict[str, _Hexadecimal] = field(default_factory=dict)
    """Those that no ordinary program reaches: by procedure, a bit for each."""

    @cached_property
    def rare_masks(self) -> dict[str, int]:
        return {key: int(mask, 16) for key, mask in self.rare_blocks.items()}
