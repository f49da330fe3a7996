"""Random draws that are the same on every Python version."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


class Dice:
    """Built on `random()` alone: the only method whose sequence Python promises to keep."""

    def __init__(self, seed: str) -> None:
        self._next = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._next() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self._next() * (high - low + 1))

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self._next() * len(items))]

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._next())

    def some(
        self, items: Sequence[Item], count: int, weight: Callable[[Item], float]
    ) -> list[Item]:
        """Up to `count` different items, the heavier ones more often, weightless ones never."""
        left = [(item, share) for item in items if (share := weight(item)) > 0]
        drawn: list[Item] = []
        while left and len(drawn) < count:
            point = self._next() * sum(share for _, share in left)
            index = 0
            while index < len(left) - 1 and (point := point - left[index][1]) >= 0:
                index += 1
            drawn.append(left.pop(index)[0])
        return drawn
