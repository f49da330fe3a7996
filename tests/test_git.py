"""Ledgers from two machines merge in git."""

import json
import shutil
import subprocess

import pytest
from test_campaigns import SMALL
from test_ledger import CRASH, DIVISION, FORMAT_1, statuses

pytestmark = [
    pytest.mark.skipif(not shutil.which("git"), reason="no git"),
    pytest.mark.usefixtures("hurried"),
]


@pytest.fixture
def merged(user):
    """Does one thing on each of two branches, and merges them."""

    def git(*words):
        who = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        subprocess.run(["git", *who, *words], cwd=user.folder / "ledger", env=user.env, check=True)

    def commit():
        git("add", "-A")
        git("commit", "-q", "--allow-empty", "-m", "work")

    def merge(ours, theirs):
        (user.folder / "ledger").mkdir(exist_ok=True)
        git("init", "-q", "-b", "ours")
        commit()
        git("checkout", "-q", "-b", "theirs")
        theirs()
        commit()
        git("checkout", "-q", "ours")
        ours()
        commit()
        git("merge", "-q", "--no-edit", "theirs")

    return merge


def test_two_runs_merge_with_every_finding_and_every_hit(user, merged):
    runs = []

    def run(seed, expression):
        user("run", "--cases", 20, "--seed", seed, "--jobs", 1, *SMALL)
        user.check(f"x = {expression}")
        user.check(f"print(-{seed} // 7)")
        runs.append(user.findings("--all"))

    user.plant("truncating_division", "crash", "unknown_names")
    merged(lambda: run(1, '"a".swapcase()'), lambda: run(2, "divmod(1, 2)"))
    before = [each for run in runs for each in run]
    after = user.findings("--all")
    assert {each["id"] for each in after} == {each["id"] for each in before}
    assert len(after) < len(before)
    assert sum(each["hits"] for each in after) == sum(each["hits"] for each in before)
    for each in after:
        stored = json.loads((user.folder / each["path"] / "finding.json").read_text())
        assert any(stored.items() <= one.items() for one in before)
    assert user("report", "-o", "page.html").code == 0


def test_like_verdicts_on_different_new_findings_are_both_kept(user, merged):
    def file_and_mark(source):
        name = user.check(source)["id"]
        user("mark", name, "ticketed", "--ticket", "bug-n-x", "--note", "seen")

    user.plant("truncating_division", "crash")
    merged(lambda: file_and_mark("print(-7 // 2)"), lambda: file_and_mark('"a".swapcase()'))
    found = [(each["status"], each["ticket"], each["note"]) for each in user.findings()]
    assert found == [("ticketed", "bug-n-x", "seen")] * 2


def test_a_persons_verdict_outlasts_a_runs(user, merged):
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    merged(lambda: user("mark", DIVISION, "intended"), lambda: user.plant()("recheck"))
    assert statuses(user) == {DIVISION: "intended", CRASH: "fixed"}
    assert user("mark", CRASH, "open").code == 0
    assert statuses(user) == {DIVISION: "intended", CRASH: "open"}


def test_two_verdicts_on_one_finding_are_left_for_a_person(user, merged):
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    merged(lambda: user("mark", DIVISION, "intended"), lambda: user("mark", DIVISION, "fixed"))
    user("list").refused("LEDGER.toml", "lines", DIVISION, "two verdicts")


def test_conflict_markers_in_any_file_are_named_as_such(user):
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    user.write("ledger/pxx/coverage.json", "{\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n}\n")
    user("report", "-o", "page.html").refused("coverage.json", "line 2", "merge conflict")
