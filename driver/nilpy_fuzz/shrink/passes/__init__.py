"""Shrink passes. Each only describes edits; `shrink.py` checks, tries and merges them."""

from collections.abc import Callable, Iterator

from nilpy_fuzz.execution.oracle import Subject
from nilpy_fuzz.shrink.passes import deleting, inlining, simplifying
from nilpy_fuzz.source.program import Edit, apply

Pass = Callable[[Subject], Iterator[Edit]]

PASSES: list[Pass] = [
    deleting.delete_statements,
    deleting.delete_clauses,
    deleting.hoist_blocks,
    deleting.idle_loops,
    simplifying.use_observed_values,
    simplifying.use_operands,
    simplifying.print_parts,
    deleting.delete_items,
    deleting.delete_parameters,
    deleting.delete_fields,
    deleting.delete_trimmings,
    simplifying.simplify_literals,
    inlining.inline_variables,
    inlining.inline_unpacked,
    inlining.inline_calls,
    inlining.free_functions,
    inlining.drop_boxes,
    inlining.merge_classes,
    simplifying.rename_one,
    simplifying.rename_members,
]


def moves(subject: Subject) -> dict[str, Edit]:
    """Every source that one edit leads to."""
    edits = (edit for shrink_pass in PASSES for edit in shrink_pass(subject))
    return {apply(subject.source, edit): edit for edit in edits}
