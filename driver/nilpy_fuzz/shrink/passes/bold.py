"""The bold first moves of a shrink, aimed at the first thing that went wrong."""

import ast
from collections.abc import Iterable, Iterator

from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, generalise
from nilpy_fuzz.shrink.passes.polishing import polished
from nilpy_fuzz.source.edits import literal_for, substitute, turns, value_nodes, wrap
from nilpy_fuzz.source.names import BUILTINS
from nilpy_fuzz.source.program import FUNCTIONS, Program, Splice, apply, is_call_of
from nilpy_fuzz.source.scopes import is_literal
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.slices import slice_to, suspects, sweep

_MAX_SLICES = 20


def narrowed(oracle: Oracle, subject: Subject, divergence: Divergence) -> Subject:
    """The part of a program that its first wrong line depends on; failing that, all of it."""
    if divergence.kind not in COMPILE_TIME_KINDS:
        for target in suspects(subject, divergence):
            source = slice_to(subject, target)
            part = (
                oracle.observe_if_valid(source, subject.cpu_for_edits)
                if source != subject.source
                else None
            )
            if part and divergence.expected in part.expected.split("\n"):
                return part
    return subject


def traits(subject: Subject, divergence: Divergence) -> tuple[str, ...]:
    """The operations around a divergence, each with its types or marks, and the message."""
    sites = [site for site in sites_of(subject).all if not site.is_plumbing]
    if divergence.kind in COMPILE_TIME_KINDS:
        near = {node for each in suspects(subject, divergence)[:1] for node in ast.walk(each)}
        sites = [site for site in sites if site.node in near]
    found = {
        " ".join(
            [
                site.op,
                *sorted(site.facts.get("name" if site.op == "def" else "a", ())),
                *sorted(site.marks),
            ]
        )
        for site in sites
    }
    return (*sorted(found), *[f"says {generalise(divergence.message)}"] * bool(divergence.message))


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


def one_liners(subject: Subject) -> Iterator[str]:
    """Each operation by itself on values that it met: as literals, as elements, as parameters."""
    program = subject.program
    imports = "".join(
        program.text(each) + "\n" for each in program.tree.body if isinstance(each, ast.Import)
    )
    for node in value_nodes(program):
        if isinstance(node, ast.Name) and node.id in BUILTINS:
            yield f"x = {node.id}\n"
        if not (is_literal(node) or isinstance(node, ast.Name) or is_call_of(node, "print")):
            for turn in turns(subject, node):
                yield from (sweep(imports + each) for each in _by_itself(subject, node, turn))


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


def in_main(source: str) -> str:
    try:
        program = Program(source)
    except SyntaxError:
        return source
    return apply(program.source, wrap(program))


def bold_moves(
    oracle: Oracle, subject: Subject, divergence: Divergence, *, wraps: bool
) -> list[str]:
    targets = suspects(subject, divergence)
    sources = [_cut_after(subject.program, target) for target in targets]
    if divergence.kind != "wrong-output":
        # A crash may come before the line that is missing, and a diagnostic's line may be wrong.
        prints = [each for each in subject.program.statements if is_call_of(each, "print")]
        targets += prints[:_MAX_SLICES]
    slices = [slice_to(subject, target) for target in dict.fromkeys(targets)]
    sources += [form for each in slices for form in (each, *polished(each)[:1])]
    if part := slices and oracle.observe_if_valid(slices[0], subject.cpu_for_edits):
        sources += one_liners(part)
    if wraps:
        sources = [*map(in_main, [*sources, subject.source]), *slices[:1]]
    return list(dict.fromkeys(sources))
