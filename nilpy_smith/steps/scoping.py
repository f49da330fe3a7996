"""Scenarios in which one name means two things, or one object has two names."""

from nilpy_smith.core.place import Place, scenario
from nilpy_smith.core.program import Variable
from nilpy_smith.core.tree import Expr


@scenario("scoping.shadowed")
def _shadowed(place: Place) -> None:
    """A function binds, in any way, a name that the scope around it has too."""
    home = place.here_or_top() if place.dice.chance(0.5) else place.top()
    name, is_def = place.name("v"), place.dice.chance(0.25)
    if is_def:
        with home.define(f"def {name}():") as body:
            body.say("return $", body.literal("any"))
    else:
        home.say(f"{name} = $", home.literal("any"))
    with home.define(f"def {(function := place.name('f'))}():") as body:
        way = body.pick("assign", "loop", "unpack", "def")
        if way == "loop":
            with body.block(f"for {name} in $full_ints:"):
                pass
        elif way == "def":
            with body.define(f"def {name}():") as inner:
                inner.say("return $any")
        else:
            body.say(f"{name} = $any" if way == "assign" else f"{name}, {body.name('v')} = $pair")
        body.say(f"return {name}()" if way == "def" else f"return {name}")
    place.see(f"[{function}(), {name}{'()' if is_def else ''}]")


@scenario("scoping.inner-variable")
def _inner_variable(place: Place) -> None:
    """The variable of a comprehension or a lambda leaves its namesake alone."""
    name = place.hold("$any")
    inner = place.pick(
        f"[{name} for {name} in $iterable]",
        f"[[{name}] for {name} in $word]",
        f"{{{name}: 1 for {name} in $ints}}",
        f"(lambda {name}: [{name}])($any)",
    )
    place.see(inner)
    place.see(name)


@scenario("scoping.same-inner-name")
def _same_inner_name(place: Place) -> None:
    inner, outers = place.name("f"), [place.name("f") for _ in range(2)]
    for outer in outers:
        given = Variable(place.name("p"), place.plain_kind())
        with place.top().define(f"def {outer}({given}):", parameters=[given]) as body:
            with body.define(f"def {inner}():") as nested:
                nested.say(f"return [{given}, $any]")
            body.say(f"return {inner}()")
        place.see(f"{outer}(${given.kind})")


@scenario("scoping.redefined")
def _redefined(place: Place) -> None:
    """A nested def is defined again, and a variable still holds the first."""
    outer, name = place.name("f"), place.name("f")
    with place.top().define(f"def {outer}():") as body:
        held = []
        for _ in range(2):
            with body.define(f"def {name}():") as inner:
                inner.say("return $any")
            held.append(body.hold(name))
        body.say(f"return [{held[0]}(), {name}()]")
    place.see(f"{outer}()")


@scenario("scoping.siblings")
def _siblings(place: Place) -> None:
    """A nested def calls one that is defined after it, and each captures variables of its own."""
    outer, first, second = (place.name("f") for _ in range(3))
    given = Variable(place.name("p"), kind := place.plain_kind())
    with place.top().define(f"def {outer}({given}):", parameters=[given]) as body:
        other = body.let(body.value("any"))
        with body.define(f"def {first}():") as inner:
            inner.say(f"return [{given}, {second}()]")
        with body.define(f"def {second}():") as inner:
            inner.fill(0, 1)
            inner.say(f"return {other}")
        body.say(f"return {first}{(called := body.pick('()', ''))}")
    place.see(f"{outer}(${kind}){'' if called else '()'}")


@scenario("scoping.builtin-shadowed")
def _builtin_shadowed(place: Place) -> None:
    builtin = place.pick("len", "sum", "max", "min", "abs", "list", "type", "range", "sorted")
    name, given = place.name("f"), place.name("p")
    is_def = place.dice.chance(0.5)
    with place.top().define(f"def {name}({given if is_def else builtin}):") as body:
        if is_def:
            with body.define(f"def {builtin}({(item := body.name('p'))}):") as inner:
                inner.say(f"return [{item}]")
        body.say(f"return {builtin}({given})" if is_def else f"return [{builtin}]")
    place.see(f"[{name}($any), len($str), max(1, 2)]")


@scenario("scoping.defined-later")
def _defined_later(place: Place) -> None:
    top, name, later = place.top(), place.name("f"), place.name("v")
    with top.define(f"def {name}():") as body:
        body.say(f"return {later}")
    top.say(f"{later} = $", top.literal("any"))
    place.see(f"{name}()")


@scenario("scoping.class-named-like-type", rare=True)
def _class_named_like_type(place: Place) -> None:
    if "byte" not in place.program.helpers:
        place.program.helpers["byte"] = member = place.name("x")
        with place.top().block("class byte:") as body, body.define("def __init__(self):") as method:
            method.say(f"self.{member} = $", method.literal("any"))
    place.see(f"byte().{place.program.helpers['byte']}")


@scenario("state.copies")
def _copies(place: Place) -> None:
    """Which of these are the same list, and which only began equal."""
    first = place.let(place.value("ints"))
    copies = ("{}[:]", "list({})", "{}.copy()", "{} + []", "{}", "[{}][0]", "{} or []", "{} * 1")
    second = place.bind(place.hold(place.pick(*copies).format(first)), "ints")
    rows = place.pick("[{0}, {0}]", "[{}] * 2", "[{0}, {0}[:]]", "[{} for n in range(2)]")
    grid = place.hold(rows.format(second))
    place.say(f"{place.pick(first.name, second.name, f'{grid}[0]')}.append($int)")
    place.fill(0, 1)
    place.see(f"[{first}, {second}, {grid}, {first} is {second}]")


@scenario("state.outlives-owner")
def _outlives_owner(place: Place) -> None:
    """An item is still held when its container is gone and the memory has been used again."""
    owner = place.hold("[[$any], {1: $str + $word}]")
    item = place.hold("$[$place]", place.carry(Expr(owner)))
    place.say(owner + place.pick("[0] = $any", ".clear()", " = None", ".reverse()", ".pop()"))
    place.hold("[[$any], $str + $word]")
    place.see(f"[{item}, {owner}]")


@scenario("state.read-before-call")
def _read_before_call(place: Place) -> None:
    """The left operand has been read by the time that the right one changes it."""
    kind = place.pick("int", "float", "str", "ints")
    name, given = place.name("f"), place.name("p")
    with place.top().define(f"def {name}({given}):") as body:
        body.say(f"{given}[0] = ${kind}")
        body.say(f"return ${kind}")
    items = place.hold(f"[${kind}]")
    place.see(
        place.pick("{0}[0] + {1}({0})", "[{0}[0], {1}({0}), {0}[0]]", "{0}[0] == {1}({0})").format(
            items, name
        )
    )
    place.see(items)
