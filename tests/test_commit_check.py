"""`run --baseline`: what changed, what ran, and only what the candidate broke."""

import json
from types import SimpleNamespace

import pytest
from conftest import plant
from test_campaigns import SMALL, assert_accounted
from test_tracing import few_ordinary_programs, write_map  # noqa: F401
from test_warm import build

from nilpy_fuzz.campaign.commit.comparison import Round, compare_builds
from nilpy_fuzz.campaign.commit.relevance import Written, at_the_change, nearness
from nilpy_fuzz.campaign.suite.keeper import trace_each
from nilpy_fuzz.campaign.suite.stored import Member, StoredSuite
from nilpy_fuzz.execution.outcome import Divergence, Outcome
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.inside.changes import Change, Changes, changed_fingerprints, changes_between
from nilpy_fuzz.inside.code import code_of
from nilpy_fuzz.inside.tracer import tracer_of
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.queue import StoredQueue
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.workers.tasks import Context

WRONG = 'print("Zz".swapcase())\n'
BEFORE = """\
procedure Same; begin A; end;
procedure Outer;
  procedure Inner;
  begin
    B;
  end;
begin
  C('x y');
end;
function Twice(a: Integer): Integer;
begin
  D;
end;
function Twice(a: Char): Integer;
begin
  E;
end;
procedure Gone;
begin
end;
"""


def checkout(folder, *flags, source=None):
    (folder / "compiler/builtin").mkdir(parents=True)
    (folder / "lib").mkdir()
    executable = build(folder, flags=flags).replace(folder / "compiler/pascal26")
    write_map(executable)
    if source:
        (folder / "compiler/pyparser.inc").write_text(source)
    return executable


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("  C(", "  { a comment }\n  C  (", {}),
        ("'x y'", "'xy'", {"Outer": 2}),
        ("B;", "Z;", {"Outer": 2, "Inner": 3}),
        ("  E;", "  Z;", {"Twice": 14}),
        ("Gone", "Come", {"Come": 18, "Gone": 0}),
    ],
)
def test_the_source_says_which_procedures_changed(tmp_path, opened, old, new, changed):
    candidate = checkout(tmp_path / "new", source=BEFORE.replace(old, new))
    baseline = checkout(tmp_path / "old", source=BEFORE)
    found = changes_between(*(code_of(opened(each)) for each in (candidate, baseline)))
    assert {each.procedure: each.line for each in found.procedures.values()} == changed


@pytest.fixture
def builds(tmp_path, opened):
    """With no source. They differ in two procedures."""
    return opened(checkout(tmp_path / "new")), opened(checkout(tmp_path / "old", "-DSOUND"))


def test_without_source_the_code_says_it_and_without_a_map_nothing_can(builds, tmp_path, opened):
    found = changes_between(*map(code_of, builds))
    own = {key for key in found.procedures if key != "compiler:libc"}
    assert (own, found.is_whole) == ({"compiler:lower_swapcase", "compiler:refuse_it"}, True)
    (tmp_path / "old/compiler/pascal26.map").unlink()
    assert changes_between(*map(code_of, builds)) == Changes(is_whole=False)


def test_a_suite_from_another_build_knows_which_program_reaches_the_changed_blocks(builds):
    candidate, baseline = builds
    programs = {"plain": Files("print(1)\n"), "swap": Files('print("a".swapcase())\n')}
    traces = trace_each(
        Context(baseline, None, KnownCauses(baseline, [])), [*programs.values()], {}
    )
    members = {
        name: Member(files, frozenset(), trace.fingerprints)
        for (name, files), trace in zip(programs.items(), traces, strict=True)
    }
    changes = Changes({"compiler:lower_swapcase": Change("lower_swapcase")})
    prints = changed_fingerprints(*(tracer_of(each).machines[0] for each in builds), changes)
    found = at_the_change(SimpleNamespace(members=members), prints)
    assert [each.made_by for each in found] == ["suite/swap"]
    assert candidate.setup.build != baseline.setup.build


def test_programs_go_first_for_a_changed_procedure_and_then_for_a_word_of_the_change():
    plain = [Written(Origin(f"print({number})\n")) for number in range(5)]
    worded = Written(Origin("print(dict.fromkeys([1]))\n"))
    reaching = Written(Origin("print(7)\n" * 90), frozenset({"compiler:parse"}), is_in_suite=True)
    changes = Changes({"compiler:parse": Change("Parse")}, "if name = 'fromkeys' then { print }")
    assert [*nearness([*plain, worded, reaching], changes)][:2] == [reaching, worded]


def test_a_regression_is_filed_with_the_changed_procedure_first_and_the_rest_is_told(user):
    source = "procedure lower_swapcase;\nbegin\n{0}\nend;\nprocedure refuse_it;\nbegin\n{0}\nend;\n"
    checkout(user.folder / "new", source=source.format("A"))
    checkout(user.folder / "old", "-DSOUND", source=source.format("B"))
    suite = StoredSuite(user.folder / "ledger/pxx")
    suite.add("a", Member(Files(WRONG), frozenset({"compiler:lower_swapcase"})))
    run = "run", "--pxx", "new", "--baseline", "old", "--cases", 2
    done = user(*run, "--json")
    assert (done.code, done.json["new"]) == (1, 1)
    assert sorted(done.json["changed"]) == ["lower_swapcase", "refuse_it"]
    assert done.json["not_reached"] == ["refuse_it"]
    [finding] = user.findings()
    assert finding["suspects"][0]["procedure"] == "lower_swapcase"
    # It is in the ledger now, and still stops a push.
    again = user(*run)
    assert again.code == 1
    assert "1 regression:" in again.out and "never ran  refuse_it" in again.out
    assert [name for name, _ in suite.members()] == ["a"]


def compared(planted, source, candidate, baseline):
    ours, theirs = planted(*candidate), planted(*baseline)
    work = Round((Origin(source),), frozenset(), ({}, {}))
    return compare_builds(Context(ours, theirs, KnownCauses(ours, [])), work)


@pytest.mark.parametrize(
    "old_bug",
    ["print(-7 % 2)\n", 'print("a".swapcase())\n', "print(divmod(1, 1))\n"],
    ids=["wrong", "crash", "refused"],
)
def test_an_old_bug_in_a_program_hides_no_new_one(planted, old_bug):
    old = "remainder_sign", "crash", "unknown_names"
    result = compared(planted, f"{old_bug}print(-7 // 2)\n", (*old, "truncating_division"), old)
    assert [each.files.main for each in result.cases] == ["print(-7 // 2)\n"]
    assert (result.counts["both_wrong"], result.wrong_anew) == (1, [])


def test_what_is_fixed_and_what_is_wrong_in_a_new_way_are_shown_and_not_filed(planted):
    fixed = compared(planted, "print(-7 % 2)\n", (), ["remainder_sign"])
    assert [(each.statement, each.candidate) for each in fixed.fixed] == [
        ("print(-7 % 2)", "agrees")
    ]
    other = compared(
        planted, "print(-7 // 2 + -7 % 5)\n", ["truncating_division"], ["remainder_sign"]
    )
    assert (other.counts["wrong_in_a_new_way"], other.cases, other.fixed) == (1, [], [])
    same = compared(planted, "print(-7 % 2)\n", ["remainder_sign"], ["remainder_sign"])
    assert (same.counts["both_wrong"], same.wrong_anew) == (1, [])


def test_a_baseline_leaves_only_what_the_candidate_broke(user):
    control = plant(user.folder / "control", "remainder_sign", "wrap_at_32_bits")
    user.plant("truncating_division", "remainder_sign")
    run = ("run", "--cases", 240, "--seed", 1, "--jobs", 1, *SMALL, "--json", "--baseline")
    numbers = user(*run, control).json
    assert {"//" in each["repro"] for each in user.findings("--all")} == {True}
    assert numbers["both_wrong"] > 0 and numbers["fixed_by_candidate"] > 0
    assert_accounted(numbers)
    [log] = (json.loads(each.read_text()) for each in user.folder.glob("ledger/pxx/runs/*"))
    assert any("*" in each["program"] for each in log["commit"]["fixed"])
    same = user(*run, user.env["PXX"], "--cases", 60)
    assert (same.code, same.json["both_wrong"]) == (0, same.json["diverged"])
    assert same.json["recheck_compiles"] == same.json["probes_compiles"] == 0


def test_it_takes_up_its_own_queued_cases_and_leaves_the_others(user):
    control = plant(user.folder / "control")
    ours, theirs = (
        user.plant("crash")("doctor", "--json", *words).json["build"]
        for words in ((), ("--pxx", control))
    )
    stored = StoredQueue(user.folder / "ledger/pxx", ours)
    for text, baseline in (("a", theirs), ("b", "")):
        origin = Origin(f'print("{text}".swapcase())\n', failure=Divergence("crash"))
        outcome = Outcome("crash", "", "Segmentation fault")
        stored.save(Case(origin, origin.files, outcome, baseline=baseline))
    done = user("run", "--baseline", control, "--cases", 1, *SMALL, "--json")
    assert (done.code, done.json["resumed"], done.json["new"]) == (1, 1, 1)
    assert [each.baseline for each in stored.load()[0]] == [""]
