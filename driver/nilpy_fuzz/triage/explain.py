"""The round that explains a minimal program, by trying its neighbours."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice, zip_longest

from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Outcome, compare
from nilpy_fuzz.execution.program import Edit, apply
from nilpy_fuzz.triage.case import Case, Explanation, Row
from nilpy_fuzz.triage.causes import present
from nilpy_fuzz.triage.judge import Judge
from nilpy_fuzz.triage.learn import Witness, learn
from nilpy_fuzz.triage.rewriting import main_function
from nilpy_fuzz.triage.shapes import BINARY
from nilpy_fuzz.triage.sites import Site, Sites, sites_of
from nilpy_fuzz.triage.slicing import sweep, sweeps
from nilpy_fuzz.triage.variations import AT_MODULE_LEVEL, VARIATIONS, Variation
from nilpy_smith import Recipe, generate

_ARITHMETIC = frozenset(symbol for symbol, _ in BINARY.values())
_MAX_NEIGHBOURS = 70
_MAX_LINES = 2000
_ORDINARY_PROGRAMS = 100


@cache
def _ordinary(oracle: Oracle) -> list[Sites]:
    sources = (generate(Recipe(seed)).source(trace=True) for seed in range(_ORDINARY_PROGRAMS))
    return [sites_of(subject) for subject in map(oracle.observe_if_valid, sources) if subject]


@dataclass(frozen=True)
class _Neighbour:
    variation: Variation
    edits: tuple[Edit, ...]
    subject: Subject

    def counterpart(self, site: Site, base: Subject) -> Site | None:
        """The same site after the edits, unless they removed it."""
        start, end = base.program.start(site.node), base.program.end(site.node)
        for edit in self.edits:
            if any(each.start <= start and end <= each.end for each in edit):
                return self._moved(site, base)
            start += sum(
                len(each.text) - (each.end - each.start) for each in edit if each.end <= start
            )
            end += sum(len(each.text) - (each.end - each.start) for each in edit if each.end <= end)
        program = self.subject.program
        return min(
            (
                each
                for each in sites_of(self.subject).all
                if type(each.node) is type(site.node) and (each.op == "name") == (site.op == "name")
            ),
            key=lambda each: (
                abs(program.start(each.node) - start) + abs(program.end(each.node) - end)
            ),
            default=None,
        )

    def _moved(self, site: Site, base: Subject) -> Site | None:
        def alike(subject: Subject) -> list[Site]:
            same_op = sites_of(subject).by_op.get(site.op, ())
            return [
                each
                for each in same_op
                if subject.program.text(each.node) == base.program.text(site.node)
            ]

        now = alike(self.subject)
        return now[0] if len(now) >= len(alike(base)) else None


class ExplainRound:
    def __init__(self, judge: Judge, case: Case, current: Subject) -> None:
        self._judge = judge
        self.case = case
        self.current = current
        limit = min(_MAX_NEIGHBOURS, _MAX_LINES // len(current.program.lines) + 5)
        self._neighbours = list(islice(self._valid_neighbours(), limit))
        self.subjects = [each.subject for each in self._neighbours]
        self.stops_at_first = False

    def _valid_neighbours(self) -> Iterator[_Neighbour]:
        current = self.current
        seen = {current.source}
        known = present(self._judge.causes, current)
        # Sweeping a neighbour clears away the route that it replaced, but must take nothing else.
        can_sweep = sweep(current.source) == current.source
        # In turns, so that every sort of change is tried even if not all of each can be.
        for variation in filter(None, chain(*zip_longest(*(vary(current) for vary in VARIATIONS)))):
            source = apply(current.source, variation.edit)
            edits = [variation.edit]
            for swept, edit in sweeps(source) if can_sweep else ():
                source = swept
                edits.append(edit)
            if source in seen:
                continue
            seen.add(source)
            subject = self._judge.oracle.observe_if_valid(source, 1 + 3 * current.cpu)
            if not subject or " at 0x" in subject.expected:
                continue
            # A neighbour with another cause would fail for that reason, and widen this trigger.
            others = [
                each
                for each in present(self._judge.causes, subject)
                if each not in known and not each.is_wide
            ]
            if all(self._could_be_same(each.id, variation) for each in others):
                yield _Neighbour(variation, tuple(edits), subject)

    def _could_be_same(self, cause_id: str, variation: Variation) -> bool:
        cause = next(each for each in self._judge.causes if each.id == cause_id)
        return (
            variation.keeps_operation
            and not cause.witness
            and cause.kind == self.case.divergence.kind
            and cause.could_give(self.case.divergence)
        )

    def _witnesses(self) -> list[Witness]:
        program = self.current.program
        main = main_function(program)
        scaffolding = {main, *ast.walk(program.tree.body[-1])} if main else set()
        return [
            Witness(site, is_essential=not site.is_plumbing)
            for site in sites_of(self.current).all
            if site.node not in scaffolding or site.op == "name"
        ]

    def _wrong_output(self, case: Case) -> str:
        lines = self.current.expected.split("\n")
        lines[case.divergence.output_line : case.divergence.output_line + 1] = [
            case.divergence.actual
        ]
        return "\n".join(lines) if case.divergence.kind == "wrong-output" else ""

    def conclude(self, outcomes: Sequence[Outcome | None]) -> tuple[Case, list[Case]]:
        case, current = self.case, self.current
        witnesses = self._witnesses()
        passing = [
            sites_of(each)
            for each in map(self._judge.oracle.observe_if_valid, case.passing)
            if each
        ]
        rows, alike = [], []
        arithmetic_failures = sum(
            bool(outcome and compare(each.subject.expected, outcome))
            for each, outcome in zip(self._neighbours, outcomes, strict=True)
            if each.variation.swaps_operator in _ARITHMETIC
        )
        for neighbour, outcome in zip(self._neighbours, outcomes, strict=True):
            subject, variation = neighbour.subject, neighbour.variation
            if not outcome or outcome.is_tolerated:
                continue
            divergence = compare(subject.expected, outcome)
            line = _changed_line(current, subject)
            pairs = [(each, neighbour.counterpart(each.site, current)) for each in witnesses]
            compiled = not divergence or divergence.kind not in COMPILE_TIME_KINDS
            if divergence and divergence.resembles(case.divergence):
                rows.append(Row(variation.change, line, "fails"))
                if variation.swaps_operator in _ARITHMETIC and arithmetic_failures < 2:
                    continue  # Two operators that fail alike may well have a bug each.
                alike += [subject.source] * variation.keeps_operation
                # What a failing neighbour does without is not part of the cause.
                witnesses = [each for each, site in pairs if site] or witnesses
                for witness, site in pairs:
                    witness.failing += [site] if site else []
                if variation.change == AT_MODULE_LEVEL:
                    case = replace(case, source=subject.source, trail=(*case.trail, case.source))
                continue
            rows.append(
                Row(variation.change, line, "fails differently" if divergence else "passes")
            )
            if not divergence and subject.expected == self._wrong_output(case):
                continue  # The wrong answer happens to be the right one here.
            if variation.swaps_operator:
                continue  # The trigger names its operators; this says nothing of the rest.
            if not divergence or (compiled and case.divergence.kind in COMPILE_TIME_KINDS):
                passing.append(sites_of(subject))
                for witness, site in pairs:
                    witness.passing += [site] if site else []
        trigger = learn(witnesses, passing, partial(_ordinary, self._judge.oracle))
        explanation = Explanation(str(trigger), tuple(rows), tuple(alike))
        return replace(case, stage="confirm", explanation=explanation, tried=(), passing=()), []


def _changed_line(base: Subject, neighbour: Subject) -> str:
    old = {line.strip() for line in base.program.lines}
    new = [line.strip() for line in neighbour.program.lines if line.strip() not in old]
    telling = [line for line in new if not line.startswith(("def ", "class ")) and line != "main()"]
    return "; ".join((telling or new)[-2:])
