"""Steps that make objects and use them, and the protocols that take more than one method."""

from dataclasses import replace

from nilpy_smith.core.place import Place, scenario
from nilpy_smith.core.program import Variable
from nilpy_smith.core.tree import Expr
from nilpy_smith.core.types import RETURNED, Class, Holder
from nilpy_smith.grammar.classes import draw_class, new_class
from nilpy_smith.grammar.dunders import OPERATORS
from nilpy_smith.grammar.members import method
from nilpy_smith.grammar.signatures import call, draw_function
from nilpy_smith.grammar.types import show_fields, use


def _some_class(place: Place) -> Class:
    known = place.program.classes
    owner = place.dice.pick(known) if known and place.dice.chance(0.5) else draw_class(place)
    place.program.room = max(place.program.room, 0) + 4
    return owner


def _alias(place: Place, variable: Variable) -> Expr:
    """pxx takes no call at the start of an assignment's target."""
    carried = place.carry(variable)
    return place.let(carried).expr if "(" in carried.spelling else carried


@scenario("classes.object")
def _object(place: Place) -> None:
    made = place.let(place.value(_some_class(place)))
    assert isinstance(made.kind, Class)
    # The last accesses come from the class's parts, so those are tried first.
    for way in [*reversed(place.usable(made.kind))][: place.dice.between(2, 3)]:
        use(place, place.follow(place.carry(made) if place.dice.chance(0.3) else made.expr, way))
    show_fields(place, made.expr)


@scenario("classes.two-objects")
def _two_objects(place: Place) -> None:
    """What is stored in one object, or in its class, and what another then sees."""
    owner = _some_class(place)
    first, second = place.let(place.value(owner)), place.let(place.value(owner))
    ways = [each for each in place.usable(owner) if each.is_writable]
    for way in place.dice.shuffled(ways)[:2]:
        name = way.spelling.removeprefix("$.")
        if name in owner.attributes and place.dice.chance(0.6):
            place.say(f"{owner.name}.{name} = $", place.value(way.kind))
        else:
            place.say("$ = $", place.follow(_alias(place, first), way), place.value(way.kind))
        for each in (first, second):
            use(place, place.follow(each.expr, way))
    use(place, second)


@scenario("classes.collection")
def _collection(place: Place) -> None:
    """Objects of related classes, of which only their common base is known."""
    owner = _some_class(place)
    owner = owner.base or owner
    items = place.let(place.value(Holder(place.pick("list", "list", "dict", "tuple"), owner)))
    for _ in range(2):
        use(place, items)


@scenario("classes.duck-typing")
def _duck_typing(place: Place) -> None:
    """Unrelated classes with a method and a field of the same names, in different positions."""
    name, member, function = place.name("m"), place.name("x"), draw_function(place)
    owners = [Class(place.name("C")) for _ in range(2)]
    for owner in owners:
        with place.top().block(f"class {owner.name}:") as body:
            with body.define("def __init__(self):") as constructor:
                for each in body.dice.shuffled([member, body.name("x")]):
                    constructor.say(f"self.{each} = $", body.literal("scalar"))
            method(body, owner, name, function)
    item = place.name("x")
    with place.block(
        f"for {item} in [{owners[0].name}(), {owners[1].name}()]:", is_repeated=True
    ) as loop:
        loop.see(f"{item}.{member}")
        use(loop, call(loop, Expr(f"{item}.{name}", kind=function)))


@scenario("classes.unbound-method")
def _unbound_method(place: Place) -> None:
    owner = new_class(place)
    named = {name: each for name, each in owner.methods.items() if place.may_call(each.level)}
    made = place.let(place.value(owner))
    if not named:
        return use(place, made)
    name = place.pick(*named)
    return use(place, call(place, Expr(f"{owner.name}.{name}", kind=named[name]), made.expr))


def _simple_class(place: Place, *methods: tuple[str, ...]) -> tuple[str, str]:
    """The names of a new class and of its one field.

    In a method's lines `{0}` is the field, `{1}` the class."""
    owner, member, given = place.name("C"), place.name("x"), place.name("p")
    with place.top().block(f"class {owner}:") as body:
        for header, *lines in [(f"__init__(self, {given})", f"self.{{0}} = {given}"), *methods]:
            with body.define(f"def {header}:") as inner:
                for line in lines:
                    inner.say(line.format(member, owner))
    return owner, member


@scenario("classes.late-field")
def _late_field(place: Place) -> None:
    """A field that the constructor does not make, or that changes its type."""
    name, late, given = place.name("m"), place.name("x"), place.name("p")
    owner, member = _simple_class(
        place, (f"{name}(self, {given})", f"self.{late} = {given}", "self.{0} = $any")
    )
    made = place.hold(f"{owner}($any)")
    ways = [f"{made}.{name}($any)", f"{made}.{late} = $any", f'setattr({made}, "{late}", $any)']
    for _ in range(2):
        place.say(place.pick(*ways))
        place.see(f"[$.{late}, {made}.{member}]", place.carry(Expr(made)))


@scenario("classes.counter")
def _counter(place: Place) -> None:
    owner, count, items = place.name("C"), place.name("a"), place.name("a")
    with place.top().block(f"class {owner}:") as body:
        body.say(f"{count} = 0")
        body.say(f"{items} = []")
        with body.define("def __init__(self):", level=0) as constructor:
            constructor.say(f"{body.pick(owner, 'self')}.{count} += 1")
            constructor.say(f"self.{items}.append($scalar)")
    place.say(f"{owner}()")
    place.see(f"[{owner}().{count}, {owner}.{count}, len({owner}.{items})]")


@scenario("classes.linked")
def _linked(place: Place) -> None:
    name, link, given = place.name("m"), place.name("x"), place.name("p")
    owner, member = _simple_class(
        place, (f"{name}(self, {given}=None)", f"self.{link} = {given}", "return self")
    )
    node = place.hold(f"{owner}($any).{name}({owner}($any).{name}({owner}($any).{name}()))")
    place.see(f"{node}.{link}.{link}.{member}")
    with place.block(f"while {node}{place.pick('', ' is not None')}:") as body:
        body.see(f"{node}.{member}")
        body.say(f"{node} = {node}.{link}")


@scenario("classes.subclass-test")
def _subclass_test(place: Place) -> None:
    first = _some_class(place)
    other = place.dice.pick(place.program.classes).name
    place.see(f"[issubclass({first.name}, {other}), issubclass({other}, {first.name})]")
    place.see(f"isinstance($, {other})", place.value(first if place.dice.chance(0.6) else "any"))


@scenario("classes.held-class")
def _held_class(place: Place) -> None:
    """A class in a variable is called, asked for its attributes, and tested against."""
    owner = _some_class(place)
    held = place.hold(place.carry(Expr(owner.name)))
    made = place.let(replace(call(place, Expr(held, kind=owner.constructor)), kind=owner))
    for name, kind in [*owner.attributes.items()][:1]:
        place.say(f"{held}.{name} = ${kind}")
        place.see(f"[{held}.{name}, {made}.{name}]")
    place.see(f"[isinstance({made}, {held}), isinstance($any, {held})]")
    show_fields(place, made.expr)


@scenario("classes.held-type")
def _held_type(place: Place) -> None:
    takes = {
        "int": "number",
        "float": "number",
        "str": "any",
        "bool": "any",
        "list": "sequence",
        "dict": "table",
        "tuple": "sequence",
        "set": "ints",
    }
    name = place.pick(*takes)
    held = place.hold(place.carry(Expr(name)))
    shown = "len({})" if name == "set" else "{}"
    place.see(shown.format(f"{held}(${takes[name]})"))
    place.see(place.pick(f"{held}()", f"isinstance($any, {held})", f"type($any) == {held}"))


@scenario("classes.by-name")
def _by_name(place: Place) -> None:
    """Members that are reached through a name that is only known as the program runs."""
    made = place.let(place.value(owner := _some_class(place)))
    members = {**owner.fields, **owner.attributes, **owner.properties}
    for name in place.dice.shuffled([*members])[:2]:
        key = place.carry(Expr(f'"{name}"', is_constant=True))
        if name in owner.fields and place.dice.chance(0.4):
            place.say("setattr($, $, $)", made, key, place.value(members[name]))
        found = place.expr(
            "getattr($, $)", place.carry(made), key, kind=members[name], weight=RETURNED
        )
        use(place, found)
    place.see(f"isinstance({made}, {owner.name})")


@scenario("classes.builtin-base")
def _builtin_base(place: Place) -> None:
    base, change, reads = place.dice.pick(
        [
            ("list", ".append($any)", ("{}[0]", "list({})", "{} == []", "[n for n in {}]")),
            ("dict", '["a"] = $any', ('{}["a"]', "dict({})", '"a" in {}', '{}.get("b")')),
        ]
    )
    owner, name = place.name("C"), place.name("m")
    with (
        place.top().block(f"class {owner}({base}):") as body,
        body.define(f"def {name}(self):") as inner,
    ):
        inner.say(f"return [len(self), {inner.pick(*reads).format('self')}]")
    place.say((made := place.hold(f"{owner}()")) + change)
    place.see(f"$.{name}()", place.carry(Expr(made)))
    place.see(f"[{place.pick(*reads).format(made)}, isinstance({made}, {base})]")


@scenario("dunders.ordering")
def _ordering(place: Place) -> None:
    other, kind = place.name("p"), place.pick("small", "int", "str", "float")
    owner, member = _simple_class(
        place, (f"__lt__(self, {other})", f"return self.{{0}} < {other}.{{0}}")
    )
    items = place.hold(f"[{owner}(${kind}), {owner}(${kind}), {owner}(${kind})]")
    uses = [
        "{0}.index(min({0}))",
        "{0}.index(max({0}))",
        "[{0}.index(n) for n in sorted({0})]",
        "{0}[0] > {0}[1]",
        "max({0}[0], {0}[1]).{1}",
        "[n.{1} for n in sorted({0}, reverse=True)]",
    ]
    for each in place.dice.shuffled(uses)[:2]:
        place.see(each.format(items, member))


@scenario("dunders.hashing")
def _hashing(place: Place) -> None:
    other = place.name("p")
    owner, _ = _simple_class(
        place,
        (
            f"__eq__(self, {other})",
            f"return isinstance({other}, {{1}}) and self.{{0}} == {other}.{{0}}",
        ),
        ("__hash__(self)", "return self.{0} % 2"),
    )
    one, some = f"{owner}(1)", f"{owner}($small)"
    table = place.hold(f'{{{one}: "a", {some}: "b"}}')
    uses = [
        f"{some} in {table}",
        f"{table}.get({some})",
        f"{table}[{one}]",
        f"len({{{one}, {some}}})",
        f"[{one}] == [{some}]",
        f"[{some}, {one}].index({one})",
        f"[{some}, 1].count({one})",
        f"{one} != {some}",
        f"$any == {one}",
    ]
    place.see(f"len({table})")
    for each in place.dice.shuffled(uses)[:3]:
        place.see(each)


@scenario("dunders.in-place")
def _in_place(place: Place) -> None:
    """With no method of its own, an operator in place falls back on the plain one."""
    name, other = place.pick(*OPERATORS), place.name("p")
    in_place = f"__i{name}__(self, {other})", f"self.{{0}} += {other}", "return self"
    plain = f"__{name}__(self, {other})", f"return {{1}}(self.{{0}} - {other})"
    methods = [in_place, plain][place.dice.between(0, 1) :][: place.dice.between(1, 2)]
    owner, member = _simple_class(place, *methods)
    made = place.hold(f"{owner}($tame)")
    alias = place.hold("$", place.carry(Expr(made)))
    place.say(f"{alias} {OPERATORS[name]}= $tame")
    place.see(f"[{made}.{member}, {alias}.{member}, {made} is {alias}]")


@scenario("dunders.mapping")
def _mapping(place: Place) -> None:
    key, item = place.name("p"), place.name("p")
    owner, member = _simple_class(
        place,
        (f"__getitem__(self, {key})", f"return self.{{0}}[{key}]"),
        (f"__setitem__(self, {key}, {item})", f"self.{{0}}[{key}] = {item}"),
        (f"__delitem__(self, {key})", f"del self.{{0}}[{key}]"),
    )
    made = place.hold(f"{owner}($full_table)")
    place.say("$[$str] = $any", place.carry(Expr(made)))
    place.see(f"{made}[$key]")
    place.say("del $[$key]", place.carry(Expr(made)))
    place.see(f"{made}.{member}")


_PROTOCOLS = (
    "{0}[0]", "{0}[0] = 1", "del {0}[0]", "int({0})", "float({0})", "len({0})", "abs({0})", "-{0}",
    "{0} + 1", "2 * {0}", "{0} < {0}", "1 in {0}", "list({0})", "next({0})", "{0}()", "[5][{0}]",
    "sorted([{0}, {0}])",
)  # fmt: skip


@scenario("dunders.absent")
def _absent(place: Place) -> None:
    """An object is asked for protocols that its class does not have."""
    made = place.hold("$", place.carry(Expr(f"{_simple_class(place)[0]}(1)")))
    for use_of_it in place.dice.shuffled(_PROTOCOLS)[:3]:
        with place.block("try:") as body:
            if " = " in use_of_it or use_of_it.startswith("del"):
                body.say(use_of_it.format(made))
            else:
                body.hold(use_of_it.format(made))
        with place.block("except TypeError:") as handler:
            handler.mark()


@scenario("dunders.shown")
def _shown(place: Place) -> None:
    """An object's text, wherever it is asked for."""
    names = place.dice.pick([("repr",), ("repr", "str")])
    owner, _ = _simple_class(
        place, *((f"__{each}__(self)", f'return "{each}" + str(self.{{0}})') for each in names)
    )
    made = place.hold("$", place.carry(place.expr(f"{owner}($scalar)")))
    ways = [
        "{}",
        "[{}, 1]",
        "({},)",
        '{{"k": {}}}',
        "str([{}][0])",
        "repr([{}, 1][0])",
        'f"{{{}}}"',
    ]
    for each in place.dice.shuffled(ways)[:3]:
        place.see(each.format(made))


@scenario("dunders.sum")
def _sum(place: Place) -> None:
    other, kind = place.name("p"), place.pick("int", "str", "ints")
    owner, member = _simple_class(
        place, (f"__add__(self, {other})", f"return {{1}}(self.{{0}} + {other}.{{0}})")
    )
    first, second = (place.hold(f"{owner}(${kind})") for _ in range(2))
    total = place.pick(f"$ + {second} + {first}", f"sum([$, {second}], {first})")
    place.see(f"{place.hold(total, place.carry(Expr(first)))}.{member}")


@scenario("dunders.not-implemented", rare=True)
def _not_implemented(place: Place) -> None:
    name, other = place.pick(*OPERATORS), place.name("p")
    left, _ = _simple_class(place, (f"__{name}__(self, {other})", "return NotImplemented"))
    right, _ = _simple_class(place, (f"__r{name}__(self, {other})", "return self.{0}"))
    place.see(f"{left}(1) {OPERATORS[name]} {right}($any)")


@scenario("state.re-entry")
def _re_entry(place: Place) -> None:
    """A method calls back into code that calls it again."""
    name, back, left, made, callback = (place.name(each) for each in "mpnpf")
    owner, member = _simple_class(
        place,
        (
            f"{name}(self, {back}, {left})",
            f"self.{{0}}.append({left})",
            f"{left} > 0 and {back}(self, {left} - 1)",
            f"self.{{0}}.append(-{left})",
        ),
    )
    with place.top().define(f"def {callback}({made}, {left}):") as body:
        body.say(f"{made}.{name}({callback}, {left})")
    held = place.hold(f"{owner}([])")
    place.say(f"{held}.{name}($, $small)", place.carry(Expr(callback, is_constant=True)))
    place.see(f"{held}.{member}")
