"""Cases that triage has not finished, kept on disk for the next run."""

import contextlib
from dataclasses import asdict, replace
from pathlib import Path

from nilpy_fuzz import records
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.case import Case, Origin, digest
from nilpy_fuzz.storage import read_json, write_json

MAX_CASES = 400


class Backlog:
    """A file a case, so that two runs on one ledger never overwrite each other's."""

    def __init__(self, ledger_folder: Path, build: str) -> None:
        self._folder = ledger_folder / "queue"
        self._build = build

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def save(self, case: Case) -> None:
        stored = asdict(replace(case, neighbours=(), tried=()))
        write_json(self._path(case.key), {"build": self._build, "case": stored}, durable=False)

    def remove(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def load(self) -> tuple[list[Case], list[Origin]]:
        """The cases of this build, and the programs of others, which must be tried afresh."""
        cases, stale = [], []
        for path in sorted(self._folder.glob("*.json")):
            try:
                data = read_json(path)
                case = records.load(Case, data["case"], str(path))
            except (CannotWork, KeyError, TypeError):
                with contextlib.suppress(FileNotFoundError):  # Another run has just finished it.
                    path.replace(path.with_suffix(".unreadable"))
                continue
            if data.get("build") == self._build and path.stem == digest(case.origin.source):
                cases.append(case)
            else:
                stale.append(case.origin)
        return cases, stale
