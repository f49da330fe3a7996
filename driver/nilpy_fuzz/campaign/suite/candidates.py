"""Guesses which programs of a batch reached its new blocks, since tracing one costs a compile."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from operator import itemgetter

from nilpy_fuzz.campaign.suite.cover import Cover
from nilpy_fuzz.inside.procedures import Blocks
from nilpy_fuzz.source.files import Files
from nilpy_smith import Recipe

_BATCHES_KEPT = 30
_LEAST_PROMISE = 0.1


@dataclass(frozen=True, eq=False)
class Candidate:
    """A program that agreed."""

    files: Files
    new_blocks: int
    """So many are known to be its own: its process, or its own compile, was the first there."""
    traits: tuple[str, ...]
    recipe: Recipe | None = None
    parent: str = ""


class Candidates:
    def __init__(self, cover: Cover) -> None:
        self._cover = cover
        self._batches: deque[tuple[Blocks, list[Candidate]]] = deque(maxlen=_BATCHES_KEPT)
        self._traits_traced: set[str] = set()

    def add(self, batch: Sequence[Candidate], in_the_compiler: Blocks) -> None:
        """`in_the_compiler` is what the batch as a whole was the first to reach there."""
        if batch:
            self._batches.append((in_the_compiler, [*batch]))

    def _with_promise(self) -> Iterator[tuple[float, Candidate, list[Candidate]]]:
        """A batch's blocks that no member reaches yet are shared out by unfamiliar traits."""
        for blocks, batch in self._batches:
            unplaced = self._cover.count_new(blocks)
            odds = [1 + len({*each.traits} - self._traits_traced) for each in batch]
            total = sum(odds)
            for candidate, own in zip(batch, odds, strict=True):
                yield candidate.new_blocks + unplaced * own / total, candidate, batch

    def take(self, count: int) -> list[Candidate]:
        """Those that are likeliest to add much to the cover."""
        taken = []
        for promise, candidate, batch in nlargest(count, self._with_promise(), key=itemgetter(0)):
            if promise >= _LEAST_PROMISE:
                batch.remove(candidate)
                self._traits_traced.update(candidate.traits)
                taken.append(candidate)
        return taken
