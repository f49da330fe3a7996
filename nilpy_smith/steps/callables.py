"""Steps that make callables and call them, directly or through builtins."""

from dataclasses import replace

from nilpy_smith.core.place import Place, scenario, statement
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option
from nilpy_smith.core.tree import Expr
from nilpy_smith.core.types import CALL, Access, Function, Holder, Type
from nilpy_smith.grammar.callees import builtin_callee, nested_def, new_callee, new_lambda
from nilpy_smith.grammar.routes import traced
from nilpy_smith.grammar.signatures import draw_function, draw_level, simple_function
from nilpy_smith.grammar.types import use

SORT_BY_KEY = option("callables.sort-by-key", "callables.key", rare=True)


def _named(place: Place, made: Expr) -> Variable:
    """A def stays known by its own name, and one of the module's is known to later steps."""
    if made.spelling not in place.program.defs:
        return place.let(made)
    variable = place.bind(made.spelling, made.kind, fixed=True)
    if made.is_constant:
        place.program.globals.append(variable)
    return variable


def _call(place: Place, callee: Expr) -> None:
    assert isinstance(callee.kind, Function)
    use(place, place.follow(callee, Access(CALL, callee.kind.result, callee.kind.level)))


@statement("callables.call")
def _define_and_call(place: Place) -> None:
    if not place.may_call(0):
        return place.mark()
    made = new_callee(place, draw_function(place))
    if made.spelling.startswith("$.") and place.dice.chance(0.6):
        return _call(place, made)
    callee = _named(place, made).expr
    for _ in range(place.dice.between(1, 3) if place.has_room else 1):
        _call(place, place.carry(callee) if place.dice.chance(0.4) else callee)
    return None


@scenario("callables.higher-order")
def _higher_order(place: Place) -> None:
    """A function that takes a callable, or returns one."""
    inner = replace(draw_function(place), level=0)
    takes = place.dice.chance(0.5)
    kinds: list[Type] = [inner, place.plain_kind()] if takes else [place.plain_kind()]
    outer = simple_function(place, kinds, inner.result if takes else inner, int(takes))
    callee = _named(place, new_callee(place, outer)).expr
    for _ in range(2):
        _call(place, callee)


@scenario("callables.table")
def _table(place: Place) -> None:
    """Callables of different sorts behind one signature."""
    table = place.let(place.value(Holder(place.pick("list", "dict"), draw_function(place))))
    for _ in range(2):
        use(place, table)


@scenario("callables.captured")
def _captured(place: Place) -> None:
    """A closure and its maker share a variable, and each assigns it in turn."""
    kind = place.pick(place.plain_kind(), "any")
    shared = place.let(place.value(kind))
    function = Function((), kind, draw_level(place))
    if place.is_in_block or place.dice.chance(0.4):
        default = place.name("p")
        spelling = place.pick(f"lambda: {shared}", f"lambda {default}={shared}: {default}")
        reader = place.hold(spelling)
    else:
        with place.define(f"def {(reader := place.name('f'))}():", level=function.level) as body:
            if body.dice.chance(0.6):
                body.see(shared)
                body.assigns(shared)
                body.say(f"{shared} = ${kind}")
            body.fill(0, 1)
            body.say(f"return {shared}")
    callee = place.bind(reader, function, fixed=True)
    place.see(f"{callee}()")
    place.say(f"{shared} = ${kind}")
    place.see(f"[$(), {shared}]", place.carry(callee))


@scenario("callables.made-in-loop")
def _made_in_loop(place: Place) -> None:
    made, at, each = place.hold("[]"), place.name("i"), place.name("f")
    with place.block(f"for {at} in range(3):", is_repeated=True, runs=place.runs * 3) as body:
        body.bind(at, "int")
        default = body.name("p")
        own = new_lambda(body, Function((), "int")) or nested_def(body, Function((), "int"))
        closure = body.dice.pick(
            [own, Expr(f"lambda: {at}"), Expr(f"lambda {default}={at}: {default}")]
        )
        body.say(f"{made}.append($)", closure)
    place.see(f"[{each}() for {each} in {made}]")


def _key(place: Place, item: str) -> Expr:
    """Most give equal keys to some items, which shows whether their order is kept."""
    name = place.name("p")
    ties = {
        "int": ("{} % 2", "{} > 2", "{} // 10", "-{}", "({0} % 2, -{0})"),
        "str": ("len({})", "{}[:1]", "{}.lower()", "len({}) % 2"),
        "pair": ("{}[0] % 2", "{}[1]", "-{}[0]", "len({}[1])"),
    }
    key = place.pick(*ties[item]).format(name)
    way = place.pick("lambda", "def", "any", "builtin")
    if way == "builtin" and item != "pair":
        return Expr(place.pick("len", "len", "str") if item == "str" else "str")
    if way == "any":
        return place.value(simple_function(place, [item], place.pick("int", "str", "bool"), 0))
    if way == "lambda":
        return Expr(f"lambda {name}: {key}")
    with place.top().define(f"def {(function := place.name('f'))}({name}):") as body:
        body.say(f"return {key}")
    return Expr(function, is_constant=True)


@statement("callables.key")
def _by_key(place: Place) -> None:
    if not place.may_call(0):
        return place.mark()
    item = place.pick("int", "int", "str", "str", "pair")
    items = place.expr(
        {"int": "$full_ints", "str": "$full_strs", "pair": "[$pair, $pair, $pair]"}[item]
    )
    key = _key(place, item)
    key = place.carry(key) if place.dice.chance(0.4) else key
    reverse = place.pick("", ", reverse=True", ", reverse=True", ", reverse=$bool")
    if place.wants(SORT_BY_KEY):
        place.say(f"{(name := place.hold(items))}.sort(key=${reverse})", key)
        return place.see(name)
    spelling = place.pick(*[f"sorted($, key=${reverse})"] * 3, "min($, key=$)", "max($, key=$)")
    return place.see(spelling, items, key)


@scenario("callables.builtin-held")
def _builtin_held(place: Place) -> None:
    name, taken, _ = builtin_callee(place)
    callee = place.carry(Expr(name, is_constant=True))
    if taken == "int" and place.dice.chance(0.5):
        place.see(f"list({place.pick('map', 'filter')}($, $iterable))", callee)
    else:
        place.see(f"{place.hold(callee)}(${taken})")


@scenario("callables.builtin-method-held")
def _builtin_method_held(place: Place) -> None:
    kind, method, arguments = place.dice.pick(
        [
            ("ints", "append", "$int"),
            ("ints", "count", "$int"),
            ("full_ints", "pop", ""),
            ("table", "get", "$str"),
            ("table", "setdefault", "$str, $int"),
            ("str", "upper", ""),
            ("str", "split", "$char"),
        ]
    )
    owner = place.hold("$", place.fresh(kind))
    place.see(f"{place.hold('$', place.carry(Expr(f'{owner}.{method}')))}({arguments})")
    place.see(owner)


@scenario("callables.key-from-dict")
def _key_from_dict(place: Place) -> None:
    table, name = place.hold("$full_table"), place.name("p")
    key = place.pick(f"{table}.get", f"lambda {name}: {table}[{name}]")
    place.see(f"{place.pick('sorted', 'min', 'max')}({table}, key={key})")


@scenario("callables.is-callable")
def _is_callable(place: Place) -> None:
    held = place.hold(place.value(draw_function(place)))
    place.see(f"[callable({held}), bool({held}), {held} is None]")


@scenario("binding.order")
def _argument_order(place: Place) -> None:
    """Arguments are evaluated as they are written, whichever parameters they go to."""
    names = [place.name("p") for _ in range(3)]
    with place.top().define(f"def {(name := place.name('f'))}({', '.join(names)}):") as body:
        body.say(f"return [{', '.join(names)}]")
    count = place.dice.between(0, 3)
    slots = [*"$" * count, *(f"{each}=$" for each in place.dice.shuffled(names[count:]))]
    place.see(f"{name}({', '.join(slots)})", *(traced(place, place.value("scalar")) for _ in names))


@scenario("binding.kept-default")
def _kept_default(place: Place) -> None:
    """A default is made once, and a changed argument is the caller's own object."""
    name, item, items = place.name("f"), place.name("p"), place.name("p")
    with place.here_or_top().define(
        f"def {name}({item}, {items}={place.pick('[]', '[1]', 'None')}):"
    ) as body:
        with body.block(f"if {items} is None:") as branch:
            branch.say(f"{items} = []")
        body.say(
            body.pick(
                f"{items}.append({item})", f"{items} += [{item}]", f"{items} = {items} + [{item}]"
            )
        )
        body.say(f"return len({items})")
    own = place.hold("$", place.fresh("ints"))
    place.see(f"[{name}($scalar), {name}($scalar), {name}($int, {own}), {name}($scalar), {own}]")


@scenario("binding.forwarded")
def _forwarded(place: Place) -> None:
    """A wrapper hands on whatever it was given."""
    inner, outer, first, second, rest = (place.name(each) for each in "ffppp")
    top, stars = place.top(), place.pick("*", "*", "**")
    taken = place.pick(f"{first}, {second}=5", f"{stars}{first}")
    with top.define(f"def {inner}({taken}):") as body:
        body.say(f"return [{first}, {second}]" if "," in taken else f"return {first}")
    with top.define(f"def {outer}({stars}{rest}):") as body:
        body.say(f"return {inner}({stars}{rest})")
    given = f"{first}=$any" if stars == "**" else place.pick("$any", "$any, $any")
    place.see(f"$({given})", place.carry(Expr(outer, is_constant=True)))


@scenario("annotation.overload", module="typing")
def _overload(place: Place) -> None:
    top, name, given = place.top(), place.name("f"), place.name("p")
    for kind in ("int", "str"):
        top.say("@overload")
        with top.define(f"def {name}({given}: {kind}) -> {kind}:") as stub:
            stub.say(stub.pick("...", "pass"))
    with top.define(f"def {name}({given}):") as body:
        body.say(f"return {given} + {given}")
    place.see(f"[{name}($int), {name}($str)]")


@scenario("inference.many-types")
def _many_types(place: Place) -> None:
    """One unannotated body, called with one type after another."""
    name, given, local = place.name("f"), place.name("p"), place.name("v")
    result = place.pick(
        "{0} + {0}", "{} * 2", "[{}]", "{0} == {0}", "{} or 0", "max([{0}, {0}])", "{}"
    )
    with place.here_or_top().define(f"def {name}({given}):") as body:
        if body.dice.chance(0.5):
            body.say(f"{local} = {result.format(given)}")
            body.say(f"return {local}")
        else:
            body.say(f"return {result.format(given)}")
    for kind in place.dice.shuffled(["int", "float", "str", "ints", "bool", "row"])[:3]:
        place.see(f"{name}(${kind})")
