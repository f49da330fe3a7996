"""The catalogue knows its own entries, and hides no other bug."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nilpy_fuzz.execution.outcome import Divergence, Outcome, Trial
from nilpy_fuzz.explain.causes import cause_of_entry
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.source.edits import value_nodes
from nilpy_fuzz.source.files import digest
from nilpy_fuzz.source.program import apply
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.targets.pxx import catalogue
from nilpy_fuzz.targets.pxx.symptoms import SYMPTOMS
from nilpy_smith import Recipe, generate

pytestmark = pytest.mark.usefixtures("hurried")

ENTRIES = [*catalogue.entries().values()]
DIFFERENCES = ("sets_in_order", "eager_generators", "annotations_convert")
each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda each: each.id)


@pytest.fixture(scope="module")
def known(sound):
    """On a build where every entry's own program diverges."""
    tried = {
        digest(each.program): Divergence(each.note.kind, f"{each.id} went wrong")
        for each in ENTRIES
    }
    return KnownCauses(sound, [*map(cause_of_entry, ENTRIES)], tried)


def with_a_call_planted(oracle, entry):
    """The entry's program, with a needless `swapcase()` at each place in turn that can hold one."""
    subject = oracle.observe(entry.program)
    for node in reversed(value_nodes(subject.program)):
        if subject.seen(node) and not isinstance(node, ast.GeneratorExp):
            text = f'["a".swapcase(), {subject.program.text(node)}][1]'
            planted = oracle.edit(
                subject, apply(subject.source, [subject.program.replace(node, text)])
            )
            if planted and any(
                "type" in each.facts for each in sites_of(planted).by_op[".swapcase()"]
            ):
                yield planted
    yield oracle.observe(f'{entry.program}print("a".swapcase())\n')


@each_entry
def test_each_entry_cites_its_source_has_a_symptom_and_matches_its_program(oracle, entry):
    note = entry.note
    assert (bool(note.ticket), bool(note.source)) == (
        entry.standing == "known",
        entry.standing != "known",
    )
    assert note.symptom in {*SYMPTOMS, "any"} or (note.kind != "wrong-output" and not note.symptom)
    assert not note.triggers or cause_of_entry(entry).matching(
        sites_of(oracle.observe(entry.program))
    )


@pytest.mark.parametrize(("said", "is_known"), [("unknown base {}", True), ("no base {}", False)])
def test_an_entrys_message_is_known_whatever_the_programs_names(sound, oracle, said, is_known):
    entry = catalogue.entries()["base-through-alias"]
    tried = {digest(entry.program): Divergence("reject", "unknown base Parent")}
    subject = oracle.observe("class A:\n    pass\nx = A\nclass B(x):\n    pass\n")
    known = KnownCauses(sound, [cause_of_entry(entry)], tried)
    assert (
        bool(known.on_minimal(Trial(subject, Outcome("reject", "", said.format("x"))))) == is_known
    )


@pytest.mark.parametrize(
    ("got", "is_shown"), [("7.499399432609233e-17", True), ("7.499399432609231e-07", False)]
)
def test_a_number_with_an_exponent_is_one_value(oracle, got, is_shown):
    trial = Trial(oracle.observe("print(7.499399432609231e-17)\n"), Outcome("success", f"{got}\n"))
    assert SYMPTOMS["last-digits"].is_shown(oracle, trial) == is_shown


@each_entry
@settings(max_examples=4, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_no_fault_that_is_planted_inside_a_known_construct_is_hidden(known, oracle, entry, data):
    """Even where shrinking could take nothing away, so that the construct is still there."""
    places = with_a_call_planted(oracle, entry)
    for _ in range(data.draw(st.integers(0, 3)) + 1):
        subject = next(places, None) or oracle.observe(f'{entry.program}print("a".swapcase())\n')
    lines = subject.expected.splitlines(keepends=True) or ["\n"]
    at = data.draw(st.integers(0, len(lines) - 1))
    before, after = "".join(lines[:at]), "".join(lines[at + 1 :])
    flipped = lines[at].replace("True", "False") if "True" in lines[at] else "True\n"
    for outcome in (
        Outcome("success", f"{before}140000000000000\n{after}"),
        Outcome("success", before + flipped + after),
        Outcome("success", f"{subject.expected}more\n"),
        Outcome("crash", before, "Segmentation fault"),
        Outcome("crash", before, "TypeError: planted"),
        Outcome("hang", before),
        Outcome("compiler-crash", message="Segmentation fault"),
    ):
        assert known.on_minimal(Trial(subject, outcome)) is None, outcome


@pytest.mark.parametrize("step", [16, pytest.param(1, marks=pytest.mark.soak)])
def test_check_finds_a_crash_planted_inside_each_known_construct(user, oracle, step):
    programs = (next(with_a_call_planted(oracle, entry)).source for entry in ENTRIES[::step])
    files = [user.write(f"p{at}.py", source) for at, source in enumerate(programs)]
    rows = user.plant("crash", *DIFFERENCES)("check", *files, "--json").json
    assert {each["verdict"] for each in rows} == {"new"}
    assert all("swapcase" in each["repro"] for each in user.findings())


def test_a_difference_is_told_by_experiment_and_a_bug_within_it_is_still_new(user):
    sources = {
        "set-order": "print({30, 1, 20, 7, 5, 3})",
        "eager-generator-expression": "x = [1]\ny = (i for i in x)\nx.append(2)\nprint(list(y))",
        "annotation-converts": 'def f(side: float):\n    print(str(side) + "m")\nf(3)',
        "own-path": "import sys\nprint(sys.argv[0], len(__file__))",
        "two at once": "x: float = 2\nprint({3, 1}, x)",
        "in a set": "print({3, -7 // 2, 1})",
        "through a set": "s = {3, -7 // 2, 1}\nprint(s)",
        "in a generator": "def f():\n    return -7 // 2\nprint(list(f() for i in range(2)))",
        "beside an annotation": "def f(n: float):\n    print(n, -7 // 2)\nf(3)",
        "beside its path": 'print(__file__.endswith("py"), -7 // 2)',
        "an address": "print({1, 2} | {3})",
        "own words": 'if -7 // 2 != -4:\n    raise ValueError("with a tuple key is not supported")',
    }
    files = [user.write(f"{name}.py", source) for name, source in sources.items()]
    rows = user.plant(*DIFFERENCES, "truncating_division", "set_as_address")(
        "check", *files, "--json"
    ).json
    assert [each["id"] for each in rows[:4]] == [*sources][:4]
    assert [each["verdict"] for each in rows] == [
        "intended",
        "known",
        *["intended"] * 3,
        *["new"] * 7,
    ]
    assert all("//" in each["repro"] or "|" in each["repro"] for each in user.findings())


@pytest.mark.parametrize(
    ("source", "kind", "is_pxx_speaking"),
    [
        ("print(1)", "reject", True),
        ("print(1)", "crash", True),
        ('if 0: raise ValueError("a " + "b")', "crash", False),
        ('print("with a tuple key is not supported")', "crash", False),
    ],
)
def test_only_pxx_can_declare_a_limit(known, oracle, source, kind, is_pxx_speaking):
    outcome = Outcome(kind, message="ValueError: sorting with a tuple key is not supported")
    cause = known.on_minimal(Trial(oracle.observe(source), outcome))
    assert (cause and cause.id) == ("declared-limit" if is_pxx_speaking else None)


def test_a_refusal_is_known_only_in_the_entrys_own_words(known, oracle):
    subject = oracle.observe(catalogue.entries()["slice-builtin"].program)
    messages = "slice-builtin went wrong", "something else"
    found = [known.on_minimal(Trial(subject, Outcome("reject", message=each))) for each in messages]
    assert [each and each.id for each in found] == ["slice-builtin", None]


def test_no_trigger_matches_many_ordinary_programs(oracle):
    sources = (generate(Recipe(seed)).source(trace=True) for seed in range(150))
    programs = [sites_of(oracle.observe(each)) for each in sources]
    for entry in ENTRIES:
        for trigger in map(parse_trigger, entry.triggers):
            assert sum(map(trigger.matches, programs)) <= 5, (entry.id, trigger)


@pytest.mark.parametrize(
    ("item", "message", "is_explained"),
    [
        ("[][1]", "Segmentation fault", True),
        ("[][1]", "TypeError: no", False),
        ("[1][0]", "Segmentation fault", False),
    ],
)
def test_a_fault_in_code_that_only_an_eager_generator_runs(oracle, item, message, is_explained):
    subject = oracle.observe(f"x = ({item} for i in [1])\n")
    trial = Trial(subject, Outcome("crash", message=message))
    assert SYMPTOMS["eager"].is_shown(oracle, trial) == is_explained
