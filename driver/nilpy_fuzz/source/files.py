"""A whole program: its main file, and the modules beside it that it imports.

A file is held as text that encodes back to the very bytes that were read.
"""

import ast
import hashlib
import io
import re
import sys
import tokenize
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.machinery import BuiltinImporter, FrozenImporter
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.source.program import BYTE_ORDER_MARK, MAX_PROGRAM_BYTES, Program, parse_if_valid
from nilpy_fuzz.storage import read_bytes

MAIN = ""
"""The path that stands for the main file, whose real name depends on where it is run."""
MODULE_PATH = re.compile(r"(\w+/)*\w+\.n?py")
_MAX_MODULES = 100
_CODING_LINE = re.compile(r"\A((?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)")

Import = ast.Import | ast.ImportFrom


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def _encoding(data: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(data).readline)[0].removesuffix("-sig")


def decode(data: bytes) -> str:
    return data.decode(_encoding(data))


def encode(text: str) -> bytes:
    """Raises SyntaxError or UnicodeError if the text does not suit its own coding line."""
    coding_line = _CODING_LINE.match(text)
    return text.encode(_encoding(coding_line[0].encode()) if coding_line else "utf-8")


def as_utf8(text: str) -> str:
    return _CODING_LINE.sub(r"\1utf-8", text).removeprefix(BYTE_ORDER_MARK)


def with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n"


def is_plainly_saved(text: str) -> bool:
    return text == as_utf8(with_plain_line_ends(text))


def module_name(path: str) -> str:
    """`shop/__init__.py` is `shop`, and `shop/cart.py` is `shop.cart`."""
    return path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")


def imported_from(statement: ast.ImportFrom, path: str) -> str:
    """The full name of the module that a `from` statement in this file names."""
    folders = path.split("/")[:-1]
    if statement.level > len(folders):
        return "." * statement.level + (statement.module or "")
    package = folders[: len(folders) - statement.level + 1] if statement.level else []
    return ".".join([*package, *filter(None, [statement.module])])


def modules_named(statement: Import, path: str) -> list[str]:
    """Every module that it may load: for `from a.b import c`, these are a, a.b and a.b.c."""
    start = imported_from(statement, path) + "." if isinstance(statement, ast.ImportFrom) else ""
    names = [(start + alias.name).split(".") for alias in statement.names]
    return [".".join(parts[: at + 1]) for parts in names if parts[0] for at in range(len(parts))]


def imports(program: Program) -> Iterator[Import]:
    return (each for each in program.statements if isinstance(each, Import))


def _possible_paths(name: str, exists: Callable[[str], bool]) -> list[str]:
    top = name.partition(".")[0]
    # CPython looks beside the program only for modules that are not part of itself.
    if BuiltinImporter.find_spec(top) or FrozenImporter.find_spec(top):
        return []
    if name != top and top in sys.stdlib_module_names and not _possible_paths(top, exists):
        return []
    stem = name.replace(".", "/")
    paths = (f"{stem}{ending}.{suffix}" for ending in ("/__init__", "") for suffix in ("py", "npy"))
    return [path for path in paths if MODULE_PATH.fullmatch(path) and exists(path)]


def _gather(main: str, exists: Callable[[str], bool], read: Callable[[str], str]) -> dict[str, str]:
    modules: dict[str, str] = {}
    waiting = [(MAIN, main)]
    while waiting:
        importer, text = waiting.pop()
        program = parse_if_valid(text)
        statements = imports(program) if program else ()
        for name in (name for each in statements for name in modules_named(each, importer)):
            for path in _possible_paths(name, exists)[:1]:
                if path not in modules:
                    modules[path] = read(path)
                    waiting.append((path, modules[path]))
        if len(modules) > _MAX_MODULES:
            raise CannotWork(f"it imports more than the limit of {_MAX_MODULES} modules")
    return dict(sorted(modules.items()))


@dataclass(frozen=True)
class Files:
    main: str
    modules: dict[str, str] = field(default_factory=dict)
    """By their paths from the main file's folder."""

    @property
    def texts(self) -> Mapping[str, str]:
        return {MAIN: self.main, **self.modules}

    @property
    def key(self) -> str:
        return digest(
            self.main + "".join(f"\0{path}\0{text}" for path, text in self.modules.items())
        )

    @property
    def line_count(self) -> int:
        return sum(len(text.splitlines()) for text in self.texts.values())

    def changed(self, texts: Mapping[str, str]) -> "Files":
        """The program with these files replaced, less the modules that it no longer imports."""
        texts = {**self.texts, **texts}
        if not self.modules:
            return Files(texts[MAIN])
        return Files(texts[MAIN], _gather(texts[MAIN], texts.__contains__, texts.__getitem__))

    def write(self, main_path: Path) -> None:
        for path, text in self.modules.items():
            (main_path.parent / path).parent.mkdir(parents=True, exist_ok=True)
            (main_path.parent / path).write_bytes(encode(text))
        main_path.write_bytes(encode(self.main))


def read_source(path: Path) -> str:
    try:
        return decode(read_bytes(path, MAX_PROGRAM_BYTES))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise CannotWork(f"{path} is not text that CPython can read: {error}") from error


def read_files(path: Path) -> Files:
    main, folder = read_source(path), path.parent
    return Files(
        main,
        _gather(
            main, lambda name: (folder / name).is_file(), lambda name: read_source(folder / name)
        ),
    )
