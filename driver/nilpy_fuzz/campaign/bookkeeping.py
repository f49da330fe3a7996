"""The coordinator's books: files what triage concludes, and says which causes are known."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.campaign.triage import Conclusion
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.filing import file, site_reader
from nilpy_fuzz.ledger.history import Counts, add_counts, new_counts, now, read_counts
from nilpy_fuzz.ledger.queue import StoredQueue
from nilpy_fuzz.ledger.store import Entry, Ledger, Record
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.storage import write_json

_RETEST_SHARE, _DOUBTED_SHARE = 0.01, 0.3
_DOUBT_FROM_DODGES = 12
_WIDE_FROM_TESTS = 12
_DODGES_TO_A_HIT = 8


class Books:
    def __init__(self, session: Session, ledger: Ledger) -> None:
        self._session = session
        self.ledger = ledger
        self.records = ledger.read()
        self.stored_queue = StoredQueue(ledger.folder, session.setup.build)
        self.counts: Counter[str] = Counter()
        """What became of the programs and of their divergences."""
        self._new: list[str] = []
        self._related: list[str] = []
        self._read_sites = site_reader(session.compiler.oracle)
        self._hits: Counter[str] = Counter()
        self._experience_path = ledger.folder / ".experience.json"
        self.experience = read_counts(self._experience_path)
        """How often each trait was triaged, and each trigger dodged, tested and borne out."""
        self._new_experience = new_counts()

    @property
    def new(self) -> list[Record]:
        """One finding for each group that this command has started or reopened."""
        return [self.records[name] for name in self._new if name in self.records]

    @property
    def related(self) -> list[Record]:
        """The other findings that this command has filed or reopened."""
        return [self.records[name] for name in self._related if name in self.records]

    @property
    def has_news(self) -> bool:
        """A group is a guess, and a regression is news whatever it looks like."""
        return bool(self.new or (self._session.baseline and self.related))

    def _is_in_new_group(self, name: str) -> bool:
        new_groups = {lifecycle.first_of(self.records, each.id) for each in self.new}
        return lifecycle.first_of(self.records, name) in new_groups

    def is_news(self, name: str) -> bool:
        """Whether this command has filed or reopened it."""
        return name in (*self._new, *self._related)

    def _note_reopened(self, name: str) -> str:
        if self._is_in_new_group(name):
            self._related.append(name)
            return "related"
        self._new.append(name)
        return "new"

    def learn(self, counts: Counts) -> None:
        add_counts(self.experience, counts)
        add_counts(self._new_experience, counts)

    def causes(self) -> list[Cause]:
        if self._session.baseline:
            # The baseline says what is old. An old bug's trigger could match a regression.
            return lifecycle.causes({each.id: each for each in (*self.new, *self.related)})
        known = [*self._session.catalogue_causes(), *lifecycle.causes(self.records)]
        return [self._weighed(each) if each.triggers else each for each in known]

    def _weighed(self, cause: Cause) -> Cause:
        """A trigger that costs many programs is tested until it is borne out or proves wide."""
        counts = self.experience.get(cause.triggers[0], Counter())
        tested, failed = counts["tested"], counts["failed"]
        is_refusal = cause.kind in COMPILE_TIME_KINDS
        if tested >= _WIDE_FROM_TESTS and failed * 10 < tested:
            return replace(cause, is_wide=not cause.entry, test_share=1.0)
        record = self.records.get(cause.id)
        hits = record.entry.hits if record else 0
        is_borne_out = 3 * failed >= tested > 0 or counts["dodged"] <= _DODGES_TO_A_HIT * hits
        if counts["dodged"] >= _DOUBT_FROM_DODGES and not is_borne_out:
            return replace(cause, test_share=_DOUBTED_SHARE)
        return cause if is_refusal else replace(cause, test_share=_RETEST_SHARE)

    def note_recheck(self, changes: dict[str, str]) -> None:
        self.records = self.ledger.read()
        for name, change in changes.items():
            if change == "reopened" and name in self.records:
                self._note_reopened(name)

    def close(self, conclusion: Conclusion, ignored: Collection[str] = ()) -> tuple[str, str]:
        """Returns the verdict, and the finding, entry or reason behind it."""
        verdict, cause = str(conclusion.verdict), conclusion.cause
        if conclusion.finding:
            verdict, cause = self._file(conclusion, ignored)
        elif verdict == "tolerated":
            self._session.tally[f"tolerated.{cause}"] += 1
        else:
            self._hits[cause] += 1
        return verdict, cause

    def _file(self, conclusion: Conclusion, ignored: Collection[str]) -> tuple[str, str]:
        assert conclusion.finding
        entry = Entry("flaky" if conclusion.is_flaky else "open", shows_warm=conclusion.shows_warm)
        with self.ledger.editing() as editor:
            outcome, name = file(editor, conclusion.finding, entry, self._read_sites, ignored)
        self.records = editor.records
        if outcome == "reopened":
            return self._note_reopened(name), name
        if outcome == "hit":
            if self.records[name].entry.status == "intended":
                return "intended", name
            if not self._session.baseline or self.is_news(name):
                return "known", name
            # A regression fails the check for as long as it is there.
            outcome = "related"
        (self._new if outcome == "new" else self._related).append(name)
        return outcome, name

    def set_aside(self, key: str, programs: dict[str, Files], traceback: str) -> None:
        """For work that made our own code raise."""
        texts = {
            f"{name}/{path or 'main.npy'}": text
            for name, files in programs.items()
            for path, text in files.texts.items()
        }
        folder = self.stored_queue.set_aside(texts, key, traceback)
        error = traceback.strip().rpartition("\n")[2]
        self._session.say(f"a fault in nilpy-fuzz ({error}); the work is set aside in {folder}")

    def save(self) -> None:
        with self.ledger.editing() as editor:
            for name, hits in self._hits.items():
                if record := editor.records.get(name):
                    editor.update(name, hits=record.entry.hits + hits, last_seen=now())
            if self._new_experience:
                # Another run may have added its own meanwhile.
                total = read_counts(self._experience_path)
                add_counts(total, self._new_experience)
                write_json(self._experience_path, total, durable=False)
        self._hits.clear()
        self._new_experience = new_counts()
        self.records = editor.records
