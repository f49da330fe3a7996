"""Which group a new finding joins. Upstream's fixing commits are the judge of these rules."""

import math
from collections.abc import Callable, Mapping, Sequence

from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.lifecycle import cause_of
from nilpy_fuzz.source.sites.reader import Sites

MIN_SHARED_CODE = 0.5

SiteReader = Callable[[Finding], Sequence[Sites]]
"""The sites of each file of a finding's repro."""


def shared_code(finding: Finding, other: Finding) -> float:
    """The cosine of their rare blocks: 0 if they share none or one was not traced, 1 if all."""
    ours, theirs = finding.inside.rare_masks, other.inside.rare_masks
    shared = sum((ours[key] & theirs[key]).bit_count() for key in ours.keys() & theirs.keys())
    sizes = (sum(map(int.bit_count, each.values())) for each in (ours, theirs))
    return shared and shared / math.sqrt(math.prod(sizes))


def trigger_matches(finding: Finding, other: Finding, read_sites: SiteReader) -> bool:
    """Whether the finding's trigger is met in the other's repro, and could fail in its way."""
    cause = cause_of(finding)
    if not finding.trigger or bool(finding.modules) != bool(other.modules):
        return False
    return cause.could_give(other.divergence) and any(map(cause.matching, read_sites(other)))


def choose_group(
    finding: Finding, firsts: Mapping[str, Finding], read_sites: SiteReader
) -> str | None:
    """The group that a new finding is most like, if any. The earlier one wins a tie.

    `firsts` has the first finding of each group. The other members have no say, or a group would
    drift from one cause to the next.
    """
    likeness = {}
    for name, first in firsts.items():
        pairs = (first, finding), (finding, first)
        matches = sum(trigger_matches(one, other, read_sites) for one, other in pairs)
        # All refusals of one procedure share much code, whatever they say.
        shared = cause_of(first).could_give(finding.divergence) and shared_code(finding, first)
        if matches or shared >= MIN_SHARED_CODE:
            likeness[name] = matches, shared
    return max(likeness, key=likeness.__getitem__, default=None)
