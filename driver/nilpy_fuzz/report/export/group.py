"""Turns a group into its files, and writes them without overwriting anything."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.report.export.regression import RegressionTest, TestBuilder
from nilpy_fuzz.report.export.ticket import ticket_text
from nilpy_fuzz.report.known_upstream import similar_tickets
from nilpy_fuzz.source.files import encode
from nilpy_fuzz.storage import write_bytes
from nilpy_fuzz.targets.pxx import conventions
from nilpy_fuzz.targets.pxx.checkout import commit_of
from nilpy_fuzz.targets.pxx.upstream import Hit


@dataclass(frozen=True)
class Group:
    lead: Record
    """The one that `list` shows."""
    others: tuple[Record, ...]
    names: conventions.Names

    @property
    def ticket_path(self) -> str:
        return f"{self.names.ticket}.md"


@dataclass(frozen=True)
class Export:
    files: dict[str, bytes]
    """By path: the ticket, the test, its expected output, the Makefile lines, then any others."""
    tests: dict[str, RegressionTest]
    hits: list[Hit]


def groups_of(records: Mapping[str, Record], names: Iterable[str]) -> list[Group]:
    """The group of each of these findings, once."""
    leads = {lifecycle.first_of(records, each.id): each for each in lifecycle.ranked(records)}
    groups = []
    for first in dict.fromkeys(lifecycle.first_of(records, name) for name in names):
        lead = leads[first]
        others = (records[each] for each in lifecycle.group_of(records, first) if each != lead.id)
        titles = [each.finding.title for each in leads.values() if each is not lead]
        finding = lead.finding
        chosen = conventions.names_for(finding.title, finding.id, finding.lane or "N", titles)
        groups.append(Group(lead, (*others,), chosen))
    return groups


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _commit(finding: Finding, compiler: Compiler | None, tests: Iterable[RegressionTest]) -> str:
    """Only for the build that it was found on, or one that has just been seen to fail it."""
    if not compiler:
        return ""
    is_checked = any(each.is_seen_to_fail and each.findings[0] is finding for each in tests)
    is_same = compiler.build.is_complete and compiler.build.identity == finding.build
    return commit_of(compiler.setup.tool) if is_checked or is_same else ""


def export(
    group: Group, oracle: Oracle, compiler: Compiler | None, checkout: Path | None
) -> Export:
    finding, names = group.lead.finding, group.names
    # No fix will make an intended difference pass.
    members = [each.finding for each in group.others if each.entry.status != "intended"]
    header = conventions.header_comment(names.ticket, finding.title)
    built = TestBuilder(oracle, compiler, header).tests([finding, *members])
    modules: dict[str, bytes] = {}
    tests, files, lines = {}, {}, ""
    for number, test in enumerate(built, start=1):
        name = names.test if number == 1 else f"{names.test}_{number}"
        # In a folder of its own, its modules cannot clash with those of another test.
        folder = f"test/{name}" if test.files.modules else "test"
        tests[f"{folder}/{name}.npy"] = test
        files[f"{folder}/{name}.npy"] = encode(test.files.main)
        files[f"{folder}/{name}.expected"] = _bytes(test.expected)
        modules |= {f"{folder}/{path}": encode(text) for path, text in test.files.modules.items()}
        kinds = {each.kind for each in test.findings}
        lines += conventions.makefile_lines(f"{folder}/{name}", test.findings[0].flags, kinds)
        files[f"{names.test}.mk"] = _bytes(lines)
    hits = similar_tickets(finding, checkout)
    commit = _commit(finding, compiler, built)
    ticket = ticket_text(group.lead, group.others, [*tests], commit, hits)
    return Export({group.ticket_path: _bytes(ticket)} | files | modules, tests, hits)


def require_absent(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists() or path.is_symlink():
            raise CannotWork(f"{path} exists already, so nothing was written")


def write(exports: Iterable[Export], folder: Path) -> list[Path]:
    files = {folder / path: data for each in exports for path, data in each.files.items()}
    require_absent(files)
    for path, data in files.items():
        write_bytes(path, data)
    return [*files]
