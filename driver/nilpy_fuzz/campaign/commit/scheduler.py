"""A campaign against a baseline: decides which programs both builds get next."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice

from nilpy_fuzz.campaign.commit.aim import Aim, ChangedCode, find_changed_code
from nilpy_fuzz.campaign.commit.comparison import Compared, Difference, Round, compare_builds
from nilpy_fuzz.campaign.commit.relevance import (
    Written,
    at_the_change,
    ledger_programs,
    nearness,
    suite_programs,
)
from nilpy_fuzz.campaign.frame import Campaign, Plan
from nilpy_fuzz.campaign.fuzzing.mutation import Parent
from nilpy_fuzz.campaign.fuzzing.orders import Mutation, Order
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.inside.changes import Changes, changes_between
from nilpy_fuzz.inside.code import code_of
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.source.files import digest
from nilpy_smith import FEATURES, PROFILES, Recipe, swarm
from nilpy_smith.core.registry import STEP_GROUPS
from nilpy_smith.dice import Dice

_TURNS = ("written", "mutants", "written", "generated", "written") * 3 + ("packed",)
_NEAREST = 80
"""So many written programs go before any other, and are parents until tracing shows better."""
_LINES_TO_A_ROUND, _LINES_TO_A_PACK = 250, 700
_MUTANTS_TO_A_ROUND, _RECIPES_TO_A_ROUND = 12, 5
_SPLICED_SHARE, _AIMED_SHARE = 0.3, 0.8
_STEPS = 3
_DIFFERENCES_KEPT = 20
_LONG_QUEUE_FOR_EACH_WORKER = 8


def _changes(session: Session) -> Changes:
    assert session.baseline_compiler
    ours, theirs = code_of(session.compiler), code_of(session.baseline_compiler)
    return changes_between(ours, theirs) if ours and theirs else Changes(is_whole=False)


def _take_lines(waiting: deque[Origin], lines: int, room: int) -> list[Order]:
    taken: list[Order] = []
    while waiting and lines > 0 and len(taken) < room:
        lines -= waiting[0].files.line_count
        taken.append(waiting.popleft())
    return taken


def _shortest(differences: list[Difference]) -> list[Difference]:
    by_statement = {each.statement: each for each in differences}.values()
    return sorted(by_statement, key=lambda each: len(each.program))[:_DIFFERENCES_KEPT]


class CommitCheck(Campaign):
    """It leaves the suite and other runs' cases as they are, and rechecks nothing."""

    def __init__(self, session: Session, ledger: Ledger, plan: Plan) -> None:
        self.aim = Aim(_changes(session))
        super().__init__(session, ledger, plan, frozenset(self.aim.changes.procedures))
        self.fixed: list[Difference] = []
        self.wrong_anew: list[Difference] = []
        scores = nearness(self._written_programs(), self.aim.changes)
        self._written = deque(each.origin for each in scores)
        self._nearest = [(each.origin, scores[each]) for each in islice(scores, _NEAREST)]
        self._first_left = sum(score > 0 for _, score in self._nearest)
        self._at_the_change: deque[Origin] = deque()
        self._to_pack: deque[Origin] = deque()
        self._usable = self._features_taken_over()
        self._probe_names = {key: name for name, key in self.probes.keys.items()}
        self._turns = cycle(_TURNS)
        self._rounds: Counter[str] = Counter()
        self._has_looked_for_blocks = not self.aim.changes.procedures

    def _written_programs(self) -> list[Written]:
        programs = [*map(Written, self.probes.origins.values()), *suite_programs(self.suite)]
        if self.plan.profile == self.session.setup.target.profile:
            programs += ledger_programs(self.books.records.values())
        return [*{each.origin.files.key: each for each in programs}.values()]

    def _features_taken_over(self) -> set[str]:
        """A feature that nobody has probed yet is taken to work, unless it seldom does."""
        trials = self.session.baseline_trials | self.session.learnt.trials
        return {
            name
            for name, key in self.probes.keys.items()
            if (key in trials or not FEATURES[name].is_rare)
            and not ((failure := trials.get(key)) and failure.is_at_compile_time)
        }

    def prepare(self, watch: Callable[[], None]) -> None:
        if self.plan.triage and self.session.baseline:
            self.queue.resume(self.session.baseline.build)

    def choose_job(self) -> Job | None:
        pool, queue = self.session.pool, self.queue
        # One regression shows in many programs. Once it is filed, the rest are known on sight.
        is_long = len(queue.cases) >= _LONG_QUEUE_FOR_EACH_WORKER * pool.size
        choices: list[Callable[[], Job | None]] = [self._round_job, self._triage_job]
        if is_long or 2 * queue.in_hand < pool.size:
            choices.reverse()
        if self.plan.corpus and not self.corpus.running and self._rounds["written"] % 2:
            choices.insert(0, self.corpus.next_job)
        if not self._has_looked_for_blocks and self._rounds:
            choices.insert(0, self._blocks_job)
        return next(filter(None, (choice() for choice in choices)), None)

    def _triage_job(self) -> Job | None:
        return self.queue.next_job() or self.queue.next_job("slow")

    def _blocks_job(self) -> Job:
        self._has_looked_for_blocks = True
        return Job("fuzz", find_changed_code, (self.aim.changes,), self._take_changed_code)

    def _take_changed_code(self, found: ChangedCode | None) -> None:
        if found:
            self.aim.changed_blocks = found.blocks
            self._at_the_change.extend(at_the_change(self.suite, found.fingerprints))
            moved = {each.made_by for each in self._at_the_change}
            self._written = deque(each for each in self._written if each.made_by not in moved)

    def _parents(self, count: int, fits: Callable[[Origin], object] = bool) -> list[Origin]:
        """Each is drawn by what tracing showed of it, or by what its text promised."""
        traced = [
            (each.origin, self.aim.worth(each))
            for each in self.aim.near
            if each.differs or not (each.failure and each.failure.is_at_compile_time)
        ]
        pools = [[pair for pair in each if fits(pair[0])] for each in (traced, self._nearest)]
        drawn = [self.dice.some(each, count, lambda pair: pair[1] + 1e-9) for each in pools]
        mixed = self.dice.shuffled([*drawn[0], *drawn[1][: max(count // 2, count - len(drawn[0]))]])
        return [origin for origin, _ in mixed[:count]]

    def _mutants(self, count: int) -> list[Order]:
        parents = [Parent(each.made_by, each.files) for each in self._parents(count)]
        if self.plan.corpus and self.corpus.parents:
            parents[::2] = (self.dice.pick(self.corpus.parents) for _ in parents[::2])
        return [
            Mutation(
                parent,
                seed,
                self.plan.profile,
                self.dice.pick(parents).files if self.dice.chance(_SPLICED_SHARE) else None,
            )
            for parent, seed in zip(parents, self.take_seeds(len(parents)), strict=True)
        ]

    def _recipes(self, count: int) -> list[Order]:
        """Each puts some features of a near program into a new swarm."""
        models = self._parents(count, lambda each: each.features)
        profile = PROFILES[self.plan.profile]
        recipes: list[Order] = []
        for at, seed in enumerate(self.take_seeds(count)):
            dice = Dice(f"commit {seed}")
            own = swarm.draw(dice, profile, _STEPS, lambda name, _: name in self._usable)
            model = models[at].features if at < len(models) and dice.chance(_AIMED_SHARE) else ()
            kept = [
                each
                for each in model
                if each in profile.names and (len(model) <= _STEPS or dice.chance(0.7))
            ]
            features = tuple(dict.fromkeys([*kept, *own]))
            if any(FEATURES[name].group in STEP_GROUPS for name in features):
                recipes.append(Recipe(seed, self.plan.profile, _STEPS, features))
        return recipes

    def _orders(self, turn: str, room: int) -> list[Order]:
        setup = self.session.setup
        # Without a warm compiler, a round is one pack.
        is_cold = self._rounds.total() > 2 and not self.session.tally["warm_compiles"]
        scale = 1 if setup.costs.is_cheap or not (is_cold or setup.is_cold) else 8
        if turn == "at the change":
            return _take_lines(self._at_the_change, scale * _LINES_TO_A_ROUND // 2, room)
        if turn == "written":
            taken = _take_lines(self._written, scale * _LINES_TO_A_ROUND, room)
            self._first_left -= len(taken)
            return taken
        if turn == "packed":
            return _take_lines(self._to_pack, _LINES_TO_A_PACK, room)
        if turn == "mutants":
            return self._mutants(min(room, scale * _MUTANTS_TO_A_ROUND))
        return self._recipes(min(room, scale * _RECIPES_TO_A_ROUND))

    def _round_job(self) -> Job | None:
        for _ in _TURNS if (room := self.room(10**6)) else ():
            is_first = self._first_left > 0
            turn = (
                "at the change"
                if self._at_the_change
                else "written"
                if is_first
                else next(self._turns)
            )
            if orders := self._orders(turn, room):
                return self._job_for(turn, orders)
        return None

    def _job_for(self, turn: str, orders: Sequence[Order]) -> Job:
        is_packed = turn == "packed"
        flags = self.rotation.flags_for(self._rounds[turn]) if is_packed else ()
        work = Round(
            tuple(orders),
            self.changed,
            self.aim.common,
            is_packed,
            flags,
            is_thorough=turn == "at the change",
        )
        self._rounds[turn] += 1
        self.ordered += len(orders)
        done = partial(self._take, work)
        purpose = "mutation" if turn == "mutants" else "fuzz"

        def failed(traceback: str) -> None:
            done(Compared())
            self.set_aside(orders, traceback)

        return Job(purpose, compare_builds, (work,), done, failed=failed)

    def _take(self, work: Round, result: Compared | None) -> None:
        self.ordered -= len(work.orders)
        if not result:
            return
        self.take_counts(len(work.orders), result.counts, result.cases)
        self.aim.note(result)
        self.fixed = _shortest([*self.fixed, *result.fixed])
        self.wrong_anew = _shortest([*self.wrong_anew, *result.wrong_anew])
        for tried in () if work.is_packed else result.tried:
            if name := self._probe_names.get(digest(tried.origin.source)):
                is_refused = tried.failure and tried.failure.is_at_compile_time
                (self._usable.discard if is_refused else self._usable.add)(name)
            # A warm compiler sees a module at the default flags. A pack shows the rest.
            if not tried.failure and not tried.origin.modules:
                origin = tried.origin
                (self._to_pack.appendleft if any(tried.blocks) else self._to_pack.append)(origin)
