"""Puts statements on one line, for a title or a row of a table."""

import ast
import re

from nilpy_fuzz.source.program import Program


def _on_one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", text.strip())


def _body(node: ast.AST) -> list[ast.AST]:
    return getattr(node, "body", None) or getattr(node, "cases", [])


def heading(program: Program, node: ast.AST) -> str:
    """A simple statement, or what comes before the colon of a compound one."""
    if isinstance(node, ast.Match):
        return f"match {_on_one_line(program.text(node.subject))}"
    if not (body := _body(node)):
        return _on_one_line(program.text(node))
    text = program.source[program.start(node) : program.start(body[0])]
    return _on_one_line(text).removesuffix(":")


def outline(program: Program, node: ast.AST) -> str:
    """The whole of a statement, with `...` for each block that cannot stand on its line.

    def f(): return 1          try: ... finally: ...
    """
    if not (body := _body(node)):
        return heading(program, node)
    clauses = [heading(program, each) for each in getattr(node, "handlers", ())]
    clauses += ["else"] if getattr(node, "orelse", None) else []
    clauses += ["finally"] if getattr(node, "finalbody", None) else []
    if clauses or isinstance(node, ast.Match) or any(map(_body, body)):
        return " ".join(f"{each}: ..." for each in [heading(program, node), *clauses])
    return f"{heading(program, node)}: {'; '.join(heading(program, each) for each in body)}"
