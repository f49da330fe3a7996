"""Shrink passes. Each only describes edits; `shrink.py` checks, tries and merges them."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from nilpy_fuzz.execution.naming import (
    BUILTINS,
    MEMBER_ROLES,
    is_dunder,
    is_plain,
    mentions,
    renaming,
)
from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.program import FUNCTIONS, Edit, Program, Splice, apply, is_call_of
from nilpy_fuzz.triage.rewriting import (
    block_text,
    fresh_name,
    is_read,
    literal_for,
    main_function,
    replace_lines,
    substitute,
    turns,
    value_nodes,
)
from nilpy_fuzz.triage.scoping import DISPLAYS, Scoping, is_literal
from nilpy_fuzz.triage.slicing import own_nodes

Pass = Callable[[Subject], Iterator[Edit]]

_SIMPLER = {
    "int": ("1", "2", "-1", "0"),
    "float": ("1.0", "0.5", "1.5", "0.1", "0.0"),
    "str": ('"a"', '"ab"', '""'),
    "bytes": ('b"a"',),
    "list": ("[]", "[1]"),
    "tuple": ("(1,)",),
    "dict": ("{}",),
}


def _blocks(program: Program) -> Iterator[tuple[ast.AST, str, list[ast.stmt]]]:
    for node in program.nodes:
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list) and block:
                yield node, field, block


def delete_statements(subject: Subject) -> Iterator[Edit]:
    """One at a time and, for long blocks, in ever shorter runs."""
    program = subject.program
    for _, _, block in _blocks(program):
        length = len(block)
        while length := length // 2 if length > 1 else 0:
            if length > 1:
                for start in range(0, len(block), length):
                    yield program.delete(block[start : start + length])
        yield from (program.delete([statement]) for statement in block)


def delete_clauses(subject: Subject) -> Iterator[Edit]:
    """An `else`, a `finally`, a handler, a decorator."""
    program = subject.program
    for _, field, block in _blocks(program):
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
    for node, _, block in _blocks(program):
        owner = program.parents[node] if isinstance(node, ast.ExceptHandler) else node
        if isinstance(owner, ast.stmt) and (indent := program.indent(owner)) is not None:
            text = block_text(program, block, indent)
            yield (replace_lines(program, owner, text),)
            if isinstance(owner, ast.For):
                first = f"{indent}{program.text(owner.target)} = {program.text(owner.iter)}[0]\n"
                yield (replace_lines(program, owner, first + text),)


def idle_loops(subject: Subject) -> Iterator[Edit]:
    """A `while` whose body is only there to end it."""
    program = subject.program
    for loop in program.statements:
        if isinstance(loop, ast.While):
            for never in ("0", "False"):
                yield program.replace(loop.test, never), *program.delete(loop.body)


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
                elif subject.seen(node) and not isinstance(node, ast.Name):
                    yield (program.replace(statement, program.text(node)),)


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
    elif isinstance(node, ast.Call):
        yield [(each, each) for each in (*node.args, *node.keywords)]
    else:
        for field in ("elts", "bases", "targets", "values"):
            if not isinstance(node, ast.JoinedStr):
                yield [(each, each) for each in getattr(node, field, ())]


def delete_items(subject: Subject) -> Iterator[Edit]:
    """An element, argument, parameter, base, target or operand."""
    program = subject.program
    for node in program.nodes:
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


def delete_trimmings(subject: Subject) -> Iterator[Edit]:
    """Annotations, defaults, filters, keywords' names, `as` names, star parameters, parentheses."""
    program = subject.program
    for node in program.nodes:
        match node:
            case ast.arg(annotation=ast.expr()):
                yield (program.replace(node, node.arg),)
            case ast.AnnAssign(target=target, annotation=annotation):
                yield (Splice(program.end(target), program.end(annotation)),)
            case ast.FunctionDef(returns=ast.expr() as returns):
                yield (
                    Splice(
                        program.source.rindex(")", 0, program.start(returns)) + 1,
                        program.end(returns),
                    ),
                )
            case ast.arguments():
                for name, last in _parameters(node):
                    yield (Splice(program.end(name), program.end(last)),)
            case ast.comprehension(ifs=filters):
                for before, test in zip([node.iter, *filters], filters, strict=False):
                    yield (Splice(program.end(before), program.end(test)),)
            case ast.keyword(arg=str(), value=value):
                yield (program.replace(node, program.text(value)),)
            case ast.AugAssign(target=target, value=value):
                symbol = program.source[program.end(target) : program.start(value)].strip(" (")[:-1]
                left = program.text(target)
                yield (program.replace(node, f"{left} = {left} {symbol} {program.text(value)}"),)
    for found in re.finditer(
        r" as \w+| from \w+$|, \*{1,2}\w+|, \*(?=,)|![rs](?=[}:])|:[^{}\s]+(?=})|[ \t]*#.*|(?<=@dataclass)\(.*\)",
        program.source,
        re.MULTILINE,
    ):
        yield (Splice(*found.span()),)
    for node in value_nodes(program):
        start, end = program.start(node), program.end(node)
        is_argument = (
            node in getattr(program.parents[node], "args", ())
            if isinstance(program.parents[node], ast.Call)
            else False
        )
        is_doubled = program.source[start - 2 : start] == "(("
        if program.source[start - 1 : start] + program.source[end : end + 1] == "()" and (
            is_doubled or not is_argument
        ):
            yield Splice(start - 1, start), Splice(end, end + 1)


def simplify_literals(subject: Subject) -> Iterator[Edit]:
    program = subject.program
    for node in value_nodes(program):
        seen = subject.seen(node)
        if seen and seen.literal and is_literal(node):
            [kind] = seen.types
            simpler = [*_SIMPLER.get(kind, ())]
            value = getattr(node, "value", None)
            if isinstance(value, str) and len(value) > 1:
                halves = value[: len(value) // 2], value[len(value) // 2 :], value[1:], value[:-1]
                simpler += map(repr, halves)
            simpler += ["1"] * (
                kind != "int" and not isinstance(program.parents[node], ast.UnaryOp)
            )
            yield from ((substitute(program, node, text),) for text in simpler)


def inline_variables(subject: Subject) -> Iterator[Edit]:
    program, scoping = subject.program, Scoping(subject)
    uses: dict[ast.expr, list[ast.expr]] = {}
    for node in value_nodes(program):
        if value := scoping.sole_value(node):
            uses.setdefault(value, []).append(node)
    for value, nodes in uses.items():
        text = program.text(value)
        definition = program.statement_of(value)
        yield *(substitute(program, node, text) for node in nodes), *program.delete([definition])


def _bound_arguments(program: Program, call: ast.Call, function: ast.FunctionDef) -> dict[str, str]:
    names = [each.arg for each in function.args.args if each.arg != "self"]
    given = dict(zip(names[::-1], function.args.defaults[::-1], strict=False))
    given |= dict(zip(names, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return {name: program.text(value) for name, value in given.items()}


def inline_calls(subject: Subject) -> Iterator[Edit]:
    """A call gives way to the function's body. Methods too, if they make no use of `self`."""
    program, scoping = subject.program, Scoping(subject)
    main = main_function(program)
    for call in program.nodes:
        function = scoping.callee(call) if isinstance(call, ast.Call) else None
        if not function or not isinstance(call, ast.Call) or function in program.ancestors(call):
            continue
        statement = program.statement_of(call)
        indent = program.indent(statement)
        if indent is None or function is main:
            continue
        arguments = _bound_arguments(program, call, function)
        *steps, last = function.body
        result = last.value if isinstance(last, ast.Return) else None
        body = steps if result else function.body
        for spelling in ("{}", "[{}][0]") if arguments else ("",):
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


def merge_classes(subject: Subject) -> Iterator[Edit]:
    """One class stands in for another, as a base often can for its subclass."""
    program = subject.program
    classes = [each for each in program.statements if isinstance(each, ast.ClassDef)]
    for derived in classes:
        for base in derived.bases:
            for name in mentions(base):
                uses = [node for node in program.nodes if isinstance(node, ast.Name)]
                yield *program.delete([derived]), *renaming(program, {derived.name: name}, uses)


def rename_one(subject: Subject) -> Iterator[Edit]:
    """Finds which of the unusual names matter."""
    names = {each.name for each in subject.bindings if each.role != "import"}
    for name in sorted(names):
        has_twin = any(other != name and other.lower() == name.lower() for other in names)
        if has_twin or not (is_plain(name) or is_dunder(name)):
            yield renaming(subject.program, {name: fresh_name(subject.program, "z")})


def rename_members(subject: Subject) -> Iterator[Edit]:
    """Finds whether it matters that a field or method is named like a variable."""
    program, members = subject.program, Scoping(subject).members
    for name in {
        each.name for each in subject.bindings if each.role not in MEMBER_ROLES
    } & members.keys():
        own = {each.node for each in members[name]} | {
            node for node in program.nodes if isinstance(node, ast.Attribute)
        }
        yield renaming(program, {name: fresh_name(program, "p")}, own)


PASSES: list[Pass] = [
    delete_statements,
    delete_clauses,
    hoist_blocks,
    idle_loops,
    use_observed_values,
    use_operands,
    print_parts,
    delete_items,
    delete_parameters,
    delete_fields,
    delete_trimmings,
    simplify_literals,
    inline_variables,
    inline_calls,
    free_functions,
    merge_classes,
    rename_one,
    rename_members,
]


def moves(subject: Subject) -> dict[str, Edit]:
    """Every source that one edit leads to."""
    edits = (edit for shrink_pass in PASSES for edit in shrink_pass(subject))
    return {apply(subject.source, edit): edit for edit in edits}
