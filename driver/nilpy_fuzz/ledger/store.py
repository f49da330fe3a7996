"""One target's ledger on disk. There is one writer at a time, and each file is replaced whole."""

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import tomlkit
from filelock import FileLock

from nilpy_fuzz import records
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.finding import FORMAT, Finding, read_finding, require_format, suggest_lane
from nilpy_fuzz.storage import parse_toml, read_text, write_json, write_text

Status = Literal["open", "ticketed", "intended", "fixed", "flaky"]
_HEADER = (
    f"# Findings of nilpy-fuzz. Edits by hand, comments included, are kept.\nformat = {FORMAT}\n"
)
_LOCAL_FILES = "# Work in progress, of use on this machine only.\n.*\n!.gitignore\nqueue/\n"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Entry:
    """A finding's table in LEDGER.toml."""

    status: Status = "open"
    ticket: str = ""
    note: str = ""
    hits: int = 1
    first_seen: str = ""
    last_seen: str = ""
    failed_on: str = ""
    """The latest build that it was seen on."""
    checked_on: str = ""
    """The latest build that it was tried on."""
    regression: bool = False
    merged_into: str = ""
    kept_apart: bool = False
    """A person has split it off, so it is never merged automatically."""


_ENTRY_KEYS = tuple(each.name for each in fields(Entry))
_ALWAYS_WRITTEN = _ENTRY_KEYS[:6]


@dataclass(frozen=True)
class Record:
    finding: Finding
    entry: Entry
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name


def _line_of(text: str, *patterns: str) -> int:
    """The line of the last of these patterns, each looked for after the one before."""
    at = 0
    for pattern in patterns:
        if found := re.compile(pattern, re.MULTILINE).search(text, at):
            at = found.start()
    return text.count("\n", 0, at) + 1


class Ledger:
    def __init__(self, root: Path, target: str) -> None:
        self.folder = root / target
        self._index = self.folder / "LEDGER.toml"
        self._lock = FileLock(self.folder / ".lock")
        self._findings: dict[str, tuple[int, Finding]] = {}

    def _finding(self, path: Path) -> Finding:
        name, stamp = path.parent.name, path.stat().st_ctime_ns
        if self._findings.get(name, (0,))[0] != stamp:
            self._findings[name] = stamp, read_finding(path)
        return self._findings[name][1]

    def _text(self) -> str:
        return read_text(self._index) if self._index.exists() else _HEADER

    def _entry(self, name: str, table: Any, text: str) -> Entry:
        header = rf"^\s*\[findings\.\"?{re.escape(name)}\"?\]"
        if not isinstance(table, dict):
            raise CannotWork(
                f"{self._index}, line {_line_of(text, re.escape(name))}: {name} must be a table"
            )
        # Other keys are the user's own. A date may have been typed without quotes.
        ours = {
            key: str(table[key]) if key.endswith("_seen") else table[key]
            for key in _ENTRY_KEYS
            if key in table
        }
        try:
            return records.load(Entry, ours, name)
        except CannotWork as error:
            key = str(error).split()[1]
            line = _line_of(text, header, rf"^[ \t]*{re.escape(key)}\b")
            raise CannotWork(f"{self._index}, line {line}: {error}") from error

    def read(self) -> dict[str, Record]:
        if any(path.exists() and not path.is_dir() for path in (self.folder, self.folder.parent)):
            raise CannotWork(f"the ledger {self.folder.parent} is a file, not a folder")
        text = self._text()
        data = parse_toml(text, self._index)
        if data.get("format") != FORMAT:
            require_format(data.get("format"), f"{self._index}, line {_line_of(text, '^format')}")
        tables = data.get("findings", {})
        if not isinstance(tables, dict):
            raise CannotWork(
                f"{self._index}, line {_line_of(text, 'findings')}: findings must be a table"
            )
        paths = {path.parent.name: path for path in sorted(self.folder.glob("*/finding.json"))}
        for name in tables.keys() - paths.keys():
            line = _line_of(text, re.escape(name))
            raise CannotWork(
                f"{self._index}, line {line}: {name} has no {name}/finding.json; "
                "restore it, or delete the table"
            )
        # A finding's folder is written before its table, so one without a table is simply new.
        return {
            name: Record(
                self._finding(path), self._entry(name, tables.get(name, {}), text), path.parent
            )
            for name, path in paths.items()
        }

    def find(self, wanted: str) -> Record:
        """By id, or by the start or the end of one if that is unique."""
        found = self.read()
        near = [name for name in found if name.startswith(wanted) or name.endswith(wanted)]
        if wanted in found or len(near) == 1:
            return found[wanted if wanted in found else near[0]]
        near = near or difflib.get_close_matches(wanted, found)
        advice = f"; did you mean {' or '.join(near[:3])}?" if near else ""
        raise CannotWork(f"no single finding {wanted!r} in {self.folder}{advice}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except OSError as error:
            raise CannotWork(f"cannot write to {self.folder}: {error.strerror}") from error
        try:
            if not (self.folder / ".gitignore").exists():
                write_text(self.folder / ".gitignore", _LOCAL_FILES)
            yield
        finally:
            self._lock.release()

    @contextmanager
    def editing(self) -> Iterator["Editor"]:
        """Reads the ledger afresh under its lock, and writes back what was changed."""
        with self.locked():
            before = self.read()
            editor = Editor(self.folder, dict(before))
            yield editor
            changed = {
                name: record.entry
                for name, record in editor.records.items()
                if name not in before or record.entry != before[name].entry
            }
            if changed or not self._index.exists():
                self._write_entries(changed)

    def _write_entries(self, entries: dict[str, Entry]) -> None:
        document = tomlkit.parse(self._text().replace("\r\n", "\n"))
        for name, entry in entries.items():
            tables = document.setdefault("findings", tomlkit.table(is_super_table=True))
            table = tables.setdefault(name, tomlkit.table())
            for key, value in asdict(entry).items():
                if not value and key not in _ALWAYS_WRITTEN:
                    table.pop(key, None)
                elif table.get(key) != value:
                    table[key] = value
        write_text(self._index, tomlkit.dumps(document))


class Editor:
    def __init__(self, folder: Path, found: dict[str, Record]) -> None:
        self._folder = folder
        self.records = found

    def update(self, name: str, **changes: Any) -> None:
        record = self.records[name]
        self.records[name] = replace(record, entry=replace(record.entry, **changes))

    def add(self, finding: Finding, entry: Entry) -> Record:
        assert finding.id not in self.records, "evidence is never replaced"
        folder = self._folder / finding.id
        write_text(folder / "repro.npy", finding.repro)
        write_json(folder / "finding.json", asdict(finding))
        record = self.records[finding.id] = Record(finding, entry, folder)
        return record

    def set_levels(self, name: str, levels: dict[str, bool]) -> None:
        record = self.records[name]
        finding = replace(record.finding, levels=levels, lane=suggest_lane(levels))
        write_json(record.folder / "finding.json", asdict(finding))
        self.records[name] = replace(record, finding=finding)
