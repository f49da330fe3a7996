"""Variations that mean nothing to CPython: other names, and another order of definitions."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.source.edits import fresh_name, replace_lines
from nilpy_fuzz.source.names import MEMBER_ROLES, Binding, renaming
from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Edit, Program, Splice
from nilpy_fuzz.source.quoting import heading
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.sites.structure import Structure
from nilpy_fuzz.source.subject import Subject

_MAX_SWAPS = 2


def _places(program: Program, scoping: Scoping, binding: Binding) -> Iterator[ast.AST]:
    """The nodes that may spell this variable, and not its namesakes."""
    for node in program.nodes:
        if isinstance(node, ast.keyword):
            callee = program.parents[node]
            if isinstance(callee, ast.Call) and scoping.callee(callee) is binding.scope:
                yield node
        elif isinstance(node, (ast.Name, ast.arg, ast.Nonlocal, ast.Global, *DEFINITIONS)):
            is_member = isinstance(program.parents[node], ast.ClassDef)
            if not is_member and binding in scoping.lookup(binding.name, node):
                yield node


def _renamed(program: Program, nodes: Iterable[ast.AST], old: str, new: str) -> Edit:
    places = [*nodes]
    return renaming(program, {old: new}, places) if places else ()


def other_names(subject: Subject) -> Iterator[Variation]:
    """Calls a receiver `self`, an odd name something plain, and each of two namesakes its own."""
    program, scoping = subject.program, Scoping(subject.program)
    structure, fresh = Structure(program, scoping), fresh_name(program, "w")

    def apart(binding: Binding, new: str, removes: str = "") -> Variation:
        edit = _renamed(program, _places(program, scoping, binding), binding.name, new)
        role = "receiver" if new == "self" else binding.role.replace("-", " ")
        owner = f" of `{binding.scope.name}`" if isinstance(binding.scope, FUNCTIONS) else ""
        change = f"{role} `{binding.name}`{owner} renamed `{new}`"
        return Variation(change, edit, keeps_output=True, removes=removes)

    variables = {
        (each.name, each.scope): each
        for each in reversed(subject.bindings)
        if each.role not in (*MEMBER_ROLES, "import") and each.name != "self"
    }
    for binding in variables.values():
        is_local = isinstance(binding.scope, FUNCTIONS)
        if is_local and structure.odd_receiver(binding.scope) is binding.node:  # type: ignore[arg-type]
            yield apart(binding, "self", removes="receiver")
    for site in sites_of(subject).by_op.get("name", ()):
        [name, *_] = (each.name for each in subject.bindings if each.node is site.node)
        change = f"`{name}` renamed `{fresh}`"
        yield Variation(change, renaming(program, {name: fresh}), keeps_output=True)
    uses = Counter([*(name for name, _ in variables), *scoping.members])
    for binding in variables.values():
        if uses[binding.name] > 1:
            uses[binding.name] -= 1
            yield apart(
                binding, fresh, removes="clash" if binding.name in scoping.members else "hides"
            )
    for name in scoping.members:
        for owner in structure.unrelated_owners(name):
            edit = _renamed(program, ast.walk(owner), name, fresh)
            change = f"`{owner.name}.{name}` renamed `{fresh}`"
            yield Variation(change, edit, keeps_output=True, removes="homonym")


def _moved_above(
    program: Program, lower: ast.stmt, upper: ast.stmt, removes: str = ""
) -> Variation:
    text = program.source[program.line_start(lower) : program.line_end(lower)]
    at = program.line_start(upper)
    edit = Splice(at, at, text.removesuffix("\n") + "\n"), replace_lines(program, lower, "")
    change = f"`{heading(program, lower)}` moved above `{heading(program, upper)}`"
    return Variation(change, edit, keeps_output=True, removes=removes)


def _holders(program: Program, one: ast.AST, other: ast.AST) -> Iterator[tuple[ast.stmt, ast.stmt]]:
    """The two statements of one block that hold these nodes."""
    around = {
        id(program.block_of(each)): each
        for each in (one, *program.ancestors(one))
        if isinstance(each, ast.stmt)
    }
    for each in (other, *program.ancestors(other)):
        if isinstance(each, ast.stmt) and (sibling := around.get(id(program.block_of(each)))):
            if sibling is not each:
                yield sibling, each
            return


def other_orders(subject: Subject) -> Iterator[Variation]:
    """Moves a definition above its first use, and exchanges neighbouring definitions."""
    program = subject.program
    structure = Structure(program, Scoping(program))
    for site in sites_of(subject).all:
        for binding in structure.defined_later(site.node, site.operands):
            for lower, upper in _holders(program, binding.node, site.node):
                yield _moved_above(program, lower, upper, removes="forward")
    swaps = (
        _moved_above(program, lower, upper)
        for holder, _, block in program.blocks()
        for upper, lower in pairwise(block)
        if isinstance(holder, ast.ClassDef)
        or (isinstance(upper, DEFINITIONS) and isinstance(lower, DEFINITIONS))
    )
    yield from islice(swaps, _MAX_SWAPS)
