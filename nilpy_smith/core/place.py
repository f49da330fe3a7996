"""Where the next statement goes, what it can see from there, and what it may do.

A construct says `place.say(f"{x} = $int")`. The place fills `$int` with any expression of that
kind that the swarm and the variables in scope allow, and fills a block with any statements.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from nilpy_smith.core.program import Cell, Frame, Program, Variable
from nilpy_smith.core.registry import DECLARED, option, registrar
from nilpy_smith.core.tree import ATOM, NUMBER, SLOT, Expr, Line, Observe, Statement, precedence
from nilpy_smith.core.types import (
    CALL,
    ITERATOR,
    OPAQUE,
    RETURNED,
    STORED,
    TOP_LEVEL,
    Access,
    Class,
    Type,
    accesses,
)
from nilpy_smith.dice import Dice
from nilpy_smith.tables.kinds import CLAMPS, KINDS, UNIONS, VALUE_KINDS
from nilpy_smith.tables.rows import HOLE, Operation

STEPS: dict[str, Callable[[Place], None]] = {}
ROUTES: dict[str, Callable[[Place, Expr], Expr | None]] = {}
FORMS: dict[str, Callable[[Place, str, int], Expr | None]] = {}
"""Expressions that can give more than one kind. Each is told the kind and the greatest weight."""
HOOKS: dict[str, Callable[..., Expr]] = {}
"""What the grammar supplies: how to make a value of each rich type, and how to call one."""

statement = registrar(STEPS, "statement")
"""Can stand anywhere."""
scenario = registrar(STEPS, "scenario")
"""Can stand wherever it may call functions and observe."""

ANY_RECEIVER = option("syntax.any-receiver", "str.upper str.add", rare=True)
DEF_IN_BLOCK = option("syntax.def-in-block", "scope.block callables.call callee.nested", rare=True)

_VARIABLE_SHARE, _COMPOUND_SHARE, _EXTREME_SHARE, _EXIT_SHARE = 0.45, 0.35, 0.25, 0.4
_CARRIED_SHARE = 0.25
_EXPRESSION_DEPTH = 2
_OVERDRAFT = 6
"""An expression adds few lines, so it may still grow when no statement may be added."""
_LONGEST_PATH = 3
_FEW_RUNS, _MOST_RUNS = 4, 16

Operand = Expr | Variable


def is_printable(kind: Type) -> bool:
    return isinstance(kind, str) and kind not in (ITERATOR, OPAQUE)


def _fits(kind: Type, wanted: Type) -> bool:
    if isinstance(kind, Class):
        return kind.descends_from(wanted)
    return kind == wanted or (isinstance(wanted, str) and kind in UNIONS.get(wanted, ()))


def _can_grow(kind: Type) -> bool:
    return is_printable(kind) and kind not in ("bool", "none")


def _weight_of(access: Access) -> int:
    return RETURNED if access.level >= 0 and _can_grow(access.kind) else STORED


@dataclass
class Place:
    program: Program
    scope: str = "scope.module"
    step: str = ""
    statements: list[Statement] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    frame: Frame | None = None
    level: int = TOP_LEVEL
    depth: int = 3
    """How many more blocks may nest here. Likewise `fuel`, for expressions."""
    fuel: int = _EXPRESSION_DEPTH
    runs: int = 1
    """Roughly how often the loops of this function run the statements."""
    is_repeated: bool = False
    is_in_block: bool = False
    is_inline: bool = False
    """In a lambda or comprehension, whose variables no statement can see."""
    is_early: bool = False
    """Evaluated while the module's definitions run."""
    is_last: bool = False
    """The step that may hand its value to its function to return."""
    observes: bool = True
    exits: tuple[str, ...] = ()
    """The jumps that are valid here, such as `break` or a `raise` that will be caught."""
    result: Type = ""
    """What a `return` here must give, if there may be one. Likewise `yields`."""
    yields: Type = ""

    # Drawing

    @property
    def dice(self) -> Dice:
        return self.program.dice

    def pick(self, *choices: str) -> str:
        return self.dice.pick(choices)

    def wants(self, feature: str, share: float = 0.5) -> bool:
        """Always at the first chance, so that a feature in the swarm shows in the program."""
        if feature not in self.program.features:
            return False
        is_first = feature not in self.program.shown
        self.program.shown.add(feature)
        return is_first or self.dice.chance(share)

    def choose(self, group: str, default: str) -> str:
        return self.dice.pick(self.program.drawn(group) or [default])

    def name(self, hint: str) -> str:
        return self.program.names.fresh(hint)

    def plain_kind(self) -> str:
        return self.dice.pick(self.program.kinds)

    @property
    def has_room(self) -> bool:
        return self.program.room > 0

    @property
    def may_loop(self) -> bool:
        return self.runs <= (_MOST_RUNS if self.level == TOP_LEVEL else _FEW_RUNS)

    def may_call(self, level: int) -> bool:
        return level < self.level and (level <= 0 or self.runs <= _FEW_RUNS)

    # Other places

    def but(self, **changes: Any) -> Place:
        other = object.__new__(Place)
        other.__dict__ = self.__dict__ | changes
        return other

    def top(self) -> Place:
        """Module level, among the definitions."""
        program = self.program
        observes = not program.has_modules
        return Place(
            program,
            self.scope,
            self.step,
            program.definitions,
            [*program.globals],
            level=self.level,
            depth=self.depth,
            is_early=True,
            is_repeated=True,
            observes=observes,
        )

    def here_or_top(self) -> Place:
        """Here, if a def can stand here."""
        if self.is_inline or self.is_early or self.program.dialect.is_first:
            return self.top()
        return self if not self.is_in_block or self.wants(DEF_IN_BLOCK) else self.top()

    def seeing(self, variables: Sequence[Variable]) -> list[Variable]:
        names = {each.name for each in variables}
        return [*(each for each in self.variables if each.name not in names), *variables]

    def inline(self, variables: Sequence[Variable], level: int) -> Place:
        """The inside of a lambda or comprehension."""
        self.program.room -= 1
        seen = self.seeing(variables)
        return self.but(variables=seen, level=level, is_inline=True, is_repeated=True)

    @contextmanager
    def block(self, header: str, *operands: Operand, **changes: Any) -> Iterator[Place]:
        """What the block binds is not seen after it, as it may not have run."""
        head = self.expr(header, *operands)
        own = {"statements": [], "variables": [*self.variables], "depth": self.depth - 1}
        inner = self.but(**own | {"is_in_block": True, "is_last": False} | changes)
        yield inner
        self.add(Line(head.spelling, head.operands, tuple(inner.statements or [Line("pass")])))

    @contextmanager
    def define(
        self, header: str, *operands: Operand, parameters: Iterable[Variable] = (), **changes: Any
    ) -> Iterator[Place]:
        """A def. Unless told its level, it is one that only the code here calls."""
        frame = Frame(enclosing=self.statements if self.frame else None)
        fresh = {
            "frame": frame,
            "variables": self.seeing([replace(each, home=frame) for each in parameters]),
            "level": max(self.level - 1, 0),
            "runs": 1,
            "fuel": _EXPRESSION_DEPTH,
            "is_repeated": True,
            "is_in_block": False,
            "is_early": False,
            "observes": self.observes and not self.program.dialect.is_first,
            "exits": (),
            "result": "",
            "yields": "",
        }
        with self.block(header, *operands, **fresh | changes) as body:
            yield body
            body.statements[:0] = declarations(frame)

    # Statements

    def add(self, line: Statement) -> None:
        self.program.room -= 1
        self.statements.append(line)

    def say(self, spelling: str, *operands: Operand) -> None:
        line = self.expr(spelling, *operands)
        self.add(Line(line.spelling, line.operands))

    def hold(self, value: Operand | str, *operands: Operand) -> str:
        """Puts a value in a new variable that no other construct will touch."""
        held = self.expr(value, *operands) if isinstance(value, str) else value
        self.say(f"{(name := self.name('v'))} = $", held)
        return name

    def let(self, value: Expr, annotation: str = "") -> Variable:
        """Puts a value in a new variable that all later code may use."""
        name = self.name("v")
        self.say(f"{name}{annotation} = $", value)
        return self.bind(name, value.kind, value.weight)

    def bind(self, name: str, kind: Type, weight: int = STORED, *, fixed: bool = False) -> Variable:
        variable = Variable(name, kind, max(weight, STORED), self.frame, fixed)
        self.variables.append(variable)
        return variable

    def assigns(self, variable: Variable) -> None:
        if self.frame and variable.home is not self.frame:
            self.frame.declarations[variable.name] = "nonlocal" if variable.home else "global"

    def see(self, value: Operand | str, *operands: Operand, cells: tuple[Cell, ...] = ()) -> None:
        """Where nothing can be observed, a call is still made."""
        shown = self.expr(value, *operands) if isinstance(value, str) else self.expr(SLOT, value)
        if self.observes:
            label = f"o{len(self.program.cells) + 1}"
            self.program.cells[label] = cells or (Cell(self.step, "", self.scope),)
            self.add(Observe(label, printable(shown)))
        elif shown.operands:
            self.hold(shown)

    def mark(self) -> None:
        """Shows that control came here."""
        self.see(Expr(str(len(self.program.cells)), kind="int"))

    def run(self, step: str) -> None:
        STEPS[step](self.but(step=step))

    def fill(self, least: int = 0, most: int = 2) -> None:
        """Adds any statements of the swarm, and perhaps a way out."""
        steps = self.program.drawn("statement", "statement", "operation", "change", "expression")
        if self.observes and self.level > 1 and self.runs <= _FEW_RUNS and self.depth > 0:
            steps += self.program.drawn("scenario")
        # The construct that owns this block is likely to nest in itself.
        if DECLARED[self.step].group == "statement":
            steps += [self.step] * 2
        exit_at = self.dice.between(0, 1) if self.dice.chance(_EXIT_SHARE) else -1
        for at in range(2):
            if at == exit_at:
                self.leave()
            for _ in range(0 if at else self.dice.between(least, most)):
                if steps and self.has_room and self.depth >= 0:
                    self.run(self.dice.pick(steps))

    def leave(self) -> None:
        """Under a condition: breaks, continues, returns, raises or yields."""
        ways = [*self.exits, *["return $"] * bool(self.result), *["yield $"] * bool(self.yields)]
        if ways:
            way = self.dice.pick(ways)
            with self.block("if $:", self.condition()) as branch:
                if way == "return $":
                    branch.say(way, branch.value(self.result, RETURNED))
                elif way == "yield $":
                    branch.say(way, branch.value(self.yields))
                else:
                    branch.say(way)

    # Expressions

    def condition(self) -> Expr:
        """Often on the newest int, such as a loop's, so that it goes both ways."""
        numbers = [each for each in self.variables if each.kind == "int"]
        if numbers and self.dice.chance(0.6):
            return self.expr(f"{numbers[-1]} {self.pick('==', '>', '<', '!=', '>=')} $small")
        is_test = self.program.dialect.is_first or self.dice.chance(0.6)
        return self.value("bool" if is_test else self.plain_kind(), RETURNED)

    def expr(
        self, spelling: str, *operands: Operand, kind: Type = "", weight: int = STORED
    ) -> Expr:
        """Each `$kind` gets a value that is light enough to be stored."""
        given = (each.expr if isinstance(each, Variable) else each for each in operands)
        if spelling == SLOT and not kind:
            return next(given)
        holes = HOLE.findall(spelling)
        if not any(holes):
            return Expr(spelling, tuple(given), kind, weight)
        slots = HOLE.sub(SLOT, spelling)
        filled = tuple(
            self.value(hole, is_receiver=demand == ATOM) if hole else next(given)
            for hole, demand in zip(holes, precedence(slots)[1], strict=True)
        )
        return filled[0] if slots == SLOT and not kind else Expr(slots, filled, kind, weight)

    def literal(self, name: str) -> Expr:
        if name in UNIONS:
            return self.literal(self.dice.pick(UNIONS[name]))
        kind = KINDS[name]
        wanted = [each for each in kind.extremes if self.wants(each, _EXTREME_SHARE)]
        spelling = self.dice.pick(kind.extremes[wanted[0]] if wanted else kind.literals)
        if SLOT not in spelling:
            return Expr(spelling, (), name, is_constant=True)
        parts = tuple(map(self.literal, HOLE.findall(spelling)))
        return Expr(HOLE.sub(SLOT, spelling), parts, name, is_constant=True)

    def fresh(self, kind: str) -> Expr:
        """A value that nothing else refers to."""
        literal = self.literal(kind)
        # An operation is tried on every route. Elsewhere routes would be most of a program.
        is_carried = DECLARED[self.step].group == "operation" or self.dice.chance(_CARRIED_SHARE)
        return self.carry(literal) if is_carried else literal

    def carry(self, operand: Operand) -> Expr:
        """The same value, by way of one of the swarm's routes."""
        value = operand.expr if isinstance(operand, Variable) else operand
        route = self.choose("route", "route.literal")
        is_stuck = self.is_early or (self.is_inline and not value.is_constant)
        is_stuck |= self.program.dialect.is_first and value.kind not in KINDS
        room = self.program.room
        carried = None if is_stuck else ROUTES[route](self, value)
        self.program.room = room - bool(carried and carried is not value)
        if carried is None:
            carried, route = value, "route.literal"
        return Expr(
            carried.spelling, carried.operands, value.kind, value.weight, route, carried.is_constant
        )

    def value(self, kind: Type, weight: int = STORED, *, is_receiver: bool = False) -> Expr:
        """Any expression of this type and at most this weight."""
        if kind == "iterable":
            return HOOKS["iterable"](self)
        if kind in KINDS and kind not in VALUE_KINDS:
            return self.fresh(str(kind))
        if not _can_grow(kind):
            weight = self.program.dialect.max_weight
        inner = self.but(fuel=self.fuel - 1)
        if self.dice.chance(_VARIABLE_SHARE) and (found := inner.reach(kind, weight)):
            return found
        if not isinstance(kind, str) or kind == ITERATOR:
            maker = ITERATOR if kind == ITERATOR else type(kind).__name__
            return self.carry(HOOKS[maker](inner, kind))
        if kind in UNIONS:
            member = self.value(self.dice.pick(UNIONS[kind]), weight, is_receiver=is_receiver)
            return replace(member, kind=kind, weight=min(member.weight, weight))
        if self.fuel > 0 and self.program.room > -_OVERDRAFT and self.dice.chance(_COMPOUND_SHARE):
            made = inner.compound(kind, weight)
            if made and (not is_receiver or is_bare(made) or self.wants(ANY_RECEIVER)):
                return made
        return self.fresh(kind)

    def compound(self, kind: str, weight: int) -> Expr | None:
        """An operation or another form of expression. One that is too heavy is clamped."""
        may_clamp = kind == "int" if self.program.dialect.is_first else kind in CLAMPS
        most = self.program.dialect.max_weight if may_clamp else weight
        rows = [
            each
            for each in self.program.operations
            if each.result == kind and len(each.operands) + each.growth <= most
        ]
        forms = self.program.drawn("expression")
        if rows and self.dice.chance(0.6):
            made: Expr | None = self.apply(self.dice.pick(rows), most)
        elif forms and self.dice.chance(0.7):
            made = FORMS[self.dice.pick(forms)](self, kind, most)
        else:
            made = self.reach(kind, most)
        if not made or made.weight <= weight:
            return made
        if not may_clamp or not (CLAMPS[kind].startswith("$ ") or is_bare(made)):
            return None
        return Expr(CLAMPS[kind], (made,), kind, min(weight, STORED))

    def apply(self, operation: Operation, weight: int) -> Expr:
        share = (weight - operation.growth) // max(len(operation.operands), 1)
        demands = precedence(operation.spelling)[1]
        operands = tuple(
            self.value(kind, share, is_receiver=demand == ATOM)
            for kind, demand in zip(operation.operands, demands, strict=True)
        )
        total = operation.growth + sum(each.weight for each in operands)
        kind = operation.result
        return Expr(operation.spelling, operands, kind, total if _can_grow(kind) else 1)

    # Paths: from a variable, through items, members and calls

    def usable(self, kind: Type) -> list[Access]:
        return [each for each in accesses(kind) if each.level < 0 or self.may_call(each.level)]

    def _leads(self, kind: Type, held: int, wanted: Type, weight: int, length: int) -> bool:
        if _fits(kind, wanted):
            return held <= weight
        return length > 0 and any(
            self._leads(each.kind, _weight_of(each), wanted, weight, length - 1)
            for each in self.usable(kind)
        )

    def reach(self, wanted: Type, weight: int) -> Expr | None:
        length = _LONGEST_PATH if self.fuel >= 0 and self.has_room else 0
        starts = [
            each
            for each in self.variables
            if self._leads(each.kind, each.weight, wanted, weight, length)
        ]
        if not starts:
            return None
        value = self.dice.pick(starts + starts[-2:]).expr
        while not _fits(value.kind, wanted):
            length -= 1
            ways = [
                each
                for each in self.usable(value.kind)
                if self._leads(each.kind, _weight_of(each), wanted, weight, length)
            ]
            value = self.follow(value, self.dice.pick(ways))
        return value if value.kind == wanted else replace(value, kind=wanted)

    def follow(self, subject: Expr, access: Access) -> Expr:
        inner = self.but(fuel=self.fuel - 1)
        if access.spelling == CALL:
            return replace(HOOKS[CALL](inner, subject), weight=_weight_of(access))
        operands = [*map(inner.value, access.others)]
        operands.insert(access.subject_at, subject)
        return Expr(access.spelling, tuple(operands), access.kind, _weight_of(access))


def is_bare(value: Expr) -> bool:
    """Whether `.x` or `[0]` can follow it without parentheses, after which pxx refuses most."""
    return precedence(value.spelling)[0] > NUMBER


def printable(value: Expr) -> Expr:
    return Expr("sorted($)", (value,), "ints") if value.kind == "bag" else value


def declarations(frame: Frame) -> list[Statement]:
    return [Line(f"{word} {name}") for name, word in frame.declarations.items()]
