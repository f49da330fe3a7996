"""Makes program and compiler text safe to show."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _spell(found: re.Match[str]) -> str:
    if "\udc80" <= found[0] <= "\udcff":
        return f"<0x{ord(found[0]) - 0xDC00:x}>"
    return ascii(found[0])[1:-1]


def printable(text: str) -> str:
    """Shows the characters that would steer a terminal, and the bytes that are not UTF-8."""
    return _CONTROL.sub(_spell, text)


def clip(text: str, length: int) -> str:
    """Fit to stand in a title, whose backticks mark code."""
    text = printable(text).replace("`", "'")
    return text if len(text) <= length else text[: length - 3] + "..."
