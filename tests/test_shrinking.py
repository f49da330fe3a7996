from dataclasses import replace
from itertools import pairwise

import pytest
from conftest import open_compiler, plant
from hypothesis import given, settings
from hypothesis import strategies as st

from nilpy_fuzz.campaign.check import examine
from nilpy_fuzz.campaign.triage import Policy, triage
from nilpy_fuzz.execution.outcome import Outcome, Trial
from nilpy_fuzz.execution.ways import Alone, Warm
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.explain.variations.settings import other_routes
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.shrink.failure import is_same_failure
from nilpy_fuzz.shrink.passes import PASSES, edits_of
from nilpy_fuzz.shrink.passes.bold import one_liners
from nilpy_fuzz.shrink.passes.polishing import plainer, without_trimmings
from nilpy_fuzz.shrink.reducer import Guide, Reducer
from nilpy_fuzz.shrink.size import is_smaller
from nilpy_fuzz.shrink.slipping import behaviours, does_something_new
from nilpy_fuzz.shrink.unusual_forms import unusual_forms
from nilpy_fuzz.source.edits import value_nodes
from nilpy_fuzz.source.program import Program, apply
from nilpy_fuzz.source.slices import Slicer
from nilpy_fuzz.workers.tasks import Context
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


def shrunk(compiler, source):
    """Every step, from the original to the minimal program."""
    steps = [Alone(compiler).trial(compiler.oracle.observe(source))]
    guide = Guide()
    guide.hear = steps.append
    reducer = Reducer(Warm(compiler), steps[0], guide)
    reducer.slice()
    reducer.run()
    return [each.subject for each in steps]


def moves(subject):
    return [apply(subject.source, edit) for edit in edits_of(subject)]


def test_classes_closures_and_handlers_shrink_to_one_plain_line(user):
    done = user.plant("truncating_division")(
        "shrink", user.write("big.py", TANGLED), "--json", "-o", "small.npy"
    )
    assert done.code == 0
    assert done.json["repro"] == (user.folder / "small.npy").read_text() == "print(-1 // 2)\n"
    assert done.json["title"] == "`-1 // 2` prints 0, not -1"
    assert done.json["original"]["failure"]["actual"] == "shares [30, -23]"
    rows = {row["change"]: row["result"] for row in done.json["boundary"]}
    assert (rows["`//` -> `%`"], rows["`-1` through a parameter"]) == ("passes", "fails")
    assert not (user.folder / "ledger").exists()


@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6))
def test_each_result_is_valid_no_larger_and_ends_at_the_needle(tmp_path_factory, seed):
    compiler = open_compiler(plant(tmp_path_factory.mktemp("needle") / "pxx", "crash"))
    recipe = Recipe(seed, size=3, features=("str.swapcase", *generate(Recipe(seed)).features))
    steps = shrunk(compiler, generate(recipe).source(trace=True))
    compiler.close()
    assert all(is_smaller(new.program, old.program) for old, new in pairwise(steps))
    assert steps[-1].source in ('"a".swapcase()\n', 'print("a".swapcase())\n')


def test_a_shrink_does_not_slip_to_a_commoner_bug(planted):
    compiler = planted("remainder_sign", "true_as_1")
    source = "flag = 5 > 2\nrest = -7 % 3\nprint(rest, not flag)\n"
    assert "%" in shrunk(compiler, source)[-1].source


def test_a_refusal_stays_about_the_same_name(user):
    source = "x = round(1.5)\ny = [round][0] if 0 else x\n"
    done = user.plant("unknown_names")(
        "shrink", user.write("a.py", f"print(divmod(7, 2))\n{source}"), "--json"
    )
    assert (done.json["message"], done.json["repro"]) == (
        "undefined variable (divmod)",
        "print(divmod(1, 1))\n",
    )
    assert "a.py: line 1: reject: undefined variable (divmod)" in done.err


@pytest.mark.parametrize(
    ("before", "after", "renamed", "is_same"),
    [
        ("AttributeError: no 'total'", "AttributeError: no 'count'", False, False),
        ("AttributeError: no 'total'", "AttributeError: no 'count'", True, True),
        ("TypeError: got str", "TypeError: not callable", False, False),
        ("TypeError: got str", "ValueError: got str", False, False),
        ("IndexError: 7 is past 3", "IndexError: 1 is past 0", False, True),
        ("ValueError: my words", "ValueError: a", False, True),
    ],
)
def test_a_crash_stays_the_same_exception_about_the_same_name(
    oracle, before, after, renamed, is_same
):
    subject = oracle.observe('total = count = "my words"')
    trials = (Trial(subject, Outcome("crash", message=each)) for each in (before, after))
    assert is_same_failure(*trials, was_renamed=renamed) == is_same


def test_no_single_move_still_fails_at_the_end(planted):
    compiler = planted("list_copied")
    source = "def f():\n    a = [1, 2]\n    b = a\n    b.append(3)\n    print(len(a), 5)\nf()\n"
    result = shrunk(compiler, source)[-1]
    valid = filter(None, map(compiler.oracle.try_observe, moves(result)))
    smaller = [each for each in valid if is_smaller(each.program, result.program)]
    assert smaller
    assert all(each.agrees for each in Alone(compiler).trials(smaller))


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
    results = (oracle.try_observe(apply(subject.source, edit)) for edit in shrink_pass(subject))
    assert any(each and is_smaller(each.program, subject.program) for each in results)


def test_a_slice_keeps_what_changes_the_value_through_an_alias(oracle):
    subject = oracle.observe("a = []\nb = a\nc = 1\nb.append(2)\nprint(c)\nprint(a)\n")
    assert (
        Slicer(subject).slice_to(subject.program.statements[-1])
        == "a = []\nb = a\nb.append(2)\nprint(a)\n"
    )


def test_cutting_a_statement_out_takes_what_needs_it(oracle):
    subject = oracle.observe("a = 1\nb = a + 1\nprint(b)\nprint(3)\n")
    assert Slicer(subject).cut_out(subject.program.statements[:1]) == "print(3)\n"


def test_a_slice_keeps_no_namesake_from_another_scope_or_class(oracle):
    part = "class {0}:\n    p = {1}\ndef {2}():\n    x = {0}.p\n    print(x)\n{2}()\n"
    subject = oracle.observe(part.format("A", 1, "f") + part.format("B", 2, "g"))
    assert Slicer(subject).slice_to(subject.program.statements[-2]) == part.format("B", 2, "g")


@pytest.mark.usefixtures("hurried")
@pytest.mark.parametrize("fault", ["list_copied", "crash", "unknown_names"])
def test_a_costly_compiler_that_cannot_be_warm_ends_at_the_same_repro_through_packs(planted, fault):
    source = "def f(a):\n    b = [a, 5]\n    c = b\n    c.append(3)\n    print(len(b), a)\n"
    source += '    print("Q".swapcase(), divmod(a, 3))\nf(20)\n'
    repros = []
    for is_cold in (False, True):
        compiler = planted(fault, is_cold=is_cold)
        compiler.setup = replace(compiler.setup, costs=replace(compiler.setup.costs, fixed=3))
        context = Context(compiler, None, KnownCauses(compiler, ()))
        repros.append(
            triage(
                context, examine(context, Origin(source)), Policy(is_thorough=True)
            ).finding.repro
        )
        assert compiler.tally["compiles"] <= (35 if is_cold else 7)
    assert repros[0] == repros[1]


def test_a_step_that_fails_only_warm_is_taken_back(planted):
    compiler = planted("right_by_luck")
    context = Context(compiler, None, KnownCauses(compiler, ()))
    case = examine(context, Origin("total = -70\nprint([total // 30])\n"))
    finding = triage(context, case, Policy(may_be_slow=False)).finding
    assert finding.repro.count("\n") == 1
    assert Alone(compiler).trial(compiler.oracle.observe(finding.repro)).divergence


def test_a_long_loop_that_does_not_matter_goes_first(planted):
    source = "t = 0\nfor n in range(1500000):\n    t = (t + n) % 1009\nprint(t, -7 // 2)\n"
    steps = shrunk(planted("truncating_division"), source)
    assert "1500000" not in steps[1].source
    assert steps[-1].source == "print(-1 // 2)\n"


@pytest.mark.parametrize(
    ("source", "trimmed"),
    [
        ("def f(x: int = 1) -> int: ...", "def f(x = 1) -> int: ..."),
        ("def f(x: int = 1) -> int: ...", "def f(x: int) -> int: ..."),
        ("def f(x, *, y): ...", "def f(x, y): ..."),
        ("def f(x, **y): ...", "def f(x): ..."),
        ("x = ((1))  # kept", "x = (1)  # kept"),
        ('f"{x!r:>3}"', 'f"{x!r}"'),
        ("[i for i in x if i]", "[i for i in x]"),
        ("with f() as x: ...", "with f(): ..."),
    ],
)
def test_one_trimming_comes_off_and_the_rest_is_spelt_as_it_was(source, trimmed):
    assert trimmed in without_trimmings(source)


def test_shrink_names_the_finding_that_it_matches(user):
    filed = user.plant("truncating_division").check("print(-7 // 2)")
    done = user("shrink", user.write("b.py", "x = -9\nprint([x // 4])"), "--json")
    assert done.json["matches"] == filed["id"]


def test_shrink_gives_its_best_when_the_budget_ends(user):
    done = user.plant("truncating_division")(
        "shrink", user.write("a.py", TANGLED), "--budget", "0.001s", "--json"
    )
    assert (done.code, done.json["repro"], "time ran out" in done.err) == (0, TANGLED, True)


def test_names_are_shortened_around_one_that_a_string_spells():
    source = 'def f1(x, a2):\n    return x + a2\nprint(f1(a2=1, **{"x": 1}))\n'
    assert 'def f(x, y):\n    return x + y\nprint(f(y=1, **{"x": 1}))\n' in plainer(source)
    assert 'def f(y, x):\n    return y + x\nprint(f(x=1, **{"y": 1}))\n' in plainer(
        source.replace("x", "y")
    )


def test_names_that_differ_only_in_case_are_shortened_alike():
    source = "def X8(x8):\n    print(x8)\nX8(1)\n"
    assert "def f(F):\n    print(F)\nf(1)\n" in plainer(source)


def test_a_builtin_that_is_only_passed_on_is_tried_by_itself(oracle):
    subject = oracle.observe("def f():\n    return NotImplemented\nf()\n")
    assert "x = NotImplemented\n" in one_liners(subject)


def test_a_member_is_renamed_in_the_string_that_names_it_too():
    source = 'class A:\n    def {0}(self):\n        pass\ngetattr(A(), "{0}")\n'
    assert source.format("m") in plainer(source.format("m3"))


def test_names_are_shortened_where_the_spelling_must_stay():
    assert "(x) = 1\n" in plainer("(b2) = 1\n")
    assert "x, y = 2, 1\nprint(x)\n" in plainer("v2, w3 = 2, 1\nprint(v2)\n")


def test_a_variable_is_renamed_apart_from_a_member_of_the_same_name():
    source = "class A:\n    def m(self, {0}):\n        self.p = {0}\n"
    assert source.format("z") in plainer(source.format("p"))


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
def test_forms_that_pxx_refuses_are_unusual(source):
    assert len(unusual_forms(Program("import math\ny = 0\n" + source))) == 1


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
    assert unusual_forms(Program(source)) == ({"the undefined name x"} if is_undefined else set())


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


def test_a_slice_leaves_out_the_rest_of_the_functions_that_lead_to_its_line(oracle):
    helper, calls = "def h():\n    return 1\n", "def main():\n    f()\n{}main()\n"
    wanted = "def f():\n    a = h()\n    print(a)\n"
    rest = "    print(2)\ndef g():\n    print(h())\n"
    subject = oracle.observe(helper + wanted + rest + calls.format("    g()\n"))
    sliced = Slicer(subject).slice_to(subject.program.statement_at(5))
    assert sliced == helper + wanted + calls.format("")


@pytest.mark.parametrize(
    ("said", "fitting"), [("str", '"ab"'), ("tuple[int]", "(1,)"), ("List[int]", "[1]")]
)
def test_no_step_may_break_an_annotation(oracle, said, fitting):
    source = f"from typing import List\ndef f(x: {said}) -> None:\n    pass\nf({{}})\n"
    old, new = (oracle.observe(source.format(each)) for each in (fitting, "1"))
    assert does_something_new(old, new)
    assert not does_something_new(new, old)
    assert not {said, "None"} & {*map(old.program.text, value_nodes(old.program))}


@pytest.mark.parametrize(
    ("test", "is_open"),
    [('x is b"a"', True), ("0 < 1 is not 2", True), ("x is None", False), ("[] is []", False)],
)
def test_the_identity_of_equal_values_is_left_open_as_an_address_is(oracle, test, is_open):
    assert oracle.observe(f'x = b"a"\nprint({test})\n').is_unspecified == is_open
