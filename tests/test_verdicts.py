"""`check` gives every file its row, and the right one."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import picky, plant, script

from nilpy_fuzz.campaign.fuzzing.mutation import constructs, mutate
from nilpy_fuzz.execution import ways
from nilpy_fuzz.execution.launcher import Limits
from nilpy_fuzz.execution.ways import RUNS_FOR_EVIDENCE
from nilpy_fuzz.source.files import Files

pytestmark = pytest.mark.usefixtures("hurried")

WRONG = "print(-7 // 2)\n"
AWKWARD = {
    "exit": f"{WRONG}exit()\n",
    "long loop": f"x = 0\nfor i in range(1_500_000):\n    x = x + i % 7\nprint(x)\n{WRONG}",
    "recursion": "def f(n):\n    return 0 if n == 0 else 1 + f(n - 1)\nprint(f(995), -7 // 2)\n",
    "no-break space": "x = -7\nprint(f\"{'\u00a0'.join(['a', 'b'])} {x // 2}\")\n",
    "own open": "def f(open, close):\n    return open // close\nprint(f(-7, 2))\n",
}


def test_awkward_programs_are_compared_and_shrunk_like_any_other(user):
    files = [user.write(f"{name}.py", source) for name, source in AWKWARD.items()]
    rows = user.plant("truncating_division")("check", *files, "--json").json
    assert {each["verdict"] for each in rows} == {"new"}
    assert [each["repro"] for each in user.findings()] == ["print(-1 // 2)\n"]


def test_one_bad_file_costs_only_its_own_row(user):
    files = {
        "missing.py": "invalid",
        user.write("binary.py", b"\xff\xfe"): "invalid",
        user.write("io.py", "open('x', 'w')"): "refused",
        user.write("fine.py", "print(1)"): "agree",
    }
    done = user.plant("truncating_division")("check", *files, "--json")
    assert ({each["file"]: each["verdict"] for each in done.json}, done.code) == (files, 2)
    assert user("check", *files, user.write("wrong.py", WRONG)).code == 1


def test_an_interrupt_or_a_spent_budget_leaves_every_row(user):
    files = [user.write(f"p{at}.py", f"print(-{at} // 99)\n") for at in range(1, 9)]
    process = user.plant("truncating_division").start("check", *files, "--json", "--jobs", 1)
    assert process.stderr.readline() == "p1.py: line 1: wrong-output: '0', not '-1'\n"
    process.send_signal(signal.SIGINT)
    rows = json.loads(process.communicate()[0])
    assert (process.returncode, [each["file"] for each in rows]) == (130, files)
    assert (rows[-1]["verdict"], rows[-1]["reason"]) == ("unfinished", "interrupted")
    done = user("check", *files, "--json", "--budget", "0.001s")
    assert (done.code, [each["verdict"] for each in done.json]) == (1, ["unfinished"] * 8)


def test_a_bug_that_needs_the_files_line_ends_keeps_them_in_every_command(user):
    source = b'x = 1\r\ns = """a\r\nb"""\r\nprint(len(s))\r\n'
    row = user.plant("keeps_carriage_returns").check(source)
    repro = (user.folder / "ledger/pxx" / row["id"] / "repro.npy").read_bytes()
    assert (row["verdict"], b"\r\n" in repro, len(repro) < len(source)) == ("new", True, True)
    assert user("replay", row["id"]).code == 1
    assert user("recheck", "--json").json[0]["change"] == "unchanged"
    exported = user("export", row["id"], "--to", "out", "--json").json[1]
    assert (user.folder / exported).read_bytes() == repro
    user("shrink", "a.py", "-o", "small.py")
    assert (user.folder / "small.py").read_bytes() == repro


def test_a_byte_is_not_the_text_that_spells_it(user):
    row = user.plant("escapes_bytes").check('import sys\nsys.stdout.buffer.write(b"\\xff")\n')
    assert (row["verdict"], row["failure"]) == ("new", r"wrong-output: '\xff', not '<0xff>'")
    expected = user("export", row["id"], "--to", "out", "--json").json[2]
    assert (user.folder / expected).read_bytes() == b"\xff"


def test_a_target_that_is_wrong_half_the_time_gives_one_id_and_a_true_table(user, monkeypatch):
    monkeypatch.setattr(ways, "RUNS_FOR_EVIDENCE", RUNS_FOR_EVIDENCE)
    user.plant("half_the_time").write("a.py", "x = -7\nprint([x // 2, x // 4, x // 3])\n")
    found = []
    for ledger in ("one", "two"):
        user("check", "a.py", "--ledger", ledger)
        found += user.findings("--ledger", ledger)
    assert [(each["status"], each["repro"]) for each in found] == [
        ("flaky", "print(-1 // 2)\n")
    ] * 2
    assert found[0]["id"] == found[1]["id"] and found[0]["title"].startswith("Only sometimes")
    rows = {row["change"]: row["result"] for row in found[0]["boundary"]}
    assert (rows["`//` -> `+`"], rows["`-1` through a variable"]) == ("passes", "fails")


@pytest.mark.parametrize("seconds", [1, pytest.param(9, marks=pytest.mark.soak)])
def test_the_target_may_wait_as_long_as_cpython_did(sound, monkeypatch, seconds):
    subject = sound.oracle.observe(f"import time\ntime.sleep({seconds})\nprint(1)\n")
    compiled = sound.compile(subject.files, ())
    if seconds == 1:
        monkeypatch.setattr(Limits, "wall", property(lambda limits: 0.5 + limits.waiting))
    assert sound.run(compiled, [subject]).stdout == "1\n"


def test_check_lists_each_refusal_that_stands_in_a_programs_way(user):
    source = "print(divmod(7, 2))\nf = round\nprint(f(1.5))\nprint(-7 // 2)\n"
    row = user.plant("unknown_names", "truncating_division").check(source)
    assert [each["failure"] for each in row["causes"]] == [
        "line 1: reject: undefined variable (divmod)",
        "reject: undefined variable (round)",
        "wrong-output: '-3', not '-4'",
    ]
    assert (
        "first met: a.py, line 1: reject: undefined variable (divmod)"
        in user("show", row["id"]).out
    )


def test_a_mutant_stays_within_the_profile(oracle):
    parent = Files("def f(x: int) -> int:\n    return x + 2\nprint(f(3))\n")
    for profile, strays in (("v1", False), ("nilpy", True)):
        mutants = (mutate(oracle, parent, seed, profile) for seed in range(12))
        found = {str(each) for mutant in mutants for each in constructs(mutant.program)}
        assert any("List" in each or "ClassDef" in each for each in found) == strays


def test_a_crash_of_cython_itself_is_no_refusal(user):
    said = "program.py:1:6: Compiler crash in AnalyseExpressionsTransform"
    picky(user.folder, "'.title(' in text", repr(said))
    config = '[targets.cython]\ntool = "./picky"\ncompile = [["{tool}", "{source}", "{output}"]]\n'
    user.write("nilpy-fuzz.toml", config + 'run = ["{output}"]\n')
    row = user.check('print("a".title())', "--target", "cython")
    assert row["failure"] == "compiler-crash: Compiler crash in AnalyseExpressionsTransform"


@pytest.mark.parametrize("layout", ["compiler/pascal26", "pxx", "compiler/pxx-x86_64"])
def test_a_checkout_works_in_each_of_its_layouts(user, layout):
    plant(user.folder / user.write(f"tree/{layout}", ""))
    assert user("doctor", "--pxx", "tree", "--json").json["target"].endswith(f"tree/{layout}")


def test_relative_settings_of_pxx_mean_the_users_folder(user):
    user.write("pxx.cfg", "")
    user.write("home/marker", "")
    guard = '[ -e pxx.cfg ] && [ -e "$PXX_HOME/marker" ] || exit 1'
    script(user.folder / "pxx", f'#!/bin/sh\n{guard}\nexec {plant(user.folder / "real")} "$@"\n')
    user.env |= {"PXX_HOME": "home", "PXX": "./pxx"}
    assert user.check("print(1)")["verdict"] == "agree"


def newer_python():
    for minor in range(sys.version_info.minor + 1, 20):
        path = shutil.which(f"python3.{minor}")
        where = path and subprocess.run(
            [path, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True
        )
        if where and not where.returncode:
            return where.stdout.strip()


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="it needs syntax that this Python lacks")
def test_syntax_that_only_a_newer_oracle_reads_is_not_blamed_on_cpython(user):
    python = newer_python() or pytest.skip("no newer Python is on PATH")
    row = user.plant().check("type X = int\nprint(1)\n", "--python", python)
    assert (row["verdict"], "nilpy-fuzz runs on Python 3.11" in row["reason"]) == ("refused", True)
    assert user.check("print(", "--python", python)["verdict"] == "invalid"
