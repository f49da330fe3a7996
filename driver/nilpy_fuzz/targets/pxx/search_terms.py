"""The words in which a ticket of pxx would speak of a failure."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.names import (
    BUILTINS,
    identifiers,
    is_dunder,
    is_plain,
    scope_of,
)
from nilpy_fuzz.source.program import FUNCTIONS, Program, parse_if_valid

WEIGHTS = {
    "diagnostic": 1.0,
    "diagnostic word": 0.15,
    "name": 1.0,
    "code": 0.3,
    "construct": 0.6,
    "symptom": 0.4,
    "title word": 0.3,
    "suspect": 0.3,
}
_CONSTRUCTS: dict[type[ast.AST], str] = {
    ast.Lambda: "lambda", ast.ClassDef: "class", ast.Return: "return", ast.Yield: "generator yield",
    ast.For: "loop", ast.While: "while", ast.With: "with-statement", ast.Try: "except",
    ast.Raise: "raise", ast.Delete: "del", ast.Global: "global", ast.Nonlocal: "nonlocal closure",
    ast.AugAssign: "augmented", ast.NamedExpr: "walrus", ast.Starred: "star unpack",
    ast.Slice: "slice", ast.JoinedStr: "f-string", ast.IfExp: "conditional-expression ternary",
    ast.comprehension: "comprehension", ast.GeneratorExp: "generator-expression",
    ast.List: "list", ast.Tuple: "tuple", ast.Dict: "dict", ast.Set: "set",
    ast.Subscript: "subscript", ast.Import: "import", ast.ImportFrom: "from-import",
    ast.Break: "break", ast.Continue: "continue", ast.If: "condition",
    ast.Assert: "assert", ast.Match: "match", ast.AnnAssign: "annotated",
    ast.Add: "add concat", ast.Sub: "subtract", ast.Mult: "multiply repeat", ast.Div: "division",
    ast.FloorDiv: "floor-division floordiv", ast.Mod: "modulo percent", ast.Pow: "pow power",
    ast.LShift: "shift", ast.RShift: "shift", ast.BitAnd: "bitwise", ast.BitOr: "bitwise",
    ast.BitXor: "bitwise xor", ast.Invert: "invert", ast.USub: "negative", ast.Not: "truthiness",
    ast.And: "boolop", ast.Or: "boolop", ast.Eq: "equal", ast.NotEq: "equal", ast.Is: "identity",
    ast.IsNot: "identity", ast.In: "membership contains", ast.NotIn: "membership contains",
    ast.Lt: "comparison", ast.LtE: "comparison", ast.Gt: "comparison", ast.GtE: "comparison",
}  # fmt: skip
_SYMPTOMS = {"hang": "hang forever", "compiler-crash": "compiler crash", "reject": "refused"}
_WORD = re.compile(r"[A-Za-z_]\w{2,}")


def _value_words(value: object) -> str:
    match value:
        case str():
            return "non-ascii unicode" if not value.isascii() else "str" if value else "empty-str"
        case bool() | float() | bytes() | complex():
            return type(value).__name__
        case int():
            return "bigint promotable" if value >= 1 << 63 else ""
    return "None" if value is None else ""


def _def_words(program: Program, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    scope, arguments = scope_of(program, node), node.args
    if isinstance(scope, FUNCTIONS):
        yield "nested-def closure"
    elif not is_dunder(node.name):
        yield "method" if isinstance(scope, ast.ClassDef) else "def"
    if arguments.defaults:
        yield "default"
    if arguments.vararg:
        yield "star-args"
    if arguments.kwarg:
        yield "kwargs"
    if isinstance(node.body[-1], ast.Pass):
        yield "implicit-return"


def _construct_words(program: Program, node: ast.AST) -> Iterator[str]:
    for each in (node, getattr(node, "op", None), *getattr(node, "ops", ())):
        yield _CONSTRUCTS.get(type(each), "") if isinstance(each, ast.AST) else ""
    match node:
        case ast.Constant(value=value):
            yield _value_words(value)
        case ast.FunctionDef():
            yield from _def_words(program, node)
        case ast.ClassDef(bases=[_, *_]):
            yield "subclass base inherit"
        case ast.keyword(arg=name):
            yield "keyword-argument" if name else "double-star"
        case ast.Attribute(ctx=ast.Store()):
            yield "field attribute"
        case ast.Tuple(ctx=ast.Store()):
            yield "unpack"
        case ast.Subscript(ctx=ast.Store()):
            yield "store assign"
        case ast.Subscript(value=ast.List()):
            yield "variant"
        case ast.Subscript(value=ast.Call()) | ast.Attribute(value=ast.Call()):
            yield "call-result"
        case ast.Slice(step=ast.expr()):
            yield "extended-slice step"
        case ast.Assign(value=ast.Name() | ast.Attribute()):
            yield "alias callable-value"
        case ast.Return(value=ast.Call()) | ast.Lambda(body=ast.Call()):
            yield "call-result"
        case ast.Assign(targets=[_, _, *_]):
            yield "chained-assignment"


def _program_terms(program: Program) -> Iterator[tuple[str, str]]:
    imported = (node.name for node in program.nodes if isinstance(node, ast.alias))
    for name in {*identifiers(program), *imported} - {"print", "__init__"}:
        if not is_plain(name):
            yield name, "name"
    for line in program.lines:
        for pair in pairwise(re.findall(r"\w+", line)):
            if all(_WORD.fullmatch(word) and not is_plain(word) for word in pair):
                yield " ".join(pair), "code"
    for node in program.nodes:
        for words in _construct_words(program, node):
            yield from ((word, "construct") for word in words.split())


def _failure_terms(failure: Divergence) -> Iterator[tuple[str, str]]:
    message = failure.message.removeprefix("Nil Python: ")
    message = message.replace("Segmentation fault", "segfault, SIGSEGV")
    # Between the program's own names and numbers, a diagnostic is the same for every program.
    for phrase in re.split(r"""'[^']*'|"[^"]*"|\b[A-Za-z]?\d+\b|[:(),—]""", message):
        yield phrase.strip(), "diagnostic"
    yield from ((word, "diagnostic word") for word in _WORD.findall(message))
    words = _SYMPTOMS.get(failure.kind, "").split()
    if re.fullmatch(r"-?\d{12,}", failure.actual) and not failure.expected.isdigit():
        words += ["pointer", "garbage"]
    words += {*_WORD.findall(f"{failure.expected} {failure.actual}")} & BUILTINS
    yield from ((word, "symptom") for word in words)


def search_terms(
    files: Files, failure: Divergence, title: str, suspects: Iterable[str]
) -> dict[str, float]:
    """Each word or phrase with its weight."""
    programs = filter(None, map(parse_if_valid, files.texts.values()))
    terms = {
        *(term for program in programs for term in _program_terms(program)),
        *_failure_terms(failure),
        *((word, "title word") for word in _WORD.findall(title)),
        *((procedure, "suspect") for procedure in suspects),
    }
    weights: dict[str, float] = defaultdict(float)
    for term, source in sorted(terms):
        weights[term.lower()] += WEIGHTS[source]
    return {term: weight for term, weight in weights.items() if term}
