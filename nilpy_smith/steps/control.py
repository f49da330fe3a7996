"""Branches and loops. Their bodies hold any statements, these among them."""

from collections.abc import Sequence

from nilpy_smith.core.place import Place, scenario, statement
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option
from nilpy_smith.core.tree import Expr
from nilpy_smith.core.types import ITERATOR
from nilpy_smith.grammar.expressions import loop_source
from nilpy_smith.grammar.iterables import generator_call
from nilpy_smith.grammar.types import use

BREAK = option("loops.break", "control.for-range")
ELSE = option("loops.else", "control.for-range")

_JUMPS = ("break", "continue")


def _body(place: Place) -> None:
    place.fill(0, 2)
    if not place.statements or place.dice.chance(0.4):
        place.mark()


@statement("control.if")
def _if(place: Place) -> None:
    conditions = [place.condition() for _ in range(place.dice.pick((1, 1, 2, 3)))]
    has_else = place.dice.chance(0.6)
    # With an `else`, a variable that every arm binds is bound afterwards.
    joined = Variable(place.name("v"), place.plain_kind()) if has_else else None
    if joined and not place.program.dialect.is_first and place.dice.chance(0.3):
        joined = Variable(joined.name, "any")
    headers = [place.expr("elif $:" if at else "if $:", each) for at, each in enumerate(conditions)]
    for header in [*headers, Expr("else:")] if has_else else headers:
        with place.block(header.spelling, *header.operands) as arm:
            if not joined:
                _body(arm)
            else:
                arm.fill(0, 1)
                arm.say(f"{joined} = ${joined.kind}")
    if joined:
        place.see(place.bind(joined.name, joined.kind))
    else:
        place.mark()


def loop(
    place: Place, header: str, *operands: Expr, bound: Sequence[Variable], first: str = ""
) -> None:
    outer_exits = tuple(each for each in place.exits if each not in _JUMPS)
    has_else = place.wants(ELSE, 0.7)
    may_jump = place.wants(BREAK, 0.9) or has_else
    exits = (*outer_exits, "break", *_JUMPS) if may_jump else outer_exits
    with place.block(header, *operands, runs=place.runs * 3, is_repeated=True, exits=exits) as body:
        if first:
            body.say(first)
        variables = [body.bind(each.name, each.kind, fixed=each.is_fixed) for each in bound]
        if BREAK in place.program.features and body.dice.chance(0.5):
            body.leave()
        if variables:
            use(body, body.dice.pick(variables))
        body.fill(1, 2)
    if has_else:
        with place.block("else:") as otherwise:
            _body(otherwise)
    if place.dice.chance(0.3) or not place.is_in_block:
        place.mark()


@statement("control.for-range")
def _for_range(place: Place) -> None:
    if not place.may_loop:
        return place.mark()
    bounds = ["$small", "3", "$count, 3"]
    if not place.program.dialect.is_first:
        bounds += ["$small, -1, -1", "$small, 6, 2", "len($word)", "$int % 4", "$cut, 2, $stride"]
    at = Variable(place.name("i"), "int")
    if place.program.dialect.is_first:
        # v1 infers no type from a loop's variable alone.
        total = place.let(place.value("int"))
        header = place.expr(f"for {at} in range({place.pick(*bounds)}):")
        loop(place, header.spelling, *header.operands, bound=[], first=f"{total} = {total} + {at}")
        return place.see(total)
    is_read_later = place.dice.chance(0.2)
    if is_read_later:
        place.say(f"{at} = $tame")
    header = place.expr(f"for {at} in range({place.pick(*bounds)}):")
    loop(place, header.spelling, *header.operands, bound=[at])
    return place.see(place.bind(at.name, "int")) if is_read_later else None


@statement("control.while")
def _while(place: Place) -> None:
    """Its counter is hidden from assignments, and steps before anything can `continue`."""
    if not place.may_loop:
        return place.mark()
    left = Variable(place.hold("$", place.fresh("small")), "int", is_fixed=True)
    if place.program.dialect.is_first:
        return loop(place, f"while {left} > 0:", bound=[left], first=f"{left} = {left} - 1")
    test = place.pick(f"{left} > 0", f"{left}", f"{left} > 0 and $", f"not {left} <= 0")
    extra = [place.but(is_repeated=True).condition()] if "$" in test else []
    return loop(place, f"while {test}:", *extra, bound=[left], first=f"{left} -= 1")


@statement("loops.while-container")
def _while_container(place: Place) -> None:
    if not place.may_loop:
        return place.mark()
    items, item = place.hold("$", place.fresh("ints")), Variable(place.name("x"), "int")
    test = place.pick(items, f"len({items}) > 0", f"{items} != []")
    return loop(
        place, f"while {test}:", bound=[item], first=f"{item} = {items}.pop({place.pick('', '0')})"
    )


@statement("loops.while-true")
def _while_true(place: Place) -> None:
    count = place.hold("0")
    exits = tuple(each for each in place.exits if each not in _JUMPS) + _JUMPS
    with place.block("while True:", runs=place.runs * 3, is_repeated=True, exits=exits) as body:
        body.say(f"{count} += 1")
        with body.block(f"if {count} > $small:") as branch:
            branch.say("break")
        body.bind(count, "int", fixed=True)
        body.fill(0, int(place.may_loop) * 2)
    place.see(count)


@statement("loops.for-each")
def _for_each(place: Place) -> None:
    if not place.may_loop:
        return place.mark()
    target, source, variables = loop_source(place)
    return loop(place, f"for {target} in $:", source, bound=variables)


@scenario("loops.generator")
def _generator(place: Place) -> None:
    """The generator's marks and the consumer's show that it runs no further than it is asked."""
    kind = place.plain_kind() if place.dice.chance(0.5) else "int"
    made = generator_call(place, kind)
    if place.dice.chance(0.5):
        made = Expr(place.hold(made))
        place.mark()
    if kind == "int" and not made.operands:
        held = place.bind(made.spelling, ITERATOR)
        for _ in range(place.dice.between(2, 3)):
            use(place, held)
    elif place.dice.chance(0.6):
        item = Variable(place.name("x"), kind)
        loop(place, f"for {item} in $:", place.carry(made), bound=[item])
    else:
        place.see(place.pick("list($)", "next($, None)", "[n for n in $]", "tuple($)"), made)


@scenario("loops.endless-generator")
def _endless_generator(place: Place) -> None:
    name, given = place.name("g"), place.name("p")
    with place.top().define(f"def {name}({given}):") as body, body.block("while True:") as forever:
        forever.say(f"yield {given}")
        forever.say(f"{given} += 1")
    held = [place.hold(f"{name}($tame)") for _ in range(2)]
    for _ in range(3):
        place.see("next($)", place.carry(Expr(place.dice.pick(held))))
    place.see(f"list(zip($word, {held[0]}))")


def _pipeline(place: Place, depth: int) -> Expr:
    """A lazy iterator over anything, through any adapters."""
    if depth == 0:
        if place.dice.chance(0.3):
            return place.value("iterable")
        source = place.fresh(place.pick("ints", "str", "row", "span", "table", "bytes", "mixed"))
        if source.kind not in ("table", "bytes") and place.dice.chance(0.4):
            return place.expr("reversed($)", source)
        return place.expr(place.pick("iter($)", "$", "$"), source)
    if place.dice.chance(0.4):
        parts = [_pipeline(place, 0) for _ in range(place.dice.between(2, 5))]
        return place.expr(f"zip({', '.join('$' * len(parts))})", *parts)
    adapters = (
        "enumerate($)",
        "enumerate($, 1)",
        "map(str, $)",
        "filter(None, $)",
        "iter($)",
        "map(lambda n: [n], $)",
        "filter(lambda n: n != 1, $)",
    )
    return place.expr(place.pick(*adapters), _pipeline(place, depth - 1))


@statement("loops.pipeline")
def _lazy_pipeline(place: Place) -> None:
    """It is taken in part, then to its end, and then once more."""
    held = place.hold(_pipeline(place, place.dice.between(1, 2)))
    if place.dice.chance(0.6):
        place.see("next($, None)", place.carry(Expr(held)))
    if place.may_loop and place.dice.chance(0.3):
        with place.block(f"for {(item := place.name('x'))} in {held}:") as body:
            body.see(item)
    else:
        place.see(f"{place.pick('list', 'tuple')}({held})")
    place.see(f"next({held}, 0)")


@scenario("loops.exhausted")
def _exhausted(place: Place) -> None:
    """Whichever of a zip's sources ends first, the others keep what it has not taken."""
    sources = [place.hold("iter($)", _pipeline(place, 0)) for _ in range(place.dice.between(1, 4))]
    place.see(f"list(zip({', '.join(sources)}))")
    place.see(f"[{', '.join(f'next({each}, 0)' for each in sources)}]")


@scenario("loops.changed-while-running")
def _changed_while_running(place: Place) -> None:
    """A list is live, and a range is not."""
    items, item = place.hold("$", place.fresh("full_ints")), place.name("x")
    source = place.pick(items, items, f"range(len({items}))")
    with place.block(f"for {item} in $:", place.carry(Expr(source))) as body:
        body.see(item)
        with body.block(f"if {body.pick('1 <', '2 <')} len({items}) < 6:") as branch:
            branch.say(
                branch.pick(
                    f"{items}.append(1)", f"{items}.pop()", f"{items} = [0]", f"del {items}[0]"
                )
            )
    place.see(items)


@scenario("control.recursion")
def _recursion(place: Place) -> None:
    """One function or two, with a parameter that counts down."""
    is_first = place.program.dialect.is_first
    kind = place.pick("int", "float", "str") if is_first else place.plain_kind()
    names = [place.name("f") for _ in range(1 if is_first else place.dice.between(1, 2))]
    home = place.here_or_top() if not names[1:] and place.dice.chance(0.3) else place.top()
    for name, callee in zip(names, reversed(names), strict=True):
        left, given = (
            Variable(place.name("n"), "int", is_fixed=True),
            Variable(place.name("p"), kind),
        )
        is_typed = is_first or (kind in ("int", "float", "str") and place.dice.chance(0.5))
        words = f"{left}: int, {given}: {kind}) -> {kind}" if is_typed else f"{left}, {given})"
        with home.define(f"def {name}({words}:", parameters=[left, given], runs=3) as body:
            with body.block(f"if {left} <= 0:") as base:
                base.say(f"return {given}")
            body.fill(0, 1)
            deeper = f"{callee}({left} - 1, ${kind})"
            can_add = kind in ("int", "float", "str", "ints", "row")
            body.say(f"return {deeper} + {given}" if can_add else f"return {deeper}")
    place.see(place.expr(f"{names[0]}($small, ${kind})", kind=kind))
