"""Work is counted in function calls, which no busy machine can change."""

import sys

from test_ledger import DIVISION, FORMAT_1

from nilpy_fuzz.explain.causes import present
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.store import Ledger
from nilpy_smith import Recipe, generate


def calls_made_by(function):
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count


def ledger_of(count, root):
    stored = FORMAT_1 / "pxx"
    evidence = (stored / DIVISION / "finding.json").read_text()
    tables = ["format = 1\n"]
    for number in range(count):
        name = f"finding-{number}"
        (root / "pxx" / name).mkdir(parents=True)
        unique = evidence.replace(DIVISION, name).replace("op=//", f"op=//,print() b!={number}")
        (root / "pxx" / name / "finding.json").write_text(unique)
        tables.append(f'[findings.{name}]\nstatus = "open"\nhits = {number}\n')
    (root / "pxx" / "LEDGER.toml").write_text("".join(tables))
    return Ledger(root, "pxx")


def test_listing_and_matching_grow_no_worse_than_linearly(tmp_path, oracle):
    subject = oracle.observe(generate(Recipe(1)).source(trace=True))
    present((), subject)
    work = []
    for count in (200, 2000):
        ledger = ledger_of(count, tmp_path / str(count))
        listing = calls_made_by(lambda: lifecycle.ranked(ledger.read()))  # noqa: B023
        causes = lifecycle.causes(ledger.read())
        assert len(causes) == count
        work.append((listing, calls_made_by(lambda: present(causes, subject))))  # noqa: B023
    assert all(large <= 10.5 * small for small, large in zip(*work, strict=True))
