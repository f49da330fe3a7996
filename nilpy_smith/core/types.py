"""The types of expressions. A builtin type is the name of a kind in `tables/kinds.py`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

ITERATOR = "iterator"
"""Gives a few ints, once."""

OPAQUE = "opaque"
"""An object of which nothing is known, so that nothing uses it."""

STORED, RETURNED = 2, 4
"""The greatest weight of a value that is assigned or passed, and of one that is returned."""

TOP_LEVEL = 3
"""Code of one level calls only what has a lower level, so no call can come back to its caller."""


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Type
    has_default: bool = False
    is_keyword_only: bool = False


@dataclass(frozen=True)
class Function:
    """Anything that can be called in this way: a def, a lambda, a bound method, an object."""

    parameters: tuple[Parameter, ...]
    result: Type
    level: int = 0
    star: str = ""
    """The name of its `*` parameter, which takes ints. Likewise `double_star`."""
    double_star: str = ""
    takes_keywords: bool = False
    """Whether its calls may name the parameters that they need not."""

    @property
    def is_positional(self) -> bool:
        needs_names = self.double_star or any(each.is_keyword_only for each in self.parameters)
        return not (self.takes_keywords or needs_names)


@dataclass(frozen=True)
class Holder:
    """A list, tuple or dict that always has its first two items, or an `optional`."""

    form: str
    item: Type


@dataclass(frozen=True)
class Access:
    """A way to get a value out of another, such as `$.x`, `len($)` or `$ + $`."""

    spelling: str
    kind: Type
    level: int = -1
    """That of the code that it runs, if it runs any."""
    is_writable: bool = False
    others: tuple[Type, ...] = ()
    """The types of its further operands."""
    subject_at: int = 0


@dataclass(eq=False)
class Class:
    name: str
    base: Class | None = None
    constructor: Function = Function((), "none")
    accesses: list[Access] = field(default_factory=list)
    methods: dict[str, Function] = field(default_factory=dict)
    """Those that a subclass may override. Likewise `attributes` and `properties`."""
    attributes: dict[str, Type] = field(default_factory=dict)
    properties: dict[str, Type] = field(default_factory=dict)
    fields: dict[str, Type] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    overridden: set[str] = field(default_factory=set)
    is_final: bool = False

    def inherit(self, base: Class) -> None:
        self.accesses += base.accesses
        self.methods |= base.methods
        self.attributes |= base.attributes
        self.properties |= base.properties
        self.fields |= base.fields
        self.taken |= base.taken

    def descends_from(self, other: Type) -> bool:
        return self is other or bool(self.base and self.base.descends_from(other))


Type = str | Function | Holder | Class

CALL = "call"
"""The spelling of the access that calls its subject, with drawn arguments."""

_ITEMS = {
    "list": ("$[0]", "$[1]", "$[-1]"),
    "tuple": ("$[0]", "$[1]"),
    "dict": ('$["a"]', '$["b"]', '$.get("a")'),
}
_OF_ITERATOR = (
    Access("next($, -1)", "int", 1),
    Access("next($, None)", "any", 1),
    Access("list($)", "ints", 1),
    Access("sum($)", "int", 1),
)


def accesses(kind: Type) -> Sequence[Access]:
    if isinstance(kind, str):
        return _OF_ITERATOR if kind == ITERATOR else ()
    if isinstance(kind, Class):
        return kind.accesses
    if isinstance(kind, Function):
        return (Access(CALL, kind.result, kind.level),)
    if kind.form == "optional":
        return Access("$ is None", "bool"), Access("$ is not None", "bool")
    return [
        Access(item, kind.item, is_writable=kind.form != "tuple" and item.endswith("]"))
        for item in _ITEMS[kind.form]
    ]
