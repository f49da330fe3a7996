"""A case: one divergence that waits for triage."""

from dataclasses import dataclass, field, replace

from nilpy_fuzz.execution.outcome import Divergence, Outcome, Trial
from nilpy_fuzz.source.files import Files


@dataclass(frozen=True)
class Origin:
    """The evidence as it was first met."""

    source: str
    expected: str = ""
    actual: str = ""
    flags: tuple[str, ...] = ()
    made_by: str = ""
    """The file's name, or how the program came about."""
    generator_version: int | None = None
    seed: int | None = None
    features: tuple[str, ...] = ()
    modules: dict[str, str] = field(default_factory=dict)
    failure: Divergence | None = None

    @property
    def files(self) -> Files:
        return Files(self.source, self.modules)

    def with_files(self, files: Files) -> "Origin":
        return replace(self, source=files.main, modules=files.modules)


@dataclass(frozen=True)
class Case:
    origin: Origin
    files: Files
    """The smallest failing program so far."""
    outcome: Outcome
    """What the target did with it."""
    traits: tuple[str, ...] = ()
    """What the wrong line depends on. Cases with unfamiliar traits go first."""
    is_slow: bool = False
    """It shows in no quick way, so each step of its triage costs a whole compile."""
    neighbours: tuple[str, ...] = ()
    """The pack that it diverged in, itself included. Not stored."""
    needs_neighbour: bool = False
    can_wait: bool = False
    """A refusal of a probe, or of what triage wrote. It spoils no pack meanwhile."""
    baseline: str = ""
    """The build that gets it right, if a commit check met it."""

    @property
    def key(self) -> str:
        return self.origin.files.key

    @property
    def is_at_compile_time(self) -> bool:
        return bool(self.origin.failure and self.origin.failure.is_at_compile_time)


def case_of(trial: Trial, origin: Origin, traits: tuple[str, ...] = ()) -> Case:
    """`origin` says where the program came from, and gets its evidence from the trial."""
    subject, outcome = trial.subject, trial.outcome
    origin = replace(
        origin.with_files(subject.files),
        expected=subject.expected,
        actual=outcome.stdout,
        failure=trial.divergence,
    )
    return Case(origin, subject.files, outcome, traits)
