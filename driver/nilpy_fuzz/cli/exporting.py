"""`export`: a group as a ticket and a test for pxx."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import click

from nilpy_fuzz.cli.options import Common, checkout_option, command, complete_id
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.launcher import Launcher
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.report import known_upstream
from nilpy_fuzz.report.export import group as exporting
from nilpy_fuzz.report.terminal import line, print_json, say
from nilpy_fuzz.targets.config import NotInstalled, find_target, require_own_flags


@contextmanager
def _tools(common: Common) -> Iterator[tuple[Oracle, Compiler | None]]:
    """CPython, and the compiler if there is one that works. One that is named has to."""
    tools: tuple[Oracle, Compiler | None]
    with ExitStack() as cleanup:
        try:
            compiler = cleanup.enter_context(common.session()).compiler
        except CannotWork as reason:
            if common.pxx:
                raise
            why = "there is no compiler" if isinstance(reason, NotInstalled) else reason
            say(f"the tests are tried under CPython alone: {why}")
            launcher = cleanup.enter_context(closing(Launcher(common.oracle_path())))
            tools = Oracle(launcher, allow_io=common.allow_io), None
        else:
            tools = compiler.oracle, compiler
        yield tools


def _remark_on(export: exporting.Export, *, has_compiler: bool) -> None:
    for path, test in export.tests.items():
        if has_compiler and not test.is_seen_to_fail:
            say(f"{path} was not seen to fail on this build")
    if export.hits:
        say(f"{known_upstream.HEADING}:")
    for hit in export.hits:
        say(f"  {hit.path}")


@command("export 3f2a --to out", runs_programs=True)
@click.argument("names", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
@click.option(
    "--to",
    "folder",
    required=True,
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Nothing here is overwritten.",
)
@checkout_option
def export(common: Common, names: tuple[str, ...], folder: Path, checkout: Path | None) -> None:
    """Write a ticket, a regression test and its Makefile lines for the group of each ID."""
    ledger, target = common.ledger, find_target(common.target)
    chosen = [ledger.find(name).id for name in names]
    groups = exporting.groups_of(ledger.read(), chosen)
    for record in (each for group in groups for each in (group.lead, *group.others)):
        require_own_flags(target, record.finding.flags, record.id)
    exporting.require_absent(folder / group.ticket_path for group in groups)
    checkout = known_upstream.find_checkout(common.target, checkout, common.pxx)
    exports = []
    with _tools(common) as (oracle, compiler):
        for group in groups:
            if groups[1:]:
                say(group.lead.id)
            exports.append(exporting.export(group, oracle, compiler, checkout))
            _remark_on(exports[-1], has_compiler=bool(compiler))
    paths = [*map(str, exporting.write(exports, folder))]
    if common.as_json:
        print_json(paths)
    else:
        line("\n".join(paths))
