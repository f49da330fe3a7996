"""Everything that decides a program's bytes."""

from dataclasses import dataclass

VERSION = 2
DEFAULT_SIZE = 5
MAX_SIZE = 200
MAX_MODULES = 20


@dataclass(frozen=True)
class Recipe:
    seed: int
    profile: str = "nilpy"
    size: int = DEFAULT_SIZE
    """The number of outermost steps. A step's blocks hold further ones."""
    features: tuple[str, ...] = ()
    """The swarm to draw from. When empty, the seed chooses it."""
    modules: int = 0
    """How many modules the definitions are spread over."""

    def command(self, *, trace: bool) -> str:
        words = [f"nilpy_smith --seed {self.seed} --profile {self.profile} --size {self.size}"]
        if self.features:
            words.append("--features " + ",".join(self.features))
        if self.modules:
            words.append(f"--modules {self.modules} -o program")
        if trace:
            words.append("--trace")
        return " ".join(words)
