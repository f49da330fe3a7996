"""What runs on a ledger have counted, and the log that each of them leaves."""

import json
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from nilpy_fuzz import records
from nilpy_fuzz.ledger.store import Ledger, now
from nilpy_fuzz.storage import read_json, write_json, write_text

Counts = defaultdict[str, Counter[str]]
"""By subject, then by what was counted of it."""


def new_counts() -> Counts:
    return defaultdict(Counter)


def add_counts(total: Counts, more: Counts) -> None:
    for subject, counts in more.items():
        total[subject].update(counts)


class CountsFile:
    """Counts that several runs add to. Each saves only what it has added."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger = ledger
        self._path = ledger.folder / name
        self.total = self._read()
        self._unsaved = new_counts()

    def _read(self) -> Counts:
        counts = new_counts()
        if self._path.exists():
            stored = records.load(dict[str, dict[str, int]], read_json(self._path), str(self._path))
            counts.update({subject: Counter(each) for subject, each in stored.items()})
        return counts

    def add(self, more: Counts) -> None:
        add_counts(self.total, more)
        add_counts(self._unsaved, more)

    def save(self) -> None:
        if not self._unsaved:
            return
        with self._ledger.locked():
            merged = self._read()
            add_counts(merged, self._unsaved)
            # A line a subject keeps the file small and its diffs readable.
            lines = (
                f"{json.dumps(name)}: {json.dumps(merged[name], sort_keys=True)}"
                for name in sorted(merged)
            )
            write_text(self._path, "{\n" + ",\n".join(lines) + "\n}\n")
        self._unsaved = new_counts()


def write_run_log(ledger: Ledger, log: dict[str, Any]) -> Path:
    path = ledger.folder / "runs" / f"{now().replace(':', '')}-{os.getpid()}.json"
    write_json(path, log)
    return path
