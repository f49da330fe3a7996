"""Reads the templates: scenarios, routes and iterables, written as the Python that they emit.

A template starts with `== name [flags]`. Its notation is described in docs/architecture.md.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_FOLDER = Path(__file__).parent / "templates"
_INDENT = "    "


@dataclass(frozen=True)
class Node:
    text: str
    body: tuple[Node, ...] = ()

    @property
    def whole(self) -> str:
        return "\n".join([self.text, *(child.whole for child in self.body)])


@dataclass(frozen=True)
class Template:
    name: str
    family: str
    flags: frozenset[str]
    text: str

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        lines = self.text.splitlines()
        return _nest([line for line in lines if line and not line.startswith("#")])


def _nest(lines: list[str]) -> tuple[Node, ...]:
    starts = [at for at, line in enumerate(lines) if not line.startswith(_INDENT)]
    return tuple(
        Node(lines[start], _nest([line[len(_INDENT) :] for line in lines[start + 1 : end]]))
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
    )


def _read(*paths: Path) -> dict[str, Template]:
    templates = {}
    for path in paths:
        for entry in re.split(r"^== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            header, _, text = entry.partition("\n")
            short_name, *flags = header.split()
            name = f"{path.stem}.{short_name}"
            templates[name] = Template(name, path.stem, frozenset(flags), text)
    return templates


def split_arguments(text: str) -> list[str]:
    """Splits at the commas that are outside all brackets and strings."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r'"[^"]*"|[][(){},]', text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and depth == 0:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()]


SCENARIOS = _read(*sorted((_FOLDER / "scenarios").glob("*.txt")))
CARRIERS = _read(_FOLDER / "route.txt")
ITERABLES = _read(_FOLDER / "iterable.txt")
