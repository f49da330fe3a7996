"""Findings and summaries on a terminal. Program and compiler text is never read as markup."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from nilpy_fuzz.campaign.summary import Summary
from nilpy_fuzz.execution.outcome import TOLERANCES
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.store import Entry, Record
from nilpy_fuzz.printable import printable
from nilpy_fuzz.report.export import actual_text, describe_levels
from nilpy_fuzz.targets.pxx.catalogue import Entry as CatalogueEntry

_BOUNDARY_ROWS = 8
_OUTPUT_LINES = 8
_NAMES_SHOWN = 4
_NEW_SHOWN = 15


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 120
    return made


def line(text: str, style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def say(text: str) -> None:
    line(text, stderr=True)


def _source(source: str) -> RenderableType:
    return Syntax(printable(source).rstrip("\n"), "python", theme="ansi_dark", word_wrap=True)


def _output(title: str, text: str, style: str) -> Panel:
    lines = printable(text).rstrip("\n").split("\n")
    shown = [each[:100] for each in lines[:_OUTPUT_LINES]] + ["..."] * (len(lines) > _OUTPUT_LINES)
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


def show_finding(finding: Finding, entry: Entry | None, *, whole: bool = False) -> None:
    out = console()
    line(finding.title, "bold")
    facts = [finding.id]
    if entry:
        facts += [
            entry.status + ", a regression" * entry.regression,
            f"{entry.hits} hit{'s' * (entry.hits != 1)}",
            entry.ticket,
            entry.note,
        ]
        facts += [f"merged into {entry.merged_into}"] * bool(entry.merged_into)
    if finding.lane:
        facts += [describe_levels(finding), f"lane {finding.lane}"]
    line(" | ".join(filter(None, facts)), "dim")
    out.print("", _source(finding.repro), "", sep="")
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


def show_catalogue_entry(entry: CatalogueEntry) -> None:
    line(f"{entry.id}: {entry.note.reason}", "bold")
    line(
        " | ".join(
            filter(None, [entry.standing, entry.note.ticket, "from the built-in catalogue"])
        ),
        "dim",
    )
    console().print(_source(entry.source))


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


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - _NAMES_SHOWN} more" * (len(listed) > _NAMES_SHOWN)
    return ", ".join(listed[:_NAMES_SHOWN]) + more


def _summary_rows(summary: Summary) -> dict[str, str]:
    n = summary.numbers
    changes = [f"{name} {change}" for name, change in summary.rechecked.items()]
    return {
        "compared": f"{n['cases']} programs in {n['seconds']:.0f} s with {n['compiles']} compiles; "
        f"{n['diverged']} diverged, {n['invalid']} invalid",
        "verdicts": f"{n['new']} new, {n['known'] + n['known_resumed']} known, "
        f"{n['intended']} intended, "
        f"{n['unsupported']} unsupported, {n['untriaged']} untriaged",
        "baseline": f"{n['both_wrong']} wrong on both, "
        f"{n['fixed_by_candidate']} fixed by the candidate" * bool(summary.baseline),
        "rechecked": _some(changes),
        "tolerated": ", ".join(
            f"{n['tolerated_' + name.replace('-', '_')]} {name}" for name in TOLERANCES
        ),
        "dodged": f"{n['dodged']} programs dropped, {n['trimmed']} trimmed",
        "most by": _some(f"{name} {share:.1%}" for name, share in summary.dodge_shares.items()),
        "reached": f"{n['pairs_reached']} of {n['pairs_valid']} operation x route pairs",
        "not reached": _some(summary.not_reached),
        "refused, so off": _some(summary.switched_off),
        "not probed yet": _some(summary.not_probed),
        "no longer differ": _some(summary.lapsed),
        "corpus": f"{n['corpus_programs']} kept; skipped: " * bool(summary.corpus_skipped)
        + ", ".join(
            f"{count} {reason}"
            for reason, count in sorted(summary.corpus_skipped.items(), key=lambda pair: -pair[1])
        ),
    }


def show_summary(summary: Summary, new: Sequence[Record], options: str, *, stderr: bool) -> None:
    """`options` is what the next commands need in order to read the same ledger."""
    for heading, text in _summary_rows(summary).items():
        if text:
            line(f"{heading:>16}  {text}", stderr=stderr)
    if stderr:
        return
    line(f"\n{len(new)} new finding{'s' * (len(new) != 1)}{':' if new else '.'}", "bold")
    list_findings(new[:_NEW_SHOWN])
    if new:
        line(f"\nNext:\n  {options.format(f'show {new[0].id}')}\n  {options.format('list')}")
