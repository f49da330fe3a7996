"""Notes which addresses a process reaches, with a breakpoint on each that goes at its first hit.

This runs in the launcher, under the oracle's Python, so it uses the standard library alone.
"""

import contextlib
import os
import signal
import struct
from array import array
from collections.abc import Collection, Sequence

from nilpy_fuzz.tracing import ptrace

_INT3 = 0xCC
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
_MAX_FRAMES = 24


class Tracee:
    """A child of ours that is being traced. Its breakpoints are set once it runs `executable`.

    The stack is taken at a fault, and at `alarms`: the entries of procedures that report errors.
    """

    def __init__(
        self, pid: int, executable: str, addresses: Sequence[int], alarms: Collection[int]
    ) -> None:
        self._pid = pid
        self._executable = executable
        self._addresses = [*addresses, *alarms]
        self._alarms = {*alarms}
        self._memory = -1
        self._start = 0
        self._original = b""
        self._code = bytearray()
        self._has_options = self._has_faulted = False
        self.hits = array("Q")
        self.stack: list[int] = []
        """The innermost address first."""

    def arm(self) -> None:
        """For a stopped process. A wrapper that has yet to start the executable is spared."""
        self.close()
        ptrace.set_options(self._pid, ptrace.TRACEEXEC | ptrace.EXITKILL)
        self._has_options = True
        if not self._addresses or not os.path.samefile(f"/proc/{self._pid}/exe", self._executable):
            return
        self._memory = os.open(f"/proc/{self._pid}/mem", os.O_RDWR)
        start = self._start = min(self._addresses)
        self._original = os.pread(self._memory, max(self._addresses) + 1 - start, start)
        code = self._code = bytearray(self._original)
        for address in self._addresses:
            code[address - start] = _INT3
        os.pwrite(self._memory, code, start)

    def close(self) -> None:
        if self._memory >= 0:
            os.close(self._memory)
        self._memory, self._code = -1, bytearray()

    def _words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}Q", os.pread(self._memory, 8 * count, address))

    def _take_stack(self, registers: ptrace.Registers, *, has_frame: bool) -> None:
        self.stack = [registers.rip]
        # The chain of frames ends in something that cannot be read, if it is whole at all.
        with contextlib.suppress(OSError, OverflowError, struct.error):
            if not has_frame:
                self.stack += self._words(registers.rsp, 1)
            frame = registers.rbp
            while len(self.stack) < _MAX_FRAMES:
                frame, caller = self._words(frame, 2)
                self.stack.append(caller)

    def _is_in_code(self, address: int) -> bool:
        return 0 <= address - self._start < len(self._code)

    def _take_breakpoint(self) -> bool:
        """False if the trap was not one of ours."""
        registers = ptrace.registers(self._pid)
        address = registers.rip - 1
        at = address - self._start
        if not self._is_in_code(address) or self._code[at] == self._original[at]:
            return False
        self._code[at] = self._original[at]
        os.pwrite(self._memory, self._original[at : at + 1], address)
        registers.rip = address
        ptrace.set_registers(self._pid, registers)
        self.hits.append(address)
        if address in self._alarms and not self._has_faulted:
            self._take_stack(registers, has_frame=False)
        return True

    def carry_on(self) -> None:
        """Deals with the stop that the process is in, and lets it run again."""
        status = os.waitpid(self._pid, 0)[1]
        number = os.WSTOPSIG(status)
        is_first_exec = number == signal.SIGTRAP and not self._has_options
        if is_first_exec or status >> 16 == ptrace.EVENT_EXEC:
            self.arm()
            number = 0
        elif number == signal.SIGTRAP and self._take_breakpoint():
            number = 0
        elif number in _FAULTS and self._memory >= 0 and not self._has_faulted:
            self._has_faulted = True
            registers = ptrace.registers(self._pid)
            # After a call through a wild pointer, the caller's frame is still the current one.
            self._take_stack(registers, has_frame=registers.rip >= self._start)
        ptrace.run(self._pid, number)
