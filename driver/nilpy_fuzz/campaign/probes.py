"""Probes: a tiny program for each feature, tried once on each build."""

from collections.abc import Sequence
from functools import partial

from nilpy_fuzz.campaign.fuzz import origin_of
from nilpy_fuzz.campaign.priority import traits
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.execution.outcome import Divergence, Outcome, Trial
from nilpy_fuzz.execution.ways import Alone, in_bulk, quickest
from nilpy_fuzz.ledger.case import Case, case_of
from nilpy_fuzz.source.files import digest
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import PROFILES, generate
from nilpy_smith.probes import probe_recipe

_USUAL_TO_A_JOB, _RARE_TO_A_JOB = 150, 4


def try_probes(context: Context, sources: Sequence[str], are_rare: bool) -> None:
    compiler = context.compiler
    subjects = [compiler.oracle.observe(source) for source in sources]
    way = quickest(compiler)
    trials = (
        way.trials(subjects) if are_rare else in_bulk(compiler, (), dict.fromkeys(subjects, 1.0))
    )
    for trial in trials:
        divergence = trial.divergence
        # A refusal that nobody expected turns a feature off only if it holds alone.
        if divergence and divergence.is_at_compile_time and not (are_rare or trial.outcome.alone):
            trial = Alone(compiler).trial(trial.subject)
        if not trial.outcome.is_tolerated:
            context.known.tried[digest(trial.subject.source)] = trial.divergence


def _outcome_like(expected: str, divergence: Divergence) -> Outcome:
    """The cache keeps only where a probe first went wrong."""
    lines = [*expected.split("\n")[: divergence.output_line], ""]
    if divergence.kind == "wrong-output":
        return Outcome("success", "\n".join(lines) + divergence.actual + "\n")
    return Outcome(divergence.kind, "\n".join(lines), divergence.message, divergence.line)


class Probes:
    def __init__(self, session: Session, profile: str) -> None:
        self._session = session
        self._trials = session.learnt.trials
        features = PROFILES[profile].features
        self._origins = {
            each.name: origin_of(generate(probe_recipe(each, profile))) for each in features
        }
        self.keys = {name: digest(origin.source) for name, origin in self._origins.items()}
        untried = [each for each in features if self.keys[each.name] not in self._trials]
        self._usual = [each.name for each in untried if not each.is_rare]
        self._rare = [each.name for each in untried if each.is_rare]
        self._unreported = [name for name, key in self.keys.items() if key in self._trials]
        self.running = 0

    def untried(self) -> list[str]:
        return [name for name, key in self.keys.items() if key not in self._trials]

    def refused(self) -> list[str]:
        found = ((name, self._trials.get(key)) for name, key in self.keys.items())
        return [name for name, divergence in found if divergence and divergence.is_at_compile_time]

    def usable(self) -> frozenset[str]:
        return frozenset(self.keys).difference(self.untried(), self.refused())

    def take_diverging(self) -> list[str]:
        """Each is given once."""
        names, self._unreported = self._unreported, []
        return [name for name in names if self._trials.get(self.keys[name])]

    def case_of(self, name: str) -> Case:
        origin, divergence = self._origins[name], self._trials[self.keys[name]]
        assert divergence
        probe = self._session.compiler.oracle.observe(origin.source)
        trial = Trial(probe, _outcome_like(probe.expected, divergence))
        return case_of(trial, origin, traits(probe, divergence))

    def usual_job(self) -> Job | None:
        return self._job(self._usual, _USUAL_TO_A_JOB)

    def rare_job(self) -> Job | None:
        """Most of these are refused, which costs a whole compile where there is no warm one."""
        return self._job(self._rare, _RARE_TO_A_JOB)

    def _job(self, waiting: list[str], count: int) -> Job | None:
        names, waiting[:count] = waiting[:count], []
        if not names:
            return None
        self.running += 1
        arguments = [self._origins[name].source for name in names], waiting is self._rare
        return Job("probes", try_probes, arguments, partial(self._done, names))

    def _done(self, names: Sequence[str], _: None) -> None:
        self.running -= 1
        self._unreported += names
