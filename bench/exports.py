"""Whether pxx could take what `export` writes: its tests fail, and its tickets are in order."""

import shutil
import sys
from collections import Counter
from pathlib import Path

from bench.command import LEDGER, compiles_worth, measure, nilpy_fuzz, pxx, row
from nilpy_fuzz.report.export.telling import is_telling
from nilpy_fuzz.targets.pxx.checkout import TICKETS, checkout_around

_GROUPS = 20


def passes_under_cpython(test: Path) -> bool:
    done = measure([sys.executable, "-B", test])
    return done.code == 0 and done.out == test.with_suffix(".expected").read_text()


def fails_under_make(test: Path, out: Path) -> bool:
    """Runs the two Makefile lines that were exported for it."""
    name = f" {test.relative_to(out).with_suffix('')}."
    lines = [
        line
        for each in out.glob("*.mk")
        for line in each.read_text().splitlines(keepends=True)
        if name in line
    ]
    scratch = out / "scratch"
    scratch.mkdir(exist_ok=True)
    (scratch / "Makefile").write_text("all:\n" + "".join(lines))
    if not (out / "pxx").exists():
        (out / "pxx").write_text('#!/bin/sh\nexec "$REAL_COMPILER" "$@"\n')
        (out / "pxx").chmod(0o755)
    variables = ("COMPILER=pxx", "TESTTMP=scratch", f"REAL_COMPILER={pxx()}")
    done = measure(["make", "-C", out, "-f", "scratch/Makefile", *variables])
    # It must be pxx or the diff that objects, and not a line that cannot be run.
    return (
        len(lines) == 2
        and done.code != 0
        and not any(f"Error {code}" in done.err for code in (2, 126, 127))
    )


def board_accepts(tickets: list[Path], scratch: Path) -> bool | None:
    """Files them in a copy of the checkout's board, if there is one, and asks pxx's own tool."""
    checkout = checkout_around(pxx())
    if not checkout or not (checkout / "tools/progress.py").is_file():
        return None
    shutil.copytree(checkout / TICKETS, scratch / TICKETS)
    (scratch / "tools").mkdir()
    tool = shutil.copy(checkout / "tools/progress.py", scratch / "tools")
    for ticket in tickets:
        shutil.copy(ticket, scratch / TICKETS / "backlog")
    if any(measure([sys.executable, tool, word]).code for word in ("board-md", "check")):
        return False
    board = (scratch / TICKETS / "BOARD.md").read_text()
    return all(ticket.stem in board for ticket in tickets)


def judge_exports(ledger: Path, folder: Path, groups: int | None) -> None:
    """`groups` are taken at even steps from the list of open ones. None takes them all."""
    names = [each["id"] for each in nilpy_fuzz("list", "--status", "open", "--ledger", ledger).json]
    names = names[:: max(1, len(names) // groups)][:groups] if groups else names
    out = folder / "exported"
    done = nilpy_fuzz("export", *names, "--ledger", ledger, "--to", out)
    tests = sorted(out.glob("test/**/test_nilpy_*.npy"))
    counts: Counter[str] = Counter()
    for test in tests:
        checks = {
            "fail on this build": fails_under_make(test, out),
            "pass under CPython": passes_under_cpython(test),
            "print more than empty values": is_telling(test.with_suffix(".expected").read_text()),
        }
        for check, holds in checks.items():
            counts[check] += holds
            if not holds:
                print(f"does not {check}: {test.name}", file=sys.stderr)
    row(f"export of {len(names)} groups", "tests")
    for check, count in counts.items():
        row(f"  {check}", f"{count} of {len(tests)}")
    accepts = board_accepts(sorted(out.glob("*.md")), folder / "board")
    row("  progress.py check", {True: "accepts", False: "REFUSES", None: "no checkout"}[accepts])
    row("  compiles' worth a group", round(done.cpu / compiles_worth() / len(names), 1))


def exports(folder: Path, _: int) -> None:
    judge_exports(LEDGER, folder, _GROUPS)
