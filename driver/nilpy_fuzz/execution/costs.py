"""What compiling costs on a build, and the size of pack that follows from it."""

import math
from collections import Counter
from dataclasses import dataclass, replace

_CHEAP_SECONDS = 0.25
_TYPICAL_PROGRAM_LINES = 36
_LEARNING_RATE = 0.2


@dataclass(frozen=True)
class Costs:
    fixed: float = 0.0
    """CPU seconds to compile a program of one line."""
    per_line: float = 0.001
    spoil_rate: float = 0.01
    """The share of programs that spoil their pack."""
    max_lines: int = 4500
    selectable: bool = False
    """Whether compiled programs can read `sys.argv` and call `sys.exit`."""

    @property
    def is_cheap(self) -> bool:
        return self.fixed < _CHEAP_SECONDS

    @property
    def pack_size(self) -> int:
        if self.is_cheap:
            return 1
        per_program = self.per_line * _TYPICAL_PROGRAM_LINES
        # A pack of n costs (fixed + n * per_program) * (1 + n * spoil_rate); this n costs least
        # for each program.
        best = math.sqrt(self.fixed / (per_program * max(self.spoil_rate, 0.002)))
        # Past this the fixed cost is a small part, and a long compile only delays the results.
        enough = 1.5 * self.fixed / per_program
        return max(2, int(min(best, enough, self.max_lines / _TYPICAL_PROGRAM_LINES)))

    def compile_limit(self, lines: int) -> float:
        """In CPU seconds. It is tight, as finding what hangs a compiler meets it many times."""
        return 2 + 2 * self.fixed + 4 * lines * self.per_line

    def warm_limit(self, lines: int) -> float:
        """As `compile_limit`, for a fork of a warm compiler."""
        return 0.5 + self.fixed * lines / 50

    def updated(self, tally: Counter[str]) -> "Costs":
        """Takes in what one batch of generated programs measured."""

        def toward(old: float, new: float) -> float:
            return old + _LEARNING_RATE * (new - old)

        costs = self
        if lines := tally["packed_lines"]:
            beyond_fixed = tally["packed_ms"] / 1000 - tally["packs"] * self.fixed
            # In a small pack the lines' cost is lost in the noise of the fixed one.
            weight = min(1, lines / tally["packs"] / Costs.max_lines)
            measured = max(beyond_fixed / lines, 1e-4)
            costs = replace(costs, per_line=self.per_line + weight * (measured - self.per_line))
        if tally["tried"] > 1:
            rate = tally["spoilers"] / tally["tried"]
            costs = replace(costs, spoil_rate=toward(self.spoil_rate, rate))
        if tally["overflows"]:
            costs = replace(costs, max_lines=max(200, self.max_lines * 3 // 4))
        elif tally["packs"]:
            # What looked like an overflow may have been two programs that clash.
            costs = replace(costs, max_lines=min(Costs.max_lines, self.max_lines * 21 // 20))
        return costs
