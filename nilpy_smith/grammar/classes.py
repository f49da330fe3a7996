"""Classes, put together from a constructor, bases, and parts drawn one by one."""

from collections.abc import Callable
from dataclasses import replace

from nilpy_smith.core.place import HOOKS, Place, is_printable
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import declare, option, registrar
from nilpy_smith.core.tree import Expr, Statement
from nilpy_smith.core.types import Access, Class, Function, Parameter, Type
from nilpy_smith.grammar.callees import receiver_name
from nilpy_smith.grammar.signatures import call, draw_function, parameter_list, variables_of
from nilpy_smith.grammar.types import annotation, draw_type, rich_type
from nilpy_smith.tables.kinds import KINDS, SCALARS

PARTS: dict[str, Callable[[Place, Class], None]] = {}
part = registrar(PARTS, "part", "classes.object")
"""Adds members to a class's body, and says in `accesses` how they are used."""


def _shape(name: str, needs: str = "", *, rare: bool = False, module: str = "") -> str:
    return declare(
        f"class.{name}", "class", needs=f"classes.object {needs}", rare=rare, module=module
    )


SUBCLASS = _shape("subclass")
SUPER = _shape("super", SUBCLASS)
MIXIN = _shape("mixin", SUBCLASS)
SHARED_NAMES = _shape("shared-names")
AS_VALUE = _shape("as-value", "route.local")
DATACLASS = _shape("dataclass", module="dataclasses")
ORDERED = _shape("ordered-dataclass", DATACLASS, module="dataclasses")
PLAIN_ATTRIBUTE = _shape("dataclass-attribute", f"{DATACLASS} part.attribute", rare=True)
COMPUTED_FIELD = _shape("computed-field", rare=True)
FULL_CONSTRUCTOR = option(
    "binding.full-constructor", "classes.object binding.star-parameter", rare=True
)

_DATACLASS_DECORATORS = (
    "@dataclass",
    "@dataclass",
    "@dataclass()",
    "@dataclass(eq=True, repr=True, frozen=False)",
)
_SHARED = "get append index keys upper pop name value size add items".split()


def member_name(place: Place, owner: Class, hint: str) -> str:
    """A fresh name, or one that builtin types, unrelated classes or functions have too."""
    name = ""
    if place.wants(SHARED_NAMES, 0.6):
        others = [each for other in place.program.classes for each in sorted(other.taken)]
        outer = [*sorted(place.program.defs), *(each.name for each in place.program.globals)]
        name = place.dice.pick(
            place.dice.pick([each for each in (_SHARED, others, others, outer) if each])
        )
        # The body of the class would find its own member in place of the outer name.
        name = "" if name in outer and hint != "x" else name
    if not name or name in owner.taken or name.startswith("__"):
        name = place.name(hint)
    owner.taken.add(name)
    return name


def receiver(place: Place, owner: Class) -> Variable:
    return Variable(receiver_name(place), owner, is_fixed=True)


def _add_field(owner: Class, name: str, kind: Type) -> None:
    owner.fields[name] = kind
    owner.accesses.append(Access(f"$.{name}", kind, is_writable=True))


def call_inherited(body: Place, owner: Class, me: str, name: str, function: Function) -> Expr:
    assert owner.base
    if me == "self" and body.wants(SUPER, 0.7):
        parent = body.pick("super()", "super()", f"super({owner.name}, self)")
        return call(body, Expr(f"{parent}.{name}", kind=function))
    return call(body, Expr(f"{owner.base.name}.{name}", kind=function), Expr(me))


def _first_value(body: Place) -> Expr:
    """pxx infers the type of a field from a literal or a constructor, and from little else."""
    kind = draw_type(body.but(level=2))
    if body.wants(COMPUTED_FIELD):
        return body.value(kind)
    if isinstance(kind, Class):
        return replace(call(body, Expr(kind.name, kind=kind.constructor)), kind=kind)
    kind = kind if is_printable(kind) else body.plain_kind()
    return replace(body.literal(str(kind)), kind=kind)


def _constructor(place: Place, owner: Class) -> None:
    """It calls nothing but earlier constructors, so code of any level may make an object."""
    function = draw_function(place.but(level=2), "none")
    if not place.wants(FULL_CONSTRUCTOR):
        function = replace(function, star="", double_star="")
    me = receiver(place, owner)
    words, defaults = parameter_list(place, function, me.name)
    given = variables_of(function)
    header = f"def __init__({words}){annotation(place, 'none', ' -> ')}:"
    with place.define(header, *defaults, parameters=given, level=0) as body:
        if owner.base and "__init__" in owner.base.taken:
            body.say("$", call_inherited(body, owner, me.name, "__init__", owner.base.constructor))
        values = [each.expr for each in given]
        for _ in range(body.dice.between(not given, 1)):
            values.append(_first_value(body))
        for value in body.dice.shuffled(values):
            name = member_name(body, owner, "x")
            body.say(f"{me}.{name}{annotation(body, value.kind)} = $", value)
            _add_field(owner, name, value.kind)
    owner.constructor = function
    owner.taken.add("__init__")


def _dataclass_fields(place: Place, owner: Class, is_ordered: bool) -> None:
    parameters: list[Parameter] = []
    for _ in range(place.dice.between(1, 3)):
        kind, name = place.pick(*SCALARS, "int", "ints"), member_name(place, owner, "y")
        has_default = any(each.has_default for each in parameters) or place.dice.chance(0.4)
        line = f"{name}: {KINDS[kind].annotation}"
        if not has_default:
            place.say(line)
        elif kind == "ints":
            place.say(f"{line} = field(default_factory=list)")
        else:
            place.say(f"{line} = $", place.literal(kind))
        parameters.append(Parameter(name, kind, has_default))
        _add_field(owner, name, kind)
    owner.constructor = Function(tuple(parameters), "none")
    owner.taken |= {"__init__", "__eq__", "__repr__", "__lt__"}
    # The text begins with the class's name, which a pack changes.
    owner.accesses.append(Access('repr($).partition("(")[2]', "str", 0))
    owner.accesses += [Access(f"$ {each} $", "bool", 0, others=(owner,)) for each in ("==", "!=")]
    if is_ordered:
        owner.accesses += [
            Access(f"$ {each} $", "bool", 0, others=(owner,)) for each in ("<", ">=")
        ]
    owner.is_final = True


def _add_parts(body: Place, owner: Class, parts: list[str]) -> None:
    # Each part is tried first, and then any again.
    unshown = [each for each in parts if each not in body.program.shown]
    for name in [*unshown[:3], body.dice.pick(parts)][: body.dice.between(2, 4)]:
        body.program.shown.add(name)
        PARTS[name](body, owner)


def _mixin(place: Place, owner: Class) -> str:
    """pxx copies a second base into the class, so nothing else may use it."""
    mixin = Class(place.name("M"), taken=owner.taken)
    with place.top().block(f"class {mixin.name}:") as body:
        _add_parts(body, mixin, ["part.attribute", "part.method"])
    owner.accesses += [each for each in mixin.accesses if each.spelling.startswith("$.")]
    return mixin.name


def new_class(place: Place, base: Class | None = None) -> Class:
    program, top = place.program, place.top().but(fuel=place.fuel, level=3)
    owner = Class(place.name("C"), base)
    bases = []
    if base:
        owner.inherit(base)
        owner.constructor = base.constructor
        bases = [base.name, *([_mixin(place, owner)] if place.wants(MIXIN) else [])]
    is_dataclass = not base and place.wants(DATACLASS)
    is_ordered = is_dataclass and place.wants(ORDERED)
    program.open_classes.append(owner.name)
    header = f"class {owner.name}({', '.join(bases)}):" if bases else f"class {owner.name}:"
    with top.block(header) as body:
        constructor: list[Statement] = []
        if is_dataclass:
            _dataclass_fields(body, owner, is_ordered)
        elif not base or place.dice.chance(0.5):
            _constructor(body.but(statements=constructor), owner)
        parts = program.drawn("part") or ["part.method"]
        if is_dataclass and "part.attribute" in parts and not place.wants(PLAIN_ATTRIBUTE):
            parts = [each for each in parts if each != "part.attribute"] or ["part.method"]
        _add_parts(body, owner, ["part.override", *parts] if base else parts)
        at = len(body.statements) if place.dice.chance(0.25) else 0
        body.statements[at:at] = constructor
        if is_dataclass:
            top.say("@dataclass(order=True)" if is_ordered else top.pick(*_DATACLASS_DECORATORS))
    program.open_classes.remove(owner.name)
    program.classes.append(owner)
    return owner


def draw_class(place: Place) -> Class:
    """A new class, perhaps with a chain or a fork of subclasses."""
    family = [new_class(place)]
    while (
        len(family) < 3 and not family[0].is_final and place.wants(SUBCLASS, 0.8 / len(family) ** 2)
    ):
        place.program.room += 3
        family.append(new_class(place, place.dice.pick(family)))
    return place.dice.pick(family)


def construct(place: Place, wanted: Class) -> Expr:
    """An object of this class, or of one that descends from it."""
    kin = [each for each in place.program.classes if each.descends_from(wanted) and place.fuel >= 0]
    made = place.dice.pick([*kin, *kin[1:]] or [wanted])
    maker = Expr(made.name, kind=made.constructor)
    if made.constructor.is_positional and place.wants(AS_VALUE):
        maker = place.carry(maker)
    return replace(call(place, maker), kind=wanted)


rich_type("type.object")(draw_class)
HOOKS["Class"] = construct
