"""One round of shrinking: propose many candidates, try them together, keep the best."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, Outcome, compare
from nilpy_fuzz.execution.program import Edit, Program, apply
from nilpy_fuzz.triage.case import Case, Origin, digest
from nilpy_fuzz.triage.causes import Cause, present
from nilpy_fuzz.triage.focus import bold_moves, in_main, one_liners
from nilpy_fuzz.triage.judge import Judge
from nilpy_fuzz.triage.passes import moves
from nilpy_fuzz.triage.polish import polished, size
from nilpy_fuzz.triage.sites import sites_of
from nilpy_fuzz.triage.slicing import sweep
from nilpy_fuzz.triage.slipping import behaviours, strays
from nilpy_fuzz.triage.trigger import parse_trigger

_MAX_CANDIDATES = 70
_MAX_MERGES = 12
_MAX_LINES = 2000
_MAX_ORACLE_RUNS = 250
_MAX_PASSING = 25
_MAX_ROUNDS = 40
_MAX_ROUNDS_ALONE = 12


def _overlap(edit: Edit, others: Edit) -> bool:
    return any(
        (one.start < other.end and other.start < one.end) or one.start == other.start
        for one in edit
        for other in others
    )


def _parsed(sources: Iterable[str]) -> Iterator[Program]:
    for source in sources:
        try:
            yield Program(source)
        except SyntaxError:
            continue


class ShrinkRound:
    def __init__(self, judge: Judge, case: Case, current: Subject) -> None:
        self._judge = judge
        self.case = case
        self.current = current
        self._size = size(current.program)
        self._behaviours = behaviours(current)
        self._behaviours |= {(op.rstrip("="), *rest) for op, *rest in self._behaviours}
        self._causes = present(judge.causes, current)
        self._skipped = set(case.tried)
        self._edits: dict[str, Edit] = {}
        self._is_complete = True
        guesses = [each for source in case.guesses if (each := self._vet(source))]
        self._base = guesses[0] if guesses else current
        proposed = self._propose()
        if case.stage == "focus" and not proposed:
            self.case = replace(case, stage="shrink")
            proposed = self._propose()
        by_source = {each.source: each for each in (*proposed, *guesses)}
        candidates = sorted(by_source.values(), key=lambda each: size(each.program))
        if case.alone_only:
            # Each costs a compile, so the bold merges go first: they are likely to fail.
            plain = [by_source[each] for each in polished(current.source) if each in by_source]
            candidates = list(dict.fromkeys([*guesses[:2], *plain[:1], *candidates]))
        # Last comes the program itself, to show that it still fails in this company.
        self.subjects = [*candidates, *[current] * (not case.alone_only)]
        self.stops_at_first = case.divergence.kind in (*COMPILE_TIME_KINDS, "hang")

    def _vet(self, source: str) -> Subject | None:
        if digest(source) in self._skipped or any(
            line.strip() in self.case.refused_lines for line in source.split("\n")
        ):
            return None
        subject = self._judge.oracle.observe_if_valid(source, self.current.cpu_for_edits)
        is_fit = (
            subject
            and size(subject.program) < self._size
            and (
                "print" in source or subject.expected or self.case.divergence.kind != "wrong-output"
            )
            and " at 0x" not in subject.expected
            and behaviours(subject) <= self._behaviours
            and not any(map(self._is_brought_in, present(self._judge.causes, subject)))
        )
        if not is_fit:
            self._skipped.add(digest(source))
        return subject if is_fit else None

    def _is_brought_in(self, cause: Cause) -> bool:
        """A known cause that the program did not have, or nearly have, would take it over."""
        leads = (parse_trigger(each).patterns[0] for each in cause.triggers)
        was_near = not cause.witness and any(each.is_met(sites_of(self.current)) for each in leads)
        return not (cause in self._causes or cause.is_wide or was_near)

    def _sources(self) -> list[str]:
        base, setup = self._base, self._judge.lab.setup
        wraps = setup.costs.selectable and setup.pack_size > 1 and not self.case.alone_only
        if self.case.stage == "focus":
            return bold_moves(self._judge.oracle, base, self.case.divergence, wraps=wraps)
        self._edits = moves(base)
        for source in sorted(self._edits, key=len)[:_MAX_CANDIDATES]:
            self._edits.setdefault(sweep(source), self._edits[source])
        whole = [base.source, *one_liners(base)]
        return [
            *polished(base.source),
            *(map(in_main, whole) if wraps else whole),
            *sorted(self._edits, key=len),
        ]

    def _propose(self) -> list[Subject]:
        limit = size(self._base.program)
        fresh = (
            each for each in dict.fromkeys(self._sources()) if digest(each) not in self._skipped
        )
        smaller = (each.source for each in _parsed(fresh) if size(each) < limit)
        proposed: list[Subject] = []
        lines = 0
        for runs, source in enumerate(smaller):
            if len(proposed) >= _MAX_CANDIDATES or lines > _MAX_LINES or runs > _MAX_ORACLE_RUNS:
                self._is_complete = False
                break
            if subject := self._vet(source):
                proposed.append(subject)
                lines += len(subject.program.lines)
        return proposed

    def conclude(self, outcomes: Sequence[Outcome | None]) -> tuple[Case, list[Case]]:
        """The case after this round, and any different failures met on the way."""
        case = replace(self.case, rounds=self.case.rounds + 1, guesses=())
        failing: list[tuple[Subject, Divergence]] = []
        passing, others, refused = [], [], []
        for subject, outcome in zip(self.subjects, outcomes, strict=True):
            divergence = outcome and compare(subject.expected, outcome)
            if divergence and divergence.resembles(case.divergence):
                failing.append((subject, divergence))
            elif outcome and subject is not self.current:
                self._skipped.add(digest(subject.source))
                if outcome.ending == "success" and not divergence:
                    passing.append(subject.source)
                elif divergence:
                    others.append(self._offshoot(subject, outcome, divergence))
                    refused += refused_line(subject, outcome, self.current)
        astray = strays([each for each in failing if each[0] is not self.current], case.divergence)
        for subject, divergence in failing:
            if subject in astray and (outcome := outcomes[self.subjects.index(subject)]):
                others.append(self._offshoot(subject, outcome, divergence))
        failing = [each for each in failing if each[0] not in astray]
        case = replace(
            case, tried=tuple(self._skipped), refused_lines=(*case.refused_lines, *refused)
        )
        if case.rounds >= (_MAX_ROUNDS_ALONE if case.alone_only else _MAX_ROUNDS):
            case = replace(case, stage="explain")
        if not failing or failing[0][0] is self.current:
            return self._without_progress(case, outcomes, bool(failing), passing), others[:1]
        best, divergence = failing[0]
        is_minimal = best is self._base and self._covered_all(outcomes)
        return replace(
            case,
            source=best.source,
            divergence=divergence,
            stage="explain" if is_minimal or case.stage == "explain" else "shrink",
            trail=case.trail or (best.source,),
            guesses=() if is_minimal else self._merges([subject for subject, _ in failing]),
            passing=tuple(passing[-_MAX_PASSING:]) if is_minimal else (),
        ), others[:1]

    def _offshoot(self, subject: Subject, outcome: Outcome, divergence: Divergence) -> Case:
        evidence = subject.source, subject.expected, outcome.stdout, self.case.flags
        return Case(Origin(*evidence, "met while shrinking"), subject.source, divergence)

    def _covered_all(self, outcomes: Sequence[Outcome | None]) -> bool:
        """Whether every move from the base was tried, or was passed by the compiler on its way."""
        if (
            not self._is_complete
            or self.case.stage == "focus"
            or (self.case.alone_only and not all(outcomes))
        ):
            return False
        before_base = (
            outcomes[: self.subjects.index(self._base)] if self._base in self.subjects else outcomes
        )
        return all(before_base) or (
            self.case.divergence.kind == "reject" and bool(outcomes[len(before_base)])
        )

    def _without_progress(
        self, case: Case, outcomes: Sequence[Outcome | None], still_fails: bool, passing: list[str]
    ) -> Case:
        if not case.alone_only and outcomes[-1] and not still_fails:
            return replace(case, stage="doubt", tried=())
        if case.stage == "focus":
            return replace(case, stage="shrink")
        if self._base is self.current and self._covered_all(outcomes):
            return replace(case, stage="explain", passing=tuple(passing[-_MAX_PASSING:]))
        return case

    def _merges(self, failing: list[Subject]) -> tuple[str, ...]:
        """Edits that each keep the failure usually do so together. The next round will tell."""
        merged: Edit = ()
        steps = [failing[0].source]
        for edit in dict.fromkeys(
            self._edits[each.source] for each in failing if each.source in self._edits
        ):
            if len(steps) <= _MAX_MERGES and not _overlap(edit, merged):
                source = apply(self._base.source, merged + edit)
                if not merged or self._vet(sweep(source)):
                    merged += edit
                    steps.append(source)
        partial = [sweep(steps[at]) for at in (len(steps) // 2, len(steps) * 3 // 4)]
        return tuple(
            dict.fromkeys([*polished(steps[-1]), *reversed(partial), *polished(steps[0])[:1]])
        )


def refused_line(subject: Subject, outcome: Outcome, parent: Subject) -> list[str]:
    """The edited line that a diagnostic names. Other candidates with it would be refused too."""
    named = (
        subject.program.lines[outcome.line - 1 : outcome.line] if outcome.ending == "reject" else []
    )
    old = {line.strip() for line in parent.program.lines}
    return [line.strip() for line in named if line.strip() not in old]
