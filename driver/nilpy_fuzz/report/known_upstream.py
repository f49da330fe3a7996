"""The tickets of pxx that a finding may already be noted in."""

import os
from pathlib import Path

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.targets.config import find_target, locate
from nilpy_fuzz.targets.pxx.checkout import checkout_around, require_checkout
from nilpy_fuzz.targets.pxx.search_terms import search_terms
from nilpy_fuzz.targets.pxx.upstream import Hit, likeliest_tickets

HEADING = "Perhaps known upstream, going by a text search"


def find_checkout(target: str, given: Path | None, tool: str | None = None) -> Path | None:
    """The one that is named, or else the one that pxx is in."""
    if given:
        return require_checkout(given)
    if target != "pxx":
        return None
    try:
        return checkout_around(locate(target, find_target(target), tool))
    except CannotWork:
        # A checkout that has not been built has its tickets all the same.
        named = tool or os.environ.get("PXX") or find_target(target).tool
        folder = Path(os.path.expanduser(named))
        return checkout_around(folder) if os.path.isdir(folder) else None


def similar_tickets(finding: Finding, checkout: Path | None) -> list[Hit]:
    if not checkout:
        return []
    failure = finding.divergence
    if finding.kind == "wrong-output":
        failure = compare(finding.expected, Outcome("success", finding.actual)) or failure
    suspects = filter(None, (finding.inside.died_in, *finding.inside.suspects))
    procedures = [each.procedure for each in suspects]
    terms = search_terms(finding.files, failure, finding.title, procedures)
    return likeliest_tickets(checkout, terms)
