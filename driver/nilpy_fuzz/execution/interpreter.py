"""Runs an observed program in a fork of the launcher, which is a CPython that has started up.

It runs under the oracle's Python, so it uses the standard library alone.
"""

import dataclasses  # noqa: F401  Loaded once here, as many programs import it.
import os
import site
import sys
import traceback
import types
from importlib.machinery import SourceFileLoader
from typing import Any

from nilpy_fuzz.source.observer import Observer

_FRAMES_OF_OUR_OWN = 40


def interpret(script: dict[str, Any], report_to: int) -> int:
    """Returns the exit code. `script` names the main file, and the file to observe."""
    main = script["main"]
    sys.stdout = observer = Observer(sys.stdout, report_to, frozenset(script["skipped"]))

    def to_code(_: object, source: bytes, path: str, **__: object) -> types.CodeType:
        if path == script["observed"]:
            return observer.compile(source, path)
        return compile(source, path, "exec", dont_inherit=True)

    SourceFileLoader.source_to_code = to_code  # type: ignore[assignment, method-assign]
    for name in script["modules"]:
        sys.modules.pop(name, None)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = main
    sys.argv = [main]
    sys.path.insert(0, os.path.dirname(main))
    sys.dont_write_bytecode = True
    sys.setrecursionlimit(sys.getrecursionlimit() + _FRAMES_OF_OUR_OWN)
    site.setquit()
    status = failed_at = 0
    try:
        with open(main, "rb") as stream:
            code = to_code(None, stream.read(), main)
        exec(code, vars(module))
    except SystemExit as ending:
        status = int(ending.code not in (None, 0))
    except BaseException as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == script["observed"]]
        status, failed_at = 1, lines[-1] if lines else 0
    observer.flush()
    observer.report(failed_at)
    return status
