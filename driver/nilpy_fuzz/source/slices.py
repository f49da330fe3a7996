"""Cuts a program down by what depends on what, without asking the target.

These are guesses by name. CPython checks each result, and the target has the last word.
"""

import ast
from collections.abc import Iterable, Iterator

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence
from nilpy_fuzz.source.names import is_dunder, mentions
from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Edit, Program, apply, is_call_of
from nilpy_fuzz.source.scopes import is_literal

_IMMUTABLE = frozenset({"int", "float", "bool", "str", "bytes", "none", "module"})
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)


def own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a statement, short of the statements inside it."""
    yield statement
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield from own_nodes(child)


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    found: set[str] = set()
    for node in nodes:
        found.update(mentions(node))
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.add(node.value)  # getattr and ** reach names through strings
    return found - {"self"}


def _bound_by(subject: Subject) -> dict[ast.stmt, set[str]]:
    program = subject.program
    bound: dict[ast.stmt, set[str]] = {statement: set() for statement in program.statements}
    for binding in subject.bindings:
        if binding.role != "parameter":
            bound[program.statement_of(binding.node)].add(binding.name)
    for statement in program.statements:
        if isinstance(statement, ast.Global | ast.Nonlocal):
            bound[statement].update(statement.names)
    return bound


def _may_change(subject: Subject, statement: ast.stmt) -> set[str]:
    """The variables whose objects this statement could change, or give another name."""
    nodes = [*own_nodes(statement)]
    if is_call_of(statement, "print") and sum(isinstance(each, ast.Call) for each in nodes) == 1:
        return set()
    seen = ((node.id, subject.seen(node)) for node in nodes if isinstance(node, ast.Name))
    return {name for name, value in seen if value and value.types - _IMMUTABLE}


def _outermost(program: Program, statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    chosen = dict.fromkeys(statements)
    return [each for each in chosen if not any(up in chosen for up in program.ancestors(each))]


def suspects(subject: Subject, divergence: Divergence) -> list[ast.stmt]:
    """The statements that a divergence points at, the likeliest first."""
    program = subject.program
    if divergence.kind in COMPILE_TIME_KINDS:
        # An error raised while a function is lowered names the line after that function.
        before = [each for each in program.statements if (each.end_lineno or 0) < divergence.line]
        earlier = [each for each in before if isinstance(each, FUNCTIONS)][-1:]
        here = program.statement_at(divergence.line)
        return [here, *earlier] if here else list(earlier)
    lines = subject.printed_by[divergence.output_line : divergence.output_line + 1]
    return [found for line in lines if (found := program.statement_at(line))]


def slice_to(subject: Subject, target: ast.stmt) -> str:
    """The program with only what the target needs in order to run and to get its values."""
    program = subject.program
    bound = _bound_by(subject)
    changes = {each: _may_change(subject, each) for each in program.statements}
    declared = {
        name
        for each in program.statements
        if isinstance(each, (*DEFINITIONS, ast.Import))
        for name in bound[each]
    }
    kept: set[ast.stmt] = set()
    needed: set[str] = set()
    # Definitions around what is kept: whatever mentions them may be how it is reached.
    to_reach: set[str] = set()

    def keep(statement: ast.stmt, *, whole: bool) -> None:
        inside = ast.walk(statement) if whole else [statement]
        for each in inside:
            if isinstance(each, ast.stmt) and each not in kept:
                kept.add(each)
                needed.update(_names(own_nodes(each)))
        for outer in program.ancestors(statement):
            if isinstance(outer, ast.stmt) and outer not in kept:
                kept.add(outer)
                needed.update(_names(own_nodes(outer)))
                if isinstance(outer, DEFINITIONS):
                    to_reach.add(outer.name)

    keep(target, whole=True)
    mentioned = {each: _names(own_nodes(each)) for each in program.statements}
    count = 0
    while count < (count := len(kept)):
        for statement in program.statements:
            if statement in kept:
                continue
            is_hook = isinstance(statement, FUNCTIONS) and is_dunder(statement.name)
            steers = isinstance(statement, _JUMPS) and _owner(program, statement) in kept
            if is_hook:
                if program.parents[statement] in kept:
                    keep(statement, whole=True)
            elif (
                steers
                or bound[statement] & needed
                or changes[statement] & (needed - declared)
                or mentioned[statement] & to_reach
            ):
                keep(statement, whole=isinstance(statement, FUNCTIONS))
    doomed = _outermost(program, (each for each in program.statements if each not in kept))
    return apply(program.source, program.delete(doomed))


def _owner(program: Program, jump: ast.stmt) -> ast.AST:
    """The statement whose course a jump changes."""
    kinds = {ast.Return: FUNCTIONS, ast.Raise: (ast.Try, *FUNCTIONS)}
    wanted = kinds.get(type(jump), (ast.For, ast.While))
    return next(
        (each for each in program.ancestors(jump) if isinstance(each, wanted)), program.tree
    )


def cut_out(subject: Subject, nodes: Iterable[ast.AST]) -> str:
    """The program without the statements that hold these nodes, and those that then cannot run."""
    program = subject.program
    bound = _bound_by(subject)
    doomed = {program.statement_of(node) for node in nodes}
    count = 0
    while count < (count := len(doomed)):
        for statement in list(doomed):
            doomed.update(each for each in ast.walk(statement) if isinstance(each, ast.stmt))
            owner = _owner(program, statement)
            if isinstance(statement, ast.Return) and isinstance(owner, ast.stmt):
                doomed.add(owner)
            parent = program.parents[statement]
            if isinstance(parent, ast.ClassDef) and is_dunder(getattr(statement, "name", "")):
                doomed.add(parent)
        lost = {name for statement in doomed for name in bound[statement]}
        lost = {name for name in lost if not is_dunder(name)}
        doomed.update(each for each in program.statements if _names(own_nodes(each)) & lost)
    in_order = (each for each in program.statements if each in doomed)
    return apply(program.source, program.delete(_outermost(program, in_order)))


def _unused(program: Program) -> list[ast.stmt]:
    read = _names(
        node
        for node in program.nodes
        if isinstance(node, ast.Constant | ast.Global | ast.Nonlocal)
        or isinstance(getattr(node, "ctx", None), ast.Load | ast.Del)
    )
    read |= {
        getattr(each.target, "id", "")
        for each in program.statements
        if isinstance(each, ast.AugAssign)
    }

    def is_unused(statement: ast.stmt) -> bool:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                return name not in read and not is_dunder(name)
            case ast.Assign(targets=[ast.Name(id=name)]):
                return name not in read
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                return read.isdisjoint(alias.asname or alias.name for alias in aliases)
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
    for _ in range(6):
        try:
            program = Program(source)
        except SyntaxError:
            return
        edit = program.delete(_unused(program))
        if not edit:
            return
        source = apply(program.source, edit)
        yield source, edit


def sweep(source: str) -> str:
    return [source, *(swept for swept, _ in sweeps(source))][-1]
