"""Cuts a program down by what depends on what, without asking the target.

These are guesses. CPython checks each result, and the target has the last word.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from nilpy_fuzz.source.names import MEMBER_ROLES, Binding, is_dunder, mentions, scope_of
from nilpy_fuzz.source.program import (
    DEFINITIONS,
    FUNCTIONS,
    Edit,
    Program,
    apply,
    is_call_of,
    parse_if_valid,
)
from nilpy_fuzz.source.scopes import Scoping, is_literal
from nilpy_fuzz.source.subject import Subject

_IMMUTABLE = frozenset({"int", "float", "bool", "str", "bytes", "none", "module"})
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
_MAX_SWEEPS = 6

_Symbol = tuple[ast.AST | None, str]
"""A variable with its scope. A member has none, as any object may be meant."""


def own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a statement, short of the statements inside it."""
    yield statement
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield from own_nodes(child)


def _statements_in(statement: ast.AST) -> Iterator[ast.stmt]:
    return (each for each in ast.walk(statement) if isinstance(each, ast.stmt))


def _symbol(binding: Binding) -> _Symbol:
    return None if binding.role in MEMBER_ROLES else binding.scope, binding.name


def _outermost(program: Program, statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    chosen = dict.fromkeys(statements)
    return [each for each in chosen if not any(up in chosen for up in program.ancestors(each))]


def _owner(program: Program, jump: ast.stmt) -> ast.AST:
    """The statement whose course a jump changes."""
    kinds = {ast.Return: FUNCTIONS, ast.Raise: (ast.Try, *FUNCTIONS)}
    wanted = kinds.get(type(jump), (ast.For, ast.While))
    return next(
        (each for each in program.ancestors(jump) if isinstance(each, wanted)), program.tree
    )


class Slicer:
    """Knows which statements set and use each symbol. A slice then costs as much as it keeps."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._program = program = subject.program
        self._scoping = Scoping(program)
        self._binds: dict[ast.stmt, set[_Symbol]] = defaultdict(set)
        self._uses: dict[ast.stmt, set[_Symbol]] = {}
        self._setters: dict[_Symbol, list[ast.stmt]] = defaultdict(list)
        self._users: dict[_Symbol, list[ast.stmt]] = defaultdict(list)
        self._parts: dict[ast.AST, list[ast.stmt]] = defaultdict(list)
        """What a statement needs though nothing names it: its jumps, special methods and fields."""
        definitions = set()
        for binding in subject.bindings:
            if binding.role != "parameter":
                self._binds[program.statement_of(binding.node)].add(_symbol(binding))
            if binding.role in ("def", "class", "import"):
                definitions.add(_symbol(binding))
        for statement in program.statements:
            self._read(statement, definitions)

    def _variable(self, name: str, node: ast.AST) -> Iterator[_Symbol]:
        yield from map(_symbol, self._scoping.lookup(name, node)[:1])
        if isinstance(scope_of(self._program, node), ast.ClassDef):
            yield None, name

    def _symbols(self, node: ast.AST) -> Iterable[_Symbol]:
        match node:
            case ast.Name(id=name) if name != "self":
                return self._variable(name, node)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                return [symbol for name in names for symbol in self._variable(name, node)]
            # getattr reaches a member through a string.
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                return [(None, name)]
        return ()

    def _read(self, statement: ast.stmt, definitions: set[_Symbol]) -> None:
        nodes = [*own_nodes(statement)]
        uses = self._uses[statement] = {each for node in nodes for each in self._symbols(node)}
        for symbol in uses:
            self._users[symbol].append(statement)
        for symbol in self._binds[statement] | (self._may_change(statement, nodes) - definitions):
            self._setters[symbol].append(statement)
        parent = self._program.parents[statement]
        if isinstance(statement, _JUMPS):
            self._parts[_owner(self._program, statement)].append(statement)
        elif isinstance(statement, ast.Global | ast.Nonlocal):
            self._parts[scope_of(self._program, statement)].append(statement)
        elif isinstance(parent, ast.ClassDef):
            is_field = isinstance(statement, ast.AnnAssign) and parent.decorator_list
            if is_field or is_dunder(getattr(statement, "name", "")):
                self._parts[parent].append(statement)

    def _may_change(self, statement: ast.stmt, nodes: list[ast.AST]) -> set[_Symbol]:
        """The symbols whose objects this statement could change, or give another name."""
        calls = sum(isinstance(each, ast.Call) for each in nodes)
        if is_call_of(statement, "print") and calls == 1:
            return set()
        return {
            symbol
            for node in nodes
            if isinstance(node, ast.Name | ast.Attribute)
            if (seen := self._subject.seen(node))
            and seen.types - _IMMUTABLE - {"method", "builtin-method"}
            for symbol in self._symbols(node)
        }

    def _class_around(self, statement: ast.stmt) -> ast.AST | None:
        around = self._program.ancestors(statement)
        return next((each for each in around if isinstance(each, ast.ClassDef)), None)

    def slice_to(self, target: ast.stmt) -> str:
        """The program with only what the target needs in order to run and to get its values."""
        program = self._program
        kept: set[ast.AST] = {program.tree}
        needed: set[_Symbol] = set()
        reached: set[ast.AST] = set()
        # A member of a class that is not kept is only a namesake.
        if_class_is_kept: dict[ast.AST, list[ast.stmt]] = defaultdict(list)
        waiting = [*_statements_in(target)]

        def want(statements: Iterable[ast.stmt]) -> None:
            for each in statements:
                is_whole = isinstance(each, FUNCTIONS) and each not in reached
                # A function is taken before its body, or that would draw in all its callers.
                waiting.extend([*_statements_in(each)][::-1] if is_whole else [each])

        while waiting:
            statement = waiting.pop()
            if statement in kept:
                continue
            for outer in program.ancestors(statement):
                if isinstance(outer, ast.stmt) and outer not in kept:
                    waiting.append(outer)
                    # It is kept only for what is in it, so its users are how that is reached.
                    if isinstance(outer, DEFINITIONS) and outer not in reached:
                        reached.add(outer)
                        want(user for each in self._binds[outer] for user in self._users[each])
            kept.add(statement)
            want(self._parts[statement])
            want(if_class_is_kept.pop(statement, ()))
            for symbol in self._uses[statement] - needed:
                needed.add(symbol)
                for setter in self._setters[symbol]:
                    home = None if symbol[0] else self._class_around(setter)
                    if home and home not in kept:
                        if_class_is_kept[home].append(setter)
                    else:
                        want([setter])
        doomed = _outermost(program, (each for each in program.statements if each not in kept))
        return apply(program.source, program.delete(doomed))

    def cut_out(self, nodes: Iterable[ast.AST]) -> str:
        """The program without the statements of these nodes, and those that then cannot run."""
        program = self._program
        doomed: set[ast.stmt] = set()
        lost: set[_Symbol] = set()
        waiting = [program.statement_of(node) for node in nodes]
        while waiting:
            statement = waiting.pop()
            if statement in doomed:
                continue
            doomed.add(statement)
            waiting += _statements_in(statement)
            owner, parent = _owner(program, statement), program.parents[statement]
            if isinstance(statement, ast.Return) and isinstance(owner, ast.stmt):
                waiting.append(owner)
            if isinstance(parent, ast.ClassDef) and is_dunder(getattr(statement, "name", "")):
                waiting.append(parent)
            for symbol in self._binds[statement] - lost:
                lost.add(symbol)
                if not is_dunder(symbol[1]):
                    waiting += self._users[symbol]
        in_order = (each for each in program.statements if each in doomed)
        return apply(program.source, program.delete(_outermost(program, in_order)))


def _names_read(program: Program) -> set[object]:
    read: set[object] = set()
    for node in program.nodes:
        if isinstance(node, ast.Constant):
            read.add(node.value)  # getattr and ** reach names through strings
        elif isinstance(node, ast.AugAssign):
            read.update(mentions(node.target))
        elif isinstance(node, ast.Global | ast.Nonlocal) or isinstance(
            getattr(node, "ctx", None), ast.Load | ast.Del
        ):
            read.update(mentions(node))
    return read


def _unused(program: Program) -> list[ast.stmt]:
    read = _names_read(program)

    def is_unused(statement: ast.stmt) -> bool:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                return name not in read and not is_dunder(name)
            case ast.Assign(targets=[ast.Name(id=name)]):
                return name not in read
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                return read.isdisjoint(
                    (alias.asname or alias.name).partition(".")[0] for alias in aliases
                )
            case ast.Pass():
                return (
                    len(program.block_of(statement)) > 1 and program.indent(statement) is not None
                )
            case ast.Expr(value=value):
                return is_literal(value)
        return False

    return _outermost(program, filter(is_unused, program.statements))


def sweeps(source: str) -> Iterator[tuple[str, Edit]]:
    """Successive edits that remove what nothing uses, each with the source that it leaves."""
    for _ in range(_MAX_SWEEPS):
        program = parse_if_valid(source)
        edit = program and program.delete(_unused(program))
        if not edit:
            return
        source = apply(source, edit)
        yield source, edit


def sweep(source: str) -> str:
    """Removes what nothing uses."""
    return [source, *(swept for swept, _ in sweeps(source))][-1]
