"""Orders the programs that are written already by how near they come to a change."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nilpy_fuzz.campaign.suite.keeper import PREFIX, Suite
from nilpy_fuzz.inside.changes import Changes
from nilpy_fuzz.inside.procedures import plain_key
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.ledger.store import Record

_WORD = re.compile(r"__\w+?__|[A-Za-z][a-z]+(?![a-z\d])|(?:\*\*|//|<<|>>)=?|[-+*/%|&^]=")
_COMMENT = re.compile(r"^#.*", re.MULTILINE)
_FOR_A_PROCEDURE, _FOR_A_WORD_OF_ITS_NAME = 3, 3
_FIRST_FROM_THE_SUITE = 20
_ROWS_OF_A_FINDING = 8


@dataclass(frozen=True, eq=False)
class Written:
    origin: Origin
    procedures: frozenset[str] = frozenset()
    """The plain keys of some that it has been seen to reach, on any build."""
    is_in_suite: bool = False

    @cached_property
    def words(self) -> frozenset[str]:
        text = _COMMENT.sub("", "".join(self.origin.files.texts.values()))
        return frozenset(_words(f"{text} {' '.join(self.origin.features[:1])}"))


def _words(text: str) -> list[str]:
    return [each.lower() for each in _WORD.findall(text)]


def _origin(suite: Suite, name: str) -> Origin:
    return Origin("", made_by=PREFIX + name).with_files(suite.members[name].files)


def suite_programs(suite: Suite) -> Iterator[Written]:
    for name, member in suite.members.items():
        procedures = frozenset(map(plain_key, member.procedures))
        yield Written(_origin(suite, name), procedures, is_in_suite=True)


def at_the_change(suite: Suite, fingerprints: set[str]) -> list[Origin]:
    """The programs that reach those very blocks, which tells most in a long procedure."""
    shared = {name: each.fingerprints & fingerprints for name, each in suite.members.items()}
    holders = Counter(each for own in shared.values() for each in own)
    worth = {
        name: math.fsum(1 / holders[each] for each in own) for name, own in shared.items() if own
    }
    best = sorted(worth, key=lambda name: -worth[name])[:_FIRST_FROM_THE_SUITE]
    return [_origin(suite, name) for name in best]


def ledger_programs(records: Iterable[Record]) -> Iterator[Written]:
    """Each repro, and its nearest neighbours that passed: code beside a bug is easily broken."""
    for record in records:
        finding = record.finding
        procedures = frozenset(map(plain_key, finding.inside.rare_blocks))
        yield Written(Origin("", made_by=record.id).with_files(finding.files), procedures)
        passing = (each.program for each in finding.boundary if each.result == "passes")
        for source in [*filter(None, passing)][:_ROWS_OF_A_FINDING]:
            yield Written(Origin(source, made_by=f"a neighbour of {record.id}"), procedures)


def nearness(programs: Sequence[Written], changes: Changes) -> dict[Written, float]:
    """The nearest first. A procedure or a word of the change tells more the fewer programs have it.

    A change to `'fromkeys'`, or with a comment on `__int__`, concerns programs with that word.
    """
    said = Counter(_words(changes.text))
    for change in changes.procedures.values():
        name = re.sub(r"^T?[Pp]y", " ", change.procedure)
        said.update(dict.fromkeys(_words(name), _FOR_A_WORD_OF_ITS_NAME))
    holders = Counter(sign for each in programs for sign in (*each.words, *each.procedures))

    def rarity(sign: str) -> float:
        return math.log(len(programs) / holders[sign]) ** 2

    def score(program: Written) -> float:
        words = (rarity(each) * math.log1p(said[each]) for each in program.words & said.keys())
        reached = map(rarity, program.procedures & changes.procedures.keys())
        length = math.sqrt(program.origin.files.line_count + 5)
        return (math.fsum(words) + _FOR_A_PROCEDURE * math.fsum(reached)) / length

    scores = {each: score(each) for each in programs}
    ranked = sorted(programs, key=lambda each: -scores[each])
    reaching = (each for each in ranked if each.procedures & changes.procedures.keys())
    first = [each for each in reaching if each.is_in_suite][:_FIRST_FROM_THE_SUITE]
    return {each: scores[each] for each in (*first, *ranked)}
