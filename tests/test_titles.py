import pytest

from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.explain.title import title
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.source.sites.reader import sites_of

LOUD = "def f(x):\n    print(x)\n    return x\n"


@pytest.mark.parametrize(
    ("source", "trigger", "actual", "words"),
    [
        (
            LOUD + "f(1) + f(2)",
            "op=+ a=int",
            "2\n1\n",
            "`+` on int prints its lines in the wrong order",
        ),
        (
            LOUD + "if dict(zip([], f([]))): pass",
            "op=dict() a=zip ; op=zip() b.op=call ; op=if a.op=dict() a.route=temporary a=dict",
            "[]\n[]\n",
            "`if` on the result of `dict()` on zip prints a line more than once",
        ),
        (
            "def f():\n    pass\nx, y = f, 1\nprint(x())",
            "op=def ends=pass ; op=assign a=tuple target=tuple",
            "0\n",
            "Unpacking a function from a tuple prints 0, not None",
        ),
        (
            "class A:\n    p = 1\nprint((lambda x: x)(A.p))",
            "op=call a=lambda b.op=field",
            "0\n",
            "A call of lambda given int from a field prints 0, not 1",
        ),
        (
            'print(f"{1.0:.3}")',
            "op=f-string-field a=float spec=.9",
            "1\n",
            "An f-string field of float with `:.3` prints 1, not 1.0",
        ),
        (
            "def f():\n    return [].copy()\nprint(f())",
            "op=.copy() a=list ; op=def ; op=return a.op=.copy()",
            "140164907139248\n",
            "Returning the result of `.copy()` on list prints an address, not []",
        ),
        (
            "print(1 << 47)",
            "op=<<",
            "140737488355327\n",
            "`<<` prints 140737488355327, not 140737488355328",
        ),
        (
            'print("abcdefgh" * 4)',
            "op=* a=str",
            "abcdefgh" * 3 + "abc\n",
            "`*` on str prints ...defghabc, not ...defghabcdefgh",
        ),
        (
            'print(int("1_0"))',
            "op=int() a=str a.value=underscore",
            "1\n",
            "`int()` on str that has an underscore prints 1, not 10",
        ),
        (
            "class A:\n    @staticmethod\n    def m(x=1):\n        return x\nprint(A.m())",
            "op=def decorator=staticmethod defaults=constant ; op=return a.route=parameter",
            "None\n",
            "A method with `@staticmethod` and a default prints None, not 1",
        ),
        (
            "create = -1\nprint(abs(create))",
            "op=abs() a=int ; op=name name=create",
            "0\n",
            "A variable named `create`, with `abs()` on int, prints 0, not 1",
        ),
        (
            "x = [1, 2]\ndel x[0], x[0]\nprint(x)",
            "op=del several=yes target=element",
            "[2]\n",
            "`del` of several targets prints [2], not []",
        ),
        (
            "class A: pass\nclass B: p = 1\nclass C(A, B): pass\nprint(C.p)",
            "op=class a=class bases=2",
            "0\n",
            "A class with several bases prints 0, not 1",
        ),
    ],
)
def test_a_title_names_the_construct_and_what_went_wrong(oracle, source, trigger, actual, words):
    repro = oracle.observe(source)
    divergence = compare(repro.expected, Outcome("success", stdout=actual))
    assert (
        title(parse_trigger(trigger), sites_of(repro), divergence, repro.expected, actual) == words
    )
