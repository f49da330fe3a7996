"""Other reducers on the same programs, with the same test: valid, and the same failure."""

import shlex
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.command import CASES, Measured, compiles_worth, measure, row
from bench.shrinking import shrink

_PROGRAMS = ("case-27.npy", "case-22.npy")
_MOST_COMPILES = 30
_STILL_FAILS = Path(__file__).with_name("still_fails.py")
_MINIMIZE = """\
import pathlib, subprocess, sys
from pysource_minimize import minimize
test, best = sys.argv[1], pathlib.Path(sys.argv[2])
def still_fails(source):
    candidate = best.with_name("candidate.py")
    candidate.write_text(source)
    fails = not subprocess.run([test, candidate]).returncode
    if fails and len(source) < len(best.read_text()):
        best.write_text(source)
    return fails
minimize(best.read_text(), still_fails)
"""


def _pysource_minimize(test: Path, program: Path) -> list[object]:
    return [sys.executable, "-c", _MINIMIZE, test, program]


def _shrink_ray(test: Path, program: Path) -> list[object]:
    options = "--ui=basic", "--parallelism=1", "--input-type=arg", "--timeout=60"
    return ["shrinkray", *options, test, program]


def _run(
    folder: Path, name: str, command: Callable[[Path, Path], list[object]]
) -> tuple[Measured, int]:
    folder = folder / f"{command.__name__}-{name}"
    folder.mkdir()
    program, test = Path(shutil.copy(CASES / name, folder / "program.py")), folder / "test"
    words = shlex.join(map(str, [sys.executable, _STILL_FAILS, folder / "memo", CASES / name]))
    test.write_text(f'#!/bin/sh\nexec {words} "$1"\n')
    test.chmod(0o755)
    limit = round(_MOST_COMPILES * compiles_worth())
    done = measure(["timeout", "--signal=INT", "--kill-after=5", limit, *command(test, program)])
    return done, sum(bool(line.strip()) for line in program.read_text().splitlines())


def peers(folder: Path, _: int) -> None:
    """They explain nothing, and are stopped after some minutes."""
    row("nilpy-fuzz", "compiles' worth", "lines", "MB")
    with ThreadPoolExecutor(len(_PROGRAMS)) as threads:
        list(threads.map(shrink, (CASES / name for name in _PROGRAMS)))
        for title, command in {
            "pysource-minimize": _pysource_minimize,
            "Shrink Ray": _shrink_ray,
        }.items():
            if command is _shrink_ray and not shutil.which("shrinkray"):
                row("Shrink Ray is not on PATH")
                continue
            row(title, "compiles' worth", "lines", "finished")
            runs = [threads.submit(_run, folder, name, command) for name in _PROGRAMS]
            for name, (done, lines) in zip(
                _PROGRAMS, (each.result() for each in runs), strict=True
            ):
                row(f"  {name}", round(done.seconds / compiles_worth(), 1), lines, not done.code)
