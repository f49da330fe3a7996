"""More rows: optional and keyword arguments, the lesser types, mixed types, and failures.

A result of "" is only printed.
"""

from collections.abc import Iterator

from nilpy_smith.tables.operations import Row


def _text_arguments() -> Iterator[Row]:
    for method in ("find", "rfind", "count"):
        yield f"str.{method}-between", f"$str.{method}($char, $cut, $cut)", "int"
    for method in ("startswith", "endswith"):
        yield f"str.{method}-from", f"$str.{method}($char, $cut)", "bool"
        yield f"str.{method}-between", f"$str.{method}($str, $cut, $cut)", "bool"
    for method in ("ljust", "rjust"):
        yield f"str.{method}-fill", f"$str.{method}($width, $char)", "str"
    for method in ("isascii", "isnumeric", "istitle"):
        yield f"str.{method}", f"$str.{method}()", "bool"
    for method in ("split", "rsplit"):
        yield f"str.{method}-blanks", f"$sentence.{method}(None, $count)", "strs"
        yield f"str.{method}-keywords", f"$sentence.{method}(sep=$char, maxsplit=$count)", "strs"


def _binary() -> Iterator[Row]:
    for method in ("lower", "title", "capitalize", "swapcase", "strip", "lstrip", "rstrip"):
        yield f"bytes.{method}", f"$bytes.{method}()", "bytes"
    for method in ("isdigit", "isalpha", "isalnum", "isspace", "isupper", "islower"):
        yield f"bytes.{method}", f"$bytes.{method}()", "bool"
    for method in ("startswith", "endswith"):
        yield f"bytes.{method}", f"$bytes.{method}($bytes)", "bool"
    for method in ("split", "rsplit", "strip", "rfind", "count"):
        yield f"bytes.{method}-by", f"$bytes.{method}($full_bytes[:1])", ""
    for method in ("split", "splitlines"):
        yield f"bytes.{method}", f"$sentence.encode().{method}()", ""


def _mixed() -> Iterator[Row]:
    for name, symbol in {"add": "+", "sub": "-", "mul": "*"}.items():
        yield f"number.{name}", f"$number {symbol} $number", "number"
    for name, symbol in {"floordiv": "//", "mod": "%", "div": "/"}.items():
        yield f"number.{name}", f"$number {symbol} $divisor", "number"
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        yield f"number.{name}", f"$number {symbol} $number", "bool"
    for name in ("abs", "round", "int", "float"):
        yield f"number.{name}", f"{name}($number)", "number"
    for name in ("min", "max"):
        yield f"number.{name}", f"{name}($number, $number)", "number"
        yield f"number.{name}-of-list", f"{name}([$number, $number, $number])", "number"
        yield f"consumer.{name}", f"{name}($iterable, default=0)", "int"
    for name, result in {"str": "str", "repr": "str", "bool": "bool", "callable": "bool"}.items():
        yield f"any.{name}", f"{name}($any)", result
    for name in ("int", "float", "bool", "str", "bytes", "list", "tuple", "dict", "set"):
        yield f"any.is-{name}", f"isinstance($any, {name})", "bool"
        yield f"{name}.empty", f"{name}()", "bag" if name == "set" else ""
    consumers = {"list": "ints", "tuple": "row", "sum": "int", "sorted": "ints", "set": "bag"}
    for name, result in (consumers | {"any": "bool", "all": "bool"}).items():
        yield f"consumer.{name}", f"{name}($iterable)", result
    for name in ("union", "intersection", "difference", "symmetric_difference"):
        yield f"bag.{name}-method", f"$bag.{name}($bag)", "bag"
    for name in ("issuperset", "isdisjoint"):
        yield f"bag.{name}", f"$bag.{name}($bag)", "bool"


def _untyped() -> Iterator[Row]:
    """Operators on items of a mixed list, whose types are known only as the program runs."""
    for name, symbol in {"and": "&", "or": "|", "xor": "^"}.items():
        yield f"untyped.bit-{name}", f'[$int, ""][0] {symbol} [$int, $bool][$place]', "int"
    for name, symbol in {"lshift": "<<", "rshift": ">>"}.items():
        yield f"untyped.{name}", f'[$int, ""][0] {symbol} $shift', "int"
    for name, symbol in {"neg": "-", "plus": "+", "invert": "~"}.items():
        yield f"untyped.{name}", f'{symbol}[$int, ""][0]', "int"
    for kind in ("str", "bytes", "ints", "row"):
        yield f"untyped.add-{kind}", f"[${kind}, 0][0] + ${kind}", kind
        yield f"untyped.repeat-{kind}", f"$count * [${kind}, 0][0]", kind
        yield f"untyped.order-{kind}", f"[${kind}, 0][0] > ${kind}", "bool"


def _generator_arguments() -> Iterator[Row]:
    """The items have no effect, as pxx is known to compute them all at once."""
    for name, result in {"set": "bag", "any": "bool", "all": "bool"}.items():
        yield f"consumer.{name}-of-generator", f"{name}(n % 3 for n in $iterable)", result
    yield "consumer.dict-of-generator", "dict((n % 3, n) for n in $iterable)", "registry"
    yield "consumer.min-of-generator", "min(-n for n in $full_row)", "int"
    yield "consumer.enumerate-generator", "list(enumerate(n + 1 for n in $iterable))", ""


def _errors_as_values() -> Iterator[Row]:
    for name in ("str", "repr"):
        yield f"error.{name}", f"{name}(ValueError($scalar))", "str"
        yield f"error.{name}-of-key", f"{name}(KeyError($scalar))", "str"
    yield "error.arguments", "TypeError($scalar, $any).args", ""


_ARGUMENTS: list[Row] = [
    ("str.casefold", "$str.casefold()", "str"),
    ("str.count-from", "$str.count($char, $cut)", "int"),
    ("str.endswith-any", "$str.endswith(($char, $word))", "bool"),
    ("str.expandtabs", '"a\\tbc\\t".expandtabs($width)', "str"),
    ("str.expandtabs-plain", "$str.expandtabs()", "str"),
    ("str.splitlines-kept", '"a\\nb\\r\\n\\nc".splitlines($bool)', "strs"),
    ("str.translate", '$str.translate(str.maketrans("ab", "xy"))', "str"),
    ("str.translate-dict", "$str.translate({97: $str, 98: None, 32: $code})", "str"),
    ("str.unbound", "str.upper($str)", "str"),
    ("str.encode-as", "$str.encode($codec, $errors)", "bytes"),
    ("str.encode-keywords", '$str.encode(encoding="ascii", errors=$errors)', "bytes"),
    ("str.round-trip", '$str.encode("utf-16").decode("utf-16")', "str"),
    ("str.of-bytes", 'str($full_bytes, "utf-8")', "str"),
    ("str.int-prefixed", "int(hex($int), 16)", "int"),
    ("str.int-binary", "int(bin($int), base=0)", "int"),
    ("str.int-long", 'int(str($tame) + "0" * 20)', ""),
    ("int.long-power", "2 ** (60 + $width)", ""),
    ("int.inverse", "pow($positive, -1, 101)", "int"),
    ("str.window", "$str[$cut:$cut:$stride]", "str"),
    ("str.head", "$str[:$cut]", "str"),
    ("str.tuple", "tuple($str)", ""),
    ("str.reversed", '"".join(reversed($str))', "str"),
    ("str.set", "sorted(set($str))", "strs"),
    ("str.enumerate", "list(enumerate($str))", ""),
    ("str.chain", '$word.upper().lower()[1:].split("b")[0]', "str"),
    ("format.named", '"{a}-{b!r}-{a:>4}".format(a=$str, b=$any)', "str"),
    ("format.braces", '"{{{}}} {!s} {!r}".format($any, $any, $any)', "str"),
    ("format.indexed", '"{0[0]} {1[a]}".format($full_ints, $full_table)', "str"),
    ("format.nested", '"{:{}}|".format($int, $positive)', "str"),
    ("format.plain", "format($any)", "str"),
    ("percent.named", '"%(a)s %(b)d" % $full_table', "str"),
    ("percent.star", '"%*d|%c" % ($width, $int, $code)', "str"),
    ("percent.any", '"%s|%r|%6s|%%" % ($any, $any, $any)', "str"),
    ("bytes.decode-as", "$bytes.decode($codec, $errors)", "str"),
    ("bytes.replace", "$bytes.replace($full_bytes[:1], $bytes)", "bytes"),
    ("bytes.join", "$bytes.join([$bytes, $bytes])", "bytes"),
    ("bytes.find-from", "$bytes.find($bytes, $cut)", "int"),
    ("bytes.octet-in", "$octet in $bytes", "bool"),
    ("bytes.zeros", "bytes($small)", "bytes"),
    ("bytes.of-text", 'bytes($str, "utf-8")', "bytes"),
    ("bytes.reversed", "list(reversed($bytes))", "ints"),
    ("bytes.sum", "sum($bytes)", "int"),
    ("buffer.bytes", "bytes($buffer)", "bytes"),
    ("buffer.of-list", "bytearray([$octet, $octet])", "buffer"),
    ("buffer.add", "$buffer + $bytes", "buffer"),
    ("buffer.slice", "$buffer[$cut:$cut]", "buffer"),
    ("buffer.eq", "$buffer == $bytes", "bool"),
    ("buffer.len", "len($buffer)", "int"),
    ("int.to-bytes", '$positive.to_bytes(2, "little")', "bytes"),
    ("int.to-signed-bytes", '$tame.to_bytes(4, "big", signed=True)', "bytes"),
    ("int.from-bytes", 'int.from_bytes($full_bytes, "big")', "int"),
    ("int.from-signed-bytes", 'int.from_bytes(bytes([1, $octet]), "little", signed=True)', "int"),
    ("int.bit-count", "$int.bit_count()", "int"),
    ("int.ratio", "$int.as_integer_ratio()", "row"),
    ("int.plus", "+$int", "int"),
    ("int.negative-power", "2 ** -$positive", "float"),
    ("int.hash", "hash($int) == hash($int)", "bool"),
    ("float.hex", "$float.hex()", "str"),
    ("float.ratio", "$exact.as_integer_ratio()", "row"),
    ("float.conjugate", "$float.conjugate()", "float"),
    ("float.round-keyword", "round($float, ndigits=$count)", "float"),
    ("float.infinity", '[float("inf") > $float, float("-inf"), float("nan") == $float]', ""),
    ("complex.add", "complex($tame, $tame) + $tame - 2j", ""),
    ("complex.mul", "complex($positive, $exact) * complex($positive, $positive)", ""),
    ("complex.div", "complex($positive, $positive) / complex(2, 0)", ""),
    ("complex.eq", "-complex($tame, $small) == $tame", "bool"),
    ("complex.parts", "[complex($tame, 1).real, complex(1, $tame).imag]", "floats"),
    ("ints.index-from", "[4, $int, 4].index(4, 1)", "int"),
    ("ints.special-len", "$ints.__len__()", "int"),
    ("table.special-item", "$full_table.__getitem__($key)", "int"),
    ("number.is-integer", "float($number).is_integer()", "bool"),
    ("number.divmod", "divmod($number, $divisor)", ""),
    ("number.round-digits", "round($number, $place)", "number"),
    ("number.power", "[$tame, $exact, $bool][$place] ** $small", "number"),
    ("strs.map-int", "list(map(int, [$digits, $digits]))", "ints"),
    ("strs.map-float", "list(map(float, [$decimal, $digits]))", "floats"),
    ("str.ascii", "ascii($str)", "str"),
    ("ints.repeat-left", "$count * $ints", "ints"),
    ("ints.max-spread", "max(*$full_ints)", "int"),
    ("ints.transpose", "list(zip(*$full_grid))", ""),
    ("ints.map-builtin", "list(map(str, $ints))", "strs"),
    ("ints.map-float", "list(map(float, $ints))", "floats"),
    ("ints.map-abs", "list(map(abs, $ints))", "ints"),
    ("ints.sorted-abs", "sorted($ints, key=abs, reverse=$bool)", "ints"),
    ("ints.sorted-no-key", "sorted($ints, key=None)", "ints"),
    ("ints.max-no-key", "max($full_ints, key=None)", "int"),
    ("number.sum", "sum([$tame, $exact, $bool], $tame)", "number"),
    ("ints.min-many", "min($int, $int, $int, $int, $int)", "int"),
    ("strs.sorted-lower", "sorted($strs, key=str.lower)", "strs"),
    ("strs.map-len", "list(map(len, $strs))", "ints"),
    ("row.index", "($int, 4).index(4)", "int"),
    ("row.spread", "(*$ints, $int)", "row"),
    ("row.key", "{$row: 1, $pair: 2}.get($row)", "any"),
    ("span.item", "range($cut, 12)[$place]", "int"),
    ("span.list", "list($span)", "ints"),
    ("span.repr", "repr($span)", "str"),
    ("span.sum", "sum($span, $exact)", "float"),
    ("span.slice", "$span[$cut:$cut:$stride]", "span"),
    ("span.eq", "$span == $span", "bool"),
    ("span.len", "len($span)", "int"),
    ("span.in", "$number in $span", "bool"),
    ("span.bool", "bool($span)", "bool"),
    ("span.reversed", "list(reversed($span))", "ints"),
    ("table.keywords", "dict(a=$int, b=$int)", "table"),
    ("table.of-pairs", "dict([($str, $int), ($str, $int)])", "table"),
    ("table.copy-with", "dict($table, a=$int)", "table"),
    ("table.eq", "$table == $table", "bool"),
    ("table.fromkeys-none", "dict.fromkeys($str)", "registry"),
    ("table.in-values", "$int in $table.values()", "bool"),
    ("table.in-items", "($key, $int) in $table.items()", "bool"),
    ("table.sorted-items", "sorted($table.items(), reverse=$bool)", ""),
    ("table.reversed", "list(reversed($table))", "strs"),
    ("table.max-by-value", "max($full_table.items(), key=lambda n: n[1])", ""),
    ("registry.get", "$registry.get($scalar, $any)", "any"),
    ("registry.eq", "$registry == $registry", "bool"),
    ("bag.spread", "{*$ints, $int}", "bag"),
    ("bag.le", "$bag <= $bag", "bool"),
    ("bag.ge", "$bag >= $bag", "bool"),
    ("bag.copy", "$bag.copy()", "bag"),
    ("bag.frozen", "sorted(frozenset($ints) | $bag)", "ints"),
    ("bag.frozen-eq", "frozenset($ints) == $bag", "bool"),
    ("bag.single", "str({$scalar})", "str"),
    ("mixed.display", "[$any, $any]", "mixed"),
    ("mixed.item", "[$any, $any][$place]", "any"),
    ("mixed.count", "$mixed.count($any)", "int"),
    ("mixed.in", "$any in $mixed", "bool"),
    ("mixed.eq", "$mixed == $mixed", "bool"),
    ("mixed.filter", "list(filter(None, $mixed))", "mixed"),
    ("mixed.all", "[any($mixed), all($mixed)]", "mixed"),
    ("any.eq", "$any == $any", "bool"),
    ("any.ne", "$any != $any", "bool"),
    ("any.not", "not $any", "bool"),
    ("any.or", "$any or $any", "any"),
    ("any.and", "$any and $any", "any"),
    ("any.is-not-none", "$any is not None", "bool"),
    ("any.is-true", "$any is True", "bool"),
    ("any.in-tuple", "$any in ($any, $any)", "bool"),
    ("any.is-one-of", "isinstance($any, (str, list, float))", "bool"),
    ("any.is-object", "isinstance($any, object)", "bool"),
    ("any.same-type", "type($any) == type($any)", "bool"),
    ("any.type-is", "type($any) is int", "bool"),
    ("any.type", "type($any)", ""),
    ("any.hasattr", 'hasattr($any, "append")', "bool"),
    ("any.tuple-item", "($any, $any)[$place]", "any"),
    ("any.dict-item", '{"k": $any}["k"]', "any"),
    ("sequence.len", "len($sequence)", "int"),
    ("sequence.slice", "$sequence[$cut:$cut]", "sequence"),
    ("sequence.stride", "$sequence[::$stride]", "sequence"),
    ("sequence.repeat", "$sequence * $count", "sequence"),
    ("sequence.sorted", "sorted($sequence)", "mixed"),
    ("sequence.reversed", "list(reversed($sequence))", "mixed"),
    ("consumer.in", "$small in $iterable", "bool"),
    ("consumer.spread", "[0, *$iterable, 1]", "ints"),
    ("consumer.joined", '",".join(map(str, $iterable))', "str"),
    ("consumer.next", "next(iter($iterable), None)", "any"),
    ("consumer.enumerate", "list(enumerate($iterable, $tame))", ""),
    ("consumer.enumerate-keyword", "list(enumerate($iterable, start=$tame))", ""),
    ("consumer.zip", "list(zip($iterable, $sequence))", ""),
    ("consumer.zip-three", "list(zip($iterable, $iterable, $str))", ""),
    ("consumer.zip-four", "list(zip($ints, $word, $full_row, $iterable))", ""),
    ("consumer.dict", "dict(zip($iterable, $iterable))", "registry"),
    ("consumer.sum-from", "sum($iterable, start=$int)", "int"),
]

ROWS = [
    *_text_arguments(),
    *_binary(),
    *_mixed(),
    *_untyped(),
    *_generator_arguments(),
    *_errors_as_values(),
    *_ARGUMENTS,
]

FAILURES: list[Row] = [
    ("failure.int-division", "$int // $zero", "ZeroDivisionError"),
    ("failure.division", "$number / $zero", "ZeroDivisionError"),
    ("failure.remainder", "$number % $zero", "ZeroDivisionError"),
    ("failure.divmod", "divmod($number, $zero)", "ZeroDivisionError"),
    ("failure.power", "$zero ** -1", "ZeroDivisionError"),
    ("failure.index", "$sequence[$cut]", "IndexError"),
    ("failure.key", "$table[$str]", "KeyError"),
    ("failure.int-key", "$index[$int]", "KeyError"),
    ("failure.int", "int($str)", "ValueError"),
    ("failure.float", "float($str)", "ValueError"),
    ("failure.list-index", "$ints.index($int)", "ValueError"),
    ("failure.str-index", "$str.index($char)", "ValueError"),
    ("failure.str-index-between", "$str.index($char, $cut, $cut)", "ValueError"),
    ("failure.str-rindex", "$str.rindex($char)", "ValueError"),
    ("failure.bytes-index", "$bytes.index($bytes)", "ValueError"),
    ("failure.max", "max($iterable)", "ValueError"),
    ("failure.chr", "ord(chr($place))", "ValueError"),
    ("failure.shift", "1 << $place", "ValueError"),
    ("failure.split", "$str.split($str)", "ValueError"),
    ("failure.step", "list(range(0, 3, $count))", "ValueError"),
    ("failure.octet", "bytes([$cut])", "ValueError"),
    ("failure.decode", "$bytes.decode($codec)", "ValueError"),
    ("failure.encode", "$str.encode($codec)", "ValueError"),
    ("failure.next", "next(iter($iterable))", "StopIteration"),
    ("failure.add", "$any + $any", "TypeError"),
    ("failure.sub", "$any - $scalar", "TypeError"),
    ("failure.mul", "$any * [$small, 1.5, None][$place]", "TypeError"),
    ("failure.order", "$any < $any", "TypeError"),
    ("failure.bits", "$any & $any", "TypeError"),
    ("failure.len", "len([$any][0])", "TypeError"),
    ("failure.negation", "-[$any][0]", "TypeError"),
    ("failure.contains", "$str in [$any][0]", "TypeError"),
    ("failure.iteration", "list([$any][0])", "TypeError"),
    ("failure.call", "[$any][0]()", "TypeError"),
    ("failure.hash", "{[$any][0]: 1}", "TypeError"),
    ("failure.sort", "sorted([$scalar, $scalar])", "TypeError"),
    ("failure.attribute", "[$any][0].upper()", "AttributeError"),
    ("failure.type-clash", "$str - $number", "TypeError"),
    ("failure.static-len", "len($scalar)", "TypeError"),
    ("failure.subscript", "[$any][0][$place]", "Exception"),
    ("failure.tuple-key", "$registry[$pair]", "KeyError"),
    ("failure.arity", "[lambda n: n, lambda: 1, lambda n, m=2: m][$place]($int)", "TypeError"),
    ("failure.pop", "$table.popitem()", "KeyError"),
    ("failure.infinite", 'int([$float, float("inf")][$place])', "OverflowError"),
    ("failure.overflow", "round(math.exp([$fraction, 1000.0][$place]), 6)", "OverflowError"),
    ("failure.log", "round(math.log($tame), 6)", "ValueError"),
    ("failure.sqrt", "math.sqrt($tame)", "ValueError"),
    ("failure.json", "json.loads($str)", "ValueError"),
]
"""In place of a result, these name what they may raise."""
