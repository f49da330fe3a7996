"""Whether a program needs its generator expressions to be lazy. pxx's are eager on purpose."""

import ast

from nilpy_fuzz.execution.oracle import Oracle, Subject
from nilpy_fuzz.source.program import Splice, apply

EAGER_CAUSE = "eager-generator-expression"


def needs_laziness(oracle: Oracle, subject: Subject) -> bool:
    """Whether CPython does something else once each one computes all its items at once."""
    program = subject.program
    splices = []
    for node in program.nodes:
        if isinstance(node, ast.GeneratorExp):
            start, end = program.start(node), program.end(node)
            splices += [Splice(start, start + 1, "(_ for _ in ["), Splice(end - 1, end, "])")]
    if not splices:
        return False
    eager = oracle.observe_if_valid(apply(subject.source, splices), subject.cpu_for_edits)
    return not eager or eager.expected != subject.expected
