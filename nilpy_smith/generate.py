"""Recipe -> program."""

from dataclasses import dataclass

from nilpy_smith import swarm
from nilpy_smith.builder import Builder
from nilpy_smith.dice import Dice
from nilpy_smith.features import FEATURES
from nilpy_smith.profiles import PROFILES
from nilpy_smith.recipe import MAX_SIZE, VERSION, Recipe
from nilpy_smith.render import Renderer
from nilpy_smith.tree import Statement
from nilpy_smith.uses import Cell

_IMPORTS = {"math.": "import math\n", "@dataclass": "from dataclasses import dataclass\n"}


@dataclass(frozen=True)
class Generated:
    recipe: Recipe
    features: tuple[str, ...]
    statements: tuple[Statement, ...]
    cells: dict[str, tuple[Cell, ...]]
    """What each observation tries, by its label."""

    def source(self, *, trace: bool = False) -> str:
        profile = PROFILES[self.recipe.profile]
        form = profile.trace if trace else profile.checksum
        renderer = Renderer(form, Dice(f"spelling {self.recipe.seed}"), self.features)
        body = "".join(line + "\n" for line in renderer.lines(self.statements))
        header = f"# nilpy_smith version {VERSION}: {self.recipe.command(trace=trace)}\n"
        imports = "".join(line for sign, line in _IMPORTS.items() if sign in body)
        return header + imports + form.prelude + body + form.ending


def generate(recipe: Recipe) -> Generated:
    """Raises ValueError if the recipe asks for what its profile does not have."""
    profile = PROFILES[recipe.profile]
    if not 1 <= recipe.size <= MAX_SIZE:
        raise ValueError(f"the size must be from 1 to {MAX_SIZE}")
    features = recipe.features or swarm.draw(Dice(f"swarm {recipe.seed}"), profile, recipe.size)
    if strangers := set(features) - profile.names:
        raise ValueError(f"profile {recipe.profile} has no feature {min(strangers)!r}")
    if not any(FEATURES[name].group in ("operation", "scenario") for name in features):
        raise ValueError("the features must include an operation or a scenario")
    builder = Builder(Dice(f"program {recipe.seed}"), profile, features)
    return Generated(recipe, features, builder.program(recipe.size), builder.cells)
