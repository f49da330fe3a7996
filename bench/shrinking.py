"""`shrink` on fresh divergences, on a real program, and on ever longer ones."""

import json
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.command import CASES, LEDGER, Measured, nilpy_fuzz, pxx, row
from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.execution.compiler import Setup
from nilpy_fuzz.execution.ways import in_bulk
from nilpy_fuzz.targets.config import find_target
from nilpy_fuzz.workers.local import default_size
from nilpy_smith import Recipe, generate

_FIRST_SEED = 500_000
_FRESH = 30
_MOST_REFUSALS = 6
_FILLER = """\
def part{0}(items):
    total = {0}
    for item in items:
        total = total + item
    return total
print(part{0}([1, 2]))
"""
_NEEDLE = (
    "def needle(items):\n    total = abs(items[0] > 0)\n    return [total]\nprint(needle([1]))\n"
)


def _fresh_divergences(folder: Path) -> list[Path]:
    """The first plain seeds that diverge, whatever their kind."""
    paths: list[Path] = []
    seed = _FIRST_SEED
    with Session(Setup("pxx", find_target("pxx"), pxx(), sys.executable), print) as session:
        while len(paths) < _FRESH:
            seeds = range(seed, seed := seed + 50)
            sources = (generate(Recipe(each)).source(trace=True) for each in seeds)
            subjects = dict.fromkeys(map(session.compiler.oracle.observe, sources), 1.0)
            for number, trial in zip(seeds, in_bulk(session.compiler, (), subjects), strict=True):
                if trial.divergence:
                    paths.append(folder / f"seed-{number}.npy")
                    trial.subject.files.write(paths[-1])
    return paths[:_FRESH]


def _lines(done: Measured) -> int:
    return len(done.json["repro"].splitlines())


def shrink(path: Path) -> Measured | None:
    try:
        done = nilpy_fuzz("shrink", path, "--ledger", path.with_name("no-ledger"))
    except SystemExit as reason:
        row(f"  {path.name}: {reason}")
        return None
    row(f"  {path.name} ({done.json['kind']})", done.worth, _lines(done), done.megabytes)
    return done


def _shrink_all(heading: str, paths: Sequence[Path]) -> None:
    row(heading, "compiles' worth", "lines", "MB")
    with ThreadPoolExecutor(default_size()) as threads:
        results = [*filter(None, threads.map(shrink, paths))]
    worth = statistics.median(each.worth for each in results)
    row(f"  median of {len(results)}", round(worth, 1), statistics.median(map(_lines, results)))


def shrinking(folder: Path, _: int) -> None:
    _shrink_all("shrink fresh divergences", _fresh_divergences(folder))


def refusals(folder: Path, _: int) -> None:
    """Programs that do not compile are rare among fresh ones, so these come from the ledger."""
    for kind in ("reject", "compiler-crash"):
        paths = []
        for stored in sorted(LEDGER.glob(f"pxx/{kind}-*/finding.json"))[::-1][:_MOST_REFUSALS]:
            finding = json.loads(stored.read_text())
            # As a finding, the program that was first met keeps its flags.
            paths.append(folder / f"{finding['id']}.json")
            paths[-1].write_text(json.dumps(finding | {"repro": finding["original"]["source"]}))
        if paths:
            _shrink_all(f"shrink: {kind}", paths)


def real(_: Path, __: int) -> None:
    row("shrink a real program", "compiles' worth", "lines", "MB")
    shrink(CASES / "sched.npy")


def growth(folder: Path, _: int) -> None:
    """Defs that all use the same local names, with one bug among them."""
    row("shrink long programs", "compiles' worth", "lines", "MB")
    for lines in (500, 1000, 2000, 5000):
        parts = [_FILLER.format(number) for number in range(lines // _FILLER.count("\n"))]
        parts.insert(len(parts) // 2, _NEEDLE)
        path = folder / f"{lines}-lines.npy"
        path.write_text("".join(parts))
        shrink(path)
