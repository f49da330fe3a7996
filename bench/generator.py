"""What plain seeds cost to make, how many compile, and how much of pxx they reach."""

import statistics
import time
from pathlib import Path

from bench.command import nilpy_fuzz, pxx, row
from nilpy_fuzz.targets.pxx.checkout import checkout_around
from nilpy_smith import Recipe, generate

_SEEDS = 1500


def _reach(heading: str, programs: list[Path]) -> None:
    traced = nilpy_fuzz("coverage", *programs).json
    shares = (f"{each:.1%}" for each in traced["shares"].values())
    row(f"  {heading}", traced["programs"], traced["compiled"], *shares)


def generator(folder: Path, _: int) -> None:
    started = time.process_time()
    sources = [generate(Recipe(seed)).source(trace=True) for seed in range(_SEEDS)]
    row("ms to generate a program", round(1000 * (time.process_time() - started) / _SEEDS, 1))
    row("  its median lines", statistics.median(each.count("\n") for each in sources))
    paths = [folder / f"plain-{seed}.npy" for seed in range(_SEEDS)]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    row("reach", "programs", "compiled", "front end", "runtime")
    _reach("plain seeds", paths)
    if (checkout := checkout_around(pxx())) and (tests := sorted(checkout.glob("test/*.npy"))):
        _reach("pxx's own tests", tests)
