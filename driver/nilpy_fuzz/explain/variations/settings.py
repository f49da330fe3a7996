"""Variations of the setting: an operand's route, the scope, annotations, and the use."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.explain.variations.variation import Variation, diff, quoted
from nilpy_fuzz.source.edits import (
    fresh_name,
    insert_before,
    literal_for,
    main_function,
    substitute,
    unwrap,
    value_nodes,
    wrap,
)
from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Edit, Program, Splice, edit_between
from nilpy_fuzz.source.scopes import FRESH, Scoping
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.spelling import with_annotation
from nilpy_fuzz.source.subject import Subject

_FROM_A_NEW_OBJECT = "from a new object's field"
_ROUTES_INTO_A_FIELD = ("as a literal", "through a list element", "from a call")
_ANNOTATIONS = frozenset({"int", "float", "str", "bool", "list", "dict", "tuple"})


def _operands(subject: Subject) -> Iterator[ast.expr]:
    main = main_function(subject.program)
    editable = set(value_nodes(subject.program))
    sites = sites_of(subject).all
    # In a program that only moves a value along, the moving is what goes wrong.
    only_moves = all(site.is_plumbing or site.op in ("def", "call") for site in sites)
    for site in sites:
        is_carrier = site.op == "index" and isinstance(site.operands[0], ast.List)
        if (
            (only_moves or not site.is_plumbing)
            and not is_carrier
            and site.op not in ("class", "literal")
        ):
            for node in site.operands:
                is_main = main and getattr(node, "id", None) == main.name
                seen = node and subject.seen(node)
                if node and node in editable and seen and seen.types != {"module"} and not is_main:
                    yield node


def _through_parameter(program: Program, node: ast.expr, text: str, annotation: str) -> Edit:
    """Puts the program's statements in a function that is given the value."""
    main = main_function(program)
    name, function = fresh_name(program, "w"), fresh_name(program, "k")
    if not main and not any(isinstance(each, DEFINITIONS) for each in program.ancestors(node)):
        wrapping = wrap(program, name + annotation, text)
        return wrapping and (*wrapping, program.replace(node, name))
    if not main or main not in program.ancestors(node):
        return ()
    header = Splice(
        program.start(main),
        program.source.index(")", program.start(main)),
        f"def {function}({name}{annotation}",
    )
    at = program.line_start(program.tree.body[-1])
    caller = Splice(at, at, f"def {main.name}():\n    {function}({text})\n")
    return header, program.replace(node, name), caller


def _value_to_carry(subject: Subject, node: ast.expr, own: str) -> str:
    """Its value where that only takes its old route away, and else its code."""
    seen = subject.seen(node)
    if isinstance(node, ast.Name):
        is_replaceable = bool(seen and seen.types.isdisjoint({"list", "dict", "set"}))
    else:
        is_replaceable = own != "temporary"
    return (literal_for(subject, node) if is_replaceable else None) or subject.program.text(node)


def _routes(subject: Subject, node: ast.expr, own: str) -> Iterator[tuple[str, Edit]]:
    program, seen = subject.program, subject.seen(node)
    literal, text = literal_for(subject, node), _value_to_carry(subject, node, own)
    name = fresh_name(program, "w")
    if literal and literal != program.text(node) and own != "temporary":
        yield "as a literal", (substitute(program, node, literal),)
    if before := insert_before(program, program.statement_of(node), f"{name} = {text}"):
        yield "through a variable", (before, program.replace(node, name))
    yield "through a list element", (program.replace(node, f"[{text}][0]"),)
    yield (
        "in parentheses",
        (
            Splice(program.start(node), program.start(node), "("),
            Splice(program.end(node), program.end(node), ")"),
        ),
    )
    yield "through a parameter", _through_parameter(program, node, text, "")
    if not seen or text != literal:
        return
    if (kind := min(seen.types)) in _ANNOTATIONS:
        yield "through an annotated parameter", _through_parameter(program, node, text, f": {kind}")
    yield (
        "from a call",
        (Splice(0, 0, f"def {name}():\n    return {text}\n"), program.replace(node, f"{name}()")),
    )
    owner, field = f"{name.upper()}1", f"{name}0"
    holders = {
        "a field": (f"def __init__(self):\n        self.{field} = {text}", ""),
        "an untyped field": (f"def __init__(self, {name}):\n        self.{field} = {name}", text),
        "a property": (f"@property\n    def {field}(self):\n        return {text}", ""),
    }
    for holder, (body, argument) in holders.items():
        definition, new = Splice(0, 0, f"class {owner}:\n    {body}\n"), f"{owner}({argument})"
        if before := insert_before(program, program.statement_of(node), f"{name} = {new}"):
            yield f"from {holder}", (definition, before, program.replace(node, f"{name}.{field}"))
        if holder == "a field":
            yield _FROM_A_NEW_OBJECT, (definition, program.replace(node, f"{new}.{field}"))


def other_routes(subject: Subject) -> Iterator[Variation]:
    program, scoping = subject.program, Scoping(subject.program)
    for node in dict.fromkeys(_operands(subject)):
        own = scoping.route(node)
        # pxx gives a field the type of what is stored in it, and refuses what it cannot type.
        targets = getattr(program.parents[node], "targets", ())
        is_stored = any(
            isinstance(each, ast.Attribute) for one in targets for each in ast.walk(one)
        )
        is_returned = isinstance(program.statement_of(node), ast.Return)
        # These routes have faults of their own, so a failure there says little of this one.
        is_suspect = {
            _FROM_A_NEW_OBJECT: not own.startswith(FRESH),
            "from a property": is_returned and not own.endswith("property"),
        }
        is_operated_on = isinstance(program.parents[node], ast.expr)
        operand, value = quoted(program, node), _value_to_carry(subject, node, own)
        for route, edit in _routes(subject, node, own):
            if not is_stored or route in _ROUTES_INTO_A_FIELD:
                if route == "as a literal":
                    change = diff(program, node, edit[0])
                elif value != program.text(node) and route != "in parentheses":
                    change = f"{operand} -> `{value}` {route}"
                else:
                    change = f"{operand} {route}"
                yield Variation(
                    change,
                    edit,
                    widens=not is_suspect.get(route),
                    keeps_output=route == "in parentheses",
                    is_plainer=route == "as a literal" and is_operated_on,
                )


def other_annotations(subject: Subject) -> Iterator[Variation]:
    """Adds only exact annotations, as pxx converts a value to the type that is declared."""
    program = subject.program

    def exact(nodes: list[ast.AST]) -> str | None:
        types = {kind for node in nodes if (seen := subject.seen(node)) for kind in seen.types}
        return min(types) if len(types) == 1 and types <= _ANNOTATIONS else None

    def annotated(change: str, number: int, parameter: str | None, kind: str | None) -> Variation:
        source = with_annotation(program.source, number, parameter, kind)
        return Variation(change, edit_between(program.source, source))

    functions = (each for each in program.statements if isinstance(each, FUNCTIONS))
    for number, function in enumerate(functions):
        inside = list(ast.walk(function))
        for parameter in function.args.args:
            name = parameter.arg
            if parameter.annotation:
                yield annotated(f"`{name}` unannotated", number, name, None)
            elif kind := exact([node for node in inside if getattr(node, "id", None) == name]):
                yield annotated(f"`{name}` -> `{name}: {kind}`", number, name, kind)
        results = [node.value or node for node in inside if isinstance(node, ast.Return)]
        if function.returns:
            yield annotated(f"`{function.name}` without its result annotation", number, None, None)
        elif isinstance(function.body[-1], ast.Return) and (kind := exact([*results])):
            yield annotated(f"`{function.name}` annotated `-> {kind}`", number, None, kind)


def other_scopes(subject: Subject) -> Iterator[Variation]:
    yield Variation("at module level", unwrap(subject.program))
    yield Variation("inside a function", wrap(subject.program))


def other_uses(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    name = fresh_name(program, "w")
    for site in sites_of(subject).by_op.get("print()", ()):
        for shown in filter(None, site.operands):
            start, end = program.start(shown), program.end(shown)
            yield Variation(
                "printed inside a list",
                (Splice(start, start, "["), Splice(end, end, "]")),
                changes_use=True,
            )
            statement = program.statement_of(shown)
            indent = program.indent(statement)
            if indent is not None and not isinstance(shown, ast.Name):
                edit = (
                    Splice(program.start(statement), start, f"{name} = "),
                    Splice(end, program.end(statement), f"\n{indent}print({name})"),
                )
                yield Variation("stored before it is printed", edit, changes_use=True)
