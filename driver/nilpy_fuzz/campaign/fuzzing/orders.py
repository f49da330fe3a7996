"""An order says which program to try. A worker makes the program."""

from dataclasses import dataclass

from nilpy_fuzz.campaign.fuzzing.mutation import Parent, mutate
from nilpy_fuzz.execution.oracle import Oracle
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.source.files import Files
from nilpy_fuzz.source.subject import Subject
from nilpy_smith import VERSION, Generated, Recipe, generate

MUTANT = "a mutation of "


@dataclass(frozen=True)
class Mutation:
    parent: Parent
    seed: int
    profile: str
    donor: Files | None = None
    """A program to splice in."""


Order = Recipe | Mutation | Origin
"""An `Origin` is a program that has been written already."""


@dataclass(frozen=True)
class Made:
    subject: Subject
    origin: Origin
    generated: Generated | None = None


def origin_of(generated: Generated) -> Origin:
    recipe = generated.recipe
    return Origin(
        generated.source(trace=True),
        made_by=recipe.command(trace=True),
        generator_version=VERSION,
        seed=recipe.seed,
        features=generated.features,
        modules=generated.modules,
    )


def make(oracle: Oracle, order: Order) -> Made | None:
    """None if CPython does not run it cleanly."""
    if isinstance(order, Mutation):
        mutant = mutate(oracle, order.parent.files, order.seed, order.profile, order.donor)
        origin = Origin("", made_by=MUTANT + order.parent.name, seed=order.seed)
        return Made(mutant, origin) if mutant else None
    if isinstance(order, Origin):
        generated, origin = None, order
    else:
        generated = generate(order)
        origin = origin_of(generated)
    subject = oracle.try_observe(origin.files)
    return Made(subject, origin, generated) if subject else None
