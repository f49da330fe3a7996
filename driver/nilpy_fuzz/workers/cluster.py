"""The same tasks on a Dask cluster. TLS comes from Dask's own settings; we open no port."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import nilpy_fuzz
import nilpy_smith
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Lab, Setup
from nilpy_fuzz.workers.local import WorkerLost

_CONNECT_SECONDS = 10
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
            lab = Lab(setup)
        except CannotWork as error:
            return str(error)
        facts += [
            ("compiler build", lab.build.identity, setup.build),
            ("oracle", lab.launcher.version, setup.oracle),
        ]
        lab.close()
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
        self._killed = dask.KilledWorker
        try:
            self._client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CannotWork(f"cannot reach the scheduler {address}: {error}") from error
        self._await_workers(address)
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        answers = self._client.run(mismatch, setups, _versions(), on_error="return")
        for worker, answer in answers.items():
            if answer:
                name = workers.get(worker, {}).get("name", "")
                say(f"refused worker {name} at {worker}: {answer}")
        self._accepted = [worker for worker, answer in answers.items() if not answer]
        self._executor = self._client.get_executor(workers=self._accepted, pure=False)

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

    @property
    def size(self) -> int:
        """The threads of the accepted workers that are still there."""
        try:
            threads: dict[str, int] = self._client.nthreads()
        except (OSError, RuntimeError) as error:
            raise CannotWork(f"lost the scheduler: {error}") from error
        if not (size := sum(threads.get(worker, 0) for worker in self._accepted)):
            raise CannotWork("the cluster has no worker with the same build, oracle and generator")
        return size

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Dask itself moves a task to another worker when its own is lost."""
        outer: Future[Any] = Future()

        def relay(inner: Future[Any]) -> None:
            error = WorkerLost() if inner.cancelled() else inner.exception()
            if error:
                outer.set_exception(WorkerLost() if isinstance(error, self._killed) else error)
            else:
                outer.set_result(inner.result())

        # One opaque argument, or Dask would search our dataclasses for its own collections.
        self._executor.submit(partial(function, *arguments)).add_done_callback(relay)
        return outer

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
