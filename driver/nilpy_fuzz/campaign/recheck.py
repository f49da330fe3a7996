"""Tries stored findings on the build at hand: closes the fixed, reopens the returned."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.ways import Alone, quickest
from nilpy_fuzz.ledger.lifecycle import apply_recheck
from nilpy_fuzz.ledger.store import Ledger, Record
from nilpy_fuzz.source.guard import ReachesOutside
from nilpy_fuzz.targets.config import require_own_flags
from nilpy_fuzz.workers.tasks import Context

SKIPPED = "skipped: "
_FINDINGS_TO_A_JOB = 40
_FINDINGS_WORTH_A_SHORT_CUT = 3

_Result = tuple[str, bool]
"""fails, agrees, wavers or why it was skipped; and whether a warm compiler showed it."""


def _result_alone(context: Context, record: Record) -> str:
    compiler, finding = context.compiler, record.finding
    try:
        runs = [*Alone(compiler, finding.flags).runs(compiler.oracle.certify(finding.files))]
    except (Invalid, ReachesOutside) as reason:
        return f"{SKIPPED}{reason}"
    if runs[0].outcome.ending == "unknown-flag":
        return f"{SKIPPED}this build does not take {' '.join(finding.flags)}"
    if any(each.outcome.is_tolerated for each in runs):
        return f"{SKIPPED}the machine is too busy"
    failures = [each.divergence for each in runs]
    return "fails" if all(failures) else "wavers" if any(failures) else "agrees"


def try_findings(context: Context, records: Sequence[Record]) -> dict[str, _Result]:
    """A short cut can show that nothing has changed. Any change of status is tried alone."""
    results: dict[str, _Result] = {}
    way = quickest(context.compiler, records[0].finding.flags)
    owners = {
        subject: record
        for record in (records if len(records) >= _FINDINGS_WORTH_A_SHORT_CUT else ())
        if record.entry.status != "fixed" or (record.entry.shows_warm and way.is_quick)
        if (subject := context.compiler.oracle.try_observe(record.finding.files))
    }
    for trial in way.trials(owners):
        record, divergence = owners[trial.subject], trial.divergence
        if record.entry.status == "fixed":
            if trial.agrees and (trial.outcome.warm or trial.outcome.alone):
                results[record.id] = "agrees", False
        elif divergence and (
            trial.outcome.alone or divergence.resembles(record.finding.divergence)
        ):
            results[record.id] = "fails", trial.outcome.warm
    return {
        each.id: results.get(each.id) or (_result_alone(context, each), False) for each in records
    }


class Recheck:
    def __init__(self, session: Session, ledger: Ledger, chosen: Iterable[Record]) -> None:
        self._session = session
        self._ledger = ledger
        self.changes: dict[str, str] = {}
        """By id: fixed, reopened, flaky, unchanged, or why it was skipped."""
        self.done = 0
        target = session.setup.target
        # Those that one warm compiler can try go together.
        batches: dict[object, list[Record]] = defaultdict(list)
        for record in chosen:
            finding = record.finding
            try:
                require_own_flags(target, finding.flags, record.id)
            except CannotWork as reason:
                self.changes[record.id] = f"{SKIPPED}{reason}"
                continue
            self.changes[record.id] = f"{SKIPPED}not reached"
            batches[finding.flags, target.warm and target.warm.main_for(finding.repro)].append(
                record
            )
        self._chunks = [
            batch[start : start + _FINDINGS_TO_A_JOB]
            for batch in sorted(batches.values(), key=len, reverse=True)
            for start in range(0, len(batch), _FINDINGS_TO_A_JOB)
        ]

    @property
    def status(self) -> str:
        return f"rechecking: {self.done} of {len(self.changes)} findings"

    def _next_job(self) -> Job | None:
        if not self._chunks:
            return None
        chunk = self._chunks.pop(0)
        return Job("recheck", try_findings, (chunk,), self._take, failed=partial(self._skip, chunk))

    def _skip(self, chunk: Sequence[Record], traceback: str) -> None:
        if chunk[1:]:
            self._chunks += [[each] for each in chunk]
        else:
            self.changes[chunk[0].id] = SKIPPED + traceback.strip().rpartition("\n")[2]

    def _take(self, results: dict[str, _Result] | None) -> None:
        build = self._session.compiler.build
        with self._ledger.editing() as editor:
            for name, (result, shows_warm) in (results or {}).items():
                self.done += 1
                if name in editor.records and not result.startswith(SKIPPED):
                    result = apply_recheck(
                        editor, name, result, build.identity, may_differ=build.may_hide_changes
                    )
                    if shows_warm:
                        editor.update(name, shows_warm=True)
                self.changes[name] = result

    def run(self, tick: Callable[[], None]) -> dict[str, str]:
        self._session.drive(self._next_job, tick)
        return self.changes


def due_for_recheck(session: Session, ledger: Ledger) -> Recheck:
    """The findings that have not been tried on this build, or all if it may have changed unseen."""
    build = session.compiler.build
    due = [
        each
        for each in ledger.read().values()
        if build.may_hide_changes or (each.entry.checked_on or each.finding.build) != build.identity
    ]
    return Recheck(session, ledger, due)
