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
_COMMENT_OR_STRING = re.compile(r"('[^'\n]*')|\{(?!\$)[^}]*\}|//.*|\(\*[\s\S]*?\*\)")

Place = tuple[str, int]
"""A file and a line."""


def read_map(text: str) -> dict[int, str]:
    """Lines of an address and a name, as pxx and `nm` write them. The lowest address is first."""
    return dict(sorted((int(address, 16), name) for address, name in _SYMBOL.findall(text)))


def _headings(text: str) -> Iterator[re.Match[str]]:
    """Those of the procedures that have their body here. Each has the group `name`."""
    implementation = _IMPLEMENTATION.search(text)
    found = _HEADING.finditer(text, implementation.end() if implementation else 0)
    return (each for each in found if not each["bodiless"])


def without_comments(text: str) -> str:
    return _COMMENT_OR_STRING.sub(r"\1", text)


def _indent(heading: re.Match[str]) -> str:
    return heading[0][: len(heading[0]) - len(heading[0].lstrip())]


def _with_lines(text: str) -> Iterator[tuple[re.Match[str], int]]:
    line, counted = 1, 0
    for heading in _headings(text):
        line += text.count("\n", counted, heading.start())
        counted = heading.start()
        yield heading, line


def bodies(text: str) -> Iterator[tuple[str, int, str]]:
    """The name, line and text of each procedure. A nested one is part of the one around it too."""
    found = [*_with_lines(text)]
    for at, (heading, line) in enumerate(found):
        indent = _indent(heading)
        later = (each.start() for each, _ in found[at + 1 :] if len(_indent(each)) <= len(indent))
        body = text[heading.start() : next(later, None)]
        end = re.search(rf"^{indent}end;", body, re.MULTILINE | re.IGNORECASE)
        yield heading["name"], line, body[: end.end()] if end else body


def definitions(files: Mapping[str, Path]) -> dict[str, list[Place]]:
    """Where each procedure has its body, by its name in lower case. Overloads are in order."""
    found = defaultdict(list)
    for label, path in files.items():
        for heading, line in _with_lines(path.read_text(encoding="latin-1")):
            found[heading["name"].lower()].append((label, line))
    return dict(found)
