"""Titles and boundary tables, against compilers whose fault is a pattern in the text."""

import ast
import re

import pytest

from nilpy_fuzz.execution.outcome import Outcome, Trial, compare
from nilpy_fuzz.execution.ways import Way
from nilpy_fuzz.explain.table import Explanation, explain
from nilpy_fuzz.explain.title import title
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.explain.variations.classes import other_bases, other_members
from nilpy_fuzz.explain.variations.signatures import other_arguments, other_parameters
from nilpy_fuzz.source.program import apply
from nilpy_fuzz.source.sites.reader import sites_of

SEGFAULT = Outcome("crash", message="Segmentation fault")
DATACLASS = "from dataclasses import dataclass\n@dataclass\nclass A:\n    p: int\n"


class CrashingOn(Way):
    is_quick = True

    def __init__(self, compiler, pattern):
        super().__init__(compiler)
        self.pattern = re.compile(pattern, re.DOTALL)

    def trials(self, subjects):
        for each in subjects:
            is_hit = self.pattern.search(each.source)
            yield Trial(each, SEGFAULT if is_hit else Outcome("success", each.expected))


def explained(compiler, pattern, source):
    way = CrashingOn(compiler, pattern)
    minimal = way.trial(compiler.oracle.observe(source))
    explanation = explain(way, minimal)
    return explanation, title(explanation, minimal, minimal.divergence, "")


@pytest.mark.parametrize(
    ("fault", "source", "words", "first_row", "fact"),
    [
        (
            r"def m\((?!self)",
            "class A:\n    p = 1\n    def m(x):\n        return x.p\nprint(A().m())\n",
            "`A().m()` segfaults when the receiver of `m` is not named `self`",
            "receiver `x` of `m` renamed `self`",
            "receiver=renamed",
        ),
        (
            r"self\.p.*\n    p =",
            "class A:\n    def m(self):\n        return self.p\n    p = 1\nprint(A().m())\n",
            "`return self.p` segfaults when `p = 1` comes below its use",
            "`p = 1` moved above `def m(self)`",
            "forward=attribute",
        ),
        (
            r"@dataclass\nclass B\(A\)",
            DATACLASS + "@dataclass\nclass B(A):\n    q: float\nB(1, 1.0)\n",
            "`B(1, 1.0)` segfaults when dataclass `B` inherits from dataclass `A`",
            "`B` with no base, and its own copy of what it inherited",
            "inherits=dataclass",
        ),
        (
            r"x = .*def f\(x",
            "x = 1\ndef f(x):\n    return x\nprint(f(x))\n",
            "when parameter `x` shadows an outer variable",
            "parameter `x` of `f` renamed `w`",
            "hides=variable",
        ),
    ],
    ids=["receiver", "order", "dataclass", "parameter"],
)
def test_a_cause_in_names_order_or_bases_is_named(sound, fault, source, words, first_row, fact):
    explanation, text = explained(sound, fault, source)
    assert text.endswith(words)
    first = explanation.boundary[0]
    assert (first.change, first.result) == (first_row, "passes")
    assert fact in str(explanation.trigger.patterns[0])
    assert not explanation.trigger.matches(sites_of(sound.oracle.observe(first.program)))


def test_a_row_is_real_code_and_says_which_operand_changed(sound):
    explanation, text = explained(sound, r"\]\[0\]\)|\+ \[", "print(1 + [1][0])\n")
    assert text == "`1 + [1][0]` segfaults, though `1 + 1` works"
    rows = {row.change: row for row in explanation.boundary}
    assert len(rows) == len(explanation.boundary)
    assert rows["`1` (left operand) through a variable"].line == "w = 1; print(w + [1][0])"
    assert rows["`1 + [1][0]` -> `3 + [1][0]`"].program == "print(3 + [1][0])\n"
    assert all(ast.parse(row.line).body for row in explanation.boundary)


def test_no_row_passes_only_because_its_values_are_empty(sound):
    # `-` always fails, and `&` only if there is something in its operands.
    explanation, _ = explained(sound, r" - |, 4\} & ", "print(len(set() - set()))\n")
    results = {row.change: row.result for row in explanation.boundary}
    assert results["`-` -> `&`, with `{3, 4}` and `{4, 5}`"] == "fails"
    assert "`-` -> `&`" not in results
    assert results["`-` -> `|`"] == "passes"


@pytest.mark.parametrize(
    ("vary", "source", "varied"),
    [
        (other_parameters, "def f(*x): pass\nf(1)\n", "def f(x=None, w=None): pass"),
        (other_parameters, "def f(**x) -> (int): pass\nf()\n", "def f(x=None) -> (int): pass"),
        (other_parameters, "def f(*, x=1): pass\nf()\n", "def f(x=1): pass"),
        (other_parameters, "def f(x, /): pass\nf(1)\n", "def f(x): pass"),
        (other_arguments, "def f(x, y): pass\nf(y=1, x=2)\n", "f(2, 1)"),
        (other_arguments, "def f(x, y): pass\nf(y=1, x=2)\n", "f(x=2, y=1)"),
        (other_arguments, "def f(x, y=3): pass\nf(1)\n", "f(1, 3)"),
        (other_members, DATACLASS, "class A:\n    def __init__(self, p: int):\n        self.p = p"),
        (other_members, "class A:\n    p = 1\n", "def __init__(self):\n        self.p = 1"),
        (
            other_members,
            "class A:\n    @property\n    def m(self): pass\nprint(A().m)\n",
            "class A:\n    def m(self): pass\nprint(A().m())",
        ),
        (
            other_members,
            "class A:\n    @staticmethod\n    def m(x): pass\nA.m(1)\n",
            "class A:\n    def m(self, x): pass\nA().m(1)",
        ),
        (other_bases, "class A: pass\nclass B: pass\nclass C(A, B):\n    pass\n", "class C(B, A):"),
    ],
)
def test_each_part_of_a_signature_or_a_class_is_varied(oracle, vary, source, varied):
    sources = [apply(source, each.edit) for each in vary(oracle.observe(source))]
    assert any(varied in each for each in sources), sources


def titled(oracle, source, trigger, outcome, other_run=None):
    if isinstance(outcome, str):
        outcome = Outcome("success", outcome)
    subject = oracle.observe(source)
    minimal = Trial(subject, Outcome("success", other_run) if other_run else outcome)
    explanation = Explanation(parse_trigger(trigger), (), ())
    return title(explanation, minimal, compare(subject.expected, outcome), outcome.stdout)


@pytest.mark.parametrize(
    ("source", "trigger", "outcome", "words"),
    [
        ("print(abs(True))", "op=abs() a=bool", "True\n", "`abs(True)` prints True, not 1"),
        (
            "import math\nx = -1\nprint(math.gcd(x, 2))",
            "op=.gcd()",
            "-1\n",
            "`x = -1; print(math.gcd(x, 2))` prints -1, not 1",
        ),
        (
            "def f(x):\n    print(x)\n    return x\ny = f(1) + f(2)",
            "op=+ a=int",
            "2\n1\n",
            "`y = f(1) + f(2)` prints its lines in the wrong order when `f(1)` returns an int",
        ),
        (
            "def f():\n    print(1)\n    return []\nif f():\n    pass",
            "op=if a.op=call a.route=call ; op=return a=list",
            "1\n1\n",
            "`if f(): pass` prints a line more than once when `f()` returns a list",
        ),
        (
            "def f():\n    return [].copy()\nprint(f())",
            "op=.copy() a=list ; op=def ; op=return a.op=.copy()",
            "140164907139248\n",
            "`return [].copy()` gives an address, not []",
        ),
        (
            "print([[]])",
            "op=print()",
            "[140164907139248]\n",
            "`[[]]` prints [ADDRESS], not [[]]",
        ),
        (
            "print(1 << 47)",
            "op=<<",
            "140737488355327\n",
            "`1 << 47` prints 140737488355327, not 140737488355328",
        ),
        (
            'print("abcdefgh" * 4)',
            "op=* a=str",
            "abcdefgh" * 3 + "abc\n",
            '`"abcdefgh" * 4` prints ...defghabc, not ...defghabcdefgh',
        ),
        (
            'class A:\n    def __format__(self, x):\n        return "a"\nprint(f"{A()}")',
            "op=f-string-field a=object ; op=def name=__format__",
            "<__main__.A object at 0x7f3a5c001040>\n",
            '`f"{A()}"` prints the default repr, not "a", '
            'given `def __format__(self, x): return "a"`',
        ),
        (
            "create = -1\nprint(abs(create))",
            "op=abs() a=int ; op=name name=create",
            "0\n",
            "`create = -1; print(abs(create))` prints 0, not 1, when a variable is named `create`",
        ),
        (
            "def f():\n    x = (1,)\n    def g():\n        return x\n    print(g())\nf()",
            "op=return a.route=closure a=tuple",
            SEGFAULT,
            "`return x` segfaults when `x` is a captured tuple",
        ),
        (
            "try:\n    print(()[2])\nexcept LookupError:\n    pass",
            "op=except catches=LookupError ; op=try",
            Outcome("crash", message="IndexError"),
            "`()[2]` under `except LookupError` crashes: IndexError",
        ),
        (
            "class A:\n    def m(self):\n        yield 1\nx = A().m\nprint(list(x()))",
            "op=list() ; op=yield",
            SEGFAULT,
            "`x = A().m; list(x())` segfaults, given that `m` is a generator",
        ),
        (
            "def f(x):\n    pass\nclass A:\n    p = f\ny = A()\nprint(y.p())",
            "op=method-call",
            SEGFAULT,
            "`y.p()` segfaults, given `p = f` in class `A`",
        ),
        (
            "def f(F):\n    print(F)\nf(1)",
            "op=name twin=yes",
            "None\n",
            "`print(F)` prints None, not 1, when `F` and `f` differ only in case",
        ),
        (
            "def f():\n    yield 1\nprint(next([f()][0]))",
            "op=next() a=ITERATOR",
            SEGFAULT,
            "`next([f()][0])` segfaults when `[f()][0]` is a generator",
        ),
        (
            "def f():\n    x = 1,\nf()",
            "op=tuple bare=yes",
            Outcome("reject", message="Nil Python: expected newline - try this", line=3),
            "`x = 1,` in a def is refused: expected newline",
        ),
    ],
)
def test_a_title_is_the_code_and_what_went_wrong(oracle, source, trigger, outcome, words):
    assert titled(oracle, source, trigger, outcome) == words


def test_a_value_that_varies_from_run_to_run_stays_out_of_the_title(oracle):
    titles = [titled(oracle, "print(-2)", "op=print()", "7\n", each) for each in ("7\n", "81\n")]
    assert titles == ["`-2` prints 7, not -2", "`-2` prints garbage, not -2"]
