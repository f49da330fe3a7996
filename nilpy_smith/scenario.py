"""Expands a template into statements, filling its holes from the program's swarm."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from nilpy_smith.kinds import KIND_VARIABLES, KINDS
from nilpy_smith.place import Place
from nilpy_smith.template import ITERABLES, Node, Template, split_arguments
from nilpy_smith.tree import SLOT, Expr, Line, Statement
from nilpy_smith.uses import Cell

if TYPE_CHECKING:
    from nilpy_smith.builder import Builder

_CHOICE = re.compile(r"«(?:#(\w) )?(.*?)»")
_NAME = re.compile(r"\b[A-Za-z]+_\b")
_ANNOTATION = re.compile(r"\$([:>])(\w+)")
_HOLE = re.compile(r"\$via\(([\w.]+)\)|\$(=?)(\w+)|\bVALUE\b")
_DEFINITION = re.compile(r"(?:def|class) (\w+)")
_OWN_SCOPE = ("def ", "class ")
_HOLE_WEIGHT = 2


class Expansion:
    """One instance of a template: its own names, kinds and choices."""

    def __init__(self, builder: Builder, template: Template, value: Expr | None = None) -> None:
        self._builder = builder
        self._template = template
        self._value = value
        self._names: dict[str, str] = {}
        self._kinds = {"V": value.kind} if value else {}
        self._choices: dict[str, int] = {}

    def into(self, place: Place) -> Expr | None:
        """Adds the statements to `place`, and returns the expression of a final `=>` line."""
        # A scenario mutates what its holes give it, so those must not alias the variables.
        unshared = [each for each in place.variables if not KINDS[each.kind].mutable]
        place = replace(place, variables=unshared)
        nodes = self._template.nodes
        lifted = self._lifted(nodes)
        made = self._builder.reusable.get(self._template.name)
        self._names |= made or {}
        for at, node in enumerate(nodes):
            if node.text.startswith("=> "):
                return self._expression(self._spell(node.text[3:]), place)
            if at not in lifted:
                self._emit(node, place)
            elif not made:
                top = place.detached()
                self._emit(node, top)
                self._builder.definitions.extend(top.statements)
                if "reused" in self._template.flags:
                    self._builder.reusable[self._template.name] = dict(self._names)
        return None

    def _lifted(self, nodes: tuple[Node, ...]) -> set[int]:
        """The nodes that go to module level: every class, and most functions that can."""
        flags = self._template.flags
        may_nest = self._builder.nests and flags.isdisjoint({"top", "reused"})
        nests = may_nest and self._builder.dice.chance(0.5)
        local = {"VALUE"} if self._value and not self._value.kind else set()
        lifted = set()
        for at, node in enumerate(nodes):
            defined = _DEFINITION.match(node.text)
            needs_place = nests or local & {*re.findall(r"\w+", node.whole)}
            if node.text.startswith(("class ", "@dataclass", "top ")) or (
                defined and not needs_place
            ):
                lifted.add(at)
            elif defined:
                local.add(defined[1])
            else:
                local.update(_NAME.findall(node.whole.partition(" = ")[0]))
        return lifted

    def _emit(self, node: Node, place: Place) -> None:
        dice = self._builder.dice
        if node.text == "@mix":
            for _ in range(dice.between(3, 6)):
                self._emit(dice.pick(node.body), place)
        elif node.text == "...":
            self._builder.aside(place)
        elif (text := self._spell(node.text.removeprefix("top "))).startswith("see("):
            cell = Cell(self._template.name, "", place.scope)
            for argument in split_arguments(text[4:-1]):
                self._builder.observe(place, self._expression(argument, place), (cell,))
        elif text:
            header = self._expression(text, place)
            body = self._body(node, place.detached() if text.startswith(_OWN_SCOPE) else place)
            place.statements.append(Line(header.spelling, header.operands, body))

    def _body(self, node: Node, place: Place) -> tuple[Statement, ...]:
        inner = place.inner()
        for child in node.body:
            self._emit(child, inner)
        return tuple(inner.statements or [Line("pass")]) if node.body else ()

    def _spell(self, text: str) -> str:
        text = _CHOICE.sub(self._choose, text)
        text = _NAME.sub(self._name, text)
        return _ANNOTATION.sub(self._annotate, text)

    def _choose(self, match: re.Match[str]) -> str:
        options = match[2].split("¦")
        drawn = self._builder.dice.between(0, len(options) - 1)
        return options[self._choices.setdefault(match[1], drawn) if match[1] else drawn]

    def _name(self, match: re.Match[str]) -> str:
        if match[0] not in self._names:
            self._names[match[0]] = self._builder.names.fresh(match[0])
        return self._names[match[0]]

    def _annotate(self, match: re.Match[str]) -> str:
        annotation = KINDS[self._kind(match[2])].annotation
        required = self._builder.profile.annotates_all or "typed" in self._template.flags
        if not annotation or not (required or self._builder.dice.chance(0.4)):
            return ""
        return f": {annotation}" if match[1] == ":" else f" -> {annotation}"

    def _kind(self, name: str) -> str:
        if name in KIND_VARIABLES and name not in self._kinds:
            self._kinds[name] = self._builder.dice.pick(KIND_VARIABLES[name])
        return self._kinds.get(name, name)

    def _expression(self, text: str, place: Place) -> Expr:
        operands = tuple(self._fill(hole, place) for hole in _HOLE.finditer(text))
        # v1 folds a value by its kind, so its scenarios declare one: `see(x_ :: int)`.
        spelling, _, declared = _HOLE.sub(SLOT, text).partition(" :: ")
        return Expr(spelling, operands, kind=self._kind(declared))

    def _fill(self, hole: re.Match[str], place: Place) -> Expr:
        builder = self._builder
        carried, literal_only, kind = hole.groups()
        if carried:
            return builder.carry(place, Expr(carried))
        if not kind:
            assert self._value, "VALUE stands only in a route"
            return self._value
        if kind == "iterable":
            chosen = builder.dice.pick(builder.drawn("iterable") or ["iterable.list"])
            iterable = Expansion(builder, ITERABLES[chosen]).into(place)
            assert iterable, "an iterable ends with `=>`"
            return iterable
        if literal_only:
            return builder.literal(self._kind(kind))
        is_receiver = hole.string.startswith((".", "["), hole.end())
        return builder.operand(place, self._kind(kind), _HOLE_WEIGHT, may_nest=not is_receiver)
