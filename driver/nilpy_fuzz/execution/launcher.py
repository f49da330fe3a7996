"""Runs commands and Python source within limits, through a launcher process."""

import contextlib
import os
import pickle
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nilpy_fuzz.errors import CannotWork

_SERVER = Path(__file__).with_name("launcher_process.py")
MINIMAL_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "0"}


@dataclass(frozen=True)
class Limits:
    cpu: float
    memory: int = 2 << 30
    file_size: int = 1 << 20
    output: int = 1 << 20

    @property
    def wall(self) -> float:
        return 4 * self.cpu + 4


@dataclass(frozen=True)
class Finished:
    status: int
    """The exit code, or minus the signal."""
    limit: Literal["", "cpu", "asleep", "starved", "output"]
    stdout: str
    stderr: str
    notes: bytes
    cpu: float

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.limit


class Launcher:
    def __init__(self, python: str) -> None:
        self.python = python
        self.cpu = 0.0
        """What the launcher and all its children have used."""
        self._own_cpu = 0.0
        passed_on = {name: os.environ[name] for name in ("TMPDIR", "HOME") if name in os.environ}
        try:
            self._process = subprocess.Popen(
                [python, "-S", "-s", "-P", "-W", "ignore", _SERVER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=MINIMAL_ENVIRONMENT | passed_on,
                start_new_session=True,
            )
        except OSError as error:
            raise CannotWork(f"cannot start the oracle {python}: {error.strerror}") from error
        greeting = self._exchange(None)
        self.scratch = Path(greeting["scratch"])
        self.version: str = greeting["version"]

    def _exchange(self, request: object) -> Any:
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        try:
            if request:
                pickle.dump(request, process.stdin, protocol=4)
                process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            self._stop()
            said = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotWork(
                f"the oracle {self.python} does not work (it must be CPython 3.11 or later)"
                + (f": {said}" if said else "")
            ) from error

    def run(
        self,
        argv: Sequence[str],
        limits: Limits,
        *,
        source: str = "",
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Finished:
        """Runs `argv`, or observes `source` if `argv` is empty; by default in an empty folder."""
        request = {"argv": list(argv), "source": source, "folder": str(folder or "")}
        bounds = vars(limits) | {"wall": limits.wall}
        reply = self._exchange(request | bounds | {"env": {**MINIMAL_ENVIRONMENT, **(env or {})}})
        own_cpu = reply.pop("own_cpu")
        self.cpu += reply["cpu"] + own_cpu - self._own_cpu
        self._own_cpu = own_cpu
        for stream in ("stdout", "stderr"):
            reply[stream] = reply[stream].decode(errors="backslashreplace")
        return Finished(**reply)

    def _stop(self) -> None:
        process = self._process
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
        # It may be blocked on a reply that nobody will read, so it is told to stop as well.
        process.terminate()
        process.wait()

    def close(self) -> None:
        """Ends any child, and removes the scratch folder."""
        self._stop()
        for pipe in (self._process.stdout, self._process.stderr):
            assert pipe
            pipe.close()
