"""How observations are written: folded into one checksum, or traced line by line."""

from dataclasses import dataclass, field

from nilpy_smith.tables.kinds import KINDS


@dataclass(frozen=True)
class Form:
    """Spellings, with `{label}`, `{value}`, `{kind}`, `{call}` and `{total}` to fill."""

    observe: str
    observe_kind: dict[str, str] = field(default_factory=dict, hash=False)
    """For the kinds that `observe` will not do for."""
    other_spellings: dict[str, str] = field(default_factory=dict, hash=False)
    """Other ways to write `observe`, by the feature that brings each in."""
    prelude: str = ""
    ending: str = ""
    perform: str = "{call}"
    routine_returns: str = ""
    routine_opening: tuple[str, ...] = ()
    routine_closing: tuple[str, ...] = ()


TRACE = Form(
    'print("{label}", {value})',
    other_spellings={
        "spelling.print-keywords": 'print("{label} ", {value}, sep="", end="\\n", flush=True)',
        "spelling.print-spread": 'print(*["{label}", {value}])',
        "spelling.print-file": 'print("{label}", {value}, file=sys.stdout)',
    },
)
ANNOTATED_TRACE = Form(TRACE.observe, routine_returns=" -> None")

# The text of a value tells 1 from True from 1.0. The 10 ends it, so "a", "b" is not "ab", "".
# It is folded as bytes, since older builds loop over a string's bytes and not its characters.
TEXT_FOLD = Form(
    observe="fold(str({value}))",
    prelude="""\
checksum = 1
def fold(fold_text: str) -> None:
    global checksum
    for fold_byte in fold_text.encode():
        checksum = (checksum * 31 + fold_byte) % 33554393
    checksum = (checksum * 31 + 10) % 33554393
""",
    ending="print(checksum)\n",
)

_STRING_TESTS = "".join(
    f"    if text == {spelling}:\n        return fold(total, {number})\n"
    for number, spelling in enumerate(KINDS["str"].literals, start=5)
)

# v1 has no `global`, no text of a value, and a local may wrap at 32 bits. So the total is passed
# along, each kind has a fold with a tag of its own, and no sum leaves 0 to 2**31. A bool is
# tested in place, as v1 refuses most of them as arguments. An int is reduced in place, as a
# parameter wraps, and in a way that gives the same however `%` treats a negative.
V1_FOLD = Form(
    observe="{total} = fold_{kind}({total}, {value})",
    observe_kind={
        "bool": "if {value}:\n    {total} = fold({total}, 6)\n{total} = fold({total}, 3)",
        "int": "{total} = fold_int({total}, (({value}) % 999983 + 999983) % 999983)",
    },
    prelude=f"""\
def fold(total: int, small: int) -> int:
    return (total * 31 + small) % 33554393
def fold_int(total: int, number: int) -> int:
    return fold(fold(total, 2), number)
def fold_float(total: int, number: float) -> int:
    if number < 0.0:
        return fold_float(fold(total, 4), 0.0 - number)
    rest = number
    digit = 1048576.0
    folded = fold(total, 5)
    for fold_step in range(30):
        if rest >= digit:
            rest = rest - digit
            folded = fold(folded, fold_step + 1)
        digit = digit * 0.5
    return folded
def fold_str(total: int, text: str) -> int:
{_STRING_TESTS}    return fold(total, 4)
checksum = 1
""",
    ending="print(checksum)\n",
    perform="{total} = fold_int({total}, {call})",
    routine_returns=" -> int",
    routine_opening=("subtotal = 1",),
    routine_closing=("return subtotal",),
)
