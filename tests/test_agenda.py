import time
from types import SimpleNamespace

import pytest

from nilpy_fuzz.campaign.priority import Agenda
from nilpy_fuzz.campaign.scheduler import Campaign
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.history import CountsFile
from nilpy_fuzz.ledger.store import Ledger


def test_a_common_trait_goes_first_but_only_once_while_it_is_in_triage(tmp_path):
    setup = SimpleNamespace(pack_size=1)
    session = SimpleNamespace(setup=setup, tally={"refusals.cpu_ms": 0, "triage.cpu_ms": 0})
    agenda = Agenda(session, CountsFile(Ledger(tmp_path, "pxx"), ".experience.json"))
    for at, trait in enumerate(["rare", *["common"] * 20]):
        case = Case(Origin(f"print({at})", "", ""), "", Divergence("crash"), traits=(trait,))
        agenda.cases[case.key] = case
    assert [agenda.choose()[0].traits for _ in range(2)] == [("common",), ("rare",)]


@pytest.mark.parametrize(
    ("queued", "spent", "left", "goes_first"),
    [(50, 10, 590, True), (49, 10, 590, False), (50, 301, 3000, False), (50, 40, 20, False)],
)
def test_only_a_long_queue_goes_before_new_programs_and_only_early(queued, spent, left, goes_first):
    session = SimpleNamespace(started=time.monotonic() - spent, seconds_left=left)
    campaign = SimpleNamespace(session=session, desk=SimpleNamespace(resumed_left=queued))
    assert Campaign._is_catching_up(campaign) == goes_first
