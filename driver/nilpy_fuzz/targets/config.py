"""Targets as data: the presets, and the user's own from nilpy-fuzz.toml."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.target import PLACEHOLDER, Target
from nilpy_fuzz.source.files import MODULE_PATH
from nilpy_fuzz.storage import load, parse_toml, read_text

CONFIG_FILE = Path("nilpy-fuzz.toml")
_PRESETS = Path(__file__).with_name("presets.toml")
_PLACEHOLDERS = ("tool", "flags", "source", "output", "python", "python_include")
_LEVEL = re.compile(r"-O\w{0,4}")
_NO_PXX = (
    "no pxx found: pass --pxx PATH (an executable or a checkout), set $PXX, set `tool` under "
    "[targets.pxx] in nilpy-fuzz.toml, or put `pxx` on PATH. To try without one: --target monty"
)


class NotInstalled(CannotWork):
    """Nothing points at the target, as opposed to something that points wrongly."""


class _Config(Struct, forbid_unknown_fields=True):
    targets: dict[str, dict[str, Any]] = {}


def _validate_pattern(pattern: str, where: str, *, needs_text: bool) -> None:
    try:
        groups = re.compile(pattern).groupindex
    except re.error as error:
        raise CannotWork(f"{where} is not a regular expression: {error}") from error
    if needs_text and "text" not in groups:
        raise CannotWork(f"{where} needs a group (?P<text>...)")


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
    for key in ("diagnostic", "compiler_crash", "exception", "capacity", "last_words"):
        needs_text = key in ("diagnostic", "exception") or (
            key == "compiler_crash" and bool(target.compiler_crash)
        )
        _validate_pattern(getattr(target, key), f"{where}.{key}", needs_text=needs_text)
    if target.debug_heap:
        _validate_pattern(target.debug_heap.report, f"{where}.debug_heap.report", needs_text=True)
    if target.tracing:
        pattern = target.tracing.reports_errors
        _validate_pattern(pattern, f"{where}.tracing.reports_errors", needs_text=False)
    if target.warm and not MODULE_PATH.fullmatch(target.warm.module):
        raise CannotWork(f"{where}.warm.module must be the name of a .py file")


def load_targets() -> dict[str, Target]:
    """The user's table for a preset changes only the keys that it gives."""
    presets = parse_toml(read_text(_PRESETS), _PRESETS)["targets"]
    config = parse_toml(read_text(CONFIG_FILE), CONFIG_FILE) if CONFIG_FILE.exists() else {}
    own = load(_Config, config, str(CONFIG_FILE)).targets
    targets = {}
    for name in presets | own:
        table = presets.get(name, {}) | own.get(name, {})
        targets[name] = load(Target, table, f"{CONFIG_FILE}: targets.{name}")
        _validate(name, targets[name])
    return targets


def require_own_flags(target: Target, flags: Iterable[str], where: object) -> None:
    """A finding may have come by mail, and its flags go on a command line."""
    own = (*target.levels, *target.neutral_flags, *target.heap_flags)
    for flag in flags:
        if flag not in own and not _LEVEL.fullmatch(flag):
            raise CannotWork(
                f"{where}: the flag {flag!r} is not among the target's levels and flags"
            )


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
        layouts = (
            [target.in_checkout] if isinstance(target.in_checkout, str) else target.in_checkout
        )
        found_in_it = [path / each for each in layouts if (path / each).is_file()]
        if layouts and not found_in_it:
            raise CannotWork(f"{path} holds none of {', '.join(layouts)}: build or install {name}")
        path = found_in_it[0] if found_in_it else path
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
