"""The types of values, and the guard kinds that keep partial operations total."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Kind:
    annotation: str
    literals: tuple[str, ...]
    """Spellings; `$kind` in one stands for a literal of that kind."""
    extremes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Further literals, by the feature that brings them in."""
    mutable: bool = False


def _each(spellings: str) -> tuple[str, ...]:
    return tuple(spellings.split(" ; "))


def _ints(*values: int) -> tuple[str, ...]:
    return tuple(map(str, values))


_WORD_EDGES = _ints(255, 256, 65535, 65536, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1)
_LONG_EDGES = _ints(2**32, 2**53 + 1, 2**62, 2**63 - 1, -(2**63) + 1, -(2**63))
_BEYOND_64_BITS = _ints(2**63, 2**64, 2**64 + 3, -(2**63) - 1, 10**19)
_INT_EXTREMES = {
    "value.32-bit": _WORD_EDGES,
    "value.64-bit": _LONG_EDGES,
    "value.big": _BEYOND_64_BITS,
}
_FLOAT_EDGES = _each("1e16 ; 1e-07 ; 2.675 ; 1e+15 ; 0.0001 ; 4294967296.5 ; -0.5 ; 3.5")
_NON_ASCII = _each('"héllo" ; "日本語" ; "ßa" ; "a😀b" ; "Ωé"')

VALUE_KINDS: dict[str, Kind] = {
    "int": Kind("int", _ints(0, 1, 2, 3, 5, 7, 12, 41, 100, -1, -2, -7, -11, -31), _INT_EXTREMES),
    "float": Kind(
        "float",
        _each("0.0 ; 1.0 ; 0.5 ; 1.5 ; 2.5 ; -2.5 ; 0.1 ; 3.75 ; -7.25 ; 100.0"),
        {"value.float-edge": (*_FLOAT_EDGES, "-0.0")},
    ),
    "bool": Kind("bool", ("True", "False")),
    "str": Kind(
        "str",
        _each('"" ; "a" ; "b" ; "ab" ; "abab" ; "Zz" ; "12" ; " x " ; "a,b" ; "one two"'),
        {
            "value.non-ascii": _NON_ASCII,
            "value.odd-text": (
                *_each(r'''"it's" ; "a\tb" ; "q\"q" ; "b\\s" ; "{}" ; "%d" ; "\x41"'''),
                '"' + "abcdefgh" * 32 + '"',
            ),
        },
    ),
    "none": Kind("", ("None",)),
    "bytes": Kind("bytes", _each(r'b"" ; b"a" ; b"abc" ; b"\x00\xff" ; b"A b"')),
    "ints": Kind("list", _each("[] ; [$int] ; [$int, $int] ; [$int, $int, $int]"), mutable=True),
    "strs": Kind("list", _each("[] ; [$str] ; [$str, $str, $str]"), mutable=True),
    "floats": Kind("list", _each("[$float] ; [$float, $float, $float]"), mutable=True),
    "grid": Kind("list", _each("[$ints] ; [$ints, $ints]"), mutable=True),
    "row": Kind("tuple", _each("() ; ($int,) ; ($int, $int) ; ($int, $int, $int)")),
    "pair": Kind("tuple", ("($int, $str)",)),
    "table": Kind("dict", _each('{} ; {$str: $int} ; {"a": $int, $str: $int}'), mutable=True),
    "index": Kind("dict", _each("{$int: $str} ; {1: $str, $int: $str}"), mutable=True),
    "bag": Kind("set", _each("set() ; {$int} ; {$int, $int, 1}"), mutable=True),
}

GUARD_KINDS: dict[str, Kind] = {
    "divisor": Kind("int", _ints(1, 2, 3, 7, 10, -1, -2, -3, -4), _INT_EXTREMES),
    "fdivisor": Kind(
        "float", _each("1.0 ; 2.0 ; 0.5 ; -1.5 ; 0.1 ; 4.0"), {"value.float-edge": _FLOAT_EDGES}
    ),
    "true": Kind("bool", ("True",)),
    "tame": Kind("int", _ints(0, 1, 2, 3, 6, 9, 25, 100, -1, -4, -17)),
    "positive": Kind("int", _ints(1, 2, 3, 4, 9, 16, 97)),
    "small": Kind("int", _ints(0, 1, 2, 3)),
    "count": Kind("int", _ints(-1, 0, 1, 2, 3)),
    "width": Kind("int", _ints(0, 3, 6, 9)),
    "shift": Kind("int", _ints(0, 1, 3, 8), {"value.32-bit": _ints(31, 32), "value.big": ("64",)}),
    "place": Kind("int", _ints(0, 1, -1, -2)),
    "cut": Kind("int", _ints(0, 1, 2, 3, 9, -1, -2, -9)),
    "stride": Kind("int", _ints(1, 2, 3, -1, -2)),
    "code": Kind("int", _ints(48, 65, 97, 122), {"value.non-ascii": _ints(233, 937, 128512)}),
    "exact": Kind("float", _each("0.25 ; 0.5 ; 1.0 ; 2.0 ; 2.25 ; 4.0 ; 16.0")),
    "word": Kind("str", _each('"ab" ; "abab" ; "Hello" ; "a,b"'), {"value.non-ascii": _NON_ASCII}),
    "char": Kind("str", _each('"a" ; "b" ; "," ; " " ; "Z"'), {"value.non-ascii": ('"é"',)}),
    "digits": Kind("str", _each('"0" ; "12" ; "-7" ; " 5 " ; "+3" ; "007" ; "1_000"')),
    "decimal": Kind("str", _each('"1.5" ; "-2" ; " 0.25 " ; "1e3" ; ".5" ; "5."')),
    "key": Kind("str", _each('"a" ; "b"')),
    "full_bytes": Kind("bytes", _each('b"ab" ; b"Hello" ; b"a,b"')),
    "full_ints": Kind("list", _each("[$int, $int] ; [$int, $int, $int, $int]"), mutable=True),
    "full_strs": Kind("list", _each("[$str, $str] ; [$str, $str, $str]"), mutable=True),
    "full_floats": Kind("list", ("[$float, $float, $float]",), mutable=True),
    "exacts": Kind("list", ("[$exact, $exact, $exact]",), mutable=True),
    "full_grid": Kind("list", ("[$full_ints, $full_ints]",), mutable=True),
    "full_row": Kind("tuple", _each("($int, $int) ; ($int, $int, $int)")),
    "full_table": Kind(
        "dict", _each('{"a": $int, "b": $int} ; {"b": $int, "c": $int, "a": $int}'), mutable=True
    ),
}

KINDS = VALUE_KINDS | GUARD_KINDS

_SCALARS = ("int", "float", "bool", "str")
_PRINTABLE = (*_SCALARS, "int", "str", "ints", "pair", "table")
KIND_VARIABLES: dict[str, tuple[str, ...]] = {
    "T": _PRINTABLE,
    "U": _PRINTABLE,
    "A": (*_PRINTABLE, "none", "none", "bytes", "row"),
    "S": _SCALARS,
    "N": ("int", "float"),
    "O": ("int", "float", "str"),
    "P": ("int", "float", "str", "ints", "row"),
    "Q": ("str", "ints", "strs", "row", "bytes"),
}
"""A scenario's `$T` is one of these kinds throughout. N is a number, S a scalar, O has an order,
P has `+`, Q is a sequence, and A may be None."""
