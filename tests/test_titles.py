import pytest

from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.triage.sites import sites_of
from nilpy_fuzz.triage.title import title
from nilpy_fuzz.triage.trigger import parse_trigger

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
            "`dict()` on zip, with `if` on dict, prints a line more than once",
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
    ],
)
def test_a_title_names_the_construct_and_what_went_wrong(oracle, source, trigger, actual, words):
    repro = oracle.observe(source)
    divergence = compare(repro.expected, Outcome("success", stdout=actual))
    assert (
        title(parse_trigger(trigger), sites_of(repro), divergence, repro.expected, actual) == words
    )
