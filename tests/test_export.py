"""The ticket and the regression test of a group, and the search of pxx's own tickets."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import picky, plant, script

from nilpy_fuzz.execution.outcome import compare
from nilpy_fuzz.execution.ways import Alone
from nilpy_fuzz.explain.boundary import Row
from nilpy_fuzz.explain.suspects import Inside, Suspect
from nilpy_fuzz.ledger.finding import read_finding
from nilpy_fuzz.ledger.store import Entry, Record
from nilpy_fuzz.report.export import regression
from nilpy_fuzz.report.export.telling import is_telling, with_other_values, with_output
from nilpy_fuzz.report.export.ticket import ticket_text
from nilpy_fuzz.report.known_upstream import similar_tickets
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.targets.pxx import conventions
from nilpy_fuzz.targets.pxx.checkout import checkout_around, commit_of

TESTS = Path(__file__).parent
DIVISION, CRASH = "wrong-output-int-floordiv-b1f3", "crash-str-swapcase-7574"
STORED = read_finding(TESTS / "format_1/pxx" / DIVISION / "finding.json")


@pytest.fixture
def ledger(user):
    shutil.copytree(TESTS / "format_1", user.folder / "ledger")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    texts = {
        "done/bug-nilpy-floor-division-rounds-to-zero.md": "# Floor division rounds to zero\n",
        "backlog/bug-nilpy-swapcase-segfaults.md": "# `swapcase` segfaults\n",
        "backlog/bug-c-floor-division-of-a-negative.md": "# Floor division in C\n",
        **{f"rejected/bug-nilpy-idea-{each}.md": "# Something else\n" for each in range(6)},
    }
    for name, text in texts.items():
        path = tmp_path / "checkout/devdocs/progress" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "checkout/compiler").mkdir()
    return tmp_path / "checkout"


def commit_all(folder):
    git = ["git", "-C", str(folder), "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "All", "--no-gpg-sign"]):
        subprocess.run(git + words, check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)[:12]


def found(compiler, source, name="a", **changes):
    subject = compiler.oracle.observe(Files(source, changes.get("modules", {})))
    trial = Alone(compiler).trial(subject)
    failure = compare(subject.expected, trial.outcome)
    facts = {"kind": failure.kind, "message": failure.message, "actual": trial.outcome.stdout}
    facts |= {"id": name, "repro": source, "expected": subject.expected, "boundary": ()}
    return replace(STORED, **facts | changes)


def built(compiler, *findings):
    return regression.TestBuilder(compiler.oracle, compiler, "# slug\n").tests(findings)


def ticket(lead, *others):
    records = [Record(each, Entry(), Path(each.id)) for each in (lead, *others)]
    return ticket_text(records[0], records[1:], ["test/a.npy"], "", [])


def exported(user, name, *words):
    done = user("export", name, "--to", "out", "--json", *words)
    return [user.folder / each for each in done.json], done.err


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("`abs(True)` prints True, not 1", "abs-true-prints-true-not-1"),
        ("`-1 // 2` prints 0, not -1", "minus-1-floordiv-2-prints-0-not-minus-1"),
        ("`{1} <= x` crashes", "1-at-most-x-crashes"),
        (
            "`f(*x, **y)` prints [], not 1.5",
            "f-star-x-double-star-y-prints-empty-list-not-1-point-5",
        ),
        ("A café's ../f-string", "a-cafes-f-string"),
        ("long " * 15 + "of a sentence", "long-" * 14 + "long"),
    ],
)
def test_a_slug_is_the_title_in_words(title, slug):
    assert conventions.names_for(title, "crash-a-12ab", "N").ticket == f"bug-n-{slug}"


def test_groups_with_one_title_or_none_get_names_of_their_own():
    names = conventions.names_for("`a` fails", "crash-a-12ab", "A", ["A fails"])
    assert (names.ticket, names.test) == ("bug-a-a-fails-12ab", "test_nilpy_a_fails_12ab")
    assert conventions.names_for("…", "crash-a-12ab", "N").ticket == "bug-n-crash-a-12ab"


@pytest.mark.parametrize("output", ["", "\n", "[]\n0\n", "[None]\n", "(False, 0.0, b'', set())"])
def test_empty_values_tell_nothing(output):
    assert not is_telling(output)
    assert all(is_telling(output + each) for each in (" 10", " -0.0", " 0.5", " True", " 'b'"))


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ('x, y = "ab"\n', "a\nb\n"),
        ("x = abs\n", "3\n"),
        ("def f():\n    x = 1,\n    return x\nf()\n", "(1,)\n"),
        ("try:\n    ()[2]\nexcept LookupError:\n    pass\n", "except\n"),
    ],
)
def test_a_silent_repro_is_made_to_show_what_it_does(oracle, source, output):
    assert with_output(oracle, oracle.observe(source)).expected == output


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("print(sorted({1} - [{1}][0]))\n", "[3, 4]\n"),
        ("print({1} < {2})\n", "True\n"),
        ("def f():\n    pass\nprint(f())\n", "3\n"),
        ("def f(**x):\n    print(x)\nf()\n", "{'k': 3}\n"),
    ],
)
def test_other_values_give_an_answer_that_is_not_empty(oracle, source, output):
    assert output in [each.expected for each in with_other_values(oracle, oracle.observe(source))]


def test_members_and_failing_rows_share_a_file_and_no_name(planted):
    compiler = planted("truncating_division")
    rows = (Row("`2` -> `4`", "return -1 // 4", "fails"), Row("+", "return -1 + 2", "fails"))
    lead = found(compiler, "def f():\n    return -1 // 2\nprint(f())\n", boundary=rows)
    lead = replace(lead, boundary=(*rows, Row("alone", "", "fails", "print(-9 // 1 // 2)\n")))
    member = found(compiler, "f = 7\nprint(f // -2)\n", "b")
    [test] = built(compiler, lead, member)
    assert test.is_seen_to_fail and test.findings == (lead, member)
    assert lead.repro in test.files.main and "print(f_5 // -2)" in test.files.main
    assert "-1 // 4" in test.files.main and "-1 + 2" not in test.files.main
    assert test.expected == "-1\n-2\n-1\n-5\n-4\n-5\n"


def test_what_would_hide_the_failure_is_left_out(tmp_path, opened):
    compiler = opened(picky(tmp_path, "'x = 1' in text and 'print' not in text", "'a:1: error'"))
    lead = found(compiler, "x = 1\n")
    # Nothing can print here, so no test is seen to fail, and the last resort says so.
    [test] = built(compiler, lead)
    assert (test.is_seen_to_fail, test.expected) == (False, "done\n")
    compiler = opened(picky(tmp_path, "'x = 1' in text and '_2' not in text", "'a:1: error'"))
    [test] = built(compiler, found(compiler, "x = 1\nprint(x)\n"))
    assert (test.is_seen_to_fail, test.expected) == (True, "1\n")


@pytest.mark.parametrize("source", ["[1][0] = 1\n", "import sys\nsys.exit()\n", "import socket\n"])
def test_the_expected_output_is_never_empty(oracle, source):
    finding = replace(STORED, repro=source, expected="", boundary=())
    [test] = regression.TestBuilder(oracle, None, "# slug\n").tests([finding])
    assert test.files.main.startswith("# slug\n") and source in test.files.main
    printed = subprocess.check_output([sys.executable, "-c", test.files.main], text=True)
    assert printed == test.expected != ""


def test_a_member_that_cannot_share_the_file_gets_its_own(planted):
    compiler = planted("truncating_division")
    lead = found(compiler, "def abs(x):\n    return x // 2\nprint(abs(-1))\n")
    shadowed = found(compiler, "print(abs(-3) // -2)\n", "b")
    optimised = found(compiler, "print(-3 // 2)\n", "c", flags=("-O3",))
    tests = built(compiler, lead, shadowed, optimised)
    assert [each.findings for each in tests] == [(lead,), (shadowed,), (optimised,)]
    assert all(each.is_seen_to_fail for each in tests)


def test_modules_of_one_name_are_kept_apart(planted):
    compiler = planted("truncating_division")
    main = "from lib import x\nprint(x)\n"
    lead, member = (
        found(compiler, main, name, modules={"lib.py": f"x = {top} // 2  # The longest file.\n"})
        for name, top in (("a", -1), ("b", -7))
    )
    [test] = built(compiler, lead, member)
    assert test.is_seen_to_fail and "-7 // 2" in test.files.modules["lib_3.py"]
    assert test.expected.split()[::2] == ["-1", "-4"]


@pytest.mark.usefixtures("ledger")
@pytest.mark.parametrize("has_compiler", [True, False])
def test_export_writes_a_ticket_a_test_and_two_makefile_lines(user, has_compiler):
    if has_compiler:
        user.plant("truncating_division")
    (report, program, expected, lines), said = exported(user, DIVISION)
    assert ("CPython alone" in said) != has_compiler and "not seen" not in said
    assert report.name.startswith("bug-n-") and report.read_text().startswith("---\ntrack: N\n")
    assert "```python\nprint(-1 // 2)\n```" in report.read_text()
    assert program.parent.name == "test" and program.read_text().startswith(f"# {report.stem}\n")
    assert "\nprint(-1 // 2)\n" in program.read_text()
    assert subprocess.check_output([sys.executable, program]) == expected.read_bytes()
    assert len({*expected.read_text().split()}) > 1
    assert [each.split()[0] for each in lines.read_text().splitlines()] == [
        "./$(COMPILER)",
        f"$(TESTTMP)/{program.stem}26",
    ]
    report.unlink()
    program.write_text("mine")
    user("export", DIVISION, "--to", "out").refused("exists already")
    assert (program.read_text(), report.exists()) == ("mine", False)


@pytest.mark.usefixtures("ledger")
def test_a_compiler_that_is_gone_stops_export_only_if_it_was_named(user):
    user("export", CRASH, "--to", "out", "--pxx", "gone").refused("gone")
    user("export", CRASH, "--to", "out", "--checkout", "gone").refused("not a checkout")
    user.env["PXX"] = "gone"
    assert len(exported(user, CRASH)[0]) == 4


@pytest.mark.parametrize(("ending", "passes"), [("exit 0", True), ("exit 217", False)])
def test_the_makefile_lines_notice_a_crash_after_the_last_output(tmp_path, ending, passes):
    script(tmp_path / "a26", f"#!/bin/sh\necho 1\n{ending}\n")
    (tmp_path / "a.expected").write_text("1\n")
    line = conventions.makefile_lines("a", (), {"crash"}).splitlines()[1]
    command = line.replace("$(TESTTMP)", ".").replace("$$", "$")
    assert (subprocess.call(command, shell=True, cwd=tmp_path) == 0) == passes


def test_a_ticket_shows_each_member_and_no_pass_that_one_contradicts():
    lead, *members = (
        read_finding(TESTS / "one_group" / f"{name}.json")
        for name in ("crash-set-sub-39ae", "crash-set-xor-917d", "crash-set-add-77c5")
    )
    assert all(f"set() {each} [set()]" in ticket(lead) for each in ("&", "\\|", "^"))
    text = ticket(lead, *members)
    assert not any(f"set() {each} [set()]" in text for each in ("&", "\\|", "^"))
    assert "`print(sorted(set() - set()))` | passes" in text
    assert all(each.repro in text and each.id in text for each in members)


def test_a_level_passes_only_if_every_member_does():
    lead = replace(STORED, levels={"-O0": False, "-O3": True})
    assert "passes at -O0" in ticket(lead)
    assert "passes at" not in ticket(lead, replace(STORED, levels={"-O0": True}))


def test_suspects_are_a_hint():
    inside = Inside((Suspect("PyFold", "compiler/a.inc", 7), Suspect("PyDiv")), Suspect("PyFail"))
    text = ticket(replace(STORED, inside=inside))
    assert "hint" in text and "1. `PyFold` compiler/a.inc:7\n2. `PyDiv`\n" in text
    assert "PyFail" in text and "Where to look" not in ticket(STORED)


@pytest.mark.usefixtures("ledger")
def test_a_commit_is_given_only_for_a_build_that_has_the_bug(user, checkout):
    (checkout / ".gitignore").write_text("pascal26\n")
    user.env["PXX"] = str(checkout)
    plant(checkout / "compiler/pascal26", "truncating_division")
    commit = commit_all(checkout)
    (report, *_), said = exported(user, DIVISION)
    assert f"It fails on commit {commit}." in report.read_text()
    assert all("done/bug-nilpy-floor-division" in each for each in (said, report.read_text()))
    (report, *_), said = exported(user, CRASH)
    assert commit not in report.read_text() and "not seen to fail" in said


def test_a_commit_is_not_given_for_an_executable_older_than_its_source(checkout, tmp_path):
    (source := checkout / "compiler/parser.inc").write_text("one")
    tool = script(checkout / "compiler/pascal26", "binary")
    wrapper = script(tmp_path / "pxx", f'#!/bin/sh\nexec {tool} "$@"\n')
    assert (checkout_around(wrapper), commit_of(wrapper)) == (checkout, "")
    (checkout / ".gitignore").write_text("pascal26\n")
    commit = commit_all(checkout)
    source.write_text("two")
    os.utime(tool, (0, 0))
    assert commit_of(wrapper) == ""
    os.utime(tool, (source.stat().st_mtime + 1,) * 2)
    assert commit_of(wrapper) == f"commit {commit}, with uncommitted changes"


def test_the_search_follows_the_checkout_and_survives_a_broken_cache(checkout, tmp_path):
    def paths(finding=STORED):
        return [each.path for each in similar_tickets(finding, checkout)]

    done = "devdocs/progress/done/bug-nilpy-floor-division-rounds-to-zero.md"
    assert paths() == [done]
    moved = done.replace("done", "backlog")
    (checkout / done).rename(checkout / moved)
    assert paths() == [moved]
    (checkout / "test").mkdir()
    (checkout / "test/test_a.npy").write_text("# PyFold\n# bug-nilpy-idea-1\n")
    (checkout / "test/test_b.npy").write_text("# PyFold\n")
    traced = replace(STORED, inside=Inside((Suspect("PyFold"),)), message='"NEAR(* OR')
    wanted = {moved, "devdocs/progress/rejected/bug-nilpy-idea-1.md", "test/test_b.npy"}
    assert {*paths(traced)} == wanted
    [index] = (tmp_path / "cache").rglob("*.sqlite")
    index.write_text("not a database" * 100)
    assert paths() == paths() == [moved]


@pytest.mark.usefixtures("ledger")
def test_show_lists_the_tickets_of_a_checkout_that_is_not_built(user, checkout):
    assert "upstream" not in user("show", CRASH).out
    assert "bug-nilpy-swapcase-segfaults" in user("show", CRASH, "--checkout", checkout).out
    user.env["PXX"] = str(checkout)
    shown = user("show", CRASH, "--json").json
    assert (shown["status"], shown["upstream"][0]["summary"]) == ("open", "`swapcase` segfaults")
