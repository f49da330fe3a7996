"""One batch of a campaign: make programs, dodge what is known, run them, sort what diverges."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from nilpy_fuzz.campaign.fuzzing.orders import Mutation, Order, make
from nilpy_fuzz.campaign.fuzzing.steering import cell_key
from nilpy_fuzz.campaign.priority import traits
from nilpy_fuzz.campaign.suite.candidates import Candidate
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import CANARY, Divergence, Trial
from nilpy_fuzz.execution.ways import in_bulk, quick_ways, quickest
from nilpy_fuzz.explain.causes import Cause, cut_away, present
from nilpy_fuzz.explain.trigger import Pattern, parse_trigger
from nilpy_fuzz.inside.procedures import Blocks
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.inside.tracer import reaching
from nilpy_fuzz.ledger.case import Case, Origin, case_of
from nilpy_fuzz.ledger.history import Counts, new_counts
from nilpy_fuzz.shrink.failure import statements_to_blame
from nilpy_fuzz.source.files import MAIN
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.slices import Slicer
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import FEATURES, Generated, Recipe
from nilpy_smith.dice import Dice

_MAX_WRONG_LINES = 6


@dataclass(frozen=True)
class Batch:
    orders: tuple[Order, ...]
    """An `Origin` among them was queued on another build."""
    risks: tuple[float, ...]
    """For each order, roughly the chance that it is refused."""
    flags: tuple[str, ...]
    dodges: bool
    looks_further: bool
    """Whether a program's later wrong lines become cases too."""
    probes_flags: bool = False
    """Whether it is yet to be seen that the flags work on this build."""
    reached: Blocks = field(default_factory=dict)
    """What the campaign has executed so far, and need not be looked for."""


@dataclass
class Harvest:
    counts: Counter[str] = field(default_factory=Counter)
    cases: list[Case] = field(default_factory=list)
    is_whole: bool = True
    """False if the time ran out in the middle."""
    flags_work: bool | None = None
    """None if the batch says nothing new about its flags."""
    cells: Counts = field(default_factory=new_counts)
    triggers: Counts = field(default_factory=new_counts)
    reach: Reach = field(default_factory=Reach)
    candidates: list[Candidate] = field(default_factory=list)
    """For the suite, if the batch was traced."""
    attempts: Counter[str] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _Entrant:
    order: Order
    risk: float
    subject: Subject
    origin: Origin
    generated: Generated | None = None
    tests: tuple[Cause, ...] = ()
    """The causes that it matches, and was let through to test."""


def _wrong_lines(trial: Trial) -> list[Divergence]:
    """Each line that came out wrong, for as long as the two outputs stay in step."""
    assert trial.divergence
    found = [trial.divergence]
    lines = zip(
        trial.subject.expected.split("\n"), trial.outcome.stdout.split("\n")[:-1], strict=False
    )
    for at, (wanted, got) in enumerate(lines):
        if wanted.partition(" ")[0] != got.partition(" ")[0]:
            break
        if wanted != got and at > trial.divergence.output_line:
            found.append(Divergence("wrong-output", "", 0, at, wanted, got))
    return found[:_MAX_WRONG_LINES]


def present_in_any_file(oracle: Oracle, subject: Subject, causes: Sequence[Cause]) -> list[Cause]:
    modules = (oracle.try_observe(subject.files, path) for path in subject.files.modules)
    found = {each.id for file in (subject, *modules) if file for each in present(causes, file)}
    return [each for each in causes if each.id in found]


def cut_from_each_file(oracle: Oracle, subject: Subject, causes: Sequence[Cause]) -> Subject | None:
    rest = cut_away(oracle, subject, causes)
    for path in subject.files.modules:
        if rest and path in rest.files.modules:
            module = oracle.try_observe(rest.files, path)
            rest = module and cut_away(oracle, module, causes)
    return rest if not rest or rest.path == MAIN else oracle.try_observe(rest.files)


class _Fuzzer:
    def __init__(self, context: Context, batch: Batch) -> None:
        self._context = context
        self._oracle = context.compiler.oracle
        self._known = context.known
        self._batch = batch
        self.harvest = Harvest()
        self._met: set[Pattern] = set()

    def _make(self, order: Order, risk: float) -> _Entrant | None:
        self._context.compiler.require_time()
        made = make(self._oracle, order)
        self.harvest.counts["invalid"] += isinstance(order, Recipe) and not made
        return _Entrant(order, risk, made.subject, made.origin, made.generated) if made else None

    def _dodged_causes(self, subject: Subject) -> list[Cause]:
        has_modules = bool(subject.files.modules)
        return [each for each in self._known.causes if has_modules or not each.needs_module]

    def _matched(self, subject: Subject) -> list[Cause]:
        return present_in_any_file(self._oracle, subject, self._dodged_causes(subject))

    def _completes_a_pair(self, subject: Subject) -> bool:
        """Keeps apart the programs that are known to trip the compiler together."""
        pairs = [
            parse_trigger(each.triggers[0]).patterns
            for each in self._known.causes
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
        causes = self._dodged_causes(subject)
        dice = Dice(subject.source)
        matched = [cause for cause in matched if cause in causes]
        tests = tuple(cause for cause in matched if dice.chance(cause.test_share))
        avoided = [cause for cause in causes if cause.test_share < 1 and cause not in tests]
        to_cut = [cause for cause in matched if cause not in tests]
        for cause in to_cut:
            harvest.triggers[cause.triggers[0]]["dodged"] += 1
        rest = cut_from_each_file(self._oracle, subject, avoided) if to_cut else subject
        if not rest or self._completes_a_pair(rest):
            harvest.counts["dodged"] += 1
            return None
        origin = entrant.origin
        if to_cut:
            harvest.counts["trimmed"] += 1
            origin = replace(origin, made_by=f"{origin.made_by} # then known causes were cut out")
        return replace(entrant, subject=rest, origin=origin, tests=tuple(present(tests, rest)))

    def _entrants(self) -> list[_Entrant]:
        made = [*filter(None, map(self._make, self._batch.orders, self._batch.risks))]
        if not self._batch.dodges:
            return made
        matches = [
            [] if isinstance(each.order, Origin) else self._matched(each.subject) for each in made
        ]
        self._known.try_entries(cause for matched in matches for cause in matched)
        return [*filter(None, map(self._dodge, made, matches))]

    def _probe_flags(self) -> None:
        """If they break every program, that is one case, and the batch does without them."""
        flags = self._batch.flags
        trial = quickest(self._context.compiler, flags).trial(self._oracle.observe(CANARY))
        if trial.outcome.ending != "starved":
            self.harvest.flags_work = trial.agrees
        if trial.divergence and self._batch.looks_further:
            self.harvest.counts["incidental"] += 1
            self.harvest.cases.append(case_of(trial, Origin("", flags=flags, made_by="a probe")))
        if not trial.agrees:
            self._batch = replace(self._batch, flags=())

    def run(self) -> None:
        if self._batch.probes_flags:
            self._probe_flags()
        entrants = self._entrants()
        compiler, flags = self._context.compiler, self._batch.flags
        risks = {each.subject: each.risk for each in entrants}
        with reaching(compiler, self._batch.reached, self.harvest.reach):
            trials = [*in_bulk(compiler, flags, risks)]
        compiler.tally["tried"] += len(trials)
        company = tuple(
            each.subject.source
            for each in trials
            if not (each.divergence and each.divergence.is_at_compile_time)
        )
        for entrant, trial in zip(entrants, trials, strict=True):
            if trial.outcome.is_tolerated:
                compiler.tally[f"tolerated.{trial.outcome.ending}"] += 1
            else:
                self._sort(entrant, trial, company)

    def _sort(self, entrant: _Entrant, trial: Trial, company: tuple[str, ...]) -> None:
        counts, divergence = self.harvest.counts, trial.divergence
        is_fresh = not isinstance(entrant.order, Origin)
        if is_fresh:
            counts.update(cases=1, lines=trial.subject.files.line_count)
        self._note_reach(entrant, trial)
        if not divergence:
            self._offer_to_the_suite(entrant, trial)
            return
        counts["diverged" if is_fresh else "incidental"] += 1
        counts["refused"] += is_fresh and divergence.is_at_compile_time
        origin = replace(entrant.origin, flags=self._batch.flags)
        (_, part), *later = self._slices(trial)
        for tested in present(entrant.tests, part):
            self.harvest.triggers[tested.triggers[0]]["failed"] += 1
        case = case_of(trial, origin, traits(part, divergence))
        if not trial.outcome.alone:
            case = replace(case, neighbours=tuple(dict.fromkeys([*company, trial.subject.source])))
        self.harvest.cases.append(case)
        if self._batch.looks_further:
            self._add_later_lines(later, origin, {*case.traits})

    def _offer_to_the_suite(self, entrant: _Entrant, trial: Trial) -> None:
        order, subject = entrant.order, trial.subject
        # A user's own programs are read in place, and no part of them is copied to the suite.
        is_ours = isinstance(order, Recipe) or (
            isinstance(order, Mutation) and order.parent.is_ours
        )
        if is_ours and self.harvest.reach.procedures:
            candidate = Candidate(
                subject.files,
                trial.outcome.new_blocks,
                traits(subject),
                recipe=order if isinstance(order, Recipe) else None,
                parent=order.parent.name if isinstance(order, Mutation) else "",
            )
            self.harvest.candidates.append(candidate)

    def _slices(self, trial: Trial) -> Iterator[tuple[Divergence, Subject]]:
        """Each wrong line, with the part of the program that it depends on."""
        subject, slicer = trial.subject, Slicer(trial.subject)
        for at, wrong in enumerate(_wrong_lines(trial)):
            targets = [] if wrong.is_at_compile_time else statements_to_blame(subject, wrong)
            part = self._oracle.edit(subject, slicer.slice_to(targets[0])) if targets else None
            if part and wrong.expected in part.expected.split("\n"):
                yield wrong, part
            elif at == 0:
                yield wrong, subject

    def _add_later_lines(
        self, later: Sequence[tuple[Divergence, Subject]], origin: Origin, seen: set[str]
    ) -> None:
        """One that does nothing that the earlier ones did not is probably only their effect."""
        origin = replace(origin, made_by=f"{origin.made_by} # then sliced to a later wrong line")
        for way in quick_ways(self._context.compiler, self._batch.flags)[:1]:
            for wrong, part in later:
                own = traits(part, wrong)
                if not seen.issuperset(own) and (trial := way.trial(part)).divergence:
                    seen.update(own)
                    self.harvest.counts["incidental"] += 1
                    self.harvest.cases.append(case_of(trial, origin, own))

    def _note_reach(self, entrant: _Entrant, trial: Trial) -> None:
        harvest, generated, divergence = self.harvest, entrant.generated, trial.divergence
        for cause in entrant.tests:
            harvest.triggers[cause.triggers[0]]["tested"] += 1
        if not generated:
            return
        harvest.attempts.update(generated.features)
        if divergence and divergence.compiles_lost:
            for name in generated.features:
                is_suspect = FEATURES[name].group in ("scenario", "iterable")
                harvest.refusals[name] += divergence.compiles_lost if is_suspect else 1
        printed = (text.split("\n") for text in (trial.subject.expected, trial.outcome.stdout))
        labels = set.intersection(
            *({line.partition(" ")[0] for line in lines} for lines in printed)
        )
        for label in labels & generated.cells.keys():
            for cell in generated.cells[label]:
                harvest.cells[cell.feature][cell_key(cell)] += 1


def fuzz(context: Context, batch: Batch) -> Harvest:
    fuzzer = _Fuzzer(context, batch)
    try:
        fuzzer.run()
    except OutOfTime:
        fuzzer.harvest.is_whole = False
    return fuzzer.harvest
