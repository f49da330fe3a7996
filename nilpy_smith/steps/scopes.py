"""Scopes: the kinds of place that a program's groups of steps stand in."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nilpy_smith.core.place import Place, declarations
from nilpy_smith.core.program import Frame, Program, Result
from nilpy_smith.core.registry import registrar
from nilpy_smith.core.tree import SLOT, Expr, Line, Perform, Routine, Statement

SCOPES: dict[str, Callable[[Place, Sequence[str]], None]] = {}
scope = registrar(SCOPES, "scope", "int.add")

MODULE_LEVEL_SCOPES = ("scope.module", "scope.block")
_ROOM_FOR_A_STEP = 8
"""Statements. pxx's time goes by the line."""


def _run(place: Place, steps: Sequence[str]) -> None:
    program = place.program
    # Under v1 a function returns its checksum or a value, so it cannot observe and return.
    may_return = place.frame is not None and not (program.dialect.is_first and steps[1:])
    for left, step in zip(reversed(range(len(steps))), steps, strict=True):
        program.room = _ROOM_FOR_A_STEP
        place.variables[:0] = [each for each in program.globals if each not in place.variables]
        place.but(is_last=may_return and not left).run(step)


@scope("scope.module")
def _module(entry: Place, steps: Sequence[str]) -> None:
    _run(entry, steps)


@scope("scope.block")
def _block(entry: Place, steps: Sequence[str]) -> None:
    header = entry.pick("if 1 < 2:", f"for {entry.name('i')} in range(1):")
    with entry.block(header, scope="scope.block", depth=entry.depth) as body:
        _run(body, steps)


def _function(
    place: Place, steps: Sequence[str], receiver: tuple[str, ...] = ()
) -> tuple[Statement, Expr, Result | None]:
    """A definition that holds the steps, a call of it by its bare name, and what it returns."""
    _run(place, steps)
    frame, name = place.frame, place.name("f")
    assert frame
    if not place.statements and not frame.result:
        place.but(step=steps[0]).mark()
    parameters, body = (*receiver, *frame.parameters), (*declarations(frame), *place.statements)
    call = Expr(f"{name}({', '.join(SLOT * len(frame.arguments))})", tuple(frame.arguments))
    if not (result := frame.result):
        return Routine(name, parameters, body), call, None
    returns = result.annotation and f" -> {result.annotation}"
    header = f"def {name}({', '.join(parameters)}){returns}:"
    definition = Line(header, body=(*body, Line("return $", (result.value,))))
    return definition, replace(call, kind=result.value.kind), result


def _inside(entry: Place, name: str, *, fewer_parameters: int = 0) -> Place:
    room = entry.program.dialect.max_parameters - fewer_parameters
    return Place(entry.program, name, frame=Frame(room))


def _call(place: Place, call: Expr, result: Result | None) -> None:
    if result:
        place.see(call, cells=result.cells)
    else:
        place.add(Perform(call))


@scope("scope.def")
def _def(entry: Place, steps: Sequence[str]) -> None:
    definition, call, result = _function(_inside(entry, "scope.def"), steps)
    entry.program.definitions.append(definition)
    _call(entry, call, result)


@scope("scope.method")
def _method(entry: Place, steps: Sequence[str]) -> None:
    inside = _inside(entry, "scope.method", fewer_parameters=1)
    definition, call, result = _function(inside, steps, ("self",))
    owner = entry.name("C")
    entry.program.definitions.append(Line(f"class {owner}:", body=(definition,)))
    _call(entry, replace(call, spelling=f"{owner}().{call.spelling}"), result)


@scope("scope.nested")
def _nested(entry: Place, steps: Sequence[str]) -> None:
    """The first step may stand in the outer function, and leave variables to capture."""
    outer, inner = _inside(entry, "scope.def", fewer_parameters=99), _inside(entry, "scope.nested")
    assert inner.frame and outer.frame
    if steps[1:] and entry.dice.chance(0.5):
        outer.program.room = _ROOM_FOR_A_STEP
        outer.run(steps[0])
        steps, inner.variables = steps[1:], [*outer.variables]
    inner.frame.enclosing = outer.statements
    definition, call, result = _function(inner, steps)
    outer.add(definition)
    _call(outer, call, result)
    name = entry.name("f")
    body = (*declarations(outer.frame), *outer.statements)
    entry.program.definitions.append(Routine(name, (), body))
    entry.add(Perform(Expr(f"{name}()")))


def build(program: Program, steps: Sequence[str]) -> tuple[list[Statement], list[Statement]]:
    """The definitions, and the statements that run."""
    scopes = program.drawn("scope") or ["scope.def"]
    entry = Place(program)
    while steps:
        count = program.dice.between(1, 4)
        SCOPES[program.dice.pick(scopes)](entry, steps[:count])
        steps = steps[count:]
    definitions = [*program.definitions, *program.late_definitions]
    if any(each in MODULE_LEVEL_SCOPES for each in scopes):
        return definitions, entry.statements
    return definitions, [Routine("main", (), tuple(entry.statements)), Perform(Expr("main()"))]
