"""Every way to make a value that can be called with a given signature."""

import re
from collections.abc import Callable
from dataclasses import replace

from nilpy_smith.core.place import HOOKS, Place, is_printable
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option, registrar
from nilpy_smith.core.tree import SLOT, Expr
from nilpy_smith.core.types import OPAQUE, RETURNED, Function, Type
from nilpy_smith.grammar.signatures import parameter_list, variables_of
from nilpy_smith.grammar.types import annotation, use

CALLEES: dict[str, Callable[[Place, Function], Expr | None]] = {}
callee = registrar(CALLEES, "callee", "callables.call")

ANY_RECEIVER_NAME = option("name.receiver", "callables.call callee.method")
CALL_BY_KEYWORD = option(
    "binding.object-by-keyword", "callables.call callee.object binding.keyword-only", rare=True
)
ANY_LAMBDA_BODY = option(
    "syntax.any-lambda-body", "callables.call callee.lambda float.add", rare=True
)
FULL_LAMBDA = option(
    "binding.full-lambda", "callables.call callee.lambda binding.star-parameter", rare=True
)


def receiver_name(place: Place) -> str:
    return place.name("s") if place.wants(ANY_RECEIVER_NAME) else "self"


def _result(body: Place, function: Function) -> Expr:
    shown = [each for each in variables_of(function) if is_printable(each.kind)]
    if function.result == "mixed" and shown:
        return body.expr(f"[{', '.join(SLOT * len(shown))}]", *shown)
    return body.value(function.result, RETURNED)


def _use_parameters(body: Place, function: Function) -> None:
    variables = variables_of(function)
    shown = [each for each in variables if is_printable(each.kind)]
    if shown and body.observes and function.result != "mixed" and body.dice.chance(0.6):
        body.see(f"[{', '.join(SLOT * len(shown))}]" if shown[1:] else SLOT, *shown)
    for each in variables:
        if each not in shown and body.has_room:
            use(body, each)


def define(
    place: Place,
    name: str,
    function: Function,
    receiver: Variable | None = None,
    first: Callable[[Place], None] | None = None,
) -> None:
    """A def with any body. `first` may begin it."""
    words, defaults = parameter_list(place, function, receiver.name if receiver else "")
    header = f"def {name}({words}){annotation(place, function.result, ' -> ')}:"
    parameters = [*filter(None, [receiver]), *variables_of(function)]
    # A class body's names are not in scope in its methods.
    outside = place.but(variables=[*place.program.globals]) if place.is_early else place
    with outside.define(
        header, *defaults, parameters=parameters, level=function.level, result=function.result
    ) as body:
        if first:
            first(body)
        _use_parameters(body, function)
        body.fill(0, 2 if body.dice.chance(0.7) else 0)
        may_fall_off = function.result in ("none", "any") and body.dice.chance(0.5)
        if function.result == "none" or (may_fall_off and len(body.statements) > 1):
            if not may_fall_off:
                body.say(body.pick("return", "return None"))
        else:
            body.say("return $", _result(body, function))


def _named_def(place: Place, function: Function) -> Expr:
    define(place, name := place.name("f"), function)
    place.program.defs.add(name)
    return Expr(name, kind=function, is_constant=place.is_early)


def top_def(place: Place, function: Function) -> Expr:
    return _named_def(place.top(), function)


@callee("callee.later")
def _later(place: Place, function: Function) -> Expr | None:
    """It is defined below the function that uses it."""
    if place.is_early:
        return None
    late = place.top().but(statements=place.program.late_definitions)
    return replace(_named_def(late, function), is_constant=False)


def nested_def(place: Place, function: Function) -> Expr:
    return _named_def(place.here_or_top(), function)


def _has_float_or_dict(value: Expr) -> bool:
    """pxx often refuses a lambda with such a literal."""
    return bool(re.search(r"\b\d+[.eE]|\.\d|\{", value.spelling)) or any(
        map(_has_float_or_dict, value.operands)
    )


def new_lambda(place: Place, function: Function, receiver: Variable | None = None) -> Expr | None:
    is_plain = function.is_positional and not function.star and len(function.parameters) <= 3
    if not is_plain and not place.wants(FULL_LAMBDA):
        return None
    words, defaults = parameter_list(
        place, function, receiver.name if receiver else "", is_lambda=True
    )
    outside = place.but(variables=[*place.program.globals]) if place.is_early else place
    body = outside.inline([*filter(None, [receiver]), *variables_of(function)], function.level)
    result = _result(body.but(fuel=max(place.fuel, 1), runs=1), function)
    if _has_float_or_dict(result) and not place.wants(ANY_LAMBDA_BODY):
        return None
    return Expr(f"lambda {words}: $" if words else "lambda: $", (*defaults, result), function)


callee("callee.def")(top_def)
callee("callee.nested")(nested_def)
callee("callee.lambda")(new_lambda)


@callee("callee.closure")
def _closure(place: Place, function: Function) -> Expr:
    """What a factory returns, with variables of the factory that it reads and changes."""
    factory, top, kind = place.name("f"), place.top(), place.plain_kind()
    captured = Variable(place.name("p"), kind)
    header = f"def {factory}({captured}{annotation(top, kind)}):"
    with top.define(header, parameters=[captured]) as body:
        state = body.let(body.value(kind)) if body.dice.chance(0.5) else body.variables[-1]

        def change(inner: Place) -> None:
            if state in inner.variables:
                inner.see(state)
                inner.assigns(state)
                inner.say(f"{state} = ${kind}")

        made = new_lambda(body, function) if body.dice.chance(0.3) else None
        if not made:
            define(body, name := place.name("f"), function, first=change)
            made = Expr(name)
        body.say("return $", made)
    return place.expr(f"{factory}(${kind})", kind=function)


def _member(place: Place, function: Function, name: str, decorator: str = "") -> str:
    """A class with this one method."""
    top, owner = place.top(), place.name("C")
    with top.block(f"class {owner}:") as body:
        if decorator:
            body.say(decorator)
        receiver = Variable(receiver_name(place), OPAQUE, is_fixed=True)
        define(body, name, function, None if decorator else receiver)
    return owner


@callee("callee.method")
def _bound_method(place: Place, function: Function) -> Expr:
    owner = _member(place, function, name := place.name("m"))
    return Expr(f"$.{name}", (place.carry(Expr(f"{owner}()")),), function)


@callee("callee.static")
def _static_method(place: Place, function: Function) -> Expr:
    owner = _member(place, function, name := place.name("m"), "@staticmethod")
    return Expr(f"{owner}{place.pick('', '()')}.{name}", kind=function)


@callee("callee.object")
def _callable_object(place: Place, function: Function) -> Expr | None:
    if not function.is_positional and not place.wants(CALL_BY_KEYWORD):
        return None
    return Expr(f"{_member(place, function, '__call__')}()", kind=function)


_BUILTINS: dict[tuple[Type, Type], tuple[str, ...]] = {
    ("int", "int"): ("int",),
    ("int", "str"): ("str", "repr", "hex"),
    ("int", "float"): ("float",),
    ("int", "bool"): ("bool",),
    ("float", "int"): ("int",),
    ("float", "str"): ("str",),
    ("str", "int"): ("len",),
    ("str", "str"): ("str", "repr"),
    ("str", "strs"): ("list", "sorted"),
    ("ints", "int"): ("len", "sum"),
    ("ints", "ints"): ("list", "sorted"),
    ("ints", "row"): ("tuple",),
    ("ints", "bool"): ("bool", "any", "all"),
}


def builtin_callee(place: Place, taken: Type = "") -> tuple[str, Type, Type]:
    """A builtin of one argument, with what it takes and gives."""
    pair = place.dice.pick([each for each in _BUILTINS if taken in ("", each[0])])
    return place.dice.pick(_BUILTINS[pair]), *pair


def new_callee(place: Place, function: Function) -> Expr:
    made = CALLEES[place.choose("callee", "callee.def")](place, function)
    return made or top_def(place, function)


HOOKS["Function"] = new_callee
