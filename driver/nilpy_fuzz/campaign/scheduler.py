"""A campaign: shares the budget among probing, fuzzing and triage."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nilpy_fuzz.campaign.coverage import COVERAGE_FILE, Steering
from nilpy_fuzz.campaign.filing import Desk
from nilpy_fuzz.campaign.fuzz import MUTANT, Batch, Harvest, Mutation, Order, fuzz, origin_of
from nilpy_fuzz.campaign.mutation import Corpus, Parent, list_corpus
from nilpy_fuzz.campaign.probes import Probes
from nilpy_fuzz.campaign.recheck import recheck_if_build_changed
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.case import Case, Origin, digest
from nilpy_fuzz.ledger.history import CountsFile, add_counts, new_counts
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.shrink.passes.bold import traits
from nilpy_fuzz.targets.pxx.catalogue import CORPUS
from nilpy_smith import FEATURES, Recipe, generate
from nilpy_smith.dice import Dice

# Triage is the bottleneck, so fuzzing gets the larger share only while it breaks new ground.
_FUZZ_SHARE_EXPLORING, _FUZZ_SHARE_LATER = 0.5, 0.2
_MAX_SECONDS_EXPLORING = 600
_LONG_QUEUE, _MAX_SECONDS_CATCHING_UP = 50, 300
_RARE_PROBE_SHARE = 0.12
_CASES_WORTH_RARE_PROBES = 500
_INTAKE_SHARE = 0.15
_MUTATION_SHARE, _MUTATION_SHARE_WITH_CORPUS = 0.03, 0.7
_MUTANTS_TO_A_PACK, _COMPILES_TO_MUTATE = 30, 3
_UNPACKED_BATCH = 20
_USUAL_RISK = 0.01
_SAVE_SECONDS = 20
_MAX_EMPTY_BATCHES = 30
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


class Campaign:
    def __init__(self, session: Session, ledger: Ledger, plan: Plan) -> None:
        self.session = session
        self.plan = plan
        self.desk = Desk(session, ledger)
        # What triage writes can lie outside a smaller dialect, and failing there is no bug.
        self.desk.keeps_offshoots = plan.profile == "nilpy"
        if plan.corpus:
            self.desk.agenda.favours = lambda case: case.origin.made_by.startswith(MUTANT)
        self.counts: Counter[str] = Counter()
        self.probes = Probes(session, plan.profile)
        own_seeds = list_corpus(CORPUS / "seeds") if plan.profile == "nilpy" else []
        self.corpus = Corpus(session, list_corpus(plan.corpus) if plan.corpus else own_seeds)
        self.cells = new_counts()
        """Those reached by this run."""
        self.triggers = new_counts()
        self.rechecked: dict[str, str] = {}
        self.first_seed = self.next_seed = plan.seed * _SEEDS_TO_A_RUN
        self._coverage = CountsFile(ledger, COVERAGE_FILE)
        self._steering = Steering(plan.profile, self._coverage.total, session.learnt)
        self._dice = Dice(f"campaign {plan.seed}")
        self._again: list[Order] = []
        self._ordered = 0
        self._batches = 0
        self._running: Counter[str] = Counter()
        self._empty_batches = 0
        self._saved_at = time.monotonic()

    def run(self, watch: Callable[[], None]) -> None:
        desk, unread = self.desk, self.corpus.unread
        unread[:] = self._dice.some(unread, len(unread), lambda _: 1)
        try:
            self.rechecked = recheck_if_build_changed(self.session, desk.ledger)
            desk.save()
            desk.new += [
                desk.records[name]
                for name, change in self.rechecked.items()
                if change == "reopened"
            ]
            # The neighbour of a fix is often still broken.
            fixed = (each for each in desk.records.values() if each.entry.status == "fixed")
            self.corpus.parents += [Parent(each.id, each.finding.repro) for each in fixed]
            self._again += desk.resume() if self.plan.triage else ()
            self.session.drive(self._next_job, partial(self._tick, watch))
        finally:
            self._save()

    def _tick(self, watch: Callable[[], None]) -> None:
        if self.plan.stop_on_new and self.desk.new:
            self.session.deadline = min(self.session.deadline, time.monotonic())
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()
        watch()

    def _save(self) -> None:
        self.desk.save()
        self._coverage.save()
        self.session.remember()
        self._saved_at = time.monotonic()

    def _share(self, *purposes: str) -> float:
        tally = self.session.tally
        return sum(tally[f"{each}.cpu_ms"] for each in purposes) / max(tally["cpu_ms"], 1)

    def _next_job(self) -> Job | None:
        if self.plan.stop_on_new and self.desk.new:
            return None
        is_timed = self.session.deadline < math.inf
        choices = self._timed_choices() if is_timed else self._untimed_choices()
        return next(filter(None, (choice() for choice in choices)), None)

    def _triage_job(self, *, is_last_call: bool = False) -> Job | None:
        return self.desk.next_job(is_last_call=is_last_call) if self.plan.triage else None

    def _untimed_choices(self) -> Iterator[Callable[[], Job | None]]:
        """An order that no clock has a say in, so that a seed gives the same run again."""
        is_cheap = self.session.setup.costs.is_cheap
        if self.probes.has_usual_left or is_cheap or self.plan.cases >= _CASES_WORTH_RARE_PROBES:
            yield self.probes.next_job
        if self.plan.corpus:
            yield self.corpus.next_job
        if not self.probes.running and not self.corpus.running:
            yield self._triage_job
            if self._dice.chance(self._mutation_share()):
                yield self._mutation_job
            yield self._fuzz_job
            yield partial(
                self._triage_job,
                is_last_call=not self._running.total() and not self.desk.agenda.cases,
            )

    def _timed_choices(self) -> Iterator[Callable[[], Job | None]]:
        """Each kind of work goes first while it is short of its share of the CPU time."""
        probes, corpus, session = self.probes, self.corpus, self.session
        if not self.counts["cases"] and not self._running.total():
            yield self._fuzz_job
        if probes.has_usual_left or (
            not probes.running and self._share("probes") < _RARE_PROBE_SHARE
        ):
            yield probes.next_job
        if not corpus.running and self._share("corpus") < _INTAKE_SHARE:
            yield corpus.next_job
        is_ending = session.seconds_left < 5 * session.setup.costs.fixed + 1
        share, made = self._fuzz_share(), self._share("fuzz", "mutation")
        makers = [self._mutation_job] * self._owes_mutants() + [self._fuzz_job]
        has_room = self._running.total() < 2 * share * session.pool.size
        if made < share and has_room and not is_ending and not self._is_catching_up():
            yield from makers
        yield partial(self._triage_job, is_last_call=is_ending)
        yield from makers
        yield partial(self._triage_job, is_last_call=not self.desk.agenda.cases)

    def _is_catching_up(self) -> bool:
        """A long queue from the last run goes first, so that new programs dodge what it yields."""
        spent = time.monotonic() - self.session.started
        is_early = spent < min(_MAX_SECONDS_CATCHING_UP, self.session.seconds_left)
        return is_early and self.desk.resumed_left >= _LONG_QUEUE

    def _fuzz_share(self) -> float:
        is_exploring = (
            not self.plan.corpus
            and self.session.tally["fuzz.cpu_ms"] < 1000 * _MAX_SECONDS_EXPLORING
            and not self._steering.is_saturated
        )
        return _FUZZ_SHARE_EXPLORING if is_exploring else _FUZZ_SHARE_LATER

    def _owes_mutants(self) -> bool:
        """A batch is counted at what it will cost, so that a short run is not swamped by one."""
        batch_ms = _COMPILES_TO_MUTATE * 1000 * self.session.setup.costs.fixed
        coming = batch_ms * (1 + self._running["mutation"]) / max(self.session.tally["cpu_ms"], 1)
        due = self._mutation_share() * self._share("fuzz", "mutation")
        return self._share("mutation") + coming < due

    def _mutation_share(self) -> float:
        return _MUTATION_SHARE_WITH_CORPUS if self.plan.corpus else _MUTATION_SHARE

    def _usable(self) -> frozenset[str]:
        usable = self.probes.usable()
        return (
            usable if any(FEATURES[name].group == "operation" for name in usable) else frozenset()
        )

    def _report_probes(self) -> None:
        """A probe that diverges is a case, once for each ledger and build."""
        if not self.plan.triage or self.session.baseline:
            return
        subject, reported = f"probes of {self.session.setup.build}", new_counts()
        for name, key in self.probes.keys.items():
            divergence = self.session.learnt.trials.get(key)
            if divergence and not self.desk.experience.total[subject][key]:
                reported[subject][key] = 1
                probe = self.session.lab.oracle.observe(self.probes.sources[name])
                origin = origin_of(generate(self.probes.recipes[name]))
                origin = replace(origin, expected=probe.expected, actual=divergence.actual)
                self.counts["incidental"] += 1
                self.desk.admit(
                    Case(origin, probe.source, divergence, traits=traits(probe, divergence))
                )
        self.desk.experience.add(reported)

    def _fuzz_job(self) -> Job | None:
        size, usable = self._batch_size(), self._usable()
        room = int(min(size, self._cases_wanted()))
        orders: list[Order] = []
        for order in list(self._again):
            if len(orders) < size and (isinstance(order, Origin) or room > 0):
                room -= not isinstance(order, Origin)
                orders.append(order)
                self._again.remove(order)
        if usable and room > 0:
            orders += self._steering.recipes(self._take_seeds(room), usable)
        return self._batch_job("fuzz", orders)

    def _mutation_job(self) -> Job | None:
        """Mutants are refused more often than generated programs, so they get small packs."""
        count = int(min(self._batch_size(), _MUTANTS_TO_A_PACK, self._cases_wanted()))
        parents = self.corpus.parents
        seeds = self._take_seeds(max(count, 0) if parents else 0)
        return self._batch_job(
            "mutation", [Mutation(self._dice.pick(parents), seed) for seed in seeds]
        )

    def _batch_size(self) -> int:
        setup = self.session.setup
        return _UNPACKED_BATCH if setup.costs.is_cheap and setup.pack_size == 1 else setup.pack_size

    def _cases_wanted(self) -> float:
        return self.plan.cases - self.counts["cases"] - self._ordered

    def _take_seeds(self, count: int) -> range:
        self.next_seed += count
        return range(self.next_seed - count, self.next_seed)

    def _batch_job(self, purpose: str, orders: Sequence[Order]) -> Job | None:
        if not orders:
            return None
        count = sum(not isinstance(order, Origin) for order in orders)
        self._ordered += count
        self._running[purpose] += 1
        levels = self.session.setup.target.levels
        rotation = [each for level in levels for each in ((), (), (level,))] or [()]
        flags = rotation[self._batches % len(rotation)]
        risks = {
            each: self._steering.risk(each) if isinstance(each, Recipe) else _USUAL_RISK
            for each in orders
        }
        batch = Batch(tuple(orders), flags, self.plan.dodges, risks)
        self._batches += 1
        done = partial(self._absorb, purpose, batch, count)
        return Job(purpose, fuzz, (batch,), done, self.desk.causes())

    def _absorb(self, purpose: str, batch: Batch, count: int, harvest: Harvest | None) -> None:
        self._ordered -= count
        self._running[purpose] -= 1
        if harvest is None:
            self._again += batch.orders
            return
        desk, learnt = self.desk, self.session.learnt
        self.counts.update(harvest.counts)
        self._empty_batches = 0 if harvest.counts["cases"] or not count else self._empty_batches + 1
        if self._empty_batches > _MAX_EMPTY_BATCHES + 100 * (count == 1):
            raise CannotWork("no program can be compared: all are invalid, dodged or starved")
        self._again += [
            each for each in harvest.again if self.plan.triage or not isinstance(each, Origin)
        ]
        for cause, standing in harvest.hits:
            desk.hit(cause, standing)
        self.counts["known_on_sight"] += len(harvest.hits)
        for case in harvest.cases:
            if self.plan.triage:
                desk.admit(case)
            else:
                desk.counts["dropped"] += 1
        for order in batch.orders:
            if isinstance(order, Origin) and order not in harvest.again:
                desk.forget(digest(order.source))
        add_counts(self.cells, harvest.cells)
        add_counts(self.triggers, harvest.triggers)
        desk.experience.add(harvest.triggers)
        self._coverage.add(harvest.cells)
        self._steering.note(harvest.cells)
        learnt.attempts = dict(harvest.attempts + Counter(learnt.attempts))
        learnt.refusals = dict(harvest.refusals + Counter(learnt.refusals))
        self._report_probes()
