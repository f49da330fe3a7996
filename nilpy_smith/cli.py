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


def _write_folder(folder: Path, files: dict[str, str]) -> None:
    # A package that an earlier program left would hide a module of the same name.
    if folder.is_dir() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty")
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())


@click.command(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: nilpy_smith --seed 7 --trace -o program.npy",
)
@click.option("--seed", type=int, metavar="N")
@click.option("--list-features", is_flag=True, help="Print the features by profile.")
@click.option("--profile", type=click.Choice(list(PROFILES)), default="nilpy", show_default=True)
@click.option("--size", default=DEFAULT_SIZE, show_default=True, metavar="N", help="Steps.")
@click.option("--features", default="", metavar="A,B", help="Use only these features.")
@click.option("--modules", default=0, metavar="N", help="Write main.npy and N modules into -o DIR.")
@click.option("--trace", is_flag=True, help="Print each observation instead.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE")
def main(
    seed: int | None,
    list_features: bool,
    profile: str,
    size: int,
    features: str,
    modules: int,
    trace: bool,
    output: Path | None,
) -> None:
    """Write one typed Python program that prints its checksum."""
    if (seed is not None) == list_features:
        raise click.UsageError("give either --seed or --list-features")
    if modules and (output is None or seed is None):
        raise click.UsageError("--modules needs --seed and -o DIR")
    try:
        if seed is None:
            text = _feature_table()
        else:
            swarm = tuple(features.replace(",", " ").split())
            generated = generate(Recipe(seed, profile, size, swarm, modules))
            text = generated.source(trace=trace)
            if modules and output:
                _write_folder(output, {"main.npy": text, **generated.modules})
                return
        (output.write_bytes if output else sys.stdout.buffer.write)(text.encode())
    except BrokenPipeError:
        pass
    except (ValueError, OSError) as error:
        click.echo(f"nilpy_smith: {error}", err=True)
        sys.exit(2)
