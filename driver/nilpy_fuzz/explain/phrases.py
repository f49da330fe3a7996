"""Puts one pattern of a trigger into plain words."""

import ast

from nilpy_fuzz.explain.learn import oddities
from nilpy_fuzz.explain.trigger import Pattern
from nilpy_fuzz.printable import clip
from nilpy_fuzz.source.edits import unparse
from nilpy_fuzz.source.scopes import FRESH, UNTYPED_ROUTES
from nilpy_fuzz.source.sites.operators import ITERATORS
from nilpy_fuzz.source.sites.reader import Site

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
    "with": "a `with` statement",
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
    "off-chain": "that is not the first base",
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
_CHARACTERS = frozenset({"space", "underscore", "capital", "digit", "quote"})
_TOLD_ROUTES = "call field property conditional closure global typed-parameter typed-call".split()
_MAKERS = ("call", "untyped-call", "field", FRESH + "field", "property")
_SETTINGS = {
    "module": "at module level",
    "block": "in a module-level block",
    "lambda": "in a lambda",
    "nested": "in a nested def",
    "def": "in a def",
    "method": "in a method",
}


def unpacks(site: Site) -> bool:
    return site.op == "assign" and "tuple" in site.facts.get("target", ())


def unpacks_a_function(site: Site) -> bool:
    return unpacks(site) and "function" in site.facts.get("a.holds", ())


def _noun(op: str) -> str:
    return _NOUNS.get(op, f"`{op.replace('not-', 'not ').replace('is-', 'is ')}`")


def taking(taker: Site, made: str) -> str:
    """An operation on what another one made."""
    if taker.op == "return":
        return f"returning the result of {made}"
    return " ".join(
        filter(None, [_noun(taker.op), _PREPOSITIONS.get(taker.op, "on"), "the result of", made])
    )


def _operand(site: Site, pattern: Pattern, letter: str) -> str:
    keys = {each.key: each for each in pattern.conditions}
    said = [key for key in keys if key.partition(".")[0] == letter]
    route = site.fact(f"{letter}.route")
    names_its_maker = f"{letter}.op" in keys and letter in site.facts and route in _MAKERS
    is_link = said == [f"{letter}.op"] and site.op != "return" and not names_its_maker
    if not said or is_link or site.op == "literal" or site.fact(letter) == "module":
        return ""
    words = [site.fact(letter).replace("none", "None").replace("-", " ") or "a value"]
    if letter in keys and not keys[letter].negated and keys[letter].values >= ITERATORS:
        words = ["any iterator"]
    value = keys.get(f"{letter}.value")
    if value and not value.negated and "plain" not in value.values:
        boundary = min(value.values & {*site.facts.get(f"{letter}.value", ())}, default="")
        if boundary in _CHARACTERS:
            words.append(f"that has a {boundary}")
        else:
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


def phrase(site: Site, pattern: Pattern) -> str:
    name = site.fact("name") or (site.fact("spelt") if site.op == "name" else "")
    others = sorted(pattern.ops - {site.op})
    if site.op == "def" and any(each.key == "ends" for each in pattern.conditions) and not name:
        words = [f"a def that ends in `{site.fact('ends')}`"]
    elif site.op == "def" and not name and site.fact("scope") == "def" and not site.marks:
        return "a nested def"
    elif site.op == "def" and not name and site.fact("scope") == "class":
        words = ["a method"]
    elif site.op == "class" and site.fact("a") == "class" and not site.fact("decorator"):
        return "a subclass" if site.fact("bases") == "1" else "a class with several bases"
    elif site.op == "del" and "several" in site.marks:
        return "`del` of several targets"
    elif unpacks_a_function(site):
        return "unpacking a function from a tuple"
    elif name and site.op == "def":
        words = [f"`{name}`"]
    elif site.fact("a") == "module" and isinstance(site.operands[0], ast.Name):
        words = [f"`{site.operands[0].id}{site.op}`"]
    elif site.op == "literal" and "big-negative" in site.marks:
        words = ["a negative literal of 64 bits or more"]
    elif site.op == "literal":
        words = [f"a {site.fact('a')} literal"]
    elif unpacks(site):
        words = ["unpacking"]
    elif site.op == "builtin":
        words = [f"`{name}` as a value"]
    elif site.op == "name":
        words = [f"a {site.fact('role').replace('-', ' ')} named `{name}`"]
    elif site.op == "except" and "catches" in site.facts:
        words = [f"`except {site.fact('catches')}`".replace(" own`", "` of a user class")]
    else:
        words = [" or ".join(map(_noun, [site.op, *others[: len(others) == 1]]))]
    words += ["and its kin"] * (len(others) > 1)
    is_self_explaining = bool(oddities(pattern) & {"stale", "wide-default"})
    if not is_self_explaining and (
        operands := [text for letter in "abc" if (text := _operand(site, pattern, letter))]
    ):
        preposition = "a" if unpacks(site) else _PREPOSITIONS.get(site.op, "on")
        if site.op == "call" and _operand(site, pattern, "a") and len(operands) > 1:
            operands[:2] = [" given ".join(operands[:2])]
        words.append(f"{preposition} {' and '.join(operands)}".strip())
    conditions = {each.key: each for each in pattern.conditions if each.key in site.facts}
    for key in conditions:
        if key == "keywords" and site.fact(key) != "yes":
            words.append(f"with `{site.fact(key)}=`")
        elif key == "either.value":
            words.append(f"with one {min(conditions[key].values)}")
        elif key == "either.route":
            words.append("with one untyped" * (site.fact(key) in UNTYPED_ROUTES))
        elif key == "spec" and (spec := getattr(site.node, "format_spec", None)):
            words.append(f"with `:{clip((unparse(spec) or '')[2:-1], 24)}`")
        elif key == "target" and site.fact(key) == "name":
            continue
        elif key == "scope":
            words.append(_SETTINGS.get(site.fact(key), ""))
        elif key in site.marks and not (key == "target" and unpacks(site)):
            words.append(_MARKS.get(key) or _VALUED_MARKS.get(key, "").format(site.fact(key)))
    for at in [at for at, each in enumerate(words) if each.startswith("with ")][1:]:
        words[at] = "and" + words[at].removeprefix("with")
    return " ".join(filter(None, words))
