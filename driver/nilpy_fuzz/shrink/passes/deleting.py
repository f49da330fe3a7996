"""Shrink passes that take something out."""

import ast
from collections.abc import Iterator, Sequence

from nilpy_fuzz.source.edits import (
    block_text,
    is_read,
    literal_for,
    replace_lines,
    substitute,
)
from nilpy_fuzz.source.names import (
    BUILTINS,
    mentions,
)
from nilpy_fuzz.source.program import FUNCTIONS, Edit, Program, Splice, is_call_of
from nilpy_fuzz.source.subject import Subject


def delete_statements(subject: Subject) -> Iterator[Edit]:
    """One at a time and, for long blocks, in ever shorter runs."""
    program = subject.program
    for _, _, block in program.blocks():
        length = len(block)
        while length := length // 2 if length > 1 else 0:
            if length > 1:
                for start in range(0, len(block), length):
                    yield program.delete(block[start : start + length])
        yield from (program.delete([statement]) for statement in block)


def delete_clauses(subject: Subject) -> Iterator[Edit]:
    """An `else`, a `finally`, a handler, a decorator."""
    program = subject.program
    for _, field, block in program.blocks():
        if field != "body":
            start = program.start(block[0])
            if not program.source.startswith("elif", start):
                start = program.source.rindex("else" if field == "orelse" else "finally", 0, start)
            yield (Splice(program.source.rfind("\n", 0, start) + 1, program.line_end(block[-1])),)
    for node in program.nodes:
        for clause in (*getattr(node, "handlers", ()), *getattr(node, "decorator_list", ())):
            yield (Splice(program.line_start(clause), program.line_end(clause)),)


def hoist_blocks(subject: Subject) -> Iterator[Edit]:
    """A compound statement gives way to one of its blocks; a loop's variable keeps its value."""
    program = subject.program
    for node, _, block in program.blocks():
        is_clause = isinstance(node, ast.ExceptHandler | ast.match_case)
        owner = program.parents[node] if is_clause else node
        if isinstance(owner, ast.stmt) and (indent := program.indent(owner)) is not None:
            text = block_text(program, block, indent)
            yield (replace_lines(program, owner, text),)
            if isinstance(owner, ast.For):
                items = [*map(program.text, getattr(owner.iter, "elts", ()))]
                for item in (f"{program.text(owner.iter)}[0]", *items[:3]):
                    bound = f"{indent}{program.text(owner.target)} = {item}\n"
                    yield (replace_lines(program, owner, bound + text),)


def idle_loops(subject: Subject) -> Iterator[Edit]:
    """A `while` whose body is only there to end it."""
    program = subject.program
    for loop in program.statements:
        if isinstance(loop, ast.While):
            for never in ("0", "False"):
                yield program.replace(loop.test, never), *program.delete(loop.body)


def _without_item(program: Program, items: Sequence[tuple[ast.AST, ast.AST]], at: int) -> Splice:
    """Removes one of a comma-separated list, each item given by its first and last node."""
    start, end = program.start(items[at][0]), program.end(items[at][1])
    if at + 1 < len(items):
        return Splice(start, program.start(items[at + 1][0]))
    return Splice(program.end(items[at - 1][1]) if at else start, end)


def _parameters(arguments: ast.arguments) -> list[tuple[ast.AST, ast.AST]]:
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    return [
        (each, default or each) for each, default in zip(arguments.args, defaults, strict=False)
    ]


def _lists(node: ast.AST) -> Iterator[list[tuple[ast.AST, ast.AST]]]:
    if isinstance(node, ast.Dict):
        yield [(key or value, value) for key, value in zip(node.keys, node.values, strict=True)]
    elif isinstance(node, ast.arguments):
        yield _parameters(node)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        yield [(each, each) for each in node.names]
    elif isinstance(node, ast.Call):
        yield [(each, each) for each in (*node.args, *node.keywords)]
    else:
        for field in ("elts", "bases", "targets", "values"):
            if not isinstance(node, ast.JoinedStr):
                yield [(each, each) for each in getattr(node, field, ())]


def delete_items(subject: Subject) -> Iterator[Edit]:
    """An element, argument, parameter, base, target, operand or import."""
    program = subject.program
    for node in program.nodes:
        # Where a call is never reached, CPython would not mind that it lacks an argument.
        if (
            isinstance(node, ast.Call)
            and not is_call_of(node, "print")
            and not subject.seen(node.func)
        ):
            continue
        for items in _lists(node):
            if isinstance(node, ast.ClassDef) and len(items) == 1:
                start = program.source.rindex("(", 0, program.start(items[0][0]))
                yield (Splice(start, program.source.index(")", program.end(items[0][1])) + 1),)
            elif not (
                isinstance(node, ast.Call) and len(items) == 1 and {*mentions(node.func)} & BUILTINS
            ):
                if isinstance(node, ast.Tuple) and len(items) == 2:
                    yield from (
                        (program.replace(node, f"({program.text(each)},)"),) for each in node.elts
                    )
                kept = [at for at, (item, _) in enumerate(items) if mentions(item) != ("self",)]
                yield from ((_without_item(program, items, at),) for at in kept)


def delete_parameters(subject: Subject) -> Iterator[Edit]:
    """A parameter together with its arguments; its uses take the value that it had."""
    program = subject.program
    for function in program.nodes:
        if not isinstance(function, (*FUNCTIONS, ast.Lambda)):
            continue
        owner = program.parents[function]
        names = {getattr(function, "name", None)}
        if names == {"__init__"}:
            names = {getattr(owner, "name", None), "__init__"}
        calls = [node for node in program.nodes if isinstance(node, ast.Call)]
        direct = [call for call in calls if names & {*mentions(call.func)}]
        calls = direct or [
            call
            for call in calls
            if (seen := subject.seen(call.func))
            and seen.types & {"function", "lambda", "method"}
            and call.args
        ]
        offset = [each.arg for each in function.args.args[:1]] == ["self"]
        for at, parameter in enumerate(function.args.args):
            if at < offset:
                continue
            edit = [_without_item(program, _parameters(function.args), at)]
            for call in calls:
                if at - offset < len(call.args):
                    edit.append(_without_item(program, next(_lists(call)), at - offset))
            for use in ast.walk(function):
                if isinstance(use, ast.Name) and use.id == parameter.arg and is_read(use):
                    edit.append(substitute(program, use, literal_for(subject, use) or "1"))
            yield tuple(edit)


def delete_fields(subject: Subject) -> Iterator[Edit]:
    """A dataclass's field, together with its arguments."""
    program = subject.program
    for owner in program.statements:
        fields = [each for each in getattr(owner, "body", ()) if isinstance(each, ast.AnnAssign)]
        if isinstance(owner, ast.ClassDef):
            calls = [
                node
                for node in program.nodes
                if isinstance(node, ast.Call) and is_call_of(node, owner.name)
            ]
            for at, field in enumerate(fields):
                passed = (next(_lists(call)) for call in calls if at < len(call.args))
                yield (
                    *program.delete([field]),
                    *(_without_item(program, each, at) for each in passed),
                )
