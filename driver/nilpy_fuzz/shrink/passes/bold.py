"""Passes that take much out at once. They suit programs of any size."""

import ast
from collections.abc import Iterable, Iterator
from itertools import pairwise

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.shrink.failure import statements_to_blame
from nilpy_fuzz.source.edits import literal_for, substitute, turns, value_nodes
from nilpy_fuzz.source.names import BUILTINS, mentions
from nilpy_fuzz.source.program import FUNCTIONS, Program, Splice, apply, is_call_of
from nilpy_fuzz.source.scopes import is_literal
from nilpy_fuzz.source.slices import Slicer, sweep
from nilpy_fuzz.source.subject import Subject

_MAX_NODES_FOR_ONE_LINERS = 400
_LARGE_NUMBER = 100


def _by_itself(subject: Subject, node: ast.expr, turn: int) -> Iterator[str]:
    program = subject.program
    parts = [*ast.iter_child_nodes(node)]
    parts += [part.value for part in parts if isinstance(part, ast.Attribute | ast.keyword)]
    values = {
        part: text
        for part in parts
        if not is_literal(part) and (text := literal_for(subject, part, turn))
    }
    outside = Splice(0, program.start(node)), Splice(program.end(node), len(program.source))

    def printed(texts: Iterable[str]) -> str:
        splices = (substitute(program, *pair) for pair in zip(values, texts, strict=False))
        return f"print({apply(program.source, [*splices, *outside])})\n"

    yield printed(values.values())
    yield printed(f"[{text}][0]" for text in values.values())
    if 0 < len(values) <= 3:
        names = "xyz"[: len(values)]
        yield f"def f({', '.join(names)}):\n    {printed(names)}f({', '.join(values.values())})\n"


def one_liners(subject: Subject) -> list[str]:
    """Each operation by itself on values that it met: as literals, as elements, as parameters.

    x = f(); print(g(x) % 3)  ->  print(-7 % 3)
    """
    program = subject.program
    imports = "".join(
        program.text(each) + "\n" for each in program.tree.body if isinstance(each, ast.Import)
    )
    found: list[str] = []
    for node in value_nodes(program)[:_MAX_NODES_FOR_ONE_LINERS]:
        if isinstance(node, ast.Name):
            if node.id in BUILTINS and getattr(program.parents[node], "func", None) is not node:
                found.append(f"x = {node.id}\n")
        elif not (is_literal(node) or is_call_of(node, "print")):
            forms = (
                each for turn in turns(subject, node) for each in _by_itself(subject, node, turn)
            )
            found += [sweep(imports + each) if imports else each for each in forms]
    return sorted(dict.fromkeys(found), key=len)


def _cut_after(program: Program, target: ast.stmt) -> str:
    """Drops what follows the target, up to the function that holds it, whose callers must stay."""
    later = []
    for statement in (target, *program.ancestors(target)):
        if isinstance(statement, FUNCTIONS):
            break
        if isinstance(statement, ast.stmt):
            block = program.block_of(statement)
            later += [
                each
                for each in block[block.index(statement) + 1 :]
                if not isinstance(each, ast.Return)
            ]
    return apply(program.source, program.delete(later))


def slices(subject: Subject, divergence: Divergence) -> Iterator[str]:
    """What the failing line depends on. Failing that, all that comes before it."""
    targets = statements_to_blame(subject, divergence)
    slicer = Slicer(subject) if targets else None
    yield from (slicer.slice_to(target) for target in targets if slicer)
    for target in targets[:1]:
        yield sweep(_cut_after(subject.program, target))


def without_each_chunk(subject: Subject, parts: int) -> Iterator[str]:
    """Cuts out one stretch of the program at a time, with what cannot run without it."""
    statements, slicer = subject.program.statements, Slicer(subject)
    bounds = [len(statements) * part // parts for part in range(parts + 1)]
    for start, end in reversed([*pairwise(bounds)]):
        last_line = statements[end - 1].lineno
        inside = [each for each in statements[start:end] if (each.end_lineno or 0) <= last_line]
        yield sweep(slicer.cut_out(inside))


def quicker(subject: Subject) -> Iterator[str]:
    """Gets rid of a long loop or a wait, which every other candidate would pay for again."""
    program = subject.program
    for node in program.nodes:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            if node.value >= _LARGE_NUMBER:
                yield apply(program.source, [program.replace(node, "2")])
        elif isinstance(node, ast.Call) and mentions(node.func) == ("sleep",):
            yield apply(program.source, program.delete([program.statement_of(node)]))
    for loop in program.statements:
        if isinstance(loop, ast.For | ast.While):
            yield apply(program.source, program.delete([loop]))
