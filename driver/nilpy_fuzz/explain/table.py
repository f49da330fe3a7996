"""Explains a minimal program by trying its neighbours: the boundary table, and the trigger."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, zip_longest

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import Divergence, Trial
from nilpy_fuzz.execution.ways import Way
from nilpy_fuzz.explain.boundary import Result, Row
from nilpy_fuzz.explain.causes import Cause, present
from nilpy_fuzz.explain.learn import Witness, learn
from nilpy_fuzz.explain.trigger import Trigger
from nilpy_fuzz.explain.variations import VARIATIONS
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.shrink.slipping import writes_something_new
from nilpy_fuzz.source.edits import main_function
from nilpy_fuzz.source.program import Edit, apply, parse_if_valid
from nilpy_fuzz.source.sites.operators import ARITHMETIC
from nilpy_fuzz.source.sites.reader import Site, Sites, sites_of
from nilpy_fuzz.source.slices import sweep, sweeps
from nilpy_fuzz.source.subject import Subject
from nilpy_smith import Recipe, generate

_BITWISE = frozenset("&|^")
_SET_READERS = frozenset({"sorted()", "len()", "sum()", "list()", "tuple()", "min()", "max()"})
_MAX_NEIGHBOURS = 70
_MAX_LINES = 2000
_MAX_HANGS = 5
_MAX_COMPILES = 12
"""For a way that is not quick."""
_ORDINARY_PROGRAMS = 100


@dataclass(frozen=True)
class Explanation:
    trigger: Trigger
    boundary: tuple[Row, ...]
    other_failures: tuple[Trial, ...]
    """Neighbours that went wrong in a way that the trigger does not account for."""


_ORDINARY: list[Sites] = []


def ordinary_programs(oracle: Oracle) -> list[Sites]:
    """They are the same for every oracle, and take a second or two to make."""
    if not _ORDINARY:
        sources = (generate(Recipe(seed)).source(trace=True) for seed in range(_ORDINARY_PROGRAMS))
        _ORDINARY[:] = [
            sites_of(subject) for subject in map(oracle.try_observe, sources) if subject
        ]
    return _ORDINARY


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


def _broken_annotations(subject: Subject) -> set[str]:
    """A compiler that trusts annotations goes wrong on each of these, whatever else it does."""
    sites = sites_of(subject).all
    return {key for key in ("inexact", "overflows") if any(key in each.facts for each in sites)}


def _neighbours(oracle: Oracle, base: Subject, causes: Sequence[Cause]) -> Iterator[_Neighbour]:
    seen = {base.source}
    known, broken = present(causes, base), _broken_annotations(base)
    # Sweeping a neighbour clears away the route that it replaced, but must take nothing else.
    can_sweep = sweep(base.source) == base.source
    # In turns, so that every sort of change is tried even if not all of each can be.
    for variation in filter(None, chain(*zip_longest(*(vary(base) for vary in VARIATIONS)))):
        source = apply(base.source, variation.edit)
        edits = [variation.edit]
        for swept, edit in sweeps(source) if can_sweep else ():
            source = swept
            edits.append(edit)
        program = None if source in seen else parse_if_valid(source)
        seen.add(source)
        if not program or writes_something_new(base.program, program):
            continue
        subject = oracle.edit(base, source)
        if not subject or subject.prints_address or _broken_annotations(subject) - broken:
            continue
        # A neighbour with another cause would fail for that reason, and widen this trigger.
        if all(each in known or each.is_wide for each in present(causes, subject)):
            yield _Neighbour(variation, tuple(edits), subject)


def _try_neighbours(way: Way, neighbours: Sequence[_Neighbour]) -> Iterator[Trial]:
    """As many as can be afforded."""
    tally, hangs = way.compiler.tally, 0
    last_compile = tally["compiles"] + _MAX_COMPILES
    for trial in way.trials(each.subject for each in neighbours):
        yield trial
        hangs += trial.outcome.is_hang
        if hangs >= _MAX_HANGS or (not way.is_quick and tally["compiles"] >= last_compile):
            return


@dataclass(frozen=True, eq=False)
class _Tried:
    neighbour: _Neighbour
    trial: Trial
    counterparts: list[tuple[Witness, Site | None]]

    @property
    def divergence(self) -> Divergence | None:
        return self.trial.divergence


class _Table:
    def __init__(self, minimal: Trial) -> None:
        assert minimal.divergence
        self._base = minimal.subject
        self._divergence = minimal.divergence

    def _witnesses(self) -> list[Witness]:
        program = self._base.program
        main = main_function(program)
        scaffolding = {main, *ast.walk(program.tree.body[-1])} if main else set()
        sites = sites_of(self._base).all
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

    def _wrong_output(self) -> str | None:
        lines, at = self._base.expected.split("\n"), self._divergence.output_line
        lines[at : at + 1] = [self._divergence.actual]
        return "\n".join(lines) if self._divergence.kind == "wrong-output" else None

    def _fails_alike(self, trial: _Tried) -> bool:
        """A neighbour that has lost part of the program must also go wrong in the same way."""
        ours, theirs = self._divergence, trial.divergence
        if not theirs:
            return False
        both_ran = not (ours.is_at_compile_time or theirs.is_at_compile_time)
        if both_ran and trial.neighbour.variation.any_symptom:
            return True
        if not theirs.resembles(ours):
            return False
        is_whole = all(site or not each.is_essential for each, site in trial.counterparts)
        return is_whole or _shape(theirs.actual) == _shape(ours.actual)

    def _result(self, trial: _Tried, failures: Sequence[_Tried]) -> Result:
        if not trial.divergence:
            return "passes"
        is_alike = trial in failures and trial.divergence.resembles(self._divergence)
        return "fails" if is_alike else "fails differently"

    def _take_failure(self, trial: _Tried, witnesses: list[Witness]) -> list[Witness]:
        """Returns the witnesses left: what a failing neighbour does without is no cause."""
        for witness, site in trial.counterparts:
            if site and not (trial.neighbour.variation.changes_use and site.op == "print()"):
                witness.failing.append(site)
        kept = [each for each, site in trial.counterparts if site]
        return [each for each in witnesses if each in kept] or witnesses

    def _is_true_pass(self, trial: _Tried) -> bool:
        if trial.neighbour.variation.swaps_operator:
            return False  # The trigger names its operators; this says nothing of the rest.
        if trial.divergence:
            return self._divergence.is_at_compile_time and not trial.divergence.is_at_compile_time
        # Else the wrong answer merely happens to be the right one here.
        return trial.neighbour.subject.expected != self._wrong_output()

    def conclude(
        self, oracle: Oracle, tried: Sequence[tuple[_Neighbour, Trial]], agreeing: Sequence[Subject]
    ) -> Explanation:
        witnesses = self._witnesses()
        trials = [
            _Tried(
                neighbour,
                trial,
                [(each, neighbour.counterpart(each.site, self._base)) for each in witnesses],
            )
            for neighbour, trial in tried
            if not trial.outcome.is_tolerated
        ]
        failures = [*filter(self._fails_alike, trials)]
        swaps = [each for each in failures if _swaps_apart(each)]
        passing = [sites_of(each) for each in agreeing if each.path == self._base.path]
        rows = []
        for trial in trials:
            subject, change = trial.neighbour.subject, trial.neighbour.variation.change
            rows.append(
                Row(change, _changed_line(self._base, subject), self._result(trial, failures))
            )
            if trial in failures:
                # Just two operators that fail alike may well have a bug each.
                if swaps != [trial] and trial.neighbour.variation.widens:
                    witnesses = self._take_failure(trial, witnesses)
            elif self._is_true_pass(trial):
                passing.append(sites_of(subject))
                for witness, site in trial.counterparts:
                    witness.passing += [site] if site else []
        trigger = learn(witnesses, passing, partial(ordinary_programs, oracle))
        others = (each.trial for each in trials if each.divergence and each not in failures)
        unexplained = (each for each in others if not trigger.matches(sites_of(each.subject)))
        return Explanation(trigger, tuple(rows), tuple(unexplained))


def explain(
    way: Way, minimal: Trial, causes: Sequence[Cause] = (), agreeing: Sequence[Subject] = ()
) -> Explanation:
    """`agreeing` are smaller programs that the reducer has already seen pass."""
    oracle, base = way.compiler.oracle, minimal.subject
    limit = min(_MAX_NEIGHBOURS, _MAX_LINES // len(base.program.lines) + 5)
    neighbours = list(islice(_neighbours(oracle, base, causes), limit))
    tried = list(zip(neighbours, _try_neighbours(way, neighbours), strict=False))
    return _Table(minimal).conclude(oracle, tried, agreeing)


def _swaps_apart(trial: _Tried) -> bool:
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
