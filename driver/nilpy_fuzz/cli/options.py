"""The options that commands share, and what they lead to."""

import functools
import math
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Setup
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.report.terminal import say
from nilpy_fuzz.source.guard import FLAG
from nilpy_fuzz.targets.config import find_target, locate

if TYPE_CHECKING:
    from nilpy_fuzz.campaign.session import Session

INTERRUPTED = 130
_DEFAULT_LEDGER = Path("ledger")
_DURATION = re.compile(r"(?:([\d.]+)h)?(?:([\d.]+)m)?(?:([\d.]+)s)?")

Command = Callable[..., int | None]


def budget_option(then: str) -> Callable[[Command], Command]:
    return click.option("--budget", metavar="TIME", help=f"Such as 90s or 1h30m. {then}")


checkout_option = click.option(
    "--checkout",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Search this checkout's tickets; by default the one that pxx is in.",
)


def parse_budget(text: str | None) -> float:
    if text is None:
        return math.inf
    found = _DURATION.fullmatch(text.lower().replace(" ", ""))
    try:
        parts = zip(found.groups() if found else (), (3600, 60, 1), strict=False)
        seconds = sum(float(count) * unit for count, unit in parts if count)
    except ValueError:
        seconds = 0
    if not seconds:
        raise CannotWork(
            f"--budget {text!r} is not a length of time, such as 90s, 10m, 1h or 1h30m"
        )
    return seconds


@dataclass(frozen=True)
class Common:
    target: str
    ledger_root: Path
    as_json: bool
    pxx: str | None = None
    python: str | None = None
    allow_io: bool = False
    jobs: int | None = None
    pack: int | None = None
    cold: bool = False
    symbols: Path | None = None

    @property
    def ledger(self) -> Ledger:
        find_target(self.target)
        return Ledger(self.ledger_root, self.target)

    def oracle_path(self) -> str:
        python = shutil.which(os.path.expanduser(self.python)) if self.python else sys.executable
        if not python:
            raise CannotWork(f"the oracle {self.python} is not an executable file")
        return os.path.abspath(python)

    def setup(self, tool: str | None = None) -> Setup:
        if self.pxx and self.target != "pxx":
            raise CannotWork(f"--pxx does not go with --target {self.target}")
        target = find_target(self.target)
        python = self.oracle_path()
        path = locate(self.target, target, tool or self.pxx)
        return Setup(
            self.target,
            target,
            path,
            python,
            self.allow_io,
            self.cold,
            self.symbols and self.symbols.absolute(),
            pack=self.pack,
        )

    def session(self, **options: Any) -> "Session":
        # Only here, as the commands that run no program would take twice as long to start.
        from nilpy_fuzz.campaign.session import Session
        from nilpy_fuzz.workers.local import default_size

        return Session(self.setup(), say, jobs=self.jobs or default_size(), **options)

    @property
    def command_template(self) -> str:
        """A command on the same ledger, with `{}` for its name."""
        program = sys.argv[0]
        is_on_path = shutil.which("nilpy-fuzz") == os.path.abspath(program) or program.endswith(
            ".py"
        )
        words = [] if self.target == "pxx" else ["--target", self.target]
        if self.ledger_root != _DEFAULT_LEDGER:
            words += ["--ledger", str(self.ledger_root)]
        before, after = "nilpy-fuzz" if is_on_path else shlex.quote(program), shlex.join(words)
        return " {} ".join(
            each.replace("{", "{{").replace("}", "}}") for each in (before, after)
        ).strip()


_LEDGER_OPTIONS = [
    click.option(
        "--target",
        default="pxx",
        show_default=True,
        metavar="NAME",
        help="pxx, monty, cython, or one from nilpy-fuzz.toml.",
    ),
    click.option(
        "--ledger",
        "ledger_root",
        type=click.Path(path_type=Path),
        default=_DEFAULT_LEDGER,
        show_default=True,
        metavar="DIR",
        help="Where findings are kept.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else."),
]
_TARGET_OPTIONS = [
    click.option(
        "--pxx",
        metavar="PATH",
        help="An executable or a checkout; else $PXX, the config file, PATH.",
    ),
    click.option(
        "--python", metavar="PATH", help="The oracle; by default the Python that runs this."
    ),
    click.option(
        "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Workers; by default one a core."
    ),
    click.option(
        "--pack",
        type=click.IntRange(min=1),
        metavar="N",
        help="Programs to a compile; 1 turns packing off.",
    ),
    click.option("--cold", is_flag=True, help="Do without a warm compiler, and trace nothing."),
    click.option(
        "--symbols",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="FILE",
        help="The compiler's map; by default its name plus .map.",
    ),
    click.option(
        FLAG, is_flag=True, help="Allow programs that touch files, processes or the network."
    ),
]


def complete_id(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    root, target = context.params.get("ledger_root"), context.params.get("target")
    folder = Ledger(
        root if isinstance(root, Path) else _DEFAULT_LEDGER,
        target if isinstance(target, str) else "pxx",
    ).folder
    return sorted(
        name
        for path in folder.glob("*/finding.json")
        if (name := path.parent.name).startswith(start)
    )


def command(
    example: str, *, runs_programs: bool, name: str | None = None
) -> Callable[[Command], click.Command]:
    """Makes a command whose first argument is the `Common` options."""

    def decorate(function: Command) -> click.Command:
        @functools.wraps(function)
        def gather(**values: Any) -> int | None:
            shared = {
                each.name: values.pop(each.name) for each in fields(Common) if each.name in values
            }
            return function(Common(**shared), **values)

        made = click.command(name, epilog=f"Example: nilpy-fuzz {example}")(gather)
        for option in _LEDGER_OPTIONS + (_TARGET_OPTIONS if runs_programs else []):
            option(made)
        return made

    return decorate
