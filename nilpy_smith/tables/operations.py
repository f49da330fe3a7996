"""Operators, and the plain forms of builtins and methods.

A row is a name, a spelling and a result kind.

`$kind` in a spelling is an operand. An operation that can raise is guarded by the kinds of its
operands: `$divisor` is never zero, and `$place` is always inside a `$full_ints`.
"""

from collections.abc import Iterator

Row = tuple[str, str, str]

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}
_DIVISIONS = {"floordiv": "//", "mod": "%"}
_BITWISE = {"and": "&", "or": "|", "xor": "^"}
_ORDER = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_EQUALITY = {"eq": "==", "ne": "!="}
_NONZERO = {"int": "divisor", "float": "fdivisor", "bool": "true"}


def _numeric_pairs() -> Iterator[Row]:
    mixed = [("int", "float"), ("float", "int"), ("bool", "int"), ("float", "bool")]
    for left, right in [("int", "int"), ("float", "float"), ("bool", "bool"), *mixed]:
        pair = left if left == right else f"{left}-{right}"
        result = "float" if "float" in (left, right) else "int"
        for name, symbol in _ARITHMETIC.items():
            yield f"{pair}.{name}", f"${left} {symbol} ${right}", result
        if right != "bool":
            for name, symbol in _DIVISIONS.items():
                yield f"{pair}.{name}", f"${left} {symbol} ${_NONZERO[right]}", result
        if left != right:
            yield f"{pair}.lt", f"${left} < ${right}", "bool"
            yield f"{pair}.eq", f"${left} == ${right}", "bool"
        yield f"{pair}.div", f"${left} / ${_NONZERO[right]}", "float"
    for kind in ("int", "bool"):
        for name, symbol in _BITWISE.items():
            yield f"{kind}.bit-{name}", f"${kind} {symbol} ${kind}", kind


def _comparisons() -> Iterator[Row]:
    for kind in ("int", "float", "str"):
        for name, symbol in (_ORDER | _EQUALITY).items():
            yield f"{kind}.{name}", f"${kind} {symbol} ${kind}", "bool"
        yield f"{kind}.min", f"min(${kind}, ${kind})", kind
        yield f"{kind}.max", f"max(${kind}, ${kind}, ${kind})", kind
    for kind in ("bool", "bytes", "ints", "strs", "row", "pair", "bag"):
        yield f"{kind}.lt", f"${kind} < ${kind}", "bool"
        yield f"{kind}.eq", f"${kind} == ${kind}", "bool"
    yield "table.ne", "$table != $table", "bool"
    yield "grid.ge", "$grid >= $grid", "bool"
    yield "int.chain", "$int < $int <= $int", "bool"
    yield "float.chain", "$float <= $int != $float", "bool"


def _truth() -> Iterator[Row]:
    for kind in ("int", "float", "bool", "str", "ints", "row", "table"):
        yield f"{kind}.not", f"not ${kind}", "bool"
        yield f"{kind}.and", f"${kind} and ${kind}", kind
        yield f"{kind}.or", f"${kind} or ${kind}", kind
        yield f"{kind}.select", f"${kind} if ${kind} else ${kind}", kind
    for kind in ("int", "float", "str", "none", "bytes", "ints", "bag"):
        yield f"{kind}.bool", f"bool(${kind})", "bool"
    for kind in ("int", "float", "bool", "none", "ints"):
        yield f"{kind}.is-none", f"${kind} is None", "bool"
    for left, right in [("int", "str"), ("str", "none"), ("none", "int"), ("ints", "row")]:
        yield f"{left}-{right}.eq", f"${left} == ${right}", "bool"


def _conversions() -> Iterator[Row]:
    for kind in ("int", "float", "bool", "none", "bytes", "strs", "pair", "table"):
        yield f"{kind}.str", f"str(${kind})", "str"
    for kind in ("int", "float", "str", "floats"):
        yield f"{kind}.repr", f"repr(${kind})", "str"
    for kind in ("int", "float", "bool", "str", "none", "row", "bag"):
        yield f"{kind}.type-name", f"type(${kind}).__name__", "str"
    for kind, tested in [("bool", "int"), ("int", "float"), ("row", "list"), ("str", "str")]:
        yield f"{kind}.isinstance", f"isinstance(${kind}, {tested})", "bool"


def _sequences() -> Iterator[Row]:
    for kind, full, item in [
        ("str", "word", "str"),
        ("bytes", "full_bytes", "int"),
        ("ints", "full_ints", "int"),
        ("strs", "full_strs", "str"),
        ("row", "full_row", "int"),
    ]:
        yield f"{kind}.add", f"${kind} + ${kind}", kind
        yield f"{kind}.repeat", f"${kind} * $count", kind
        yield f"{kind}.len", f"len(${kind})", "int"
        yield f"{kind}.item", f"${full}[$place]", item
        yield f"{kind}.slice", f"${kind}[$cut:$cut]", kind
        yield f"{kind}.tail", f"${kind}[$cut:]", kind
        yield f"{kind}.stride", f"${kind}[::$stride]", kind
        sought = "bytes" if kind == "bytes" else item
        yield f"{kind}.in", f"${sought} in ${kind}", "bool"
        if kind != "bytes":
            yield f"{kind}.count", f"${kind}.count(${sought})", "int"


def _str_methods() -> Iterator[Row]:
    for method in ("upper", "lower", "title", "capitalize", "swapcase"):
        yield f"str.{method}", f"$str.{method}()", "str"
    for method in ("strip", "lstrip", "rstrip"):
        yield f"str.{method}", f"$str.{method}()", "str"
        yield f"str.{method}-chars", f"$str.{method}($word)", "str"
    for method in ("isdigit", "isalpha", "isalnum", "isspace", "isupper", "islower"):
        yield f"str.{method}", f"$str.{method}()", "bool"
    for method in ("ljust", "rjust", "center", "zfill"):
        yield f"str.{method}", f"$str.{method}($width)", "str"
    for method in ("find", "rfind"):
        yield f"str.{method}", f"$str.{method}($str)", "int"
        yield f"str.{method}-from", f"$str.{method}($str, $cut)", "int"
    for method in ("startswith", "endswith"):
        yield f"str.{method}", f"$str.{method}($str)", "bool"
    for method in ("removeprefix", "removesuffix"):
        yield f"str.{method}", f"$str.{method}($str)", "str"


_NUMERICS: list[Row] = [
    ("int.neg", "-$int", "int"),
    ("int.invert", "~$int", "int"),
    ("int.abs", "abs($int)", "int"),
    ("int.lshift", "$int << $shift", "int"),
    ("int.rshift", "$int >> $shift", "int"),
    ("int.pow", "$divisor ** $small", "int"),
    ("int.pow-builtin", "pow($divisor, $small)", "int"),
    ("int.pow-mod", "pow($int, $small, $divisor)", "int"),
    ("int.divmod", "divmod($int, $divisor)", "row"),
    ("int.round", "round($int, $place)", "int"),
    ("int.float", "float($int)", "float"),
    ("int.bit-length", "$int.bit_length()", "int"),
    ("int.hex", "hex($int)", "str"),
    ("int.bin", "bin($int)", "str"),
    ("int.oct", "oct($int)", "str"),
    ("bool.neg", "-$bool", "int"),
    ("bool.abs", "abs($bool)", "int"),
    ("bool.int", "int($bool)", "int"),
    ("bool.float", "float($bool)", "float"),
    ("float.neg", "-$float", "float"),
    ("float.abs", "abs($float)", "float"),
    ("float.int", "int($float)", "int"),
    ("float.pow", "$exact ** $count", "float"),
    ("float.round", "round($float)", "int"),
    ("float.round-digits", "round($float, $count)", "float"),
    ("float.divmod", "list(divmod($float, $fdivisor))", "floats"),
    ("float.is-integer", "$float.is_integer()", "bool"),
]

_STRINGS: list[Row] = [
    ("str.repeat-left", "$count * $str", "str"),
    ("str.not-in", "$char not in $str", "bool"),
    ("str.replace", "$str.replace($str, $char)", "str"),
    ("str.replace-count", "$str.replace($char, $word, $count)", "str"),
    ("str.split", "$str.split()", "strs"),
    ("str.split-on", "$str.split($char)", "strs"),
    ("str.split-max", "$str.split($char, $count)", "strs"),
    ("str.rsplit", "$str.rsplit($char, $count)", "strs"),
    ("str.splitlines", "$str.splitlines()", "strs"),
    ("str.partition", "list($str.partition($char))", "strs"),
    ("str.rpartition", "list($str.rpartition($char))", "strs"),
    ("str.startswith-any", "$str.startswith(($char, $word))", "bool"),
    ("str.center-fill", "$str.center($width, $char)", "str"),
    ("str.join", "$char.join($strs)", "str"),
    ("str.join-chars", "$char.join($str)", "str"),
    ("str.list", "list($str)", "strs"),
    ("str.sorted", "sorted($str)", "strs"),
    ("str.max-char", "max($word)", "str"),
    ("str.ord", "ord($char)", "int"),
    ("str.chr", "chr($code)", "str"),
    ("str.int", "int($digits)", "int"),
    ("str.int-base", "int($digits, 16)", "int"),
    ("str.float", "float($decimal)", "float"),
    ("str.encode", "$str.encode()", "bytes"),
    ("bytes.decode", "$full_bytes.decode()", "str"),
    ("bytes.hex", "$bytes.hex()", "str"),
    ("bytes.list", "list($bytes)", "ints"),
    ("bytes.upper", "$bytes.upper()", "bytes"),
    ("bytes.find", "$bytes.find($bytes)", "int"),
    ("bytes.of-list", "bytes([$small, $positive])", "bytes"),
    ("percent.int", '"%d|%5d|%-4d|" % ($int, $int, $int)', "str"),
    ("percent.hex", '"%x %03d" % ($int, $int)', "str"),
    ("percent.float", '"%.2f %8.3f" % ($float, $float)', "str"),
    ("percent.general", '"%g %e" % ($float, $float)', "str"),
    ("percent.str", '"<%s>" % $str', "str"),
    ("percent.mixed", '"%s %r %s %d" % ($ints, $str, $none, $bool)', "str"),
    ("format.fields", '"{} {} {}".format($int, $float, $bool)', "str"),
    ("format.numbered", '"{1}-{0}-{1}".format($str, $ints)', "str"),
    ("format.aligned", '"{:>6}|{:<5}|{:^7}".format($int, $str, $str)', "str"),
    ("format.int", 'format($int, "+06d")', "str"),
    ("format.grouped", 'format($int, ",")', "str"),
    ("format.float", 'format($float, ".1f")', "str"),
]

_CONTAINERS: list[Row] = [
    ("ints.display", "[$int, $int]", "ints"),
    ("ints.spread", "[*$ints, $int, *$row]", "ints"),
    ("ints.sum", "sum($ints)", "int"),
    ("ints.sum-from", "sum($ints, $int)", "int"),
    ("ints.min", "min($full_ints)", "int"),
    ("ints.max-default", "max($ints, default=$int)", "int"),
    ("ints.any", "any($ints)", "bool"),
    ("ints.all", "all($ints)", "bool"),
    ("ints.sorted", "sorted($ints)", "ints"),
    ("ints.sorted-reverse", "sorted($ints, reverse=$bool)", "ints"),
    ("ints.sorted-key", "sorted($ints, key=str)", "ints"),
    ("ints.reversed", "list(reversed($ints))", "ints"),
    ("ints.copy", "$ints.copy()", "ints"),
    ("ints.tuple", "tuple($ints)", "row"),
    ("ints.set", "set($ints)", "bag"),
    ("ints.window", "$ints[$cut:$cut:$stride]", "ints"),
    ("ints.index", "[$int, 4].index(4)", "int"),
    ("ints.bool-index", "$full_ints[$bool]", "int"),
    ("ints.float-in", "$float in $ints", "bool"),
    ("ints.comprehension", "[n * 2 for n in $ints if n != 1]", "ints"),
    ("floats.sum", "sum($exacts)", "float"),
    ("floats.max", "max($full_floats)", "float"),
    ("floats.sorted", "sorted($floats)", "floats"),
    ("strs.sorted", "sorted($strs)", "strs"),
    ("strs.sorted-key", "sorted($strs, key=len)", "strs"),
    ("strs.max-key", "max($full_strs, key=len)", "str"),
    ("strs.min", "min($full_strs)", "str"),
    ("grid.item", "$full_grid[$place][$place]", "int"),
    ("grid.sorted", "sorted($grid)", "grid"),
    ("grid.in", "$ints in $grid", "bool"),
    ("grid.sum", "sum($grid, [])", "ints"),
    ("row.display", "($int, $int)", "row"),
    ("row.list", "list($row)", "ints"),
    ("row.sorted", "sorted($row)", "ints"),
    ("pair.display", "($int, $str)", "pair"),
    ("pair.second", "$pair[1]", "str"),
    ("pair.max", "max($pair, $pair)", "pair"),
    ("range.list", "list(range($cut, $cut, $stride))", "ints"),
    ("range.len", "len(range($cut, $cut, $stride))", "int"),
    ("range.in", "$tame in range($cut, $cut, $stride)", "bool"),
    ("table.display", "{$str: $int, $str: $int}", "table"),
    ("table.item", "$full_table[$key]", "int"),
    ("table.get", "$table.get($str, $int)", "int"),
    ("table.get-none", "$table.get($str) is None", "bool"),
    ("table.in", "$str in $table", "bool"),
    ("table.len", "len($table)", "int"),
    ("table.keys", "list($table.keys())", "strs"),
    ("table.values", "list($table.values())", "ints"),
    ("table.items", "str(list($table.items()))", "str"),
    ("table.sorted", "sorted($table)", "strs"),
    ("table.copy", "dict($table)", "table"),
    ("table.merge", "{**$table, **$table}", "table"),
    ("table.union", "$table | $table", "table"),
    ("table.zip", "dict(zip($strs, $ints))", "table"),
    ("table.fromkeys", "dict.fromkeys($strs, $int)", "table"),
    ("index.get", "$index.get($int, $str)", "str"),
    ("index.float-key", "$index.get($float, $str)", "str"),
    ("index.bool-key", "$bool in $index", "bool"),
    ("index.max", "max($index)", "int"),
    ("bag.len", "len($bag)", "int"),
    ("bag.in", "$int in $bag", "bool"),
    ("bag.union", "$bag | $bag", "bag"),
    ("bag.meet", "$bag & $bag", "bag"),
    ("bag.minus", "$bag - $bag", "bag"),
    ("bag.xor", "$bag ^ $bag", "bag"),
    ("bag.issubset", "$bag.issubset($bag)", "bool"),
    ("bag.sum", "sum($bag)", "int"),
]

_TRUTH: list[Row] = [
    ("none.or", "$none or $int", "int"),
    ("none.not", "not $none", "bool"),
    ("bool.not-sum", "not $bool + $int", "bool"),
    ("bool.not-compare", "not $int < $int", "bool"),
    ("bool.and-or", "$bool and $bool or $bool", "bool"),
]

ROWS: dict[str, list[Row]] = {
    "numerics": [*_numeric_pairs(), *_NUMERICS],
    "truthiness": [*_truth(), *_TRUTH, *_comparisons()],
    "strings": [*_str_methods(), *_STRINGS, *_conversions()],
    "containers": [*_sequences(), *_CONTAINERS],
}
