"""A finding: the evidence for one cause, whole, as it stands in finding.json."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.outcome import Divergence, Kind
from nilpy_fuzz.explain.boundary import Row
from nilpy_fuzz.explain.suspects import Inside
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.source.files import MODULE_PATH, Files, encode
from nilpy_fuzz.storage import load, read_json, write_bytes, write_json_by_key

FORMAT = 2
"""Format 1 is format 2 without the keys that have a default."""
DEFAULT_LEVEL = "default"
_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,99}")


@dataclass(frozen=True)
class Finding:
    """docs/ledger.md describes each key."""

    format: int
    id: str
    target: str
    kind: Kind
    title: str
    message: str
    repro: str
    expected: str
    actual: str
    flags: tuple[str, ...]
    trigger: str
    boundary: tuple[Row, ...]
    original: Origin
    build: str
    oracle: str
    replay: str
    needs_neighbour: bool = False
    levels: dict[str, bool] = field(default_factory=dict)
    """Whether the repro fails at each optimisation level that has been tried."""
    lane: Literal["", "N", "A"] = ""
    modules: dict[str, str] = field(default_factory=dict)
    inside: Inside = field(default_factory=Inside)

    @property
    def files(self) -> Files:
        return Files(self.repro, self.modules)

    @property
    def divergence(self) -> Divergence:
        return Divergence(self.kind, self.message)


def require_format(number: object, where: str) -> None:
    if type(number) is not int or number < 1:
        raise CannotWork(f"{where}: no format number, so this is not a file of nilpy-fuzz")
    if number > FORMAT:
        raise CannotWork(f"{where}: format {number} is newer than this nilpy-fuzz reads ({FORMAT})")


def read_finding(path: Path) -> Finding:
    data = read_json(path)
    require_format(data.get("format") if isinstance(data, dict) else None, str(path))
    finding = load(Finding, data, str(path))
    # The file may have come by mail: these parts reach file names.
    if not _ID.fullmatch(finding.id):
        raise CannotWork(f"{path}: {finding.id!r} is not an id")
    for module in (*finding.modules, *finding.original.modules):
        if not MODULE_PATH.fullmatch(module):
            raise CannotWork(f"{path}: {module!r} is not the path of a module")
    try:
        if finding.trigger:
            parse_trigger(finding.trigger)
    except ValueError as error:
        raise CannotWork(f"{path}: {error}") from error
    return finding


def write_finding(finding: Finding, folder: Path) -> None:
    for path, text in {**finding.modules, "repro.npy": finding.repro}.items():
        write_bytes(folder / path, encode(text))
    table = asdict(finding)
    # The last line has no comma, so it must be the same on both sides of a merge.
    table["replay"] = table.pop("replay")
    write_json_by_key(folder / "finding.json", table)


def suggest_lane(levels: dict[str, bool]) -> Literal["N", "A"]:
    """N is the front end; A is the IR and code generation, where the levels differ."""
    return "N" if len(set(levels.values())) == 1 else "A"
