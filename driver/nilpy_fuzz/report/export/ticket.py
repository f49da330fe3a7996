"""The text of a group's ticket."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nilpy_fuzz.explain.boundary import Row
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.report import hints, known_upstream
from nilpy_fuzz.report.export.markdown import block, code, prose, table
from nilpy_fuzz.report.wording import actual_text, describe_levels, describe_original
from nilpy_fuzz.source.names import is_plain
from nilpy_fuzz.targets.pxx.conventions import front_matter
from nilpy_fuzz.targets.pxx.upstream import Hit

_ROWS_OF_EACH_RESULT = 8
_TOKEN = re.compile(r"""\w*"[^"]*"|[\w.]*\d|\w+|[-+*/%&|^<>=!~@]+|[\[{]""")


def _tokens(text: str) -> set[str]:
    return {each for each in _TOKEN.findall(text) if not is_plain(each)}


def _is_contradicted(row: Row, finding: Finding, member: Finding) -> bool:
    """Whether a member fails with what this passing row brings in.

    `set() & x` may pass by luck, while a member shows `{1} & x` crashing.
    """
    repro = "".join(member.files.texts.values())
    failing = [each for each in member.boundary if each.result != "passes"]
    if any(row.change == each.change or row.line == each.line != "" for each in failing):
        return True
    own = "".join(finding.files.texts.values())
    new = _tokens(row.line) - _tokens(own)
    if not new:
        return bool(row.line) and row.line in repro
    # `x &= y` has the operator `&` too.
    shown = {form for each in _tokens(repro) for form in (each, each.removesuffix("="))}
    return new <= shown or any(
        new == _tokens(each.line) - _tokens(repro) and not any(map(str.isalnum, "".join(new)))
        for each in failing
    )


def _rows(finding: Finding, others: Sequence[Finding]) -> list[Row]:
    def is_true_of_all(row: Row) -> bool:
        return not any(_is_contradicted(row, finding, each) for each in others)

    failing = [row for row in finding.boundary if row.result == "fails"]
    passing = [row for row in finding.boundary if row.result == "passes" and is_true_of_all(row)]
    return failing[:_ROWS_OF_EACH_RESULT] + passing[:_ROWS_OF_EACH_RESULT]


def _levels(finding: Finding, others: Sequence[Finding]) -> str:
    """The group fails at a level if any member does."""
    levels = {
        level: fails or any(each.levels.get(level) for each in others)
        for level, fails in finding.levels.items()
    }
    return describe_levels(replace(finding, levels=levels))


def _evidence(finding: Finding) -> Iterator[str]:
    if finding.flags:
        yield f"Compile with {code(' '.join(finding.flags))}."
    yield block(finding.repro, "python")
    for path, text in finding.modules.items():
        yield f"{code(path)}, beside it:"
        yield block(text, "python")
    for name, output in (("CPython", finding.expected), (finding.target, actual_text(finding))):
        yield f"{prose(name)}:\n\n{block(output)}" if output else f"{prose(name)} prints nothing."


def _where_to_look(finding: Finding) -> Iterator[str]:
    suspects, ending = hints.likeliest(finding.inside), hints.describe_ending(finding)
    if suspects or ending:
        yield "## Where to look"
    if ending:
        yield f"{prose(ending)}. The cause may lie elsewhere."
    if suspects:
        yield "A hint only: the repro reaches this code, and few other programs do."
        yield "\n".join(
            f"{number}. {code(each.procedure)} {prose(hints.place_of(each))}".rstrip()
            for number, each in enumerate(suspects, start=1)
        )


def _members(others: Sequence[Record]) -> Iterator[str]:
    if others:
        yield "## Also in this group"
        yield "These look like the same cause. Some may need a fix of their own."
    for record in others:
        status = "" if record.entry.status == "open" else f", {record.entry.status}"
        yield f"### {prose(record.finding.title)}"
        yield f"{code(record.id)}{status}."
        yield from _evidence(record.finding)
        if ending := hints.describe_ending(record.finding):
            yield f"{prose(ending)}."


def ticket_text(
    lead: Record, others: Sequence[Record], tests: Sequence[str], commit: str, hits: Sequence[Hit]
) -> str:
    """`commit` is one that the lead's repro is known to fail on, or is empty."""
    finding, members = lead.finding, [each.finding for each in others]
    levels = _levels(finding, members)
    facts = [
        f"Found by nilpy-fuzz as {code(finding.id)}, on build {code(finding.build)}, "
        f"against {prose(finding.oracle)}.",
        commit and f"It fails on {commit}.",
        levels and f"Optimisation: {prose(levels)}.",
        f"Regression test: {', '.join(map(code, tests))}.",
    ]
    paragraphs = [
        front_matter(finding.title, finding.kind, finding.lane or "N"),
        f"# {prose(finding.title)}",
        "\n".join(filter(None, facts)),
        "## Repro",
        *_evidence(finding),
        *_where_to_look(finding),
    ]
    if rows := _rows(finding, members):
        cells = ((prose(row.change), code(" ".join(row.line.split())), row.result) for row in rows)
        paragraphs += ["## Boundary", "Each row changes one thing in the repro."]
        paragraphs.append(table(("change", "line", "result"), cells))
    paragraphs += _members(others)
    if hits:
        paragraphs += ["## Related", f"{known_upstream.HEADING}:"]
        paragraphs.append("\n".join(f"- {code(each.path)}" for each in hits))
    paragraphs.append(
        f"## Log\n\n- {prose(lead.entry.first_seen[:10])} — found and shrunk by nilpy-fuzz.\n"
        f"  First met: {prose(describe_original(finding))}"
    )
    return "\n\n".join(paragraphs) + "\n"
