"""A campaign on one build: decides whether each free worker probes, fuzzes or triages."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from nilpy_fuzz.campaign.frame import LONG_QUEUE_FOR_EACH_WORKER, Campaign, Plan
from nilpy_fuzz.campaign.fuzzing.batch import Batch, Harvest, fuzz
from nilpy_fuzz.campaign.fuzzing.mutation import Parent
from nilpy_fuzz.campaign.fuzzing.orders import Mutation, Order
from nilpy_fuzz.campaign.fuzzing.rotation import Flags
from nilpy_fuzz.campaign.fuzzing.steering import Steering
from nilpy_fuzz.campaign.recheck import due_for_recheck
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.ledger.history import add_counts, new_counts, read_coverage, unique_stem
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.storage import write_json_by_key
from nilpy_smith import FEATURES, Recipe

_SLOW_SHARE, _COMPILES_FOR_A_SLOW_CASE = 0.1, 25
_UNHURRIED_SHARE = 0.12
_PROBING_SHARE = 0.6
"""Past this, what the probes have found goes first, so that even a short run files something."""
_COMPILES_TO_TRIAGE_A_BATCH, _COMPILES_FOR_A_REFUSAL = 50, 2
_CASES_WORTH_RARE_PROBES = 500
_INTAKE_SHARE = 0.15
_MUTATION_SHARE, _MUTATION_SHARE_WITH_CORPUS = 0.03, 0.7
_MUTANTS_TO_A_PACK = 30
_SUITE_CPU_SHARE = 0.1
"""For finding which programs reached new blocks. Tracing the packs costs a little besides."""
_TRACED_SHARE_IF_UNTIMED = 0.07
_SUITE_MUTATION_SHARE, _MEMBERS_WORTH_MUTATING = 0.2, 10
_SPLICED_SHARE = 0.5
_FRUITFUL_SHARE = 0.1
"""Of the recipes, those that repeat the swarm of a program that lately joined the suite."""
_UNPACKED_BATCH = 20
_USUAL_RISK = 0.01

_Choice = Callable[[], Job | None]


class Hunt(Campaign):
    def __init__(self, session: Session, ledger: Ledger, plan: Plan) -> None:
        super().__init__(session, ledger, plan)
        self.recheck = due_for_recheck(session, ledger)
        self.is_rechecking = bool(self.recheck.changes)
        self._coverage_path = ledger.folder / "coverage" / f"{unique_stem()}.json"
        self._steering = Steering(plan.profile, read_coverage(ledger.folder), session.learnt)
        self._stale: list[Origin] = []
        self._batches: Counter[str] = Counter()
        self._batches_running = 0

    def prepare(self, watch: Callable[[], None]) -> None:
        self.books.note_recheck(self.recheck.run(watch))
        self.is_rechecking = False
        # The neighbour of a fix is often still broken.
        fixed = (each for each in self.books.records.values() if each.entry.status == "fixed")
        self.corpus.parents += [Parent(each.id, each.finding.files) for each in fixed]
        self._stale = self.queue.resume() if self.plan.triage else []

    def save(self) -> None:
        super().save()
        self.suite.save()
        if self.cells:
            write_json_by_key(self._coverage_path, self.cells)

    def _share(self, purpose: str) -> float:
        return self.session.tally[f"{purpose}.cpu_ms"] / max(self.session.tally["cpu_ms"], 1)

    def _can_afford(self, compiles: int) -> bool:
        return self.session.seconds_left > compiles * self.session.setup.costs.fixed

    def choose_job(self) -> Job | None:
        self._admit_probes()
        is_timed = self.session.deadline < math.inf
        choices = self._timed_choices() if is_timed else self._untimed_choices()
        return next(filter(None, (choice() for choice in choices)), None)

    def _untimed_choices(self) -> Iterator[_Choice]:
        """An order that no clock has a say in, so that a seed gives the same run again."""
        yield self.probes.usual_job
        if self.session.setup.costs.is_cheap or self.plan.cases >= _CASES_WORTH_RARE_PROBES:
            yield self.probes.rare_job
        if self.plan.corpus:
            yield self.corpus.next_job
        if not self.probes.running and not self.corpus.running:
            yield self.queue.next_job
            yield partial(self.queue.next_job, "unhurried")
            yield partial(self.queue.next_job, "slow")
            if self.suite.traced < int(_TRACED_SHARE_IF_UNTIMED * self.counts["cases"]):
                yield self.suite.next_job
            yield self._batch_job

    def _is_slow_case_due(self) -> bool:
        """One is started only when their share of the time has saved up for it."""
        tally = self.session.tally
        saved = (_SLOW_SHARE * tally["cpu_ms"] - tally["slow.cpu_ms"]) / 1000
        is_paid_for = saved > _COMPILES_FOR_A_SLOW_CASE * self.session.setup.costs.fixed
        can_finish = self._can_afford(2 * _COMPILES_FOR_A_SLOW_CASE)
        return is_paid_for and can_finish and not self.queue.has_slow_case_in_hand

    def _timed_choices(self) -> Iterator[_Choice]:
        if not self.counts["cases"] and not self._batches_running:
            yield self._batch_job
        if self._share("probes") > _PROBING_SHARE:
            yield self.queue.next_job
        yield self.probes.usual_job
        if not self.corpus.running and self._share("corpus") < _INTAKE_SHARE:
            yield self.corpus.next_job
        if self._share("suite") < _SUITE_CPU_SHARE:
            yield self.suite.next_job
        if self._is_slow_case_due():
            yield partial(self.queue.next_job, "slow")
        if self._share("unhurried") < _UNHURRIED_SHARE:
            yield partial(self.queue.next_job, "unhurried")
        long_queue = LONG_QUEUE_FOR_EACH_WORKER * self.session.pool.size
        is_short = len(self.queue.waiting("usual")) < long_queue
        has_room = 2 * self._batches_running < self.session.pool.size
        owed = (
            _COMPILES_FOR_A_REFUSAL * len(self.queue.waiting("unhurried")) // self.session.pool.size
        )
        if is_short and has_room and self._can_afford(_COMPILES_TO_TRIAGE_A_BATCH + owed):
            yield self.probes.rare_job
            yield self._batch_job
        yield self.queue.next_job
        yield partial(self.queue.next_job, "unhurried")
        if not self._can_afford(_COMPILES_TO_TRIAGE_A_BATCH):
            yield partial(self.queue.next_job, "slow")
        yield self.probes.rare_job
        yield self._batch_job

    def _admit_probes(self) -> None:
        """A probe that diverges is a case, once for each ledger and build."""
        heading, admitted = f"probes of {self.session.setup.build}", new_counts()
        for name in self.probes.take_diverging() if self.plan.triage else ():
            key = self.probes.keys[name]
            if not self.books.experience[heading][key]:
                admitted[heading][key] = 1
                self.counts["incidental"] += 1
                self.queue.admit(self.probes.case_of(name))
        self.books.learn(admitted)

    def _source_in_turn(self) -> str:
        """Where the next batch's programs come from."""

        def is_due(source: str, share: float) -> bool:
            return self._batches[source] + 0.5 < share * (self._batches.total() + 1)

        share = _MUTATION_SHARE_WITH_CORPUS if self.plan.corpus else _MUTATION_SHARE
        if self.corpus.parents and is_due("corpus", share):
            return "corpus"
        has_members = len(self.suite.members) >= _MEMBERS_WORTH_MUTATING
        return "suite" if has_members and is_due("suite", _SUITE_MUTATION_SHARE) else "generator"

    def _orders(self, source: str, room: int, flags: Flags) -> list[Order]:
        if source == "generator":
            return self._recipes(room, flags)
        # Mutants are refused more often than generated programs, so they get small packs.
        dice, count = self.dice, min(room, _MUTANTS_TO_A_PACK)
        if source == "corpus":
            parents = [dice.pick(self.corpus.parents) for _ in range(count)]
        else:
            parents = self.suite.parents(dice, count)
        return [
            Mutation(
                parent,
                seed,
                self.plan.profile,
                self.suite.donor(dice) if parent.is_ours and dice.chance(_SPLICED_SHARE) else None,
            )
            for parent, seed in zip(parents, self.take_seeds(len(parents)), strict=True)
        ]

    def _fruitful_recipes(self, room: int) -> list[Recipe]:
        recipes = [*self.suite.fruitful_recipes]
        seeds = self.take_seeds(min(int(_FRUITFUL_SHARE * room), len(recipes)))
        return [replace(self.dice.pick(recipes), seed=seed) for seed in seeds]

    def _modules_are_cheap(self, flags: Flags) -> bool:
        """They cannot be packed, so they need a quick compiler, or a warm one that is at hand."""
        setup = self.session.setup
        is_warm = self.session.tally["warm_compiles"] > 0
        return setup.costs.is_cheap or (is_warm and flags in ((), setup.target.heap_flags))

    def _recipes(self, room: int, flags: Flags) -> list[Order]:
        usable = self.probes.usable()
        if not room or not any(FEATURES[name].group == "operation" for name in usable):
            return []
        held = self.rotation.release(flags, room - 1)
        again = self._fruitful_recipes(room - len(held))
        seeds = self.take_seeds(room - len(held) - len(again))
        fresh = self._steering.recipes(seeds, usable, with_modules=self._modules_are_cheap(flags))
        return [*self.rotation.hold_back([*fresh, *again], flags), *held]

    def _take_stale(self, count: int) -> list[Origin]:
        """Some that were met with the same flags, which they may need."""
        self._stale += self.suite.diverging
        self.suite.diverging.clear()
        taken = [each for each in self._stale if each.flags == self._stale[0].flags][:count]
        self._stale = [each for each in self._stale if each not in taken]
        return taken

    def _batch_job(self) -> Job | None:
        setup = self.session.setup
        size = _UNPACKED_BATCH if setup.costs.is_cheap and setup.pack_size == 1 else setup.pack_size
        room = self.room(size)
        stale = self._take_stale(size)
        source = "queue" if stale else self._source_in_turn()
        flags = stale[0].flags if stale else self.rotation.flags_for(self._batches[source])
        fresh = [] if stale else self._orders(source, room, flags)
        if not (orders := (*stale, *fresh)):
            return None
        risks = (
            self._steering.risk(each) if isinstance(each, Recipe) else _USUAL_RISK
            for each in orders
        )
        batch = Batch(
            orders,
            tuple(risks),
            flags,
            self.plan.dodges,
            self.plan.triage,
            self.rotation.needs_probe(flags),
            self.suite.reached,
        )
        purpose = "mutation" if source in ("corpus", "suite") else "fuzz"
        self.ordered += len(fresh)
        self._batches[source] += 1
        self._batches_running += 1
        done, failed = (
            partial(self._take, stale, len(fresh), flags),
            partial(self._set_aside, orders, len(fresh)),
        )
        return Job(purpose, fuzz, (batch,), done, self.books.causes(), failed)

    def _set_aside(self, orders: Sequence[Order], count: int, traceback: str) -> None:
        self._take((), count, (), Harvest())
        self.set_aside(orders, traceback)

    def _take(
        self, stale: Sequence[Origin], count: int, flags: Flags, harvest: Harvest | None
    ) -> None:
        self.ordered -= count
        self._batches_running -= 1
        if harvest is None:
            self._stale += stale
            return
        if harvest.flags_work is not None:
            self.rotation.note(flags, works=harvest.flags_work)
        self.take_counts(count, harvest.counts, harvest.cases)
        for origin in stale if harvest.is_whole else ():
            self.queue.forget(origin.files.key)
        self.suite.offer(harvest.candidates, harvest.reach)
        add_counts(self.cells, harvest.cells)
        add_counts(self.triggers, harvest.triggers)
        self.books.learn(harvest.triggers)
        self._steering.note(harvest.cells)
        learnt = self.session.learnt
        learnt.attempts = dict(harvest.attempts + Counter(learnt.attempts))
        learnt.refusals = dict(harvest.refusals + Counter(learnt.refusals))
