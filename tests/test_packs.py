from collections import Counter
from dataclasses import replace

import pytest
from conftest import picky
from hypothesis import given, settings
from hypothesis import strategies as st

from nilpy_fuzz.campaign.pairs import join_with_neighbour
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.outcome import Outcome, Trial
from nilpy_fuzz.execution.pack import members_of
from nilpy_fuzz.execution.ways import Alone, Packed, in_bulk
from nilpy_fuzz.ledger.case import Origin, case_of
from nilpy_fuzz.targets.config import find_target
from nilpy_smith import Recipe, generate

pytestmark = pytest.mark.usefixtures("hurried")

COLD = {"is_cold": True, "pack": 200}
REFUSED = "n = 0\nwhile n:\n    pass\nelse:\n    print(n)\n"
CRASHING = 'print("before")\nprint("a".swapcase())\n'


def in_main(source):
    return "def main():\n" + "".join(f"    {line}\n" for line in source.splitlines()) + "main()\n"


def good(count):
    return [f"x = {number}\nprint(x + 1)\n" for number in range(count)]


def kinds(compiler, sources, risks=()):
    subjects = [compiler.oracle.observe(each) for each in sources]
    trials = in_bulk(compiler, (), dict(zip(subjects, risks or [1] * len(subjects), strict=True)))
    return {at: each.divergence.kind for at, each in enumerate(trials) if not each.agrees}


@pytest.fixture
def refusing(tmp_path, opened):
    return lambda condition, message: opened(picky(tmp_path, condition, message), **COLD)


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=8), st.booleans())
def test_packing_changes_no_behaviour_under_cpython(sound, seeds, trace):
    before = sound.tally["packs"]
    assert kinds(sound, [generate(Recipe(seed)).source(trace=trace) for seed in seeds]) == {}
    assert sound.tally["packs"] == before + 1


def test_programs_that_could_see_their_neighbours_still_agree(sound):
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
    assert kinds(sound, sources) == {}


def test_hostile_names_survive_packing_unless_two_programs_share_them(oracle):
    sources = ["hi = 1\nx1 = 2\nX1 = 3\nprint(hi)\n", "lo = 1\nprint(lo)\n", "LO = 1\nprint(LO)\n"]
    members = members_of(oracle, [*map(oracle.observe, sources)], selectable=True)
    renamed = [each.source for each in members.values()]
    assert renamed[:2] == ["hi = 1\nx1_0 = 2\nX1_0 = 3\nprint(hi)\n", "lo_1 = 1\nprint(lo_1)\n"]


def test_a_crash_costs_no_compile_when_selected_and_one_in_sequence(planted):
    compiler = planted("crash", **COLD)
    sources = [*good(3), CRASHING, *good(3)]
    assert kinds(compiler, map(in_main, sources)) == {3: "crash"}
    assert compiler.tally["compiles"] == 1
    assert kinds(compiler, sources) == {3: "crash"}
    assert compiler.tally["compiles"] == 3


@pytest.mark.parametrize("place", [0, 57, 100])
def test_a_wrong_line_blames_no_good_program_and_costs_few_compiles(planted, place):
    compiler, sources = planted("false_rejection", **COLD), good(100)
    sources.insert(place, REFUSED)
    assert kinds(compiler, sources) == {place: "reject"}
    assert compiler.tally["compiles"] <= 14


def test_a_right_line_is_tested_alone_and_spoils_one_pack(refusing):
    line = "text[:text.index('while')].count(chr(10)) + 1"
    compiler = refusing("'while' in text", f"'pascal26:%d: error: no' % ({line})")
    assert kinds(compiler, [*good(30), REFUSED, *good(30)]) == {30: "reject"}
    assert compiler.tally["compiles"] == 3


def test_a_compiler_crash_is_found_by_halving(refusing):
    compiler = refusing("'while' in text", "os.abort()")
    assert kinds(compiler, [*good(40), REFUSED, *good(23)]) == {40: "compiler-crash"}
    assert compiler.tally["compiles"] <= 9


def test_halving_tries_the_likeliest_first(refusing):
    compiler = refusing("'while' in text", "os.abort()")
    risks = [*[1] * 40, 100, *[1] * 23]
    assert kinds(compiler, [*good(40), REFUSED, *good(23)], risks) == {40: "compiler-crash"}
    assert compiler.tally["compiles"] == 3


@pytest.mark.parametrize("message", ["data ptr fixup overflow", "something with no telling words"])
def test_a_table_that_overflows_is_counted_and_blames_nobody(refusing, message):
    compiler = refusing("text.count('print') > 50", repr(f"pascal26:1: error: {message}"))
    assert kinds(compiler, good(60)) == {}
    assert compiler.tally["tolerated.capacity"] > 0
    lowered = compiler.setup.costs.updated(compiler.tally)
    assert lowered.max_lines < lowered.updated(Counter(packs=1)).max_lines < Costs.max_lines


def test_a_stale_executable_is_never_run(refusing):
    compiler = refusing("'while' in text", "0")
    assert kinds(compiler, good(1)) == {}
    assert kinds(compiler, [REFUSED]) == {0: "compiler-crash"}


def test_pack_size_follows_cost():
    slow = Costs(fixed=3, per_line=0.0005, spoil_rate=0.005)
    assert Costs(fixed=0.003).pack_size == 1
    assert slow.pack_size > 2 * replace(slow, spoil_rate=0.1).pack_size > 20
    assert slow.pack_size > replace(slow, per_line=0.02).pack_size


def test_a_warm_compiler_finds_what_spoilt_a_pack_with_no_halving(planted):
    compiler, sources = planted("false_rejection", pack=200), good(250)
    sources.insert(3, REFUSED)
    assert kinds(compiler, sources) == {3: "reject"}
    # The spoilt pack, the start of the warm compiler, and the pack without the culprit.
    assert (compiler.tally["compiles"], compiler.tally["halvings"]) == (3, 0)


@pytest.mark.parametrize(
    ("message", "is_limit"),
    [
        ("Nil Python: too many inferred locals", True),
        ("code overflow: emitted code exceeds its room", True),
        ("stackless generator: too many yields", True),
        ("too many arguments to constructor A", False),
        ("undefined variable (overflow)", False),
    ],
)
def test_the_size_limits_of_pxx_are_told_by_their_words(message, is_limit):
    assert find_target("pxx").is_size_limit(message) == is_limit


def test_a_limit_that_one_small_program_meets_is_a_finding_and_a_large_one_is_unsupported(user):
    limit = "'pascal26:1: error: Nil Python: too many things'"
    picky(user.folder, "'.title(' in text or text.count('print') > 600", limit)
    small = user.check('print("a".title())', "--pxx", "./picky")
    large = user.check("print(1)\n" * 601, "--pxx", "./picky")
    assert (small["verdict"], large["verdict"]) == ("new", "unsupported")


def test_what_pxx_expected_is_kept_with_its_unexpected_token(refusing):
    said = "Expected: ), but got: x (Kind: 1, Line: 2)\npascal26:2: error: unexpected token"
    compiler = refusing("'while' in text", repr(said))
    outcome = Alone(compiler).trial(compiler.oracle.observe(REFUSED)).outcome
    assert (outcome.message, outcome.line) == ("unexpected token: Expected: ), but got: x", 2)


def test_packed_outcomes_come_lazily_and_in_order(planted):
    compiler = planted("crash", **COLD)
    subjects = [*map(compiler.oracle.observe, [*good(2), CRASHING, CRASHING, *good(2)])]
    trials = Packed(compiler).trials(subjects)
    assert [next(trials).agrees for _ in range(3)] == [True, True, False]
    assert compiler.tally["compiles"] == 1
    in_functions = Packed(compiler, in_functions=True).trials(subjects)
    assert [each.agrees for each in in_functions] == [True, True, False, False, True, True]
    assert compiler.tally["compiles"] == 2


def test_a_divergence_that_needs_a_neighbour_is_joined_with_it(refusing):
    compiler = refusing("'.upper(' in text and '.lower(' in text", "'pascal26:1: error: clash'")
    pack = (*good(9), 'print("a".upper())\n', *good(20)[9:], 'print("b".lower())\n')
    trial = Trial(compiler.oracle.observe(pack[-1]), Outcome("reject", message="clash"))
    joined = join_with_neighbour(compiler, replace(case_of(trial, Origin("")), neighbours=pack))
    assert joined.files.main == 'print("a".upper())\nprint("b".lower())\n'
    assert joined.needs_neighbour
