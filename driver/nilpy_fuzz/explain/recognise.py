"""Says which programs diverge, and which divergences are known."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

from nilpy_fuzz.execution.compiler import Lab, OutOfTime
from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Outcome, compare
from nilpy_fuzz.execution.ways import Settle, try_all
from nilpy_fuzz.explain.causes import Cause, explanations
from nilpy_fuzz.ledger.case import digest
from nilpy_fuzz.targets.pxx.symptoms import EAGER_CAUSE, needs_laziness


class Judge:
    def __init__(self, lab: Lab, baseline: Lab | None, causes: Sequence[Cause]) -> None:
        self.lab = lab
        self.baseline = baseline
        self.oracle = lab.oracle
        self.causes = list(causes)
        self.trials: dict[str, Divergence | None] = {}
        """What was learnt of the build, for its cache."""

    def try_witnesses(self, causes: Iterable[Cause]) -> None:
        """Tries the catalogue entries among these, and forgets those that this build has fixed."""
        sources = {cause.witness for cause in causes if cause.is_untried}
        sources = {source for source in sources if digest(source) not in self.trials}
        subjects = [self.oracle.observe(source) for source in sorted(sources)]
        before = self.lab.tally["compiles"]
        outcomes = try_all(self.lab, subjects)
        self.lab.tally["catalogue_compiles"] += self.lab.tally["compiles"] - before
        for subject, outcome in zip(subjects, outcomes, strict=True):
            if outcome is None:
                raise OutOfTime
            if not outcome.is_tolerated:
                self.trials[digest(subject.source)] = compare(subject.expected, outcome)
        self.causes = [each for each in self.causes if self.trials.get(digest(each.witness), True)]

    def attribute(
        self,
        subject: Subject,
        divergence: Divergence,
        *,
        is_minimal: bool = False,
        among: Sequence[Cause] | None = None,
    ) -> Cause | None:
        causes = self.causes if among is None else among
        eager = (
            cause
            for cause in causes
            if is_minimal and cause.id == EAGER_CAUSE and divergence.kind not in COMPILE_TIME_KINDS
            if needs_laziness(self.oracle, subject)
        )
        for cause in chain(explanations(causes, subject, divergence, is_minimal=is_minimal), eager):
            if cause.is_untried:
                self.try_witnesses([cause])
            if cause in self.causes:
                return cause
        return None

    def outcomes(
        self,
        subjects: Sequence[Subject],
        flags: Sequence[str],
        settle: Settle | None = None,
        max_compiles: float = math.inf,
        trusts: str | None = None,
    ) -> list[Outcome | None]:
        """With a baseline, a divergence that it shares is no evidence either way."""
        outcomes = try_all(
            self.lab, subjects, flags, settle=settle, max_compiles=max_compiles, trusts=trusts
        )
        if self.baseline:
            failed = [
                at
                for at, each in enumerate(outcomes)
                if each and compare(subjects[at].expected, each)
            ]
            controls = try_all(self.baseline, [subjects[at] for at in failed], flags)
            for at, control in zip(failed, controls, strict=True):
                if not control or compare(subjects[at].expected, control):
                    outcomes[at] = Outcome("both-wrong")
        return outcomes
