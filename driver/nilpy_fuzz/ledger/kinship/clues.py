"""Clues: what a finding shows of its cause. Two findings that share one are taken to be one.

A repro is minimal and its trigger is tested, so whatever is rare in them is part of the cause.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

from nilpy_fuzz.execution.outcome import COMPILE_TIME_KINDS
from nilpy_fuzz.ledger.finding import Finding
from nilpy_fuzz.ledger.kinship import operation_clues, setting_clues
from nilpy_fuzz.ledger.kinship.evidence import Clue, Signs

Reader = Callable[[Signs], Iterator[Clue]]

# These hold whatever the compiler says of a refusal, since that depends on what stands near it.
_READERS_OF_ANY_FAILURE: tuple[Reader, ...] = (operation_clues.refused_operand, setting_clues.name)
_READERS: tuple[Reader, ...] = (
    operation_clues.boundary,
    operation_clues.called_builtin,
    operation_clues.complaint,
    operation_clues.formatted_text,
    operation_clues.number_beside_none,
    operation_clues.odd_operand,
    operation_clues.oddity,
    operation_clues.refused_builtin,
    operation_clues.returned_operation,
    operation_clues.spreading,
    operation_clues.taker,
    operation_clues.untyped_containers,
    operation_clues.zero_in_division,
    setting_clues.attribute_beside_lambda,
    setting_clues.copied_object,
    setting_clues.held_generator,
    setting_clues.held_method,
    setting_clues.missing_return,
    setting_clues.overridden_property,
    setting_clues.returned_class_attribute,
    setting_clues.second_base,
    setting_clues.setting,
    setting_clues.shared_variable,
    setting_clues.skeleton,
    setting_clues.stored_value,
    setting_clues.unpacked_function,
)


@lru_cache(maxsize=4096)
def _read(signs: Signs, diagnostic: str) -> frozenset[Clue]:
    # Whatever is done to `A().p` goes wrong, so the rest of such a repro is no evidence.
    if sole := frozenset(
        ("new_object", diagnostic, *each) for each in setting_clues.new_object(signs)
    ):
        return sole
    return frozenset(
        (reader.__name__, under, *clue)
        for readers, under in ((_READERS, diagnostic), (_READERS_OF_ANY_FAILURE, ""))
        for reader in readers
        for clue in reader(signs)
    )


def clues(finding: Finding) -> frozenset[Clue]:
    """Most clues from a compile that failed hold only under its diagnostic."""
    failed_compile = finding.kind in COMPILE_TIME_KINDS
    diagnostic = f"{finding.kind} {finding.divergence.signature}" if failed_compile else ""
    evidence = finding.kind, finding.message, finding.repro, finding.expected, finding.actual
    return _read(Signs(finding.trigger, *evidence), diagnostic)
