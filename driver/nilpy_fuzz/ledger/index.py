"""LEDGER.toml: a table for each finding, which people edit and git merges.

git is told to keep both sides of a conflict in this file. Each table opens and closes with a line
that no other table has, so that two of them are never woven together. What is then there twice is
sorted out when the file is read.
"""

import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import tomli_w
import tomlkit

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.finding import FORMAT, require_format
from nilpy_fuzz.storage import parse_toml, read_text, write_text

KEYS = ("status", "ticket", "note", "regression", "merged_into", "kept_apart")
_NEW_FILE = (
    f"# Findings of nilpy-fuzz. Edits by hand, comments included, are kept.\nformat = {FORMAT}\n"
)
_HEADER = re.compile(r"^[ \t]*\[findings\.\"?([\w-]+)\"?\]", re.MULTILINE)
_OUR_LINE = re.compile(rf"[ \t]*(format|id|{'|'.join(KEYS)})[ \t]*=")
_AUTOMATIC = "set by nilpy-fuzz"

_Line = tuple[int, str]


class Index:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path).replace("\r\n", "\n") if path.exists() else _NEW_FILE
        try:
            data = parse_toml(self._text, path)
        except CannotWork:
            if "<<<<<<< " in self._text:
                raise
            merged = self._without_repeats()
            try:
                data = tomllib.loads(merged)
            except tomllib.TOMLDecodeError:
                data = parse_toml(self._text, path)
            self._text = merged
        require_format(data.get("format"), self.place("^format"))
        self.tables: dict[str, Any] = data.get("findings", {})
        if not isinstance(self.tables, dict):
            raise CannotWork(f"{self.place('findings')}: findings must be a table")

    def place(self, *patterns: str) -> str:
        """The file and line of the last of these patterns, each looked for after the one before."""
        at = 0
        for pattern in patterns:
            if found := re.compile(pattern, re.MULTILINE).search(self._text, at):
                at = found.start()
        return f"{self.path}, line {self._text.count(chr(10), 0, at) + 1}"

    def _choose(self, name: str, key: str, lines: list[_Line]) -> _Line:
        """One of the lines that the two sides of a merge gave for a key."""

        def value(line: _Line) -> object:
            try:
                return tomllib.loads(line[1])[key]
            except tomllib.TOMLDecodeError:
                return line[1]

        given = [each for each in lines if value(each) not in ("", "open") or _AUTOMATIC in each[1]]
        by_people = [each for each in given if _AUTOMATIC not in each[1]]
        others = [each for each in by_people if value(each) != value(by_people[0])]
        if others and key in ("status", "ticket", "note"):
            raise CannotWork(
                f"{self.path}, lines {by_people[0][0]} and {others[0][0]}: a merge has left "
                f"{name} with two verdicts; delete one of these lines"
            )
        # Of two runs' results, the one that keeps a finding in view wins.
        return min(by_people or given or lines, key=lambda each: value(each) == "fixed")

    def _without_repeats(self) -> str:
        tables: dict[str, list[_Line]] = {"": []}
        name = ""
        for line in enumerate(self._text.split("\n"), start=1):
            if header := _HEADER.match(line[1]):
                name = header[1]
            if not (header and name in tables):
                tables.setdefault(name, []).append(line)
        kept = []
        for name, lines in tables.items():
            by_key: dict[str, list[_Line]] = {}
            for line in lines:
                if found := _OUR_LINE.match(line[1]):
                    by_key.setdefault(found[1], []).append(line)
            chosen = {key: self._choose(name, key, each) for key, each in by_key.items()}
            dropped = {line for each in by_key.values() for line in each} - {*chosen.values()}
            last = chosen.get("id")
            kept += [line for line in lines if line not in dropped and line != last and line[1]]
            kept += [*filter(None, [last]), (0, "")]
        return "\n".join(text for _, text in kept)

    def write(self, changes: Mapping[str, Mapping[str, Any]], automatic: Collection[str]) -> None:
        """`automatic` names the findings whose new status is no person's verdict."""
        text = re.sub(r"(?m)^format *= *\d+", f"format = {FORMAT}", self._text, count=1)
        for name in changes:
            if name not in self.tables:
                table = tomli_w.dumps({"findings": {name: {"status": "open", "id": name}}})
                text = text.rstrip("\n") + f"\n\n{table}"
        # Most writes only add a table, and tomlkit is slow.
        if any(changes.values()):
            document: Any = tomlkit.parse(text)
            for name, values in changes.items():
                _set_keys(document["findings"][name], values, name in automatic)
            text = tomlkit.dumps(document)
        if text != self._text or not self.path.exists():
            write_text(self.path, text)


def _set_keys(table: Any, values: Mapping[str, Any], is_automatic: bool) -> None:
    for key, value in values.items():
        if not value:
            table.pop(key, None)
            continue
        is_new = key not in table
        table[key] = value
        if is_new and "id" in table:
            table["id"] = table.pop("id")
        if key == "status":
            trivia = table[key].trivia
            if is_automatic and not trivia.comment:
                table[key].comment(_AUTOMATIC)
            elif not is_automatic and _AUTOMATIC in trivia.comment:
                trivia.comment = trivia.comment_ws = ""
