"""Says whether a divergence has a known cause. That a construct is present proves nothing.

A verdict is earned on a minimal program that shows the cause's symptom, or by an experiment.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from weakref import WeakKeyDictionary

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.execution.outcome import Divergence, Trial
from nilpy_fuzz.execution.ways import Alone, Way, quickest
from nilpy_fuzz.explain.causes import Cause, present, with_values, without_statements
from nilpy_fuzz.explain.learn import COMMONPLACE
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.shrink.failure import is_worded_alike, names_in_message, statements_to_blame
from nilpy_fuzz.source.files import digest
from nilpy_fuzz.source.names import is_plain
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.targets.pxx.catalogue import STANDINGS, Entry
from nilpy_fuzz.targets.pxx.symptoms import SYMPTOMS

Tried = dict[str, Divergence | None]
"""How programs came out on one build, by a hash of their source."""

_ENTRY_SUBJECTS: WeakKeyDictionary[Oracle, dict[str, Subject]] = WeakKeyDictionary()


def _entry_subject(oracle: Oracle, source: str) -> Subject:
    """A catalogue entry's program, run under CPython once for all the tasks of a worker."""
    subjects = _ENTRY_SUBJECTS.setdefault(oracle, {})
    if source not in subjects:
        subjects[source] = oracle.observe(source)
    return subjects[source]


def _operations(subject: Subject) -> set[str]:
    return {site.op for site in sites_of(subject).all if not site.is_plumbing}


def _target_says(phrases: Iterable[str], trial: Trial) -> bool:
    """A program can put any words into an exception, so those do not count."""
    subject, message = trial.subject, trial.outcome.message
    raises = any(isinstance(each, ast.Raise | ast.Assert) for each in subject.program.statements)
    is_pxx_speaking = trial.outcome.ending != "crash" or not raises
    return is_pxx_speaking and any(
        phrase in message and not any(phrase in text for text in subject.files.texts.values())
        for phrase in phrases
    )


class KnownCauses:
    def __init__(
        self,
        compiler: Compiler,
        causes: Sequence[Cause],
        tried: Mapping[str, Divergence | None] = {},
    ) -> None:
        self._compiler = compiler
        self._oracle = compiler.oracle
        self.causes = list(causes)
        self.tried: Tried = dict(tried)
        self._forget_lapsed()

    def _forget_lapsed(self) -> None:
        self.causes = [
            each
            for each in self.causes
            if not each.entry or self.tried.get(digest(each.entry.program), True)
        ]

    def try_entries(self, causes: Iterable[Cause]) -> None:
        """Tries the catalogue entries among these, and forgets those that this build has fixed."""
        sources = {cause.entry.program for cause in causes if cause.entry}
        subjects = [
            _entry_subject(self._oracle, each)
            for each in sorted(sources)
            if digest(each) not in self.tried
        ]
        compiler = self._compiler
        before = compiler.tally["compiles"]
        for trial in quickest(compiler).trials(subjects):
            if trial.agrees and not trial.outcome.alone:
                trial = Alone(compiler).trial(trial.subject)
            if not trial.outcome.is_tolerated:
                self.tried[digest(trial.subject.source)] = trial.divergence
        compiler.tally["catalogue_compiles"] += compiler.tally["compiles"] - before
        self._forget_lapsed()

    def is_brought_in(self, old: Subject, new: Subject) -> bool:
        """Whether an edit adds a known cause, which would then take the shrink over."""
        old_sites = sites_of(old)
        for cause in present(self.causes, new):
            leads = (parse_trigger(each).patterns[0] for each in cause.triggers)
            # A finding's trigger often matches only once the program is as plain as its repro.
            was_near = not cause.entry and any(each.is_met(old_sites) for each in leads)
            if not (cause.is_wide or was_near or cause.matching(old_sites)):
                return True
        return False

    def has_taken_over(self, old: Trial, new: Trial) -> bool:
        """Whether a documented difference explains the new failure, and surely not the old."""
        assert old.divergence
        if old.divergence.is_at_compile_time:
            return False
        symptoms = (SYMPTOMS.get(each.entry.note.symptom) for each in self.causes if each.entry)
        at_work = [
            each
            for each in symptoms
            if each and each.rewrite and each.rewrite(old.subject) != old.subject.source
        ]
        # Two of them together may explain what neither does by itself.
        if len(at_work) != 1 or not at_work[0].is_conclusive(old):
            return False
        is_shown = partial(at_work[0].is_shown, self._oracle)
        return is_shown(new) and not is_shown(old)

    def _findings(self, trial: Trial, *, in_module: bool = False) -> Iterator[Cause]:
        divergence = trial.divergence
        assert divergence
        in_module = in_module or bool(trial.subject.files.modules)
        causes = (each for each in self.causes if not each.entry and each.could_give(divergence))
        fitting = [each for each in causes if in_module or not each.needs_module]
        yield from sorted(
            present(fitting, trial.subject), key=lambda each: each.kind != divergence.kind
        )

    def by_experiment(self, trial: Trial, way: Way) -> Cause | None:
        """A finding without which the program agrees, though it still prints the same line."""
        divergence = trial.divergence
        assert divergence
        for cause in self._findings(trial):
            if cause.kind == divergence.kind and not cause.is_wide:
                rest = next(with_values(self._oracle, trial.subject, cause), None)
                is_telling = rest and divergence.expected in rest.expected.split("\n")
                if rest and is_telling and way.trial(rest).agrees:
                    return cause
        return None

    def _shows_symptom(self, cause: Cause, entry: Entry, trial: Trial) -> bool:
        note, subject, divergence = entry.note, trial.subject, trial.divergence
        assert divergence
        symptom, trigger = SYMPTOMS.get(note.symptom), cause.matching(sites_of(subject))
        if symptom and symptom.rewrite:
            return not divergence.is_at_compile_time and symptom.is_shown(self._oracle, trial)
        if not cause.triggers:
            return _target_says(note.says, trial)
        if not trigger or note.kind != divergence.kind:
            return False
        if note.symptom == "any" and divergence.is_at_compile_time:
            return True
        witness = _entry_subject(self._oracle, entry.program)
        if note.symptom:
            # Such a symptom could have other causes, so the program must do nothing else.
            is_alone = _operations(subject) <= {*trigger.ops, *_operations(witness), *COMMONPLACE}
            return is_alone and (not symptom or symptom.is_shown(self._oracle, trial))
        self.try_entries([cause])
        own = self.tried.get(digest(entry.program))
        says_the_same = own and is_worded_alike(own.message, divergence.message, (witness, subject))
        return bool(says_the_same) or _target_says(note.says, trial)

    def on_minimal(self, trial: Trial, *, in_module: bool = False) -> Cause | None:
        divergence = trial.divergence
        assert divergence
        catalogue = sorted(self.causes, key=lambda each: STANDINGS.index(each.standing))
        for cause in catalogue:
            if cause.entry and self._shows_symptom(cause, cause.entry, trial):
                self.try_entries([cause])
                if cause in self.causes:
                    return cause
        needed = _operations(trial.subject) - {"def", "call"}
        for cause in self._findings(trial, in_module=in_module):
            # A weak match counts only if it leaves no part of the program unexplained.
            trigger = cause.matching(sites_of(trial.subject))
            is_weak = cause.is_wide or cause.kind != divergence.kind
            if trigger and (not is_weak or needed <= trigger.ops):
                return cause
        return None

    def rewritten_away(self, trial: Trial, cause: Cause | None) -> Subject | None:
        """The program without this cause, so that a second bug behind it can show.

        It keeps as much in view as it can. Where the cause cannot be placed, the failing line goes.
        """
        oracle, subject, divergence = self._oracle, trial.subject, trial.divergence
        assert divergence
        symptom = SYMPTOMS.get(cause.entry.note.symptom) if cause and cause.entry else None
        source = symptom.rewrite(subject) if symptom and symptom.rewrite else subject.source
        if source != subject.source and (rest := oracle.edit(subject, source)):
            return rest
        if cause and (rest := next(with_values(oracle, subject, cause), None)):
            return rest
        names = {name for name in names_in_message(subject, divergence) if not is_plain(name)}
        named = [each for each in subject.program.nodes if getattr(each, "id", None) in names]
        sites = [site.node for site in cause.sites_in(subject)] if cause else []
        for nodes in (
            named if divergence.is_at_compile_time else [],
            sites,
            statements_to_blame(subject, divergence)[:1],
        ):
            if nodes and (rest := without_statements(oracle, subject, nodes)):
                return rest
        return None
