"""Rewrites programs so that they can share a compile, or be compiled as a module.

In a pack, a *selected* member is definitions plus one call. Only its call stands behind a test of
`argv`, and it runs in a process of its own. The other members follow *in sequence*, untouched by
any wrapper, as pxx compiles module-level code differently under an `if`.
"""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import Outcome
from nilpy_fuzz.source.edits import entry_call, wrap
from nilpy_fuzz.source.files import MAIN, Files, is_plainly_saved
from nilpy_fuzz.source.names import (
    BUILTIN_MEMBERS,
    BUILTINS,
    MEMBER_ROLES,
    bindings,
    identifiers,
    is_dunder,
    is_plain,
    rename,
    renaming,
)
from nilpy_fuzz.source.program import Program, apply, parse
from nilpy_fuzz.source.subject import Subject

IN_SEQUENCE = "sequence"
SUFFIX_IN_MODULE = "_9000"
_MARKER = "--nilpy-fuzz-member-{}--"
_SEES_WHOLE_FILE = frozenset("argv globals locals vars exec eval __file__ __doc__".split())
_SEES_NAMES = frozenset(
    "__name__ __qualname__ __dict__ __class__ getattr setattr hasattr delattr".split()
)
_Line = tuple[str, int | None]


def _strings(program: Program) -> set[object]:
    return {node.value for node in program.nodes if isinstance(node, ast.Constant)}


def _bears_renaming(oracle: Oracle, subject: Subject, new_names: Mapping[str, str]) -> bool:
    """Whether it prints the same with these names. CPython is asked only where it might not."""
    program = parse(subject.files.main)
    keywords = {node.arg for node in program.nodes if isinstance(node, ast.keyword)}
    words = {*re.findall(r"\w+", subject.expected)}
    may_notice = identifiers(program) & _SEES_NAMES or any(
        not is_plain(name) or name in names
        for names in (keywords, words, _strings(program))
        for name in new_names
    )
    if not new_names or not may_notice:
        return True
    files = replace(subject.files, main=rename(program, new_names))
    twin = oracle.try_observe(files, MAIN, oracle.limits_for_edits(subject))
    return bool(twin and twin.expected == subject.expected)


def without_suffix(outcome: Outcome, suffix: str) -> Outcome:
    """The message in the program's own names."""
    return replace(outcome, message=re.sub(rf"(?<=\w){suffix}\b", "", outcome.message))


def as_module(oracle: Oracle, subject: Subject, *, renames_all: bool) -> Files:
    """The main file, rewritten to behave as a module much as it does by itself.

    pxx takes a def of a module for a value if its runtime's source has the same word anywhere.
    """
    program = parse(subject.files.main)
    bound = [each for each in bindings(program) if each.role != "import"]
    defs = {
        each.name.lower()
        for each in bound
        if each.role in ("def", "method", "class")
        if is_plain(each.name)
        or (renames_all and not is_dunder(each.name) and each.name not in BUILTIN_MEMBERS)
    }
    # A name that a module has too, such as that of a method overridden here, must stay the same.
    defs -= {*re.findall(r"\w+", " ".join(subject.files.modules.values()).lower())}
    # Names that differ only in case still do afterwards.
    new_names = {
        each.name: each.name + SUFFIX_IN_MODULE for each in bound if each.name.lower() in defs
    }
    splices = [
        program.replace(node, '"__main__"')
        for node in program.nodes
        if isinstance(node, ast.Name) and node.id == "__name__"
    ]
    if _bears_renaming(oracle, subject, new_names):
        splices += renaming(program, new_names)
    # pxx refuses an empty module.
    return replace(subject.files, main=apply(program.source, splices) or "pass\n")


@dataclass(frozen=True)
class Member:
    source: str
    """With its names changed, so that it cannot meet another member."""
    call: ast.stmt | None
    """Its last statement, if it is a selected member."""


def _needs_own_file(subject: Subject) -> bool:
    program = subject.program
    imports = [node for node in program.nodes if isinstance(node, ast.alias)]
    return bool(
        subject.files.modules
        or not is_plainly_saved(subject.source)
        or identifiers(program) & _SEES_WHOLE_FILE
        or "__future__" in subject.source
        or any(each.asname or each.name in BUILTINS or each.name == "*" for each in imports)
    )


def _shared_names(program: Program) -> set[str]:
    """The names by which this program could meet another."""
    strings = _strings(program)
    return {
        each.name
        for each in bindings(program)
        if not is_dunder(each.name)
        and each.role != "import"
        and (
            is_plain(each.name) and each.name not in strings
            if each.role in MEMBER_ROLES
            else each.scope is program.tree
        )
    }


def _in_function(oracle: Oracle, subject: Subject) -> Subject:
    edit = () if _needs_own_file(subject) else wrap(subject.program)
    wrapped = oracle.edit(subject, apply(subject.source, edit)) if edit else None
    return wrapped if wrapped and wrapped.expected == subject.expected else subject


def members_of(
    oracle: Oracle, subjects: Sequence[Subject], *, selectable: bool, in_functions: bool = False
) -> dict[int, Member]:
    """Those that can be packed, by their place among the subjects."""
    if in_functions:
        subjects = [_in_function(oracle, each) for each in subjects]
    # Case is ignored, as Pascal ignores it.
    users = Counter(
        name for each in subjects for name in {*map(str.lower, identifiers(each.program))}
    )
    members = {}
    for number, subject in enumerate(subjects):
        program = subject.program
        # An unusual name may be what trips the compiler, so it stays if nobody else uses it.
        new_names = {
            name: f"{name}_{number}"
            for name in _shared_names(program)
            if is_plain(name) or users[name.lower()] > 1
        }
        if not _needs_own_file(subject) and _bears_renaming(oracle, subject, new_names):
            call = entry_call(program) if selectable else None
            members[number] = Member(rename(program, new_names), call)
    return members


@dataclass(frozen=True)
class Pack:
    source: str
    origins: tuple[int | None, ...]
    """For each line, the member that it came from."""
    selected: tuple[int, ...]
    in_sequence: tuple[int, ...]

    def owner(self, line: int) -> int | None:
        return self.origins[line - 1] if 0 < line <= len(self.origins) else None


def assemble(members: Mapping[int, Member]) -> Pack:
    # Errors with no position of their own name line 1, so that line belongs to nobody.
    lines: list[_Line] = [("# A pack made by nilpy-fuzz.", None)]
    selector: list[_Line] = []
    selected = tuple(number for number, member in members.items() if member.call)
    in_sequence = tuple(number for number in members if number not in selected)

    def add(number: int, texts: Sequence[str]) -> None:
        # An error in a function can name the statement after it: give it one of its own.
        lines.extend((text, number) for text in [*texts, "pass"])

    if selected:
        lines.append(("import sys", None))
        selector.append(("pack_choice = sys.argv[1]", None))
    for number in selected:
        member = members[number]
        assert member.call
        texts, at = member.source.split("\n"), member.call.lineno
        add(number, texts[: at - 1])
        call = "\n".join(texts[at - 1 : member.call.end_lineno])
        branch = (
            f'if pack_choice == "{number}":\n    print("{_MARKER.format(number)}")\n'
            f"    {call}\n    sys.exit(0)"
        )
        selector += [(text, number) for text in branch.split("\n")]
    lines += selector
    for number in in_sequence:
        lines.append((f'print("{_MARKER.format(number)}")', None))
        add(number, members[number].source.split("\n")[:-1])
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
