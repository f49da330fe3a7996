"""Facts about how definitions are named and ordered, which mean nothing to CPython."""

import ast
from collections.abc import Iterator, Sequence

from nilpy_fuzz.source.names import Binding, is_dunder
from nilpy_fuzz.source.program import FUNCTIONS, Program
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.sites.marks import decorators


def member_in(node: ast.AST) -> str:
    """The member that an attribute, or a call of one, names."""
    attribute = node.func if isinstance(node, ast.Call) else node
    return attribute.attr if isinstance(attribute, ast.Attribute) else ""


class Structure:
    def __init__(self, program: Program, scoping: Scoping) -> None:
        self._program = program
        self._scoping = scoping

    def facts(self, node: ast.AST, operands: Sequence[ast.expr | None]) -> dict[str, object]:
        facts: dict[str, object] = {
            "forward": [each.role for each in self.defined_later(node, operands)]
        }
        facts["clash"] = bool(self.named_like_members(operands))
        if isinstance(node, FUNCTIONS):
            facts["receiver"] = bool(self.odd_receiver(node)) and "renamed"
            facts["hides"] = [outer.role for _, outer in self.hiding_parameters(node)]
        elif isinstance(node, ast.Attribute) and node.attr in self._scoping.members:
            facts["member"] = self._member_kind(node.attr)
        name = node.name if self.is_method(node) else member_in(node)  # type: ignore[attr-defined]
        facts["homonym"] = bool(self.unrelated_owners(name))
        return facts

    def is_method(self, node: ast.AST) -> bool:
        return isinstance(node, FUNCTIONS) and isinstance(self._program.parents[node], ast.ClassDef)

    def defined_later(self, node: ast.AST, operands: Sequence[ast.expr | None]) -> list[Binding]:
        """The first bindings of the names and the member that it uses, where they come below it."""
        names = (each for each in operands if isinstance(each, ast.Name))
        found = [self._scoping.lookup(each.id, each) for each in names]
        found.append(self._scoping.members.get(member_in(node), []))
        end = getattr(node, "end_lineno", 0)
        return [
            first
            for first, *_ in filter(None, found)
            if getattr(first.node, "lineno", 0) > end and first.role != "loop-variable"
        ]

    def named_like_members(self, operands: Sequence[ast.expr | None]) -> list[str]:
        names = (each.id for each in operands if isinstance(each, ast.Name))
        return [each for each in names if each in self._scoping.members]

    def odd_receiver(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.arg | None:
        """A method's first parameter, unless that is `self`."""
        if not self.is_method(node) or {"staticmethod", "classmethod"} & {*decorators(node)}:
            return None
        first = [*node.args.posonlyargs, *node.args.args][:1]
        return first[0] if first and first[0].arg != "self" else None

    def hiding_parameters(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef
    ) -> Iterator[tuple[ast.arg, Binding]]:
        """Each parameter that has the name of something in a scope around its function."""
        for parameter in node.args.args:
            if outer := self._scoping.lookup(parameter.arg, node):
                yield parameter, outer[0]

    def bases_of(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """Those that the program defines."""
        names = (each.id for each in node.bases if isinstance(each, ast.Name))
        found = (each.node for name in names for each in self._scoping.lookup(name, node)[:1])
        return [each for each in found if isinstance(each, ast.ClassDef) and each is not node]

    def fields_of(self, node: ast.ClassDef) -> list[ast.AnnAssign]:
        """A dataclass's fields, in the order of its constructor's parameters."""
        above = (each for each in self.bases_of(node) if each.lineno < node.lineno)
        bases = [each for each in above if "dataclass" in decorators(each)]
        fields = [each for base in reversed(bases) for each in self.fields_of(base)]
        fields += [each for each in node.body if isinstance(each, ast.AnnAssign)]
        return [*{self._program.text(each.target): each for each in fields}.values()]

    def owner_of(self, node: ast.AST) -> ast.ClassDef | None:
        around = self._program.ancestors(node)
        return next((each for each in around if isinstance(each, ast.ClassDef)), None)

    def unrelated_owners(self, member: str) -> list[ast.ClassDef]:
        """The classes that have a member of this name, if two of them have no base."""
        found = self._scoping.members.get(member, [])
        if len(found) < 2 or is_dunder(member):
            return []
        owners = dict.fromkeys(self.owner_of(each.node) for each in found)
        roots = [each for each in owners if each and not each.bases]
        return roots if roots[1:] else []

    def inherited_decorators(self, node: ast.ClassDef) -> list[str]:
        return [name for base in self.bases_of(node) for name in decorators(base)]

    def _member_kind(self, name: str) -> str:
        first = self._scoping.members[name][0].node
        if isinstance(first, FUNCTIONS):
            return "property" if "property" in decorators(first) else "method"
        is_assigned = isinstance(self._program.parents[first], ast.Assign)
        return "class-attribute" if isinstance(first, ast.Name) and is_assigned else "field"
