"""What has run of the changed code, and which programs came nearest to the rest."""

import math
from collections import Counter
from dataclasses import dataclass, field

from nilpy_fuzz.campaign.commit.comparison import Compared, Tried
from nilpy_fuzz.inside.changes import Changes, changed_blocks, changed_fingerprints
from nilpy_fuzz.inside.procedures import Blocks, add_blocks, bits, plain_key
from nilpy_fuzz.inside.tracer import tracer_of
from nilpy_fuzz.workers.tasks import Context

_COMMON_FROM = 20
"""A block that so many programs have reached gets no more breakpoints."""
_FOR_A_CHANGED_BLOCK, _FOR_DIFFERING, _FOR_AN_OLD_BUG = 10, 5, 0.25
_SIDES = range(2)
"""The candidate, then the baseline."""


@dataclass(frozen=True)
class ChangedCode:
    blocks: tuple[Blocks, Blocks] = field(default_factory=lambda: ({}, {}))
    """Those that only the candidate has, and those that only the baseline has."""
    fingerprints: set[str] = field(default_factory=set)


def find_changed_code(context: Context, changes: Changes) -> ChangedCode:
    found = ChangedCode()
    candidate, baseline = (
        each and tracer_of(each) for each in (context.compiler, context.baseline)
    )
    if candidate and baseline:
        for ours, theirs in zip(candidate.machines, baseline.machines, strict=False):
            found.blocks[0].update(changed_blocks(ours, theirs, changes))
            found.blocks[1].update(changed_blocks(theirs, ours, changes))
            found.fingerprints.update(changed_fingerprints(ours, theirs, changes))
    return found


@dataclass(frozen=True)
class Truth:
    """By the names of procedures."""

    changed: tuple[str, ...]
    not_reached: tuple[str, ...]
    """Never entered."""
    partly_reached: dict[str, tuple[int, int]]
    """How many of its changed blocks ran, and how many it has. The least run come first."""
    not_traced: tuple[str, ...]


class Aim:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.changed_blocks: tuple[Blocks, Blocks] = {}, {}
        self.common: tuple[Blocks, Blocks] = {}, {}
        self.near: list[Tried] = []
        """The programs that reached something uncommon, or that the builds treat differently."""
        self._reached: tuple[Blocks, Blocks] = {}, {}
        self._traced_parts: tuple[set[str], set[str]] = set(), set()
        self._hits: Counter[tuple[int, str, int]] = Counter()

    @staticmethod
    def _blocks_of(tried: Tried) -> list[tuple[int, str, int]]:
        sides = enumerate(tried.blocks)
        return [(side, key, at) for side, own in sides for key in own for at in bits(own[key])]

    def note(self, result: Compared) -> None:
        for side in _SIDES:
            add_blocks(self._reached[side], result.reached[side])
            self._traced_parts[side].update(result.traced_parts[side])
        for tried in result.tried:
            for side, key, at in self._blocks_of(tried):
                self._hits[side, key, at] += 1
                if self._hits[side, key, at] == _COMMON_FROM:
                    add_blocks(self.common[side], {key: 1 << at})
            if tried.differs or any(tried.blocks):
                self.near.append(tried)

    def worth(self, tried: Tried) -> float:
        """As a parent of mutants. The programs that reach a block share its weight."""
        shares = (
            (_FOR_A_CHANGED_BLOCK if self.changed_blocks[side].get(key, 0) >> at & 1 else 1)
            / self._hits[side, key, at]
            for side, key, at in self._blocks_of(tried)
        )
        worth = math.sqrt(sum(shares)) + _FOR_DIFFERING * tried.differs
        # Most mutants of a program with an old bug have it too.
        return worth * _FOR_AN_OLD_BUG if tried.failure and not tried.differs else worth

    def truth(self) -> Truth:
        entered = [{*map(plain_key, each)} for each in self._reached]
        ran, total = Counter[str](), Counter[str]()
        for side in _SIDES:
            for key, mask in self.changed_blocks[side].items():
                ran[plain_key(key)] += (mask & self._reached[side].get(key, 0)).bit_count()
                total[plain_key(key)] += mask.bit_count()
        not_reached, not_traced, partly = [], [], {}
        for key, change in self.changes.procedures.items():
            side = int(change.is_removed)
            if key.partition(":")[0] not in self._traced_parts[side]:
                not_traced.append(change.procedure)
            elif key not in entered[side]:
                not_reached.append(change.procedure)
            elif ran[key] < total[key]:
                partly[change.procedure] = ran[key], total[key]
        return Truth(
            tuple(each.procedure for each in self.changes.procedures.values()),
            tuple(not_reached),
            dict(sorted(partly.items(), key=lambda pair: pair[1][0] / pair[1][1])),
            tuple(not_traced),
        )
