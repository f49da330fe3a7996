"""Whole campaigns, side by side."""

from pathlib import Path

from bench.command import campaign, row


def _rate(numbers: dict[str, float]) -> float:
    return numbers["cases"] / numbers["seconds"]


def throughput(folder: Path, seconds: int) -> None:
    """Packed against one program a compile, and the compiler's share of the CPU."""
    common = "--no-triage", "--seed", 1, "--budget"
    packed = campaign(folder / "packed", *common, f"{seconds}s")
    alone = campaign(folder / "alone", *common, f"{seconds // 3}s", "--pack", 1)
    both = packed, alone
    row("throughput", "packed", "--pack 1", "ratio")
    row(
        "  programs a second",
        *(f"{_rate(each):.2f}" for each in both),
        f"{_rate(packed) / _rate(alone):.1f}",
    )
    row("  programs", *(each["cases"] for each in both))
    row("  refused", *(f"{each['refused'] / each['cases']:.1%}" for each in both))
    row(
        "  compiler's share of CPU",
        *(f"{each['compiler_seconds'] / each['cpu_seconds']:.0%}" for each in both),
    )


def scaling(folder: Path, seconds: int) -> None:
    common = "--no-triage", "--seed", 1, "--budget", f"{seconds}s", "--jobs"
    one, two = (campaign(folder / f"jobs-{jobs}", *common, jobs) for jobs in (1, 2))
    row("scaling", "1 job", "2 jobs", "ratio")
    row(
        "  programs a second",
        f"{_rate(one):.2f}",
        f"{_rate(two):.2f}",
        f"{_rate(two) / _rate(one):.2f}",
    )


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
