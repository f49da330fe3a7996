"""Runs nilpy-fuzz as a user would, and measures what that costs."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nilpy_fuzz.execution import cache as learnt
from nilpy_fuzz.targets.config import find_target, locate

CASES = Path(__file__).with_name("cases")
LEDGER = Path(__file__).parent.parent / "ledger"


@dataclass(frozen=True)
class Measured:
    code: int
    out: str
    err: str
    cpu: float
    """Of the command and all that it started."""
    seconds: float
    megabytes: int
    """The most that any one of those processes held."""

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    @property
    def worth(self) -> float:
        return round(self.cpu / compiles_worth(), 1)


def measure(command: Sequence[object], env: Mapping[str, str] | None = None) -> Measured:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.monotonic()
        process = subprocess.Popen([*map(str, command)], stdout=out, stderr=err, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        cpu, seconds = usage.ru_utime + usage.ru_stime, time.monotonic() - started
        return Measured(
            process.returncode, out.read(), err.read(), cpu, seconds, usage.ru_maxrss >> 10
        )


def pxx() -> Path:
    return locate("pxx", find_target("pxx"), None)


@cache
def compiles_worth() -> float:
    """The CPU seconds that pxx takes for `print(1)`."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "one.npy")
        source.write_text("print(1)\n")
        return statistics.median(
            measure([pxx(), source, source.with_suffix("")]).cpu for _ in range(3)
        )


def nilpy_fuzz(*words: object, env: Mapping[str, str] | None = None) -> Measured:
    """Stops the benchmark if the command could not work."""
    done = measure([sys.executable, "-m", "nilpy_fuzz", *words, "--json"], env)
    if done.code not in (0, 1):
        raise SystemExit(done.err.strip().rpartition("\n")[2])
    return done


def campaign(ledger: Path, *words: object, cold_cache: bool = False) -> dict[str, float]:
    """Runs on a cache of its own, so that no campaign gains from the one before it."""
    with tempfile.TemporaryDirectory() as home:
        if not cold_cache:
            shutil.copytree(learnt.folder(), Path(home, learnt.folder().name))
        env = os.environ | {"XDG_CACHE_HOME": home}
        numbers: dict[str, float] = nilpy_fuzz("run", "--ledger", ledger, *words, env=env).json
    return numbers


def row(heading: str, *cells: object) -> None:
    print(f"{heading:44}" + "".join(f"{cell!s:>18}" for cell in cells), flush=True)


def lacks(heading: str, *variables: str) -> bool:
    if missing := [each for each in variables if each not in os.environ]:
        print(f"{heading}: skipped, as it needs ${' and $'.join(missing)}")
    return bool(missing)
