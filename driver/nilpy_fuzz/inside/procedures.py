"""The procedures of an executable, each with its basic blocks."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from nilpy_fuzz.tracing.blocks import explore
from nilpy_fuzz.tracing.executable import Image

Part = Literal["compiler", "runtime"]
Blocks = dict[str, int]
"""By a procedure's key, a bit for each of its blocks."""
ENTRY = 0
"""The block at which a procedure starts."""
_NAMED_SHARE_OF_CALLS = 0.9


def plain_key(key: str) -> str:
    """The same for all overloads, and however the name is spelt."""
    return key.partition("#")[0].lower()


class Procedure(Struct, frozen=True, array_like=True, cache_hash=True):
    key: str
    """Such as `runtime:len#2`, for the second overload. It carries from one build to the next."""
    name: str
    """Empty if there is no map."""
    size: int
    """In bytes."""
    offsets: tuple[int, ...]
    """Of its blocks, from its start."""

    @property
    def part(self) -> str:
        return self.key.partition(":")[0]

    @property
    def plain_key(self) -> str:
        return plain_key(self.key)

    @property
    def every_block(self) -> int:
        return (1 << len(self.offsets)) - 1

    @property
    def overload(self) -> int:
        return int(self.key.partition("#")[2] or 1)


Layout = dict[int, Procedure]
"""By address, the lowest first."""


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


def add_blocks(total: Blocks, more: Mapping[str, int]) -> None:
    for key, mask in more.items():
        total[key] = total.get(key, 0) | mask


def keys_for(part: Part, names: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield f"{part}:{name}" if seen[name] == 1 else f"{part}:{name}#{seen[name]}"


def compiler_layout(image: Image, names: Mapping[int, str]) -> Layout:
    """A map that is left over from another build is ignored, as its addresses mean nothing."""
    blocks, called = explore(image.code, image.base, [image.entry])
    if len(called & names.keys()) < _NAMED_SHARE_OF_CALLS * len(called):
        names = {}
    for start, end in zip(names, [*names][1:], strict=False):
        if start not in blocks:
            blocks |= explore(image.between(start, end), start, [start])[0]
    starts = sorted(blocks & names.keys() or called | {image.entry})
    offsets = defaultdict(list)
    for block in sorted(blocks):
        if at := bisect_right(starts, block):
            offsets[starts[at - 1]].append(block - starts[at - 1])
    keys = keys_for("compiler", (names.get(start, f"{start:#x}") for start in starts))
    ends = [*starts[1:], image.base + len(image.code)]
    return {
        start: Procedure(key, names.get(start, ""), end - start, tuple(offsets[start]))
        for start, end, key in zip(starts, ends, keys, strict=True)
    }
