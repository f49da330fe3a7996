"""Whether two findings have one cause, as far as that shows from outside the compiler."""

import re

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import generalise
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.lifecycle import cause_of
from nilpy_fuzz.triage.essence import essence_of
from nilpy_fuzz.triage.families import ARITHMETIC, ORDERINGS
from nilpy_fuzz.triage.learn import oddities, prominence
from nilpy_fuzz.triage.scoping import FRESH
from nilpy_fuzz.triage.sites import sites_of, with_included
from nilpy_fuzz.triage.trigger import Condition, Pattern, parse_trigger

_TELLING_MESSAGE = 28
_CARRIERS = frozenset({"return", "call", "method-call", "assign", "field", "index"})
_USUAL_TYPES = frozenset({"bool", "int", "function", "class", "object"})
_CONVERSIONS = frozenset({"__index__", "__bool__", "__format__", "__hash__"})
_LOOSELY_BOUND = frozenset({"and", "or", "not", "if-else", "not-in", "is", "is-not"})
_SETTINGS = frozenset(parse_trigger("op=def scope!=module ; op=call a=builtin-method").patterns)


def _values(pattern: Pattern, key: str) -> frozenset[str]:
    """Those that the pattern asks for, if it says."""
    said = (each.values for each in pattern.conditions if each.key == key and not each.negated)
    return next(said, frozenset())


def _types(pattern: Pattern) -> frozenset[str]:
    return _values(pattern, "a")


def _operand(pattern: Pattern) -> frozenset[Condition]:
    """What it says of the first operand's type and route."""
    return frozenset(each for each in pattern.conditions if each.key in ("a", "a.route"))


def _heart(finding: Finding) -> Pattern:
    return essence_of(finding.trigger).patterns[0]


def _says_the_same(finding: Finding, other: Finding) -> bool:
    """A specific message is evidence, if it is about the same operation or the same setting."""
    if len(finding.message) < _TELLING_MESSAGE or generalise(finding.message) != generalise(
        other.message
    ):
        return False
    ours, theirs = _heart(finding), _heart(other)
    has_same_type = bool(_types(ours) & _types(theirs)) or not (_types(ours) or _types(theirs))
    routes = {each.key for each in ours.conditions if each.key.endswith(".route")}
    if routes == {"a.route"}:
        has_same_setting = _operand(ours) == _operand(theirs)
    else:
        has_same_setting = bool(routes) and ours.conditions == theirs.conditions
    is_specific = finding.kind == "crash" or len(finding.message) > 2 * _TELLING_MESSAGE
    return has_same_type and (has_same_setting or (is_specific and bool(ours.ops & theirs.ops)))


def _refuse_one_builtin(finding: Finding, other: Finding) -> bool:
    """One diagnostic that names a builtin which both call."""
    named = {f"{word}()" for word in re.findall(r"\w+", finding.message)}
    called = parse_trigger(finding.trigger).ops & parse_trigger(other.trigger).ops
    return finding.kind == "reject" and finding.message == other.message and bool(named & called)


def _fail_alike(finding: Finding, other: Finding) -> bool:
    """One operation that crashes alike on one type, or prints the same: only the route differs."""
    has_same_output = finding.kind == "wrong-output" and finding.actual == other.actual
    if not finding.divergence.resembles(other.divergence) or not (
        finding.kind == "crash" or has_same_output
    ):
        return False
    ours = _heart(finding)
    theirs = essence_of(other.trigger).patterns if has_same_output else [_heart(other)]
    return prominence(Pattern(ours.ops)) > 0 and any(
        ours.ops == each.ops and _types(ours) & _types(each) for each in theirs
    )


def _needs_a_new_object(finding: Finding) -> bool:
    routes = (_values(each, "a.route") for each in parse_trigger(finding.trigger).patterns)
    return any(
        "field" not in each and any(route.startswith(FRESH) for route in each) for each in routes
    )


def _share_a_receiver(finding: Finding, other: Finding) -> bool:
    """Operations that fail on `A().p` but not on `x.p`, both in a `return` or both outside one."""
    ours, theirs = ("return" in parse_trigger(each.trigger).ops for each in (finding, other))
    return ours == theirs and _needs_a_new_object(finding) and _needs_a_new_object(other)


def _share_a_setting(finding: Finding, other: Finding) -> bool:
    """Two operations that fail on one type or route, and only in one setting: that is at fault."""
    ours, theirs = ({*parse_trigger(each.trigger).patterns} for each in (finding, other))
    operands = [
        {
            _values(each, key)
            for each in patterns - _SETTINGS
            if prominence(each)
            for key in ("a", "b", "a.route")
        }
        for patterns in (ours, theirs)
    ]
    is_telling = any(each - _USUAL_TYPES for each in operands[0] & operands[1])
    return bool(ours & theirs & _SETTINGS) and is_telling


def _spreads(finding: Finding) -> bool:
    """Whether it copies into a list the items of something that is not one."""
    heart = _heart(finding)
    is_extending = heart.ops <= {".extend()", "+="} and _types(heart) == {"list"}
    is_starred = heart.ops <= {"list", "tuple", "set"} and bool(_values(heart, "star"))
    source = _values(heart, "b" if is_extending else "a")
    return (is_extending or is_starred) and bool(source) and "list" not in source


def _spread_alike(finding: Finding, other: Finding) -> bool:
    return _spreads(finding) and _spreads(other)


def _are_siblings(finding: Finding, other: Finding) -> bool:
    """Three operators of one family, or more, that fail on the same operands."""
    (ours, *our_rest), (theirs, *their_rest) = (
        essence_of(each.trigger).patterns for each in (finding, other)
    )
    ops = ours.ops | theirs.ops
    is_family = len(ops) > 2 and any(ops <= family for family in (ARITHMETIC, ORDERINGS))
    first, second = (
        {each for each in pattern.conditions if each.key != "b"} for pattern in (ours, theirs)
    )
    has_same_rest = {each.ops for each in our_rest} == {each.ops for each in their_rest}
    return is_family and bool(_types(ours)) and first == second and has_same_rest


def _share_a_conversion(finding: Finding, other: Finding) -> bool:
    """One special method that two operations both fail to ask."""
    ours, theirs = (
        {name for each in parse_trigger(one.trigger).patterns for name in _values(each, "name")}
        for one in (finding, other)
    )
    return bool(ours & theirs & _CONVERSIONS)


def _share_an_oddity(finding: Finding, other: Finding) -> bool:
    return bool(oddities(_heart(finding)) & oddities(_heart(other)))


def _prints_too_much(finding: Finding) -> bool:
    return finding.actual.count("\n") > finding.expected.count("\n")


def _takers(finding: Finding) -> set[tuple[frozenset[str], str]]:
    """The operations, by type, that fail on an expression but not on a variable that holds it."""
    patterns = essence_of(finding.trigger).patterns
    takers = [each for each in patterns if _values(each, "a.op") and each.ops.isdisjoint(_CARRIERS)]
    if finding.kind == "reject":
        return {(each.ops, "") for each in takers}
    direct = [each for each in takers if any(one.key == "a.route" for one in each.conditions)]
    if _prints_too_much(finding):
        return {(each.ops, "evaluated twice") for each in direct}
    return {(each.ops, kind) for each in direct for kind in _types(each)}


def _share_a_taker(finding: Finding, other: Finding) -> bool:
    """One operation that fails in one way on two unlike expressions: they are not at fault."""
    is_alike = finding.divergence.resembles(other.divergence)
    return is_alike and bool(_takers(finding) & _takers(other))


def _refused_operands(finding: Finding) -> set[str]:
    """The expressions that are refused as an operand. The diagnostic depends on what takes them."""
    patterns = parse_trigger(finding.trigger).patterns if finding.kind == "reject" else ()
    made_by = {op for each in patterns for key in ("a.op", "b.op") for op in _values(each, key)}
    return (made_by & {"isinstance()"}) | ({"loosely bound"} if made_by & _LOOSELY_BOUND else set())


def _rebind_alike(finding: Finding, other: Finding) -> bool:
    """Both give a new value to a variable that they declare `global`, or both `nonlocal`."""
    ours, theirs = (parse_trigger(each.trigger) for each in (finding, other))
    rebind = all(any(_values(each, "rebinds") for each in one.patterns) for one in (ours, theirs))
    return rebind and bool(ours.ops & theirs.ops & {"global", "nonlocal"})


_RULES = (
    _says_the_same,
    _refuse_one_builtin,
    _fail_alike,
    _share_a_receiver,
    _share_a_setting,
    _spread_alike,
    _rebind_alike,
    _are_siblings,
    _share_a_conversion,
    _share_an_oddity,
    _share_a_taker,
)


def accounts_for(finding: Finding, other: Finding, oracle: Oracle) -> bool:
    """Whether one finding's cause shows in another's repro, and is at the heart of it."""
    if not (finding.trigger and other.trigger):
        return False
    if _refused_operands(finding) & _refused_operands(other):
        return True
    if not cause_of(finding).could_give(other.divergence):
        return False
    if any(rule(finding, other) for rule in _RULES):
        return True
    essence = essence_of(finding.trigger)
    rare = (each for each in essence_of(other.trigger).patterns if prominence(Pattern(each.ops)))
    if essence.ops.isdisjoint(with_included(_heart(other).ops.union(*(each.ops for each in rare)))):
        return False
    repro = oracle.observe_if_valid(other.repro)
    return bool(repro and essence.matches(sites_of(repro)))
