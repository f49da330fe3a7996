"""Where both builds get a program wrong: what is the same, what is new, and what is unseen."""

import ast
import re
from collections.abc import Iterator
from itertools import chain, islice

from nilpy_fuzz.execution.outcome import Trial
from nilpy_fuzz.shrink.failure import statements_to_blame
from nilpy_fuzz.source.slices import Slicer

_MAX_CHANGED_SLICES = 6
_ADDRESS = re.compile(r"0x\w+|[\d.]{6,}")


def _printed(trial: Trial, count: int) -> list[str | None]:
    """So many lines, with None for those that it never came to. Addresses are all alike."""
    wanted, got = (each.split("\n")[:-1] for each in (trial.subject.expected, trial.outcome.stdout))
    lines = (b if a == b else _ADDRESS.sub("\0", b) for a, b in zip(wanted, got, strict=False))
    return [*lines, *[None] * count][:count]


class LineByLine:
    def __init__(self, candidate: Trial, baseline: Trial) -> None:
        assert candidate.divergence and baseline.divergence
        self._subject = candidate.subject
        self._ours, self._theirs = candidate.divergence, baseline.divergence
        wanted = self._subject.expected.split("\n")[:-1]
        ours, theirs = (_printed(each, len(wanted)) for each in (candidate, baseline))
        lines = [*enumerate(zip(wanted, ours, theirs, strict=True))]
        self.fixed = [at for at, (right, new, old) in lines if new == right != old]
        self.broken = [at for at, (right, new, old) in lines if old == right != new]
        self._altered = [at for at, (right, new, old) in lines if right != new != old != right]
        self._unseen = [at for at, (_, new, old) in lines if new is None and old is None]
        self._ends_alike = (candidate.outcome.ending, self._ours.signature) == (
            baseline.outcome.ending,
            self._theirs.signature,
        )

    @property
    def is_wrong_in_a_new_way(self) -> bool:
        """What only shows because an earlier failure has been fixed is not new."""
        return bool(self.broken or (not self.fixed and (self._altered or not self._ends_alike)))

    def _printers(self, places: list[int]) -> Iterator[ast.stmt]:
        subject = self._subject
        lines = dict.fromkeys(line for at in places for line in subject.printed_by[at : at + 1])
        return filter(None, map(subject.program.statement_at, lines))

    def slices(self, most_unseen: int) -> list[str]:
        """Parts of the program that the old bug may have no hand in, the likeliest first."""
        subject, slicer = self._subject, Slicer(self._subject)
        refused = statements_to_blame(subject, self._ours) if self._ours.is_at_compile_time else []
        changed = chain(
            [] if self._ends_alike else refused[:1], self._printers(self.broken + self._altered)
        )
        sources = [*map(slicer.slice_to, islice(changed, _MAX_CHANGED_SLICES))]
        # A part that holds all of the shared failure would only stop there again.
        stop = next(iter(refused or self._printers(self._unseen[:1])), None)
        fatal = {*slicer.slice_to(stop).split("\n")} if stop else set()
        later = map(slicer.slice_to, self._printers(self._unseen))
        unseen = (each for each in later if not (fatal and fatal <= {*each.split("\n")}))
        sources += islice(unseen, most_unseen)
        return [each for each in dict.fromkeys(sources) if each != subject.source]
