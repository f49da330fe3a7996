"""Sites: the places in a program where something happens, each with the facts about it.

Facts are what triggers speak of. docs/triage.md lists their keys.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from nilpy_fuzz.source.names import (
    BUILTINS,
    Binding,
    is_dunder,
    is_plain,
    mentions,
)
from nilpy_fuzz.source.program import FUNCTIONS
from nilpy_fuzz.source.scopes import DISPLAYS, Scoping
from nilpy_fuzz.source.sites.annotations import Slots
from nilpy_fuzz.source.sites.inference import Types
from nilpy_fuzz.source.sites.marks import has_one_line_suite
from nilpy_fuzz.source.sites.operators import ARITHMETIC
from nilpy_fuzz.source.sites.rebinding import Stores
from nilpy_fuzz.source.sites.shapes import Shape, shape_of
from nilpy_fuzz.source.sites.structure import Structure
from nilpy_fuzz.source.subject import Subject

OPERANDS = "abcd"
ANY_OP = "any"
ABSENT = ("no",)
Facts = dict[str, tuple[str, ...]]

# From those that tell a compiler most about a value's type to those that tell it least.
_TYPED_ROUTES = (
    "literal temporary local global typed-variable typed-parameter typed-call "
    "field fresh-field call"
).split()
_INCLUDES = {
    **{f"{symbol}=": (symbol,) for symbol in ARITHMETIC},
    "+=": ("+", ".extend()"),
    "divmod()": ("//", "%"),
    "format()": ("f-string-field",),
    "not-in": ("in",),
    "is-not": ("is",),
    **dict.fromkeys(("while", "if-else", "and", "or"), ("if",)),
}
_CARRIERS = frozenset({"print()", "assign", "list", "tuple", "set", "dict", "f-string"})


@dataclass(frozen=True, eq=False)
class Site:
    node: ast.AST
    op: str
    facts: Facts
    marks: frozenset[str]
    """The keys of the facts that say what the node is, rather than what it met."""
    operands: tuple[ast.expr | None, ...] = ()

    def fact(self, key: str) -> str:
        """One of its values for this key, or nothing."""
        return min(self.facts.get(key, ("",)))

    @property
    def is_plumbing(self) -> bool:
        """Whether it only moves a value along, as nearly every program does."""
        return self.op in _CARRIERS and not self.marks


def with_included(ops: Iterable[str]) -> set[str]:
    """These operations, and those that they do under another spelling."""
    return {each for op in ops for each in (op, *_INCLUDES.get(op, ()))}


class Sites:
    def __init__(self, sites: Iterable[Site]) -> None:
        self.all = list(sites)
        self.by_op: dict[str, list[Site]] = defaultdict(list)
        for site in self.all:
            for op in with_included([site.op]):
                self.by_op[op].append(site)
        self.by_op[ANY_OP] = self.all
        self.ops = frozenset(self.by_op)


def _as_facts(values: dict[str, object]) -> Facts:
    return {
        key: tuple(value) if isinstance(value, list) else ("yes" if value is True else str(value),)
        for key, value in values.items()
        if value
    }


def _erasure(route: str) -> int:
    return _TYPED_ROUTES.index(route) if route in _TYPED_ROUTES else len(_TYPED_ROUTES)


class _Reader:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._program = program = subject.program
        self._scoping = Scoping(subject.program)
        self._stores = Stores(subject, self._scoping)
        self._types = Types(subject, self._scoping)
        self._slots = Slots(subject, self._scoping)
        self._structure = Structure(program, self._scoping)
        shapes = ((node, shape_of(node, program, self._scoping)) for node in program.nodes)
        self._shapes = {node: shape for node, shape in shapes if shape}

        classes = (each for each in program.statements if isinstance(each, ast.ClassDef))
        self._second_bases = {
            name for each in classes for base in each.bases[1:] for name in mentions(base)
        }

    def sites(self) -> Iterator[Site]:
        for node, shape in self._shapes.items():
            yield self._site(node, shape)
        spellings = Counter(name.lower() for name in {each.name for each in self._subject.bindings})
        for binding in self._subject.bindings:
            is_twin = spellings[binding.name.lower()] > 1
            is_usual = is_plain(binding.name) or is_dunder(binding.name) or binding.role == "import"
            if is_twin or not is_usual:
                yield self._name_site(binding, is_twin)

    def _name_site(self, binding: Binding, is_twin: bool) -> Site:
        name = binding.name
        oddities = {"twin": is_twin, "non-ascii": not name.isascii(), "builtin": name in BUILTINS}
        marks = _as_facts({"name": not any(oddities.values()) and name.lower(), **oddities})
        facts = marks | {"role": (binding.role,), "spelt": (name.lower(),), "op": ("name",)}
        return Site(binding.node, "name", facts, frozenset(marks))

    def _site(self, node: ast.AST, shape: Shape) -> Site:
        optional = {
            "one-line": has_one_line_suite(node, self._program),
            "inherits": isinstance(node, ast.ClassDef)
            and self._structure.inherited_decorators(node),
        }
        marks = _as_facts(shape.marks | self._stores.marks(node) | optional)
        setting = self._setting(node, shape) | self._structure.facts(node, shape.operands)
        facts = marks | _as_facts(setting)
        if seen := self._subject.seen(node):
            facts |= {"type": (*seen.types,), "value": (*seen.classes,)}
            if isinstance(node, DISPLAYS) and seen.holds:
                facts["holds"] = (*seen.holds,)
        for letter, operand in zip(OPERANDS, shape.operands, strict=False):
            if operand:
                facts |= self._operand(letter, operand)
        if isinstance(node, ast.Assign) and "a" not in facts:
            facts |= _as_facts({"a": [*self._types.of(node.value)]})
        if "b.value" in facts and isinstance(node, ast.BinOp | ast.Compare | ast.AugAssign):
            facts["either.value"] = (*facts.get("a.value", ()), *facts["b.value"])
            routes = (*facts.get("a.route", ()), *facts["b.route"])
            facts["either.route"] = (max(routes, key=_erasure),)
        return Site(node, shape.op, facts, frozenset(marks), tuple(shape.operands))

    def _setting(self, node: ast.AST, shape: Shape) -> dict[str, object]:
        parent = self._shapes.get(self._program.parents[node])
        setting: dict[str, object] = {"op": shape.op, "scope": self._scoping.scope(node)}
        if isinstance(node, ast.expr):
            setting["use"] = parent and parent.op
        if isinstance(node, ast.Call):
            setting["a.second-base"] = getattr(node.func, "id", None) in self._second_bases
            count = len(node.args) + len(node.keywords)
            setting["arguments"] = shape.op != "print()" and str(count)
        if isinstance(node, (*FUNCTIONS, ast.Lambda)):
            setting["parameters"] = str(len(node.args.args))
        around = (each for each in (node, *self._program.ancestors(node)))
        if function := next((each for each in around if isinstance(each, FUNCTIONS)), None):
            setting["returns"] = function.returns and ast.unparse(function.returns).replace(
                " ", ""
            ).replace(",", "_")
            typed = (each.annotation for each in function.args.args if each.annotation)
            setting["typed"] = [getattr(each, "id", "other") for each in typed]
            if function is node:
                setting["ends"] = type(function.body[-1]).__name__.lower()
        if isinstance(node, (*FUNCTIONS, ast.AnnAssign)):
            setting |= self._slots.facts(node)
        if isinstance(node, ast.stmt) and self._program.indent(node) is None:
            setting["inline"] = True
        return setting

    def _operand(self, letter: str, node: ast.expr) -> Facts:
        facts: Facts = {f"{letter}.route": (self._scoping.route(node),)}
        if seen := self._subject.seen(node):
            facts[letter] = (*seen.types,)
            facts[f"{letter}.value"] = (*seen.classes,)
            if seen.holds:
                facts[f"{letter}.holds"] = (*seen.holds,)
        if producer := self._shapes.get(self._scoping.sole_value(node) or node):
            facts[f"{letter}.op"] = (producer.op,)
        source, start, end = (
            self._program.source,
            self._program.start(node),
            self._program.end(node),
        )
        is_argument = (
            source[start - 2 : start - 1].isalnum() or source[start - 2 : start - 1] in ")]_"
        )
        if source[start - 1 : start] == "(" and source[end : end + 1] == ")" and not is_argument:
            facts[f"{letter}.parens"] = ("yes",)
        return facts


_READ: WeakKeyDictionary[Subject, Sites] = WeakKeyDictionary()


def sites_of(subject: Subject) -> Sites:
    if subject not in _READ:
        _READ[subject] = Sites(_Reader(subject).sites())
    return _READ[subject]
