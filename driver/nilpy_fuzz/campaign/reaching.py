"""Finds what the programs that a user names reach in the compiler and its runtime."""

from collections.abc import Callable, Mapping

from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.ways import Warm
from nilpy_fuzz.inside.procedures import Blocks
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.inside.tracer import reaching, tracer_of, why_not_traced
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.workers.tasks import Context

_PROGRAMS_TO_A_TASK = 25


def _trace(
    context: Context, programs: Mapping[str, Files], known: Blocks
) -> tuple[Reach, dict[str, str]]:
    """Also says why each program that was left out cannot be run."""
    compiler, reach, skipped = context.compiler, Reach(), {}
    if not tracer_of(compiler):
        raise CannotWork(f"nothing can be traced: {why_not_traced(compiler)}")
    with reaching(compiler, known, reach):
        for name, files in programs.items():
            try:
                Warm(compiler).trial(compiler.oracle.observe(files))
            except (Invalid, ReachesOutside) as reason:
                skipped[name] = str(reason)
    return reach, skipped


class Reaching:
    def __init__(self, session: Session, programs: Mapping[str, Files]) -> None:
        self._session = session
        self._waiting = [*programs.items()]
        self.reach = Reach()
        self.skipped: dict[str, str] = {}
        self.done = 0

    def _next_job(self) -> Job | None:
        programs = dict(self._waiting[:_PROGRAMS_TO_A_TASK])
        del self._waiting[:_PROGRAMS_TO_A_TASK]

        def take(result: tuple[Reach, dict[str, str]] | None) -> None:
            reach, skipped = result or (Reach(), dict.fromkeys(programs, "its worker was lost"))
            self.reach.add(reach)
            self.skipped |= skipped
            self.done += len(programs)

        return Job("coverage", _trace, (programs, self.reach.blocks), take) if programs else None

    def run(self, watch: Callable[[], None]) -> None:
        self._session.drive(self._next_job, watch)
