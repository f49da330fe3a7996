"""Reading and writing the files that we keep, so that no failure leaves half of one."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from nilpy_fuzz.errors import CannotWork

MAX_FILE_BYTES = 20_000_000
Record = TypeVar("Record")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise CannotWork(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise CannotWork(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CannotWork(f"{path} is not UTF-8 text: save it as UTF-8") from error


def _require_no_conflict(text: str, path: Path) -> None:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith("<<<<<<< "):
            raise CannotWork(f"{path}, line {number}: unresolved merge conflict")


def read_json(path: Path) -> Any:
    data = read_bytes(path)
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        _require_no_conflict(data.decode(errors="replace"), path)
        raise CannotWork(f"{path} is not valid JSON: {error}") from error


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    _require_no_conflict(text, path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CannotWork(f"{path} is not valid TOML: {error}") from error


def load(record: type[Record], data: object, where: str) -> Record:
    """Turns parsed JSON or TOML into a record, naming whatever does not fit."""
    try:
        return msgspec.convert(data, record)
    except msgspec.ValidationError as error:
        unknown = re.search(r"unknown field `(.*?)`", str(error))
        keys = getattr(record, "__struct_fields__", ())
        near = difflib.get_close_matches(unknown[1], keys, n=1) if unknown else []
        advice = f"; did you mean {near[0]}?" if near else ""
        raise CannotWork(f"{where}: {str(error).replace('`$.', '`')}{advice}") from error


def write_bytes(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replaces the file in one step. A durable file survives a power cut too."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise CannotWork(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    write_bytes(path, text.encode(errors="surrogateescape"), durable=durable)


def write_json(path: Path, value: object, *, durable: bool = True) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n", durable=durable)


def write_json_by_key(path: Path, table: Mapping[str, object]) -> None:
    """A line for each key. If git keeps both sides of a conflict, that is still valid JSON."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
