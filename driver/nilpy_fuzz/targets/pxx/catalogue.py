"""Upstream's open bugs, intended differences and documented limits, as shipped in corpus/."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from nilpy_fuzz import records
from nilpy_fuzz.execution.outcome import Kind
from nilpy_fuzz.explain.causes import STANDINGS, Cause, Standing
from nilpy_fuzz.source.scopes import UNTYPED_ROUTES
from nilpy_fuzz.storage import parse_toml, read_text

CORPUS = Path(str(files("nilpy_fuzz.corpus")))
_UNTYPED = f"route={','.join(sorted(UNTYPED_ROUTES))}"


@dataclass(frozen=True)
class Note:
    """One table of an index.toml."""

    kind: Kind
    reason: str
    triggers: tuple[str, ...]
    ticket: str = ""
    says: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    id: str
    standing: Standing
    note: Note
    source: str

    @property
    def cause(self) -> Cause:
        triggers = tuple(each.replace("route=UNTYPED", _UNTYPED) for each in self.note.triggers)
        return Cause(
            self.id,
            self.standing,
            self.note.kind,
            triggers,
            says=self.note.says,
            witness=self.source,
        )


@cache
def entries() -> dict[str, Entry]:
    found = {}
    for standing in STANDINGS:
        index = CORPUS / standing / "index.toml"
        for name, table in parse_toml(read_text(index), index).items():
            note = records.load(Note, table, f"{index}: {name}")
            found[name] = Entry(name, standing, note, read_text(index.with_name(f"{name}.npy")))
    return found
