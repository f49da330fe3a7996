"""The part of a finding that clues are read from, and what shows in its repro's syntax."""

import ast
from dataclasses import dataclass
from functools import cached_property

from nilpy_fuzz.explain.trigger import Pattern, Trigger, parse_trigger
from nilpy_fuzz.ledger.kinship.essence import essence_of
from nilpy_fuzz.source.names import scope_of
from nilpy_fuzz.source.program import Program
from nilpy_fuzz.source.scopes import DISPLAYS, is_literal

Clue = tuple[object, ...]


def _skeleton(node: object) -> object:
    if isinstance(node, list):
        return tuple(map(_skeleton, node))
    if not isinstance(node, ast.AST):
        return node
    if is_literal(node) or isinstance(node, ast.operator):
        return "any"
    return type(node), *(_skeleton(held) for _, held in ast.iter_fields(node))


@dataclass(frozen=True)
class Signs:
    trigger_text: str
    kind: str
    message: str
    repro: str
    expected: str
    actual: str

    @property
    def trigger(self) -> Trigger:
        return parse_trigger(self.trigger_text)

    @property
    def essence(self) -> Trigger:
        return essence_of(self.trigger_text)

    @property
    def heart(self) -> Pattern:
        return self.essence.patterns[0]

    def values(self, *keys: str) -> frozenset[str]:
        """Those that any pattern asks for."""
        return frozenset(
            value for each in self.trigger.patterns for key in keys for value in each.asks(key)
        )

    @cached_property
    def program(self) -> Program:
        return Program(self.repro)

    @property
    def skeleton(self) -> object:
        """The repro, whatever its literals and arithmetic operators."""
        return _skeleton(self.program.tree)

    def _defined(self, kind: type[ast.FunctionDef | ast.ClassDef]) -> set[str]:
        return {each.name for each in self.program.statements if isinstance(each, kind)}

    @property
    def reads_a_new_object(self) -> bool:
        for node in self.program.nodes:
            match node:
                case ast.Attribute(value=ast.Call(func=ast.Name(id=name))):
                    is_called = getattr(self.program.parents[node], "func", None) is node
                    if not is_called and name in self._defined(ast.ClassDef):
                        return True
        return False

    @property
    def copies_a_variable(self) -> bool:
        return any(
            isinstance(each, ast.Assign)
            and all(isinstance(side, ast.Name) for side in (*each.targets, each.value))
            for each in self.program.statements
        )

    @property
    def unpacks_a_function(self) -> bool:
        return any(
            getattr(item, "id", None) in self._defined(ast.FunctionDef)
            for each in self.program.statements
            if isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Tuple)
            for item in getattr(each.value, "elts", ())
        )

    @property
    def holds_a_generator(self) -> bool:
        """Whether a container is given what a def with `yield` makes."""
        program = self.program
        yields = (each for each in program.nodes if isinstance(each, ast.Yield))
        makers = {getattr(scope_of(program, each), "name", "") for each in yields}
        return any(
            getattr(each.func, "id", None) in makers and isinstance(program.parents[each], DISPLAYS)
            for each in program.nodes
            if isinstance(each, ast.Call)
        )

    @property
    def has_nested_def(self) -> bool:
        program = self.program
        defs = (each for each in program.statements if isinstance(each, ast.FunctionDef))
        return any(isinstance(scope_of(program, each), ast.FunctionDef) for each in defs)

    @property
    def has_bytes(self) -> bool:
        return any(isinstance(getattr(each, "value", None), bytes) for each in self.program.nodes)
