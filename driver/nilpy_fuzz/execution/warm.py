"""Warm compilers: the user's executable, held once it has compiled its runtime, and then forked.

The program is compiled as a module that a fixed main file imports. That is not quite the same as
compiling it alone, so nothing is filed or closed on a warm compiler's word.
"""

import shutil
from collections import Counter
from collections.abc import Sequence
from functools import partial

from nilpy_fuzz.execution.launcher import Launcher, Limits
from nilpy_fuzz.execution.outcome import CANARY, CANARY_OUTPUT, Outcome
from nilpy_fuzz.execution.target import Target
from nilpy_fuzz.execution.toolchain import Toolchain, Workspace, compiler_limits
from nilpy_fuzz.source.files import Files, digest

_START_SECONDS = 300
_CANARY_SECONDS = 10
_MAX_HELD = 10
"""Each keeps its memory, some 70 MB for pxx. The one that has waited longest makes room."""


class WarmCompilers:
    """One for each set of flags and each main file, started when it is first needed."""

    def __init__(
        self, launcher: Launcher, toolchain: Toolchain, target: Target, tally: Counter[str]
    ) -> None:
        self._launcher = launcher
        self._toolchain = toolchain
        self._target = target
        self._tally = tally
        self._started: dict[str, Workspace] = {}
        """The one that was used last comes last."""
        self._unfit_flags: set[tuple[str, ...]] = set()
        self._build = ""
        self.why_not = "" if target.warm else "the target declares none"
        """Why there are none. Empty as long as they work."""
        if target.warm and len(target.compile) != 1:
            self.why_not = "the target must compile with one command"

    def use_build(self, identity: str) -> None:
        """Those that were started from an earlier build are ended."""
        if identity != self._build:
            self._keep_at_most(0)
            self._unfit_flags.clear()
            self._build = identity

    def _keep_at_most(self, count: int) -> None:
        while len(self._started) > count:
            workspace = self._started.pop(next(iter(self._started)))
            self._launcher.release(workspace.source.parent.with_suffix(".log"))

    def work_with(self, flags: Sequence[str]) -> bool:
        """As far as is known."""
        return not self.why_not and tuple(flags) not in self._unfit_flags

    def _name(self, files: Files, flags: Sequence[str]) -> tuple[str, str]:
        assert self._target.warm
        main = self._target.warm.main_for("".join(files.texts.values()))
        return f"warm-{digest(repr((main, *flags)))}", main

    def is_started(self, files: Files, flags: Sequence[str]) -> bool:
        return not self.why_not and self._name(files, flags)[0] in self._started

    def start(self) -> None:
        """Starts the one that most programs need. Afterwards `why_not` is known."""
        if not self.why_not and not self._started:
            self.why_not = self._start(*self._name(Files(CANARY), ()), ())

    def _start(self, name: str, main: str, flags: Sequence[str]) -> str:
        """Returns why it could not."""
        warm, toolchain = self._target.warm, self._toolchain
        assert warm
        self._keep_at_most(_MAX_HELD - 1)
        workspace = toolchain.lay_out(Files(main, {warm.module: CANARY}), flags, name)
        log = workspace.source.parent.with_suffix(".log")
        held = self._launcher.hold(
            toolchain.command(self._target.compile[0], workspace),
            compiler_limits(_START_SECONDS),
            toolchain.folder_for(workspace),
            toolchain.environment,
            opening=warm.module,
            log=log,
        )
        self._tally.update(compiles=1, compiler_ms=round(held.cpu * 1000))
        if not held.succeeded:
            said = log.read_text(errors="replace").strip().partition("\n")[0]
            return f"{held.stderr} ({said})" if said else held.stderr
        outcome = self._fork(workspace, Files(CANARY), _CANARY_SECONDS)
        if isinstance(outcome, Workspace):
            outcome = toolchain.run(workspace, Limits(_CANARY_SECONDS))
        if outcome != Outcome("success", CANARY_OUTPUT):
            self._launcher.release(log)
            return f"as a module, {CANARY.strip()} does not print {CANARY_OUTPUT.strip()}"
        self._started[name] = workspace
        return ""

    def _fork(self, workspace: Workspace, files: Files, cpu: float) -> Workspace | Outcome | None:
        assert self._target.warm
        folder = workspace.source.parent
        for path in folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path != workspace.source:
                path.unlink()
        files.write(folder / self._target.warm.module)
        limits = self._toolchain.allowing_for_tracing(compiler_limits(min(cpu, _START_SECONDS)))
        resume = partial(self._launcher.resume, folder.with_suffix(".log"), limits)
        finished = self._toolchain.run_compiler(resume)
        if not finished:
            return None
        self._tally.update(warm_compiles=1, compiler_ms=round(finished.cpu * 1000))
        if not finished.succeeded:
            return self._toolchain.failure_of(finished, workspace)
        return self._toolchain.missing_output(workspace) or workspace

    def compile(self, files: Files, flags: Sequence[str], cpu: float) -> Workspace | Outcome | None:
        """Something to run, how compiling failed, or None if no warm compiler works."""
        while self.work_with(flags):
            name, main = self._name(files, flags)
            if workspace := self._started.get(name):
                result = self._fork(workspace, files, cpu)
                del self._started[name]
                if result:  # Or else it was killed from outside.
                    self._started[name] = workspace
                    return result
            elif not flags:
                self.why_not = self._start(name, main, flags)
            elif self._start(name, main, flags):
                # A flag that this build lacks must not cost the other warm compilers.
                self._unfit_flags.add(tuple(flags))
                self.start()
        return None
