"""Ranks the procedures that a repro reaches by how likely a fix is to change them."""

import ast
import math
from collections.abc import Sequence

from nilpy_fuzz.execution.compiler import Compiler
from nilpy_fuzz.execution.outcome import CANARY
from nilpy_fuzz.explain.suspects import MAX_SUSPECTS, Inside, Suspect
from nilpy_fuzz.inside.code import BuildCode
from nilpy_fuzz.inside.ordinary import Ordinary, ordinary
from nilpy_fuzz.inside.procedures import Blocks, Procedure, add_blocks, bits, plain_key
from nilpy_fuzz.inside.recording import Recording
from nilpy_fuzz.inside.tracer import Tracer, tracer_of
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.subject import Subject

_NEIGHBOURS = 5
_OWN_CODE = Suspect("the compiled program's own code")

# What each sign adds to the logarithm of a procedure's odds. Fitted to upstream's past fixes.
_FOR_TELLING_BLOCKS = 0.8
_FOR_RAREST_BLOCK = 2.9
_FOR_SIZE = 0.9
_FOR_FAILING_THERE = 1.8
_FOR_USUAL_PROCEDURE = -2.0
_FOR_PLUMBING = -2.3


class _Ranking:
    def __init__(
        self, code: BuildCode, usual: Ordinary, repro: Recording, passing: Sequence[Blocks]
    ) -> None:
        self._code = code
        self._usual = usual
        self._repro = repro
        self._passing = passing
        frames = (each for each in repro.stack if not (each and code.is_alarm(each.name)))
        self._innermost = [*frames][:1]

    def _weights(self, key: str) -> dict[int, float]:
        """A block tells most if it is rare, and the neighbours that pass do without it."""
        return {
            block: self._usual.rarity(key, block)
            / (1 + sum(each.get(key, 0) >> block & 1 for each in self._passing))
            for block in bits(self._repro.blocks.get(key, 0))
        }

    def _score(self, procedure: Procedure, *, blames_back_end: bool) -> float:
        key, usual = procedure.key, self._usual
        rarest = max(usual.rarity(key, block) for block in bits(self._repro.blocks[key]))
        return (
            _FOR_TELLING_BLOCKS * math.log1p(sum(self._weights(key).values()))
            + _FOR_RAREST_BLOCK * rarest
            + _FOR_SIZE * math.log(len(procedure.offsets))
            + _FOR_FAILING_THERE * (procedure in self._innermost)
            + _FOR_USUAL_PROCEDURE * usual.share_entering(key)
            + _FOR_PLUMBING * (not blames_back_end and self._code.is_plumbing(procedure))
        )

    def _suspect(self, procedure: Procedure) -> Suspect:
        weights = self._weights(procedure.key)
        heaviest = max(weights, key=weights.__getitem__, default=0)
        return Suspect(procedure.name, *self._code.place(procedure, heaviest))

    def _died_in(self) -> Suspect | None:
        for frame in self._innermost:
            return _OWN_CODE if not frame else self._suspect(frame) if frame.name else None
        return None

    def inside(self, changed: frozenset[str], *, blames_back_end: bool) -> Inside:
        reached = (self._repro.procedures[key] for key in self._repro.blocks)
        ranked = sorted(
            (each for each in reached if not self._code.is_alarm(each.name)),
            key=lambda each: (
                each.plain_key not in changed,
                -self._score(each, blames_back_end=blames_back_end),
                each.key,
            ),
        )
        # Of several overloads, the likeliest stands for all.
        by_name: dict[str, Procedure] = {}
        for procedure in (each for each in ranked if each.name):
            by_name.setdefault(procedure.name, procedure)
        rare_blocks = {
            each.key: f"{mask:x}"
            for each in ranked
            if blames_back_end or not self._code.is_plumbing(each)
            if (mask := self._repro.blocks[each.key] & ~self._usual.reached(each.key))
        }
        suspects = tuple(map(self._suspect, [*by_name.values()][:MAX_SUSPECTS]))
        return Inside(suspects, self._died_in(), rare_blocks)


def _to_load_libraries(
    tracer: Tracer, repro: Subject, flags: tuple[str, ...], known: Blocks
) -> Blocks:
    """What the repro's imports reach by themselves. It is rare, and alike for each library."""
    imports = [
        each for each in repro.program.nodes if isinstance(each, ast.Import | ast.ImportFrom)
    ]
    source = "".join(f"{ast.unparse(each)}\n" for each in imports)
    loading = tracer.compiler.oracle.try_observe(Files(source + CANARY)) if imports else None
    recording = tracer.trace(loading, flags, known) if loading else None
    # It may be the import that fails.
    return recording.blocks if recording and not recording.stack else {}


def look_inside(
    compiler: Compiler,
    repro: Subject,
    flags: tuple[str, ...],
    passing: Sequence[Subject],
    *,
    blames_back_end: bool,
    changed: frozenset[str] = frozenset(),
) -> Inside:
    """`passing` are programs that differ from the repro by one edit, and agree.

    Those of the `changed` procedures that the repro reaches come first.
    """
    if not (tracer := tracer_of(compiler)):
        return Inside()
    usual = ordinary(tracer, flags)
    known = dict(usual.common)
    add_blocks(known, _to_load_libraries(tracer, repro, flags, known))
    known = {key: mask for key, mask in known.items() if plain_key(key) not in changed}
    recording = tracer.trace(repro, flags, known)
    not_the_repros = {
        key: each.every_block & ~recording.blocks.get(key, 0)
        for key, each in recording.procedures.items()
    }
    neighbours = [
        tracer.trace(each, flags, not_the_repros).blocks
        for each in passing[:_NEIGHBOURS]
        if recording.blocks
    ]
    return _Ranking(tracer.code, usual, recording, neighbours).inside(
        changed, blames_back_end=blames_back_end
    )
