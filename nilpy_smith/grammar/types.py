"""Draws types, writes their annotations, and puts a value of any type to use."""

from collections.abc import Callable

from nilpy_smith.core.place import HOOKS, Operand, Place, is_printable
from nilpy_smith.core.registry import option, registrar
from nilpy_smith.core.tree import SLOT, Expr
from nilpy_smith.core.types import ITERATOR, Class, Function, Holder, Type
from nilpy_smith.tables.kinds import KINDS, SCALARS

TYPES: dict[str, Callable[[Place], Type]] = {}
rich_type = registrar(TYPES, "type", "assignment.new")

_SHOWN_BY = "assignment.new callables.call"
PLAIN = option("annotation.plain", _SHOWN_BY)
GENERIC = option("annotation.generic", f"{_SHOWN_BY} type.list")
TYPING = option("annotation.typing", f"{_SHOWN_BY} type.list", module="typing")
QUOTED = option("annotation.quoted", f"{_SHOWN_BY} type.object")

_GENERICS = {
    "ints": "list[int]",
    "strs": "list[str]",
    "floats": "list[float]",
    "grid": "list[list[int]]",
    "row": "tuple[int, ...]",
    "pair": "tuple[int, str]",
    "table": "dict[str, int]",
    "index": "dict[int, str]",
    "bag": "set[int]",
}
_RICH_SHARE = 0.35


def draw_type(place: Place, rich_share: float = _RICH_SHARE) -> Type:
    """One of the swarm's rich types, or a plain one."""
    names, dice = place.program.drawn("type"), place.dice
    if not names or not place.has_room or place.fuel <= 0:
        return place.plain_kind()
    if not place.wants(name := dice.pick(names), rich_share):
        return place.plain_kind()
    if place.program.types and dice.chance(0.4):
        return dice.pick(place.program.types)
    place.program.types.append(kind := TYPES[name](place.but(fuel=place.fuel - 1)))
    return kind


rich_type("type.any")(lambda place: place.pick("any", "any", "scalar", "sequence"))
rich_type("type.number")(lambda place: "number")
rich_type("type.iterator")(lambda place: ITERATOR)
rich_type("type.list")(lambda place: Holder("list", draw_type(place, 0.8)))
rich_type("type.tuple")(lambda place: Holder("tuple", draw_type(place, 0.8)))
rich_type("type.dict")(lambda place: Holder("dict", draw_type(place, 0.8)))
rich_type("type.optional")(lambda place: Holder("optional", draw_type(place, 0.5)))


def _new_holder(place: Place, kind: Holder) -> Expr:
    if kind.form == "optional":
        held = place.value(kind.item) if place.dice.chance(0.6) else Expr("None")
        return Expr(SLOT, (held,), kind)
    spelling = {"list": "[$, $]", "tuple": "($, $)", "dict": '{"a": $, "b": $}'}[kind.form]
    return Expr(spelling, (place.value(kind.item), place.value(kind.item)), kind)


HOOKS["Holder"] = _new_holder


def _plain(kind: Type) -> str:
    if isinstance(kind, Holder):
        return "" if kind.form == "optional" else kind.form
    if isinstance(kind, str):
        return "None" if kind == "none" else KINDS[kind].annotation if kind in KINDS else ""
    return kind.name if isinstance(kind, Class) else ""


def _generic(kind: Type) -> str:
    if isinstance(kind, Holder) and (item := _generic(kind.item)) not in ("", "None"):
        forms = {"list": "list[{}]", "tuple": "tuple[{0}, {0}]", "dict": "dict[str, {}]"}
        return forms.get(kind.form, "{} | None").format(item)
    return _GENERICS.get(kind, _plain(kind)) if isinstance(kind, str) else _plain(kind)


def _from_typing(kind: Type) -> str:
    if isinstance(kind, Function):
        taken = ", ".join(_from_typing(each.kind) for each in kind.parameters)
        is_simple = not (kind.star or kind.double_star) and not any(
            each.has_default or each.is_keyword_only for each in kind.parameters
        )
        return f"Callable[[{taken}], {_from_typing(kind.result)}]" if is_simple else "Callable"
    if isinstance(kind, Holder):
        forms = {"list": "List[{}]", "tuple": "Tuple[{0}, {0}]", "dict": "Dict[str, {}]"}
        return forms.get(kind.form, "Optional[{}]").format(_from_typing(kind.item))
    if kind == "number":
        return "Union[int, float]"
    text = _generic(kind)
    return text[0].upper() + text[1:] if "[" in text else text or "Any"


def annotation(place: Place, kind: Type, before: str = ": ") -> str:
    """Exact, as pxx converts a value to its annotation. Empty for none."""
    text = ""
    if place.program.dialect.is_first and kind in SCALARS:
        text = str(kind)
    elif place.wants(TYPING, 0.6):
        text = _from_typing(kind)
    elif place.wants(GENERIC, 0.6):
        text = _generic(kind)
    elif place.wants(PLAIN, 0.6) or place.wants(QUOTED, 0.6):
        text = _plain(kind)
    unfinished = any(name in text for name in place.program.open_classes)
    if text and (unfinished or (isinstance(kind, Class) and place.wants(QUOTED))):
        text = f'"{text}"'
    return text and before + text


def show_fields(place: Place, value: Expr) -> None:
    """All that an object holds, in order."""
    assert isinstance(value.kind, Class)
    names = [name for name, kind in value.kind.fields.items() if is_printable(kind)]
    if names:
        place.see(f"[{', '.join(f'$.{name}' for name in names)}]", *[value] * len(names))


def use(place: Place, operand: Operand) -> None:
    """Calls, indexes, loops over or reads it, until there is something to observe."""
    value = place.expr(SLOT, operand)
    kind, dice = value.kind, place.dice
    if is_printable(kind):
        if kind != "none" or dice.chance(0.5):
            place.see(value)
        else:
            place.say(SLOT, value)
            place.mark()
    elif isinstance(kind, Holder) and kind.form == "optional":
        held = place.hold(value) if value.operands else value.spelling
        with place.block(f"if {held} is not None:") as branch:
            use(branch, Expr(held, kind=kind.item))
        place.see(f"{held} is None")
    elif isinstance(kind, Holder) and place.may_loop and dice.chance(0.3):
        item = place.name("x")
        items = {"dict": "list($.values())", "list": "$", "tuple": "$"}[kind.form]
        with place.block(
            f"for {item} in {items}:", value, runs=place.runs * 2, is_repeated=True
        ) as body:
            use(body, body.bind(item, kind.item))
    elif ways := place.usable(kind):
        # pxx refuses most that follows the call of a variable.
        if value.operands and dice.chance(0.9 if value.spelling.startswith("$(") else 0.3):
            value = place.let(value).expr
        # The later accesses are the class's own, and the rarer.
        way = dice.pick(ways + ways[len(ways) // 2 :])
        deeper = place.but(fuel=place.fuel - 1)
        if way.kind is not kind or place.fuel > 0:
            use(deeper, place.follow(value, way))
        if isinstance(kind, Class) and way.level >= 0 and not value.operands:
            show_fields(place, value)
    elif value.operands:
        place.let(value)
