"""What is learnt about a build, kept in the user's cache folder under the build's identity."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec
from filelock import FileLock

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.storage import Record, load, read_bytes, read_json, write_bytes, write_json


@dataclass
class Learnt:
    costs: Costs
    trials: dict[str, Divergence | None] = field(default_factory=dict)
    """How each probe and catalogue program came out, by a hash of its source."""
    refusals: dict[str, int] = field(default_factory=dict)
    """The compiles that refused programs have cost, by feature."""
    attempts: dict[str, int] = field(default_factory=dict)
    """The generated programs that had each feature."""
    working_flags: list[tuple[str, ...]] = field(default_factory=list)


def folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nilpy-fuzz")


def _path(build: str) -> Path:
    return folder() / f"{build}.json"


def recall(build: str) -> Learnt | None:
    """A cache that cannot be read is learnt again."""
    try:
        return load(Learnt, read_json(_path(build)), "cache")
    except CannotWork:
        return None


def remember(build: str, learnt: Learnt) -> None:
    with contextlib.suppress(CannotWork):
        write_json(_path(build), asdict(learnt))


def once(name: str, record: type[Record], work_out: Callable[[], Record]) -> Record:
    """What `work_out` gives. Of several workers, one works it out and the others wait for it."""
    path = folder() / name
    with contextlib.ExitStack() as locks:
        with contextlib.suppress(OSError, CannotWork, msgspec.DecodeError):
            locks.enter_context(FileLock(f"{path}.lock"))
            return msgspec.msgpack.decode(read_bytes(path), type=record)
        result = work_out()
        with contextlib.suppress(CannotWork):
            write_bytes(path, msgspec.msgpack.encode(result), durable=False)
        return result
