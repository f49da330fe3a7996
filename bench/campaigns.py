"""Whole campaigns, side by side."""

import tempfile
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from distributed import LocalCluster

from bench.command import campaign, row
from nilpy_fuzz.ledger.store import Ledger

_COUNTS = (
    "new related known cases diverged incidental untriaged set_aside cpu_seconds "
    "front_end_reach runtime_reach suite_programs"
).split()


def _rate(numbers: dict[str, float]) -> float:
    return numbers["cases"] / numbers["seconds"]


@cache
def _untriaged(folder: Path, seconds: int, *words: object) -> dict[str, float]:
    ledger = Path(tempfile.mkdtemp(dir=folder))
    return campaign(ledger, "--no-triage", "--seed", 1, "--budget", f"{seconds}s", *words)


def throughput(folder: Path, seconds: int) -> None:
    """Packed against one program a compile, and the compiler's share of the CPU."""
    packed = _untriaged(folder, seconds, "--jobs", 2)
    alone = _untriaged(folder, seconds // 3, "--jobs", 2, "--pack", 1)
    both = packed, alone
    row("throughput", "packed", "--pack 1", "ratio")
    row(
        "  programs a second",
        *(f"{_rate(each):.2f}" for each in both),
        f"{_rate(packed) / _rate(alone):.1f}",
    )
    row("  lines a second", *(round(each["lines"] / each["seconds"]) for each in both))
    row("  programs", *(each["cases"] for each in both))
    row("  refused", *(f"{each['refused'] / each['cases']:.1%}" for each in both))
    row(
        "  compiler's share of CPU",
        *(f"{each['compiler_seconds'] / each['cpu_seconds']:.0%}" for each in both),
    )


def _compare(heading: str, **runs: dict[str, float]) -> None:
    first, second = map(_rate, runs.values())
    row(heading, *(name.replace("_", " ") for name in runs), "ratio")
    row("  programs a second", f"{first:.2f}", f"{second:.2f}", f"{second / first:.2f}")


def scaling(folder: Path, seconds: int) -> None:
    """One job gets twice the time, so that both meet about the same programs."""
    two, one = (_untriaged(folder, 2 * seconds // jobs, "--jobs", jobs) for jobs in (2, 1))
    _compare("scaling", one_job=one, two_jobs=two)


def dask(folder: Path, seconds: int) -> None:
    local = _untriaged(folder, seconds, "--jobs", 2)
    make_cluster: Any = LocalCluster
    with make_cluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = _untriaged(folder, seconds, "--scheduler", cluster.scheduler_address)
    _compare("two workers", local_pool=local, Dask=remote)


def dodging(folder: Path, seconds: int) -> None:
    common = "--seed", 1, "--budget", f"{2 * seconds}s"
    both = campaign(folder / "on", *common), campaign(folder / "off", *common, "--no-dodge")
    row("dodging", "on", "off")
    for key in ("new", "known", "cases"):
        row(f"  {key}", *(each[key] for each in both))
    row(
        "  new findings a CPU-hour",
        *(round(3600 * each["new"] / each["cpu_seconds"]) for each in both),
    )


def hour(folder: Path, _: int) -> None:
    """From an empty ledger and a cold cache."""
    numbers = campaign(folder / "hour", "--budget", "1h", "--seed", 7, cold_cache=True)
    row("an hour")
    for key in _COUNTS:
        row(f"  {key}", numbers.get(key))
    findings = [each.finding for each in Ledger(folder / "hour", "pxx").read().values()]
    row("  median lines of a repro", median(each.files.line_count for each in findings))
    row("  findings with modules", sum(bool(each.modules) for each in findings))
    row("  findings of the debug heap", sum(each.kind == "memory" for each in findings))
