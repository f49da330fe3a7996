"""Campaigns against the faulty compiler: each fault is found, shrunk, filed once and closed."""

import subprocess
from collections import Counter

import pytest
from conftest import plant

GROUPS = {
    "v1": ["truncating_division", "remainder_sign", "wrap_at_32_bits", "true_as_1", "only_at_o3"],
    "order": ["or_gives_bool", "operands_reversed", "operand_twice", "endless_output", "crash"],
    "hang": ["hang", "crash"],
    "objects": [
        "finally_skipped",
        "captures_by_value",
        "list_copied",
        "override_ignored",
        "unannotated_parameter",
        "false_rejection",
    ],
}
# Nothing here is traced, and the forms of these faults share no trigger.
MOST_FINDINGS = {
    "captures_by_value": 2,  # A lambda in a loop, or before an assignment.
    "override_ignored": 4,  # With or without a constructor or a second base.
    "operand_twice": 3,  # Chains of different comparisons.
    "or_gives_bool": 2,  # A wrong value, or a crash where it is used.
}
MOST_LINES = {"override_ignored": 11}


def diverges(user, finding, *faults):
    """Compiles and runs the repro by hand."""
    compiler = plant(user.folder / "by-hand", *faults)
    repro, output = user.folder / finding["path"] / "repro.npy", user.folder / "out"
    if subprocess.run([compiler, *finding["flags"], repro, output], capture_output=True).returncode:
        return True
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", 'ulimit -t 1; "$0" | head -c 9999', output],
        capture_output=True,
        text=True,
    )
    return (done.returncode, done.stdout) != (0, finding["expected"])


# Each program that hangs in silence costs a second.
@pytest.mark.parametrize(
    "group", ["v1", "order", "objects", pytest.param("hang", marks=pytest.mark.soak)]
)
def test_each_fault_is_filed_once_and_closed_when_taken_out(user, group):
    faults = GROUPS[group]
    profile, cases = ("v1", 400) if group == "v1" else ("nilpy", 80 if group == "objects" else 240)
    done = user.plant(*faults)(
        "run",
        "--profile",
        profile,
        "--cases",
        cases,
        "--seed",
        1,
        "--jobs",
        1,
        "--pack",
        40,
        "--json",
    )
    assert (done.code, done.json["invalid"], done.json["untriaged"]) == (1, 0, 0)
    findings = user.findings()
    causes = [[fault for fault in faults if diverges(user, each, fault)] for each in findings]
    repros = [each["repro"] for each in findings]
    filed = Counter(fault for [fault] in causes)
    assert filed.keys() == {*faults}, repros
    assert all(count <= MOST_FINDINGS.get(fault, 1) for fault, count in filed.items()), repros
    for repro, [fault] in zip(repros, causes, strict=True):
        assert repro.count("\n") <= MOST_LINES.get(fault, 8), repro
    for finding, [fault] in zip(findings, causes, strict=True):
        assert (finding["lane"], finding["flags"]) == (
            ("A", ["-O3"]) if fault == "only_at_o3" else ("N", [])
        )

    for removed in (faults[:2], faults):
        assert user.plant(*(each for each in faults if each not in removed))("recheck").code == 0
        fixed = {each["id"] for each in user.findings("--status", "fixed")}
        assert fixed == {
            each["id"] for each, [fault] in zip(findings, causes, strict=True) if fault in removed
        }


@pytest.mark.parametrize(
    ("cases", "reach"), [(100, 0.02), pytest.param(3000, 0.4, marks=pytest.mark.soak)]
)
def test_a_sound_compiler_gives_no_finding(user, cases, reach):
    done = user.plant()("run", "--cases", cases, "--seed", 1, "--jobs", 2, "--pack", 25, "--json")
    counts = {key: done.json[key] for key in ("cases", "diverged", "incidental", "invalid", "new")}
    assert counts == {"cases": cases, "diverged": 0, "incidental": 0, "invalid": 0, "new": 0}
    assert done.code == 0
    assert done.json["pairs_reached"] > reach * done.json["pairs_valid"]
    assert "no longer differ" in done.err
