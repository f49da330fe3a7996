"""How pxx names and lays out a ticket and its regression test."""

import json
import re
import shlex
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from nilpy_fuzz.printable import printable

_PRIORITY = {
    "wrong-output": 60,
    "crash": 55,
    "hang": 55,
    "memory": 50,
    "compiler-crash": 45,
    "reject": 35,
}
_USUAL_PRIORITY = 50
_SLUG_LENGTH, _TEST_NAME_LENGTH = 80, 50
_COMMENT_WIDTH = 78
_HANG_SECONDS, _COMPILER_HANG_SECONDS = 10, 120
_OPERATORS = {
    "**": "power", "//": "floordiv", "<<": "shifted left", ">>": "shifted right",
    "<=": "at most", ">=": "at least", "==": "equals", "!=": "differs from", "->": "returning",
    "+": "plus", "-": "minus", "*": "times", "/": "divided by", "%": "mod", "<": "less than",
    ">": "greater than", "&": "bitand", "|": "bitor", "^": "xor", "~": "invert", "=": "assign",
}  # fmt: skip
_OPERATOR = "|".join(map(re.escape, _OPERATORS))
_CODE_IN_WORDS = (
    (r"(?<![\w)\]])\[\]", " empty list "),
    (r"(?<![\w)\]])\(\)", " empty tuple "),
    (r"\{\}", " empty dict "),
    (r"""(?<![\w"'])(""|'')(?!["'])""", " empty str "),
    (r"(^|[(\[,] ?)\*\*", r"\1 double star "),
    (r"(^|[(\[,] ?)\*", r"\1 star "),
    (r"(?<=\de)\+", ""),
)
_LOOSE_ENDS = re.compile(r"(-(a|an|the|and|or|of|in|on|to|with|from|that|is|not|as|by|for))+$")


def _in_words(code: str) -> str:
    for pattern, words in _CODE_IN_WORDS:
        code = re.sub(pattern, words, code)
    return re.sub(_OPERATOR, lambda found: f" {_OPERATORS[found[0]]} ", code)


def _cut(slug: str, length: int) -> str:
    if len(slug) <= length:
        return slug
    return _LOOSE_ENDS.sub("", slug[: length + 1].rpartition("-")[0] or slug[:length])


def sentence(title: str) -> str:
    """`-1 // 2` prints 0, not -1  ->  minus-1-floordiv-2-prints-0-not-minus-1"""
    parts = title.split("`")
    text = " ".join(_in_words(part) if at % 2 else part for at, part in enumerate(parts))
    for pattern, words in _CODE_IN_WORDS[:4]:
        text = re.sub(pattern, words, text)
    text = re.sub(r"(?<!\w)-(?=\d)", " minus ", re.sub(r"(?<=\d)\.(?=\d)", " point ", text))
    text = unicodedata.normalize("NFKD", re.sub(r"(?<=\w)'(?=[st]\b)", "", text))
    text = text.encode("ascii", "ignore").decode().lower()
    return _cut("-".join(re.findall("[a-z0-9]+", text)), _SLUG_LENGTH)


@dataclass(frozen=True)
class Names:
    ticket: str
    test: str


def names_for(title: str, finding: str, lane: str, other_titles: Collection[str] = ()) -> Names:
    """Where another title gives the same name, the end of the finding's id tells them apart."""
    others = [*map(sentence, other_titles)]

    def distinct(length: int) -> str:
        slug = _cut(sentence(title), length)
        if any(slug == _cut(each, length) for each in others):
            return f"{slug}-{finding.rpartition('-')[2]}" if slug else finding
        return slug or finding

    test = distinct(_TEST_NAME_LENGTH).replace("-", "_")
    return Names(f"bug-{lane.lower()}-{distinct(_SLUG_LENGTH)}", f"test_nilpy_{test}")


def front_matter(title: str, kind: str, lane: str) -> str:
    summary = json.dumps(" ".join(printable(title).split()), ensure_ascii=False)
    priority = _PRIORITY.get(kind, _USUAL_PRIORITY)
    return (
        f"---\ntrack: {lane}\nprio: {priority}\ntype: bug\nblocked-by: []\nsummary: {summary}\n---"
    )


def comment(text: str) -> str:
    lines = textwrap.wrap(
        " ".join(printable(text).split()),
        _COMMENT_WIDTH,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "".join(f"# {line}\n" for line in lines)


def header_comment(ticket: str, title: str) -> str:
    """The title is kept off the first two lines, where it could be read as a coding line."""
    return f"# {ticket}\n#\n{comment(title)}#\n# The expected output is CPython's.\n"


def makefile_lines(path: str, flags: Sequence[str], kinds: Collection[str]) -> str:
    """`path` is the test's, without a suffix. `kinds` are the ways in which it fails."""
    program = f"$(TESTTMP)/{path.rpartition('/')[2]}26"
    build = " ".join(["./$(COMPILER)", *map(shlex.quote, flags), f"{path}.npy", program])
    if "compiler-crash" in kinds:
        build = f"timeout {_COMPILER_HANG_SECONDS} {build}"
    run = f"timeout {_HANG_SECONDS} {program}" if "hang" in kinds else program
    if "memory" in kinds:
        run += " 2>&1"  # The debug heap reports on stderr.
    # A pipe would lose the exit code of a program that fails after its last line of output.
    if "crash" in kinds or "hang" in kinds:
        run = f'({run} || echo "exit code $$?")'
    return f"\t{build}\n\t{run} | diff -u {path}.expected -\n"
