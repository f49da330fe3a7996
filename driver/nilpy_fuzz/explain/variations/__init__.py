"""Neighbours of a program: the same with one thing changed. They explain, and they mutate."""

from collections.abc import Callable, Iterator

from nilpy_fuzz.explain.variations.operations import (
    other_mutations,
    other_operations,
    other_raisers,
    other_sides,
    unlike_methods,
)
from nilpy_fuzz.explain.variations.settings import (
    other_annotations,
    other_routes,
    other_scopes,
    other_uses,
)
from nilpy_fuzz.explain.variations.values import (
    other_iterables,
    other_signs,
    other_types,
    other_values,
)
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.source.subject import Subject

VARIATIONS: list[Callable[[Subject], Iterator[Variation]]] = [
    other_scopes,
    other_routes,
    other_operations,
    unlike_methods,
    other_iterables,
    other_annotations,
    other_mutations,
    other_raisers,
    other_types,
    other_signs,
    other_sides,
    other_values,
    other_uses,
]
