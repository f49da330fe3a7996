"""Makes the neighbours of a program, and finds each of its sites again in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat, zip_longest

from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.explain.causes import Cause, present
from nilpy_fuzz.explain.variations import VARIATIONS
from nilpy_fuzz.explain.variations.values import fuller_values
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.shrink.slipping import broken_annotations, writes_something_new
from nilpy_fuzz.source.program import Edit, apply, parse_if_valid
from nilpy_fuzz.source.sites.reader import Site, sites_of
from nilpy_fuzz.source.slices import sweep, sweeps
from nilpy_fuzz.source.subject import Subject


@dataclass(frozen=True, eq=False)
class Neighbour:
    variation: Variation
    sort: int
    """The place in `VARIATIONS` of the function that made it."""
    edits: tuple[Edit, ...]
    subject: Subject

    def counterpart(self, site: Site, base: Subject) -> Site | None:
        """The same site after the edits, unless they removed it."""
        start, end = base.program.start(site.node), base.program.end(site.node)
        for edit in self.edits:
            is_covered = any(each.start <= start and end <= each.end for each in edit)
            if is_covered and not (self.variation.swaps_operator and edit is self.edits[0]):
                return self._moved(site, base)
            start += sum(
                len(each.text) - (each.end - each.start) for each in edit if each.end <= start
            )
            inside = (each for each in edit if each.start < end and each.end <= end)
            end += sum(len(each.text) - (each.end - each.start) for each in inside)
        program = self.subject.program
        return min(
            (
                each
                for each in sites_of(self.subject).all
                if type(each.node) is type(site.node) and (each.op == "name") == (site.op == "name")
            ),
            key=lambda each: (
                abs(program.start(each.node) - start) + abs(program.end(each.node) - end)
            ),
            default=None,
        )

    def _moved(self, site: Site, base: Subject) -> Site | None:
        def alike(subject: Subject) -> list[Site]:
            same_op = sites_of(subject).by_op.get(site.op, ())
            return [
                each
                for each in same_op
                if subject.program.text(each.node) == base.program.text(site.node)
            ]

        now = alike(self.subject)
        return now[0] if len(now) >= len(alike(base)) else None


class Neighbourhood:
    def __init__(self, oracle: Oracle, base: Subject, causes: Sequence[Cause]) -> None:
        self._oracle = oracle
        self._base = base
        self._causes = causes
        self._known = present(causes, base)
        self._broken = broken_annotations(base)

    def _observed(self, source: str) -> Subject | None:
        """None unless it is valid, and brings in nothing that could fail by itself."""
        program = parse_if_valid(source)
        if not program or writes_something_new(self._base.program, program):
            return None
        subject = self._oracle.edit(self._base, source)
        if not subject or subject.is_unspecified or broken_annotations(subject) - self._broken:
            return None
        # A neighbour with another cause would fail for that reason, and widen this trigger.
        causes = present(self._causes, subject)
        return subject if all(each in self._known or each.is_wide for each in causes) else None

    def __iter__(self) -> Iterator[Neighbour]:
        base = self._base
        seen = {base.source}
        # Sweeping a neighbour clears away the route that it replaced, but must take nothing else.
        can_sweep = sweep(base.source) == base.source
        # In turns, so that every sort of change is tried even if not all of each can be.
        sorts = (zip(repeat(at), vary(base)) for at, vary in enumerate(VARIATIONS))
        for sort, variation in filter(None, chain(*zip_longest(*sorts))):
            source = apply(base.source, variation.edit)
            edits = [variation.edit]
            for swept, edit in sweeps(source) if can_sweep else ():
                source = swept
                edits.append(edit)
            subject = None if source in seen else self._observed(source)
            seen.add(source)
            if subject and (subject.expected == base.expected or not variation.keeps_output):
                yield Neighbour(variation, sort, tuple(edits), subject)

    def with_fuller_values(self, neighbour: Neighbour) -> Neighbour | None:
        """The same change, where the values that shrinking emptied hold something again."""
        for edit in fuller_values(neighbour.subject):
            if subject := self._observed(apply(neighbour.subject.source, edit)):
                values = " and ".join(dict.fromkeys(f"`{each.text}`" for each in edit))
                change = f"{neighbour.variation.change}, with {values}"
                return Neighbour(
                    replace(neighbour.variation, change=change),
                    neighbour.sort,
                    (*neighbour.edits, edit),
                    subject,
                )
        return None
