"""Neighbours of a program: the same with one thing changed. They explain, and they mutate."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.program import FUNCTIONS, Edit, Program, Splice
from nilpy_fuzz.triage.rewriting import (
    fresh_name,
    insert_before,
    literal_for,
    main_function,
    substitute,
    unwrap,
    value_nodes,
    wrap,
)
from nilpy_fuzz.triage.scoping import Scoping, is_literal
from nilpy_fuzz.triage.shapes import BINARY, COMPARISONS
from nilpy_fuzz.triage.sites import sites_of

_VALUES = {
    "int": ("3", "0", "-3", "4294967296", "18446744073709551616"),
    "float": ("2.0", "1.5", "0.1", "-1.5", "0.0", "1e16"),
    "bool": ("True", "False"),
    "str": ('"ab"', '"a"', '""', '"é"', '"12"'),
    "bytes": ('b"ab"', 'b""'),
    "list": ("[3, 4]", "[]", '["a", "b"]'),
    "tuple": ("(3, 4)", "()"),
    "dict": ('{"a": 3}', "{}"),
    "set": ("{3}",),
    "none": ("None",),
}
_FALSY = {
    "int": "0",
    "float": "0.0",
    "str": '""',
    "bool": "False",
    "list": "[]",
    "tuple": "()",
    "none": "None",
}
_ANNOTATIONS = frozenset({"int", "float", "str", "bool", "list", "dict", "tuple"})
_KIN = [
    group.split()
    for group in (
        "min max sorted sum list tuple any all len",
        "int float bool abs round",
        "str repr",
        "hex oct bin",
        "map filter",
        "upper lower title capitalize swapcase strip",
        "strip lstrip rstrip",
        "isdigit isalpha isalnum isspace isupper islower",
        "ljust rjust center zfill",
        "find rfind count index",
        "startswith endswith",
        "removeprefix removesuffix",
        "split rsplit partition rpartition",
        "floor ceil trunc",
        "keys values items",
        "get pop setdefault",
        "append extend",
        "Exception KeyError IndexError LookupError ValueError ZeroDivisionError ArithmeticError",
    )
]


@dataclass(frozen=True)
class Variation:
    change: str
    edit: Edit
    swaps_operator: str = ""
    changes_use: bool = False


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
                if node in editable and node and subject.seen(node) and not is_main:
                    yield node


def _literals(subject: Subject) -> Iterator[tuple[ast.expr, str]]:
    program = subject.program
    for node in value_nodes(program):
        parent, seen = program.parents[node], subject.seen(node)
        is_carrier = isinstance(parent, ast.Subscript) and isinstance(parent.value, ast.List)
        if (
            seen
            and is_literal(node)
            and not is_carrier
            and not (isinstance(parent, ast.UnaryOp) and is_literal(parent))
        ):
            yield node, min(seen.types)


def _short(program: Program, node: ast.AST) -> str:
    text = program.text(node)
    return f"`{text if len(text) < 24 else text[:20] + '...'}`"


def other_values(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    for node, kind in _literals(subject):
        for text in _VALUES.get(kind, ()):
            yield Variation(
                f"{_short(program, node)} -> `{text}`", (substitute(program, node, text),)
            )


def other_signs(subject: Subject) -> Iterator[Variation]:
    """Tells a fault with one negative operand from a fault with either."""
    numbers = [node for node, kind in _literals(subject) if kind in ("int", "float")]
    texts = [*map(subject.program.text, numbers)]
    if texts[1:] and any(text.startswith("-") for text in texts):
        negated = (f"-{text}".removeprefix("--") for text in texts)
        edit = (substitute(subject.program, *pair) for pair in zip(numbers, negated, strict=True))
        yield Variation("every number negated", tuple(edit))


def other_sides(subject: Subject) -> Iterator[Variation]:
    """Tells a fault with one operand's route from a fault with either's."""
    program = subject.program
    for site in sites_of(subject).all:
        facts = site.facts
        is_lopsided = facts.get("a") == facts.get("b") and facts.get("a.route") != facts.get(
            "b.route"
        )
        if isinstance(site.node, ast.BinOp | ast.Compare) and is_lopsided:
            left, right = [*filter(None, site.operands)][:2]
            edit = (
                substitute(program, left, program.text(right)),
                substitute(program, right, program.text(left)),
            )
            yield Variation("operands exchanged", edit)


def other_types(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    literals = list(_literals(subject))
    for wanted in _FALSY:
        text = _VALUES[wanted][0]
        for node, kind in literals:
            seen = subject.seen(node)
            like = _FALSY[wanted] if seen and "falsy" in seen.classes and kind != "none" else text
            if kind != wanted:
                edit = (substitute(program, node, like),)
                yield Variation(f"{_short(program, node)} -> `{like}`", edit)
        for kind in sorted({kind for _, kind in literals} - {wanted}):
            every = tuple(
                substitute(program, node, text) for node, each in literals if each == kind
            )
            yield Variation(f"every {kind} -> `{text}`", every)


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


def _routes(subject: Subject, node: ast.expr) -> Iterator[tuple[str, Edit]]:
    program, seen = subject.program, subject.seen(node)
    is_carried = Scoping(subject).route(node) != "temporary" and not isinstance(node, ast.Name)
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
    holder = f"class {name.upper()}:\n    def __init__(self):\n        self.{name}0 = {text}\n"
    yield "from a field", (Splice(0, 0, holder), program.replace(node, f"{name.upper()}().{name}0"))


def other_routes(subject: Subject) -> Iterator[Variation]:
    for node in dict.fromkeys(_operands(subject)):
        for route, edit in _routes(subject, node):
            yield Variation(f"{_short(subject.program, node)} {route}", edit)


def _swapped_operator(
    program: Program, left: ast.AST, right: ast.AST, old: tuple[str, str], new: tuple[str, str]
) -> Variation:
    gap = program.source[program.end(left) : program.start(right)]
    text = gap.replace(
        old[0].replace("-i", " i").replace("-n", " n"),
        new[0].replace("-i", " i").replace("-n", " n"),
        1,
    )
    # A special method follows its operator.
    methods = re.finditer(rf"(?<=def __)([ri]?){old[1]}(?=__)", program.source)
    edit = (
        Splice(program.end(left), program.start(right), text),
        *(Splice(*each.span(), each[1] + new[1]) for each in methods),
    )
    return Variation(f"`{old[0]}` -> `{new[0]}`", edit, old[0])


def other_operations(subject: Subject) -> Iterator[Variation]:
    program = subject.program
    logic: dict[type[ast.AST], tuple[str, str]] = {ast.And: ("and", "and-"), ast.Or: ("or", "or-")}
    as_values = {site.node for site in sites_of(subject).by_op.get("builtin", ())}
    for node in program.nodes:
        match node:
            case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
                table, old = BINARY, type(op)
            case ast.Compare(left, [comparison, *_], [right, *_]):
                table, old = COMPARISONS, type(comparison)  # type: ignore[assignment]
            case ast.Name(id="int" | "float" | "str" | "bool" | "list" | "len") if (
                node in as_values
            ):
                for other in ("int", "float", "str", "bool", "list", "len"):
                    yield Variation(f"`{node.id}` -> `{other}`", (program.replace(node, other),))
                continue
            case ast.BoolOp(junction, [left, right, *_]):
                table, old = logic, type(junction)  # type: ignore[assignment]
            case (
                ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name) as func)
                | ast.ExceptHandler(type=ast.Name(id=name) as func)
            ):
                end = program.end(func)
                for other in dict.fromkeys(each for kin in _KIN if name in kin for each in kin):
                    yield Variation(
                        f"`{name}` -> `{other}`", (Splice(end - len(name), end, other),)
                    )
                continue
            case _:
                continue
        for new in table.values():
            yield _swapped_operator(program, left, right, table[old], new)


def other_mutations(subject: Subject) -> Iterator[Variation]:
    """Tells a fault in one way of changing a list from a fault in what is changed."""
    program = subject.program
    for statement in program.statements:
        match statement:
            case (
                ast.AugAssign(target=ast.Subscript(value=ast.Name() as changed))
                | ast.AugAssign(target=ast.Name() as changed)
                | ast.Assign(targets=[ast.Subscript(value=ast.Name() as changed)])
                | ast.Delete(targets=[ast.Subscript(value=ast.Name() as changed)])
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name() as changed)))
            ) if (seen := subject.seen(changed)) and seen.types == {"list"}:
                for text in (f"{changed.id}.append(3)", f"{changed.id}.insert(0, 3)"):
                    edit = (program.replace(statement, text),)
                    yield Variation(f"{_short(program, statement)} -> `{text}`", edit)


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


VARIATIONS: list[Callable[[Subject], Iterator[Variation]]] = [
    other_scopes,
    other_routes,
    other_operations,
    other_annotations,
    other_mutations,
    other_types,
    other_signs,
    other_sides,
    other_values,
    other_uses,
]
