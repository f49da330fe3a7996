"""A campaign's summary on a terminal."""

from collections.abc import Iterable, Mapping

from nilpy_fuzz.campaign.summary import Summary
from nilpy_fuzz.execution.outcome import TOLERANCES
from nilpy_fuzz.ledger.lifecycle import ranked_members
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.report.commit import commit_rows, show_differences, show_regressions
from nilpy_fuzz.report.reach import describe_shares
from nilpy_fuzz.report.terminal import line, list_findings, plural, some_of

_NAMES_SHOWN = 4
_NEW_SHOWN = 15
_RELATED_SHOWN = 5


def _some(names: Iterable[str]) -> str:
    return some_of(names, _NAMES_SHOWN)


def _hunt_rows(summary: Summary) -> dict[str, str]:
    n = summary.numbers
    suite = f"{plural(int(n['suite_programs']), 'program')}, {n['suite_added']} of them new"
    return {
        "dodged": f"{n['dodged']} programs dropped, {n['trimmed']} trimmed",
        "most by": _some(f"{name} {share:.1%}" for name, share in summary.dodge_shares.items()),
        "executed": describe_shares(summary.executed),
        "never executed": ", ".join(summary.never_executed),
        "reached": f"{n['pairs_reached']} of {n['pairs_valid']} operation x route pairs",
        "not reached": _some(summary.not_reached),
        "refused, so off": _some(summary.switched_off),
        "not probed yet": _some(summary.not_probed),
        "no longer differ": _some(summary.lapsed),
        "suite": suite if n["suite_programs"] else "",
    }


def _rows(summary: Summary) -> dict[str, str]:
    n = summary.numbers
    rows = {
        "compared": f"{n['cases']} programs in {n['seconds']:.0f} s with {n['compiles']} compiles "
        f"and {n['warm_compiles']} warm ones; {n['diverged']} diverged, {n['invalid']} invalid",
        "verdicts": f"{n['new']} new, {n['related']} related, "
        f"{n['known'] + n['known_resumed']} known, "
        f"{n['intended']} intended, {n['unsupported']} unsupported, {n['untriaged']} untriaged",
        "rechecked": _some(f"{name} {change}" for name, change in summary.rechecked.items()),
        "tolerated": ", ".join(
            f"{count} {name}"
            for name in TOLERANCES
            if (count := n["tolerated_" + name.replace("-", "_")])
        ),
    }
    rows |= commit_rows(summary.commit, n) if summary.commit else _hunt_rows(summary)
    if n["set_aside"] or n["failed_batches"]:
        rows["set aside"] = (
            f"{n['set_aside']} cases and {n['failed_batches']} batches, for faults in nilpy-fuzz"
        )
    if summary.corpus_skipped:
        skipped = sorted(summary.corpus_skipped.items(), key=lambda pair: -pair[1])
        reasons = ", ".join(f"{count} {reason}" for reason, count in skipped)
        rows["corpus"] = f"{n['corpus_programs']} kept; skipped: {reasons}"
    return rows


def show_summary(
    summary: Summary, records: Mapping[str, Record], options: str, *, stderr: bool
) -> None:
    """`options` is what the next commands need in order to read the same ledger."""
    for heading, text in _rows(summary).items():
        if text:
            line(f"{heading:>16}  {text}", stderr=stderr)
    if summary.commit:
        show_differences(summary.commit, stderr=stderr)
    if stderr:
        return
    in_order = ranked_members(records)
    new = [each for each in in_order if each.id in summary.new]
    related = [each for each in in_order if each.id in summary.related]
    if summary.commit:
        new, related = new + related, []
        show_regressions(summary, new)
    else:
        line(f"\n{plural(len(new), 'new group')}{':' if new else '.'}", "bold")
        list_findings(new[:_NEW_SHOWN], records)
    if related:
        line(f"\n{plural(len(related), 'related finding')}:", "bold")
        list_findings(related[:_RELATED_SHOWN], records)
    if filed := new or related:
        line(f"\nNext:\n  {options.format(f'show {filed[0].id}')}\n  {options.format('list')}")
