"""All operations, gathered from the tables of rows."""

import re
from dataclasses import dataclass

from nilpy_smith.tables import builtins, library, operations

HOLE = re.compile(r"\$(\w*)")
"""`$int` is any expression of that kind. A bare `$` is an operand that is given separately."""

_SHORT_CIRCUIT = re.compile(r" (and|or|if|for) |[<=] \$\w+ [<=!]")
_GROWTH = {"int.pow": 2, "int.pow-builtin": 2}

REFUSED_TODAY = frozenset(
    """
    any.is-object bool.empty bytes.count-by bytes.empty bytes.of-text bytes.rsplit-by bytes.zeros
    change.ints.delete-several float.empty float.round-keyword int.empty ints.index-from
    ints.map-abs ints.sorted-abs itertools.chain itertools.count list.empty span.item
    str.empty str.int-binary
    str.of-bytes str.rsplit-keywords str.split-keywords str.splitlines-kept str.unbound
    string.letters tuple.empty
    """.split()
)
"""Rows and changes that today's pxx refuses, which makes them rare."""


@dataclass(frozen=True)
class Operation:
    name: str
    family: str
    spelling: str
    operands: tuple[str, ...]
    result: str
    raises: str
    is_lazy: bool
    """Whether an operand may go unevaluated."""
    growth: int
    """Weight that the result has beyond that of the operands together."""


def _operation(family: str, name: str, spelling: str, outcome: str) -> Operation:
    result, raises = ("", outcome) if family == "exceptions" else (outcome, "")
    operands = tuple(HOLE.findall(spelling))
    is_lazy = bool(_SHORT_CIRCUIT.search(spelling))
    # One operand alone can grow too: `repr` doubles every backslash.
    growth = _GROWTH.get(name, int(len(operands) < 2))
    slots = HOLE.sub("$", spelling)
    return Operation(name, family, slots, operands, result, raises, is_lazy, growth)


_BY_FAMILY = operations.ROWS | {
    "builtins": builtins.ROWS,
    "exceptions": builtins.FAILURES,
    "library": library.ROWS,
}
ALL_OPERATIONS = [_operation(family, *row) for family, rows in _BY_FAMILY.items() for row in rows]
OPERATIONS = {each.name: each for each in ALL_OPERATIONS}
