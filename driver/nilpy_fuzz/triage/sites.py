"""Sites: the places in a program where something happens, each with the facts about it.

Facts are what triggers speak of. docs/triage.md lists their keys.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from nilpy_fuzz.execution.naming import (
    BUILTINS,
    MEMBER_ROLES,
    Binding,
    is_dunder,
    is_plain,
    mentions,
    scope_of,
)
from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.program import FUNCTIONS
from nilpy_fuzz.triage.families import ARITHMETIC
from nilpy_fuzz.triage.scoping import DISPLAYS, Scoping, is_literal
from nilpy_fuzz.triage.shapes import Shape, shape_of

OPERANDS = "abcd"
ANY_OP = "any"
ABSENT = ("no",)
Facts = dict[str, tuple[str, ...]]

_COERCING = frozenset({"int", "float", "bool", "str", "bytes", "list", "dict", "set", "tuple"})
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
    "while": ("if",),
    "if-else": ("if",),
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
        self._scoping = Scoping(subject)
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
        marks = _as_facts(shape.marks | self._binding_marks(node))
        facts = marks | _as_facts(self._setting(node, shape))
        if seen := self._subject.seen(node):
            facts |= {"type": (*seen.types,), "value": (*seen.classes,)}
            if isinstance(node, DISPLAYS) and seen.holds:
                facts["holds"] = (*seen.holds,)
        for letter, operand in zip(OPERANDS, shape.operands, strict=False):
            if operand:
                facts |= self._operand(letter, operand)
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
            setting["inexact"] = self._has_inexact_annotation(node, function)
        elif isinstance(node, ast.AnnAssign):
            setting["inexact"] = self._has_inexact_annotation(node, None)
        if isinstance(node, ast.stmt) and self._program.indent(node) is None:
            setting["inline"] = True
        return setting

    def _has_inexact_annotation(self, node: ast.AST, function: ast.AST | None) -> bool:
        """Whether a value went into a slot that is declared with another type."""
        slots: list[tuple[ast.AST | None, ast.AST | None]] = []
        if isinstance(node, FUNCTIONS):
            slots = [(each.annotation, each) for each in node.args.args]
        elif isinstance(node, ast.Return):
            slots = [(getattr(function, "returns", None), node.value)]
        elif isinstance(node, ast.AnnAssign):
            slots = [(node.annotation, node.value)]
        elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            binders = [each.node for each in self._scoping.lookup(target.id, node)]
            holders = [*binders, *(self._program.parents[each] for each in binders)]
            slots = [(getattr(each, "annotation", None), node.value) for each in holders]
        return any(
            declared in _COERCING and seen.types != {declared}
            for annotation, value in slots
            if (declared := getattr(annotation, "id", ""))
            and value
            and (seen := self._subject.seen(value))
        )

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

    def _binding_marks(self, node: ast.AST) -> dict[str, object]:
        """How the name that a statement binds stands to the other bindings of that name."""
        match node:
            case ast.Call(ast.Name(id="setattr"), [_, ast.Constant(value=str(name)), value]):
                return {"retypes": self._retypes(name, self._types(value))}
            case ast.For(target=ast.Name(id=name) as variable):
                return {"was": self._rebinding(name, variable, node).get("was")}
            case ast.Attribute(attr=name, ctx=ast.Store()):
                return {
                    "namesake": [
                        each.role
                        for each in self._scoping.lookup(name, node)[:1]
                        if each.scope is self._program.tree
                    ],
                    "retypes": self._retypes(name),
                }
            case ast.Call(func=ast.Attribute(value=receiver, attr=name)):
                seen = self._subject.seen(receiver)
                is_absent = name not in self._scoping.members and not is_dunder(name)
                return {"undeclared": is_absent and bool(seen and seen.types == {"object"})}
            case ast.FunctionDef(name=name) if isinstance(
                self._program.parents[node], ast.ClassDef
            ):
                owner = self._program.parents[node]
                earlier = [each for each in self._scoping.members[name] if each.scope is not owner]
                inherits = bool(getattr(owner, "bases", ()))
                return {
                    "overrides": inherits and any(each.role == "method" for each in earlier),
                    "namesake": [each.role for each in self._scoping.lookup(name, owner)[:1]],
                }
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                binder: ast.AST = node
            case ast.Assign(targets=[ast.Name(id=name) as binder]):
                pass
            case ast.Assign(targets=[ast.Tuple(elts=parts)], value=value):
                names = [each for each in parts if isinstance(each, ast.Name)]
                return {"misfit": self._is_misfit(parts, value)} | max(
                    (self._rebinding(each.id, each, node) for each in names),
                    key=lambda marks: bool(marks.get("rebinds")),
                    default={},
                )
            case _:
                return {}
        return self._rebinding(name, binder, node)

    def _is_misfit(self, targets: list[ast.expr], value: ast.expr) -> bool:
        """Whether an unpacking met too few values, or too many."""
        seen = self._subject.seen(value)
        if not seen or not seen.types <= {"list", "tuple", "str"}:
            return False
        spare = [len(ast.literal_eval(each)) - len(targets) for each in seen.literals if each]
        has_star = any(isinstance(each, ast.Starred) for each in targets)
        return any(each < -1 if has_star else each for each in spare)

    def _rebinding(self, name: str, binder: ast.AST, node: ast.AST) -> dict[str, object]:
        found = self._scoping.lookup(name, node)
        at = next((at for at, each in enumerate(found) if each.node is binder), None)
        if at is None:
            return {}
        outer = self._scoping.lookup(name, found[at].scope)
        value = getattr(node, "value", None)
        seen = self._subject.seen(value) if isinstance(value, ast.Name) else None
        return {
            "alias": bool(seen and seen.types & {"list", "dict", "set"}),
            "rebinds": sorted({each.role for each in found[:at]}),
            "borrowed": found[at].scope is not scope_of(self._program, node),
            "shadows": [each.role for each in outer[:1]],
            "was": sorted({kind for each in found[:at] for kind in self._types_bound(each)}),
        }

    def _types_bound(self, binding: Binding) -> Iterable[str]:
        holder = self._program.parents[binding.node]
        if binding.role in MEMBER_ROLES and isinstance(holder, ast.AugAssign):
            gives_float = isinstance(holder.op, ast.Div) or "float" in self._types(holder.value)
            return ["float"] * gives_float
        return self._types(holder.value) if isinstance(holder, ast.Assign) else ()

    def _types(self, value: ast.expr) -> Iterable[str]:
        """A compiler sees a literal's type even where the program never gets to it."""
        if seen := self._subject.seen(value):
            return seen.types
        if is_literal(value) and isinstance(value, ast.UnaryOp):
            value = value.operand
        kind = value.value if isinstance(value, ast.Constant) else value
        return [type(kind).__name__.lower().removesuffix("type")] * isinstance(
            value, (ast.Constant, *DISPLAYS)
        )

    def _retypes(self, field: str, also: Iterable[str] = ()) -> bool:
        stores = self._scoping.members.get(field, ())
        return len({*also}.union(*map(self._types_bound, stores))) > 1


_READ: WeakKeyDictionary[Subject, Sites] = WeakKeyDictionary()


def sites_of(subject: Subject) -> Sites:
    if subject not in _READ:
        _READ[subject] = Sites(_Reader(subject).sites())
    return _READ[subject]
