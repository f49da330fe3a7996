"""Edits that shrinking, explaining and mutating have in common."""

import ast
import re
import textwrap
from collections.abc import Sequence

from nilpy_fuzz.source.names import identifiers, mentions
from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Edit, Program, Splice
from nilpy_fuzz.source.subject import Subject

INDENT = "    "
_ATOMS = (ast.Name, ast.Call, ast.Subscript, ast.Attribute, ast.List, ast.Dict, ast.Set)
_SEPARATORS_BEFORE = ("(", "[", "{", ",", " =", ":", "return", "+=", "-=")
_ANNOTATION_FIELDS = "annotation", "returns"


def is_read(node: ast.AST) -> bool:
    """Whether the node is an expression that another could stand in for."""
    return (
        isinstance(node, ast.expr)
        and not isinstance(node, ast.Starred | ast.Slice | ast.FormattedValue)
        and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    )


def _in_annotations(program: Program) -> set[ast.AST]:
    found = (getattr(node, each, None) for node in program.nodes for each in _ANNOTATION_FIELDS)
    return {part for annotation in found if annotation for part in ast.walk(annotation)}


def value_nodes(program: Program) -> list[ast.expr]:
    """The expressions that can be edited.

    An annotation is no value, and an f-string's own text has no reliable position.
    """
    annotating = _in_annotations(program)
    return [
        node
        for node in program.nodes
        if isinstance(node, ast.expr)
        and is_read(node)
        and node not in annotating
        and not isinstance(program.parents[node], ast.JoinedStr)
        and getattr(program.parents[node], "format_spec", None) is not node
    ]


def substitute(program: Program, node: ast.AST, text: str) -> Splice:
    """Puts an expression in a node's place, in parentheses if its neighbours could split it."""
    before = program.source[: program.start(node)].rstrip(" ")
    after = program.source[program.end(node) :].lstrip(" ")[:1]
    stands_free = before.endswith(_SEPARATORS_BEFORE) and after in ",)]}:\n"
    try:
        parsed = ast.parse(f"({text})", mode="eval").body
    except SyntaxError:
        return program.replace(node, text)
    is_enclosed = text.startswith("(") and (parsed.col_offset > 1 or isinstance(parsed, ast.Tuple))
    is_constant = isinstance(parsed, ast.Constant) and not (text.isdigit() and after == ".")
    is_bare_tuple = isinstance(parsed, ast.Tuple) and parsed.col_offset == 0
    is_safe = stands_free or is_enclosed or is_constant or isinstance(parsed, _ATOMS)
    return program.replace(node, text if is_safe and not is_bare_tuple else f"({text})")


def literal_for(subject: Subject, node: ast.AST, turn: int = 0) -> str | None:
    """The value that the node had that time round, or the last time if it had fewer turns."""
    seen = subject.seen(node)
    literal = seen.literals[min(turn, len(seen.literals) - 1)] if seen else None
    return literal and double_quoted(literal)


def turns(subject: Subject, node: ast.AST) -> list[int]:
    """A few of the times that the node was evaluated, each with another value."""
    seen = subject.seen(node)
    literals = seen.literals if seen else ()
    different = [literals.index(each) for each in dict.fromkeys(literals) if each]
    return list(dict.fromkeys(different[:2] + different[-1:]))


def unparse(node: ast.AST) -> str | None:
    """None where Python 3.11 cannot spell it, as with some strings inside an f-string."""
    try:
        return ast.unparse(node)
    except ValueError:
        return None


def double_quoted(source: str) -> str:
    return re.sub(
        r""""(?:[^"\\\n]|\\.)*"|'([^'"\\\n]*)'""",
        lambda found: found[0] if found[1] is None else f'"{found[1]}"',
        source,
    )


def respell(program: Program) -> str:
    """The usual spelling: no comments, blank lines, one-line suites or spare parentheses."""
    text = unparse(program.tree)
    if text is None:
        return program.source
    return "".join(line + "\n" for line in double_quoted(text).split("\n") if line)


def block_text(program: Program, block: Sequence[ast.stmt], indent: str) -> str:
    """A block's lines at another depth."""
    if program.indent(block[0]) is None:
        return "".join(f"{indent}{program.text(statement)}\n" for statement in block)
    lines = program.source[program.line_start(block[0]) : program.line_end(block[-1])]
    return textwrap.indent(textwrap.dedent(lines), indent)


def replace_lines(program: Program, statement: ast.stmt, text: str) -> Splice:
    return Splice(program.line_start(statement), program.line_end(statement), text)


def insert_before(program: Program, statement: ast.stmt, line: str) -> Splice | None:
    indent = program.indent(statement)
    if indent is None or program.text(statement).startswith("elif"):
        return None
    at = program.line_start(statement)
    return Splice(at, at, textwrap.indent(line + "\n", indent))


def fresh_name(program: Program, hint: str) -> str:
    taken = {name.lower() for name in identifiers(program)}
    return next(
        name for name in (hint, *(f"{hint}{n}" for n in range(1, 999))) if name.lower() not in taken
    )


def _is_inert(node: ast.AST) -> bool:
    """Whether running this can neither print nor fail, so that it may run for every member."""
    if isinstance(node, FUNCTIONS):
        return all(map(_is_inert, [*node.args.defaults, *filter(None, node.args.kw_defaults)]))
    if isinstance(node, ast.ClassDef):
        return all(map(_is_inert, node.body))
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr):
        targets = getattr(node, "targets", ())
        is_simple = all(isinstance(target, ast.Name) for target in targets)
        return is_simple and (node.value is None or _is_inert(node.value))
    if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict | ast.UnaryOp):
        return all(_is_inert(each) for each in ast.iter_child_nodes(node) if each._fields)
    return isinstance(node, ast.Constant | ast.Import | ast.ImportFrom | ast.Pass)


def entry_call(program: Program) -> ast.stmt | None:
    """The last statement, if the program is definitions and then that one plain call."""
    *definitions, last = program.tree.body or [ast.Pass()]
    match last:
        case ast.Expr(value=ast.Call(func=ast.Name(), args=[], keywords=[])):
            if last.col_offset == 0 and all(map(_is_inert, definitions)):
                return last
    return None


def main_function(program: Program) -> ast.FunctionDef | None:
    """The function that only holds the program's statements, called last and nowhere else."""
    call = entry_call(program)
    name = call and mentions(call.value.func)[0]  # type: ignore[attr-defined]
    uses = sum(name in mentions(node) for node in program.nodes)
    for statement in program.tree.body:
        if isinstance(statement, ast.FunctionDef) and statement.name == name and uses == 2:
            return statement
    return None


def _shift_lines(program: Program, statement: ast.stmt, *, remove: int, add: str) -> list[Splice]:
    span = program.line_start(statement), program.line_end(statement)
    starts = re.compile(r"^(?=.)", re.MULTILINE).finditer(program.source, *span)
    return [Splice(at.start(), at.start() + remove, add) for at in starts]


def wrap(program: Program, parameter: str = "", argument: str = "") -> Edit:
    """Moves the module-level statements into a `main`. Empty if they are in one already."""
    body = program.tree.body
    staying = (*DEFINITIONS, ast.Import, ast.ImportFrom)
    first = next((at for at, each in enumerate(body) if not isinstance(each, staying)), None)
    if first is None or entry_call(program) or any(program.indent(each) is None for each in body):
        return ()
    name = fresh_name(program, "main")
    start, end = program.line_start(body[first]), len(program.source)
    later = [each for each in body[first:] if isinstance(each, staying)]
    moved_up = "".join(block_text(program, [each], "") for each in later)
    splices = [Splice(start, start, f"{moved_up}def {name}({parameter}):\n{INDENT}")]
    for statement in body[first:]:
        if statement in later:
            splices.append(replace_lines(program, statement, ""))
        else:
            splices += _shift_lines(program, statement, remove=0, add=INDENT)
    return (
        *(each for each in splices if each != Splice(start, start, INDENT)),
        Splice(end, end, f"{name}({argument})\n"),
    )


def unwrap(program: Program) -> Edit:
    """Moves the statements of `main` to module level. Empty if there is no such function."""
    main = main_function(program)
    indent = main and program.indent(main.body[0])
    if not main or not indent:
        return ()
    call = program.tree.body[-1]
    if program.tree.body[-2] is not main:
        return replace_lines(program, main, ""), replace_lines(
            program, call, block_text(program, main.body, "")
        )
    header = Splice(program.line_start(main), program.line_start(main.body[0]))
    shifts = (_shift_lines(program, each, remove=len(indent), add="") for each in main.body)
    return header, *(splice for each in shifts for splice in each), replace_lines(program, call, "")
