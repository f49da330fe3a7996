"""Our shrinker on fresh divergences, and pysource-minimize beside it."""

import os
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from pysource_minimize import minimize

from bench.command import nilpy_fuzz, row
from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.execution.compiler import Lab, OutOfTime, Setup
from nilpy_fuzz.execution.outcome import compare
from nilpy_fuzz.execution.ways import try_all
from nilpy_fuzz.targets.config import find_target, locate
from nilpy_smith import Recipe, generate

_CASES = Path(__file__).with_name("cases")
_FIRST_SEED = 500_000
_MOST_COMPILES_FOR_THEIRS = 100


def _fresh_divergences(lab: Lab, folder: Path, count: int) -> list[Path]:
    """The first plain seeds that diverge, whatever their kind."""
    paths: list[Path] = []
    seed = _FIRST_SEED
    while len(paths) < count:
        seeds = range(seed, seed := seed + 50)
        subjects = [lab.oracle.observe(generate(Recipe(each)).source(trace=True)) for each in seeds]
        for number, subject, outcome in zip(seeds, subjects, try_all(lab, subjects), strict=True):
            if outcome and compare(subject.expected, outcome):
                paths.append(folder / f"seed-{number}.npy")
                paths[-1].write_text(subject.source, encoding="utf-8")
    return paths[:count]


def _ours(path: Path) -> dict[str, Any] | None:
    try:
        result: dict[str, Any] = nilpy_fuzz("shrink", path, "--jobs", 1)
    except SystemExit as reason:
        row(f"  {path.name}: {reason}")
        return None
    row(f"  {path.name} ({result['kind']})", result["compiles"], result["repro"].count("\n"))
    return result


def _theirs(setup: Setup, path: Path) -> tuple[str, int]:
    """Compiles and lines. It gets the same test as ours: valid, and the same kind of failure."""
    lab = Lab(setup)
    original = lab.oracle.observe(path.read_text(encoding="utf-8"))
    wanted = compare(original.expected, lab.alone(original))

    failing = [original.source]

    def still_fails(source: str) -> bool:
        if lab.tally["compiles"] >= _MOST_COMPILES_FOR_THEIRS:
            raise OutOfTime
        subject = lab.oracle.observe_if_valid(source)
        found = compare(subject.expected, lab.alone(subject)) if subject else None
        is_alike = bool(found and wanted and found.resembles(wanted))
        failing.extend([source] * is_alike)
        return is_alike

    try:
        result, ending = minimize(original.source, still_fails), ""
    except OutOfTime:
        result, ending = min(failing, key=len), "stopped at "
    lab.close()
    lines = sum(bool(line.strip()) for line in result.splitlines())
    return f"{ending}{lab.tally['compiles']}", lines


def _medians(heading: str, results: Sequence[dict[str, Any]]) -> None:
    if results:
        compiles = statistics.median(each["compiles"] for each in results)
        row(
            f"  median of {len(results)} {heading}",
            compiles,
            statistics.median(each["repro"].count("\n") for each in results),
        )


def _session() -> Session:
    target = find_target("pxx")
    return Session(Setup("pxx", target, locate("pxx", target, None), sys.executable), print)


def shrinking(folder: Path, _: int) -> None:
    with _session() as session:
        paths = [*sorted(_CASES.glob("*.npy")), *_fresh_divergences(session.lab, folder, 30)]
    row("shrink, with its explanation", "compiles", "lines")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        results = [*filter(None, threads.map(_ours, paths))]
    _medians("rejections", [each for each in results if each["kind"] == "reject"])
    _medians("others", [each for each in results if each["kind"] != "reject"])


def minimizer(_: Path, __: int) -> None:
    """Two programs only, as each takes it minutes."""
    with _session() as session:
        setup = replace(session.setup, pack=1)
    paths = [_CASES / "case-27.npy", _CASES / "case-22.npy"]
    row("pysource-minimize, no explanation", "compiles", "lines")
    with ThreadPoolExecutor(len(paths)) as threads:
        for path, result in zip(
            paths, threads.map(lambda path: _theirs(setup, path), paths), strict=True
        ):
            row(f"  {path.name}", *result)
