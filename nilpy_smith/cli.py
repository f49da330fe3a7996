"""The `nilpy_smith` command."""

import sys
from pathlib import Path

import click

from nilpy_smith.features import FEATURES
from nilpy_smith.generate import generate
from nilpy_smith.profiles import PROFILES
from nilpy_smith.recipe import DEFAULT_SIZE, Recipe


def _feature_table() -> str:
    rows = [("feature", "group", "family", "profiles")]
    for name, feature in FEATURES.items():
        profiles = [title for title, profile in PROFILES.items() if name in profile.names]
        rows.append((name, feature.group, feature.family, " ".join(profiles)))
    return "".join("{:36} {:10} {:12} {}\n".format(*row) for row in rows)


@click.command(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: nilpy_smith --seed 7 --trace -o program.npy",
)
@click.option("--seed", type=int, metavar="N")
@click.option("--list-features", is_flag=True, help="Print the features by profile.")
@click.option("--profile", type=click.Choice(list(PROFILES)), default="nilpy", show_default=True)
@click.option("--size", default=DEFAULT_SIZE, show_default=True, metavar="N", help="Steps.")
@click.option("--features", default="", metavar="A,B", help="Use only these features.")
@click.option("--trace", is_flag=True, help="Print each observation instead.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE")
def main(
    seed: int | None,
    list_features: bool,
    profile: str,
    size: int,
    features: str,
    trace: bool,
    output: Path | None,
) -> None:
    """Write one typed Python program that prints its checksum."""
    if (seed is not None) == list_features:
        raise click.UsageError("give either --seed or --list-features")
    try:
        if seed is None:
            text = _feature_table()
        else:
            recipe = Recipe(seed, profile, size, tuple(features.replace(",", " ").split()))
            text = generate(recipe).source(trace=trace)
        (output.write_bytes if output else sys.stdout.buffer.write)(text.encode())
    except BrokenPipeError:
        pass
    except (ValueError, OSError) as error:
        click.echo(f"nilpy_smith: {error}", err=True)
        sys.exit(2)
