"""A target: how to compile and run a program, and how to read what the tools say.

docs/targets.md describes each key.
"""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class WarmStart(Struct, frozen=True, forbid_unknown_fields=True):
    main: str
    module: str
    main_if: tuple[tuple[str, str], ...] = ()
    """A program that holds the first text gets the second as its main file."""

    def main_for(self, source: str) -> str:
        return next((main for text, main in self.main_if if text in source), self.main)


class DebugHeap(Struct, frozen=True, forbid_unknown_fields=True):
    flags: tuple[str, ...]
    report: str


class Tracing(Struct, frozen=True, forbid_unknown_fields=True):
    sources: tuple[str, ...] = ()
    reports_errors: str = "(?!)"
    front_end: tuple[str, ...] = ()
    back_end: tuple[str, ...] = ()
    runtime: tuple[str, ...] = ()


class Target(Struct, frozen=True, forbid_unknown_fields=True):
    tool: str
    run: tuple[str, ...]
    compile: tuple[tuple[str, ...], ...] = ()
    suffix: str = ".py"
    profile: Literal["v1", "nilpy", "monty"] = "nilpy"
    levels: tuple[str, ...] = ()
    neutral_flags: tuple[str, ...] = ()
    debug_heap: DebugHeap | None = None
    diagnostic: str = r"^.*?:(?P<line>\d+):.*?error: (?P<text>.*)"
    compiler_crash: str = ""
    capacity: str = ""
    exception: str = r"^(?P<text>[\w.]*(?:Error|Exception|StopIteration)\b.*)"
    last_words: str = ""
    environment: tuple[str, ...] = ()
    in_current_folder: bool = False
    runtime: tuple[str, ...] = ()
    where: str = ""
    in_checkout: str | tuple[str, ...] = ()
    warm: WarmStart | None = None
    tracing: Tracing | None = None
    catalogue: bool = False
    install: str = ""

    @property
    def heap_flags(self) -> tuple[str, ...]:
        return self.debug_heap.flags if self.debug_heap else ()

    def has_debug_heap(self, flags: Iterable[str]) -> bool:
        """Whether these flags turn it on."""
        return bool(self.heap_flags) and {*self.heap_flags} <= {*flags}

    def is_size_limit(self, diagnostic: str) -> bool:
        return bool(self.capacity and re.search(self.capacity, diagnostic))
