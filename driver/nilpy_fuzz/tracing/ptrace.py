"""The ptrace calls that we need, on x86-64 Linux. Every failure is an OSError.

This runs in the launcher, under the oracle's Python, so it uses the standard library alone.
"""

import ctypes
import os

_TRACEME, _CONT, _GETREGS, _SETREGS, _DETACH, _SYSCALL = 0, 7, 12, 13, 17, 24
_SETOPTIONS, _GETEVENTMSG = 0x4200, 0x4201
TRACESYSGOOD, TRACEFORK, TRACEEXEC, EXITKILL = 0x1, 0x2, 0x10, 0x100000
EVENT_FORK, EVENT_EXEC = 1, 4
_MAX_PATH = 4096

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
_libc.ptrace.restype = ctypes.c_long


class Registers(ctypes.Structure):
    """`user_regs_struct`, from sys/user.h."""

    _fields_ = [
        (name, ctypes.c_longlong)
        for name in (
            "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags rsp "
            "ss fs_base gs_base ds es fs gs"
        ).split()
    ]

    def changed(self, **values: int) -> "Registers":
        copy = Registers.from_buffer_copy(self)
        for name, value in values.items():
            setattr(copy, name, value)
        return copy


def _call(request: int, pid: int, data: object = None) -> None:
    if _libc.ptrace(request, pid, None, data) == -1:
        raise OSError(ctypes.get_errno(), f"ptrace: {os.strerror(ctypes.get_errno())}")


def trace_me() -> None:
    """Lets the parent trace this process, which then stops at its next exec."""
    if os.uname().machine != "x86_64":
        raise OSError("ptrace: only x86-64 is supported")
    _call(_TRACEME, 0)


def set_options(pid: int, options: int) -> None:
    _call(_SETOPTIONS, pid, options)


def registers(pid: int) -> Registers:
    found = Registers()
    _call(_GETREGS, pid, ctypes.byref(found))
    return found


def set_registers(pid: int, values: Registers) -> None:
    _call(_SETREGS, pid, ctypes.byref(values))


def run(pid: int, signal: int = 0) -> None:
    """It stops again at its next signal."""
    _call(_CONT, pid, signal)


def run_to_syscall(pid: int, signal: int = 0) -> None:
    """It stops again as it enters or leaves a system call."""
    _call(_SYSCALL, pid, signal)


def detach(pid: int) -> None:
    _call(_DETACH, pid)


def forked_child(pid: int) -> int:
    """For a process that has stopped with EVENT_FORK."""
    child = ctypes.c_ulong()
    _call(_GETEVENTMSG, pid, ctypes.byref(child))
    return child.value


def read_string(pid: int, address: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), _MAX_PATH, address).partition(b"\0")[0]
