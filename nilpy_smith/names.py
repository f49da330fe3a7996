"""Fresh names, plain or hostile."""

from collections.abc import Container

from nilpy_smith.core.registry import declare
from nilpy_smith.dice import Dice

PASCAL_WORDS = (
    "hi lo result length high low inc dec pos begin end var div mod nil exit write new free "
    "create destroy unit uses record case then until to of odd succ pred shl xor array const "
    "halt sqr insert"
).split()
_PASCAL_TYPES = "string integer text real double single boolean char word byte".split()
_HOSTILE = {
    "name.pascal": PASCAL_WORDS,
    "name.pascal-type": _PASCAL_TYPES,
    # Builtins that no construct uses, so shadowing one changes nothing else.
    "name.builtin": ["id", "slice", "memoryview", "dir"],
}
NAME_FEATURES = (*_HOSTILE, "name.case-twin")
_HOSTILE_SHARE = 0.3

for _style in NAME_FEATURES:
    declare(_style, "name", needs="int.add route.local", rare=_style != "name.pascal")


class Names:
    """Hands out names that are unique in one program."""

    def __init__(self, dice: Dice, features: Container[str]) -> None:
        self._dice = dice
        self._styles = [style for style in NAME_FEATURES if style in features]
        self._taken: list[str] = []

    def fresh(self, hint: str) -> str:
        is_due = len(self._taken) == 1 or self._dice.chance(_HOSTILE_SHARE)
        name = self._hostile() if self._styles and is_due else ""
        # Such a class spoils a whole pack and names no line, so one scenario alone tries it.
        is_class_named_like_type = hint[0].isupper() and name.lower() in _PASCAL_TYPES
        if not name or name in (*self._taken, "main") or is_class_named_like_type:
            name = f"{hint[0]}{len(self._taken) + 1}"
        self._taken.append(name)
        return name

    def _hostile(self) -> str:
        style = self._dice.pick(self._styles)
        if style in _HOSTILE:
            return self._dice.pick(_HOSTILE[style])
        return self._dice.pick(self._taken).swapcase() if self._taken else ""
