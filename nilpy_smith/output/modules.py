"""Moves a program's definitions into modules, and writes the imports that keep it the same.

A definition never moves ahead of one that it needs, so the modules import each other one way.
What observes, and what shares a variable that is assigned with `global`, stays together.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nilpy_smith.core.registry import declare
from nilpy_smith.dice import Dice

_FORMS = {
    "from": "",
    "from-as": "",
    "module": "",
    "module-as": "",
    "package": "",
    "submodule": "",
    "qualified-value": "import.module route.local callables.table",
    "from-package": "import.submodule",
    "relative": "import.submodule",
    "re-export": "import.submodule",
}
_RARE = ("qualified-value", "from-package", "re-export")
for _form, _needs in _FORMS.items():
    declare(f"import.{_form}", "import", needs=f"callables.call {_needs}", rare=_form in _RARE)

_PACKAGE = "pkg"


@dataclass
class _Text:
    """Some lines of a file, with the names that they bind and use."""

    text: str
    binds: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    """Those that it declares `global`."""
    values: set[str] = field(default_factory=set)
    """Names that it hands on, where others are only called or asked for a member."""
    ambiguous: set[str] = field(default_factory=set)
    """Words that stand for something else too, so that they cannot be respelt."""


def _read(text: str) -> _Text:
    read, tree = _Text(text), ast.parse(text)
    for statement in tree.body:
        targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
        read.binds += [getattr(each, "name", None) or getattr(each, "id", "") for each in targets]
    in_place: set[ast.AST] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=inner) | ast.Attribute(value=inner):
                in_place.add(inner)
            case ast.Name(id=name, ctx=ast.Load()):
                read.uses.append(name)
                if node not in in_place:
                    read.values.add(name)
            case ast.Global(names=names):
                read.shared += names
            case ast.Constant(value=str() | bytes() as value):
                read.ambiguous.update(re.findall(r"\w+", str(value)))
            case _:
                read.ambiguous.update(
                    str(getattr(node, each, "")) for each in ("id", "arg", "name")
                )
    return read


def _homes(parts: Sequence[_Text], pinned: Sequence[bool], count: int) -> list[int]:
    """For each part its file, where `count` is the main file."""
    maker = {name: at for at, part in enumerate(parts[:-1]) for name in part.binds}
    shared = {name for part in parts for name in part.shared}
    needs = [{maker[name] for name in part.uses + part.shared if name in maker} for part in parts]
    for at, part in enumerate(parts):
        for name in shared.intersection(part.uses + part.shared, maker):
            needs[maker[name]].add(at)

    def settled(homes: list[int]) -> list[int]:
        while homes != (
            new := [max(homes[each] for each in (at, *needed)) for at, needed in enumerate(needs)]
        ):
            homes = new
        return homes

    homes = settled([count if each else 0 for each in pinned])
    movable = [at for at, home in enumerate(homes) if home < count]
    for rank, at in enumerate(movable):
        homes[at] = rank * count // len(movable)
    return settled(homes)


class _Linker:
    def __init__(self, dice: Dice, features: Sequence[str], count: int) -> None:
        self._dice = dice
        self._forms = {
            each.removeprefix("import.") for each in features if each.startswith("import.")
        }
        self.is_inside = [
            self._wants("submodule", at == 0 or "relative" in self._forms) for at in range(count)
        ]
        self.paths = [self._path(at) for at in range(count)]
        self.exports: list[str] = []

    def _wants(self, form: str, is_due: bool = False) -> bool:
        return form in self._forms and (is_due or self._dice.chance(0.6))

    def _path(self, at: int) -> str:
        if self.is_inside[at]:
            return f"{_PACKAGE}/part{at + 1}.py"
        return (
            f"part{at + 1}/__init__.py" if self._wants("package", at == 0) else f"part{at + 1}.py"
        )

    def imports(self, file: _Text, at: int, source: int, names: list[str]) -> Iterator[str]:
        """Yields the import lines, and respells the names in the file to suit them."""
        short, is_main = f"part{source + 1}", at == len(self.paths)
        dotted = f"{_PACKAGE}.{short}" if self.is_inside[source] else short
        forms = {"from", "from-as", "module", "module-as"}
        if self.is_inside[source]:
            is_sibling = not is_main and self.is_inside[at]
            # The package's own file may import only what comes before all that imports it.
            is_safe = is_main and all(self.is_inside[: source + 1])
            forms |= {
                "from-package",
                "relative" if is_sibling else "",
                "re-export" if is_safe else "",
            }
        form = self._dice.pick(sorted(forms & self._forms) or ["from"])
        respelt = (
            []
            if form in ("from", "relative", "re-export")
            else [each for each in names if each not in file.ambiguous]
        )
        prefix = {"module": f"{dotted}.", "module-as": f"q{short}.", "from-package": f"{short}."}
        for name in respelt:
            new = f"{name}_here" if form == "from-as" else prefix[form] + name
            file.text = re.sub(rf"(?<![\w.]){name}\b", new, file.text)
        if respelt:
            renamed = ", ".join(f"{each} as {each}_here" for each in respelt)
            yield {
                "from-as": f"from {dotted} import {renamed}",
                "module": f"import {dotted}",
                "module-as": f"import {dotted} as q{short}",
                "from-package": f"from {_PACKAGE} import {short}",
            }[form]
        if plain := ", ".join(each for each in names if each not in respelt):
            if form == "re-export":
                self.exports.append(f"from .{short} import {plain}\n")
            origin = {"relative": f".{short}", "re-export": _PACKAGE}.get(form, dotted)
            yield f"from {origin} import {plain}"


def split(
    definitions: Sequence[tuple[str, bool]],
    rest: str,
    count: int,
    dice: Dice,
    features: Sequence[str],
) -> tuple[str, str, dict[str, str]]:
    """The main file's imports and body, and the modules by path.

    Each definition comes with whether it must stay in the main file, as `rest` does.
    """
    parts = [*(_read(text) for text, _ in definitions), _read(rest)]
    homes = _homes(parts, [*(stays for _, stays in definitions), True], count)
    defs = {name for part in parts if part.text.startswith("def ") for name in part.binds}
    linker, files = _Linker(dice, features, count), []
    for at in range(count + 1):
        own = [part for part, home in zip(parts, homes, strict=True) if home == at]
        file = _Text(
            "".join(part.text for part in own),
            ambiguous={word for part in own for word in part.ambiguous},
        )
        used = {name for part in own for name in part.uses}
        if "import.qualified-value" not in features:
            # pxx refuses `m.f` unless it is called.
            file.ambiguous |= {name for part in own for name in part.values} & defs
        lines: list[str] = []
        for source in range(at):
            made = (
                name
                for part, home in zip(parts, homes, strict=True)
                if home == source
                for name in part.binds
            )
            if names := [name for name in made if name in used]:
                lines += linker.imports(file, at, source, names)
        files.append(("".join(line + "\n" for line in lines), file.text))
    # pxx refuses an empty module.
    modules = {
        path: "".join(file) or "pass\n" for path, file in zip(linker.paths, files, strict=False)
    }
    if any(linker.is_inside):
        modules[f"{_PACKAGE}/__init__.py"] = "".join(linker.exports) or "pass\n"
    return *files[-1], modules
