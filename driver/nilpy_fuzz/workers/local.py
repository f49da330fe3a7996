"""Worker processes on this machine.

ProcessPoolExecutor will not do: one dead worker breaks all its tasks, it cannot stop one in
mid-task, and its workers outlive a coordinator that is killed.
"""

import gc
import os
import queue
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import NoReturn

import psutil

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.workers.tasks import Report, Task, close_compilers

_BYTES_FOR_A_WORKER = 1 << 30
_SECONDS_TO_STOP = 5


def default_size() -> int:
    """One worker a core, as far as the free memory goes."""
    cores = len(psutil.Process().cpu_affinity() or [0])
    return max(1, min(cores, psutil.virtual_memory().available // _BYTES_FOR_A_WORKER))


def memory_in_use() -> int:
    """The resident bytes of this process and of all that it has started."""
    total, own = 0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _listen(connection: Connection, tasks: queue.SimpleQueue[Task]) -> None:
    """When the coordinator hangs up or dies, stops at once, even in mid-task."""
    try:
        while True:
            tasks.put(connection.recv())
    finally:
        # The task must stop before the clean-up, or it would write new scratch files.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        time.sleep(_SECONDS_TO_STOP)
        os._exit(1)


def _serve(connection: Connection) -> NoReturn:
    try:
        # A session of its own keeps Ctrl-C for the coordinator, which decides how to stop.
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # The coordinator's other pipes must close when it dies.
        os.closerange(3, connection.fileno())
        os.closerange(connection.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        # Triage makes syntax trees by the thousand, which would be scanned again and again.
        gc.freeze()
        gc.set_threshold(20_000)
        tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(connection, tasks)).start()
        while True:
            try:
                reply: Report | CannotWork = tasks.get()()
            except CannotWork as error:
                reply = error
            with suppress(OSError):
                connection.send(reply)
    except KeyboardInterrupt:
        close_compilers()
    finally:
        os._exit(1)


@dataclass(frozen=True)
class _Worker:
    process: psutil.Process
    connection: Connection


def _stop(workers: list[_Worker]) -> None:
    """Each ends its own children and clears up. Whatever then remains is killed."""
    family = []
    for worker in workers:
        with suppress(psutil.Error):
            family += worker.process.children(recursive=True)
        worker.connection.close()
    _, stuck = psutil.wait_procs([each.process for each in workers], _SECONDS_TO_STOP)
    for process in (*stuck, *family) if stuck else ():
        with suppress(psutil.Error):
            process.kill()


class LocalPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._idle: list[_Worker] = []
        self._busy: dict[int, _Worker] = {}

    @staticmethod
    def _start() -> _Worker:
        """A fork has all our code loaded already."""
        ours, theirs = Pipe()
        if not (pid := os.fork()):
            _serve(theirs)
        theirs.close()
        return _Worker(psutil.Process(pid), ours)

    def submit(self, number: int, task: Task) -> None:
        worker = self._busy[number] = self._idle.pop() if self._idle else self._start()
        with suppress(OSError):  # `finished` reports a worker that has died.
            worker.connection.send(task)

    def finished(self, timeout: float) -> list[tuple[int, Report | None]]:
        ready = wait([each.connection for each in self._busy.values()], timeout)
        return [
            (number, self._receive(self._busy.pop(number)))
            for number, worker in list(self._busy.items())
            if worker.connection in ready
        ]

    def _receive(self, worker: _Worker) -> Report | None:
        try:
            reply: Report | CannotWork = worker.connection.recv()
        except (EOFError, OSError):
            _stop([worker])
            return None
        self._idle.append(worker)
        if isinstance(reply, CannotWork):
            raise reply
        return reply

    def close(self) -> None:
        _stop([*self._idle, *self._busy.values()])
