"""The suite: on the static C compiler, which has a procedure that only `swapcase` reaches."""

import subprocess
from types import SimpleNamespace

import pytest
from test_tracing import write_map
from test_warm import build

from nilpy_fuzz.campaign import scheduler
from nilpy_fuzz.campaign.fuzzing.mutation import mutate
from nilpy_fuzz.campaign.fuzzing.splicing import splice
from nilpy_fuzz.campaign.suite.candidates import Candidate, Candidates
from nilpy_fuzz.campaign.suite.cover import Cover
from nilpy_fuzz.campaign.suite.keeper import Suite
from nilpy_fuzz.campaign.suite.stored import Member, StoredSuite
from nilpy_fuzz.execution.ways import in_bulk
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.inside.tracer import reaching
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith.dice import Dice

PLAIN, SWAP = 'print("plain", 1)\n', 'print("a".swapcase())\n'
LONG_SWAP = f'print("a longer program", [1, 2, 3])\n{SWAP}'


@pytest.fixture
def compiler(tmp_path, opened, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    executable = build(tmp_path)
    write_map(executable)
    return opened(executable)


def opened_suite(compiler, folder):
    session = SimpleNamespace(setup=compiler.setup)
    return Suite(session, Ledger(folder / "ledger", "pxx"), is_on=True)


def run_batch(compiler, suite, *sources):
    """Offers these programs as a campaign does, and traces for as long as the suite asks."""
    subjects, reach = [*map(compiler.oracle.observe, sources)], Reach()
    with reaching(compiler, suite.cover.blocks, reach):
        trials = [*in_bulk(compiler, (), dict.fromkeys(subjects, 0))]
    suite.offer([Candidate(each.subject.files, 1, ()) for each in trials], reach)
    context = Context(compiler, None, KnownCauses(compiler, []))
    while job := suite.next_job():
        job.done(job.function(context, *job.arguments))
    suite.save()
    return trials


def sources(suite):
    return [each.files.main for each in suite.members.values()]


def test_a_program_that_reaches_more_is_kept_with_its_procedures(compiler, tmp_path):
    suite = opened_suite(compiler, tmp_path)
    run_batch(compiler, suite, PLAIN)
    assert sources(suite) == [PLAIN]
    trials = run_batch(compiler, suite, PLAIN, SWAP, SWAP.replace("a", "b", 1))
    assert trials[1].outcome.new_blocks > trials[2].outcome.new_blocks
    [listing] = [
        path.read_text().split()
        for path in tmp_path.glob("ledger/pxx/suite/*/procedures.txt")
        if path.with_name("main.npy").read_text() == SWAP
    ]
    assert "compiler:lower_swapcase" in listing
    again = opened_suite(compiler, tmp_path)
    assert again.members.keys() == suite.members.keys()
    assert again.cover.blocks == suite.cover.blocks


def test_a_suite_from_elsewhere_is_traced_again_and_what_now_fails_is_handed_over(
    compiler, tmp_path
):
    wrong, stored = 'print("Zz".swapcase())\n', StoredSuite(tmp_path / "ledger" / "pxx")
    for name, source in {"a": SWAP, "b": SWAP + "# The same.\n", "c": wrong}.items():
        stored.add(name, Member(Files(source), frozenset()))
    stored.write_blocks("another build", {"a": {"compiler:gone": 1}})
    suite = opened_suite(compiler, tmp_path)
    assert (len(suite.members), suite.cover.blocks) == (3, {})
    run_batch(compiler, suite, SWAP)
    assert "compiler:lower_swapcase" in suite.cover.blocks
    assert [each.source for each in suite.diverging] == [wrong]
    assert "c" in dict(stored.members())


def test_pruning_keeps_every_block():
    cover = Cover()
    for name, blocks in {"a": {"f": 0b011}, "b": {"f": 0b110}, "c": {"f": 0b111, "g": 1}}.items():
        cover.add(name, blocks)
    assert cover.common == {"f": 0b010}
    assert [cover.drop_if_redundant(name) for name in "cab"] == [False, True, True]
    assert (cover.count_new({"f": 0b1111, "h": 1}), cover.common) == (2, {"f": 0})


def test_tracing_goes_to_own_hits_then_to_unfamiliar_traits_and_stops_when_all_is_placed():
    cover = Cover()
    candidates = Candidates(cover)
    usual, odd, lucky, other = (
        Candidate(Files(""), hits, traits)
        for hits, traits in [(0, ("x",)), (0, ("y", "z")), (5, ("x",)), (0, ())]
    )
    candidates.add([usual, odd, lucky, other], {"f": 0b11})
    assert candidates.take(1) + candidates.take(1) == [lucky, odd]
    cover.add("odd", {"f": 0b11})
    assert candidates.take(5) == []


def test_a_splice_nests_one_program_in_the_other_and_feeds_it_a_value(oracle):
    host = oracle.observe('def f(n):\n    print("host", n + 1)\nf(2)\n')
    donor = oracle.observe('def f():\n    n1 = 40\n    print("donor", n1)\nf()\n')
    spliced = [splice(oracle, host, donor, Dice(str(seed))) for seed in range(6)]
    assert all("donor 40" in each.expected and "host" in each.expected for each in spliced)
    assert any("\n    n1 = 40" in each.source for each in spliced)
    assert any("host 3" not in each.expected for each in spliced)
    assert "donor" in mutate(oracle, host.files, 1, "nilpy", donor.files).source


def test_branches_that_both_changed_the_suite_merge(tmp_path):
    def git(*words):
        who = ["-c", "user.name=n", "-c", "user.email=n@example.invalid"]
        subprocess.run(["git", *who, *words], cwd=tmp_path, check=True, capture_output=True)

    def commit(added, removed=()):
        for name, (source, procedure) in added.items():
            stored.add(name, Member(Files(source), frozenset({procedure})))
        stored.remove(removed)
        git("add", "-A")
        git("commit", "-m", "suite")

    stored = StoredSuite(tmp_path)
    git("init", "-b", "one")
    commit({"old": (PLAIN, "f")})
    git("branch", "two")
    commit({"both": (SWAP, "g"), "first": (LONG_SWAP, "h")}, ["old"])
    git("checkout", "two")
    commit({"both": (SWAP, "i")}, ["old"])
    git("merge", "one")
    procedures = {name: each.procedures for name, each in stored.members()}
    assert procedures == {"both": {"g", "i"}, "first": {"h"}}


def test_a_campaign_keeps_a_suite_and_the_next_one_mutates_it(user, monkeypatch, hurried):
    monkeypatch.setattr(scheduler, "_TRACED_SHARE_IF_UNTIMED", 1)
    monkeypatch.setattr(scheduler, "_MEMBERS_WORTH_MUTATING", 1)
    monkeypatch.setattr(scheduler, "_SUITE_MUTATION_SHARE", 1)
    user.env["PXX"] = str(executable := build(user.folder))
    write_map(executable)
    user.write("nilpy-fuzz.toml", '[targets.pxx]\nprofile = "v1"\n')
    first, second = (user("run", "--cases", 3, "--seed", each, "--no-triage") for each in (1, 2))
    assert "suite  " in first.out and "suite  " in second.out
    logs = [each.read_text() for each in user.folder.glob("ledger/pxx/runs/*")]
    assert sorted('"mutation_compiles": 0' in each for each in logs) == [False, True]
