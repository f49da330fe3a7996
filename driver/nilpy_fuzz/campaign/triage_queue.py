"""The cases of a campaign that wait for triage, and what comes back for each."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from nilpy_fuzz.campaign.bookkeeping import Books
from nilpy_fuzz.campaign.priority import most_promising
from nilpy_fuzz.campaign.session import Job
from nilpy_fuzz.campaign.triage import Conclusion, Policy, triage
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.history import new_counts

_TRAITS = "traits"
_MAX_LOSSES = 3

Lane = Literal["usual", "slow", "unhurried"]


def _lane(case: Case) -> Lane:
    return "slow" if case.is_slow else "unhurried" if case.can_wait else "usual"


class TriageQueue:
    def __init__(
        self, books: Books, policy: Policy, *, is_favoured: Callable[[Case], bool]
    ) -> None:
        self._books = books
        self._policy = policy
        self._is_favoured = is_favoured
        self.cases: dict[str, Case] = {}
        self._busy: set[str] = set()
        self._resumed: set[str] = set()
        self._losses: Counter[str] = Counter()

    def resume(self, baseline: str = "") -> list[Origin]:
        """Takes up what is stored, or only what this baseline gets right.

        Returns the programs queued on another build.
        """
        cases, stale = self._books.stored_queue.load()
        cases = [each for each in cases if baseline in ("", each.baseline)]
        self.cases |= {case.key: case for case in cases}
        self._books.counts["resumed"] += len(cases)
        self._resumed.update(self.cases)
        return stale

    def admit(self, case: Case) -> None:
        if case.key in self.cases:
            self._books.counts["repeats"] += 1
        else:
            self.cases[case.key] = case
            self._books.stored_queue.save(case)

    def forget(self, key: str) -> None:
        if key not in self.cases:
            self._books.stored_queue.remove(key)

    def waiting(self, lane: Lane) -> list[Case]:
        idle = (case for key, case in self.cases.items() if key not in self._busy)
        return [case for case in idle if _lane(case) == lane]

    @property
    def in_hand(self) -> int:
        return len(self._busy)

    @property
    def has_slow_case_in_hand(self) -> bool:
        return any(self.cases[key].is_slow for key in self._busy)

    def next_job(self, lane: Lane = "usual") -> Job | None:
        if not (waiting := self.waiting(lane)):
            return None
        case = most_promising(waiting, self._books.experience[_TRAITS], self._is_favoured)
        self._busy.add(case.key)
        seen = new_counts()
        seen[_TRAITS].update(case.traits)
        self._books.learn(seen)
        policy = replace(self._policy, may_be_slow=lane == "slow")
        return Job(
            lane if lane != "usual" else "refusals" if case.is_at_compile_time else "triage",
            triage,
            (case, policy),
            partial(self._take, case),
            self._books.causes(),
            partial(self._set_aside, case),
        )

    def _take(self, case: Case, result: Conclusion | Case | None) -> None:
        self._busy.discard(case.key)
        counts = self._books.counts
        if result is None:
            self._losses[case.key] += 1
            if self._losses[case.key] >= _MAX_LOSSES:
                self._set_aside(case, "its worker died each time\n")
            return
        if isinstance(result, Case):
            del self.cases[case.key]
            self.admit(result)
        else:
            verdict, _ = self._books.close(result)
            is_resumed_hit = verdict == "known" and case.key in self._resumed
            counts["known_resumed" if is_resumed_hit else verdict] += 1
            counts["known_on_sight"] += result.on_sight
            del self.cases[case.key]
            for offshoot in result.offshoots:
                counts["incidental"] += 1
                self.admit(offshoot)
        self.forget(case.key)

    def _set_aside(self, case: Case, traceback: str) -> None:
        self._busy.discard(case.key)
        self.cases.pop(case.key, None)
        self._books.counts["set_aside"] += 1
        self._books.set_aside(case.key, {"program": case.origin.files}, traceback)
