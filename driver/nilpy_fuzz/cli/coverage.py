"""`coverage`: what has been executed inside the compiler and its runtime."""

from pathlib import Path

import click

from nilpy_fuzz.cli.options import INTERRUPTED, Common, command
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.ledger.reach import read_reach
from nilpy_fuzz.report.reach import reach_as_json, show_reach
from nilpy_fuzz.report.terminal import print_json, say
from nilpy_fuzz.source.files import read_files
from nilpy_fuzz.targets.config import find_target


def _reach_of(common: Common, files: tuple[Path, ...]) -> tuple[Reach | None, dict[str, int]]:
    """No reach if it was interrupted. Also counts the programs."""
    # Only here, as reading the ledger's needs none of it.
    from nilpy_fuzz.campaign.reaching import Reaching
    from nilpy_fuzz.report.progress import watching

    programs = {str(path): read_files(path) for path in files}
    with common.session() as session:
        work = Reaching(session, programs)
        with watching(lambda: f"traced {work.done} of {len(programs)} programs") as watch:
            work.run(watch)
    traced = work.traced
    for name, reason in traced.skipped.items():
        say(f"left out {name}: {reason}")
    if len(traced.skipped) == len(programs):
        raise CannotWork("no program could be traced")
    counts = {"programs": len(programs) - len(traced.skipped), "compiled": traced.compiled}
    say("{compiled} of {programs} programs compiled".format(**counts))
    return None if session.is_interrupted else traced.reach, counts


@command("coverage tests/*.npy", runs_programs=True)
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--top",
    default=15,
    show_default=True,
    type=click.IntRange(min=0),
    metavar="N",
    help="Procedures to name in each list.",
)
def coverage(common: Common, files: tuple[Path, ...], top: int) -> int:
    """Say what the ledger's campaigns, or these programs, reach in the compiler and its runtime."""
    reach, counts = _reach_of(common, files) if files else (read_reach(common.ledger.folder), {})
    if not reach:
        return INTERRUPTED
    if not reach.procedures:
        raise CannotWork(
            f"no traced campaign has used {common.ledger.folder} on this machine: "
            "run one, or name some programs"
        )
    tracing = find_target(common.target).tracing
    if common.as_json:
        print_json(reach_as_json(reach, tracing) | counts)
    else:
        show_reach(reach, tracing, top)
    return 0
