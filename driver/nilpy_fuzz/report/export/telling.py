"""Gives back to a repro what shrinking took from it: output, and values that are not empty."""

import ast
import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.source.edits import double_quoted, substitute, value_nodes
from nilpy_fuzz.source.names import scope_of
from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Program, Splice, apply, is_call_of
from nilpy_fuzz.source.subject import Subject

_EMPTY_VALUE = re.compile(r"(?<![\w.-])(0(\.0)?|False|None|b(?='')|set(?=\(\)))(?![\w.])")
_OBJECT_REPR = re.compile(r"<[\w -]+ .*>")
_MAX_PRINTED_NAMES = 6
_MAX_VALUES_TRIED = 60


def is_telling(output: str) -> bool:
    """False for what a compiler that answers only zeros and empty values could print."""
    return bool(re.search(r"[^\s\[\](){},:']", _EMPTY_VALUE.sub("", output)))


def _edited(oracle: Oracle, subject: Subject, *splices: Splice) -> Subject | None:
    edited = oracle.edit(subject, apply(subject.source, splices))
    return edited if edited and not _OBJECT_REPR.search(edited.expected) else None


def _naming_branches(program: Program) -> Iterator[Splice]:
    """except KeyError: pass  ->  except KeyError: print("except")"""
    for owner, field, block in program.blocks():
        if not isinstance(owner, (*DEFINITIONS, ast.Module)) and isinstance(block[0], ast.Pass):
            keyword = re.findall(r"\w+", program.text(owner))[0]
            word = {"orelse": "else", "finalbody": "finally"}.get(field, keyword)
            yield program.replace(block[0], f'print("{word}")')


def _assigned(program: Program) -> list[tuple[int, str]]:
    """Each variable and field that is assigned, with the number of its scope among the nodes."""
    targets = (
        (program.nodes.index(scope), program.text(node))
        for node in program.nodes
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
        if isinstance(scope := scope_of(program, node), (*FUNCTIONS, ast.Module))
    )
    return [*dict.fromkeys(targets)][:_MAX_PRINTED_NAMES]


def _printing(program: Program, scope: int, expression: str) -> Splice:
    last = program.nodes[scope].body[-1]  # type: ignore[attr-defined]
    at = program.line_start(last) if isinstance(last, ast.Return) else program.line_end(last)
    return Splice(at, at, f"{program.indent(last) or ''}print({expression})\n")


def with_output(oracle: Oracle, subject: Subject) -> Subject:
    """A silent program, made to print the branches that it takes and the values that it assigns.

    x, y = "ab"  ->  x, y = "ab"; print(x); print(y)
    """
    if subject.expected:
        return subject
    program = subject.program
    splices = [*_naming_branches(program)]
    best = _edited(oracle, subject, *splices)
    if not best:
        best, splices = subject, []
    instances = [f"{each.name}()" for each in program.statements if isinstance(each, ast.ClassDef)]
    for scope, name in _assigned(program):
        # What cannot be printed may be something to call.
        for expression in (name, *(f"{name}({each})" for each in ("", "-3", *instances[:1]))):
            new = _printing(program, scope, expression)
            if edited := _edited(oracle, subject, *splices, new):
                best = edited
                splices.append(new)
                break
    return best


def _other_constants(value: object) -> list[object]:
    match value:
        case bool():
            return [not value]
        case int():
            return [value + 2, value + 5, value + 1]
        case float():
            return [value + 2.5, value * 4]
        case str():
            return [f"{value}Bc", "B"]
        case bytes():
            return [value + b"bc", b"b"]
    return [3] if value is None else []


def _larger_containers(node: ast.expr, constants: list[object]) -> list[object]:
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return []
    if isinstance(value, dict):
        return [value | {3: 4}, value | {"b": 4}]
    if not isinstance(value, list | tuple | set):
        return []
    additions: list[list[object]] = [[3, 4], *([each] for each in constants), ["b", "c"]]
    if isinstance(value, set):
        # CPython and pxx agree on the order of a set only for small ints that go up.
        sets = (value.union(each) for each in additions)
        return [each for each in sets if each <= {*range(8)}]
    return [type(value)([*value, *each]) for each in additions]


def _replacements(program: Program, node: ast.expr, constants: list[object]) -> Iterator[Splice]:
    values = _larger_containers(node, constants)
    if isinstance(node, ast.Constant):
        alike = [each for each in constants if type(each) is type(node.value)]
        values = _other_constants(node.value) + alike
    return (substitute(program, node, double_quoted(repr(each))) for each in values)


def _more_arguments(program: Program) -> Iterator[Splice]:
    """For a `*args` or a `**kwargs` that has been left empty."""
    if any(
        isinstance(each, ast.arguments) and (each.vararg or each.kwarg) for each in program.nodes
    ):
        for call in program.nodes:
            if isinstance(call, ast.Call) and not is_call_of(call, "print"):
                at, comma = program.end(call) - 1, ", " if call.args or call.keywords else ""
                yield from (Splice(at, at, comma + argument) for argument in ("3", "k=3"))


def with_other_values(oracle: Oracle, subject: Subject) -> Iterator[Subject]:
    """The same operations on other values, so that no constant answer gets both right.

    print({1} - {1})  ->  print({1, 3, 4} - {1})
    """
    subject = _edited(oracle, subject, *_naming_branches(subject.program)) or subject
    program = subject.program
    nodes = value_nodes(program)
    # To change a label changes the output, and tests nothing.
    operands = [each for each in nodes if not is_call_of(program.parents[each], "print")]
    constants: list[object] = [each.value for each in operands if isinstance(each, ast.Constant)]
    edits = [_replacements(program, each, constants) for each in operands]
    edits.append(
        program.replace(each, "return 3")
        for each in program.statements
        if isinstance(each, ast.Pass) and isinstance(program.parents[each], FUNCTIONS)
    )
    edits.append(_more_arguments(program))
    in_turns = dict.fromkeys(filter(None, chain(*zip_longest(*edits))))
    for splice in islice(in_turns, _MAX_VALUES_TRIED):
        if edited := _edited(oracle, subject, splice):
            yield with_output(oracle, edited)
