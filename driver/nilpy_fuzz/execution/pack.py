"""Puts many programs in one file, so that they share a compile.

A *selected* member is definitions plus one call. Only its call stands behind a test of `argv`, and
it runs in a process of its own. The other members follow *in sequence*, untouched by any wrapper,
as pxx compiles module-level code differently under an `if`.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.source.names import (
    BUILTIN_MEMBERS,
    BUILTINS,
    MEMBER_ROLES,
    is_dunder,
    is_plain,
    mentions,
    rename,
)
from nilpy_fuzz.source.program import FUNCTIONS, Program

IN_SEQUENCE = "sequence"
_MARKER = "--nilpy-fuzz-member-{}--"
_SEES_WHOLE_FILE = frozenset("argv globals locals vars exec eval __file__ __doc__".split())
_SEES_NAMES = frozenset(
    "__name__ __qualname__ __dict__ __class__ getattr setattr hasattr delattr".split()
)
_Line = tuple[str, tuple[int, int] | None]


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


class Member:
    """A program, as far as packing it goes."""

    def __init__(self, subject: Subject, *, selectable: bool) -> None:
        self.subject = subject
        program = subject.program
        self.names = {name for node in program.nodes for name in mentions(node)}
        self.call = entry_call(program) if selectable else None
        imports = [node for node in program.nodes if isinstance(node, ast.alias)]
        self.needs_own_file = bool(
            self.names & _SEES_WHOLE_FILE
            or "__future__" in subject.source
            or any(each.asname or each.name in BUILTINS or each.name == "*" for each in imports)
        )

    @cached_property
    def _strings(self) -> set[object]:
        return {node.value for node in self.subject.program.nodes if isinstance(node, ast.Constant)}

    @cached_property
    def shared_names(self) -> set[str]:
        """The names by which this program could meet another."""
        tree = self.subject.program.tree
        return {
            each.name
            for each in self.subject.bindings
            if not is_dunder(each.name)
            and each.role != "import"
            and (
                is_plain(each.name) and each.name not in self._strings
                if each.role in MEMBER_ROLES
                else each.scope is tree
            )
        }

    @cached_property
    def may_notice_renaming(self) -> bool:
        keywords = {node.arg for node in self.subject.program.nodes if type(node) is ast.keyword}
        return bool(
            self.names & _SEES_NAMES
            or self.shared_names & (BUILTINS | BUILTIN_MEMBERS | keywords | self._strings)
            or any(
                not is_plain(name) or name in self.subject.expected for name in self.shared_names
            )
        )

    def renamed(self, number: int, contested: Counter[str]) -> str:
        """An unusual name may be what trips the compiler, so it stays if nobody else uses it."""
        new_names = {
            name: f"{name}_{number}"
            for name in self.shared_names
            if is_plain(name) or contested[name.lower()] > 1
        }
        return rename(self.subject.program, new_names)


def contested_names(members: Sequence[Member]) -> Counter[str]:
    """How many members use each name. Case is ignored, as Pascal ignores it."""
    return Counter(name for member in members for name in {each.lower() for each in member.names})


@dataclass(frozen=True)
class Pack:
    source: str
    origins: tuple[tuple[int, int] | None, ...]
    """For each line, the member that it came from and its line there."""
    selected: tuple[int, ...]
    in_sequence: tuple[int, ...]

    def origin(self, line: int) -> tuple[int, int] | None:
        return self.origins[line - 1] if 0 < line <= len(self.origins) else None


def assemble(members: dict[int, tuple[Member, str]]) -> Pack:
    """Lays out members, each given by its number with its renamed source."""
    # Errors with no position of their own name line 1, so that line belongs to nobody.
    lines: list[_Line] = [("# A pack made by nilpy-fuzz.", None)]
    selector: list[_Line] = []
    selected = tuple(number for number, (member, _) in members.items() if member.call)
    in_sequence = tuple(number for number in members if number not in selected)

    def add(number: int, texts: Sequence[str]) -> None:
        # An error in a function can name the statement after it: give it one of its own.
        lines.extend((text, (number, at)) for at, text in enumerate([*texts, "pass"], start=1))

    if selected:
        lines.append(("import sys", None))
        selector.append(("pack_choice = sys.argv[1]", None))
    for number in selected:
        member, source = members[number]
        assert member.call
        texts, at = source.split("\n"), member.call.lineno
        add(number, texts[: at - 1])
        call = "\n".join(texts[at - 1 : member.call.end_lineno])
        branch = (
            f'if pack_choice == "{number}":\n    print("{_MARKER.format(number)}")\n'
            f"    {call}\n    sys.exit(0)"
        )
        selector += [(text, (number, at)) for text in branch.split("\n")]
    lines += selector
    for number in in_sequence:
        lines.append((f'print("{_MARKER.format(number)}")', None))
        add(number, members[number][1].split("\n")[:-1])
    source = "".join(text + "\n" for text, _ in lines)
    return Pack(source, tuple(origin for _, origin in lines), selected, in_sequence)


def split_output(stdout: str, numbers: Sequence[int]) -> list[str]:
    """The output of each member that started, in order."""
    outputs = [stdout]
    for number in numbers:
        before, marker, after = outputs[-1].partition(_MARKER.format(number) + "\n")
        if not marker:
            break
        outputs[-1:] = [before, after]
    return outputs[1:]
