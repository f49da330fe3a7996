"""Tree -> source."""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from nilpy_smith.checksum import Form
from nilpy_smith.dice import Dice
from nilpy_smith.tree import (
    ATOM,
    NUMBER,
    SLOT,
    TERNARY,
    Expr,
    Line,
    Observe,
    Perform,
    Routine,
    Statement,
    precedence,
)

SPELLING_FEATURES = (
    "spelling.parentheses",
    "spelling.one-line-suite",
    "spelling.continuation",
    "spelling.comments",
)
_INDENT = "    "
_OPENINGS = (" = ", "(", "[", "{", ", ", ": ", "return ", "yield ")
_RESPELT_SHARE = 0.3


class Renderer:
    def __init__(self, form: Form, dice: Dice, features: Container[str]) -> None:
        self._form = form
        self._dice = dice
        self._features = features
        self._total = "checksum"

    def _respells(self, feature: str) -> bool:
        return feature in self._features and self._dice.chance(_RESPELT_SHARE)

    def lines(self, statements: Sequence[Statement]) -> Iterator[str]:
        for statement in statements:
            # Split here, so that a continued line is indented with its statement.
            for line in self._statement(statement):
                yield from line.split("\n")

    def _statement(self, statement: Statement) -> Iterator[str]:
        form = self._form
        match statement:
            case Observe(label, value):
                spelling = form.observe_kind.get(value.kind, form.observe)
                yield spelling.format(
                    label=label, kind=value.kind, value=self._text(value), total=self._total
                )
            case Perform(call):
                yield form.perform.format(call=self._text(call), total=self._total)
            case Routine(name, parameters, body):
                yield f"def {name}({', '.join(parameters)}){form.routine_returns}:"
                outer, self._total = self._total, "subtotal"
                inner = (*form.routine_opening, *self.lines(body), *form.routine_closing)
                self._total = outer
                yield from (_INDENT + line for line in inner)
            case Line():
                yield from self._line(statement)

    def _line(self, line: Line) -> Iterator[str]:
        header = self._fill(line.spelling, line.operands, _statement_demands(line.spelling))
        body = list(self.lines(line.body))
        is_simple = len(body) == 1 and not getattr(line.body[0], "body", ())
        # pxx takes no one-line `except`, which the scenario `syntax.one-line-except` tries.
        if (
            is_simple
            and not header.startswith(("try", "except", "finally"))
            and self._respells("spelling.one-line-suite")
        ):
            yield f"{header} {body[0]}"
            return
        yield header + ("  # it's (" if self._respells("spelling.comments") else "")
        yield from (_INDENT + text for text in body)

    def _text(self, expr: Expr, demand: int = TERNARY) -> str:
        if expr.spelling == SLOT:
            return self._text(expr.operands[0], demand)
        binding, demands = precedence(expr.spelling)
        text = self._fill(expr.spelling, expr.operands, demands)
        # Around an operator's operands; before a `.` or `[` pxx mostly refuses them.
        if binding < demand or (TERNARY < demand < ATOM and self._respells("spelling.parentheses")):
            return f"({text})"
        return text

    def _fill(self, spelling: str, operands: Sequence[Expr], demands: Sequence[int]) -> str:
        text, *rest = spelling.split(SLOT)
        for operand, demand, after in zip(operands, demands, rest, strict=True):
            if text.endswith(" ") and self._respells("spelling.continuation"):
                text += "\\\n" + _INDENT
            filled = self._text(operand, demand)
            text += (f"({filled})" if text[-1:] + filled[0] == "--" else filled) + after
        return text


def _statement_demands(spelling: str) -> list[int]:
    """A statement's slot needs no parentheses where it stands between separators."""
    demands = []
    for before, after in pairwise(spelling.split(SLOT)):
        if after.startswith((".", "(", "[")):
            demands.append(ATOM)
        elif before.endswith(_OPENINGS) and after[:1] in ("", *",)]}:"):
            demands.append(TERNARY)
        else:
            demands.append(NUMBER)
    return demands
