import argparse
import tempfile
from pathlib import Path

from bench.campaigns import dask, dodging, scaling, throughput
from bench.command import nilpy_fuzz
from bench.shrinking import minimizer, shrinking

BENCHMARKS = {
    each.__name__: each for each in (throughput, scaling, dask, shrinking, minimizer, dodging)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description="Measures nilpy-fuzz on $PXX.")
    parser.add_argument("names", nargs="*", help=f"by default all: {', '.join(BENCHMARKS)}")
    parser.add_argument("--seconds", type=int, default=150, help="for each timed campaign")
    parser.add_argument("--warm", action="store_true", help="the build is probed already")
    options = parser.parse_args()
    for name in set(options.names) - BENCHMARKS.keys():
        parser.error(f"no benchmark named {name}")
    with tempfile.TemporaryDirectory() as folder:
        if not options.warm:
            print("learning the build, so that every figure is with a warm cache", flush=True)
            nilpy_fuzz(
                "run",
                "--ledger",
                Path(folder, "warm-up"),
                "--no-triage",
                "--cases",
                500,
                "--seed",
                0,
            )
        for name in options.names or BENCHMARKS:
            BENCHMARKS[name](Path(folder), options.seconds)


if __name__ == "__main__":
    main()
