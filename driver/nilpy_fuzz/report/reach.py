"""Reach, on a terminal and as JSON."""

from collections.abc import Mapping, Sequence

from nilpy_fuzz.execution.target import Tracing
from nilpy_fuzz.inside.reach import Reach, Reached, share
from nilpy_fuzz.report.terminal import line


def describe_shares(shares: Mapping[str, float]) -> str:
    return " and ".join(f"{each:.1%} of the {part}'s blocks" for part, each in shares.items())


def _totals(procedures: Sequence[Reached]) -> dict[str, int]:
    return {
        "blocks": sum(each.blocks for each in procedures),
        "reached": sum(each.reached for each in procedures),
    }


def reach_as_json(reach: Reach, tracing: Tracing | None) -> dict[str, object]:
    return {
        "build": reach.build,
        "shares": reach.shares(tracing),
        "files": [{"file": file, **_totals(each)} for file, each in reach.by_file().items()],
        "procedures": [
            {"procedure": each.procedure, "file": each.file, "line": each.line, **_totals([each])}
            for each in reach.procedures.values()
            if each.procedure
        ],
    }


def _list(heading: str, procedures: Sequence[Reached]) -> None:
    if procedures:
        line(f"\n{heading}", "bold")
    for each in procedures:
        place = f"{each.file}:{each.line}" if each.file else ""
        line(f"  {each.blocks - each.reached:6} of {each.blocks:<6} {each.procedure:36} {place}")


def show_reach(reach: Reach, tracing: Tracing | None, top: int) -> None:
    line(f"Executed on build {reach.build}: {describe_shares(reach.shares(tracing))}.\n")
    # A file that nothing has entered belongs to another language or processor.
    for file, procedures in reach.by_file().items():
        if (totals := _totals(procedures))["reached"]:
            line(f"  {share(procedures):6.1%} of {totals['blocks']:<6} {file}")
    _list("The largest procedures that never ran", reach.never_run(tracing)[:top])
    entered = [each for each in reach.with_most_left(tracing) if 0 < each.reached < each.blocks]
    _list("Those that ran, by the blocks that never did", entered[:top])
