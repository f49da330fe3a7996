"""Puts the statements of one program into another, so that what each reaches meets the other."""

import ast
from collections.abc import Iterator
from itertools import count

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.source.edits import (
    block_text,
    insert_before,
    substitute,
    unwrap,
    value_nodes,
)
from nilpy_fuzz.source.names import MEMBER_ROLES, bindings, identifiers, rename, scope_of
from nilpy_fuzz.source.program import FUNCTIONS, Program, Splice, apply, parse_if_valid
from nilpy_fuzz.source.subject import Subject
from nilpy_smith.dice import Dice

_IMPORTS = (ast.Import, ast.ImportFrom)
_MAX_WRAPPERS = 4
_TRIES = 3
_PLAIN_TYPES = frozenset({"int", "float", "bool", "str", "bytes"})


def _unwrapped(program: Program) -> Program:
    """With the statements of `main`, and of what only that calls, at module level."""
    for _ in range(_MAX_WRAPPERS):
        edit = unwrap(program)
        flatter = parse_if_valid(apply(program.source, edit)) if edit else None
        if not flatter:
            break
        program = flatter
    return program


def _renamed_apart(donor: Program, host: Program) -> Program | None:
    taken = {name.lower() for name in identifiers(host)}
    own = {
        each.name
        for each in bindings(donor)
        if each.scope is donor.tree and each.role not in (*MEMBER_ROLES, "import")
    }
    taken_by_either = taken | {name.lower() for name in identifiers(donor)}
    number = next(
        n for n in count(1) if not any(each.endswith(f"_{n}") for each in taken_by_either)
    )
    new_names = {name: f"{name}_{number}" for name in own if name.lower() in taken}
    return parse_if_valid(rename(donor, new_names))


def _places(host: Subject) -> list[ast.stmt]:
    """The statements that ran, and that others may go before."""
    program = host.program
    ran = {program.statement_of(each) for each in value_nodes(program) if _was_run(host, each)}
    return [
        each
        for each in program.statements
        if each in ran and not isinstance(scope_of(program, each), ast.ClassDef)
    ]


def _was_run(subject: Subject, node: ast.expr) -> bool:
    return not isinstance(node, ast.Constant) and bool(subject.seen(node))


def _inserted(host: Subject, donor: Program, dice: Dice) -> Iterator[str]:
    """The donor's definitions go to the top, and the rest into one of the host's blocks."""
    hoisted = (*_IMPORTS, ast.ClassDef, *FUNCTIONS)
    body, places = donor.tree.body, _places(host)
    rest = "".join(block_text(donor, [each], "") for each in body if not isinstance(each, hoisted))
    imports = "".join(block_text(donor, [each], "") for each in body if isinstance(each, _IMPORTS))
    definitions = "".join(
        block_text(donor, [each], "")
        for each in body
        if isinstance(each, hoisted) and not isinstance(each, _IMPORTS)
    )
    first = next(each for each in host.program.tree.body if not isinstance(each, _IMPORTS))
    top = host.program.line_start(first)
    for place in dice.some(places, _TRIES, lambda _: 1) if rest else ():
        if insertion := insert_before(host.program, place, rest.rstrip("\n")):
            source = apply(host.source, [insertion])
            yield imports + apply(source, [Splice(top, top, definitions)])


def _joined(subject: Subject, variables: set[str], dice: Dice) -> Iterator[str]:
    """A variable of the donor stands in for one of the host's later values of the same type."""
    program, reads = subject.program, dict[str, ast.expr]()
    for node in value_nodes(program):
        if isinstance(node, ast.Name) and node.id in variables and _was_run(subject, node):
            reads[node.id] = node

    def type_of(node: ast.expr) -> object:
        seen = subject.seen(node)
        # An annotation must stay exact, and an object's class is the donor's own.
        is_plain = seen and seen.types | seen.holds <= _PLAIN_TYPES | {"list", "tuple", "dict"}
        return (seen.types, seen.holds) if seen and is_plain else None

    end = max((program.end(program.statement_of(each)) for each in reads.values()), default=0)
    pairs = [
        (node, name)
        for node in value_nodes(program)
        if program.start(node) > end and type_of(node)
        for name, read in reads.items()
        if type_of(node) == type_of(read) and scope_of(program, node) is scope_of(program, read)
    ]
    for node, name in dice.some(pairs, _TRIES, lambda _: 1):
        yield apply(subject.source, [substitute(program, node, name)])


def splice(oracle: Oracle, host: Subject, donor: Subject, dice: Dice) -> Subject:
    """The host itself, if CPython runs no such program cleanly."""

    def first_valid(old: Subject, sources: Iterator[str]) -> Subject | None:
        edited = (oracle.edit(old, source) for source in sources)
        return next((each for each in edited if each and not each.is_unspecified), None)

    guest = None if donor.files.modules else _renamed_apart(_unwrapped(donor.program), host.program)
    spliced = first_valid(host, _inserted(host, guest, dice)) if guest else None
    if not guest or not spliced:
        return host
    variables = {
        each.name
        for each in bindings(guest)
        if each.scope is guest.tree and each.role == "variable"
    }
    return first_valid(spliced, _joined(spliced, variables, dice)) or spliced
