"""The static shape of a node: its operation, its operands, and its marks.

A mark is something optional that the node has, such as a keyword argument or an `else`.
"""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nilpy_fuzz.source.edits import unparse
from nilpy_fuzz.source.names import BUILTIN_MEMBERS, BUILTINS, is_dunder, mentions
from nilpy_fuzz.source.program import FUNCTIONS, Program, is_call_of
from nilpy_fuzz.source.scopes import Scoping, is_literal
from nilpy_fuzz.source.sites.marks import (
    as_one_word,
    changes_its_sequence,
    codec_named,
    decorators,
    has_star,
    is_bracketed,
    is_off_chain,
    signature_marks,
    staleness,
    target_kind,
)
from nilpy_fuzz.source.sites.operators import BINARY, COMPARISONS

# An exception class shows in the mark `catches` instead.
_BUILTIN_VALUES = frozenset(
    name for name in BUILTINS if not name.endswith(("Error", "Exception", "__"))
)
_UNARY = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "not"}
_ACCESS = {ast.Load: "", ast.Store: "-store", ast.Del: "-delete"}
_COMPREHENSIONS = {
    ast.ListComp: "list-comprehension",
    ast.SetComp: "set-comprehension",
    ast.DictComp: "dict-comprehension",
    ast.GeneratorExp: "generator-expression",
}
_ODD_SPELLINGS = {
    "prefix": re.compile(r"[rRuUB]|b[rR]"),
    "triple-quoted": re.compile(r"""\w*("{3}|'{3})"""),
    "adjacent": re.compile(r"""\w*("[^"]*"|'[^']*')\s+\w*["']"""),
    "escape": re.compile(r""".*\\[0-7uUNxabfv]"""),
    "radix": re.compile(r"0[xXoObB]"),
    "underscore": re.compile(r"[\d.]+_"),
    "bare-point": re.compile(r"\.\d|\d+\.$"),
}


@dataclass(frozen=True)
class Shape:
    op: str
    operands: Sequence[ast.expr | None] = ()
    marks: dict[str, object] = field(default_factory=dict)
    """A false value is no mark; True is `yes`."""


def _annotates(node: ast.AST, program: Program) -> bool:
    holder = program.parents[node]
    return node in getattr(holder, "decorator_list", ()) or any(
        getattr(holder, field, None) is node for field in ("annotation", "returns")
    )


def _call(node: ast.Call, program: Program, scoping: Scoping) -> Shape:
    func = node.func
    values = [each.value if isinstance(each, ast.Starred) else each for each in node.args]
    values += [keyword.value for keyword in node.keywords]
    names = [keyword.arg for keyword in node.keywords if keyword.arg]
    marks: dict[str, object] = {
        "star": has_star(node.args),
        "double-star": len(names) < len(node.keywords),
        "keywords": names,
    }
    if isinstance(func, ast.Name) and not scoping.lookup(func.id, node):
        # What a trace prints before the value is only its label.
        return Shape(f"{func.id}()", values[-1:] if func.id == "print" else values, marks)
    if isinstance(func, ast.Attribute) and (
        func.attr not in scoping.members or is_dunder(func.attr)
    ):
        if func.attr in ("encode", "decode") and values:
            marks["codec"] = codec_named(values[0])
        marks["off-chain"] = func.attr == "__init__" and is_off_chain(func.value, program)
        return Shape(f".{func.attr}()", [func.value, *values], marks)
    marks["keywords"] = bool(names)
    marks["mixed"] = bool(marks["star"] or marks["double-star"]) and len(values) > 1
    if isinstance(func, ast.Attribute):
        marks["builtin-name"] = func.attr in BUILTIN_MEMBERS
        return Shape("method-call", [func.value, *values], marks)
    return Shape("call", [func, *values], marks)


def _name(node: ast.Name, program: Program, scoping: Scoping) -> Shape | None:
    """A module or a builtin that is used as a value."""
    parent = program.parents[node]
    if getattr(parent, "func", None) is node:
        return None
    if found := scoping.lookup(node.id, node):
        is_module = isinstance(program.parents[found[0].node], ast.Import)
        return Shape("module") if is_module and not isinstance(parent, ast.Attribute) else None
    is_value = node.id in _BUILTIN_VALUES and not _annotates(node, program)
    is_value &= not is_call_of(parent, "isinstance")
    return Shape("builtin", (), {"name": node.id}) if is_value else None


def _expression(node: ast.expr, program: Program, scoping: Scoping) -> Shape | None:
    match node:
        case ast.Name():
            return _name(node, program, scoping)
        case ast.Starred() | ast.Slice():
            return None
        case ast.Constant():
            text = program.text(node)
            if text.isdigit() or isinstance(program.parents[node], ast.JoinedStr):
                return None
            odd = [name for name, pattern in _ODD_SPELLINGS.items() if pattern.match(text)]
            return Shape("literal", [node], {"spelling": odd}) if odd else None
        case ast.Call():
            return None if is_literal(node) else _call(node, program, scoping)
        case ast.BinOp():
            return Shape(BINARY[type(node.op)][0], [node.left, node.right])
        case ast.Compare():
            symbol = COMPARISONS[type(node.ops[0])][0]
            return Shape(symbol, [node.left, *node.comparators], {"chained": len(node.ops) > 1})
        case ast.BoolOp():
            return Shape("and" if isinstance(node.op, ast.And) else "or", node.values)
        case ast.UnaryOp(ast.USub(), ast.Constant(value=int(digits))) if digits >= 2**63:
            return Shape("literal", [node], {"big-negative": True})
        case ast.UnaryOp():
            return None if is_literal(node) else Shape(_UNARY[type(node.op)], [node.operand])
        case ast.IfExp():
            return Shape("if-else", [node.test, node.body, node.orelse])
        case ast.Subscript(slice=ast.Slice(lower=lower, upper=upper, step=step)):
            op = "slice" + _ACCESS[type(node.ctx)]
            return Shape(op, [node.value, lower, upper, step], {"step": bool(step)})
        case ast.Subscript():
            return Shape("index" + _ACCESS[type(node.ctx)], [node.value, node.slice])
        case ast.Attribute():
            if getattr(program.parents[node], "func", None) is node:
                return None
            op = "field" if node.attr in scoping.members else f".{node.attr}"
            return Shape(op + _ACCESS[type(node.ctx)], [node.value])
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            bare = isinstance(node, ast.Tuple) and not is_bracketed(node, program)
            # `x, y = 1, 2` is the usual spelling, and its effect shows in the route `unpacked`.
            bare &= not isinstance(getattr(program.parents[node], "targets", [None])[0], ast.Tuple)
            marks: dict[str, object] = {
                "star": has_star(items),
                "bare": bare and isinstance(getattr(node, "ctx", None), ast.Load),
            }
            spread = [item.value for item in items if isinstance(item, ast.Starred)]
            return Shape(type(node).__name__.lower(), spread, marks)
        case ast.Dict():
            return Shape("dict", (), {"double-star": None in node.keys})
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            first = node.generators[0]
            element = node.value if isinstance(node, ast.DictComp) else node.elt
            marks = {"filters": len(first.ifs), "nested": len(node.generators) > 1}
            return Shape(_COMPREHENSIONS[type(node)], [first.iter, element], marks)
        case ast.Lambda():
            marks = signature_marks(node.args) | {"stale": staleness(node, program, scoping)}
            return Shape("lambda", [node.body], marks)
        case ast.JoinedStr():
            if isinstance(program.parents[node], ast.FormattedValue):
                return None
            triple = _ODD_SPELLINGS["triple-quoted"].match(program.text(node))
            return Shape("f-string", (), {"triple-quoted": bool(triple)})
        case ast.FormattedValue(format_spec=spec):
            conversion = node.conversion > 0 and chr(node.conversion)
            text = as_one_word(re.sub(r"\d+", "9", (unparse(spec) or "")[2:-1])) if spec else ""
            marks = {"conversion": conversion, "spec": text}
            return Shape("f-string-field", [node.value], marks)
    return Shape(type(node).__name__.lower(), [getattr(node, "value", None)])


def _statement(node: ast.stmt, program: Program) -> Shape | None:
    match node:
        case ast.Expr() | ast.Pass():
            return None
        case ast.Assign(targets=targets):
            parts = [part for target in targets for part in getattr(target, "elts", ())]
            marks: dict[str, object] = {
                "chained": len(targets) > 1,
                "star": has_star(parts),
                "into": [
                    target_kind(each)
                    for each in parts
                    if isinstance(each, ast.Attribute | ast.Subscript)
                ],
                "bracketed": any(
                    isinstance(each, ast.Tuple | ast.List) and is_bracketed(each, program)
                    for each in (*targets, *parts)
                )
                or (isinstance(targets[0], ast.Name) and program.text(node).startswith("(")),
                "target": [target_kind(each) for each in targets if not isinstance(each, ast.Name)],
            }
            return Shape("assign", [node.value], marks)
        case ast.AnnAssign():
            return Shape(
                "assign", [node.value], {"annotation": as_one_word(ast.unparse(node.annotation))}
            )
        case ast.AugAssign():
            symbol = BINARY[type(node.op)][0] + "="
            return Shape(symbol, [node.target, node.value], {"target": target_kind(node.target)})
        case ast.For():
            marks = {"else": bool(node.orelse), "unpacks": not isinstance(node.target, ast.Name)}
            return Shape("for", [node.iter], marks | {"changes": changes_its_sequence(node)})
        case ast.While():
            return Shape("while", [node.test], {"else": bool(node.orelse)})
        case ast.If() | ast.Assert():
            return Shape(type(node).__name__.lower(), [node.test])
        case ast.Try():
            return Shape("try", (), {"else": bool(node.orelse), "finally": bool(node.finalbody)})
        case ast.Raise():
            return Shape("raise", [node.exc], {"from": bool(node.cause), "bare": not node.exc})
        case ast.With():
            return Shape("with", [node.items[0].context_expr], {"several": len(node.items) > 1})
        case ast.Delete(targets=targets):
            return Shape(
                "del", (), {"target": [*map(target_kind, targets)], "several": len(targets) > 1}
            )
        case ast.Import(names=names):
            return Shape("import", (), {"module": [each.name for each in names]})
        case ast.ImportFrom(names=names):
            return Shape(
                "import", (), {"module": node.module, "names": [each.name for each in names]}
            )
        case ast.ClassDef():
            marks = {"bases": len(node.bases), "decorator": decorators(node)}
            return Shape("class", node.bases, marks)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            marks = {
                "name": is_dunder(node.name) and node.name,
                "decorator": decorators(node),
                "async": isinstance(node, FUNCTIONS[1]),
            }
            return Shape("def", (), marks | signature_marks(node.args))
    return Shape(type(node).__name__.lower(), [getattr(node, "value", None)])


def shape_of(node: ast.AST, program: Program, scoping: Scoping) -> Shape | None:
    """None for a node that is only an operand, or only holds others."""
    if isinstance(node, ast.expr):
        return _expression(node, program, scoping)
    if isinstance(node, ast.stmt):
        return _statement(node, program)
    if isinstance(node, ast.ExceptHandler):
        caught = [name for each in ast.walk(node.type or ast.Pass()) for name in mentions(each)]
        marks: dict[str, object] = {
            "catches": [name if name in BUILTINS else "own" for name in caught],
            "several": len(caught) > 1,
            "binds": bool(node.name),
        }
        return Shape("except", (), marks)
    return None
