"""How findings stand to each other, how they change status, and which to read first."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.explain.causes import Cause, Standing
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.store import Editor, Record, now

Recheck = Literal["fails", "agrees", "wavers"]

_STATUS_ORDER = ("open", "flaky", "ticketed", "intended", "fixed")
_KIND_ORDER = ("wrong-output", "crash", "hang", "compiler-crash", "reject")
_EXOTIC = ("big", "wide", "smallest", "huge", "tiny", "op=name", "name=__", "non-ascii", "parens")


def survivor(found: Mapping[str, Record], name: str) -> str:
    """The finding that stands for this one after any merges."""
    seen = {name}
    while (into := found[name].entry.merged_into) in found and into not in seen:
        seen.add(name := into)
    return name if found[name].entry.merged_into not in found else min(seen)


def cause_of(finding: Finding) -> Cause:
    signature = finding.divergence.signature if finding.kind in COMPILE_TIME_KINDS else None
    return Cause(
        finding.id,
        "known",
        finding.kind,
        (finding.trigger,),
        signature,
        needs_neighbour=finding.needs_neighbour,
    )


def causes(found: Mapping[str, Record]) -> list[Cause]:
    """What a campaign recognises and dodges: every finding that is not fixed."""
    known = []
    for name, record in found.items():
        head = survivor(found, name)
        status = found[head].entry.status
        if "fixed" not in (status, record.entry.status) and record.finding.trigger:
            standing: Standing = "intended" if status == "intended" else "known"
            known.append(replace(cause_of(record.finding), id=head, standing=standing))
    return known


def ranked(found: Mapping[str, Record]) -> list[Record]:
    """Silent wrong values in ordinary code first. A merged finding adds its hits to the other."""
    hits = dict.fromkeys(found, 0)
    for name, record in found.items():
        hits[survivor(found, name)] += record.entry.hits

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

    heads = (name for name in found if survivor(found, name) == name)
    return sorted(
        (replace(found[name], entry=replace(found[name].entry, hits=hits[name])) for name in heads),
        key=rank,
    )


def merge(editor: Editor, keep: str, duplicate: str) -> None:
    if survivor(editor.records, keep) == survivor(editor.records, duplicate):
        raise CannotWork(f"{keep} and {duplicate} are one finding already")
    editor.update(survivor(editor.records, duplicate), merged_into=survivor(editor.records, keep))


def split(editor: Editor, name: str) -> list[str]:
    """Takes a finding out of its merge or, if it is the one that was kept, all the others."""
    parts = [name] if editor.records[name].entry.merged_into else []
    parts = parts or [
        other for other, each in editor.records.items() if each.entry.merged_into == name
    ]
    for part in parts:
        editor.update(part, merged_into="", kept_apart=True)
    return parts


def apply_recheck(editor: Editor, name: str, result: Recheck, build: str) -> str:
    """Returns what happened: fixed, reopened, flaky or unchanged."""
    entry = editor.records[name].entry
    editor.update(name, checked_on=build)
    if result != "agrees":
        editor.update(name, failed_on=build, last_seen=now())
    if entry.status == "fixed" and result != "agrees":
        status = "flaky" if result == "wavers" else "ticketed" if entry.ticket else "open"
        editor.update(name, status=status, regression=True)
        return "reopened"
    if entry.status not in ("open", "ticketed") or result == "fails":
        return "unchanged"
    # On the very build that it failed on, agreeing is no sign of a fix.
    is_fixed = (
        result == "agrees" and (entry.failed_on or editor.records[name].finding.build) != build
    )
    editor.update(name, status="fixed" if is_fixed else "flaky", regression=False)
    return "fixed" if is_fixed else "flaky"


def part_by_status(editor: Editor) -> None:
    """Two merged findings of which only one is fixed had two causes after all."""
    for name, record in list(editor.records.items()):
        head = editor.records[survivor(editor.records, name)]
        if head.entry.status == "fixed" != record.entry.status:
            editor.update(name, merged_into="")
