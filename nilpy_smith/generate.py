"""Recipe -> program."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice

from nilpy_smith import swarm
from nilpy_smith.core.program import Cell, Program
from nilpy_smith.core.registry import STEP_GROUPS
from nilpy_smith.core.tree import Line, Statement
from nilpy_smith.dice import Dice
from nilpy_smith.features import FEATURES
from nilpy_smith.output.checksum import Form
from nilpy_smith.output.modules import split
from nilpy_smith.output.render import Renderer
from nilpy_smith.profiles import PROFILES
from nilpy_smith.recipe import MAX_MODULES, MAX_SIZE, VERSION, Recipe
from nilpy_smith.steps.scopes import build
from nilpy_smith.tables.library import import_of, imports_for


def _observes(statement: Statement) -> bool:
    return not isinstance(statement, Line) or any(map(_observes, statement.body))


def _with_decorators(definitions: Sequence[Statement]) -> Iterator[list[Statement]]:
    group: list[Statement] = []
    for each in definitions:
        group.append(each)
        # The stubs of an overloaded def go with the def.
        is_stub = [getattr(line, "spelling", "") for line in group[-2:-1]] == ["@overload"]
        if not (is_stub or (isinstance(each, Line) and each.spelling.startswith("@"))):
            yield group
            group = []


@dataclass(frozen=True)
class Generated:
    recipe: Recipe
    features: tuple[str, ...]
    definitions: tuple[Statement, ...]
    statements: tuple[Statement, ...]
    cells: dict[str, tuple[Cell, ...]]
    """What each observation tries, by its label."""
    asked: frozenset[str]
    """The settings that had a chance to show."""

    def source(self, *, trace: bool = False) -> str:
        """The main file."""
        profile = PROFILES[self.recipe.profile]
        form = profile.trace if trace else profile.checksum
        own_imports, body, _ = self._files(form)
        header = f"# nilpy_smith version {VERSION}: {self.recipe.command(trace=trace)}\n"
        probed = (FEATURES[name] for name in self.features if FEATURES[name].group == "library")
        # pxx refuses a library's import after that of a module of the program.
        imports = imports_for(body) + "".join(import_of(each.module) + "\n" for each in probed)
        return header + imports + own_imports + form.prelude + body + form.ending

    @cached_property
    def modules(self) -> dict[str, str]:
        """The other files, by relative path. They observe nothing, so they suit both forms."""
        if not self.recipe.modules:
            return {}
        _, _, modules = self._files(PROFILES[self.recipe.profile].trace)
        return {path: imports_for(text) + text for path, text in modules.items()}

    def _files(self, form: Form) -> tuple[str, str, dict[str, str]]:
        def text(statements: Sequence[Statement], part: object) -> str:
            renderer = Renderer(form, Dice(f"spelling {self.recipe.seed} {part}"), self.features)
            return "".join(line + "\n" for line in renderer.lines(statements))

        if not self.recipe.modules:
            return "", text((*self.definitions, *self.statements), ""), {}
        definitions = [
            (text(group, at), any(map(_observes, group)))
            for at, group in enumerate(_with_decorators(self.definitions))
        ]
        dice = Dice(f"modules {self.recipe.seed}")
        return split(
            definitions, text(self.statements, ""), self.recipe.modules, dice, self.features
        )


def generate(recipe: Recipe) -> Generated:
    """Raises ValueError if the recipe asks for what its profile does not have."""
    profile = PROFILES[recipe.profile]
    if not 1 <= recipe.size <= MAX_SIZE:
        raise ValueError(f"the size must be from 1 to {MAX_SIZE}")
    if not 0 <= recipe.modules <= MAX_MODULES:
        raise ValueError(f"the number of modules must be from 0 to {MAX_MODULES}")
    if recipe.modules and "import.from" not in profile.names:
        raise ValueError(f"profile {recipe.profile} has no modules")
    features = recipe.features or swarm.draw(
        Dice(f"swarm {recipe.seed}"), profile, recipe.size, has_modules=recipe.modules > 0
    )
    if strangers := set(features) - profile.names:
        raise ValueError(f"profile {recipe.profile} has no feature {min(strangers)!r}")
    steps = [name for name in features if FEATURES[name].group in STEP_GROUPS]
    if not steps:
        raise ValueError("the features must include a step, such as an operation or a statement")
    dice = Dice(f"program {recipe.seed}")
    program = Program(dice, profile.dialect, features, has_modules=recipe.modules > 0)
    outermost = [*islice(cycle(steps), recipe.size)]
    # These take a line or two, so each is run, and before anything that may crash.
    further = [name for name in program.drawn("operation", "expression") if name not in outermost]
    definitions, statements = build(program, further + outermost)
    return Generated(
        recipe,
        features,
        tuple(definitions),
        tuple(statements),
        program.cells,
        frozenset(program.shown),
    )
