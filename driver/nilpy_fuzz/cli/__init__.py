"""The `nilpy-fuzz` command."""

import signal
import sys
import traceback

import click

from nilpy_fuzz.cli import campaigns, findings, programs, setting_up
from nilpy_fuzz.cli.options import INTERRUPTED
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.report.terminal import say
from nilpy_fuzz.source.guard import ReachesOutside


@click.group(
    commands=[*campaigns.COMMANDS, *programs.COMMANDS, *findings.COMMANDS, *setting_up.COMMANDS],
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
    except Exception:
        # Python's own exit code for this is 1, which scripts would read as a new finding.
        traceback.print_exc()
    return 2


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(_run())
