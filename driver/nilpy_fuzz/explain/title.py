"""Puts a trigger and its symptom into a title, and into an id."""

import re
from itertools import permutations

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.explain.learn import oddities, prominence
from nilpy_fuzz.explain.phrases import phrase, taking, unpacks, unpacks_a_function
from nilpy_fuzz.explain.symptom import symptom
from nilpy_fuzz.explain.trigger import Pattern, Trigger
from nilpy_fuzz.source.sites.operators import BINARY, COMPARISONS
from nilpy_fuzz.source.sites.reader import Site, Sites

_SYMBOL_NAMES = dict([*BINARY.values(), *COMPARISONS.values()])
_Part = tuple[Site, Pattern]
_NO_RESULT = frozenset({"builtin", "literal", "lambda", "call", "method-call"})
# A plain `return` or assignment is how a repro shows the fault, not where it lies.
_ONLY_SHOWS = re.compile(r"(`return`|an assignment)( of (untyped )?\w+)?( to a field)?")


def _takes(taker: _Part, maker: _Part) -> bool:
    """Whether all that matters of one operation is that its operand is the other's result."""
    (site, pattern), (made, _) = taker, maker
    is_plain = {each.key.partition(".")[0] for each in pattern.conditions} <= {"a", "b", "returns"}
    is_operand = made.node in site.operands[:1] and made.op not in _NO_RESULT
    return is_plain and is_operand and _is_linked(pattern)


def _is_linked(pattern: Pattern) -> bool:
    return any(each.key == "a.op" for each in pattern.conditions)


def _leading(trigger: Trigger, sites: Sites) -> list[_Part]:
    found = [
        (site, pattern) for pattern in trigger.patterns for site in [*pattern.find(sites)][-1:]
    ]
    telling = [pair for pair in found if prominence(pair[1]) or unpacks(pair[0])]
    if any(unpacks_a_function(site) for site, _ in telling):
        # What the function does is only how the repro shows that it was called.
        telling = [pair for pair in telling if pair[0].op != "def" or pair[0].marks]
    if telling and all(site.op == "except" for site, _ in telling):
        telling[:0] = [pair for pair in found if pair[0].op == "raise"]
    if telling and oddities(telling[0][1]):
        return telling[:1]
    # What a special method returns is only how the repro shows that it was called.
    if any(site.op == "def" and site.fact("name") not in ("", "__init__") for site, _ in telling):
        telling = [pair for pair in telling if pair[0].op != "return"]
    telling.sort(
        key=lambda pair: (
            pair[0].op != "name",
            pair[0].op in ("return", "call") and not pair[0].marks and not _is_linked(pair[1]),
        )
    )
    # Where a value is taken says more than what went into making it.
    telling[1:] = sorted(
        telling[1:], key=lambda pair: not (pair[0].op == "if" and _is_linked(pair[1]))
    )
    leading = (telling or sorted(found, key=lambda pair: not pair[1].conditions))[:2]
    # A repro returns a result only if printing it on the spot would have worked.
    returned = [each for each in found if each[0].op == "return" and _takes(each, leading[0])]
    return [leading[0], returned[0]] if returned else leading


def _subject(parts: list[_Part]) -> list[str]:
    for taker, maker in permutations(parts, 2):
        if _takes(taker, maker):
            return [taking(taker[0], phrase(*maker))]
    first, *rest = [phrase(*each) for each in parts] or ["a program"]
    return [first, *(each for each in rest if each != first and not _ONLY_SHOWS.fullmatch(each))]


def title(
    trigger: Trigger, sites: Sites, divergence: Divergence, expected: str, actual: str
) -> str:
    phrases = _subject(_leading(trigger, sites))
    text = re.sub(r"\ba (?=[aeio]|un)", "an ", ", with ".join(phrases))
    ending = symptom(divergence, expected.splitlines(), actual.splitlines())
    return f"{text[0].upper()}{text[1:]}{',' if phrases[1:] else ''} {ending}"


def make_id(trigger: Trigger, sites: Sites, divergence: Divergence, repro_hash: str) -> str:
    words = []
    for site, pattern in _leading(trigger, sites)[:1]:
        has_type = any(each.key == "a" for each in pattern.conditions)
        symbol = _SYMBOL_NAMES.get(site.op) or _SYMBOL_NAMES.get(site.op.removesuffix("="), site.op)
        words += [site.fact("a") if has_type else "", site.fact("name") or symbol]
    slug = "-".join(re.findall(r"[a-z0-9]+", " ".join(words).lower()))[:28].strip("-")
    return "-".join(filter(None, [divergence.kind, slug, repro_hash[:4]]))
