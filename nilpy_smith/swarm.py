"""Draws the small set of features that one program uses, so a common bug is absent from most."""

from collections.abc import Callable, Sequence

from nilpy_smith.dice import Dice
from nilpy_smith.features import FEATURES, Feature
from nilpy_smith.kinds import KINDS
from nilpy_smith.operations import OPERATIONS
from nilpy_smith.profiles import Profile
from nilpy_smith.scopes import MODULE_LEVEL_SCOPES

Weight = Callable[[str, Sequence[str]], float]
"""How much a feature is wanted, given those drawn so far. Zero rules it out."""

# Module-level code packs badly: a crash in it ends the programs that follow.
_MODULE_LEVEL_SHARE = 0.15
_BOUNDARY_SHARE = 0.5
_OCCASIONAL = {"name": 0.12, "spelling": 0.2}
_SCENARIO_SHARES = (0, 0.25, 0.6)


def _usual_weight(name: str, drawn: Sequence[str]) -> float:
    return 0.05 if FEATURES[name].is_rare else 1


def draw(
    dice: Dice, profile: Profile, size: int, weight: Weight = _usual_weight
) -> tuple[str, ...]:
    drawn: list[str] = []

    def add(group: str, count: int, fits: Callable[[Feature], bool] = bool) -> None:
        names = [each.name for each in profile.features if each.group == group and fits(each)]
        drawn.extend(dice.some(names, count, lambda name: weight(name, drawn)))

    add("route", dice.pick((1, 1, 1, 2, 3)))
    if "route.closure" in drawn:
        add("scope", 1, lambda scope: scope.name == "scope.nested")
    elif dice.chance(_MODULE_LEVEL_SHARE):
        add("scope", 1, lambda scope: scope.name in MODULE_LEVEL_SCOPES)
    else:
        add("scope", dice.between(1, 2), lambda scope: scope.name not in MODULE_LEVEL_SCOPES)
    add("use", dice.between(2, 3))
    add("iterable", 1)
    scenario_share = dice.pick(_SCENARIO_SHARES)
    scenarios = sum(dice.chance(scenario_share) for _ in range(size))
    before = len(drawn)
    add("scenario", scenarios)
    add("operation", size - (len(drawn) - before))
    kinds = [kind for name in drawn if name in OPERATIONS for kind in OPERATIONS[name].operands]
    fitting = {name for kind in kinds or ["int", "str"] for name in KINDS[kind].extremes}
    add("value", dice.chance(_BOUNDARY_SHARE), lambda value: value.name in fitting)
    for group, share in _OCCASIONAL.items():
        add(group, dice.chance(share))
    return tuple(drawn)
