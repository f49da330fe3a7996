"""Families of routes, and what the routes that were tried say about those that were not."""

from nilpy_fuzz.source.scopes import FRESH, UNTYPED_ROUTES

FRESH_ROUTES = frozenset(FRESH + each for each in ("field", "untyped-field", "property"))
ERASED_ROUTES = UNTYPED_ROUTES - FRESH_ROUTES - {"property"}
_PLAIN = frozenset({"literal", "local", "global"})
_FAMILIES = [
    _PLAIN | {"temporary", "typed-variable", "typed-parameter"},
    frozenset({"call", "typed-call"}),
    ERASED_ROUTES,
    FRESH_ROUTES,
]


def widen_routes(failing: frozenset[str], passing: frozenset[str]) -> tuple[frozenset[str], bool]:
    """The routes to ask for or, if the flag is set, to rule out.

    An untried route goes the way of most of its family. One with no tried kin is taken to fail only
    if plain values do: a fault that a literal or a variable escapes lies in a few special routes.
    """
    is_general = bool(failing & _PLAIN) and not passing & _PLAIN and len(failing) > 1
    named, others = (passing, failing) if is_general else (failing, passing)
    for family in _FAMILIES:
        if len(named & family) > len(others & family):
            named |= family - others
    return named, is_general
