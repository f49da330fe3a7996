"""Finds the basic blocks of x86-64 code."""

from collections.abc import Iterable

from iced_x86 import Decoder, FlowControl

_ENDS = (FlowControl.RETURN, FlowControl.INDIRECT_BRANCH, FlowControl.EXCEPTION)
_JUMPS = (FlowControl.UNCONDITIONAL_BRANCH, FlowControl.CONDITIONAL_BRANCH)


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
