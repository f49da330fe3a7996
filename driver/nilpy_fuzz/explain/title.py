"""A finding's title and id. A title is the code that fails, what goes wrong, and when.

`abs(True)` prints True, not 1
`return x.p` segfaults when the receiver of `m` is not named `self`
"""

import ast
import re

from nilpy_fuzz.execution.outcome import Divergence, Trial
from nilpy_fuzz.explain.symptom import diagnostic, symptom
from nilpy_fuzz.explain.table import Explanation
from nilpy_fuzz.explain.trigger import Trigger
from nilpy_fuzz.explain.wording.conditions import MAX_CODE, Conditions, code
from nilpy_fuzz.explain.wording.focus import focus_of, matches_of
from nilpy_fuzz.source.program import Program, parse_if_valid
from nilpy_fuzz.source.quoting import heading, outline
from nilpy_fuzz.source.sites.operators import BINARY, COMPARISONS
from nilpy_fuzz.source.sites.reader import Sites, sites_of

_SYMBOL_NAMES = dict([*BINARY.values(), *COMPARISONS.values()])


def _without_print(line: str) -> str:
    """print(abs(x))  ->  abs(x)"""
    program = parse_if_valid(line)
    match program.tree.body if program else []:
        case [ast.Expr(ast.Call(ast.Name("print"), [shown], []))]:
            if not isinstance(shown, ast.Name | ast.Constant | ast.Starred):
                return line.removeprefix("print(").removesuffix(")")
    return line


def _whole_program(program: Program) -> str:
    """On one line, if it is short and has no block. Imports go without saying."""
    body = program.tree.body
    shown = [each for each in body if not isinstance(each, ast.Import | ast.ImportFrom)] or body
    line = "; ".join(heading(program, each) for each in shown)
    return line if len(body) == len(program.statements) and len(line) <= MAX_CODE else ""


def title(explanation: Explanation, minimal: Trial, divergence: Divergence, actual: str) -> str:
    """`divergence` and `actual` are of the evidence, which is another run than `minimal`."""
    subject, program = minimal.subject, minimal.subject.program
    assert minimal.divergence
    varies = (
        minimal.divergence.kind == divergence.kind
        and minimal.divergence.actual != divergence.actual
    )
    verb = symptom(divergence, subject.expected.splitlines(), actual.splitlines(), varies=varies)
    if not program.statements:
        return ": ".join(
            filter(None, [f"A program with no statement {verb}", diagnostic(divergence)])
        )
    matches = matches_of(explanation.trigger, sites_of(subject))
    focus = focus_of(minimal, matches)
    conditions = Conditions(subject, matches, focus)
    given: list[str] = []
    if line := _whole_program(program):
        setting = ""
        names = Conditions(subject, [each for each in matches if each.site.op == "name"], focus)
        when = names.causes()[:1]
    else:
        line, setting = outline(program, focus), conditions.setting()
        when, given = conditions.words()
        lead = conditions.lead(" ".join([*when, *given]))
        line = "; ".join([*lead, _without_print(line)]) if lead else line
        if (
            not given
            and not when[1:]
            and not any("class body" in each or "below" in each for each in when)
        ):
            given = conditions.class_attribute()
        if not (when or given or explanation.contrast):
            given = conditions.definition()
        if isinstance(focus, ast.Return) and " not " in verb:
            verb = verb.replace("prints", "gives", 1)
    text = f"{code(_without_print(line))}{setting} {verb}"
    if when:
        text += f"{',' if ',' in verb else ''} when {' and '.join(when)}"
    if given:
        text += f", given {' and '.join(given)}"
    if not (when or given) and explanation.contrast:
        contrast = code(_without_print(explanation.contrast))
        text += f", unlike {contrast}" if diagnostic(divergence) else f", though {contrast} works"
    return ": ".join(filter(None, [text, diagnostic(divergence)]))


def make_id(trigger: Trigger, sites: Sites, divergence: Divergence, repro_hash: str) -> str:
    words = []
    for match in sorted(matches_of(trigger, sites), key=lambda each: each.site.op != "name")[:1]:
        site = match.site
        symbol = _SYMBOL_NAMES.get(site.op) or _SYMBOL_NAMES.get(site.op.removesuffix("="), site.op)
        words += [site.fact("a") if match.needs("a") else "", site.fact("name") or symbol]
    parts = dict.fromkeys(re.findall(r"[a-z0-9]+", " ".join(words).lower()))
    slug = "-".join(parts)[:28].strip("-")
    return "-".join(filter(None, [divergence.kind, slug, repro_hash[:4]]))
