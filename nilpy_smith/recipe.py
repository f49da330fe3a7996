"""Everything that decides a program's bytes."""

from dataclasses import dataclass

VERSION = 1
DEFAULT_SIZE = 5
MAX_SIZE = 200


@dataclass(frozen=True)
class Recipe:
    seed: int
    profile: str = "nilpy"
    size: int = DEFAULT_SIZE
    """The number of steps: operations and scenarios."""
    features: tuple[str, ...] = ()
    """The swarm to draw from. When empty, the seed chooses it."""

    def command(self, *, trace: bool) -> str:
        words = [f"nilpy_smith --seed {self.seed} --profile {self.profile} --size {self.size}"]
        if self.features:
            words.append("--features " + ",".join(self.features))
        if trace:
            words.append("--trace")
        return " ".join(words)
