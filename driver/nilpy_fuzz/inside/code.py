"""What can be seen inside one build: its compiler's procedures, its runtime's, and their source."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from pathlib import Path, PurePath

from nilpy_fuzz.execution import cache
from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.target import Tracing
from nilpy_fuzz.inside.machine import Machine
from nilpy_fuzz.inside.procedures import Layout, Part, Procedure, compiler_layout, keys_for
from nilpy_fuzz.source.files import digest
from nilpy_fuzz.tracing.blocks import explore
from nilpy_fuzz.tracing.executable import read_image, read_lines
from nilpy_fuzz.tracing.symbols import Place, definitions, read_map

_PASCAL_SUFFIXES = (".pas", ".inc")


def map_beside(executable: Path) -> Path:
    return executable.with_name(f"{executable.name}.map")


def _text_of(path: Path) -> str:
    return path.read_text(encoding="latin-1") if path.is_file() else ""


class BuildCode:
    def __init__(self, compiler: Compiler, tracing: Tracing, executable: Path) -> None:
        self.executable = executable
        self.map = compiler.setup.symbols or map_beside(executable)
        self.is_alarm: Callable[[str], object] = re.compile(tracing.reports_errors).fullmatch
        self._tracing = tracing
        self._runtime_folders = compiler.build.runtime_folders
        self._map_text = _text_of(self.map)
        self.cache_name = f"{compiler.setup.build}-{digest(self._map_text)}"
        self._runtime: dict[tuple[str, int, tuple[str, ...]], Procedure] = {}

    @cached_property
    def compiler(self) -> Layout:
        def lay_out() -> Layout:
            image = read_image(self.executable)
            return compiler_layout(image, read_map(self._map_text)) if image else {}

        return cache.once(f"{self.cache_name}.procedures", Layout, lay_out)

    @property
    def has_names(self) -> bool:
        return any(each.name for each in self.compiler.values())

    def runtime_in(self, program: Path, flags: tuple[str, ...]) -> Layout:
        """The runtime's procedures in a compiled program. The program's own are left out."""
        names, image = read_map(_text_of(map_beside(program))), read_image(program)
        if not image:
            return {}
        layout, ends = {}, [*names][1:]
        keys = keys_for("runtime", names.values())
        for (start, name), end, key in zip(names.items(), ends, keys, strict=False):
            if name.lower() in self._runtime_source:
                # Every program has the same code for it, but not always at the same address.
                if (shape := (key, end - start, flags)) not in self._runtime:
                    blocks = explore(image.between(start, end), start, [start])[0]
                    offsets = tuple(sorted(block - start for block in blocks))
                    self._runtime[shape] = Procedure(key, name, end - start, offsets)
                layout[start] = self._runtime[shape]
        return layout

    def compiler_machine(self) -> Machine:
        return Machine(self.executable, self.compiler)

    def is_usual(self, procedure: Procedure) -> bool:
        """Whether a procedure of the runtime has been seen just so at the default flags."""
        return self._runtime.get((procedure.key, procedure.size, ())) == procedure

    @cached_property
    def _checkout(self) -> Path | None:
        def has_source(folder: Path) -> bool:
            return any(any(folder.glob(pattern)) for pattern in self._tracing.sources)

        return next(filter(has_source, self.executable.parents), None)

    def _label(self, path: Path, folder: Path) -> str:
        is_inside = self._checkout and path.is_relative_to(self._checkout)
        return str(path.relative_to(self._checkout if self._checkout and is_inside else folder))

    def source_files(self, part: Part) -> dict[str, Path]:
        """By the paths that a finding gives. Empty if this build has no source for that part."""
        if part == "runtime":
            return {
                self._label(path, folder.parent): path
                for folder in self._runtime_folders
                for path in sorted(folder.rglob("*"))
                if path.suffix in _PASCAL_SUFFIXES
            }
        if not (root := self._checkout):
            return {}
        paths = (path for pattern in self._tracing.sources for path in sorted(root.glob(pattern)))
        return {self._label(path, root): path for path in paths}

    @cached_property
    def _compiler_source(self) -> dict[str, list[Place]]:
        return definitions(self.source_files("compiler"))

    @cached_property
    def _runtime_source(self) -> dict[str, list[Place]]:
        return definitions(self.source_files("runtime"))

    @cached_property
    def _lines(self) -> list[tuple[int, Place]]:
        name = f"{self.cache_name}.lines"
        return cache.once(name, list[tuple[int, Place]], lambda: read_lines(self.executable))

    @cached_property
    def _starts(self) -> dict[str, int]:
        return {each.key: start for start, each in self.compiler.items()}

    def _place_by_dwarf(self, procedure: Procedure, block: int) -> Place | None:
        if procedure.part == "runtime" or not self._lines:
            return None
        start = self._starts[procedure.key]
        first = bisect_left(self._lines, (start,))
        at = max(first, bisect_left(self._lines, (start + procedure.offsets[block] + 1,)) - 1)
        if at == len(self._lines) or self._lines[at][0] >= start + procedure.size:
            return None
        file, line = self._lines[at][1]
        # A ledger is shared, so it names no folder of this machine.
        return self._label(Path(file), Path(file).parent) if os.path.isabs(file) else file, line

    def place(self, procedure: Procedure, block: int = 0) -> Place:
        """The block's line by DWARF, or else the procedure's in the source, or else ("", 0)."""
        source = self._runtime_source if procedure.part == "runtime" else self._compiler_source
        places = source.get(procedure.name.lower(), [("", 0)])
        by_source = places[min(procedure.overload, len(places)) - 1]
        return self._place_by_dwarf(procedure, block) or by_source

    def is_plumbing(self, procedure: Procedure) -> bool:
        """The back end, and the compiler's own copy of the runtime. Most bugs only pass through."""
        if procedure.part == "runtime":
            return False
        if file := self.place(procedure)[0]:
            return any(map(PurePath(file).match, self._tracing.back_end))
        return procedure.name.lower() in self._runtime_source


def code_of(compiler: Compiler) -> BuildCode | None:
    """None if the target does not say how to look inside it."""
    tracing, executable = compiler.setup.target.tracing, compiler.build.executable
    return BuildCode(compiler, tracing, executable) if tracing and executable else None
