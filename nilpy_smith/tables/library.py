"""Rows for the pure library modules. A row belongs to the module whose names it uses."""

import re

from nilpy_smith.tables.operations import Row

_WHOLE = "math re json base64 html io os textwrap copy colorsys codecs configparser sys"
_MEMBERS = {
    "bisect": "bisect_left bisect_right insort_left insort_right",
    "collections": "Counter",
    "dataclasses": "dataclass field",
    "itertools": "count chain",
    "pathlib": "Path",
    "string": "capwords ascii_lowercase ascii_uppercase digits hexdigits",
    "typing": "Any Callable Dict List Optional Set Tuple Union cast overload",
    "urllib.parse": "quote unquote urlparse urlsplit urlunparse urlunsplit",
}
_MODULE_OF = {name: name for name in _WHOLE.split()} | {
    name: module for module, names in _MEMBERS.items() for name in names.split()
}
MODULES = sorted({*_MODULE_OF.values()})
_LIBRARY_NAME = re.compile(rf"(?<![\w.$])(?:{'|'.join(_MODULE_OF)})\b")


def module_of(spelling: str) -> str:
    found = _LIBRARY_NAME.search(spelling)
    return _MODULE_OF[found[0]] if found else ""


def _import(name: str) -> str:
    return f"import {name}" if name in MODULES else f"from {_MODULE_OF[name]} import {name}"


def imports_for(source: str) -> str:
    return "".join(_import(name) + "\n" for name in sorted({*_LIBRARY_NAME.findall(source)}))


def import_of(module: str) -> str:
    """The plainest import that the rows of this module rely on."""
    return _import(_MEMBERS.get(module, module).split()[0])


ROWS: list[Row] = [
    ("math.floor", "math.floor($float)", "int"),
    ("math.ceil", "math.ceil($float)", "int"),
    ("math.trunc", "math.trunc($float)", "int"),
    ("math.fabs", "math.fabs($int)", "float"),
    ("math.sqrt", "math.sqrt($positive)", "float"),
    ("math.gcd", "math.gcd($int, $int)", "int"),
    ("math.lcm", "math.lcm($tame, $tame)", "int"),
    ("math.factorial", "math.factorial($width)", "int"),
    ("math.comb", "math.comb($width, $small)", "int"),
    ("math.perm", "math.perm($width, $small)", "int"),
    ("math.copysign", "math.copysign($float, $float)", "float"),
    ("math.fmod", "math.fmod($float, $fdivisor)", "float"),
    ("math.modf", "math.modf($float)", ""),
    ("math.prod", "math.prod([$tame, $tame, $exact])", "float"),
    ("math.fsum", "math.fsum($exacts)", "float"),
    ("math.pow", "math.pow($exact, $count)", "float"),
    ("math.isnan", "[math.isnan($float), math.isinf($float)]", "mixed"),
    ("math.constants", "[math.pi, math.e, $float < math.inf]", "mixed"),
    # Rounded, as the last digit may differ between C libraries.
    *(
        (f"math.{name}", f"round(math.{name}($fraction), 6)", "float")
        for name in "sin cos tan asin acos atan exp sinh cosh tanh degrees radians".split()
    ),
    *(
        (f"math.{name}", f"round(math.{name}($positive), 6)", "float")
        for name in ("log", "log2", "log10")
    ),
    ("math.hypot", "round(math.hypot($tame, $exact), 6)", "float"),
    *(
        (f"re.{name}", f"re.{name}($pattern, $sentence) is None", "bool")
        for name in ("match", "search", "fullmatch")
    ),
    ("re.findall", "re.findall($pattern, $sentence)", ""),
    ("re.ignore-case", "re.findall($pattern, $sentence, re.IGNORECASE)", ""),
    ("re.sub", "re.sub($pattern, $char, $sentence)", "str"),
    ("re.sub-count", "re.sub($pattern, $word, $sentence, count=$small)", "str"),
    ("re.sub-groups", r're.sub(r"(\w)(\w)", r"\2\1", $sentence)', "str"),
    ("re.group", r're.search(r"(\w)(\w*)", $sentence).group($bool + 1)', "str"),
    ("re.start", r're.search(r"\s", $sentence).start()', "int"),
    ("re.compiled", "re.compile($pattern).findall($sentence)", ""),
    ("re.escape", "re.escape($sentence)", "str"),
    ("json.dumps", "json.dumps([$scalar, $table, None, $row])", "str"),
    ("json.dumps-str", "json.dumps($str)", "str"),
    ("json.dumps-sorted", "json.dumps($table, sort_keys=$bool)", "str"),
    ("json.dumps-indented", 'repr(json.dumps({"k": $grid}, indent=$small))', "str"),
    ("json.dumps-unescaped", "json.dumps($strs, ensure_ascii=False)", "str"),
    ("json.loads", "json.loads($json)", ""),
    ("json.round-trip", "json.loads(json.dumps($table))", "table"),
    ("base64.encode", "base64.b64encode($bytes)", "bytes"),
    ("base64.decode", "base64.b64decode(base64.b64encode($bytes))", "bytes"),
    ("html.escape", "html.escape($sentence + $str)", "str"),
    ("html.escape-quotes", "html.escape($str, $bool)", "str"),
    ("html.unescape", 'html.unescape("&lt;&#65;&amp;amp;" + $str)', "str"),
    ("io.read", "io.StringIO($str).read($count)", "str"),
    ("io.getvalue", "io.StringIO($str).getvalue()", "str"),
    ("io.write", "io.StringIO().write($str)", "int"),
    ("io.bytes", "io.BytesIO($bytes).getvalue()", "bytes"),
    *(
        (f"os.{name}", f"os.path.{name}($path)", "")
        for name in ("basename", "dirname", "isabs", "normpath", "split", "splitext")
    ),
    ("os.join", "os.path.join($path, $path)", "str"),
    ("os.join-three", "os.path.join($path, $str, $path)", "str"),
    *((f"pathlib.{name}", f"Path($path).{name}", "str") for name in ("name", "stem", "suffix")),
    ("pathlib.parent", "str(Path($path).parent)", "str"),
    ("pathlib.divide", "str(Path($path) / $path)", "str"),
    ("pathlib.joinpath", "str(Path($path).joinpath($word))", "str"),
    ("pathlib.with-suffix", 'str(Path($word).with_suffix(".x"))', "str"),
    ("pathlib.with-name", 'str(Path("a/b").with_name($word))', "str"),
    ("textwrap.dedent", r'repr(textwrap.dedent("  a\n    b\n\n  " + $str))', "str"),
    ("itertools.count", "next(count($tame))", "int"),
    ("itertools.chain", "list(chain($ints, $row))", "ints"),
    ("collections.counter", "dict(Counter($strs))", "table"),
    ("collections.missing", "Counter($ints)[$small]", "int"),
    ("collections.most-common", "Counter($full_strs).most_common($small)", ""),
    ("bisect.left", "bisect_left($sorted_ints, $int)", "int"),
    ("bisect.right", "bisect_right($sorted_ints, $int, $small)", "int"),
    ("copy.list", "copy.copy($grid)", "grid"),
    ("copy.any", "copy.copy($any)", "any"),
    *(
        (
            f"colorsys.{name}",
            f"[round(n, 6) for n in colorsys.{name}($fraction, $fraction, 0.5)]",
            "",
        )
        for name in ("rgb_to_hsv", "hsv_to_rgb", "rgb_to_hls", "hls_to_rgb")
    ),
    ("string.capwords", "capwords($sentence)", "str"),
    ("string.letters", "ascii_lowercase[$cut] + ascii_uppercase[:$cut]", "str"),
    ("string.constants", "$char in ascii_lowercase + ascii_uppercase", "bool"),
    ("string.digits", "[$char in digits, $char in hexdigits]", "mixed"),
    ("codecs.encode", 'codecs.encode($str, "utf-8")', "bytes"),
    ("codecs.decode", 'codecs.decode($bytes, "latin-1")', "str"),
    ("typing.cast", "cast(int, $int)", "int"),
    ("sys.platform", "isinstance(sys.platform, str) and $bool", "bool"),
    ("urllib.quote", "quote($sentence)", "str"),
    ("urllib.quote-safe", "quote($path, safe=$char)", "str"),
    ("urllib.unquote", "unquote(quote($str))", "str"),
    ("urllib.split", "urlsplit($url).netloc", "str"),
    ("urllib.parse", "urlparse($url).path", "str"),
    ("urllib.unsplit", "urlunsplit(urlsplit($url))", "str"),
    ("urllib.unparse", "urlunparse(urlparse($url))", "str"),
]
