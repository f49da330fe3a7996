"""Runs commands and Python source within limits, through a launcher process."""

import contextlib
import os
import pickle
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nilpy_fuzz.errors import CannotWork

SCRATCH_PREFIX = "nilpy-fuzz-scratch-"
_SERVER = Path(__file__).with_name("launcher_process.py")
MINIMAL_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "0"}


@dataclass(frozen=True)
class Limits:
    cpu: float
    memory: int = 2 << 30
    file_size: int = 1 << 20
    output: int = 1 << 20
    waiting: float = 0
    """The seconds that it is known to need besides, as when it sleeps."""

    @property
    def wall(self) -> float:
        return 4 * self.cpu + 4 + self.waiting


class Breakpoints(NamedTuple):
    executable: str
    addresses: Sequence[int]
    alarms: Sequence[int]
    """Where the stack is taken."""


@dataclass(frozen=True)
class Finished:
    status: int
    """The exit code, or minus the signal."""
    cpu: float
    seconds: float = 0
    limit: Literal["", "cpu", "asleep", "starved", "output"] = ""
    stdout: str = ""
    """Decoded without loss, so that two outputs are equal only if their bytes are."""
    stderr: str = ""
    notes: bytes = b""
    hits: Sequence[int] = ()
    """The breakpoints that it reached."""
    stack: Sequence[int] = ()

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
                [python, "-S", "-s", "-P", "-W", "ignore", _SERVER, SCRATCH_PREFIX],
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
            reply, own_cpu = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            self._stop()
            said = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotWork(
                f"the oracle {self.python} does not work (it must be CPython 3.11 or later)"
                + (f": {said}" if said else "")
            ) from error
        self.cpu += own_cpu - self._own_cpu
        self._own_cpu = own_cpu
        return reply

    def _ask(
        self, action: str, limits: Limits, breakpoints: Breakpoints | None = None, **request: object
    ) -> Any:
        request["breakpoints"] = breakpoints and tuple(breakpoints)
        reply = self._exchange((action, request | vars(limits) | {"wall": limits.wall}))
        if not reply:
            return None
        self.cpu += reply["cpu"]
        for stream in reply.keys() & {"stdout", "stderr"}:
            reply[stream] = reply[stream].decode(errors="surrogateescape")
        return Finished(**reply)

    def run(
        self,
        argv: Sequence[str],
        limits: Limits,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        breakpoints: Breakpoints | None = None,
    ) -> Finished:
        """By default it starts in an empty folder."""
        env = {**MINIMAL_ENVIRONMENT, **(env or {})}
        finished: Finished = self._ask(
            "run", limits, breakpoints, argv=argv, folder=str(folder or ""), env=env
        )
        return finished

    def interpret(self, script: Mapping[str, object], limits: Limits) -> Finished:
        """Observes a Python program. `interpreter.py` reads the script."""
        finished: Finished = self._ask("run", limits, script=script, folder="")
        return finished

    def hold(
        self,
        argv: Sequence[str],
        limits: Limits,
        folder: Path,
        env: Mapping[str, str],
        *,
        opening: str,
        log: Path,
    ) -> Finished:
        """Runs a command until it is about to open this file. It is then known by its log."""
        env = {**MINIMAL_ENVIRONMENT, **env}
        finished: Finished = self._ask(
            "hold", limits, argv=argv, folder=str(folder), env=env, holds_at=opening, log=str(log)
        )
        return finished

    def resume(self, log: Path, limits: Limits, breakpoints: Breakpoints | None) -> Finished | None:
        """Runs a copy of a held command to its end. None if the held one has died."""
        finished: Finished | None = self._ask("resume", limits, breakpoints, log=str(log))
        return finished

    def release(self, log: Path) -> None:
        self._exchange(("release", {"log": str(log)}))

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
