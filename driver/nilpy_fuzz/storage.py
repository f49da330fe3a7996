"""Reading and writing the files that we keep, so that no failure leaves half of one."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from nilpy_fuzz.errors import CannotWork

MAX_FILE_BYTES = 20_000_000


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


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise CannotWork(f"{path} is not valid JSON: {error}") from error


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith("<<<<<<< "):
            raise CannotWork(f"{path}, line {number}: unresolved merge conflict")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CannotWork(f"{path} is not valid TOML: {error}") from error


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    """Replaces the file in one step. A durable file survives a power cut too."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(text.encode())
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise CannotWork(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_json(path: Path, value: object, *, durable: bool = True) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n", durable=durable)
