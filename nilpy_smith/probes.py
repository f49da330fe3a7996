"""The smallest recipe that shows one feature."""

from nilpy_smith.core.registry import STEP_GROUPS, Feature
from nilpy_smith.features import FEATURES
from nilpy_smith.recipe import Recipe


def probe_recipe(feature: Feature, profile: str) -> Recipe:
    features = (feature.name, *feature.needs)
    size = sum(FEATURES[name].group in STEP_GROUPS for name in features)
    if feature.group == "import":
        return Recipe(0, profile, 3, features, modules=2)
    return Recipe(0, profile, size, features)
