"""The programs that a commit check tries, those nearest to the change first."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Literal

from nilpy_fuzz.campaign.commit.aim import Aim
from nilpy_fuzz.campaign.commit.comparison import Tried
from nilpy_fuzz.campaign.commit.relevance import (
    Written,
    at_the_change,
    ledger_programs,
    nearness,
    suite_programs,
)
from nilpy_fuzz.campaign.frame import Campaign
from nilpy_fuzz.campaign.fuzzing.mutation import Parent
from nilpy_fuzz.campaign.fuzzing.orders import Mutation, Order
from nilpy_fuzz.ledger.case import Origin
from nilpy_fuzz.source.files import digest
from nilpy_smith import FEATURES, PROFILES, Recipe, swarm
from nilpy_smith.core.registry import STEP_GROUPS
from nilpy_smith.dice import Dice

Turn = Literal["at the change", "written", "mutants", "generated", "packed"]

_WARM_TURNS: tuple[Turn, ...] = ("generated", "written", "mutants", "written")
_TURNS: tuple[Turn, ...] = (*_WARM_TURNS * 3, "packed")
_NEAREST = 80
"""So many written programs go before any other, and are parents until tracing shows better."""
_LINES_TO_A_ROUND, _LINES_TO_A_PACK = 250, 700
_MUTANTS_TO_A_ROUND, _RECIPES_TO_A_ROUND = 20, 12
_SPLICED_SHARE, _AIMED_SHARE, _KEPT_SHARE = 0.3, 0.8, 0.7
_NARROW_SHARE = 0.75
_STEPS, _MODELS = 3, 6
_LEAST_WORTH = 1e-9


def _take_lines(waiting: deque[Origin], lines: int, room: int) -> list[Order]:
    taken: list[Order] = []
    while waiting and lines > 0 and len(taken) < room:
        lines -= waiting[0].files.line_count
        taken.append(waiting.popleft())
    return taken


def _written_programs(campaign: Campaign) -> list[Written]:
    programs = [*map(Written, campaign.probes.origins.values()), *suite_programs(campaign.suite)]
    if campaign.plan.profile == campaign.session.setup.target.profile:
        programs += ledger_programs(campaign.books.records.values())
    return [*{each.origin.files.key: each for each in programs}.values()]


def _features_taken_over(campaign: Campaign) -> set[str]:
    """A feature that nobody has probed yet is taken to work, unless it seldom does."""
    trials = campaign.session.baseline_trials | campaign.session.learnt.trials
    return {
        name
        for name, key in campaign.probes.keys.items()
        if (key in trials or not FEATURES[name].is_rare)
        and not ((failure := trials.get(key)) and failure.is_at_compile_time)
    }


class Supply:
    def __init__(self, campaign: Campaign, aim: Aim) -> None:
        self._campaign, self._dice, self._aim = campaign, campaign.dice, aim
        scores = nearness(_written_programs(campaign), aim.changes)
        self._at_the_change: deque[Origin] = deque()
        self._written = deque(each.origin for each in scores)
        self._nearest = [(each.origin, scores[each]) for each in islice(scores, _NEAREST)]
        self._first_left = sum(score > 0 for _, score in self._nearest)
        self._to_pack: deque[Origin] = deque()
        self._usable = _features_taken_over(campaign)
        self._probe_names = {key: name for name, key in campaign.probes.keys.items()}
        self._turns = cycle(_TURNS)

    def put_first(self, fingerprints: set[str]) -> None:
        """The suite's programs that reach these blocks."""
        self._at_the_change.extend(at_the_change(self._campaign.suite, fingerprints))
        moved = {each.made_by for each in self._at_the_change}
        self._written = deque(each for each in self._written if each.made_by not in moved)

    def note(self, results: Sequence[Tried]) -> None:
        """How programs came out, each by itself."""
        failed = {each.origin.source for each in results if each.failure}
        self._nearest = [pair for pair in self._nearest if pair[0].source not in failed]
        for tried in results:
            if name := self._probe_names.get(digest(tried.origin.source)):
                self._usable = self._usable - {name} if tried.is_refused else self._usable | {name}
            # A warm compiler sees a module at the default flags. A pack shows the rest.
            if not tried.failure and not tried.origin.modules:
                self._to_pack.insert(0 if any(tried.blocks) else len(self._to_pack), tried.origin)

    def _parents(self, count: int, fits: Callable[[Origin], object] = bool) -> list[Origin]:
        """Each is drawn by what tracing showed of it, or by what its text promised."""

        def drawn(pairs: Sequence[tuple[Origin, float]], most: int) -> list[Origin]:
            fitting = [pair for pair in pairs if fits(pair[0])]
            found = self._dice.some(fitting, most, lambda pair: pair[1] + _LEAST_WORTH)
            return [origin for origin, _ in found]

        near = (each for each in self._aim.near if each.differs or not each.is_refused)
        traced = drawn([(each.origin, self._aim.worth(each)) for each in near], count)
        promised = drawn(self._nearest, max(count // 2, count - len(traced)))
        return self._dice.shuffled([*traced, *promised])[:count]

    def _mutants(self, count: int) -> list[Order]:
        campaign, dice = self._campaign, self._dice
        parents = [Parent(each.made_by, each.files) for each in self._parents(count)]
        if campaign.corpus.parents:
            parents[::2] = [dice.pick(campaign.corpus.parents) for _ in parents[::2]]
        return [
            Mutation(
                parent,
                seed,
                campaign.plan.profile,
                dice.pick(parents).files if dice.chance(_SPLICED_SHARE) else None,
            )
            for parent, seed in zip(parents, campaign.take_seeds(len(parents)), strict=True)
        ]

    def _narrow_swarm(self, dice: Dice, models: Sequence[Origin]) -> list[str]:
        """The features of a few near programs, with options that vary their steps."""
        features = [each for model in dice.shuffled(models)[:2] for each in model.features]
        options = PROFILES[self._campaign.plan.profile].groups.get("option", ())
        apt = (each.name for each in options if each.needs[0] in features)
        return [*features, *(each for each in apt if each in self._usable and dice.chance(0.5))]

    def _wide_swarm(self, dice: Dice, models: Sequence[Origin]) -> list[str]:
        """A new swarm, around some features of one near program."""
        profile = PROFILES[self._campaign.plan.profile]
        model = dice.pick(models).features if models and dice.chance(_AIMED_SHARE) else ()
        kept = [each for each in model if len(model) <= _STEPS or dice.chance(_KEPT_SHARE)]
        return [*kept, *swarm.draw(dice, profile, _STEPS, lambda each, _: each in self._usable)]

    def _recipes(self, count: int) -> list[Order]:
        """A narrow swarm gives short programs, in which the few features nest and meet often."""
        models = self._parents(_MODELS, lambda each: each.features)
        narrow = self._parents(_MODELS, lambda each: 0 < len(each.features) <= _STEPS)
        recipes: list[Order] = []
        for seed in self._campaign.take_seeds(count):
            dice = Dice(f"commit {seed}")
            # With no change to aim at, no program is nearer than another.
            is_narrow = self._aim.changes.procedures and narrow and dice.chance(_NARROW_SHARE)
            drawn = (
                self._narrow_swarm(dice, narrow) if is_narrow else self._wide_swarm(dice, models)
            )
            features = tuple(dict.fromkeys(drawn))
            if any(FEATURES[each].group in STEP_GROUPS for each in features):
                recipes.append(Recipe(seed, self._campaign.plan.profile, _STEPS, features))
        return recipes

    def _orders(self, turn: Turn, room: int, scale: int) -> list[Order]:
        match turn:
            case "at the change":
                return _take_lines(self._at_the_change, scale * _LINES_TO_A_ROUND // 2, room)
            case "written":
                taken = _take_lines(self._written, scale * _LINES_TO_A_ROUND, room)
                self._first_left -= len(taken)
                return taken
            case "packed":
                return _take_lines(self._to_pack, _LINES_TO_A_PACK, room)
            case "mutants":
                return self._mutants(min(room, scale * _MUTANTS_TO_A_ROUND))
        return self._recipes(min(room, scale * _RECIPES_TO_A_ROUND))

    def _next_turn(self) -> Turn:
        if self._at_the_change:
            return "at the change"
        return "written" if self._first_left > 0 and self._written else next(self._turns)

    def next_round(self, room: int, scale: int) -> tuple[Turn, list[Order]] | None:
        """At most `room` programs. `scale` is 1 where they are compiled one by one."""
        for _ in _TURNS:
            if orders := self._orders(turn := self._next_turn(), room, scale):
                return turn, orders
        return None
