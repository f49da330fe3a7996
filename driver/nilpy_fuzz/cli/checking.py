"""`check`: a verdict for each of the user's programs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from nilpy_fuzz.campaign.bookkeeping import Books
from nilpy_fuzz.campaign.check import Checker, Verdict, weightiest
from nilpy_fuzz.campaign.recheck import due_for_recheck
from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.cli.options import INTERRUPTED, Common, budget_option, command, parse_budget
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.explain.suspects import Inside
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.ledger.lifecycle import first_of
from nilpy_fuzz.ledger.store import Record
from nilpy_fuzz.report.hints import describe_ending, describe_suspect, hints_as_json, likeliest
from nilpy_fuzz.report.progress import triage_status, watching
from nilpy_fuzz.report.terminal import line, list_findings, print_json, say
from nilpy_fuzz.source.files import read_files


def _as_json(verdict: Verdict, records: Mapping[str, Record]) -> dict[str, object]:
    record = records.get(verdict.id or "")
    hints = hints_as_json(record.finding.inside if record else Inside())
    return {**asdict(verdict), "group": record and first_of(records, record.id), **hints}


def _row(name: str, causes: list[Verdict], records: Mapping[str, Record]) -> dict[str, object]:
    main = _as_json(weightiest(causes), records)
    listed = [_as_json(each, records) for each in causes if each.failure]
    return {"file": name, **main, "failure": causes[0].failure, "causes": listed}


def _described(verdict: Verdict, records: Mapping[str, Record]) -> str:
    detail = verdict.id or verdict.reason
    if detail in records and (first := first_of(records, detail)) != detail:
        detail += f", in the group of {first}"
    return f"{verdict.verdict} ({detail})" if detail else verdict.verdict


def _show_hints(verdict: Verdict, records: Mapping[str, Record]) -> None:
    if not (record := records.get(verdict.id or "")):
        return
    if ending := describe_ending(record.finding):
        line(f"    {ending}", "dim")
    if suspects := likeliest(record.finding.inside):
        line(f"    Where to look (a hint): {', '.join(map(describe_suspect, suspects))}", "dim")


def _show(common: Common, results: Mapping[str, list[Verdict]], books: Books | None) -> None:
    records = books.records if books else {}
    if common.as_json:
        print_json([_row(name, causes, records) for name, causes in results.items()])
        return
    for name, causes in results.items():
        line(f"{name}: {_described(weightiest(causes), records)}")
        for cause in causes:
            if causes[1:]:
                failure = f": {cause.failure}" if cause.failure else ""
                line(f"  {_described(cause, records)}{failure}")
            _show_hints(cause, records)
    if books and (filed := [*books.new, *books.related]):
        line("")
        list_findings(filed, records)


def _run(session: Session, books: Books, checker: Checker) -> None:
    """The files' own failures come first. A cause counts as known only once it is rechecked."""

    def status() -> str:
        return triage_status(session, books, checker.waiting)

    try:
        with watching(status, books) as watch:
            checker.examine_all(watch)
        recheck = due_for_recheck(session, books.ledger)
        if recheck.changes and checker.has_compared and not session.is_interrupted:
            say(recheck.status)
            with watching(lambda: recheck.status, books) as watch:
                books.note_recheck(recheck.run(watch))
        with watching(status, books) as watch:
            checker.triage_all(watch)
    finally:
        books.save()


def check_files(
    common: Common, files: Sequence[Path], *, budget: float = math.inf, ignores: str = ""
) -> int:
    results = {str(path): [Verdict("unfinished", reason="nothing was compared")] for path in files}
    origins, books, checker = {}, None, None
    try:
        for path in files:
            try:
                origins[str(path)] = Origin("", made_by=path.name).with_files(read_files(path))
            except CannotWork as reason:
                results[str(path)] = [Verdict("invalid", reason=str(reason))]
        common.ledger.read()
        with common.session(budget=budget) as session:
            books = Books(session, common.ledger)
            checker = Checker(session, books, origins, ignores)
            _run(session, books, checker)
    finally:
        results |= {name: checker.causes_of(name) for name in origins if checker}
        if checker or common.as_json:
            _show(common, results, books)
    if session.is_interrupted:
        return INTERRUPTED
    verdicts = {name: weightiest(causes) for name, causes in results.items()}
    words = {each.verdict for each in verdicts.values()}
    if books.new or books.related or "unfinished" in words:
        return 1
    if words == {"invalid"} or "refused" in words or len(origins) < len(results):
        name, first = next(
            pair for pair in verdicts.items() if pair[1].verdict in ("invalid", "refused")
        )
        if common.as_json:
            say(f"nilpy-fuzz: {name} was not compared: {first.reason}")
        return 2
    return 0


@command("check mine.npy tests/*.npy", runs_programs=True)
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, readable=False),
)
@budget_option("What is not triaged by then is `unfinished`.")
def check(common: Common, files: tuple[Path, ...], budget: str | None) -> int:
    """Compare your own programs, and triage and file those that diverge."""
    return check_files(common, files, budget=parse_budget(budget))
