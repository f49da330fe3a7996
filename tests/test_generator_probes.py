"""What a build lacks is switched off, and a library module is reported once."""

from types import SimpleNamespace

import pytest

from nilpy_fuzz.campaign.fuzzing.probes import Probes
from nilpy_fuzz.execution.outcome import Divergence
from nilpy_fuzz.source.files import digest
from nilpy_smith import FEATURES


@pytest.fixture(scope="module")
def probed():
    """By a build that has no `re`, no `os.path.split` or `splitext`, and no `swapcase`."""
    trials, sources = {}, []
    probes = Probes(
        SimpleNamespace(learnt=SimpleNamespace(trials=trials)), "nilpy", SimpleNamespace(reached={})
    )
    while job := probes.usual_job() or probes.rare_job():
        for files in job.arguments[0]:
            sources.append(files.main)
            lacks = any(each in files.main for each in ("import re\n", "path.split", ".swapcase"))
            trials[digest(files.main)] = Divergence("reject", "no", 1) if lacks else None
        job.done(None)
    return probes, sources


def of_module(module):
    return {name for name, each in FEATURES.items() if each.module == module}


def test_the_features_of_an_absent_module_are_off_without_being_tried(probed):
    probes, sources = probed
    assert sum("import re\n" in each for each in sources) == 1
    assert len(of_module("re")) > 5 and probes.usable().isdisjoint(of_module("re"))
    assert of_module("os") - probes.usable() == {"os.split", "os.splitext"}
    assert probes.untried() == []


def test_a_module_is_reported_once(probed):
    probes, _ = probed
    others = {"str.swapcase", "bytes.swapcase"}
    assert {*probes.refused()} == {"module re", "module os in part (2)", *others}
    assert {*probes.take_diverging()} == {"library.re", "os.split", *others}
