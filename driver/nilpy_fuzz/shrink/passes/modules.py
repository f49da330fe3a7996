"""Passes that leave a program with fewer files."""

import ast
import textwrap
from collections.abc import Iterator

from nilpy_fuzz.source.files import (
    Files,
    Import,
    imported_from,
    imports,
    module_name,
    modules_named,
)
from nilpy_fuzz.source.program import Program, Splice, apply, parse, parse_if_valid
from nilpy_fuzz.source.slices import sweep


def _as_part_of_another(text: str, path: str) -> str:
    """A module's text, made independent of the file that it stands in."""
    program = parse(text)
    splices = [
        program.replace(node, f'"{module_name(path)}"')
        for node in program.nodes
        if isinstance(node, ast.Name) and node.id == "__name__"
    ]
    for each in imports(program):
        if isinstance(each, ast.ImportFrom) and each.level:
            absolute = ast.ImportFrom(imported_from(each, path), each.names, 0)
            splices.append(program.replace(each, ast.unparse(absolute)))
    return apply(text, splices).removesuffix("\n") + "\n"


def _without_import(statement: Import, host: str, module: str) -> tuple[list[str], set[str]]:
    """The lines that do the rest of what an import did, and its spellings of the module."""
    start = imported_from(statement, host) if isinstance(statement, ast.ImportFrom) else ""
    lines, spellings = [], set()
    for alias in statement.names:
        if start == module:
            lines += [f"{alias.asname} = {alias.name}"] if alias.asname else []
        elif f"{start}.{alias.name}".lstrip(".") == module:
            spellings.add(alias.asname or alias.name)
        else:
            lines.append((f"from {start} " if start else "") + f"import {ast.unparse(alias)}")
    return lines, spellings


def _inlined(program: Program, host: str, path: str, text: str) -> str:
    module = module_name(path)
    statements = [each for each in imports(program) if module in modules_named(each, host)]
    outermost = [statements[0], *program.ancestors(statements[0])][-2]
    at = program.line_start(outermost)
    splices, spellings = [Splice(at, at, _as_part_of_another(text, path))], set[str]()
    for statement in statements:
        lines, spelt = _without_import(statement, host, module)
        spellings |= spelt
        joined = textwrap.indent("\n".join(lines), program.indent(statement) or "").lstrip()
        splices.append(program.replace(statement, joined or "pass"))
    splices += [
        program.replace(node, node.attr)
        for node in program.nodes
        if isinstance(node, ast.Attribute) and program.text(node.value) in spellings
    ]
    return apply(program.source, splices)


def with_fewer(files: Files) -> Iterator[Files]:
    """Drops the imports that nothing uses, or moves a module into the one file that imports it.

    import shop; print(shop.tax(5))  ->  def tax(net): ...; print(tax(5))
    """
    if not files.modules:
        return
    candidates = [files.changed({path: sweep(text)}) for path, text in files.texts.items()]
    programs = {path: parse_if_valid(text) for path, text in files.texts.items()}
    for path, text in files.modules.items():
        hosts = [
            (host, program)
            for host, program in programs.items()
            if program and host != path
            if any(module_name(path) in modules_named(each, host) for each in imports(program))
        ]
        if len(hosts) == 1:
            [(host, program)] = hosts
            candidates.append(files.changed({host: _inlined(program, host, path, text)}))
    yield from (each for each in candidates if len(each.modules) < len(files.modules))
