import gc
import json
import marshal
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from nilpy_fuzz import cli
from nilpy_fuzz.execution import ways
from nilpy_fuzz.execution.compiler import Compiler, Setup
from nilpy_fuzz.explain import table
from nilpy_fuzz.targets.config import find_target, is_installed, locate
from nilpy_fuzz.targets.pxx import catalogue
from nilpy_fuzz.workers import local

FAULTY_COMPILER = Path(__file__).with_name("faulty_compiler.py").read_text()
needs_pxx = pytest.mark.skipif(not is_installed("pxx"), reason="no pxx: set $PXX to run this")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("soak"):
            item.add_marker(pytest.mark.timeout(3600))


@pytest.fixture(scope="session", autouse=True)
def _loaded_once(oracle):
    """So that the commands, which run in forks of this process, need not do it each time."""
    for name in ("run", "check", "shrink", "list", "doctor"):
        cli.cli.get_command(None, name)
    catalogue.entries()
    table.ordinary_programs(oracle)
    gc.freeze()


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def plant(path, *faults):
    """Writes the faulty compiler, with these faults in it."""
    source = FAULTY_COMPILER.replace("FAULTS = []", f"FAULTS = {list(faults)!r}")
    code = marshal.dumps(compile(source, "faulty_compiler", "exec"), 2)
    loading = f"import marshal\nexec(marshal.loads(bytes.fromhex({code.hex()!r})))\n"
    return script(path, f"#!{sys.executable} -IS\n{loading}")


def picky(folder, condition, message):
    """A sound compiler, but for refusing the main files whose `text` meets a condition."""
    sound = plant(folder / "sound")
    code = f"""#!{sys.executable} -IS
import os, sys
text = open(sys.argv[-2]).read() if sys.argv[2:] else ""
if {condition}:
    sys.exit({message})
os.execv({str(sound)!r}, sys.argv)
"""
    return script(folder / "picky", code)


def open_compiler(tool, name="pxx", *, is_cold=False, **changes):
    target = find_target(name)
    path = locate(name, target, tool and str(tool))
    compiler = Compiler(Setup(name, target, path, sys.executable, is_cold=is_cold))
    changes = {"costs": compiler.measure(), "build": compiler.build.identity} | changes
    compiler.setup = replace(compiler.setup, **changes)
    compiler.tally.clear()
    return compiler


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
        # A shell's background job ignores SIGINT, and would pass that on.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes)
        finally:
            signal.signal(signal.SIGINT, before)

    def _become_command(self, words, outputs):
        try:
            os.chdir(self.folder)
            os.environ.clear()
            os.environ.update(self.env)
            for number, output in enumerate(outputs, start=1):
                os.dup2(output.fileno(), number)
            sys.stdout, sys.stderr = (open(each, "w", 1, closefd=False) for each in (1, 2))  # noqa: SIM115
            sys.argv = ["nilpy-fuzz.py", *map(str, words)]
            signal.signal(signal.SIGINT, signal.default_int_handler)
            local.default_size = lambda: 1  # The tests themselves take up every core.
            cli.main()
        except SystemExit as ending:
            sys.stdout.flush()
            os._exit(ending.code or 0)
        finally:
            os._exit(99)

    def __call__(self, *words):
        """Runs it to its end in a fork, which starts a second sooner than a new Python."""
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            if not (pid := os.fork()):
                self._become_command(words, (out, err))
            try:
                code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            except BaseException:
                os.kill(pid, signal.SIGKILL)
                raise
            out.seek(0)
            err.seek(0)
            return Done(code, out.read(), err.read())

    def check(self, source, *words):
        """The row that `check` gives for one program."""
        [row] = self("check", self.write("a.py", source), "--json", *words).json
        return row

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
def hurried(monkeypatch):
    """For tests that are not about boundary tables or flakiness, which take most of the time."""
    monkeypatch.setattr(table, "_MAX_NEIGHBOURS", 8)
    monkeypatch.setattr(ways, "RUNS_FOR_EVIDENCE", 1)


@pytest.fixture
def user(tmp_path, cache):
    return User(tmp_path, cache)


@pytest.fixture
def opened():
    """Opens compilers, and closes them afterwards."""
    compilers = []

    def make(*arguments, **changes):
        compilers.append(open_compiler(*arguments, **changes))
        return compilers[-1]

    yield make
    for compiler in compilers:
        compiler.close()


@pytest.fixture
def planted(tmp_path, opened):
    return lambda *faults, **changes: opened(
        plant(tmp_path / "-".join(["pxx", *faults]), *faults), **changes
    )


@pytest.fixture(scope="session")
def sound(tmp_path_factory):
    compiler = open_compiler(
        plant(tmp_path_factory.mktemp("sound") / "pxx"), is_cold=True, pack=200
    )
    yield compiler
    compiler.close()


@pytest.fixture(scope="session")
def oracle(sound):
    return sound.oracle
