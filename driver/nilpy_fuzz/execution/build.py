"""A build's identity: a hash of the compiler and of all that it compiles into a program."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from nilpy_fuzz.errors import BuildChanged
from nilpy_fuzz.execution.launcher import Launcher, Limits
from nilpy_fuzz.execution.toolchain import Toolchain
from nilpy_fuzz.targets.config import Target

_BINARY = re.compile(r"^binary:\s+(.+)$", re.MULTILINE)
_ROOT = re.compile(r"^\s+(/.*?)/?(?:\s+\[[^]]*\])?$", re.MULTILINE)


def _files(paths: Iterable[Path]) -> list[Path]:
    found = {each for path in paths for each in (path.rglob("*") if path.is_dir() else [path])}
    return sorted(each for each in found if each.is_file())


class Build:
    def __init__(
        self, launcher: Launcher, toolchain: Toolchain, target: Target, tool: Path
    ) -> None:
        self._toolchain = toolchain
        self._target = target
        self._tool = tool
        self._parts = [tool, *self._parts_behind(launcher, tool)]
        self.is_opaque = bool(target.runtime and target.compile) and len(self._parts) == 1
        """Whether the tool is a wrapper that hides the compiler behind it."""
        self.is_complete = self.is_opaque or len(self._parts) > 1
        """Whether the identity covers all that could break, so that a known one is healthy."""
        self._stamps = self._current_stamps()
        self.identity = self._digest()

    def _parts_behind(self, launcher: Launcher, tool: Path) -> list[Path]:
        if self._target.where:
            command = [str(tool), self._target.where]
            said = launcher.run(command, Limits(5), env=self._toolchain.environment).stdout
            if binary := _BINARY.search(said):
                executable = Path(binary[1]).resolve()
                roots = {Path(root).resolve() for root in _ROOT.findall(said)}
                # The executable's own folder holds the compiler's source, which is not the build.
                return [executable, *(roots - {executable.parent})]
        beside = [tool.resolve().parent / folder for folder in self._target.runtime]
        return beside if all(folder.is_dir() for folder in beside) else []

    def _current_stamps(self) -> list[tuple[Path, int, int]]:
        try:
            stats = [(path, path.stat()) for path in _files(self._parts)]
        except FileNotFoundError:
            return []
        return [(path, stat.st_ctime_ns, stat.st_size) for path, stat in stats]

    def _digest(self) -> str:
        files = _files(self._parts)
        if self.is_opaque and not self._toolchain.compile("print(1)\n", (), cpu=120):
            files.append(self._toolchain.output)
        # Contents only, so that the same build has the same identity on every machine.
        hashes = sorted({hashlib.sha256(path.read_bytes()).digest() for path in files})
        commands = repr((self._target.compile, self._target.run)).encode()
        return hashlib.sha256(commands + b"".join(hashes)).hexdigest()[:16]

    def require(self, identity: str, *, thorough: bool = False) -> None:
        """Raises BuildChanged unless this is still that build. Thorough sees through a wrapper."""
        stamps = self._current_stamps()
        if stamps != self._stamps or (thorough and self.is_opaque):
            self._stamps = stamps
            self.identity = self._digest()
        if self.identity != identity:
            raise BuildChanged(
                f"{self._tool} changed during the run, so the work in hand was dropped; "
                "run again to carry on with the new build"
            )
