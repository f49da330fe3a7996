import tempfile
from pathlib import Path

import click

from bench.campaigns import dask, dodging, hour, scaling, throughput
from bench.command import compiles_worth, nilpy_fuzz, row
from bench.commits import planted, recall, refactors, undone
from bench.exports import exports
from bench.generator import generator
from bench.inside import grouping, suspects, tracing
from bench.ledgers import checking, reading, recheck
from bench.peers import peers
from bench.shrinking import growth, real, refusals, shrinking

_ALL = (
    *(hour, generator, recall, undone, planted, refactors, suspects, grouping, tracing),
    *(throughput, scaling, dask, dodging, recheck, checking, reading, exports),
    *(shrinking, refusals, real, growth, peers),
)
BENCHMARKS = {each.__name__: each for each in _ALL}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--seconds", default=150, show_default=True, help="For each side of a comparison.")
def main(names: tuple[str, ...], seconds: int) -> None:
    """Measures nilpy-fuzz on $PXX: the benchmarks that are named, or all."""
    with tempfile.TemporaryDirectory() as folder:
        # So that every figure but the first is with a warm cache.
        nilpy_fuzz("run", "--ledger", Path(folder, "warm-up"), "--no-triage", "--cases", 1)
        row("a compile's worth, in CPU seconds", round(compiles_worth(), 2))
        for name in names or BENCHMARKS:
            BENCHMARKS[name](Path(folder), seconds)


if __name__ == "__main__":
    main()
