"""What all parts of one program share while it is built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from nilpy_smith.core.registry import DECLARED
from nilpy_smith.core.tree import Expr, Statement
from nilpy_smith.core.types import STORED, Class, Type
from nilpy_smith.dice import Dice
from nilpy_smith.names import Names
from nilpy_smith.tables.kinds import SCALARS, VALUE_KINDS
from nilpy_smith.tables.rows import OPERATIONS, Operation

_USUAL_KINDS = (*SCALARS, "int", "str", "ints", "ints", "table", "pair", "row", "bytes", "strs")


@dataclass(frozen=True)
class Dialect:
    is_first: bool = False
    """v1: all is annotated and scalar, and a function that returns a value cannot observe."""
    max_parameters: int = 8
    max_weight: int = 8


@dataclass(frozen=True)
class Cell:
    """One thing that a program tries. Only an operation has a route."""

    feature: str
    route: str
    scope: str


@dataclass(frozen=True)
class Result:
    """An operation's value that has not been observed yet."""

    value: Expr
    cells: tuple[Cell, ...]
    annotation: str = ""


@dataclass(eq=False)
class Frame:
    """A function under construction."""

    room: int = 0
    """For how many parameters that routes add."""
    parameters: list[str] = field(default_factory=list)
    arguments: list[Expr] = field(default_factory=list)
    enclosing: list[Statement] | None = None
    """The statements of the function around this one, if it is nested."""
    declarations: dict[str, str] = field(default_factory=dict)
    """`global` or `nonlocal`, by name."""
    result: Result | None = None


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Type
    weight: int = STORED
    home: Frame | None = None
    is_fixed: bool = False
    """Whether it must not be assigned again."""

    def __str__(self) -> str:
        return self.name

    @property
    def expr(self) -> Expr:
        return Expr(self.name, (), self.kind, self.weight)


class Program:
    def __init__(
        self, dice: Dice, dialect: Dialect, features: Sequence[str], *, has_modules: bool
    ) -> None:
        self.dice = dice
        self.dialect = dialect
        self.features = frozenset(features)
        self.has_modules = has_modules
        self.names = Names(dice, features)
        self.definitions: list[Statement] = []
        """These run no code of the program, so that many programs can share a file."""
        self.late_definitions: list[Statement] = []
        self.defs: set[str] = set()
        """The names that stand for a def itself, and not for a variable that holds one."""
        self.globals: list[Variable] = []
        self.classes: list[Class] = []
        self.open_classes: list[str] = []
        """Those whose bodies are being written, so that their names are not bound yet."""
        self.types: list[Type] = []
        """The callables and holders drawn so far. Drawn again, they let values meet."""
        self.helpers: dict[str, str] = {}
        """The names of definitions that are made once, by their purpose."""
        self.cells: dict[str, tuple[Cell, ...]] = {}
        self.shown: set[str] = set()
        self.room = 0
        """How many more statements the current step may have before it adds only what it must."""
        self._by_group: dict[str, list[str]] = {}
        for name in features:
            self._by_group.setdefault(DECLARED[name].group, []).append(name)
        self.operations: list[Operation] = [OPERATIONS[name] for name in self.drawn("operation")]
        self.kinds = self._favourite_kinds()

    def drawn(self, *groups: str) -> list[str]:
        return [name for group in groups for name in self._by_group.get(group, ())]

    def _favourite_kinds(self) -> list[str]:
        """Few, and those that the operations take, so that one step's values feed the next."""
        taken = [kind for each in self.operations for kind in each.operands if kind in VALUE_KINDS]
        usual = SCALARS if self.dialect.is_first else _USUAL_KINDS
        kinds = ["int", self.dice.pick(usual), self.dice.pick(usual), *dict.fromkeys(taken)]
        return [kind for kind in kinds if kind in usual or kind in ("floats", "grid", "buffer")]
