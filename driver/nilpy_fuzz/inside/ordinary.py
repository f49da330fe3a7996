"""How many of a fixed set of ordinary programs reach each block. It says which code is rare."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from nilpy_fuzz.execution.cache import once
from nilpy_fuzz.inside.procedures import ENTRY, Blocks, add_blocks, bits
from nilpy_fuzz.inside.tracer import Tracer
from nilpy_fuzz.source.files import digest

_TEXT = files("nilpy_fuzz.corpus").joinpath("ordinary.txt").read_text()
PROGRAMS = _TEXT.split("---\n")
_COMMON_FROM = 12
"""A block that so many reach says nothing, and gets no more breakpoints."""

_Counts = dict[str, dict[int, int]]


def _common(counts: Mapping[str, Mapping[int, int]]) -> Blocks:
    return {
        key: sum(1 << block for block, count in blocks.items() if count >= _COMMON_FROM)
        for key, blocks in counts.items()
    }


@dataclass(frozen=True)
class Ordinary:
    counts: _Counts

    @cached_property
    def common(self) -> Blocks:
        return _common(self.counts)

    def rarity(self, key: str, block: int) -> float:
        """From 0 for a block that they all reach to 1 for one that none does."""
        count = self.counts.get(key, {}).get(block, 0)
        return 1 - math.log(count + 1, len(PROGRAMS) + 1)

    def reached(self, key: str) -> int:
        return sum(1 << block for block in self.counts.get(key, ()))

    def share_entering(self, key: str) -> float:
        return self.counts.get(key, {}).get(ENTRY, 0) / len(PROGRAMS)


def _counts_of_all(tracer: Tracer, flags: Sequence[str]) -> _Counts:
    blocks = tracer.baseline(flags).blocks
    return {key: dict.fromkeys(bits(mask), len(PROGRAMS)) for key, mask in blocks.items()}


def _count(tracer: Tracer) -> _Counts:
    counts = defaultdict(
        Counter[int], {key: Counter(each) for key, each in _counts_of_all(tracer, ()).items()}
    )
    always = _common(counts)
    for program in PROGRAMS:
        # Entries are counted to the end, as they tell how usual a whole procedure is.
        known = {key: mask & ~(1 << ENTRY) for key, mask in _common(counts).items()}
        add_blocks(known, always)
        subject = tracer.compiler.oracle.observe(program)
        for key, mask in tracer.trace(subject, (), known).blocks.items():
            counts[key].update(bits(mask))
    return {key: dict(each) for key, each in counts.items()}


@cache
def ordinary(tracer: Tracer, flags: tuple[str, ...]) -> Ordinary:
    """Worked out once for each build. Other flags only add what every program then reaches."""
    name = f"{tracer.code.cache_name}-{digest(repr((_TEXT, flags)))}.ordinary"
    if not flags:
        return Ordinary(once(name, _Counts, lambda: _count(tracer)))
    usual, more = (
        ordinary(tracer, ()).counts,
        once(name, _Counts, lambda: _counts_of_all(tracer, flags)),
    )
    return Ordinary({key: usual.get(key, {}) | more.get(key, {}) for key in usual | more})
