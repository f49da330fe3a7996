"""Commands that read the ledger, or record a person's verdict in it."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click
import msgspec

from nilpy_fuzz.cli.options import Common, command, complete_id
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.store import Record, Status
from nilpy_fuzz.report import export as exporting
from nilpy_fuzz.report.terminal import (
    line,
    list_findings,
    print_json,
    say,
    show_catalogue_entry,
    show_finding,
)
from nilpy_fuzz.storage import write_text
from nilpy_fuzz.targets.config import find_target, require_own_flags
from nilpy_fuzz.targets.pxx import catalogue

_id_argument = click.argument("name", metavar="ID", shell_complete=complete_id)


def _as_json(record: Record, records: Mapping[str, Record]) -> dict[str, object]:
    finding = record.finding
    return {
        "id": record.id,
        "group": lifecycle.head_of(records, record.id),
        "kind": finding.kind,
        "title": finding.title,
        "path": str(record.folder),
        "flags": finding.flags,
        **asdict(record.entry),
    }


def _answer(common: Common, value: object, text: str) -> None:
    if common.as_json:
        print_json(value)
    else:
        line(text)


@command("list --status open", runs_programs=False, name="list")
@click.option(
    "--status", type=click.Choice(get_args(Status)), help="Only findings with this status."
)
@click.option("--all", "every", is_flag=True, help="Also those that are merged into another.")
def list_(common: Common, status: str | None, every: bool) -> None:
    """List the findings, the best first."""
    ledger = common.ledger
    records = ledger.read()
    ranked = lifecycle.ranked(records, with_merged=every)
    found = [each for each in ranked if status in (None, each.entry.status)]
    if common.as_json:
        print_json([_as_json(each, records) for each in found])
    elif found:
        list_findings(found)
    else:
        say(f"no findings in {ledger.folder}")


@command("show wrong-output-float-mod-3f2a", runs_programs=False)
@_id_argument
@click.option("--all", "whole", is_flag=True, help="Show the whole boundary table.")
def show(common: Common, name: str, whole: bool) -> None:
    """Show a finding: its repro, both outputs and its boundary table."""
    if entry := catalogue.entries().get(name):
        if common.as_json:
            note = msgspec.to_builtins(entry.note)
            print_json(
                {"id": name, "standing": entry.standing, "note": note, "source": entry.program}
            )
        else:
            show_catalogue_entry(entry)
        return
    record = common.ledger.find(name)
    if common.as_json:
        print_json(asdict(record.finding) | _as_json(record, common.ledger.read()))
    else:
        show_finding(record.finding, record.entry, whole=whole)


@command("mark 3f2a ticketed --ticket bug-n-float-mod", runs_programs=False)
@_id_argument
@click.argument("status", type=click.Choice(get_args(Status)))
@click.option("--ticket", metavar="SLUG", help="The ticket that tracks it.")
@click.option("--note", metavar="TEXT", help="Why.")
def mark(common: Common, name: str, status: str, ticket: str | None, note: str | None) -> None:
    """Give a finding a status."""
    ledger = common.ledger
    name = ledger.find(name).id
    given = {
        key: value for key, value in {"ticket": ticket, "note": note}.items() if value is not None
    }
    with ledger.editing() as editor:
        group = lifecycle.group_of(editor.records, name)
        editor.update(name, status=status, **given)
    records = editor.records
    _answer(common, _as_json(records[name], records), f"{name} is {status}")
    heads = {lifecycle.head_of(records, each) for each in group}
    if apart := sorted(heads - {lifecycle.head_of(records, name)}):
        say(f"now listed apart from it: {', '.join(apart)}")


@command("merge 3f2a 77c1", runs_programs=False)
@_id_argument
@click.argument(
    "duplicates", metavar="DUPLICATE...", nargs=-1, required=True, shell_complete=complete_id
)
def merge(common: Common, name: str, duplicates: tuple[str, ...]) -> None:
    """Say that each DUPLICATE has the same cause as ID. Its evidence is kept."""
    ledger = common.ledger
    keep, *others = (ledger.find(each).id for each in (name, *duplicates))
    with ledger.editing() as editor:
        for other in others:
            lifecycle.merge(editor, keep, other)
    _answer(common, {"id": keep, "merged": others}, f"merged {', '.join(others)} into {keep}")


@command("split 3f2a other-cause.npy", runs_programs=True)
@_id_argument
@click.argument("program", required=False, type=click.Path(path_type=Path))
def split(common: Common, name: str, program: Path | None) -> int:
    """Undo a merge; or file PROGRAM, which was taken for a hit of ID, as a finding of its own."""
    ledger = common.ledger
    name = ledger.find(name).id
    if program:
        from nilpy_fuzz.cli.checking import check_files

        return check_files(common, [program], ignores=name)
    with ledger.editing() as editor:
        parts = lifecycle.split(editor, name)
    if not parts:
        raise CannotWork(f"{name} is in no merge; to split a hit off, name its program too")
    _answer(common, {"id": name, "split": parts}, f"split off {', '.join(parts)}")
    return 0


@command("export 3f2a --to out", runs_programs=False)
@_id_argument
@click.option(
    "--to",
    "folder",
    required=True,
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Nothing here is overwritten.",
)
def export(common: Common, name: str, folder: Path) -> None:
    """Write a ticket, a regression test and its Makefile lines, in pxx's conventions."""
    record = common.ledger.find(name)
    require_own_flags(find_target(common.target), record.finding.flags, record.id)
    paths = [*map(str, exporting.export(record, folder))]
    _answer(common, paths, "\n".join(paths))


@command("report -o report.html", runs_programs=False)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="The page to write.",
)
def report(common: Common, output: Path) -> None:
    """Write the ledger as one self-contained HTML page."""
    # Jinja takes a tenth of the start-up time, and no other command needs it.
    from nilpy_fuzz.report import page

    write_text(output, page.render(common.ledger, find_target(common.target).profile))
    _answer(common, {"path": str(output)}, str(output))
