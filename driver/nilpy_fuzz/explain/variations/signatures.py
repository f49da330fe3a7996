"""Variations of each part of a signature, and of how a call passes its arguments."""

import ast
from collections.abc import Iterator
from copy import copy

from nilpy_fuzz.explain.variations.variation import Variation
from nilpy_fuzz.source.edits import double_quoted, fresh_name
from nilpy_fuzz.source.program import Program, Splice
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.subject import Subject


def _changed(old: ast.arguments, **parts: object) -> ast.arguments:
    new = copy(old)
    vars(new).update(parts)
    return new


def _with_optional(old: ast.arguments, *added: ast.arg, **parts: object) -> ast.arguments:
    defaults = [*old.defaults, *(ast.Constant(None) for _ in added)]
    return _changed(old, args=[*old.args, *added], defaults=defaults, **parts)


def _signatures(old: ast.arguments, spare: ast.arg) -> Iterator[ast.arguments]:
    """Each with one part less. CPython weeds out those that the calls do not fit."""
    if old.vararg:
        yield _with_optional(old, old.vararg, spare, vararg=None)
    if old.kwarg:
        yield _with_optional(old, old.kwarg, kwarg=None)
    if old.kwonlyargs:
        defaults = [*old.defaults, *filter(None, old.kw_defaults)]
        named = [*old.args, *old.kwonlyargs]
        yield _changed(old, args=named, defaults=defaults, kwonlyargs=[], kw_defaults=[])
    if old.posonlyargs:
        yield _changed(old, args=[*old.posonlyargs, *old.args], posonlyargs=[])
    if old.defaults:
        yield _changed(old, defaults=old.defaults[1:])
    if old.args[1:] or (old.args and old.args[0].arg != "self"):
        yield _with_optional(old, spare)


def _parameter_span(program: Program, function: ast.FunctionDef) -> tuple[int, int]:
    after_decorators = max(map(program.end, function.decorator_list), default=0)
    start = program.source.index("(", max(program.start(function), after_decorators)) + 1
    end = program.start(function.returns or function.body[0])
    return start, program.source.rindex(")", start, end)


def other_parameters(subject: Subject) -> Iterator[Variation]:
    """def f(*x)  ->  def f(x=None, w=None)"""
    program = subject.program
    spare = ast.arg(fresh_name(program, "w"))
    for function in program.statements:
        if isinstance(function, ast.FunctionDef):
            start, end = _parameter_span(program, function)
            for signature in _signatures(function.args, spare):
                old, new = program.source[start:end], double_quoted(ast.unparse(signature))
                change = f"`def {function.name}({old})` -> `def {function.name}({new})`"
                yield Variation(change, (Splice(start, end, new),))


def other_arguments(subject: Subject) -> Iterator[Variation]:
    """Passes by position what went by keyword, and passes what was left to a default."""
    program, scoping = subject.program, Scoping(subject.program)
    for call in program.nodes:
        if not isinstance(call, ast.Call):
            continue
        positional = [*map(program.text, call.args)]
        given = {each.arg: program.text(each.value) for each in call.keywords}
        lists = []
        if function := scoping.callee(call):
            names = [each.arg for each in function.args.args if each.arg != "self"]
            defaults = map(program.text, reversed(function.args.defaults))
            values = dict(zip(reversed(names), defaults, strict=False)) | given
            rest = [each for each in names[len(positional) :] if each in values]
            lists.append([values[each] for each in rest])
            if len(given) > 1:
                lists.append([f"{each}={given[each]}" for each in rest if each in given])
        elif given and None not in given:
            lists.append([*given.values()])
        for arguments in filter(None, lists):
            text = f"({', '.join([*positional, *arguments])})"
            change = f"`{program.text(call)}` -> `{program.text(call.func)}{text}`"
            edit = (Splice(program.end(call.func), program.end(call), text),)
            yield Variation(change, edit, keeps_output=True)
