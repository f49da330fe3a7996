"""Every feature by name. Swarm, probes, coverage and `--list-features` all read this table."""

from dataclasses import dataclass

from nilpy_smith.kinds import KINDS
from nilpy_smith.names import NAME_FEATURES
from nilpy_smith.operations import OPERATIONS
from nilpy_smith.render import SPELLING_FEATURES
from nilpy_smith.routes import ROUTES
from nilpy_smith.scopes import SCOPES
from nilpy_smith.template import ITERABLES, SCENARIOS
from nilpy_smith.uses import USES


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    """operation, scenario, route, scope, use, iterable, value, name or spelling."""
    family: str
    is_rare: bool = False
    """Today's pxx often refuses it. A seed seldom draws it; a campaign lets its probe decide."""


_VALUE_FEATURES = sorted({name for kind in KINDS.values() for name in kind.extremes})
_RARE_SETTINGS = ("name.case-twin", "name.builtin", "name.pascal-type")
_SETTINGS = [
    *ROUTES,
    *SCOPES,
    *USES,
    *ITERABLES,
    *_VALUE_FEATURES,
    *NAME_FEATURES,
    *SPELLING_FEATURES,
]

FEATURES = {
    feature.name: feature
    for feature in [
        *(
            Feature(name, name.partition(".")[0], "settings", name in _RARE_SETTINGS)
            for name in _SETTINGS
        ),
        *(Feature(row.name, "operation", row.family) for row in OPERATIONS.values()),
        *(
            Feature(row.name, "scenario", row.family, "rare" in row.flags)
            for row in SCENARIOS.values()
        ),
    ]
}
