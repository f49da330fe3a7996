"""Draws the small set of features that one program uses, so a common bug is absent from most."""

from collections.abc import Callable, Sequence

from nilpy_smith.core.registry import STEP_GROUPS, Feature
from nilpy_smith.dice import Dice
from nilpy_smith.features import FEATURES
from nilpy_smith.profiles import Profile
from nilpy_smith.steps.scopes import MODULE_LEVEL_SCOPES
from nilpy_smith.tables.kinds import KINDS
from nilpy_smith.tables.rows import OPERATIONS

Weight = Callable[[str, Sequence[str]], float]
"""How much a feature is wanted, given those drawn so far. Zero rules it out."""

# Module-level code packs badly: a crash in it ends the programs that follow.
_MODULE_LEVEL_SHARE = 0.15
_BOUNDARY_SHARE = 0.4
_BACKEND_SHARE = 0.05
_OPTION_SHARE = 0.22
_EXTRA_OPERATIONS = 4
_SAMPLE = 8
_OCCASIONAL = {"name": 0.12, "spelling": 0.2}

_THEMES: tuple[tuple[str, ...], ...] = (
    ("operation",),
    ("operation", "operation", "expression", "statement"),
    ("change", "change", "operation", "statement"),
    ("loop", "statement", "statement", "operation"),
    ("loop", "loop", "statement", "expression", "change"),
    ("call", "statement", "scenario", "operation", "expression"),
    ("call", "call", "statement", "operation"),
    ("object", "statement", "operation", "scenario"),
    ("object", "call", "statement", "expression"),
    ("scenario", "scenario", "operation", "statement"),
)
"""What a program's steps are drawn from, in turn. Its blocks then mix them."""

_FAMILIES = {
    "loop": ("control.for-range", "control.while", "loops.for-each", "loops.pipeline"),
    "call": ("callables.call", "callables.key", "callables.higher-order", "callables.table"),
    "object": ("classes.object", "classes.two-objects", "classes.collection"),
}
_KIN = {name: family for family in _FAMILIES.values() for name in family}


def _usual_weight(name: str, drawn: Sequence[str]) -> float:
    return 0.01 if FEATURES[name].is_rare else 1


class _Swarm:
    def __init__(self, dice: Dice, profile: Profile, weight: Weight) -> None:
        self.drawn: list[str] = []
        self._dice = dice
        self._profile = profile
        self._weight = weight

    def add(self, group: str, count: int, fits: Callable[[Feature], bool] = bool) -> int:
        """Returns how many it found."""
        if not count:
            return 0
        features = self._profile.groups.get(group, [])
        if group == "operation" and self._weight is _usual_weight:
            # They weigh nearly the same, so a sample will do, and takes far less time.
            features = [self._dice.pick(features) for _ in range(_SAMPLE * count)]
        taken = {*self.drawn}
        names = [*{each.name: None for each in features if each.name not in taken and fits(each)}]
        found = self._dice.some(names, count, lambda name: self._weight(name, self.drawn))
        self.drawn += found
        return len(found)

    def add_each(self, names: Sequence[str], share: float) -> None:
        for name in names:
            if self._dice.chance(share * min(self._weight(name, self.drawn), 1)):
                self.drawn.append(name)

    def add_steps(self, theme: Sequence[str], size: int) -> None:
        dice, before = self._dice, len(self.drawn)
        container = dice.pick(
            ("ints", "ints", "table", "table", "bag", "grid", "mixed", "registry", "buffer")
        )
        wanted = [theme[at % len(theme)] for at in range(size)]
        for source in dict.fromkeys(wanted):
            if source in _FAMILIES:
                names = [each for each in _FAMILIES[source] if each in self._profile.names]
                self.drawn += dice.some(
                    [each for each in names if each not in self.drawn],
                    wanted.count(source),
                    lambda name: self._weight(name, self.drawn),
                )
            elif source != "operation":
                self.add(
                    source,
                    wanted.count(source),
                    lambda each: (
                        each.name != "backend"
                        and (each.group != "change" or each.family == container)
                    ),
                )
        self.add("operation", size - (len(self.drawn) - before))
        self.drawn[before:] = dice.shuffled(self.drawn[before:])

    def add_what_steps_are_made_of(self) -> None:
        """Steps beyond the program's size fill the blocks and holes of the others."""
        dice, drawn = self._dice, self.drawn
        has_objects = any(name.startswith("classes.") for name in drawn)
        self.add("operation", _EXTRA_OPERATIONS)
        self.add("statement", dice.between(0, 2))
        self.add("expression", dice.between(0, 2))
        self.add("type", dice.pick((0, 1, 2, 3)))
        self.add("callee", dice.pick((1, 2, 2, 3)))
        self.add("binding", dice.pick((0, 1, 2, 3)))
        if has_objects or "type.object" in drawn:
            self.add("part", dice.between(1, 2), lambda each: each.name.startswith("part."))
            self.add("part", dice.between(0, 2), lambda each: each.name.startswith("dunder."))
            self.add_each([each.name for each in self._profile.groups.get("class", ())], 0.3)
        # An option is likelier beside the step that it varies.
        near = {kin for name in drawn for kin in _KIN.get(name, (name,))}
        for each in self._profile.groups.get("option", ()):
            is_apt = each.needs[0] in near
            self.add_each([each.name], _OPTION_SHARE * (2 if is_apt else 1))


def draw(
    dice: Dice,
    profile: Profile,
    size: int,
    weight: Weight = _usual_weight,
    *,
    has_modules: bool = False,
) -> tuple[str, ...]:
    """The first feature is a route, unless the program is for the back end."""
    swarm = _Swarm(dice, profile, weight)
    drawn, add = swarm.drawn, swarm.add
    if (
        not has_modules
        and dice.chance(_BACKEND_SHARE)
        and add("scenario", 1, lambda each: each.name == "backend")
    ):
        return tuple(drawn)
    add("route", dice.pick((1, 1, 1, 2, 3)))
    add("route", dice.chance(0.5), lambda route: route.name == "route.literal")
    if "route.closure" in drawn:
        add("scope", 1, lambda scope: scope.name == "scope.nested")
    elif dice.chance(_MODULE_LEVEL_SHARE):
        add("scope", 1, lambda scope: scope.name in MODULE_LEVEL_SCOPES)
    else:
        add("scope", dice.between(1, 2), lambda scope: scope.name not in MODULE_LEVEL_SCOPES)
    add("use", dice.between(2, 3))
    add("iterable", dice.between(1, 2))
    themes = [each for each in _THEMES if not has_modules or each[0] in ("call", "object")]
    swarm.add_steps(dice.pick(themes), size)
    if any(FEATURES[name].group in STEP_GROUPS[1:] for name in drawn):
        swarm.add_what_steps_are_made_of()
    kinds = [kind for name in drawn if name in OPERATIONS for kind in OPERATIONS[name].operands]
    fitting = {
        name for kind in [*kinds, "int", "str"] if kind in KINDS for name in KINDS[kind].extremes
    }
    add("value", dice.chance(_BOUNDARY_SHARE), lambda value: value.name in fitting)
    for group, share in _OCCASIONAL.items():
        add(group, dice.chance(share))
    add("import", dice.between(2, 4) if has_modules else 0)
    return tuple(drawn)
