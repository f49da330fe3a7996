"""The small process that starts every child, bounds it, and cleans up after it.

It forks faster than the large worker would, and is a warm CPython for the oracle. When its owner
dies, however suddenly, its input closes: it then ends the child and removes the scratch folder.
It runs under the oracle's Python, so it uses the standard library alone.
"""

from __future__ import annotations

import contextlib
import dataclasses  # noqa: F401  Loaded once here, as many programs import it.
import fcntl
import gc
import glob
import json
import math
import os
import pickle
import resource
import runpy
import select
import shutil
import signal
import sys
import tempfile
import time
import types
from typing import Any, NoReturn

_SCRATCH_PREFIX = "nilpy-fuzz-scratch-"
_CANNOT_START = 127
_MAX_NOTES_BYTES = 50_000_000
_Observer = runpy.run_path(os.path.join(os.path.dirname(__file__), "../source/observer.py"))[
    "Observer"
]


def _interpret(source: str, notes: int) -> int:
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.argv = ["program.py"]
    sys.stdout = observer = _Observer(sys.stdout)
    status = 0
    try:
        exec(observer.compile(source, "program.py"), vars(module))
    except SystemExit as ending:
        status = int(ending.code not in (None, 0))
    except BaseException as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        status = 1
    observer.flush()
    with open(notes, "w") as stream:
        stream.write(json.dumps([observer.values, observer.printed_by, observer.caught]))
    return status


def _become_child(
    request: dict[str, Any], folder: str, pipes: list[int], own: list[int]
) -> NoReturn:
    status = _CANNOT_START
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        for descriptor in own:
            os.close(descriptor)
        os.dup2(pipes[0], 1)
        os.dup2(pipes[1], 2)
        os.chdir(folder)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        seconds = math.ceil(request["cpu"])
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
        resource.setrlimit(resource.RLIMIT_AS, (request["memory"],) * 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (request["file_size"],) * 2)
        if request["argv"]:
            os.execvpe(request["argv"][0], request["argv"], {**request["env"], "TMPDIR": folder})
        # Shrinking makes many endless loops, and RLIMIT_CPU would give each a whole second.
        signal.setitimer(signal.ITIMER_PROF, request["cpu"])
        status = _interpret(request["source"], pipes[2])
    except BaseException as error:
        os.write(2, f"cannot start: {error}\n".encode(errors="replace"))
    finally:
        os._exit(status)


def _is_asleep(pid: int) -> bool:
    """Tells a process that waits for ever from one that a busy machine has kept waiting."""
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().rpartition(")")[2].split()[0] == "S"


def _watch(
    pid: int, request: dict[str, Any], read: dict[int, bytearray], owner: int, wake: int
) -> str:
    """Collects output until the child ends or must be ended, and says which limit it met."""
    deadline = time.monotonic() + request["wall"]
    limits = dict(zip(read, (request["output"], request["output"], _MAX_NOTES_BYTES)))  # noqa: B905
    watched = [*read, owner, wake]
    while True:
        ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        left = deadline - time.monotonic()
        if not ended and left <= 0:
            return "asleep" if _is_asleep(pid) else "starved"
        ready = select.select(watched, [], [], 0 if ended else left)[0]
        if ended and not ready:
            return ""
        if owner in ready:
            raise EOFError
        for descriptor in ready:
            chunk = os.read(descriptor, 1 << 16)
            if not chunk:
                watched.remove(descriptor)
            elif descriptor in read:
                read[descriptor] += chunk
                if len(read[descriptor]) > limits[descriptor]:
                    return "output"


def _run(request: dict[str, Any], scratch: str, own: list[int]) -> dict[str, Any]:
    folder = request["folder"] or os.path.join(scratch, "run")
    os.makedirs(folder, exist_ok=True)
    readers, writers = zip(*(os.pipe() for _ in range(3)))  # noqa: B905
    read = {reader: bytearray() for reader in readers}
    pid = os.fork()
    if pid == 0:
        _become_child(request, folder, list(writers), [*own, *readers])
    try:
        for writer in writers:
            os.close(writer)
        limit = _watch(pid, request, read, own[0], own[1])
    finally:
        os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        _, status, usage = os.wait4(pid, 0)
        for reader in readers:
            os.close(reader)
        # An empty one is kept: removing it can wait on the disk for as long as a program runs.
        with contextlib.suppress(OSError):
            if not request["folder"] and os.listdir(folder):
                shutil.rmtree(folder, ignore_errors=True)
    code, cpu = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
    if -code in (signal.SIGXCPU, signal.SIGPROF) or (code < 0 and cpu >= request["cpu"]):
        limit = limit or "cpu"
    stdout, stderr, notes = map(bytes, read.values())
    return {
        "status": code,
        "limit": limit,
        "stdout": stdout,
        "stderr": stderr,
        "notes": notes,
        "cpu": cpu,
        "own_cpu": time.process_time(),
    }


def _claim(folder: str) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _sweep_abandoned_scratch() -> None:
    for folder in glob.glob(
        os.path.join(glob.escape(tempfile.gettempdir()), _SCRATCH_PREFIX + "*")
    ):
        with contextlib.suppress(OSError):
            # A folder made just now may be about to be claimed.
            if time.time() - os.stat(folder).st_mtime > 60:
                os.close(_claim(folder))
                shutil.rmtree(folder)


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # Spoils the reply pipe rather than raising, so that no clean-up is cut short.
    signal.signal(signal.SIGTERM, lambda *_: os.dup2(0, replies.fileno()))
    _sweep_abandoned_scratch()
    # A collection in a child would else copy every page that it shares with this process.
    gc.freeze()
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX) as scratch:
        own = [requests.fileno(), wake, waker, replies.fileno(), _claim(scratch)]
        version = sys.implementation.name + " " + sys.version.split()[0]
        reply = {"scratch": scratch, "version": version}
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                pickle.dump(reply, replies, protocol=4)
                replies.flush()
                reply = _run(pickle.load(requests), scratch, own)
    os._exit(0)


if __name__ == "__main__":
    _serve()
