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
    "int": Kind(
        "int",
        _ints(0, 1, 2, 3, 5, 7, 12, 41, 100, -1, -2, -7, -11, -31),
        _INT_EXTREMES
        | {
            "value.radix": _each("0x1F ; 0o17 ; 0b101 ; 1_000 ; 0XfF"),
            "value.odd-number": _each("0o_7 ; 0x_f ; 00"),
        },
    ),
    "float": Kind(
        "float",
        _each("0.0 ; 1.0 ; 0.5 ; 1.5 ; 2.5 ; -2.5 ; 0.1 ; 3.75 ; -7.25 ; 100.0"),
        {
            "value.float-edge": (*_FLOAT_EDGES, "-0.0"),
            "value.exponent": _each("1e3 ; .5 ; 5. ; 1E-2 ; 2.5e+2"),
            "value.odd-number": ("1_0.0_1",),
        },
    ),
    "bool": Kind("bool", ("True", "False")),
    "str": Kind(
        "str",
        _each('"" ; "a" ; "b" ; "ab" ; "abab" ; "Zz" ; "12" ; " x " ; "a,b" ; "one two"'),
        {
            "value.non-ascii": _NON_ASCII,
            "value.quotes": _each(
                r"""'a' "b" ; 'q"' ; r"a\n" ; '''t''' ; '#' ; "\u00e9" ; "\101\0" """.strip()
            ),
            "value.prefix": _each('u"x" ; R"b" ; f"x"'),
            "value.lines": _each(r'"a\nb" ; "a\r\nb\n" ; "\n" ; "  a\n  b\n" ; "\ta b"'),
            "value.odd-text": (
                *_each(r'''"it's" ; "a\tb" ; "q\"q" ; "b\\s" ; "{}" ; "%d" ; "\x41"'''),
                '"' + "abcdefgh" * 32 + '"',
            ),
        },
    ),
    "none": Kind("", ("None",)),
    "bytes": Kind(
        "bytes",
        _each(r'b"" ; b"a" ; b"abc" ; b"\x00\xff" ; b"A b"'),
        {"value.prefix": (r'rb"a\n"', 'B"x"')},
    ),
    "buffer": Kind("bytearray", _each("bytearray($full_bytes) ; bytearray($small)"), mutable=True),
    "mixed": Kind("list", _each("[] ; [$any] ; [$scalar, $any, $any]"), mutable=True),
    "registry": Kind(
        "dict", _each("{} ; {$scalar: $any} ; {$str: $any, $int: $any}"), mutable=True
    ),
    "span": Kind("", _each("range($small) ; range($cut, $cut) ; range($cut, $cut, $stride)")),
    "ints": Kind(
        "list",
        _each("[] ; [$int] ; [$int, $int] ; [$int, $int, $int] ; [$int, $int, $int, $int]"),
        mutable=True,
    ),
    "strs": Kind("list", _each("[] ; [$str] ; [$str, $str, $str]"), mutable=True),
    "floats": Kind("list", _each("[$float] ; [$float, $float, $float]"), mutable=True),
    "grid": Kind("list", _each("[$ints] ; [$ints, $ints]"), mutable=True),
    "row": Kind("tuple", _each("() ; ($int,) ; ($int, $int) ; ($int, $int, $int)")),
    "pair": Kind("tuple", ("($int, $str)",)),
    "table": Kind(
        "dict",
        _each('{} ; {$str: $int} ; {"a": $int, $str: $int} ; {"b": $int, "a": $int, $str: $int}'),
        mutable=True,
    ),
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
    "fraction": Kind("float", _each("0.0 ; 0.25 ; 0.5 ; 0.75 ; 1.0")),
    "zero": Kind("", _each("0 ; 0.0 ; False")),
    "octet": Kind("int", _ints(0, 1, 65, 97, 127, 128, 255)),
    "codec": Kind(
        "str", _each('"utf-8" ; "ascii" ; "latin-1" ; "utf-16-le" ; "utf-32-be" ; "utf-16"')
    ),
    "errors": Kind("str", _each('"replace" ; "ignore"')),
    "sentence": Kind(
        "str",
        _each('"one two  three" ; "a1 b22 c333" ; "k=v; x=12" ; "<a & b>" ; "Ab ab AB"'),
        {"value.non-ascii": ('"né à 日本"',)},
    ),
    "pattern": Kind(
        "str",
        _each(
            r'"a" ; "[a-c]+" ; r"\d+" ; r"(\w)(\d)" ; "a|b" ; '
            r'r"\s+" ; "^.b?" ; "[^ ]{2}" ; r"\b\w+?"'
        ),
    ),
    "path": Kind(
        "str", _each('"a/b.txt" ; "/a/b/" ; "a" ; "/" ; "a/../b.tar.gz" ; "./a//b" ; ".rc"')
    ),
    "url": Kind("str", _each('"http://a.example/b?q=1#f" ; "//a.example:80/b;p" ; "a/b" ; "x:y"')),
    "json": Kind(
        "str",
        _each(r"""'[1, 2.5, null]' ; '{"a": {"b": [true]}}' ; '"a\\n"' ; "-1e2" """.strip()),
    ),
    "sorted_ints": Kind("list", _each("[] ; [1, 2, 2, 3] ; [-7, 0, 5, 5, 41]"), mutable=True),
    "full_bytes": Kind("bytes", _each('b"ab" ; b"Hello" ; b"a,b"')),
    "full_ints": Kind("list", _each("[$int, $int, $int] ; [$int, $int, $int, $int]"), mutable=True),
    "full_strs": Kind(
        "list", _each("[$str, $str, $str] ; [$str, $word, $str, $char]"), mutable=True
    ),
    "full_floats": Kind("list", ("[$float, $float, $float]",), mutable=True),
    "exacts": Kind("list", ("[$exact, $exact, $exact]",), mutable=True),
    "full_grid": Kind("list", ("[$full_ints, $full_ints]",), mutable=True),
    "full_row": Kind("tuple", _each("($int, $int) ; ($int, $int, $int)")),
    "full_table": Kind(
        "dict",
        _each('{"a": $int, "b": $int, "c": $int} ; {"b": $int, "c": $int, "a": $int, "d": $int}'),
        mutable=True,
    ),
}

KINDS = VALUE_KINDS | GUARD_KINDS

SCALARS = ("int", "float", "bool", "str")
UNIONS: dict[str, tuple[str, ...]] = {
    "any": (*SCALARS, "int", "str", "ints", "pair", "table", "none", "none", "bytes", "row"),
    "scalar": SCALARS,
    "number": ("int", "float", "int", "float", "bool"),
    "sequence": ("str", "ints", "strs", "row", "bytes"),
}
"""A variable of one of these changes its type as the program runs."""

CLAMPS = {
    "int": "$ % 1009",
    "float": "$ % 64.0",
    **dict.fromkeys(("str", "bytes"), "$[:9]"),
    **dict.fromkeys(("ints", "row"), "$[:5]"),
}
"""Makes a value light enough to be stored, so that no loop can feed its growth."""
