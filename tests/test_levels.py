from dataclasses import replace

from test_ledger import DIVISION, FORMAT_1
from test_packs import picky

from nilpy_fuzz.campaign.levels import try_levels
from nilpy_fuzz.explain.recognise import Judge
from nilpy_fuzz.ledger.finding import read_finding


def test_a_failure_that_packing_brings_is_not_taken_for_the_repros_own(tmp_path):
    lab = picky(tmp_path, "'def main' in text", "'pascal26:2: error: no def'")
    stored = read_finding(FORMAT_1 / "pxx" / DIVISION / "finding.json")
    crash = replace(stored, kind="crash", repro="print(1)\n", levels={"default": True})
    tables = try_levels(Judge(lab, None, []), [crash, crash])
    lab.close()
    assert tables == [{"default": True, "-O0": False, "-O3": False}] * 2
