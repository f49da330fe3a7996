"""Format specs, drawn field by field, in f-strings, `format`, `str.format` and `%`."""

from nilpy_smith.core.place import Place, is_printable
from nilpy_smith.core.tree import Expr
from nilpy_smith.core.types import RETURNED
from nilpy_smith.grammar.expressions import form

_TYPES = {"int": "ddxXobf", "bool": "df", "float": "ffeEgG%", "str": "s"}


def _sometimes(place: Place, *choices: str) -> str:
    return place.pick(*choices) if place.dice.chance(0.3) else ""


def _spec(place: Place, kind: str) -> str:
    letter = place.pick(*_TYPES[kind], "", "")
    aligned = _sometimes(place, "<", ">", "^", "*<", "->", "_^")
    width = place.pick("", "3", "7", "10")
    precision = _sometimes(place, ".0", ".1", ".2", ".5") if letter else _sometimes(place, ".3")
    if kind == "str":
        return aligned + width + precision + letter
    is_whole = kind != "float" and letter != "f"
    sign = _sometimes(place, "+", " ", "-")
    radix = _sometimes(place, "#") if letter and letter in "xXob" else ""
    zeros = _sometimes(place, "0") if width and not aligned else ""
    grouping = _sometimes(place, ",", "_") if letter in ("", "d", "f") else ""
    return (
        aligned + sign + radix + zeros + width + grouping + ("" if is_whole else precision) + letter
    )


def _text(spelling: str, *operands: Expr) -> Expr:
    return Expr(spelling, operands, "str", RETURNED + 2)


@form("format.spec", "str")
def _format(place: Place, kind: str, weight: int) -> Expr:
    shown = place.pick(*_TYPES)
    spec = _spec(place, shown)
    spelling = place.pick(
        f'format($, "{spec}")',
        f'"[{{:{spec}}}]".format($)',
        f'"[{{0:{spec}}}]".format($)',
        f'"[{{k:{spec}}}]".format(k=$)',
    )
    return _text(spelling, place.value(shown))


@form("format.percent", "str")
def _percent(place: Place, kind: str, weight: int) -> Expr:
    kinds = [place.pick("int", "float", "any") for _ in range(place.dice.between(1, 2))]
    letters = {"int": "ddixXos", "float": "ffeEgGds", "any": "sr"}
    fields = (
        f"%{_sometimes(place, '-', '+', '0', ' ', '#')}{place.pick('', '4', '8')}"
        f"{_sometimes(place, '.0', '.2', '.4')}{place.pick(*letters[each])}"
        for each in kinds
    )
    values = "($, $)" if kinds[1:] else "($,)" if kinds == ["any"] else "$"
    return _text(f'"{"|".join(fields)}|" % {values}', *map(place.value, kinds))


_FIELDS = {
    "int": ("{} + 1", "-{}", "{0} if {0} else 'n'", "{} != 1", "abs({})"),
    "str": ("{}.upper()", "{}[:2]", "len({})", "{} + 'x'"),
    "ints": ("{}[1:]", "len({})", "sum({})"),
    "table": ("{}.get('a')", "len({})"),
}


def _field(place: Place, name: str, kind: str) -> str:
    if kind in _TYPES and place.dice.chance(0.5):
        return f"{{{name}:{_spec(place, kind)}}}"
    if kind in _FIELDS and place.dice.chance(0.5):
        return "{" + place.pick(*_FIELDS[kind]).format(name) + "}"
    return "{" + name + place.pick("", "", "", "!r", "!s", "=") + "}"


@form("format.f-string", "str")
def _f_string(place: Place, kind: str, weight: int) -> Expr:
    """Its fields are on names, as before Python 3.12 one cannot hold the string's own quotes."""
    known = {
        each.name: str(each.kind)
        for each in place.variables[-3:]
        if is_printable(each.kind) and each.kind != "bag" and each.weight <= RETURNED
    }
    if not (place.is_inline or place.is_early):
        shown = place.pick(*_TYPES, "any", "ints")
        known[place.hold(place.value(shown))] = shown
    fields = [_field(place, *each) for each in [*known.items()][-2:]]
    between = place.pick(" ", "", "{{", "}}-", "\\t", '" f"', '" "-" f"')
    return _text(f'f"<{between.join(fields)}>"')
