"""Shrink passes. Each only describes candidates; the reducer checks and tries them."""

from collections.abc import Callable, Iterator

from nilpy_fuzz.shrink.passes import deleting, inlining, simplifying
from nilpy_fuzz.source.program import Edit
from nilpy_fuzz.source.subject import Subject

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
    simplifying.use_plain_assignment,
    simplifying.simplify_literals,
    inlining.inline_variables,
    inlining.inline_unpacked,
    inlining.inline_calls,
    inlining.free_functions,
    inlining.drop_boxes,
    inlining.merge_classes,
]


def edits_of(subject: Subject) -> list[Edit]:
    return [*dict.fromkeys(edit for shrink_pass in PASSES for edit in shrink_pass(subject))]
