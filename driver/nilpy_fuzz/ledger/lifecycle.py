"""How findings stand to each other, how they change status, and which to read first."""

from collections.abc import Mapping
from dataclasses import replace

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.history import now
from nilpy_fuzz.ledger.store import Editor, Record, Status
from nilpy_fuzz.targets.pxx.catalogue import Standing

_STATUS_ORDER = ("open", "flaky", "ticketed", "intended", "fixed")
_KIND_ORDER = ("wrong-output", "crash", "hang", "compiler-crash", "reject")
_EXOTIC = ("big", "wide", "smallest", "huge", "tiny", "op=name", "name=__", "non-ascii", "parens")


def head_of(found: Mapping[str, Record], name: str) -> str:
    """The finding that stands for this one after any merges.

    One that is `fixed` or `intended` stands only for its like: the others are still live bugs.
    """
    status, seen = found[name].entry.status, [name]
    while (into := found[name].entry.merged_into) in found:
        if found[into].entry.status in {"fixed", "intended"} - {status}:
            break
        if into in seen:
            return min(seen[seen.index(into) :])
        seen.append(name := into)
    return name


def group_of(found: Mapping[str, Record], name: str) -> list[str]:
    """All that are merged with this one, itself included."""
    head = head_of(found, name)
    return [each for each in found if head in (head_of(found, each), found[each].entry.merged_into)]


def cause_of(finding: Finding) -> Cause:
    return Cause(
        finding.id,
        "known",
        finding.kind,
        (finding.trigger,),
        finding.divergence.signature,
        needs_neighbour=finding.needs_neighbour,
        needs_module=bool(finding.modules),
    )


def causes(found: Mapping[str, Record]) -> list[Cause]:
    """What a campaign recognises and dodges: every finding that is not fixed."""
    known = []
    for name, record in found.items():
        status = record.entry.status
        if status != "fixed" and record.finding.trigger:
            standing: Standing = "intended" if status == "intended" else "known"
            known.append(
                replace(cause_of(record.finding), id=head_of(found, name), standing=standing)
            )
    return known


def ranked(found: Mapping[str, Record], *, with_merged: bool = False) -> list[Record]:
    """Silent wrong values in ordinary code first. A merged finding adds its hits to the other."""
    hits = dict.fromkeys(found, 0)
    for name, record in found.items():
        hits[head_of(found, name)] += record.entry.hits

    def rank(record: Record) -> tuple[object, ...]:
        finding, entry = record.finding, record.entry
        return (
            _STATUS_ORDER.index(entry.status),
            not entry.regression,
            _KIND_ORDER.index(finding.kind),
            any(sign in finding.trigger for sign in _EXOTIC) or bool(finding.flags),
            finding.repro.count("\n") // 4,
            -entry.hits,
            record.id,
        )

    heads = (name for name in found if head_of(found, name) == name)
    if with_merged:
        return sorted(
            found.values(), key=lambda each: (rank(found[head_of(found, each.id)]), rank(each))
        )
    return sorted(
        (replace(found[name], entry=replace(found[name].entry, hits=hits[name])) for name in heads),
        key=rank,
    )


def merge(editor: Editor, keep: str, duplicate: str) -> None:
    if head_of(editor.records, keep) == head_of(editor.records, duplicate):
        raise CannotWork(f"{keep} and {duplicate} are one finding already")
    editor.update(head_of(editor.records, duplicate), merged_into=head_of(editor.records, keep))


def split(editor: Editor, name: str) -> list[str]:
    """Takes a finding out of its merge or, if it is the one that was kept, all the others."""
    parts = [name] if editor.records[name].entry.merged_into else []
    parts = parts or [
        other for other, each in editor.records.items() if each.entry.merged_into == name
    ]
    for part in parts:
        editor.update(part, merged_into="", kept_apart=True)
    return parts


def apply_recheck(
    editor: Editor, name: str, result: str, build: str, *, may_differ: bool = False
) -> str:
    """`result` is fails, agrees or wavers. Returns fixed, reopened, flaky or unchanged.

    With `may_differ`, the compiler may have changed though its identity has not.
    """
    entry = editor.records[name].entry
    editor.update(name, checked_on=build)
    if result != "agrees":
        editor.update(name, failed_on=build, last_seen=now())
    if entry.status == "fixed" and result != "agrees":
        status: Status = "flaky" if result == "wavers" else "ticketed" if entry.ticket else "open"
        editor.set_status(name, status, regression=True)
        return "reopened"
    if entry.status not in ("open", "ticketed") or result == "fails":
        return "unchanged"
    # On the very build that it failed on, agreeing is no sign of a fix.
    is_another = may_differ or (entry.failed_on or editor.records[name].finding.build) != build
    status = "fixed" if result == "agrees" and is_another else "flaky"
    editor.set_status(name, status, regression=False)
    return status
