"""Cases that triage has not finished, kept on disk for the next run."""

import contextlib
from dataclasses import asdict, replace
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.storage import load, read_json, write_json, write_text


class StoredQueue:
    """A file a case, so that two runs on one ledger never overwrite each other's."""

    def __init__(self, ledger_folder: Path, build: str) -> None:
        self._folder = ledger_folder / "queue"
        self._build = build

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def save(self, case: Case) -> None:
        stored = asdict(replace(case, neighbours=()))
        write_json(self._path(case.key), {"build": self._build, "case": stored}, durable=False)

    def remove(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def set_aside(self, files: dict[str, str], key: str, traceback: str) -> Path:
        """Keeps what broke our own code where no later run takes it up. Returns the folder."""
        folder = self._folder / "set-aside" / key
        for name, text in {**files, "traceback.txt": traceback}.items():
            write_text(folder / name, text, durable=False)
        self.remove(key)
        return folder

    def load(self) -> tuple[list[Case], list[Origin]]:
        """The cases of this build, and the programs of others, which must be tried afresh."""
        cases, stale = [], []
        for path in sorted(self._folder.glob("*.json")):
            try:
                data = read_json(path)
                origin = load(Origin, data["case"]["origin"], str(path))
                if data["build"] == self._build and origin.failure:
                    cases.append(load(Case, data["case"], str(path)))
                else:
                    stale.append(origin)
            except (CannotWork, KeyError, TypeError):
                with contextlib.suppress(FileNotFoundError):  # Another run has just finished it.
                    path.replace(path.with_suffix(".unreadable"))
        return cases, stale
