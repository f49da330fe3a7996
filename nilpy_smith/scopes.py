"""Scopes: the kinds of place that a group of steps can stand in.

A scope is given `fill`, which puts the steps into a place and returns the value that they leave
to be observed by the caller, if any.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from nilpy_smith.place import Frame, Place
from nilpy_smith.tree import SLOT, Expr, Line, Perform, Routine, Statement
from nilpy_smith.uses import Result

if TYPE_CHECKING:
    from nilpy_smith.builder import Builder

Fill = Callable[[Place], Result | None]
Scope = Callable[["Builder", Place, Fill], None]

MODULE_LEVEL_SCOPES = ("scope.module", "scope.block")


def _module(builder: Builder, entry: Place, fill: Fill) -> None:
    fill(replace(entry, scope="scope.module"))


def _block(builder: Builder, entry: Place, fill: Fill) -> None:
    inner = Place("scope.block", variables=list(entry.variables))
    fill(inner)
    once = f"for {builder.names.fresh('i')} in range(1):"
    header = builder.dice.pick(["if 1 < 2:", once])
    entry.statements.append(Line(header, body=tuple(inner.statements)))


def _function(
    builder: Builder, scope: str, fill: Fill, frame: Frame, receiver: tuple[str, ...] = ()
) -> tuple[Statement, Expr, Result | None]:
    """A definition that holds the steps, a call of it by its bare name, and what it returns."""
    place = Place(scope, frame=frame)
    result = fill(place)
    name = builder.names.fresh("f")
    parameters = (*receiver, *frame.parameters)
    call = Expr(f"{name}({', '.join(SLOT * len(frame.arguments))})", tuple(frame.arguments))
    if result is None:
        return Routine(name, parameters, tuple(place.statements)), call, None
    header = f"def {name}({', '.join(parameters)}){result.annotation}:"
    body = (*place.statements, Line(f"return {SLOT}", (result.value,)))
    return Line(header, body=body), replace(call, kind=result.value.kind), result


def _call(builder: Builder, place: Place, call: Expr, result: Result | None) -> None:
    if result is None:
        place.statements.append(Perform(call))
    else:
        builder.observe(place, call, result.cells)


def _def(builder: Builder, entry: Place, fill: Fill) -> None:
    frame = Frame(builder.profile.max_parameters)
    definition, call, result = _function(builder, "scope.def", fill, frame)
    builder.definitions.append(definition)
    _call(builder, entry, call, result)


def _method(builder: Builder, entry: Place, fill: Fill) -> None:
    frame = Frame(builder.profile.max_parameters - 1)
    definition, call, result = _function(builder, "scope.method", fill, frame, ("self",))
    owner = builder.names.fresh("C")
    builder.definitions.append(Line(f"class {owner}:", body=(definition,)))
    _call(builder, entry, replace(call, spelling=f"{owner}().{call.spelling}"), result)


def _nested(builder: Builder, entry: Place, fill: Fill) -> None:
    outer = Place("scope.def")
    frame = Frame(builder.profile.max_parameters, enclosing=outer.statements)
    definition, call, result = _function(builder, "scope.nested", fill, frame)
    outer.statements.append(definition)
    _call(builder, outer, call, result)
    name = builder.names.fresh("f")
    builder.definitions.append(Routine(name, (), tuple(outer.statements)))
    entry.statements.append(Perform(Expr(f"{name}()")))


SCOPES: dict[str, Scope] = {
    "scope.def": _def,
    "scope.method": _method,
    "scope.nested": _nested,
    "scope.module": _module,
    "scope.block": _block,
}
