"""Neighbours of a program: the same with one thing changed. They explain, and they mutate."""

from collections.abc import Callable, Iterator

from nilpy_fuzz.explain.variations.classes import other_bases, other_members
from nilpy_fuzz.explain.variations.layout import other_names, other_orders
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
from nilpy_fuzz.explain.variations.signatures import other_arguments, other_parameters
from nilpy_fuzz.explain.variations.values import (
    other_iterables,
    other_signs,
    other_types,
    other_values,
)
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.source.subject import Subject

VARIATIONS: list[Callable[[Subject], Iterator[Variation]]] = [
    other_names,
    other_orders,
    other_bases,
    other_members,
    other_parameters,
    other_arguments,
    other_routes,
    other_operations,
    other_types,
    other_annotations,
    other_scopes,
    unlike_methods,
    other_iterables,
    other_mutations,
    other_raisers,
    other_signs,
    other_sides,
    other_values,
    other_uses,
]
"""In the order of how much their rows tend to tell."""
