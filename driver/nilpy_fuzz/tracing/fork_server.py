"""Holds a process just before it opens a file, and makes copies of it that carry on from there.

Nothing can be preloaded into a static executable. So the pending `open` is turned into a `clone`,
and both processes are then wound back to the `open`.
"""

import errno
import os
import signal
from collections.abc import Callable

from nilpy_fuzz.tracing import ptrace

_CLONE = 56
_PATH_ARGUMENTS = {2: "rdi", 257: "rsi"}
"""For `open` and `openat`, the register that points at the path."""
_CLONE_PARENT = 0x8000
_SYSCALL_BYTES = 2
_SYSCALL_STOP = signal.SIGTRAP | 0x80
_OPTIONS = ptrace.TRACESYSGOOD | ptrace.TRACEEXEC | ptrace.EXITKILL


class ForkServer:
    """Takes a child of ours that has called `trace_me`. Raises OSError if it cannot be held.

    `wait` returns once the child has stopped or ended, and raises if that takes too long.
    """

    def __init__(self, pid: int, file_name: str, wait: Callable[[], None]) -> None:
        self.pid = pid
        self._file_name = os.fsencode(file_name)
        self._next_stop(wait)
        ptrace.set_options(pid, _OPTIONS)
        self._run_to_open(wait)
        self._at_open = ptrace.registers(pid)
        ptrace.set_options(pid, _OPTIONS | ptrace.TRACEFORK)

    def _next_stop(self, wait: Callable[[], None]) -> int:
        wait()
        # One that has ended is left for our caller to reap, so that its id is not reused.
        state = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        if not state or state.si_code != os.CLD_TRAPPED:
            raise OSError(f"it ended without opening {os.fsdecode(self._file_name)}")
        return os.waitpid(self.pid, 0)[1]

    def _is_opening(self) -> bool:
        registers = ptrace.registers(self.pid)
        is_entering = registers.rax == -errno.ENOSYS
        if not is_entering or registers.orig_rax not in _PATH_ARGUMENTS:
            return False
        path = ptrace.read_string(self.pid, getattr(registers, _PATH_ARGUMENTS[registers.orig_rax]))
        return os.path.basename(path) == self._file_name

    def _run_to_open(self, wait: Callable[[], None]) -> None:
        pending = 0
        while True:
            ptrace.run_to_syscall(self.pid, pending)
            stop = os.WSTOPSIG(self._next_stop(wait))
            if stop == _SYSCALL_STOP and self._is_opening():
                return
            pending = 0 if stop in (_SYSCALL_STOP, signal.SIGTRAP) else stop

    def _step(self) -> int:
        ptrace.run_to_syscall(self.pid)
        return self._next_stop(lambda: None)

    def fork(self) -> int:
        """The id of a copy, which is a child of ours. It is stopped, and still traced."""
        held = self._at_open
        rewound = held.changed(rip=held.rip - _SYSCALL_BYTES, rax=held.orig_rax, orig_rax=-1)
        cloning = held.changed(orig_rax=_CLONE, rdi=_CLONE_PARENT | signal.SIGCHLD, rsi=0)
        ptrace.set_registers(self.pid, cloning)
        if self._step() >> 16 != ptrace.EVENT_FORK:
            raise OSError("it could not fork")
        copy = ptrace.forked_child(self.pid)
        os.waitpid(copy, 0)
        self._step()  # Out of the `clone`.
        ptrace.set_registers(self.pid, rewound)
        self._run_to_open(lambda: None)
        ptrace.set_registers(copy, rewound)
        return copy
