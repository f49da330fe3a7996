"""Compiles and runs one file with a target."""

import os
import re
import shutil
import signal
import sys
import sysconfig
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.launcher import Finished, Launcher, Limits
from nilpy_fuzz.execution.outcome import Outcome
from nilpy_fuzz.targets.config import PLACEHOLDER, Target

_MIN_FREE_BYTES = 32 << 20


def _describe_status(status: int) -> str:
    if status > 0:
        return f"exit code {status}"
    return signal.strsignal(-status) or f"signal {-status}"


def _was_starved(finished: Finished) -> bool:
    killed = not finished.limit and finished.status in (-signal.SIGKILL, -signal.SIGTERM)
    return killed or finished.limit == "starved"


class Toolchain:
    def __init__(self, launcher: Launcher, target: Target, tool: Path, tally: Counter[str]) -> None:
        self._launcher = launcher
        self._target = target
        self._tally = tally
        self._folder = launcher.scratch / "build"
        self.output = self._folder / "program"
        self._source = self.output.with_suffix(target.suffix)
        self._flags: Sequence[str] = ()
        self._words = {
            "tool": str(tool),
            "source": str(self._source),
            "output": str(self.output),
            "python": sys.executable,
            "python_include": sysconfig.get_path("include"),
        }
        self.environment = {
            name: os.environ[name]
            for name in ("PATH", "HOME", *target.environment)
            if name in os.environ
        }

    def _command(self, template: Sequence[str]) -> list[str]:
        command: list[str] = []
        for word in template:
            if word == "{flags}":
                command += self._flags
            else:
                command.append(PLACEHOLDER.sub(lambda name: self._words.get(name[1], ""), word))
        return command

    def _require_room(self) -> None:
        if shutil.disk_usage(self._launcher.scratch).free < _MIN_FREE_BYTES:
            raise CannotWork(f"the disk that holds {self._launcher.scratch.parent} is full")

    def compile(self, source: str, flags: Sequence[str], cpu: float) -> Outcome | None:
        """Returns how compiling failed, or None when there is something to run."""
        self._require_room()
        # A failed compile leaves the old executable in place, so each starts in an empty folder.
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self._source.write_bytes(source.encode())
        self._flags = flags
        self._tally["compiles"] += 1
        limits = Limits(cpu, memory=8 << 30, file_size=1 << 30, output=16 << 20)
        for command in self._target.compile:
            finished = self._launcher.run(
                self._command(command), limits, folder=self._folder, env=self.environment
            )
            self._tally["compiler_ms"] += round(finished.cpu * 1000)
            self._require_room()
            if not finished.succeeded:
                return self._compile_failure(finished)
        if self._target.compile and "{output}" in self._target.run and not self.output.exists():
            return Outcome("compiler-crash", message="it succeeded and wrote nothing")
        return None

    def _compile_failure(self, finished: Finished) -> Outcome:
        if _was_starved(finished):
            return Outcome("starved")
        if finished.limit:
            return Outcome("compiler-crash", message="it does not finish")
        said = finished.stdout + "\n" + finished.stderr
        found = re.search(self._target.diagnostic, said, re.MULTILINE)
        if not found or finished.status < 0:
            last_words = self._without_paths(said.strip().rpartition("\n")[2])
            ending = _describe_status(finished.status)
            is_explained = last_words and finished.status > 0
            return Outcome(
                "compiler-crash", message=f"{ending}: {last_words}" if is_explained else ending
            )
        text = self._without_paths(found["text"].strip())
        if self._target.capacity and re.search(self._target.capacity, text):
            return Outcome("capacity", message=text)
        parts = found.groupdict()
        line = parts.get("line") or ""
        is_ours = line.isdigit() and not parts.get("elsewhere")
        return Outcome("reject", message=text, line=int(line) if is_ours else 0)

    def _without_paths(self, text: str) -> str:
        """Messages end up in a ledger that is shared, so they name no folder of this machine."""
        return re.sub(r"(?<![\w/])/(?:[^\s/]+/)+", "", text)[:300]

    def run(self, arguments: Sequence[str], cpu: float) -> Outcome:
        finished = self._launcher.run([*self._command(self._target.run), *arguments], Limits(cpu))
        if _was_starved(finished):
            return Outcome("starved")
        if finished.limit:
            message = "endless output" if finished.limit == "output" else ""
            return Outcome("hang", finished.stdout[:10_000], message)
        if finished.status == 0:
            return Outcome("success", finished.stdout)
        complaint = self._target.last_words
        if (
            complaint
            and finished.status > 0
            and (said := re.search(rf"(?:{complaint})\n\Z", finished.stdout))
        ):
            return Outcome(
                "crash", finished.stdout[: said.start()], self._without_paths(said[0].strip())
            )
        raised = [*re.finditer(self._target.exception, finished.stderr, re.MULTILINE)]
        is_exception = raised and finished.status > 0
        message = raised[-1]["text"] if is_exception else _describe_status(finished.status)
        return Outcome("crash", finished.stdout, self._without_paths(message.strip()))
