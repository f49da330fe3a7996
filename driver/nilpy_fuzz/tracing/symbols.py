"""The names of procedures, from a map, and their places in Pascal source."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

_SYMBOL = re.compile(r"^(?:0x)?([0-9a-fA-F]+)[ \t]+(?:[TtW] )?([^\s$]+)\S*\r?$", re.MULTILINE)
_IMPLEMENTATION = re.compile(r"^implementation\b", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(
    r"^[ \t]*(?:class )?(?:procedure|function|constructor|destructor) +(?P<name>[\w.]+)\s*"
    r"(?:\((?:\{[^}]*\}|[^){])*\))?\s*(?::[^;]*)?;(?:\s*\w+;)*?(?P<bodiless>\s*(?:forward|external)\b)?"
    r"(?!\s*\w+;)",
    re.MULTILINE | re.IGNORECASE,
)

Place = tuple[str, int]
"""A file and a line."""


def read_map(text: str) -> dict[int, str]:
    """Lines of an address and a name, as pxx and `nm` write them. The lowest address is first."""
    return dict(sorted((int(address, 16), name) for address, name in _SYMBOL.findall(text)))


def headings(text: str) -> Iterator[re.Match[str]]:
    """Those of the procedures that have their body here. Each has the group `name`."""
    implementation = _IMPLEMENTATION.search(text)
    found = _HEADING.finditer(text, implementation.end() if implementation else 0)
    return (each for each in found if not each["bodiless"])


def definitions(files: Mapping[str, Path]) -> dict[str, list[Place]]:
    """Where each procedure has its body, by its name in lower case. Overloads are in order."""
    found = defaultdict(list)
    for label, path in files.items():
        text, line, counted = path.read_text(encoding="latin-1"), 1, 0
        for heading in headings(text):
            line += text.count("\n", counted, heading.start())
            counted = heading.start()
            found[heading["name"].lower()].append((label, line))
    return dict(found)
