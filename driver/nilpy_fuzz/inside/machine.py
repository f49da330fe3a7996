"""The machine code of procedures, in forms that can be compared from one build to another."""

from collections import Counter
from pathlib import Path
from zlib import crc32

from nilpy_fuzz.inside.procedures import Blocks, Layout, bits
from nilpy_fuzz.tracing.blocks import shapes_of
from nilpy_fuzz.tracing.executable import read_image


class Machine:
    def __init__(self, executable: Path, layout: Layout) -> None:
        self._image = read_image(executable)
        self._names = {start: each.name for start, each in layout.items()}
        self._starts = {each.key: start for start, each in layout.items()}
        self._fingerprints: dict[str, list[str]] = {}
        self.procedures = {each.key: each for each in layout.values() if each.name}

    def shapes(self, key: str, *, exact: bool = False) -> list[int]:
        """One for each block of a procedure."""
        assert self._image
        start, procedure = self._starts[key], self.procedures[key]
        bounds = [start + each for each in (*procedure.offsets, procedure.size)]
        return [*shapes_of(self._image, bounds, self._names, exact=exact)]

    def _fingerprints_in(self, key: str) -> list[str]:
        if key not in self._fingerprints:
            shapes = self.shapes(key)
            around = (shapes[max(at - 1, 0) : at + 2] for at in range(len(shapes)))
            prints = [f"{crc32(repr(each).encode()):08x}" for each in around]
            counts = Counter(prints)
            self._fingerprints[key] = [each if counts[each] == 1 else "" for each in prints]
        return self._fingerprints[key]

    def fingerprints(self, blocks: Blocks) -> set[str]:
        """Hashes by which these blocks, each with its two neighbours, are known in other builds.

        One that has a twin in its procedure gets none.
        """
        return {
            self._fingerprints_in(key)[at]
            for key in blocks.keys() & self.procedures.keys()
            for at in bits(blocks[key] & self.procedures[key].every_block)
        } - {""}
