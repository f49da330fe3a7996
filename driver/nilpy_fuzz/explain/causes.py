"""The causes that are known, and whether a program has one of them."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Kind
from nilpy_fuzz.explain.trigger import Trigger, parse_trigger
from nilpy_fuzz.source.edits import is_read, literal_for, substitute
from nilpy_fuzz.source.program import apply
from nilpy_fuzz.source.sites.reader import Sites, sites_of
from nilpy_fuzz.source.slices import cut_out, sweep

Standing = Literal["known", "intended", "unsupported"]
STANDINGS: tuple[Standing, ...] = ("known", "intended", "unsupported")


@dataclass(frozen=True)
class Cause:
    id: str
    standing: Standing
    kind: Kind
    triggers: tuple[str, ...]
    """Any one of them is enough."""
    signature: str | None = None
    """The diagnostic of a refusal; None where any will do."""
    says: tuple[str, ...] = ()
    """Words in the target's message that name this cause, whatever the program."""
    witness: str = ""
    """For a catalogue entry: it applies only while this program still diverges."""
    is_untried: bool = False
    is_wide: bool = False
    """Most programs that match it agree, so matching says little."""
    needs_neighbour: bool = False
    test_share: float = 0.0
    """The share of matching programs that a campaign runs rather than dodges."""

    def matching(self, sites: Sites) -> Trigger | None:
        return next(
            (each for each in map(parse_trigger, self.triggers) if each.matches(sites)), None
        )

    def could_give(self, divergence: Divergence) -> bool:
        if self.kind in COMPILE_TIME_KINDS or divergence.kind in COMPILE_TIME_KINDS:
            return self.kind == divergence.kind and self.signature in (None, divergence.signature)
        # One bad value is wrong output in one setting, and a crash or a hang in the next.
        return not self.witness or (self.kind == "hang") == (divergence.kind == "hang")


def present(causes: Sequence[Cause], subject: Subject) -> list[Cause]:
    sites = sites_of(subject)
    return [cause for cause in causes if cause.matching(sites)]


def explanations(
    causes: Sequence[Cause], subject: Subject, divergence: Divergence, *, is_minimal: bool
) -> Iterator[Cause]:
    """The causes that would account for a divergence, in the order of the verdicts."""
    sites = sites_of(subject)
    needed = {site.op for site in sites.all if not site.is_plumbing} - {"def", "call"}
    for cause in sorted(
        causes, key=lambda each: (STANDINGS.index(each.standing), each.kind != divergence.kind)
    ):
        if any(words in divergence.message for words in cause.says):
            yield cause
        elif cause.could_give(divergence) and (trigger := cause.matching(sites)):
            # A weak match counts only if it leaves no part of a minimal program unexplained.
            is_weak = cause.is_wide or (cause.kind != divergence.kind and not cause.witness)
            if not is_weak or (is_minimal and needed <= trigger.ops):
                yield cause


def without(
    oracle: Oracle, subject: Subject, causes: Sequence[Cause], *, keep_values: bool
) -> Subject | None:
    """The program with these causes rewritten away, if anything that prints is left.

    With `keep_values`, an operation gives way to its result rather than being cut out.
    """
    for _ in range(3):
        sites, program = sites_of(subject), subject.program
        triggers = [trigger for cause in causes if (trigger := cause.matching(sites))]
        if not triggers:
            return subject if subject.expected else None
        nodes = [site.node for trigger in triggers for site in trigger.patterns[0].find(sites)]
        literals = [literal_for(subject, node) if _is_plain_value(node) else None for node in nodes]
        if keep_values and all(literals):
            splices = (
                substitute(program, *pair) for pair in zip(nodes, map(str, literals), strict=True)
            )
            source = apply(subject.source, splices)
        else:
            source = cut_out(subject, nodes)
        keep_values = False
        rest = oracle.observe_if_valid(sweep(source), subject.cpu_for_edits)
        if not rest:
            return None
        subject = rest
    return None


def _is_plain_value(node: ast.AST) -> bool:
    return is_read(node) and getattr(getattr(node, "func", None), "id", "") != "print"
