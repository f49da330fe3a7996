"""The cases that wait for triage, and which of them go next."""

from collections import Counter
from collections.abc import Callable

from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.campaign.triage import shares_compiles
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.ledger.case import Case
from nilpy_fuzz.ledger.history import CountsFile, new_counts

_CASES_TO_A_PACK, _CASES_TO_A_LATE_PACK = 8, 3
_COMPILES_TO_FINISH_A_PACK = 25
_REFUSAL_SHARE = 0.25
_TRAITS = "traits"
_FAVOUR = 5


def _is_refusal(case: Case) -> bool:
    return case.divergence.kind in COMPILE_TIME_KINDS and case.stage != "pair"


def _is_begun(case: Case) -> bool:
    return case.stage not in ("focus", "pair") and not (case.alone_only and not case.rounds)


class Agenda:
    def __init__(self, session: Session, experience: CountsFile) -> None:
        self._session = session
        self._experience = experience
        self.cases: dict[str, Case] = {}
        self.busy: set[str] = set()
        self.favours: Callable[[Case], bool] = lambda case: False

    def waiting(self, *, begun: bool) -> list[Case]:
        idle = (case for key, case in self.cases.items() if key not in self.busy)
        return [case for case in idle if _is_begun(case) == begun]

    def promise(self) -> Callable[[Case], float]:
        """A case is worth most if it has a trait that triage has not seen, and many others have.

        A common cause hides others and wastes programs until it is filed.
        """
        familiar = self._experience.total[_TRAITS]
        shared = Counter(trait for case in self.waiting(begun=False) for trait in case.traits)
        for key, case in self.cases.items():
            if key in self.busy or _is_begun(case):
                for trait in case.traits:
                    shared[trait] = 1

        def worth(trait: str) -> float:
            seen = 1 + familiar[trait]
            return max(1 / seen, shared[trait] / seen**2)

        def promise(case: Case) -> float:
            best = sorted(map(worth, case.traits), reverse=True)[:2]
            cost = 20 if case.stage == "pair" or case.alone_only else 1
            favour = _FAVOUR if self.favours(case) else 1
            return favour * sum(best or [0.3]) / (cost + case.source.count("\n") / 200)

        return promise

    def _start(self, count: int, fits: Callable[[Case], bool]) -> list[Case]:
        waiting, chosen = [*filter(fits, self.waiting(begun=False))], list[Case]()
        while waiting and len(chosen) < count:
            chosen.append(max(waiting, key=self.promise()))
            waiting.remove(chosen[-1])
            self.busy.add(chosen[-1].key)
            seen = new_counts()
            seen[_TRAITS].update(chosen[-1].traits)
            self._experience.add(seen)
        return chosen

    def _next_refusal(self, begun: list[Case]) -> list[Case]:
        """A refusal shares no compiles, but until it is filed it keeps spoiling packs."""
        tally = self._session.tally
        if tally["refusals.cpu_ms"] >= _REFUSAL_SHARE * tally["triage.cpu_ms"] or any(
            self.cases[key].divergence.kind in COMPILE_TIME_KINDS for key in self.busy
        ):
            return []
        lost: Counter[str] = Counter()
        for case in filter(_is_refusal, self.waiting(begun=False)):
            lost[case.divergence.signature] += case.divergence.compiles_lost
        worst = max(lost.values(), default=0)
        return [*filter(_is_refusal, begun)][:1] or self._start(
            1, lambda case: _is_refusal(case) and lost[case.divergence.signature] == worst
        )

    def _fill_pack(self, first: Case, begun: list[Case]) -> list[Case]:
        def fits(case: Case) -> bool:
            return shares_compiles(case) and case.flags == first.flags and case is not first

        # Near the end of the budget, a case that is only started now would not be finished.
        session = self._session
        is_late = session.seconds_left <= _COMPILES_TO_FINISH_A_PACK * session.setup.costs.fixed
        room = _CASES_TO_A_LATE_PACK if is_late else _CASES_TO_A_PACK
        chosen = [first, *filter(fits, begun)][:_CASES_TO_A_PACK]
        return chosen + self._start(room - len(chosen), fits)

    def choose(self) -> list[Case]:
        """Finishes what is begun before starting more, but fills each pack."""
        begun = self.waiting(begun=True)
        first = (
            [case for case in begun if case.stage in ("confirm", "doubt")][:1]
            or self._next_refusal(begun)
            or [*filter(shares_compiles, begun)][:1]
            or self._start(1, shares_compiles)
            or begun[:1]
            or self._start(1, bool)
        )
        if first and shares_compiles(first[0]) and self._session.setup.pack_size > 1:
            return self._fill_pack(first[0], begun)
        return first
