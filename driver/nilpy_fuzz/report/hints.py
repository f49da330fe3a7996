"""What tracing a repro showed, as words and as JSON. It is a hint, and is worded as one."""

from nilpy_fuzz.explain.suspects import MAX_SUSPECTS, Inside, Suspect
from nilpy_fuzz.ledger.finding import Finding

SUSPECTS_HEADING = "Where to look (a hint: code that this repro reaches and few other programs do)"


def likeliest(inside: Inside) -> tuple[Suspect, ...]:
    return inside.suspects[:MAX_SUSPECTS]


def place_of(suspect: Suspect) -> str:
    """`file:line`, as far as that is known."""
    return f"{suspect.file}:{suspect.line}" if suspect.file and suspect.line else suspect.file


def describe_suspect(suspect: Suspect) -> str:
    return f"{suspect.procedure} ({place_of(suspect)})" if suspect.file else suspect.procedure


def describe_ending(finding: Finding) -> str:
    """Where it crashed or raised its error, if that is known."""
    if not finding.inside.died_in:
        return ""
    words = {"reject": "The compiler refused it in", "compiler-crash": "The compiler died in"}
    start = words.get(finding.kind, "The program stopped in")
    return f"{start} {describe_suspect(finding.inside.died_in)}"


def _suspect_as_json(suspect: Suspect) -> dict[str, object]:
    place = {"file": suspect.file, "line": suspect.line}
    return {"procedure": suspect.procedure} | {key: each for key, each in place.items() if each}


def hints_as_json(inside: Inside) -> dict[str, object]:
    return {
        "suspects": [*map(_suspect_as_json, likeliest(inside))],
        "died_in": inside.died_in and _suspect_as_json(inside.died_in),
    }
