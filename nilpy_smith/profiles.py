"""Profiles: the features that one dialect has."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from nilpy_smith.core.program import Dialect
from nilpy_smith.core.registry import Feature
from nilpy_smith.features import FEATURES
from nilpy_smith.output.checksum import ANNOTATED_TRACE, TEXT_FOLD, TRACE, V1_FOLD, Form


@dataclass(frozen=True)
class Profile:
    has: str = "*"
    """Feature names and globs, apart by spaces."""
    lacks: str = ""
    checksum: Form = TEXT_FOLD
    trace: Form = TRACE
    dialect: Dialect = field(default_factory=Dialect)

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        def listed(name: str, patterns: str) -> bool:
            return any(
                fnmatchcase(name, pattern) if "*" in pattern else name == pattern
                for pattern in patterns.split()
            )

        return tuple(
            feature
            for name, feature in FEATURES.items()
            if listed(name, self.has) and not listed(name, self.lacks)
        )

    @cached_property
    def groups(self) -> dict[str, list[Feature]]:
        groups: dict[str, list[Feature]] = {}
        for feature in self.features:
            groups.setdefault(feature.group, []).append(feature)
        return groups

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(feature.name for feature in self.features)


_V1 = Profile(
    has="""
        control.* assignment.new assignment.rebind callables.call callee.def
        scope.def scope.module scope.block value.32-bit spelling.parentheses
        route.literal route.local route.global route.typed-parameter route.typed-call
        use.direct use.stored use.typed-return
        int.add int.sub int.mul int.floordiv int.mod int.neg int.not
        int.lt int.le int.gt int.ge int.eq int.ne
        float.add float.sub float.mul float.neg
        float.lt float.le float.gt float.ge float.eq float.ne
        int-float.add int-float.mul int-float.lt int-float.eq float-int.sub float-int.lt
        bool.and bool.or bool.not bool.eq bool.and-or bool.not-compare
        str.add str.eq str.ne str.lt str.ge
    """,
    checksum=V1_FOLD,
    trace=ANNOTATED_TRACE,
    dialect=Dialect(is_first=True, max_parameters=4, max_weight=4),
)

_MONTY = Profile(
    lacks="""
        import.* route.property iterable.generator loops.*generator* loops.yield-in-try part.generator iterable.generator-method
        assignment.delete*
        callables.builtin-method-held callables.str-method-held callables.key-dict-get
        callables.is-callable classes.property* classes.static-method classes.super-*
        classes.dataclass-order classes.list-subclass exceptions.hierarchy exceptions.payload
        exceptions.bad-mutation
        exceptions.arguments dunders.in-place dunders.ordering dunders.sorting
        dunders.comparison-result dunders.delitem dunders.contains dunders.iter-generator
        dunders.format dunders.getattr dunders.inherited
    """
)

PROFILES = {"v1": _V1, "nilpy": Profile(), "monty": _MONTY}
