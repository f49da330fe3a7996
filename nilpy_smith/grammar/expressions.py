"""Forms of expression that hold other expressions of any kind. Each can also be a step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nilpy_smith.core.place import FORMS, STEPS, Place
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option, registrar
from nilpy_smith.core.tree import SLOT, Expr
from nilpy_smith.core.types import RETURNED, STORED
from nilpy_smith.grammar.callees import new_lambda
from nilpy_smith.grammar.routes import traced
from nilpy_smith.grammar.signatures import call, draw_function, parameter_names, simple_function

Form = Callable[[Place, str, int], Expr | None]

TARGETS = option("loops.targets", "loops.for-each")
SECOND_FILTER = option("loops.second-filter", "expression.comprehension", rare=True)

_register = registrar(FORMS, "expression")
_ITEM_OF = {"ints": "int", "strs": "str", "floats": "float", "grid": "ints", "mixed": "any"}


def _as_step(build: Form, kinds: tuple[str, ...], place: Place) -> None:
    kind = place.pick(*kinds) if kinds else place.plain_kind()
    if made := build(place.but(fuel=1), kind, place.program.dialect.max_weight):
        place.see(made if place.dice.chance(0.6) else place.let(made))


def form(name: str, *kinds: str, rare: bool = False) -> Callable[[Form], None]:
    """Declares a form that gives these kinds, or any."""

    def add(build: Form) -> None:
        def if_it_fits(place: Place, kind: str, weight: int) -> Expr | None:
            return build(place, kind, weight) if not kinds or kind in kinds else None

        _register(name, rare=rare)(if_it_fits)
        STEPS[name] = partial(_as_step, build, kinds)

    return add


def _either(spelling: str, kind: str, *operands: Expr) -> Expr:
    weight = max(each.weight for each in operands if each.kind == kind)
    return Expr(spelling, operands, kind, weight)


@form("expression.conditional")
def _conditional(place: Place, kind: str, weight: int) -> Expr:
    first, second = place.value(kind, weight), place.value(kind, weight)
    return _either("$ if $ else $", kind, first, replace(place.condition(), kind=""), second)


@form("expression.and-or")
def _and_or(place: Place, kind: str, weight: int) -> Expr:
    spelling = place.pick("$ and $", "$ or $", "$ and $ or $", "$ or $ or $", "$ and ($ or $)")
    return _either(
        spelling, kind, *(place.value(kind, weight) for _ in range(spelling.count(SLOT)))
    )


@form("expression.guarded", "int", "bool")
def _guarded(place: Place, kind: str, weight: int) -> Expr:
    """The guard is all that keeps the other operand from raising."""
    subject_kind, risky = place.dice.pick(
        [("int", "7 // {}"), ("ints", "{}[0]"), ("str", "ord({}[0])")]
    )
    given = place.value(subject_kind)
    name = place.name("p") if place.is_inline or place.is_early else place.hold(given)
    risky = risky.format(name)
    spelling = (
        place.pick(f"{risky} if {name} else 5", f"5 if not {name} else {risky}")
        if kind == "int"
        else place.pick(f"not {name} or {risky} > 1", f"bool({name} and {risky})")
    )
    if place.is_inline or place.is_early:
        return Expr(f"[{spelling} for {name} in [$]][0]", (given,), kind, STORED)
    return Expr(spelling, (), kind, STORED)


@form("expression.traced")
def _traced(place: Place, kind: str, weight: int) -> Expr:
    """Each operand says when it is evaluated."""
    spelling = place.pick("$ or $", "$ and $", "[$, $][0]", "($, $)[1]", "{1: $, 2: $}[2]")
    if kind in ("int", "float", "str"):
        spelling = place.pick(spelling, "max($, $)", "min([$, $])")
    return _either(spelling, kind, *(traced(place, place.value(kind, weight)) for _ in range(2)))


@form("expression.operand-order", "mixed")
def _operand_order(place: Place, kind: str, weight: int) -> Expr:
    """Operators whose operands say when they are evaluated, and how often."""
    spellings = ["$ - $", "$ + $", "$ * $", "$ // $", "$ > $", "$ in [$]", "$ < $ <= $"]
    spelling = f"[{', '.join(place.dice.shuffled(spellings)[:4])}]"
    operands = (traced(place, place.value("positive")) for _ in range(spelling.count(SLOT)))
    return Expr(spelling, tuple(operands), kind, RETURNED)


@form("expression.chain", "bool")
def _chain(place: Place, kind: str, weight: int) -> Expr:
    compared = place.pick("small", "int", "number", "str")
    count = place.dice.pick((3, 3, 4))
    operands = [place.value(compared) for _ in range(count)]
    if place.dice.chance(0.5):
        operands = [traced(place, each) for each in operands]
    symbols = (place.pick("<", "<=", "==", "!=", ">", ">=") for _ in range(count - 1))
    return Expr(SLOT + "".join(f" {each} $" for each in symbols), tuple(operands), kind)


@form("expression.precedence", "int")
def _precedence(place: Place, kind: str, weight: int) -> Expr:
    """Operators side by side, with no parentheses."""
    text = place.pick("", "", "-", "~", "- -") + place.pick("$tame", "$tame", "$positive ** 2")
    for _ in range(place.dice.between(2, 3)):
        text += f" {place.pick('+', '-', '*', '//', '%', '&', '|', '^')} $positive"
    return place.expr(text + place.pick("", " << $small", " >> $small"), kind=kind, weight=RETURNED)


@form("expression.call")
def _call(place: Place, kind: str, weight: int) -> Expr | None:
    if not place.may_call(0):
        return None
    return replace(call(place, place.value(draw_function(place, kind))), weight=RETURNED)


@form("expression.lambda-call")
def _lambda_call(place: Place, kind: str, weight: int) -> Expr | None:
    function = simple_function(place, [kind, place.plain_kind()], kind, max(place.level - 1, 0))
    made = new_lambda(place, function)
    return made and replace(call(place, made), weight=RETURNED)


@form("expression.postfix")
def _postfix(place: Place, kind: str, weight: int) -> Expr:
    """Wraps a value in displays, and takes it out again with a chain of subscripts and calls."""
    wrappers = [
        ("[$]", "[0]"),
        ("(0, $)", "[-1]"),
        ('{"k": $}', '["k"]'),
        ("[$]", "[:].pop()"),
        ('{"k": $}', '.get("k")'),
        ("[$, 1]", "[:1][0]"),
        ("[$]", ".copy()[0]"),
    ]
    display, chain = SLOT, ""
    for _ in range(place.dice.between(1, 3)):
        opening, closing = place.dice.pick(wrappers)
        display, chain = opening.replace(SLOT, display), closing + chain
    inner = place.value(kind, weight)
    held = place.carry(Expr(display, (inner,)))
    return Expr(SLOT + chain, (held,), kind, inner.weight)


def loop_source(place: Place) -> tuple[str, Expr, list[Variable]]:
    """A loop's target, what it runs over, and the variables that it binds."""
    sources: list[tuple[str, str, tuple[str, ...]]] = [
        *[("{}", "$iterable", ("int",))] * 5,
        ("{}", "$word", ("str",)),
        ("{}", "$full_strs", ("str",)),
        ("{}", "$full_table", ("str",)),
        ("{}", "$full_grid", ("ints",)),
        ("{}", "[$any, $any]", ("any",)),
        ("{}, {}", "enumerate($iterable)", ("int", "int")),
        ("{}, {}", "enumerate($full_strs, 1)", ("int", "str")),
        ("{}, {}", "zip($iterable, $word)", ("int", "str")),
        ("{}, {}", "$full_table.items()", ("str", "int")),
        ("{}, {}", "sorted($full_table.items())", ("str", "int")),
        ("({}, {})", "[$pair, $pair]", ("int", "str")),
        ("{}, {}, {}", "zip($full_ints, $word, $iterable)", ("int", "str", "int")),
        ("{}, ({}, {})", "enumerate([$pair, $pair])", ("int", "int", "str")),
    ]
    target, spelling, kinds = place.dice.pick(sources if place.wants(TARGETS, 0.8) else sources[:1])
    names = (
        parameter_names(place, len(kinds)) if place.is_inline else [place.name("x") for _ in kinds]
    )
    return target.format(*names), place.expr(spelling), [*map(Variable, names, kinds)]


def _clauses(place: Place) -> tuple[str, list[Expr], Place]:
    """The `for` and `if` clauses of a comprehension, and the place of its element."""
    text, operands, inner = "", [], place.inline([], place.level)
    for _ in range(2 if place.runs == 1 and place.dice.chance(0.2) else 1):
        target, source, variables = loop_source(inner)
        inner = inner.inline(variables, inner.level).but(runs=inner.runs * 3)
        filters = place.dice.chance(0.4) + place.wants(SECOND_FILTER) * 2
        text += f" for {target} in $" + " if $" * filters
        operands += [source, *(inner.condition() for _ in range(filters))]
    return text, operands, inner.but(fuel=max(inner.fuel, 1))


@form("expression.comprehension", *_ITEM_OF)
def _comprehension(place: Place, kind: str, weight: int) -> Expr | None:
    if not place.may_loop:
        return None
    clauses, operands, inner = _clauses(place)
    return Expr(f"[${clauses}]", (inner.value(_ITEM_OF[kind]), *operands), kind, RETURNED)


@form("expression.dict-comprehension", "table", "index", "bag")
def _dict_comprehension(place: Place, kind: str, weight: int) -> Expr | None:
    if not place.may_loop:
        return None
    clauses, operands, inner = _clauses(place)
    kinds = {"table": ("str", "int"), "index": ("int", "str"), "bag": ("int",)}[kind]
    spelling = "{" + ": ".join(SLOT * len(kinds)) + clauses + "}"
    return Expr(spelling, (*map(inner.value, kinds), *operands), kind, RETURNED)


@form("expression.generator", "int", "str", "ints", "row")
def _generator(place: Place, kind: str, weight: int) -> Expr | None:
    """Its consumer takes every item, as pxx is known to compute them all."""
    if not place.may_loop:
        return None
    clauses, operands, inner = _clauses(place)
    consumer = {
        "int": "sum",
        "str": '"-".join',
        "ints": place.pick("list", "sorted"),
        "row": "tuple",
    }
    item = inner.value("str" if kind == "str" else "int")
    return Expr(f"{consumer[kind]}(${clauses})", (item, *operands), kind, RETURNED)
