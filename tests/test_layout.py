"""Imports point one way, between folders and within them."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import nilpy_fuzz

ROOT = Path(nilpy_fuzz.__file__).parent
FOLDERS = """source tracing execution inside targets shrink explain ledger workers campaign report
cli""".split()


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in ROOT.rglob("*.py") if "corpus" not in path.parent.parts}


def imported_by(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{each.name}" for each in node.names)
            yield from MODULES.keys() & {each if each in MODULES else node.module for each in names}


def rank(module):
    folder = [*module.split("."), ""][1]
    return FOLDERS.index(folder) if folder in FOLDERS else -1


def test_a_folder_imports_only_from_those_before_it():
    pairs = [
        (each, used)
        for each in MODULES.keys() - {"nilpy_fuzz.__main__"}
        for used in imported_by(each)
    ]
    assert len(pairs) > 100
    assert [pair for pair in pairs if rank(pair[0]) < rank(pair[1])] == []


def test_there_is_no_import_circle():
    order = TopologicalSorter({each: set(imported_by(each)) for each in MODULES}).static_order()
    assert len([*order]) == len(MODULES)
