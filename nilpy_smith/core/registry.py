"""Features declare themselves here, beside the code that writes them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Build = TypeVar("Build")

STEP_GROUPS = ("operation", "change", "statement", "expression", "scenario")
"""A feature of one of these groups can be a step of a program. The others are settings."""


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    family: str
    is_rare: bool = False
    """Today's pxx often refuses it. A seed seldom draws it; a campaign lets its probe decide."""
    needs: tuple[str, ...] = ()
    """Features beside which it shows."""
    module: str = ""
    """The library module that it imports."""


DECLARED: dict[str, Feature] = {}


def declare(
    name: str,
    group: str,
    *,
    family: str = "",
    rare: bool = False,
    needs: str = "",
    module: str = "",
) -> str:
    assert name not in DECLARED, name
    family = family or (name.partition(".")[0] if group in STEP_GROUPS else "settings")
    DECLARED[name] = Feature(name, group, family, rare, tuple(needs.split()), module)
    return name


def option(name: str, needs: str, *, rare: bool = False, module: str = "") -> str:
    """A variation that other constructs ask for with `Place.wants`."""
    return declare(name, "option", rare=rare, needs=needs, module=module)


def registrar(
    table: dict[str, Build], group: str, usual_needs: str = ""
) -> Callable[..., Callable[[Build], Build]]:
    """A decorator that declares a feature of this group and puts its function in the table."""

    def register(
        name: str, *, rare: bool = False, needs: str = "", module: str = "", family: str = ""
    ) -> Callable[[Build], Build]:
        def add(build: Build) -> Build:
            all_needs = f"{usual_needs} {needs}"
            declare(name, group, family=family, rare=rare, needs=all_needs, module=module)
            table[name] = build
            return build

        return add

    return register
