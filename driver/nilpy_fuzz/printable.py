"""Makes program and compiler text safe to show."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Shows the characters that would steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def clip(text: str, length: int) -> str:
    """Fit to stand in a title, whose backticks mark code."""
    text = printable(text).replace("`", "'")
    return text if len(text) <= length else text[: length - 3] + "..."
