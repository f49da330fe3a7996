"""The coordinator's frame: one build, its workers, and the loop that keeps them busy."""

import math
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution import cache
from nilpy_fuzz.execution.compiler import Lab, Setup
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.ledger.case import digest
from nilpy_fuzz.targets.pxx import catalogue
from nilpy_fuzz.workers.cluster import ClusterPool
from nilpy_fuzz.workers.local import LocalPool, Pool, WorkerLost
from nilpy_fuzz.workers.tasks import Brief, Report, perform

_TICK_SECONDS = 0.2
_MAX_LOSSES_IN_A_ROW = 10


@dataclass(frozen=True)
class Job:
    purpose: str
    """The heading that its compiles and CPU time are counted under."""
    task: Callable[..., Any]
    arguments: tuple[Any, ...]
    done: Callable[[Any], None]
    """Is given the task's result, or None if the time ran out or its worker was lost."""
    causes: Sequence[Cause] = ()


class Session:
    def __init__(
        self,
        setup: Setup,
        say: Callable[[str], None],
        *,
        jobs: int = 1,
        baseline: Setup | None = None,
        scheduler: str | None = None,
        budget: float = math.inf,
    ) -> None:
        self.say = say
        self.started = time.monotonic()
        self.deadline = self.started + budget
        self.tally: Counter[str] = Counter()
        self.is_interrupted = False
        self._lost_in_a_row = 0
        with ExitStack() as self._cleanup:
            self.lab, self.learnt = self._open(setup)
            self.setup = self.lab.setup
            self.baseline = self._open(baseline)[0].setup if baseline else None
            setups = [self.setup, *filter(None, [self.baseline])]
            self.pool: Pool = ClusterPool(scheduler, setups, say) if scheduler else LocalPool(jobs)
            self._cleanup.callback(self.pool.close)
            self._cleanup.callback(self.remember)
            cleanup = self._cleanup.pop_all()
        self._cleanup = cleanup

    def _open(self, setup: Setup) -> tuple[Lab, cache.Learnt]:
        lab = Lab(setup)
        self._cleanup.callback(lab.close)
        lab.require_oracle()
        learnt = cache.recall(lab.build.identity)
        if not learnt:
            learnt = cache.Learnt(lab.measure())
            cache.remember(lab.build.identity, learnt)
        elif not lab.build.is_complete:
            lab.require_health()
        lab.setup = replace(
            setup, build=lab.build.identity, oracle=lab.launcher.version, costs=learnt.costs
        )
        self.tally.update(lab.take_tally())
        return lab, learnt

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def remember(self) -> None:
        cache.remember(self.setup.build, self.learnt)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def _catalogue(self) -> list[tuple[catalogue.Entry, bool | None]]:
        """Each entry, and whether it still diverges on this build, if that has been tried."""
        entries = catalogue.entries().values() if self.setup.target.catalogue else ()
        trials = self.learnt.trials
        keys = ((entry, digest(entry.source)) for entry in entries)
        return [(entry, bool(trials[key]) if key in trials else None) for entry, key in keys]

    def catalogue_causes(self) -> list[Cause]:
        standing = (
            (entry, applies) for entry, applies in self._catalogue() if applies is not False
        )
        return [replace(entry.cause, is_untried=applies is None) for entry, applies in standing]

    def lapsed_entries(self) -> list[str]:
        return [entry.id for entry, applies in self._catalogue() if applies is False]

    @contextmanager
    def _deferring_signals(self) -> Iterator[None]:
        """A signal only asks the loop to stop, so that no result is half taken in."""

        def note(*_: object) -> None:
            self.is_interrupted = True

        before = {each: signal.signal(each, note) for each in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def drive(
        self, next_job: Callable[[], Job | None], tick: Callable[[], None] = lambda: None
    ) -> None:
        """Runs jobs until there are no more, the budget is spent, or a signal comes."""
        running: dict[Future[Report], Job] = {}
        with self._deferring_signals():
            while not self.is_interrupted:
                room = self.pool.size - len(running) if self.seconds_left > 0 else 0
                while room > 0 and (job := next_job()):
                    brief = Brief(self.setup, self.baseline, tuple(job.causes), self.seconds_left)
                    running[self.pool.submit(perform, brief, job.task, *job.arguments)] = job
                    room -= 1
                # Workers start no compile after the deadline; this is for one that is stuck.
                if not running or -self.seconds_left > 3 * self.setup.costs.fixed + 3:
                    return
                for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                    self._finish(running.pop(future), future)
                tick()

    def run_all(self, jobs: Sequence[Job], tick: Callable[[], None] = lambda: None) -> None:
        remaining = iter(jobs)
        self.drive(lambda: next(remaining, None), tick)

    def _finish(self, job: Job, future: Future[Report]) -> None:
        try:
            report = future.result()
        except WorkerLost as error:
            self.tally["lost_tasks"] += 1
            self._lost_in_a_row += 1
            if self._lost_in_a_row >= _MAX_LOSSES_IN_A_ROW:
                raise CannotWork("the workers keep dying: is the machine out of memory?") from error
            job.done(None)
            return
        self._lost_in_a_row = 0
        self.tally.update(report.tally)
        self.tally.update(
            {f"{job.purpose}.{key}": report.tally[key] for key in ("compiles", "cpu_ms")}
        )
        self.learnt.trials.update(report.trials)
        if job.purpose == "fuzz":
            self.learnt.costs = self.learnt.costs.updated(report.tally)
            self.setup = replace(self.setup, costs=self.learnt.costs)
        job.done(report.result)
