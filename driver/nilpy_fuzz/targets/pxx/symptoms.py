"""The symptoms that catalogue entries describe, each as a test of one divergence.

An *experiment* gives CPython the difference, and asks whether that explains all that the target
did. The other tests look at the wrong values, and count only beside a trigger.
"""

import ast
import math
import re
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from nilpy_fuzz.execution.oracle import Invalid, Oracle
from nilpy_fuzz.execution.outcome import Trial, compare
from nilpy_fuzz.source.edits import is_read, substitute, value_nodes
from nilpy_fuzz.source.names import mentions
from nilpy_fuzz.source.program import FUNCTIONS, Program, Splice, apply
from nilpy_fuzz.source.scopes import Scoping
from nilpy_fuzz.source.sites.annotations import Slots
from nilpy_fuzz.source.sites.reader import sites_of
from nilpy_fuzz.source.subject import Subject

_ITEMS_ORDERED = 4
_ORDERED_SETS = """\
import itertools as _itertools
def _ordered(items):
    if hasattr(items, "is_ordered"):
        return items
    class Ordered(type(items)):
        is_ordered = True
        def __iter__(self):
            ranked = sorted(super().__iter__(), key=repr)
            *_, order = _itertools.islice(_itertools.permutations(ranked), {} + 1)
            return iter(order)
        def __repr__(self):
            like = type(items)([0] if self else [])
            return repr(like).replace("0", repr([*self])[1:-1])
        def pop(self):
            first = next(iter(self)) if self else super().pop()
            self.remove(first)
            return first
    return Ordered(items)
"""
_SET_TYPES = frozenset({"set", "frozenset"})
_TOKEN = re.compile(r"-?[\d.]+e[+-]\d+|[\w.]+|-[\d.]+|\S")


def _enclosed(subject: Subject, nodes: Iterable[ast.AST], opening: str, closing: str) -> str:
    program = subject.program
    splices = [Splice(at, at, opening) for at in map(program.start, nodes)]
    splices += [Splice(at, at, closing) for at in map(program.end, nodes)]
    return apply(subject.source, splices)


def _sets(subject: Subject) -> list[ast.expr]:
    seen = ((node, subject.seen(node)) for node in value_nodes(subject.program))
    return [node for node, value in seen if value and value.types <= _SET_TYPES]


def with_sets_sorted(subject: Subject) -> str:
    """print({2, 1})  ->  print(sorted({2, 1}))"""
    parents = subject.program.parents
    keeps_it_a_set = (ast.BinOp, ast.Compare, ast.Attribute, ast.AugAssign, ast.Return)
    read_in_order = [
        node
        for node in _sets(subject)
        if not isinstance(parents[node], keeps_it_a_set)
        if not isinstance(getattr(parents[node], "targets", [None])[0], ast.Name | ast.Attribute)
    ]
    return _enclosed(subject, read_in_order, "sorted(", ")")


def with_eager_generators(subject: Subject) -> str:
    """(f(i) for i in x)  ->  (_ for _ in [f(i) for i in x])"""
    program, splices = subject.program, []
    for node in program.nodes:
        if isinstance(node, ast.GeneratorExp):
            start, end = program.start(node), program.end(node)
            splices += [Splice(start, start + 1, "(_ for _ in ["), Splice(end - 1, end, "])")]
    return apply(subject.source, splices)


def _is_field(program: Program, declaration: ast.stmt) -> bool:
    """pxx documents the conversion for variables and parameters alone."""
    return isinstance(declaration, ast.AnnAssign) and (
        isinstance(declaration.target, ast.Attribute)
        or isinstance(program.parents[declaration], ast.ClassDef)
    )


def with_ints_converted(subject: Subject) -> str:
    """def f(x: float): print(x)  ->  def f(x: float): print(float(x))"""
    program = subject.program
    slots = Slots(subject, Scoping(program))
    values = {
        node
        for declaration in program.statements
        if isinstance(declaration, (*FUNCTIONS, ast.AnnAssign))
        if not _is_field(program, declaration)
        for node in slots.values_declared(declaration, "float")
        if is_read(node) and (seen := subject.seen(node))
        if seen.types <= {"bool", "int", "float"} and seen.types != {"float"}
    }
    return _enclosed(subject, values, "float(", ")")


def _path_readers(subject: Subject) -> dict[ast.expr, str]:
    """Each with a value that could stand for it."""
    readers = {}
    for node in value_nodes(subject.program):
        if mentions(node) == ("__file__",):
            readers[node] = '"program"'
        elif mentions(node) == ("argv",) and (seen := subject.seen(node)) and "list" in seen.types:
            readers[node] = '["program"]'
    return readers


def without_own_path(subject: Subject) -> str:
    """print(__file__)  ->  print("program")"""
    splices = (substitute(subject.program, *each) for each in _path_readers(subject).items())
    return apply(subject.source, splices)


def _cpython_does_the_same(oracle: Oracle, trial: Trial, source: str) -> bool:
    subject, outcome = trial.subject, trial.outcome
    if source == subject.source:
        return False
    files = subject.files.changed({subject.path: source})
    try:
        changed = oracle.observe(files, subject.path, oracle.limits_for_edits(subject))
    except Invalid as failure:
        if outcome.ending == "hang":
            return "does not end" in str(failure)
        raised = outcome.message.partition(":")[0]
        # With the difference the program is invalid, and a compiler may answer that with a fault.
        is_alike = not raised.isidentifier() or f"fails it: {raised}:" in str(failure)
        return outcome.ending == "crash" and is_alike
    return not compare(changed.expected, outcome)


def _rewrite_explains(rewrite: Callable[[Subject], str], oracle: Oracle, trial: Trial) -> bool:
    return _cpython_does_the_same(oracle, trial, rewrite(trial.subject))


def _some_order_explains(oracle: Oracle, trial: Trial) -> bool:
    subject = trial.subject
    made = [node for node in _sets(subject) if not isinstance(node, ast.Name)]
    source = _enclosed(subject, made, "_ordered(", ")")
    return bool(made) and any(
        _cpython_does_the_same(oracle, trial, _ORDERED_SETS.format(order) + source)
        for order in range(math.factorial(_ITEMS_ORDERED))
    )


def _every_order_is_tried(trial: Trial) -> bool:
    """Outputs that have the same parts may also need two sets in unlike orders."""
    subject = trial.subject
    values = (
        each for node in _sets(subject) if (seen := subject.seen(node)) for each in seen.literals
    )
    wanted, got = (
        sorted(_TOKEN.findall(each)) for each in (subject.expected, trial.outcome.stdout)
    )
    return wanted != got and all(each and each.count(",") < _ITEMS_ORDERED for each in values)


def _shows_own_path(_: Oracle, trial: Trial) -> bool:
    """What it makes of its path cannot be foretold, so it must work on nothing else."""
    subject, program = trial.subject, trial.subject.program
    readers = _path_readers(subject)
    around = {
        each for node in readers for each in (node, *program.ancestors(node), *ast.walk(node))
    }
    others = (site for site in sites_of(subject).all if site.node not in around)
    is_alone = all(site.is_plumbing or site.op == "import" for site in others)
    return trial.outcome.ending == "success" and bool(readers) and is_alone


def _raises_nothing(_: Oracle, trial: Trial) -> bool:
    return bool(trial.subject.caught)


def _each_wrong_value(test: Callable[[str, str], bool], _: Oracle, trial: Trial) -> bool:
    """Whether the outputs differ only in values, each of which passes the test."""
    wanted, got = map(_TOKEN.findall, (trial.subject.expected, trial.outcome.stdout))
    pairs = [pair for pair in zip(wanted, got, strict=False) if pair[0] != pair[1]]
    try:
        return len(wanted) == len(got) and bool(pairs) and all(test(*pair) for pair in pairs)
    except (ValueError, OverflowError):
        return False


def _is_flipped(wanted: str, got: str) -> bool:
    return {wanted, got} == {"True", "False"}


def _is_taken_for_an_int(wanted: str, got: str) -> bool:
    [bits] = struct.unpack("q", struct.pack("d", float(wanted)))
    return got == str(bits) or int(float(wanted)) == float(got)


def _differs_in_last_digits(wanted: str, got: str) -> bool:
    ours, theirs = (float(each.removesuffix("j")) for each in (wanted, got))
    return ours != theirs and math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-14)


def _is_wrapped(wanted: str, got: str) -> bool:
    return (int(wanted) - int(got)) % 2**32 == 0


@dataclass(frozen=True)
class Symptom:
    is_shown: Callable[[Oracle, Trial], bool]
    rewrite: Callable[[Subject], str] | None = None
    """Takes the difference away and keeps all else in view. Only an experiment has one."""
    is_conclusive: Callable[[Trial], bool] = lambda trial: True
    """Whether a program that does not show it surely has some other fault."""


SYMPTOMS = {
    "set-order": Symptom(_some_order_explains, with_sets_sorted, _every_order_is_tried),
    "eager": Symptom(partial(_rewrite_explains, with_eager_generators), with_eager_generators),
    "converted": Symptom(partial(_rewrite_explains, with_ints_converted), with_ints_converted),
    "own-path": Symptom(_shows_own_path, without_own_path, lambda trial: False),
    "no-exception": Symptom(_raises_nothing),
    "flipped": Symptom(partial(_each_wrong_value, _is_flipped)),
    "as-int": Symptom(partial(_each_wrong_value, _is_taken_for_an_int)),
    "last-digits": Symptom(partial(_each_wrong_value, _differs_in_last_digits)),
    "wrapped": Symptom(partial(_each_wrong_value, _is_wrapped)),
}
