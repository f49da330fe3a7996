"""Probes: a tiny program for each feature, tried once on each build."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from nilpy_fuzz.campaign.fuzzing.batch import Harvest
from nilpy_fuzz.campaign.fuzzing.orders import origin_of
from nilpy_fuzz.campaign.priority import traits
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.campaign.suite.candidates import Candidate
from nilpy_fuzz.campaign.suite.keeper import Suite
from nilpy_fuzz.execution.outcome import Divergence, Outcome, Trial
from nilpy_fuzz.execution.ways import Alone, in_bulk, quickest
from nilpy_fuzz.inside.procedures import Blocks
from nilpy_fuzz.inside.tracer import reaching
from nilpy_fuzz.ledger.case import Case, Origin, case_of
from nilpy_fuzz.source.files import Files, digest
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import FEATURES, PROFILES, Feature, generate
from nilpy_smith.probes import probe_recipe

_USUAL_TO_A_JOB, _RARE_TO_A_JOB = 150, 4


def try_probes(
    context: Context, programs: Sequence[Files], are_rare: bool, reached: Blocks
) -> Harvest:
    compiler, harvest = context.compiler, Harvest()
    subjects = [compiler.oracle.observe(files) for files in programs]
    with reaching(compiler, reached, harvest.reach):
        trials = list(
            quickest(compiler).trials(subjects)
            if are_rare
            else in_bulk(compiler, (), dict.fromkeys(subjects, 1.0))
        )
    harvest.candidates = [
        Candidate(each.subject.files, each.outcome.new_blocks, traits(each.subject))
        for each in trials
        if each.agrees and harvest.reach.procedures
    ]
    held_alone = set()
    for trial in trials:
        divergence = trial.divergence
        # A refusal that nobody expected turns a feature off only if its like holds alone.
        is_doubtful = not (are_rare or trial.outcome.alone)
        if (
            is_doubtful
            and divergence
            and divergence.is_at_compile_time
            and divergence.signature not in held_alone
        ):
            trial = Alone(compiler).trial(trial.subject)
            if trial.divergence:
                held_alone.add(trial.divergence.signature)
        if not trial.outcome.is_tolerated:
            context.known.tried[digest(trial.subject.source)] = trial.divergence
    return harvest


def _outcome_like(expected: str, divergence: Divergence) -> Outcome:
    """The cache keeps only where a probe first went wrong."""
    lines = [*expected.split("\n")[: divergence.output_line], ""]
    if divergence.kind == "wrong-output":
        return Outcome("success", "\n".join(lines) + divergence.actual + "\n")
    return Outcome(divergence.kind, "\n".join(lines), divergence.message, divergence.line)


def _origin(feature: Feature, profile: str) -> Origin:
    return origin_of(generate(probe_recipe(feature, profile)))


def _import_of(module: str) -> str:
    return f"library.{module}"


class Probes:
    """A library module's import is probed first, and its features only if that compiles."""

    def __init__(self, session: Session, profile: str, suite: Suite) -> None:
        self._session = session
        self._suite = suite
        self._trials = session.learnt.trials
        # So ordered, a module's first refusal is the same one in every run.
        features = sorted(PROFILES[profile].features, key=lambda each: each.is_rare)
        self.origins = {each.name: _origin(each, profile) for each in features}
        self.keys = {name: digest(origin.source) for name, origin in self.origins.items()}
        untried = [each for each in features if self.keys[each.name] not in self._trials]
        self._imports = [each for each in untried if each.group == "library"]
        self._rare = [each for each in untried if each.is_rare or each.group == "import"]
        set_apart = {*self._imports, *self._rare}
        self._usual = [each for each in untried if each not in set_apart]
        self._unreported = [name for name, key in self.keys.items() if key in self._trials]
        self._reported_modules: set[str] = set()
        self.running = 0

    def _is_tried(self, name: str) -> bool:
        return self.keys[name] in self._trials

    def _is_refused(self, name: str) -> bool:
        divergence = self._trials.get(self.keys[name])
        return bool(divergence and divergence.is_at_compile_time)

    def _lacks_module(self, name: str) -> bool:
        module = FEATURES[name].module
        return bool(module) and self._is_refused(_import_of(module))

    def untried(self) -> list[str]:
        return [
            name for name in self.keys if not (self._is_tried(name) or self._lacks_module(name))
        ]

    def refused(self) -> list[str]:
        """What is switched off. All that a library module lacks is one entry."""
        refused = [FEATURES[name] for name in self.keys if self._is_refused(name)]
        counts = Counter(each.module for each in refused if each.module)
        return [each.name for each in refused if not each.module] + [
            f"module {module}"
            if self._is_refused(_import_of(module))
            else f"module {module} in part ({count})"
            for module, count in counts.items()
        ]

    def usable(self) -> frozenset[str]:
        return frozenset(
            name
            for name in self.keys
            if self._is_tried(name) and not (self._is_refused(name) or self._lacks_module(name))
        )

    def take_diverging(self) -> list[str]:
        """Each is given once, and of a library module's refusals only the first."""
        names, self._unreported = self._unreported, []
        diverging = []
        for name in names:
            module = FEATURES[name].module if self._is_refused(name) else ""
            if self._trials.get(self.keys[name]) and module not in self._reported_modules:
                diverging.append(name)
                self._reported_modules.update(filter(None, [module]))
        return diverging

    def case_of(self, name: str) -> Case:
        origin, divergence = self.origins[name], self._trials[self.keys[name]]
        assert divergence
        probe = self._session.compiler.oracle.observe(origin.files)
        trial = Trial(probe, _outcome_like(probe.expected, divergence))
        case = case_of(trial, origin, traits(probe, divergence))
        return replace(case, can_wait=divergence.is_at_compile_time)

    def usual_job(self) -> Job | None:
        return self._job(self._imports, _USUAL_TO_A_JOB) or self._job(self._usual, _USUAL_TO_A_JOB)

    def rare_job(self) -> Job | None:
        """Most of these are refused, which costs a whole compile where there is no warm one."""
        return self._job(self._rare, _RARE_TO_A_JOB)

    def _is_due(self, feature: Feature) -> bool:
        if not feature.module or feature.group == "library":
            return True
        return self._is_tried(_import_of(feature.module)) and not self._lacks_module(feature.name)

    def _job(self, waiting: list[Feature], count: int) -> Job | None:
        names = [each.name for each in islice(filter(self._is_due, waiting), count)]
        if not names:
            return None
        waiting[:] = [each for each in waiting if each.name not in names]
        self.running += 1
        programs = [self.origins[name].files for name in names]
        arguments = programs, waiting is not self._usual, self._suite.reached
        return Job("probes", try_probes, arguments, partial(self._done, names))

    def _done(self, names: Sequence[str], harvest: Harvest | None) -> None:
        self.running -= 1
        if harvest:
            self._suite.offer(harvest.candidates, harvest.reach)
        self._unreported += names
