"""The same tasks on a Dask cluster. TLS comes from Dask's own settings; we open no port."""

import hashlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any

import nilpy_fuzz
import nilpy_smith
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler, Setup
from nilpy_fuzz.workers.tasks import Report, Task

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_JOIN_SECONDS, _SECONDS_BETWEEN_JOINS = 30, 2


def _source_hash(package: Any) -> str:
    folder = Path(package.__file__).parent
    files = sorted(
        each
        for each in folder.rglob("*")
        if each.suffix in (".py", ".txt") and not each.is_relative_to(folder / "corpus")
    )
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()[:12]


def _versions() -> dict[str, str]:
    generator = f"{nilpy_smith.VERSION} ({_source_hash(nilpy_smith)})"
    return {"generator version": generator, "nilpy-fuzz version": _source_hash(nilpy_fuzz)}


def mismatch(setups: Sequence[Setup], versions: dict[str, str]) -> str:
    """Runs on a worker. Says how it differs from the coordinator, if it does."""
    facts = [(what, _versions()[what], wanted) for what, wanted in versions.items()]
    for setup in setups:
        try:
            compiler = Compiler(setup)
        except CannotWork as error:
            return str(error)
        facts += [
            ("compiler build", compiler.build.identity, setup.build),
            ("oracle", compiler.launcher.version, setup.oracle),
        ]
        compiler.close()
    return "; ".join(
        f"its {what} is {own}, not {wanted}" for what, own, wanted in facts if own != wanted
    )


class ClusterPool:
    def __init__(self, address: str, setups: Sequence[Setup], say: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError as error:
            raise CannotWork(
                "--scheduler needs Dask: install nilpy-fuzz with its extra `dask`"
            ) from error
        dask: Any = distributed
        self._dask = dask
        self._setups = setups
        self._say = say
        self._is_fit: dict[str, bool] = {}
        """By address. A worker that its nanny restarts comes back under a new one."""
        self._running: dict[int, tuple[Any, str]] = {}
        self._threads: dict[str, int] = {}
        try:
            self._client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CannotWork(f"cannot reach the scheduler {address}: {error}") from error
        self._await_workers(address)

    def _await_workers(self, address: str) -> None:
        """Workers that were started just before the run take a moment to join, one by one."""
        try:
            self._client.wait_for_workers(1, timeout=_JOIN_SECONDS)
        except TimeoutError as error:
            self._client.close()
            raise CannotWork(f"no worker has joined the scheduler {address}") from error
        with suppress(TimeoutError):
            while True:
                one_more = len(self._client.nthreads()) + 1
                self._client.wait_for_workers(one_more, timeout=_SECONDS_BETWEEN_JOINS)

    def _look_at_workers(self) -> None:
        try:
            threads: dict[str, int] = self._client.nthreads()
            if unknown := [*threads.keys() - self._is_fit.keys()]:
                self._vet(unknown)
        except (OSError, RuntimeError) as error:
            raise CannotWork(f"lost the scheduler: {error}") from error
        self._threads = {each: count for each, count in threads.items() if self._is_fit.get(each)}

    def _vet(self, addresses: list[str]) -> None:
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        answers = self._client.run(
            mismatch, self._setups, _versions(), workers=addresses, on_error="return"
        )
        for address, answer in answers.items():
            self._is_fit[address] = not answer
            if answer:
                name = workers.get(address, {}).get("name", "")
                self._say(f"refused worker {name} at {address}: {answer}")

    @property
    def size(self) -> int:
        """The threads of the workers that are fit. If all have gone, it waits for one to return."""
        self._look_at_workers()
        deadline = time.monotonic() + (_JOIN_SECONDS if any(self._is_fit.values()) else 0)
        while not self._threads and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            self._look_at_workers()
        if not self._threads:
            raise CannotWork("the cluster has no worker with the same build, oracle and generator")
        return sum(self._threads.values())

    def submit(self, number: int, task: Task) -> None:
        busy = [address for _, address in self._running.values()]
        address = max(self._threads, key=lambda each: self._threads[each] - busy.count(each))
        # A bound method is opaque, where Dask would search a dataclass for its own collections.
        future = self._client.submit(task.__call__, workers=[address], pure=False)
        self._running[number] = future, address

    def finished(self, timeout: float) -> list[tuple[int, Report | None]]:
        with suppress(TimeoutError, CancelledError), self._client.as_current():
            futures = [future for future, _ in self._running.values()]
            self._dask.wait(futures, timeout, "FIRST_COMPLETED")
        ended: list[tuple[int, Report | None]] = []
        for number, (future, address) in list(self._running.items()):
            if future.done() or address not in self._threads:
                del self._running[number]
                ended.append((number, self._report(future)))
        return ended

    def _report(self, future: Any) -> Report | None:
        # Its result may go with a worker that dies just now.
        with suppress(self._dask.KilledWorker, TimeoutError, CancelledError):
            if future.done():
                report: Report = future.result(timeout=_CONNECT_SECONDS)
                return report
        future.cancel()
        return None

    def close(self) -> None:
        self._client.close()
