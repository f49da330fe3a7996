"""Looking inside a compiler: on a static C program, with the map that `nm` gives."""

import re
import subprocess
from pathlib import Path

import pytest
from test_warm import build

from nilpy_fuzz.execution.launcher import Limits
from nilpy_fuzz.execution.ways import Alone
from nilpy_fuzz.explain.locate import look_inside
from nilpy_fuzz.inside import ordinary
from nilpy_fuzz.inside.reach import Reach, Reached
from nilpy_fuzz.inside.tracer import tracer_of
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.tracing.blocks import explore
from nilpy_fuzz.tracing.symbols import definitions, read_map

SOURCE = "procedure lower_swapcase; forward;\n\nprocedure Lower_SwapCase;\nbegin\nend;\n"
WRONG = 'print("Zz".swapcase())\n'


@pytest.fixture(autouse=True)
def few_ordinary_programs(monkeypatch, hurried, cache):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setattr(ordinary, "PROGRAMS", ordinary.PROGRAMS[:2])
    monkeypatch.setattr(ordinary, "_COMMON_FROM", 2)


def write_map(executable):
    """The C library differs between machines, so all its procedures get one name."""
    said = subprocess.run(["nm", executable], check=True, capture_output=True, text=True).stdout
    lines = (
        f"{address:x} {name if re.fullmatch('lower_.*|.*_it|Error|main', name) else 'libc'}\n"
        for address, name in read_map(said).items()
    )
    Path(f"{executable}.map").write_text("".join(lines))


@pytest.fixture
def checkout(user):
    """Laid out as pxx's is."""
    folder = user.folder / "checkout" / "compiler"
    user.write("checkout/compiler/pyparser.inc", SOURCE)
    user.write("checkout/compiler/builtin/pylib.pas", SOURCE.replace("lower_swapcase", "other"))
    (folder.parent / "lib").mkdir()
    executable = build(folder).replace(folder / "pascal26")
    write_map(executable)
    user.env["PXX"] = str(folder.parent)
    return executable


def inside(user, source, *words):
    return user("shrink", user.write("a.py", source), "--json", *words).json["inside"]


def test_the_faulty_procedure_is_a_suspect_with_its_place(user, checkout):
    found = inside(user, WRONG)
    place = {"file": "compiler/pyparser.inc", "line": 3}
    assert {"procedure": "lower_swapcase", **place} in found["suspects"]
    assert "lower_print" not in [each["procedure"] for each in found["suspects"]]
    assert found["died_in"] is None


@pytest.mark.parametrize(("word", "where"), [("crash", "crash_in_it"), ("refuse", "refuse_it")])
def test_a_failing_compiler_is_caught_where_it_failed(user, checkout, word, where):
    assert inside(user, f'print("{word}")\n')["died_in"]["procedure"] == where


def test_loading_a_library_makes_no_suspect(checkout, opened):
    compiler = opened(checkout)
    repro = compiler.oracle.observe(f"from string import digits\n{WRONG}")
    found = look_inside(compiler, repro, (), [], blames_back_end=False).rare_blocks
    assert "compiler:lower_swapcase" in found and "compiler:lower_library" not in found


def test_dwarf_gives_the_line_of_the_block_that_tells_most(user, checkout):
    write_map(build(checkout.parent, flags=["-g"]).replace(checkout))
    suspects = inside(user, WRONG)["suspects"]
    [suspect] = [each for each in suspects if each["procedure"] == "lower_swapcase"]
    lines = Path(__file__).with_name("static_compiler.c").read_text().split("\n")
    assert suspect["file"] == "static_compiler.c"
    assert "memcpy(call" in lines[suspect["line"] - 1] or "Zz" in lines[suspect["line"] - 1]


def test_doctor_names_the_map_that_is_wanted(user, checkout):
    def tracing(*words):
        return user("doctor", "--json", *words).json["tracing"]

    assert "have names" in tracing()
    assert tracing("--cold") == "off: --cold turns it off"
    moved = Path(f"{checkout}.map").replace(user.folder / "names")
    assert f"{checkout}.map is missing" in tracing()
    assert "have names" in tracing("--symbols", moved)
    shifted = (f"{address + 1:x} {name}\n" for address, name in read_map(moved.read_text()).items())
    assert "is not this build's" in tracing("--symbols", user.write("stale", "".join(shifted)))
    user("doctor", "--symbols", "absent").refused("absent")


def test_nothing_is_traced_cold_or_in_a_script(user, checkout):
    nothing = {"suspects": [], "died_in": None, "rare_blocks": {}}
    assert inside(user, WRONG, "--cold") == nothing
    assert inside(user.plant("truncating_division"), "print(-1 // 2)\n") == nothing
    user("coverage", "a.py").refused("nothing can be traced")


def test_coverage_tells_what_ran_from_what_did_not(user, checkout):
    def reached(*sources):
        files = [user.write(f"p{at}.py", each) for at, each in enumerate(sources)]
        rows = user("coverage", *files, "--json").json["procedures"]
        return next(row["reached"] for row in rows if row["procedure"] == "lower_swapcase")

    assert 0 == reached("print(1)\n") < reached('print("a".swapcase())\n') < reached(WRONG, "1 / 0")
    assert "lower_swapcase" in user("coverage", user.write("a.py", "print(1)\n")).out
    user("coverage", user.write("a.py", "1 / 0\n")).refused("no program")


def test_a_campaign_keeps_its_reach(user, checkout):
    user("coverage").refused("no traced campaign")
    said = user("run", "--cases", 2, "--no-triage", "--profile", "v1").out
    assert re.search(r"executed  0.0% of the front end.*\n +never executed  lower_swapcase", said)
    user("report", "-o", "page.html")
    assert "<code>lower_swapcase</code>" in (user.folder / "page.html").read_text()
    rows = {row["procedure"]: row for row in user("coverage", "--json").json["procedures"]}
    assert (rows["lower_print"]["reached"], rows["crash_in_it"]["reached"]) == (1, 0)


def test_a_compiled_program_is_traced_by_its_own_map_and_is_no_evidence(checkout, opened):
    compiler = opened(checkout)
    tracer, toolchain = tracer_of(compiler), compiler.toolchain
    # The compiler stands in for a program, with its procedure of this name as the runtime.
    workspace = toolchain.lay_out(Files(WRONG), ())
    workspace.output.symlink_to(checkout)
    write_map(workspace.output)
    with tracer.recording({}) as recording:
        arguments = [str(workspace.source), str(workspace.source.with_name("out"))]
        assert toolchain.run(workspace, Limits(5), arguments).ending == "success"
        assert recording.blocks.keys() == {"runtime:lower_swapcase"}
        assert not Alone(compiler).trial(compiler.oracle.observe("print(1)\n")).outcome.alone


def test_no_block_starts_in_data_that_lies_among_the_code():
    # jz +3; jmp +2; two bytes of data that read as a jump; call +1; ret; ret
    code = bytes.fromhex("7404 eb02 74fd e801000000 c3 c3")
    assert explore(code, 100, [100]) == ({100, 102, 106, 112}, {112})


def test_overloads_nested_procedures_and_comments_in_headings(tmp_path):
    path = tmp_path / "unit.pas"
    path.write_text(
        "interface\nfunction Len(a: TList): Integer;\nimplementation\n"
        "function Len(a: TList): Integer; overload; forward;\n"
        "function Len(a: TList { a (list); }): Integer; overload;\nbegin end;\n"
        "function len(s: String;\n  n: Integer): Integer;\n  procedure Step;\nbegin end;\n"
        "constructor TList.Create;\n"
    )
    lines = {name: [line for _, line in each] for name, each in definitions({"u": path}).items()}
    assert lines == {"len": [5, 7], "step": [9], "tlist.create": [11]}
    assert read_map("# Base Address: 0x10\n0x20 Step$12\r\n30 D data\n0x10 A.b\n") == {
        16: "A.b",
        32: "Step",
    }


def test_reach_carries_to_another_build_where_a_procedure_is_unchanged():
    def reach(build, mask, **sizes):
        made = {key: Reached(key, "compiler", "", 0, size, 2, mask) for key, size in sizes.items()}
        return Reach(build, made)

    total = reach("old", 1, same=10, changed=10, gone=10)
    total.add(reach("new", 2, same=10, changed=11))
    assert total.blocks == {"same": 3, "changed": 2}
    assert total.shares(None) == {"compiler": 0.75}
