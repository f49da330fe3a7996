"""Tree -> source."""

from collections.abc import Iterable, Iterator, Sequence

from nilpy_smith.core.registry import declare
from nilpy_smith.core.tree import (
    ATOM,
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
from nilpy_smith.dice import Dice
from nilpy_smith.output.checksum import TRACE, Form
from nilpy_smith.tables.library import module_of

for _style, _needs in {
    "parentheses": "int.add",
    "one-line-suite": "int.add use.condition",
    "continuation": "int.add",
    "comments": "int.add route.local",
    "semicolons": "assignment.swap",
    "trailing-commas": "ints.display",
    "docstrings": "int.add route.call",
}.items():
    declare(f"spelling.{_style}", "spelling", needs=_needs)
declare("spelling.one-line-except", "spelling", needs="failure.int-division", rare=True)

for _style, _spelling in TRACE.other_spellings.items():
    declare(_style, "spelling", needs="int.add", module=module_of(_spelling))

_INDENT = "    "
_LAST_ITEMS = (", $)", ", $]", ", $}", "=$)")
_RESPELT_SHARE = 0.3


class Renderer:
    def __init__(self, form: Form, dice: Dice, features: Iterable[str]) -> None:
        self._form = form
        self._dice = dice
        self._features = frozenset(features)
        self._total = "checksum"
        self._shown: set[str] = set()

    def _respells(self, feature: str) -> bool:
        """Always at the first chance, so that the smallest program shows it."""
        if feature not in self._features:
            return False
        is_first = feature not in self._shown
        self._shown.add(feature)
        return is_first or self._dice.chance(_RESPELT_SHARE)

    def lines(self, statements: Sequence[Statement]) -> Iterator[str]:
        for statement in self._joined(statements):
            # Split here, so that a continued line is indented with its statement.
            for line in self._statement(statement):
                yield from line.split("\n")

    def _joined(self, statements: Sequence[Statement]) -> Sequence[Statement]:
        if "spelling.semicolons" not in self._features:
            return statements
        joined: list[Statement] = []
        for statement in statements:
            match joined[-1:], statement:
                case [Line(first, before, ())], Line(second, after, ()) if "@" not in (
                    first[0],
                    second[0],
                ) and self._respells("spelling.semicolons"):
                    joined[-1] = Line(f"{first}; {second}", before + after)
                case _:
                    joined.append(statement)
        return joined

    def _statement(self, statement: Statement) -> Iterator[str]:
        form = self._form
        match statement:
            case Observe(label, value):
                kind = value.kind if isinstance(value.kind, str) else ""
                spelling = form.observe_kind.get(kind, form.observe)
                for style, other in form.other_spellings.items():
                    spelling = other if self._respells(style) else spelling
                yield spelling.format(
                    label=label, kind=kind, value=self._text(value), total=self._total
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
        demands = precedence(line.spelling)[1] if line.operands else ()
        header = self._fill(line.spelling, line.operands, demands)
        body = list(self.lines(line.body))
        is_simple = len(body) == 1 and not getattr(line.body[0], "body", ())
        is_clause = header.startswith(("try", "except", "finally"))
        one_line = "spelling.one-line-except" if is_clause else "spelling.one-line-suite"
        if is_simple and self._respells(one_line):
            yield f"{header} {body[0]}"
            return
        yield header + ("  # it's (" if self._respells("spelling.comments") else "")
        if header.startswith(("def ", "class ")) and self._respells("spelling.docstrings"):
            yield _INDENT + '"""Says nothing."""'
        yield from (_INDENT + text for text in body)

    def _text(self, expr: Expr, demand: int = TERNARY) -> str:
        if expr.spelling == SLOT:
            return self._text(expr.operands[0], demand)
        binding, demands = precedence(expr.spelling)
        text = self._fill(expr.spelling, expr.operands, demands)
        if expr.spelling.endswith(_LAST_ITEMS) and self._respells("spelling.trailing-commas"):
            text = f"{text[:-1]},{text[-1]}"
        # Around an operator's operands; before a `.` or `[` pxx mostly refuses them.
        if binding < demand or (TERNARY < demand < ATOM and self._respells("spelling.parentheses")):
            return f"({text})"
        return text

    def _fill(self, spelling: str, operands: Sequence[Expr], demands: Sequence[int]) -> str:
        if not operands:
            return spelling
        text, *rest = spelling.split(SLOT)
        for operand, demand, after in zip(operands, demands, rest, strict=True):
            if text.endswith(" ") and self._respells("spelling.continuation"):
                text += "\\\n" + _INDENT
            filled = self._text(operand, demand)
            text += (f"({filled})" if text[-1:] + filled[0] == "--" else filled) + after
        return text
