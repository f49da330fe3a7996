"""The boundary table, as it is stored."""

from dataclasses import dataclass
from typing import Literal

INSIDE_A_FUNCTION = "inside a function"
Result = Literal["fails", "passes", "fails differently"]


@dataclass(frozen=True)
class Row:
    """A neighbour of the repro: the same program with one thing changed."""

    change: str
    line: str
    result: Result
