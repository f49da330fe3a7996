"""One build of one target, with the oracle beside it: all that a worker needs to try programs."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.build import Build
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.launcher import Launcher, Limits
from nilpy_fuzz.execution.oracle import Invalid, Oracle
from nilpy_fuzz.execution.outcome import CANARY, CANARY_OUTPUT, Outcome, compare
from nilpy_fuzz.execution.target import Target
from nilpy_fuzz.execution.toolchain import Toolchain, Workspace
from nilpy_fuzz.execution.warm import WarmCompilers
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.subject import Subject

_SELECTOR_CANARY = 'import sys\nif sys.argv[1] == "7":\n    print(42)\n    sys.exit(0)\nprint(0)\n'
_FAILURES_BEFORE_DOUBT = 25
_SLOWDOWN_ALLOWED, _MAX_RUN_SECONDS = 20, 60


@dataclass(frozen=True)
class Setup:
    """All that a worker needs to open the same compiler."""

    name: str
    target: Target
    tool: Path
    python: str
    allow_io: bool = False
    is_cold: bool = False
    symbols: Path | None = None
    """The compiler's map, if it is not beside it."""
    folder: Path = field(default_factory=Path.cwd)
    """Where the user gave the command."""
    build: str = field(default="", compare=False)
    oracle: str = field(default="", compare=False)
    costs: Costs = field(default=Costs(), compare=False)
    pack: int | None = field(default=None, compare=False)
    """The pack size that the user asked for."""

    @property
    def pack_size(self) -> int:
        return self.pack or self.costs.pack_size


class OutOfTime(Exception):
    """The budget ended before a compile could start."""


class Compiler:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.tally: Counter[str] = Counter()
        self.deadline = math.inf
        """No compile starts after this time on the monotonic clock."""
        self.launcher = Launcher(setup.python)
        self.oracle = Oracle(self.launcher, allow_io=setup.allow_io)
        self.toolchain = Toolchain(
            self.launcher, setup.target, setup.tool, setup.folder, self.tally
        )
        self.build = Build(self.toolchain, setup.target, setup.tool, setup.folder)
        self.warm = WarmCompilers(self.launcher, self.toolchain, setup.target, self.tally)
        if setup.is_cold:
            self.warm.why_not = "--cold turns it off"
        self._failures_in_a_row = 0

    def close(self) -> None:
        self.launcher.close()

    def take_tally(self) -> Counter[str]:
        """What has been counted since the last call."""
        taken = self.tally + Counter(cpu_ms=round(self.launcher.cpu * 1000))
        self.tally.clear()
        self.launcher.cpu = 0
        return taken

    def require_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime

    def compile(self, files: Files, flags: Sequence[str], patience: int = 1) -> Workspace | Outcome:
        """Something to run, or how compiling failed."""
        self.require_time()
        # A target that has broken down must not be mistaken for one with many bugs.
        if self._failures_in_a_row >= _FAILURES_BEFORE_DOUBT:
            self.require_health()
        self._failures_in_a_row += 1
        workspace = self.toolchain.lay_out(files, flags)
        limit = patience * self.setup.costs.compile_limit(files.line_count)
        return self.toolchain.compile(workspace, limit) or workspace

    def run(
        self,
        workspace: Workspace,
        subjects: Sequence[Subject],
        arguments: Sequence[str] = (),
        least_cpu: float = 1,
    ) -> Outcome:
        """Runs what was compiled, for as long as these programs can fairly need."""
        cpu = min(_SLOWDOWN_ALLOWED * sum(each.cpu for each in subjects), _MAX_RUN_SECONDS)
        limits = Limits(max(least_cpu, cpu), waiting=2 * sum(each.seconds for each in subjects))
        outcome = self.toolchain.run(workspace, limits, arguments)
        if outcome.ending in ("success", "memory") and outcome.stdout:
            self._failures_in_a_row = 0
        return outcome

    def require_oracle(self) -> None:
        try:
            expected = self.oracle.observe(CANARY).expected
        except Invalid as error:
            expected = str(error)
        if expected != CANARY_OUTPUT:
            raise CannotWork(f"the oracle {self.setup.python} is broken: {expected!r} for 6 * 7")

    def _timed(self, source: str, arguments: Sequence[str] = ()) -> tuple[Outcome, float]:
        before = self.tally["compiler_ms"]
        workspace = self.toolchain.lay_out(Files(source), ())
        outcome = self.toolchain.compile(workspace, cpu=120)
        outcome = outcome or self.toolchain.run(workspace, Limits(10), arguments)
        return outcome, (self.tally["compiler_ms"] - before) / 1000

    def require_health(self) -> float:
        """Raises CannotWork unless the target runs a trivial program. Returns its compile time."""
        outcome, seconds = self._timed(CANARY)
        if outcome.is_tolerated or compare(CANARY_OUTPUT, outcome):
            said = outcome.message or f"it printed {outcome.stdout[:60]!r}"
            raise CannotWork(
                f"{self.setup.tool} does not work: "
                f"{CANARY.strip()} ends in {outcome.ending}: {said}"
            )
        self._failures_in_a_row = 0
        return seconds

    def measure(self) -> Costs:
        """What is learnt once about each build."""
        outcome, fixed = self._timed(_SELECTOR_CANARY, ["7"])
        if outcome == Outcome("success", CANARY_OUTPUT):
            return Costs(fixed, selectable=True)
        return Costs(self.require_health())
