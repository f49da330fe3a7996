"""A finding as a pxx maintainer would commit it: a ticket, a test, and two Makefile lines."""

import json
import re
import shlex
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.explain.symptom import describe
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.printable import printable
from nilpy_fuzz.source.files import encode
from nilpy_fuzz.storage import write_bytes

_PRIORITY = {"wrong-output": 60, "crash": 55, "hang": 55, "compiler-crash": 45, "reject": 35}
_MAX_ROWS = 30


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _block(text: str, language: str = "") -> str:
    text, fence = printable(text), _ticks(text, 3)
    return f"{fence}{language}\n{text.removesuffix(chr(10))}\n{fence}"


def _code(text: str) -> str:
    text = printable(text)
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else text and f"`{text}`"


def _prose(text: str) -> str:
    """Keeps our own code spans, and stops program output from becoming markup."""
    parts = re.split(r"(`[^`]+`)", " ".join(printable(text).split()))
    return "".join(
        part if at % 2 else re.sub(r"[\\`*_<>\[\]&#!~]", r"\\\g<0>", part)
        for at, part in enumerate(parts)
    )


def describe_levels(finding: Finding) -> str:
    groups = {
        verb: [
            level for level, fails in sorted(finding.levels.items()) if fails == (verb == "fails")
        ]
        for verb in ("fails", "passes")
    }
    return "; ".join(f"{verb} at {', '.join(levels)}" for verb, levels in groups.items() if levels)


def actual_text(finding: Finding) -> str:
    """What the target printed, and how it ended if that was not well."""
    if finding.kind == "wrong-output":
        return finding.actual
    return f"{finding.actual}[{describe(finding.divergence)}]\n"


def describe_original(finding: Finding) -> str:
    """Where it came from, and how that program failed before it was shrunk."""
    origin = finding.original
    made_by = re.sub(r" --features \S+", " ...", origin.made_by)
    failure = origin.failure
    if not failure and finding.kind == "wrong-output":
        failure = compare(origin.expected, Outcome("success", origin.actual))
    if not failure:
        return made_by
    place = f", line {failure.line}" if failure.line else ""
    return f"{made_by}{place}: {describe(failure)}"


def _ticket(record: Record, test: str) -> str:
    finding = record.finding
    rows = sorted(finding.boundary, key=lambda row: row.result)
    shown = [*rows[: _MAX_ROWS // 2], *rows[_MAX_ROWS // 2 :][-_MAX_ROWS // 2 :]]
    cells = ((_prose(row.change), _code(" ".join(row.line.split())), row.result) for row in shown)
    table = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells]
    flags = f"Compile with `{' '.join(finding.flags)}`.\n\n" if finding.flags else ""
    modules = "".join(
        f"\n\n{_code(path)}, beside it:\n\n{_block(text, 'python')}"
        for path, text in finding.modules.items()
    )
    return f"""\
---
track: {finding.lane or "N"}
prio: {_PRIORITY[finding.kind]}
type: bug
blocked-by: []
summary: {json.dumps(" ".join(finding.title.split()), ensure_ascii=False)}
---

# {_prose(finding.title)}

Found by nilpy-fuzz as `{finding.id}`, on build {_code(finding.build)},
against {_prose(finding.oracle)}.
Optimisation: {_prose(describe_levels(finding))}. Regression test: `test/{test}.npy`.

## Repro

{flags}{_block(finding.repro, "python")}{modules}

CPython:

{_block(finding.expected)}

{_prose(finding.target)}:

{_block(actual_text(finding))}

## Boundary

Each row changes one thing in the repro.

| change | line | result |
| --- | --- | --- |
{chr(10).join(table)}

## Log

- {record.entry.first_seen[:10]} — found and shrunk by nilpy-fuzz.
  First met: {_prose(describe_original(finding))}
"""


def export(record: Record, folder: Path) -> list[Path]:
    finding = record.finding
    slug = finding.id.removeprefix(f"{finding.kind}-") + f"-{finding.kind}"
    test = "test_nilpy_" + slug.replace("-", "_")
    flags = "".join(f"{shlex.quote(flag)} " for flag in finding.flags)
    files: dict[Path, str | bytes] = {
        folder / f"bug-{(finding.lane or 'N').lower()}-{slug}.md": _ticket(record, test),
        folder / "test" / f"{test}.npy": encode(finding.repro),
        folder / "test" / f"{test}.expected": finding.expected,
        folder / f"{test}.mk": (
            f"\t./$(COMPILER) {flags}test/{test}.npy $(TESTTMP)/{test}26\n"
            f"\t$(TESTTMP)/{test}26 | diff -u test/{test}.expected -\n"
        ),
    }
    files |= {folder / "test" / path: encode(text) for path, text in finding.modules.items()}
    for path in files:
        if path.exists() or path.is_symlink():
            raise CannotWork(f"{path} exists already, so nothing was written")
    for path, content in files.items():
        write_bytes(
            path,
            content if isinstance(content, bytes) else content.encode(errors="surrogateescape"),
        )
    return list(files)
