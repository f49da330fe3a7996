"""The rows of the boundary table, as they are stored."""

import ast
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from nilpy_fuzz.source.program import Program
from nilpy_fuzz.source.quoting import heading, is_compound, outline

Result = Literal["fails", "passes", "fails differently"]


@dataclass(frozen=True)
class Row:
    """A neighbour of the repro: the same program with one thing changed."""

    change: str
    line: str
    """The code that changed, on one line."""
    result: Result
    program: str = ""
    """The whole of the changed file. Findings of format 1 lack it."""


def _headings(program: Program) -> dict[ast.stmt, str]:
    return {each: heading(program, each) for each in program.statements}


def changed_line(old: Program, new: Program) -> str:
    """The statement that took another's place, with the new ones beside it in its block."""
    before, after = Counter(_headings(old).values()), _headings(new)
    gone = " ".join(before - Counter(after.values()))
    added = [each for each, text in after.items() if text not in before]
    if not added and gone:
        return outline(new, new.tree.body[-1]) if after else ""
    if not added:
        pairs = zip(after, _headings(old).values(), strict=False)
        moved = next((each for each, text in pairs if after[each] != text), None)
        return outline(new, moved) if moved else ""
    changed = max(added, key=lambda each: SequenceMatcher(None, gone, after[each]).ratio())
    if new.parents[changed] in added and len(new.block_of(changed)) == 1:
        changed = new.statement_of(new.parents[changed])
    if is_compound(changed):
        return outline(new, changed)
    beside = (each for each in new.block_of(changed) if each in added)
    return "; ".join(after[each] for each in beside if not is_compound(each))
