"""Findings that look like one cause form a group, which hides none of them."""

import json
import re
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from test_ledger import CRASH, DIVISION, FORMAT_1

from nilpy_fuzz.explain.boundary import Row
from nilpy_fuzz.explain.suspects import Inside, Suspect
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.filing import file, site_reader
from nilpy_fuzz.ledger.grouping import choose_group, shared_code
from nilpy_fuzz.ledger.store import Editor, Entry, Ledger, Record

pytestmark = pytest.mark.usefixtures("hurried")

STORED = Ledger(FORMAT_1, "pxx").find(DIVISION).finding
FLOORING = {"repro": "print(-1 // 2)\n", "trigger": "op=//"}
SWAPPING = {"repro": 'print("a".swapcase())\n', "trigger": "op=.swapcase()"}
BOTH = {"repro": 'print("a".swapcase() * (3 // 2))\n', "trigger": "op=.swapcase() ; op=//"}
REFUSED = {"kind": "reject", "message": "unexpected token"}
UNPACKING = "try:\n    x, y = {}\nexcept ValueError:\n    print(1)\n"
CATCHING = "try:\n    print({})\nexcept {}:\n    print(1)\n"
ONE_CAUSE_TWICE = {
    "spreads_only_lists": ("print([*map(int, [1])])", "print([*zip([1], [2])])"),
    "unpacks_any_length": (UNPACKING.format([]), UNPACKING.format([1, 2, 3])),
    "catches_no_subclass": (
        CATCHING.format("()[2]", "LookupError"),
        CATCHING.format("1.0 / 0", "ArithmeticError"),
    ),
}


def finding(blocks=(), **changes):
    return replace(STORED, inside=Inside(rare_blocks=dict.fromkeys(blocks, "1")), **changes)


def records_of(**entries):
    return {name: Record(STORED, entry, Path(name)) for name, entry in entries.items()}


@pytest.fixture(scope="module")
def read_sites(oracle):
    return site_reader(oracle)


@pytest.fixture
def stored(user):
    """A ledger of two findings, each a group, of a compiler with those two faults."""
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    user.plant("truncating_division", "crash")
    return user.folder / "ledger/pxx"


@pytest.fixture
def grouped(user, stored):
    assert user("merge", DIVISION, CRASH).code == 0


def change_finding(folder, **changes):
    path = folder / "finding.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def rows(user, *words):
    listed = user("list", "--json", *words).json
    return [(each["id"], each["status"], each["group"]) for each in listed]


@pytest.mark.parametrize(
    ("one", "other", "is_group"),
    [
        (finding(**FLOORING), finding(**BOTH), True),
        (finding(**FLOORING), finding(**BOTH, kind="crash"), True),
        (finding(**FLOORING), finding(**SWAPPING), False),
        (finding(**FLOORING), finding(**BOTH, **REFUSED), False),
        (finding(**FLOORING, **REFUSED), finding(**BOTH, **REFUSED), True),
        (finding(**FLOORING, **REFUSED), finding(**BOTH, kind="reject", message="no str"), False),
        (finding(**FLOORING), finding(**BOTH, modules={"m.py": ""}), False),
        (finding(trigger=""), finding(trigger=""), False),
        (finding("abcd", **FLOORING), finding("abce", **SWAPPING), True),
        (finding("abcd", **FLOORING), finding("abcd", **SWAPPING, **REFUSED), False),
        (finding("abcd", **FLOORING), finding("aefg", **SWAPPING), False),
    ],
)
def test_a_trigger_or_shared_rare_code_makes_a_group_whichever_came_first(
    read_sites, one, other, is_group
):
    for new, first in ((one, other), (other, one)):
        assert choose_group(new, {"first": first}, read_sites) == ("first" if is_group else None)


def test_a_trigger_is_looked_for_in_the_modules_too(read_sites):
    one, other = (
        finding(repro="import m\n", modules={"m.py": each["repro"]}, trigger=each["trigger"])
        for each in (FLOORING, BOTH)
    )
    assert choose_group(one, {"first": other}, read_sites) == "first"


def test_shared_code_is_a_cosine():
    four = replace(STORED, inside=Inside(rare_blocks={"a": "a", "b": "3"}))
    assert shared_code(four, finding("b")) == pytest.approx(0.5)
    assert shared_code(four, finding()) == shared_code(finding(), finding()) == 0


def test_a_finding_joins_the_group_that_it_is_most_like(read_sites):
    firsts = {"near": finding("abcx", **FLOORING), "nearer": finding("abcd", **FLOORING)}
    assert choose_group(finding("abcd", **SWAPPING), firsts, read_sites) == "nearer"


def file_untriggered(editor, name, blocks):
    made = finding(blocks, id=name, repro=f"{name} = 1\n", trigger="")
    return file(editor, made, Entry(), lambda _: [])[0]


def test_a_group_does_not_drift_and_two_groups_never_become_one(tmp_path):
    editor = Editor(tmp_path, {})
    chain = {"a": "1234", "b": "2345", "c": "4567", "d": "1234567"}
    outcomes = [file_untriggered(editor, *each) for each in chain.items()]
    assert outcomes == ["new", "related", "new", "related"]
    assert shared_code(editor.records["b"].finding, editor.records["c"].finding) >= 0.5
    assert lifecycle.groups(editor.records) == {"a": ["a", "b", "d"], "c": ["c"]}


@pytest.mark.parametrize(
    ("status", "outcome"), [("ticketed", "related"), ("fixed", "new"), ("intended", "new")]
)
def test_a_new_finding_is_open_whatever_it_resembles(tmp_path, status, outcome):
    editor = Editor(tmp_path, {})
    file_untriggered(editor, "a", "12")
    editor.update("a", status=status)
    assert file_untriggered(editor, "b", "12") == outcome
    assert [each.id for each in lifecycle.ranked(editor.records, "open")] == ["b"]


def test_chains_circles_and_lost_links_of_old_merges_open_as_groups():
    links = {"a": "b", "b": "c", "c": "", "p": "q", "q": "p", "r": "q", "x": "gone"}
    records = records_of(**{name: Entry(merged_into=to) for name, to in links.items()})
    assert lifecycle.groups(records) == {"c": ["c", "a", "b"], "p": ["p", "q", "r"], "x": ["x"]}
    assert lifecycle.group_of(records, "a") == ["c", "a", "b"]
    assert [(each.id, each.entry.hits) for each in lifecycle.ranked(records)] == [
        ("c", 3),
        ("p", 3),
        ("x", 1),
    ]
    editor = Editor(Path(), records)
    assert lifecycle.split(editor, "p") == ["q", "r"]
    assert lifecycle.group_of(records, "q") == ["q"]


def test_merging_a_member_moves_it_alone_and_merging_a_first_moves_its_group():
    member = Entry(merged_into="a")
    editor = Editor(Path(), records_of(a=Entry(), b=member, c=member, z=Entry()))
    lifecycle.merge(editor, "z", "b")
    assert lifecycle.groups(editor.records) == {"a": ["a", "c"], "z": ["z", "b"]}
    lifecycle.merge(editor, "b", "a")
    assert lifecycle.group_of(editor.records, "c") == ["z", "a", "b", "c"]


def test_a_group_ranks_as_its_most_urgent_member():
    records = records_of(
        a=Entry(), z=Entry("ticketed"), returned=Entry(merged_into="z", regression=True)
    )
    assert [each.id for each in lifecycle.ranked(records)] == ["z", "a"]


def test_merge_and_split(user, grouped):
    [row] = user("list", "--json").json
    assert (row["id"], row["hits"]) == (DIVISION, 2)
    assert [each["id"] for each in row["members"]] == [DIVISION, CRASH]
    assert rows(user, "--all") == [(DIVISION, "open", DIVISION), (CRASH, "open", DIVISION)]
    user("merge", CRASH, DIVISION).refused("one group already")
    assert user("split", DIVISION).code == 0
    assert rows(user) == [(DIVISION, "open", DIVISION), (CRASH, "open", CRASH)]
    user("split", DIVISION).refused("alone in its group")


@pytest.mark.parametrize("status", ["fixed", "intended"])
def test_a_closed_first_hides_no_live_member(user, grouped, status):
    assert CRASH in user("mark", DIVISION, status).err
    assert rows(user) == [(CRASH, "open", DIVISION)]
    assert rows(user, "--status", status) == [(DIVISION, status, DIVISION)]
    hit = user.plant("crash").check('x = "Q"\nprint(x.swapcase())\n')
    assert (hit["verdict"], hit["id"], hit["group"]) == ("known", CRASH, DIVISION)


def test_a_ticket_covers_the_other_members_only_when_asked_to(user, grouped):
    user("mark", DIVISION, "ticketed", "--ticket", "bug-n-x")
    assert re.search(rf"{DIVISION} +ticketed +2 +\[\+1 open\]", user("list").out)
    assert rows(user, "--status", "open") == [(CRASH, "open", DIVISION)]
    user("mark", DIVISION, "ticketed", "--ticket", "bug-n-x", "--group")
    assert [each["ticket"] for each in user.findings("--all")] == ["bug-n-x"] * 2
    assert rows(user, "--status", "open") == []


def test_every_view_shows_every_member(user, grouped):
    user("report", "-o", "page.html")
    page = (user.folder / "page.html").read_text()
    assert page.count('class="finding"') == 1
    for view in (user("show", DIVISION).out, user("show", CRASH, "--all").out, page):
        assert all(part in view for part in (DIVISION, CRASH, "print(-1 // 2)", ".swapcase()"))


def test_recheck_of_an_id_tries_its_group_and_no_other(user, stored):
    assert user.plant()("recheck", CRASH[-4:], "--json").json == [{"id": CRASH, "change": "fixed"}]
    user("merge", CRASH, DIVISION)
    assert {each["id"] for each in user("recheck", DIVISION, "--json").json} == {DIVISION, CRASH}


def test_a_group_that_returns_is_one_new_group(user, grouped):
    user.plant()("recheck")
    done = user.plant("truncating_division", "crash")("run", "--cases", 1, "--no-triage", "--json")
    assert (done.code, *(done.json[key] for key in ("reopened", "new", "related"))) == (1, 2, 1, 1)


def test_check_files_a_new_member_of_an_old_group_as_new(user, stored):
    # Its trigger no longer recognises the program, whose own trigger matches its repro.
    change_finding(stored / CRASH, trigger="op=.title()", repro='print("old".swapcase())\n')
    done = user("check", user.write("a.py", 'print("a".swapcase())'), "--json")
    [row] = done.json
    assert (done.code, row["verdict"], row["group"]) == (1, "new", CRASH)
    assert row["id"] != CRASH and (row["id"], "open", CRASH) in rows(user, "--all")


@pytest.mark.parametrize("fault", ONE_CAUSE_TWICE)
def test_a_cause_under_another_symptom_starts_no_second_group(user, monkeypatch, fault):
    monkeypatch.undo()  # A trigger is only as wide as its whole table shows.
    filed, again = map(user.plant(fault).check, ONE_CAUSE_TWICE[fault])
    assert (filed["verdict"], again["group"]) == ("new", filed["id"])


def test_suspects_are_shown_as_a_hint_where_there_are_any(user, stored):
    suspects = Suspect("Swap<b>", "lib/text.pas", 12), Suspect("Lower", "lib/case.pas")
    inside = Inside((*suspects, Suspect("Bare")), Suspect("Fetch", "lib/heap.pas", 7))
    change_finding(stored / CRASH, inside=asdict(inside))
    expected = [
        {"procedure": "Swap<b>", "file": "lib/text.pas", "line": 12},
        {"procedure": "Lower", "file": "lib/case.pas"},
        {"procedure": "Bare"},
    ]
    assert [each["suspects"] for each in user("list", "--json").json] == [[], expected]
    assert user.check('print("a".swapcase())')["suspects"] == expected
    user("report", "-o", "page.html")
    page = (user.folder / "page.html").read_text()
    assert page.count("a hint") == 1 and "Swap&lt;b&gt;" in page
    for view in (user("show", CRASH).out, user("check", "a.py").out, page):
        assert all(part in view for part in ("a hint", "lib/text.pas:12", "Fetch (lib/heap.pas:7)"))
    assert "a hint" not in user("show", DIVISION).out


def test_show_opens_with_the_first_rows_of_the_table(user, stored):
    table = [asdict(Row(f"change {number}", "", "passes")) for number in range(8)]
    change_finding(stored / CRASH, boundary=table)
    short, whole = (user("show", CRASH, *words).out for words in ([], ["--all"]))
    assert re.findall(r"change (\d)", short) == [*"01234"] and "and 3 more" in short
    assert re.findall(r"change (\d)", whole) == [*"01234567"]
