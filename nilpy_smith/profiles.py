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
    lacks_modules: str = ""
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
            if not listed(feature.module, self.lacks_modules)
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
        import.* route.property callee.static part.property part.setter part.static
        part.nested-class part.generator iterable.generator iterable.generator-method
        loops.*generator loops.yield-in-try loops.pipeline loops.changed-while-running
        change.*.delete* change.bag.*-update change.buffer.* buffer.* any.callable
        float.conjugate int.*-bytes ints.special-len table.special-item strs.sorted-lower
        str.translate* str.unbound str.ascii callables.builtin-method-held callables.key-from-dict
        callables.is-callable class.ordered-dataclass class.super
        classes.builtin-base annotation.overload
        exceptions.own-class exceptions.arguments dunder.comparison dunder.format dunder.getattr
        dunders.absent dunders.in-place dunders.mapping dunders.ordering spelling.print-file
    """,
    lacks_modules="codecs configparser html io string textwrap urllib.parse",
)

PROFILES = {"v1": _V1, "nilpy": Profile(), "monty": _MONTY}
