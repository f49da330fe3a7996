"""One cause that shows in several ways is one finding."""

from dataclasses import replace

import pytest
from test_ledger import CRASH, DIVISION, FORMAT_1

from nilpy_fuzz.ledger.filing import kin_of
from nilpy_fuzz.ledger.finding import read_finding
from nilpy_fuzz.ledger.kinship.clues import clues
from nilpy_fuzz.ledger.kinship.rules import _fail_alike, _says_the_same, accounts_for
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.source.sites.operators import ARITHMETIC

NO_NUMBER = "TypeError: expected a number, got object"
UNPACKING = "try:\n    x, y = {}\nexcept ValueError:\n    print(1)\n"
CATCHING = "try:\n    print({})\nexcept {}:\n    print(1)\n"


@pytest.mark.parametrize(
    ("fault", "first", "second", "title"),
    [
        (
            "spreads_only_lists",
            "print([*map(int, [1])])",
            "print([*zip([1], [2])])",
            "A list made from any iterator with `*`",
        ),
        (
            "unpacks_any_length",
            UNPACKING.format([]),
            UNPACKING.format([1, 2, 3]),
            "Unpacking a list of the wrong length",
        ),
        (
            "catches_no_subclass",
            CATCHING.format("()[2]", "LookupError"),
            CATCHING.format("1.0 / 0", "ArithmeticError"),
            "`except LookupError`",
        ),
        (
            "loops_over_a_copy",
            "x = [1]\nfor i in x:\n    if len(x) < 3:\n        x.append(1)\nprint(x)\n",
            "x = [1, 2]\nfor i in x:\n    x.pop()\nprint(x)\n",
            "`for` over list that its body changes",
        ),
    ],
    ids=["iterators", "unpacking", "exceptions", "loop"],
)
def test_a_cause_is_known_again_under_another_symptom(user, fault, first, second, title):
    check = "check", "--json"
    [filed] = user.plant(fault)(*check, user.write("first.py", first)).json
    [again] = user(*check, user.write("second.py", second)).json
    assert (filed["verdict"], again["verdict"], again["id"]) == ("new", "known", filed["id"])
    assert user.findings()[0]["title"].startswith(title)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_one"),
    [
        ("op=.pop() a.parens=yes a=list", "op=field a.parens=yes a=object", True),
        ("op=.pop() a.parens=yes a=list", "op=field a.route=element a=object", False),
        ("op=type() a.op=& ; op=&", "op=type() a.op=or ; op=or", True),
        ("op=type() a.op=or ; op=or", "op=len() a.op=+ ; op=+", False),
    ],
)
def test_refusals_are_one_cause_if_they_share_a_spelling_or_what_takes_the_expression(
    oracle, ours, theirs, is_one
):
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    refusal = replace(stored, kind="reject", message="unexpected token")
    one, other = (replace(refusal, trigger=each) for each in (ours, theirs))
    assert accounts_for(one, other, oracle) == is_one
    assert not accounts_for(one, replace(other, message="expected expression"), oracle)


def test_a_fault_in_returning_an_operation_does_not_take_in_its_other_faults(oracle):
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    returned = replace(stored, trigger="op=// a.route!=element ; op=def ; op=return a.op=//")
    other = replace(stored, repro="def f():\n    return -7 // 2\nprint(f())\n")
    assert [accounts_for(returned, each, oracle) for each in (stored, other)] == [False, True]


@pytest.mark.parametrize(
    ("ours", "theirs", "is_one"),
    [
        (
            "op=slice a=bytes ; op=def scope!=module",
            "op=len() a=bytes ; op=def scope!=module",
            True,
        ),
        ("op=slice a=bytes ; op=def scope!=module", "op=len() a=str ; op=def scope!=module", False),
        (
            "op=slice a.route=parameter ; op=def scope!=module",
            "op=len() a.route=parameter ; op=def scope!=module",
            True,
        ),
        ("op=slice a=bytes ; op=def", "op=len() a=bytes ; op=def", False),
        (
            "op=.upper a=str ; op=call a=builtin-method",
            "op=.split a=str ; op=call a=builtin-method",
            True,
        ),
    ],
)
def test_operations_that_fail_on_one_operand_in_one_setting_are_one_cause(
    oracle, ours, theirs, is_one
):
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    findings = (replace(stored, trigger=each) for each in (ours, theirs))
    assert accounts_for(*findings, oracle) == is_one


@pytest.mark.parametrize(
    ("trigger", "message", "is_merged"),
    [
        ("op=invert a=int a.op=field", "Segmentation fault", True),
        ("op=invert a=float a.op=field", "Segmentation fault", False),
        ("op=neg a=int a.op=field", "Segmentation fault", False),
        ("op=invert a=int a.op=field", "TypeError: no", False),
    ],
)
def test_like_crashes_of_one_operation_on_one_type_are_one_cause(trigger, message, is_merged):
    first = replace(
        Ledger(FORMAT_1, "pxx").find(CRASH).finding, trigger="op=invert a=bool,int a.route=element"
    )
    assert _fail_alike(first, replace(first, trigger=trigger, message=message)) == is_merged


def test_one_message_about_other_types_is_another_cause():
    message = "TypeError: expected a number, got object"
    sets, same, other = (
        replace(Ledger(FORMAT_1, "pxx").find(CRASH).finding, message=message, trigger=trigger)
        for trigger in ("op=-,* a=set", "op=- a=set b=set", "op=* a=bytes")
    )
    assert (_says_the_same(sets, same), _says_the_same(sets, other)) == (True, False)


@pytest.mark.parametrize(
    ("kind", "message", "ours", "theirs", "is_one"),
    [
        ("crash", "", "op=.upper() a.route=fresh-field", "op=index a.route=fresh-field", True),
        (
            "crash",
            "",
            "op=.upper() a.route=fresh-field",
            "op=index a.route=field,fresh-field",
            False,
        ),
        ("crash", "", "op=.upper() a.route=fresh-field", "op=return a.route=fresh-field", False),
        ("reject", "undefined variable (abs)", "op=- ; op=abs()", "op=< ; op=abs()", True),
        ("reject", "undefined variable (x)", "op=- ; op=abs()", "op=< ; op=abs()", False),
        (
            "wrong-output",
            "",
            "op=lambda a=list a.route=call",
            "op=+ a=list ; op=lambda a=list",
            True,
        ),
        (
            "wrong-output",
            "",
            "op=lambda a=list a.route=call",
            "op=+ a=int ; op=lambda a=int",
            False,
        ),
        ("crash", "", "op=-,| a=set b=set", "op=^ a=set b=set", True),
        ("crash", "", "op=- a=set b=set", "op=^ a=set b=set", False),
        ("crash", "", "op=-,| a=set b=set", "op=^ a=dict b=dict", False),
        ("crash", "", "op=hex() ; op=def name=__index__", "op=def name=__index__ ; op=index", True),
        ("crash", "", "op=hex() ; op=def name=__init__", "op=def name=__init__ ; op=index", False),
        ("crash", "", "op=.extend() a=list b=range", "op=list a=map star=yes", True),
        ("crash", "", "op=+= a=list b=list", "op=list a=map star=yes", False),
        ("reject", "", "op=type() a.op=and,or ; op=and,or", "op=divmod() a.op=or ; op=or", True),
        ("reject", "", "op=type() a.op=or ; op=or", "op=abs() a.op=is ; op=is", True),
        (
            "crash",
            "",
            "op=assign rebinds=variable ; op=global",
            "op=global ; op=assign rebinds=variable a=dict",
            True,
        ),
        (
            "crash",
            "",
            "op=assign rebinds=variable ; op=global",
            "op=nonlocal ; op=assign rebinds=variable",
            False,
        ),
        ("crash", NO_NUMBER, "op=*,** ; op=class", "op=* a=bytes", False),
    ],
)
def test_two_findings_are_one_only_on_evidence(oracle, kind, message, ours, theirs, is_one):
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    findings = (
        replace(stored, kind=kind, message=message, trigger=each) for each in (ours, theirs)
    )
    assert accounts_for(*findings, oracle) == is_one


EVERY_OPERATOR = ",".join(sorted(ARITHMETIC))
TWICE = {"expected": "1\n", "actual": "1\n1\n"}
COMPLAINS = {"actual": "cannot compare these\n"}
GIVES_UP = {"kind": "crash", "message": "Runtime error 219"}
NOT_NONE = {"expected": "None\n", "actual": "0\n"}


@pytest.mark.parametrize(
    ("evidence", "ours", "same", "other"),
    [
        (TWICE, "op=.items() a.op=call", "op=for ; op=.items() a.op=call", "op=len() a.op=call"),
        (COMPLAINS, "op=<,== a=int", "op=!=,== chained=yes", "op=+ a=int"),
        (GIVES_UP, "op=!=,== a=int", "op=!=,== a=float", "op=+ a=int"),
        (NOT_NONE, "op=def ends=pass", "op=def ; op=if", "op=def ; op=return"),
        (
            {"repro": "def f(): 1\nx, y = f, 1"},
            "op=callable() a=function",
            "op=call a=function",
            "op=assign rebinds=variable",
        ),
        (
            {},
            "op=return a.route=closure",
            "op=return a.route=global ; op=def scope!=module",
            "op=return a.route=global ; op=def",
        ),
        (
            {},
            "op=assign a=int shadows=variable ; op=return",
            "op=assign a=str shadows=variable ; op=return",
            "op=assign a=int shadows=def ; op=return",
        ),
        ({"repro": "é"}, "op=f-string-field spec=.9", "op=.format() a=str", "op=.upper() a=str"),
        (
            {"repro": "class A: pass\nA().p.split()"},
            "op=.split() a.route!=field,literal",
            "op=index a.route=fresh-field",
            "op=.split() a.route!=field,fresh-field",
        ),
        (
            {},
            "op=- a.route!=local a=set b=set",
            "op=& a=set b=set either.route!=literal,local",
            "op=| a=set b=set either.route!=element",
        ),
        ({}, "op=list a=map star=yes", "op=call b=zip star=yes", "op=call b=list star=yes"),
        ({}, "op=map() b=set", "op=> a=int ; op=filter(),map() b=set", "op=map() b=list"),
        ({"repro": 'b"a"'}, "op=map() b=bytes", "op=list() ; op=zip()", "op=list() a=bytes"),
        ({}, "op=% a=float b.value=zero", "op=%= a=float b.value=zero", "op=% a=int b.value=zero"),
        (
            {"repro": "z = y"},
            "op=def name=__sub__",
            "op=def name=__setitem__",
            "op=def name=__init__",
        ),
        (
            {},
            "op=field a=class ; op=return a.op=field",
            "op=invert a.op=field ; op=field a=class ; op=return a.op=invert",
            "op=field a=object ; op=return a.op=field",
        ),
        (
            {},
            f"op={EVERY_OPERATOR} a=bool b=bool ; op=return a.op=+",
            f"op={EVERY_OPERATOR} a=bool ; op=return a.op=//",
            f"op={EVERY_OPERATOR} a=float ; op=return a.op=//",
        ),
        (
            {},
            "op=or a.route=fresh-field ; op=return a.op=or",
            "op=return a.route=fresh-field",
            "op=or a=tuple ; op=return a.op=or",
        ),
        (
            {},
            "op=return a.route=field ; op=class bases=2 ; op=field",
            "op=return a=list ; op=class bases=2 ; op=field",
            "op=return a=list ; op=class bases=1 ; op=field",
        ),
        (
            {},
            "op=assign rebinds=variable ; op=return a.route=closure",
            "op=assign rebinds=variable ; op=def scope!=module",
            "op=assign rebinds=variable ; op=def",
        ),
        ({}, "op=.upper a=str", "op=for ; op=.split,.strip a=str", "op=.upper() a=str"),
        (
            {"repro": "@property\ndef m(): 1\n" * 2},
            "op=def decorator=property ; op=class bases=1",
            "op=return a.route=property ; op=class bases=1",
            "op=return a.route=property ; op=class",
        ),
        (
            {"kind": "crash", "message": "TypeError: got int"},
            "op=slice a=bytes ; op=def scope!=module",
            "op=.issubset() a=set ; op=def scope!=module",
            "op=.issubset() a=set ; op=def",
        ),
        (
            {},
            "op=assign rebinds=variable ; op=if scope!=def",
            "op=assign rebinds=variable was=list ; op=for scope!=def",
            "op=assign rebinds=variable ; op=if",
        ),
        (
            {},
            "op=assign a=float rebinds=parameter ; op=if ; op=return",
            "op=def scope!=module ; op=assign rebinds=parameter ; op=if ; op=return",
            "op=assign a=float rebinds=variable ; op=if ; op=return",
        ),
        ({"message": "division by zero"}, "op=// a=int", "op=% a!=float", "op=/ a=int"),
        ({"expected": "-0.0\n", "actual": "0.0\n"}, "op=%=", "op=divmod()", "op=neg"),
        (
            {},
            "op=builtin name=max ; op=call a=builtin",
            "op=builtin name=sorted ; op=call a=builtin",
            "op=name name=odd ; op=builtin name=sum ; op=call a=builtin",
        ),
        (
            {},
            "op=assign a.route=typed-parameter a=list target=field",
            "op=assign a.route=typed-parameter a=tuple target=field",
            "op=assign a.route=parameter a=list target=field",
        ),
        (
            {},
            "op=for scope!=def ; op=assign a.value=big",
            "op=if scope!=def ; op=assign a.value=big",
            "op=if ; op=assign a.value=big",
        ),
        (
            {"actual": "\n"},
            "op=call a=function ; op=def scope!=module",
            "op=list() ; op=def scope!=module",
            "op=return a.route=closure ; op=def scope!=module",
        ),
        ({}, "op=if-else b=function,no", "op=if-else b=builtin", "op=if-else b=float"),
        ({}, "op=is a=bool b=none", "op=is,is-not a=int b=none", "op=is a=builtin-type b=none"),
        ({}, "op=name name=create", "op=max() ; op=name name=create", "op=name name=result"),
        (
            {},
            "op=or a=float ; op=return a.op=or",
            "op=and,or a=tuple ; op=return a.op=and,or",
            "op=* a=tuple ; op=return a.op=*",
        ),
        (
            {},
            "op=return a=str a.route=closure",
            "op=iter() ; op=return a.route=closure",
            "op=assign rebinds=variable ; op=return a.route=closure",
        ),
        (
            {},
            "op=assign rebinds=variable ; op=return a.route=closure",
            "op=assign rebinds=variable ; op=nonlocal",
            "op=assign rebinds=variable ; op=global",
        ),
        (
            {},
            "op=lambda ; op=field ; op=class",
            "op=str() ; op=lambda ; op=field a=class ; op=class",
            "op=lambda ; op=field ; op=class ; op=field-store",
        ),
        (
            {"kind": "crash", "message": "TypeError: no length"},
            "op=min() a=map keywords=default",
            "op=max(),min() a=object keywords=default",
            "op=min() a=map keywords=key",
        ),
    ],
)
def test_a_clue_joins_one_cause_and_keeps_out_its_neighbour(evidence, ours, same, other):
    stored = replace(read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json"), **evidence)
    first, *rest = (clues(replace(stored, trigger=each)) for each in (ours, same, other))
    assert [bool(first & each) for each in rest] == [True, False]


@pytest.mark.parametrize(
    ("setting", "is_one"),
    [("class A:\n  p = 1\ndef f():\n  return A.p {}\nf()\n", True), ("print(2 {})\n", False)],
)
def test_long_repros_that_differ_only_in_values_and_arithmetic_are_one_cause(setting, is_one):
    stored = replace(read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json"), trigger="op=def")
    first, *rest = (
        clues(replace(stored, repro=setting.format(each))) for each in ("+ 1", "* -0.5", "< 1")
    )
    assert [bool(first & each) for each in rest] == [is_one, False]


def test_a_reserved_name_is_one_cause_whether_it_is_refused_or_misread():
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    misread = replace(stored, trigger="op=name name=create")
    assert clues(misread) & clues(replace(misread, kind="reject", message="unexpected token"))


@pytest.mark.parametrize(("expected", "is_one"), [("-3\n", True), ("False\n", False)])
def test_the_same_wrong_output_is_evidence_unless_a_truth_value_was_due(expected, is_one):
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    stored = replace(stored, expected=expected, actual="True\n")
    assert _fail_alike(stored, stored) == is_one


def test_a_repro_that_needs_two_bugs_does_not_make_them_one(oracle):
    records = Ledger(FORMAT_1, "pxx").read()
    stored = records[DIVISION].finding
    both = replace(
        stored,
        trigger="op=.swapcase() a=str ; op=// a=int a.value=negative",
        repro='print(-7 // 2, "a".swapcase())\n',
    )
    assert all(accounts_for(each.finding, both, oracle) for each in records.values())
    assert len(kin_of(both, records, oracle)) == 1


def test_generators_that_a_container_holds_are_one_cause():
    stored = replace(read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json"), trigger="op=yield")
    first, *rest = (
        clues(replace(stored, repro=f"def f():\n  yield 1\n{each}\n"))
        for each in ("next([f()][0])", "x, y = f(), 1", "next(f())")
    )
    assert [bool(first & each) for each in rest] == [True, False]


@pytest.mark.parametrize(("spared", "is_one"), [("list", True), ("str", False)])
def test_like_crashes_that_spare_the_same_types_are_one_cause(spared, is_one):
    first = replace(
        Ledger(FORMAT_1, "pxx").find(CRASH).finding, trigger="op=isinstance() a!=list b=class"
    )
    assert (
        _fail_alike(first, replace(first, trigger=f"op=isinstance() a!={spared} b=tuple")) == is_one
    )


def test_values_taken_for_an_int_are_one_cause_if_the_repros_need_a_nested_def():
    stored = replace(read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json"), trigger="op=def")
    nested = "def f():\n  def g(x): pass\n"
    crash = clues(replace(stored, repro=nested, kind="crash", message="TypeError: got int"))
    named = (clues(replace(stored, repro=each, actual="int\n")) for each in (nested, "def g(x): 1"))
    assert [bool(crash & each) for each in named] == [True, False]
