"""The lazy sequence of all of a nest's variants, and selections from it."""

from __future__ import annotations

import math
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import overload

from eqloop.egraph.terms import Term, steps_of
from eqloop.mlir.source import EqloopError
from eqloop.search.automatic import Search
from eqloop.search.budget import Budget
from eqloop.search.extraction import Extraction
from eqloop.search.space import Space
from eqloop.search.variant import CostFunction, Variant

MOST_PASSED_OVER = 500  # variants above the maximum growth, before a listing gives up on finding more
EXACT_PARETO = 200  # variants, up to which the front of cost against size goes by true sizes


class Variants(Sequence[Variant]):
    """All the variants of a nest, cheapest first. Each is built only when it is asked for.

    Its methods leave out those above the maximum growth or a limit on a weight. The sequence itself does not.
    """

    def __init__(self, search: Search, cost: CostFunction | None = None) -> None:
        self.search = search
        self.function, self.line = search.facts.region.function, search.facts.region.line
        self.saturation = search.exploration()
        self._space = Space(self.saturation.root)
        self._cost = cost
        self._listed: list[Variant] = []
        self.total = self._space.count()  # exact, however large; len() stops at sys.maxsize
        self.original = Variant(search, self._space.variant(0))
        self._fronts: dict[tuple[str, ...], list[Variant]] = {}
        self.is_front_exact, self.is_listed_in_part = True, False

    @property
    def is_complete(self) -> bool:
        """Whether nothing was pruned."""
        return self.saturation.saturated and not self.search.is_limited

    @cached_property
    def _extraction(self) -> Extraction:
        return Extraction(self.search.pricing.listed, self._space.root, self.search.options.objective == "size")

    @cached_property
    def _ranked(self) -> Iterator[Variant]:
        if self._cost is None:
            return (Variant(self.search, term) for term in self._extraction.ranked())
        if self.total > (most := self.search.options.shortlist):
            advice = "name fewer rules, or raise the option `shortlist`"
            raise EqloopError(f"a cost function can order {most:,} variants, not {self.total:,}; {advice}")
        return iter(self._in_order(self._space.sample(self.total, 0)))

    def _key(self, variant: Variant) -> float:
        if self._cost is not None:
            return self._cost(variant)
        return variant.size if self.search.options.objective == "size" else variant.cost

    def _in_order(self, terms: Iterable[Term]) -> list[Variant]:
        return sorted((Variant(self.search, term) for term in terms), key=self._key)

    def _fitting(self, terms: Iterable[Term]) -> Iterator[Variant]:
        return (variant for term in terms if (variant := Variant(self.search, term)).fits)

    def best(self, limit: int) -> list[Variant]:
        found: list[Variant] = []
        for position in range(len(self)):
            if len(found) >= limit:
                break
            if position - len(found) >= MOST_PASSED_OVER and limit < self.total:
                # The cheap ones are all too large. The front has the cheapest of each smaller size.
                found += [*self._within_limits(), *self.pareto()]
                self.is_listed_in_part = True
                break
            found += [self[position]] if self[position].fits else []
        # Extraction only estimates sizes, and so may rank the original too low. It wins ties.
        distinct = {variant.schedule: variant for variant in (self.original, *found) if variant.fits}
        return sorted(distinct.values(), key=self._key)[:limit]

    def sample(self, size: int, seed: int = 0) -> list[Variant]:
        """Distinct variants, drawn uniformly, cheapest first."""
        if self.search.options.max_growth is None and not self.search.options.at_most:
            return self._in_order(self._space.sample(size, seed))
        terms = self._space.sample(size + MOST_PASSED_OVER, seed)
        random.Random(seed).shuffle(terms)
        return sorted(islice(self._fitting(terms), size), key=self._key)

    def pareto(self) -> list[Variant]:
        """Variants that no other found is both cheaper and smaller than, cheapest first."""
        terms = [self.original.term, *self._extraction.front(), next(self._extraction.ranked())]
        # Extraction goes by estimated sizes. Where it is affordable, the true ones decide.
        terms += self._space.sample(self.total, 0) if self.total <= EXACT_PARETO else []
        return pareto_front(self._fitting(terms))

    def front(self, *weights: str) -> list[Variant]:
        """Those that no other beats in cost, in these weights and in the limited ones, cheapest first.

        It is exact over the whole space. With no weight at all, it is the cheapest variant alone.
        """
        options, pricing = self.search.options, self.search.pricing
        options.require_weights(weights)
        if weights not in self._fronts:
            limits = dict.fromkeys(weights, math.inf) | dict(options.at_most)
            budget = Budget(pricing.listed, pricing.circuit, options.declarations, limits, self.search.spares_pinned)
            found = [Variant(self.search, term) for term in budget.front(self._space.root)]
            self.is_front_exact &= not budget.is_cut_short
            if any(variant.has_further_cases for variant in found):
                # Extraction has taken these for lighter than they are, so others may be on the front.
                found += self.shortlist(with_front=False)
                self.is_front_exact &= self.total <= options.shortlist
            self._fronts[weights] = undominated((x for x in found if x.is_eligible), limits)
        return self._fronts[weights]

    def _within_limits(self) -> list[Variant]:
        return self.front() if self.search.options.at_most else []

    @property
    def caveats(self) -> list[str]:
        """Where what has been taken from it is not the best of all that the rules can reach."""
        found = []
        if not self.saturation.saturated:
            found.append(f"the search {self.saturation.stop_reason}, so there are more variants; raise --node-limit")
        if self.search.is_limited:
            complete = ", ".join(name for name, stages in self.search.rulebook.stages.items() if "complete" in stages)
            found.append(f"the space is limited to promising steps; only {complete} are tried in every combination")
        if not self.is_front_exact:
            found.append(
                "the space is too large for an exact front, so this is from a shortlist; name fewer rules or factors"
            )
        if self.is_listed_in_part:
            found.append("most cheap variants are over a limit, so the list is filled from the front, and has gaps")
        return found

    def shortlist(self, with_front: bool = True) -> list[Variant]:
        """Every variant if they are few, and otherwise the best, the front and a sample. The original is first."""
        most = self.search.options.shortlist
        if self.total <= most:
            return [Variant(self.search, term) for term in self._space.sample(self.total, 0)]
        fronts = [*(x.term for x in (self._within_limits() if with_front else ())), *self._extraction.front()]
        terms = [
            self.original.term,
            *fronts,
            *islice(self._extraction.ranked(), most // 2),
            *self._space.sample(most, 0),
        ]
        return [Variant(self.search, x) for x in islice({steps_of(term): term for term in terms}.values(), most)]

    def __len__(self) -> int:
        return min(self.total, sys.maxsize)

    @overload
    def __getitem__(self, index: int) -> Variant: ...
    @overload
    def __getitem__(self, index: slice) -> list[Variant]: ...
    def __getitem__(self, index: int | slice) -> Variant | list[Variant]:
        positions = range(len(self))[index]
        if isinstance(positions, range):
            return [self[position] for position in positions]
        self._listed += islice(self._ranked, max(0, positions + 1 - len(self._listed)))
        return self._listed[positions]


def undominated(variants: Iterable[Variant], weights: Iterable[str]) -> list[Variant]:
    """Those that no other beats in cost and in each of the weights, cheapest first."""
    names, front = list(weights), list[Variant]()
    for variant in sorted(variants, key=lambda x: (float(f"{x.cost:.9g}"), [x.weights[name] for name in names])):
        if not any(all(other.weights[name] <= variant.weights[name] for name in names) for other in front):
            front.append(variant)
    return front


def pareto_front(variants: Iterable[Variant]) -> list[Variant]:
    front: list[Variant] = []
    for variant in sorted(variants, key=lambda variant: (variant.cost, variant.size)):
        if not front or variant.size < front[-1].size:
            front.append(variant)
    return front
