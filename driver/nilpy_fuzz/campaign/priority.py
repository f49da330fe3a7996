"""Which case goes next: the one that is least like what triage has already seen."""

import ast
from collections import Counter
from collections.abc import Callable, Sequence

from nilpy_fuzz.execution.outcome import Divergence, generalise
from nilpy_fuzz.ledger.case import Case
from nilpy_fuzz.shrink.failure import statements_to_blame
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject

_FAVOUR = 5
_LINES_THAT_DOUBLE_THE_COST = 200


def traits(subject: Subject, divergence: Divergence | None = None) -> tuple[str, ...]:
    """The operations around a divergence, each with its types or marks, and the message."""
    sites = [site for site in sites_of(subject).all if not site.is_plumbing]
    if divergence and divergence.is_at_compile_time:
        near = {
            node for each in statements_to_blame(subject, divergence)[:1] for node in ast.walk(each)
        }
        sites = [site for site in sites if site.node in near]
    found = set()
    for site in sites:
        about = site.facts.get("name" if site.op == "def" else "a", ())
        found.add(" ".join([site.op, *sorted(about), *sorted(site.marks)]))
    if divergence and divergence.message:
        found.add(f"says {generalise(divergence.message)}")
    return tuple(sorted(found))


def most_promising(
    waiting: Sequence[Case], familiar: Counter[str], is_favoured: Callable[[Case], bool]
) -> Case:
    """A case is worth most if it has a trait that triage has not seen, and many others have.

    A common cause hides others and wastes programs until it is filed.
    """
    shared = Counter(trait for case in waiting for trait in case.traits)

    def worth(trait: str) -> float:
        seen = 1 + familiar[trait]
        return max(1 / seen, shared[trait] / seen**2)

    def promise(case: Case) -> float:
        best = sorted(map(worth, case.traits), reverse=True)[:2] or [0.3]
        cost = 1 + case.files.line_count / _LINES_THAT_DOUBLE_THE_COST
        return (_FAVOUR if is_favoured(case) else 1) * sum(best) / cost

    return max(waiting, key=promise)
