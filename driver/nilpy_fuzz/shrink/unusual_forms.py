"""Forms that people seldom write and pxx refuses. Triage brings in none of them."""

import ast
import symtable
from collections.abc import Iterator
from functools import lru_cache

from nilpy_fuzz.source.names import BUILTIN_MEMBERS, BUILTINS, bindings, scope_of
from nilpy_fuzz.source.program import Program
from nilpy_fuzz.source.scopes import DISPLAYS, is_literal
from nilpy_fuzz.source.sites.marks import has_star


def _root(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


def _bound_at_module_level(program: Program) -> set[str]:
    return {each.name for each in bindings(program) if scope_of(program, each.node) is program.tree}


def _symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from table.get_symbols()
    for child in table.get_children():
        yield from _symbols(child)


def _undefined(program: Program) -> set[str]:
    """CPython does not mind a name that no scope around it binds, if it is never reached."""
    symbols = [*_symbols(symtable.symtable("\n".join(program.lines), "program", "exec"))]
    shared = [each for each in symbols if each.is_global()]
    bound = {each.get_name() for each in shared if each.is_assigned() or each.is_imported()}
    return {each.get_name() for each in shared} - bound - BUILTINS


def _lacks_arguments(call: ast.Call, required: dict[str, int]) -> bool:
    """Whether too few are given. For a def, only a call that is never reached can do that."""
    if has_star(call.args) or call.keywords:
        return False
    match call.func:
        case ast.Name(id=name):
            return len(call.args) < required.get(name, 0)
        case ast.Attribute(ast.Name(id="math"), "gcd"):
            return len(call.args) < 2
    return False


def _lacks_member(holder: ast.expr, name: str) -> bool:
    """Only code that is never reached can ask for one."""
    if isinstance(holder, ast.Constant):
        return not hasattr(holder.value, name)
    is_literal_or_display = is_literal(holder) or isinstance(holder, DISPLAYS)
    return is_literal_or_display and name not in BUILTIN_MEMBERS


@lru_cache(maxsize=2)
def unusual_forms(program: Program) -> set[str]:
    """Raises SyntaxError for what parses but does not compile."""
    found = {f"the undefined name {name}" for name in _undefined(program)}
    required = {
        each.name: len(each.args.args) - len(each.args.defaults)
        for each in program.tree.body
        if isinstance(each, ast.FunctionDef)
    }
    module_level = _bound_at_module_level(program) if "global" in program.source else set()
    for node in program.nodes:
        match node:
            case ast.Expr(value=value):
                if not isinstance(value, ast.Call | ast.Constant | ast.Yield):
                    found.add("a value as a statement")
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                is_named = isinstance(root := _root(node), ast.Name)
                if not is_named or program.start(root) > program.start(node):
                    found.add("a store into a temporary")
            case ast.Tuple(elts=[_], ctx=ast.Store()):
                found.add("unpacking into one name")
            case ast.Assign(targets=[ast.Tuple()], value=ast.Constant()):
                found.add("unpacking a string literal")
            case ast.Assign(targets=[ast.Attribute()], value=ast.Tuple(elts=[])):
                found.add("an empty tuple stored in a field")
            case ast.Global(names=names) if not module_level >= {*names}:
                found.add("a global that only a function binds")
            case ast.FunctionDef(decorator_list=[_, *_]):
                if not isinstance(program.parents[node], ast.ClassDef):
                    found.add("a decorator outside a class")
            case ast.FunctionDef(args=arguments) if isinstance(program.parents[node], ast.ClassDef):
                if [each.arg for each in arguments.args[:1]] != ["self"]:
                    found.add("a method without `self`")
            case ast.Call() if program.text(node).endswith(",)"):
                found.add("a comma after the last argument")
            case ast.Call() if _lacks_arguments(node, required):
                found.add("too few arguments")
            case ast.Subscript(value=ast.Constant(value=int() | float())):
                found.add("an index into a number")
            case ast.Call(func=ast.Constant()):
                found.add("a call of a literal")
            case ast.Attribute(value=holder, attr=name) if _lacks_member(holder, name):
                found.add("a member that a literal lacks")
            case ast.Attribute(value=ast.Constant()):
                if getattr(program.parents[node], "func", None) is not node:
                    found.add("a literal's method as a value")
    return found
