"""Upstream's open bugs, intended differences and documented limits, as shipped in corpus/."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from nilpy_fuzz.execution.outcome import Kind
from nilpy_fuzz.storage import load, parse_toml, read_text

CORPUS = Path(str(files("nilpy_fuzz.corpus")))
Standing = Literal["known", "intended", "unsupported"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)


class Note(Struct, frozen=True, forbid_unknown_fields=True):
    """One table of an index.toml. docs/differences.md describes the keys."""

    kind: Kind
    reason: str
    triggers: tuple[str, ...]
    ticket: str = ""
    source: str = ""
    says: tuple[str, ...] = ()
    symptom: str = ""
    every_target: bool = False


@dataclass(frozen=True)
class Entry:
    id: str
    standing: Standing
    note: Note
    program: str
    """A program that shows it. The entry applies only while that diverges."""

    @property
    def triggers(self) -> tuple[str, ...]:
        return self.note.triggers


@cache
def entries() -> dict[str, Entry]:
    found = {}
    for standing in STANDINGS:
        index = CORPUS / standing / "index.toml"
        for name, table in parse_toml(read_text(index), index).items():
            note = load(Note, table, f"{index}: {name}")
            found[name] = Entry(name, standing, note, read_text(index.with_name(f"{name}.npy")))
    return found
