"""The coordinator's frame: one build, its workers, and the loop that keeps them busy."""

import math
import signal
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution import cache
from nilpy_fuzz.execution.compiler import Compiler, Setup
from nilpy_fuzz.explain.causes import Cause, cause_of_entry
from nilpy_fuzz.explain.recognise import KnownCauses, Tried
from nilpy_fuzz.source.files import digest
from nilpy_fuzz.targets.pxx import catalogue
from nilpy_fuzz.workers.cluster import ClusterPool
from nilpy_fuzz.workers.local import LocalPool, memory_in_use
from nilpy_fuzz.workers.tasks import Context, Pool, Report, Task

_TICK_SECONDS = 0.2
_MEMORY_SECONDS = 5
_MAX_FAILURES_IN_A_ROW = 20


@dataclass(frozen=True)
class Job:
    purpose: str
    """The heading that its compiles and CPU time are counted under."""
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    done: Callable[[Any], None]
    """Is given the function's result, or None if the time ran out or its worker was lost."""
    causes: Sequence[Cause] = ()
    failed: Callable[[str], None] | None = None
    """Is given the traceback, in place of `done`, if our own code raised."""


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
        self.peak_memory = 0
        self.is_interrupted = False
        self._failures_in_a_row = 0
        self._memory_read_at = 0.0
        with ExitStack() as self._cleanup:
            # A new build is measured by a compile, so the two are opened side by side.
            with ThreadPoolExecutor() as threads:
                opening = [threads.submit(self._open, baseline)] if baseline else []
                opened = [self._open(setup), *(each.result() for each in opening)]
            self.compiler, self.learnt = opened[0]
            self.setup = self.compiler.setup
            self.baseline_compiler = opened[1][0] if baseline else None
            self.baseline_trials = opened[1][1].trials if baseline else {}
            self.baseline = self.baseline_compiler.setup if self.baseline_compiler else None
            for compiler, _ in opened:
                self.tally.update(compiler.take_tally())
            setups = [self.setup, *filter(None, [self.baseline])]
            self.pool: Pool = ClusterPool(scheduler, setups, say) if scheduler else LocalPool(jobs)
            self._cleanup.callback(self.pool.close)
            self._cleanup.callback(self.remember)
            cleanup = self._cleanup.pop_all()
        self._cleanup = cleanup
        self._entries = {
            digest(entry.program): entry
            for entry in catalogue.entries().values()
            if setup.target.catalogue or entry.note.every_target
        }

    def _open(self, setup: Setup) -> tuple[Compiler, cache.Learnt]:
        compiler = Compiler(setup)
        self._cleanup.callback(compiler.close)
        compiler.require_oracle()
        identity = compiler.build.identity
        learnt = cache.recall(identity)
        if not learnt:
            learnt = cache.Learnt(compiler.measure())
            cache.remember(identity, learnt)
        elif not compiler.build.is_complete:
            compiler.require_health()
        compiler.setup = replace(
            setup, build=identity, oracle=compiler.launcher.version, costs=learnt.costs
        )
        return compiler, learnt

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def remember(self) -> None:
        cache.remember(self.setup.build, self.learnt)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def _entries_tried(self) -> Tried:
        return {key: self.learnt.trials[key] for key in self._entries.keys() & self.learnt.trials}

    def catalogue_causes(self) -> list[Cause]:
        trials = self.learnt.trials
        return [
            cause_of_entry(each) for key, each in self._entries.items() if trials.get(key, True)
        ]

    def lapsed_entries(self) -> list[str]:
        """Those whose own program no longer diverges on this build."""
        trials = self.learnt.trials
        return [each.id for key, each in self._entries.items() if not trials.get(key, True)]

    def context(self, causes: Sequence[Cause]) -> Context:
        """For work that is done in this process."""
        self.compiler.deadline = self.deadline
        return Context(
            self.compiler, None, KnownCauses(self.compiler, causes, self._entries_tried())
        )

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

    def _task(self, job: Job) -> Task:
        setups, tried = (self.setup, self.baseline), self._entries_tried()
        return Task(
            job.function, job.arguments, *setups, tuple(job.causes), tried, self.seconds_left
        )

    def drive(
        self, next_job: Callable[[], Job | None], tick: Callable[[], None] = lambda: None
    ) -> None:
        """Runs jobs until there are no more, the budget is spent, or a signal comes."""
        running: dict[int, Job] = {}
        numbers = count()
        with self._deferring_signals():
            while not self.is_interrupted:
                room = self.pool.size - len(running) if self.seconds_left > 0 else 0
                while room > 0 and (job := next_job()):
                    running[number := next(numbers)] = job
                    self.pool.submit(number, self._task(job))
                    room -= 1
                # Workers start no compile after the deadline; this is for one that is stuck.
                if not running or -self.seconds_left > 3 * self.setup.costs.fixed + 3:
                    return
                for number, report in self.pool.finished(_TICK_SECONDS):
                    self._finish(running.pop(number), report)
                if time.monotonic() - self._memory_read_at > _MEMORY_SECONDS:
                    self._memory_read_at = time.monotonic()
                    self.peak_memory = max(self.peak_memory, memory_in_use())
                tick()

    def _finish(self, job: Job, report: Report | None) -> None:
        self._failures_in_a_row += 1
        if not report:
            self.tally["lost_tasks"] += 1
            if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
                raise CannotWork("the workers keep dying: is the machine out of memory?")
            job.done(None)
            return
        self.tally.update(report.tally)
        self.tally.update(
            {f"{job.purpose}.{key}": report.tally[key] for key in ("compiles", "cpu_ms")}
        )
        self.learnt.trials.update(report.tried)
        if job.purpose == "fuzz":
            self.learnt.costs = self.learnt.costs.updated(report.tally)
            self.setup = replace(self.setup, costs=self.learnt.costs)
        failure = report.traceback or self._hand_over(job, report.result)
        if not failure:
            self._failures_in_a_row = 0
        elif job.failed and (
            job.purpose != "fuzz" or self._failures_in_a_row < _MAX_FAILURES_IN_A_ROW
        ):
            job.failed(failure)
        else:
            raise RuntimeError(failure)

    @staticmethod
    def _hand_over(job: Job, result: object) -> str:
        """Returns the traceback if taking the result in fails."""
        try:
            job.done(result)
        except (CannotWork, OSError):
            raise
        except Exception:
            return traceback.format_exc()
        return ""
