from types import SimpleNamespace

from nilpy_fuzz.campaign.agenda import Agenda
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.ledger.history import CountsFile
from nilpy_fuzz.ledger.store import Ledger
from nilpy_fuzz.triage.case import Case, Origin


def test_a_common_trait_goes_first_but_only_once_while_it_is_in_triage(tmp_path):
    setup = SimpleNamespace(pack_size=1)
    session = SimpleNamespace(setup=setup, tally={"refusals.cpu_ms": 0, "triage.cpu_ms": 0})
    agenda = Agenda(session, CountsFile(Ledger(tmp_path, "pxx"), ".experience.json"))
    for at, trait in enumerate(["rare", *["common"] * 20]):
        case = Case(Origin(f"print({at})", "", ""), "", Divergence("crash"), traits=(trait,))
        agenda.cases[case.key] = case
    assert [agenda.choose()[0].traits for _ in range(2)] == [("common",), ("rare",)]
