"""Builds one program's tree from its swarm of features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

from nilpy_smith.dice import Dice
from nilpy_smith.features import FEATURES
from nilpy_smith.kinds import KINDS
from nilpy_smith.names import Names
from nilpy_smith.operations import OPERAND, OPERATIONS, Operation
from nilpy_smith.place import Place
from nilpy_smith.profiles import Profile
from nilpy_smith.routes import ROUTES
from nilpy_smith.scenario import Expansion
from nilpy_smith.scopes import MODULE_LEVEL_SCOPES, SCOPES
from nilpy_smith.template import SCENARIOS
from nilpy_smith.tree import ATOM, SLOT, Expr, Observe, Perform, Routine, Statement, precedence
from nilpy_smith.uses import RETURNING_USES, USES, Cell, Result

_EXTREME_SHARE = 0.4
_VARIABLE_SHARE = 0.25
_NESTED_SHARE = 0.12


class Builder:
    def __init__(self, dice: Dice, profile: Profile, features: Sequence[str]) -> None:
        self.dice = dice
        self.profile = profile
        self.names = Names(dice, features)
        self.definitions: list[Statement] = []
        self.cells: dict[str, tuple[Cell, ...]] = {}
        self.reusable: dict[str, dict[str, str]] = {}
        """The names that a `reused` template gave its definitions, by template."""
        self.nests = "scope.nested" in features
        self._features = features
        self._operations = [OPERATIONS[name] for name in self.drawn("operation")]

    def drawn(self, *groups: str) -> list[str]:
        return [name for name in self._features if FEATURES[name].group in groups]

    def program(self, size: int) -> tuple[Statement, ...]:
        scopes = self.drawn("scope") or ["scope.def"]
        steps = list(islice(cycle(self.drawn("operation", "scenario")), size))
        entry = Place("scope.module")
        for group in self._groups(steps):
            SCOPES[self.dice.pick(scopes)](self, entry, partial(self._fill, group))
        if any(scope in MODULE_LEVEL_SCOPES for scope in scopes):
            return (*self.definitions, *entry.statements)
        main = Routine("main", (), tuple(entry.statements))
        return (*self.definitions, main, Perform(Expr("main()")))

    def _groups(self, steps: list[str]) -> Iterator[list[str]]:
        while steps:
            count = self.dice.between(1, 3)
            yield steps[:count]
            steps = steps[count:]

    def _fill(self, steps: list[str], place: Place) -> Result | None:
        # Under v1 a function returns its checksum or a value, so it cannot observe and return.
        may_return = place.frame is not None and not (self.profile.annotates_all and steps[1:])
        for step in steps[:-1]:
            self._step(place, step, may_return=False)
        return self._step(place, steps[-1], may_return=may_return)

    def _step(self, place: Place, name: str, *, may_return: bool) -> Result | None:
        if name in SCENARIOS:
            Expansion(self, SCENARIOS[name]).into(place)
            return None
        operation = OPERATIONS[name]
        value = self._apply(place, operation, self.profile.max_weight)
        routes = dict.fromkeys(operand.route for operand in value.operands)
        certain = not operation.lazy or len(routes) == 1
        cells = tuple(Cell(name, route if certain else "", place.scope) for route in routes)
        uses = [use for use in self.drawn("use") if may_return or use not in RETURNING_USES]
        return USES[self.dice.pick(uses or ["use.direct"])](self, place, Result(value, cells))

    def aside(self, place: Place) -> None:
        """Sometimes puts an operation in the middle of a scenario."""
        if self._operations and self.dice.chance(0.5):
            self._step(place, self.dice.pick(self._operations).name, may_return=False)

    def _apply(self, place: Place, operation: Operation, weight: int) -> Expr:
        share = (weight - operation.growth) // len(operation.operands)
        # pxx refuses most operations written before a `.` or `[`, so none is put there.
        demands = precedence(operation.spelling)[1]
        operands = tuple(
            self.operand(place, kind, share, may_nest=demand < ATOM)
            for kind, demand in zip(operation.operands, demands, strict=True)
        )
        total = operation.growth + sum(operand.weight for operand in operands)
        return Expr(operation.spelling, operands, operation.result, total)

    def operand(self, place: Place, kind: str, weight: int, *, may_nest: bool = True) -> Expr:
        """A value of this kind: an earlier result, a further operation, or a carried literal."""
        earlier = [each for each in place.variables if each.kind == kind and each.weight <= weight]
        if earlier and self.dice.chance(_VARIABLE_SHARE):
            return self.dice.pick(earlier)
        if may_nest and self.dice.chance(_NESTED_SHARE):
            fitting = [
                operation
                for operation in self._operations
                if operation.result == kind
                and ".bit-" not in operation.name
                and len(operation.operands) + operation.growth <= weight
            ]
            if fitting:
                return self._apply(place, self.dice.pick(fitting), weight - 1)
        return self.carry(place, self.literal(kind))

    def carry(self, place: Place, value: Expr) -> Expr:
        route = self.dice.pick(self.drawn("route") or ["route.literal"])
        carried = ROUTES[route](self, place, value)
        if carried is None:
            carried, route = value, "route.literal"
        return replace(carried, kind=value.kind, route=route)

    def literal(self, name: str) -> Expr:
        kind = KINDS[name]
        extremes = [each for feature in self._features for each in kind.extremes.get(feature, ())]
        use_extreme = extremes and self.dice.chance(_EXTREME_SHARE)
        spelling = self.dice.pick(extremes if use_extreme else kind.literals)
        parts = tuple(self.literal(part) for part in OPERAND.findall(spelling))
        return Expr(OPERAND.sub(SLOT, spelling), parts, name)

    def printable(self, value: Expr) -> Expr:
        return Expr(f"sorted({SLOT})", (value,), "ints") if value.kind == "bag" else value

    def observe(self, place: Place, value: Expr, cells: tuple[Cell, ...]) -> None:
        label = f"o{len(self.cells) + 1}"
        self.cells[label] = cells
        place.statements.append(Observe(label, self.printable(value)))
