"""The groups that findings form, how a finding changes status, and which to read first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.history import now
from nilpy_fuzz.ledger.store import Editor, Record, Status
from nilpy_fuzz.targets.pxx.catalogue import Standing

_STATUS_ORDER = ("open", "flaky", "ticketed", "intended", "fixed")
_KIND_ORDER = ("wrong-output", "crash", "hang", "memory", "compiler-crash", "reject")
_EXOTIC = ("big", "wide", "smallest", "huge", "tiny", "op=name", "name=__", "non-ascii", "parens")


def first_of(records: Mapping[str, Record], name: str) -> str:
    """The first finding of this one's group, whose id names the group. Status plays no part."""
    seen = [name]
    while (name := records[name].entry.merged_into) in records:
        if name in seen:
            # Two branches of a ledger have each put one finding in the other's group.
            return min(seen[seen.index(name) :])
        seen.append(name)
    return seen[-1]


def groups(records: Mapping[str, Record]) -> dict[str, list[str]]:
    """The members of each group: its first, then the others by age. The oldest group leads."""
    by_age = sorted(records, key=lambda name: (records[name].entry.first_seen, name))
    firsts = {name: first_of(records, name) for name in by_age}
    members = {name: [name] for name in by_age if firsts[name] == name}
    for name, first in firsts.items():
        if name != first:
            members[first].append(name)
    return members


def group_of(records: Mapping[str, Record], name: str) -> list[str]:
    """Every member of this finding's group, whatever its status, the group's first first."""
    return groups(records)[first_of(records, name)]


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


def causes(records: Mapping[str, Record]) -> list[Cause]:
    """What a campaign recognises and dodges: every finding that is not fixed."""
    known = []
    for name, record in records.items():
        status = record.entry.status
        if status != "fixed" and record.finding.trigger:
            standing: Standing = "intended" if status == "intended" else "known"
            known.append(replace(cause_of(record.finding), id=name, standing=standing))
    return known


def _urgency(record: Record) -> tuple[int, bool]:
    return _STATUS_ORDER.index(record.entry.status), not record.entry.regression


def _rank(record: Record) -> tuple[object, ...]:
    """Silent wrong values in ordinary code first."""
    finding = record.finding
    return (
        _KIND_ORDER.index(finding.kind),
        any(sign in finding.trigger for sign in _EXOTIC) or bool(finding.flags),
        finding.repro.count("\n") // 4,
        -record.entry.hits,
        record.id,
    )


def _shown_for(members: Sequence[Record]) -> Record:
    """The group's first while that is a sure, live bug; then its most urgent member."""
    if members[0].entry.status in ("open", "ticketed"):
        return members[0]
    return min(members, key=lambda each: _STATUS_ORDER.index(each.entry.status))


def ranked(records: Mapping[str, Record], status: str | None = None) -> list[Record]:
    """One record a group, with the hits of all its members, in the order to read them.

    A group is as urgent as its most urgent member. Given a status, only such members count.
    """
    rows = []
    for names in groups(records).values():
        members = [records[name] for name in names]
        if wanted := [each for each in members if status in (None, each.entry.status)]:
            shown, hits = _shown_for(wanted), sum(each.entry.hits for each in members)
            row = replace(shown, entry=replace(shown.entry, hits=hits))
            rows.append((min(map(_urgency, wanted)), row))
    return [row for _, row in sorted(rows, key=lambda pair: (pair[0], _rank(pair[1])))]


def ranked_members(records: Mapping[str, Record], status: str | None = None) -> list[Record]:
    """Every finding with its own hits, group by group."""
    members = groups(records)
    return [
        records[name]
        for row in ranked(records, status)
        for name in members[first_of(records, row.id)]
        if status in (None, records[name].entry.status)
    ]


def merge(editor: Editor, keep: str, duplicate: str) -> None:
    """Moves a finding to another's group. A group's first takes its members along."""
    first = first_of(editor.records, keep)
    if first == first_of(editor.records, duplicate):
        raise CannotWork(f"{keep} and {duplicate} are in one group already")
    editor.update(duplicate, merged_into=first, kept_apart=False)


def split(editor: Editor, name: str) -> list[str]:
    """Takes a finding out of its group or, if it is the group's first, all the others."""
    first, *others = group_of(editor.records, name)
    parts = others if name == first else [name]
    for part in parts:
        editor.update(part, merged_into="", kept_apart=True)
    if parts and name == first:
        editor.update(first, merged_into="")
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
