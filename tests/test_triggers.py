import pytest

from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.explain.causes import Cause, explanations, without
from nilpy_fuzz.explain.learn import Witness, learn
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.shrink.passes.polishing import respell
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.targets.pxx import catalogue
from nilpy_fuzz.targets.pxx.symptoms import needs_laziness
from nilpy_smith import Recipe, generate

FIELD = "from dataclasses import dataclass\n@dataclass\nclass A:\n    p: int\n"
UNREACHED = "def f(): return 0.5\nif 0:\n  y = 1.0\n  x = {}\nx = 1"
GLOBAL = "x = {}\ndef f():\n  global x\n  x = {}\nf()"
SIZED = "class A:\n  def __len__(self): return 0\n"
SETTINGS = [
    "print({})\n",
    "def f():\n    value = {}\n    return value\nprint([f()])\n",
    "class Box:\n    def get(self):\n        for i in range(2):\n            print(i, {})\n"
    "Box().get()\n",
]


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
    assert (
        without(oracle, subject, [cause], keep_values=True).source
        == "x = -4\nprint(x % 3)\nprint(5)\n"
    )
    assert without(oracle, subject, [cause], keep_values=False).source == "print(5)\n"
    assert without(oracle, oracle.observe("print(1 // 2)"), [cause], keep_values=False) is None


@pytest.mark.parametrize("entry", catalogue.entries().values(), ids=lambda each: each.id)
def test_each_catalogue_entry_matches_its_own_program_in_two_spellings(oracle, entry):
    subject = oracle.observe(entry.source)
    assert entry.cause.matching(sites_of(subject))
    if entry.id not in ("triple-quoted-f-string", "bare-tuple"):
        assert entry.cause.matching(sites_of(oracle.observe(respell(subject.program))))
    assert bool(entry.note.ticket) == (entry.standing == "known")


@pytest.mark.parametrize(
    ("name", "limited", "free"),
    [
        ("user-decorator", "@staticmethod\ndef f(): 1", "class A:\n  @staticmethod\n  def f(): 1"),
        ("int-wraps-at-64-bits", f"class A:\n  p = {2**64}", f"p = {2**64}"),
        ("int-widens-to-float", "x = 0.5\nx, y = 1, 2", "x = 'a'\nx, y = 1, 2"),
        ("int-widens-to-float", UNREACHED.format("-y * 2"), UNREACHED.format("y < 2")),
        ("int-widens-to-float", UNREACHED.format("f()"), UNREACHED.format("[f()]")),
        ("int-widens-to-float", "x = 1\nif 0: x = x / 2", "x = 1\nif 0: x = x // 2"),
        ("int-widens-to-float", "x, y = 0.5, 1\nx = 1", "x, y = 0.5, 1\ny = 1"),
        ("int-widens-to-float", "x = 0.5\ny = x = 1", "z = 0.5\ny = x = 1"),
        ("int-widens-to-float", GLOBAL.format(0.5, 1), GLOBAL.format(1, 0.5)),
        ("dunder-on-untyped-object", SIZED + "not [A()][0]", SIZED + "not A()"),
        ("dunder-on-untyped-object", SIZED + "[A()][0] or 1", "class A: pass\n[A()][0] or 1"),
        ("int-wraps-at-64-bits", FIELD + f"A({2**63})", FIELD + f"A({2**63 - 1})"),
        ("annotation-converts", FIELD + "A(True)", FIELD + "A(1)"),
        ("annotation-converts", FIELD + "A(p=0.5)", FIELD + "A(p=1)"),
        ("annotation-converts", FIELD + "A(1).p = 0.5", FIELD + "A(1).p = 2"),
        ("annotation-converts", "x: int = 1\nx /= 2\nprint(x)", "x: int = 1\nx //= 2\nprint(x)"),
        ("annotation-converts", "def f() -> int: pass\nf()", "def f() -> int: return 1\nf()"),
        (
            "annotation-converts",
            "def f(x: int):\n  x, y = 'ab'\n  x\nf(1)",
            "def f(x: int): x\nx = 'a'\nx",
        ),
        ("pow-modulus", f"pow(2, 2, {2**63 - 1})", f"pow({2**63 - 1}, 2, 7)"),
        ("absent-codec", "'a'.encode('CP1252')", "'a'.encode('Latin_1')"),
        ("patched-class", "class A: pass\nA.p = 1", "class A:\n  p = 0\nA.p = 1"),
        (
            "patched-class",
            "class A: pass\nsetattr(A, 'p', 1)",
            "class A: pass\nsetattr(A(), 'p', 1)",
        ),
        ("undeclared-method", "try: [].upper()\nexcept Exception: pass", "'a'.upper()"),
        ("undeclared-method", "if 0: ''[0].roll()", "import math\nif 0: math.cbrt(1)"),
        ("mutable-tuple", "try: ().extend(())\nexcept Exception: pass", "x = ()\nx += (1,)"),
        ("set-order", "x, y = {2, 1}", "x, y = [2, 1]"),
        ("set-order", "max({2, 1}, key=bool)", "max({2, 1})"),
    ],
)
def test_a_documented_limit_is_known_only_where_it_holds(oracle, name, limited, free):
    cause = catalogue.entries()[name].cause
    found = [bool(cause.matching(sites_of(oracle.observe(each)))) for each in (limited, free)]
    assert found == [True, False]


@pytest.mark.parametrize(
    ("source", "is_needed"),
    [
        ("x = [1]\ny = (i for i in x)\nx.append(2)\nprint(list(y))", True),
        ("print(any(1 // i for i in [1, 0]))", True),
        ("x = (i for i in [1] if print(i))", True),
        ("x = (i for i in [1, 2])\nprint(next(x), sum(i for i in (j for j in x)))", False),
    ],
)
def test_a_generator_expression_is_blamed_only_if_eagerness_would_show(oracle, source, is_needed):
    assert needs_laziness(oracle, oracle.observe(source)) == is_needed


@pytest.mark.parametrize(
    ("kind", "message", "blamed"),
    [
        ("reject", "*unpacking into A.create is not supported", ["declared-limit"]),
        ("crash", "ValueError: that format is not implemented", ["declared-limit"]),
        ("crash", "TypeError: object does not support item assignment", []),
    ],
)
def test_what_pxx_itself_calls_unsupported_is_no_finding(oracle, kind, message, blamed):
    causes = [each.cause for each in catalogue.entries().values()]
    found = explanations(
        causes, oracle.observe("print(1)"), Divergence(kind, message), is_minimal=False
    )
    assert [each.id for each in found] == blamed


def test_no_catalogue_trigger_matches_many_ordinary_programs(oracle):
    programs = [
        sites_of(oracle.observe(generate(Recipe(seed)).source(trace=True))) for seed in range(150)
    ]
    for entry in catalogue.entries().values():
        for trigger in map(parse_trigger, entry.cause.triggers):
            assert sum(map(trigger.matches, programs)) <= 5, (entry.id, trigger)


@pytest.mark.parametrize(
    ("fault", "left", "right"),
    [("remainder_sign", "-7 % 3", "7 % -3"), ("untyped_operand", "[7][0] ^ 2", "7 ^ [2][0]")],
)
def test_a_cause_in_either_operand_is_one_finding(user, fault, left, right):
    check = "check", "--pack", 200, "--json"
    [first] = user.plant(fault)(*check, user.write("left.py", f"print({left})")).json
    [second] = user(*check, user.write("right.py", f"print({right})")).json
    assert (second["verdict"], second["id"]) == ("known", first["id"])
    assert "with one" in user.findings()[0]["title"]


def test_a_crash_that_prints_nothing_still_gets_its_route(user):
    user.plant("crash_on_element")("check", user.write("a.py", "reversed([[1]][0])"), "--pack", 200)
    assert "a.route" in user.findings()[0]["trigger"]


def test_one_cause_in_three_settings_is_one_finding(user):
    causes = ["-7 // 2", "-7 % 3", '"aB".swapcase()']
    files = [
        user.write(f"{cause}-{at}.py", setting.format(text))
        for cause, text in enumerate(causes)
        for at, setting in enumerate(SETTINGS)
    ]
    done = user.plant("truncating_division", "remainder_sign", "crash")(
        "check", *files, "--pack", 200, "--json"
    )
    ids = [each["id"] for each in done.json]
    assert done.code == 1
    assert [len(set(ids[at : at + 3])) for at in (0, 3, 6)] == [1, 1, 1]
    assert sorted(each["verdict"] for each in done.json) == ["known"] * 6 + ["new"] * 3
    assert [each["hits"] for each in user.findings()] == [3, 3, 3]


def test_the_list_that_ends_a_check_counts_every_file_that_hit(user):
    files = [user.write(f"{each}.py", f"print(-{each} // 2)\n") for each in (7, 9)]
    done = user.plant("truncating_division")("check", *files, "--pack", 200)
    [finding] = user.findings()
    assert finding["hits"] == 2
    assert done.out.endswith(user("list").out)


def test_a_second_bug_behind_a_known_one_is_filed(user):
    user.plant("truncating_division", "remainder_sign")
    first = user("check", user.write("one.py", "print(-7 // 2)\n"), "--json").json[0]
    both = user("check", user.write("both.py", "print(-9 // 2)\nprint(-7 % 3)\n"), "--json")
    assert (both.json[0]["verdict"], both.json[0]["id"], both.code) == ("known", first["id"], 1)
    assert sorted("%" in each["repro"] for each in user.findings()) == [False, True]


def test_two_causes_behind_one_diagnostic_are_two_findings(user):
    from test_packs import picky

    picky(
        user.folder,
        "'.title(' in text or 'assert' in text",
        "'pascal26:1: error: Nil Python: expected newline after statement'",
    ).close()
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
    from test_packs import picky

    refusal = "'pascal26:1: error: undefined variable'"
    picky(user.folder, "'= map' in text or '= zip' in text", refusal).close()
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
    user.plant("crash_on_any_method")("check", source, "--pack", 200)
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
