"""Explains a minimal program by trying its neighbours: the boundary table, and the trigger."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import Divergence, Trial
from nilpy_fuzz.execution.ways import Way
from nilpy_fuzz.explain.boundary import Result, Row, changed_line
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.explain.learn import Witness, learn
from nilpy_fuzz.explain.neighbours import Neighbour, Neighbourhood
from nilpy_fuzz.explain.trigger import Trigger
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.source.edits import main_function
from nilpy_fuzz.source.sites.operators import ARITHMETIC
from nilpy_fuzz.source.sites.reader import Site, Sites, sites_of
from nilpy_fuzz.source.subject import Subject
from nilpy_smith import Recipe, generate

_BITWISE = frozenset("&|^")
_SET_READERS = frozenset({"sorted()", "len()", "sum()", "list()", "tuple()", "min()", "max()"})
_MAX_NEIGHBOURS = 70
_MAX_LINES = 2000
_MAX_HANGS = 5
_MAX_COMPILES = 12
"""For a way that is not quick."""
_MAX_RETRIES = 12
_ORDINARY_PROGRAMS = 100


@dataclass(frozen=True)
class Explanation:
    trigger: Trigger
    boundary: tuple[Row, ...]
    """Those that tell most come first."""
    other_failures: tuple[Trial, ...]
    """Neighbours that went wrong in a way that the trigger does not account for."""
    contrast: str = ""
    """A line that passes, and differs only in that an operand comes by a plainer route."""


_ORDINARY: list[Sites] = []


def ordinary_programs(oracle: Oracle) -> list[Sites]:
    """They are the same for every oracle, and take a second or two to make."""
    if not _ORDINARY:
        sources = (generate(Recipe(seed)).source(trace=True) for seed in range(_ORDINARY_PROGRAMS))
        _ORDINARY[:] = [
            sites_of(subject) for subject in map(oracle.try_observe, sources) if subject
        ]
    return _ORDINARY


def _try_neighbours(way: Way, neighbours: Sequence[Neighbour]) -> Iterator[Trial]:
    """As many as can be afforded."""
    tally, hangs = way.compiler.tally, 0
    last_compile = tally["compiles"] + _MAX_COMPILES
    for trial in way.trials(each.subject for each in neighbours):
        yield trial
        hangs += trial.outcome.is_hang
        if hangs >= _MAX_HANGS or (not way.is_quick and tally["compiles"] >= last_compile):
            return


def _may_pass_for_emptiness(neighbour: Neighbour, trial: Trial) -> bool:
    """Whether it agrees, and has or computes an empty value that it was not made to test."""
    if not trial.agrees or neighbour.variation.changes_value:
        return False
    subject = neighbour.subject
    seen = filter(None, map(subject.seen, subject.program.nodes))
    return any("empty" in each.classes for each in seen) or bool(neighbour.variation.swaps_operator)


def _retried_with_fuller_values(
    way: Way, neighbourhood: Neighbourhood, minimal: Trial, tried: dict[Neighbour, Trial]
) -> list[tuple[Neighbour, Trial]]:
    """`set() & set()` passes whatever `&` does. Such a row gives way to one with values in it."""
    doubtful = [each for each, trial in tried.items() if _may_pass_for_emptiness(each, trial)]
    unchanged = Neighbour(Variation("the repro", ()), 0, (), minimal.subject)
    control = neighbourhood.with_fuller_values(unchanged) if doubtful else None
    # If the repro itself needs its values as they are, they are not shrinking's doing.
    if not control or not way.trial(control.subject).divergence:
        return [*tried.items()]
    doubtful.sort(key=lambda each: not each.variation.swaps_operator)
    pairs = ((each, neighbourhood.with_fuller_values(each)) for each in doubtful)
    fuller = dict(islice(((old, new) for old, new in pairs if new), _MAX_RETRIES))
    retried = zip(fuller, _try_neighbours(way, [*fuller.values()]), strict=False)
    failed = {old: (fuller[old], trial) for old, trial in retried if trial.divergence}
    return [failed.get(each, (each, trial)) for each, trial in tried.items()]


@dataclass(frozen=True, eq=False)
class _Tried:
    neighbour: Neighbour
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

    def _presumed_causes(self, site: Site) -> set[str]:
        """A compiler that refuses `list()` may well take `list(x)`, and no neighbour tries that."""
        is_builtin_call = site.op.endswith("()")
        return {"arguments"} if is_builtin_call and self._divergence.is_at_compile_time else set()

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
            Witness(site, is_essential=not site.is_plumbing, proven=self._presumed_causes(site))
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

    def _take_pass(self, trial: _Tried) -> None:
        key = trial.neighbour.variation.removes
        for witness, site in trial.counterparts:
            if site:
                witness.passing.append(site)
            if key in witness.site.facts and (not site or site.fact(key) != witness.site.fact(key)):
                witness.proven.add(key)
                witness.is_essential = True

    def _is_true_pass(self, trial: _Tried) -> bool:
        if trial.neighbour.variation.swaps_operator:
            return False  # The trigger names its operators; this says nothing of the rest.
        if trial.divergence:
            return self._divergence.is_at_compile_time and not trial.divergence.is_at_compile_time
        # Else the wrong answer merely happens to be the right one here.
        return trial.neighbour.subject.expected != self._wrong_output()

    def _rows(
        self, trials: Sequence[_Tried], failures: Sequence[_Tried], trigger: Trigger
    ) -> dict[_Tried, Row]:
        """A pass and a failure of each sort in turn, and last the rows that tell little."""
        needed = {site for each in trigger.patterns[:1] for site in each.find(sites_of(self._base))}
        turns: Counter[tuple[int, Result]] = Counter()
        rows, ranks = {}, {}
        for trial in trials:
            neighbour, result = trial.neighbour, self._result(trial, failures)
            lacks_the_operation = not any(
                site for each, site in trial.counterparts if each.site in needed
            )
            is_luck = neighbour.subject.expected == self._wrong_output()
            tells_little = result == "fails differently" or (
                result == "passes"
                and (is_luck or (lacks_the_operation and not neighbour.variation.keeps_output))
            )
            turn = turns[neighbour.sort, result]
            if result == "fails" and neighbour.variation.keeps_output:
                turn += 1  # That a name or the order makes no difference is no surprise.
            elif not tells_little:
                turns[neighbour.sort, result] += 1
            program = neighbour.subject.program
            line = changed_line(self._base.program, program)
            rows[trial] = Row(neighbour.variation.change, line, result, program.source)
            ranks[trial] = tells_little, turn, neighbour.sort, result != "passes"
        return {each: rows[each] for each in sorted(trials, key=ranks.__getitem__)}

    def conclude(
        self, oracle: Oracle, tried: Sequence[tuple[Neighbour, Trial]], agreeing: Sequence[Subject]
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
        for trial in trials:
            if trial in failures:
                # Just two operators that fail alike may well have a bug each.
                if swaps != [trial] and trial.neighbour.variation.widens:
                    witnesses = self._take_failure(trial, witnesses)
            elif self._is_true_pass(trial):
                passing.append(sites_of(trial.neighbour.subject))
                self._take_pass(trial)
        trigger = learn(witnesses, passing, partial(ordinary_programs, oracle))
        others = (each.trial for each in trials if each.divergence and each not in failures)
        unexplained = (each for each in others if not trigger.matches(sites_of(each.subject)))
        rows = self._rows(trials, failures, trigger)
        plainer = (row for each, row in rows.items() if each.neighbour.variation.is_plainer)
        contrast = next((row.line for row in plainer if row.result == "passes"), "")
        return Explanation(trigger, tuple(rows.values()), tuple(unexplained), contrast)


def explain(
    way: Way, minimal: Trial, causes: Sequence[Cause] = (), agreeing: Sequence[Subject] = ()
) -> Explanation:
    """`agreeing` are smaller programs that the reducer has already seen pass."""
    oracle, base = way.compiler.oracle, minimal.subject
    limit = min(_MAX_NEIGHBOURS, _MAX_LINES // len(base.program.lines) + 5)
    neighbourhood = Neighbourhood(oracle, base, causes)
    neighbours = list(islice(neighbourhood, limit))
    trials = dict(zip(neighbours, _try_neighbours(way, neighbours), strict=False))
    tried = _retried_with_fuller_values(way, neighbourhood, minimal, trials)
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
