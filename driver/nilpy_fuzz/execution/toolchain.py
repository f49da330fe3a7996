"""Turns a target's commands into processes, and what they say into outcomes."""

import os
import re
import shutil
import signal
import sys
import sysconfig
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.launcher import Breakpoints, Finished, Launcher, Limits
from nilpy_fuzz.execution.outcome import COMPILER_HANGS, Outcome
from nilpy_fuzz.execution.target import PLACEHOLDER, Target
from nilpy_fuzz.source.files import Files, module_name

_MIN_FREE_BYTES = 32 << 20
_MAX_MESSAGE = 300
_SECONDS_FOR_HITS = 0.5


def _describe_status(status: int) -> str:
    if status > 0:
        return f"exit code {status}"
    return signal.strsignal(-status) or f"signal {-status}"


def _was_starved(finished: Finished) -> bool:
    killed = not finished.limit and finished.status in (-signal.SIGKILL, -signal.SIGTERM)
    return killed or finished.limit == "starved"


def _without_paths(text: str) -> str:
    """Messages end up in a ledger that is shared, so they name no folder of this machine."""
    return re.sub(r"(?<![\w/])/(?:[^\s/]+/)+", "", text.strip())[:_MAX_MESSAGE]


def _names_a_flag(said: str, flags: Sequence[str]) -> bool:
    """As `unknown option: -O3` does. A command line that is only echoed does not count."""
    complaints = re.findall(r"(?i)\b(?:unknown|unrecogni[sz]ed|invalid|unsupported)\b.*", said)
    return any(flag in re.findall(r"[^\s'\"`]+", each) for each in complaints for flag in flags)


def compiler_limits(cpu: float) -> Limits:
    return Limits(cpu, memory=8 << 30, file_size=1 << 30, output=16 << 20)


@dataclass(frozen=True)
class Workspace:
    """Where one program is compiled, and with which flags."""

    source: Path
    flags: tuple[str, ...]

    @property
    def output(self) -> Path:
        return self.source.with_suffix("")


Result = TypeVar("Result", Finished, Finished | None)


class Recorder(Protocol):
    """Gives `run` the breakpoints for a process, and reads what it returns."""

    def of_compiler(self, run: Callable[[Breakpoints], Result]) -> Result: ...

    def of_program(self, workspace: Workspace, run: Callable[[Breakpoints], Result]) -> Result: ...


class Toolchain:
    def __init__(
        self, launcher: Launcher, target: Target, tool: Path, folder: Path, tally: Counter[str]
    ) -> None:
        self._launcher = launcher
        self._target = target
        self._tally = tally
        self._tool = tool
        self.recorder: Recorder | None = None
        self.compile_hits = 0
        """The breakpoints that the last compile hit, until a run is credited with them."""
        # A worker on another machine may lack the coordinator's folder.
        self._user_folder = folder if target.in_current_folder and folder.is_dir() else None
        self.environment = {
            name: os.environ[name]
            for name in ("PATH", "HOME", *target.environment)
            if name in os.environ
        } | {"TMPDIR": str(launcher.scratch)}

    def command(self, template: Sequence[str], workspace: Workspace) -> list[str]:
        words = {
            "tool": str(self._tool),
            "source": str(workspace.source),
            "output": str(workspace.output),
            "python": sys.executable,
            "python_include": sysconfig.get_path("include"),
        }
        command: list[str] = []
        for word in template:
            if word == "{flags}":
                command += workspace.flags
            else:
                command.append(PLACEHOLDER.sub(lambda name: words.get(name[1], ""), word))
        return command

    def folder_for(self, workspace: Workspace) -> Path:
        """Where the compiler starts."""
        return self._user_folder or workspace.source.parent

    def ask(self, flag: str) -> str:
        command = [str(self._tool), flag]
        return self._launcher.run(command, Limits(5), self._user_folder, self.environment).stdout

    def require_room(self) -> None:
        if shutil.disk_usage(self._launcher.scratch).free < _MIN_FREE_BYTES:
            raise CannotWork(f"the disk that holds {self._launcher.scratch.parent} is full")

    def lay_out(self, files: Files, flags: Sequence[str], name: str = "build") -> Workspace:
        # A failed compile leaves the old executable in place, so each starts in an empty folder.
        folder = self._launcher.scratch / name
        self.require_room()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        taken = {module_name(path).partition(".")[0] for path in files.modules}
        stem = "my-program" if "program" in taken else "program"
        workspace = Workspace(folder / (stem + self._target.suffix), tuple(flags))
        files.write(workspace.source)
        return workspace

    def allowing_for_tracing(self, limits: Limits) -> Limits:
        return replace(limits, cpu=limits.cpu + _SECONDS_FOR_HITS) if self.recorder else limits

    def run_compiler(self, run: Callable[[Breakpoints | None], Result]) -> Result:
        finished = self.recorder.of_compiler(run) if self.recorder else run(None)
        self.compile_hits = len(finished.hits) if finished else 0
        return finished

    def compile(self, workspace: Workspace, cpu: float) -> Outcome | None:
        """Returns how compiling failed, or None when there is something to run."""
        self._tally["compiles"] += 1
        for template in self._target.compile:
            command, folder = self.command(template, workspace), self.folder_for(workspace)
            limits = self.allowing_for_tracing(compiler_limits(cpu))
            run = partial(self._launcher.run, command, limits, folder, self.environment)
            finished = self.run_compiler(run)
            self._tally["compiler_ms"] += round(finished.cpu * 1000)
            if not finished.succeeded:
                return self.failure_of(finished, workspace)
        return self.missing_output(workspace)

    def missing_output(self, workspace: Workspace) -> Outcome | None:
        self.require_room()
        target = self._target
        if target.compile and "{output}" in target.run and not workspace.output.exists():
            return Outcome("compiler-crash", message="it succeeded and wrote nothing")
        return None

    def failure_of(self, finished: Finished, workspace: Workspace) -> Outcome:
        self.require_room()
        if _was_starved(finished):
            return Outcome("starved")
        if finished.limit:
            return Outcome("compiler-crash", message=COMPILER_HANGS)
        said, crash = finished.stdout + "\n" + finished.stderr, self._target.compiler_crash
        if crash and (found := re.search(crash, said, re.MULTILINE)):
            return Outcome("compiler-crash", message=_without_paths(found["text"]))
        found = re.search(self._target.diagnostic, said, re.MULTILINE)
        if not found and finished.status > 0 and _names_a_flag(said, workspace.flags):
            return Outcome("unknown-flag")
        if not found or finished.status < 0:
            last_words = _without_paths(said.strip().rpartition("\n")[2])
            ending = _describe_status(finished.status)
            is_explained = last_words and finished.status > 0
            return Outcome(
                "compiler-crash", message=f"{ending}: {last_words}" if is_explained else ending
            )
        parts = found.groupdict()
        text = ": ".join(each.strip() for each in (parts["text"], parts.get("detail")) if each)
        line = parts.get("line") or ""
        is_ours = line.isdigit() and not parts.get("elsewhere")
        return Outcome("reject", message=_without_paths(text), line=int(line) if is_ours else 0)

    def run(self, workspace: Workspace, limits: Limits, arguments: Sequence[str] = ()) -> Outcome:
        command = [*self.command(self._target.run, workspace), *arguments]
        run = partial(self._launcher.run, command, self.allowing_for_tracing(limits), None, None)
        finished = self.recorder.of_program(workspace, run) if self.recorder else run()
        hits, self.compile_hits = self.compile_hits + len(finished.hits), 0
        return replace(self._outcome_of(finished, workspace), new_blocks=hits)

    def _outcome_of(self, finished: Finished, workspace: Workspace) -> Outcome:
        if _was_starved(finished):
            return Outcome("starved")
        if finished.limit:
            message = "endless output" if finished.limit == "output" else ""
            return Outcome("hang", finished.stdout[:10_000], message)
        if finished.status == 0:
            heap = self._target.debug_heap
            is_watched = self._target.has_debug_heap(workspace.flags)
            if (
                heap
                and is_watched
                and (report := re.search(heap.report, finished.stderr, re.MULTILINE))
            ):
                return Outcome("memory", finished.stdout, _without_paths(report["text"]))
            return Outcome("success", finished.stdout)
        complaint = self._target.last_words
        if (
            complaint
            and finished.status > 0
            and (said := re.search(rf"(?:{complaint})\n\Z", finished.stdout))
        ):
            return Outcome("crash", finished.stdout[: said.start()], _without_paths(said[0]))
        raised = [*re.finditer(self._target.exception, finished.stderr, re.MULTILINE)]
        is_exception = raised and finished.status > 0
        message = raised[-1]["text"] if is_exception else _describe_status(finished.status)
        return Outcome("crash", finished.stdout, _without_paths(message))
