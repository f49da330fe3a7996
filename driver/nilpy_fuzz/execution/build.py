"""A build's identity: a hash of the compiler and of all that it compiles into a program."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from nilpy_fuzz.errors import BuildChanged
from nilpy_fuzz.execution.target import Target
from nilpy_fuzz.execution.toolchain import Toolchain
from nilpy_fuzz.source.files import Files

_BINARY = re.compile(r"^binary:\s+(.+)$", re.MULTILINE)
_ROOT = re.compile(r"^\s+(\S.*?)/?(?:\s+\[[^]]*\])?$", re.MULTILINE)
_SCRIPT_WORD = re.compile(r"""(?<=")[^"$\n]+(?=")|[\w@%+.~/-]+""")
_RUN_BY_EXEC = re.compile(r"\bexec +([\w.-]+)")
_ENTRY_POINT = re.compile(r"^from (\w+)[\w.]* import ", re.MULTILINE)
_MAX_SCRIPT_BYTES = 100_000


def _files(paths: Iterable[Path]) -> list[Path]:
    found: set[Path] = set()
    for path in paths:
        found.update(Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        found.add(path)
    return sorted(each for each in found if each.suffix != ".pyc" and os.path.isfile(each))


def _script_text(path: Path) -> str:
    with path.open("rb") as stream:
        return os.fsdecode(stream.read(_MAX_SCRIPT_BYTES)) if stream.read(2) == b"#!" else ""


def _started_by(script: Path) -> Iterator[Path]:
    """What a launcher script runs, as far as its text says."""
    interpreter, _, body = _script_text(script).partition("\n")
    if "python" in interpreter:
        # pip's launchers import their package, which is in the same environment.
        for package in _ENTRY_POINT.findall(body):
            yield from script.parent.parent.glob(f"lib/python*/*-packages/{package}")
    yield from map(Path, filter(None, map(shutil.which, _RUN_BY_EXEC.findall(body))))
    for word in sorted({each for each in _SCRIPT_WORD.findall(body) if "/" in each}):
        # The word may follow a variable that holds the script's own folder.
        for path in (os.path.expanduser(word), f"{script.parent}/{word}"):
            is_code = os.access(path, os.X_OK) or path.endswith((".py", ".jar", ".js", ".sh"))
            if is_code and os.path.isabs(path) and os.path.isfile(path):
                yield Path(path)


def behind_scripts(tool: Path) -> list[Path]:
    """Links stay as they are, so that one which is pointed elsewhere shows as a change."""
    found = [tool]
    for path in found:
        if path.is_file() and os.access(path, os.R_OK):
            known = {each.resolve() for each in found}
            found += [each for each in _started_by(path.resolve()) if each.resolve() not in known]
    return found


class Build:
    def __init__(self, toolchain: Toolchain, target: Target, tool: Path, folder: Path) -> None:
        self._toolchain = toolchain
        self._target = target
        self._tool = tool
        self._revealed = self._revealed_by_tool(folder)
        self._parts = self._find_parts()
        self._stamps = self._current_stamps()
        self.is_complete = bool(self._revealed or self._runtime_beside(tool.resolve()))
        """Whether the identity covers all that could change or break."""
        self.may_hide_changes = not self.is_complete and bool(_script_text(tool))
        """Whether the tool is a script, behind which anything may have been upgraded."""
        self.identity = self._digest()

    @property
    def executable(self) -> Path | None:
        """The compiler itself, behind any script."""
        files = (each.resolve() for each in self._parts if each.is_file())
        return next((each for each in files if not _script_text(each)), None)

    @property
    def runtime_folders(self) -> list[Path]:
        """Those nearest to the executable first."""
        home = (self.executable or self._tool).parent
        folders = {each.resolve() for each in self._parts if each.is_dir()}
        return sorted(folders, key=lambda each: (not each.is_relative_to(home), each))

    def _revealed_by_tool(self, folder: Path) -> list[Path]:
        said = self._toolchain.ask(self._target.where) if self._target.where else ""
        if not (binary := _BINARY.search(said)):
            return []
        executable = folder / binary[1]
        roots = {(folder / root).resolve() for root in _ROOT.findall(said)}
        # The executable's own folder holds the compiler's source, which is not the build.
        return [
            executable,
            *(root for root in roots - {executable.parent.resolve()} if root.is_dir()),
        ]

    def _runtime_beside(self, executable: Path) -> list[Path]:
        beside = [executable.parent / folder for folder in self._target.runtime]
        return beside if all(folder.is_dir() for folder in beside) else []

    def _find_parts(self) -> list[Path]:
        if self._revealed:
            return [self._tool, *self._revealed]
        started = behind_scripts(self._tool)
        return [
            *started,
            *(part for each in started for part in self._runtime_beside(each.resolve())),
        ]

    def _current_stamps(self) -> list[tuple[Path, int, int]]:
        try:
            stats = [(path, path.stat()) for path in _files(self._parts)]
        except FileNotFoundError:
            return []
        return [(path, stat.st_ctime_ns, stat.st_size) for path, stat in stats]

    @property
    def _is_opaque(self) -> bool:
        """Whether it has a runtime that we cannot find, which then shows only in its output."""
        return bool(self._target.runtime and self._target.compile) and not self.is_complete

    def _digest(self) -> str:
        files = [path for path, _, _ in self._stamps]
        if self._is_opaque:
            workspace = self._toolchain.lay_out(Files("print(1)\n"), ())
            if not self._toolchain.compile(workspace, cpu=120):
                files.append(workspace.output)
        # Contents only, so that the same build has the same identity on every machine.
        hashes = sorted({hashlib.sha256(path.read_bytes()).digest() for path in files})
        commands = repr((self._target.compile, self._target.run)).encode()
        return hashlib.sha256(commands + b"".join(hashes)).hexdigest()[:16]

    def require(self, identity: str, *, thorough: bool = False) -> None:
        """Raises BuildChanged unless this is still that build. Thorough sees through a wrapper."""
        if self._current_stamps() != self._stamps or (thorough and self._is_opaque):
            self._parts = self._find_parts()
            self._stamps = self._current_stamps()
            self.identity = self._digest()
        if self.identity != identity:
            raise BuildChanged(
                f"{self._tool} changed during the run, so the work in hand was dropped; "
                "run again to carry on with the new build"
            )
