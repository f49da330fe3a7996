"""Which blocks a set of programs reaches, and which of the programs are needed for that."""

from collections import Counter
from collections.abc import Iterator

from nilpy_fuzz.inside.procedures import ENTRY, Blocks, add_blocks, bits

_HOLDERS_OF_A_BLOCK = 3
"""A block that so many programs are known to reach is not looked for in others."""
_HOLDERS_OF_AN_ENTRY = 20
"""Entries are followed further, so that many programs are known to reach each procedure."""


def _each_block(blocks: Blocks) -> Iterator[tuple[str, int]]:
    return ((key, block) for key, mask in blocks.items() for block in bits(mask))


class Cover:
    def __init__(self) -> None:
        self.programs: dict[str, Blocks] = {}
        """By name. Each has what it reached beyond what was common when it was traced."""
        self.blocks: Blocks = {}
        self.common: Blocks = {}
        self._holders: Counter[tuple[str, int]] = Counter()

    def count_new(self, blocks: Blocks) -> int:
        return sum((mask & ~self.blocks.get(key, 0)).bit_count() for key, mask in blocks.items())

    def _count(self, blocks: Blocks, change: int) -> None:
        for key, block in _each_block(blocks):
            self._holders[key, block] += change
            enough = _HOLDERS_OF_AN_ENTRY if block == ENTRY else _HOLDERS_OF_A_BLOCK
            if self._holders[key, block] >= enough:
                self.common[key] = self.common.get(key, 0) | 1 << block
            elif key in self.common:
                self.common[key] &= ~(1 << block)

    def add(self, name: str, blocks: Blocks) -> None:
        self.programs[name] = blocks
        add_blocks(self.blocks, blocks)
        self._count(blocks, 1)

    def drop_if_redundant(self, name: str) -> bool:
        """Takes a program out if the others reach all that it does."""
        if any(self._holders[each] == 1 for each in _each_block(self.programs[name])):
            return False
        self._count(self.programs.pop(name), -1)
        return True
