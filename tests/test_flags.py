"""The debug heap, and the flags that a campaign rotates."""

import sys
from collections import Counter

import pytest
from conftest import script
from test_warm import build, outcome

from nilpy_fuzz.campaign.fuzzing.batch import Batch, fuzz
from nilpy_fuzz.campaign.fuzzing.rotation import Rotation
from nilpy_fuzz.execution import warm
from nilpy_fuzz.execution.cache import Learnt
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.ways import Alone, in_bulk
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.targets.config import find_target
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import Recipe

pytestmark = pytest.mark.usefixtures("hurried")

HEAP = ("-dPXX_HEAP_DEBUG",)
REPORT = "RELEASE of a FREED object"
# `zfill` trips its debug heap. It lacks `--threadsafe`, and `-g` spoils every program.
COMPILER = f"""#!{sys.executable} -IS
import os, sys
*flags, source, output = sys.argv[1:]
if "--threadsafe" in flags:
    sys.exit("unknown option: --threadsafe")
text = open(source).read()
if {HEAP[0]!r} in flags and IS_FAULTY:
    report = "__import__('os').write(2, b'pxx-heap: {REPORT} 0x%x' % id([]))"
    text = text.replace(".zfill(", f".zfill(0 * {{report}} + ")
if "-g" in flags:
    text += "print('debug')"
if "-O1" in flags:
    text = text.replace(".title(", ".lower(")
with open(output, "w") as stream:
    stream.write("#!{sys.executable} -IS\\n" + text)
os.chmod(output, 0o755)
"""


def compiler_in(folder, *, is_faulty=True):
    text = COMPILER.replace("IS_FAULTY", str(is_faulty))
    return script(folder / "pxx", text.replace("*flags,", "sys.argv[2:] or sys.exit(2)\n*flags,"))


def test_a_report_is_a_finding_that_is_shrunk_replayed_and_closed(user):
    user.env["PXX"] = str(compiler_in(user.folder))
    row = user.check('print(1 + 2)\nword = "7"\nprint(word.zfill(3))\nprint([4, 5])\n', "--cold")
    assert (row["verdict"], row["failure"]) == ("new", f"memory: {REPORT}")
    [finding] = user.findings()
    assert (finding["kind"], finding["flags"], finding["lane"]) == ("memory", [*HEAP], "N")
    assert finding["repro"].count("\n") == 1 and "zfill" in finding["repro"]
    assert finding["title"].endswith(f"misuses memory: {REPORT}")
    assert user("replay", finding["id"]).code == 1
    assert user("export", finding["id"], "--to", "out").code == 0
    assert "2>&1" in next((user.folder / "out").rglob("*.mk")).read_text()
    compiler_in(user.folder, is_faulty=False)
    assert user("recheck", "--json").json == [{"id": finding["id"], "change": "fixed"}]


def test_wrong_output_outweighs_a_report(tmp_path, opened):
    compiler = opened(compiler_in(tmp_path), is_cold=True)
    subject = compiler.oracle.observe('print("ab".zfill(3).title())\n')
    ways = [Alone(compiler, flags) for flags in ((), HEAP, (*HEAP, "-O1"))]
    kinds = [each.divergence and each.divergence.kind for each in (w.trial(subject) for w in ways)]
    assert kinds == [None, "memory", "wrong-output"]


@pytest.mark.parametrize("form", ["{}\n", "def main():\n    {}\nmain()\n"])
def test_a_report_in_a_pack_is_charged_to_its_own_program(tmp_path, opened, form):
    compiler = opened(compiler_in(tmp_path), is_cold=True, pack=10)
    lines = ["print(1)", 'print("7".zfill(3))', "print(3)", "print(4)", "print(5)"]
    subjects = [compiler.oracle.observe(form.format(each)) for each in lines]
    trials = [*in_bulk(compiler, HEAP, dict.fromkeys(subjects, 0.01))]
    assert [each.agrees for each in trials] == [True, False, True, True, True]
    assert trials[1].divergence.message == REPORT
    assert compiler.tally["packs"] >= 1


@pytest.mark.parametrize(
    ("flag", "works", "cases"), [("--threadsafe", False, 0), ("-g", False, 1), ("-O3", True, 0)]
)
def test_a_flag_that_spoils_everything_is_no_flood(tmp_path, opened, flag, works, cases):
    compiler = opened(compiler_in(tmp_path), is_cold=True)
    orders = tuple(Origin(f"print({each})\n") for each in range(3))
    batch = Batch(orders, (0, 0, 0), (flag,), dodges=False, looks_further=True, probes_flags=True)
    harvest = fuzz(Context(compiler, None, KnownCauses(compiler, [])), batch)
    assert (harvest.flags_work, len(harvest.cases), compiler.tally["tried"]) == (works, cases, 3)


def test_a_finding_is_neither_closed_nor_replayed_by_a_build_that_lacks_its_flag(user):
    user.env["PXX"] = str(compiler_in(user.folder))
    user.check('print("7".zfill(3))\n', "--cold")
    [finding] = user.findings()
    path = user.folder / finding["path"] / "finding.json"
    path.write_text(path.read_text().replace(HEAP[0], "--threadsafe"))
    assert user("replay", finding["id"]).code == 125
    assert "does not take --threadsafe" in user("recheck").out
    path.write_text(path.read_text().replace("--threadsafe", "-dOTHER"))
    user("replay", finding["id"]).refused("-dOTHER")


def test_every_flag_gets_its_turn_unless_it_is_switched_off():
    target = find_target("pxx")
    rotation = Rotation(target, Learnt(Costs()))
    rotation.note(("-g",), works=False)
    used = Counter(map(rotation.flags_for, range(40)))
    others = {(each,) for each in (*target.levels, *target.neutral_flags)} - {("-g",)}
    assert used.keys() == {(), HEAP, *others}
    assert (used[()], used[HEAP], rotation.switched_off()) == (20, 8, ["-g"])


def test_most_programs_for_the_back_end_wait_for_a_level():
    rotation = Rotation(find_target("pxx"), Learnt(Costs()))
    recipes = [Recipe(seed, features=("backend",) if seed < 8 else ()) for seed in range(10)]
    assert [each.seed for each in rotation.hold_back(recipes, ())] == [0, 4, 8, 9]
    assert rotation.release(HEAP, 10) == []
    assert [each.seed for each in rotation.release(("-O3",), 10)] == [1, 2, 3, 5, 6, 7]


def test_warm_compilers_are_bounded_and_outlive_a_flag_that_is_lacking(
    tmp_path, opened, monkeypatch
):
    monkeypatch.setattr(warm, "_MAX_HELD", 2)
    static = build(tmp_path)
    wrapper = f'#!/bin/sh\n[ "$1" = -g ] && echo unknown option: -g && exit 1\nexec {static} "$@"\n'
    compiler = opened(script(tmp_path / "pxx", wrapper))
    assert outcome(compiler, "print(1)", ["-g"]).ending == "unknown-flag"
    for flags in ([], ["-O0"], [], ["-O3"]):
        assert outcome(compiler, "print(1)", flags).warm
    files = compiler.oracle.observe("print(1)").files
    assert [compiler.warm.is_started(files, each) for each in ([], ["-O0"])] == [True, False]
