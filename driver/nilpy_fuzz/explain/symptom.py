"""Says in a few words what went wrong."""

import re
from itertools import takewhile
from operator import eq

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.printable import clip

_SEGFAULT = "Segmentation fault"
_VALUE_LENGTH = 24
_SHARED_LENGTH = 8
_MESSAGE_LENGTH = 64
_LINE_LENGTH = 200
# Where Linux maps memory on x86-64, as a decimal number.
_ADDRESSES = range(0x7E << 40, 0x80 << 40)


def _without_addresses(text: str) -> str:
    text = re.sub(r"\b0x[0-9a-fA-F]{12}\b|(?<= at )(0x|\$)?[0-9a-fA-F]{6,}\b", "ADDRESS", text)
    return re.sub(r"\b\d{15}\b", lambda n: "ADDRESS" if int(n[0]) in _ADDRESSES else n[0], text)


def _as_a_value(output: str) -> str:
    """Quotes text, which could otherwise be read as part of the sentence."""
    is_bare = re.match(r"-?(\d|inf$|nan$)|[\[({<]|b'|set\(|\.\.\.|(True|False|None)$", output)
    return clip(output, _VALUE_LENGTH) if is_bare else f'"{clip(output, _VALUE_LENGTH)}"'


def _wrong_value(actual: str, expected: str, *, varies: bool) -> str:
    masked = actual if re.search("[0-9a-f]{10}", expected) else _without_addresses(actual)
    if masked == "ADDRESS":
        got = "an address"
    elif re.fullmatch("<.* object at ADDRESS>", masked):
        got = "the default repr"
    elif varies and masked == actual:
        got = "garbage"
    else:
        if clip(masked, _VALUE_LENGTH) == clip(expected, _VALUE_LENGTH):
            start = max(0, sum(takewhile(bool, map(eq, masked, expected))) - _SHARED_LENGTH)
            masked, expected = "..." + masked[start:], "..." + expected[start:]
        got = _as_a_value(masked) if masked else "nothing"
    return f"{got}, not {_as_a_value(expected)}"


def describe(divergence: Divergence) -> str:
    """In full, where a title has to clip."""
    if divergence.kind == "wrong-output":
        printed, wanted = (
            clip(each, _LINE_LENGTH) for each in (divergence.actual, divergence.expected)
        )
        return f"wrong-output: '{printed}', not '{wanted}'"
    return ": ".join(filter(None, [divergence.kind, divergence.message]))


def symptom(divergence: Divergence, wanted: list[str], got: list[str], *, varies: bool) -> str:
    """The verb of a title. `varies`: whether another run printed something else."""
    if divergence.kind == "wrong-output":
        if wanted != got and sorted(wanted) == sorted(got):
            return "prints its lines in the wrong order"
        if len(got) > len(wanted) and {*got} == {*wanted}:
            return "prints a line more than once"
        if len(got) > len(wanted) == divergence.output_line:
            return "prints an extra line"
        if divergence.actual == divergence.expected:
            return "prints a line too many or too few"
        return f"prints {_wrong_value(divergence.actual, divergence.expected, varies=varies)}"
    if divergence.message == _SEGFAULT:
        return "segfaults" if divergence.kind == "crash" else "segfaults the compiler"
    return {
        "crash": "crashes",
        "memory": "misuses memory",
        "reject": "is refused",
        "hang": "prints without end" if divergence.message else "never ends",
        "compiler-crash": "crashes the compiler",
    }[divergence.kind]


def diagnostic(divergence: Divergence) -> str:
    """What ends a title: the target's own words, without the advice that may follow them."""
    if divergence.kind == "hang" or divergence.message == _SEGFAULT:
        return ""
    message = re.split(r" [-\u2014] ", divergence.message.removeprefix("Nil Python: "))[0]
    return clip(_without_addresses(message.removesuffix(", but got:")), _MESSAGE_LENGTH)
