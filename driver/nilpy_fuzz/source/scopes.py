"""What a name refers to, and by which route a value reaches the place that uses it."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from nilpy_fuzz.source.names import MEMBER_ROLES, Binding, bindings, scope_of
from nilpy_fuzz.source.program import FUNCTIONS, Program

DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
_ERASING_ROUTES = frozenset({"element", "parameter", "loop-variable", "unpacked", "rebound"})
_MAX_STEPS_BACK = 8
FRESH = "fresh-"
"""Goes before the route of a member that is read straight from a new object: `A().p`."""
UNTYPED_ROUTES = _ERASING_ROUTES.union(
    ["untyped-call"], *({each, FRESH + each} for each in ("untyped-field", "property"))
)
"""Those by which a value arrives without a type that the compiler can know."""


def is_literal(node: ast.AST | None) -> bool:
    match node:
        case ast.Constant():
            return True
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=value)):
            return type(value) in (int, float, complex)
        case ast.Call(func=ast.Name(id="set"), args=[]):
            return True
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return all(map(is_literal, items))
        case ast.Dict(keys=keys, values=values):
            return all(map(is_literal, [*keys, *values]))
    return False


class Scoping:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._bound: dict[tuple[ast.AST, str], list[Binding]] = defaultdict(list)
        self._followed: list[ast.expr] = []
        self.members: dict[str, list[Binding]] = defaultdict(list)
        for binding in bindings(program):
            if binding.role in MEMBER_ROLES:
                self.members[binding.name].append(binding)
            else:
                self._bound[binding.scope, binding.name].append(binding)

    def lookup(self, name: str, node: ast.AST) -> list[Binding]:
        """All the bindings of a name in the nearest scope around `node` that has any."""
        while node is not self._program.tree:
            node = scope_of(self._program, node)
            if found := self._bound.get((node, name)):
                return found
        return []

    def sole_value(self, node: ast.AST) -> ast.expr | None:
        """The expression behind a variable that is assigned once."""
        found = self.lookup(node.id, node) if isinstance(node, ast.Name) else []
        match [self._program.parents[binding.node] for binding in found]:
            case [ast.Assign(targets=[ast.Name()], value=value)]:
                return value
            case [ast.AnnAssign(value=annotated_value)]:
                return annotated_value
        return None

    def callee(self, call: ast.Call) -> ast.FunctionDef | None:
        """The definition that a call names directly."""
        found = self.lookup(call.func.id, call) if isinstance(call.func, ast.Name) else []
        if isinstance(call.func, ast.Attribute):
            found = self.members.get(call.func.attr, [])
        return found[-1].node if found and isinstance(found[-1].node, ast.FunctionDef) else None

    def scope(self, node: ast.AST) -> str:
        program = self._program
        scope = scope_of(program, node)
        if scope is program.tree:
            return "module" if program.parents[program.statement_of(node)] is scope else "block"
        if not isinstance(scope, FUNCTIONS):
            return "lambda" if isinstance(scope, ast.Lambda) else "class"
        outer = scope_of(program, scope)
        if outer is program.tree:
            return "def"
        return "method" if isinstance(outer, ast.ClassDef) else "nested"

    def route(self, node: ast.expr) -> str:
        if isinstance(node, ast.Name):
            return self._name_route(node)
        if is_literal(node) or isinstance(node, (*DISPLAYS, ast.Lambda)):
            return "literal"
        match node:
            case ast.Subscript(slice=index) if not isinstance(index, ast.Slice):
                return "element"
            case ast.Call(func=ast.Attribute(attr="get" | "pop")):
                return "element"
            case ast.Attribute(value=holder, attr=name):
                return FRESH * self._constructs(holder) + self._member_route(name)
            case ast.IfExp():
                return "conditional"
            case ast.Call() if definition := self.callee(node):
                if definition.returns:
                    return "typed-call"
                returns = (each for each in ast.walk(definition) if isinstance(each, ast.Return))
                return "untyped-call" if self._hand_on_untyped(returns) else "call"
        return "temporary"

    def _constructs(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(func=ast.Name(id=name)):
                return any(each.role == "class" for each in self.lookup(name, node))
        return False

    def _hand_on_untyped(self, statements: Iterable[ast.AST]) -> bool:
        values = (getattr(each, "value", None) for each in statements)
        return any(
            isinstance(value, ast.Name)
            and not self.sole_value(value)
            and self._name_route(value) in _ERASING_ROUTES
            for value in values
        )

    def _member_route(self, name: str) -> str:
        nodes = [binding.node for binding in self.members.get(name, ())]
        decorators = (each for node in nodes for each in getattr(node, "decorator_list", ()))
        if any(getattr(each, "id", "") == "property" for each in decorators):
            return "property"
        stores = (self._program.parents[node] for node in nodes)
        plain_stores = (each for each in stores if isinstance(each, ast.Assign))
        return "untyped-field" if self._hand_on_untyped(plain_stores) else "field"

    def _name_route(self, node: ast.Name) -> str:
        found = self.lookup(node.id, node)
        if not found:
            return "builtin"
        first = found[0]
        if first.role in ("def", "class", "import"):
            return first.role
        if node.id == "self":
            return "self"
        if first.scope is not self._program.tree and first.scope is not scope_of(
            self._program, node
        ):
            return "closure"
        if first.role == "parameter":
            return "typed-parameter" if getattr(first.node, "annotation", None) else "parameter"
        if first.role == "loop-variable":
            return first.role
        holders = [self._program.parents[binding.node] for binding in found]
        if any(isinstance(holder, ast.AnnAssign) for holder in holders):
            return "typed-variable"
        if isinstance(holders[0], ast.Tuple | ast.List):
            return "unpacked"
        if sum(isinstance(holder, ast.Assign) for holder in holders) > 1:
            return "rebound"
        # A variable keeps what the compiler knew, or did not know, about the value's type.
        is_only_updated = all(isinstance(holder, ast.AugAssign) for holder in holders[1:])
        value = holders[0].value if isinstance(holders[0], ast.Assign) and is_only_updated else None
        route = self._route_behind(value) if value else None
        is_copy = isinstance(value, ast.Name)
        if route and (
            route in UNTYPED_ROUTES if is_copy else route not in ("literal", "temporary")
        ):
            return route.removeprefix(FRESH)
        return "global" if first.scope is self._program.tree else "local"

    def _route_behind(self, value: ast.expr) -> str | None:
        """Variables, fields and calls can hand a value round in a circle, or on and on."""
        if value in self._followed or len(self._followed) >= _MAX_STEPS_BACK:
            return None
        self._followed.append(value)
        route = self.route(value)
        self._followed.pop()
        return route
