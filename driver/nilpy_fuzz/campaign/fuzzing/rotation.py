"""Which flags each batch of a campaign is compiled with."""

from collections.abc import Sequence

from nilpy_fuzz.execution.cache import Learnt
from nilpy_fuzz.execution.target import Target
from nilpy_smith import Recipe

Flags = tuple[str, ...]

# Flags are never combined, as each set costs a worker a warm compiler.
_TURNS = (
    *("default", "heap", "level", "default", "level"),
    *("default", "heap", "default", "neutral", "default"),
)
_FOR_THE_BACK_END = "backend"
_ONE_AT_THE_DEFAULT_IN = 4
_MAX_HELD = 200


class Rotation:
    def __init__(self, target: Target, learnt: Learnt) -> None:
        self._learnt = learnt
        self._sets: dict[str, list[Flags]] = {
            "default": [],
            "heap": [target.heap_flags] if target.heap_flags else [],
            "level": [(each,) for each in target.levels],
            "neutral": [(each,) for each in target.neutral_flags],
        }
        self._off: set[Flags] = set()
        self._held: list[Recipe] = []

    def _usable(self, turn: str) -> list[Flags]:
        return [each for each in self._sets[turn] if each not in self._off]

    def flags_for(self, batch: int) -> Flags:
        rounds, place = divmod(batch, len(_TURNS))
        turn = _TURNS[place]
        earlier_turns = rounds * _TURNS.count(turn) + _TURNS[:place].count(turn)
        usable = self._usable(turn)
        return usable[earlier_turns % len(usable)] if usable else ()

    def needs_probe(self, flags: Flags) -> bool:
        return bool(flags) and flags not in self._learnt.working_flags

    def note(self, flags: Flags, *, works: bool) -> None:
        if not works:
            self._off.add(flags)
        elif self.needs_probe(flags):
            self._learnt.working_flags.append(flags)

    def switched_off(self) -> list[str]:
        return sorted(" ".join(each) for each in self._off)

    def _is_for_the_back_end(self, flags: Flags) -> bool:
        return flags in self._sets["level"] or flags in self._sets["neutral"]

    def hold_back(self, recipes: Sequence[Recipe], flags: Flags) -> list[Recipe]:
        """Those to compile with these flags. Most that aim at the back end wait for a level."""
        if self._is_for_the_back_end(flags) or not self._usable("level"):
            return [*recipes]
        waiting = [
            each
            for each in recipes
            if _FOR_THE_BACK_END in each.features and each.seed % _ONE_AT_THE_DEFAULT_IN
        ][: min(_MAX_HELD - len(self._held), len(recipes) - 1)]
        self._held += waiting
        return [each for each in recipes if each not in waiting]

    def release(self, flags: Flags, count: int) -> list[Recipe]:
        """Up to so many of those that have waited for such flags."""
        count = count if self._is_for_the_back_end(flags) else 0
        released, self._held = self._held[:count], self._held[count:]
        return released
