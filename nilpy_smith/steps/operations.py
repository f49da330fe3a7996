"""Steps that apply one row of a table, and the uses that an operation's value is put to."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nilpy_smith.core.place import STEPS, Place, printable
from nilpy_smith.core.program import Cell, Result
from nilpy_smith.core.registry import declare, registrar
from nilpy_smith.core.tree import Expr
from nilpy_smith.core.types import STORED
from nilpy_smith.tables.changes import CHANGES
from nilpy_smith.tables.kinds import KINDS
from nilpy_smith.tables.library import module_of
from nilpy_smith.tables.rows import ALL_OPERATIONS, REFUSED_TODAY, Operation

USES: dict[str, Callable[[Place, Result], None]] = {}
use = registrar(USES, "use", "int.add")

_NEEDS_STATIC_TYPE = re.compile(r"pop\(.*,|^del .*:")
"""pxx refuses these on a container whose type it has not inferred."""
_RETURNING = ("use.return", "use.typed-return")
_CAUGHT_BY = {
    "ZeroDivisionError": "ArithmeticError",
    "IndexError": "LookupError",
    "KeyError": "LookupError",
}


@use("use.direct")
def _direct(place: Place, result: Result) -> None:
    place.see(result.value, cells=result.cells)


@use("use.stored")
def _stored(place: Place, result: Result) -> None:
    value = result.value
    place.see(place.let(value) if value.kind else place.hold(value), cells=result.cells)


@use("use.condition")
def _condition(place: Place, result: Result) -> None:
    with place.block("if $:", result.value) as branch:
        branch.see(Expr("1", kind="int"), cells=result.cells)
    with place.block("else:") as branch:
        branch.see(Expr("0", kind="int"), cells=result.cells)


@use("use.element")
def _element(place: Place, result: Result) -> None:
    place.see("[$]", printable(result.value), cells=result.cells)


@use("use.return")
def _returned(place: Place, result: Result) -> None:
    assert place.frame
    place.frame.result = result


@use("use.typed-return")
def _returned_typed(place: Place, result: Result) -> None:
    kind = KINDS.get(str(result.value.kind))
    _returned(place, replace(result, annotation=kind.annotation if kind else ""))


def _handler(place: Place, raises: str) -> None:
    caught = place.pick(raises, raises, _CAUGHT_BY.get(raises, "Exception"))
    with place.block(f"except {caught}:") as handler:
        handler.see('"caught"')


def _operate(operation: Operation, place: Place) -> None:
    value = place.apply(operation, place.program.dialect.max_weight)
    routes = dict.fromkeys(operand.route for operand in value.operands) or {"": None}
    is_certain = not operation.is_lazy or len(routes) == 1
    cells = tuple(Cell(operation.name, each if is_certain else "", place.scope) for each in routes)
    if operation.raises:
        with place.block("try:") as body:
            body.see(value, cells=cells)
        _handler(place, operation.raises)
        return
    uses = [each for each in place.program.drawn("use") if place.is_last or each not in _RETURNING]
    name = place.dice.pick(uses or ["use.direct"]) if place.observes else "use.stored"
    USES[name](place, Result(value, cells))


def _change(kind: str, name: str, place: Place) -> None:
    """Changes a container, often through another name for it, and then observes all of it."""
    rows = {f"{kind}.{row[0]}": row for row in CHANGES[kind]}
    drawn = [each.removeprefix("change.") for each in place.program.drawn("change")]
    others = [each for each in drawn if each in rows]
    names = [name, *(place.dice.pick(others) for _ in range(place.dice.pick((0, 0, 1, 2))))]
    is_static = any(_NEEDS_STATIC_TYPE.search(rows[each][1]) for each in names)
    target = place.reach(kind, STORED) if not is_static and place.dice.chance(0.6) else None
    if target is None or target.operands:
        full = f"full_{kind}" if f"full_{kind}" in KINDS and place.dice.chance(0.7) else kind
        made = target or (place.literal(full) if is_static else place.fresh(full))
        target = place.let(replace(made, kind=kind)).expr
    for _, spelling, raises in map(rows.__getitem__, names):
        alias = place.carry(target) if not is_static and place.dice.chance(0.5) else target
        # An operator in place assigns to its left side, which must then be a name of its own.
        is_assigned = spelling.startswith("{0} ")
        text = (
            place.hold(alias)
            if is_assigned or alias.operands or "(" in alias.spelling
            else alias.spelling
        )
        line = place.expr(spelling.format(text))
        is_shown = ".pop" in spelling or spelling.endswith("setdefault($str, $int)")
        write = Place.see if is_shown else Place.say
        if raises:
            with place.block("try:") as body:
                write(body, "$", line)
            _handler(place, raises)
        else:
            write(place, "$", line)
    place.see(target)


for _operation in ALL_OPERATIONS:
    _name, _module = _operation.name, module_of(_operation.spelling)
    declare(
        _name, "operation", family=_operation.family, rare=_name in REFUSED_TODAY, module=_module
    )
    STEPS[_name] = partial(_operate, _operation)

for _kind, _rows in CHANGES.items():
    for _row in _rows:
        _name = f"change.{_kind}.{_row[0]}"
        declare(_name, "change", family=_kind, rare=_name in REFUSED_TODAY)
        STEPS[_name] = partial(_change, _kind, f"{_kind}.{_row[0]}")
