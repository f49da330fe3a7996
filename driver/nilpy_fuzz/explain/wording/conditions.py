"""Puts into words what a trigger asks for, where a title's code does not show it."""

import ast
from collections.abc import Iterator

from nilpy_fuzz.explain.wording.focus import Match, statement_of
from nilpy_fuzz.printable import clip
from nilpy_fuzz.source.edits import main_function
from nilpy_fuzz.source.names import is_dunder, scope_of
from nilpy_fuzz.source.program import FUNCTIONS
from nilpy_fuzz.source.quoting import heading, outline
from nilpy_fuzz.source.scopes import FRESH, Scoping
from nilpy_fuzz.source.sites.reader import OPERANDS, Site, sites_of
from nilpy_fuzz.source.sites.structure import Structure, member_in
from nilpy_fuzz.source.subject import Subject

MAX_CODE = 60
_MAX_CONDITIONS = 2
_STATIC = "class-attribute"
_PLAIN_TO_SEE = ("def", "class", "import", "self", "builtin")
_DECLARATIONS = ("import", "global", "nonlocal")
_ODD_ROUTES = ("closure", "property")
"""Those that are worth their words even beside another cause."""
_NOUNS = {"def": "function", "loop-variable": "loop variable", "builtin-type": "builtin type"}
_ROUTES = {
    "closure": "a captured {}",
    "property": "a property",
    "field": "a {} field",
    "untyped-field": "an untyped {} field",
    "global": "a global {}",
    "local": "a local {}",
    "loop-variable": "a loop variable",
    "parameter": "a {} in an untyped parameter",
    "typed-parameter": "a parameter annotated {}",
    "unpacked": "a {} from an unpacking",
}
_SCOPES = {
    "module": " at module level",
    "block": " in a module-level block",
    "nested": " in a nested def",
    "def": " in a def",
    "method": " in a method",
}
_CLAUSES = {
    "receiver": "the receiver of `{name}` is not named `self`",
    "homonym": "two classes have a member `{name}`",
    "overrides": "`{name}` is overridden",
    "namesake": "`{name}` names both a member and a {fact}",
    "retypes": "field `{name}` is given values of two types",
    "stale": "{code} reads a variable that is set later",
    "changes": "the loop changes the list that it runs over",
    "misfit": "the lengths differ",
    "shadows": "{code} shadows an outer {fact}",
    "one-line": "a block stands on its header's line",
    "alias": "{code} makes an alias",
    "off-chain": "{code} is not of the first base",
}
"""For the facts that need no more than the site's name, its code, or the fact's value."""


def code(text: str) -> str:
    return f"`{clip(text, MAX_CODE)}`"


def _noun(word: str) -> str:
    return _NOUNS.get(word, word)


def _name_in(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name("setattr"), [_, ast.Constant(str(name)), *_]):
            return name
    return getattr(node, "name", "") or member_in(node)


def _articled(text: str) -> str:
    is_before_a_vowel = text.startswith("a ") and text[2] in "aeiou"
    return "an" + text[1:] if is_before_a_vowel else text


class Conditions:
    def __init__(self, subject: Subject, matches: list[Match], focus: ast.stmt) -> None:
        self._subject = subject
        self._program = subject.program
        self._scoping = Scoping(subject.program)
        self._structure = Structure(subject.program, self._scoping)
        self._matches = matches
        self._focus = focus
        self._in_focus = [each for each in matches if statement_of(self._program, each) is focus]
        self._told: set[ast.AST] = {*ast.walk(focus)}
        """The statements that need no more words."""

    def setting(self) -> str:
        """Where the focus stands, if that matters: " in `__exit__`"."""
        function = scope_of(self._program, self._focus)
        if isinstance(function, FUNCTIONS):
            own = [each for each in self._matches if each.site.node is function]
            if any(map(self._shows_in_heading, own)):
                self._told.add(function)
                return f" in {code(heading(self._program, function))}"
            if is_dunder(function.name):
                self._told.add(function)
                return f" in `{function.name}`"
        block = self._program.parents[self._focus]
        for match in self._matches:
            if match.site.op == "except" and self._program.parents[match.site.node] is block:
                self._told.add(block)
                return f" under {code(heading(self._program, match.site.node))}"
        scopes = (each.site.fact("scope") for each in self._in_focus if each.needs("scope"))
        # The reducer would have taken the statements out of their def, had it not mattered.
        is_wrapped = function is main_function(self._program)
        scope = next(scopes, "def" if is_wrapped else "")
        goes_without_saying = scope == "def" and isinstance(self._focus, ast.Return)
        return "" if goes_without_saying else _SCOPES.get(scope, "")

    @staticmethod
    def _shows_in_heading(match: Match) -> bool:
        if match.site.op == "name":
            return False
        marks = match.site.marks - {"name", "overrides", "namesake", "rebinds", "shadows"}
        return any(map(match.needs, [*marks, "returns", "typed", "overflows", "inexact"]))

    def words(self) -> tuple[list[str], list[str]]:
        """The clauses that follow "when", and the code that follows "given". Two in all at most."""
        causes = self.causes()
        operands = {
            operand: described
            for match in reversed(self._in_focus)
            for letter, operand in zip(OPERANDS, match.site.operands, strict=False)
            if operand and (described := self._about_operand(match, letter, operand))
        }
        in_order = (operands[each] for each in sorted(operands, key=self._program.start))
        clauses = [*dict.fromkeys(in_order)]
        routes = [text for text, route in clauses if route in _ODD_ROUTES or (route and not causes)]
        when = [*causes, *routes][:_MAX_CONDITIONS]
        given = [*self._other_code()][:1] if not (causes or when[1:]) else []
        return when or ([] if given else [text for text, _ in clauses][:_MAX_CONDITIONS]), given

    def lead(self, said: str) -> list[str]:
        """The assignments beside the focus to what it calls, unless `said` speaks of them."""
        callees = (each.func for each in ast.walk(self._focus) if isinstance(each, ast.Call))
        for name in (each for each in callees if isinstance(each, ast.Name)):
            for binding in self._scoping.lookup(name.id, name)[:1]:
                statement = self._program.statement_of(binding.node)
                is_beside = statement in self._program.block_of(self._focus)
                text = heading(self._program, statement)
                if isinstance(statement, ast.Assign) and is_beside and text not in said:
                    self._told.add(statement)
                    return [text]
        return []

    def class_attribute(self) -> list[str]:
        """What a class body assigns to a member that the focus reads."""
        members = {member_in(each) for each in ast.walk(self._focus)}
        classes = (each for each in self._program.statements if isinstance(each, ast.ClassDef))
        return [
            f"{code(heading(self._program, statement))} in class `{owner.name}`"
            for owner in classes
            for statement in owner.body
            if isinstance(statement, ast.Assign) and statement not in self._told
            if ast.unparse(statement.targets[0]) in members
        ][:1]

    def definition(self) -> list[str]:
        """What binds a name in the focus, for a title that would otherwise leave it unexplained."""
        names = (each for each in ast.walk(self._focus) if isinstance(each, ast.Name))
        for name in names:
            for binding in self._scoping.lookup(name.id, name)[:1]:
                statement = self._program.statement_of(binding.node)
                text = outline(self._program, statement)
                is_whole = len(text) <= MAX_CODE and not text.endswith(": ...")
                if is_whole and statement not in self._told and binding.role != "import":
                    return [code(text)]
        return []

    def causes(self) -> list[str]:
        """What is unusual about the program's names, order, classes and stores."""
        clauses = (next(self._about_site(each), "") for each in self._matches)
        return [*filter(None, dict.fromkeys(clauses))]

    def _other_code(self) -> Iterator[str]:
        """The statements elsewhere that the trigger needs, and that nothing else has spoken of."""
        for match in self._matches:
            statement = statement_of(self._program, match)
            is_def = isinstance(statement, FUNCTIONS)
            is_special = is_def and match.site.fact("name") not in ("", "__init__")
            is_telling = self._shows_in_heading(match) or is_special if is_def else match.weight > 1
            if match.site.op == "call" and not match.site.marks:
                continue  # It only sets the program going.
            if is_telling and statement not in self._told and match.site.op not in _DECLARATIONS:
                if heading(self._program, statement) == heading(self._program, self._focus):
                    continue
                function = scope_of(self._program, statement)
                if match.site.op == "yield" and isinstance(function, FUNCTIONS):
                    yield f"that `{function.name}` is a generator"
                    continue
                whole = outline(self._program, statement)
                is_short = len(whole) <= MAX_CODE and not whole.endswith(": ...")
                is_short &= statement not in self._program.ancestors(self._focus)
                self._told.update(ast.walk(statement) if is_short else [statement])
                yield code(whole if is_short else heading(self._program, statement))

    def _about_site(self, match: Match) -> Iterator[str]:
        site, node = match.site, match.site.node
        if site.op == "name":
            yield self._about_name(site)
            return
        for key, clause in _CLAUSES.items():
            if match.needs(key):
                text = heading(self._program, node) if isinstance(node, ast.stmt) else None
                yield clause.format(
                    name=_name_in(node),
                    code=code(text or self._program.text(node)),
                    fact=_noun(site.fact(key)),
                )
        if match.needs("clash"):
            [name, *_] = self._structure.named_like_members(site.operands)
            role = next((each.role for each in self._scoping.lookup(name, node)), "builtin")
            yield _CLAUSES["namesake"].format(name=name, fact=_noun(role))
        if match.needs("forward"):
            for binding in self._structure.defined_later(node, site.operands)[:1]:
                definition = heading(self._program, self._program.statement_of(binding.node))
                yield f"{code(definition)} comes below its use"
        if match.needs("hides") and isinstance(node, FUNCTIONS):
            for parameter, outer in self._structure.hiding_parameters(node):
                yield f"parameter `{parameter.arg}` shadows an outer {_noun(outer.role)}"
        if match.needs("rebinds"):
            yield self._about_rebinding(site)
        if isinstance(node, ast.ClassDef):
            yield from self._about_class(match, node)

    def _about_name(self, site: Site) -> str:
        [name, *_] = (each.name for each in self._subject.bindings if each.node is site.node)
        role = _noun(site.fact("role"))
        if "twin" in site.marks:
            twins = {
                each.name for each in self._subject.bindings if each.name.lower() == name.lower()
            }
            return f"{' and '.join(map(code, sorted(twins)))} differ only in case"
        if "builtin" in site.marks:
            return f"{role} `{name}` shadows a builtin"
        return _articled(f"a {role} is named `{name}`")

    def _about_rebinding(self, site: Site) -> str:
        kind = _noun(site.fact("was").replace("none", "") or site.fact("rebinds"))
        if "borrowed" in site.marks:
            declares_global = "global" in sites_of(self._subject).ops
            kind = f"{'global' if declares_global else 'nonlocal'} {kind}"
        is_focus = site.node is self._focus
        rebinder = "it" if is_focus else code(heading(self._program, site.node))
        return f"{rebinder} rebinds {_articled('a ' + kind)}"

    def _about_class(self, match: Match, node: ast.ClassDef) -> Iterator[str]:
        is_dataclass = match.needs("decorator") and match.site.fact("decorator") == "dataclass"
        if match.needs("bases"):
            bases = " and ".join(code(self._program.text(each)) for each in node.bases)
            if match.needs("inherits") and match.site.fact("inherits") == "dataclass":
                bases = f"dataclass {bases}"
            yield f"{'dataclass ' if is_dataclass else ''}`{node.name}` inherits from {bases}"
        elif is_dataclass and not any(each.needs("inherits") for each in self._matches):
            yield f"`{node.name}` is a dataclass"

    def _about_operand(
        self, match: Match, letter: str, operand: ast.expr
    ) -> tuple[str, str] | None:
        """What a name, a field or a call in the focus stands for, and its route if that matters."""
        kind, route = match.site.fact(letter), match.site.fact(f"{letter}.route")
        callee = self._scoping.callee(operand) if isinstance(operand, ast.Call) else None
        route_matters = any(map(match.needs, (f"{letter}.route", "either.route")))
        matters = route_matters or any(map(match.needs, (letter, f"{letter}.op")))
        is_opaque = callee or isinstance(operand, ast.Name | ast.Attribute)
        if not is_opaque and matters and self._calls_a_definition(operand):
            is_opaque, route_matters = True, False
        is_in_heading = "parameter" in route and scope_of(self._program, operand) in self._told
        if not (kind and is_opaque and matters) or route in _PLAIN_TO_SEE:
            return None
        if isinstance(scope_of(self._program, operand), ast.Lambda) and "parameter" in route:
            return None
        text = code(self._program.text(operand))
        if callee and match.site.op == "print()":
            return None  # The title already says what it should have given.
        if callee:
            self._told.add(callee.body[-1])
            returns = (each for each in self._matches if each.site.node is callee.body[-1])
            routes = (each.site.fact("a.route") for each in returns if each.needs("a.route"))
            route = next((each for each in routes if each in _ODD_ROUTES), "")
            return f"{text} returns {self._value(kind, route)}", route
        route = route if route_matters and not is_in_heading else ""
        if route.startswith(FRESH):
            return f"`{member_in(operand)}` is read straight from a new object", route
        reads = (each for each in self._in_focus if each.site.node is operand)
        if any(each.needs("member") and each.site.fact("member") == _STATIC for each in reads):
            return f"{text} is {self._value(kind, '')} set in the class body", _STATIC
        if kind == "object" and not route and (methods := self._special_methods()):
            return f"{text} has {' and '.join(map(code, methods))}", route
        if kind in ("object", "function", "lambda") and route in ("", "local", "global"):
            return None
        return f"{text} is {self._value(kind, route)}", route

    def _calls_a_definition(self, operand: ast.expr) -> bool:
        """Then its code does not show its type: `[f()][0]`."""
        nodes = ast.walk(operand) if isinstance(operand, ast.Subscript) else [operand]
        callees = (each.func for each in nodes if isinstance(each, ast.Call))
        names = (each for each in callees if isinstance(each, ast.Name))
        return any(self._scoping.lookup(each.id, each) for each in names)

    def _special_methods(self) -> list[str]:
        names = (each for each in self._scoping.members if is_dunder(each) and each != "__init__")
        return [*names][:_MAX_CONDITIONS]

    @staticmethod
    def _value(kind: str, route: str) -> str:
        if kind == "none" and route not in _ROUTES:
            return "None"
        kind = "bytes object" if kind == "bytes" else kind
        return _articled(_ROUTES.get(route, "a {}").format(_noun(kind).replace("none", "None")))
