"""Findings and summaries on a terminal. Program and compiler text is never read as markup."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.lifecycle import first_of, groups
from nilpy_fuzz.ledger.store import Entry, Record
from nilpy_fuzz.printable import printable
from nilpy_fuzz.report.hints import SUSPECTS_HEADING, describe_ending, likeliest, place_of
from nilpy_fuzz.report.wording import actual_text, describe_levels, describe_original
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.targets.pxx.catalogue import Entry as CatalogueEntry

BOUNDARY_ROWS = 5
"""A view opens with so many rows of each side of the table. The most telling come first."""
_OUTPUT_LINES = 8


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that stops early, such as `head`, changes neither work nor exit code."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(*, stderr: bool = False) -> Console:
    made = _Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 120
    return made


def line(text: str, style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def say(text: str) -> None:
    line(text, stderr=True)


def print_json(value: object) -> None:
    out = console()
    try:
        print(json.dumps(value, indent=1), flush=True)
    except BrokenPipeError:
        out.on_broken_pipe()


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some_of(names: Iterable[str], most: int) -> str:
    """The first `most` names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if listed[most:] else ""
    return ", ".join(listed[:most]) + more


def _source(source: str) -> RenderableType:
    return Syntax(printable(source).rstrip("\n"), "python", theme="ansi_dark", word_wrap=True)


def _output(title: str, text: str, style: str) -> Panel:
    lines = printable(text).rstrip("\n").split("\n")
    shown = [each[:100] for each in lines[:_OUTPUT_LINES]]
    if lines[_OUTPUT_LINES:]:
        shown.append("...")
    return Panel(
        Text("\n".join(shown)), title=Text(printable(title)), border_style=style, title_align="left"
    )


def _boundary(finding: Finding, rows: int | None) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 2))
    sides = []
    for result, heading, style in (("fails", "still fails", "red"), ("passes", "passes", "green")):
        changes = [printable(row.change) for row in finding.boundary if row.result == result]
        table.add_column(Text(f"{heading} ({len(changes)})", style))
        hidden = len(changes[rows:]) if rows else 0
        more = [Text(f"and {hidden} more", "dim")] if hidden else []
        sides.append([*map(Text, changes[:rows]), *more])
    for cells in zip_longest(*sides, fillvalue=Text()):
        table.add_row(*cells)
    return table


def show_files(files: Files, indent: int = 0) -> None:
    for path, text in {"": files.main, **files.modules}.items():
        if path:
            line(f"\n{'':{indent}}{path}:", "dim")
        console().print(Padding.indent(_source(text), indent) if indent else _source(text))


def _show_hints(finding: Finding) -> None:
    if ending := describe_ending(finding):
        line(f"\n{ending}")
    if suspects := likeliest(finding.inside):
        line(f"\n{SUSPECTS_HEADING}:")
        width = max(len(each.procedure) for each in suspects)
        for each in suspects:
            line(f"  {each.procedure:{width}}  {place_of(each)}".rstrip())


def _facts(name: str, entry: Entry) -> list[str]:
    status = f"{entry.status}, a regression" if entry.regression else entry.status
    return [name, status, plural(entry.hits, "hit"), entry.ticket, entry.note]


def show_finding(finding: Finding, facts: Sequence[str] = (), *, whole: bool = False) -> None:
    out = console()
    line(finding.title, "bold")
    facts = [*facts] or [finding.id]
    if finding.lane:
        facts += [describe_levels(finding), f"lane {finding.lane}"]
    line(" | ".join(filter(None, facts)), "dim")
    out.print()
    show_files(finding.files)
    out.print()
    out.print(
        Columns(
            [
                _output("CPython", finding.expected, "green"),
                _output(finding.target, actual_text(finding), "red"),
            ]
        )
    )
    out.print(_boundary(finding, None if whole else BOUNDARY_ROWS))
    _show_hints(finding)
    line(f"\ntrigger: {finding.trigger or 'none'}", "dim")
    line(f"first met: {describe_original(finding)}", "dim")


def show_with_group(record: Record, members: Sequence[Record], *, whole: bool) -> None:
    """The finding in full, then the rest of its group: in full too if `whole`."""
    others = [each for each in members if each.id != record.id]
    place = "first of a group" if record.id == members[0].id else f"in the group of {members[0].id}"
    facts = [*_facts(record.id, record.entry), place if others else ""]
    show_finding(record.finding, facts, whole=whole)
    if others:
        line(f"\n{plural(len(others), 'other finding')} in its group:", "bold")
    for other in others:
        line("")
        facts = _facts(other.id, other.entry)
        if whole:
            console().rule(style="dim")
            show_finding(other.finding, facts, whole=True)
        else:
            line(f"  {other.finding.title}", "bold")
            line("  " + " | ".join(filter(None, facts)), "dim")
            show_files(other.finding.files, indent=4)


def show_catalogue_entry(entry: CatalogueEntry) -> None:
    line(f"{entry.id}: {entry.note.reason}", "bold")
    line(
        " | ".join(
            filter(
                None,
                [
                    entry.standing,
                    entry.note.ticket,
                    entry.note.source,
                    "from the built-in catalogue",
                ],
            )
        ),
        "dim",
    )
    console().print(_source(entry.program))


def describe_others(record: Record, members: Sequence[Record]) -> str:
    """The rest of its group, by status: `+2 open, 1 fixed`."""
    statuses = Counter(each.entry.status for each in members if each.id != record.id)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    return counts and f"+{counts}"


def list_findings(
    rows: Sequence[Record], records: Mapping[str, Record], *, as_groups: bool = False
) -> None:
    """A row names its group or, if it stands for the group, counts the other members."""
    width = max((len(record.id) for record in rows), default=0)
    out, members = console(), groups(records)
    for record in rows:
        entry, first = record.entry, first_of(records, record.id)
        if as_groups:
            remark = describe_others(record, [records[name] for name in members[first]])
        else:
            remark = f"with {first}" if first != record.id else ""
        text = Text.assemble(
            (f"{printable(record.id):{width}}", "cyan"),
            f"  {entry.status:8} {entry.hits:4}  ",
            (remark and f"[{printable(remark)}] ", "dim"),
            " ".join(printable(record.finding.title).split()),
        )
        out.print(
            text,
            soft_wrap=not out.is_terminal,
            no_wrap=True,
            overflow="ellipsis" if out.is_terminal else "ignore",
        )
