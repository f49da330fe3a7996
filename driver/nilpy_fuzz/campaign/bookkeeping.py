"""The triage desk: sends cases to the workers, and files those that close."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from nilpy_fuzz.campaign.levels import levels_job
from nilpy_fuzz.campaign.priority import Agenda
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.campaign.triage import Progress, advance
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.explain.trigger import parse_trigger
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.case import Case, Closed, Origin
from nilpy_fuzz.ledger.filing import file
from nilpy_fuzz.ledger.history import CountsFile
from nilpy_fuzz.ledger.queue import MAX_CASES, Backlog
from nilpy_fuzz.ledger.store import Ledger, Record, now

_LEVELS_TO_A_PACK = 12
_RETEST_SHARE = 0.01
_DOUBT_FROM_DODGES = 12
_WIDE_FROM_TESTS = 12
_BORNE_OUT_FROM_HITS = 4


class Desk:
    def __init__(self, session: Session, ledger: Ledger) -> None:
        self._session = session
        self.ledger = ledger
        self.records = ledger.read()
        self.counts: Counter[str] = Counter()
        """How the divergences ended, by verdict."""
        self.new: list[Record] = []
        self.experience = CountsFile(ledger, ".experience.json")
        """How often each trait was triaged, and each trigger dodged, tested and borne out."""
        self.agenda = Agenda(session, self.experience)
        self.on_close: Callable[[str, str, str], None] = lambda key, verdict, cause: None
        self.keeps_offshoots = True
        self._backlog = Backlog(ledger.folder, session.setup.build)
        self._resumed: set[str] = set()
        self._to_match: set[str] = set()
        self._levelling: set[str] = set()
        self._hits: Counter[str] = Counter()

    def resume(self) -> list[Origin]:
        """Takes up the queue. Returns the programs queued on another build, to be tried again."""
        cases, stale = self._backlog.load()
        self.agenda.cases |= {case.key: case for case in cases}
        self.counts["resumed"] += len(cases)
        self._resumed.update(self.agenda.cases)
        return stale

    @property
    def resumed_left(self) -> int:
        return len(self._resumed & self.agenda.cases.keys())

    def forget(self, key: str) -> None:
        if key not in self.agenda.cases:
            self._backlog.remove(key)

    def causes(self) -> list[Cause]:
        return [
            *map(
                self._weighed, [*self._session.catalogue_causes(), *lifecycle.causes(self.records)]
            )
        ]

    def _weighed(self, cause: Cause) -> Cause:
        """A trigger that costs many programs is tested until it fails one, or proves too wide."""
        counts = self.experience.total.get(cause.triggers[0], Counter())
        tested, failed = counts["tested"], counts["failed"]
        if (
            tested >= _WIDE_FROM_TESTS
            and failed * 10 < tested
            and cause.kind not in COMPILE_TIME_KINDS
        ):
            return replace(cause, is_wide=not cause.witness, test_share=1.0)
        record = self.records.get(cause.id)
        is_borne_out = failed or (record and record.entry.hits >= _BORNE_OUT_FROM_HITS)
        if counts["dodged"] >= _DOUBT_FROM_DODGES and not is_borne_out:
            return replace(cause, test_share=0.3)
        retests = cause.kind not in COMPILE_TIME_KINDS
        return replace(cause, test_share=_RETEST_SHARE * retests)

    def admit(self, case: Case) -> None:
        if case.key in self.agenda.cases:
            self.counts["repeats"] += 1
            return
        self.agenda.cases[case.key] = case
        self._backlog.save(case)
        if len(self.agenda.cases) > MAX_CASES and (waiting := self.agenda.waiting(begun=False)):
            dullest = min(waiting, key=self.agenda.promise())
            del self.agenda.cases[dullest.key]
            self.forget(dullest.key)
            self.counts["dropped"] += 1

    def hit(self, cause: str, verdict: str) -> None:
        self.counts[verdict] += 1
        self._hits[cause] += 1

    def next_job(self, *, is_last_call: bool = False) -> Job | None:
        if job := self._levels_job(1 if is_last_call else _LEVELS_TO_A_PACK):
            return job
        chosen = self.agenda.choose()
        if not chosen:
            return None
        self.agenda.busy.update(case.key for case in chosen)
        to_match = [case for case in self.agenda.waiting(begun=False) if case.key in self._to_match]
        self._to_match.clear()
        self.agenda.busy.update(case.key for case in to_match)
        sent = [case if case.stage == "pair" else replace(case, neighbours=()) for case in chosen]
        arguments = sent, [replace(case, neighbours=()) for case in to_match]
        purpose = "triage" if chosen[0].divergence.kind not in COMPILE_TIME_KINDS else "refusals"
        return Job(
            purpose, advance, arguments, partial(self._absorb, [*chosen, *to_match]), self.causes()
        )

    def _levels_job(self, least: int) -> Job | None:
        levels = self._session.setup.target.levels
        build = self._session.setup.build
        lacking = [
            record
            for name, record in self.records.items()
            if not record.finding.lane
            and record.finding.build == build
            and name not in self._levelling
        ]
        if not levels or len(lacking) < least:
            return None
        # A refusal costs a compile at each level, so it shares no job with the others.
        quick = [each for each in lacking if each.finding.kind not in COMPILE_TIME_KINDS]
        lacking = (
            quick
            if len(quick) >= min(least, 6)
            else [each for each in lacking if each not in quick][:1]
        )
        self._levelling.update(record.id for record in lacking)
        return levels_job(
            [record.finding for record in lacking], partial(self._set_levels, lacking)
        )

    def _set_levels(self, asked: Sequence[Record], levels: list[dict[str, bool]] | None) -> None:
        with self.ledger.editing() as editor:
            for record, found in zip(asked, levels or (), strict=False):
                if record.id in editor.records:
                    editor.set_levels(record.id, found)
        self.records = editor.records

    def _absorb(self, sent: Iterable[Case], progress: Progress | None) -> None:
        for case in sent:
            self.agenda.busy.remove(case.key)
            result = progress and progress.results.get(case.key)
            if isinstance(result, Closed):
                self._close(result)
                del self.agenda.cases[case.key]
                self.forget(case.key)
            elif result:
                del self.agenda.cases[case.key]
                keeps_pack = result.key == case.key and not result.failed_alone
                self.admit(replace(result, neighbours=case.neighbours if keeps_pack else ()))
                self.forget(case.key)
        for offshoot in progress.offshoots if progress and self.keeps_offshoots else ():
            self.counts["incidental"] += 1
            self.admit(offshoot)

    def _close(self, closed: Closed) -> None:
        verdict, cause = str(closed.verdict), closed.cause
        if verdict in ("new", "flaky"):
            verdict, cause = self._file(closed)
        elif verdict == "tolerated":
            self._session.tally[f"tolerated.{cause}"] += 1
        else:
            self._hits[cause] += 1
        is_resumed_hit = verdict == "known" and closed.case.key in self._resumed
        self.counts["known_resumed" if is_resumed_hit else verdict] += 1
        self.on_close(closed.case.key, verdict, cause)

    def _file(self, closed: Closed) -> tuple[str, str]:
        """Returns the verdict, and the finding that stands for the case."""
        with self.ledger.editing() as editor:
            record, is_new = file(editor, closed, self._session.setup, self._session.lab.oracle)
        self.records = editor.records
        self.new += [record] * is_new
        # A wider trigger can show that two findings of this run were one.
        distinct = [each for each in self.new if not self.records[each.id].entry.merged_into]
        self.counts["known"] += len(self.new) - len(distinct)
        self.new = distinct
        self._match_waiting(closed)
        standing = "intended" if record.entry.status == "intended" else "known"
        return "new" if is_new else standing, record.id

    def _match_waiting(self, closed: Closed) -> None:
        """Queued cases that may have the cause just filed are matched with the next job."""
        if closed.case.explanation and closed.case.explanation.trigger:
            leading = parse_trigger(closed.case.explanation.trigger).patterns[0].ops
            for case in self.agenda.waiting(begun=False):
                if any(trait.split()[0] in leading for trait in case.traits):
                    self._to_match.add(case.key)

    def save(self) -> None:
        with self.ledger.editing() as editor:
            for name, hits in self._hits.items():
                if record := editor.records.get(name):
                    editor.update(name, hits=record.entry.hits + hits, last_seen=now())
        self._hits.clear()
        self.records = editor.records
        self.experience.save()
