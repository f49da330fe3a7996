"""What looking inside the compiler is worth, judged by upstream's fixes, and what it costs."""

import csv
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path

import msgspec
import tomli_w

from bench.command import CASES, campaign, lacks, nilpy_fuzz, pxx, row
from bench.history import agreeing, built_commits, changed_procedures, fixing_commits, plain_name
from nilpy_fuzz.ledger.lifecycle import groups
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.targets.config import CONFIG_FILE, find_target

_PLACES = 1, 3, 5


def suspects(_folder: Path, _seconds: int) -> None:
    """On old, in $PXX_OLD: how early a procedure that the real fix changed is named."""
    if lacks("where to look", "PXX_OLD"):
        return
    hits = []
    with (CASES / "fixed-by/index.tsv").open() as index:
        for case in csv.DictReader(index, delimiter="\t"):
            program = CASES / "fixed-by" / case["file"]
            named = nilpy_fuzz("shrink", program, "--pxx", os.environ["PXX_OLD"]).json["suspects"]
            changed = case["procedures_changed"].split()
            hits.append([plain_name(each["procedure"]) in changed for each in named])
    row(f"where to look, of {len(hits)} bugs", *(f"in the first {each}" for each in _PLACES))
    row("  a changed procedure", *(sum(any(each[:at]) for each in hits) for at in _PLACES))


def judge_groups(members: Sequence[Sequence[str]], fixes: Mapping[str, str]) -> tuple[str, str]:
    """How many groups repeat another's fix, and how many members are akin to their first."""
    firsts = [fixes[first] for first, *_ in members if first in fixes]
    akin = [
        fixes[first] == fixes[other]
        or bool(changed_procedures(fixes[first]) & changed_procedures(fixes[other]))
        for first, *others in members
        for other in others
        if first in fixes and other in fixes
    ]
    return f"{len(firsts) - len({*firsts})} of {len(firsts)}", f"{sum(akin)} of {len(akin)}"


def grouping(folder: Path, _seconds: int) -> None:
    """Half an hour on old. A finding that the last build has not fixed cannot be judged."""
    if lacks("groups", "PXX_OLD", "PXX_HISTORY", "PXX_BUILDS"):
        return
    campaign(folder / "old", "--budget", "30m", "--seed", 1, "--pxx", os.environ["PXX_OLD"])
    records, commits = Ledger(folder / "old", "pxx").read(), built_commits()
    fixes = fixing_commits(agreeing(commits[-1], [*records.values()]) or [], commits)
    row(f"groups, of {len(records)} findings", "repeat a fix", "members akin")
    row("  grouped", *judge_groups([*groups(records).values()], fixes))
    row("  not grouped", *judge_groups([[name] for name in records], fixes))


def tracing(folder: Path, _seconds: int) -> None:
    """The same programs and findings, with and without it."""
    untraced = msgspec.to_builtins(find_target("pxx")) | {"tool": str(pxx())}
    del untraced["tracing"]
    words = "--cases", 100, "--seed", 1, "--jobs", 1
    traced = campaign(folder / "traced", *words, cold_cache=True)
    with tempfile.TemporaryDirectory() as here, chdir(here):
        CONFIG_FILE.write_text(tomli_w.dumps({"targets": {"untraced": untraced}}))
        plain = campaign(folder / "untraced", *words, "--target", "untraced", cold_cache=True)
    row("tracing", "off", "on", "ratio")
    both = plain["cpu_seconds"], traced["cpu_seconds"]
    row("  CPU seconds", *both, f"{both[1] / both[0]:.2f}")
    row("  findings", *(each["new"] + each["related"] for each in (plain, traced)))
