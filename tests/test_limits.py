import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution import toolchain
from nilpy_fuzz.execution.launcher import Launcher, Limits
from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.source.files import Files

NO_SUCH_FORMAT = 'Nil Python: f-string format spec "5" on this value is not supported'


class Impatient(Limits):
    wall = 0.3


def python(compiler, code, limits=Limits(5)):  # noqa: B008
    return compiler.launcher.run([sys.executable, "-IS", "-c", code], limits)


def outcome_of(compiler, source):
    return compiler.toolchain.run(compiler.compile(Files(source), ()), Limits(5))


def test_a_program_starts_in_an_empty_folder_with_no_input_and_few_variables(sound):
    python(sound, "open('litter', 'w')")
    code = "import os, sys; print(os.listdir(), repr(sys.stdin.read()), sorted(os.environ))"
    expected = "[] '' ['LC_ALL', 'PATH', 'PYTHONHASHSEED', 'TMPDIR']\n"
    assert python(sound, code).stdout == expected


@pytest.mark.parametrize(
    ("code", "limit", "complaint"),
    [
        ("while True: print('x' * 1000)", "output", ""),
        ("while True: pass", "cpu", ""),
        ("x = bytearray(4 << 30)", "", "MemoryError"),
        ("open('big', 'wb').write(bytes(4 << 20))", "", "too large"),
    ],
)
def test_excess_costs_only_that_program(sound, code, limit, complaint):
    finished = python(sound, code, Limits(0.5))
    assert (finished.succeeded, finished.limit) == (False, limit)
    assert complaint in finished.stderr
    assert python(sound, "print(1)").stdout == "1\n"


def test_the_whole_process_tree_ends(sound):
    child = int(sound.launcher.run(["sh", "-c", "sleep 1000 & echo $!"], Limits(5)).stdout)
    alive = [each for each in psutil.process_iter() if each.pid == child]
    survivors = psutil.wait_procs(alive, timeout=1)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in survivors)


def test_running_out_of_wall_time_is_a_hang_only_if_the_program_was_not_kept_waiting(sound):
    assert python(sound, "while True: pass", Impatient(60)).limit == "starved"
    assert compare("1\n", Outcome("starved")) is None

    class Patient(Limits):
        wall = 1

    assert sound.launcher.run(["sleep", "1000"], Patient(60)).limit == "asleep"
    assert compare("1\n", Outcome("hang")).kind == "hang"


def test_a_kill_from_outside_is_no_crash_but_a_fault_is(sound):
    endings = [outcome_of(sound, f"import os\nos.kill(os.getpid(), {each})\n") for each in (9, 11)]
    assert endings == [Outcome("starved"), Outcome("crash", "", "Segmentation fault")]


@pytest.mark.parametrize(
    ("printed", "status", "outcome"),
    [
        ("1\no2 Runtime error 219", 219, Outcome("crash", "1\no2 ", "Runtime error 219")),
        ("Runtime error 219\n1", 3, Outcome("crash", "Runtime error 219\n1\n", "exit code 3")),
        (NO_SUCH_FORMAT, 1, Outcome("crash", "", NO_SUCH_FORMAT)),
        ("Runtime error 219", 0, Outcome("success", "Runtime error 219\n")),
    ],
)
def test_the_runtimes_last_words_on_stdout_are_a_crash_and_no_output(
    sound, printed, status, outcome
):
    source = f"import os\nprint({printed!r}, flush=True)\nos._exit({status})\n"
    assert outcome_of(sound, source) == outcome


def test_a_full_disk_stops_the_run_rather_than_blame_the_compiler(sound, monkeypatch):
    monkeypatch.setattr(toolchain.shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    with pytest.raises(CannotWork, match="is full"):
        outcome_of(sound, "print(1)")


def test_abandoned_scratch_is_swept_and_scratch_in_use_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    first = Launcher(sys.executable)
    abandoned = tmp_path / "nilpy-fuzz-scratch-old"
    abandoned.mkdir()
    for folder in (abandoned, first.scratch):
        os.utime(folder, (0, 0))
    Launcher(sys.executable).close()
    assert list(tmp_path.iterdir()) == [first.scratch]
    first.close()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("outcome", "kind", "line"),
    [
        (Outcome("success", "a\nb\n"), None, None),
        (Outcome("success", "a\nb"), "wrong-output", 2),
        (Outcome("success", "a\nb \n"), "wrong-output", 1),
        (Outcome("success", "a\nb\nc\n"), "wrong-output", 2),
        (Outcome("success", ""), "wrong-output", 0),
        (Outcome("crash", "a\nb\n"), "crash", 2),
        (Outcome("crash", "a\nb"), "crash", 1),
        (Outcome("crash", "x\n"), "wrong-output", 0),
        (Outcome("hang", "a\na\na\n"), "hang", 3),
        (Outcome("reject"), "reject", 0),
    ],
)
def test_the_first_thing_to_go_wrong_sets_the_kind(outcome, kind, line):
    divergence = compare("a\nb\n", outcome)
    assert (divergence and divergence.kind, divergence and divergence.output_line) == (kind, line)
