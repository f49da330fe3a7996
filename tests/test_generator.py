import ast
import builtins
import contextlib
import hashlib
import io
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import warnings
from collections import Counter
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import product
from pathlib import Path

import faulty_compiler
import pytest

import nilpy_smith
from nilpy_fuzz.source.names import bindings
from nilpy_fuzz.source.program import parse
from nilpy_smith import FEATURES, PROFILES, Recipe, generate, swarm
from nilpy_smith.core.registry import STEP_GROUPS
from nilpy_smith.core.tree import ATOM, SLOT, Expr, Observe, precedence
from nilpy_smith.dice import Dice
from nilpy_smith.names import PASCAL_WORDS
from nilpy_smith.probes import probe_recipe

DIGEST_OF_SEEDS = """
import hashlib, io, contextlib, warnings
from nilpy_smith import PROFILES, Recipe, generate
warnings.simplefilter("ignore")
text = io.StringIO()
for profile in PROFILES:
    for seed in range({}):
        source = generate(Recipe(seed, profile)).source()
        with contextlib.redirect_stdout(text):
            print(generate(Recipe(seed, modules=2)).modules if seed % 10 == 0 else "")
            print(source)
            exec(source, dict(__name__="__main__"))
print(hashlib.sha256(text.getvalue().encode()).hexdigest())
"""


def output_of(source, **names):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
        exec(source, {"__name__": "__main__", **names})
    return printed.getvalue()


def lines_executed(source):
    lines = set()

    # An earlier program's generator may be collected, and so resumed, while this one runs.
    name = f"program {hash(source)}"

    def trace(frame, event, _):
        if frame.f_code.co_filename == name:
            lines.add(frame.f_lineno)
            return trace

    with warnings.catch_warnings(action="ignore"):
        code = compile(source, name, "exec")
    sys.settrace(trace)
    try:
        output_of(code)
    finally:
        sys.settrace(None)
    texts = source.split("\n")
    return sum("main(" not in texts[line - 1] for line in lines if line)


def smith(*words):
    command = [sys.executable, "-m", "nilpy_smith", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=pytest.mark.soak)])
def test_programs_print_one_checksum_and_do_real_work(profile, count):
    programs = [generate(Recipe(seed, profile)) for seed in range(count)]
    checksums = [output_of(each.source()) for each in programs]
    assert all(each.count("\n") == 1 and each.strip().isdigit() for each in checksums)
    assert len(set(checksums)) >= 0.99 * count
    traces = [each.source(trace=True) for each in programs]
    assert statistics.median(map(lines_executed, traces)) >= 15
    assert statistics.median(output_of(each).count("\n") for each in traces) >= 5


@pytest.mark.parametrize("count", [25, pytest.param(2000, marks=pytest.mark.soak)])
def test_bytes_and_checksums_are_the_same_on_every_python_and_hash_seed(count):
    others = filter(None, map(shutil.which, ["python3.11", "python3.12", "python3.13"]))
    working = [
        each for each in others if not subprocess.run([each, "-V"], capture_output=True).returncode
    ]
    root = str(Path(nilpy_smith.__file__).parent.parent)
    digests = {
        subprocess.check_output(
            [python, "-c", DIGEST_OF_SEEDS.format(count)],
            env=os.environ | {"PYTHONHASHSEED": str(seed), "PYTHONPATH": root},
        )
        for seed, python in enumerate([sys.executable, sys.executable, *working])
    }
    assert len(digests) == 1


def test_a_change_of_output_comes_with_a_new_version():
    sources = "".join(
        generate(Recipe(seed, profile)).source() for profile in PROFILES for seed in range(50)
    )
    assert (nilpy_smith.VERSION, hashlib.sha256(sources.encode()).hexdigest()[:12]) == (
        2,
        "fe6a148eba97",
    )


def spoil(statements, labels):
    """The same tree, with a different value at the observations that have these labels."""
    for statement in statements:
        if isinstance(statement, Observe) and statement.label in labels:
            yield replace(statement, value=Expr(f"[{SLOT}]", (statement.value,)))
        elif getattr(statement, "body", None):
            yield replace(statement, body=tuple(spoil(statement.body, labels)))
        else:
            yield statement


STEPS = [each for each in FEATURES.values() if each.group in STEP_GROUPS]


def test_every_step_is_executed_and_reaches_the_checksum():
    for feature in STEPS:
        program = generate(probe_recipe(feature, "nilpy"))
        labels = {
            label for label, cells in program.cells.items() if cells[0].feature == feature.name
        }
        spoilt = replace(
            program,
            definitions=tuple(spoil(program.definitions, labels)),
            statements=tuple(spoil(program.statements, labels)),
        )
        assert output_of(spoilt.source()) != output_of(program.source()), feature.name


def test_plain_seeds_draw_every_feature_that_is_not_rare():
    missing = {
        name for name, each in FEATURES.items() if not each.is_rare and each.group != "library"
    }
    for seed in range(2000):
        missing -= {*swarm.draw(Dice(str(seed)), PROFILES["nilpy"], 40, has_modules=seed % 20 == 0)}
        if not missing:
            break
    assert not missing


def text_of(recipe):
    program = generate(recipe)
    return program.source(trace=True).partition("\n")[2], program.modules


def test_every_setting_changes_what_is_written():
    defaults = {"route.literal", "scope.def", "use.direct", "iterable.list", "callee.def"}
    defaults |= {"part.method", "import.from"}
    idle = set()
    for feature in FEATURES.values():
        if feature not in STEPS:
            probe = probe_recipe(feature, "nilpy")
            recipes = (replace(probe, seed=probe.seed + step) for step in range(10))
            if all(
                text_of(each) == text_of(replace(each, features=feature.needs)) for each in recipes
            ):
                idle.add(feature.name)
    assert idle == defaults


@pytest.mark.parametrize("profile", PROFILES)
def test_every_probe_runs_and_prints(profile):
    for feature in PROFILES[profile].features:
        if feature.group != "import":
            source = generate(probe_recipe(feature, profile)).source(trace=True)
            assert output_of(source), feature.name
            assert not feature.module or re.search(f"(from|import) {feature.module}", source), (
                feature.name
            )


def nestings(node, around=()):
    for child in ast.iter_child_nodes(node):
        yield from ((outer, type(child)) for outer in around)
        yield from nestings(child, {*around, type(child)})


def test_any_block_holds_any_statement_and_any_expression_another():
    met = set()
    features = (
        "control.if control.while control.for-range exceptions.try exceptions.with callables.call "
        "assignment.augmented int.add int.lt ints.item expression.conditional expression.and-or "
        "expression.comprehension expression.call expression.postfix callee.method callee.lambda"
    ).split()
    for seed in range(100):
        program = generate(Recipe(seed, size=len(features), features=tuple(features)))
        met.update(nestings(ast.parse(program.source(trace=True))))
    blocks = (ast.If, ast.For, ast.While, ast.Try, ast.With, ast.ClassDef)
    statements = (ast.If, ast.For, ast.While, ast.Try, ast.With, ast.Return, ast.AugAssign)
    holders = (ast.IfExp, ast.BoolOp, ast.ListComp, ast.Lambda, ast.Subscript)
    held = (ast.Call, ast.Compare, ast.BinOp, ast.Subscript)
    assert str({*product(blocks, statements), *product(holders, held)} - met) == "set()"


@pytest.mark.parametrize("count", [500, pytest.param(5000, marks=pytest.mark.soak)])
def test_ordinary_regressions_show_in_one_plain_seed_of_500(count):
    faults = {
        faulty_compiler.deletion_reorders: "del ",
        faulty_compiler.reverse_sort_unstable: "reverse=",
        faulty_compiler.inner_break_skips_else: "break",
    }
    runtime, exposed = {}, Counter()
    exec(faulty_compiler.RUNTIME, runtime)
    for seed in range(count):
        source = generate(Recipe(seed)).source(trace=True)
        for fault in (fault for fault, word in faults.items() if word in source):
            tree = faulty_compiler.transform(ast.parse(source), [], [fault])
            with warnings.catch_warnings(action="ignore"):
                faulty = compile(ast.unparse(tree), "program", "exec")
            exposed[fault] += output_of(faulty, **runtime) != output_of(source)
    print({fault.__name__: times for fault, times in exposed.items()})
    assert min(exposed[fault] for fault in faults) >= count / 500


def output_in_folder(folder, program, trace):
    for path, text in program.modules.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        try:
            return output_of(program.source(trace=trace))
        finally:
            for name in [each for each in sys.modules if re.match(r"part\d|pkg\b", each)]:
                del sys.modules[name]


@pytest.mark.parametrize("count", [60, pytest.param(2000, marks=pytest.mark.soak)])
def test_a_program_behaves_the_same_with_its_definitions_in_modules(tmp_path, count):
    texts, every_form = "", [each.name for each in PROFILES["nilpy"].groups["import"]]
    for seed in range(count):
        program = generate(Recipe(seed, modules=1 + seed % 3))
        if seed % 4 == 0:
            features = (*dict.fromkeys([*program.features, *every_form]),)
            program = generate(replace(program.recipe, features=features))
        one_file = replace(program, recipe=replace(program.recipe, modules=0))
        trace = seed % 2 == 0
        assert output_in_folder(tmp_path / str(seed), program, trace) == output_of(
            one_file.source(trace=trace)
        )
        assert len(program.modules.keys() - {"pkg/__init__.py"}) == program.recipe.modules
        texts += program.source() + "".join(program.modules.values())
    forms = [r"import part\d$", r"import part\d as", r"from part\d import \w+ as", r"import pkg\."]
    forms += [r"from \.part", r"from pkg import part", r"from pkg import [fC]"]
    assert [each for each in forms if not re.search(f"^{each}", texts, re.MULTILINE)] == []


def test_modules_are_written_into_a_folder_that_must_be_empty(tmp_path):
    words = "--seed", "4", "--modules", "2", "-o", str(tmp_path / "out")
    assert smith(*words).returncode == 0
    ran = subprocess.check_output([sys.executable, "-B", tmp_path / "out" / "main.npy"], text=True)
    assert ran.strip().isdigit()
    again = smith(*words)
    assert (again.returncode, "not empty" in again.stderr) == (2, True)
    assert smith(*words[:4]).returncode == 2


def test_back_end_programs_keep_to_64_bits_and_exact_floats():
    def checked(value):
        assert abs(value) < 2**62 and value * 1024 % 1 == 0 if type(value) is not list else True
        return value

    class Checking(ast.NodeTransformer):
        def visit_BinOp(self, node):
            return ast.Call(ast.Name("checked", ast.Load()), [self.generic_visit(node)], [])

    for seed in range(20):
        tree = ast.parse(generate(Recipe(seed, size=2, features=("backend",))).source(trace=True))
        code = compile(ast.fix_missing_locations(Checking().visit(tree)), "program", "exec")
        assert output_of(code, checked=checked).count("\n") == 2


def test_the_generator_has_no_import_circle():
    root = Path(nilpy_smith.__file__).parent
    paths = {
        ".".join(each.relative_to(root.parent).with_suffix("").parts): each
        for each in root.rglob("*.py")
    }
    imported = {
        name: paths.keys()
        & {
            each
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom)
            for each in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        }
        for name, path in paths.items()
    }
    assert sum(map(len, imported.values())) > 100
    assert len([*TopologicalSorter(imported).static_order()]) == len(paths)


def test_the_checksum_tells_one_from_true_from_one_point_zero():
    program = generate(Recipe(0, "v1", 1, ("int.add",)))
    for profile in PROFILES:
        sums = {
            output_of(
                replace(
                    program,
                    recipe=Recipe(0, profile),
                    definitions=(),
                    statements=(Observe("o1", Expr(text, kind=kind)),),
                ).source()
            )
            for text, kind in [("1", "int"), ("True", "bool"), ("1.0", "float"), ("-1", "int")]
        }
        assert len(sums) == 4


def test_v1_keeps_to_the_first_dialect():
    outside = (
        ast.ClassDef,
        ast.Import,
        ast.List,
        ast.Dict,
        ast.Tuple,
        ast.Div,
        ast.Global,
        ast.AugAssign,
        ast.IfExp,
    )
    for seed in range(200):
        for node in ast.walk(ast.parse(generate(Recipe(seed, "v1")).source())):
            assert not isinstance(node, outside), seed
            if isinstance(node, ast.FunctionDef):
                assert node.returns and len(node.args.args) <= 4
                assert all(each.annotation for each in node.args.args)


def test_an_operand_that_is_spread_is_put_in_parentheses():
    for spelling in (f"{{**{SLOT}}}", f"[*{SLOT}]"):
        assert precedence(spelling)[1] == (ATOM,)


@pytest.mark.parametrize(
    ("feature", "is_hostile"),
    [
        ("name.pascal", lambda name, names: name in PASCAL_WORDS),
        ("name.pascal-type", lambda name, names: name in ("string", "integer", "real", "word")),
        ("name.builtin", lambda name, names: hasattr(builtins, name)),
        ("name.case-twin", lambda name, names: name.swapcase() in names),
    ],
)
def test_hostile_names_are_bound_only_when_switched_on(feature, is_hostile):
    def hostile_names(*features):
        for seed in range(30):
            program = generate(Recipe(seed, features=(*features, "int.add", "route.parameter")))
            names = {each.name for each in bindings(parse(program.source(trace=True)))}
            yield from (name for name in names if is_hostile(name, names))

    assert len({*hostile_names(feature)}) > 1
    assert not {*hostile_names()}


def test_a_swarm_has_something_to_do_while_only_operations_are_usable():
    def weight(name, drawn):
        return FEATURES[name].group not in STEP_GROUPS[1:]

    for seed in range(200):
        features = swarm.draw(Dice(str(seed)), PROFILES["nilpy"], 2, weight)
        assert output_of(generate(Recipe(seed, features=features)).source(trace=True))


def test_the_header_makes_the_program_again():
    source = generate(Recipe(3, size=2, features=("str.upper", "route.field"))).source(trace=True)
    command = shlex.split(source.partition("\n")[0].partition(": ")[2])
    assert smith(*command[1:]).stdout == source


@pytest.mark.parametrize(
    "words",
    [
        ["--size", "0"],
        ["--size", "9999"],
        ["--features", "int.nope"],
        ["--features", "route.local"],
        ["-o", "."],
        ["--modules", "-1", "-o", "."],
        ["--modules", "1", "-o", ".", "--profile", "v1"],
    ],
)
def test_wrong_use_gets_one_line(words):
    done = smith("--seed", "1", *words)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_features_are_listed_with_their_profiles():
    rows = {row.split()[0]: row.split()[3:] for row in smith("--list-features").stdout.splitlines()}
    assert rows["int.add"] == ["v1", "nilpy", "monty"]
    assert rows["loops.generator"] == ["nilpy"]


def test_v1_passes_its_folds_only_what_fits_a_32_bit_parameter():
    program = generate(Recipe(0, "v1", 1, ("int.add",)))
    values = (Expr(text, kind="int") for text in ("41 * 2147483647", "-2147483649", "-1"))
    source = replace(
        program, definitions=(), statements=tuple(Observe("o1", each) for each in values)
    ).source()
    spied = source.replace(
        "    return fold(fold(total, 2)", "    print(number)\n    return fold(fold(total, 2)"
    )
    *passed, _ = map(int, output_of(spied).split())
    assert len(set(passed)) == 3 and all(0 <= each < 2**31 for each in passed)
