"""The steps that compile a program by itself, which is the only evidence that counts."""

from dataclasses import replace

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS, Divergence, compare
from nilpy_fuzz.execution.pack import Member, contested_names
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.case import Case, Closed


def confirm(judge: Judge, case: Case) -> Case | Closed:
    """Nothing is filed until it has been reproduced alone, against a fresh CPython."""
    subject = judge.oracle.certify(case.source)
    outcomes = judge.lab.evidence(subject, case.flags)
    if any(outcome.is_tolerated for outcome in outcomes):
        return Closed(
            case, "tolerated", outcomes[0].ending if outcomes[0].is_tolerated else "starved"
        )
    divergences = [compare(subject.expected, outcome) for outcome in outcomes]
    failures = [pair for pair in zip(divergences, outcomes, strict=True) if pair[0]]
    if not failures:
        return _fall_back(judge, case)
    divergence, outcome = failures[0]
    assert divergence
    if judge.baseline and compare(subject.expected, judge.baseline.alone(subject, case.flags)):
        return Closed(case, "both_wrong")
    judge.lab.build.require(judge.lab.setup.build, thorough=True)
    case = replace(case, divergence=divergence)
    return Closed(
        case, "new" if all(divergences) else "flaky", "", subject.expected, outcome.stdout
    )


def _alone(judge: Judge, source: str, flags: tuple[str, ...]) -> Divergence | None:
    subject = judge.oracle.observe(source)
    outcomes = judge.lab.evidence(subject, flags)
    return next(filter(None, (compare(subject.expected, each) for each in outcomes)), None)


def _restart(case: Case, source: str, divergence: Divergence) -> Case:
    return replace(
        case,
        source=source,
        divergence=divergence,
        stage="focus" if source == case.origin.source else "shrink",
        alone_only=True,
        failed_alone=True,
        trail=(),
        tried=(),
        guesses=(),
        rounds=0,
    )


def doubt(judge: Judge, case: Case) -> Case | Closed:
    """The program stopped failing in a pack. Is it the flags, the pack, or the earlier company?"""
    if case.flags != case.origin.flags:
        return replace(case, flags=case.origin.flags, stage="focus", rounds=0)
    if divergence := _alone(judge, case.source, case.flags):
        return _restart(case, case.source, divergence)
    return _fall_back(judge, case)


def _fall_back(judge: Judge, case: Case) -> Case | Closed:
    if not case.alone_only:
        earlier = dict.fromkeys([*reversed(case.trail), case.origin.source])
        for source in (each for each in earlier if each != case.source):
            if divergence := _alone(judge, source, case.flags):
                if case.stage == "confirm" and case.trail[1:] and source == case.trail[-1]:
                    return replace(case, source=source, trail=case.trail[:-1])
                return _restart(case, source, divergence)
    if case.failed_alone:
        return Closed(case, "flaky", "", judge.oracle.observe(case.source).expected)
    return replace(case, stage="pair", source=case.origin.source)


def _fails_beside(judge: Judge, case: Case, subject: Subject, company: list[Subject]) -> bool:
    outcomes = judge.outcomes(company, case.origin.flags, max_compiles=1)
    judge.lab.require_time()
    if case.divergence.kind in COMPILE_TIME_KINDS:
        return not any(each and each.ending not in COMPILE_TIME_KINDS for each in outcomes)
    outcome = outcomes[company.index(subject)]
    return bool(outcome and compare(subject.expected, outcome))


def find_pair(judge: Judge, case: Case) -> Case | Closed:
    """Halves the pack to find the neighbour that the divergence needs, and joins the two."""
    if case.origin.source not in case.neighbours:
        return Closed(case, "tolerated", "pack-only")
    pack = [judge.oracle.observe(source) for source in case.neighbours]
    subject = pack[case.neighbours.index(case.origin.source)]
    others = [each for each in pack if each is not subject]
    while len(others) > 1:
        halves = others[: len(others) // 2], others[len(others) // 2 :]
        companies = ([each for each in pack if each is subject or each in half] for half in halves)
        guilty = next((each for each in companies if _fails_beside(judge, case, subject, each)), [])
        others = [each for each in guilty if each is not subject]
    members = [Member(each, selectable=False) for each in pack if each is subject or each in others]
    contested = contested_names(members)
    source = "".join(member.renamed(at, contested) for at, member in enumerate(members))
    joined = judge.oracle.observe_if_valid(source) if others else None
    outcome = joined and judge.lab.alone(joined, case.origin.flags)
    if not (joined and outcome and (divergence := compare(joined.expected, outcome))):
        return Closed(
            case, "tolerated", "capacity" if case.divergence.kind == "reject" else "pack-only"
        )
    origin = replace(
        case.origin,
        source=source,
        expected=joined.expected,
        actual=outcome.stdout,
        made_by="two programs of one pack, joined",
        seed=None,
    )
    return Case(
        origin, source, divergence, flags=origin.flags, failed_alone=True, needs_neighbour=True
    )
