"""Families of operators, methods and types, whose members tend to share a fault."""

import ast

from nilpy_fuzz.source.names import is_dunder

BINARY: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "sub"),
    ast.Mult: ("*", "mul"),
    ast.Div: ("/", "truediv"),
    ast.FloorDiv: ("//", "floordiv"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "pow"),
    ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"),
    ast.BitXor: ("^", "xor"),
    ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"),
    ast.MatMult: ("@", "matmul"),
}
COMPARISONS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Lt: ("<", "lt"),
    ast.LtE: ("<=", "le"),
    ast.Gt: (">", "gt"),
    ast.GtE: (">=", "ge"),
    ast.Eq: ("==", "eq"),
    ast.NotEq: ("!=", "ne"),
    ast.In: ("in", "in"),
    ast.NotIn: ("not-in", "not-in"),
    ast.Is: ("is", "is"),
    ast.IsNot: ("is-not", "is-not"),
}
"""Each operator's symbol, and the name of its special method."""
ARITHMETIC = frozenset(symbol for symbol, _ in BINARY.values())
AUGMENTED = frozenset(f"{symbol}=" for symbol in ARITHMETIC)
ORDERINGS = frozenset({"<", "<=", ">", ">=", "==", "!="})
ITERATORS = frozenset({"iterator", "generator", "map", "filter", "zip", "enumerate", "reversed"})
STR_METHODS = frozenset(f".{name}()" for name in dir(str) if not is_dunder(name))
UNLIKE_METHODS = {"upper": "", "split": "", "find": '"a"', "center": "3"}
"""With an argument each. They have so little in common that if all fail, any method would."""
