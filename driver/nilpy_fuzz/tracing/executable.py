"""The code of an executable, as it will lie in memory."""

from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile


@dataclass(frozen=True)
class Image:
    base: int
    code: bytes
    entry: int

    def between(self, start: int, end: int) -> bytes:
        return self.code[start - self.base : end - self.base]


def read_image(path: Path) -> Image | None:
    """None unless it is an x86-64 executable that is loaded at a fixed address."""
    try:
        with path.open("rb") as stream:
            elf = ELFFile(stream)
            if (elf["e_type"], elf["e_machine"]) == ("ET_EXEC", "EM_X86_64"):
                for segment in elf.iter_segments("PT_LOAD"):
                    if segment["p_flags"] & P_FLAGS.PF_X:
                        return Image(segment["p_vaddr"], segment.data(), elf["e_entry"])
    except (OSError, ELFError):
        pass
    return None
