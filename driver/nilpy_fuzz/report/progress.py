"""Progress on stderr: a live view on a terminal, and a plain line now and then off one."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Group
from rich.live import Live
from rich.text import Text

from nilpy_fuzz.campaign.bookkeeping import Books
from nilpy_fuzz.campaign.commit.scheduler import CommitCheck
from nilpy_fuzz.campaign.frame import Campaign
from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.printable import printable
from nilpy_fuzz.report.commit import live_truth
from nilpy_fuzz.report.terminal import console, say

_PLAIN_SECONDS = 10
_LIVE_SECONDS = 0.5
_LATEST_TITLES = 5


def campaign_status(campaign: Campaign) -> str:
    session, cases = campaign.session, campaign.counts["cases"]
    elapsed = time.monotonic() - session.started
    is_timed = session.deadline < math.inf
    minutes, seconds = divmod(int(max(session.seconds_left, 0) if is_timed else elapsed), 60)
    clock = f"{minutes}:{seconds:02} {'left' if is_timed else 'gone'}"
    if campaign.is_rechecking:
        return f"{clock} | {campaign.recheck.status}"
    doing = "probing the build | " if campaign.probes.running and not cases else ""
    return (
        f"{clock} | {doing}{cases} programs, {cases / elapsed:.1f}/s | "
        f"{triage_status(session, campaign.books, len(campaign.queue.cases))}"
    ) + (live_truth(campaign.aim.truth()) if isinstance(campaign, CommitCheck) else "")


def triage_status(session: Session, books: Books, waiting: int) -> str:
    known = books.counts["known"] + books.counts["known_resumed"]
    compiles = session.tally["compiles"]
    filed = f"{len(books.new)} new, {len(books.related)} related"
    return f"{compiles} compiles | {filed}, {known} known, {waiting} in triage"


@contextmanager
def watching(status: Callable[[], str], books: Books | None = None) -> Iterator[Callable[[], None]]:
    """Yields the function to call often."""
    err = console(stderr=True)
    live = Live(
        console=err,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    shown_at = time.monotonic()

    def watch() -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at < (_LIVE_SECONDS if err.is_terminal else _PLAIN_SECONDS):
            return
        shown_at = time.monotonic()
        if not err.is_terminal:
            say(status())
            return
        latest = books.new[-_LATEST_TITLES:] if books else []
        titles = (f"  {printable(each.finding.title)}" for each in latest)
        lines = [Text(title, no_wrap=True, overflow="ellipsis") for title in titles]
        live.update(Group(Text(status(), "bold"), *lines), refresh=True)

    if err.is_terminal:
        live.start()
    try:
        yield watch
    finally:
        live.stop()
