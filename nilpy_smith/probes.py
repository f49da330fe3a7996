"""The smallest recipe that shows one feature."""

from nilpy_smith.core.registry import STEP_GROUPS, Feature
from nilpy_smith.features import FEATURES
from nilpy_smith.generate import generate
from nilpy_smith.recipe import Recipe

_BY_CHANCE = ("option", "binding", "class", "type", "value", "part")
"""Whether these show depends on what else the seed draws."""
_SEEDS = 200


def probe_recipe(feature: Feature, profile: str) -> Recipe:
    features = (feature.name, *feature.needs)
    size = sum(FEATURES[name].group in STEP_GROUPS for name in features)
    if feature.group == "import":
        return Recipe(0, profile, 3, features, modules=2)
    recipes = (Recipe(seed, profile, size, features) for seed in range(_SEEDS))
    if feature.group not in _BY_CHANCE:
        return next(recipes)
    return next(each for each in recipes if feature.name in generate(each).asked)
