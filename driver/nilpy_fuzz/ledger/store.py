"""One target's ledger on disk. There is one writer at a time, and each file is replaced whole."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger import index
from nilpy_fuzz.ledger.finding import Finding, read_finding, write_finding
from nilpy_fuzz.ledger.history import History
from nilpy_fuzz.storage import load, read_text, write_text

Status = Literal["open", "ticketed", "intended", "fixed", "flaky"]
_GIT_FILES = {
    ".gitignore": (
        "# Work in progress, of use on this machine only.",
        ".*",
        "!.gitignore",
        "queue/",
        "!.gitattributes",
    ),
    ".gitattributes": (
        "# nilpy-fuzz reads these with both sides of a merge in them.",
        "LEDGER.toml merge=union",
        "finding.json merge=union",
        "# A repro may need its very bytes.",
        "*.npy -text",
        "*.py -text",
    ),
}


@dataclass(frozen=True)
class Entry:
    """A finding's table in LEDGER.toml, with its history."""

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
    shows_warm: bool = False
    """Whether a warm compiler is known to show it."""
    regression: bool = False
    merged_into: str = ""
    """The finding whose group it has joined."""
    kept_apart: bool = False
    """A person has taken it out of a group."""


@dataclass(frozen=True)
class Record:
    finding: Finding
    entry: Entry
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name


def _entry(name: str, tables: index.Index, history: Sequence[Mapping[str, Any]]) -> Entry:
    table = tables.tables.get(name, {})
    if not isinstance(table, dict):
        raise CannotWork(f"{tables.place(re.escape(name))}: {name} must be a table")
    # Other keys are the user's own. A date may have been typed without quotes.
    values = {
        key: str(table[key]) if key.endswith("_seen") else table[key]
        for key in (*index.KEYS, *History.KEYS)
        if key in table
    }
    try:
        entry = load(Entry, values, name)
    except CannotWork as error:
        key = str(error).rpartition("at `")[2].rstrip("`")
        place = tables.place(rf"^\s*\[findings\.\"?{re.escape(name)}\"?\]", rf"^[ \t]*{key}\b")
        raise CannotWork(f"{place}: {error}") from error
    if not history:
        return entry
    hits = sum(each.get("hits", 0) for each in (values, *history))
    first_seen = min(
        filter(None, (each.get("first_seen") for each in (values, *history))), default=""
    )
    for note in history:
        values |= note
    return load(Entry, values | {"hits": hits, "first_seen": first_seen}, f"the history of {name}")


class Ledger:
    def __init__(self, root: Path, target: str) -> None:
        self.folder = root / target
        self._lock = FileLock(self.folder / ".lock")
        self._history = History(self.folder)
        self._findings: dict[str, tuple[int, Finding]] = {}

    def _finding(self, path: Path) -> Finding:
        name, stamp = path.parent.name, path.stat().st_ctime_ns
        if self._findings.get(name, (0,))[0] != stamp:
            self._findings[name] = stamp, read_finding(path)
        return self._findings[name][1]

    def _index(self) -> index.Index:
        if any(path.exists() and not path.is_dir() for path in (self.folder, self.folder.parent)):
            raise CannotWork(f"the ledger {self.folder.parent} is a file, not a folder")
        return index.Index(self.folder / "LEDGER.toml")

    def _records(self, tables: index.Index) -> dict[str, Record]:
        paths = {path.parent.name: path for path in sorted(self.folder.glob("*/finding.json"))}
        for name in tables.tables.keys() - paths.keys():
            raise CannotWork(
                f"{tables.place(re.escape(name))}: {name} has no {name}/finding.json; "
                "restore it, or delete the table"
            )
        history = self._history.by_finding()
        # A finding's folder is written before its table, so one without a table is simply new.
        return {
            name: Record(
                self._finding(path), _entry(name, tables, history.get(name, ())), path.parent
            )
            for name, path in paths.items()
        }

    def read(self) -> dict[str, Record]:
        return self._records(self._index())

    def find(self, wanted: str) -> Record:
        """By id, or by the start or the end of one if that is unique."""
        found = self.read()
        near = [name for name in found if name.startswith(wanted) or name.endswith(wanted)]
        if wanted in found or len(near) == 1:
            return found[wanted if wanted in found else near[0]]
        near = near or difflib.get_close_matches(wanted, found)
        advice = f"; did you mean {' or '.join(near[:3])}?" if near else ""
        raise CannotWork(f"no single finding {wanted!r} in {self.folder}{advice}")

    def _write_git_files(self) -> None:
        for name, lines in _GIT_FILES.items():
            path = self.folder / name
            present = read_text(path).splitlines() if path.exists() else []
            if missing := [line for line in lines if line not in present]:
                write_text(path, "".join(f"{line}\n" for line in (*present, *missing)))

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except OSError as error:
            raise CannotWork(f"cannot write to {self.folder}: {error.strerror}") from error
        try:
            self._write_git_files()
            yield
        finally:
            self._lock.release()

    @contextmanager
    def editing(self) -> Iterator["Editor"]:
        """Reads the ledger afresh under its lock, and writes back what was changed."""
        with self.locked():
            tables = self._index()
            before = self._records(tables)
            editor = Editor(self.folder, dict(before))
            yield editor
            verdicts, sightings = {}, {}
            for name, record in editor.records.items():
                old = before[name].entry if name in before else Entry(hits=0)
                changes = {
                    key: value
                    for key in (*index.KEYS, *History.KEYS)
                    if (value := getattr(record.entry, key)) != getattr(old, key)
                }
                if seen := {key: changes[key] for key in History.KEYS if key in changes}:
                    sightings[name] = seen | {"hits": record.entry.hits - old.hits}
                verdicts[name] = {key: changes[key] for key in index.KEYS if key in changes}
            self._history.add(sightings)
            tables.write(verdicts, editor.automatic)


class Editor:
    def __init__(self, folder: Path, found: dict[str, Record]) -> None:
        self._folder = folder
        self.records = found
        self.automatic: set[str] = set()
        """The findings whose status a run has set, and not a person."""

    def update(self, name: str, **changes: Any) -> None:
        record = self.records[name]
        self.records[name] = replace(record, entry=replace(record.entry, **changes))

    def set_status(self, name: str, status: Status, **changes: Any) -> None:
        """For what a run has found out. A person's verdict goes through `update`."""
        self.update(name, status=status, **changes)
        self.automatic.add(name)

    def add(self, finding: Finding, entry: Entry) -> Record:
        assert finding.id not in self.records, "evidence is never replaced"
        folder = self._folder / finding.id
        write_finding(finding, folder)
        record = self.records[finding.id] = Record(finding, entry, folder)
        return record
