"""One build of one target, with the oracle beside it: where programs are tried."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.build import Build
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.launcher import Launcher
from nilpy_fuzz.execution.oracle import Invalid, Oracle, Subject
from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.execution.toolchain import Toolchain
from nilpy_fuzz.targets.config import Target

_CANARY = "print(6 * 7)\n"
_SELECTOR_CANARY = 'import sys\nif sys.argv[1] == "7":\n    print(42)\n    sys.exit(0)\nprint(0)\n'
_FAILURES_BEFORE_DOUBT = 25
_PATIENCE_FOR_EVIDENCE = 4
_RUNS_FOR_EVIDENCE = 3


@dataclass(frozen=True)
class Setup:
    """All that a worker needs to make the same lab."""

    name: str
    target: Target
    tool: Path
    python: str
    allow_io: bool = False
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


class Lab:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.tally: Counter[str] = Counter()
        self.deadline = math.inf
        """No compile starts after this time on the monotonic clock."""
        self.trusted_hints: set[str] = set()
        """Diagnostics whose line has been tested, and named the right program."""
        self.launcher = Launcher(setup.python)
        self.oracle = Oracle(self.launcher, allow_io=setup.allow_io)
        self.toolchain = Toolchain(self.launcher, setup.target, setup.tool, self.tally)
        self.build = Build(self.launcher, self.toolchain, setup.target, setup.tool)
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

    def compile(self, source: str, flags: Sequence[str], patience: int = 1) -> Outcome | None:
        self.require_time()
        # A target that has broken down must not be mistaken for one with many bugs.
        if self._failures_in_a_row >= _FAILURES_BEFORE_DOUBT:
            self.require_health()
        self._failures_in_a_row += 1
        limit = patience * self.setup.costs.compile_limit(source.count("\n"))
        return self.toolchain.compile(source, flags, limit)

    def run(self, subjects: Sequence[Subject], arguments: Sequence[str] = ()) -> Outcome:
        """Runs what was last compiled, for as long as these programs can fairly need."""
        limit = max(1, 20 * sum(subject.cpu for subject in subjects))
        outcome = self.toolchain.run(arguments, min(limit, 60))
        if outcome.ending == "success" and outcome.stdout:
            self._failures_in_a_row = 0
        return outcome

    def alone(self, subject: Subject, flags: Sequence[str] = ()) -> Outcome:
        """Compiles the program as it is, and runs it."""
        return replace(self.compile(subject.source, flags) or self.run([subject]), alone=True)

    def evidence(self, subject: Subject, flags: Sequence[str] = ()) -> list[Outcome]:
        """As `alone`, but the compiler gets longer, and the program is run several times."""
        failure = self.compile(subject.source, flags, _PATIENCE_FOR_EVIDENCE)
        outcomes = [failure or self.run([subject])]
        if not failure and outcomes[0].ending != "hang":
            outcomes += [self.run([subject]) for _ in range(_RUNS_FOR_EVIDENCE - 1)]
        return [replace(outcome, alone=True) for outcome in outcomes]

    def require_oracle(self) -> None:
        try:
            expected = self.oracle.certify(_CANARY).expected
        except Invalid as error:
            expected = str(error)
        if expected != "42\n":
            raise CannotWork(f"the oracle {self.setup.python} is broken: {expected!r} for 6 * 7")

    def require_health(self) -> float:
        """Raises CannotWork unless the target runs a trivial program. Returns its compile time."""
        before = self.tally["compiler_ms"]
        outcome = self.toolchain.compile(_CANARY, (), cpu=120) or self.toolchain.run((), cpu=10)
        if outcome.is_tolerated or compare("42\n", outcome):
            said = outcome.message or f"it printed {outcome.stdout[:60]!r}"
            raise CannotWork(
                f"{self.setup.tool} does not work: "
                f"{_CANARY.strip()} ends in {outcome.ending}: {said}"
            )
        self._failures_in_a_row = 0
        return (self.tally["compiler_ms"] - before) / 1000

    def measure(self) -> Costs:
        """What is learnt once about each build."""
        before = self.tally["compiler_ms"]
        failure = self.toolchain.compile(_SELECTOR_CANARY, (), cpu=120)
        fixed = (self.tally["compiler_ms"] - before) / 1000
        if not failure and self.toolchain.run(["7"], cpu=10) == Outcome("success", "42\n"):
            return Costs(fixed, selectable=True)
        return Costs(self.require_health())
