"""Puts text into Markdown so that it stays text."""

import re
from collections.abc import Iterable, Sequence

from nilpy_fuzz.printable import printable


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def block(text: str, language: str = "") -> str:
    text, fence = printable(text), _ticks(text, 3)
    return f"{fence}{language}\n{text.removesuffix(chr(10))}\n{fence}"


def code(text: str) -> str:
    text = printable(text)
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else text and f"`{text}`"


def prose(text: str) -> str:
    """Keeps our own code spans, and stops program output from becoming markup."""
    parts = re.split(r"(`[^`]+`)", " ".join(printable(text).split()))
    return "".join(
        part if at % 2 else re.sub(r"[\\`*_<\[\]&#!~]|(?<!-)>", r"\\\g<0>", part)
        for at, part in enumerate(parts)
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )
