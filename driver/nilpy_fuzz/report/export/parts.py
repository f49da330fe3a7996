"""The short programs that a regression test is made of, and how they share one file."""

import ast
import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.explain.boundary import Row
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.source.files import Files, imports, is_plainly_saved
from nilpy_fuzz.source.names import (
    MEMBER_ROLES,
    bindings,
    identifiers,
    is_dunder,
    is_plain,
    renaming,
)
from nilpy_fuzz.source.program import Program, apply, parse
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.targets.pxx.conventions import comment


@dataclass(frozen=True)
class Part:
    label: str
    finding: Finding
    """The one that it tests."""
    subject: Subject


def observe(oracle: Oracle, files: Files) -> Subject | None:
    """The file that is open to edits is the longest: the main file may be a lone import."""
    return oracle.try_observe(files, max(files.texts, key=lambda path: len(files.texts[path])))


def program_of(row: Row, repro: str) -> str | None:
    """The program that a row tried. Format 1 kept only the lines that took the place of one."""
    if row.program:
        return row.program
    lines, new = repro.split("\n"), row.line.split("; ")
    old = [line.strip() for line in lines]
    closest = difflib.get_close_matches(new[-1], old, n=1, cutoff=0.4)
    if not closest or old.count(closest[0]) > 1 or (new[1:] and not re.match(r"\w+ = ", new[0])):
        return None
    at = old.index(closest[0])
    indent = lines[at].removesuffix(lines[at].lstrip())
    return "\n".join([*lines[:at], *(indent + line for line in new), *lines[at + 1 :]])


def _programs(files: Iterable[Files]) -> list[Program]:
    return [parse(text) for each in files for text in each.texts.values()]


def _shared_names(programs: Iterable[Program]) -> set[str]:
    """Those that the whole program sees. An unusual name of a member may be the bug, and stays."""
    return {
        each.name.lower()
        for program in programs
        for each in bindings(program)
        if each.role != "import"
        if (is_plain(each.name) if each.role in MEMBER_ROLES else each.scope is program.tree)
    }


def _packages(files: Files) -> set[str]:
    return {re.split("[/.]", path)[0] for path in files.modules}


def _renamed(files: Files, names: set[str], suffix: str) -> Files:
    new_names = {name: name + suffix for name in names}

    def in_words(text: str) -> str:
        return re.sub(r"\w+", lambda word: new_names.get(word[0], word[0]), text)

    def in_program(text: str) -> str:
        program = parse(text)
        statements: Iterable[ast.stmt] = imports(program)
        splices = [program.replace(each, in_words(program.text(each))) for each in statements]
        return apply(text, [*splices, *renaming(program, new_names)])

    modules = {in_words(path): in_program(text) for path, text in files.modules.items()}
    return Files(in_program(files.main), modules)


def _apart(files: Files, earlier: Sequence[Files], suffix: str) -> Files | None:
    """Renames what would clash. Case is ignored, as Pascal ignores it.

    None if that takes an unusual name away: shrinking left it because the bug needs it.
    """
    ours, theirs = _programs([files]), _programs(earlier)
    used = {name.lower() for program in theirs for name in identifiers(program)}
    clashing = _shared_names(theirs) | (_shared_names(ours) & used)
    bound = {each.name for program in ours for each in bindings(program) if each.role != "import"}
    names = {name for name in bound if name.lower() in clashing and not is_dunder(name)}
    if not all(map(is_plain, names)):
        return None
    names |= _packages(files) & {name for each in earlier for name in _packages(each)}
    return _renamed(files, names, suffix)


def joined(parts: Sequence[Part]) -> Files:
    main = "".join(f"\n{comment(each.label)}{each.subject.files.main}" for each in parts)
    modules = {path: text for each in parts for path, text in each.subject.files.modules.items()}
    return Files(main, modules)


def to_follow(oracle: Oracle, parts: Sequence[Part], part: Part) -> Part | None:
    """The part with names of its own, if it then does after the others what it does by itself."""
    if not all(is_plainly_saved(each.subject.files.main) for each in (*parts, part)):
        return None
    suffix = f"_{len(parts) + 1}"
    files = _apart(part.subject.files, [each.subject.files for each in parts], suffix)
    subject = observe(oracle, files) if files else None
    if not subject or subject.expected.replace(suffix, "") != part.subject.expected:
        return None
    parts = [*parts, replace(part, subject=subject)]
    whole = oracle.try_observe(joined(parts))
    is_unchanged = whole and whole.expected == "".join(each.subject.expected for each in parts)
    return parts[-1] if is_unchanged else None
