"""The `nilpy_smith` command. It uses argparse, as it must start in a fraction of a second."""

import argparse
import sys
from pathlib import Path

from nilpy_smith.features import FEATURES
from nilpy_smith.generate import generate
from nilpy_smith.profiles import PROFILES
from nilpy_smith.recipe import DEFAULT_SIZE, Recipe


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nilpy_smith",
        description="Write one typed Python program that prints its checksum.",
        epilog="Example: nilpy_smith --seed 7 --trace -o program.npy",
    )
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--seed", type=int, metavar="N")
    job.add_argument("--list-features", action="store_true", help="print the features by profile")
    parser.add_argument("--profile", choices=PROFILES, default="nilpy")
    parser.add_argument(
        "--size", type=int, default=DEFAULT_SIZE, metavar="N", help="steps (default %(default)s)"
    )
    parser.add_argument("--features", default="", metavar="A,B", help="use only these features")
    parser.add_argument("--trace", action="store_true", help="print each observation instead")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE")
    return parser


def _feature_table() -> str:
    rows = [("feature", "group", "family", "profiles")]
    for name, feature in FEATURES.items():
        profiles = [title for title, profile in PROFILES.items() if name in profile.names]
        rows.append((name, feature.group, feature.family, " ".join(profiles)))
    return "".join("{:36} {:10} {:12} {}\n".format(*row) for row in rows)


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    try:
        if options.list_features:
            text = _feature_table()
        else:
            features = tuple(options.features.replace(",", " ").split())
            recipe = Recipe(options.seed, options.profile, options.size, features)
            text = generate(recipe).source(trace=options.trace)
        (options.output.write_bytes if options.output else sys.stdout.buffer.write)(text.encode())
    except BrokenPipeError:
        pass
    except (ValueError, OSError) as error:
        parser.exit(2, f"nilpy_smith: {error}\n")
