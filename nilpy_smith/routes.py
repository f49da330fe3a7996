"""Routes carry a value to the operation that uses it.

Most are templates in `templates/route.txt`. Those here reach outside the current block.
A route returns None where it cannot serve.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from nilpy_smith.kinds import KINDS
from nilpy_smith.place import Place
from nilpy_smith.scenario import Expansion
from nilpy_smith.template import CARRIERS, Template
from nilpy_smith.tree import SLOT, Expr, Line

if TYPE_CHECKING:
    from nilpy_smith.builder import Builder

Route = Callable[["Builder", Place, Expr], Expr | None]


def _may_be_built_elsewhere(place: Place, value: Expr) -> bool:
    """A literal may, unless a repeated place would then find it already mutated."""
    return bool(value.kind) and not (place.repeated and KINDS[value.kind].mutable)


def _literal(builder: Builder, place: Place, value: Expr) -> Expr:
    return value


def _global(builder: Builder, place: Place, value: Expr) -> Expr | None:
    if not _may_be_built_elsewhere(place, value):
        return None
    name = builder.names.fresh("g")
    builder.definitions.append(Line(f"{name} = {SLOT}", (value,)))
    return Expr(name)


def _parameter(builder: Builder, place: Place, value: Expr, *, annotated: bool) -> Expr | None:
    frame = place.frame
    if not frame or len(frame.parameters) >= frame.room:
        return None
    if not _may_be_built_elsewhere(place, value):
        return None
    annotation = KINDS[value.kind].annotation
    if annotated and not annotation:
        return None
    name = builder.names.fresh("p")
    frame.parameters.append(f"{name}: {annotation}" if annotated else name)
    frame.arguments.append(value)
    return Expr(name)


def _closure(builder: Builder, place: Place, value: Expr) -> Expr | None:
    if not place.frame or place.frame.enclosing is None:
        return None
    if not _may_be_built_elsewhere(place, value):
        return None
    name = builder.names.fresh("c")
    place.frame.enclosing.append(Line(f"{name} = {SLOT}", (value,)))
    return Expr(name)


def _carrier(template: Template, builder: Builder, place: Place, value: Expr) -> Expr | None:
    if "shared" in template.flags and not _may_be_built_elsewhere(place, value):
        return None
    if "not-in-block" in template.flags and place.scope == "scope.block" and not value.kind:
        return None
    if "filled" in template.flags and value.spelling in ("()", "set()"):
        return None
    if "typed" in template.flags and not (value.kind and KINDS[value.kind].annotation):
        return None
    return Expansion(builder, template, value).into(place)


ROUTES: dict[str, Route] = {
    "route.literal": _literal,
    "route.global": _global,
    "route.parameter": partial(_parameter, annotated=False),
    "route.typed-parameter": partial(_parameter, annotated=True),
    "route.closure": _closure,
    **{name: partial(_carrier, template) for name, template in CARRIERS.items()},
}


def can_carry(route: str, kind: str) -> bool:
    return "typed" not in route or bool(KINDS[kind].annotation)
