"""What makes one program smaller or plainer than another."""

import ast
import re
from collections.abc import Iterator
from itertools import count
from weakref import WeakKeyDictionary

from nilpy_fuzz.source.edits import double_quoted, main_function
from nilpy_fuzz.source.names import (
    BUILTIN_MEMBERS,
    BUILTINS,
    MEMBER_ROLES,
    bindings,
    is_dunder,
    is_plain,
    mentions,
    rename,
    renaming,
)
from nilpy_fuzz.source.program import Program, Splice, apply, is_call_of
from nilpy_fuzz.source.slices import sweep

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
_SIZES: WeakKeyDictionary[Program, tuple[int, ...]] = WeakKeyDictionary()
_STATEMENT_WEIGHT = 3
_MAIN_WEIGHT = 2 * _STATEMENT_WEIGHT + 2


def _complexity(value: object) -> int:
    if isinstance(value, str | bytes):
        return (
            2 * len(value)
            + (value[:1] not in ("a", b"a"))
            + (not value.isascii())
            + (not value) * 4
        )
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    # Zero and the empty string are boundary values: a repro keeps them only if it needs them.
    return len(repr(value)) + (value == 0) * 2 + (value > 2)


def size(program: Program) -> tuple[int, ...]:
    if program not in _SIZES:
        _SIZES[program] = _measure(program)
    return _SIZES[program]


def _measure(program: Program) -> tuple[int, ...]:
    """Lower is better. `main` is free and wins a tie, as programs that have one pack better."""
    has_main = main_function(program) is not None
    weight = sum(
        _STATEMENT_WEIGHT if isinstance(node, ast.stmt) else not isinstance(node, ast.arguments)
        for node in program.nodes
    )
    weight += sum(isinstance(node, ast.Name | ast.Call) for node in program.nodes) - 2 * has_main
    # A default is one more thing that a reader must suspect.
    weight += sum(
        3 * len(node.defaults) for node in program.nodes if isinstance(node, ast.arguments)
    )
    bound = bindings(program)
    names = {each.name for each in bound if each.role != "import"}
    odd_names = sum(not is_plain(name) and not is_dunder(name) for name in names)
    odd_names += len(names) - len({name.lower() for name in names})
    odd_names += len(
        {each.name for each in bound if each.role in MEMBER_ROLES}
        & {each.name for each in bound if each.role not in MEMBER_ROLES}
    )
    values = sum(
        _complexity(node.value) for node in program.nodes if isinstance(node, ast.Constant)
    )
    is_irregular = program.source != respell(program)
    return (
        weight - _MAIN_WEIGHT * has_main,
        odd_names,
        values,
        not has_main,
        is_irregular,
        len(program.source),
        sum(each.name not in _LETTERS.get(each.role, _VARIABLE_LETTERS) for each in bound),
        sum(_PLACES.get(name, 0) for name in names),
    )


def respell(program: Program) -> str:
    """The usual spelling: no comments, blank lines, one-line suites or spare parentheses."""
    lines = double_quoted(ast.unparse(program.tree)).split("\n")
    return "".join(line + "\n" for line in lines if line)


def _short_names(role: str) -> Iterator[str]:
    letters = _LETTERS.get(role, _VARIABLE_LETTERS)
    yield from letters
    yield from (f"{letters[0]}{number}" for number in count(2))


def short_names(program: Program, *, keep_unusual: bool = False) -> dict[str, str]:
    """A short name for everything that the program names, in order of appearance."""
    main = main_function(program)
    bound = bindings(program)
    read = [
        node for node in program.nodes if isinstance(node, ast.Name | ast.Attribute | ast.keyword)
    ]
    # Such a name may be reached through `**` or `getattr`.
    texts = {node.value for node in program.nodes if isinstance(node, ast.Constant)}
    quoted = {each.name for each in bound if keep_unusual and each.name in texts}
    supply: dict[str, Iterator[str]] = {}
    new_names = {main.name: "main"} if main else {}
    for binding in bound:
        name = binding.name
        if name in new_names or name == "self" or is_dunder(name) or binding.role == "import":
            continue
        # Such a name may mean the builtin in one place and the program's own thing in another.
        is_shared = name in BUILTINS | BUILTIN_MEMBERS and any(name in mentions(n) for n in read)
        if not (keep_unusual and (is_shared or name in quoted or not is_plain(name))):
            row = binding.role if binding.role in _LETTERS else "variable"
            free = (each for each in _short_names(row) if each not in quoted)
            # Names that differ only in case may be just what the compiler trips on.
            twin = new_names.get(name.swapcase()) if keep_unusual else None
            new_names[name] = twin.swapcase() if twin else next(supply.setdefault(row, free))
    return new_names


def _without_labels(program: Program) -> str:
    splices = []
    for node in program.nodes:
        if isinstance(node, ast.Call) and is_call_of(node, "print"):
            match node.args:
                case [ast.Constant(value=str()) as label, _]:
                    comma = program.source.index(",", program.end(label))
                    splices.append(
                        Splice(program.start(label), comma + 1 + (program.source[comma + 1] == " "))
                    )
    return apply(program.source, splices)


def _all_renamed(program: Program) -> str:
    """The names that `getattr` and its kin are given change with the members."""
    new_names = short_names(program)
    quoted = (
        program.replace(argument, f'"{new_names[argument.value]}"')
        for node in program.nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "").endswith("attr")
        for argument in node.args[1:2]
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str)
        if argument.value in new_names
    )
    return apply(program.source, [*renaming(program, new_names), *quoted])


def _plainer(source: str) -> list[str]:
    forms = [source]
    try:
        as_spelt = Program(re.sub(r"(?m)^ *(#.*)?\n", "", _without_labels(Program(source))))
        forms += [as_spelt.source, rename(as_spelt, short_names(as_spelt))]
        program = Program(respell(as_spelt))
        forms.append(program.source)
        forms += [rename(program, short_names(program, keep_unusual=True)), _all_renamed(program)]
    except SyntaxError:
        pass
    return forms[::-1]


def polished(source: str) -> list[str]:
    """Ever plainer forms of a program, the plainest first. Any step may lose the divergence."""
    swept = sweep(source)
    # What nothing uses may be just what the compiler trips on.
    unswept = _plainer(source) if swept != source else []
    return list(dict.fromkeys([*_plainer(swept), *unswept]))
