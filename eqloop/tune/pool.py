"""The variants of one nest that are worth timing, in an order that spreads over their kinds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

from eqloop.cost.extraction import Extraction
from eqloop.driver.proposals import JAM_FACTORS, TILE_SIZES, VECTOR_COUNTS
from eqloop.driver.selection import Search
from eqloop.driver.variants import Variant
from eqloop.search.egraph import engine_for
from eqloop.search.limits import within_limits
from eqloop.search.offers import offer_step
from eqloop.search.schedule import apply_steps, parse_schedule
from eqloop.search.terms import Step, Term

# A variant's steps without their factors: its loop order, and which loops are vectorized, jammed and tiled.
Family: TypeAlias = frozenset[Step]

_RANKED = 20
_TRUST = 0.5  # the exponent on a ratio of estimated costs; tuning is for where the model is wrong
_CROWDING = 1.15  # each variant taken from a family makes its next one look that much slower
_LADDERS = {"vectorize": VECTOR_COUNTS, "tile": (16, *TILE_SIZES, 512)}


def family_of(variant: Variant) -> Family:
    steps = (step for step in variant.steps if step.rule not in ("unroll", "cleanup-split"))
    return frozenset(step._replace(arguments=tuple(x for x in step.arguments if isinstance(x, str))) for step in steps)


class Pool:
    def __init__(self, search: Search, first: str) -> None:
        self.search = search
        self.original = self._following([])[0]
        self.first = self._following(parse_schedule(first, search.options.rulebook))[0]
        self.taken = {first: self.first}  # by schedule

    def varied(self, seconds: Mapping[str, float]) -> Iterator[Variant]:
        """Takes the variant that looks fastest, again and again. A family that has been timed goes by its time."""
        least_cost = min(variant.cost for variant in self._promising) or 1
        least_seconds = min(seconds.values(), default=1)
        # For each family: its best time against the best of all, and what the model gave that variant.
        timed: dict[Family, tuple[float, float]] = {}
        for schedule in sorted(seconds, key=seconds.__getitem__):
            variant = self.taken[schedule]
            timed.setdefault(family_of(variant), (seconds[schedule] / least_seconds, variant.cost or 1))
        while waiting := [variant for variant in self._promising if variant.schedule not in self.taken]:
            crowds = Counter(map(family_of, self.taken.values()))
            slowness = {}
            for variant in waiting:
                ratio, cost = timed.get(family := family_of(variant), (1, least_cost))
                slowness[variant] = ratio * (variant.cost / cost) ** _TRUST * _CROWDING ** crowds[family]
            chosen = min(waiting, key=slowness.__getitem__)
            self.taken[chosen.schedule] = chosen
            yield chosen

    def neighbours(self, schedule: str) -> Iterator[Variant]:
        """Takes the variants with one factor a notch up or down, or one step less."""
        steps = self.taken[schedule].steps
        changes = [(at, [other]) for at, step in enumerate(steps) for other in _notches(step)]
        for at, new in [*changes, *((at, []) for at in reversed(range(len(steps))))]:
            for variant in self._following([*steps[:at], *new, *steps[at + 1 :]]):
                if variant.schedule not in self.taken and self._fits(variant):
                    self.taken[variant.schedule] = variant
                    yield variant

    def _following(self, steps: list[Step]) -> list[Variant]:
        """The variant, or nothing if the rules refuse a step."""
        applied = apply_steps(self.search.facts, steps, self.search.options.rulebook)
        return [] if applied.refused else [Variant(self.search, applied.term)]

    def _fits(self, variant: Variant) -> bool:
        growth = self.search.options.max_growth
        pinned = set(self.search.facts.nest.loops) - {loop.name for loop in self.search.proposals.loops}
        if variant.is_too_large or any(pinned.intersection(step.loop.split("*")) for step in variant.steps):
            return False
        return growth is None or variant.size <= growth * self.original.size

    @cached_property
    def _promising(self) -> list[Variant]:
        variants = [self.original, *(Variant(self.search, term) for term in self._terms())]
        return list(filter(self._fits, {variant.schedule: variant for variant in variants}.values()))

    def _terms(self) -> Iterator[Term]:
        search, proposals, options = self.search, self.search.proposals, self.search.options
        for extraction in search.automatic():
            yield from extraction.best(_RANKED)
            yield from extraction.best_with_each_step()
            yield from extraction.front()
        # Automatic selection drops the loop orders, vector loops and tiles that the model thinks little of.
        reorderings, tiles = list(proposals.reorderings()), list(proposals.tiles())
        wider = [[*reorderings, *proposals.vectors([2]), *proposals.jams([4])]]
        if tiles:
            interchanges = [offer for offer in reorderings if offer.rule == "interchange"]
            wider.append([*map(offer_step, self.first.steps), *tiles, *interchanges])
        for offers in wider:
            allowed = [offer for offer in offers if options.allows(offer.rule)]
            root = engine_for(options.rulebook.only(())).saturate(search.facts, allowed, options.node_limit).root
            yield from Extraction(search.model, within_limits(root)).best_with_each_step()


def _notches(step: Step) -> Iterator[Step]:
    numbers = [at for at, argument in enumerate(step.arguments) if isinstance(argument, int)]
    if not numbers or step.rule == "fission":
        return
    at, ladder = numbers[-1], _LADDERS.get(step.rule, JAM_FACTORS)
    now = int(step.arguments[at])
    for factor in [k for k in ladder if k > now][:1] + [k for k in ladder if k < now][-1:]:
        yield step._replace(arguments=(*step.arguments[:at], factor, *step.arguments[at + 1 :]))
