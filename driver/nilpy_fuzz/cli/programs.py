"""`shrink` and `replay`: commands on one finding or program."""

from dataclasses import asdict
from pathlib import Path

import click

from nilpy_fuzz.campaign.check import examine, first_failure
from nilpy_fuzz.campaign.session import Session
from nilpy_fuzz.campaign.triage import Conclusion, Policy, triage
from nilpy_fuzz.cli.options import INTERRUPTED, Common, budget_option, command, parse_budget
from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.execution.compiler import OutOfTime
from nilpy_fuzz.execution.oracle import Invalid
from nilpy_fuzz.execution.outcome import TOLERANCES, Trial
from nilpy_fuzz.execution.ways import Alone
from nilpy_fuzz.explain.symptom import describe
from nilpy_fuzz.ledger import lifecycle
from nilpy_fuzz.ledger.case import Case, Origin
from nilpy_fuzz.ledger.filing import group_for, site_reader, twin_of
from nilpy_fuzz.ledger.finding import Finding, read_finding
from nilpy_fuzz.report.hints import hints_as_json
from nilpy_fuzz.report.terminal import line, print_json, say, show_files, show_finding
from nilpy_fuzz.source.files import Files, encode, read_files
from nilpy_fuzz.source.guard import ReachesOutside, require_contained
from nilpy_fuzz.storage import write_bytes
from nilpy_fuzz.targets.config import NotInstalled, find_target, require_own_flags
from nilpy_fuzz.targets.pxx import catalogue

CANNOT_TELL = 125


def _origin(common: Common, name: str) -> Origin:
    path = Path(name) / "finding.json" if (Path(name) / "finding.json").exists() else Path(name)
    if path.suffix.lower() == ".json":
        finding = read_finding(path)
    elif path.exists() or path.suffix:
        return Origin("", made_by=path.name).with_files(read_files(path))
    elif entry := catalogue.entries().get(name):
        return Origin(entry.program, made_by=name)
    else:
        finding = common.ledger.find(name).finding
    require_own_flags(find_target(common.target), finding.flags, name)
    return Origin("", flags=finding.flags, made_by=finding.id).with_files(finding.files)


def _resolve(common: Common, name: str) -> Origin:
    """A finding.json, a finding's folder or id, or a program."""
    origin = _origin(common, name)
    try:
        if not common.allow_io:
            require_contained(origin.files)
    except ReachesOutside as reason:
        raise CannotWork(f"{origin.made_by}: {reason}") from reason
    return origin


def _write_program(files: Files, output: Path) -> None:
    """Its modules go beside it, unless that would overwrite a file such as the user's original."""
    folder = output.parent
    if any((folder / path).exists() for path in files.modules):
        folder = output.with_name(f"{output.name}.d")
        say(f"its modules would overwrite others, so the whole program is in {folder}")
        write_bytes(folder / output.name, encode(files.main))
    for path, text in files.modules.items():
        write_bytes(folder / path, encode(text))
    write_bytes(output, encode(files.main))


class _Shrink:
    """`best` is always the smallest failing program so far."""

    def __init__(self, origin: Origin, output: Path | None) -> None:
        self._origin = origin
        self._output = output
        self.best = origin.files
        self.finding: Finding | None = None
        self.matches: str | None = None

    def _watch(self, best: Trial) -> None:
        before, self.best = self.best, best.subject.files
        if self._output and not self.best.modules:
            _write_program(self.best, self._output)
        if self.best.line_count < before.line_count:
            say(f"shrinking: {self.best.line_count} lines")

    def run(self, common: Common, session: Session) -> None:
        origin, records = self._origin, common.ledger.read()
        context = session.context(session.catalogue_causes())
        result: Conclusion | Case
        if not isinstance(case := examine(context, origin), Case):
            reason = case.reason or f"it does not diverge on this build of {session.setup.name}"
            raise CannotWork(f"nothing to shrink in {origin.made_by}: {reason}")
        say(f"{origin.made_by}: {first_failure(case.origin)}")
        result = triage(context, case, Policy(is_thorough=True, recognises=False), self._watch)
        if isinstance(result, Case):
            raise OutOfTime
        if not result.finding:
            reason = TOLERANCES.get(result.cause, result.cause)
            raise CannotWork(f"cannot shrink {origin.made_by}: {reason}")
        self.finding, self.best = result.finding, result.finding.files
        if result.cause:
            self.matches = result.cause
        elif twin := twin_of(self.finding, records):
            self.matches = lifecycle.first_of(records, twin)
        else:
            self.matches = group_for(self.finding, records, site_reader(session.compiler.oracle))


@command("shrink big.npy -o small.npy", runs_programs=True)
@click.argument("finding")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write the program alone here.",
)
@budget_option("Then the smallest program so far is given.")
def shrink(common: Common, finding: str, output: Path | None, budget: str | None) -> int:
    """Shrink and explain FINDING: a finding.json, an id or a program. Files nothing."""
    origin = _resolve(common, finding)
    inputs = [Path(finding), *(Path(finding).parent / path for path in origin.modules)]
    if (
        output
        and output.exists()
        and any(each.exists() and output.samefile(each) for each in inputs)
    ):
        raise CannotWork(f"-o {output} would overwrite the input")
    work, code = _Shrink(origin, output), 0
    with common.session(budget=parse_budget(budget)) as session:
        try:
            work.run(common, session)
        except OutOfTime:
            say("the time ran out: this is the smallest so far, and it has not been confirmed")
        except KeyboardInterrupt:
            code = INTERRUPTED
        tally = session.tally + session.compiler.tally
        session.compiler.build.require(session.setup.build)
    if output:
        _write_program(work.best, output)
    if common.as_json:
        result = (
            asdict(work.finding) | hints_as_json(work.finding.inside)
            if work.finding
            else {"repro": work.best.main, "modules": work.best.modules}
        )
        costs = {key: tally[key] for key in ("compiles", "warm_compiles")}
        print_json(result | {"matches": work.matches, **costs})
    elif work.finding:
        show_finding(work.finding)
        if work.matches:
            line(f"matches {work.matches}")
    else:
        show_files(work.best)
    return code


@command("replay wrong-output-float-mod-3f2a", runs_programs=True)
@click.argument("finding")
def replay(common: Common, finding: str) -> int:
    """Run FINDING again. Exits 0 if it agrees, 1 if it diverges, 125 if that cannot be told."""
    origin = _resolve(common, finding)
    verdict, detail = "cannot tell", ""
    try:
        with common.session() as session:
            subject = session.compiler.oracle.certify(origin.files)
            runs = [*Alone(session.compiler, origin.flags).runs(subject)]
            session.compiler.build.require(session.setup.build)
        if divergence := next((each.divergence for each in runs if each.divergence), None):
            verdict, detail = "diverges", describe(divergence)
        elif all(each.agrees for each in runs):
            verdict = "agrees"
    except NotInstalled:
        raise
    except (CannotWork, Invalid) as reason:
        # To `git bisect run`, a commit whose compiler does not work is one to skip.
        detail = str(reason)
    if common.as_json:
        print_json({"verdict": verdict, "detail": detail})
    else:
        line(f"{verdict}: {detail}" if detail else verdict)
    return {"agrees": 0, "diverges": 1}.get(verdict, CANNOT_TELL)
