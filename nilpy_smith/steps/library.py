"""Library objects that keep state, and a bare import of each module as its probe."""

from nilpy_smith.core.place import Place, scenario
from nilpy_smith.core.registry import declare
from nilpy_smith.core.tree import Expr
from nilpy_smith.tables.library import MODULES

for _module in MODULES:
    declare(f"library.{_module}", "library", needs="int.add", module=_module)


def _stateful(name: str, module: str, start: str, changes: list[str], reads: list[str]) -> None:
    """A few of the changes in any order, each followed by a read. `{0}` is the object."""

    @scenario(name, module=module, family="library")
    def run(place: Place) -> None:
        made = place.hold(start)
        for change in [changes[0], *place.dice.shuffled(changes[1:])[:2]]:
            place.say(change.format(made))
            alias = place.carry(Expr(made))
            place.see(place.pick(*reads).format("$"), alias)


_stateful(
    "io.text-stream",
    "io",
    "io.StringIO()",
    ["{0}.write($str)", "{0}.write($word)", "{0}.seek(0)"],
    ["{0}.getvalue()", "{0}.tell()", "{0}.read()", "{0}.read($small)"],
)
_stateful(
    "io.byte-stream",
    "io",
    "io.BytesIO()",
    ["{0}.write($bytes)", "{0}.write($full_bytes)", "{0}.seek(0)"],
    ["{0}.getvalue()", "{0}.tell()", "{0}.read()"],
)
_stateful(
    "collections.counting",
    "collections",
    "Counter()",
    ["{0}[$key] += $positive", "{0}.update($full_strs)", "{0}[$str] -= 1"],
    ["{0}[$key]", "dict({0})", "{0}.most_common()", "len({0})"],
)
_stateful(
    "bisect.inserting",
    "bisect",
    "[0, 2, 5]",
    ["insort_left({0}, $number)", "insort_right({0}, $number)", "insort_left({0}, $small)"],
    ["{0}"],
)
_stateful(
    "configparser.settings",
    "configparser",
    "configparser.ConfigParser()",
    [
        '{0}.add_section("s")',
        '{0}.set("s", $key, $word)',
        r'{0}.read_string("[t]\nA = 1\nb: x y\n")',
    ],
    ["{0}.sections()", '{0}.has_option("s", $key)', '{0}.options("s")', '{0}.items("s")'],
)
