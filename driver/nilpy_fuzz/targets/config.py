"""Targets as data: the presets, and the user's own from nilpy-fuzz.toml."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from nilpy_fuzz import records
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.storage import parse_toml, read_text

CONFIG_FILE = Path("nilpy-fuzz.toml")
_PRESETS = Path(__file__).with_name("presets.toml")
_PLACEHOLDERS = ("tool", "flags", "source", "output", "python", "python_include")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_NO_PXX = (
    "no pxx found: pass --pxx PATH (an executable or a checkout), set $PXX, set `tool` under "
    "[targets.pxx] in nilpy-fuzz.toml, or put `pxx` on PATH. To try without one: --target monty"
)


class NotInstalled(CannotWork):
    """Nothing points at the target, as opposed to something that points wrongly."""


@dataclass(frozen=True)
class Target:
    """docs/targets.md describes each key."""

    tool: str
    run: tuple[str, ...]
    compile: tuple[tuple[str, ...], ...] = ()
    suffix: str = ".py"
    profile: Literal["v1", "nilpy", "monty"] = "nilpy"
    levels: tuple[str, ...] = ()
    diagnostic: str = r"^.*?:(?P<line>\d+):.*?error: (?P<text>.*)"
    capacity: str = ""
    exception: str = r"^(?P<text>[\w.]*(?:Error|Exception|StopIteration)\b.*)"
    last_words: str = ""
    environment: tuple[str, ...] = ()
    runtime: tuple[str, ...] = ()
    where: str = ""
    in_checkout: str = ""
    catalogue: bool = False
    install: str = ""


@dataclass(frozen=True)
class _Config:
    targets: dict[str, Target] = field(default_factory=dict)


def _validate(name: str, target: Target) -> None:
    where = f"{CONFIG_FILE}: targets.{name}"
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise CannotWork(f"{where}: a target's name is made of letters, digits, - and _")
    if not target.run or not all(target.compile):
        raise CannotWork(f"{where} has an empty command")
    for word in (*target.run, *(word for command in target.compile for word in command)):
        for placeholder in PLACEHOLDER.findall(word):
            if placeholder not in _PLACEHOLDERS:
                raise CannotWork(f"{where}: unknown placeholder {{{placeholder}}}")
    for key in ("diagnostic", "exception", "capacity", "last_words"):
        try:
            groups = re.compile(getattr(target, key)).groupindex
        except re.error as error:
            raise CannotWork(f"{where}.{key} is not a regular expression: {error}") from error
        if key in ("diagnostic", "exception") and "text" not in groups:
            raise CannotWork(f"{where}.{key} needs a group (?P<text>...)")


def load_targets() -> dict[str, Target]:
    """The user's table for a preset changes only the keys that it gives."""
    presets = parse_toml(read_text(_PRESETS), _PRESETS)["targets"]
    config = parse_toml(read_text(CONFIG_FILE), CONFIG_FILE) if CONFIG_FILE.exists() else {}
    if isinstance(own := config.setdefault("targets", {}), dict):
        for name, preset in presets.items():
            if isinstance(changes := own.get(name, {}), dict):
                own[name] = preset | changes
    targets = records.load(_Config, config, str(CONFIG_FILE)).targets
    for name, target in targets.items():
        _validate(name, target)
    return targets


def find_target(name: str) -> Target:
    targets = load_targets()
    if name not in targets:
        raise CannotWork(f"no target named {name!r}; there are {', '.join(sorted(targets))}")
    return targets[name]


def locate(name: str, target: Target, given: str | None) -> Path:
    """The target's executable. A path that was given and is wrong is never replaced by another."""
    given = given or (os.environ.get("PXX") if name == "pxx" else None)
    wanted = given or target.tool
    if not given and os.sep not in wanted:
        # Beside our own Python first, which is where pip puts an extra.
        search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        if found := shutil.which(wanted, path=search):
            return Path(found).absolute()
        advice = f"; try: {target.install}" if target.install else ""
        raise NotInstalled(_NO_PXX if name == "pxx" else f"{wanted} is not on PATH{advice}")
    path = Path(wanted).expanduser()
    if path.is_dir():
        path /= target.in_checkout
    elif not path.exists():
        path = Path(shutil.which(wanted) or path)
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise CannotWork(f"{path} is not an executable file, so {name} cannot be run from there")
    return path.absolute()


def is_installed(name: str) -> bool:
    """Whether anything points at the target, rightly or wrongly."""
    try:
        locate(name, find_target(name), None)
    except CannotWork as error:
        return not isinstance(error, NotInstalled)
    return True
