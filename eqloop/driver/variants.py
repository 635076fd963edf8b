"""Variants as users see them, and the lazy sequence of all of a nest's."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeAlias, overload

from eqloop.cost.context import Context
from eqloop.cost.extraction import Extraction
from eqloop.cost.model import Cost
from eqloop.cost.size import expanded_ops
from eqloop.driver.growth import excess
from eqloop.driver.selection import Search
from eqloop.emit.replacement import Replacement, replacements
from eqloop.emit.splice import splice
from eqloop.mlir.source import EqloopError
from eqloop.search.schedule import format_schedule
from eqloop.search.space import Space
from eqloop.search.terms import Term, steps_of

CostFunction: TypeAlias = Callable[["Variant"], float]
MOST_PRICED = 2_000  # variants that a user's own cost function is called on
MOST_PASSED_OVER = 500  # variants above the maximum growth, before a listing gives up on finding more
MOST_COUNTED_OPS = 2_000  # ahead of any sharing; a plain listing emits no larger variant just for its size
_EXACT_FRONT = 200


class Variant:
    """One form of one nest."""

    def __init__(self, search: Search, term: Term) -> None:
        self._search = search
        self._analysis = search.facts.analysis
        self.term = term
        self.steps = steps_of(term)
        self.schedule = format_schedule(self.steps)

    @cached_property
    def terms(self) -> Cost:
        """Estimated cycles, by cause."""
        return self._search.model.cost(self.term)

    @property
    def cost(self) -> float:
        return self.terms.total

    @cached_property
    def is_too_large(self) -> bool:
        return excess(self._analysis.nest, self.term) is not None

    @cached_property
    def size(self) -> int:
        """The ops that the nest has once emitted. For one too large to emit, an estimate."""
        if self.is_too_large:
            return expanded_ops(self._analysis.nest, self.term)
        return self._analysis.nest.op.size + sum(one.size - one.op.size for one in self._replacements())

    @property
    def size_estimate(self) -> int | None:
        """The model's estimate, for a variant whose true size is slow to find."""
        is_slow = self.steps and expanded_ops(self._analysis.nest, self.term) > MOST_COUNTED_OPS
        return self._search.model.bill(self.term, Context()).size if is_slow else None

    def text(self) -> str:
        """The whole file, with this nest in this form."""
        return splice(self._analysis.nest.module, self._replacements())

    def nest_text(self) -> str:
        nest = self._analysis.nest
        return nest.module.source.indentation(nest.op.start) + splice(nest.module, self._replacements(), nest.op)

    def _replacements(self) -> list[Replacement]:
        if self.is_too_large:
            nest = self._analysis.nest
            message = f"cannot emit '{self.schedule}': {excess(nest, self.term)}"
            raise EqloopError(message, nest.module.place(nest.op))
        return replacements(self._analysis, self.term, self._search.options.style)

    def __repr__(self) -> str:
        return f"<Variant {self.schedule}>"


class Variants(Sequence[Variant]):
    """All the variants of a nest, cheapest first. Each is built only when it is asked for.

    `best`, `sample` and `pareto` leave out those above the maximum growth. The sequence itself does not.
    """

    def __init__(self, search: Search, cost: CostFunction | None = None) -> None:
        self.search = search
        self.function, self.line = search.facts.nest.function, search.facts.nest.line
        self._space = Space(search.exploration())
        self._cost = cost
        self._listed: list[Variant] = []
        self.saturation = search.saturations[-1]
        self.total = self._space.count()  # exact, however large; len() stops at sys.maxsize
        self.original = Variant(search, self._space.variant(0))

    @property
    def is_complete(self) -> bool:
        """Whether nothing was pruned."""
        return self.saturation.saturated and not self.search.is_limited

    @cached_property
    def _extraction(self) -> Extraction:
        return Extraction(self.search.model, self._space.root, self.search.options.objective == "size")

    @cached_property
    def _ranked(self) -> Iterator[Variant]:
        if self._cost is None:
            return (Variant(self.search, term) for term in self._extraction.ranked())
        if self.total > MOST_PRICED:
            raise EqloopError(f"a cost function can order {MOST_PRICED} variants, not {self.total}; name fewer rules")
        return iter(self._in_order(self._space.sample(self.total, 0)))

    def _key(self, variant: Variant) -> float:
        if self._cost is not None:
            return self._cost(variant)
        return variant.size if self.search.options.objective == "size" else variant.cost

    def _in_order(self, terms: Iterable[Term]) -> list[Variant]:
        return sorted((Variant(self.search, term) for term in terms), key=self._key)

    def fits(self, variant: Variant) -> bool:
        growth = self.search.options.max_growth
        return growth is None or variant.size <= growth * self.original.size

    def best(self, limit: int) -> list[Variant]:
        found: list[Variant] = []
        for position in range(len(self)):
            if len(found) >= limit:
                break
            if position - len(found) >= MOST_PASSED_OVER and limit < self.total:
                # The cheap ones are all too large. The front has the cheapest of each smaller size.
                found += self.pareto()
                break
            found += filter(self.fits, [self[position]])
        # Extraction only estimates sizes, and so may rank the original too low. It wins ties.
        return sorted({variant.schedule: variant for variant in (self.original, *found)}.values(), key=self._key)[
            :limit
        ]

    def sample(self, size: int, seed: int = 0) -> list[Variant]:
        """Distinct variants, drawn uniformly, cheapest first."""
        if self.search.options.max_growth is None:
            return self._in_order(self._space.sample(size, seed))
        terms = self._space.sample(size + MOST_PASSED_OVER, seed)
        random.Random(seed).shuffle(terms)
        return sorted(islice(filter(self.fits, (Variant(self.search, term) for term in terms)), size), key=self._key)

    def pareto(self) -> list[Variant]:
        """Variants that no other found is both cheaper and smaller than, cheapest first."""
        terms = [self.original.term, *self._extraction.front(), next(self._extraction.ranked())]
        # Extraction goes by estimated sizes. Where it is affordable, the true ones decide.
        terms += self._space.sample(self.total, 0) if self.total <= _EXACT_FRONT else []
        return pareto_front(filter(self.fits, (Variant(self.search, term) for term in terms)))

    def shortlist(self) -> list[Variant]:
        """Every variant if they are few, and otherwise the best, the front and a sample. The original is first."""
        if self.total <= MOST_PRICED:
            terms = self._space.sample(self.total, 0)
        else:
            best = islice(self._extraction.ranked(), MOST_PRICED // 20)
            terms = [self.original.term, *best, *self._extraction.front(), *self._space.sample(MOST_PRICED // 20, 0)]
        return [Variant(self.search, term) for term in terms]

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


def pareto_front(variants: Iterable[Variant]) -> list[Variant]:
    front: list[Variant] = []
    for variant in sorted(variants, key=lambda variant: (variant.cost, variant.size)):
        if not front or variant.size < front[-1].size:
            front.append(variant)
    return front
