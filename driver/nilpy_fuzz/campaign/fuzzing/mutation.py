"""Mutates real programs, for as long as CPython still runs them cleanly."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from nilpy_fuzz.campaign.fuzzing.splicing import splice
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.explain.variations.operations import other_operations
from nilpy_fuzz.explain.variations.settings import (
    other_annotations,
    other_routes,
    other_scopes,
    other_uses,
)
from nilpy_fuzz.explain.variations.values import other_values
from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.shrink.slipping import writes_something_new
from nilpy_fuzz.source.edits import respell, wrap
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.names import BUILTINS, is_dunder
from nilpy_fuzz.source.program import Program, apply, edit_between, is_call_of, parse_if_valid
from nilpy_fuzz.source.slices import Slicer
from nilpy_fuzz.source.spelling import with_each_variable_renamed
from nilpy_fuzz.source.subject import Subject
from nilpy_smith import PROFILES, generate
from nilpy_smith.dice import Dice
from nilpy_smith.names import PASCAL_WORDS
from nilpy_smith.probes import probe_recipe

_WHOLE_LANGUAGE = "nilpy"
_MAX_MUTANT_LINES = 80
_SLICE_ATTEMPTS = 3


@dataclass(frozen=True)
class Parent:
    name: str
    files: Files
    is_ours: bool = False
    """Whether it is a member of the suite, which its mutants may then join."""


def _renamings(subject: Subject) -> Iterator[Variation]:
    source = subject.source

    def word_for(name: str) -> str | None:
        word = PASCAL_WORDS[(len(source) + sum(map(ord, name))) % len(PASCAL_WORDS)]
        return None if name == "self" or is_dunder(name) else word

    for name, renamed in with_each_variable_renamed(source, word_for):
        yield Variation(f"`{name}` renamed", edit_between(source, renamed))


def _respellings(subject: Subject) -> Iterator[Variation]:
    yield Variation("respelt", edit_between(subject.source, respell(subject.program)))


_MUTATORS = (
    *[other_routes] * 5,
    *[other_values] * 2,
    other_annotations,
    other_operations,
    other_scopes,
    other_uses,
    _renamings,
    _respellings,
)


def _construct(node: ast.AST) -> object:
    match node:
        case ast.Constant(value=value):
            return type(value), type(value) is int and value >= 2**31
        case ast.Name(id=name) if name in BUILTINS and name != "print":
            return "a builtin"
        case ast.arg(annotation=annotation):
            return "a parameter", bool(annotation)
        case ast.FunctionDef(decorator_list=decorators, returns=returns):
            return "a def", bool(decorators), bool(returns)
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) | ast.Compare(ops=[operator, *_]):
            return type(node), type(operator)
    return type(node)


def constructs(program: Program) -> set[object]:
    return {*map(_construct, program.nodes)}


@cache
def _dialect(profile: str) -> set[object]:
    """The constructs that the generator writes under a profile."""
    recipes = (probe_recipe(feature, profile) for feature in PROFILES[profile].features)
    programs = (Program(generate(recipe).source(trace=True)) for recipe in recipes)
    return set().union(*map(constructs, programs))


def _excerpt(oracle: Oracle, subject: Subject, dice: Dice) -> Subject | None:
    """One printed value with what it depends on: a mutation there is sure to be observed."""
    printing = {*subject.printed_by}
    prints = [
        each
        for each in subject.program.statements
        if is_call_of(each, "print") and each.lineno in printing
    ]
    slicer = Slicer(subject)
    for _ in range(_SLICE_ATTEMPTS if prints else 0):
        part = oracle.edit(subject, slicer.slice_to(dice.pick(prints)))
        part = part and oracle.edit(part, respell(part.program))
        if part and part.expected and len(part.program.lines) <= _MAX_MUTANT_LINES:
            return part
    return None


def mutate(
    oracle: Oracle, files: Files, seed: int, profile: str, donor: Files | None = None
) -> Subject | None:
    """A mutant has no construct that its parents and the profile all lack."""
    dice = Dice(f"mutation {seed}")
    parent = oracle.try_observe(files)
    excerpt = parent and _excerpt(oracle, parent, dice)
    if not parent or not excerpt:
        return None
    other = donor and oracle.try_observe(donor)
    if graft := other and _excerpt(oracle, other, dice):
        excerpt = splice(oracle, excerpt, graft, dice)
    allowed = (
        None
        if profile == _WHOLE_LANGUAGE
        else _dialect(profile) | constructs(parent.program) | constructs(excerpt.program)
    )

    def changed(subject: Subject, source: str) -> Subject:
        program = parse_if_valid(source)
        if not program or writes_something_new(subject.program, program):
            return subject
        new = (
            oracle.edit(subject, source) if not allowed or constructs(program) <= allowed else None
        )
        return new if new and new.expected and not new.is_unspecified else subject

    mutant = changed(excerpt, apply(excerpt.source, wrap(excerpt.program)))
    for _ in range(dice.between(2, 5)):
        if variations := [each for each in dice.pick(_MUTATORS)(mutant) if each.edit]:
            mutant = changed(mutant, apply(mutant.source, dice.pick(variations).edit))
    return mutant
