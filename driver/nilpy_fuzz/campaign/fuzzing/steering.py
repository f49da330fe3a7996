"""Which cells have been executed and compared, and steering toward those that have not.

A cell is an operation (whose name gives its operand types), a route and a scope.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from nilpy_fuzz.execution.cache import Learnt
from nilpy_fuzz.ledger.history import Counts
from nilpy_smith import FEATURES, PROFILES, Recipe, swarm
from nilpy_smith.core.program import Cell
from nilpy_smith.core.registry import STEP_GROUPS
from nilpy_smith.dice import Dice
from nilpy_smith.grammar.routes import can_carry
from nilpy_smith.tables.rows import OPERATIONS

Pair = tuple[str, str]
_STEPS, _SWEEP_STEPS = 4, 7
_SWEEP_SHARE = 0.3
_MODULE_SHARE, _MAX_MODULES = 0.12, 3
_RISKS = {"operation": 0.0003, "name": 0.01}
_USUAL_RISK = 0.003
_RISK_OF_RARE = 0.3


def cell_key(cell: Cell) -> str:
    return f"{cell.route.removeprefix('route.')} {cell.scope.removeprefix('scope.')}".strip()


@cache
def valid_pairs(profile: str) -> tuple[Pair, ...]:
    features = PROFILES[profile].features
    routes = [each.name for each in features if each.group == "route"]
    return tuple(
        (each.name, route)
        for each in features
        if each.group == "operation"
        for route in routes
        if any(can_carry(route, kind) for kind in OPERATIONS[each.name].operands)
    )


def pair_counts(cells: Counts) -> Counter[Pair]:
    pairs: Counter[Pair] = Counter()
    for feature, counts in cells.items():
        for key, count in counts.items():
            pairs[feature, "route." + key.rpartition(" ")[0]] += count
    return pairs


@dataclass(frozen=True)
class Reach:
    pairs_reached: int
    pairs_valid: int
    features_missed: tuple[str, ...]


def reach(cells: Counts, profile: str) -> Reach:
    pairs, valid = pair_counts(cells), valid_pairs(profile)
    steps = (each.name for each in PROFILES[profile].features if each.group in STEP_GROUPS)
    missed = tuple(name for name in steps if not cells.get(name))
    return Reach(sum(pairs[pair] > 0 for pair in valid), len(valid), missed)


class Steering:
    """Chooses each program's swarm. The choice is written in its recipe, so it can be replayed."""

    def __init__(self, profile: str, cells: Counts, learnt: Learnt) -> None:
        self._profile = profile
        self._learnt = learnt
        self._reached = pair_counts(cells)
        self._asked: Counter[Pair] = Counter()
        self._routes = sorted({route for _, route in valid_pairs(profile)})

    def note(self, cells: Counts) -> None:
        self._reached.update(pair_counts(cells))

    def _want(self, pair: Pair) -> float:
        """High for a pair never reached, falling if asking for it does not help."""
        if self._reached[pair]:
            return 1 / (1 + self._reached[pair])
        return 300 / (1 + self._asked[pair]) ** 3

    def _refusal_rate(self, name: str) -> float:
        return self._learnt.refusals.get(name, 0) / (self._learnt.attempts.get(name, 0) + 10)

    def _cautions(self, usable: frozenset[str]) -> dict[str, float]:
        """A refusal costs a compile, so a feature that brings more than its peers is drawn less."""
        cautions = {}
        for features in PROFILES[self._profile].groups.values():
            rates = {
                each: self._refusal_rate(each.name) for each in features if each.name in usable
            }
            usual = median(rates.values()) if rates else 0
            for feature, rate in rates.items():
                excess = max(rate - usual, 0)
                cautions[feature.name] = (0.1 if feature.is_rare else 1) / (1 + (excess * 20) ** 2)
        return cautions

    def risk(self, recipe: Recipe) -> float:
        """Roughly, the chance that the compiler refuses it."""
        features = [FEATURES[name] for name in recipe.features]
        return sum(
            _RISK_OF_RARE
            if each.is_rare
            else _RISKS.get(each.group, _USUAL_RISK) + self._refusal_rate(each.name) / len(features)
            for each in features
        )

    def recipes(
        self, seeds: Sequence[int], usable: frozenset[str], *, with_modules: bool = False
    ) -> list[Recipe]:
        base = self._cautions(usable)
        wants: dict[str, dict[str, float]] = {route: {} for route in self._routes}
        for operation, route in valid_pairs(self._profile):
            if operation in usable:
                wants[route][operation] = self._want((operation, route))
        for route in usable.intersection(wants):
            base[route] *= sum(wants[route].values()) + 1
        sweep_share = 0 if self.is_saturated else _SWEEP_SHARE
        module_share = _MODULE_SHARE if with_modules and "import.from" in usable else 0
        recipes = (self._recipe(seed, base, wants, sweep_share, module_share) for seed in seeds)
        # A compile that is refused early costs less.
        return sorted(recipes, key=self.risk, reverse=True)

    @property
    def is_saturated(self) -> bool:
        """Whether nearly every pair has been reached, or asked for in vain."""
        pairs = valid_pairs(self._profile)
        return sum(
            bool(self._reached[each]) or self._asked[each] > 2 for each in pairs
        ) > 0.95 * len(pairs)

    def _recipe(
        self,
        seed: int,
        base: Mapping[str, float],
        wants: dict[str, dict[str, float]],
        sweep_share: float,
        module_share: float,
    ) -> Recipe:
        dice = Dice(f"steering {seed}")
        # Operations alone are seldom refused, so they reach new pairs at the least cost.
        is_sweep = dice.chance(sweep_share)
        layout = Dice(f"layout {seed}")
        has_modules = not is_sweep and layout.chance(module_share)
        modules = layout.between(1, _MAX_MODULES) if has_modules else 0

        def weight(name: str, drawn: Sequence[str]) -> float:
            group = FEATURES[name].group
            if is_sweep and group in STEP_GROUPS and group != "operation":
                return 0
            if drawn and group == "operation" and drawn[0] in wants:
                return base.get(name, 0) * wants[drawn[0]].get(name, 0.01)
            return base.get(name, 0)

        size = _SWEEP_STEPS if is_sweep else _STEPS
        features = swarm.draw(dice, PROFILES[self._profile], size, weight, has_modules=has_modules)
        for name in features:
            if name in wants.get(features[0], ()):
                self._asked[name, features[0]] += 1
                wants[features[0]][name] = self._want((name, features[0]))
        return Recipe(seed, self._profile, size, features, modules)
