"""The round that explains a minimal program, by trying its neighbours."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice, zip_longest

from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Outcome, compare
from nilpy_fuzz.explain.causes import present
from nilpy_fuzz.explain.learn import Witness, learn
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.explain.variations import VARIATIONS
from nilpy_fuzz.explain.variations.settings import AT_MODULE_LEVEL
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.ledger.case import Case, Explanation, Result, Row
from nilpy_fuzz.shrink.unusual_forms import awkward_forms
from nilpy_fuzz.source.edits import main_function
from nilpy_fuzz.source.program import Edit, apply
from nilpy_fuzz.source.sites.operators import ARITHMETIC
from nilpy_fuzz.source.sites.reader import Site, Sites, sites_of
from nilpy_fuzz.source.slices import sweep, sweeps
from nilpy_smith import Recipe, generate

_BITWISE = frozenset("&|^")
_SET_READERS = frozenset({"sorted()", "len()", "sum()", "list()", "tuple()", "min()", "max()"})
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
            is_covered = any(each.start <= start and end <= each.end for each in edit)
            if is_covered and not (self.variation.swaps_operator and edit is self.edits[0]):
                return self._moved(site, base)
            start += sum(
                len(each.text) - (each.end - each.start) for each in edit if each.end <= start
            )
            inside = (each for each in edit if each.start < end and each.end <= end)
            end += sum(len(each.text) - (each.end - each.start) for each in inside)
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


@dataclass(frozen=True, eq=False)
class _Trial:
    neighbour: _Neighbour
    divergence: Divergence | None
    counterparts: list[tuple[Witness, Site | None]]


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
        known, awkward = present(self._judge.causes, current), awkward_forms(current.program)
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
            subject = self._judge.oracle.observe_if_valid(source, current.cpu_for_edits)
            if not subject or subject.prints_address or awkward_forms(subject.program) - awkward:
                continue
            # A neighbour with another cause would fail for that reason, and widen this trigger.
            if all(each in known or each.is_wide for each in present(self._judge.causes, subject)):
                yield _Neighbour(variation, tuple(edits), subject)

    def _witnesses(self) -> list[Witness]:
        program = self.current.program
        main = main_function(program)
        scaffolding = {main, *ast.walk(program.tree.body[-1])} if main else set()
        sites = sites_of(self.current).all
        # A set has no order to print, so a builtin that reads one may be there only to show it.
        on_sets = [
            each for each in sites if each.facts.get("a") == ("set",) and not each.is_plumbing
        ]
        if any(each.op not in _SET_READERS for each in on_sets):
            scaffolding |= {each.node for each in on_sets if each.op in _SET_READERS}
        return [
            Witness(site, is_essential=not site.is_plumbing)
            for site in sites
            if site.node not in scaffolding or site.op == "name"
        ]

    def _wrong_output(self, case: Case) -> str | None:
        lines = self.current.expected.split("\n")
        lines[case.divergence.output_line : case.divergence.output_line + 1] = [
            case.divergence.actual
        ]
        return "\n".join(lines) if case.divergence.kind == "wrong-output" else None

    def _fails_alike(self, trial: _Trial) -> bool:
        """A neighbour that has lost part of the program must also go wrong in the same way."""
        ours, theirs = self.case.divergence, trial.divergence
        if not theirs:
            return False
        both_ran = {ours.kind, theirs.kind}.isdisjoint(COMPILE_TIME_KINDS)
        if both_ran and trial.neighbour.variation.any_symptom:
            return True
        if not theirs.resembles(ours):
            return False
        is_whole = all(site or not each.is_essential for each, site in trial.counterparts)
        return is_whole or _shape(theirs.actual) == _shape(ours.actual)

    def _result(self, trial: _Trial, failures: Sequence[_Trial]) -> Result:
        if not trial.divergence:
            return "passes"
        is_alike = trial in failures and trial.divergence.resembles(self.case.divergence)
        return "fails" if is_alike else "fails differently"

    def _take_failure(self, trial: _Trial, witnesses: list[Witness]) -> list[Witness]:
        """Returns the witnesses left: what a failing neighbour does without is no cause."""
        for witness, site in trial.counterparts:
            if site and not (trial.neighbour.variation.changes_use and site.op == "print()"):
                witness.failing.append(site)
        kept = [each for each, site in trial.counterparts if site]
        return [each for each in witnesses if each in kept] or witnesses

    def _is_true_pass(self, trial: _Trial) -> bool:
        if trial.neighbour.variation.swaps_operator:
            return False  # The trigger names its operators; this says nothing of the rest.
        if trial.divergence:
            was_refused = self.case.divergence.kind in COMPILE_TIME_KINDS
            return was_refused and trial.divergence.kind not in COMPILE_TIME_KINDS
        # Else the wrong answer merely happens to be the right one here.
        return trial.neighbour.subject.expected != self._wrong_output(self.case)

    def conclude(self, outcomes: Sequence[Outcome | None]) -> tuple[Case, list[Case]]:
        case, current, oracle = self.case, self.current, self._judge.oracle
        is_packed = not case.alone_only and case.divergence.kind in ("wrong-output", "crash")
        # The compiles can run out on a neighbour's refusals, and a thin table gives a poor trigger.
        if is_packed and 2 * outcomes.count(None) > len(outcomes) and not case.was_crowded_out:
            return replace(case, was_crowded_out=True), []
        witnesses = self._witnesses()
        trials = [
            _Trial(
                neighbour,
                compare(neighbour.subject.expected, outcome),
                [(each, neighbour.counterpart(each.site, current)) for each in witnesses],
            )
            for neighbour, outcome in zip(self._neighbours, outcomes, strict=True)
            if outcome and not outcome.is_tolerated
        ]
        failures = [*filter(self._fails_alike, trials)]
        swaps = [each for each in failures if _swaps_apart(each)]
        passing = [sites_of(each) for each in map(oracle.observe_if_valid, case.passing) if each]
        rows = []
        for trial in trials:
            subject, change = trial.neighbour.subject, trial.neighbour.variation.change
            line = _changed_line(current, subject)
            rows.append(Row(change, line, self._result(trial, failures)))
            if trial in failures:
                # Just two operators that fail alike may well have a bug each.
                if swaps != [trial] and trial.neighbour.variation.widens:
                    witnesses = self._take_failure(trial, witnesses)
                if change == AT_MODULE_LEVEL:
                    case = replace(case, source=subject.source, trail=(*case.trail, case.source))
            elif self._is_true_pass(trial):
                passing.append(sites_of(subject))
                for witness, site in trial.counterparts:
                    witness.passing += [site] if site else []
        trigger = learn(witnesses, passing, partial(_ordinary, oracle))
        explanation = Explanation(str(trigger), tuple(rows))
        return replace(case, stage="confirm", explanation=explanation, tried=(), passing=()), []


def _swaps_apart(trial: _Trial) -> bool:
    """Whether it exchanges two operators that a compiler has separate code for."""
    operators = {*trial.neighbour.variation.swaps_operator}
    swapped = (each.site for each, _ in trial.counterparts if each.site.op in operators)
    # Of floats, the remainder is worked out from the quotient.
    is_division = operators == {"//", "%"} and any(
        each.facts.get("type") == ("float",) for each in swapped
    )
    return bool(operators & ARITHMETIC) and not operators <= _BITWISE and not is_division


def _shape(output: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"0x\w+", "", output))


def _changed_line(base: Subject, neighbour: Subject) -> str:
    old = {line.strip() for line in base.program.lines}
    new = [line.strip() for line in neighbour.program.lines if line.strip() not in old]
    telling = [line for line in new if not line.startswith(("def ", "class ")) and line != "main()"]
    return "; ".join((telling or new)[-2:])
