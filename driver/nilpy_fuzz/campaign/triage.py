"""Takes cases one step further, sharing compiles among them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from nilpy_fuzz.campaign.pairs import confirm, doubt, find_pair
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.oracle import Invalid, Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Outcome, compare
from nilpy_fuzz.execution.pack import entry_call
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.explain.table import ExplainRound
from nilpy_fuzz.ledger.case import EVERY_CAUSE, Case, Closed
from nilpy_fuzz.shrink.passes.bold import narrowed
from nilpy_fuzz.shrink.reducer import ShrinkRound, refused_line
from nilpy_fuzz.source.guard import ReachesOutside

Round = ShrinkRound | ExplainRound

_STEPS_ALONE = {"confirm": confirm, "doubt": doubt, "pair": find_pair}
_COMPILES_ALONE = 4
_MAX_ROOM, _SECONDS_TO_A_CANDIDATE = 160, 0.012
_COMPILES_TO_EXPLAIN_A_REFUSAL = 5


@dataclass
class Progress:
    results: dict[str, Case | Closed] = field(default_factory=dict)
    """By the key that each case had. One that the time did not reach is missing."""
    offshoots: list[Case] = field(default_factory=list)


def shares_compiles(case: Case) -> bool:
    is_round = case.stage not in _STEPS_ALONE
    return is_round and not case.alone_only and case.divergence.kind not in COMPILE_TIME_KINDS


def _recognise(judge: Judge, case: Case, current: Subject) -> Closed | None:
    is_minimal = case.stage == "explain"
    causes = [
        cause
        for cause in judge.causes
        if case.ignores not in (cause.id, EVERY_CAUSE) and (is_minimal or not case.is_thorough)
    ]
    if case.stage == "focus" and causes:
        current = narrowed(judge.oracle, current, case.divergence)
    cause = judge.attribute(current, case.divergence, is_minimal=is_minimal, among=causes)
    return Closed(case, cause.standing, cause.id) if cause else None


def _begin(judge: Judge, case: Case, room: int) -> Case | Closed | Round:
    try:
        if case.stage in _STEPS_ALONE:
            return _STEPS_ALONE[case.stage](judge, case)
        current = judge.oracle.observe(case.source)
        if closed := _recognise(judge, case, current):
            return closed
        if case.stage == "explain":
            return ExplainRound(judge, case, current)
        shrink = ShrinkRound(judge, case, current, room)
        return _begin(judge, replace(case, stage="explain"), room) if shrink.is_needless else shrink
    except (Invalid, ReachesOutside) as reason:
        return Closed(case, "invalid", str(reason))


def _try_together(judge: Judge, rounds: Sequence[Round]) -> list[list[Outcome | None]]:
    owners = [each for each in rounds for _ in each.subjects]
    subjects = [subject for each in rounds for subject in each.subjects]
    case = rounds[0].case
    is_packed = judge.lab.setup.pack_size > 1

    def settle(at: int, outcome: Outcome) -> Iterable[int]:
        owner, subject = owners[at], subjects[at]
        own = [number for number, each in enumerate(owners) if each is owner]
        divergence = compare(subject.expected, outcome)
        if divergence and divergence.resembles(owner.case.divergence):
            ends_pack = (
                is_packed and outcome.ending != "success" and not entry_call(subject.program)
            )
            if isinstance(owner, ShrinkRound) and (owner.stops_at_first or ends_pack):
                # The smaller candidates stood before it, and the compiler got past them.
                return (
                    own
                    if divergence.kind == "reject" and is_packed
                    else [each for each in own if each > at]
                )
            hangs.append(owner)
            return (
                own
                if divergence.kind == "hang"
                and hangs.count(owner) >= _COMPILES_TO_EXPLAIN_A_REFUSAL
                else ()
            )
        lines = refused_line(subject, outcome, owner.current)
        is_refused = outcome.ending in COMPILE_TIME_KINDS
        spared = owner.spared_after(lines) if is_refused and isinstance(owner, ShrinkRound) else ()
        return [
            each
            for each in own
            if subjects[each] in spared
            or any(text.strip() in lines for text in subjects[each].program.lines)
        ]

    hangs: list[Round] = []
    if not is_packed:
        outcomes = judge.outcomes(subjects, case.flags, settle)
    elif case.alone_only:
        outcomes = [None] * len(subjects)
        for at in range(
            min(len(subjects), _COMPILES_ALONE * (2 if case.stage == "explain" else 1))
        ):
            [outcome] = outcomes[at : at + 1] = judge.outcomes([subjects[at]], case.flags)
            divergence = outcome and compare(subjects[at].expected, outcome)
            if case.stage != "explain" and divergence and divergence.resembles(case.divergence):
                break
    elif case.stage == "explain" and case.divergence.kind in COMPILE_TIME_KINDS:
        outcomes = _explain_refusal(judge, subjects, case)
    else:
        allowance = 12 if case.divergence.kind in COMPILE_TIME_KINDS else 6 + len(rounds)
        outcomes = judge.outcomes(subjects, case.flags, settle, allowance)
    return [
        [outcome for outcome, owner in zip(outcomes, owners, strict=True) if owner is each]
        for each in rounds
    ]


def _explain_refusal(judge: Judge, subjects: Sequence[Subject], case: Case) -> list[Outcome | None]:
    """Each neighbour that is refused costs a compile, so the table ends after a few of them."""
    refused: list[int] = []

    def settle(at: int, outcome: Outcome) -> Iterable[int]:
        refused.extend([at] * (outcome.ending in COMPILE_TIME_KINDS))
        is_enough = len(refused) >= _COMPILES_TO_EXPLAIN_A_REFUSAL
        return range(max(refused), len(subjects)) if is_enough else ()

    # Shrinking came this far by the line of this diagnostic, so that needs no more testing.
    signature = case.divergence.signature
    allowance = 2 * _COMPILES_TO_EXPLAIN_A_REFUSAL
    return judge.outcomes(subjects, case.flags, settle, allowance, trusts=signature)


def advance(judge: Judge, cases: Sequence[Case], waiting: Sequence[Case] = ()) -> Progress:
    """The `waiting` cases are only matched against the causes, which costs no compile."""
    progress = Progress()
    # Looking ahead may cost as much as the compile that it hopes to save.
    room = min(_MAX_ROOM, int(judge.lab.setup.costs.fixed / _SECONDS_TO_A_CANDIDATE))
    groups: dict[object, list[Round]] = defaultdict(list)
    try:
        for case in waiting:
            current = judge.oracle.observe_if_valid(case.source)
            if closed := current and _recognise(judge, case, current):
                progress.results[case.key] = closed
        for case in cases:
            judge.lab.require_time()
            begun = _begin(judge, case, room // len(cases))
            if isinstance(begun, Case | Closed):
                progress.results[case.key] = begun
            else:
                groups[case.flags if shares_compiles(case) else case.key].append(begun)
        for rounds in groups.values():
            rounds.sort(
                key=lambda each: (not each.case.was_crowded_out, each.case.stage != "explain")
            )
            tables = _try_together(judge, rounds)
            if any(None in outcomes for outcomes in tables):
                judge.lab.require_time()
            for each, outcomes in zip(rounds, tables, strict=True):
                progress.results[each.case.key], offshoots = each.conclude(outcomes)
                progress.offshoots += offshoots
    except OutOfTime:
        pass
    return progress
