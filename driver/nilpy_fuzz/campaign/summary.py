"""What a campaign did, as numbers and lists. The terminal, `--json` and the run's log show it."""

import time
from collections import Counter
from dataclasses import dataclass

import psutil

from nilpy_fuzz.campaign.commit.aim import Truth
from nilpy_fuzz.campaign.commit.comparison import Difference
from nilpy_fuzz.campaign.commit.scheduler import CommitCheck
from nilpy_fuzz.campaign.frame import Campaign
from nilpy_fuzz.campaign.fuzzing.steering import reach
from nilpy_fuzz.execution.outcome import TOLERANCES
from nilpy_smith import VERSION

_COUNTS = (
    "cases lines diverged dodged trimmed refused invalid incidental both_wrong fixed_by_candidate "
    "known_on_sight known known_resumed intended unsupported tolerated repeats resumed dropped "
    "set_aside failed_batches wrong_in_a_new_way"
).split()
_PURPOSES = (
    "fuzz",
    "mutation",
    "triage",
    "refusals",
    "slow",
    "unhurried",
    "probes",
    "corpus",
    "recheck",
    "suite",
)
_COSTLIEST_TRIGGERS = 5
_LARGEST_PROCEDURES = 4


@dataclass(frozen=True)
class CommitSummary:
    truth: Truth
    is_whole: bool
    """False if it cannot be told where the two compilers differ."""
    fixed: tuple[Difference, ...]
    wrong_in_a_new_way: tuple[Difference, ...]


@dataclass(frozen=True)
class Summary:
    target: str
    build: str
    baseline: str
    oracle: str
    generator_version: int
    profile: str
    seed: int
    program_seeds: tuple[int, int]
    interrupted: bool
    numbers: dict[str, float]
    new: tuple[str, ...]
    related: tuple[str, ...]
    rechecked: dict[str, str]
    lapsed: tuple[str, ...]
    switched_off: tuple[str, ...]
    not_probed: tuple[str, ...]
    not_reached: tuple[str, ...]
    dodge_shares: dict[str, float]
    """The share of programs that each of the costliest triggers cut into."""
    corpus_skipped: dict[str, int]
    executed: dict[str, float]
    """The share of blocks, in the front end and in the runtime."""
    never_executed: tuple[str, ...]
    """The largest such procedures."""
    commit: CommitSummary | None
    """With a baseline."""


def numbers(campaign: Campaign) -> dict[str, float]:
    session, counts = campaign.session, campaign.counts
    tally, own_cpu = session.tally, psutil.Process().cpu_times()
    changes = Counter(campaign.recheck.changes.values())
    return {
        **{key: counts[key] for key in _COUNTS},
        "new": len(campaign.books.new),
        "related": len(campaign.books.related),
        "reopened": changes["reopened"],
        "closed": changes["fixed"],
        "untriaged": len(campaign.queue.cases) + counts["dropped"] + counts["set_aside"],
        "warm_compiles": tally["warm_compiles"],
        "peak_memory_mb": session.peak_memory >> 20,
        "compiles": tally["compiles"],
        "catalogue_compiles": tally["catalogue_compiles"],
        "halving_compiles": tally["halvings"],
        "unpackable_compiles": tally["unpackable"],
        "lost_tasks": tally["lost_tasks"],
        "seconds": round(time.monotonic() - session.started, 2),
        "cpu_seconds": round(tally["cpu_ms"] / 1000 + own_cpu.user + own_cpu.system, 2),
        "compiler_seconds": round(tally["compiler_ms"] / 1000, 2),
        "locating_cpu_seconds": round(tally["tracing_ms"] / 1000, 2),
        **{f"{each}_compiles": tally[f"{each}.compiles"] for each in _PURPOSES},
        **{f"{each}_cpu_seconds": round(tally[f"{each}.cpu_ms"] / 1000, 2) for each in _PURPOSES},
        **{
            f"tolerated_{name.replace('-', '_')}": tally[f"tolerated.{name}"] for name in TOLERANCES
        },
    }


def _commit_summary(check: CommitCheck) -> CommitSummary:
    aim = check.aim
    return CommitSummary(aim.truth(), aim.changes.is_whole, (*check.fixed,), (*check.wrong_anew,))


def summarise(campaign: Campaign) -> Summary:
    session, plan = campaign.session, campaign.plan
    reached = reach(campaign.cells, plan.profile)
    made = max(campaign.counts["cases"] + campaign.counts["dodged"], 1)
    tracing = session.setup.target.tracing
    executed = campaign.suite.reach.shares(tracing)
    dodges = Counter(
        {
            cause.id: campaign.triggers[cause.triggers[0]]["dodged"]
            for cause in campaign.books.causes()
            if cause.triggers
        }
    )
    return Summary(
        target=session.setup.name,
        build=session.setup.build,
        baseline=session.baseline.build if session.baseline else "",
        oracle=session.setup.oracle,
        generator_version=VERSION,
        profile=plan.profile,
        seed=plan.seed,
        program_seeds=(campaign.first_seed, campaign.next_seed - 1),
        interrupted=session.is_interrupted,
        numbers=numbers(campaign)
        | {
            "pairs_reached": reached.pairs_reached,
            "pairs_valid": reached.pairs_valid,
            "suite_programs": len(campaign.suite.members),
            "suite_added": campaign.suite.added,
            "suite_traced": campaign.suite.traced,
            "corpus_programs": len(campaign.corpus.parents),
            **{f"{part.replace(' ', '_')}_reach": share for part, share in executed.items()},
        },
        new=tuple(record.id for record in campaign.books.new),
        related=tuple(record.id for record in campaign.books.related),
        rechecked={
            name: change
            for name, change in campaign.recheck.changes.items()
            if change != "unchanged"
        },
        lapsed=tuple(session.lapsed_entries()),
        switched_off=(*campaign.rotation.switched_off(), *campaign.probes.refused()),
        not_probed=tuple(campaign.probes.untried()),
        not_reached=reached.features_missed,
        dodge_shares={
            name: round(count / made, 4)
            for name, count in dodges.most_common(_COSTLIEST_TRIGGERS)
            if count
        },
        corpus_skipped=dict(
            campaign.corpus.skipped + Counter({"not reached": len(campaign.corpus.unread)})
        )
        if plan.corpus
        else {},
        executed=executed,
        never_executed=tuple(
            each.procedure for each in campaign.suite.reach.never_run(tracing)[:_LARGEST_PROCEDURES]
        ),
        commit=_commit_summary(campaign) if isinstance(campaign, CommitCheck) else None,
    )
