"""A program is its main file and the modules beside it."""

import pytest

from nilpy_fuzz.campaign.fuzzing.batch import Batch, cut_from_each_file, fuzz, present_in_any_file
from nilpy_fuzz.campaign.fuzzing.steering import Steering
from nilpy_fuzz.execution.cache import Learnt
from nilpy_fuzz.execution.costs import Costs
from nilpy_fuzz.execution.pack import as_module
from nilpy_fuzz.explain.causes import Cause
from nilpy_fuzz.explain.recognise import KnownCauses
from nilpy_fuzz.ledger.history import new_counts
from nilpy_fuzz.source.files import Files, read_files
from nilpy_fuzz.workers.tasks import Context
from nilpy_smith import PROFILES, generate

pytestmark = pytest.mark.usefixtures("hurried")

SHOP = {
    "main.npy": "import shop.cart as cart\nfrom units import half as h\n"
    "print(cart.share(-7), h(8))\n",
    "shop/__init__.py": "",
    "shop/cart.py": "from . import rules\nfrom .rules import WAYS\n\n"
    "def share(net):\n    return net // rules.WAYS + 0 * WAYS\n\ndef spare():\n    pass\n",
    "shop/rules.py": 'WAYS = 2\nif __name__ == "__main__":\n    print("never")\n',
    "units.npy": "def half(n):\n    return n / 2\n",
    "unrelated.py": "import socket\n",
}


@pytest.fixture
def shop(user):
    for path, text in SHOP.items():
        user.write(f"app/{path}", text)
    return "app/main.npy"


def test_only_what_is_imported_is_part_of_it(user, shop):
    assert {*read_files(user.folder / shop).modules} == {*SHOP} - {"main.npy", "unrelated.py"}


def test_modules_are_inlined_or_dropped_where_the_failure_allows(user, shop):
    done = user.plant("truncating_division")("shrink", shop, "--json")
    assert (done.json["repro"], done.json["modules"]) == ("print(-1 // 2)\n", {})
    assert done.json["original"]["modules"]["shop/cart.py"] == SHOP["shop/cart.py"]


@pytest.mark.parametrize("options", [(), ("--cold",)])
def test_a_bug_that_needs_a_module_keeps_it_in_every_command(user, shop, options):
    [row] = user.plant("only_in_a_module")("check", shop, "--json", *options).json
    [finding] = user.findings()
    assert row["verdict"] == "new"
    assert "//" in "".join(finding["modules"].values()) and "spare" not in str(finding["modules"])
    assert (
        user("replay", f"{finding['path']}/repro.npy").code == user("replay", row["id"]).code == 1
    )
    exported = user("export", row["id"], "--to", "out", "--json").json
    assert user("replay", exported[1]).code == 1
    assert user("recheck", "--json").json[0]["change"] == "unchanged"
    assert user.plant()("recheck", "--json").json[0]["change"] == "fixed"


def test_shrunk_modules_never_overwrite_the_originals(user, shop):
    user.plant("only_in_a_module")("shrink", shop, "-o", "app/small.npy")
    assert all((user.folder / "app" / path).read_text() == text for path, text in SHOP.items())
    assert user("replay", "app/small.npy.d/small.npy").code == 1


def test_the_guard_reads_the_modules_too(user, shop):
    user.write("app/shop/rules.py", "import shutil\n")
    [row] = user.plant()("check", shop, "--json").json
    assert (row["verdict"], "line 1 of shop/rules.py" in row["reason"]) == ("refused", True)


def test_a_module_may_shadow_a_standard_one_but_not_one_that_is_part_of_cpython(user):
    user.write("glob.py", "VALUE = 5\n")
    user.write("os.py", "def remove(path):\n    pass\n")
    assert user.plant().check("import glob\nprint(glob.VALUE)")["verdict"] == "agree"
    assert user.check("import os\nos.remove('x')")["verdict"] == "refused"


def test_a_corpus_program_keeps_its_modules_when_it_is_mutated(user):
    user.write("corpus/main.py", "import names\nprint(names.first().upper())\n")
    user.write("corpus/names.py", 'def first():\n    return "ab"\n')
    run = "run", "--cases", 60, "--seed", 1, "--jobs", 1, "--profile", "v1", "--pack", 20
    user.plant("crash")(*run, "--corpus", "corpus")
    assert [[*each["original"]["modules"]] for each in user.findings()] == [["names.py"]]


def test_a_known_cause_is_cut_out_of_a_module_too(oracle):
    main, module = "from m import f\nprint(f())\n", "def f():\n{}    return 1\n"
    causes = [Cause("known", "known", "crash", ("op=.zfill()",))]
    subject = oracle.observe(Files(main, {"m.py": module.format('    "a".zfill(2)\n')}))
    assert present_in_any_file(oracle, subject, causes) == causes
    rest = cut_from_each_file(oracle, subject, causes)
    assert (rest.source, rest.files.modules) == (main, {"m.py": module.format("")})


def test_some_of_a_campaigns_programs_have_modules_and_are_compared_whole(sound):
    steering = Steering("nilpy", new_counts(), Learnt(Costs()))
    usable = frozenset(each.name for each in PROFILES["nilpy"].features if not each.is_rare)
    assert not any(each.modules for each in steering.recipes(range(40), usable))
    recipes = steering.recipes(range(100), usable, with_modules=True)
    orders = tuple(each for each in recipes if generate(each).modules)[:2]
    batch = Batch(orders, (0,) * len(orders), (), dodges=True, looks_further=True)
    counts = fuzz(Context(sound, None, KnownCauses(sound, [])), batch).counts
    assert (counts["cases"], counts["invalid"], counts["diverged"]) == (2, 0, 0)


def test_a_warm_compile_keeps_the_name_of_a_method_that_overrides_a_modules(oracle):
    base = "class A:\n    def f1(self):\n        return 1\n    def g(self): return self.f1()\n"
    main = "from m import A\nclass B(A):\n    def f1(self):\n        return 2\nprint(B().g())\n"
    files = as_module(oracle, oracle.observe(Files(main, {"m.py": base})), renames_all=False)
    assert oracle.observe(files).expected == "2\n"
