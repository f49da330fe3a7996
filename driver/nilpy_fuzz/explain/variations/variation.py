"""One change to a program, and how the boundary table words it."""

import ast
from dataclasses import dataclass

from nilpy_fuzz.source.program import Edit, Program


@dataclass(frozen=True)
class Variation:
    change: str
    edit: Edit
    swaps_operator: tuple[str, ...] = ()
    """The old one and the new."""
    changes_use: bool = False
    widens: bool = True
    """False where a failure may well have a cause of its own."""
    any_symptom: bool = False
    """Whether going wrong in any way counts: a misread value prints, crashes or hangs by luck."""


def quoted(program: Program, node: ast.AST) -> str:
    text = program.text(node)
    return f"`{text if len(text) < 24 else text[:20] + '...'}`"
