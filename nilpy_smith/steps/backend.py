"""Typed, loop-heavy code for the optimiser and the register allocator.

Many variables stay live across loops and calls, and each depends on several others, so one wrong
bit reaches the end. Every int is kept below 2**20, so that no product leaves 64 bits, and every
float is a small multiple of a power of two, so that no operation rounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nilpy_smith.core.place import Place, scenario

_CONSTANTS = (
    "1",
    "2",
    "3",
    "4",
    "7",
    "8",
    "10",
    "16",
    "31",
    "255",
    "256",
    "1000",
    "65535",
    "-1",
    "-5",
)
_DIVISORS = ("2", "3", "4", "7", "8", "10", "64", "-2", "-3")
_REDUCTIONS = ("{} % 65521", "{} & 1048575", "{} % 1009 - 500", "{} % 256", "({} & 65535) - 32768")
_ITEMS = 8


@dataclass
class _Kernel:
    place: Place
    ints: list[str]
    """Those that may be assigned. Loop counters are only in `readable`."""
    readable: list[str]
    floats: list[str] = field(default_factory=list)
    callees: Sequence[tuple[str, int]] = ()
    arrays: Sequence[str] = ()

    def term(self) -> str:
        """Below 2**20."""
        place, name = self.place, self.place.pick(*self.readable)
        roll = place.dice.between(0, 11)
        if roll == 0 and self.callees:
            callee, count = place.dice.pick(self.callees)
            given = [self.term(), *(place.pick(*self.readable) for _ in range(count - 1))]
            return f"{callee}({', '.join(given)})"
        if roll == 1 and self.arrays:
            return f"{place.pick(*self.arrays)}[{name} % {_ITEMS}]"
        if roll == 2 and self.floats:
            return f"int({place.pick(*self.floats)})"
        return place.pick(*_CONSTANTS) if roll in (3, 4) else name

    def number(self, depth: int = 2) -> str:
        """Below 2**(40 + depth), as only terms are multiplied."""
        place = self.place
        if depth == 0:
            return self.term()
        left, right = self.number(depth - 1), self.number(place.dice.between(0, depth - 1))
        shift = place.pick("1", "3", f"({self.term()} & 7)")
        return place.pick(
            f"({left} {place.pick('+', '-', '+', '^', '&', '|')} {right})",
            f"({left} {place.pick('+', '-')} {right})",
            f"({self.term()} * {self.term()})",
            f"({left} {place.pick('//', '%')} {place.pick(*_DIVISORS, f'({self.term()} | 1)')})",
            f"({self.term()} {place.pick('<<', '>>')} {shift})",
            f"({left} if {self.test()} else {right})",
            f"(({place.pick('-', '~')}{self.term()}) + {right})",
        )

    def reduced(self) -> str:
        return self.place.pick(*_REDUCTIONS).format(self.number())

    def test(self) -> str:
        place = self.place
        test = f"{self.term()} {place.pick('<', '<=', '>', '>=', '==', '!=')} {self.term()}"
        other = f"{place.pick(*self.readable)} % {place.pick('2', '3')} == 0"
        return place.pick(test, test, other, f"{test} and {other}", f"{other} or not {test}")

    def statements(self, place: Place, count: int, depth: int) -> None:
        for _ in range(count):
            roll, name = place.dice.between(0, 11), place.pick(*self.ints)
            if roll <= 1 and depth:
                self.loop(place, depth - 1)
            elif roll == 2 and depth:
                for header in [f"if {self.test()}:", "else:"][: place.dice.between(1, 2)]:
                    with place.block(header) as arm:
                        self.statements(arm, place.dice.between(1, 2), depth - 1)
            elif roll == 3 and place.exits:
                with place.block(f"if {self.test()}:") as arm:
                    arm.say(place.pick(*place.exits))
            elif roll == 4 and self.arrays:
                place.say(f"{place.pick(*self.arrays)}[{name} % {_ITEMS}] = {self.reduced()}")
            elif roll in (5, 6) and self.floats:
                first, second, third = (place.pick(*self.floats) for _ in range(3))
                factor, sign = place.pick("2.0", "-3.0", f"{third} * 4.0"), place.pick("+", "-")
                place.say(f"{first} = ({second} * {factor} {sign} {name} * 0.25) % 512.0")
            elif roll == 7:
                first, second, third = place.dice.shuffled(self.ints)[:3]
                place.say(f"{first}, {second}, {third} = {second}, {third}, {first}")
            else:
                place.say(f"{name} = {self.reduced()}")

    def loop(self, place: Place, depth: int) -> None:
        at = place.name("i")
        bounds = place.pick("3", "5", "1, 9, 2", "4, 0, -1", f"{place.pick(*self.ints)} & 3")
        is_while = place.dice.chance(0.3)
        if is_while:
            place.say(f"{at} = 0")
        header = f"while {at} < 4:" if is_while else f"for {at} in range({bounds}):"
        with place.block(header, exits=("break", "continue")) as body:
            if is_while:
                body.say(f"{at} += 1")
            self.readable.append(at)
            self.statements(body, place.dice.between(3, 5), depth)
            self.readable.remove(at)


def _header(name: str, ints: Sequence[str], returns: str) -> str:
    return f"def {name}({', '.join(f'{each}: int' for each in ints)}) -> {returns}:"


def _small_callee(top: Place, callees: Sequence[tuple[str, int]]) -> tuple[str, int]:
    """Small enough to be inlined. Some have more parameters than there are registers for."""
    name, given = top.name("f"), [top.name("p") for _ in range(top.dice.pick((1, 2, 2, 3, 7)))]
    with top.define(_header(name, given, "int")) as body:
        kernel = _Kernel(body, given, given, callees=callees)
        if body.dice.chance(0.4):
            with body.block(f"if {kernel.test()}:") as arm:
                arm.say(f"return {kernel.term()}")
        if body.dice.chance(0.3):
            body.say(f"{given[0]} = {kernel.reduced()}")
        body.say(f"return {kernel.reduced()}")
    return name, len(given)


def _kernel(top: Place) -> str:
    """Returns a call of it, with a `{}` for each argument."""
    dice = top.dice
    callees: list[tuple[str, int]] = []
    for _ in range(dice.between(1, 2)):
        callees.append(_small_callee(top, tuple(callees)))
    name, given = top.name("f"), [top.name("p") for _ in range(dice.between(2, 6))]
    with top.define(_header(name, given, "list")) as body:
        kernel = _Kernel(body, [*given], [*given], callees=callees)
        for _ in range(dice.between(2, 9)):
            body.say(f"{(local := body.name('v'))}{body.pick('', ': int')} = {kernel.term()}")
            kernel.ints.append(local)
            kernel.readable.append(local)
        kernel.floats = [body.hold(body.literal("exact")) for _ in range(dice.pick((0, 2, 4)))]
        if dice.chance(0.4):
            kernel.arrays = [body.hold(f"[{body.pick(*given)}] * {_ITEMS}")]
        kernel.loop(body, 2)
        kernel.statements(body, 2, 1)
        body.say(f"return [{', '.join([*kernel.ints, *kernel.floats, *kernel.arrays])}]")
    return f"{name}({', '.join('{}' for _ in given)})"


@scenario("backend")
def _backend(place: Place) -> None:
    """A program has one kernel, and each step calls it with other arguments."""
    helpers = place.program.helpers
    if "kernel" not in helpers:
        helpers["kernel"] = _kernel(place.top())
    place.see(helpers["kernel"].format(*place.dice.shuffled(_CONSTANTS)))
