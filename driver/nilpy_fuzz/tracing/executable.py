"""The code of an executable as it will lie in memory, and the lines that it came from."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import DWARFError, ELFError
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from nilpy_fuzz.tracing.symbols import Place

_FIRST_TO_COUNT_FROM_ZERO = 5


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


def read_lines(path: Path) -> list[tuple[int, Place]]:
    """DWARF's table of addresses and their lines, the lowest first. Empty if there is none."""
    rows = {}
    with path.open("rb") as stream, suppress(ELFError, DWARFError):
        elf = ELFFile(stream)
        dwarf = elf.get_dwarf_info() if elf.has_dwarf_info(strict=True) else None
        for unit in dwarf.iter_CUs() if dwarf else ():
            if dwarf and (program := dwarf.line_program_for_CU(unit)):
                first_file = 0 if program["version"] >= _FIRST_TO_COUNT_FROM_ZERO else 1
                files = [os.fsdecode(each.name) for each in program["file_entry"]]
                for state in filter(None, (each.state for each in program.get_entries())):
                    rows[state.address] = files[state.file - first_file], state.line
    return sorted(rows.items())
