"""Campaigns as wholes. The small v1 profile keeps the probing short."""

import json
import os
import pty
import random
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from conftest import plant, script

from nilpy_fuzz.execution.outcome import Divergence, Outcome
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.queue import StoredQueue
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.shrink.reducer import Reducer

SMALL = ("--profile", "v1", "--pack", 20)
OUTCOMES = (
    "new related known known_resumed intended unsupported both_wrong tolerated repeats untriaged"
).split()
ENDLESS = ("run", "--budget", "1h", "--seed", 1, "--jobs", 2, *SMALL)


def until(condition, process):
    """Waits for an event. The wait only yields the core: no length of time decides anything."""
    while not (found := condition()):
        assert process.poll() is None, process.communicate()
        psutil.wait_procs([psutil.Process(process.pid)], timeout=0.02)
    return found


def has_filed(user):
    return lambda: list(user.folder.glob("ledger/pxx/*/finding.json"))


def wait_for_a_write(user, process):
    """Unless all three faults are filed, after which little is written."""

    def stamps():
        folders = (user.folder / "ledger/pxx", user.folder / "ledger/pxx/queue")
        return [each.stat().st_mtime_ns for each in folders if each.exists()]

    before = stamps()
    until(lambda: stamps() != before or len(has_filed(user)()) >= 3, process)


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def assert_all_end(processes):
    alive = psutil.wait_procs(processes, timeout=0.05)[1]
    for _ in range(200):
        alive = [each for each in alive if each.is_running() and not is_zombie(each)]
        alive = psutil.wait_procs(alive, timeout=0.05)[1]
    assert not alive


def is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_accounted(numbers):
    came_in = numbers["diverged"] + numbers["incidental"] + numbers["resumed"] + numbers["reopened"]
    assert came_in == sum(numbers[key] for key in OUTCOMES)


def test_a_second_run_dodges_what_the_first_filed(user):
    user.plant("true_as_1")
    run = "run", "--cases", 40, "--jobs", 1, *SMALL, "--json", "--seed"
    first, second, undodged = user(*run, 1), user(*run, 2), user(*run, 2, "--no-dodge")
    assert [(each.code, each.json["new"]) for each in (first, second, undodged)] == [
        (1, 1),
        (0, 0),
        (0, 0),
    ]
    # A few matches are let through on purpose, to test the trigger.
    assert second.json["trimmed"] > 0 and 5 * second.json["known"] < undodged.json["known"]
    for each in (first, second, undodged):
        assert_accounted(each.json)
    [finding] = user.findings()
    assert finding["hits"] == 1 + sum(each.json["known"] for each in (first, second, undodged))
    logs = [json.loads(each.read_text()) for each in user.folder.glob("ledger/pxx/runs/*")]
    assert sorted(each["seed"] for each in logs) == [1, 2, 2]
    assert not any(
        str(user.folder) in each.read_text() for each in user.folder.glob("ledger/**/*.*")
    )


@pytest.mark.usefixtures("hurried")
def test_hits_from_a_resumed_queue_are_not_counted_against_this_runs_programs(user):
    run = "run", "--seed", 1, "--jobs", 1, *SMALL, "--json", "--cases"
    first = user.plant("true_as_1")(*run, 20, "--stop-on-new").json
    second = user(*run, 1).json
    assert second["known_resumed"] == first["untriaged"] > 1 >= second["known"]
    assert_accounted(second)


def test_no_triage_counts_and_files_nothing(user):
    done = user.plant("truncating_division")(
        "run", "--cases", 100, "--seed", 1, *SMALL, "--no-triage", "--json"
    )
    assert done.json["untriaged"] == done.json["diverged"] > 0
    assert (done.code, user.findings()) == (0, [])


@pytest.mark.usefixtures("hurried")
def test_stop_on_new_ends_an_hour_early(user):
    assert user.plant("truncating_division")(*ENDLESS, "--stop-on-new").code == 1
    assert len(user.findings()) == 1


@pytest.mark.usefixtures("hurried")
def test_a_corpus_is_mutated_into_what_the_generator_cannot_say(user):
    user.write("corpus/good.py", 'name = "ab"\nprint(name.upper())\n')
    user.write("corpus/bad.py", "print(nope)\n")
    user.write("corpus/dice.py", "import random\nprint(random.random())\n")
    done = user.plant("crash")(
        "run", "--cases", 200, "--seed", 1, "--jobs", 1, *SMALL, "--corpus", "corpus"
    )
    for part in ("1 kept", "1 CPython fails it", "1 not deterministic"):
        assert part in done.out
    assert [each["original"]["made_by"] for each in user.findings()] == ["a mutation of good.py"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_run_at_once_with_a_summary_and_nothing_left_behind(user, number):
    process = user.plant("truncating_division").start(*ENDLESS, "--json")
    until(has_filed(user), process)
    children, sent = family(process), time.monotonic()
    process.send_signal(number)
    out, _ = process.communicate()
    assert time.monotonic() - sent < 2
    assert process.returncode == 130
    assert json.loads(out)["new"] == len(user.findings()) == 1
    assert_accounted(json.loads(out))
    assert_all_end(children)
    assert not list(user.scratch.iterdir())


def test_an_interrupted_shrink_keeps_its_best(user):
    from test_shrinking import TANGLED

    process = user.plant("truncating_division").start(
        "shrink", user.write("big.py", TANGLED), "-o", "best.py"
    )
    next(line for line in process.stderr if line.startswith("shrinking:"))
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert len((user.folder / "best.py").read_text()) < len(TANGLED)
    assert user("replay", "best.py").code == 1


@pytest.mark.parametrize("kills", [2, pytest.param(50, marks=pytest.mark.soak)])
def test_after_sigkill_the_ledger_opens_whole_and_the_next_run_resumes(user, kills):
    user.plant("truncating_division", "remainder_sign", "wrap_at_32_bits")
    dice, filed = random.Random(1), set()

    for attempt in range(kills):
        process = user.start(
            "run", "--budget", "1h", "--seed", attempt, "--jobs", 2, *SMALL, "--no-dodge"
        )
        # The kill closely follows a write to the ledger, which is when it can do most harm.
        for _ in range(dice.randint(1, 6)):
            wait_for_a_write(user, process)
        children = family(process)
        process.kill()
        process.communicate()
        assert_all_end(children)
        before, filed = filed, set(Ledger(user.folder / "ledger", "pxx").read())
        assert before <= filed
        if len(filed) == 3 and attempt < kills - 1:
            shutil.rmtree(user.folder / "ledger")
            filed = set()
    queued = len(list(user.folder.glob("ledger/pxx/queue/*.json")))
    last = user("run", "--cases", 150, "--seed", 1, *SMALL, "--json").json
    assert (last["resumed"], last["untriaged"]) == (queued, 0)
    # Which of the faults it meets depends on when the kills came.
    kept = {each["id"] for each in user.findings("--all")}
    assert kept and filed <= kept
    assert not list(user.scratch.iterdir())


def test_two_runs_on_one_ledger_lose_no_finding_and_no_hit(user):
    user.plant("truncating_division", "remainder_sign")
    runs = [
        user.start(
            "run", "--cases", 120, "--seed", seed, "--jobs", 1, *SMALL, "--no-dodge", "--json"
        )
        for seed in (1, 2)
    ]
    numbers = [json.loads(each.communicate()[0]) for each in runs]
    assert sum(each["new"] for each in numbers) == len(user.findings()) == 2
    assert sum(each["hits"] for each in user.findings()) == sum(
        each["new"] + each["related"] + each["known"] for each in numbers
    )


def test_a_worker_that_dies_costs_only_its_task(user):
    process = user.plant("truncating_division").start(
        "run", "--cases", 200, "--seed", 1, "--jobs", 2, *SMALL, "--json"
    )
    until(has_filed(user), process)
    next(each for each in psutil.Process(process.pid).children() if "run" in each.cmdline()).kill()
    numbers = json.loads(process.communicate()[0])
    assert (numbers["lost_tasks"], numbers["cases"], numbers["untriaged"]) == (1, 200, 0)


@pytest.mark.usefixtures("hurried")
def test_a_case_that_breaks_triage_is_set_aside_and_ends_no_run(user, monkeypatch):
    def run(reducer):
        if "%" in reducer.best.subject.source:
            raise ValueError("planted")
        return sound_run(reducer)

    sound_run = Reducer.run
    monkeypatch.setattr(Reducer, "run", run)
    user.plant("truncating_division", "remainder_sign")
    first = user("run", "--cases", 100, "--seed", 1, "--jobs", 1, *SMALL, "--json").json
    kept = [
        each.read_text() for each in user.folder.glob("ledger/pxx/queue/set-aside/*/traceback.txt")
    ]
    assert first["set_aside"] == first["untriaged"] == len(kept) > 0
    assert all("ValueError: planted" in each for each in kept)
    assert (first["cases"], first["new"]) == (100, 1)
    assert_accounted(first)
    assert user("run", "--cases", 1, "--seed", 1, *SMALL, "--json").json["resumed"] == 0
    done = user(
        "check", user.write("a.py", "print(-7 % 3)"), user.write("b.py", "print(1)"), "--json"
    )
    assert ([each["verdict"] for each in done.json], done.code) == (["unfinished", "agree"], 1)


@pytest.mark.usefixtures("hurried")
def test_fuzzing_waits_while_the_queue_is_long(user):
    stored = StoredQueue(
        user.folder / "ledger/pxx", user.plant("crash")("doctor", "--json").json["build"]
    )
    for number in range(30):
        origin = Origin(f'print({number})\n"a".swapcase()\n', failure=Divergence("crash"))
        stored.save(
            Case(origin, origin.files, Outcome("crash", f"{number}\n", "Segmentation fault"))
        )
    numbers = user("run", "--budget", "1h", "--jobs", 1, *SMALL, "--stop-on-new", "--json").json
    # One batch goes first, so that even a short run compares something.
    assert (numbers["new"], numbers["cases"], numbers["untriaged"]) == (1, 20, 29)


def test_a_compiler_rebuilt_in_mid_run_is_noticed_and_credited_with_nothing(user):
    process = user.plant("truncating_division").start(*ENDLESS)
    until(has_filed(user), process)
    plant(user.folder / "next", "remainder_sign").replace(user.env["PXX"])
    _, err = process.communicate()
    assert (process.returncode, "changed during the run" in err) == (2, True)
    assert ["//" in each["repro"] for each in user.findings()] == [True]


def test_a_compiler_that_breaks_down_in_mid_run_is_no_flood_of_findings(user):
    sound, switch = plant(user.folder / "sound"), user.folder / "switch"
    script(
        user.folder / "pxx",
        f'#!/bin/sh\n[ -e {switch} ] && echo "pascal26:1: error: no" && exit 1\n'
        f'exec {sound} "$@"\n',
    )
    process = user.start(*ENDLESS, "--pxx", "./pxx")
    until((user.folder / "ledger/pxx/LEDGER.toml").exists, process)
    switch.touch()
    process.communicate()
    assert (process.returncode, user.findings()) == (2, [])


def test_the_runtime_beside_the_executable_is_part_of_the_build(user):
    user.write("tree/compiler/builtin/heap.pas", "one")
    user.write("tree/lib/rtl/math.pas", "one")
    plant(user.folder / "tree/compiler/pascal26")
    builds = []
    for name in (
        "tree/compiler/source.pas",
        "tree/lib/rtl/math.pas",
        "tree/compiler/builtin/heap.pas",
    ):
        user.write(name, "two")
        builds.append(user("doctor", "--pxx", "tree", "--json").json["build"])
    assert len(set(builds)) == 3
    user.write("tree/compiler/source.pas", "three")
    assert user("doctor", "--pxx", "tree", "--json").json["build"] == builds[-1]


@pytest.mark.parametrize("no_color", [False, True])
def test_a_terminal_gets_a_live_view_and_no_color_is_honoured(user, no_color):
    user.plant("truncating_division")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "nilpy_fuzz", *map(str, ENDLESS)]
    env = user.env | {"TERM": "xterm", "COLUMNS": "120"} | ({"NO_COLOR": "1"} if no_color else {})
    process = subprocess.Popen(command, cwd=user.folder, env=env, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    while b"1 new" not in shown:
        shown += os.read(screen, 4096)
    process.terminate()
    while b"Next:" not in shown:
        shown += os.read(screen, 4096)
    process.wait()
    os.close(screen)
    assert b" left | " in shown and b"\x1b[2K" in shown
    assert (b"\x1b[36m" in shown) != no_color
