from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nilpy_fuzz.campaign.triage import advance
from nilpy_fuzz.execution.outcome import Divergence, compare
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.explain.table import ExplainRound
from nilpy_fuzz.explain.variations.settings import other_routes
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.shrink.passes import PASSES, moves
from nilpy_fuzz.shrink.passes.bold import one_liners
from nilpy_fuzz.shrink.passes.polishing import polished, size
from nilpy_fuzz.shrink.reducer import ShrinkRound
from nilpy_fuzz.shrink.slipping import behaviours
from nilpy_fuzz.shrink.unusual_forms import awkward_forms
from nilpy_fuzz.source.program import Program, apply
from nilpy_fuzz.source.slices import cut_out, slice_to
from nilpy_smith import Recipe, generate

TANGLED = '''\
class Account:
    """Keeps a balance."""
    def __init__(self, opening: int):
        self.balance = opening   # in cents
    def share(self, among):
        try:
            return self.balance // among
        finally:
            self.balance = 0

def splitter(people):
    def split(account): return account.share(len(people))
    return split

history = []
for owed in (90, -70):
    history.append(splitter(["ann", "bo", "cy"])(Account(owed)))
print("shares", history)
'''


def shrunk(lab, source):
    """Every state of the case, from the original to the closed one."""
    subject = lab.oracle.observe(source)
    divergence = compare(subject.expected, lab.alone(subject))
    states = [Case(Origin(subject.source, "", ""), subject.source, divergence)]
    while isinstance(states[-1], Case):
        states.append(advance(Judge(lab, None, ()), states[-1:]).results[states[0].key])
    return [*states[:-1], states[-1].case]


def test_classes_closures_and_handlers_shrink_to_one_plain_line(user):
    done = user.plant("truncating_division")(
        "shrink", user.write("big.py", TANGLED), "--pack", 200, "--json", "-o", "small.npy"
    )
    assert done.code == 0
    assert done.json["repro"] == (user.folder / "small.npy").read_text() == "print(-1 // 2)\n"
    assert done.json["title"] == "`//` on int and int with one negative prints 0, not -1"
    assert done.json["compiles"] <= 13
    rows = {row["change"]: row["result"] for row in done.json["boundary"]}
    assert (rows["`//` -> `%`"], rows["`-1` through a parameter"]) == ("passes", "fails")
    assert not (user.folder / "ledger").exists()


@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6))
def test_each_result_is_valid_no_larger_and_ends_at_the_needle(tmp_path_factory, seed):
    from conftest import open_lab, plant

    lab = open_lab(plant(tmp_path_factory.mktemp("needle") / "pxx", "crash"), pack=200)
    recipe = Recipe(seed, size=3, features=("str.swapcase", *generate(Recipe(seed)).features))
    states = shrunk(lab, generate(recipe).source(trace=True))
    sizes = [size(lab.oracle.observe(each.source).program)[0] for each in states]
    lab.close()
    assert sizes == sorted(sizes, reverse=True)
    assert states[-1].source in ('"a".swapcase()\n', 'print("a".swapcase())\n')


def test_a_shrink_does_not_slip_to_a_commoner_bug(planted_lab):
    lab = planted_lab("remainder_sign", "true_as_1")
    source = "flag = 5 > 2\nrest = -7 % 3\nprint(rest, not flag)\n"
    assert "%" in shrunk(lab, source)[-1].source


def test_no_candidate_takes_a_form_that_would_spoil_its_pack(planted_lab):
    lab = planted_lab("list_copied")
    subject = lab.oracle.observe("a = [[1]]\nb = a\nb[0] = 'a'.upper()\nprint(a)\n")
    case = Case(Origin("", "", ""), subject.source, Divergence("wrong-output"), "shrink")
    for make_round in (partial(ShrinkRound, room=100), ExplainRound):
        subjects = make_round(Judge(lab, None, ()), case, subject).subjects
        assert subjects and not any(awkward_forms(each.program) for each in subjects)
    assert len(awkward_forms(Program("x = 1\nx\n[x][0].p = 'a'.upper\n"))) == 3


def test_no_single_move_still_fails_at_the_end(planted_lab):
    lab = planted_lab("list_copied")
    source = "def f():\n    a = [1, 2]\n    b = a\n    b.append(3)\n    print(len(a), 5)\nf()\n"
    result = lab.oracle.observe(shrunk(lab, source)[-1].source)
    smaller = [
        each
        for each in map(lab.oracle.observe_if_valid, moves(result))
        if each and size(each.program) < size(result.program)
    ]
    assert smaller
    assert not [each.source for each in smaller if compare(each.expected, lab.alone(each))]


def test_spelling_survives_an_edit(oracle):
    source = "x = (0x10)  # kept\ny = 1\nprint( x,'é' ,(~x) )\n"
    assert "x = (0x10)  # kept\nprint( x,'é' ,(~x) )\n" in moves(oracle.observe(source))


FOR_THE_OTHER_PASSES = """\
class B(Account):
    def history(self):
        return 1
if history:
    print(B(5).history())
else:
    pass
while history:
    history.pop()
class C(B):
    pass
print(C(1).balance)
class D:
    size: int = 1
z = 4
print(z)
u, v = 5, 6
print(u)
def g(a, b):
    return a
print(g(2, 3))
class E:
    def make(self):
        return 2
print(E().make())
class F:
    def __init__(self, held):
        self.held = held
print(F(1).held)
"""


@pytest.mark.parametrize("shrink_pass", PASSES, ids=lambda each: each.__name__)
def test_every_pass_gives_some_valid_smaller_program(oracle, shrink_pass):
    subject = oracle.observe(TANGLED + FOR_THE_OTHER_PASSES)
    results = (
        oracle.observe_if_valid(apply(subject.source, edit)) for edit in shrink_pass(subject)
    )
    assert any(each and size(each.program) < size(subject.program) for each in results)


def test_a_slice_keeps_what_changes_the_value_through_an_alias(oracle):
    subject = oracle.observe("a = []\nb = a\nc = 1\nb.append(2)\nprint(c)\nprint(a)\n")
    assert (
        slice_to(subject, subject.program.statements[-1])
        == "a = []\nb = a\nb.append(2)\nprint(a)\n"
    )


def test_cutting_a_statement_out_takes_what_needs_it(oracle):
    subject = oracle.observe("a = 1\nb = a + 1\nprint(b)\nprint(3)\n")
    assert cut_out(subject, subject.program.statements[:1]) == "print(3)\n"


def test_a_divergence_that_needs_a_neighbour_is_joined_with_it(tmp_path):
    from test_packs import good, picky

    lab = picky(tmp_path, "'.upper(' in text and '.lower(' in text", "'pascal26:1: error: clash'")
    pack = [*good(9), 'print("a".upper())\n', *good(20)[9:], 'print("b".lower())\n']
    subject = lab.oracle.observe(pack[-1])
    from nilpy_fuzz.execution.outcome import Divergence

    case = Case(
        Origin(subject.source, "", ""),
        subject.source,
        Divergence("reject", "clash"),
        "pair",
        neighbours=tuple(pack),
    )
    joined = advance(Judge(lab, None, ()), [case]).results[case.key]
    lab.close()
    assert (joined.source, joined.needs_neighbour) == (
        'print("a".upper())\nprint("b".lower())\n',
        True,
    )


def test_with_a_costly_compiler_a_round_looks_ahead_and_compiles_are_saved(planted_lab):
    source = "def f(a):\n    b = [a, 5]\n    c = b\n    c.append(3)\n    print(len(b), a)\nf(20)\n"
    lab, compiles, repros = planted_lab("list_copied"), [], []
    for fixed in (0.0, 1.0):
        lab.setup = replace(lab.setup, costs=replace(lab.setup.costs, fixed=fixed))
        lab.tally.clear()
        repros.append(shrunk(lab, source)[-1].source)
        compiles.append(lab.tally["compiles"])
    assert compiles[1] < compiles[0]
    assert repros[1].count("\n") == repros[0].count("\n") == 4


def test_names_are_shortened_around_one_that_a_string_spells():
    source = 'def f1(x, a2):\n    return x + a2\nprint(f1(a2=1, **{"x": 1}))\n'
    assert 'def f(x, y):\n    return x + y\nprint(f(y=1, **{"x": 1}))\n' in polished(source)
    assert 'def f(y, x):\n    return y + x\nprint(f(x=1, **{"y": 1}))\n' in polished(
        source.replace("x", "y")
    )


def test_names_that_differ_only_in_case_are_shortened_alike():
    source = "def X8(x8):\n    print(x8)\nX8(1)\n"
    assert "def f(F):\n    print(F)\nf(1)\n" in polished(source)


def test_a_builtin_that_is_only_passed_on_is_tried_by_itself(oracle):
    subject = oracle.observe("def f():\n    return NotImplemented\nf()\n")
    assert "x = NotImplemented\n" in one_liners(subject)


def test_a_member_is_renamed_in_the_string_that_names_it_too():
    source = 'class A:\n    def {0}(self):\n        pass\ngetattr(A(), "{0}")\n'
    assert source.format("m") in polished(source.format("m3"))


def test_what_nothing_uses_is_still_polished_as_spelt():
    assert "(x) = 1\n" in polished("\n(b2) = 1\n")


def test_names_are_shortened_where_the_spelling_must_stay():
    assert "x, y = 2, 1\nprint(x)\n" in polished('\nv2, w3 = 2, 1\nprint("o1", v2)\n')
    assert "x = map\n" in polished("unused = map\n")


@pytest.mark.parametrize(
    "source",
    [
        *("x, = [1]", "print(1,)", 'x, y = "ab"', "y.p = ()", "x = 1[0]", "math.gcd(1)"),
        *("x = 1 .m()", "x = (-1).p", "[].m()", '"a".append(1)', "x = 1()"),
        "def f():\n    global x\n    x = 1",
        "@staticmethod\ndef f():\n    pass",
        "class A:\n    def m(x):\n        pass",
        "def f(x, y=1):\n    pass\nz = f(1) and f()",
    ],
)
def test_forms_that_pxx_refuses_are_awkward(source):
    assert len(awkward_forms(Program("import math\ny = 0\n" + source))) == 1


@pytest.mark.parametrize(
    ("source", "is_undefined"),
    [
        ("def f():\n    return x\ndef g():\n    x = 1", True),
        ("class A:\n    x = 1\n    def m(self):\n        return x", True),
        ("y = [x for x in []]\ndef f():\n    return x", True),
        ("def f():\n    return len(x)\nx = []", False),
        ("def f(x):\n    return lambda: x", False),
        ("class A:\n    x = 1\n    y = x", False),
        ("def x():\n    return x", False),
    ],
)
def test_a_name_must_be_bound_where_it_is_read(source, is_undefined):
    assert awkward_forms(Program(source)) == ({"the undefined name x"} if is_undefined else set())


def test_a_shrink_does_not_trade_one_caught_error_for_another(oracle):
    program = (
        "try:\n    for i in {}:\n        pass\n    print(1 % i)\nexcept Exception:\n    pass\n"
    )
    by_zero, unbound = (behaviours(oracle.observe(program.format(each))) for each in ([0], []))
    assert ("catches", "ZeroDivisionError") in by_zero
    assert unbound - by_zero == {("catches", "NameError")}


@pytest.mark.parametrize(
    ("source", "suspect"),
    [
        ("print(~1)", {"from a new object's field"}),
        (
            "def f():\n    return 1\nprint([f][0]())",
            {"from a new object's field", "from a property"},
        ),
    ],
)
def test_a_route_with_faults_of_its_own_widens_no_trigger(oracle, source, suspect):
    routes = [each for each in other_routes(oracle.observe(source)) if "`1`" in each.change]
    assert {each.change.removeprefix("`1` ") for each in routes if not each.widens} == suspect


def test_no_neighbour_moves_a_module_about(oracle):
    routes = other_routes(oracle.observe("import math\nprint(math.floor(1.5))"))
    assert {each.change.split()[0] for each in routes} == {"`1.5`"}


def test_a_class_that_only_carries_a_value_is_taken_away(oracle):
    box = "class B:\n    def __init__(self, x):\n        self.p = x\n"
    found = moves(oracle.observe(f"{box}y = B(lambda: [])\nprint(y.p())\n"))
    assert {"y = lambda: []\nprint(y())\n", "y = [lambda: []][0]\nprint(y())\n"} <= {*found}


@pytest.mark.parametrize(
    ("source", "smaller"),
    [
        ("x, y = (lambda: [], 1)\nprint(x())\n", "print((lambda: [])())\n"),
        ('print(b"xy" in [b"xy"][0])\n', 'print(b"a" in [b"a"][0])\n'),
    ],
)
def test_what_must_change_together_is_one_move(oracle, source, smaller):
    assert smaller in moves(oracle.observe(source))
