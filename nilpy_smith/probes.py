"""The smallest recipe that shows one feature."""

from nilpy_smith.features import Feature
from nilpy_smith.recipe import Recipe

_COMPANIONS = {"iterable": ("loops.for-each",), "operation": (), "scenario": ()}


def probe_recipe(feature: Feature, profile: str) -> Recipe:
    companions = [*_COMPANIONS.get(feature.group, ("int.add",))]
    if feature.name == "route.closure":
        companions.append("scope.nested")
    if feature.group == "name":
        companions.append("route.local")
    return Recipe(0, profile, 1, (feature.name, *companions))
