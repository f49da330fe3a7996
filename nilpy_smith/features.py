"""Every feature by name. Swarm, probes, coverage and `--list-features` all read this table."""

from nilpy_smith import names
from nilpy_smith.core.registry import DECLARED, Feature, declare
from nilpy_smith.grammar import dunders, formatting, members, routes
from nilpy_smith.output import modules, render
from nilpy_smith.steps import (
    assignments,
    backend,
    callables,
    control,
    exceptions,
    library,
    objects,
    operations,
    scopes,
    scoping,
)
from nilpy_smith.tables.kinds import KINDS

DECLARING = (
    names,
    dunders,
    formatting,
    members,
    routes,
    modules,
    render,
    assignments,
    backend,
    callables,
    control,
    exceptions,
    library,
    objects,
    operations,
    scopes,
    scoping,
)
"""Importing a module declares its features."""

_RARE_VALUES = ("value.odd-number", "value.prefix")

for _kind in ("int", "float", "str"):
    for _name in KINDS[_kind].extremes:
        if _name not in DECLARED:
            declare(_name, "value", needs=f"{_kind}.add", rare=_name in _RARE_VALUES)

FEATURES: dict[str, Feature] = dict(
    sorted(DECLARED.items(), key=lambda each: (each[1].group, each[0]))
)
