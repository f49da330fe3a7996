"""The programs to mutate: read where they are, and taken in a few at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nilpy_fuzz.campaign.fuzzing.mutation import Parent
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.ways import in_bulk
from nilpy_fuzz.source.files import read_files
from nilpy_fuzz.source.guard import FLAG, ReachesOutside
from nilpy_fuzz.workers.tasks import Context

_FILES_TO_A_JOB = 30
_DIVERGES = "diverges already"


def list_corpus(folder: Path) -> list[Path]:
    paths = sorted(
        each for each in folder.rglob("*") if each.suffix in (".npy", ".py") and each.is_file()
    )
    if not paths:
        raise CannotWork(f"{folder} is not a folder with .npy or .py files in it")
    return paths


def vet(context: Context, parents: Sequence[Parent], diverges: dict[str, bool]) -> list[str]:
    """For each program, why it is no use as a parent; empty if it is deterministic and agrees."""
    compiler, reasons, places = context.compiler, [""] * len(parents), {}
    for at, parent in enumerate(parents):
        compiler.require_time()
        try:
            subject = compiler.oracle.certify(parent.files)
        except ReachesOutside as reason:
            reasons[at] = f"uses {str(reason).split('`')[1]} (needs {FLAG})"
        except Invalid as reason:
            reasons[at] = "not deterministic" if "two runs" in str(reason) else "CPython fails it"
        else:
            if not subject.expected:
                reasons[at] = "prints nothing"
            elif parent.files.key not in diverges:
                places[subject] = at
            elif diverges[parent.files.key]:
                reasons[at] = _DIVERGES
    for trial in in_bulk(compiler, (), dict.fromkeys(places, 1.0)):
        if not trial.outcome.is_tolerated:
            context.known.tried[trial.subject.files.key] = trial.divergence
        if not trial.agrees:
            reasons[places[trial.subject]] = _DIVERGES if trial.divergence else "not reached"
    return reasons


@dataclass
class Corpus:
    session: Session
    unread: list[Path]
    parents: list[Parent] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    running: int = 0

    def next_job(self) -> Job | None:
        candidates: list[Parent] = []
        while self.unread and len(candidates) < _FILES_TO_A_JOB:
            path = self.unread.pop()
            try:
                candidates.append(Parent(path.name, read_files(path)))
            except CannotWork:
                self.skipped["unreadable or too large"] += 1
        if not candidates:
            return None
        trials = self.session.learnt.trials
        keys = (each.files.key for each in candidates)
        diverges = {key: bool(trials[key]) for key in keys if key in trials}
        self.running += 1
        take = partial(self._take, candidates)
        faults = ["a fault in nilpy-fuzz"] * len(candidates)
        return Job("corpus", vet, (candidates, diverges), take, failed=lambda _: take(faults))

    def _take(self, candidates: Sequence[Parent], reasons: list[str] | None) -> None:
        self.running -= 1
        reasons = reasons or ["not reached"] * len(candidates)
        for parent, reason in zip(candidates, reasons, strict=True):
            if reason:
                self.skipped[reason] += 1
            else:
                self.parents.append(parent)
