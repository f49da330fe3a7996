"""Whether two findings have one cause, as far as that shows from outside the compiler."""

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import generalise
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.lifecycle import cause_of
from nilpy_fuzz.triage.learn import prominence
from nilpy_fuzz.triage.sites import sites_of
from nilpy_fuzz.triage.trigger import Condition, Pattern, Trigger, parse_trigger

_TELLING = 4
_TELLING_MESSAGE = 28
_SETTINGS = frozenset(parse_trigger("op=def scope!=module ; op=call a=builtin-method").patterns)


def _essence(finding: Finding) -> Trigger:
    """The trigger without the patterns that only say what most programs do."""
    patterns = parse_trigger(finding.trigger).patterns if finding.trigger else ()
    telling = tuple(each for each in patterns if prominence(each))
    if sum(map(prominence, telling)) < _TELLING:
        return Trigger(patterns)
    # An operation that fails only when it is returned is a fault of the inferred return type.
    ops = Trigger(telling).ops
    returning = (
        each
        for each in patterns
        if each.ops == {"return"}
        and any(link.key == "a.op" and link.values & ops for link in each.conditions)
    )
    return Trigger(tuple(dict.fromkeys([*telling, *returning])))


def _types(pattern: Pattern) -> frozenset[str]:
    """Those that the first operand must have, if the pattern says."""
    said = (each.values for each in pattern.conditions if each.key == "a" and not each.negated)
    return next(said, frozenset())


def _operand(pattern: Pattern) -> frozenset[Condition]:
    """What it says of the first operand's type and route."""
    return frozenset(each for each in pattern.conditions if each.key in ("a", "a.route"))


def _says_the_same(finding: Finding, other: Finding) -> bool:
    """A specific message is evidence, if it is about the same operation or the same setting."""
    if len(finding.message) < _TELLING_MESSAGE or generalise(finding.message) != generalise(
        other.message
    ):
        return False
    ours, theirs = (each.patterns[0] for each in map(_essence, (finding, other)))
    if _types(ours) and _types(theirs) and _types(ours).isdisjoint(_types(theirs)):
        return False
    routes = {each.key for each in ours.conditions if each.key.endswith(".route")}
    if routes == {"a.route"}:
        has_same_setting = _operand(ours) == _operand(theirs)
    else:
        has_same_setting = bool(routes) and ours.conditions == theirs.conditions
    is_specific = finding.kind == "crash" or len(finding.message) > 2 * _TELLING_MESSAGE
    return has_same_setting or (is_specific and bool(ours.ops & theirs.ops))


def _crashes_alike(finding: Finding, other: Finding) -> bool:
    """One operation that crashes in one way on one type: the triggers differ only in the route."""
    if finding.kind != "crash" or not finding.divergence.resembles(other.divergence):
        return False
    ours, theirs = (_essence(each).patterns[0] for each in (finding, other))
    is_operation = prominence(Pattern(ours.ops)) > 0
    return is_operation and ours.ops == theirs.ops and bool(_types(ours) & _types(theirs))


def _share_a_setting(finding: Finding, other: Finding) -> bool:
    """Two operations that fail on one operand, and only in one setting: that is at fault."""
    ours, theirs = ({*parse_trigger(each.trigger).patterns} for each in (finding, other))
    operands = [
        {_operand(each) for each in patterns if _types(each) and prominence(each)}
        for patterns in (ours, theirs)
    ]
    is_alike = cause_of(finding).could_give(other.divergence)
    return is_alike and bool(ours & theirs & _SETTINGS) and bool(operands[0] & operands[1])


def accounts_for(finding: Finding, other: Finding, oracle: Oracle) -> bool:
    """Whether one finding's cause shows in another's repro, and is at the heart of it."""
    if not finding.trigger or not other.trigger:
        return False
    ours, theirs = _essence(finding), _essence(other)
    if any(rule(finding, other) for rule in (_says_the_same, _crashes_alike, _share_a_setting)):
        return True
    if ours.ops.isdisjoint(theirs.patterns[0].ops) or not cause_of(finding).could_give(
        other.divergence
    ):
        return False
    repro = oracle.observe_if_valid(other.repro)
    return bool(repro and ours.matches(sites_of(repro)))
