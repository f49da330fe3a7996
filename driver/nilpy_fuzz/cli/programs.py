"""`check`, `shrink` and `replay`: commands on programs that the user names."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from nilpy_fuzz.campaign import check as single
from nilpy_fuzz.campaign.filing import Desk
from nilpy_fuzz.campaign.recheck import recheck_if_build_changed
from nilpy_fuzz.cli.options import INTERRUPTED, Common, command, print_json
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.outcome import compare
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.finding import read_finding
from nilpy_fuzz.report.progress import triage_status, watching
from nilpy_fuzz.report.terminal import line, list_findings, say, show_finding
from nilpy_fuzz.source.guard import ReachesOutside, require_contained
from nilpy_fuzz.source.program import Program, read_source
from nilpy_fuzz.storage import write_text
from nilpy_fuzz.targets.config import NotInstalled
from nilpy_fuzz.targets.pxx import catalogue

CANNOT_TELL = 125


def _contained(common: Common, origin: Origin) -> Origin:
    """Refuses early, and by name, what the oracle would refuse later."""
    try:
        if not common.allow_io:
            require_contained(Program(origin.source))
    except SyntaxError:
        pass
    except ReachesOutside as reason:
        raise CannotWork(f"{origin.made_by}: {reason}") from reason
    return origin


def _read_program(common: Common, path: Path) -> Origin:
    return _contained(common, Origin(read_source(path), "", "", made_by=path.name))


def _resolve(common: Common, name: str) -> Origin:
    """A finding.json, a finding's folder or id, or a program."""
    path = Path(name) / "finding.json" if (Path(name) / "finding.json").exists() else Path(name)
    if path.suffix.lower() == ".json":
        finding = read_finding(path)
    elif path.exists() or path.suffix:
        return _read_program(common, path)
    elif entry := catalogue.entries().get(name):
        return Origin(entry.source, "", "", made_by=name)
    else:
        finding = common.ledger.find(name).finding
    return _contained(common, Origin(finding.repro, "", "", finding.flags, finding.id))


def check_files(common: Common, files: Sequence[Path], ignores: str = "") -> int:
    origins = {str(path): _read_program(common, path) for path in files}
    ledger = common.ledger
    ledger.read()
    with common.session() as session:
        changes = recheck_if_build_changed(session, ledger)
        desk = Desk(session, ledger)
        desk.new += [desk.records[name] for name, change in changes.items() if change == "reopened"]
        checker = single.Checker(session, desk, ignores)
        with watching(partial(triage_status, session, desk), desk) as watch:
            checker.run(origins, watch)
    done = [(name, checker.verdicts[name]) for name in origins if name in checker.verdicts]
    if common.as_json:
        print_json([{"file": name, **asdict(verdict)} for name, verdict in done])
    else:
        for name, verdict in done:
            detail = verdict.id or verdict.reason
            line(f"{name}: {verdict.verdict}{f' ({detail})' if detail else ''}")
        if desk.new:
            line("")
            list_findings([desk.records[each.id] for each in desk.new])
    if session.is_interrupted:
        return INTERRUPTED
    if desk.new:
        return 1
    if all(verdict.verdict == "invalid" for _, verdict in done):
        if common.as_json and done:
            say(f"nilpy-fuzz: nothing was compared: {done[0][0]}: {done[0][1].reason}")
        return 2
    return 0


@command("check mine.npy tests/*.npy", runs_programs=True)
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
def check(common: Common, files: tuple[Path, ...]) -> int:
    """Compare your own programs, and triage and file those that diverge."""
    return check_files(common, files)


@command("shrink big.npy -o small.npy", runs_programs=True)
@click.argument("finding")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write the program alone here.",
)
def shrink(common: Common, finding: str, output: Path | None) -> int:
    """Shrink and explain FINDING: a finding.json, an id or a program. Files nothing."""
    origin = _resolve(common, finding)
    if output and output.exists() and Path(finding).exists() and output.samefile(finding):
        raise CannotWork(f"-o {output} would overwrite the input")
    with common.session() as session:

        def watch(case: Case) -> None:
            if output:
                write_text(output, case.source)
            lines = case.source.count("\n")
            say(f"{case.stage}: {lines} lines after {session.tally['compiles']} compiles")

        shrinker = single.Shrinker(session, origin)
        shrinker.run(watch)
    best = shrinker.case.source if shrinker.case else origin.source
    if output:
        write_text(output, best)
    if common.as_json:
        result = asdict(shrinker.finding) if shrinker.finding else {"repro": best}
        print_json(result | {"compiles": session.tally["compiles"]})
    elif shrinker.finding:
        show_finding(shrinker.finding, None)
    else:
        line(best)
    return INTERRUPTED if session.is_interrupted else 0


@command("replay wrong-output-float-mod-3f2a", runs_programs=True)
@click.argument("finding")
def replay(common: Common, finding: str) -> int:
    """Run FINDING again. Exits 0 if it agrees, 1 if it diverges, 125 if that cannot be told."""
    origin = _resolve(common, finding)
    verdict, detail = "cannot tell", ""
    try:
        with common.session() as session:
            subject = session.lab.oracle.certify(origin.source)
            outcomes = session.lab.evidence(subject, origin.flags)
            session.lab.build.require(session.setup.build)
        if divergence := next(
            filter(None, (compare(subject.expected, each) for each in outcomes)), None
        ):
            wrong_line = f"{divergence.actual!r}, not {divergence.expected!r}"
            verdict = "diverges"
            symptom = wrong_line if divergence.kind == "wrong-output" else divergence.message
            detail = f"{divergence.kind}: {symptom}"
        elif not any(each.is_tolerated for each in outcomes):
            verdict = "agrees"
    except NotInstalled:
        raise
    except (CannotWork, Invalid) as reason:
        # To `git bisect run`, a commit whose compiler does not work is one to skip.
        detail = str(reason)
    if common.as_json:
        print_json({"verdict": verdict, "detail": detail})
    else:
        line(f"{verdict}{': ' * bool(detail)}{detail}")
    return {"agrees": 0, "diverges": 1}.get(verdict, CANNOT_TELL)


COMMANDS = [check, shrink, replay]
