"""Reach: how much of the compiler and of its runtime has been executed, by procedure."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from nilpy_fuzz.execution.target import Tracing
from nilpy_fuzz.inside.procedures import Blocks


@dataclass(frozen=True)
class Reached:
    """One procedure."""

    procedure: str
    part: str
    file: str
    line: int
    size: int
    blocks: int
    mask: int
    """A bit for each block that has been executed."""

    @property
    def reached(self) -> int:
        return self.mask.bit_count()

    @property
    def heading(self) -> str:
        return self.file or f"the {self.part}, source unknown"


def share(procedures: Iterable[Reached]) -> float:
    listed = [*procedures]
    return sum(each.reached for each in listed) / max(sum(each.blocks for each in listed), 1)


@dataclass
class Reach:
    build: str = ""
    procedures: dict[str, Reached] = field(default_factory=dict)
    """By key."""

    @property
    def blocks(self) -> Blocks:
        return {key: each.mask for key, each in self.procedures.items() if each.mask}

    def add(self, later: "Reach") -> None:
        """What an earlier build reached still counts where a procedure has kept its shape."""
        if not later.procedures:
            return
        earlier = self.procedures
        if later.build != self.build:
            self.build, self.procedures = later.build, {}
        for key, new in later.procedures.items():
            old = earlier.get(key)
            is_alike = old and (old.size, old.blocks) == (new.size, new.blocks)
            self.procedures[key] = (
                replace(new, mask=new.mask | old.mask) if old and is_alike else new
            )

    def by_file(self) -> dict[str, list[Reached]]:
        found = defaultdict(list)
        for each in self.procedures.values():
            found[each.heading].append(each)
        return dict(sorted(found.items()))

    def parts(self, tracing: Tracing | None) -> dict[str, list[Reached]]:
        """The front end and the runtime. Without names or source, all of the compiler stands in."""

        def of(files: Iterable[str]) -> list[Reached]:
            return [each for each in self.procedures.values() if PurePath(each.file).name in files]

        def whole(part: str) -> list[Reached]:
            return [each for each in self.procedures.values() if each.part == part]

        front_end = of(tracing.front_end) if tracing else []
        parts = {"front end": front_end} if front_end else {"compiler": whole("compiler")}
        parts["runtime"] = (of(tracing.runtime) if tracing else []) or whole("runtime")
        return {name: procedures for name, procedures in parts.items() if procedures}

    def shares(self, tracing: Tracing | None) -> dict[str, float]:
        return {name: round(share(each), 4) for name, each in self.parts(tracing).items()}

    def with_most_left(self, tracing: Tracing | None) -> list[Reached]:
        """The named procedures of those parts, by how many of their blocks have never run."""
        named = (each for part in self.parts(tracing).values() for each in part if each.procedure)
        return sorted(named, key=lambda each: (each.reached - each.blocks, each.procedure))

    def never_run(self, tracing: Tracing | None) -> list[Reached]:
        """The largest first."""
        return [each for each in self.with_most_left(tracing) if not each.mask]
