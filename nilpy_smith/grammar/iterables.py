"""What `$iterable` stands for: something that gives a few ints, and may give them only once.

No other code can change what it runs over, so a loop over it ends.
"""

from collections.abc import Callable
from dataclasses import replace

from nilpy_smith.core.place import HOOKS, Place
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option, registrar
from nilpy_smith.core.tree import Expr
from nilpy_smith.core.types import ITERATOR, Type
from nilpy_smith.grammar.signatures import simple_function
from nilpy_smith.grammar.types import annotation

ITERABLES: dict[str, Callable[[Place], Expr]] = {}
iterable = registrar(ITERABLES, "iterable", "loops.for-each")

YIELD_IN_TRY = option("loops.yield-in-try", "loops.generator exceptions.try", rare=True)
NESTED_GENERATOR = option("loops.nested-generator", "loops.generator", rare=True)
_ITERATORS = ("map", "filter", "generator", "iterator", "reversed", "generator-expression")

iterable("iterable.list")(lambda place: place.fresh("ints"))
iterable("iterable.tuple")(lambda place: place.fresh("row"))
iterable("iterable.bytes")(lambda place: place.fresh("bytes"))
iterable("iterable.slice")(lambda place: place.expr("$ints[:3]"))
iterable("iterable.held-range")(lambda place: place.fresh("span"))
iterable("iterable.iterator")(lambda place: place.expr("iter($)", place.fresh("ints")))
iterable("iterable.dict-values")(lambda place: place.expr("$.values()", place.fresh("table")))


@iterable("iterable.range")
def _range(place: Place) -> Expr:
    return place.expr(f"range({place.pick('$small', '$cut, $small', '$small, $cut, -1')})")


@iterable("iterable.dict")
def _dict(place: Place) -> Expr:
    return place.expr(place.pick("$", "$.keys()"), place.fresh("index"))


@iterable("iterable.reversed")
def _reversed(place: Place) -> Expr:
    return place.expr("reversed($)", place.fresh(place.pick("ints", "row", "span")))


def _applied(place: Place, builtin: str, result: str, plain: str) -> Expr:
    """It may be run later, by code of the lowest level that can take an iterator's items."""
    if place.level == 0 or not place.has_room or place.dice.chance(0.3):
        return place.expr(f"{builtin}({plain}, $)", place.fresh("ints"))
    function = place.value(simple_function(place, ["int"], result, 0))
    return place.expr(f"{builtin}($, $)", function, place.fresh("full_ints"))


iterable("iterable.map")(lambda place: _applied(place, "map", "int", "int"))
iterable("iterable.filter")(lambda place: _applied(place, "filter", "bool", "None"))


@iterable("iterable.generator-expression")
def _generator_expression(place: Place) -> Expr:
    """It has no effect, as pxx is known to run it at once."""
    return place.expr(f"({(item := place.name('n'))} + 1 for {item} in $)", place.fresh("ints"))


def generator(place: Place, name: str, given: str, item: Type, *parameters: Variable) -> None:
    """A def that yields anywhere in any body."""
    level = min(place.level, 1)
    with place.define(
        f"def {name}({given}):", parameters=parameters, level=level, yields=item
    ) as body:
        if body.dice.chance(0.5):
            body.say("yield $", body.value(item))
        body.fill(0, 1)
        if body.dice.chance(0.5):
            with body.block(
                f"for {(at := body.name('i'))} in range($small):",
                runs=3,
                exits=("break", "continue", "return"),
            ) as loop:
                loop.bind(at, "int")
                loop.fill(0, 1)
                loop.say("yield $", loop.value(item))
        else:
            body.say("yield $", body.value(item))
        if body.dice.chance(0.3):
            body.mark()


def generator_call(place: Place, item: Type) -> Expr:
    name, given = place.name("g"), Variable(place.name("p"), kind := place.plain_kind())
    home = place.here_or_top() if place.wants(NESTED_GENERATOR) else place.top()
    generator(home, name, f"{given}{annotation(home, kind)}", item, given)
    return place.expr(f"{name}(${kind})")


iterable("iterable.generator")(lambda place: generator_call(place, "int"))


@iterable("iterable.held-iterator")
def _held_iterator(place: Place) -> Expr:
    return place.value(ITERATOR) if place.may_call(1) else place.carry(_new_iterator(place))


def _new_iterator(place: Place, _: Type = ITERATOR) -> Expr:
    names = [each for each in place.program.drawn("iterable") if each[9:] in _ITERATORS]
    return replace(ITERABLES[place.dice.pick(names or ["iterable.iterator"])](place), kind=ITERATOR)


def _object(place: Place, given: str, write: Callable[[Place, str], None]) -> Expr:
    owner, member, parameter = place.name("I"), place.name("x"), place.name("p")
    with place.top().block(f"class {owner}:") as body:
        with body.define(f"def __init__(self, {parameter}):") as method:
            method.say(f"self.{member} = {parameter}")
        write(body, f"self.{member}")
    return place.carry(place.expr(f"{owner}($)", place.fresh(given)))


@iterable("iterable.iter-method")
def _iter_method(place: Place) -> Expr:
    def write(body: Place, items: str) -> None:
        with body.define("def __iter__(self):") as method:
            method.say(f"return iter({items})")

    return _object(place, "ints", write)


@iterable("iterable.generator-method")
def _generator_method(place: Place) -> Expr:
    def write(body: Place, first: str) -> None:
        with body.define("def __iter__(self):") as method:
            method.say(f"yield {first}")
            method.say(f"yield {first} + $", method.literal("tame"))

    return _object(place, "tame", write)


@iterable("iterable.next-method")
def _next_method(place: Place) -> Expr:
    def write(body: Place, left: str) -> None:
        with body.define("def __iter__(self):") as method:
            method.say("return self")
        with body.define("def __next__(self):") as method:
            with method.block(f"if {left} <= 0:") as branch:
                branch.say(branch.pick("raise StopIteration()", "raise StopIteration"))
            method.say(f"{left} -= 1")
            method.say(f"return {left}")

    return _object(place, "small", write)


def _any_iterable(place: Place) -> Expr:
    name = place.choose("iterable", "iterable.list") if place.fuel > -2 else "iterable.list"
    return replace(ITERABLES[name](place.but(fuel=place.fuel - 1)), kind="", weight=2)


HOOKS["iterable"] = _any_iterable
HOOKS[ITERATOR] = _new_iterator
