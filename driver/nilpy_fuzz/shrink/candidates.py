"""The smaller programs that one round of shrinking tries."""

import re
from collections.abc import Iterable, Iterator

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.explain.causes import Cause, present
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.ledger.case import Case, digest
from nilpy_fuzz.shrink.passes import moves
from nilpy_fuzz.shrink.passes.bold import bold_moves, in_main, one_liners
from nilpy_fuzz.shrink.passes.polishing import polished, size
from nilpy_fuzz.shrink.slipping import behaviours
from nilpy_fuzz.source.program import Edit, Program, apply
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.slices import sweep

_MAX_MOVES = 70
_MAX_MERGES = 12
_MAX_LINES = 2000
_MAX_ORACLE_RUNS = 400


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


def outline(line: str) -> str:
    """A line without its names, numbers and parentheses: enough to guess at a like refusal."""
    return re.sub(r"[\s()-]", "", re.sub(r"\b([A-Za-z]\d*|[\d.]+)\b", "_", line))


class Candidates:
    """The moves from one program and, up to `room` candidates in all, the moves after those."""

    def __init__(self, judge: Judge, case: Case, current: Subject, room: int) -> None:
        self._judge = judge
        self._case = case
        self._current = current
        self._behaviours = behaviours(current)
        self._behaviours |= {(op.rstrip("="), *rest) for op, *rest in self._behaviours}
        self._causes = present(judge.causes, current)
        self._oracle_runs = 0
        self._edits: dict[str, Edit] = {}
        self.skipped = set(case.tried)
        guesses = [each for source in case.guesses if (each := self._vet(source))]
        self._found = {each.source: each for each in guesses}
        self.base = guesses[0] if guesses else current
        setup = judge.lab.setup
        self._shares_compile = setup.pack_size > 1 and not case.alone_only
        self._wraps = setup.costs.selectable and self._shares_compile
        if case.stage == "focus":
            bold = bold_moves(judge.oracle, current, case.divergence, wraps=self._wraps)
            self._take(current, bold, _MAX_MOVES)
        self.are_bold = case.stage == "focus" and bool(self._found)
        self.has_every_move = False
        """Whether no move from the base was left out."""
        if not self.are_bold:
            self._edits = self._moves(self.base)
            sources = self._sources(self.base, self._edits)
            self.has_every_move = self._take(self.base, sources, _MAX_MOVES)
        self.ahead: set[Subject] = set()
        """Those that are two moves or more away. A round can do without them."""
        if self._shares_compile:
            nearer = set(self._found.values())
            self._look_ahead(room)
            self.ahead = set(self._found.values()) - nearer
        self.subjects = sorted(self._found.values(), key=lambda each: size(each.program))
        if case.alone_only:
            # Each costs a compile, so those that are likely to fail go first.
            plain = [self._found[each] for each in polished(current.source) if each in self._found]
            likely = sorted(self.subjects, key=lambda each: not self._keeps_symptom(each))
            self.subjects = list(dict.fromkeys([*guesses[:2], *plain[:1], *likely]))

    def _vet(self, source: str) -> Subject | None:
        case, current = self._case, self._current
        if digest(source) in self.skipped or any(
            line.strip() in case.refused_lines for line in source.split("\n")
        ):
            return None
        self._oracle_runs += 1
        subject = self._judge.oracle.observe_if_valid(source, current.cpu_for_edits)
        is_fit = (
            subject
            and size(subject.program) < size(current.program)
            and ("print" in source or subject.expected or case.divergence.kind != "wrong-output")
            and not subject.prints_address
            and behaviours(subject) <= self._behaviours
            and not any(map(self._is_brought_in, present(self._judge.causes, subject)))
        )
        if not is_fit:
            self.skipped.add(digest(source))
        return subject if is_fit else None

    def _is_brought_in(self, cause: Cause) -> bool:
        """A known cause that the program did not have, or nearly have, would take it over."""
        leads = (parse_trigger(each).patterns[0] for each in cause.triggers)
        was_near = not cause.witness and any(each.is_met(sites_of(self._current)) for each in leads)
        return not (cause in self._causes or cause.is_wide or was_near)

    @staticmethod
    def _moves(parent: Subject) -> dict[str, Edit]:
        edits = moves(parent)
        for source in sorted(edits, key=len)[:_MAX_MOVES]:
            edits.setdefault(sweep(source), edits[source])
        return edits

    def _sources(self, parent: Subject, edited: Iterable[str]) -> list[str]:
        whole = [parent.source, *one_liners(parent)]
        return [
            *polished(parent.source),
            *(map(in_main, whole) if self._wraps else whole),
            *sorted(edited, key=len),
        ]

    def _take(self, parent: Subject, sources: Iterable[str], limit: int) -> bool:
        """Adds those that are fit and smaller than their parent. False if there was no room."""
        lines = sum(len(each.program.lines) for each in self._found.values())
        fresh = (
            each
            for each in dict.fromkeys(sources)
            if each not in self._found and digest(each) not in self.skipped
        )
        for program in _parsed(fresh):
            if size(program) >= size(parent.program):
                continue
            is_full = len(self._found) >= limit or lines > _MAX_LINES
            if is_full or self._oracle_runs > _MAX_ORACLE_RUNS:
                return False
            if subject := self._vet(program.source):
                self._found[subject.source] = subject
                lines += len(program.lines)
        return True

    def _keeps_symptom(self, subject: Subject) -> bool:
        """Whether it still prints the value that came out wrong or went missing."""
        return self._case.divergence.expected.rpartition(" ")[2] in subject.expected

    def _look_ahead(self, room: int) -> None:
        """Lines cost little beside a compile, so the likeliest candidates are shrunk on trust."""
        kept = behaviours(self.base)
        promise: dict[Subject, tuple[object, ...]] = {}
        expanded = {self.base}
        refused = {*map(outline, self._case.refused_lines)}
        # The base is only a guess, and the round should get on even if it is a wrong one.
        parent = None if self.base is self._current else self._current
        while len(self._found) < room:
            if not parent:
                for each in self._found.values():
                    if each not in promise:
                        lost = len(kept - behaviours(each))
                        promise[each] = not self._keeps_symptom(each), lost, size(each.program)
                parents = (each for each in promise if each not in expanded)
                parent = min(parents, key=promise.__getitem__, default=None)
            if not parent:
                return
            sources = self._sources(parent, self._moves(parent))
            safe = (each for each in sources if refused.isdisjoint(map(outline, each.split("\n"))))
            if not self._take(parent, safe, room):
                return
            expanded.add(parent)
            parent = None

    def merges(self, failing: list[Subject]) -> tuple[str, ...]:
        """Edits that each keep the failure usually do so together. The next round will tell."""
        merged: Edit = ()
        steps = [failing[0].source]
        for edit in dict.fromkeys(
            self._edits[each.source] for each in failing if each.source in self._edits
        ):
            if len(steps) <= _MAX_MERGES and not _overlap(edit, merged):
                source = apply(self.base.source, merged + edit)
                if not merged or self._vet(sweep(source)):
                    merged += edit
                    steps.append(source)
        partial = [sweep(steps[at]) for at in (len(steps) // 2, len(steps) * 3 // 4)]
        return tuple(
            dict.fromkeys([*polished(steps[-1]), *reversed(partial), *polished(steps[0])[:1]])
        )
