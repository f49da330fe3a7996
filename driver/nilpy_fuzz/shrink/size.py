"""What makes one program smaller, or plainer, than another."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.source.edits import respell
from nilpy_fuzz.source.names import MEMBER_ROLES, bindings, is_dunder, is_plain
from nilpy_fuzz.source.program import Program

# No letter stands in two rows, as pxx ignores case in places.
_LETTERS = {
    "class": "ABCDE",
    "def": "fghk",
    "method": "mno",
    "attribute": "pqr",
    "loop-variable": "ij",
}
_VARIABLE_LETTERS = "xyzuvwst"
_PLACES = {
    name: at for row in (*_LETTERS.values(), _VARIABLE_LETTERS) for at, name in enumerate(row)
}
_STATEMENT_WEIGHT = 3


def letters_for(role: str) -> str:
    """The names that a finished repro gives to its classes, its defs, and so on."""
    return _LETTERS.get(role, _VARIABLE_LETTERS)


def _complexity(value: object) -> int:
    # Zero and the empty string are boundary values: a repro keeps them only if it needs them.
    if isinstance(value, str | bytes):
        oddities = [value[:1] not in ("a", b"a"), not value.isascii()]
        return 2 * len(value) + sum(oddities) if value else 5
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    digits = len(repr(value)) if isinstance(value, float) else 1 + value.bit_length() // 4
    return digits + (2 if value == 0 else 1 if value > 2 else 0)


def _weight(node: ast.AST) -> int:
    if isinstance(node, ast.arguments):
        # A default is one more thing that a reader must suspect.
        return _STATEMENT_WEIGHT * len(node.defaults)
    if isinstance(node, ast.stmt):
        return _STATEMENT_WEIGHT
    return 2 if isinstance(node, ast.Name | ast.Call) else 1


def measures(program: Program) -> Iterator[int]:
    """Lower is better. Each only breaks a tie in those before it, and is worked out only then."""
    yield sum(map(_weight, program.nodes))
    bound = bindings(program)
    names = {each.name for each in bound if each.role != "import"}
    members = {each.name for each in bound if each.role in MEMBER_ROLES}
    variables = {each.name for each in bound if each.role not in MEMBER_ROLES}
    unusual = sum(not is_plain(name) and not is_dunder(name) for name in names)
    case_twins = len(names) - len({name.lower() for name in names})
    yield unusual + case_twins + len(members & variables)
    yield sum(_complexity(node.value) for node in program.nodes if isinstance(node, ast.Constant))
    yield program.source != respell(program)
    yield len(program.source)
    yield sum(each.name not in letters_for(each.role) for each in bound)
    yield sum(_PLACES.get(name, 0) for name in names)
    values = (getattr(node, "value", None) for node in program.nodes)
    yield sum(value for value in values if isinstance(value, int))


def is_smaller(new: Program, old: Program) -> bool:
    pairs = zip(measures(new), measures(old), strict=True)
    return next((ours < theirs for ours, theirs in pairs if ours != theirs), False)
