"""Variations of a class: the same behaviour, with one of its parts written another way."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.source.edits import INDENT, block_text, replace_lines
from nilpy_fuzz.source.program import Edit, Program, Splice
from nilpy_fuzz.source.scopes import Scoping, is_literal
from nilpy_fuzz.source.sites.marks import decorators
from nilpy_fuzz.source.sites.structure import Structure
from nilpy_fuzz.source.subject import Subject


def _classes(program: Program) -> Iterator[tuple[ast.ClassDef, str]]:
    """Each with the indent of its body."""
    for each in program.statements:
        if isinstance(each, ast.ClassDef) and (indent := program.indent(each.body[0])):
            yield each, indent


def _methods(node: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}


def _undecorated(program: Program, node: ast.ClassDef | ast.FunctionDef) -> Splice:
    return Splice(program.line_start(node), program.line_end(node.decorator_list[-1]))


def other_bases(subject: Subject) -> Iterator[Variation]:
    """Tells a fault in inheriting or overriding from a fault in what is inherited."""
    program = subject.program
    structure = Structure(program, Scoping(program))
    for node, indent in _classes(program):
        bases, own = structure.bases_of(node), _methods(node)
        if not bases or len(bases) < len(node.bases):
            continue
        members = [each for base in bases for each in base.body if not isinstance(each, ast.Pass)]
        overridden = [each for each in members if getattr(each, "name", "") in own]
        copies = (block_text(program, [each], indent) for each in members if each not in overridden)
        start, end = program.start(node.bases[0]), program.end(node.bases[-1])
        at = program.line_start(node.body[0])
        edit = Splice(start - 1, end + 1), Splice(at, at, "".join(copies))
        change = f"`{node.name}` with no base, and its own copy of what it inherited"
        yield Variation(change, edit, keeps_output=True, removes="bases")
        for method in overridden:
            change = f"`{node.name}.{getattr(method, 'name', '')}` overriding nothing"
            yield Variation(change, program.delete([method]), keeps_output=True)
        if bases[1:]:
            reverse = ", ".join(map(program.text, reversed(node.bases)))
            change = f"`class {node.name}({reverse})`"
            yield Variation(change, (Splice(start, end, reverse),), keeps_output=True)


def _without_dataclass(program: Program, node: ast.ClassDef, indent: str) -> Edit:
    fields = Structure(program, Scoping(program)).fields_of(node)
    own = [each for each in fields if each in node.body]
    if not own:
        return (_undecorated(program, node),)
    names = [program.text(each.target) for each in fields]
    lines = [
        f"def __init__(self, {', '.join(map(program.text, fields))}):",
        *(f"{INDENT}self.{name} = {name}" for name in names),
    ]
    return (
        _undecorated(program, node),
        replace_lines(program, own[0], "".join(f"{indent}{each}\n" for each in lines)),
        *(replace_lines(program, each, "") for each in own[1:]),
    )


def _as_a_field(program: Program, node: ast.ClassDef, store: ast.Assign, indent: str) -> Edit:
    line = f"{indent}{INDENT}self.{program.text(store)}\n"
    if constructor := _methods(node).get("__init__"):
        at = program.line_end(constructor)
        return Splice(at, at, line), replace_lines(program, store, "")
    return (replace_lines(program, store, f"{indent}def __init__(self):\n{line}"),)


def _as_a_plain_method(program: Program, node: ast.ClassDef, method: ast.FunctionDef) -> Edit:
    reads = [
        each
        for each in program.nodes
        if isinstance(each, ast.Attribute) and each.attr == method.name
    ]
    called: list[ast.expr] = [*reads]
    edit = [_undecorated(program, method)]
    if decorators(method) == ["staticmethod"]:
        called = [each.value for each in reads if program.text(each.value) == node.name]
        at = program.source.index("(", program.end(method.decorator_list[-1])) + 1
        edit.append(Splice(at, at, "self" if program.source[at] == ")" else "self, "))
    return *edit, *(Splice(program.end(each), program.end(each), "()") for each in called)


def other_members(subject: Subject) -> Iterator[Variation]:
    """Tells a fault with one sort of member from a fault with any."""
    program = subject.program

    def rewritten(change: str, edit: Edit) -> Variation:
        return Variation(change, edit, keeps_output=True, removes="member")

    for node, indent in _classes(program):
        if decorators(node) == ["dataclass"]:
            change = f"`{node.name}` with an `__init__` in place of `@dataclass`"
            yield Variation(change, _without_dataclass(program, node, indent), keeps_output=True)
        for member in node.body:
            match member:
                case ast.Assign(targets=[ast.Name(id=name)]):
                    edit = _as_a_field(program, node, member, indent)
                    yield rewritten(f"`{name}` set in `__init__`, not in the class body", edit)
                case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation):
                    # These count only where the annotation already differs from what it holds.
                    for kind in ("int", "float", "str"):
                        change = f"`{name}: {program.text(annotation)}` -> `{name}: {kind}`"
                        yield Variation(change, (program.replace(annotation, kind),))
                case ast.FunctionDef(
                    name="__init__", body=[ast.Assign([ast.Attribute(attr=name)], value)]
                ) if is_literal(value):
                    line = f"{indent}{name} = {program.text(value)}\n"
                    edit = (replace_lines(program, member, line),)
                    yield rewritten(f"`{name}` set in the class body, not in `__init__`", edit)
                case ast.FunctionDef() if decorators(member) in (["property"], ["staticmethod"]):
                    change = f"`{node.name}.{member.name}` as a plain method"
                    yield rewritten(change, _as_a_plain_method(program, node, member))
