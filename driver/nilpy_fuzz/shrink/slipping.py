"""Keeps a shrink from slipping to another cause."""

import ast
from weakref import WeakKeyDictionary

from nilpy_fuzz.shrink.unusual_forms import unusual_forms
from nilpy_fuzz.source.program import Program
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject

_FREE_OPS = frozenset({"index", "def", "class", "return", "call", "method-call", "name", "assign"})
_BEHAVIOURS: WeakKeyDictionary[Subject, frozenset[tuple[str, ...]]] = WeakKeyDictionary()


def behaviours(subject: Subject) -> frozenset[tuple[str, ...]]:
    """The operations that a program does, by operand type. A shrink may drop them, never add.

    Something new is how a shrink slips to another bug: cut a body down to `pass`, and the function
    returns None, which it never did before.
    """
    if subject not in _BEHAVIOURS:
        _BEHAVIOURS[subject] = frozenset(_read_behaviours(subject))
    return _BEHAVIOURS[subject]


def broken_annotations(subject: Subject) -> set[str]:
    """A compiler that trusts annotations goes wrong on each of these, whatever else it does."""
    sites = sites_of(subject).all
    return {key for key in ("inexact", "overflows") if any(key in each.facts for each in sites)}


def _read_behaviours(subject: Subject) -> set[tuple[str, ...]]:
    found: set[tuple[str, ...]] = {("catches", error) for error in subject.caught}
    found.update(("breaks an annotation", each) for each in broken_annotations(subject))
    decorated = {
        (node.name, bool(node.decorator_list))
        for node in subject.program.statements
        if isinstance(node, ast.FunctionDef)
    }
    if len(decorated) > len({name for name, _ in decorated}):
        found.add(("gives a method and a property one name",))
    for site in sites_of(subject).all:
        facts = site.facts
        if "use" in facts:
            found.update(
                (site.op, "gives", kind) for kind in {"none", "method"} & {*facts.get("type", ())}
            )
        if not site.is_plumbing and site.op not in _FREE_OPS:
            found.add((site.op, "ran" if "type" in facts or "a" in facts else "did not run"))
            found.update((site.op, key, kind) for key in "ab" for kind in facts.get(key, ()))
        if site.op == "print()" and (shown := site.operands[:1]) and shown[0]:
            seen = subject.seen(shown[0])
            if seen and (None in seen.literals or "set" in seen.types | seen.holds):
                found.update(("prints", kind) for kind in seen.types)
    return found


def does_something_new(old: Subject, new: Subject) -> bool:
    allowed = behaviours(old)
    # `x = x + 1` does what `x += 1` did.
    return not behaviours(new) <= allowed | {(op.rstrip("="), *rest) for op, *rest in allowed}


def writes_something_new(old: Program, new: Program) -> bool:
    """A test of the text alone, so it can come before CPython runs the candidate."""
    try:
        return not unusual_forms(new) <= unusual_forms(old)
    except SyntaxError:
        return True
