"""Every form of assignment, to every form of target."""

from dataclasses import replace

from nilpy_smith.core.place import Place, is_printable, scenario, statement
from nilpy_smith.core.registry import option
from nilpy_smith.core.tree import SLOT, Expr
from nilpy_smith.core.types import OPAQUE, Class, Type
from nilpy_smith.grammar.routes import traced
from nilpy_smith.grammar.types import annotation, draw_type, show_fields, use
from nilpy_smith.tables.kinds import UNIONS

STORE_IN_CALL = option("assignment.store-in-call", "assignment.order", rare=True)
ANY_TARGETS = option(
    "assignment.any-targets", "assignment.chained type.list assignment.new", rare=True
)

_AUGMENTED: dict[Type, tuple[str, ...]] = {
    "int": (
        "+= $tame",
        "-= $tame",
        "+= $int % 7",
        "//= $divisor",
        "%= $divisor",
        "&= $int",
        "|= $positive",
        "^= $positive",
        ">>= $small",
    ),
    "float": ("+= $exact", "-= $tame", "%= $fdivisor", "/= 2", "*= 0.5"),
    "number": ("+= $tame", "-= $exact", "//= $divisor", "/= 2", "%= $fdivisor", "+= $bool"),
    "bool": ("&= $bool", "|= $bool", "^= $bool"),
    "str": ("+= $word", "+= $char", "+= str($tame)"),
    "bytes": ("+= $full_bytes",),
    "ints": ("+= $full_ints", "+= [$int]"),
    "row": ("+= ($int,)",),
}
"""None can more than add a little, however often it runs."""


def _owner(place: Place) -> Expr | None:
    """A variable that has parts, or such a part of one."""
    holders = [each for each in place.variables if place.usable(each.kind)]
    if not holders:
        return None
    owner = place.dice.pick(holders).expr
    inner = [
        each
        for each in place.usable(owner.kind)
        if each.level < 0 and each.spelling[0] == SLOT and isinstance(each.kind, Class)
    ]
    return (
        place.follow(owner, place.dice.pick(inner)) if inner and place.dice.chance(0.5) else owner
    )


def target(place: Place, *kinds: Type, is_name: bool = False) -> tuple[Expr, Expr]:
    """Something to assign to, of one of these types, and what to observe afterwards."""
    owner = None if is_name or place.dice.chance(0.3) else _owner(place)
    if owner:
        ways = [
            each
            for each in place.usable(owner.kind)
            if each.is_writable and (not kinds or each.kind in kinds)
        ]
        if ways:
            part = place.follow(owner, place.dice.pick(ways))
            return part, owner if isinstance(owner.kind, Class) and place.dice.chance(0.5) else part
    is_first = place.program.dialect.is_first
    free = [
        each
        for each in place.variables
        if not each.is_fixed and each.kind != OPAQUE and (not kinds or each.kind in kinds)
        if not is_first or each.home is place.frame
    ]
    if not free or place.dice.chance(0.15):
        kind = place.dice.pick(kinds) if kinds else draw_type(place)
        free = [place.let(place.value(kind))]
    variable = place.dice.pick(free)
    place.assigns(variable)
    return variable.expr, variable.expr


def _show(place: Place, changed: Expr) -> None:
    if isinstance(changed.kind, Class):
        show_fields(place, changed)
    if not isinstance(changed.kind, Class) or place.has_room:
        use(place, changed)


@statement("assignment.new")
def _new(place: Place) -> None:
    kind = draw_type(place, 0.8)
    value = place.value(kind, place.program.dialect.max_weight)
    said = "" if place.program.dialect.is_first else annotation(place, kind)
    use(place, place.let(value, said))


@statement("assignment.rebind")
def _rebind(place: Place) -> None:
    written, shown = target(place)
    place.say("$ = $", written, place.value(written.kind))
    _show(place, shown)


@statement("assignment.augmented")
def _augmented(place: Place) -> None:
    written, shown = target(place, *_AUGMENTED)
    place.say(f"$ {place.pick(*_AUGMENTED[written.kind])}", written)
    _show(place, shown)


@statement("assignment.swap")
def _swap(place: Place) -> None:
    first, shown = target(place)
    second, other = target(place, first.kind)
    if second == first:
        second = other = place.let(place.value(first.kind)).expr
    last = first if place.dice.chance(0.6) else place.value(first.kind)
    place.say("$, $ = $, $", first, second, second, last)
    _show(place, shown)
    _show(place, other)


@statement("assignment.chained")
def _chained(place: Place) -> None:
    is_name = not place.wants(ANY_TARGETS)
    first, shown = target(place, is_name=is_name)
    name = place.name("v")
    place.say(f"$ = {name} = $", first, place.value(first.kind))
    _show(place, shown)
    use(place, place.bind(name, first.kind))


@statement("assignment.unpack")
def _unpack(place: Place) -> None:
    kinds = [draw_type(place, 0.3) for _ in range(place.dice.between(2, 3))]
    slots = ", ".join(SLOT * len(kinds))
    values = [place.value(each) for each in kinds]
    packed = Expr(place.pick(f"({slots})", f"[{slots}]"), tuple(values))
    names = [place.name("v") for _ in kinds]
    if place.dice.chance(0.4):
        place.say(f"{', '.join(names)} = {slots}", *values)
    else:
        place.say(f"{', '.join(names)} = $", place.carry(packed))
    for name, kind in zip(names, kinds, strict=True):
        use(place, place.bind(name, kind))


def _unpacking(name: str, *patterns: tuple[str, str, str], rare: bool = False) -> None:
    """Each pattern is the targets, the value, and the kinds that the targets get."""

    @statement(f"assignment.{name}", rare=rare)
    def unpack(place: Place) -> None:
        targets, source, kinds = place.dice.pick(patterns)
        names = [place.name("v") for _ in kinds.split()]
        place.say(f"{targets.format(*names)} = {source}")
        for each, kind in zip(names, kinds.split(), strict=True):
            place.see(place.bind(each, kind))


_unpacking(
    "unpack-starred",
    ("{}, *{}", "$full_ints", "int ints"),
    ("*{}, {}", "$full_row", "ints int"),
    ("{}, *{}, {}", "$full_ints", "int ints int"),
    ("{}, {}", "divmod($tame, $divisor)", "int int"),
    ("{}, {}, {}", "$word.partition($char)", "str str str"),
)
_unpacking(
    "unpack-nested",
    ("{}, ({}, {})", "$any, $pair", "any int str"),
    ("{}, ({}, {})", "($int, [$str, $float])", "int str float"),
)
_unpacking(
    "unpack-bracketed",
    ("({}, {})", "$pair", "int str"),
    ("[{}, {}]", "$pair", "int str"),
    rare=True,
)
_unpacking(
    "unpack-any-iterable",
    ("{}, {}", '"xy"', "str str"),
    ("{}, {}", "range(2)", "int int"),
    ("{}, {}", '{"p": 1, "q": 2}', "str str"),
    ("{}, {}", "iter([$int, $int])", "int int"),
    rare=True,
)
_unpacking("bare-tuple", ("{}", "$int, $str", "pair"), ("{}", "$int,", "row"), rare=True)


@statement("assignment.global")
def _global(place: Place) -> None:
    """A variable of the module, which every later function may read and assign."""
    kind = place.pick(place.plain_kind(), place.plain_kind(), "any")
    top = place.top()
    variable = top.let(replace(top.literal(kind), kind=kind), annotation(top, kind))
    place.program.globals.append(variable)
    place.variables.append(variable)
    if place.may_call(0):
        with top.define(f"def {(name := place.name('f'))}():", level=0) as body:
            body.assigns(variable)
            body.say(f"{variable} {body.pick(f'= ${kind}', *_AUGMENTED.get(kind, ())[:1])}")
        place.say(f"{name}()")
    place.see(variable)


@statement("inference.retyped")
def _retyped(place: Place) -> None:
    """One name has a type after another, in a straight line, a branch or a loop."""
    kind = place.pick(*UNIONS["any"])
    name = place.hold(f"${kind}")
    changes = [
        f"${place.pick(*UNIONS['any'])}",
        f"str({name})[:9]",
        f"{name} == {name}",
        f"len(str({name}))",
    ]
    if kind in UNIONS["number"]:
        changes += [f"{name} + $exact", f"{name} / 2", f"{name} + $tame"]
    header = place.pick("", "if $bool:", f"for {place.name('i')} in range($small):")
    if header:
        with place.block(header, is_repeated=True) as body:
            body.say(f"{name} = {body.pick(*changes)}")
    else:
        place.see(name)
        place.say(f"{name} = {place.pick(*changes)}")
    place.see(place.bind(name, "any"))


@scenario("assignment.growing")
def _growing(place: Place) -> None:
    """Operators that would run away in a loop, on a value and an alias that nothing else sees."""
    kind, change = place.dice.pick(
        [
            *((each, "*= $count") for each in ("ints", "str", "row", "bytes")),
            *((each, "+= {}") for each in ("ints", "str", "row")),
            *(("int", each) for each in ("*= $number", "**= $small", "<<= $shift", "/= $divisor")),
            ("float", "*= $number"),
            ("ints", "[$cut:$cut] = {}"),
        ]
    )
    name = place.hold("$", place.fresh(kind))
    alias = place.hold("$", place.carry(Expr(name)))
    written = place.pick(name, alias) if place.dice.chance(0.6) else place.hold(f"[{name}]") + "[0]"
    place.say(written + ("" if change[0] == "[" else " ") + change.format(alias))
    place.see(f"[{name}, {alias}, {written}]")


@scenario("assignment.order")
def _order(place: Place) -> None:
    """Which is evaluated first, and how often: the container, the index or the value."""
    items, at = place.hold("$", place.fresh("full_ints")), place.hold("0")
    index, value = traced(place, place.value("place")), traced(place, place.value("tame"))
    if place.dice.chance(0.3):
        place.say(place.pick(f"{at}, {items}[{at}] = 1, 9", f"{items}[{at}], {at} = 9, 1"))
    else:
        owner = traced(place, Expr(items)) if place.wants(STORE_IN_CALL) else Expr(items)
        place.say(f"$[$] {place.pick('=', '+=', '-=', '*=')} $", owner, index, value)
    place.see(f"[{items}, {at}]")


@statement("state.use")
def _use(place: Place) -> None:
    """Uses a value that other code made."""
    known = [each for each in place.variables if each.kind != OPAQUE]
    rich = [each for each in known if not is_printable(each.kind)]
    kind = None if rich else draw_type(place, 1)
    use(place, place.value(kind) if kind else place.carry(place.dice.pick(rich)))
