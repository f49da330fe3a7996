import json
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import plant, script
from hypothesis import given, settings
from hypothesis import strategies as st

from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.store import Entry, Ledger

pytestmark = pytest.mark.usefixtures("hurried")

FORMAT_1 = Path(__file__).with_name("format_1")
DIVISION, CRASH = "wrong-output-int-floordiv-b1f3", "crash-str-swapcase-7574"


@pytest.fixture
def index(user):
    """A stored ledger of two findings, of a compiler with those two faults."""
    shutil.copytree(FORMAT_1, user.folder / "ledger")
    user.plant("truncating_division", "crash")
    return user.folder / "ledger/pxx/LEDGER.toml"


def statuses(user):
    return {each["id"]: each["status"] for each in user.findings()}


def test_a_ledger_of_format_1_opens_whole(user, index):
    division, crash = user.findings()
    assert (division["id"], division["repro"], division["actual"]) == (
        DIVISION,
        "print(-1 // 2)\n",
        "0\n",
    )
    assert (crash["id"], crash["kind"], crash["message"]) == (CRASH, "crash", "Segmentation fault")
    shown = user("show", DIVISION[-4:]).out
    assert all(
        part in shown for part in ("print(-1 // 2)", "CPython", "still fails", "`//` -> `+`")
    )


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.text(), st.text(), st.integers(1, 10**12), st.sampled_from(["open", "fixed", "flaky"]))
def test_the_ledger_reads_back_what_it_wrote(tmp_path_factory, note, output, hits, status):
    finding = replace(Ledger(FORMAT_1, "pxx").find(DIVISION).finding, actual=output, title=note)
    entry = Entry(status, output, note, hits)
    root = tmp_path_factory.mktemp("ledger")
    with Ledger(root, "pxx").editing() as editor:
        editor.add(finding, entry)
    record = Ledger(root, "pxx").find(DIVISION)
    assert (record.finding, record.entry) == (finding, entry)


def test_edits_by_hand_are_respected_and_kept(user, index):
    text = index.read_text().replace(
        'status = "open"', '# asked on the list\nowner = "me"\nstatus = "intended"', 1
    )
    index.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert sorted(statuses(user).values()) == ["intended", "open"]
    for name in (DIVISION, CRASH):
        assert user("mark", name, "ticketed", "--ticket", "bug-n-x").code == 0
    assert (
        '# asked on the list\nowner = "me"\nstatus = "ticketed"\nticket = "bug-n-x"'
        in index.read_text()
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format = 1", "format = 3", ["line 2", "newer"]),
        ('status = "open"', 'status = "opne"', ["line 5", "status"]),
        ('status = "open"', "status = open", ["line 5"]),
        ("hits = 1", 'hits = "many"', ["line 8", "hits"]),
        (
            'status = "open"',
            '<<<<<<< HEAD\nstatus = "open"\n=======\n>>>>>>> theirs',
            ["line 5", "merge"],
        ),
        (f"[findings.{CRASH}]", "[findings.lost]", ["line", "lost/finding.json"]),
    ],
)
def test_a_damaged_index_is_named_by_line_and_left_alone(user, index, old, new, words):
    index.write_text(damaged := index.read_text().replace(old, new, 1))
    for command in (["list"], ["mark", DIVISION, "fixed"], ["run", "--cases", 1]):
        user(*command).refused("LEDGER.toml", *words)
    assert index.read_text() == damaged


def test_recheck_closes_then_reopens_as_a_regression(user, index):
    evidence = (index.parent / DIVISION / "finding.json").read_bytes()
    user("mark", DIVISION, "ticketed", "--ticket", "bug-n-x")
    assert user.plant("crash")("recheck").code == 0
    assert statuses(user) == {DIVISION: "fixed", CRASH: "open"}
    # Any command that files notices the new build by itself.
    assert (
        user.plant("crash", "truncating_division")("check", user.write("ok.py", "print(1)")).code
        == 1
    )
    assert statuses(user) == {DIVISION: "ticketed", CRASH: "open"}
    assert tomllib.loads(index.read_text())["findings"][DIVISION]["regression"]
    assert (index.parent / DIVISION / "finding.json").read_bytes() == evidence


def test_a_finding_that_stops_repeating_on_its_own_build_is_flaky_not_fixed(user):
    user.write("tree/compiler/builtin/heap.pas", "")
    user.write("tree/lib/math.pas", "")
    switch, faulty = user.folder / "switch", plant(user.folder / "faulty", "crash")
    switch.symlink_to(faulty)
    script(user.folder / "tree/compiler/pascal26", '#!/bin/sh\nexec "$HOME/switch" "$@"\n')
    assert user.check('print("a".swapcase())', "--pxx", "tree")["verdict"] == "new"
    plant(faulty)
    for _ in range(2):
        assert user("recheck", "--pxx", "tree").code == 0
        assert [each["status"] for each in user.findings()] == ["flaky"]


@pytest.mark.parametrize("named", ["{}", '"$(cat "$HOME/which")"'], ids=["plainly", "hidden"])
def test_an_upgrade_behind_a_launcher_closes_a_finding_and_its_return_is_a_regression(user, named):
    real = user.folder / "real"
    user.write("which", str(real))
    script(user.folder / "launcher", f'#!/bin/sh\nexec {named.format(real)} "$@"\n')
    user.write(
        "nilpy-fuzz.toml",
        '[targets.mine]\ntool = "./launcher"\ncompile = [["{tool}", "{source}", "{output}"]]\n'
        'run = ["{output}"]\n',
    )
    seen = []
    for faults in (["crash"], [], ["crash"]):
        plant(real, *faults)
        done = user("check", user.write("a.py", '"a".swapcase()'), "--target", "mine")
        [finding] = user.findings("--target", "mine")
        seen.append((done.code, finding["status"], finding["regression"], finding["checked_on"]))
    assert [each[:3] for each in seen] == [
        (1, "open", False),
        (0, "fixed", False),
        (1, "open", True),
    ]
    assert (seen[0][3] != seen[1][3]) == (named == "{}")


def test_a_level_of_any_spelling_leaves_the_ledger_readable(user):
    faulty = plant(user.folder / "faulty", "only_at_o3")
    script(
        user.folder / "mine",
        f'#!/bin/sh\n[ "$1" = --release ] && shift && set -- -O3 "$@"\nexec {faulty} "$@"\n',
    )
    user.write("nilpy-fuzz.toml", '[targets.pxx]\ntool = "./mine"\nlevels = ["--release"]\n')
    data = json.loads((FORMAT_1 / "pxx" / DIVISION / "finding.json").read_text())
    data |= {"repro": "print(not 1)\n", "flags": ["--release"]}
    user.write(f"ledger/pxx/{DIVISION}/finding.json", json.dumps(data))
    assert [each["flags"] for each in user.findings()] == [["--release"]]
    assert user("replay", DIVISION).code == 1
    assert user("recheck", "--json").json == [{"id": DIVISION, "change": "unchanged"}]


def test_a_reader_that_stops_early_does_not_look_like_a_new_finding(user, index):
    for words in (["list"], ["list", "--json"], ["--help"]):
        process = user.start(*words)
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_silent_wrong_values_in_ordinary_code_rank_first():
    record = Ledger(FORMAT_1, "pxx").find(DIVISION)

    def variant(name, status="open", **changes):
        return name, replace(
            record,
            folder=Path(name),
            finding=replace(record.finding, **changes),
            entry=Entry(status),
        )

    order = [
        variant("z"),
        variant("y", trigger="op=+ a.value=big"),
        variant("x", kind="crash"),
        variant("w", kind="reject"),
        variant("a", "fixed"),
    ]
    assert [each.id for each in lifecycle.ranked(dict(order[::-1]))] == [name for name, _ in order]


def test_replay_suits_git_bisect_and_needs_only_the_mailed_file(user):
    data = json.loads((FORMAT_1 / "pxx" / DIVISION / "finding.json").read_text())
    mailed = user.write(
        "mail.json",
        json.dumps(data | {"replay": "touch pwned"}, indent=1)
        .replace("\n", "\r\n")
        .encode("utf-8-sig"),
    )
    assert user.plant("truncating_division")("replay", mailed).code == 1
    assert user.plant()("replay", mailed).code == 0
    script(user.folder / "pxx", "#!/bin/sh\nexit 1\n")
    assert user("replay", mailed).code == 125
    assert not list(user.folder.rglob("pwned"))


@pytest.mark.parametrize(
    "change",
    [
        {"flags": ["--output=/etc/passwd"]},
        {"id": "../../x"},
        {"modules": {"../x.py": ""}},
        {"format": 99},
        {"kind": "odd"},
        {"trigger": "?"},
    ],
)
def test_a_mailed_finding_cannot_steer_commands_or_paths(user, change):
    data = json.loads((FORMAT_1 / "pxx" / DIVISION / "finding.json").read_text())
    user.plant()("replay", user.write("mail.json", json.dumps(data | change))).refused("mail.json")


def test_program_text_stays_text_in_every_view(user, index):
    nasty = "</pre><script>alert(1)</script>[bold red]\x1b[2J```|"
    path = index.parent / DIVISION / "finding.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | dict.fromkeys(("title", "actual"), nasty))
    )
    for view in (user("list"), user("show", DIVISION)):
        assert "[bold red]\\x1b[2J" in view.out
    user("report", "-o", "page.html")
    page = (user.folder / "page.html").read_text()
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page
    assert "http" not in page.replace("http-equiv", "")
    ticket = (user.folder / user("export", DIVISION, "--to", "out", "--json").json[0]).read_text()
    assert "\n# \\</pre\\>\\<script\\>" in ticket
    assert "\x1b" not in ticket and "\n````\n</pre>" in ticket


def test_stored_output_does_not_name_the_folder_that_the_program_ran_in(user):
    user.plant("truncating_division").check("print(__file__, -7 // 2)")
    [finding] = user.findings()
    assert finding["original"]["actual"] == "SCRATCH/build/program -3\n"
    assert str(user.scratch) not in json.dumps(finding)
