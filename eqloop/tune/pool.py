"""The variants of one nest that are worth timing, in an order that spreads over their kinds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

from eqloop.egraph.terms import Step, Term
from eqloop.search.automatic import Search
from eqloop.search.schedule import apply_steps, parse_schedule
from eqloop.search.suggestions import COPIES, TILE_SIZES, VECTOR_COUNTS
from eqloop.search.threads import threaded
from eqloop.search.variant import Variant

# A variant's steps without their factors: its loop order, and which loops are vectorized, jammed and tiled.
Family: TypeAlias = frozenset[Step]

_RANKED = 20
_TRUST = 0.5  # the exponent on a ratio of estimated costs; tuning is for where the model is wrong
_CROWDING = 1.15  # each variant taken from a family makes its next one look that much slower
_LADDERS = {"FACTOR": COPIES, "VECTORS": VECTOR_COUNTS, "SIZE": (16, *TILE_SIZES, 512)}  # by kind of argument
_MINOR_STAGES = ("short-loops", "complete")


class Pool:
    def __init__(self, search: Search, first: str) -> None:
        self.search = search
        self.original = self._following([])[0]
        self.first = self._following(parse_schedule(first, search.options.rulebook))[0]
        self.taken = {first: self.first}  # by schedule

    def family_of(self, variant: Variant) -> Family:
        steps = (step for step in variant.steps if self.search.rulebook.stage_of(step) not in _MINOR_STAGES)
        return frozenset(x._replace(arguments=tuple(y for y in x.arguments if isinstance(y, str))) for x in steps)

    def varied(self, seconds: Mapping[str, float]) -> Iterator[Variant]:
        """Takes the variant that looks fastest, again and again. A family that has been timed goes by its time."""
        least_cost = min(variant.cost for variant in self._promising) or 1
        least_seconds = min(seconds.values(), default=1)
        # For each family: its best time against the best of all, and what the model gave that variant.
        timed: dict[Family, tuple[float, float]] = {}
        for schedule in sorted(seconds, key=seconds.__getitem__):
            variant = self.taken[schedule]
            timed.setdefault(self.family_of(variant), (seconds[schedule] / least_seconds, variant.cost or 1))
        while waiting := [variant for variant in self._promising if variant.schedule not in self.taken]:
            crowds = Counter(map(self.family_of, self.taken.values()))
            slowness = {}
            for variant in waiting:
                ratio, cost = timed.get(family := self.family_of(variant), (1, least_cost))
                slowness[variant] = ratio * (variant.cost / cost) ** _TRUST * _CROWDING ** crowds[family]
            chosen = min(waiting, key=slowness.__getitem__)
            if chosen.is_allowed:
                self.taken[chosen.schedule] = chosen
                yield chosen
            else:
                self._promising.remove(chosen)

    def neighbours(self, schedule: str) -> Iterator[Variant]:
        """Takes the variants with one factor a notch up or down, or one step less."""
        steps = self.taken[schedule].steps
        changes = [(at, [other]) for at, step in enumerate(steps) for other in self._notches(step)]
        for at, new in [*changes, *((at, []) for at in reversed(range(len(steps))))]:
            for variant in self._following([*steps[:at], *new, *steps[at + 1 :]]):
                if variant.schedule not in self.taken and variant.is_eligible and variant.is_allowed:
                    self.taken[variant.schedule] = variant
                    yield variant

    def _following(self, steps: list[Step]) -> list[Variant]:
        """The variant, or nothing if the rules refuse a step."""
        applied = apply_steps(self.search.facts, steps, self.search.options.rulebook)
        return [] if applied.refused else [Variant(self.search, applied.term)]

    @cached_property
    def _promising(self) -> list[Variant]:
        variants = [self.original, *(Variant(self.search, term) for term in self._terms())]
        return [x for x in {variant.schedule: variant for variant in variants}.values() if x.is_eligible]

    def _terms(self) -> Iterator[Term]:
        search = self.search
        if search.threads > 1:
            yield from search.threaded
            yield from threaded(search, search.cheapest(search.automatic()), _RANKED)
        for extraction in search.automatic():
            yield from extraction.best(_RANKED)
            yield from extraction.best_with_each_step()
            yield from extraction.front()
        # Automatic selection drops the loop orders, vector loops and tiles that the model thinks little of.
        yield from search.main.orders(is_sparing=False).best_with_each_step()
        yield from search.limited(
            search.main.saturate(["caches"], search.suggestions, self.first.steps)
        ).best_with_each_step()

    def _notches(self, step: Step) -> Iterator[Step]:
        kinds = self.search.rulebook.clauses(step.rule)[0].arguments or ()
        for at, (now, kind) in enumerate(zip(step.arguments, kinds, strict=False)):
            ladder = _LADDERS.get(kind, ())
            for value in [k for k in ladder if k > int(now)][:1] + [k for k in ladder if k < int(now)][-1:]:
                yield step._replace(arguments=(*step.arguments[:at], value, *step.arguments[at + 1 :]))
