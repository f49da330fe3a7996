"""A full-text search of the tickets and tests in a checkout of pxx. It gives no verdict."""

import contextlib
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from nilpy_fuzz.execution import cache
from nilpy_fuzz.printable import printable
from nilpy_fuzz.source.files import digest
from nilpy_fuzz.targets.pxx.checkout import TICKETS

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path UNIQUE, stamp, cites);
    CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(name, summary, body, tokenize = porter);
"""
# A word counts once for being in the name or summary, and once for being anywhere.
_SEARCH = """
    SELECT rowid, -bm25(texts, 4, 2, 0) * 0.5 - bm25(texts, 4, 2, 1) FROM texts WHERE texts MATCH ?
"""
_SEARCHED_NAME = re.compile(r"[a-z]+-[ -~]+\.md|test_[ -~]+\.npy")
_ABOUT_NILPY = re.compile(r"nil.?py|\.npy|cpython|^track: N", re.IGNORECASE | re.MULTILINE)
_SUMMARY = re.compile(r'^(?:summary: *"?|# +)(.+?)"?$', re.MULTILINE)
_CITED_TICKET = re.compile(r"\b(?:bug|feature)(?:-\w+){2,}")
_MAX_TEXT = 200_000
_LISTED = 3


@dataclass(frozen=True)
class Hit:
    """A ticket, or a test that names no ticket."""

    path: str
    """In the checkout. A ticket's folder is its status, such as backlog or done."""
    summary: str


def _stamps(checkout: Path) -> Iterator[tuple[str, str]]:
    """The path of each ticket and test, with something that changes when the file does."""
    for folder in (*(checkout / TICKETS).glob("*/"), checkout / "test"):
        place = printable(str(folder.relative_to(checkout)))
        with contextlib.suppress(OSError):
            for file in os.scandir(folder):
                if _SEARCHED_NAME.fullmatch(file.name) and file.is_file():
                    stat = file.stat()
                    yield f"{place}/{file.name}", f"{stat.st_ctime_ns} {stat.st_size}"


def _add(index: sqlite3.Connection, path: str, stamp: str, text: str) -> None:
    cited = _CITED_TICKET.search(text) if path.endswith(".npy") else None
    added = index.execute(
        "INSERT INTO files (path, stamp, cites) VALUES (?, ?, ?)", [path, stamp, cited and cited[0]]
    )
    # Most tickets are about pxx's other languages.
    if _ABOUT_NILPY.search(f"{path}\n{text}"):
        summary = found[1] if (found := _SUMMARY.search(text)) else ""
        index.execute(
            "INSERT INTO texts (rowid, name, summary, body) VALUES (?, ?, ?, ?)",
            [added.lastrowid, Path(path).stem, summary, text],
        )


def _update(index: sqlite3.Connection, checkout: Path) -> None:
    """Reads only the files that have changed since the last search."""
    index.executescript(_SCHEMA)
    indexed, present = {*index.execute("SELECT path, stamp FROM files")}, {*_stamps(checkout)}
    with index:
        for path, _ in indexed - present:
            index.execute(
                "DELETE FROM texts WHERE rowid IN (SELECT id FROM files WHERE path = ?)", [path]
            )
            index.execute("DELETE FROM files WHERE path = ?", [path])
        for path, stamp in sorted(present - indexed):
            with (
                contextlib.suppress(OSError),
                (checkout / path).open(encoding="utf-8", errors="replace") as file,
            ):
                _add(index, path, stamp, file.read(_MAX_TEXT))


def _search(database: str | Path, checkout: Path, terms: Mapping[str, float]) -> list[Hit]:
    with contextlib.closing(sqlite3.connect(database)) as index:
        _update(index, checkout)
        scores: Counter[int] = Counter()
        # A query cannot weight its terms, so each is asked for by itself.
        for term, weight in terms.items():
            phrase = '"{}"'.format(" ".join(re.findall(r"\w+", term)))
            scores.update({row: weight * score for row, score in index.execute(_SEARCH, [phrase])})
        files = {row: rest for row, *rest in index.execute("SELECT id, path, cites FROM files")}
        by_name = {path.rpartition("/")[2]: row for row, (path, _) in files.items()}
        # A test stands for the ticket that it names.
        rows = (by_name.get(f"{files[row][1]}.md", row) for row, _ in scores.most_common())
        summary = "SELECT coalesce(max(summary), '') FROM texts WHERE rowid = ?"
        return [
            Hit(files[row][0], index.execute(summary, [row]).fetchone()[0])
            for row in [*dict.fromkeys(rows)][:_LISTED]
        ]


def likeliest_tickets(checkout: Path, terms: Mapping[str, float]) -> list[Hit]:
    """`terms` are words and phrases, each with its weight."""
    database = cache.folder() / f"tickets-{digest(f'{checkout}{_SCHEMA}')}.sqlite"
    try:
        database.parent.mkdir(parents=True, exist_ok=True)
        return _search(database, checkout, terms)
    except (OSError, sqlite3.Error):
        # A cache that cannot be used is made again next time.
        with contextlib.suppress(OSError):
            database.unlink()
    with contextlib.suppress(sqlite3.OperationalError):  # Not every SQLite has FTS5.
        return _search(":memory:", checkout, terms)
    return []
