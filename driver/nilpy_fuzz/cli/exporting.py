"""`export`: a group as a ticket and a test for pxx."""

from pathlib import Path

import click

from nilpy_fuzz.cli.options import Common, command, complete_id
from nilpy_fuzz.report import export as exporting
from nilpy_fuzz.report.terminal import line, print_json
from nilpy_fuzz.targets.config import find_target, require_own_flags


@command("export 3f2a --to out", runs_programs=False)
@click.argument("name", metavar="ID", shell_complete=complete_id)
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
    if common.as_json:
        print_json(paths)
    else:
        line("\n".join(paths))
