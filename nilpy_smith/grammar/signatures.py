"""Draws signatures, and the calls that fit them."""

from collections.abc import Sequence
from dataclasses import replace

from nilpy_smith.core.place import HOOKS, Place, is_printable
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import declare, option
from nilpy_smith.core.tree import SLOT, Expr
from nilpy_smith.core.types import CALL, Function, Parameter, Type
from nilpy_smith.grammar.types import annotation, draw_type, rich_type


def _binding(name: str, needs: str = "", *, rare: bool = False) -> str:
    return declare(f"binding.{name}", "binding", needs=f"callables.call {needs}", rare=rare)


DEFAULT = _binding("default")
COMPUTED_DEFAULT = _binding("computed-default", DEFAULT)
KEYWORD = _binding("keyword")
KEYWORD_ONLY = _binding("keyword-only")
POSITIONAL_ONLY = _binding("positional-only", "callee.method", rare=True)
STAR = _binding("star-parameter")
DOUBLE_STAR = _binding("double-star-parameter")
SPREAD = _binding("star-argument")
DOUBLE_SPREAD = _binding("double-star-argument", KEYWORD)
SPREAD_ANYWHERE = _binding("spread-anywhere", f"{SPREAD} callee.method", rare=True)
DICT_DEFAULT = _binding("method-dict-default", f"{DEFAULT} callee.method type.any", rare=True)
MANY = _binding("many")
SHADOW = option("name.shadow", "assignment.new callables.call")


def parameter_names(place: Place, count: int) -> list[str]:
    """Fresh ones, or those of variables that they will hide."""
    outer = [each.name for each in place.variables if is_printable(each.kind)]
    hidden = [place.dice.pick(outer)] if count and outer and place.wants(SHADOW) else []
    return place.dice.shuffled([*hidden, *(place.name("p") for _ in range(count - len(hidden)))])


def draw_level(place: Place) -> int:
    """One that can be called from here, if any can."""
    return place.dice.pick([each for each in (0, 1, 2) if place.may_call(each)] or [0])


def draw_result(place: Place) -> Type:
    """A `mixed` result is the list of the arguments, which shows how they were bound."""
    if place.program.dialect.is_first:
        return place.plain_kind()
    return place.pick("mixed", "mixed", "none") if place.dice.chance(0.35) else draw_type(place)


def simple_function(place: Place, kinds: Sequence[Type], result: Type, level: int) -> Function:
    names = parameter_names(place, len(kinds))
    return Function(tuple(map(Parameter, names, kinds)), result, level)


def draw_function(place: Place, result: Type = "") -> Function:
    dice, level = place.dice, draw_level(place)
    count = dice.pick((0, 1, 1, 2, 2, 3))
    if place.program.drawn("binding"):
        count = dice.between(4, 7) if place.wants(MANY, 0.3) else dice.between(1, 3)
    inner = place.but(level=level)
    kinds = [draw_type(inner, 0.25) for _ in range(count)]
    if place.program.dialect.is_first:
        # v1 refuses most bools as arguments.
        kinds = ["int" if each == "bool" else each for each in kinds]
    parameters = [*simple_function(place, kinds, "", level).parameters]
    if count and place.wants(DEFAULT, 0.7):
        for at in reversed(range(dice.between(0, count - 1), count)):
            if not is_printable(kinds[at]):
                break
            parameters[at] = replace(parameters[at], has_default=True)
    # Through a variable, pxx takes keywords only after a few arguments.
    may_name = count <= 4
    if count and may_name and place.wants(KEYWORD_ONLY):
        parameters[-1] = replace(parameters[-1], is_keyword_only=True)
    star = place.name("p") if count < 6 and place.wants(STAR) else ""
    double_star = place.name("p") if count < 3 and place.wants(DOUBLE_STAR) else ""
    takes_keywords = may_name and place.wants(KEYWORD, 0.8)
    result = result or draw_result(place)
    return Function(tuple(parameters), result, level, star, double_star, takes_keywords)


def variables_of(function: Function) -> list[Variable]:
    rest = {function.star: "row", function.double_star: "table"}
    return [
        *(Variable(each.name, each.kind) for each in function.parameters),
        *(Variable(name, kind) for name, kind in rest.items() if name),
    ]


def parameter_list(
    place: Place, function: Function, receiver: str = "", *, is_lambda: bool = False
) -> tuple[str, list[Expr]]:
    """What stands in a def's parentheses, and the default values for its slots."""
    words, defaults = [receiver] if receiver else [], []
    if receiver and place.wants(POSITIONAL_ONLY):
        words.append("/")
    star = [f"*{function.star}"] if function.star else []
    for each in function.parameters:
        if each.is_keyword_only:
            words += star or ["*"]
            star = []
        words.append(each.name + ("" if is_lambda else annotation(place, each.kind)))
        if each.has_default:
            words[-1] += "=$"
            default = _default(place, each.kind)
            is_long_dict = default.spelling[0] == "{" and "," in default.spelling
            is_avoided = receiver and is_long_dict and not place.wants(DICT_DEFAULT)
            defaults.append(Expr("{}") if is_avoided else default)
    double_star = [f"**{function.double_star}"] if function.double_star else []
    return ", ".join([*words, *star, *double_star]), defaults


def _default(place: Place, kind: Type) -> Expr:
    if not place.wants(COMPUTED_DEFAULT, 0.7):
        return place.literal(str(kind))
    # At module level, a default that failed would take other programs of its pack with it.
    return place.but(fuel=0, level=0).value(kind) if place.is_early else place.value(kind)


def call(place: Place, callee: Expr, *first: Expr) -> Expr:
    """A call with arguments in any form that binds. `first` are given before them."""
    function, dice = callee.kind, place.dice
    assert isinstance(function, Function)
    is_def = callee.spelling in place.program.defs
    positional = [each for each in function.parameters if not each.is_keyword_only]
    count = len(positional)
    if function.takes_keywords and dice.chance(0.8):
        is_all_named = is_def and DOUBLE_SPREAD in place.program.features and dice.chance(0.6)
        count = 0 if is_all_named else dice.between(0, max(count - 1, 0))
    while count and positional[count - 1].has_default and dice.chance(0.5):
        count -= 1
    named = [
        each
        for each in dice.shuffled(function.parameters)
        if each not in positional[:count]
        if not each.has_default
        or ((each.is_keyword_only or function.takes_keywords) and dice.chance(0.6))
    ]
    arguments = [(SLOT, place.value(each.kind)) for each in positional[:count]]
    if function.star and count == len(positional):
        arguments += [
            (SLOT, place.value("int"))
            for _ in range(dice.between(0, 3 if function.is_positional else 1))
        ]
    keywords = [(each.name, place.value(each.kind)) for each in named]
    if function.double_star:
        keywords += [
            (key, place.value("int")) for key in dice.shuffled("abz")[: dice.between(0, 2)]
        ]
    may_spread = is_def or place.wants(SPREAD_ANYWHERE)
    if may_spread and arguments and not (keywords and is_def) and place.wants(SPREAD):
        kept = 0 if is_def and not function.star else dice.between(0, len(arguments) - 1)
        items = [value for _, value in arguments[kept:]]
        slots = ", ".join(SLOT * len(items))
        spread = Expr(place.pick(f"[{slots}]", f"({slots},)"), tuple(items))
        arguments[kept:] = [("*$", place.carry(spread))]
    if may_spread and keywords and not (arguments and is_def) and place.wants(DOUBLE_SPREAD):
        entries = ", ".join(f'"{key}": $' for key, _ in keywords)
        mapping = Expr(f"{{{entries}}}", tuple(value for _, value in keywords))
        arguments.append(("**$", place.carry(mapping)))
    else:
        arguments += [(f"{key}=$", value) for key, value in keywords]
    arguments[:0] = [(SLOT, each) for each in first]
    spelling = f"$({', '.join(slot for slot, _ in arguments)})"
    return Expr(spelling, (callee, *(value for _, value in arguments)), function.result)


rich_type("type.function")(draw_function)
HOOKS[CALL] = call
