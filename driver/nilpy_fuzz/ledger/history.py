"""What commands have counted. Each writes files of its own, so two never conflict in git."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomli_w

from nilpy_fuzz.storage import load, parse_toml, read_json, read_text, write_json, write_text

Counts = defaultdict[str, Counter[str]]
"""By subject, then by what was counted of it."""
_Sightings = dict[str, dict[str, int | str | bool]]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def unique_stem() -> str:
    return f"{now().replace(':', '')}-{secrets.token_hex(4)}"


def new_counts() -> Counts:
    return defaultdict(Counter)


def add_counts(total: Counts, more: Mapping[str, Mapping[str, int]]) -> None:
    for subject, counts in more.items():
        total[subject].update(counts)


def read_counts(*paths: Path) -> Counts:
    """The sum of those files that exist."""
    total = new_counts()
    for path in filter(Path.exists, paths):
        add_counts(total, load(dict[str, dict[str, int]], read_json(path), str(path)))
    return total


def read_coverage(folder: Path) -> Counts:
    """Format 1 kept one file for all runs."""
    return read_counts(folder / "coverage.json", *folder.glob("coverage/*.json"))


def write_run_log(folder: Path, log: dict[str, Any]) -> None:
    write_json(folder / "runs" / f"{unique_stem()}.json", log)


class History:
    """When each finding was seen, how often, and on which builds."""

    KEYS = ("hits", "first_seen", "last_seen", "failed_on", "checked_on", "shows_warm")

    def __init__(self, ledger_folder: Path) -> None:
        self._folder = ledger_folder / "history"
        self._own_path = self._folder / f"{unique_stem()}.toml"
        self._own: _Sightings = {}
        self._read: dict[Path, tuple[int, _Sightings]] = {}

    def _file(self, path: Path) -> _Sightings:
        stamp = path.stat().st_ctime_ns
        if self._read.get(path, (0,))[0] != stamp:
            self._read[path] = stamp, load(_Sightings, parse_toml(read_text(path), path), str(path))
        return self._read[path][1]

    def by_finding(self) -> dict[str, list[Mapping[str, Any]]]:
        """Each finding's notes, the oldest first."""
        found: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
        for path in self._folder.glob("*.toml"):
            for name, note in self._file(path).items():
                found[name].append(note)
        return {
            name: sorted(notes, key=lambda note: note.get("at", ""))
            for name, notes in found.items()
        }

    def add(self, changes: Mapping[str, Mapping[str, Any]]) -> None:
        """`hits` is the number to add. The other values replace earlier ones."""
        for name, values in changes.items():
            note = self._own.setdefault(name, {})
            hits = note.get("hits", 0) + values.get("hits", 0)
            note.update(values, hits=hits, at=datetime.now(UTC).isoformat(timespec="microseconds"))
        if changes:
            write_text(self._own_path, tomli_w.dumps(self._own))
