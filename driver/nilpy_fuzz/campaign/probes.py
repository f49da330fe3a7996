"""Probes: a tiny program for each feature, tried once on each build."""

from collections.abc import Sequence

from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, compare
from nilpy_fuzz.execution.ways import try_all
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.case import digest
from nilpy_smith import PROFILES, Feature, Recipe, generate

_COMPANIONS = {"iterable": ("loops.for-each",), "operation": (), "scenario": ()}
_PROBES_TO_A_JOB = 150
_RARE_PROBES_TO_A_JOB = 2


def probe_recipe(feature: Feature, profile: str) -> Recipe:
    companions = _COMPANIONS.get(feature.group, ("int.add",))
    companions += ("scope.nested",) * (feature.name == "route.closure")
    companions += ("route.local",) * (feature.group == "name")
    return Recipe(0, profile, 1, (feature.name, *companions))


def try_probes(judge: Judge, sources: Sequence[str]) -> None:
    subjects = [judge.oracle.observe(source) for source in sources]
    for subject, outcome in zip(subjects, try_all(judge.lab, subjects), strict=True):
        # A feature is turned off only on the word of its probe alone.
        if outcome and outcome.ending == "reject" and not outcome.alone:
            [outcome] = try_all(judge.lab, [subject])
        if outcome and not outcome.is_tolerated:
            judge.trials[digest(subject.source)] = compare(subject.expected, outcome)


class Probes:
    def __init__(self, session: Session, profile: str) -> None:
        self._trials = session.learnt.trials
        features = PROFILES[profile].features
        self.recipes = {each.name: probe_recipe(each, profile) for each in features}
        self.sources = {
            name: generate(each).source(trace=True) for name, each in self.recipes.items()
        }
        self.keys = {name: digest(source) for name, source in self.sources.items()}
        untried = [each for each in features if self.keys[each.name] not in self._trials]
        self._usual = [each.name for each in untried if not each.is_rare]
        self._rare = [each.name for each in untried if each.is_rare]
        self.running = 0

    @property
    def has_usual_left(self) -> bool:
        return bool(self._usual)

    def untried(self) -> list[str]:
        return [name for name, key in self.keys.items() if key not in self._trials]

    def refused(self) -> list[str]:
        found = ((name, self._trials.get(key)) for name, key in self.keys.items())
        return [
            name
            for name, divergence in found
            if divergence and divergence.kind in COMPILE_TIME_KINDS
        ]

    def usable(self) -> frozenset[str]:
        return frozenset(self.keys).difference(self.untried(), self.refused())

    def next_job(self) -> Job | None:
        """Rare features go last and few at a time: most are refused, at a compile each."""
        queue, count = (
            (self._usual, _PROBES_TO_A_JOB) if self._usual else (self._rare, _RARE_PROBES_TO_A_JOB)
        )
        names, queue[:count] = queue[:count], []
        if not names:
            return None
        self.running += 1
        return Job("probes", try_probes, ([self.sources[name] for name in names],), self._done)

    def _done(self, _: None) -> None:
        self.running -= 1
