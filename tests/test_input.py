"""Files as people save them, wrong use, and programs that reach outside themselves."""

import json
import shutil

import pytest
from conftest import script
from test_ledger import DIVISION, FORMAT_1

from nilpy_fuzz.cli import cli
from nilpy_fuzz.cli.options import parse_budget
from nilpy_fuzz.source.files import Files, read_files
from nilpy_fuzz.source.guard import ReachesOutside, require_contained

pytestmark = pytest.mark.usefixtures("hurried")

CLEAN = 'def f():\n    word = "é"\n    print(word, -7 // 2)\nf()\n'
SAVED = {
    "crlf.py": CLEAN.replace("\n", "\r\n").encode(),
    "bom.py": CLEAN.encode("utf-8-sig"),
    "coding.py": f"#!/usr/bin/python\n# -*- coding: latin-1 -*-\n{CLEAN}".encode("latin-1"),
    "cr.py": CLEAN.replace("\n", "\r").encode(),
    "tabs.py": CLEAN.replace("    ", "\t").encode(),
    "no newline.py": CLEAN.rstrip().encode(),
    "my files/größe $(x).npy": CLEAN.encode(),
}


def test_every_way_of_saving_gives_the_same_finding(user, oracle):
    names = [user.write(name, data) for name, data in SAVED.items()]
    assert {oracle.certify(read_files(user.folder / name)).expected for name in names} == {"é -4\n"}
    done = user.plant("truncating_division")("check", *names, "--json")
    [finding] = user.findings()
    assert finding["repro"] == "print(-1 // 2)\n"
    assert [(each["file"], each["id"]) for each in done.json] == [
        (name, finding["id"]) for name in names
    ]


@pytest.mark.parametrize("name", SAVED)
def test_a_file_is_written_back_as_the_bytes_that_were_read(tmp_path, name):
    (tmp_path / "in").write_bytes(SAVED[name])
    read_files(tmp_path / "in").write(tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == SAVED[name]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("print(", ["line 1"]),
        ("print(1 / 0)", ["ZeroDivisionError"]),
        ("print(input())", ["EOFError"]),
        ("print({'a', 'b', 'c', 'd', 'e'})", ["different output"]),
        ("while True:\n    print('x' * 99)", ["1 MB"]),
        ("print(" + "+".join("1" * 400) + ")", ["nested deeper"]),
        ("x = 1\n" * 40_000, ["larger than"]),
        (CLEAN.encode("utf-16"), ["CPython can read"]),
        (b"print(1)\0", ["null"]),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_program_gets_one_line(user, text, words):
    done = user.plant()("check", user.write("bad.py", text))
    done.refused("bad.py", *words)
    assert (done.out + done.err).count("\n") == 1


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["run", "--budget", "soon"], "soon"),
        (["run", "--budget", "90"], "90s"),
        (["run", "--jobs", "0"], "--jobs"),
        (["run", "--target", "pxxx"], "pxxx"),
        (["run", "--cases", "1", "--corpus", "nowhere"], "nowhere"),
        (["run", "--ledger", "pxx"], "not a folder"),
        (["check", "tmp"], "directory"),
        (["check", "missing.py"], "missing.py"),
        (["replay", "cut.json"], "not valid JSON"),
        (["show", "nothing"], "nothing"),
        (["shrink", "fine.py"], "does not diverge"),
    ],
)
def test_wrong_use_names_the_cause(user, words, named):
    user.write("cut.json", '{"format": 1, "id"')
    user.write("fine.py", "print(1)")
    user.plant()(*words).refused(named)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ('[targets.pxx]\ntoool = "x"', "did you mean tool"),
        ("[target.pxx]", "did you mean targets"),
        ('[targets.pxx]\nrun = "x"', "Expected `array`, got `str` - at `run`"),
        ('[targets.pxx]\nrun = ["{ouput}"]', "{ouput}"),
        ('[targets.pxx]\ndiagnostic = "("', "regular expression"),
        ('[targets.mine]\ntool = "x"', "missing required field `run`"),
        ("[targets.pxx", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_config_is_named(user, config, named):
    user.write("nilpy-fuzz.toml", config)
    user("doctor").refused("nilpy-fuzz.toml", named)


def test_init_writes_a_config_that_works_once_filled_in_and_saved_by_windows(user):
    assert user("init").code == 0
    user("init").refused("exists already")
    text = (
        (user.folder / "nilpy-fuzz.toml")
        .read_text()
        .replace("# [targets.pxx]\n# tool", "[targets.pxx]\ntool")
    )
    user.write("nilpy-fuzz.toml", text.replace("\n", "\r\n").encode("utf-8-sig"))
    del user.plant().env["PXX"]
    assert user("doctor", "--json").json["target"] == f"pxx at {user.folder / 'pxx'}"


def test_budgets():
    assert [*map(parse_budget, ["90s", "10m", "1h", "1h30m", "1.5H"])] == [
        90,
        600,
        3600,
        5400,
        5400,
    ]


def test_every_help_has_an_example_and_ids_complete(user):
    examples = {name: cli.get_command(None, name).epilog for name in cli.list_commands(None)}
    assert all(each.startswith("Example: ") and name in each for name, each in examples.items())
    assert "_NILPY_FUZZ_COMPLETE" in user("completion", "bash").out
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    user.env |= {
        "_NILPY_FUZZ_COMPLETE": "bash_complete",
        "COMP_WORDS": "nilpy-fuzz show wr",
        "COMP_CWORD": "2",
    }
    assert user.start().communicate()[0] == f"plain,{DIVISION}\n"


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("import os\nos.remove('x')", "os.remove"),
        ("import os.path as p\np.exists('x')", "os.path.exists"),
        ("import os\nf(os)", "`os`"),
        ("import io\nio.open('x')", "io.open"),
        ("import random\nrandom._os", "_os"),
        ("from pathlib import Path\n[Path('x')][0].unlink()", ".unlink"),
        ("import urllib.request", "urllib.request"),
        ("open('x')\ndef open(x): pass", "open"),
        ("def f(): open('x')\nf()\nopen = 1", "open"),
        ("if 0:\n    open = 1\nopen('x')", "open"),
        ("open = 1\ndel open\nopen('x')", "open"),
        ("def f(open=open): pass", "open"),
        ("def f(open): pass\ndef g(): open('x')", "open"),
        ("[open for open in []]\nopen('x')", "open"),
        ("class A:\n    open = 1\n    def m(self): open('x')", "open"),
        ("import math, subprocess as s", "import subprocess"),
        ("def f():\n    import socket", "import socket"),
        ("f = open", "open"),
        ("__import__('os')", "__import__"),
        ("exec('import os')\nos.remove('x')", "os.remove"),
        ("code = 'x'\neval(code)", "eval"),
        ("import sys as s\ns.modules", "sys.modules"),
        ("from sys import modules", "sys.modules"),
        ("from . import helper", "import ."),
    ],
)
def test_the_guard_names_what_reaches_outside(source, named):
    with pytest.raises(ReachesOutside, match="--allow-io") as refusal:
        require_contained(Files(source))
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    "source",
    [
        "def gen(open, close):\n    return open + close",
        "def main():\n    help()\ndef help():\n    pass\nmain()",
        "open = []\nprint(open, [eval for eval in open])",
        "for open in [1]:\n    print(open)",
        "class A:\n    help = 1\n    text = help\n"
        "    def m(self, os):\n        self.os = os\n        return self.os",
        "import io, pprint, types, re\nio.StringIO()\nre.compile('a')",
        "from pathlib import Path\n(Path('a') / 'b').suffix",
        "from re import compile\ncompile('a')",
        "import os.path, urllib.parse\nos.path.join('a', urllib.parse.quote('b'))",
    ],
)
def test_the_guard_lets_own_names_and_pure_modules_through(oracle, source):
    assert oracle.observe(f"{source}\nprint(7)").expected.endswith("7\n")


def test_no_command_runs_a_program_that_touches_files_unless_allowed(user):
    witness = user.folder / "touched"
    source = f"open({str(witness)!r}, 'w')\nprint(1)\n"
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    path = user.folder / "ledger/pxx" / DIVISION / "finding.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"repro": source}))
    user.plant().write("corpus/io.py", source)
    for words in (
        ["check", "corpus/io.py"],
        ["shrink", "corpus/io.py"],
        ["shrink", DIVISION],
        ["replay", path],
    ):
        user(*words).refused("`open`", "--allow-io")
    recheck = user("recheck")
    assert recheck.code == 2 and "--allow-io" in recheck.out
    assert (
        "1 uses open (needs --allow-io)"
        in user("run", "--cases", 5, "--corpus", "corpus", "--profile", "v1").out
    )
    assert not witness.exists()
    assert user("replay", path, "--allow-io").code == 0
    assert witness.exists()


BROKEN = {
    "refuses everything": (
        'echo "pascal26:1: error: no unit named builtinheap"; exit 1',
        "builtinheap",
    ),
    "writes nothing": ("exit 0", "wrote nothing"),
    "crashes": ("kill -SEGV $$", "Segmentation fault"),
    "writes a silent program": (
        '[ -n "$2" ] && echo "#!/bin/sh" >"$2" && chmod +x "$2"',
        "printed ''",
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_compiler_is_never_clean_and_never_a_finding(user, name):
    body, named = BROKEN[name]
    script(user.folder / "broken", f"#!/bin/sh\n{body}\n")
    for words in (
        ["run", "--cases", 5],
        ["check", user.write("a.py", "print(1)")],
        ["doctor"],
        ["recheck"],
    ):
        user(*words, "--pxx", "./broken").refused("does not work", named)
    assert user.findings() == []


def test_a_missing_compiler_says_every_way_to_point_at_one(user):
    user("run").refused("--pxx", "$PXX", "nilpy-fuzz.toml", "PATH", "--target monty")
    user.plant()("run", "--pxx", "elsewhere").refused("elsewhere")


@pytest.mark.parametrize("body", ["exit 1", "echo 42", None])
def test_a_broken_oracle_is_named(user, body):
    if body:
        script(user.folder / "python", f"#!/bin/sh\n{body}\n")
    user.plant()("run", "--cases", 5, "--python", "./python").refused("oracle")


def test_a_run_that_compared_nothing_is_not_clean(user):
    user.plant()("run", "--budget", "0.001s").refused("no program was compared")
