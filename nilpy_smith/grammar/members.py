"""The parts of a class that have names of their own."""

from dataclasses import replace

from nilpy_smith.core.place import Place, is_printable
from nilpy_smith.core.program import Variable
from nilpy_smith.core.registry import option
from nilpy_smith.core.types import (
    ITERATOR,
    OPAQUE,
    RETURNED,
    Access,
    Class,
    Function,
    Parameter,
    Type,
)
from nilpy_smith.grammar.callees import define, new_lambda, top_def
from nilpy_smith.grammar.classes import call_inherited, member_name, part, receiver
from nilpy_smith.grammar.iterables import generator
from nilpy_smith.grammar.signatures import draw_function, simple_function
from nilpy_smith.grammar.types import annotation, draw_type, use

FROM_BODY = option("class.attribute-from-body", "classes.object part.attribute", rare=True)


def _set_attribute(body: Place, name: str, kind: Type) -> None:
    """Later attributes and defaults may read it."""
    earlier = body.reach(kind, 2) if body.wants(FROM_BODY) else None
    body.say(f"{name} = $", earlier or body.literal(str(kind)))
    body.variables[:] = body.seeing([Variable(name, kind)])


@part("part.attribute")
def _attribute(body: Place, owner: Class) -> None:
    name, kind = member_name(body, owner, "a"), body.plain_kind()
    _set_attribute(body, name, kind)
    owner.attributes[name] = kind
    owner.accesses.append(Access(f"$.{name}", kind, is_writable=True))


def _touch_self(body: Place, me: Variable) -> None:
    """Reads or changes the object, so that it matters which one the method was called on."""
    ways = [each for each in body.usable(me.kind) if each.is_writable]
    if ways and body.dice.chance(0.5):
        way = body.dice.pick(ways)
        if way.kind in ("int", "float", "str") and body.dice.chance(0.5):
            body.say("$ += $", body.follow(me.expr, way), body.literal(str(way.kind)))
        else:
            body.say("$ = $", body.follow(me.expr, way), body.value(way.kind))
    elif body.has_room and body.dice.chance(0.6):
        use(body, me)


def method(body: Place, owner: Class, name: str, function: Function) -> None:
    me = receiver(body, owner)
    define(body, name, function, me, lambda inner: _touch_self(inner, me))
    owner.methods[name] = function
    owner.taken.add(name)


def _with_receiver(function: Function, me: Variable) -> Function:
    return replace(function, parameters=(Parameter(me.name, me.kind), *function.parameters))


@part("part.method")
def _method(body: Place, owner: Class) -> None:
    name, function = member_name(body, owner, "m"), draw_function(body)
    method(body, owner, name, function)
    owner.accesses.append(Access(f"$.{name}", function))


@part("part.fluent")
def _fluent(body: Place, owner: Class) -> None:
    """Returns its receiver, or another object of its class."""
    name, function = member_name(body, owner, "m"), draw_function(body, owner)
    method(body, owner, name, function)
    owner.accesses.append(Access(f"$.{name}", function))


@part("part.static")
def _static(body: Place, owner: Class) -> None:
    name, function = member_name(body, owner, "m"), draw_function(body)
    body.say("@staticmethod")
    define(body, name, function)
    owner.accesses.append(Access(f"$.{name}", function))


@part("part.generator", rare=True)
def _generator(body: Place, owner: Class) -> None:
    name, me = member_name(body, owner, "g"), receiver(body, owner)
    generator(body.but(variables=[*body.program.globals]), name, me.name, "int", me)
    owner.accesses.append(Access(f"$.{name}()", ITERATOR))


def _getter(body: Place, owner: Class, name: str, kind: Type) -> None:
    body.say("@property")
    define(body, name, Function((), kind), receiver(body, owner))


@part("part.property")
def _property(body: Place, owner: Class) -> None:
    name, kind = member_name(body, owner, "q"), draw_type(body, 0.2)
    _getter(body, owner, name, kind)
    owner.properties[name] = kind
    owner.accesses.append(Access(f"$.{name}", kind, 0))


@part("part.setter")
def _setter(body: Place, owner: Class) -> None:
    backing = [each for each in owner.fields.items() if is_printable(each[1])]
    if not backing:
        return _property(body, owner)
    name, (member, kind) = member_name(body, owner, "q"), body.dice.pick(backing)
    given, outside = Variable(body.name("p"), kind), body.but(variables=[*body.program.globals])
    body.say("@property")
    with outside.define(f"def {name}(self){annotation(body, kind, ' -> ')}:", level=0) as getter:
        getter.mark()
        getter.say(f"return self.{member}")
    body.say(f"@{name}.setter")
    header = f"def {name}(self, {given}{annotation(body, kind)}):"
    with outside.define(header, parameters=[given], level=0) as setter:
        setter.see(given)
        setter.say(f"self.{member} = $", setter.value(kind))
    owner.accesses.append(Access(f"$.{name}", kind, 0, is_writable=True))
    return None


@part("part.override", needs="class.subclass")
def _override(body: Place, owner: Class) -> None:
    base = owner.base
    names = [*base.methods, *base.methods, *base.attributes, *base.properties] if base else []
    names = [each for each in names if each not in owner.overridden]
    if not base or not names:
        return _method(body, owner)
    name = body.dice.pick(names)
    owner.overridden.add(name)
    if name in base.attributes:
        return _set_attribute(body, name, base.attributes[name])
    if name in base.properties:
        return _getter(body, owner, name, base.properties[name])
    function, me = base.methods[name], receiver(body, owner)

    def extend(inner: Place) -> None:
        inner.mark()
        if inner.dice.chance(0.4):
            return
        inherited = call_inherited(inner, owner, me.name, name, function)
        use(inner, inner.let(replace(inherited, weight=RETURNED)))

    return define(body, name, function, me, extend)


@part("part.alias", rare=True)
def _alias(body: Place, owner: Class) -> None:
    name, alias = member_name(body, owner, "m"), member_name(body, owner, "m")
    method(body, owner, name, function := draw_function(body))
    body.say(f"{alias} = {name}")
    owner.accesses.append(Access(f"$.{alias}", function))


@part("part.lambda", rare=True)
def _lambda(body: Place, owner: Class) -> None:
    name = member_name(body, owner, "m")
    function = simple_function(body, [body.plain_kind()], "mixed", 0)
    made = new_lambda(body, function, receiver(body, owner))
    assert made
    body.say(f"{name} = $", made)
    owner.accesses.append(Access(f"$.{name}", function))


@part("part.function", rare=True)
def _function(body: Place, owner: Class) -> None:
    """A def from outside becomes a method."""
    name, function = member_name(body, owner, "m"), draw_function(body)
    me = Variable(body.name("p"), OPAQUE)
    outer = top_def(body, _with_receiver(function, me))
    body.say(f"{name} = $", outer)
    owner.accesses.append(Access(f"$.{name}", function))


@part("part.nested-class", rare=True)
def _nested_class(body: Place, owner: Class) -> None:
    inner, kind = Class(body.name("C")), body.plain_kind()
    attribute, name = member_name(body, inner, "a"), member_name(body, inner, "m")
    with body.block(f"class {inner.name}:", variables=[*body.program.globals]) as nested:
        nested.say(f"{attribute} = $", nested.literal(kind))
        define(nested, name, function := draw_function(nested), Variable("self", OPAQUE))
    owner.accesses.append(Access(f"$.{inner.name}.{attribute}", kind))
    owner.accesses.append(Access(f"$.{inner.name}().{name}", function))


@part("part.reflection")
def _reflection(body: Place, owner: Class) -> None:
    """No member, but the builtins that ask an object about itself."""
    other = body.dice.pick([owner, *body.program.classes]).name
    questions = [
        f"isinstance($, {other})",
        f"isinstance($, (int, {other}))",
        f"type($).__name__ == {other}.__name__",
        f"$.__class__.__name__ == {other}.__name__",
        f"type($) is {other}",
        'hasattr($, "absent")',
        *(f'hasattr($, "{name}")' for name in [*owner.fields, *owner.attributes]),
    ]
    owner.accesses += [Access(each, "bool") for each in body.dice.shuffled(questions)[:3]]
    owner.accesses.append(Access(f"$ {body.pick('is', 'is not')} $", "bool", others=(owner,)))
    named = {**owner.fields, **owner.attributes, **owner.methods}
    owner.accesses += [
        Access(f'getattr($, "{name}"{body.pick("", ", None")})', kind)
        for name, kind in named.items()
        if not name.startswith("__")
    ]
