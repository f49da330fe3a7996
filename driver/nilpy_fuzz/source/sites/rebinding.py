"""Marks that say how a store, a def or a method call stands to the other bindings of its name."""

import ast
import builtins
from collections.abc import Iterable

from nilpy_fuzz.source.names import BUILTIN_MEMBERS, MEMBER_ROLES, Binding, is_dunder, scope_of
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.sites.inference import Types
from nilpy_fuzz.source.sites.marks import has_star
from nilpy_fuzz.source.subject import Subject

_BUILTIN_RECEIVERS = frozenset("bool int float str bytes list tuple dict set".split())


class Stores:
    def __init__(self, subject: Subject, scoping: Scoping) -> None:
        self._subject = subject
        self._program = subject.program
        self._scoping = scoping
        self._types = Types(subject, scoping)

    def marks(self, node: ast.AST) -> dict[str, object]:
        match node:
            case ast.Call(ast.Name(id="setattr"), [owner, ast.Constant(value=str(name)), value]):
                return {
                    "retypes": self._retypes(name, self._types.of(value)),
                    "patches": self._patches(owner, name),
                }
            case ast.For(target=ast.Name(id=name) as variable):
                return {"was": self._rebinding(name, variable, node).get("was")}
            case ast.Attribute(value=owner, attr=name, ctx=ast.Store()):
                return {
                    "namesake": [
                        each.role
                        for each in self._scoping.lookup(name, node)[:1]
                        if each.scope is self._program.tree
                    ],
                    "retypes": self._retypes(name),
                    "patches": self._patches(owner, name),
                }
            case ast.Call(func=ast.Attribute(value=receiver, attr=name)):
                return {"undeclared": self._is_undeclared(receiver, name)}
            case ast.FunctionDef(name=name) if isinstance(
                self._program.parents[node], ast.ClassDef
            ):
                home = self._program.parents[node]
                earlier = [each for each in self._scoping.members[name] if each.scope is not home]
                inherits = bool(getattr(home, "bases", ()))
                return {
                    "overrides": inherits and any(each.role == "method" for each in earlier),
                    "namesake": [each.role for each in self._scoping.lookup(name, home)[:1]],
                }
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                return self._rebinding(name, node, node)
            case ast.Assign(targets=[ast.Tuple(elts=parts)], value=value):
                return {"misfit": self._is_misfit(parts, value)} | self._any_rebinding(parts, node)
            case ast.Assign(targets=targets):
                return self._any_rebinding(targets, node)
        return {}

    def _any_rebinding(self, targets: list[ast.expr], node: ast.AST) -> dict[str, object]:
        names = (each for each in targets if isinstance(each, ast.Name))
        found = (self._rebinding(each.id, each, node) for each in names)
        return max(found, key=lambda marks: bool(marks.get("rebinds")), default={})

    def _patches(self, owner: ast.expr, name: str) -> bool:
        """Whether it gives a class a member, other than a variable that the class's body has."""
        members = self._scoping.members.get(name, ())
        is_variable = any(isinstance(each.node, ast.Name) for each in members)
        return not is_variable and self._scoping.route(owner) == "class"

    def _is_undeclared(self, receiver: ast.expr, method: str) -> bool:
        if method in self._scoping.members or is_dunder(method):
            return False
        if not (seen := self._subject.seen(receiver)):
            return method not in BUILTIN_MEMBERS and self._scoping.route(receiver) != "import"
        return all(
            kind == "object"
            or (kind in _BUILTIN_RECEIVERS and not hasattr(getattr(builtins, kind), method))
            for kind in seen.types
        )

    def _is_misfit(self, targets: list[ast.expr], value: ast.expr) -> bool:
        """Whether an unpacking met too few values, or too many."""
        seen = self._subject.seen(value)
        if not seen or not seen.types <= {"list", "tuple", "str"}:
            return False
        spare = [len(ast.literal_eval(each)) - len(targets) for each in seen.literals if each]
        return any(each < -1 if has_star(targets) else each for each in spare)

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
            gives_float = isinstance(holder.op, ast.Div) or "float" in self._types.of(holder.value)
            return ["float"] * gives_float
        if isinstance(holder, ast.Tuple):
            values = getattr(getattr(self._program.parents[holder], "value", None), "elts", ())
            pairs = zip(holder.elts, values, strict=False)
            return next((self._types.of(each) for part, each in pairs if part is binding.node), ())
        return self._types.of(holder.value) if isinstance(holder, ast.Assign) else ()

    def _retypes(self, field: str, also: Iterable[str] = ()) -> bool:
        stores = self._scoping.members.get(field, ())
        return len({*also}.union(*map(self._types_bound, stores))) > 1
