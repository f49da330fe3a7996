"""Where to look in the compiler, as a finding stores it."""

from dataclasses import dataclass, field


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
    rare_blocks: dict[str, float] = field(default_factory=dict)
    """The weight of each, by procedure and number. Findings that share many are grouped."""
