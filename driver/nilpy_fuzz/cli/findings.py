"""Commands that read the ledger, or record a person's verdict in it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click
import msgspec

from nilpy_fuzz.cli.options import Common, checkout_option, command, complete_id
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.store import Record, Status
from nilpy_fuzz.report import known_upstream
from nilpy_fuzz.report.hints import hints_as_json
from nilpy_fuzz.report.terminal import (
    line,
    list_findings,
    plural,
    print_json,
    say,
    show_catalogue_entry,
    show_with_group,
)
from nilpy_fuzz.storage import write_text
from nilpy_fuzz.targets.config import find_target
from nilpy_fuzz.targets.pxx import catalogue

_id_argument = click.argument("name", metavar="ID", shell_complete=complete_id)


def _as_json(record: Record, members: Sequence[Record]) -> dict[str, object]:
    finding = record.finding
    return {
        "id": record.id,
        "group": members[0].id,
        "kind": finding.kind,
        "title": finding.title,
        "path": str(record.folder),
        "flags": finding.flags,
        **asdict(record.entry),
        **hints_as_json(finding.inside),
        "members": [
            {"id": each.id, "status": each.entry.status, "title": each.finding.title}
            for each in members
        ],
    }


def _members(records: Mapping[str, Record], name: str) -> list[Record]:
    return [records[each] for each in lifecycle.group_of(records, name)]


def _answer(common: Common, value: object, text: str) -> None:
    if common.as_json:
        print_json(value)
    else:
        line(text)


@command("list --status open", runs_programs=False, name="list")
@click.option(
    "--status", type=click.Choice(get_args(Status)), help="Only findings with this status."
)
@click.option("--all", "every", is_flag=True, help="A row for each finding, not for each group.")
def list_(common: Common, status: str | None, every: bool) -> None:
    """List the groups of findings, the best first."""
    ledger = common.ledger
    records = ledger.read()
    rows = (lifecycle.ranked_members if every else lifecycle.ranked)(records, status)
    if common.as_json:
        groups = lifecycle.groups(records)
        members = {first: [records[name] for name in names] for first, names in groups.items()}
        print_json([_as_json(row, members[lifecycle.first_of(records, row.id)]) for row in rows])
    elif rows:
        list_findings(rows, records, as_groups=not every)
    else:
        say(f"no findings in {ledger.folder}")


@command("show wrong-output-float-mod-3f2a", runs_programs=False)
@_id_argument
@click.option(
    "--all", "whole", is_flag=True, help="The whole boundary table, and every member in full."
)
@checkout_option
def show(common: Common, name: str, whole: bool, checkout: Path | None) -> None:
    """Show a finding: its repro, both outputs, its boundary table, where to look, and its group."""
    if entry := catalogue.entries().get(name):
        if common.as_json:
            note = msgspec.to_builtins(entry.note)
            print_json(
                {"id": name, "standing": entry.standing, "note": note, "source": entry.program}
            )
        else:
            show_catalogue_entry(entry)
        return
    ledger = common.ledger
    record = ledger.find(name)
    members = _members(ledger.read(), record.id)
    checkout = known_upstream.find_checkout(common.target, checkout)
    hits = known_upstream.similar_tickets(record.finding, checkout)
    if common.as_json:
        upstream = {"upstream": [*map(asdict, hits)]}
        print_json(asdict(record.finding) | _as_json(record, members) | upstream)
        return
    show_with_group(record, members, whole=whole)
    if hits:
        line(f"\n{known_upstream.HEADING}:", "bold")
    for hit in hits:
        line(f"  {hit.path}")


@command("mark 3f2a ticketed --ticket bug-n-float-mod", runs_programs=False)
@_id_argument
@click.argument("status", type=click.Choice(get_args(Status)))
@click.option("--ticket", metavar="SLUG", help="The ticket that tracks it.")
@click.option("--note", metavar="TEXT", help="Why.")
@click.option("--group", "with_group", is_flag=True, help="Also the open members of its group.")
def mark(
    common: Common, name: str, status: str, ticket: str | None, note: str | None, with_group: bool
) -> None:
    """Give a finding a status. The other members of its group keep their own."""
    ledger = common.ledger
    name = ledger.find(name).id
    given = {
        key: value for key, value in {"ticket": ticket, "note": note}.items() if value is not None
    }
    with ledger.editing() as editor:
        others = (each for each in _members(editor.records, name) if each.id != name)
        still_open = [each.id for each in others if each.entry.status == "open"]
        marked = [name, *still_open] if with_group else [name]
        for each in marked:
            editor.update(each, status=status, **given)
    answer = _as_json(editor.records[name], _members(editor.records, name))
    _answer(common, answer, "\n".join(f"{each} is {status}" for each in marked))
    if still_open and not with_group and status != "open":
        count = plural(len(still_open), "finding")
        say(f"{count} of its group left open (--group marks all): {', '.join(still_open)}")


@command("merge 3f2a 77c1", runs_programs=False)
@_id_argument
@click.argument(
    "duplicates", metavar="DUPLICATE...", nargs=-1, required=True, shell_complete=complete_id
)
def merge(common: Common, name: str, duplicates: tuple[str, ...]) -> None:
    """Put each DUPLICATE in the group of ID. It keeps its evidence and its status."""
    ledger = common.ledger
    keep, *others = (ledger.find(each).id for each in (name, *duplicates))
    with ledger.editing() as editor:
        for other in others:
            lifecycle.merge(editor, keep, other)
    _answer(common, {"id": keep, "merged": others}, f"grouped {', '.join(others)} with {keep}")


@command("split 3f2a other-cause.npy", runs_programs=True)
@_id_argument
@click.argument("program", required=False, type=click.Path(path_type=Path))
def split(common: Common, name: str, program: Path | None) -> int:
    """Take ID out of its group; or file PROGRAM, which was taken for a hit of ID, by itself."""
    ledger = common.ledger
    name = ledger.find(name).id
    if program:
        from nilpy_fuzz.cli.checking import check_files

        return check_files(common, [program], ignores=name)
    with ledger.editing() as editor:
        parts = lifecycle.split(editor, name)
    if not parts:
        raise CannotWork(f"{name} is alone in its group; to split a hit off, name its program too")
    _answer(common, {"id": name, "split": parts}, f"split off {', '.join(parts)}")
    return 0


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

    write_text(output, page.render(common.ledger, find_target(common.target)))
    _answer(common, {"path": str(output)}, str(output))
