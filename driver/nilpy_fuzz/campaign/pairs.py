"""For a divergence that showed in a pack and not alone: finds the neighbour that it needs."""

from collections.abc import Sequence
from dataclasses import replace

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.outcome import Outcome, compare
from nilpy_fuzz.execution.pack import IN_SEQUENCE, assemble, members_of, split_output
from nilpy_fuzz.execution.ways import Alone
from nilpy_fuzz.ledger.case import Case, case_of
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.subject import Subject


def _fails_among(
    compiler: Compiler, case: Case, subject: Subject, company: Sequence[Subject]
) -> bool:
    members = members_of(compiler.oracle, company, selectable=compiler.setup.costs.selectable)
    pack, number = assemble(members), company.index(subject)
    compiled = compiler.compile(Files(pack.source), case.origin.flags)
    if isinstance(compiled, Outcome) or case.is_at_compile_time:
        return isinstance(compiled, Outcome) and case.is_at_compile_time
    numbers = [number] if number in pack.selected else list(pack.in_sequence)
    choice = str(number) if number in pack.selected else IN_SEQUENCE
    outcome = compiler.run(compiled, company, [choice] if pack.selected else [])
    outputs = dict(zip(numbers, split_output(outcome.stdout, numbers), strict=False))
    if number not in outputs:
        return False
    ending = outcome if number == [*outputs][-1] else Outcome("success")
    return bool(compare(subject.expected, replace(ending, stdout=outputs[number])))


def join_with_neighbour(compiler: Compiler, case: Case) -> Case | None:
    """Halves the pack down to one other program, and makes one case of the two."""
    if case.origin.source not in case.neighbours:
        return None
    pack = [compiler.oracle.observe(source) for source in case.neighbours]
    subject = pack[case.neighbours.index(case.origin.source)]
    others = [each for each in pack if each is not subject]
    while len(others) > 1:
        halves = others[: len(others) // 2], others[len(others) // 2 :]
        companies = ([each for each in pack if each is subject or each in half] for half in halves)
        guilty = next(
            (each for each in companies if _fails_among(compiler, case, subject, each)), []
        )
        others = [each for each in guilty if each is not subject]
    pair = [each for each in pack if each is subject or each in others]
    members = members_of(compiler.oracle, pair, selectable=False).values()
    joined = (
        compiler.oracle.try_observe("".join(each.source for each in members)) if others else None
    )
    trial = Alone(compiler, case.origin.flags).trial(joined) if joined else None
    if not trial or not trial.divergence:
        return None
    origin = replace(case.origin, made_by="two programs of one pack, joined", seed=None)
    return replace(case_of(trial, origin, case.traits), needs_neighbour=True)
