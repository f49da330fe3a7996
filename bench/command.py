"""Runs nilpy-fuzz as a user would."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nilpy_fuzz.execution import cache


def nilpy_fuzz(*words: object, env: Mapping[str, str] | None = None) -> Any:
    """The command's JSON. Stops the benchmark if the command could not work."""
    command = [sys.executable, "-m", "nilpy_fuzz", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr.strip().rpartition("\n")[2])
    return json.loads(done.stdout)


def campaign(ledger: Path, *words: object) -> dict[str, float]:
    """Runs on a copy of the cache, so that no campaign gains from the one before it."""
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(cache.folder(), Path(home, cache.folder().name))
        env = os.environ | {"XDG_CACHE_HOME": home}
        numbers: dict[str, float] = nilpy_fuzz("run", "--ledger", ledger, *words, env=env)
    return numbers


def row(heading: str, *cells: object) -> None:
    print(f"{heading:44}" + "".join(f"{cell!s:>20}" for cell in cells), flush=True)
