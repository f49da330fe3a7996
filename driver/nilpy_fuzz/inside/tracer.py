"""Traces programs on one build. A traced run is never evidence."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.outcome import CANARY
from nilpy_fuzz.execution.toolchain import Workspace
from nilpy_fuzz.execution.ways import Warm
from nilpy_fuzz.inside.code import BuildCode, code_of
from nilpy_fuzz.inside.machine import Machine
from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.inside.recording import Recording
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.subject import Subject
from nilpy_fuzz.tracing.executable import read_image

_CANARY_SECONDS = 10


class Tracer:
    def __init__(self, compiler: Compiler, code: BuildCode) -> None:
        self.compiler = compiler
        self.code = code
        self.build = compiler.setup.build

    @cached_property
    def machines(self) -> list[Machine]:
        """The compiler's, and that of the runtime which every program has."""
        found = [self.code.compiler_machine()]
        compiled = self.compiler.warm.compile(Files(CANARY), (), _CANARY_SECONDS)
        if isinstance(compiled, Workspace):
            found.append(Machine(compiled.output, self.code.runtime_in(compiled.output, ())))
        return found

    @contextmanager
    def recording(
        self,
        known: Mapping[str, int],
        *,
        is_of_one_program: bool = False,
        only: frozenset[str] | None = None,
    ) -> Iterator[Recording]:
        """Traces every compile and run meanwhile."""
        toolchain = self.compiler.toolchain
        toolchain.recorder = recording = Recording(
            self.code, known, is_of_one_program=is_of_one_program, only=only
        )
        try:
            yield recording
        finally:
            toolchain.recorder = None

    def trace(self, subject: Subject, flags: Sequence[str], known: Mapping[str, int]) -> Recording:
        """What one program reaches beyond `known`, compiled warm."""
        started = time.thread_time() + self.compiler.launcher.cpu
        with self.recording(known, is_of_one_program=True) as recording:
            Warm(self.compiler, flags).trial(subject)
        spent = time.thread_time() + self.compiler.launcher.cpu - started
        self.compiler.tally["tracing_ms"] += round(spent * 1000)
        return recording

    def baseline(self, flags: Sequence[str]) -> Recording:
        """What every program reaches."""
        return self.trace(self.compiler.oracle.observe(CANARY), flags, {})


def why_not_traced(compiler: Compiler) -> str:
    """Empty if tracing works."""
    if not compiler.setup.target.tracing:
        return "the target declares none"
    # This finds out whether ptrace is allowed.
    compiler.warm.start()
    if compiler.warm.why_not:
        return compiler.warm.why_not
    if not compiler.build.executable or not read_image(compiler.build.executable):
        return "the compiler is not an x86-64 executable with fixed addresses"
    return ""


_TRACERS: dict[Compiler, Tracer] = {}


def tracer_of(compiler: Compiler) -> Tracer | None:
    """None if this compiler cannot be traced."""
    known = _TRACERS.get(compiler)
    if known and known.build == compiler.setup.build and not compiler.warm.why_not:
        return known
    if why_not_traced(compiler) or not (code := code_of(compiler)):
        return None
    _TRACERS[compiler] = Tracer(compiler, code)
    return _TRACERS[compiler]


@contextmanager
def reaching(compiler: Compiler, known: Mapping[str, int], reach: Reach) -> Iterator[None]:
    """Adds to `reach` what is executed meanwhile beyond `known`, if the compiler can be traced."""
    if not (tracer := tracer_of(compiler)):
        yield
        return
    with tracer.recording(known) as recording:
        yield
    reach.add(recording.reach(tracer.build))
