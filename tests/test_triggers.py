from collections import Counter

import pytest
from conftest import picky

from nilpy_fuzz.campaign.bookkeeping import Books
from nilpy_fuzz.execution.ways import Alone
from nilpy_fuzz.explain.causes import Cause, cut_away, with_values
from nilpy_fuzz.explain.learn import Witness, learn
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.explain.width import is_refuted
from nilpy_fuzz.source.edits import respell
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.sites.routes import widen_routes

SETTINGS = [
    "print({})\n",
    "def f():\n    value = {}\n    return value\nprint([f()])\n",
    "class Box:\n    def get(self):\n        for i in range(2):\n            print(i, {})\n"
    "Box().get()\n",
]
DATACLASSES = (
    "from dataclasses import dataclass\n"
    "@dataclass\nclass B:\n    q: int\n@dataclass\nclass C(B):\n    r: float\n"
)


@pytest.mark.parametrize(
    ("source", "matches"),
    [
        ("print(2.5 % 0.1)", True),
        ("def f(a):\n    return a // 0.3\nprint(f(1.0))", True),
        ("print(5 % 0.1)", False),
        ("print(2.5 % 0.5)", False),
        ("print(2.5 + 0.1, 2.5 % 2.0)", False),
        ("x = [2.5]\nprint(x[0] % 0.1)", False),
    ],
)
def test_conditions_hold_together_on_one_site(oracle, source, matches):
    trigger = parse_trigger("op=%,// a=float a.route!=element b.value=inexact")
    assert trigger.matches(sites_of(oracle.observe(source))) == matches


def test_a_family_is_written_as_one_word_and_read_either_way():
    methods = ",".join(f".{each}()" for each in dir(str) if not each.startswith("_"))
    listed = parse_trigger(f"op={methods} a.route=field,fresh-field")
    assert str(listed) == "op=STR-METHOD a.route=field,fresh-field"
    assert parse_trigger(str(listed)) == listed


@pytest.mark.parametrize(
    ("failing", "passing", "matched", "spared"),
    [
        ("fresh-field", "literal global field element", "fresh-property", "local closure"),
        ("element parameter", "literal global", "loop-variable unpacked", "local conditional"),
        ("literal global call", "element parameter", "local closure", "loop-variable"),
        ("local", "literal", "local", "global element"),
    ],
)
def test_an_untried_route_goes_the_way_of_its_family(failing, passing, matched, spared):
    routes, is_negated = widen_routes(frozenset(failing.split()), frozenset(passing.split()))
    assert all((each in routes) != is_negated for each in f"{failing} {matched}".split())
    assert all((each in routes) == is_negated for each in f"{passing} {spared}".split())


@pytest.mark.parametrize("text", ["op=!=,<= a.route!=local,literal ; op=def", "op=+= target=field"])
def test_a_trigger_reads_back(text):
    assert parse_trigger(str(parse_trigger(text))) == parse_trigger(text)


@pytest.mark.parametrize(
    ("operand", "is_operation"), [(1, False), (0.5, False), (True, True), (None, True)]
)
def test_a_minus_is_part_of_a_literal_only_before_a_number(oracle, operand, is_operation):
    assert ("neg" in sites_of(oracle.observe(f"if 0: print(-{operand})")).ops) == is_operation


@pytest.mark.parametrize(
    ("source", "route"),
    [
        ("x = [1][0]\ny = x\nz = y\nprint(z)", "element"),
        ("x = 1\ny = x\nprint(y)", "global"),
        ("def f():\n  x = y\n  y = x\n  print(y)", "local"),
        (
            "class A:\n  def m(self):\n    x = self.p\n    x += 1\n    self.p = x\n    print(x)",
            "field",
        ),
        ("x0 = 1\n" + "".join(f"x{n + 1} = x{n}\n" for n in range(600)) + "print(x600)", "global"),
    ],
    ids=["untyped", "typed", "circle", "through a field", "long"],
)
def test_a_route_is_followed_back_through_variables(oracle, source, route):
    [printing] = sites_of(oracle.observe(source)).by_op["print()"]
    assert printing.facts["a.route"] == (route,)


@pytest.mark.parametrize("parameters", ["x={}", "*, x={}"])
def test_a_wide_default_is_seen_on_any_parameter(oracle, parameters):
    sources = (f"def f({parameters.format(each)}): pass" for each in (2**31, 2**31 - 1))
    trigger = parse_trigger("op=def wide-default=yes")
    assert [trigger.matches(sites_of(oracle.observe(each))) for each in sources] == [True, False]


def test_a_trigger_keeps_the_one_line_suite_of_its_repro(oracle):
    repro = oracle.observe("try: pass\nexcept IndexError: pass\n")
    trigger = learn([Witness(each, is_essential=True) for each in sites_of(repro).all], [], list)
    assert trigger.matches(sites_of(repro))
    assert not trigger.matches(sites_of(oracle.observe(respell(repro.program))))


def test_a_cause_is_rewritten_away_and_the_rest_is_kept(oracle):
    cause = Cause("c", "known", "wrong-output", ("op=//",))
    subject = oracle.observe("x = -7 // 2\nprint(x % 3)\nprint(5)\n")
    assert next(with_values(oracle, subject, cause)).source == "x = -4\nprint(x % 3)\nprint(5)\n"
    assert cut_away(oracle, subject, [cause]).source == "print(5)\n"
    assert cut_away(oracle, oracle.observe("print(1 // 2)"), [cause]) is None


def test_the_operands_of_a_cause_stay_in_view_when_it_is_rewritten_away(oracle):
    cause = Cause("c", "known", "wrong-output", ("op=//",))
    rest = next(with_values(oracle, oracle.observe("print(abs(-7) // 2)\n"), cause))
    assert rest.source == "print(abs(-7))\nprint(3)\n"


@pytest.mark.parametrize(
    ("fault", "left", "right"),
    [("remainder_sign", "-7 % 3", "7 % -3"), ("untyped_operand", "[7][0] ^ 2", "7 ^ [2][0]")],
)
def test_a_cause_in_either_operand_is_one_finding(user, fault, left, right):
    check = "check", "--json"
    [first] = user.plant(fault)(*check, user.write("left.py", f"print({left})")).json
    [second] = user(*check, user.write("right.py", f"print({right})")).json
    assert (second["verdict"], second["id"]) == ("known", first["id"])
    assert "either." in user.findings()[0]["trigger"]


def test_no_neighbour_breaks_an_annotation_that_the_repro_keeps(user):
    user.plant("big_in_annotated").check("def f(x: int):\n    print(x)\nf(2**70)\n")
    [finding] = user.findings()
    assert "overflows" in finding["trigger"]
    with_text = [row["program"] for row in finding["boundary"] if '"ab"' in row["program"]]
    assert with_text and not any("x: int" in each for each in with_text)


def test_a_crash_that_prints_nothing_still_gets_its_route(user):
    user.plant("crash_on_element")("check", user.write("a.py", "reversed([[1]][0])"))
    assert "a.route" in user.findings()[0]["trigger"]


def test_one_cause_in_three_settings_is_one_finding(user):
    causes = ["-7 // 2", "-7 % 3", '"aB".swapcase()']
    files = [
        user.write(f"{cause}-{at}.py", setting.format(text))
        for cause, text in enumerate(causes)
        for at, setting in enumerate(SETTINGS)
    ]
    done = user.plant("truncating_division", "remainder_sign", "crash")("check", *files, "--json")
    ids = [each["id"] for each in done.json]
    assert done.code == 1
    assert [len(set(ids[at : at + 3])) for at in (0, 3, 6)] == [1, 1, 1]
    assert {each["verdict"] for each in done.json} == {"new"}
    assert [each["hits"] for each in user.findings()] == [3, 3, 3]


def test_the_list_that_ends_a_check_counts_every_file_that_hit(user):
    files = [user.write(f"{each}.py", f"print(-{each} // 2)\n") for each in (7, 9)]
    done = user.plant("truncating_division")("check", *files)
    [finding] = user.findings()
    assert finding["hits"] == 2
    assert done.out.endswith(user("list").out)


def test_a_second_bug_behind_a_known_one_is_filed(user):
    user.plant("truncating_division", "remainder_sign")
    first = user("check", user.write("one.py", "print(-7 // 2)\n"), "--json").json[0]
    both = user("check", user.write("both.py", "print(-9 // 2)\nprint(-7 % 3)\n"), "--json")
    [known, new] = both.json[0]["causes"]
    assert (known["verdict"], known["id"], new["verdict"]) == ("known", first["id"], "new")
    assert (both.json[0]["verdict"], both.json[0]["id"], both.code) == ("new", new["id"], 1)
    assert sorted("%" in each["repro"] for each in user.findings()) == [False, True]


def test_two_causes_behind_one_diagnostic_are_two_findings(user):
    picky(
        user.folder,
        "'.title(' in text or 'assert' in text",
        "'pascal26:1: error: Nil Python: expected newline after statement'",
    )
    files = (
        user.write("a.py", 'x = "a"\nprint(x.title())\n'),
        user.write("b.py", "x = 1\nassert x\nprint(x)\n"),
    )
    done = user("check", *files, "--pxx", "./picky", "--json")
    assert [each["verdict"] for each in done.json] == ["new", "new"]


@pytest.mark.parametrize(
    ("definitions", "operand", "route"),
    [
        ("class A:\n    def __init__(self):\n        self.p = 1\ny = A()", "y.p", "field"),
        ("class A:\n    def __init__(self, x: int):\n        self.p = x", "A(1).p", "fresh-field"),
        (
            "class A:\n    def __init__(self, x):\n        self.p = x",
            "A(1).p",
            "fresh-untyped-field",
        ),
        ("class A:\n    @property\n    def p(self):\n        return 1", "A().p", "fresh-property"),
        ("def f(x):\n    return 1", "f(1)", "call"),
        ("def f(x):\n    return x", "f(1)", "untyped-call"),
        ("def f(x) -> int:\n    return x", "f(1)", "typed-call"),
        ("def f(x):\n    if x:\n        y = f(0)\n        return y\n    return 1", "f(1)", "call"),
    ],
)
def test_a_route_says_whether_the_type_is_lost_on_it(oracle, definitions, operand, route):
    [site] = sites_of(oracle.observe(f"{definitions}\nprint(~{operand})\n")).by_op["invert"]
    assert site.facts["a.route"] == (route,)


def test_divmod_has_the_causes_of_both_its_operators(oracle):
    sites = sites_of(oracle.observe("print(divmod(1.5, 0.1))"))
    matches = [parse_trigger(f"op={op} b.value=inexact").matches(sites) for op in ("%", "//", "/")]
    assert matches == [True, True, False]


def test_a_nonlocal_store_rebinds_the_variable_that_it_borrows(oracle):
    source = (
        "def f():\n    x = 1\n    def g():\n        nonlocal x\n        x = False\n    g()\nf()\n"
    )
    sites = sites_of(oracle.observe(source))
    assert parse_trigger("op=assign a=bool rebinds=variable was=int shadows=no").matches(sites)


def test_a_module_is_a_site_only_where_it_is_used_as_a_value(oracle):
    uses = ("x = math", "x = math.pi")
    found = ["module" in sites_of(oracle.observe(f"import math\n{use}")).ops for use in uses]
    assert found == [True, False]


def test_builtins_that_are_refused_alike_as_values_are_one_finding(user):
    refusal = "'pascal26:1: error: undefined variable'"
    picky(user.folder, "'= map' in text or '= zip' in text", refusal)
    user("check", user.write("a.py", "x = map\n"), "--pxx", "./picky")
    assert [each["trigger"] for each in user.findings()] == ["op=builtin name=map,zip"]


@pytest.mark.parametrize(
    ("trigger", "meets", "misses"),
    [
        ("op=field-store retypes=yes", "x.p = 1.0", "x.p = 2"),
        ("op=field-store retypes=yes", "def f():\n  x.p = {}", "def f():\n  x.p = 2"),
        ("op=field-store retypes=yes", "def f():\n  x.p = -0.5", "def f():\n  x.p = -2"),
        ("op=field-store retypes=yes", "x.p /= 2", "x.p //= 2"),
        ("op=setattr() retypes=yes", "setattr(x, 'p', 'a')", "setattr(x, 'p', 2)"),
        ("op=for was=float", "y = 0.5\nfor y in [1]: pass", "y = 0.5\nfor z in [1]: pass"),
        ("op=if a=float", "y = 1 if 0.0 else 2", "y = 0.0 if 1 else 2"),
        ("op=if a=float", "y = 0.0 or 2", "y = 1 or 0.0"),
        ("op=assign misfit=yes", "try:\n  y, *z = ()\nexcept ValueError:\n  pass", "y, *z = [1]"),
        ("op=.extend() a=list", "y = []\ny += [1]", "y = 1\ny += 1"),
        ("op=* a=bytes either.route=element", "y = [b'a'][0]\ny *= 2", "y = b'a'\ny *= 2"),
        ("op=def wide-default=yes", "def f(y=2147483648): pass", "def f(y=2147483647): pass"),
        (
            "op=lambda stale=yes",
            "def f():\n  g = lambda: y\n  y = 1",
            "def f():\n  y = 1\n  g = lambda: y",
        ),
        (
            "op=.__init__() off-chain=yes",
            "class A: pass\nclass B:\n  def m(self): A.__init__(self)",
            "class A: pass\nclass B(A):\n  def m(self): A.__init__(self)",
        ),
        ("op=lambda stale=global", "g = lambda: y\ny = 1", "y = 1\ng = lambda: y"),
        ("op=def receiver=renamed", "class B:\n  def m(y): pass", "class B:\n  def m(self): pass"),
        (
            "op=def receiver=renamed",
            "class B:\n  @property\n  def m(y): pass",
            "class B:\n  @staticmethod\n  def m(y): pass",
        ),
        ("op=call forward=def", "def f(): g()\ndef g(): pass", "def g(): pass\ndef f(): g()"),
        ("op=def hides=variable", "def f(x): pass", "def f(y): pass"),
        ("op=print() clash=yes", "p = 1\nprint(p)", "q = 1\nprint(q)"),
        ("op=field homonym=yes", "class B: p = 2\nprint(x.p)", "class B(A): p = 2\nprint(x.p)"),
        ("op=assign inexact=yes", DATACLASSES + "C(1, 2)", DATACLASSES + "C(1, 2.0)"),
        ("op=assign inexact=yes", DATACLASSES + "C(1.0, 2.0)", DATACLASSES + "C(1, r=2.0)"),
        ("op=assign bracketed=yes", "(y) = 1", "y = (1)"),
        ("op=assign was=object borrowed=no", "x = 1", "def f():\n  global x\n  x = 1\nf()"),
        ("op=tuple bare=yes", "y = 1, 2", "y, z = 1, 2"),
        ("op=builtin", "y = int", "isinstance(x, int)"),
        ("op=f-string-field a=int", "format(x.p)", "str(x.p)"),
        ("op=literal big-negative=yes", "y = -9223372036854775808", "y = -9223372036854775807"),
    ],
)
def test_a_mark_is_only_where_its_boundary_is(oracle, trigger, meets, misses):
    start = "class A:\n    p = 1\nx = A()\n"
    programs = (sites_of(oracle.observe(start + each)) for each in (meets, misses))
    assert [*map(parse_trigger(trigger).matches, programs)] == [True, False]


def test_a_fault_in_calling_any_method_is_known_for_those_that_were_not_tried(user, oracle):
    source = user.write("a.py", 'print(["a"][0].isdigit())')
    user.plant("crash_on_any_method")("check", source)
    trigger = parse_trigger(user.findings()[0]["trigger"])
    others = ('["a"][0].replace("a", "b")', '"a".replace("a", "b")')
    assert [trigger.matches(sites_of(oracle.observe(each))) for each in others] == [True, False]


def test_a_fault_in_returning_is_known_only_for_the_routes_that_failed(oracle):
    def returning(value):
        source = f"class A:\n    p = 1\ndef f(x):\n    return {value}\nf(1)\n"
        return sites_of(oracle.observe(source))

    ours, failing, passing, untried = map(returning, ("A().p", "[1][0]", "1", "x"))
    [site], [other], [fine] = (each.by_op["return"] for each in (ours, failing, passing))
    trigger = learn([Witness(site, [other], [fine], is_essential=True)], [passing], list)
    assert [*map(trigger.matches, (ours, failing, passing, untried))] == [True, True, False, False]


@pytest.mark.parametrize(("trigger", "is_wide"), [("op=assign", True), ("op=//", False)])
def test_a_trigger_that_ordinary_programs_match_and_pass_is_refuted(sound, trigger, is_wide):
    assert is_refuted(parse_trigger(trigger), Alone(sound)) == is_wide


@pytest.mark.usefixtures("hurried")
def test_the_refusal_of_one_number_of_arguments_leaves_the_others_to_be_fuzzed(user, oracle):
    user.env["PXX"] = str(picky(user.folder, '"tuple()" in text', '"pascal26:1: error: no"'))
    user.check("print(tuple())\n", "--cold")
    [finding] = user.findings()
    matches = (
        parse_trigger(finding["trigger"]).matches(sites_of(oracle.observe(each)))
        for each in ("x = tuple()\n", "x = tuple([1])\n")
    )
    assert [*matches] == [True, False]


def test_a_trigger_that_seldom_fails_in_use_is_dodged_no_more():
    books = object.__new__(Books)
    books.records = {}
    cause = Cause("a", "known", "reject", ("op=str()",))
    for failed, expected in ((1, (True, 1.0)), (6, (False, 0.0))):
        books.experience = {"op=str()": Counter(dodged=50, tested=12, failed=failed)}
        weighed = books._weighed(cause)
        assert (weighed.is_wide, weighed.test_share) == expected
