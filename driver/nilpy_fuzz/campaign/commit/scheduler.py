"""A campaign against a baseline: decides whether each free worker compares or triages."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from nilpy_fuzz.campaign.commit.aim import Aim, ChangedCode, find_changed_code
from nilpy_fuzz.campaign.commit.comparison import Compared, Difference, Round, compare_builds
from nilpy_fuzz.campaign.commit.supply import Supply, Turn
from nilpy_fuzz.campaign.frame import LONG_QUEUE_FOR_EACH_WORKER, Campaign, Plan
from nilpy_fuzz.campaign.fuzzing.orders import Order
from nilpy_fuzz.campaign.session import Job, Session
from nilpy_fuzz.inside.changes import Changes, changes_between
from nilpy_fuzz.inside.code import code_of
from nilpy_fuzz.ledger.store import Ledger

_SCALE_WHEN_COLD = 8
"""Without a warm compiler, a round is one pack."""
_MAX_ROUND = 1000
_DIFFERENCES_KEPT = 20


def _changes(session: Session) -> Changes:
    assert session.baseline_compiler
    ours, theirs = code_of(session.compiler), code_of(session.baseline_compiler)
    return changes_between(ours, theirs) if ours and theirs else Changes(is_whole=False)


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
        self._supply = Supply(self, self.aim)
        self._rounds: Counter[Turn] = Counter()
        self._intakes = 0
        self._has_looked_for_blocks = not self.aim.changes.procedures

    def prepare(self, watch: Callable[[], None]) -> None:
        if self.plan.triage and self.session.baseline:
            self.queue.resume(self.session.baseline.build)

    def choose_job(self) -> Job | None:
        pool, queue = self.session.pool, self.queue
        # One regression shows in many programs. Once it is filed, the rest are known on sight.
        is_long = len(queue.cases) >= LONG_QUEUE_FOR_EACH_WORKER * pool.size
        choices: list[Callable[[], Job | None]] = [self._round_job, self._triage_job]
        if is_long or 2 * queue.in_hand < pool.size:
            choices.reverse()
        if self.plan.corpus and not self.corpus.running and self._rounds.total() > self._intakes:
            self._intakes += 1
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
            self._supply.put_first(found.fingerprints)

    def _round_job(self) -> Job | None:
        setup, tally = self.session.setup, self.session.tally
        is_cold = setup.is_cold or (self.counts["cases"] and not tally["warm_compiles"])
        scale = _SCALE_WHEN_COLD if is_cold and not setup.costs.is_cheap else 1
        found = self._supply.next_round(room, scale) if (room := self.room(_MAX_ROUND)) else None
        return found and self._job_for(*found)

    def _job_for(self, turn: Turn, orders: Sequence[Order]) -> Job:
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
        if not work.is_packed:
            self._supply.note(result.tried)
