import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from nilpy_fuzz.execution.compiler import Lab, Setup
from nilpy_fuzz.targets.config import find_target, is_installed, locate

FAULTY_COMPILER = Path(__file__).with_name("faulty_compiler.py").read_text()
needs_pxx = pytest.mark.skipif(not is_installed("pxx"), reason="no pxx: set $PXX to run this")


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def plant(path, *faults):
    """Writes the faulty compiler, with these faults in it."""
    source = FAULTY_COMPILER.replace("FAULTS = []", f"FAULTS = {list(faults)!r}")
    return script(path, f"#!{sys.executable} -IS\n{source}")


def open_lab(tool, name="pxx", **changes):
    target = find_target(name)
    lab = Lab(Setup(name, target, locate(name, target, tool and str(tool)), sys.executable))
    lab.setup = replace(lab.setup, costs=lab.measure(), build=lab.build.identity, **changes)
    lab.tally.clear()
    return lab


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Checks for exit code 2, no traceback, and one closing line that names the cause."""
        assert self.code == 2, self.out + self.err
        assert "Traceback" not in self.err
        last = (self.err or self.out).strip().split("\n")[-1]
        assert all(word in last for word in words), last


class User:
    """Runs the command in a folder of its own, on a machine with no pxx until one is planted."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.scratch = folder / "tmp"
        self.scratch.mkdir()
        self.env = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "TMPDIR": str(self.scratch),
            "XDG_CACHE_HOME": str(cache),
            "LC_ALL": "C.UTF-8",
        }

    def plant(self, *faults):
        self.env["PXX"] = str(plant(self.folder / "pxx", *faults))
        return self

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def start(self, *words):
        command = [sys.executable, "-m", "nilpy_fuzz", *map(str, words)]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes)

    def __call__(self, *words):
        process = self.start(*words)
        out, err = process.communicate()
        return Done(process.returncode, out, err)

    def findings(self, *words):
        """What `list` gives, each with its finding.json."""
        return [
            json.loads((self.folder / each["path"] / "finding.json").read_text()) | each
            for each in self("list", "--json", *words).json
        ]


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared by all the test processes, so that each build is probed once."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"


@pytest.fixture
def user(tmp_path, cache):
    return User(tmp_path, cache)


@pytest.fixture
def planted_lab(tmp_path):
    labs = []

    def make(*faults, pack=200):
        labs.append(open_lab(plant(tmp_path / f"pxx{len(labs)}", *faults), pack=pack))
        return labs[-1]

    yield make
    for lab in labs:
        lab.close()


@pytest.fixture(scope="session")
def sound_lab(tmp_path_factory):
    lab = open_lab(plant(tmp_path_factory.mktemp("sound") / "pxx"), pack=200)
    yield lab
    lab.close()


@pytest.fixture(scope="session")
def oracle(sound_lab):
    return sound_lab.oracle
