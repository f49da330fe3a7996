"""A checkout of pxx: where it is, and which commit its build belongs to."""

import os
import subprocess
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.build import behind_scripts

TICKETS = "devdocs/progress"
_SOURCES = ("compiler", "lib")
_GIT_SECONDS = 30


def _is_checkout(folder: Path) -> bool:
    return os.path.isdir(folder / TICKETS)


def require_checkout(folder: Path) -> Path:
    folder = folder.expanduser()
    if not _is_checkout(folder):
        raise CannotWork(f"{folder} is not a checkout of pxx: it has no {TICKETS}")
    return folder.resolve()


def checkout_around(path: Path) -> Path | None:
    """The checkout that holds this folder or executable, or what this wrapper script starts."""
    places = (each.resolve() for each in behind_scripts(path))
    folders = (folder for place in places for folder in (place, *place.parents))
    return next(filter(_is_checkout, folders), None)


def _git(checkout: Path, *words: str) -> str | None:
    # In a git hook, these variables would point at the repository that runs the hook.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "--no-optional-locks", "-C", str(checkout), *words]
    try:
        done = subprocess.run(
            command, capture_output=True, env=environment, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).strip()


def _is_older_than_its_source(executable: Path, checkout: Path) -> bool:
    """The runtime does not count, as it is compiled anew into every program."""
    sources = (each for ending in ("pas", "inc") for each in checkout.glob(f"compiler/*.{ending}"))
    built = executable.stat().st_mtime
    return any(each.is_file() and each.stat().st_mtime > built for each in sources)


def commit_of(tool: Path) -> str:
    """Says which commit this compiler belongs to, as far as that is sure. Empty if it is not."""
    checkout = checkout_around(tool)
    if not checkout or not (checkout / ".git").exists():
        return ""
    executable = behind_scripts(tool)[-1].resolve()
    commit = _git(checkout, "rev-parse", "--short=12", "HEAD")
    changes = _git(checkout, "status", "--porcelain", "--untracked-files=no", "--", *_SOURCES)
    if not commit or changes is None or not executable.is_relative_to(checkout):
        return ""
    is_pinned = bool(_git(checkout, "ls-files", "--", str(executable)))
    if not is_pinned and _is_older_than_its_source(executable, checkout):
        return ""
    pinned = "the pinned compiler of " if is_pinned else ""
    return f"{pinned}commit {commit}{', with uncommitted changes' if changes else ''}"
