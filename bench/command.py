"""Runs nilpy-fuzz as a user would."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def nilpy_fuzz(*words: object) -> Any:
    """The command's JSON. Stops the benchmark if the command could not work."""
    command = [sys.executable, "-m", "nilpy_fuzz", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr.strip().rpartition("\n")[2])
    return json.loads(done.stdout)


def campaign(ledger: Path, *words: object) -> dict[str, float]:
    numbers: dict[str, float] = nilpy_fuzz("run", "--ledger", ledger, *words)
    return numbers


def row(heading: str, *cells: object) -> None:
    print(f"{heading:44}" + "".join(f"{cell!s:>20}" for cell in cells), flush=True)
