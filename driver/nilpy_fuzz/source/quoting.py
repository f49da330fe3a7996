"""Puts statements on one line, for a title or a row of a table."""

import ast

from nilpy_fuzz.source.edits import unparse
from nilpy_fuzz.source.program import Program


def _body(node: ast.AST) -> list[ast.AST]:
    return getattr(node, "body", None) or getattr(node, "cases", [])


def is_compound(node: ast.AST) -> bool:
    return bool(_body(node))


def heading(program: Program, node: ast.AST) -> str:
    """A simple statement, or what comes before the colon of a compound one."""
    body = getattr(node, "body", None)
    text = program.source[
        program.start(node) : program.start(body[0]) if body else program.end(node)
    ]
    if len(text.strip().splitlines()) > 1 or (body and "#" in text):
        # Comments and line breaks do not survive being put on one line.
        lines = (unparse(node) or text).splitlines()
        text = " ".join(lines[: len(getattr(node, "decorator_list", ())) + 1])
    return text.strip().removesuffix(":")


def outline(program: Program, node: ast.AST) -> str:
    """The whole of a statement, with `...` for each block that cannot stand on its line.

    def f(): return 1          try: ... finally: ...
    """
    if not (body := _body(node)):
        return heading(program, node)
    clauses = [heading(program, each) for each in getattr(node, "handlers", ())]
    clauses += ["else"] if getattr(node, "orelse", None) else []
    clauses += ["finally"] if getattr(node, "finalbody", None) else []
    if clauses or isinstance(node, ast.Match) or any(map(is_compound, body)):
        return " ".join(f"{each}: ..." for each in [heading(program, node), *clauses])
    return f"{heading(program, node)}: {'; '.join(heading(program, each) for each in body)}"
