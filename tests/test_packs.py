import sys
from collections import Counter
from dataclasses import replace

import pytest
from conftest import open_lab, plant, script
from hypothesis import given, settings
from hypothesis import strategies as st

from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.outcome import compare
from nilpy_fuzz.execution.pack import Member, contested_names
from nilpy_fuzz.execution.ways import try_all
from nilpy_smith import Recipe, generate

REFUSED = "n = 0\nwhile n:\n    pass\nelse:\n    print(n)\n"
CRASHING = 'print("before")\nprint("a".swapcase())\n'


def in_main(source):
    return "def main():\n" + "".join(f"    {line}\n" for line in source.splitlines()) + "main()\n"


def good(count):
    return [f"x = {number}\nprint(x + 1)\n" for number in range(count)]


def kinds(lab, sources):
    subjects = [lab.oracle.observe(each) for each in sources]
    outcomes = try_all(lab, subjects)
    assert all(outcomes)
    found = (
        compare(each.expected, outcome) for each, outcome in zip(subjects, outcomes, strict=True)
    )
    return {at: each.kind for at, each in enumerate(found) if each}


def picky(tmp_path, condition, message):
    """A sound compiler, but for refusing the files whose `text` meets a condition."""
    sound = plant(tmp_path / "sound")
    code = f"""#!{sys.executable} -IS
import os, sys
text = open(sys.argv[-2]).read() if sys.argv[2:] else ""
if {condition}:
    sys.exit({message})
os.execv({str(sound)!r}, sys.argv)
"""
    return open_lab(script(tmp_path / "picky", code), pack=200)


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=8), st.booleans())
def test_packing_changes_no_behaviour_under_cpython(sound_lab, seeds, trace):
    before = sound_lab.tally["packs"]
    assert kinds(sound_lab, [generate(Recipe(seed)).source(trace=trace) for seed in seeds]) == {}
    assert sound_lab.tally["packs"] == before + 1


def test_programs_that_could_see_their_neighbours_still_agree(sound_lab):
    sources = [
        "def len(x):\n    return 7\nprint(len([]))\n",
        "print(len([]))\n",
        "class A:\n    pass\nprint(A.__name__)\n",
        "def f(x):\n    return x\nx = 2\nprint(f(**{'x': x}))\n",
        "from math import pow\nprint(pow(2, 2))\n",
        "print(pow(2, 2), end='')\n",
        "import sys\nprint(len(sys.argv))\n",
        "import sys\nprint(1)\nsys.exit(0)\n",
        "é = 'ü'; x = f'{é}!'\nprint(x)\n",
        "x = 1\ndef f():\n    global x\n    x += 1\n"
        "if __name__ == '__main__':\n    f()\nprint(x)\n",
    ]
    assert kinds(sound_lab, sources) == {}


def test_hostile_names_survive_packing_unless_two_programs_share_them(oracle):
    sources = ["hi = 1\nx1 = 2\nX1 = 3\nprint(hi)\n", "lo = 1\nprint(lo)\n", "LO = 1\nprint(LO)\n"]
    members = [Member(oracle.observe(each), selectable=True) for each in sources]
    renamed = [each.renamed(at, contested_names(members)) for at, each in enumerate(members)]
    assert renamed[:2] == ["hi = 1\nx1_0 = 2\nX1_0 = 3\nprint(hi)\n", "lo_1 = 1\nprint(lo_1)\n"]


def test_a_crash_costs_no_compile_when_selected_and_one_in_sequence(planted_lab):
    lab = planted_lab("crash")
    sources = [*good(3), CRASHING, *good(3)]
    assert kinds(lab, map(in_main, sources)) == {3: "crash"}
    assert lab.tally["compiles"] == 1
    assert kinds(lab, sources) == {3: "crash"}
    assert lab.tally["compiles"] == 3


@pytest.mark.parametrize("place", [0, 57, 100])
def test_a_wrong_line_blames_no_good_program_and_costs_few_compiles(planted_lab, place):
    lab, sources = planted_lab("false_rejection"), good(100)
    sources.insert(place, REFUSED)
    assert kinds(lab, sources) == {place: "reject"}
    assert lab.tally["compiles"] <= 14


def test_a_right_line_costs_one_compile(tmp_path):
    line = "text[:text.index('while')].count(chr(10)) + 1"
    lab = picky(tmp_path, "'while' in text", f"'pascal26:%d: error: no' % ({line})")
    assert kinds(lab, [*good(30), REFUSED, *good(30)]) == {30: "reject"}
    assert lab.tally["compiles"] == 2
    lab.close()


def test_a_compiler_crash_is_found_by_halving(tmp_path):
    lab = picky(tmp_path, "'while' in text", "os.abort()")
    assert kinds(lab, [*good(40), REFUSED, *good(23)]) == {40: "compiler-crash"}
    assert lab.tally["compiles"] <= 9
    lab.close()


def test_halving_tries_the_likeliest_first(tmp_path):
    lab = picky(tmp_path, "'while' in text", "os.abort()")
    subjects = [lab.oracle.observe(each) for each in (*good(40), REFUSED, *good(23))]
    outcomes = try_all(lab, subjects, risks=[*[1] * 40, 100, *[1] * 23])
    assert [at for at, each in enumerate(outcomes) if each.ending != "success"] == [40]
    assert lab.tally["compiles"] == 3
    lab.close()


@pytest.mark.parametrize("message", ["data ptr fixup overflow", "something with no telling words"])
def test_a_table_that_overflows_is_counted_and_blames_nobody(tmp_path, message):
    lab = picky(tmp_path, "text.count('print') > 50", repr(f"pascal26:1: error: {message}"))
    assert kinds(lab, good(60)) == {}
    assert lab.tally["tolerated.capacity"] > 0
    lowered = lab.setup.costs.updated(lab.tally)
    assert lowered.max_lines < lowered.updated(Counter(packs=1)).max_lines < Costs.max_lines
    lab.close()


def test_a_stale_executable_is_never_run(tmp_path):
    lab = picky(tmp_path, "'while' in text", "0")
    assert kinds(lab, good(1)) == {}
    assert kinds(lab, [REFUSED]) == {0: "compiler-crash"}
    lab.close()


def test_pack_size_follows_cost():
    slow = Costs(fixed=3, per_line=0.0005, spoil_rate=0.005)
    assert Costs(fixed=0.003).pack_size == 1
    assert slow.pack_size > 2 * replace(slow, spoil_rate=0.1).pack_size > 20
    assert slow.pack_size > replace(slow, per_line=0.02).pack_size
