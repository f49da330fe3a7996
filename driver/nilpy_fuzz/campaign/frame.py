"""What every campaign has, whatever it tries next: books, a queue, programs, and a budget."""

import math
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nilpy_fuzz.campaign.bookkeeping import Books
from nilpy_fuzz.campaign.fuzzing.corpus import Corpus, list_corpus
from nilpy_fuzz.campaign.fuzzing.orders import MUTANT, Order
from nilpy_fuzz.campaign.fuzzing.probes import Probes
from nilpy_fuzz.campaign.fuzzing.rotation import Rotation
from nilpy_fuzz.campaign.recheck import Recheck
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.campaign.suite.keeper import Suite
from nilpy_fuzz.campaign.triage import Policy
from nilpy_fuzz.campaign.triage_queue import TriageQueue
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.case import Case
from nilpy_fuzz.ledger.history import new_counts
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.targets.pxx.catalogue import CORPUS
from nilpy_smith.dice import Dice

LONG_QUEUE_FOR_EACH_WORKER = 8
"""Fuzzing waits from here on. A few cases in hand let triage choose the unfamiliar ones."""
_SAVE_SECONDS = 20
_MAX_EMPTY_BATCHES, _MAX_EMPTY_PROGRAMS = 30, 130
_SEEDS_TO_A_RUN = 10**7


@dataclass(frozen=True)
class Plan:
    seed: int
    profile: str
    cases: float = math.inf
    triage: bool = True
    dodges: bool = True
    stop_on_new: bool = False
    corpus: Path | None = None


class Campaign(ABC):
    def __init__(
        self, session: Session, ledger: Ledger, plan: Plan, changed: frozenset[str] = frozenset()
    ) -> None:
        self.session = session
        self.plan = plan
        self.changed = changed
        """The plain keys of the procedures that differ from the baseline's."""
        self.books = Books(session, ledger)
        self.counts = self.books.counts
        # What triage writes can lie outside a smaller dialect, and failing there is no bug.
        keeps_offshoots = plan.profile == "nilpy" and not session.baseline
        self.queue = TriageQueue(
            self.books,
            Policy(keeps_offshoots=keeps_offshoots, changed=changed),
            is_favoured=lambda case: bool(plan.corpus) and case.origin.made_by.startswith(MUTANT),
        )
        self.rotation = Rotation(session.setup.target, session.learnt)
        self.dice = Dice(f"campaign {plan.seed}")
        own_seeds = list_corpus(CORPUS / "seeds") if plan.profile == "nilpy" else []
        paths = list_corpus(plan.corpus) if plan.corpus else own_seeds
        self.corpus = Corpus(session, self.dice.some(paths, len(paths), lambda _: 1))
        # Its programs are in the target's own dialect, which a smaller profile may lack.
        self.suite = Suite(session, ledger, is_on=plan.profile == session.setup.target.profile)
        self.probes = Probes(session, plan.profile, self.suite)
        self.recheck = Recheck(session, ledger, ())
        self.is_rechecking = False
        self.cells = new_counts()
        """Those reached by this run."""
        self.triggers = new_counts()
        self.first_seed = self.next_seed = plan.seed * _SEEDS_TO_A_RUN
        self.ordered = 0
        """Programs that workers have in hand."""
        self._empty_batches = self._empty_programs = 0
        self._saved_at = time.monotonic()

    @abstractmethod
    def choose_job(self) -> Job | None:
        """For a worker that is free."""

    @abstractmethod
    def prepare(self, watch: Callable[[], None]) -> None:
        """Comes before any job."""

    def run(self, watch: Callable[[], None]) -> None:
        try:
            self.prepare(watch)
            self.save()
            self.session.drive(self._next_job, partial(self._tick, watch))
        finally:
            self.save()

    @property
    def _has_found_enough(self) -> bool:
        return self.plan.stop_on_new and self.books.has_news

    def _next_job(self) -> Job | None:
        return None if self._has_found_enough else self.choose_job()

    def _tick(self, watch: Callable[[], None]) -> None:
        if self._has_found_enough:
            self.session.deadline = min(self.session.deadline, time.monotonic())
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()
        watch()

    def save(self) -> None:
        self.books.save()
        self.session.remember()
        self._saved_at = time.monotonic()

    def room(self, most: int) -> int:
        """For how many more programs `--cases` leaves."""
        return int(max(0, min(most, self.plan.cases - self.counts["cases"] - self.ordered)))

    def take_seeds(self, count: int) -> range:
        self.next_seed += count
        return range(self.next_seed - count, self.next_seed)

    def set_aside(self, orders: Sequence[Order], traceback: str) -> None:
        self.counts["failed_batches"] += 1
        listing = Files("".join(f"# {order!r}\n" for order in orders))
        self.books.set_aside(listing.key, {"batch": listing}, traceback)

    def take_counts(self, ordered: int, counts: Counter[str], cases: Sequence[Case]) -> None:
        """What came of a batch of so many programs."""
        self.counts.update(counts)
        if counts["cases"]:
            self._empty_batches = self._empty_programs = 0
        elif ordered:
            self._empty_batches += 1
            self._empty_programs += ordered
        if self._empty_batches > _MAX_EMPTY_BATCHES and self._empty_programs > _MAX_EMPTY_PROGRAMS:
            raise CannotWork("no program can be compared: all are invalid, dodged or starved")
        for case in cases:
            if self.plan.triage:
                self.queue.admit(case)
            else:
                self.counts["dropped"] += 1
