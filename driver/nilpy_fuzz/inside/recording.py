"""Turns the breakpoints that compiles and runs hit into blocks of named procedures."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import lru_cache

from nilpy_fuzz.execution.launcher import Breakpoints, Finished
from nilpy_fuzz.execution.toolchain import Result, Workspace
from nilpy_fuzz.inside.code import BuildCode
from nilpy_fuzz.inside.procedures import Blocks, Layout, Procedure, bits
from nilpy_fuzz.inside.reach import Reach, Reached


@lru_cache(maxsize=20_000)
def _addresses(start: int, procedure: Procedure, spared: int) -> "array[int]":
    offsets = procedure.offsets
    return array("Q", [start + offsets[at] for at in bits(procedure.every_block & ~spared)])


class Recording:
    """What is reached while this is the toolchain's recorder.

    A hit costs far more than a breakpoint, so those of `known` get none, nor those hit already.
    With `only`, no procedure gets any unless its plain key is among these.
    """

    def __init__(
        self,
        code: BuildCode,
        known: Mapping[str, int],
        *,
        is_of_one_program: bool,
        only: frozenset[str] | None = None,
    ) -> None:
        self._code = code
        self._known = known
        self._only = only
        self._is_of_one_program = is_of_one_program
        self.blocks: Blocks = {}
        self.procedures: dict[str, Procedure] = {}
        """All that could have been reached, by key."""
        self.stack: list[Procedure | None] = []
        """Of the last process, if it failed. None stands for the compiled program's own code."""

    def _breakpoints(self, executable: str, layout: Layout) -> Breakpoints:
        addresses = array("Q")
        for start, procedure in layout.items():
            self.procedures[procedure.key] = procedure
            spared = self._known.get(procedure.key, 0) | self.blocks.get(procedure.key, 0)
            addresses += _addresses(start, procedure, spared)
        alarms = [
            start
            for start, procedure in (layout.items() if self._is_of_one_program else ())
            if self._code.is_alarm(procedure.name)
        ]
        return Breakpoints(executable, addresses, alarms)

    def _take(self, layout: Layout, finished: Finished) -> None:
        starts = [*layout]

        def start_of(address: int) -> int:
            return starts[bisect_right(starts, address) - 1]

        for address in finished.hits:
            procedure = layout[start := start_of(address)]
            at = bisect_right(procedure.offsets, address - start) - 1
            if not self._known.get(procedure.key, 0) >> at & 1:  # An alarm may be on such a block.
                self.blocks[procedure.key] = self.blocks.get(procedure.key, 0) | 1 << at
        self.stack = [
            layout[start] if address - (start := start_of(address)) <= layout[start].size else None
            for address in (() if finished.succeeded or not starts else finished.stack)
            if address >= starts[0]
        ]

    def _record(
        self, executable: str, layout: Layout, run: Callable[[Breakpoints], Result]
    ) -> Result:
        if self._only is not None:
            layout = {start: each for start, each in layout.items() if each.plain_key in self._only}
        if finished := run(self._breakpoints(executable, layout)):
            self._take(layout, finished)
        return finished

    def of_compiler(self, run: Callable[[Breakpoints], Result]) -> Result:
        return self._record(str(self._code.executable), self._code.compiler, run)

    def of_program(self, workspace: Workspace, run: Callable[[Breakpoints], Result]) -> Result:
        is_wanted = self._only is None or any(each.startswith("runtime:") for each in self._only)
        layout = self._code.runtime_in(workspace.output, workspace.flags) if is_wanted else {}
        if not self._is_of_one_program:
            # Where a flag changes a procedure, its blocks cannot be added to the usual ones.
            layout = {start: each for start, each in layout.items() if self._code.is_usual(each)}
        return self._record(str(workspace.output), layout, run)

    def reach(self, build: str) -> Reach:
        return Reach(
            build,
            {
                key: Reached(
                    each.name,
                    each.part,
                    *self._code.place(each),
                    each.size,
                    len(each.offsets),
                    self.blocks.get(key, 0),
                )
                for key, each in self.procedures.items()
            },
        )
