"""Passes that make a program plainer to read. Any of them may lose the failure."""

import ast
from collections.abc import Iterator
from itertools import count

from nilpy_fuzz.shrink.size import letters_for
from nilpy_fuzz.source import spelling
from nilpy_fuzz.source.edits import fresh_name, respell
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
from nilpy_fuzz.source.program import Program, apply, parse

_MAX_LINES_FOR_SPELLING = 150


def _is_small(source: str) -> bool:
    return source.count("\n") <= _MAX_LINES_FOR_SPELLING


def respelt(source: str) -> Iterator[str]:
    """In the usual spelling or, failing that, only without comments and blank lines."""
    yield respell(parse(source))
    if _is_small(source):
        yield spelling.without_comments(source)


def without_trimmings(source: str) -> Iterator[str]:
    """Takes off one optional part at a time.

    def f(x: int = 1): ...  ->  def f(x=1): ...
    """
    if _is_small(source):
        yield from spelling.without_each_trimming(source)


def _short_names(role: str) -> Iterator[str]:
    letters = letters_for(role)
    yield from letters
    yield from (f"{letters[0]}{number}" for number in count(2))


def short_names(program: Program, *, keep_unusual: bool = False) -> dict[str, str]:
    """A short name for everything that the program names, in order of appearance."""
    bound = bindings(program)
    uses = (
        each for each in program.nodes if isinstance(each, ast.Name | ast.Attribute | ast.keyword)
    )
    # Such a name may mean the builtin in one place and the program's own thing in another.
    shared = {name for node in uses for name in mentions(node)} & (BUILTINS | BUILTIN_MEMBERS)
    # Such a name may be reached through `**` or `getattr`.
    texts = {node.value for node in program.nodes if isinstance(node, ast.Constant)}
    quoted = {each.name for each in bound if keep_unusual and each.name in texts}
    supplies: dict[str, Iterator[str]] = {}
    new_names: dict[str, str] = {}
    for binding in bound:
        name = binding.name
        if name in new_names or name == "self" or is_dunder(name) or binding.role == "import":
            continue
        if not (keep_unusual and (name in shared or name in quoted or not is_plain(name))):
            free = (each for each in _short_names(binding.role) if each not in quoted)
            supply = supplies.setdefault(letters_for(binding.role), free)
            # Names that differ only in case may be just what the compiler trips on.
            twin = new_names.get(name.swapcase()) if keep_unusual else None
            new_names[name] = twin.swapcase() if twin else next(supply)
    return new_names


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


def _each_odd_name_changed(program: Program) -> Iterator[str]:
    """Finds which of the unusual names, and which of the clashes between names, matter."""
    bound = [each for each in bindings(program) if each.role != "import"]
    names = {each.name for each in bound}
    members = {each.name for each in bound if each.role in MEMBER_ROLES}
    fresh = fresh_name(program, "z")
    for name in sorted(names):
        has_twin = any(other != name and other.lower() == name.lower() for other in names)
        if has_twin or not (is_plain(name) or is_dunder(name)):
            yield rename(program, {name: fresh})
    if _is_small(program.source) and members & {
        e.name for e in bound if e.role not in MEMBER_ROLES
    }:
        renamed = spelling.with_each_variable_renamed(
            program.source, lambda name: fresh if name in members else None
        )
        yield from (source for _, source in renamed)


def plainer(source: str) -> Iterator[str]:
    """With short names, and in the usual spelling."""
    program = parse(source)
    yield _all_renamed(program)
    yield rename(program, short_names(program, keep_unusual=True))
    yield from _each_odd_name_changed(program)
    yield from respelt(source)
