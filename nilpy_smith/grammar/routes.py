"""Routes carry a value to where it is used. A route returns None where it cannot serve."""

from collections.abc import Callable

from nilpy_smith.core.place import ROUTES, Place
from nilpy_smith.core.registry import registrar
from nilpy_smith.core.tree import Expr, Line
from nilpy_smith.tables.kinds import KINDS

route = registrar(ROUTES, "route", "int.add")

# pxx infers no type from these.
_UNTYPED = ("()", "set()")


def can_carry(name: str, kind: str) -> bool:
    return "typed" not in name or kind not in KINDS or bool(KINDS[kind].annotation)


def _annotation(value: Expr) -> str:
    return KINDS[str(value.kind)].annotation if value.kind in KINDS else ""


def _can_be_built_once(place: Place, value: Expr) -> bool:
    """A constant can, unless a repeated place would then find it already changed."""
    is_mutable = value.kind in KINDS and KINDS[str(value.kind)].mutable
    return value.is_constant and not (place.is_repeated and is_mutable)


def _helper(place: Place, purpose: str, hint: str, write: Callable[[Place, str], None]) -> str:
    """The name of a definition that all values on one route share."""
    if purpose not in place.program.helpers:
        place.program.helpers[purpose] = name = place.name(hint)
        write(place.top().but(observes=True), name)
    return place.program.helpers[purpose]


route("route.literal")(lambda place, value: value)
route("route.local")(lambda place, value: Expr(place.hold(value)))


@route("route.typed-local")
def _typed_local(place: Place, value: Expr) -> Expr | None:
    if not _annotation(value):
        return None
    place.say(f"{(name := place.name('v'))}: {_annotation(value)} = $", value)
    return Expr(name)


@route("route.rebound")
def _rebound(place: Place, value: Expr) -> Expr:
    place.say(f"{(name := place.hold('None'))} = $", value)
    return Expr(name)


@route("route.unpacked")
def _unpacked(place: Place, value: Expr) -> Expr:
    name, other = place.name("v"), place.pick("0", '"x"')
    place.say(f"{name}, {place.name('v')} = $, {other}", value)
    return Expr(name)


@route("route.element")
def _element(place: Place, value: Expr) -> Expr:
    return Expr(place.hold(place.pick("[$]", "[$, None]", "($, 0)"), value) + "[0]")


@route("route.dict-value")
def _dict_value(place: Place, value: Expr) -> Expr:
    return Expr(place.hold('{"k": $}', value) + place.pick('["k"]', '.get("k")'))


@route("route.loop-variable")
def _loop_variable(place: Place, value: Expr) -> Expr:
    with place.block(f"for {(name := place.name('v'))} in [$]:", value):
        return Expr(name)


@route("route.conditional")
def _conditional(place: Place, value: Expr) -> Expr | None:
    if value.spelling in _UNTYPED or not (value.is_constant or not value.operands):
        return None
    return Expr(place.hold(f"$ if {place.hold('True')} else $", value, value))


def _returned(place: Place, value: Expr, returns: str) -> Expr | None:
    if not value.is_constant and (place.is_in_block or place.program.dialect.is_first):
        return None
    home = place.top() if value.is_constant else place
    with home.define(f"def {(name := place.name('f'))}(){returns}:") as body:
        body.say("return $", value)
    return Expr(f"{name}()")


@route("route.call")
def _call(place: Place, value: Expr) -> Expr | None:
    return _returned(place, value, "")


@route("route.typed-call")
def _typed_call(place: Place, value: Expr) -> Expr | None:
    return _returned(place, value, f" -> {_annotation(value)}") if _annotation(value) else None


def _write_identity(top: Place, name: str, *, traces: bool = False) -> None:
    with top.define(f"def {name}({(given := top.name('p'))}):") as body:
        if traces:
            body.mark()
        body.say(f"return {given}")


@route("route.passed-through")
def _passed_through(place: Place, value: Expr) -> Expr:
    return Expr(_helper(place, "identity", "f", _write_identity) + "($)", (value,))


@route("route.tracer")
def _tracer(place: Place, value: Expr) -> Expr | None:
    """Shows whether, and how often, an operand is evaluated."""
    if not place.observes:
        return None
    name = _helper(place, "tracer", "t", lambda top, name: _write_identity(top, name, traces=True))
    return Expr(f"{name}($)", (value,))


def traced(place: Place, value: Expr) -> Expr:
    """Shows when it is evaluated, by printing it."""

    def write(top: Place, name: str) -> None:
        with top.define(f"def {name}({(given := top.name('p'))}):") as body:
            body.see(given)
            body.say(f"return {given}")

    if not place.observes:
        return value
    return Expr(_helper(place, "echo", "t", write) + "($)", (value,), value.kind, value.weight)


def _boxed(place: Place, value: Expr, *, by_property: bool) -> Expr:
    helpers, purpose = place.program.helpers, "property box" if by_property else "box"

    def write(top: Place, name: str) -> None:
        given, member = top.name("p"), top.name("x")
        with top.block(f"class {name}:") as body:
            with body.define(f"def __init__(self, {given}):") as method:
                method.say(f"self.{member} = {given}")
            if by_property:
                body.say("@property")
                with body.define(f"def {(getter := top.name('q'))}(self):") as method:
                    method.say(f"return self.{member}")
                member = getter
        helpers[f"{purpose} member"] = member

    box = place.hold(_helper(place, purpose, "B", write) + "($)", value)
    return Expr(f"{box}.{helpers[f'{purpose} member']}")


route("route.field")(lambda place, value: _boxed(place, value, by_property=False))
route("route.property")(lambda place, value: _boxed(place, value, by_property=True))


@route("route.initialised-field")
def _initialised_field(place: Place, value: Expr) -> Expr | None:
    if not value.is_constant or value.kind not in KINDS or value.spelling in _UNTYPED:
        return None
    owner, member = place.name("B"), place.name("x")
    with place.top().block(f"class {owner}:") as body, body.define("def __init__(self):") as method:
        method.say(f"self.{member} = $", value)
    return Expr(f"{owner}().{member}")


@route("route.class-attribute")
def _class_attribute(place: Place, value: Expr) -> Expr | None:
    # A function here would become a method.
    if not _can_be_built_once(place, value) or value.kind not in KINDS:
        return None
    owner, member = place.name("B"), place.name("x")
    with place.top().block(f"class {owner}:") as body:
        body.say(f"{member} = $", value)
    return Expr(f"{owner}{place.pick('', '()')}.{member}")


@route("route.global")
def _global(place: Place, value: Expr) -> Expr | None:
    return Expr(place.top().hold(value)) if _can_be_built_once(place, value) else None


def _parameter(place: Place, value: Expr, annotation: str) -> Expr | None:
    frame = place.frame
    if not frame or len(frame.parameters) >= frame.room or not _can_be_built_once(place, value):
        return None
    frame.parameters.append((name := place.name("p")) + annotation)
    frame.arguments.append(value)
    return Expr(name)


route("route.parameter")(lambda place, value: _parameter(place, value, ""))


@route("route.typed-parameter")
def _typed_parameter(place: Place, value: Expr) -> Expr | None:
    return _parameter(place, value, f": {_annotation(value)}") if _annotation(value) else None


@route("route.closure", needs="scope.nested")
def _closure(place: Place, value: Expr) -> Expr | None:
    if not place.frame or place.frame.enclosing is None or not _can_be_built_once(place, value):
        return None
    place.frame.enclosing.append(Line(f"{(name := place.name('c'))} = $", (value,)))
    return Expr(name)
