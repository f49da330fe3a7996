"""Uses: what becomes of an operation's value on its way to being observed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from nilpy_smith.kinds import KINDS
from nilpy_smith.place import Place
from nilpy_smith.tree import SLOT, Expr, Line

if TYPE_CHECKING:
    from nilpy_smith.builder import Builder


@dataclass(frozen=True)
class Cell:
    """One thing that a program tries. A scenario has no single route."""

    feature: str
    route: str
    scope: str


@dataclass(frozen=True)
class Result:
    """An operation's value that has not been observed yet."""

    value: Expr
    cells: tuple[Cell, ...]
    annotation: str = ""


Use = Callable[["Builder", Place, Result], Result | None]
"""Observes the value, or hands it back for the enclosing function to return."""


def _direct(builder: Builder, place: Place, result: Result) -> None:
    builder.observe(place, result.value, result.cells)


def _stored(builder: Builder, place: Place, result: Result) -> None:
    variable = Expr(builder.names.fresh("v"), kind=result.value.kind, weight=result.value.weight)
    place.statements.append(Line(f"{variable.spelling} = {SLOT}", (result.value,)))
    place.variables.append(variable)
    builder.observe(place, variable, result.cells)


def _condition(builder: Builder, place: Place, result: Result) -> None:
    for header, operands, mark in [(f"if {SLOT}:", (result.value,), "1"), ("else:", (), "0")]:
        branch = place.inner()
        builder.observe(branch, Expr(mark, kind="int"), result.cells)
        place.statements.append(Line(header, operands, tuple(branch.statements)))


def _element(builder: Builder, place: Place, result: Result) -> None:
    printable = builder.printable(result.value)
    builder.observe(place, Expr(f"[{SLOT}]", (printable,)), result.cells)


def _returned(builder: Builder, place: Place, result: Result) -> Result:
    return result


def _returned_typed(builder: Builder, place: Place, result: Result) -> Result:
    return replace(result, annotation=f" -> {KINDS[result.value.kind].annotation}")


RETURNING_USES = ("use.return", "use.typed-return")
USES: dict[str, Use] = {
    "use.direct": _direct,
    "use.stored": _stored,
    "use.condition": _condition,
    "use.element": _element,
    "use.return": _returned,
    "use.typed-return": _returned_typed,
}
