"""The one primitive: given many programs, find each one's outcome in as few compiles as possible.

A pack is an optimisation, never evidence: only an outcome marked `alone` may be filed.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from nilpy_fuzz.execution.compiler import Lab, OutOfTime
from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import Outcome, generalise
from nilpy_fuzz.execution.pack import (
    IN_SEQUENCE,
    Member,
    Pack,
    assemble,
    contested_names,
    split_output,
)

Settle = Callable[[int, Outcome], Iterable[int]]
"""Hears of each outcome as it comes, and names the programs that no longer need one."""


def try_all(
    lab: Lab,
    subjects: Sequence[Subject],
    flags: Sequence[str] = (),
    *,
    settle: Settle | None = None,
    max_compiles: float = math.inf,
    risks: Sequence[float] = (),
    trusts: str | None = None,
) -> list[Outcome | None]:
    """An outcome is None where it was not needed, or the compiles or the time ran out.

    `risks` says how likely each is to spoil a pack, so that halving can try the likeliest first.
    `trusts` is a diagnostic whose line needs no testing.
    """
    trials = _Trials(lab, subjects, flags, settle, risks or [1] * len(subjects), trusts)
    last_compile = lab.tally["compiles"] + max_compiles
    try:
        while trials.waiting and lab.tally["compiles"] < last_compile:
            trials.step()
    except OutOfTime:
        pass
    return trials.outcomes


class _Trials:
    def __init__(
        self,
        lab: Lab,
        subjects: Sequence[Subject],
        flags: Sequence[str],
        settle: Settle | None,
        risks: Sequence[float],
        trusts: str | None,
    ) -> None:
        self._lab = lab
        self._subjects = subjects
        self._flags = flags
        self._settle = settle
        self.outcomes: list[Outcome | None] = [None] * len(subjects)
        self._risks = risks
        self._trusts = trusts
        self.waiting = set(range(len(subjects)))
        self._max_lines = lab.setup.costs.max_lines
        self._members = self._packable() if lab.setup.pack_size > 1 and subjects[1:] else {}
        self._spoilt: list[int] = []
        """Programs among which one spoils its pack, when halving is in progress."""
        self._hinted: dict[str, int] = {}
        """For each diagnostic, the program that was last set aside on its word."""
        self._false_hints: set[str] = set()

    def _packable(self) -> dict[int, tuple[Member, str]]:
        selectable = self._lab.setup.costs.selectable
        members = [Member(subject, selectable=selectable) for subject in self._subjects]
        contested = contested_names(members)
        packable = {}
        for number, member in enumerate(members):
            source = member.renamed(number, contested)
            if member.may_notice_renaming and not member.needs_own_file:
                twin = self._lab.oracle.observe_if_valid(source)
                if not twin or twin.expected != member.subject.expected:
                    continue
            if not member.needs_own_file:
                packable[number] = member, source
        return packable

    def _record(self, number: int, outcome: Outcome) -> None:
        self.outcomes[number] = outcome
        self.waiting.discard(number)
        if outcome.is_tolerated:
            self._lab.tally[f"tolerated.{outcome.ending}"] += 1
        if self._settle:
            self.waiting.difference_update(self._settle(number, outcome))

    def _next_group(self) -> list[int]:
        group: list[int] = []
        room = self._max_lines
        # Triage's candidates are short, so only a size that the user chose bounds their number.
        for number in sorted(self.waiting & self._members.keys())[: self._lab.setup.pack]:
            room -= len(self._subjects[number].program.lines) + 2
            if group and room < 0:
                break
            group.append(number)
        self._lab.tally["unpackable"] += not group and bool(self._members)
        return group or [min(self.waiting)]

    def step(self) -> None:
        spoilt = [number for number in self._spoilt if number in self.waiting]
        self._spoilt = []
        self._lab.tally["halvings"] += bool(spoilt)
        if len(spoilt) == 1:
            if self._try_alone(spoilt[0]).ending == "success":
                self._lab.tally.update(["tolerated.capacity", "overflows"])
        elif spoilt:
            spoilt.sort(key=lambda number: -self._risks[number])
            sums = [*accumulate(self._risks[number] for number in spoilt)]
            half = max(1, bisect(sums, sums[-1] / 2))
            if self._try(spoilt[:half]):
                self._spoilt = spoilt[half:]
        else:
            self._try(self._next_group())

    def _try_alone(self, number: int) -> Outcome:
        outcome = self._lab.alone(self._subjects[number], self._flags)
        self._record(number, outcome)
        return outcome

    def _try(self, group: list[int]) -> bool:
        """Whether the group compiled and started."""
        if len(group) == 1:
            return self._try_alone(group[0]).ending not in ("reject", "compiler-crash")
        tally = self._lab.tally
        pack = assemble({number: self._members[number] for number in group})
        before = tally["compiler_ms"]
        failure = self._lab.compile(pack.source, self._flags)
        if failure:
            self._isolate(group, pack, failure)
            return False
        tally.update(
            packs=1, packed_lines=len(pack.origins), packed_ms=tally["compiler_ms"] - before
        )
        if not self._run(pack):
            self._spoilt = group
        return not self._spoilt

    def _isolate(self, group: list[int], pack: Pack, failure: Outcome) -> None:
        if failure.is_tolerated:
            self._max_lines = len(pack.origins) // 2
            self._lab.tally[f"tolerated.{failure.ending}"] += 1
            self._lab.tally["overflows"] += failure.ending == "capacity"
            return
        self._lab.tally["spoilers"] += 1
        origin = pack.origin(failure.line)
        if origin and self._is_credible(generalise(failure.message)):
            self._hinted[generalise(failure.message)] = origin[0]
            self._record(origin[0], replace(failure, line=origin[1]))
        else:
            self._spoilt = group

    def _is_credible(self, diagnostic: str) -> bool:
        """A hint is borne out if its diagnostic then goes away. If not, the suspect is tried."""
        is_trusted = diagnostic == self._trusts or diagnostic in self._lab.trusted_hints
        if diagnostic in self._hinted and not is_trusted:
            suspect = self._hinted.pop(diagnostic)
            self.outcomes[suspect] = None
            is_guilty = self._try_alone(suspect).ending == "reject"
            (self._lab.trusted_hints if is_guilty else self._false_hints).add(diagnostic)
        return diagnostic not in self._false_hints

    def _run(self, pack: Pack) -> bool:
        """False if the pack fails before any member starts."""
        for number in pack.selected:
            if number in self.waiting and not self._run_members([number], [str(number)]):
                return False
        if self.waiting.isdisjoint(pack.in_sequence):
            return True
        return self._run_members(pack.in_sequence, [IN_SEQUENCE] if pack.selected else [])

    def _run_members(self, numbers: Sequence[int], arguments: list[str]) -> bool:
        outcome = self._lab.run([self._subjects[number] for number in numbers], arguments)
        outputs = split_output(outcome.stdout, numbers)
        for number, stdout in zip(numbers, outputs, strict=False):
            was_last = number == numbers[len(outputs) - 1]
            if number in self.waiting:
                self._record(
                    number, replace(outcome if was_last else Outcome("success"), stdout=stdout)
                )
        return bool(outputs)
