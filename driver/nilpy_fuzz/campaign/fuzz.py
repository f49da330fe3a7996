"""One batch of a campaign: make programs, dodge what is known, run them, sort what diverges."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from nilpy_fuzz.campaign.coverage import cell_key
from nilpy_fuzz.campaign.mutation import Parent, mutate
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Outcome, compare
from nilpy_fuzz.execution.pack import entry_call
from nilpy_fuzz.execution.ways import try_all
from nilpy_fuzz.explain.causes import Cause, present, without
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.explain.trigger import Pattern, parse_trigger
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.history import Counts, new_counts
from nilpy_fuzz.shrink.passes.bold import narrowed, traits
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_smith import FEATURES, VERSION, Generated, Recipe, generate
from nilpy_smith.dice import Dice

_SECOND_LOOK_SHARE = 0.5
MUTANT = "a mutation of "


@dataclass(frozen=True)
class Mutation:
    parent: Parent
    seed: int


Order = Recipe | Mutation | Origin
"""A program to try. An `Origin` is one that exists already: a probe, or a second look."""


@dataclass(frozen=True)
class Batch:
    orders: tuple[Order, ...]
    flags: tuple[str, ...]
    dodges: bool
    risks: Mapping[Order, float]


@dataclass
class Harvest:
    counts: Counter[str] = field(default_factory=Counter)
    cases: list[Case] = field(default_factory=list)
    hits: list[tuple[str, str]] = field(default_factory=list)
    """The id and standing of the cause of each known divergence."""
    again: list[Order] = field(default_factory=list)
    """What a crash before it cut off, and known hits with their cause rewritten away."""
    cells: Counts = field(default_factory=new_counts)
    triggers: Counts = field(default_factory=new_counts)
    attempts: Counter[str] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _Entrant:
    order: Order
    subject: Subject
    origin: Origin
    generated: Generated | None = None
    tests: tuple[Cause, ...] = ()
    """The causes that it matches, and was let through to test."""


def origin_of(generated: Generated) -> Origin:
    recipe = generated.recipe
    source = generated.source(trace=True)
    return Origin(
        source, "", "", (), recipe.command(trace=True), VERSION, recipe.seed, generated.features
    )


class _Fuzzer:
    def __init__(self, judge: Judge, batch: Batch) -> None:
        self._judge = judge
        self._batch = batch
        self.harvest = Harvest()
        self._met: set[Pattern] = set()

    def _make(self, order: Order) -> _Entrant | None:
        oracle = self._judge.oracle
        if isinstance(order, Mutation):
            mutant = mutate(oracle, order.parent.source, order.seed)
            origin = Origin("", "", "", made_by=MUTANT + order.parent.name, seed=order.seed)
            return _Entrant(order, mutant, origin) if mutant else None
        if isinstance(order, Origin):
            generated, origin = None, order
        else:
            generated = generate(order)
            origin = origin_of(generated)
        subject = oracle.observe_if_valid(origin.source)
        self.harvest.counts["invalid"] += bool(generated and not subject)
        return _Entrant(order, subject, origin, generated) if subject else None

    def _completes_a_pair(self, subject: Subject) -> bool:
        """Keeps apart the programs that are known to trip the compiler together."""
        pairs = [
            parse_trigger(each.triggers[0]).patterns
            for each in self._judge.causes
            if each.needs_neighbour
        ]
        own = {each for patterns in pairs for each in patterns if each.is_met(sites_of(subject))}
        if any(
            patterns[0] in own and {*patterns} <= self._met | own
            for patterns in pairs
            if patterns[1:]
        ):
            return True
        self._met |= own
        return False

    def _dodge(self, entrant: _Entrant, matched: Sequence[Cause]) -> _Entrant | None:
        """Cuts known causes out of a program, and drops it only if nothing is left."""
        harvest, subject = self.harvest, entrant.subject
        dice = Dice(subject.source)
        matched = [cause for cause in matched if cause in self._judge.causes]
        tests = tuple(cause for cause in matched if dice.chance(cause.test_share))
        avoided = [
            cause for cause in self._judge.causes if cause not in tests and cause.test_share < 1
        ]
        to_cut = [cause for cause in matched if cause not in tests]
        for cause in to_cut:
            harvest.triggers[cause.triggers[0]]["dodged"] += 1
        rest = (
            without(self._judge.oracle, subject, avoided, keep_values=False) if to_cut else subject
        )
        if not rest or self._completes_a_pair(rest):
            harvest.counts["dodged"] += 1
            return None
        origin = entrant.origin
        if to_cut:
            harvest.counts["trimmed"] += 1
            origin = replace(origin, made_by=f"{origin.made_by} # then known causes were cut out")
        return replace(entrant, subject=rest, origin=origin, tests=tuple(present(tests, rest)))

    def _entrants(self) -> list[_Entrant]:
        made: list[_Entrant] = []
        for order in self._batch.orders:
            self._judge.lab.require_time()
            made += filter(None, [self._make(order)])
        if not self._batch.dodges:
            return made
        matches = [
            [] if isinstance(each.order, Origin) else present(self._judge.causes, each.subject)
            for each in made
        ]
        self._judge.try_witnesses(cause for matched in matches for cause in matched)
        return [*filter(None, map(self._dodge, made, matches))]

    def run(self) -> None:
        entrants = self._entrants()
        subjects = [each.subject for each in entrants]
        setup = self._judge.lab.setup

        def settle(at: int, outcome: Outcome) -> Iterable[int]:
            """Those that a crash cut off wait for the next batch, rather than cost a compile."""
            ends_pack = outcome.ending in ("crash", "hang") and not outcome.alone
            if not ends_pack or not setup.costs.selectable or entry_call(subjects[at].program):
                return ()
            return [
                later
                for later in range(at, len(subjects))
                if not entry_call(subjects[later].program)
            ]

        risks = [self._batch.risks[each.order] for each in entrants]
        outcomes = try_all(self._judge.lab, subjects, self._batch.flags, settle=settle, risks=risks)
        baseline = self._judge.baseline
        controls = try_all(baseline, subjects, self._batch.flags) if baseline else outcomes
        ran = zip(subjects, outcomes, strict=True)
        company = tuple(
            each.source
            for each, outcome in ran
            if outcome and outcome.ending not in COMPILE_TIME_KINDS
        )
        for entrant, outcome, control in zip(entrants, outcomes, controls, strict=True):
            if not outcome or not control:
                self.harvest.again.append(entrant.order)
            elif not outcome.is_tolerated and not control.is_tolerated:
                self._sort(entrant, outcome, control, company)
        self._judge.lab.tally["tried"] += len(subjects)

    def _sort(
        self, entrant: _Entrant, outcome: Outcome, control: Outcome, company: tuple[str, ...]
    ) -> None:
        subject, counts = entrant.subject, self.harvest.counts
        divergence = compare(subject.expected, outcome)
        is_case = not isinstance(entrant.order, Origin)
        counts["cases"] += is_case
        self._note_reach(entrant, outcome, divergence)
        control_is_wrong = bool(self._judge.baseline and compare(subject.expected, control))
        if not divergence:
            counts["fixed_by_candidate"] += control_is_wrong
            return
        counts["diverged" if is_case else "incidental"] += 1
        counts["refused"] += is_case and divergence.kind in COMPILE_TIME_KINDS
        if control_is_wrong:
            counts["both_wrong"] += 1
            return
        part = narrowed(self._judge.oracle, subject, divergence)
        try:
            cause = self._judge.attribute(part, divergence)
        except OutOfTime:
            cause = None
        if cause:
            self.harvest.hits.append((cause.id, cause.standing))
            self.harvest.triggers[cause.triggers[0]]["failed"] += cause in entrant.tests
            self.harvest.again += self._second_look(subject, cause) if is_case else ()
            return
        for tested in entrant.tests:
            is_blamed = tested.could_give(divergence) and present([tested], part)
            self.harvest.triggers[tested.triggers[0]]["failed"] += bool(is_blamed)
        origin = replace(
            entrant.origin,
            source=subject.source,
            expected=subject.expected,
            actual=outcome.stdout,
            flags=self._batch.flags,
        )
        neighbours = (
            ()
            if outcome.alone
            else company
            if subject.source in company
            else (*company, subject.source)
        )
        self.harvest.cases.append(
            Case(
                origin,
                subject.source,
                divergence,
                traits=traits(part, divergence),
                neighbours=neighbours,
            )
        )

    def _second_look(self, subject: Subject, cause: Cause) -> Iterator[Origin]:
        """A second bug may be hiding behind the known one."""
        if Dice(subject.expected).chance(_SECOND_LOOK_SHARE):
            rest = without(self._judge.oracle, subject, [cause], keep_values=True)
            if rest:
                yield Origin(
                    rest.source, "", "", made_by=f"a program with {cause.id} rewritten away"
                )

    def _note_reach(
        self, entrant: _Entrant, outcome: Outcome, divergence: Divergence | None
    ) -> None:
        harvest, generated = self.harvest, entrant.generated
        for cause in entrant.tests:
            harvest.triggers[cause.triggers[0]]["tested"] += 1
        if not generated:
            return
        harvest.attempts.update(generated.features)
        if divergence and divergence.compiles_lost:
            for name in generated.features:
                is_suspect = FEATURES[name].group in ("scenario", "iterable")
                harvest.refusals[name] += divergence.compiles_lost if is_suspect else 1
        printed = (text.split("\n") for text in (entrant.subject.expected, outcome.stdout))
        labels = set.intersection(
            *({line.partition(" ")[0] for line in lines} for lines in printed)
        )
        for label in labels & generated.cells.keys():
            for cell in generated.cells[label]:
                harvest.cells[cell.feature][cell_key(cell)] += 1


def fuzz(judge: Judge, batch: Batch) -> Harvest:
    fuzzer = _Fuzzer(judge, batch)
    fuzzer.run()
    return fuzzer.harvest
