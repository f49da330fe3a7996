"""The suite on disk.

A program's folder is named by its contents and never changes, so branches of a ledger merge. Its
blocks hold for one build only, and are kept where git ignores them.
"""

import contextlib
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.inside.procedures import Blocks
from nilpy_fuzz.source.files import Files, encode, read_files
from nilpy_fuzz.storage import load, read_json, read_text, write_bytes, write_text

_MAIN = "main.npy"
_LISTS = "procedures.txt", "blocks.txt"


@dataclass(frozen=True)
class Member:
    files: Files
    procedures: frozenset[str]
    """The keys of those that it reaches, less some that many other members reach."""
    fingerprints: frozenset[str] = frozenset()
    """Of the rare blocks that it reaches."""


@dataclass(frozen=True)
class _Traces:
    build: str
    blocks: dict[str, Blocks]


class StoredSuite:
    """Whoever writes holds the ledger's lock."""

    def __init__(self, ledger_folder: Path) -> None:
        self._folder = ledger_folder / "suite"
        self._traces = ledger_folder / ".suite-blocks.json"

    def members(self) -> Iterator[tuple[str, Member]]:
        """With their names. One that cannot be read is passed over, and left where it is."""
        for path in sorted(self._folder.glob(f"*/{_MAIN}")):
            with contextlib.suppress(CannotWork):
                paths = map(path.with_name, _LISTS)
                lists = (
                    frozenset(read_text(each).split() if each.exists() else ()) for each in paths
                )
                yield path.parent.name, Member(read_files(path), *lists)

    def blocks(self, build: str) -> dict[str, Blocks]:
        """Of the members that have been traced on this build."""
        try:
            traces = load(_Traces, read_json(self._traces), str(self._traces))
        except CannotWork:
            return {}
        return traces.blocks if traces.build == build else {}

    def add(self, name: str, member: Member) -> None:
        folder = self._folder / name
        if (folder / _MAIN).exists():
            return
        # Two branches may add one program with different lists.
        if not (attributes := self._folder / ".gitattributes").exists():
            write_text(attributes, "*.txt merge=union\n")
        for file, items in zip(_LISTS, (member.procedures, member.fingerprints), strict=True):
            write_text(folder / file, "".join(f"{each}\n" for each in sorted(items)), durable=False)
        # The main file comes last, as it is what makes the folder a member.
        for path, text in {**member.files.modules, _MAIN: member.files.main}.items():
            write_bytes(folder / path, encode(text), durable=False)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            shutil.rmtree(self._folder / name, ignore_errors=True)

    def write_blocks(self, build: str, blocks: Mapping[str, Blocks]) -> None:
        write_bytes(self._traces, msgspec.json.encode(_Traces(build, {**blocks})), durable=False)
