"""Local worker processes behind `concurrent.futures`.

ProcessPoolExecutor will not do: one dead worker breaks all its tasks, it cannot stop one in
mid-task, and its workers outlive a coordinator that is killed.
"""

import contextlib
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol


class WorkerLost(Exception):
    """The task's worker died. Nothing else is affected."""


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def close(self) -> None: ...


def _stop(worker: subprocess.Popen[bytes]) -> None:
    assert worker.stdin and worker.stdout
    with contextlib.suppress(BrokenPipeError):
        worker.stdin.close()
    worker.wait()
    worker.stdout.close()


class LocalPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._workers: list[subprocess.Popen[bytes]] = []

    def _start(self) -> subprocess.Popen[bytes]:
        # A session of its own keeps Ctrl-C for the coordinator, which decides how to stop.
        command = [sys.executable, "-P", "-m", "nilpy_fuzz.workers.worker_process"]
        worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self._workers.append(worker)
        return worker

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        worker = self._start() if self._idle.empty() else self._idle.get()
        return self._threads.submit(self._call, worker, pickle.dumps((function, arguments)))

    def _call(self, worker: subprocess.Popen[bytes], call: bytes) -> Any:
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(call)
            worker.stdin.flush()
            reply = pickle.load(worker.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            _stop(worker)
            raise WorkerLost from error
        self._idle.put(worker)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        for worker in self._workers:
            _stop(worker)
        self._threads.shutdown()
