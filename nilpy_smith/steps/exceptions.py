"""`try`, `raise`, `with` and `assert`. Whatever is raised is caught by a handler around it."""

from nilpy_smith.core.place import Place, scenario, statement
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option
from nilpy_smith.core.tree import Expr
from nilpy_smith.grammar.iterables import YIELD_IN_TRY
from nilpy_smith.grammar.types import draw_type, use

OWN_CLASS = option("exceptions.own-class", "exceptions.try")
ARGUMENTS = option("exceptions.arguments", "exceptions.try")
FINALLY = option("exceptions.finally", "exceptions.try")
EMPTY_FINALLY = option("exceptions.empty-finally", f"exceptions.try {FINALLY}", rare=True)

_LINES_OF_A_MANAGER = 6
_BASES = {
    "ValueError": "Exception",
    "TypeError": "Exception",
    "RuntimeError": "Exception",
    "KeyError": "LookupError",
    "IndexError": "LookupError",
    "OverflowError": "ArithmeticError",
    "NotImplementedError": "RuntimeError",
}


def _draw_error(place: Place) -> tuple[list[str], str, list[str]]:
    """The classes that catch it, how it is made, and what a handler can ask of `{}`."""
    builtin = place.pick(*_BASES)
    lineage = [builtin, _BASES[builtin], "Exception"]
    arguments = (
        place.pick("7", '"x", 2') if place.wants(ARGUMENTS) else place.pick('"x"', '"x"', "")
    )
    questions = ["{}.args", "len({}.args)", "str({})", f"isinstance({{}}, {lineage[1]})"]
    if not place.wants(OWN_CLASS, 0.7):
        made = f"{builtin}({arguments})" if place.dice.chance(0.8) else builtin
        return lineage, made, [*questions, "type({}).__name__", "repr({})"]
    lineage = lineage if place.dice.chance(0.5) else ["Exception"]
    top, member = place.top(), ""
    for _ in range(place.dice.between(1, 2)):
        lineage.insert(0, place.name("E"))
        with top.block(f"class {lineage[0]}({lineage[1]}):") as body:
            if not member and body.dice.chance(0.5):
                member, given = body.name("x"), body.name("p")
                with body.define(f"def __init__(self, {given}):") as method:
                    if method.dice.chance(0.7):
                        method.say(f"super().__init__({method.pick(given, repr('m'))})")
                    method.say(f"self.{member} = {given}")
                arguments = place.pick('"x"', "7", "[1.5]")
                questions += [f"{{}}.{member}"] * 3
            elif body.dice.chance(0.3):
                with body.define("def __str__(self):") as method:
                    method.say('return "own"')
    return lineage, f"{lineage[0]}({arguments})", questions


def _raise_from_afar(body: Place, error: str) -> None:
    """Raises in another frame, perhaps with a builtin or an unfinished expression between."""
    name, given = body.name("f"), Variable(body.name("p"), "int")
    with body.top().define(
        f"def {name}({given}):", parameters=[given], exits=(f"raise {error}",)
    ) as inner:
        inner.fill(0, 1)
        with inner.block(f"if {given} {inner.pick('>', '!=', '<')} 1:") as branch:
            branch.say(f"raise {error}")
        inner.say(f"return {given}")
    through = body.pick(
        "$($int)",
        "[$str, $($int)]",
        "$int + $($int)",
        "sorted($full_ints, key=$)",
        "max($full_ints, key=$)",
        "list(map($, $full_ints))",
        "[$(n) for n in $full_ints]",
    )
    body.see(through, body.carry(Expr(name, is_constant=True)))


def _guarded(place: Place) -> Place:
    return place if not place.yields or place.wants(YIELD_IN_TRY) else place.but(yields="")


@statement("exceptions.try")
def _try(outer: Place) -> None:
    place, dice = _guarded(outer), outer.dice
    lineage, error, questions = _draw_error(place)
    if dice.chance(0.15):
        error = place.hold("$", place.carry(Expr(error)))
        is_local = True
    else:
        is_local = not place.may_call(0) or dice.chance(0.6)
    has_finally = place.wants(FINALLY, 0.6)
    has_handler = not has_finally or dice.chance(0.7)
    exits = (*place.exits, f"raise {error}") if has_handler else place.exits
    with place.block("try:", exits=exits) as body:
        body.fill(0, 2)
        if has_handler and not is_local:
            _raise_from_afar(body, error)
        elif has_handler and dice.chance(0.4):
            body.say(f"raise {error}")
        else:
            body.leave()
            body.mark()
    if has_handler:
        _handlers(place, lineage, questions)
    if has_finally:
        with place.block(
            "finally:", exits=(), result=place.result if dice.chance(0.2) else ""
        ) as last:
            if not last.wants(EMPTY_FINALLY):
                last.fill(0, 1)
                last.see(last.hold("$tame") if not last.observes else "0")


def _handlers(place: Place, lineage: list[str], questions: list[str]) -> None:
    dice, caught = place.dice, place.dice.pick([lineage[0], *lineage])
    if dice.chance(0.3):
        with place.block("except ZeroDivisionError:") as other:
            other.mark()
    # What a handler of a base class catches may be an outer `raise`, of which less is known.
    is_sure = caught == lineage[0] and not any(each.startswith("raise") for each in place.exits)
    name = place.name("e") if dice.chance(0.5) else ""
    named = place.pick(caught, caught, caught, f"(OSError, {caught})")
    header = (
        f"except {named} as {name}:" if name else place.pick(*[f"except {named}:"] * 5, "except:")
    )
    with place.block(header) as handler:
        if name:
            handler.see(handler.pick(*questions if is_sure else questions[:2]).format(name))
        else:
            handler.mark()
        handler.fill(0, 1)
    if dice.chance(0.3):
        with place.block("else:") as otherwise:
            otherwise.mark()
            otherwise.fill(0, 1)


@scenario("exceptions.re-raise")
def _re_raise(place: Place) -> None:
    lineage, error, _ = _draw_error(place)
    first, second = place.name("e"), place.name("e")
    with _guarded(place).block("try:") as outer:
        with outer.block("try:") as inner:
            inner.say(f"raise {error}")
        with outer.block(f"except {outer.pick(*lineage)} as {first}:") as handler:
            handler.fill(0, 1)
            handler.say(
                handler.pick(
                    "raise",
                    "raise",
                    f"raise {first}",
                    'raise KeyError("k")',
                    f'raise KeyError("k") from {first}',
                )
            )
        if outer.wants(FINALLY):
            with outer.block("finally:") as last:
                last.mark()
    with place.block(f"except Exception as {second}:") as handler:
        handler.see(f"[isinstance({second}, {lineage[0]}), {second}.args]")


@statement("exceptions.with")
def _with(outer: Place) -> None:
    place, kind = _guarded(outer), draw_type(outer, 0.3)
    owner, swallows = place.name("C"), place.dice.chance(0.4)
    with place.top().block(f"class {owner}:") as body:
        with body.define("def __enter__(self):", level=0) as method:
            method.mark()
            method.say("return $", method.value(kind))
        names = [body.name("p") for _ in range(3)]
        with body.define(f"def __exit__(self, {', '.join(names)}):", level=0) as method:
            method.see(f"{method.pick(*names[:2])} is None")
            method.say(
                "return True" if swallows else method.pick("return False", "return None", "pass")
            )
    # The class should not leave the block without room.
    place.program.room += _LINES_OF_A_MANAGER
    bound = [place.name("v") for _ in range(place.dice.pick((1, 1, 2)))]
    managers = [place.carry(Expr(f"{owner}()")) for _ in bound]
    is_named = place.dice.chance(0.7)
    items = ", ".join(f"$ as {each}" if is_named else "$" for each in bound)
    exits = (*place.exits, *['raise ValueError("x")'] * (2 if swallows else 0))
    with place.block(f"with {items}:", *managers, exits=exits) as inside:
        if is_named:
            use(inside, inside.bind(bound[-1], kind))
        inside.leave()
        inside.fill(0, 1)
    place.mark()


@statement("exceptions.assert")
def _assert(place: Place) -> None:
    test = place.expr(place.pick("assert $", "assert $, $word"), place.condition())
    with place.block("try:") as body:
        body.say(test.spelling, *test.operands)
        body.mark()
    with place.block(f"except AssertionError as {(name := place.name('e'))}:") as handler:
        handler.see(f"{name}.args")


@scenario("exceptions.bad-unpacking")
def _bad_unpacking(place: Place) -> None:
    first, second = place.name("v"), place.name("v")
    with place.block("try:") as body:
        body.say(f"{first}, {body.pick('', '*')}{second} = ${body.pick('ints', 'row')}")
        body.see(f"[{first}, {second}]")
    with place.block("except ValueError:") as handler:
        handler.mark()


@scenario("exceptions.through-frames")
def _through_frames(place: Place) -> None:
    """Each frame's `finally` runs, and an assignment that was cut short leaves the old value."""
    name, left = place.name("f"), Variable(place.name("n"), "int", is_fixed=True)
    with place.top().define(f"def {name}({left}):", parameters=[left], runs=3) as body:
        with body.block("try:") as inner:
            with inner.block(f"if {left} == 0:") as base:
                base.say('raise KeyError("k")')
            inner.say(f"return [$any, {name}({left} - 1)]")
        with body.block("finally:") as last:
            last.see(left)
            last.fill(0, 1)
    kept = place.hold("$any")
    with place.block("try:") as body:
        body.say(f"{kept} = {name}($small)")
    with place.block("except KeyError:") as handler:
        handler.see(kept)
