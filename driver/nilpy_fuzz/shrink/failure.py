"""Whether an edited program still has the same failure."""

import ast
import re
from collections.abc import Iterable

from nilpy_fuzz.execution.outcome import Divergence, Trial, generalise
from nilpy_fuzz.source.names import bindings, identifiers
from nilpy_fuzz.source.program import FUNCTIONS, Program, parse
from nilpy_fuzz.source.subject import Subject


def _words(text: str) -> set[str]:
    return {*re.findall(r"\w+", text)}


def _programs(*subjects: Subject) -> list[Program]:
    return [
        subject.program if path == subject.path else parse(text)
        for subject in subjects
        for path, text in subject.files.texts.items()
    ]


def _own_names(programs: Iterable[Program]) -> set[str]:
    return {
        each.name for program in programs for each in bindings(program) if each.role != "import"
    }


def _strings(programs: Iterable[Program]) -> set[str]:
    values = (getattr(node, "value", None) for program in programs for node in program.nodes)
    return {value for value in values if isinstance(value, str) and value[1:]}


def _wording(message: str, own_names: set[str], strings: set[str]) -> str:
    """The message without what the program put into it."""
    for text in sorted((each for each in strings if each in message), key=len, reverse=True):
        message = message.replace(text, "_")
    return generalise(
        re.sub(r"\w+", lambda word: "_" if word[0] in own_names else word[0], message)
    )


def is_worded_alike(first: str, second: str, subjects: Iterable[Subject]) -> bool:
    """Whether two messages differ only in the names and strings of these programs."""
    programs = _programs(*subjects)
    own_names, strings = _own_names(programs), _strings(programs)
    return _wording(first, own_names, strings) == _wording(second, own_names, strings)


def names_in_message(subject: Subject, divergence: Divergence) -> set[str]:
    """The program's identifiers that a diagnostic or an exception speaks of."""
    spelt: set[str] = set()
    for program in _programs(subject):
        spelt |= identifiers(program)
        for each in program.statements:
            if isinstance(each, ast.Import | ast.ImportFrom):
                spelt |= _words(program.text(each)) - {"from", "import", "as"}
    return _words(divergence.message) & spelt


def is_same_failure(before: Trial, after: Trial, *, was_renamed: bool = False) -> bool:
    """The same kind and, where there is a message, the same words about the same names."""
    old, new = before.divergence, after.divergence
    if not old or not new or old.kind != new.kind:
        return False
    if old.message == new.message or old.kind == "hang":
        return True
    programs = _programs(before.subject, after.subject)
    own_names, strings = _own_names(programs), _strings(programs)
    if _wording(old.message, own_names, strings) != _wording(new.message, own_names, strings):
        return False
    about = names_in_message(before.subject, old)
    if was_renamed:
        about -= own_names
    return about <= _words(new.message)


def wrong_words(divergence: Divergence) -> set[str]:
    """What CPython printed on the first wrong line, and the target did not."""
    wanted, got = (
        {*re.findall(r"[\w.-]+", each)} for each in (divergence.expected, divergence.actual)
    )
    return wanted - got if divergence.kind == "wrong-output" else set()


def statements_to_blame(subject: Subject, divergence: Divergence) -> list[ast.stmt]:
    """The statements that a divergence points at, the likeliest first."""
    program = subject.program
    if divergence.is_at_compile_time:
        # An error raised while a function is lowered names the line after that function.
        before = [each for each in program.statements if (each.end_lineno or 0) < divergence.line]
        earlier = [each for each in before if isinstance(each, FUNCTIONS)][-1:]
        here = program.statement_at(divergence.line)
        return [here, *earlier] if here else list(earlier)
    lines = subject.printed_by[divergence.output_line : divergence.output_line + 1]
    return [found for line in lines if (found := program.statement_at(line))]
