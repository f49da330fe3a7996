"""What a ledger's campaigns have reached. It is large and always changing, so git ignores it."""

from pathlib import Path

import msgspec

from nilpy_fuzz.inside.reach import Reach
from nilpy_fuzz.storage import load, read_json, write_bytes

_FILE = ".reach.json"


def read_reach(folder: Path) -> Reach:
    path = folder / _FILE
    return load(Reach, read_json(path), str(path)) if path.exists() else Reach()


def add_reach(folder: Path, reach: Reach) -> None:
    """For the holder of the ledger's lock."""
    if reach.procedures:
        total = read_reach(folder)
        total.add(reach)
        write_bytes(folder / _FILE, msgspec.json.encode(total))
