"""Puts a trigger and its symptom into plain words, and into an id."""

import ast
import re
from collections.abc import Iterable

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.printable import printable
from nilpy_fuzz.triage.case import digest
from nilpy_fuzz.triage.families import BINARY, COMPARISONS, ITERATORS
from nilpy_fuzz.triage.learn import oddities, prominence
from nilpy_fuzz.triage.scoping import FRESH, UNTYPED_ROUTES
from nilpy_fuzz.triage.sites import Site, Sites
from nilpy_fuzz.triage.trigger import Pattern, Trigger

_SYMBOL_NAMES = dict([*BINARY.values(), *COMPARISONS.values()])
_NOUNS = {
    "call": "a call",
    "method-call": "a method call",
    "field": "reading a field",
    "field-store": "setting a field",
    "index": "indexing",
    "index-store": "setting an element",
    "index-delete": "deleting an element",
    "slice": "slicing",
    "slice-store": "assigning to a slice",
    "assign": "an assignment",
    "if-else": "a conditional expression",
    "neg": "unary `-`",
    "pos": "unary `+`",
    "invert": "`~`",
    "def": "a def",
    "class": "a class",
    "lambda": "a lambda",
    "literal": "a literal",
    "module": "a module as a value",
    "name": "a name",
    "f-string-field": "an f-string field",
    **{kind: f"a {kind}" for kind in ("list", "tuple", "set", "dict")},
    **{f"{kind}-comprehension": f"a {kind} comprehension" for kind in ("list", "set", "dict")},
    "generator-expression": "a generator expression",
}
_PREPOSITIONS = {
    **dict.fromkeys(
        (
            "call",
            "assign",
            "return",
            "yield",
            "print()",
            "f-string-field",
            "field",
            "field-store",
            "raise",
        ),
        "of",
    ),
    **dict.fromkeys(("index", "slice"), ""),
    **dict.fromkeys(("list", "tuple", "set"), "made from"),
    "class": "from",
    "lambda": "that gives",
    "for": "over",
}
_MARKS = {
    "keywords": "with keywords",
    "star": "with `*`",
    "double-star": "with `**`",
    "defaults": "with a default",
    "varargs": "with `*args`",
    "kwargs": "with `**kwargs`",
    "keyword-only": "with a keyword-only parameter",
    "one-line": "on one line",
    "chained": "in a chain",
    "else": "with `else`",
    "finally": "with `finally`",
    "step": "with a step",
    "several": "of several",
    "overrides": "that overrides",
    "twin": "that differs from another only in case",
    "builtin": "that shadows a builtin",
    "non-ascii": "that is not ASCII",
    "retypes": "to another type than before",
    "alias": "that makes an alias",
    "bare": "without parentheses",
    "bracketed": "with its target in brackets",
    "changes": "that its body changes",
    "stale": "whose variable is set later",
    "wide-default": "past 32 bits",
    "misfit": "of the wrong length",
}
_VALUED_MARKS = {
    "target": "to a {}",
    "into": "into a {}",
    "namesake": "named like a global {}",
    "rebinds": "that rebinds a {}",
    "shadows": "that shadows a {}",
    "decorator": "with `@{}`",
    "conversion": "with `!{}`",
    "spelling": "spelt with {}",
    "filters": "with {} `if`",
    "annotation": "annotated `{}`",
}
_TOLD_ROUTES = "call field property conditional closure typed-parameter typed-call".split()
_MAKERS = ("call", "untyped-call", "field", FRESH + "field", "property")
_SETTINGS = {
    "module": "at module level",
    "block": "in a module-level block",
    "lambda": "in a lambda",
    "nested": "in a nested def",
    "def": "in a def",
    "method": "in a method",
}


def _first(site: Site, key: str) -> str:
    return min(site.facts.get(key, ("",)))


def _unpacks(site: Site) -> bool:
    return site.op == "assign" and "tuple" in site.facts.get("target", ())


def _unpacks_a_function(site: Site) -> bool:
    return _unpacks(site) and "function" in site.facts.get("a.holds", ())


def _noun(op: str) -> str:
    return _NOUNS.get(op, f"`{op.replace('not-', 'not ').replace('is-', 'is ')}`")


def _operand(site: Site, pattern: Pattern, letter: str) -> str:
    keys = {each.key: each for each in pattern.conditions}
    said = [key for key in keys if key.partition(".")[0] == letter]
    route = _first(site, f"{letter}.route")
    names_its_maker = f"{letter}.op" in keys and letter in site.facts and route in _MAKERS
    is_link = said == [f"{letter}.op"] and site.op != "return" and not names_its_maker
    if not said or is_link or site.op == "literal" or _first(site, letter) == "module":
        return ""
    words = [_first(site, letter).replace("none", "None").replace("-", " ") or "a value"]
    if letter in keys and not keys[letter].negated and keys[letter].values >= ITERATORS:
        words = ["any iterator"]
    value = keys.get(f"{letter}.value")
    if value and not value.negated and "plain" not in value.values:
        boundary = min(value.values & {*site.facts.get(f"{letter}.value", ())}, default="")
        words.insert(0, boundary.replace("single", "length-1"))
    if f"{letter}.route" in keys or said == [f"{letter}.op"] or names_its_maker:
        wanted = keys.get(f"{letter}.route")
        if wanted and wanted.negated and route.removeprefix(FRESH) not in wanted.values:
            route = route.removeprefix(FRESH)
        if route.startswith(FRESH):
            words.append(f"from a new object's {route.rpartition('-')[2]}")
        elif route in UNTYPED_ROUTES - {"property"}:
            words.insert(0, "untyped")
        elif route in _TOLD_ROUTES:
            words.append(f"from a {route.replace('-', ' ')}")
    words.append("in parentheses" * (f"{letter}.parens" in oddities(pattern)))
    return " ".join(filter(None, words))


def _phrase(site: Site, pattern: Pattern) -> str:
    name = _first(site, "name") or (_first(site, "spelt") if site.op == "name" else "")
    others = sorted(pattern.ops - {site.op})
    if site.op == "def" and any(each.key == "ends" for each in pattern.conditions) and not name:
        words = [f"a def that ends in `{_first(site, 'ends')}`"]
    elif site.op == "def" and not name and _first(site, "scope") == "def" and not site.marks:
        return "a nested def"
    elif site.op == "class" and _first(site, "a") == "class" and not _first(site, "decorator"):
        return "a subclass"
    elif _unpacks_a_function(site):
        return "unpacking a function from a tuple"
    elif name and site.op == "def":
        words = [f"`{name}`"]
    elif _first(site, "a") == "module" and isinstance(site.operands[0], ast.Name):
        words = [f"`{site.operands[0].id}{site.op}`"]
    elif site.op == "literal" and "big-negative" in site.marks:
        words = ["a negative literal of 64 bits or more"]
    elif site.op == "literal":
        words = [f"a {_first(site, 'a')} literal"]
    elif _unpacks(site):
        words = ["unpacking"]
    elif site.op == "builtin":
        words = [f"`{name}` as a value"]
    elif site.op == "name":
        words = [f"a {_first(site, 'role').replace('-', ' ')} named `{name}`"]
    elif site.op == "except" and "catches" in site.facts:
        words = [f"`except {_first(site, 'catches')}`".replace(" own`", "` of a user class")]
    else:
        words = [" or ".join(map(_noun, [site.op, *others[: len(others) == 1]]))]
    words += ["and its kin"] * (len(others) > 1)
    is_self_explaining = bool(oddities(pattern) & {"stale", "wide-default"})
    if not is_self_explaining and (
        operands := [text for letter in "abc" if (text := _operand(site, pattern, letter))]
    ):
        preposition = "a" if _unpacks(site) else _PREPOSITIONS.get(site.op, "on")
        if site.op == "call" and _operand(site, pattern, "a") and len(operands) > 1:
            operands[:2] = [" given ".join(operands[:2])]
        words.append(f"{preposition} {' and '.join(operands)}".strip())
    conditions = {each.key: each for each in pattern.conditions if each.key in site.facts}
    for key in conditions:
        if key == "keywords" and _first(site, key) != "yes":
            words.append(f"with `{_first(site, key)}=`")
        elif key == "either.value":
            words.append(f"with one {min(conditions[key].values)}")
        elif key == "either.route":
            words.append("with one untyped" * (_first(site, key) in UNTYPED_ROUTES))
        elif key == "spec" and (spec := getattr(site.node, "format_spec", None)):
            words.append(f"with `:{_clip(ast.unparse(spec)[2:-1], 24)}`")
        elif key == "target" and _first(site, key) == "name":
            continue
        elif key == "scope":
            words.append(_SETTINGS.get(_first(site, key), ""))
        elif key in site.marks and not (key == "target" and _unpacks(site)):
            words.append(_MARKS.get(key) or _VALUED_MARKS.get(key, "").format(_first(site, key)))
    return " ".join(filter(None, words))


def _clip(text: str, length: int) -> str:
    text = printable(text).replace("`", "'")
    return text if len(text) <= length else text[: length - 3] + "..."


def _symptom(divergence: Divergence, wanted: list[str], got: list[str]) -> str:
    message = _clip(divergence.message.removeprefix("Nil Python: "), 60)
    if divergence.kind == "wrong-output":
        if wanted != got and sorted(wanted) == sorted(got):
            return "prints its lines in the wrong order"
        if len(got) > len(wanted) and {*got} == {*wanted}:
            return "prints a line more than once"
        if not divergence.expected:
            return f"prints an extra {_clip(divergence.actual, 24) or 'line'}"
        actual, expected = (
            _clip(each, 24) or "nothing" for each in (divergence.actual, divergence.expected)
        )
        return f"prints {actual}, not {expected}"
    return {
        "crash": f"crashes: {message}",
        "reject": f"is refused: {message}",
        "hang": "never ends",
        "compiler-crash": f"crashes the compiler: {message}",
    }[divergence.kind]


def _is_linked(pattern: Pattern) -> bool:
    return any(each.key == "a.op" for each in pattern.conditions)


def _leading(trigger: Trigger, sites: Sites) -> Iterable[tuple[Site, Pattern]]:
    found = [
        (site, pattern) for pattern in trigger.patterns for site in [*pattern.find(sites)][-1:]
    ]
    telling = [pair for pair in found if prominence(pair[1]) or _unpacks(pair[0])]
    if any(_unpacks_a_function(site) for site, _ in telling):
        # What the function does is only how the repro shows that it was called.
        telling = [pair for pair in telling if pair[0].op != "def" or pair[0].marks]
    if telling and all(site.op == "except" for site, _ in telling):
        telling[:0] = [pair for pair in found if pair[0].op == "raise"]
    if telling and oddities(telling[0][1]):
        return telling[:1]
    # What a special method returns is only how the repro shows that it was called.
    if any(
        site.op == "def" and _first(site, "name") not in ("", "__init__") for site, _ in telling
    ):
        telling = [pair for pair in telling if pair[0].op != "return"]
    telling.sort(
        key=lambda pair: (
            pair[0].op in ("return", "call") and not pair[0].marks and not _is_linked(pair[1])
        )
    )
    # Where a value is taken says more than what went into making it.
    telling[1:] = sorted(
        telling[1:], key=lambda pair: not (pair[0].op == "if" and _is_linked(pair[1]))
    )
    return (telling or sorted(found, key=lambda pair: not pair[1].conditions))[:2]


def title(
    trigger: Trigger, sites: Sites, divergence: Divergence, expected: str, actual: str
) -> str:
    symptom = _symptom(divergence, expected.splitlines(), actual.splitlines())
    phrases = dict.fromkeys(_phrase(*pair) for pair in _leading(trigger, sites))
    text = re.sub(r"\ba (?=[aeio]|un)", "an ", ", with ".join(phrases) or "a program")
    return f"{text[0].upper()}{text[1:]}{',' * (len(phrases) > 1)} {symptom}"


def make_id(trigger: Trigger, sites: Sites, divergence: Divergence, repro: str) -> str:
    words = []
    for site, pattern in list(_leading(trigger, sites))[:1]:
        has_type = any(each.key == "a" for each in pattern.conditions)
        symbol = _SYMBOL_NAMES.get(site.op) or _SYMBOL_NAMES.get(site.op.removesuffix("="), site.op)
        words += [_first(site, "a") * has_type, _first(site, "name") or symbol]
    slug = "-".join(re.findall(r"[a-z0-9]+", " ".join(words).lower()))[:28].strip("-")
    return "-".join(filter(None, [divergence.kind, slug, digest(repro)[:4]]))
