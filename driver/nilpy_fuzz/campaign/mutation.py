"""Mutates real programs, for as long as CPython still runs them cleanly."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid, Oracle, Subject
from nilpy_fuzz.execution.outcome import compare
from nilpy_fuzz.execution.ways import try_all
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.explain.variations.operations import other_operations
from nilpy_fuzz.explain.variations.settings import (
    other_annotations,
    other_routes,
    other_scopes,
    other_uses,
)
from nilpy_fuzz.explain.variations.values import other_values
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.ledger.case import digest
from nilpy_fuzz.shrink.passes.polishing import respell
from nilpy_fuzz.shrink.unusual_forms import awkward_forms
from nilpy_fuzz.source.edits import wrap
from nilpy_fuzz.source.guard import FLAG, ReachesOutside
from nilpy_fuzz.source.names import is_dunder, renaming
from nilpy_fuzz.source.program import Splice, apply, is_call_of, read_source
from nilpy_fuzz.source.slices import slice_to
from nilpy_smith.dice import Dice
from nilpy_smith.names import PASCAL_WORDS

_FILES_TO_A_JOB = 30
_MAX_MUTANT_LINES = 80
_SLICE_ATTEMPTS = 3


@dataclass(frozen=True)
class Parent:
    name: str
    source: str


def _renamings(subject: Subject) -> Iterator[Variation]:
    names = sorted({each.name for each in subject.bindings if each.role != "import"} - {"self"})
    for at, name in enumerate(name for name in names if not is_dunder(name)):
        word = PASCAL_WORDS[(len(subject.source) + at) % len(PASCAL_WORDS)]
        yield Variation(f"`{name}` -> `{word}`", renaming(subject.program, {name: word}))


def _respellings(subject: Subject) -> Iterator[Variation]:
    yield Variation("respelt", (Splice(0, len(subject.source), respell(subject.program)),))


_MUTATORS = (
    *[other_routes] * 5,
    *[other_values] * 2,
    other_annotations,
    other_operations,
    other_scopes,
    other_uses,
    _renamings,
    _respellings,
)


def _excerpt(oracle: Oracle, subject: Subject, dice: Dice) -> Subject | None:
    """One printed value with what it depends on: a mutation there is sure to be observed."""
    prints = [
        each
        for each in subject.program.statements
        if is_call_of(each, "print") and subject.printed_by.count(each.lineno)
    ]
    for _ in range(_SLICE_ATTEMPTS if prints else 0):
        part = oracle.observe_if_valid(slice_to(subject, dice.pick(prints)), subject.cpu_for_edits)
        part = part and oracle.observe_if_valid(respell(part.program))
        if part and part.expected and len(part.program.lines) <= _MAX_MUTANT_LINES:
            return part
    return None


def mutate(oracle: Oracle, source: str, seed: int) -> Subject | None:
    dice = Dice(f"mutation {seed}")
    parent = oracle.observe_if_valid(source)
    mutant = parent and _excerpt(oracle, parent, dice)
    if not mutant:
        return None
    mutant = oracle.observe_if_valid(apply(mutant.source, wrap(mutant.program))) or mutant
    awkward = awkward_forms(mutant.program)
    for _ in range(dice.between(2, 5)):
        if variations := [each for each in dice.pick(_MUTATORS)(mutant) if each.edit]:
            edited = apply(mutant.source, dice.pick(variations).edit)
            changed = oracle.observe_if_valid(edited, mutant.cpu_for_edits)
            if (
                changed
                and changed.expected
                and not changed.prints_address
                and awkward_forms(changed.program) <= awkward
            ):
                mutant = changed
    return mutant


def vet(judge: Judge, parents: Sequence[Parent], tried: dict[str, bool]) -> list[str]:
    """For each program, why it is no use as a parent; empty if it is deterministic and agrees."""
    reasons, subjects = [""] * len(parents), {}
    for at, parent in enumerate(parents):
        judge.lab.require_time()
        try:
            subject = judge.oracle.certify(parent.source)
        except ReachesOutside as reason:
            reasons[at] = f"uses {str(reason).split('`')[1]} (needs {FLAG})"
        except Invalid as reason:
            reasons[at] = "not deterministic" if "two runs" in str(reason) else "CPython fails it"
        else:
            if digest(subject.source) in tried:
                reasons[at] = "diverges already" * tried[digest(subject.source)]
            else:
                subjects[at] = subject
    # One that needs a file to itself costs a whole compile, which mutants would use better.
    outcomes = try_all(
        judge.lab,
        [*subjects.values()],
        max_compiles=4 if judge.lab.setup.pack_size > 1 else len(parents),
    )
    for (at, subject), outcome in zip(subjects.items(), outcomes, strict=True):
        if not outcome or outcome.is_tolerated:
            reasons[at] = "does not pack"
            continue
        judge.trials[digest(subject.source)] = divergence = compare(subject.expected, outcome)
        reasons[at] = "diverges already" * bool(divergence)
    return reasons


def list_corpus(folder: Path) -> list[Path]:
    paths = sorted(
        each for each in folder.rglob("*") if each.suffix in (".npy", ".py") and each.is_file()
    )
    if not paths:
        raise CannotWork(f"{folder} is not a folder with .npy or .py files in it")
    return paths


@dataclass
class Corpus:
    """Programs to mutate. Files are read where they are, and taken in a few at a time."""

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
                candidates.append(Parent(path.name, read_source(path)))
            except CannotWork:
                self.skipped["unreadable or too large"] += 1
        if not candidates:
            return None

        def take(reasons: list[str] | None) -> None:
            self.running -= 1
            for parent, reason in zip(
                candidates, reasons or ["not reached"] * len(candidates), strict=True
            ):
                self.skipped.update([reason] * bool(reason))
                self.parents += [parent] * (not reason)

        trials = self.session.learnt.trials
        tried = {
            key: bool(trials[key]) for each in candidates if (key := digest(each.source)) in trials
        }
        self.running += 1
        return Job("corpus", vet, (candidates, tried), take)
