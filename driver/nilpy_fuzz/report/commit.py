"""What a commit check says: the regressions, and how much of the change it has seen run."""

from collections.abc import Mapping, Sequence

from nilpy_fuzz.campaign.commit.aim import Truth
from nilpy_fuzz.campaign.summary import CommitSummary, Summary
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.report.hints import describe_suspect, likeliest
from nilpy_fuzz.report.terminal import line, plural, some_of

_NAMES_SHOWN, _NAMES_SHOWN_LIVE = 30, 3
_DIFFERENCES_SHOWN, _SUSPECTS_SHOWN = 3, 3


def _named(names: Sequence[str]) -> str:
    return some_of(names, _NAMES_SHOWN)


def _entered(truth: Truth) -> list[str]:
    others = {*truth.not_reached, *truth.not_traced}
    return [each for each in truth.changed if each not in others]


def live_truth(truth: Truth) -> str:
    if len(truth.not_traced) == len(truth.changed):
        return ""
    left = f"; not yet {some_of(truth.not_reached, _NAMES_SHOWN_LIVE)}" if truth.not_reached else ""
    return f" | {len(_entered(truth))} of {len(truth.changed)} changed procedures ran{left}"


def commit_rows(commit: CommitSummary, numbers: Mapping[str, float]) -> dict[str, str]:
    truth = commit.truth
    unknown = "; where the compilers differ cannot be told without their sources or their maps"
    partly = truth.partly_reached
    return {
        "baseline": f"{numbers['both_wrong']} wrong on both, "
        f"{numbers['wrong_in_a_new_way']} of them in a new way; "
        f"{numbers['fixed_by_candidate']} fixed by the candidate",
        "changed": plural(len(truth.changed), "procedure") + ("" if commit.is_whole else unknown),
        "ran": _named([each for each in _entered(truth) if each not in partly]),
        "ran in part": _named(
            [f"{name} ({ran} of {total} changed blocks)" for name, (ran, total) in partly.items()]
        ),
        "never ran": _named(truth.not_reached),
        "not traced": _named(truth.not_traced) + "; see `doctor`" if truth.not_traced else "",
    }


def show_differences(commit: CommitSummary, *, stderr: bool) -> None:
    for heading, differences in {
        "Fixed by the candidate": commit.fixed,
        "Wrong on both, but in a new way": commit.wrong_in_a_new_way,
    }.items():
        if differences:
            line(f"\n{heading} (the run's log has the programs):", "bold", stderr=stderr)
        for each in differences[:_DIFFERENCES_SHOWN]:
            line(f"  {each.statement}", stderr=stderr)
            line(f"    was: {each.baseline}; now: {each.candidate}", "dim", stderr=stderr)


def show_regressions(summary: Summary, regressions: Sequence[Record]) -> None:
    line(f"\n{plural(len(regressions), 'regression')}{':' if regressions else '.'}", "bold")
    for record in regressions:
        line(f"  {record.id}  {record.finding.title}")
        if suspects := likeliest(record.finding.inside)[:_SUSPECTS_SHOWN]:
            line(f"    Where to look: {', '.join(map(describe_suspect, suspects))}", "dim")
    if waiting := int(summary.numbers["untriaged"]):
        programs = plural(waiting, "program")
        line(f"{programs} went wrong on the candidate alone, and had no triage.", "bold")
        if not summary.numbers["dropped"]:
            line("Run the same command again to shrink and confirm them.")
