import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import needs_pxx
from test_campaigns import assert_accounted
from test_packs import good, in_main, kinds

from nilpy_fuzz.targets.config import find_target, locate
from nilpy_fuzz.targets.pxx import catalogue
from nilpy_smith import Recipe, generate

# The tests that need pxx expect the commit that docs/benchmarks.md calls current.
WRONG_LINE = """\
def guilty():
    flag = not 18446744073709551619
    print(flag)
def innocent():
    print(1)
guilty()
innocent()
"""
has_c_compiler = shutil.which("cc") and Path(sysconfig.get_path("include"), "Python.h").exists()


@pytest.mark.usefixtures("hurried")
def test_the_whole_pipeline_on_monty(user):
    # Few generated programs diverge on Monty. It takes every object for true, one mutation away.
    user.write(
        "corpus/truth.py", "class A:\n    def __len__(self):\n        return 1\nprint(bool(A()))\n"
    )
    run = "run", "--target", "monty", "--cases", 120, "--seed", 1, "--jobs", 1
    done = user(*run, "--corpus", "corpus", "--json")
    assert (done.code, done.json["cases"], done.json["invalid"]) == (1, 120, 0)
    assert_accounted(done.json)
    monty = locate("monty", find_target("monty"), None)
    findings = user.findings("--target", "monty")
    for finding in findings:
        repro = user.folder / finding["path"] / "repro.npy"
        ours, theirs = (
            subprocess.run([each, repro], capture_output=True, text=True)
            for each in (sys.executable, monty)
        )
        assert (
            (ours.returncode, ours.stdout)
            == (0, finding["expected"])
            != (theirs.returncode, theirs.stdout)
        )
    assert user("replay", findings[0]["id"], "--target", "monty").code == 1
    assert {each["change"] for each in user("recheck", "--target", "monty", "--json").json} == {
        "unchanged"
    }


@pytest.mark.skipif(not has_c_compiler, reason="Cython needs a C compiler and Python.h")
def test_cython_runs_both_forms_of_pack_in_one_compile(opened):
    compiler = opened(None, "cython", pack=50)
    guarded = "if __name__ == '__main__':\n    print(5)\n"
    assert kinds(compiler, [*good(3), *map(in_main, good(3)), guarded]) == {}
    assert (compiler.setup.costs.selectable, compiler.tally["compiles"]) == (True, 1)


@needs_pxx
def test_pxx_packs_checksums_and_isolates_an_error_on_the_wrong_line(opened):
    compiler = opened(None, pack=200)
    features = ("int.add", "float.add", "str.add", "int.lt")
    sources = [generate(Recipe(seed, features=features)).source() for seed in range(10)] + good(90)
    sources.insert(50, WRONG_LINE)
    assert kinds(compiler, sources) == {50: "reject"}
    assert compiler.tally["compiles"] <= 3


@needs_pxx
def test_pxx_knows_its_own_tickets_in_another_spelling(user):
    user.env["PXX"] = str(locate("pxx", find_target("pxx"), None))
    sources = {
        "division-return": "def mean(a, b):\n    return (a + b) / 2\n"
        "total = mean(3, 4)\nprint([total])\n",
        "annotation-converts": "def area(side: float):\n    print(side)\narea(3)\n",
        "eager-generator-expression": "x = [1]\ny = (i for i in x)\nx.append(2)\nprint(list(y))\n",
    }
    results = user(
        "check", *(user.write(f"{name}.py", text) for name, text in sources.items()), "--json"
    ).json
    assert [(each["verdict"], each["id"]) for each in results] == [
        (catalogue.entries()[name].standing, name) for name in sources
    ]
    assert user.findings() == []


@needs_pxx
@pytest.mark.soak
def test_pxx_gives_each_catalogue_entry_its_own_verdict(user):
    user.env["PXX"] = str(locate("pxx", find_target("pxx"), None))
    entries = catalogue.entries().values()
    files = (user.write(f"{each.id}.py", each.program) for each in entries)
    results = user("check", *files, "--json").json
    assert [(each["verdict"], each["id"] or each["reason"]) for each in results] == [
        (each.standing, each.id) for each in entries
    ]


@needs_pxx
@pytest.mark.soak
def test_pxx_has_none_of_its_bugs_hidden_by_the_catalogue(user):
    user.env["PXX"] = str(locate("pxx", find_target("pxx"), None))
    paths = sorted(Path(__file__).with_name("hidden_bugs").iterdir())
    assert [each["verdict"] for each in user("check", *paths, "--json").json] == ["new"] * len(
        paths
    )
