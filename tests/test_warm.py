"""The warm compiler: on a static C program that starts as pxx does, and through the commands."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from conftest import plant, script
from test_campaigns import assert_all_end, until

from nilpy_fuzz.campaign.triage import Policy, triage
from nilpy_fuzz.execution.outcome import COMPILER_HANGS
from nilpy_fuzz.execution.ways import Warm
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.ledger.case import Origin, case_of
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.workers.tasks import Context

pytestmark = pytest.mark.usefixtures("hurried")


def build(folder, extra="", flags=()):
    values = {"STARTS": folder / "starts", "PYTHON": sys.executable, "EXTRA": extra}
    command = [
        "cc",
        "-static",
        *flags,
        "-o",
        folder / "new",
        Path(__file__).with_name("static_compiler.c"),
    ]
    try:
        subprocess.run(
            [*command, *(f'-D{key}="{each}"' for key, each in values.items())], check=True
        )
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("no C compiler that links statically")
    return (folder / "new").replace(folder / "static")


@pytest.fixture
def static(tmp_path, opened):
    compiler = opened(build(tmp_path))
    (tmp_path / "starts").unlink()
    return compiler


def outcome(compiler, source, flags=()):
    return Warm(compiler, flags).trial(compiler.oracle.observe(source)).outcome


def held(compiler):
    return [
        each
        for each in psutil.process_iter(["exe"])
        if each.info["exe"] == str(compiler.setup.tool)
    ]


def test_it_starts_once_for_each_set_of_flags_and_each_main_file(static, tmp_path):
    assert [outcome(static, f"print({each})").stdout for each in range(3)] == ["0\n", "1\n", "2\n"]
    assert (tmp_path / "starts").read_text() == "."
    for _ in range(2):
        assert (
            outcome(static, "print(2 ** 3)").stdout == outcome(static, "print(8)", ["-O0"]).stdout
        )
    assert (tmp_path / "starts").read_text() == "..."


@pytest.mark.parametrize(
    ("word", "ending", "message"),
    [
        ("refuse", "reject", "refused"),
        ("crash", "compiler-crash", "Segmentation fault"),
        ("spin", "compiler-crash", COMPILER_HANGS),
    ],
)
def test_a_fork_is_bounded_and_its_failure_costs_only_that_program(static, word, ending, message):
    assert outcome(static, "print(1)").stdout == "1\n"
    failed = outcome(static, f"print('{word}')")
    assert (failed.ending, failed.message, failed.warm) == (ending, message, True)
    assert outcome(static, "print(2)").stdout == "2\n"
    assert (static.tally["compiles"], len(held(static))) == (1, 1)


def test_one_that_is_killed_from_outside_is_started_again(static):
    outcome(static, "print(1)")
    held(static)[0].kill()
    assert (outcome(static, "print(2)").stdout, static.tally["compiles"]) == ("2\n", 2)


def test_one_from_an_earlier_build_is_never_used(static, tmp_path):
    static.warm.use_build("old")
    outcome(static, "print(1)")
    build(tmp_path, extra="# rebuilt")
    static.warm.use_build("new")
    compiled = static.warm.compile(static.oracle.observe("print(1)").files, (), 5)
    assert compiled.output.read_text().endswith("# rebuilt")


def test_it_dies_with_its_owner_even_in_mid_compile(user):
    tool = build(user.folder)
    code = f"""
from conftest import open_compiler
from nilpy_fuzz.source.files import Files
open_compiler({str(tool)!r}).warm.compile(Files("sleep"), (), 100)
"""
    owner = subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parent, env=user.env)

    def held_and_its_fork():
        family = psutil.Process(owner.pid).children(recursive=True)
        sources = user.scratch.glob("*/warm-*/fuzzed.py")
        return (
            len(family) == 3
            and any(each.stat().st_size == len("sleep") for each in sources)
            and family
        )

    family = until(held_and_its_fork, owner)
    owner.kill()
    owner.wait()
    assert_all_end(family)
    assert not list(user.scratch.iterdir())


def test_doctor_says_whether_it_works_and_why_not(user):
    def warm(*words):
        return user("doctor", "--json", *words).json["warm"]

    script(user.folder / "forks", f'#!/bin/sh\n{plant(user.folder / "real")} "$@"\nexit $?\n')
    assert warm("--pxx", "./real").startswith("works")
    assert warm("--pxx", "./real", "--cold") == "off: --cold turns it off"
    assert warm("--pxx", "./forks") == "off: it ended without opening fuzzed.py"


REFUSE_PTRACE = """
import ctypes, os, struct, sys
# A seccomp filter, as container runtimes have: system call 101 fails with EPERM.
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 101), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in steps))
libc = ctypes.CDLL(None)
assert not libc.prctl(38, 1, 0, 0, 0)
assert not libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
os.execv(sys.executable, sys.orig_argv[:1] + sys.argv[1:])
"""


def test_the_verdicts_are_the_same_cold_and_where_ptrace_is_refused(user):
    user.write("refuse.py", REFUSE_PTRACE)
    script(
        user.folder / "python",
        f'#!/bin/sh\nexec {sys.executable} -IS {user.folder}/refuse.py "$@"\n',
    )
    sources = ["x = -7\nprint(x // 2)", 'print("a".swapcase())', "print(divmod(1, 2))", "print(1)"]
    files = [user.write(f"p{at}.py", source) for at, source in enumerate(sources)]
    user.plant("truncating_division", "crash", "unknown_names")
    refused = "--python", "./python"
    rows = [
        user("check", *files, "--json", "--ledger", f"ledger{at}", *options).json
        for at, options in enumerate([(), ("--cold",), refused])
    ]
    assert rows[0] == rows[1] == rows[2]
    assert [each["verdict"] for each in rows[0]] == ["new", "new", "new", "agree"]
    assert "ptrace: Operation not permitted" in user("doctor", "--json", *refused).json["warm"]


def test_nothing_is_filed_or_closed_on_its_word(user):
    row = user.plant("only_in_main").check("x = -7\nprint(x // 2)")
    [finding] = user.findings()
    assert (row["verdict"], finding["repro"], finding["shows_warm"]) == (
        "new",
        "print(-1 // 2)\n",
        False,
    )
    stored = user.folder / finding["path"]
    for copy in ("copy-1", "copy-2"):
        user.write(f"ledger/pxx/{copy}/finding.json", (stored / "finding.json").read_text())
    changes = user.plant("only_in_main", "crash")("recheck", "--json").json
    assert [each["change"] for each in changes] == ["unchanged"] * 3
    assert {each["change"] for each in user.plant()("recheck", "--json").json} == {"fixed"}
    assert {each["change"] for each in user.plant("only_in_main")("recheck", "--json").json} == {
        "reopened"
    }


def test_a_failure_that_shows_only_in_a_module_is_filed_with_two_files(planted):
    compiler = planted("only_in_a_module")
    case = case_of(
        Warm(compiler).trial(compiler.oracle.observe("x = -7\nprint(x // 2)\n")), Origin("")
    )
    finding = triage(Context(compiler, None, KnownCauses(compiler, ())), case, Policy()).finding
    assert finding.files == Files("import fuzzed\n", {"fuzzed.py": "print(-1 // 2)\n"})
