"""pxx's history as a judge: which commit fixed a finding, and which procedures it changed.

It takes a git checkout in $PXX_HISTORY, and builds that you have made in $PXX_BUILDS: a folder for
each, named after its commit.
"""

import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler, Setup
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.ways import Alone, Warm
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.targets.config import find_target, locate
from nilpy_fuzz.tracing.symbols import bodies, without_comments

_ENOUGH_TO_WARM = 2


def git(*words: str) -> str:
    command = ["git", "-C", os.environ["PXX_HISTORY"], *words]
    return subprocess.run(command, capture_output=True, encoding="latin-1", check=False).stdout


def plain_name(procedure: str) -> str:
    return procedure.lower().rpartition(".")[2]


def _bodies(text: str) -> dict[str, str]:
    """Without comments or spacing."""
    found: dict[str, str] = defaultdict(str)
    for name, _, body in bodies(text):
        found[plain_name(name)] += "".join(without_comments(body).split())
    return found


@cache
def changed_procedures(commit: str) -> frozenset[str]:
    changed = set()
    for path in git("diff", "--name-only", f"{commit}^", commit, "--", "compiler", "lib").split():
        before, after = (_bodies(git("show", f"{each}:{path}")) for each in (f"{commit}^", commit))
        changed |= {name for name, body in before.items() if body != after.get(name)}
    return frozenset(changed)


def built_commits() -> list[str]:
    """The oldest first."""
    names = [path.name for path in Path(os.environ["PXX_BUILDS"]).glob("[0-9a-f]*")]
    order = {
        commit: at
        for at, commit in enumerate(git("rev-list", "--all", "--reverse", "--topo-order").split())
    }
    return sorted(names, key=lambda name: order[git("rev-parse", name).strip()])


def agreeing(commit: str, records: Sequence[Record]) -> list[Record] | None:
    """Those whose repro agrees with CPython on this commit. None if its build does not work."""
    target = find_target("pxx")
    try:
        tool = locate("pxx", target, str(Path(os.environ["PXX_BUILDS"], commit)))
    except CannotWork:
        return None
    compiler = Compiler(Setup("pxx", target, tool, sys.executable))
    compiler.setup = replace(compiler.setup, costs=Costs(fixed=5))
    quick = [each.id for each in records if each.entry.shows_warm and not each.finding.flags]

    def agrees(record: Record) -> bool:
        way = Warm if record.id in quick and len(quick) >= _ENOUGH_TO_WARM else Alone
        subject = compiler.oracle.observe(record.finding.files)
        return way(compiler, record.finding.flags).trial(subject).agrees

    try:
        return [*filter(agrees, records)]
    except CannotWork:
        return None
    finally:
        compiler.close()


def fixing_commits(records: Sequence[Record], commits: Sequence[str]) -> dict[str, str]:
    """By bisection, for findings that fail before the first commit and agree on the last."""
    if len(commits) == 1 or not records:
        return {each.id: commits[0] for each in records}
    middle = (len(commits) - 1) // 2
    fixed = agreeing(commits[middle], records)
    if fixed is None:
        return fixing_commits(records, [*commits[:middle], *commits[middle + 1 :]])
    later = [each for each in records if each not in fixed]
    return fixing_commits(fixed, commits[: middle + 1]) | fixing_commits(
        later, commits[middle + 1 :]
    )
