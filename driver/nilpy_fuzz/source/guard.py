"""Refuses programs that reach outside themselves.

Cutting lines out of a program that deletes files can make it delete others. This guards against
such accidents. It is no sandbox: it does not stop a program that is written to get past it.
"""

import ast
from collections.abc import Iterable
from pathlib import Path, PurePath

from nilpy_fuzz.source.files import MAIN, Files, imported_from, imports, module_name
from nilpy_fuzz.source.names import MEMBER_ROLES, Binding, bindings, mentions
from nilpy_fuzz.source.program import DEFINITIONS, FUNCTIONS, Program, parse_if_valid

FLAG = "--allow-io"

_PURE_MODULES = frozenset(
    "__future__ abc array ast base64 binascii bisect calendar cmath codecs collections colorsys "
    "configparser contextlib contextvars copy csv dataclasses datetime decimal difflib enum errno "
    "fnmatch fractions functools gc graphlib hashlib heapq hmac html itertools json keyword math "
    "numbers operator pprint queue random re reprlib shlex statistics string struct textwrap time "
    "tomllib traceback types typing unicodedata warnings weakref zlib".split()
)
_IMPURE_MEMBERS = frozenset({"json.tool", "codecs.open", "codecs.builtins"})
_PARTLY_PURE = {
    "sys": "argv byteorder exc_info exit float_info getrecursionlimit getsizeof implementation "
    "intern maxsize maxunicode platform set_int_max_str_digits setrecursionlimit stderr stdout "
    "version version_info",
    "io": "BytesIO SEEK_CUR SEEK_END SEEK_SET StringIO UnsupportedOperation",
    "os": "curdir extsep fspath linesep name pardir path pathsep sep",
    "os.path": "basename commonpath commonprefix dirname isabs join normcase normpath sep split "
    "splitdrive splitext",
    "pathlib": "Path PurePath PurePosixPath PureWindowsPath",
    "urllib": "error parse",
}
"""Modules of which only these members are pure."""
_MEMBERS_OF_REAL_PATHS = frozenset(dir(Path)) - frozenset(dir(PurePath))
_REACHING_BUILTINS = frozenset("open breakpoint help __import__ __builtins__ __loader__".split())
_REACHING_MEMBERS = frozenset(
    "__builtins__ __globals__ __subclasses__ __import__ __self__ _os _sys os sys".split()
)
_EVALUATORS = frozenset({"exec", "eval", "compile"})
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class ReachesOutside(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"it uses {what}, which can touch files, processes or the network; {FLAG} allows that"
        )


def _binds(target: ast.AST, name: str) -> bool:
    return any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(target))


class _Guard:
    def __init__(self, program: Program, path: str, own_modules: Iterable[str]) -> None:
        self._program = program
        self._path = path
        self._own_modules = {name.partition(".")[0] for name in own_modules}
        self._imported: dict[str, list[str]] = {}
        """The full names that each imported name stands for."""
        for statement in imports(program):
            for alias in statement.names:
                top = alias.name.partition(".")[0]
                full = self._full_name(statement, alias.name if alias.asname else top)
                self._imported.setdefault(alias.asname or top, []).append(full)

    def _full_name(self, statement: ast.AST, name: str) -> str:
        if isinstance(statement, ast.ImportFrom):
            return f"{imported_from(statement, self._path).removesuffix('.')}.{name}"
        return name

    def _bindings(self, name: str) -> list[Binding]:
        return [each for each in bindings(self._program) if each.name == name]

    def _is_own(self, use: ast.Name) -> bool:
        """Whether the program's own thing of this name is surely meant, and never the builtin."""
        program, inner = self._program, list[ast.AST]([use])
        bound = [
            each
            for each in self._bindings(use.id)
            if not isinstance(each.node, ast.Attribute)
            and not any(isinstance(up, ast.comprehension) for up in program.ancestors(each.node))
        ]
        is_deferred = False
        for outer in program.ancestors(use):
            here = [each for each in bound if each.scope is outer]
            if isinstance(outer, _COMPREHENSIONS) and outer.generators[0].iter not in inner:
                if any(_binds(each.target, use.id) for each in outer.generators):
                    return True
            elif isinstance(outer, (*FUNCTIONS, ast.Lambda)):
                body = outer.body if isinstance(outer.body, list) else [outer.body]
                if inner[-1] in body and here:
                    return True
                is_deferred |= inner[-1] in body
            elif (outer is program.tree or not is_deferred) and any(
                self._is_set_first(each, inner, is_deferred) for each in here
            ):
                return True
            inner.append(outer)
        return False

    def _is_set_first(self, binding: Binding, around_use: list[ast.AST], is_deferred: bool) -> bool:
        """Outside a function, a name that has not been set yet falls back on the builtin."""
        program = self._program
        setter = program.statement_of(binding.node)
        is_deleted = any(
            isinstance(each, ast.Delete) and _binds(each, binding.name)
            for each in program.statements
        )
        if is_deleted or (isinstance(setter, ast.AnnAssign) and not setter.value):
            return False
        if isinstance(setter, ast.For | ast.With | ast.Try):
            body = getattr(binding.node, "body", setter.body)
            return any(each in around_use for each in body)
        block = program.block_of(setter)
        before, after = block[: block.index(setter)], block[block.index(setter) + 1 :]
        if any(each in around_use for each in after):
            return True
        if not is_deferred or block is not program.tree.body:
            return False
        # The use is in a function, which is safe unless something runs it before the name is set.
        defined = {each.name for each in before if isinstance(each, DEFINITIONS)}
        run_earlier = (each for each in before if not isinstance(each, DEFINITIONS))
        return not any(
            defined.intersection(mentions(node)) for each in run_earlier for node in ast.walk(each)
        )

    def _impure_part(self, name: str, *, is_used: bool) -> str | None:
        """`os.path.join` has none, and `os.path.exists.x` has `os.path.exists`."""
        top, *members = name.split(".")
        if top not in {*self._own_modules, *_PURE_MODULES, *_PARTLY_PURE}:
            return top or "."
        so_far = top
        for member in members:
            if so_far in _PARTLY_PURE and top not in self._own_modules:
                is_pure = member in _PARTLY_PURE[so_far].split()
            else:
                is_pure = member not in _REACHING_MEMBERS and member not in _PARTLY_PURE
            so_far += f".{member}"
            if not is_pure or so_far in _IMPURE_MEMBERS:
                return so_far
        is_handed_on = is_used and so_far in _PARTLY_PURE and top not in self._own_modules
        return so_far if is_handed_on else None

    def _through_import(self, use: ast.Name) -> str | None:
        members, node = "", self._program.parents[use]
        while isinstance(node, ast.Attribute):
            members, node = f"{members}.{node.attr}", self._program.parents[node]
        for name in self._imported.get(use.id, [use.id]):
            if impure := self._impure_part(name + members, is_used=True):
                return f"`{impure}`"
        return None

    def _evaluated(self, evaluator: ast.Name) -> str | None:
        match self._program.parents[evaluator]:
            case ast.Call(func, [ast.Constant(value=str(code)), *_]) if func is evaluator:
                inner = parse_if_valid(code.strip())
                return _Guard(inner, MAIN, ()).first_reach() if inner else None
        return f"`{evaluator.id}` on computed text"

    def _reach(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                if name in _REACHING_BUILTINS and not self._is_own(node):
                    return f"`{name}`"
                if name in _EVALUATORS and not self._is_own(node):
                    return self._evaluated(node)
                if name in self._imported:
                    return None if self._is_shadowed(node) else self._through_import(node)
                # `exec` or `import *` may have brought the module in.
                if name in _PARTLY_PURE and not self._bindings(name):
                    return self._through_import(node)
            case ast.Attribute(attr=member) if member in _REACHING_MEMBERS:
                is_own = any(each.role in MEMBER_ROLES for each in self._bindings(member))
                return None if is_own and not member.startswith("__") else f"`.{member}`"
            case ast.alias(name=name):
                full = self._full_name(self._program.parents[node], name)
                impure = self._impure_part(full, is_used=False)
                return impure and (f"`{impure}`" if "." in impure[1:] else f"`import {impure}`")
        return None

    def _is_shadowed(self, use: ast.Name) -> bool:
        """Whether the nearest function that binds an imported name does so as its own variable."""
        bound = self._bindings(use.id) if use.id in _PARTLY_PURE else []
        for outer in self._program.ancestors(use):
            if roles := {each.role for each in bound if each.scope is outer} - {*MEMBER_ROLES}:
                return "import" not in roles and outer is not self._program.tree
        return False

    def first_reach(self) -> str | None:
        for node in self._program.nodes:
            if isinstance(node, ast.Name | ast.Attribute | ast.alias) and (
                what := self._reach(node)
            ):
                return f"{what} on line {node.lineno}" + (f" of {self._path}" if self._path else "")
        return None


def require_contained(files: Files) -> None:
    """A file that does not parse runs nothing, so it passes."""
    own_modules = [*map(module_name, files.modules)]
    programs = {path: each for path, text in files.texts.items() if (each := parse_if_valid(text))}
    for path, program in programs.items():
        if what := _Guard(program, path, own_modules).first_reach():
            raise ReachesOutside(what)
    if any("pathlib" in text for text in files.texts.values()):
        # A path may be handed anywhere, so any member of such a name counts.
        for node in (node for program in programs.values() for node in program.nodes):
            if isinstance(node, ast.Attribute) and node.attr in _MEMBERS_OF_REAL_PATHS:
                raise ReachesOutside(f"`.{node.attr}` beside pathlib, on line {node.lineno}")
