"""Findings and summaries on a terminal. Program and compiler text is never read as markup."""

import json
import os
from collections.abc import Sequence
from itertools import zip_longest

from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.store import Entry, Record
from nilpy_fuzz.printable import printable
from nilpy_fuzz.report.export import actual_text, describe_levels, describe_original
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.targets.pxx.catalogue import Entry as CatalogueEntry

_BOUNDARY_ROWS = 8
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
        sides.append(changes[:rows])
    for cells in zip_longest(*sides, fillvalue=""):
        table.add_row(*map(Text, cells))
    return table


def show_files(files: Files) -> None:
    console().print(_source(files.main))
    for path, text in files.modules.items():
        line(f"\n{path}:", "dim")
        console().print(_source(text))


def show_finding(finding: Finding, entry: Entry | None, *, whole: bool = False) -> None:
    out = console()
    line(finding.title, "bold")
    facts = [finding.id]
    if entry:
        facts += [
            f"{entry.status}, a regression" if entry.regression else entry.status,
            plural(entry.hits, "hit"),
            entry.ticket,
            entry.note,
            entry.merged_into and f"merged into {entry.merged_into}",
        ]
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
    out.print(_boundary(finding, None if whole else _BOUNDARY_ROWS))
    line(f"\ntrigger: {finding.trigger}", "dim")
    line(f"first met: {describe_original(finding)}", "dim")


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


def list_findings(found: Sequence[Record]) -> None:
    width = max((len(record.id) for record in found), default=0)
    out = console()
    for record in found:
        entry = record.entry
        text = Text.assemble(
            (f"{printable(record.id):{width}}", "cyan"),
            f"  {entry.status:8} {entry.hits:4}  ",
            " ".join(printable(record.finding.title).split()),
        )
        out.print(
            text,
            soft_wrap=not out.is_terminal,
            no_wrap=True,
            overflow="ellipsis" if out.is_terminal else "ignore",
        )
