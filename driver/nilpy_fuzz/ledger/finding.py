"""A finding: the evidence for one cause, whole, as it stands in finding.json."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from nilpy_fuzz import records
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.outcome import Divergence, Kind
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.ledger.case import Origin, Row
from nilpy_fuzz.storage import read_json

FORMAT = 1
DEFAULT_LEVEL = "default"
_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,99}")
_LEVEL = re.compile(r"-O\w{0,4}")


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
    finding = records.load(Finding, data, str(path))
    # The file may have come by mail: these parts reach file names and command lines.
    if not _ID.fullmatch(finding.id):
        raise CannotWork(f"{path}: {finding.id!r} is not an id")
    for flag in (*finding.flags, *finding.original.flags):
        if not _LEVEL.fullmatch(flag):
            raise CannotWork(f"{path}: the flag {flag!r} is not an optimisation level")
    try:
        if finding.trigger:
            parse_trigger(finding.trigger)
    except ValueError as error:
        raise CannotWork(f"{path}: {error}") from error
    return finding


def suggest_lane(levels: dict[str, bool]) -> Literal["N", "A"]:
    """N is the front end; A is the IR and code generation, where the levels differ."""
    return "N" if len(set(levels.values())) == 1 else "A"
