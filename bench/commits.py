"""The commit check and the hunt, judged on upstream's commits. docs/benchmarks.md says how."""

import csv
import os
import shutil
import tempfile
from pathlib import Path

from bench.command import CASES, LEDGER, campaign, lacks, nilpy_fuzz, pxx, row
from bench.history import agreeing, built_commits, fixing_commits
from nilpy_fuzz.ledger.store import Ledger

_UNDONE = 20


def pairs_in(name: str) -> list[tuple[str, str]]:
    """Each commit, with the last one before it that changed the compiler."""
    with (CASES / name).open() as table:
        return [(each["commit"], each["parent"]) for each in csv.DictReader(table, delimiter="\t")]


def build_of(commit: str) -> Path:
    return Path(os.environ["PXX_BUILDS"], commit)


def _check(folder: Path, name: str, candidate: Path, baseline: Path) -> bool:
    """Whether it files anything. Each has a copy of the committed ledger, and no cache."""
    with tempfile.TemporaryDirectory(dir=folder) as here:
        ledger = shutil.copytree(LEDGER, Path(here, "ledger"))
        words = "--pxx", candidate, "--baseline", baseline, "--budget", "3m", "--seed", 1
        env = os.environ | {"XDG_CACHE_HOME": here}
        done = nilpy_fuzz("run", *words, "--stop-on-new", "--ledger", ledger, env=env).json
    filed = done["new"] + done["related"]
    unseen = len(done["not_reached"]), len(done["partly_reached"])
    row(f"  {name}", filed, round(done["seconds"]), len(done["changed"]), *unseen)
    return bool(filed)


def _check_each(folder: Path, heading: str, builds: dict[str, tuple[Path, Path]]) -> None:
    row(heading, "filed", "seconds", "changed", "never ran", "ran in part")
    caught = sum(_check(folder, name, *pair) for name, pair in builds.items())
    row("  with a finding", f"{caught} of {len(builds)}")


def undone(folder: Path, _: int) -> None:
    if not lacks("fixes undone", "PXX_BUILDS"):
        pairs = pairs_in("drawn-fixes.tsv")[:_UNDONE]
        builds = {fix: (build_of(parent), build_of(fix)) for fix, parent in pairs}
        _check_each(folder, "fixes undone", builds)


def refactors(folder: Path, _: int) -> None:
    if not lacks("refactors", "PXX_BUILDS"):
        pairs = pairs_in("refactors.tsv")
        builds = {commit: (build_of(commit), build_of(parent)) for commit, parent in pairs}
        _check_each(folder, "refactors", builds | {"one build twice": (pxx(), pxx())})


def planted(folder: Path, _: int) -> None:
    """$PXX_PLANTED is a folder of copies of $PXX, each with a bug of your own."""
    if not lacks("planted regressions", "PXX_PLANTED"):
        copies = sorted(Path(os.environ["PXX_PLANTED"]).iterdir())
        _check_each(folder, "planted regressions", {each.name: (each, pxx()) for each in copies})


def judge_recall(ledger: Path) -> None:
    pairs, built = pairs_in("drawn-fixes.tsv"), built_commits()
    wanted = {commit for pair in pairs for commit in pair}
    commits = [*(each for each in built[:-1] if each in wanted), built[-1]]
    records = [*Ledger(ledger, "pxx").read().values()]
    fixed = agreeing(commits[-1], records) or []
    found = {*fixing_commits(fixed, commits).values()} & {fix for fix, _ in pairs}
    row("recall", "findings", "fixed since", "drawn fixes met")
    row("  half an hour on old", len(records), len(fixed), f"{len(found)} of {len(pairs)}")


def recall(folder: Path, _: int) -> None:
    if not lacks("recall", "PXX_OLD", "PXX_HISTORY", "PXX_BUILDS"):
        words = "--budget", "30m", "--seed", 3, "--pxx", os.environ["PXX_OLD"]
        campaign(folder / "recall", *words, cold_cache=True)
        judge_recall(folder / "recall")
