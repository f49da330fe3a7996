"""Derives a trigger from a minimal program and from which of its neighbours fail.

Shrinking has shown that the program's operations are needed, so the trigger starts as those, as
wide as the failing neighbours allow. Conditions are then added until no passing neighbour matches.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from nilpy_fuzz.explain.trigger import Condition, Pattern, Trigger
from nilpy_fuzz.source.sites.operators import (
    ARITHMETIC,
    AUGMENTED,
    ITERATORS,
    ORDERINGS,
    STR_METHODS,
    UNLIKE_METHODS,
)
from nilpy_fuzz.source.sites.reader import ABSENT, OPERANDS, Site, Sites
from nilpy_fuzz.source.sites.routes import FRESH_ROUTES, widen_routes

_OPERATOR_FAMILIES = [ARITHMETIC, AUGMENTED, ORDERINGS]
_OPEN_FROM_TYPES = 3
# A single neighbour can pass by luck, so a far-fetched condition needs more than one.
_LEAST_EVIDENCE = 0.85
_MAX_SHARE_OF_ORDINARY = 0.08
COMMONPLACE = (
    "def",
    "class",
    "call",
    "method-call",
    "field",
    "field-store",
    "return",
    "index",
    "assign",
    "print()",
    "import",
    "name",
    "for",
    "try",
    ".append()",
    "list-comprehension",
    "range()",
    "if",
    "raise",
    "except",
)
_ODDITIES = frozenset(
    {"changes", "misfit", "stale", "retypes", "wide-default", "big-negative", "a.parens"}
    | {"receiver", "forward", "hides", "homonym", "clash"}
)
_USUAL_KEYS = frozenset("a b c a.op b.op c.op target parameters arguments member".split())
_DECISIVE_WEIGHT = 10
TELLING = 4
"""The prominence from which a pattern can stand for a cause."""
_PLAUSIBILITY = {
    "route": 1.0,
    "value": 0.9,
    "holds": 0.7,
    "op": 0.6,
    "parens": 0.5,
    "use": 0.5,
    "type": 0.5,
    "member": 0.8,
    "arguments": 0.5,
    "parameters": 0.5,
    "ends": 0.4,
}


@dataclass(eq=False)
class Witness:
    """A site of the minimal program, with its counterparts in the neighbours."""

    site: Site
    failing: list[Site] = field(default_factory=list)
    passing: list[Site] = field(default_factory=list)
    is_essential: bool = False
    proven: set[str] = field(default_factory=set)
    """The keys of its facts without which, and with nothing else changed, the program passed."""
    conditions: list[Condition] = field(default_factory=list)

    @property
    def pattern(self) -> Pattern:
        ops = frozenset(site.op for site in (self.site, *self.failing))
        # An operator that can be swapped for three others is no part of the cause.
        for family in _OPERATOR_FAMILIES:
            ops |= family if len(ops & family) > 3 else frozenset()
        if ops >= {f".{name}()" for name in UNLIKE_METHODS}:
            ops |= STR_METHODS
        asked = {each.key for each in self.conditions if not each.negated}
        needed = (each for each in self.conditions if not (each.negated and each.key in asked))
        return Pattern(ops, tuple(sorted(needed, key=str)))

    def values(self, key: str) -> list[frozenset[str]]:
        values = [frozenset(site.facts.get(key, ABSENT)) for site in (self.site, *self.failing)]
        if key in OPERANDS and len(ITERATORS & frozenset.union(*values)) > 1:
            return [each | ITERATORS if each & ITERATORS else each for each in values]
        return values

    def options(self) -> Iterator[Condition]:
        """The conditions that every failing neighbour meets, the widest of each key first."""
        keys = {key for site in (self.site, *self.passing) for key in site.facts} - {"op"}
        is_odd = bool(oddities(self.pattern))
        for key in sorted(keys):
            values = self.values(key)
            union, common = frozenset.union(*values), frozenset.intersection(*values)
            passed = {each for site in self.passing for each in site.facts.get(key, ABSENT)}
            ruled_out = frozenset(passed - union)
            if key.endswith((".value", ".holds")) or key in ("value", "holds"):
                # A neighbour may pass by luck of its values: only a boundary that all share counts.
                special = [] if is_odd else sorted(common - {"plain", "no"})
                yield from (Condition(key, frozenset({each})) for each in special)
                continue
            if key == "a.route" and self.site.op == "return":
                # Each route has its own way of spoiling an inferred type, so none stands for more.
                yield Condition(key, union | FRESH_ROUTES if values[0] <= FRESH_ROUTES else union)
                continue
            if key.endswith(".route") and ruled_out:
                yield Condition(key, *widen_routes(union, ruled_out))
                continue
            # Where several values fail, those that were not tried probably do too.
            is_broad = len(set(values)) > 1
            has_one_exception = len(ruled_out) == 1 and ruled_out != {*ABSENT}
            if ruled_out and (is_broad or has_one_exception) and not key.endswith(".op"):
                yield Condition(key, ruled_out, negated=True)
            if not is_broad and not (key.endswith(".op") and union == {*ABSENT}):
                yield Condition(key, union)

    def start(self, essential_ops: frozenset[str]) -> None:
        """The conditions that hold until a failing neighbour shows otherwise."""
        for key in sorted(self.site.facts):
            values = self.values(key)
            union = frozenset.union(*values)
            letter, _, aspect = key.partition(".")
            # How an object was made shows in its route, if it matters at all.
            is_instance = union == {"call"} and self.site.facts.get(letter) == ("object",)
            is_link = aspect == "op" and union <= essential_ops and not is_instance
            is_call = self.site.op in ("call", "method-call") and "star" not in self.site.marks
            is_argument = is_call and key != "a"
            is_type = (key in OPERANDS and not is_argument) or key in ("was", "annotation")
            if key in _ODDITIES & self.site.marks:
                union = frozenset(self.site.facts[key])
            # An arm that a neighbour does not take says nothing against its type.
            is_arm = is_type and self.site.op == "if-else" and key != "a"
            if ("no" in union and not is_arm) or (is_type and len(set(values)) >= _OPEN_FROM_TYPES):
                continue
            # Shrinking would have taken the parentheses off a name, had they not mattered.
            is_spelling = aspect == "parens" and isinstance(
                self.site.operands[OPERANDS.index(letter)], ast.Name
            )
            if key in self.site.marks | self.proven or is_link or is_type or is_spelling:
                self.conditions.append(Condition(key, union))


def oddities(pattern: Pattern) -> frozenset[str]:
    """What is so seldom in a program that, left in a minimal one, it is the cause."""
    return _ODDITIES & {
        each.key for each in pattern.conditions if "no" not in each.values and not each.negated
    }


def _is_telling(condition: Condition, pattern: Pattern) -> bool:
    if condition.key == "returns":
        return not condition.negated
    if pattern.ops <= {"call", "method-call"} and condition.key in ("value", "type"):
        return False  # What a call gives was made somewhere else.
    is_usual = condition.values in ({"__init__"}, {"def"}, {"class"}, {"self"})
    return condition.key not in _USUAL_KEYS and not is_usual


def prominence(pattern: Pattern) -> int:
    """How much a pattern says about the cause: 0 for what most programs have."""
    telling = [each for each in pattern.conditions if _is_telling(each, pattern)]
    if pattern.ops <= {"print()", "import"}:
        return 0
    rarity = 0 if pattern.ops <= {*COMMONPLACE} else 3 + bool(pattern.conditions)
    return 2 * len(telling) + rarity + _DECISIVE_WEIGHT * bool(oddities(pattern))


def _trigger(witnesses: Iterable[Witness]) -> Trigger:
    patterns = list(dict.fromkeys(each.pattern for each in witnesses if each.is_essential))
    needed = [
        pattern
        for pattern in patterns
        if not any(
            other.ops <= pattern.ops and {*other.conditions} > {*pattern.conditions}
            for other in patterns
        )
    ]
    return Trigger(tuple(sorted(needed, key=prominence, reverse=True)))


def _exclude(witnesses: Sequence[Witness], examples: Sequence[Sites], tolerated: int) -> None:
    """Adds the condition that rules out most examples, until few enough still match."""
    while len(left := [*filter(_trigger(witnesses).matches, examples)]) > tolerated:
        best_score, best = _LEAST_EVIDENCE * any(each.is_essential for each in witnesses), None
        for witness in witnesses:
            pattern = witness.pattern
            found = [list(pattern.find(sites)) for sites in left]
            for condition in witness.options():
                score = sum(not any(map(condition.holds, sites)) for sites in found)
                plausibility = _PLAUSIBILITY.get(condition.key.rpartition(".")[2], 1.0)
                if condition.key == "scope" and witness.site.op == "def":
                    plausibility /= 2  # What a nested def captures is the likelier cause.
                weighted = score * plausibility * (1 if witness.is_essential else 0.4)
                if weighted > best_score:
                    best_score, best = weighted, (witness, condition)
        if not best:
            return
        witness, condition = best
        witness.is_essential = True
        witness.conditions.append(condition)


def learn(
    witnesses: Sequence[Witness], passing: Sequence[Sites], ordinary: Callable[[], Sequence[Sites]]
) -> Trigger:
    """`ordinary` is a sample of everyday programs: no true trigger matches many of them."""
    essential = [each for each in witnesses if each.is_essential]
    for witness in essential:
        witness.start(frozenset(op for each in essential for op in each.pattern.ops))
    _exclude(witnesses, passing, tolerated=0)
    if not any(map(prominence, _trigger(witnesses).patterns)):
        _exclude(witnesses, ordinary(), tolerated=int(len(ordinary()) * _MAX_SHARE_OF_ORDINARY))
    # Beside a telling operation, a neighbour that differs only in what it prints passed by luck.
    causal = _trigger(each for each in witnesses if each in essential or each.site.op != "print()")
    is_telling = any(prominence(each) >= TELLING for each in causal.patterns)
    return causal if is_telling else _trigger(witnesses)
