"""The small process that starts every child, bounds it, and cleans up after it.

It forks faster than the large worker would, is a warm CPython for the oracle, and holds the warm
compilers. When its owner dies, however suddenly, its input closes: it then ends its children and
removes the scratch folder. It runs under the oracle's Python, so it needs no other package.
"""

from __future__ import annotations

import contextlib
import fcntl
import gc
import glob
import importlib
import math
import os
import pickle
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
from typing import TYPE_CHECKING, Any, NoReturn

if __name__ == "__main__":
    sys.path.append(os.path.normpath(os.path.join(__file__, "../../..")))

from nilpy_fuzz.execution.interpreter import interpret

if TYPE_CHECKING:
    from nilpy_fuzz.tracing.breakpoints import Tracee

_CANNOT_START = 127
_MAX_NOTES_BYTES = 50_000_000

Message = dict[str, Any]


def _bound(pid: int, request: Message) -> None:
    seconds = math.ceil(request["cpu"])
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
    resource.prlimit(pid, resource.RLIMIT_CPU, (seconds, seconds + 1))
    resource.prlimit(pid, resource.RLIMIT_AS, (request["memory"],) * 2)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (request["file_size"],) * 2)


def _is_asleep(pid: int) -> bool:
    """Tells a process that waits for ever from one that a busy machine has kept waiting."""
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().rpartition(")")[2].split()[0] == "S"


def _end(pid: int) -> tuple[int, float]:
    """Ends a child and all that it started. Returns its exit code and CPU time."""
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    while True:
        _, status, usage = os.wait4(pid, 0)
        if not os.WIFSTOPPED(status):
            return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime


def _cpu_so_far(pid: int) -> float:
    with open(f"/proc/{pid}/stat") as stat:
        user, system = stat.read().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _tracee(pid: int, request: Message) -> Tracee | None:
    if not request.get("breakpoints"):
        return None
    from nilpy_fuzz.tracing.breakpoints import Tracee

    return Tracee(pid, *request["breakpoints"])


class _Server:
    def __init__(self, scratch: str, owner: int, wake: int, own: list[int]) -> None:
        self._scratch = scratch
        self._owner = owner
        self._wake = wake
        self._own = [owner, wake, *own]
        self._held: dict[str, Any] = {}
        """The warm compilers, each by the file that it writes its messages to."""

    def _become_child(self, request: Message, outputs: list[int], closed: list[int]) -> NoReturn:
        status = _CANNOT_START
        try:
            os.setsid()
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGCHLD, signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            for descriptor in (*self._own, *closed):
                os.close(descriptor)
            os.dup2(outputs[0], 1)
            os.dup2(outputs[1], 2)
            os.chdir(request["folder"])
            _bound(0, request)
            # Shrinking makes many endless loops, and RLIMIT_CPU would give each a whole second.
            signal.setitimer(signal.ITIMER_PROF, request["cpu"])
            if "script" in request:
                status = interpret(request["script"], outputs[2])
            else:
                if "holds_at" in request or request["breakpoints"]:
                    sys.modules["nilpy_fuzz.tracing.ptrace"].trace_me()
                environment = {"TMPDIR": request["folder"], **request["env"]}
                os.execvpe(request["argv"][0], request["argv"], environment)
        except BaseException as error:
            os.write(2, f"cannot start: {error}\n".encode(errors="replace"))
        finally:
            os._exit(status)

    def _watch(
        self,
        pid: int,
        deadline: float,
        room: dict[int, int],
        read: dict[int, bytearray],
        tracee: Tracee | None = None,
    ) -> str:
        """Collects output until the child ends, stops or must be ended. Says what limit it met."""
        watched = [*room, self._owner, self._wake]
        while True:
            ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if ended and tracee and ended.si_code == os.CLD_TRAPPED:
                # It may have been killed since it stopped.
                with contextlib.suppress(ProcessLookupError):
                    tracee.carry_on()
                ended = None
            left = deadline - time.monotonic()
            if not ended and left <= 0:
                return "asleep" if _is_asleep(pid) else "starved"
            ready = select.select(watched, [], [], 0 if ended else left)[0]
            if ended and not ready:
                return ""
            if self._owner in ready:
                raise EOFError
            for descriptor in ready:
                chunk = os.read(descriptor, 1 << 16)
                if not chunk:
                    watched.remove(descriptor)
                elif descriptor in room:
                    read[descriptor] += chunk
                    if len(read[descriptor]) > room[descriptor]:
                        return "output"

    def _finish(
        self, pid: int, request: Message, readers: list[int], tracee: Tracee | None
    ) -> Message:
        started = time.monotonic()
        sizes = request["output"], request["output"], _MAX_NOTES_BYTES
        room = dict(zip(readers, sizes, strict=False))
        read = {reader: bytearray() for reader in readers}
        try:
            limit = self._watch(pid, started + request["wall"], room, read, tracee)
        finally:
            code, cpu = _end(pid)
            if tracee:
                tracee.close()
        if -code in (signal.SIGXCPU, signal.SIGPROF) or (code < 0 and cpu >= request["cpu"]):
            limit = limit or "cpu"
        outputs = dict(zip(("stdout", "stderr", "notes"), map(bytes, read.values())))  # noqa: B905
        seconds = time.monotonic() - started
        return {"status": code, "limit": limit, "cpu": cpu, "seconds": seconds, **outputs} | (
            {"hits": tracee.hits, "stack": tracee.stack} if tracee else {}
        )

    def run(self, request: Message) -> Message:
        empty_folder = os.path.join(self._scratch, "run")
        os.makedirs(empty_folder, exist_ok=True)
        request["folder"] = request["folder"] or empty_folder
        if request.get("breakpoints"):
            importlib.import_module("nilpy_fuzz.tracing.ptrace")
        readers, writers = map(list, zip(*(os.pipe() for _ in range(3))))  # noqa: B905
        pid = os.fork()
        if pid == 0:
            self._become_child(request, writers, readers)
        try:
            for writer in writers:
                os.close(writer)
            return self._finish(pid, request, readers, _tracee(pid, request))
        finally:
            for reader in readers:
                os.close(reader)
            # An empty one is kept: removing it can wait on the disk for as long as a program runs.
            with contextlib.suppress(OSError):
                if os.listdir(empty_folder):
                    shutil.rmtree(empty_folder, ignore_errors=True)

    def hold(self, request: Message) -> Message:
        """Starts a command, and holds it as it opens a file. `stderr` says why that failed."""
        pid, deadline = 0, time.monotonic() + request["wall"]

        def wait() -> None:
            if self._watch(pid, deadline, {}, {}):
                raise OSError("it did not get there in time")

        self.release(request)
        log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        try:
            # Only here, so that a Python without ctypes can still be the oracle.
            from nilpy_fuzz.tracing.fork_server import ForkServer

            pid = os.fork()
            if pid == 0:
                self._become_child(request, [log, log], [])
            self._held[request["log"]] = ForkServer(pid, request["holds_at"], wait)
        except (OSError, ImportError) as error:
            return {"status": 1, "stderr": str(error).encode(), "cpu": _end(pid)[1] if pid else 0}
        except EOFError:
            _end(pid)
            raise
        finally:
            os.close(log)
        return {"status": 0, "cpu": _cpu_so_far(pid)}

    def resume(self, request: Message) -> Message | None:
        """Runs a copy of a held command to its end. None if the held one has died."""
        os.truncate(request["log"], 0)
        from nilpy_fuzz.tracing import ptrace

        try:
            pid = self._held[request["log"]].fork()
            _bound(pid, request)
            if tracee := _tracee(pid, request):
                tracee.arm()
            (ptrace.run if tracee else ptrace.detach)(pid)
        except OSError:
            self.release(request)
            return None
        reply = self._finish(pid, request, [], tracee)
        with open(request["log"], "rb") as log:
            return reply | {"stdout": log.read(request["output"])}

    def release(self, request: Message) -> None:
        if held := self._held.pop(request["log"], None):
            _end(held.pid)

    def release_all(self) -> None:
        for log in list(self._held):
            self.release({"log": log})


def _claim(folder: str) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _sweep_abandoned_scratch(prefix: str) -> None:
    for folder in glob.glob(os.path.join(glob.escape(tempfile.gettempdir()), prefix + "*")):
        with contextlib.suppress(OSError):
            # A folder made just now may be about to be claimed.
            if time.time() - os.stat(folder).st_mtime > 60:
                os.close(_claim(folder))
                shutil.rmtree(folder)


def _serve(prefix: str) -> None:
    sys.path.pop()  # The observed programs are not to find our packages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # Spoils the reply pipe rather than raising, so that no clean-up is cut short.
    signal.signal(signal.SIGTERM, lambda *_: os.dup2(0, replies.fileno()))
    _sweep_abandoned_scratch(prefix)
    # A collection in a child would else copy every page that it shares with this process.
    gc.freeze()
    with tempfile.TemporaryDirectory(prefix=prefix) as scratch:
        own = [waker, replies.fileno(), _claim(scratch)]
        server = _Server(scratch, requests.fileno(), wake, own)
        version = sys.implementation.name + " " + sys.version.split()[0]
        reply = {"scratch": scratch, "version": version}
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                pickle.dump((reply, time.process_time()), replies, protocol=4)
                replies.flush()
                action, request = pickle.load(requests)
                reply = getattr(server, action)(request)
        server.release_all()
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1])
