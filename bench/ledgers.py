"""Commands on the committed ledger."""

import shutil
from collections import Counter
from pathlib import Path

from bench.command import LEDGER, nilpy_fuzz, row
from nilpy_fuzz.ledger.store import Ledger

_OF_EACH_SORT = 12


def recheck(folder: Path, _: int) -> None:
    ledger = shutil.copytree(LEDGER, folder / "recheck")
    row("recheck", "compiles' worth", "seconds", "changed")
    heads = [each["id"] for each in nilpy_fuzz("list", "--ledger", ledger).json]
    sizes = Counter(each["group"] for each in nilpy_fuzz("list", "--all", "--ledger", ledger).json)
    for names in ([], [min(heads, key=sizes.__getitem__)], [max(heads, key=sizes.__getitem__)]):
        done = nilpy_fuzz("recheck", *names, "--ledger", ledger)
        changed = sum(each["change"] != "unchanged" for each in done.json)
        row(
            f"  {' '.join(names) or 'all'}: {len(done.json)}",
            done.worth,
            round(done.seconds),
            changed,
        )


def checking(folder: Path, _: int) -> None:
    """Short programs, half of them refused, on an empty ledger."""
    findings = [
        each.finding for each in Ledger(LEDGER, "pxx").read().values() if not each.entry.merged_into
    ]
    paths = []
    for is_refused in (True, False):
        for each in [each for each in findings if (each.kind == "reject") == is_refused][
            :_OF_EACH_SORT
        ]:
            paths.append(folder / f"{each.id}.npy")
            each.files.write(paths[-1])
    done = nilpy_fuzz("check", *paths, "--ledger", folder / "check")
    row("check", "compiles' worth", "seconds")
    row(f"  {len(paths)} short programs", done.worth, round(done.seconds))


def reading(folder: Path, _: int) -> None:
    name = nilpy_fuzz("list", "--ledger", LEDGER).json[0]["id"]
    row("reading a ledger", "seconds")
    for words in (["list"], ["show", name], ["report", "-o", folder / "report.html"]):
        row(f"  {words[0]}", round(nilpy_fuzz(*words, "--ledger", LEDGER).seconds, 2))
