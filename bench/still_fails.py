"""The test for other reducers: exits 0 if a candidate fails as the original does."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler, Setup
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.execution.ways import Alone
from nilpy_fuzz.source.files import read_files
from nilpy_fuzz.targets.config import find_target, locate


def _divergence(compiler: Compiler, path: Path) -> Divergence | None:
    try:
        subject = compiler.oracle.try_observe(read_files(path))
    except CannotWork:
        return None
    return Alone(compiler).trial(subject).divergence if subject else None


def main(memo: Path, original: Path, candidate: Path) -> bool:
    target = find_target("pxx")
    compiler = Compiler(Setup("pxx", target, locate("pxx", target, None), sys.executable))
    compiler.setup = replace(compiler.setup, costs=Costs(fixed=10))
    try:
        if not memo.exists():
            memo.write_bytes(pickle.dumps(_divergence(compiler, original)))
        found = _divergence(compiler, candidate)
        return bool(found and found.resembles(pickle.loads(memo.read_bytes())))
    finally:
        compiler.close()


if __name__ == "__main__":
    sys.exit(not main(*map(Path, sys.argv[1:])))
