"""The causes that are known, whether a program has one, and how to take it out."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nilpy_fuzz.execution.oracle import Invalid, Oracle
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Kind, are_alike
from nilpy_fuzz.explain.trigger import Trigger, parse_trigger
from nilpy_fuzz.source.edits import insert_before, is_read, literal_for, substitute
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.source.program import Splice, apply, is_call_of
from nilpy_fuzz.source.scopes import is_literal
from nilpy_fuzz.source.sites.reader import Site, Sites, sites_of
from nilpy_fuzz.source.slices import Slicer, sweep
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.targets.pxx.catalogue import Entry, Standing

_MAX_CUTS = 3
_MAX_REPAIRS = 8


@dataclass(frozen=True)
class Cause:
    id: str
    standing: Standing
    kind: Kind
    triggers: tuple[str, ...]
    """Any one of them is enough."""
    signature: str = ""
    """The diagnostic of a finding that does not compile."""
    entry: Entry | None = None
    """Where it comes from the catalogue, and not from the ledger."""
    is_wide: bool = False
    """Most programs that match it agree, so matching says little."""
    needs_neighbour: bool = False
    needs_module: bool = False
    test_share: float = 0.0
    """The share of matching programs that a campaign runs rather than dodges."""

    def matching(self, sites: Sites) -> Trigger | None:
        triggers = map(parse_trigger, self.triggers)
        return next((each for each in triggers if each.matches(sites)), None)

    def sites_in(self, subject: Subject) -> list[Site]:
        """Where the most telling part of its trigger is met."""
        trigger = self.matching(sites_of(subject))
        return [*trigger.patterns[0].find(sites_of(subject))] if trigger else []

    def could_give(self, divergence: Divergence) -> bool:
        """One bad value is wrong output in one setting, and a crash or a hang in the next."""
        if self.kind in COMPILE_TIME_KINDS or divergence.is_at_compile_time:
            return self.kind == divergence.kind and are_alike(self.signature, divergence.signature)
        return True


def cause_of_entry(entry: Entry) -> Cause:
    return Cause(entry.id, entry.standing, entry.note.kind, entry.triggers, entry=entry)


def present(causes: Sequence[Cause], subject: Subject) -> list[Cause]:
    sites = sites_of(subject) if causes else None
    return [cause for cause in causes if sites and cause.matching(sites)]


def cut_away(oracle: Oracle, subject: Subject, causes: Sequence[Cause]) -> Subject | None:
    """The program without the statements that have these causes, if what is left still prints."""
    for _ in range(_MAX_CUTS):
        nodes = [site.node for cause in causes for site in cause.sites_in(subject)]
        if not nodes:
            return subject if subject.expected else None
        cut = Slicer(subject).cut_out(nodes)
        # What a module does not use itself is for those that import it.
        rest = oracle.edit(subject, cut if subject.path else sweep(cut))
        if not rest:
            return None
        subject = rest
    return None


def _value_splices(subject: Subject, site: Site) -> tuple[list[Splice], list[Splice]]:
    """Splices that put values in place of a site, and splices that print its operands."""
    program, node = subject.program, site.node
    operands = [each for each in site.operands if each and is_read(each) and not is_literal(each)]
    gives_value = is_read(node) and not is_call_of(node, "print")
    replaced = [
        substitute(program, each, literal)
        for each in ([node] if gives_value else operands)
        if (literal := literal_for(subject, each))
    ]
    shown = (
        f"print({program.text(each)})"
        for each in operands
        if (seen := subject.seen(each)) and seen.literal and "set" not in seen.types | seen.holds
    )
    statement = program.statement_of(node)
    printing = (insert_before(program, statement, line) for line in shown if replaced)
    return replaced, [*filter(None, printing)]


def with_values(oracle: Oracle, subject: Subject, cause: Cause) -> Iterator[Subject]:
    """The program with the cause's operations replaced by their results.

    Their operands are printed where that can be done, since another bug may be in one of them.
    """
    splices = [_value_splices(subject, site) for site in cause.sites_in(subject)]
    replaced = [splice for own, _ in splices for splice in own]
    printing = [splice for _, own in splices for splice in own]
    for edit in dict.fromkeys([(*replaced, *printing), tuple(replaced)]) if replaced else ():
        rest = oracle.edit(subject, apply(subject.source, edit))
        if rest and not cause.matching(sites_of(rest)):
            yield rest


def without_statements(
    oracle: Oracle, subject: Subject, nodes: Sequence[ast.AST]
) -> Subject | None:
    """Cuts them out, and then each statement that CPython fails for want of them."""
    slicer, limits = Slicer(subject), oracle.limits_for_edits(subject)
    source = slicer.cut_out(nodes)
    for _ in range(_MAX_REPAIRS):
        try:
            return oracle.observe(
                subject.files.changed({subject.path: source}), subject.path, limits
            )
        except ReachesOutside:
            return None
        except Invalid as failure:
            broken = subject.without_notes(source) if failure.line else None
            statement = broken and broken.program.statement_at(failure.line)
            if not broken or not statement:
                return None
            source = Slicer(broken).cut_out([statement])
    return None
