"""A local worker: reads pickled calls, and writes back their results."""

import gc
import os
import pickle
import queue
import sys
import threading
import traceback
from typing import Any

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.workers.tasks import close_labs


def _listen(calls: queue.SimpleQueue[Any]) -> None:
    """When the coordinator closes the pipe or dies, stops at once, even in mid-task."""
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        close_labs()
        os._exit(0)


def _serve() -> None:
    # Triage makes syntax trees by the thousand, and the default has them scanned again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,)).start()
    while True:
        function, arguments = calls.get()
        try:
            reply = function(*arguments)
        except CannotWork as error:
            reply = error
        except Exception:
            reply = RuntimeError(traceback.format_exc())
        try:
            pickle.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            return


if __name__ == "__main__":
    _serve()
