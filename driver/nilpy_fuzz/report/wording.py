"""What every view says about a finding, in the same words."""

import re

from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.explain.symptom import describe
from nilpy_fuzz.ledger.finding import Finding


def describe_levels(finding: Finding) -> str:
    groups = {
        verb: [
            level for level, fails in sorted(finding.levels.items()) if fails == (verb == "fails")
        ]
        for verb in ("fails", "passes")
    }
    return "; ".join(f"{verb} at {', '.join(levels)}" for verb, levels in groups.items() if levels)


def actual_text(finding: Finding) -> str:
    """What the target printed, and how it ended if that was not well."""
    if finding.kind == "wrong-output":
        return finding.actual
    return f"{finding.actual}[{describe(finding.divergence)}]\n"


def describe_original(finding: Finding) -> str:
    """Where it came from, and how that program failed before it was shrunk."""
    origin = finding.original
    made_by = re.sub(r" --features \S+", " ...", origin.made_by)
    failure = origin.failure
    if not failure and finding.kind == "wrong-output":
        failure = compare(origin.expected, Outcome("success", origin.actual))
    if not failure:
        return made_by
    place = f", line {failure.line}" if failure.line else ""
    return f"{made_by}{place}: {describe(failure)}"
