"""Variations of the setting: an operand's route, the scope, annotations, and the use."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.explain.variations.variation import Variation, quoted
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
from nilpy_fuzz.source.program import FUNCTIONS, Edit, Program, Splice
from nilpy_fuzz.source.scopes import FRESH, Scoping
from nilpy_fuzz.source.sites.reader import sites_of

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
    """Gives `main` a parameter, and a new `main` that passes the value."""
    main = main_function(program)
    if not main or main not in program.ancestors(node):
        return ()
    name, function = fresh_name(program, "w"), fresh_name(program, "k")
    header = Splice(
        program.start(main),
        program.source.index(")", program.start(main)),
        f"def {function}({name}{annotation}",
    )
    at = program.line_start(program.tree.body[-1])
    caller = Splice(at, at, f"def {main.name}():\n    {function}({text})\n")
    return header, program.replace(node, name), caller


def _routes(subject: Subject, node: ast.expr, own: str) -> Iterator[tuple[str, Edit]]:
    program, seen = subject.program, subject.seen(node)
    is_carried = own != "temporary" and not isinstance(node, ast.Name)
    literal = literal_for(subject, node)
    is_scalar = seen and seen.types.isdisjoint({"list", "dict", "set"})
    text = (
        literal
        if literal and (is_carried or (is_scalar and isinstance(node, ast.Name)))
        else program.text(node)
    )
    name = fresh_name(program, "w")
    if literal and (is_carried or isinstance(node, ast.Name)):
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
    program, scoping = subject.program, Scoping(subject)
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
        for route, edit in _routes(subject, node, own):
            if not is_stored or route in _ROUTES_INTO_A_FIELD:
                change = f"{quoted(program, node)} {route}"
                yield Variation(change, edit, widens=not is_suspect.get(route))


def other_annotations(subject: Subject) -> Iterator[Variation]:
    """Adds only exact annotations, as pxx converts a value to the type that is declared."""
    program = subject.program

    def exact(nodes: list[ast.AST]) -> str | None:
        types = {kind for node in nodes if (seen := subject.seen(node)) for kind in seen.types}
        return min(types) if len(types) == 1 and types <= _ANNOTATIONS else None

    for function in program.statements:
        if not isinstance(function, FUNCTIONS):
            continue
        inside = list(ast.walk(function))
        for parameter in function.args.args:
            uses = [node for node in inside if getattr(node, "id", None) == parameter.arg]
            if parameter.annotation:
                yield Variation(
                    f"`{parameter.arg}` unannotated", (program.replace(parameter, parameter.arg),)
                )
            elif kind := exact(uses):
                annotated = f"{parameter.arg}: {kind}"
                yield Variation(f"`{annotated}`", (program.replace(parameter, annotated),))
        close = (
            program.source.rfind(
                ")", program.start(function), program.start(function.returns or function.body[0])
            )
            + 1
        )
        results = [node.value or node for node in inside if isinstance(node, ast.Return)]
        if function.returns:
            yield Variation(
                f"`{function.name}` without `->`", (Splice(close, program.end(function.returns)),)
            )
        elif isinstance(function.body[-1], ast.Return) and (kind := exact([*results])):
            yield Variation(
                f"`{function.name}` with `-> {kind}`", (Splice(close, close, f" -> {kind}"),)
            )


AT_MODULE_LEVEL = "at module level"


def other_scopes(subject: Subject) -> Iterator[Variation]:
    yield Variation(AT_MODULE_LEVEL, unwrap(subject.program))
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
