"""Special methods as parts of a class, each with the syntax that calls it."""

from collections.abc import Sequence
from functools import partial

from nilpy_smith.core.place import Place
from nilpy_smith.core.types import ITERATOR, Access, Class, Type
from nilpy_smith.grammar.callees import CALL_BY_KEYWORD
from nilpy_smith.grammar.classes import part
from nilpy_smith.grammar.members import method
from nilpy_smith.grammar.signatures import draw_function, draw_result, simple_function

OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
    "matmul": "@",
}
_ORDER = {"lt": ("<", ">"), "gt": (">", "<"), "le": ("<=", ">="), "ge": (">=", "<=")}

# What the method returns, and each use of it with what that gives.
_WITHOUT_OPERANDS: dict[str, tuple[str, dict[str, str]]] = {
    "neg": ("any", {"-$": "any"}),
    "pos": ("any", {"+$": "any"}),
    "invert": ("any", {"~$": "any"}),
    "abs": ("any", {"abs($)": "any"}),
    "int": ("int", {"int($)": "int"}),
    "float": ("float", {"float($)": "float"}),
    "round": ("int", {"round($)": "int"}),
    "index": ("small", {"[5, 6, 7, 8][$]": "int", '"abcd"[$]': "str", "list(range($))": "ints"}),
    "len": ("small", {"len($)": "int", "bool($)": "bool", "not $": "bool"}),
    "bool": (
        "bool",
        {
            "bool($)": "bool",
            "not $": "bool",
            "1 if $ else 2": "int",
            "any([$])": "bool",
            "bool($ and 3)": "bool",
        },
    ),
    "str": ("str", {"str($)": "str", '"%s" % ($,)': "str", '"{}".format($)': "str"}),
    "repr": (
        "str",
        {
            "repr($)": "str",
            "str([$])": "str",
            '"%r" % ($,)': "str",
            "str({1: $})": "str",
            "str(($,))": "str",
        },
    ),
}


def _special(
    body: Place,
    owner: Class,
    name: str,
    taken: Sequence[Type],
    result: Type,
    uses: Sequence[Access],
) -> None:
    """All have level 0, as one may stand in for another: `__len__` for `__bool__`, say."""
    if (name := f"__{name}__") not in owner.taken:
        method(body, owner, name, simple_function(body, taken, result, 0))
        owner.accesses += uses


def _without_operands(name: str, body: Place, owner: Class) -> None:
    result, uses = _WITHOUT_OPERANDS[name]
    result = body.plain_kind() if result == "any" else result
    ways = [
        Access(spelling, result if kind == "any" else kind, 0) for spelling, kind in uses.items()
    ]
    _special(body, owner, name, (), result, ways)


for _name in _WITHOUT_OPERANDS:
    part(f"dunder.{_name}")(partial(_without_operands, _name))


@part("dunder.operator")
def _operator(body: Place, owner: Class) -> None:
    name = body.pick(*OPERATORS)
    other = owner if body.dice.chance(0.4) else body.plain_kind()
    result = owner if body.dice.chance(0.3) else draw_result(body)
    use = Access(f"$ {OPERATORS[name]} $", result, 0, others=(other,))
    # Between two objects, a subclass's reflected method would be asked first.
    if f"__r{name}__" not in owner.taken:
        _special(body, owner, name, [other], result, [use])
        owner.taken.add(f"__r{name}__")


@part("dunder.reflected")
def _reflected(body: Place, owner: Class) -> None:
    name, other, result = (
        body.pick(*OPERATORS),
        body.pick("int", "float", "bool"),
        draw_result(body),
    )
    use = Access(f"$ {OPERATORS[name]} $", result, 0, others=(other,), subject_at=1)
    _special(body, owner, f"r{name}", [other], result, [use])


@part("dunder.divmod")
def _divmod(body: Place, owner: Class) -> None:
    _special(
        body, owner, "divmod", ["int"], "pair", [Access("divmod($, $)", "pair", 0, others=("int",))]
    )


@part("dunder.comparison")
def _comparison(body: Place, owner: Class) -> None:
    """It may return anything, and serves the mirrored comparison too."""
    name, result = body.pick(*_ORDER), body.pick("bool", "bool", body.plain_kind())
    uses = [
        Access(f"$ {symbol} $", result, 0, others=("int",), subject_at=at)
        for at, symbol in enumerate(_ORDER[name])
    ]
    if "__lt__" not in owner.taken:
        _special(body, owner, name, ["int"], result, uses)


@part("dunder.eq")
def _eq(body: Place, owner: Class) -> None:
    uses = [
        Access(spelling, "bool", 0, others=("int",), subject_at=at)
        for spelling in ("$ == $", "$ != $", "$ in [$]")
        for at in (0, 1)
    ]
    _special(body, owner, "eq", ["int"], "bool", body.dice.shuffled(uses)[:3])


@part("dunder.contains")
def _contains(body: Place, owner: Class) -> None:
    item = body.plain_kind()
    uses = [
        Access(each, "bool", 0, others=(item,), subject_at=1) for each in ("$ in $", "$ not in $")
    ]
    _special(body, owner, "contains", [item], body.pick("bool", "bool", "any"), uses)


@part("dunder.item")
def _item(body: Place, owner: Class) -> None:
    key, kind = body.pick("int", "str", "pair", "float"), body.plain_kind()
    if "__getitem__" not in owner.taken:
        is_writable = body.dice.chance(0.6)
        _special(
            body, owner, "getitem", [key], kind, [Access("$[$]", kind, 0, is_writable, (key,))]
        )
        if is_writable:
            _special(body, owner, "setitem", [key, kind], "none", ())


@part("dunder.iter")
def _iter(body: Place, owner: Class) -> None:
    consumers = {"list($)": "ints", "sum($)": "int", "sorted($)": "ints", "[*$]": "ints"}
    uses = [Access(spelling, kind, 1) for spelling, kind in consumers.items()]
    _special(body, owner, "iter", (), ITERATOR, [*uses, Access("iter($)", ITERATOR, 0)])


@part("dunder.format")
def _format(body: Place, owner: Class) -> None:
    uses = [Access(each, "str", 0) for each in ('format($, "x")', '"{:>3}".format($)')]
    _special(body, owner, "format", ["str"], "str", uses)


@part("dunder.getattr")
def _getattr(body: Place, owner: Class) -> None:
    kind = body.plain_kind()
    _special(body, owner, "getattr", ["str"], kind, [Access("$.missing", kind, 0)])


@part("dunder.call")
def _call(body: Place, owner: Class) -> None:
    if "__call__" not in owner.taken:
        function = draw_function(body)
        if not function.is_positional and not body.wants(CALL_BY_KEYWORD):
            function = simple_function(body, [body.plain_kind()], function.result, function.level)
        method(body, owner, "__call__", function)
        owner.accesses.append(Access("$", function))
