"""Picks the statement that a title is about."""

import ast
import re
from dataclasses import dataclass

from nilpy_fuzz.execution.outcome import Divergence, Trial
from nilpy_fuzz.explain.learn import prominence
from nilpy_fuzz.explain.trigger import Pattern, Trigger
from nilpy_fuzz.source.names import mentions
from nilpy_fuzz.source.program import DEFINITIONS, Program, is_call_of
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.sites.reader import Site, Sites


@dataclass(frozen=True)
class Match:
    """A site of the repro, and the pattern of the trigger that it meets."""

    site: Site
    pattern: Pattern

    def needs(self, key: str) -> bool:
        """Whether the site has this fact, and the trigger speaks of it."""
        return key in self.site.facts and any(each.key == key for each in self.pattern.conditions)

    @property
    def weight(self) -> int:
        """0 for what only gets the repro to run, or to show its result."""
        if self.site.op != "return":
            return prominence(self.pattern)
        if self.site.fact("a.route") == "literal" and self.site.fact("a.op") != "literal":
            return 0
        return prominence(self.pattern) + any(map(self.needs, ("a", "a.op")))


def matches_of(trigger: Trigger, sites: Sites) -> list[Match]:
    """The most telling first."""
    return [Match(site, each) for each in trigger.patterns for site in each.find(sites)]


def statement_of(program: Program, match: Match) -> ast.stmt:
    return program.statement_of(match.site.node)


def _failing_statement(minimal: Trial) -> ast.stmt | None:
    """The one that is refused, or that was to print the first wrong line."""
    subject, divergence = minimal.subject, minimal.divergence
    assert divergence
    if divergence.is_at_compile_time:
        return subject.program.statement_at(divergence.line)
    has_the_right_lines = {*minimal.outcome.stdout.split("\n")} == {*subject.expected.split("\n")}
    if divergence.kind == "wrong-output" and has_the_right_lines:
        return None  # What prints them is sound, and what sets it going is not.
    lines = subject.printed_by[divergence.output_line :]
    return subject.program.statement_at(lines[0]) if lines else None


def _result_of(program: Program, statement: ast.stmt) -> ast.Return | None:
    """The `return` that gave the value which this statement prints or returns."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call) and is_call_of(statement, "print"):
        value = value.args[-1] if value.args else None
    callee = Scoping(program).callee(value) if isinstance(value, ast.Call) else None
    last = callee.body[-1] if callee else None
    return last if isinstance(last, ast.Return) else None


def _can_be_trusted(failing: ast.stmt, divergence: Divergence, *, has_a_match: bool) -> bool:
    """A diagnostic's line can be wrong, and `print(1)` only shows that it was reached."""
    names = {name for node in ast.walk(failing) for name in mentions(node)}
    if divergence.is_at_compile_time:
        return has_a_match or not names.isdisjoint(re.findall(r"\w+", divergence.message))
    match failing:
        case ast.Expr(ast.Call(args=[ast.Constant()])) if names == {"print"}:
            return False
    return True


def _is_definition(program: Program, statement: ast.stmt) -> bool:
    is_member = isinstance(program.parents[statement], ast.ClassDef)
    return is_member or isinstance(statement, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def focus_of(minimal: Trial, matches: list[Match]) -> ast.stmt:
    """Where the failure shows or, if that only prints a result, where the result is made."""
    program, divergence = minimal.subject.program, minimal.divergence
    assert divergence
    weights: dict[ast.stmt, int] = {}
    for match in matches:
        statement = statement_of(program, match)
        weights[statement] = max(weights.get(statement, 0), match.weight)
    chain: list[ast.stmt] = []
    shown = _failing_statement(minimal)
    while shown and shown not in chain:
        chain.append(shown)
        shown = None if divergence.is_at_compile_time else _result_of(program, shown)
    if chain and _can_be_trusted(chain[0], divergence, has_a_match=chain[0] in weights):
        return max(chain, key=lambda each: weights.get(each, 0))
    candidates = [*weights]
    if not divergence.is_at_compile_time:
        # At run time nothing goes wrong in a definition, but in what uses it.
        candidates = [each for each in weights if not _is_definition(program, each)]
    focus = max(reversed(candidates), key=weights.__getitem__, default=program.tree.body[-1])
    is_caught = isinstance(focus, ast.Try) and focus.handlers and not divergence.is_at_compile_time
    return focus.body[-1] if isinstance(focus, ast.Try) and is_caught else focus
