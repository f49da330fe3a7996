"""Says in a few words what went wrong."""

import re
from itertools import takewhile
from operator import eq

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.printable import clip

_VALUE_LENGTH = 24
_SHARED_LENGTH = 8
_MESSAGE_LENGTH = 60
_LINE_LENGTH = 200
# Where Linux maps memory on x86-64, as a decimal number.
_ADDRESSES = range(0x7E << 40, 0x80 << 40)


def _wrong_value(actual: str, expected: str) -> str:
    if not expected:
        return f"an extra {clip(actual, _VALUE_LENGTH) or 'line'}"
    is_address = re.fullmatch("[0-9]{15}", actual) and int(actual) in _ADDRESSES
    if is_address and not re.search("[0-9]{10}", expected):
        actual = "an address"
    elif clip(actual, _VALUE_LENGTH) == clip(expected, _VALUE_LENGTH):
        start = max(0, sum(takewhile(bool, map(eq, actual, expected))) - _SHARED_LENGTH)
        actual, expected = "..." + actual[start:], "..." + expected[start:]
    return f"{clip(actual, _VALUE_LENGTH) or 'nothing'}, not {clip(expected, _VALUE_LENGTH)}"


def describe(divergence: Divergence) -> str:
    """In full, where a title has to clip."""
    if divergence.kind == "wrong-output":
        printed, wanted = (
            clip(each, _LINE_LENGTH) for each in (divergence.actual, divergence.expected)
        )
        return f"wrong-output: '{printed}', not '{wanted}'"
    return ": ".join(filter(None, [divergence.kind, divergence.message]))


def symptom(divergence: Divergence, wanted: list[str], got: list[str]) -> str:
    if divergence.kind == "wrong-output":
        if wanted != got and sorted(wanted) == sorted(got):
            return "prints its lines in the wrong order"
        if len(got) > len(wanted) and {*got} == {*wanted}:
            return "prints a line more than once"
        return f"prints {_wrong_value(divergence.actual, divergence.expected)}"
    message = clip(divergence.message.removeprefix("Nil Python: "), _MESSAGE_LENGTH)
    return {
        "crash": f"crashes: {message}",
        "reject": f"is refused: {message}",
        "hang": "prints without end" if message else "never ends",
        "compiler-crash": f"crashes the compiler: {message}",
    }[divergence.kind]
