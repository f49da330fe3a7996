"""Which procedures differ between two builds, and which of their blocks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from nilpy_fuzz.inside.code import BuildCode
from nilpy_fuzz.inside.machine import Machine
from nilpy_fuzz.inside.procedures import ENTRY, Blocks, Part, plain_key
from nilpy_fuzz.tracing.symbols import bodies, without_comments


@dataclass(frozen=True)
class Change:
    """All the overloads of a name count as one procedure."""

    procedure: str
    file: str = ""
    line: int = 0
    is_removed: bool = False
    """Only the baseline has it."""


@dataclass
class Changes:
    procedures: dict[str, Change] = field(default_factory=dict)
    """By plain key."""
    text: str = ""
    """The lines of source that only one of the builds has."""
    is_whole: bool = True
    """False if the compilers differ, and there is neither source nor map to say where."""


@dataclass(frozen=True)
class _Definition:
    change: Change
    text: str

    @property
    def code(self) -> str:
        return re.sub(r"('[^'\n]*')|\s+", r"\1", without_comments(self.text))


def _definitions(part: Part, texts: Mapping[str, str]) -> dict[str, list[_Definition]]:
    found = defaultdict(list)
    for file, text in texts.items():
        for name, line, body in bodies(text):
            found[plain_key(f"{part}:{name}")].append(_Definition(Change(name, file, line), body))
    return found


def _texts_of_its_own(files: Mapping[str, Path], others: Mapping[str, Path]) -> dict[str, str]:
    shared = {each.read_bytes() for each in others.values()}
    read = ((label, path.read_bytes()) for label, path in files.items())
    return {label: data.decode("latin-1") for label, data in read if data not in shared}


def _differing_lines(ours: Iterable[str], theirs: Iterable[str]) -> str:
    first, second = (
        Counter(line.strip() for text in texts for line in text.split("\n"))
        for texts in (ours, theirs)
    )
    return "".join(f"{line}\n" for line in (first - second) + (second - first))


def _add_from_source(changes: Changes, part: Part, ours: BuildCode, theirs: BuildCode) -> bool:
    """Whether it found any."""
    files = ours.source_files(part), theirs.source_files(part)
    if not all(files):
        return False
    texts = _texts_of_its_own(*files), _texts_of_its_own(*reversed(files))
    new, old = (_definitions(part, each) for each in texts)
    before = len(changes.procedures)
    for key in {**new, **old}:
        new_code, old_code = ({each.code for each in side.get(key, ())} for side in (new, old))
        if key not in new:
            changes.procedures[key] = Change(old[key][0].change.procedure, is_removed=True)
        elif new_code != old_code:
            own = (each for each in new[key] if each.code not in old_code)
            changes.procedures[key] = next(own, new[key][0]).change
    changes.text += _differing_lines(texts[0].values(), texts[1].values())
    return len(changes.procedures) > before


def _add_from_code(changes: Changes, ours: BuildCode, theirs: BuildCode) -> None:
    if ours.executable.read_bytes() == theirs.executable.read_bytes():
        return
    if not (ours.has_names and theirs.has_names):
        changes.is_whole = False
        return
    new, old = ours.compiler_machine(), theirs.compiler_machine()
    for key, procedure in (old.procedures | new.procedures).items():
        is_in_both = key in new.procedures and key in old.procedures
        if not is_in_both or new.shapes(key, exact=True) != old.shapes(key, exact=True):
            is_removed = key.partition("#")[0] not in new.procedures
            change = Change(procedure.name, *ours.place(procedure), is_removed)
            changes.procedures[procedure.plain_key] = change


def changes_between(candidate: BuildCode, baseline: BuildCode) -> Changes:
    """By the source if that shows any. Two executables may lie in one checkout."""
    changes = Changes()
    _add_from_source(changes, "runtime", candidate, baseline)
    if not _add_from_source(changes, "compiler", candidate, baseline):
        _add_from_code(changes, candidate, baseline)
    return changes


def _unmatched(ours: list[int], theirs: list[int]) -> Iterator[int]:
    """The places in `ours` that `theirs` has nothing for."""
    for tag, start, end, _, _ in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        if tag != "equal":
            yield from range(start, end)


def changed_blocks(ours: Machine, theirs: Machine, changes: Changes) -> Blocks:
    """In each changed procedure of `ours`, the blocks that `theirs` has no like of."""
    found = {}
    for key, procedure in ours.procedures.items():
        if procedure.plain_key in changes.procedures:
            other = theirs.shapes(key) if key in theirs.procedures else []
            mask = sum(1 << at for at in _unmatched(ours.shapes(key), other))
            # The entry changes with the number of local variables.
            found[key] = mask & ~(bool(other) << ENTRY)
    return found


def changed_fingerprints(ours: Machine, theirs: Machine, changes: Changes) -> set[str]:
    """Those that only one build has: of the changed blocks, and of the blocks beside them."""
    first, second = (
        machine.fingerprints(
            {
                key: each.every_block
                for key, each in machine.procedures.items()
                if each.plain_key in changes.procedures
            }
        )
        for machine in (ours, theirs)
    )
    return first ^ second
