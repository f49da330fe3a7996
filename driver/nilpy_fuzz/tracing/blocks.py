"""Finds the basic blocks of x86-64 code."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from zlib import crc32

from iced_x86 import Decoder, FlowControl, Instruction, OpKind

from nilpy_fuzz.tracing.executable import Image

_ENDS = (FlowControl.RETURN, FlowControl.INDIRECT_BRANCH, FlowControl.EXCEPTION)
_JUMPS = (FlowControl.UNCONDITIONAL_BRANCH, FlowControl.CONDITIONAL_BRANCH)
_IMMEDIATES = frozenset(value for name, value in vars(OpKind).items() if name.startswith("IMM"))
_NEGATIVE = 1 << 63


def explore(code: bytes, base: int, entries: Iterable[int]) -> tuple[set[int], set[int]]:
    """The starts of all blocks that these entries lead to, and those that are called.

    It follows the jumps rather than reading straight on: a breakpoint in data would change what
    the program does.
    """
    decoder = Decoder(64, code, ip=base)
    pending, blocks, called = [*entries], set(), set()
    while pending:
        start = pending.pop()
        if start in blocks or not 0 <= start - base < len(code):
            continue
        blocks.add(start)
        decoder.position, decoder.ip = start - base, start
        for instruction in decoder:
            flow = instruction.flow_control
            if flow == FlowControl.NEXT:
                continue
            if flow == FlowControl.CALL:
                called.add(instruction.near_branch_target)
                pending.append(instruction.near_branch_target)
            elif flow in _JUMPS:
                pending.append(instruction.near_branch_target)
                if flow == FlowControl.CONDITIONAL_BRANCH:
                    pending.append(instruction.next_ip)
                break
            elif flow in _ENDS:
                break
    return blocks, called & blocks


def _number(value: int, image: Image) -> int:
    """An address moves with every build."""
    return 0 if image.base <= value < _NEGATIVE else value


def _shape(
    instruction: Instruction, image: Image, names: Mapping[int, str], *, exact: bool
) -> tuple[object, ...]:
    if instruction.flow_control != FlowControl.NEXT:
        is_call = instruction.flow_control == FlowControl.CALL
        return instruction.mnemonic, is_call and names.get(instruction.near_branch_target)
    last = instruction.op_count - 1
    has_immediate = last >= 0 and instruction.op_kind(last) in _IMMEDIATES
    immediate = has_immediate and _number(instruction.immediate(last), image)
    place = exact and _number(instruction.memory_displacement, image)
    return instruction.mnemonic, immediate, place


def shapes_of(
    image: Image, bounds: Sequence[int], names: Mapping[int, str], *, exact: bool
) -> Iterator[int]:
    """A hash of the code between each two bounds, which stays the same when that code moves.

    Unless `exact`, it also stays the same when local variables and fields do.
    """
    for start, end in pairwise(bounds):
        instructions = Decoder(64, image.between(start, end), ip=start)
        yield crc32(
            repr([_shape(each, image, names, exact=exact) for each in instructions]).encode()
        )
