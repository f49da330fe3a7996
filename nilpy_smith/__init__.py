"""Seed -> typed tree -> source. Starts no process and knows no compiler.

Every program keeps these invariants, so that a disagreement is the compiler's doing:

- It ends: loops are counted, recursion carries fuel, and other calls go down a level.
- It stays small: an expression's `weight` bounds the size of its value.
- It raises nothing it does not catch: a partial operation takes its operands from a guard kind.
- It prints the same everywhere: no set order, address, hash or exception text is observed.
"""

from nilpy_smith.core.registry import Feature
from nilpy_smith.features import FEATURES
from nilpy_smith.generate import Generated, generate
from nilpy_smith.profiles import PROFILES, Profile
from nilpy_smith.recipe import VERSION, Recipe

__all__ = [
    "FEATURES",
    "PROFILES",
    "VERSION",
    "Feature",
    "Generated",
    "Profile",
    "Recipe",
    "generate",
]
