"""Finds what the programs that a user names reach in the compiler and its runtime."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.execution.ways import Warm
from nilpy_fuzz.inside.procedures import Blocks
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.inside.tracer import reaching, tracer_of, why_not_traced
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.workers.tasks import Context

_PROGRAMS_TO_A_TASK = 25


@dataclass
class Traced:
    reach: Reach = field(default_factory=Reach)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each program that was left out cannot be run."""
    compiled: int = 0


def _trace(context: Context, programs: Mapping[str, Files], known: Blocks) -> Traced:
    compiler, traced = context.compiler, Traced()
    if not tracer_of(compiler):
        raise CannotWork(f"nothing can be traced: {why_not_traced(compiler)}")
    with reaching(compiler, known, traced.reach):
        for name, files in programs.items():
            try:
                trial = Warm(compiler).trial(compiler.oracle.observe(files))
            except (Invalid, ReachesOutside) as reason:
                traced.skipped[name] = str(reason)
            else:
                traced.compiled += trial.outcome.ending not in COMPILE_TIME_KINDS
    return traced


class Reaching:
    def __init__(self, session: Session, programs: Mapping[str, Files]) -> None:
        self._session = session
        self._waiting = [*programs.items()]
        self.traced = Traced()
        self.done = 0

    def _next_job(self) -> Job | None:
        programs = dict(self._waiting[:_PROGRAMS_TO_A_TASK])
        del self._waiting[:_PROGRAMS_TO_A_TASK]

        def take(more: Traced | None) -> None:
            more = more or Traced(skipped=dict.fromkeys(programs, "its worker was lost"))
            self.traced.reach.add(more.reach)
            self.traced.skipped |= more.skipped
            self.traced.compiled += more.compiled
            self.done += len(programs)

        known = self.traced.reach.blocks
        return Job("coverage", _trace, (programs, known), take) if programs else None

    def run(self, watch: Callable[[], None]) -> None:
        self._session.drive(self._next_job, watch)
