"""Shrink passes that put a plainer value in place of another."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.source.edits import (
    fresh_name,
    is_read,
    literal_for,
    substitute,
    turns,
    value_nodes,
)
from nilpy_fuzz.source.program import Edit, Splice, is_call_of
from nilpy_fuzz.source.scopes import DISPLAYS, is_literal
from nilpy_fuzz.source.sites.operators import BINARY
from nilpy_fuzz.source.slices import own_nodes
from nilpy_fuzz.source.subject import Subject

_SIMPLER = {
    "int": ("1", "2", "-1", "0"),
    "float": ("1.0", "0.5", "1.5", "0.1", "0.0"),
    "str": ('"a"', '"ab"', '""'),
    "bytes": ('b"a"',),
    "list": ("[]", "[1]"),
    "tuple": ("(1,)",),
    "dict": ("{}",),
}


def use_observed_values(subject: Subject) -> Iterator[Edit]:
    """The value itself or, as that may be too plain, the value with its static type hidden."""
    program = subject.program
    for node in value_nodes(program):
        for turn in () if is_literal(node) else turns(subject, node):
            literal = literal_for(subject, node, turn) or ""
            yield (substitute(program, node, literal),)
            if isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.IfExp):
                yield (substitute(program, node, f"[{literal}][0]"),)


def use_operands(subject: Subject) -> Iterator[Edit]:
    """An expression gives way to a part of itself."""
    program = subject.program
    for node in value_nodes(program):
        if is_call_of(node, "print") or (is_literal(node) and not isinstance(node, DISPLAYS)):
            continue
        parts = [*ast.iter_child_nodes(node)]
        parts += [inner for part in parts for inner in ast.iter_child_nodes(part)]
        for part in filter(is_read, parts):
            if subject.seen(part) and not isinstance(program.parents[part], ast.JoinedStr):
                yield (substitute(program, node, program.text(part)),)


def print_parts(subject: Subject) -> Iterator[Edit]:
    """A statement gives way to printing, or only evaluating, an expression within it."""
    program = subject.program
    editable = set(value_nodes(program))
    for statement in program.statements:
        for node in own_nodes(statement):
            if node in editable and not is_literal(node) and not is_call_of(node, "print"):
                if literal_for(subject, node):
                    yield (program.replace(statement, f"print({program.text(node)})"),)
                elif subject.seen(node):
                    holder = "" if isinstance(node, ast.Call) else f"{fresh_name(program, 'x')} = "
                    yield (program.replace(statement, holder + program.text(node)),)


def simplify_literals(subject: Subject) -> Iterator[Edit]:
    """One by one and, as the fault may need them equal, all that are spelt alike."""
    program = subject.program
    alike: dict[str, list[ast.expr]] = {}
    for node in filter(is_literal, value_nodes(program)):
        alike.setdefault(program.text(node), []).append(node)
    groups = [[node] for nodes in alike.values() for node in nodes]
    for group in (*groups, *(nodes for nodes in alike.values() if nodes[1:])):
        node = group[0]
        seen = subject.seen(node)
        if seen and seen.literal:
            [kind] = seen.types
            simpler = [*_SIMPLER.get(kind, ())]
            value = getattr(node, "value", None)
            if isinstance(value, str) and len(value) > 1:
                halves = value[: len(value) // 2], value[len(value) // 2 :], value[1:], value[:-1]
                simpler += map(repr, halves)
            if kind != "int" and not isinstance(program.parents[node], ast.UnaryOp):
                simpler.append("1")
            for text in simpler:
                yield tuple(substitute(program, each, text) for each in group)


def use_plain_assignment(subject: Subject) -> Iterator[Edit]:
    """x: int = 1  ->  x = 1, and x += 1  ->  x = x + 1"""
    program = subject.program
    for node in program.statements:
        if isinstance(node, ast.AnnAssign):
            yield (Splice(program.end(node.target), program.end(node.annotation)),)
        elif isinstance(node, ast.AugAssign):
            left, symbol = program.text(node.target), BINARY[type(node.op)][0]
            yield (program.replace(node, f"{left} = {left} {symbol} {program.text(node.value)}"),)
