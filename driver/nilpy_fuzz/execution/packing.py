"""Finds the outcomes of many programs in few compiles, though one bad program spoils its pack."""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Outcome, Trial
from nilpy_fuzz.execution.pack import (
    IN_SEQUENCE,
    Pack,
    assemble,
    members_of,
    split_output,
    without_suffix,
)
from nilpy_fuzz.execution.toolchain import Workspace
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.subject import Subject

LINES_WORTH_A_COMPILE = 400
"""Beside a warm compiler, fewer lines than this do not repay the fixed cost of a compile."""

_SPOILERS_TO_GIVE_UP = 2
"""Each costs a whole compile. Where there are two there are more, and warm is then cheaper."""


class Packing:
    """`single` tries one program by itself: alone or, where that works, warm."""

    def __init__(
        self,
        compiler: Compiler,
        flags: Sequence[str],
        subjects: Sequence[Subject],
        single: Callable[[Subject], Trial],
        in_functions: bool = False,
        risks: Mapping[Subject, float] | None = None,
    ) -> None:
        self._compiler = compiler
        self._flags = flags
        self._subjects = subjects
        self._single = single
        self._risks = [(risks or {}).get(each, 1) for each in subjects]
        costs = compiler.setup.costs
        self._max_lines = costs.max_lines
        self._members = members_of(
            compiler.oracle, subjects, selectable=costs.selectable, in_functions=in_functions
        )
        self._outcomes: dict[int, Outcome] = {}
        self._spoilt: list[int] = []
        """Programs among which one spoils its pack, while they are being halved."""
        self._blamed: dict[int, Outcome] = {}
        """The program that the last pack's diagnostic named, though it compiles by itself."""
        self._singles_are_quick = False
        self._spoilers = 0

    def trials(self, *, may_stop_early: bool) -> Iterator[Trial]:
        """With `may_stop_early`, nothing past a refused program is compiled before it is due."""
        for number, subject in enumerate(self._subjects):
            while number not in self._outcomes:
                is_warm = self._compiler.warm.work_with(self._flags)
                self._singles_are_quick = is_warm and not may_stop_early
                self._step(number, may_stop_early)
            yield Trial(subject, self._outcomes[number])

    def _step(self, first: int, may_stop_early: bool) -> None:
        spoilt = [number for number in self._spoilt if number not in self._outcomes]
        self._spoilt = []
        if spoilt:
            self._narrow(spoilt)
            return
        group = self._next_group(first, may_stop_early)
        lines = sum(self._subjects[number].files.line_count for number in group)
        is_started = self._compiler.warm.is_started(self._subjects[first].files, self._flags)
        is_short = self._singles_are_quick and is_started and lines < LINES_WORTH_A_COMPILE
        is_hopeless = self._singles_are_quick and self._spoilers >= _SPOILERS_TO_GIVE_UP
        if not group or is_short or is_hopeless or (len(group) == 1 and len(self._subjects) > 1):
            self._compiler.tally["unpackable"] += not group
            self._try_single(first)
        else:
            self._try_pack(group)

    def _next_group(self, first: int, may_stop_early: bool) -> list[int]:
        group: list[int] = []
        room = self._max_lines
        for number in range(first, len(self._subjects)) if first in self._members else ():
            if number in self._outcomes:
                if may_stop_early and self._outcomes[number].ending in COMPILE_TIME_KINDS:
                    break
            elif number in self._members:
                room -= self._subjects[number].files.line_count + 2
                if group and room < 0:
                    break
                group.append(number)
        return group

    def _try_single(self, number: int) -> bool:
        """Whether it compiled."""
        outcome = self._outcomes[number] = self._single(self._subjects[number]).outcome
        return outcome.ending not in COMPILE_TIME_KINDS

    def _narrow(self, spoilt: list[int]) -> None:
        """Looks for the program that spoilt a pack, the likeliest first."""
        spoilt.sort(key=lambda number: -self._risks[number])
        if self._singles_are_quick or len(spoilt) == 1:
            if all(map(self._try_single, spoilt)):
                # Either two programs clash, which triage can tell, or a table overflowed.
                self._outcomes |= self._blamed
                self._compiler.tally["overflows"] += 1
                self._compiler.tally["tolerated.capacity"] += not self._blamed
            return
        self._compiler.tally["halvings"] += 1
        sums = [*accumulate(self._risks[number] for number in spoilt)]
        half = max(1, bisect(sums, sums[-1] / 2))
        if self._try_single(spoilt[0]) if half == 1 else self._try_pack(sorted(spoilt[:half])):
            self._spoilt = spoilt[half:]

    def _try_pack(self, group: list[int]) -> bool:
        """Whether the group compiled and started."""
        tally = self._compiler.tally
        pack = assemble({number: self._members[number] for number in group})
        before = tally["compiler_ms"]
        compiled = self._compiler.compile(Files(pack.source), self._flags)
        if isinstance(compiled, Outcome):
            self._take_failure(group, pack, compiled)
            return False
        tally.update(
            packs=1, packed_lines=len(pack.origins), packed_ms=tally["compiler_ms"] - before
        )
        self._compiler.toolchain.compile_hits = 0  # They are no one member's.
        has_started = all(
            self._run(compiled, [number], [str(number)]) for number in pack.selected
        ) and self._run(compiled, pack.in_sequence, [IN_SEQUENCE] if pack.selected else [])
        if not has_started:
            self._spoilt, self._blamed = group, {}
        elif (sharing := self._sharing_a_report(pack))[1:]:
            self._place_report(sharing)
        return has_started

    def _ending_in(self, ending: str, numbers: Sequence[int]) -> list[int]:
        outcomes = self._outcomes
        return [each for each in numbers if each in outcomes and outcomes[each].ending == ending]

    def _sharing_a_report(self, pack: Pack) -> list[int]:
        """The members that one report of the debug heap may have come from."""
        everyone = [*pack.selected, *pack.in_sequence]
        # The definitions of all the members run in every process.
        is_everywhere = not self._ending_in("success", everyone)
        return self._ending_in("memory", everyone if is_everywhere else pack.in_sequence)

    def _place_report(self, sharing: list[int]) -> None:
        """Tries them apart. Smaller packs come last, for a report that no module gives."""
        if self._singles_are_quick:
            for number in sharing:
                self._try_single(number)
            if self._ending_in("memory", sharing):
                return
        tally = self._compiler.tally
        lost_before = tally["tolerated.pack-only"]
        for half in (sharing[: len(sharing) // 2], sharing[len(sharing) // 2 :]):
            for number in half:
                del self._outcomes[number]
            self._try_pack(sorted(half))
        if not self._ending_in("memory", sharing):
            tally["tolerated.pack-only"] = lost_before + 1

    def _take_failure(self, group: list[int], pack: Pack, failure: Outcome) -> None:
        tally = self._compiler.tally
        self._spoilers += not self._compiler.setup.target.is_size_limit(failure.message)
        # A diagnostic's line can be wrong, so the program that it names is only the first suspect.
        suspect = pack.owner(failure.line)
        if suspect is not None and not self._try_single(suspect):
            tally["spoilers"] += 1
        elif len(group) > 1 and (
            failure.is_tolerated or self._compiler.setup.target.is_size_limit(failure.message)
        ):
            self._max_lines = len(pack.origins) // 2
            tally["tolerated.starved" if failure.is_tolerated else "tolerated.capacity"] += 1
            tally["overflows"] += not failure.is_tolerated
        else:
            tally["spoilers"] += 1
            self._blamed = {} if suspect is None else {suspect: replace(failure, line=0)}
            self._spoilt = group

    def _run(self, workspace: Workspace, numbers: Sequence[int], arguments: list[str]) -> bool:
        """False if the pack fails before any member starts."""
        if not numbers:
            return True
        subjects = [self._subjects[number] for number in numbers]
        outcome = self._compiler.run(workspace, subjects, arguments)
        outputs = split_output(outcome.stdout, numbers)
        for number, stdout in zip(numbers, outputs, strict=False):
            was_last = number == numbers[len(outputs) - 1]
            is_shared = outcome.ending == "memory"
            own = replace(outcome if was_last or is_shared else Outcome("success"), stdout=stdout)
            own = replace(own, new_blocks=outcome.new_blocks // len(outputs))
            self._outcomes[number] = without_suffix(own, f"_{number}")
        return bool(outputs)
