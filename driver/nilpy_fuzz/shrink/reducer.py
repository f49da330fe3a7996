"""The reducer: tries candidates, the smallest first, and keeps each that has the same failure."""

import math
from collections.abc import Iterable, Iterator

from nilpy_fuzz.execution.outcome import Trial
from nilpy_fuzz.execution.ways import Way
from nilpy_fuzz.shrink.failure import is_same_failure, wrong_words
from nilpy_fuzz.shrink.passes import bold, edits_of, modules, polishing
from nilpy_fuzz.shrink.size import is_smaller
from nilpy_fuzz.shrink.slipping import does_something_new, writes_something_new
from nilpy_fuzz.source.files import MAIN, Files, as_utf8, with_plain_line_ends
from nilpy_fuzz.source.program import Edit, apply, parse_if_valid
from nilpy_fuzz.source.slices import sweep
from nilpy_fuzz.source.subject import Subject

_STATEMENTS_FOR_SMALL_EDITS = 40
_SLOW_SECONDS = 0.1
_COMPILES_TO_CUT, _COMPILES_TO_POLISH = 48, 8
"""Bounds for a way that is not quick. The result may then not be minimal."""


class Guide:
    """What the reducer's caller may have to say. By default every step is welcome."""

    def allows(self, old: Subject, new: Subject) -> bool:
        """Asked before a candidate is tried."""
        return True

    def accepts(self, old: Trial, new: Trial) -> bool:
        """Asked when a candidate has shown the same failure."""
        return True

    def hear(self, best: Trial) -> None:
        """Told of each step that is taken."""


class Reducer:
    """`best` is always the smallest failing program so far."""

    def __init__(self, way: Way, start: Trial, guide: Guide | None = None) -> None:
        self.way = way
        self.steps = [start]
        self.passing: list[Subject] = []
        """The candidates that agreed since the last cut."""
        self.other_failures: list[Trial] = []
        self._oracle = way.compiler.oracle
        self._guide = guide or Guide()
        self._ruled_out: set[str] = set()
        self._vain_edits: set[tuple[tuple[str, str], ...]] = set()
        self._last_compile = math.inf

    @property
    def best(self) -> Trial:
        return self.steps[-1]

    def take_back(self, kept: int) -> None:
        """Undoes all but so many steps. Those that are undone are not taken again."""
        self._ruled_out.update(each.subject.files.key for each in self.steps[kept:])
        del self.steps[kept:]

    @property
    def _subject(self) -> Subject:
        return self.best.subject

    def _take_first(self, candidates: Iterable[Subject], *, renames: bool = False) -> bool:
        if self._is_spent():
            return False
        for trial in self.way.trials(candidates):
            is_same = is_same_failure(self.best, trial, was_renamed=renames)
            if is_same and self._guide.accepts(self.best, trial):
                self.steps.append(trial)
                self._guide.hear(trial)
                return True
            self._ruled_out.add(trial.subject.files.key)
            if trial.agrees:
                self.passing.append(trial.subject)
            elif trial.divergence and not is_same:
                self.other_failures.append(trial)
            if self._is_spent():
                break
        return False

    def _is_spent(self) -> bool:
        return self.way.compiler.tally["compiles"] >= self._last_compile

    def _allow_compiles(self, count: int) -> None:
        if not self.way.is_quick:
            self._last_compile = self.way.compiler.tally["compiles"] + count

    def _observed(self, candidates: Iterable[Files]) -> Iterator[Subject]:
        old, limits = self._subject, self._oracle.limits_for_edits(self._subject)
        offered = {old.files.key}
        for files in candidates:
            self.way.compiler.require_time()
            if files.key in offered or files.key in self._ruled_out or old.path not in files.texts:
                continue
            offered.add(files.key)
            new = self._oracle.try_observe(files, old.path, limits)
            if new and (old.is_unspecified or not new.is_unspecified):
                yield new
            else:
                self._ruled_out.add(files.key)

    def _smaller(self, sources: Iterable[str]) -> Iterator[Subject]:
        """Those that are valid, smaller, and bring in nothing that could fail by itself."""
        old, divergence = self._subject, self.best.divergence
        assert divergence
        programs = filter(None, map(parse_if_valid, sources))
        candidates = (
            old.files.changed({old.path: each.source})
            for each in programs
            if is_smaller(each, old.program) and not writes_something_new(old.program, each)
        )
        # One that no longer prints what came out wrong will probably pass, so it can wait.
        words, unlikely = wrong_words(divergence), []

        def is_fit(new: Subject) -> bool:
            return not does_something_new(old, new) and self._guide.allows(old, new)

        for new in self._observed(candidates):
            if words and not any(word in new.expected for word in words):
                if new.expected or "print" in new.source:
                    unlikely.append(new)
            elif is_fit(new):
                yield new
        yield from filter(is_fit, unlikely)

    def _cut(self, sources: Iterable[str]) -> bool:
        self.passing = []
        return self._take_first(self._smaller(sources))

    def slice(self) -> bool:
        """The first step: down to what the failing line depends on."""
        assert self.best.divergence
        return self._cut(bold.slices(self._subject, self.best.divergence))

    def _save_plainly(self) -> None:
        """Most failures do not need the file's encoding or line ends."""
        texts = self._subject.files.texts
        for changes in ((with_plain_line_ends, as_utf8), (with_plain_line_ends,), (as_utf8,)):
            changed = dict(texts)
            for change in changes:
                changed = {path: change(text) for path, text in changed.items()}
            if self._take_first(self._observed([self._subject.files.changed(changed)])):
                return

    def _end_long_loops(self) -> None:
        while self._subject.seconds > _SLOW_SECONDS and self._cut(bold.quicker(self._subject)):
            pass

    def _inline_modules(self) -> bool:
        count = len(self._subject.files.modules)
        while self._take_first(self._observed(modules.with_fewer(self._subject.files))):
            pass
        return len(self._subject.files.modules) < count

    def _cut_in_chunks(self) -> None:
        """Delta debugging, until the program is small enough for every edit to be listed."""
        parts = 2
        while 4 * parts <= (count := len(self._subject.program.statements)):
            if count <= _STATEMENTS_FOR_SMALL_EDITS:
                return
            was_cut = self._cut(bold.without_each_chunk(self._subject, parts))
            parts = max(2, parts - 1) if was_cut else 2 * parts

    def _small_edits(self) -> Iterator[str]:
        """An edit that was no use before goes last: it is retried only to be sure of the end."""
        source = self._subject.source

        def spelling(edit: Edit) -> tuple[tuple[str, str], ...]:
            return tuple((source[each.start : each.end], each.text) for each in edit)

        def growth(edit: Edit) -> int:
            return sum(len(each.text) - (each.end - each.start) for each in edit)

        edits = sorted(
            edits_of(self._subject),
            key=lambda each: (spelling(each) in self._vain_edits, growth(each)),
        )
        unswept = []
        for edit in edits:
            self._vain_edits.add(spelling(edit))
            edited = apply(source, edit)
            yield (swept := sweep(edited))
            if swept != edited:
                unswept.append(edited)
        # What nothing uses may be just what the compiler trips on.
        yield from unswept
        yield from polishing.without_trimmings(source)

    def _focus(self, path: str) -> None:
        if path != self._subject.path:
            self.steps[-1] = Trial(
                self._oracle.observe(self._subject.files, path), self.best.outcome
            )

    def _reduce_file(self, path: str) -> None:
        self._focus(path)
        self._cut_in_chunks()
        self._cut(polishing.respelt(self._subject.source))
        if path == MAIN:
            self._cut(bold.one_liners(self._subject))
        while self._cut(self._small_edits()):
            pass

    def _polish(self) -> None:
        self._allow_compiles(_COMPILES_TO_POLISH)
        while self._take_first(
            self._smaller(polishing.plainer(self._subject.source)), renames=True
        ):
            pass

    def run(self) -> Trial:
        self._allow_compiles(_COMPILES_TO_CUT)
        self._focus(MAIN)
        self._save_plainly()
        self._end_long_loops()
        if self._inline_modules():
            self.slice()
        self._reduce_file(MAIN)
        while self._subject.files.modules:
            before = self._subject.files
            for path in (*before.modules, MAIN):
                if path in self._subject.files.texts:
                    self._reduce_file(path)
            if self._inline_modules():
                self._reduce_file(MAIN)
            if self._subject.files == before:
                break
        self._polish()
        return self.best
