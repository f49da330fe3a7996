"""`doctor` and `init`."""

from pathlib import Path

import click
from click.shell_completion import shell_complete

from nilpy_fuzz.cli.options import Common, command
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.outcome import CANARY
from nilpy_fuzz.execution.ways import Alone, Warm
from nilpy_fuzz.inside.tracer import tracer_of, why_not_traced
from nilpy_fuzz.report.terminal import line, print_json
from nilpy_fuzz.storage import read_text, write_text
from nilpy_fuzz.targets.config import CONFIG_FILE
from nilpy_smith import Recipe, generate

_EXAMPLE_CONFIG = Path(__file__).with_name("example.toml")


def _working_checksums(compiler: Compiler) -> list[str]:
    """The profiles whose checksum, by itself, this build computes as CPython does."""
    working: list[str] = []
    for name in dict.fromkeys([compiler.setup.target.profile, "v1"]):
        features = ("int.add", "float.add", "str.add", "int.lt")
        subject = compiler.oracle.certify(
            generate(Recipe(1, name, len(features), features)).source()
        )
        if Alone(compiler).trial(subject).agrees:
            working.append(name)
    return working


def _warm_state(compiler: Compiler) -> str:
    canary = compiler.oracle.observe(CANARY)
    for _ in range(2):  # The first also starts it.
        before = compiler.tally["compiler_ms"]
        if not compiler.warm.why_not:
            Warm(compiler).trial(canary)
    if compiler.warm.why_not:
        return f"off: {compiler.warm.why_not}"
    return f"works; {compiler.tally['compiler_ms'] - before} ms a compile"


def _tracing_state(compiler: Compiler) -> str:
    if not (tracer := tracer_of(compiler)):
        return f"off: {why_not_traced(compiler)}"
    code = tracer.code
    if not code.has_names:
        trouble = "is not this build's" if code.map.exists() else "is missing"
        return (
            f"works, but the compiler's procedures have no names: {code.map} {trouble}. "
            "Keep the map that pxx writes when it compiles itself, or name it with --symbols"
        )
    placed = sum(bool(code.place(each)[0]) for each in code.compiler.values())
    return f"works; {len(code.compiler)} procedures have names, and {placed} a file and line"


@command("doctor --pxx ~/pxx", runs_programs=True)
def doctor(common: Common) -> None:
    """Find the target and the oracle, try them, and say what is wrong."""
    ledger = common.ledger
    findings = len(ledger.read())
    with common.session() as session:
        setup = session.setup
        seconds = session.compiler.require_health()
        checksums = _working_checksums(session.compiler)
        warm = _warm_state(session.compiler)
        tracing = _tracing_state(session.compiler)
    facts = {
        "target": f"{setup.name} at {setup.tool}",
        "build": setup.build,
        "oracle": f"{setup.oracle} at {setup.python}",
        "compile": f"{seconds:.2f} s; {setup.pack_size} to a pack",
        "warm": warm,
        "tracing": tracing,
        "checksum": "right in profile " + " and ".join(checksums) if checksums else "wrong",
        "ledger": f"{findings} findings in {ledger.folder}",
    }
    if common.as_json:
        print_json(facts)
    else:
        for heading, text in facts.items():
            line(f"{heading:>8}  {text}")
    if not checksums:
        raise CannotWork(f"{setup.tool} computes the checksum of no profile as CPython does")


@click.command(epilog="Example: nilpy-fuzz init")
def init() -> None:
    """Write a commented nilpy-fuzz.toml here."""
    if CONFIG_FILE.exists():
        raise CannotWork(f"{CONFIG_FILE} exists already")
    write_text(CONFIG_FILE, read_text(_EXAMPLE_CONFIG))
    line(f"wrote {CONFIG_FILE}")


@click.command(epilog='Example: eval "$(nilpy-fuzz completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> int:
    """Print the script that makes SHELL complete commands, options and ids."""
    return shell_complete(
        context.find_root().command, {}, "nilpy-fuzz", "_NILPY_FUZZ_COMPLETE", f"{shell}_source"
    )
