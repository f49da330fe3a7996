import ast
import builtins
import contextlib
import hashlib
import io
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import pytest

import nilpy_smith
from nilpy_fuzz.source.names import bindings
from nilpy_fuzz.source.program import parse
from nilpy_smith import FEATURES, PROFILES, Recipe, generate, swarm
from nilpy_smith.dice import Dice
from nilpy_smith.names import PASCAL_WORDS
from nilpy_smith.probes import probe_recipe
from nilpy_smith.tree import ATOM, SLOT, Expr, Observe, precedence

DIGEST_OF_SEEDS = """
import hashlib, io, contextlib, warnings
from nilpy_smith import PROFILES, Recipe, generate
warnings.simplefilter("ignore")
text = io.StringIO()
for profile in PROFILES:
    for seed in range({}):
        source = generate(Recipe(seed, profile)).source()
        with contextlib.redirect_stdout(text):
            print(source)
            exec(source, dict(__name__="__main__"))
print(hashlib.sha256(text.getvalue().encode()).hexdigest())
"""


def output_of(source):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
        exec(source, {"__name__": "__main__"})
    return printed.getvalue()


def lines_executed(source):
    lines = set()

    def trace(frame, event, _):
        if frame.f_code.co_filename == "<string>":
            lines.add(frame.f_lineno)
            return trace

    sys.settrace(trace)
    try:
        output_of(source)
    finally:
        sys.settrace(None)
    texts = source.split("\n")
    return sum("main(" not in texts[line - 1] for line in lines if line)


def smith(*words):
    command = [sys.executable, "-m", "nilpy_smith", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("count", [150, pytest.param(2000, marks=pytest.mark.soak)])
def test_programs_print_one_checksum_and_do_real_work(profile, count):
    programs = [generate(Recipe(seed, profile)) for seed in range(count)]
    checksums = [output_of(each.source()) for each in programs]
    assert all(each.count("\n") == 1 and each.strip().isdigit() for each in checksums)
    assert len(set(checksums)) >= 0.99 * count
    traces = [each.source(trace=True) for each in programs]
    assert statistics.median(map(lines_executed, traces)) >= 15
    assert statistics.median(output_of(each).count("\n") for each in traces) >= 5


@pytest.mark.parametrize("count", [40, pytest.param(2000, marks=pytest.mark.soak)])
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
        1,
        "13cb4913f85b",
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


def test_every_operation_and_scenario_is_executed_and_reaches_the_checksum():
    missing = {name for name, each in FEATURES.items() if each.group in ("operation", "scenario")}
    routes = {name for name, each in FEATURES.items() if each.group in ("route", "scope")}
    for seed in range(20_000):
        program = generate(Recipe(seed))
        for name in missing.intersection(program.features):
            labels = {label for label, cells in program.cells.items() if cells[0].feature == name}
            spoilt = replace(program, statements=tuple(spoil(program.statements, labels)))
            if output_of(spoilt.source()) != output_of(program.source()):
                missing.remove(name)
                routes -= {
                    each
                    for label in labels
                    for cell in program.cells[label]
                    for each in (cell.route, cell.scope)
                }
        if not missing:
            break
    assert not missing | routes


@pytest.mark.parametrize(
    "feature",
    # A style of names moves the dice, so its programs would differ even if it did nothing.
    [each for each in FEATURES.values() if each.family == "settings" and each.group != "name"],
    ids=lambda each: each.name,
)
def test_every_setting_changes_what_is_written(feature):
    base = (
        "int.add",
        "loops.for-each",
        "str.add",
        "float.add",
        "loops.consumer",
        "route.parameter",
        "scope.nested",
    )
    base = tuple(each for each in base if each != feature.name)
    with_it = [
        generate(Recipe(seed, features=(feature.name, *base))).source() for seed in range(30)
    ]
    without = [generate(Recipe(seed, features=base)).source() for seed in range(30)]
    assert all(output_of(each).strip().isdigit() for each in with_it)
    is_default = feature.name in ("use.direct", "iterable.list")
    assert is_default != any(
        a.partition("\n")[2] != b.partition("\n")[2] for a, b in zip(with_it, without, strict=True)
    )


@pytest.mark.parametrize("profile", PROFILES)
def test_every_probe_runs_and_prints(profile):
    for feature in PROFILES[profile].features:
        assert output_of(generate(probe_recipe(feature, profile)).source(trace=True)), feature.name


def test_the_checksum_tells_one_from_true_from_one_point_zero():
    program = generate(Recipe(0, "v1", 1, ("int.add",)))
    for profile in PROFILES:
        sums = {
            output_of(
                replace(
                    program,
                    recipe=Recipe(0, profile),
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


def test_a_swarm_has_something_to_do_while_no_scenario_is_usable():
    def weight(name, drawn):
        return FEATURES[name].group != "scenario"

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
    source = replace(program, statements=tuple(Observe("o1", each) for each in values)).source()
    spied = source.replace(
        "    return fold(fold(total, 2)", "    print(number)\n    return fold(fold(total, 2)"
    )
    *passed, _ = map(int, output_of(spied).split())
    assert len(set(passed)) == 3 and all(0 <= each < 2**31 for each in passed)
