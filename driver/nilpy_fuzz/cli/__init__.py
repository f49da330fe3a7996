"""The `nilpy-fuzz` command."""

import importlib
import signal
import sys
import traceback

import click

from nilpy_fuzz.cli.options import INTERRUPTED
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.report.terminal import say
from nilpy_fuzz.source.guard import ReachesOutside

_COMMANDS_BY_MODULE = {
    "campaigns": "run recheck",
    "checking": "check",
    "coverage": "coverage",
    "programs": "shrink replay",
    "findings": "list show mark merge split report",
    "exporting": "export",
    "setting_up": "doctor init completion",
}


class _LazyGroup(click.Group):
    """Loads only the command that is asked for, so that those which read a ledger start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(" ".join(_COMMANDS_BY_MODULE.values()).split())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _COMMANDS_BY_MODULE.items():
            if cmd_name in names.split():
                members = vars(importlib.import_module(f"{__name__}.{module}")).values()
                commands = (each for each in members if isinstance(each, click.Command))
                return next(each for each in commands if each.name == cmd_name)
        return None


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: nilpy-fuzz run --budget 10m --pxx ~/pxx",
)
@click.version_option(package_name="nilpy-fuzz")
def cli() -> None:
    """Find where a compiler disagrees with CPython, and file one small finding for each cause.

    Exit codes: 0 nothing new; 1 something new; 2 wrong use, or the tool or target cannot work;
    130 interrupted.
    """


def _run() -> int:
    try:
        return int(cli.main(prog_name="nilpy-fuzz", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        say(f"nilpy-fuzz: {' '.join(error.format_message().split())}")
    except (CannotWork, Invalid, ReachesOutside, OSError) as error:
        say(f"nilpy-fuzz: {' '.join(str(error).splitlines())}")
    except (click.Abort, KeyboardInterrupt):
        say("nilpy-fuzz: interrupted")
        return INTERRUPTED
    except SystemExit as ending:
        # click's own output met a closed pipe. Its exit code for that would mean a new finding.
        if ending.code == 1:
            return 0
        raise
    except Exception:
        # Python's own exit code for this is 1, which scripts would read as a new finding.
        traceback.print_exc()
    return 2


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(_run())
