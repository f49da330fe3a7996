"""Triggers: what must be present for a cause to show, with the rest left open.

A pattern is conditions that one site must meet together: `op=%,// a=float b.route!=literal`.
A trigger is patterns that must each be met somewhere in the program, joined by ` ; `.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from nilpy_fuzz.source.scopes import UNTYPED_ROUTES
from nilpy_fuzz.source.sites.operators import (
    ARITHMETIC,
    AUGMENTED,
    ITERATORS,
    ORDERINGS,
    STR_METHODS,
)
from nilpy_fuzz.source.sites.reader import ABSENT, Site, Sites
from nilpy_fuzz.source.sites.routes import ERASED_ROUTES, FRESH_ROUTES

_CONDITION = re.compile(r"([\w.-]+?)(!?)=(\S+)")
_FAMILIES = {
    "STR-METHOD": STR_METHODS,
    "ARITHMETIC": ARITHMETIC,
    "AUGMENTED": AUGMENTED,
    "COMPARISON": ORDERINGS,
    "ITERATOR": ITERATORS,
    "UNTYPED": UNTYPED_ROUTES,
    "ERASED": ERASED_ROUTES,
    "FRESH": FRESH_ROUTES,
}
"""Words that stand for many values."""


@dataclass(frozen=True)
class Condition:
    key: str
    values: frozenset[str]
    negated: bool = False

    def holds(self, site: Site) -> bool:
        return self.values.isdisjoint(site.facts.get(self.key, ABSENT)) == self.negated

    def __str__(self) -> str:
        words = self.values
        for word, family in _FAMILIES.items():
            if family <= words:
                words = words - family | {word}
        return f"{self.key}{'!=' if self.negated else '='}{','.join(sorted(words))}"


@dataclass(frozen=True)
class Pattern:
    ops: frozenset[str]
    conditions: tuple[Condition, ...] = ()

    def find(self, sites: Sites) -> Iterator[Site]:
        for op in sorted(self.ops & sites.ops):
            for site in sites.by_op[op]:
                if all(condition.holds(site) for condition in self.conditions):
                    yield site

    def asks(self, key: str) -> frozenset[str]:
        """The values that it asks for, if it says."""
        said = (each.values for each in self.conditions if each.key == key and not each.negated)
        return next(said, frozenset())

    def is_met(self, sites: Sites) -> bool:
        return not self.ops.isdisjoint(sites.ops) and any(self.find(sites))

    def __str__(self) -> str:
        return " ".join(map(str, [Condition("op", self.ops), *self.conditions]))


@dataclass(frozen=True)
class Trigger:
    patterns: tuple[Pattern, ...]
    """The most telling first."""

    def matches(self, sites: Sites) -> bool:
        return all(pattern.is_met(sites) for pattern in self.patterns)

    @property
    def ops(self) -> frozenset[str]:
        return frozenset(op for pattern in self.patterns for op in pattern.ops)

    def __str__(self) -> str:
        return " ; ".join(map(str, self.patterns))


def _parse_values(text: str) -> frozenset[str]:
    return frozenset(each for word in text.split(",") for each in _FAMILIES.get(word, [word]))


def _parse_pattern(text: str) -> Pattern:
    found = [_CONDITION.fullmatch(word) for word in text.split()]
    conditions = [
        Condition(each[1], _parse_values(each[3]), bool(each[2])) for each in found if each
    ]
    if not found or not all(found) or conditions[0].key != "op":
        raise ValueError(f"{text.strip()!r} is not a pattern such as 'op=% a=float'")
    return Pattern(conditions[0].values, tuple(conditions[1:]))


@lru_cache(maxsize=16384)
def parse_trigger(text: str) -> Trigger:
    return Trigger(tuple(map(_parse_pattern, text.split(" ; "))))
