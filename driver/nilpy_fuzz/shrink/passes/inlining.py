"""Shrink passes that bring a definition to its use."""

import ast
import re
from collections.abc import Iterator

from nilpy_fuzz.source.edits import (
    block_text,
    replace_lines,
    substitute,
    value_nodes,
)
from nilpy_fuzz.source.names import (
    is_dunder,
    mentions,
    renaming,
)
from nilpy_fuzz.source.program import Edit, Program, Splice, is_call_of
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.subject import Subject

_BARE_OR_UNTYPED = ("{}", "[{}][0]")


def inline_variables(subject: Subject) -> Iterator[Edit]:
    """A variable that is assigned once gives way to its value.

    x = 2; print(x + 1)  ->  print(2 + 1)
    """
    program, scoping = subject.program, Scoping(subject.program)
    uses: dict[ast.expr, list[ast.expr]] = {}
    for node in value_nodes(program):
        if value := scoping.sole_value(node):
            uses.setdefault(value, []).append(node)
    for value, nodes in uses.items():
        text = program.text(value)
        definition = program.statement_of(value)
        yield *(substitute(program, node, text) for node in nodes), *program.delete([definition])


def inline_unpacked(subject: Subject) -> Iterator[Edit]:
    """The names that a tuple is unpacked into give way to its items."""
    program = subject.program
    for statement in program.statements:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                given = {
                    getattr(target, "id", ""): program.text(value)
                    for target, value in zip(targets, values, strict=False)
                }
                uses = (
                    substitute(program, node, given[node.id])
                    for node in value_nodes(program)
                    if isinstance(node, ast.Name) and node.id in given
                    if program.start(node) >= program.end(statement)
                )
                yield *uses, *program.delete([statement])


def _bound_arguments(program: Program, call: ast.Call, function: ast.FunctionDef) -> dict[str, str]:
    names = [each.arg for each in function.args.args if each.arg != "self"]
    given = dict(zip(names[::-1], function.args.defaults[::-1], strict=False))
    given |= dict(zip(names, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return {name: program.text(value) for name, value in given.items()}


def inline_calls(subject: Subject) -> Iterator[Edit]:
    """A call gives way to the function's body. Methods too, if they make no use of `self`."""
    program, scoping = subject.program, Scoping(subject.program)
    for call in program.nodes:
        function = scoping.callee(call) if isinstance(call, ast.Call) else None
        if not function or not isinstance(call, ast.Call) or function in program.ancestors(call):
            continue
        statement = program.statement_of(call)
        indent = program.indent(statement)
        if indent is None:
            continue
        arguments = _bound_arguments(program, call, function)
        *steps, last = function.body
        result = last.value if isinstance(last, ast.Return) else None
        body = steps if result else function.body
        for spelling in _BARE_OR_UNTYPED if arguments else ("",):
            setup = "".join(
                f"{indent}{name} = {spelling.format(text)}\n" for name, text in arguments.items()
            )
            setup += block_text(program, body, indent) if body else ""
            if result:
                at = program.line_start(statement)
                edit = [Splice(at, at, setup), substitute(program, call, program.text(result))]
            else:
                edit = [replace_lines(program, statement, setup)]
            yield *edit, *program.delete([function])


def free_functions(subject: Subject) -> Iterator[Edit]:
    """A method or a nested function becomes a function at module level."""
    program = subject.program
    for function in program.statements:
        if not isinstance(function, ast.FunctionDef) or is_dunder(function.name):
            continue
        top = [each for each in program.ancestors(function) if isinstance(each, ast.stmt)][-1:]
        for outermost in top:
            at = program.line_start(outermost)
            text = re.sub(r"\(self(, )?", "(", block_text(program, [function], ""), count=1)
            calls = [
                program.replace(node, function.name)
                for node in program.nodes
                if isinstance(node, ast.Attribute) and node.attr == function.name
            ]
            yield Splice(at, at, text), *program.delete([function]), *calls


def drop_boxes(subject: Subject) -> Iterator[Edit]:
    """A class that only holds one value gives way to it, bare or as an untyped element."""
    program = subject.program
    for box in program.statements:
        if not isinstance(box, ast.ClassDef):
            continue
        inside = set(ast.walk(box))
        members = {
            name
            for node in inside
            for name in (getattr(node, "attr", ""), getattr(node, "name", ""))
        }
        outside = [node for node in program.nodes if node not in inside]
        made = [
            node for node in outside if isinstance(node, ast.Call) and is_call_of(node, box.name)
        ]
        if not made or any(len(call.args) != 1 for call in made):
            continue
        reads = [
            Splice(program.end(node) - len(f".{node.attr}"), program.end(node))
            for node in outside
            if isinstance(node, ast.Attribute) and node.attr in members
        ]
        for spelling in _BARE_OR_UNTYPED:
            values = (
                substitute(program, call, spelling.format(program.text(call.args[0])))
                for call in made
            )
            yield *values, *reads, *program.delete([box])


def merge_classes(subject: Subject) -> Iterator[Edit]:
    """One class stands in for another, as a base often can for its subclass."""
    program = subject.program
    classes = [each for each in program.statements if isinstance(each, ast.ClassDef)]
    for derived in classes:
        for base in derived.bases:
            for name in mentions(base):
                uses = [node for node in program.nodes if isinstance(node, ast.Name)]
                yield *program.delete([derived]), *renaming(program, {derived.name: name}, uses)
