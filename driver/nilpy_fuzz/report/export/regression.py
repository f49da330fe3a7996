"""Builds a group's regression test: its repro, its other members, and its failing rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.oracle import Invalid, Oracle
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.execution.ways import Alone, Way, quick_ways
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.report.export.parts import Part, joined, observe, program_of, to_follow
from nilpy_fuzz.report.export.telling import is_telling, with_other_values, with_output
from nilpy_fuzz.source.files import Files, is_plainly_saved
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.source.subject import Subject

_LINES_FOR_ROWS, _FEWEST_ROWS, _MOST_ROWS = 24, 2, 5
_TRIES, _TRIES_IF_SLOW = 8, 2

_Result = Literal["fails", "passes", "fails differently", "untried"]


@dataclass(frozen=True)
class RegressionTest:
    findings: tuple[Finding, ...]
    files: Files
    expected: str
    is_seen_to_fail: bool = False
    """Whether the build at hand fails these very files, in the way that it fails the finding."""


def _is_like(failure: Divergence | None, finding: Finding) -> bool:
    return bool(failure and failure.resembles(finding.divergence))


def _is_first_to_fail(failure: Divergence | None, part: Part) -> bool:
    """Whether a program that starts with this part fails there."""
    lines = part.subject.expected.count("\n")
    finding = part.finding
    if finding.kind == "memory":  # A report has no place in the output.
        return _is_like(failure, finding)
    if not failure or finding.kind != "wrong-output" or failure.is_at_compile_time:
        return bool(failure and _is_like(failure, finding) and failure.output_line <= lines)
    # An extra line shows only as a difference further down.
    if finding.actual.startswith(finding.expected):
        return failure.kind == "wrong-output"
    # A missing line shows as whatever the next part does, which may be to crash.
    return failure.output_line < lines


def _speaking(files: Files, expected: str) -> tuple[Files, str]:
    """A test that expects nothing would pass if the program never started."""
    if expected.strip():
        return files, expected
    if "exit" in files.main.lower():
        return replace(files, main=f'print("start")\n{files.main}'), f"start\n{expected}"
    return replace(files, main=f'{files.main}\nprint("done")\n'), f"{expected}done\n"


class _Member:
    """One finding, and the parts that could test it."""

    def __init__(
        self, oracle: Oracle, compiler: Compiler | None, finding: Finding, repro: Subject
    ) -> None:
        self._oracle = oracle
        self.finding = finding
        self.repro = Part(f"{finding.id}: {finding.title}", finding, repro)
        ways = []
        if compiler:
            ways = [*quick_ways(compiler, finding.flags)[:1], Alone(compiler, finding.flags)]
        showing = (each for each in ways if _is_like(each.trial(repro).divergence, finding))
        self.way: Way | None = next(showing, None)
        """The quickest that shows its failure, if there is a compiler that has the bug."""
        self._tries = _TRIES if not self.way or self.way.is_quick else _TRIES_IF_SLOW
        self._speaking = with_output(oracle, repro)

    def _result(self, subject: Subject) -> _Result:
        if not self.way:
            return "untried"
        failure = self.way.trial(subject).divergence
        if not failure:
            return "passes"
        return "fails" if _is_like(failure, self.finding) else "fails differently"

    def own_parts(self) -> list[Part]:
        """The first is the one that fails. To print a value can hide the bug."""
        plain, speaking = self.repro, replace(self.repro, subject=self._speaking)
        if self._speaking is plain.subject:
            return [plain]
        result = self._result(self._speaking)
        is_only_longer = self._speaking.source.startswith(plain.subject.source)
        if result == "fails" or (result == "untried" and is_only_longer):
            return [speaking]
        if result == "fails differently":
            return [plain]
        return [plain, replace(speaking, label="The same, showing what it does.")]

    def _rows(self, result: str) -> Iterator[Part]:
        repro = self.repro.subject
        for row in self.finding.boundary:
            source = program_of(row, repro.source) if row.result == result else None
            edited = self._oracle.edit(repro, source) if source else None
            if edited and source != repro.source and not edited.is_unspecified:
                label = f"Changed: {row.change}."
                yield Part(label, self.finding, with_output(self._oracle, edited))

    def contrast(self) -> list[Part]:
        """A part with another output, so that a fix that gives a constant does not pass."""
        output = self._speaking.expected
        others = [
            Part("The same with other values.", self.finding, each)
            for each in with_other_values(self._oracle, self._speaking)
        ]
        for parts in (others, self._rows("fails"), self._rows("passes")):
            differing = [each for each in parts if each.subject.expected not in ("", output)]
            telling = [each for each in differing if is_telling(each.subject.expected)]
            passing = []
            for part in (telling or (differing if is_telling(output) else []))[: self._tries]:
                result = self._result(part.subject)
                if result in ("fails", "untried"):
                    return [part]
                if result == "passes":
                    passing.append(part)
            if passing:
                return passing[:1]
            if is_telling(output):
                break
        return []

    def failing_rows(self) -> Iterator[Part]:
        """The table opens with the rows that tell most. Those with empty values go last."""
        count = _LINES_FOR_ROWS // self.repro.subject.files.line_count
        rows = sorted(
            islice(self._rows("fails"), 3 * _MOST_ROWS),
            key=lambda each: not is_telling(each.subject.expected),
        )
        tried = rows[: self._tries]
        failing = (each for each in tried if self._result(each.subject) in ("fails", "untried"))
        return islice(failing, min(max(count, _FEWEST_ROWS), _MOST_ROWS))

    def shows_among(self, part: Part, parts: Sequence[Part]) -> bool:
        """Whether the others leave its failure to be seen, once their own bugs are fixed."""
        others = [each for each in parts if each is not part]
        compiling = [each for each in others if not each.finding.divergence.is_at_compile_time]
        if not self.way:
            return True
        whole = self._oracle.try_observe(joined([part, *compiling]))
        return bool(whole and _is_first_to_fail(self.way.trial(whole).divergence, part))


class TestBuilder:
    """With no compiler nothing can be tried, so each repro stays as it was seen to fail."""

    def __init__(self, oracle: Oracle, compiler: Compiler | None, header: str) -> None:
        self._oracle = oracle
        self._compiler = compiler
        self._header = header

    def _extended(self, parts: list[Part], more: Sequence[Part]) -> list[Part]:
        for part in more:
            if following := to_follow(self._oracle, parts, part):
                parts = [*parts, following]
        return parts

    def _with_member(self, parts: list[Part], member: _Member) -> list[Part]:
        first, *more = member.own_parts()
        following = to_follow(self._oracle, parts, first)
        if member.finding.flags != parts[0].finding.flags or not following:
            return parts
        if not member.shows_among(following, parts):
            return parts
        return self._extended([*parts, following], [*more, *member.contrast()])

    def _drafts(self, lead: _Member, others: Sequence[_Member]) -> Iterator[list[Part]]:
        """The fullest first. Each is for when the one before it hides the failure."""
        first, *more = lead.own_parts()
        first = replace(first, label=f"The repro of {lead.finding.id}.")
        contrast = lead.contrast()
        rows = [
            row
            for row in lead.failing_rows()
            if all(row.subject.source != each.subject.source for each in contrast)
        ]
        telling = self._extended([first], [*more, *contrast])
        if contrast and not any(is_telling(each.subject.expected) for each in telling):
            # The two cannot share a file, as when the bug is in a name that both define.
            yield contrast
        parts = with_rows = self._extended(telling, rows)
        for member in others:
            parts = self._with_member(parts, member)
        if parts is not with_rows and lead.shows_among(first, parts):
            yield parts
        yield with_rows
        if telling is not with_rows:
            yield telling
        if first.subject is not lead.repro.subject or telling[1:]:
            yield [replace(first, subject=lead.repro.subject)]

    def _certified(self, header: str, files: Files, expected: str) -> Subject | None:
        files, _ = _speaking(files, expected)
        try:
            return self._oracle.certify(replace(files, main=header + files.main))
        except (Invalid, ReachesOutside):
            return None

    def _test(self, lead: _Member, others: Sequence[_Member]) -> RegressionTest:
        finding, repro = lead.finding, lead.repro.subject
        # Where the bug needs the file's line ends or its encoding, nothing else goes in.
        for parts in self._drafts(lead, others) if is_plainly_saved(finding.repro) else ():
            expected = "".join(each.subject.expected for each in parts)
            subject = self._certified(self._header, joined(parts), expected)
            if subject and (not lead.way or self._fails(subject, parts)):
                findings = {each.finding.id: each.finding for each in parts}.values()
                return RegressionTest((*findings,), subject.files, subject.expected, bool(lead.way))
        subject = self._certified("", repro.files, repro.expected)
        if subject and lead.way and self._fails(subject, [lead.repro]):
            return RegressionTest((finding,), subject.files, subject.expected, True)
        return _as_stored(finding, "")

    def _fails(self, subject: Subject, parts: Sequence[Part]) -> bool:
        assert self._compiler
        failure = Alone(self._compiler, parts[0].finding.flags).trial(subject).divergence
        if failure and failure.is_at_compile_time:
            return any(_is_like(failure, each.finding) for each in parts)
        return _is_first_to_fail(failure, parts[0])

    def tests(self, findings: Sequence[Finding]) -> list[RegressionTest]:
        """One, and another for members that cannot share its file, as when their flags differ."""
        tests, members = [], []
        for finding in findings:
            if repro := observe(self._oracle, finding.files):
                members.append(_Member(self._oracle, self._compiler, finding, repro))
            else:
                tests.append(_as_stored(finding, self._header))
        while members:
            # One that the build gets right cannot make the test fail.
            lead = next((each for each in members if each.way), members[0])
            tests.append(self._test(lead, [each for each in members if each is not lead]))
            members = [each for each in members if each.finding not in tests[-1].findings]
        return sorted(tests, key=lambda test: min(map(findings.index, test.findings)))


def _as_stored(finding: Finding, header: str) -> RegressionTest:
    """For a repro that may not be run here, or that bears no change."""
    files, expected = _speaking(finding.files, finding.expected)
    if header and is_plainly_saved(finding.repro):
        files = replace(files, main=f"{header}\n{files.main}")
    return RegressionTest((finding,), files, expected)
