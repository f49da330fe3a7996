"""One round of shrinking: propose many candidates, try them together, keep the best."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Outcome, compare
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.case import Case, Origin, digest
from nilpy_fuzz.shrink.candidates import Candidates, outline
from nilpy_fuzz.shrink.slipping import strays

# Such a line is refused for what stands elsewhere.
_BLAMELESS = re.compile(r"print\(\w+(\(\))?\)|return \w+|\w+\(\)|pass|def \w+\(\):")
_MAX_PASSING = 25
_MAX_ROUNDS = 40
_MAX_ROUNDS_ALONE = 12


@dataclass
class _Results:
    failing: list[tuple[Subject, Divergence]] = field(default_factory=list)
    passing: list[Subject] = field(default_factory=list)
    others: list[Case] = field(default_factory=list)
    """Failures of another kind, or in another part of the program."""
    refused_lines: list[str] = field(default_factory=list)


class ShrinkRound:
    def __init__(self, judge: Judge, case: Case, current: Subject, room: int) -> None:
        self._candidates = Candidates(judge, case, current, room)
        self.case = case if self._candidates.are_bold else replace(case, stage="shrink")
        self.current = current
        # Last comes the program itself, to show that it still fails in this company.
        self.subjects = [*self._candidates.subjects, *[current] * (not case.alone_only)]
        self._refusals = 0
        self.stops_at_first = case.divergence.kind in (*COMPILE_TIME_KINDS, "hang")

    @property
    def is_needless(self) -> bool:
        """Whether earlier rounds have tried every move, and seen the program itself fail."""
        candidates = self._candidates
        return bool(self.case.rounds) and candidates.has_every_move and not candidates.subjects

    def spared_after(self, refused: Sequence[str]) -> set[Subject]:
        """Each refusal costs a compile, which a candidate that only looks ahead is not worth."""
        self._refusals += 1
        outlines = {*map(outline, refused)}
        return {
            each
            for each in self._candidates.ahead
            if self._refusals > 1 or not outlines.isdisjoint(map(outline, each.program.lines))
        }

    def _sort(self, outcomes: Sequence[Outcome | None]) -> _Results:
        found = _Results()
        for subject, outcome in zip(self.subjects, outcomes, strict=True):
            divergence = outcome and compare(subject.expected, outcome)
            if divergence and divergence.resembles(self.case.divergence):
                found.failing.append((subject, divergence))
            elif outcome and subject is not self.current:
                self._candidates.skipped.add(digest(subject.source))
                if outcome.ending == "success" and not divergence:
                    found.passing.append(subject)
                elif divergence:
                    found.others.append(self._offshoot(subject, outcome, divergence))
                    found.refused_lines += refused_line(subject, outcome, self.current)
        edited = [each for each in found.failing if each[0] is not self.current]
        astray = strays(edited, self.case.divergence)
        for subject, divergence in found.failing:
            if subject in astray and (outcome := outcomes[self.subjects.index(subject)]):
                found.others.append(self._offshoot(subject, outcome, divergence))
        found.failing = [each for each in found.failing if each[0] not in astray]
        return found

    def conclude(self, outcomes: Sequence[Outcome | None]) -> tuple[Case, list[Case]]:
        """The case after this round, and any different failures met on the way."""
        case, skipped = replace(self.case, guesses=()), self._candidates.skipped
        found = self._sort(outcomes)
        failing = found.failing
        best, divergence = failing[0] if failing else (self.current, case.divergence)
        smaller = self.subjects[: self.subjects.index(best)] if failing else self.subjects
        # The compiler got past the smaller candidates on its way to the one that it refused.
        were_passed = bool(failing) and divergence.kind == "reject" and not case.alone_only
        skipped.update(digest(each.source) for each in smaller if were_passed)
        needed = zip(self.subjects if case.alone_only else smaller, outcomes, strict=False)
        is_minimal = (
            best is self._candidates.base
            and self._candidates.has_every_move
            and all(was or were_passed or each in self._candidates.ahead for each, was in needed)
        )
        is_overdue = case.rounds + 1 >= (_MAX_ROUNDS_ALONE if case.alone_only else _MAX_ROUNDS)
        case = replace(
            case,
            stage="explain" if is_minimal or is_overdue else "shrink",
            rounds=case.rounds + 1,
            tried=tuple(skipped),
            refused_lines=(*case.refused_lines, *found.refused_lines),
            passing=tuple(each.source for each in found.passing if each in smaller)[-_MAX_PASSING:],
        )
        if not failing and not case.alone_only and outcomes[-1]:
            case = replace(case, stage="doubt", tried=())
        elif best is not self.current:
            # With one failure to a round there is nothing to merge.
            can_merge = not is_minimal and not were_passed
            case = replace(
                case,
                source=best.source,
                divergence=divergence,
                trail=case.trail or (best.source,),
                guesses=self._candidates.merges([each for each, _ in failing]) if can_merge else (),
            )
        return case, found.others[:1]

    def _offshoot(self, subject: Subject, outcome: Outcome, divergence: Divergence) -> Case:
        evidence = subject.source, subject.expected, outcome.stdout, self.case.flags
        return Case(Origin(*evidence, "met while shrinking"), subject.source, divergence)


def refused_line(subject: Subject, outcome: Outcome, parent: Subject) -> list[str]:
    """The edited line that a diagnostic names. Other candidates with it would be refused too."""
    named = (
        subject.program.lines[outcome.line - 1 : outcome.line] if outcome.ending == "reject" else []
    )
    old = {line.strip() for line in parent.program.lines}
    new = (line.strip() for line in named if line.strip() not in old)
    return [line for line in new if not _BLAMELESS.fullmatch(line)]
