"""`run` and `recheck`."""

import math
import secrets
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import click

from nilpy_fuzz.campaign.commit.scheduler import CommitCheck
from nilpy_fuzz.campaign.frame import Campaign, Plan
from nilpy_fuzz.campaign.recheck import Recheck
from nilpy_fuzz.campaign.scheduler import Hunt
from nilpy_fuzz.campaign.summary import summarise
from nilpy_fuzz.cli.options import (
    INTERRUPTED,
    Common,
    budget_option,
    command,
    complete_id,
    parse_budget,
)
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.ledger.history import write_run_log
from nilpy_fuzz.ledger.lifecycle import group_of
from nilpy_fuzz.report.progress import campaign_status, watching
from nilpy_fuzz.report.summary import show_summary
from nilpy_fuzz.report.terminal import line, print_json, say
from nilpy_smith import PROFILES

_DEFAULT_BUDGET, _BUDGET_WITH_BASELINE = "10m", "3m"


def _conclude(common: Common, campaign: Campaign) -> None:
    summary, books = summarise(campaign), campaign.books
    write_run_log(books.ledger.folder, asdict(summary))
    show_summary(summary, books.records, common.command_template, stderr=common.as_json)
    if common.as_json:
        print_json(summary.numbers | (asdict(summary.commit.truth) if summary.commit else {}))


@command("run --budget 1h --pxx ~/pxx", runs_programs=True)
@budget_option(
    f"Triage is included. [default: {_DEFAULT_BUDGET}; {_BUDGET_WITH_BASELINE} with --baseline]"
)
@click.option(
    "--cases",
    type=click.IntRange(min=1),
    metavar="N",
    help="Compare this many programs, then finish triage.",
)
@click.option("--seed", type=int, metavar="N", help="By default a random one, which is shown.")
@click.option("--profile", type=click.Choice(list(PROFILES)), help="By default the target's.")
@click.option("--no-triage", is_flag=True, help="Compare and count only.")
@click.option("--no-dodge", is_flag=True, help="Do not avoid known causes.")
@click.option("--stop-on-new", is_flag=True, help="Stop at the first new finding.")
@click.option(
    "--corpus", type=click.Path(path_type=Path), metavar="DIR", help="Mutate these programs too."
)
@click.option(
    "--baseline",
    metavar="PXX",
    help="An earlier build: aim at what has changed, and file only regressions.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the work on this Dask cluster.")
def run(
    common: Common,
    budget: str | None,
    cases: int | None,
    seed: int | None,
    profile: str | None,
    no_triage: bool,
    no_dodge: bool,
    stop_on_new: bool,
    corpus: Path | None,
    baseline: str | None,
    scheduler: str | None,
) -> int:
    """Run a campaign: generate, compare, shrink and file."""
    usual_budget = _BUDGET_WITH_BASELINE if baseline else _DEFAULT_BUDGET
    seconds = parse_budget(usual_budget if budget is None and not cases else budget)
    setup, ledger = common.setup(), common.ledger
    ledger.read()
    seed = secrets.randbelow(10**6) if seed is None else seed
    plan = Plan(
        seed,
        profile or setup.target.profile,
        cases or math.inf,
        not no_triage,
        not no_dodge,
        stop_on_new,
        corpus,
    )
    say(f"fuzzing {setup.name} ({setup.tool}) with profile {plan.profile}, seed {seed}")
    control = replace(common, pxx=None, symbols=None).setup(baseline) if baseline else None
    with common.session(baseline=control, scheduler=scheduler, budget=seconds) as session:
        campaign = (CommitCheck if baseline else Hunt)(session, ledger, plan)
        if campaign.is_rechecking:
            say(campaign.recheck.status)
        try:
            with watching(partial(campaign_status, campaign), campaign.books) as watch:
                campaign.run(watch)
        finally:
            if campaign.counts["cases"] or campaign.books.new or session.is_interrupted:
                _conclude(common, campaign)
            else:
                write_run_log(ledger.folder, asdict(summarise(campaign)))
    if session.is_interrupted:
        return INTERRUPTED
    if not campaign.counts["cases"] and not campaign.books.new:
        cause = (
            "the budget ended first; what was learnt of the build is kept"
            if session.seconds_left <= 0
            else "the target refuses every probe"
        )
        raise CannotWork(f"no program was compared: {cause}")
    # A push must not go through for want of time to shrink what the candidate got wrong.
    is_suspect = baseline and (campaign.queue.cases or campaign.counts["set_aside"])
    return int(bool(campaign.books.has_news or is_suspect))


@command("recheck --pxx ~/pxx", runs_programs=True)
@click.argument("names", metavar="[ID...]", nargs=-1, shell_complete=complete_id)
def recheck(common: Common, names: tuple[str, ...]) -> int:
    """Try the findings on this build: close the fixed, reopen the returned.

    Given ids, only those and the other members of their groups.
    """
    ledger = common.ledger
    found = ledger.read()
    wanted = {each for name in names for each in group_of(found, ledger.find(name).id)}
    with common.session() as session:
        work = Recheck(session, ledger, (found[name] for name in sorted(wanted or found)))
        say(f"rechecking {len(work.changes)} findings on build {session.setup.build}")
        with watching(lambda: work.status) as watch:
            changes = work.run(watch)
    totals = Counter(change.partition(":")[0] for change in changes.values())
    if common.as_json:
        print_json([{"id": name, "change": change} for name, change in changes.items()])
    else:
        for name, change in changes.items():
            if change != "unchanged":
                line(f"{name}: {change}")
        line(
            ", ".join(
                f"{totals[each]} {each}"
                for each in ("fixed", "reopened", "flaky", "unchanged", "skipped")
            )
        )
    if session.is_interrupted:
        return INTERRUPTED
    return 1 if totals["reopened"] else 2 if totals["skipped"] else 0
