"""Whether two findings have one cause, as far as that shows from outside the compiler."""

from collections.abc import Iterator

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import generalise
from nilpy_fuzz.explain.boundary import INSIDE_A_FUNCTION
from nilpy_fuzz.explain.learn import prominence
from nilpy_fuzz.explain.trigger import Condition, Pattern
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.kinship.clues import clues
from nilpy_fuzz.ledger.kinship.essence import essence_of
from nilpy_fuzz.ledger.lifecycle import cause_of
from nilpy_fuzz.source.edits import wrap
from nilpy_fuzz.source.program import apply
from nilpy_fuzz.source.sites.operators import ARITHMETIC, ORDERINGS
from nilpy_fuzz.source.sites.reader import sites_of, with_included
from nilpy_fuzz.source.subject import Subject

_TELLING_MESSAGE = 28


def _types(pattern: Pattern) -> frozenset[str]:
    return pattern.asks("a")


def _operand(pattern: Pattern) -> frozenset[Condition]:
    """What it says of the first operand's type and route."""
    return frozenset(each for each in pattern.conditions if each.key in ("a", "a.route"))


def _have_like_operands(ours: Pattern, theirs: Pattern) -> bool:
    """One type, or all types but the same few."""
    is_typed = any(each.key == "a" for each in ours.conditions)
    return bool(_types(ours) & _types(theirs)) or (is_typed and _operand(ours) == _operand(theirs))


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


def _fail_alike(finding: Finding, other: Finding) -> bool:
    """One operation that crashes alike on one type, or prints the same: only the route differs."""
    has_same_output = finding.kind == "wrong-output" and finding.actual == other.actual
    # A wrong truth value has only one way to be wrong.
    has_same_output &= {finding.expected.strip(), finding.actual.strip()} != {"True", "False"}
    if not finding.divergence.resembles(other.divergence) or not (
        finding.kind == "crash" or has_same_output
    ):
        return False
    ours = _heart(finding)
    theirs = essence_of(other.trigger).patterns if has_same_output else [_heart(other)]
    return prominence(Pattern(ours.ops)) > 0 and any(
        ours.ops == each.ops and _have_like_operands(ours, each) for each in theirs
    )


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


def _failing_forms(finding: Finding, oracle: Oracle) -> Iterator[Subject]:
    """Its repro and, if the table shows that this fails too, the same inside a function."""
    if repro := oracle.try_observe(finding.files):
        yield repro
        rows = {(row.change, row.result) for row in finding.boundary}
        if (INSIDE_A_FUNCTION, "fails") in rows:
            yield from filter(None, [oracle.edit(repro, apply(repro.source, wrap(repro.program)))])


def accounts_for(finding: Finding, other: Finding, oracle: Oracle) -> bool:
    """Whether one finding's cause shows in another's repro, and is at the heart of it."""
    if not (finding.trigger and other.trigger):
        return False
    if bool(finding.modules) != bool(other.modules):
        return False
    if clues(finding) & clues(other):
        return True
    if not cause_of(finding).could_give(other.divergence):
        return False
    if any(rule(finding, other) for rule in (_says_the_same, _fail_alike, _are_siblings)):
        return True
    essence = essence_of(finding.trigger)
    rare = (each for each in essence_of(other.trigger).patterns if prominence(Pattern(each.ops)))
    if essence.ops.isdisjoint(with_included(_heart(other).ops.union(*(each.ops for each in rare)))):
        return False
    return any(essence.matches(sites_of(each)) for each in _failing_forms(other, oracle))
