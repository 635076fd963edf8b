"""Variants as users see them, and the lazy sequence of all of a nest's."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeAlias, overload

from eqloop.cost.cycles import Cost
from eqloop.cost.growth import excess, expanded_ops
from eqloop.egraph.forks import keeps_parallel_loops
from eqloop.egraph.terms import By, For, Term, steps_of, walk
from eqloop.emit.replacement import Replacement, replacements, size_after
from eqloop.emit.splice import splice
from eqloop.mlir.source import EqloopError
from eqloop.proof.prover import Proof
from eqloop.search.automatic import Search
from eqloop.search.extraction import Extraction
from eqloop.search.schedule import format_schedule
from eqloop.search.space import Space

CostFunction: TypeAlias = Callable[["Variant"], float]
MOST_PRICED = 2_000  # variants that a user's own cost function is called on
MOST_PASSED_OVER = 500  # variants above the maximum growth, before a listing gives up on finding more
MOST_COUNTED_OPS = 2_000  # ahead of any sharing; a plain listing emits no larger variant just for its size
_EXACT_FRONT = 200


class Variant:
    """One form of one nest or region."""

    def __init__(self, search: Search, term: Term) -> None:
        self._search = search
        self._analysis = search.facts.analysis
        self.term = term
        self.steps = steps_of(term)
        self.schedule = format_schedule(self.steps, search.rulebook)

    @cached_property
    def terms(self) -> Cost:
        """Estimated cycles by cause, from its term."""
        return self._search.model.cost(self.term)

    @property
    def counted(self) -> Cost:
        """A closer estimate, from its code."""
        return self._search.pricing.counted(self.term).cost

    @property
    def cost(self) -> float:
        return self.terms.total

    @property
    def proof(self) -> Proof:
        return self._search.pricing.proof(self.term)

    @property
    def is_allowed(self) -> bool:
        """Whether its proof lets it be written."""
        return self.proof.allows(self._search.options.require_proof)

    @property
    def fits(self) -> bool:
        """Whether it is within the maximum growth."""
        growth = self._search.options.max_growth
        return growth is None or self.size <= growth * self._analysis.region.ops.size

    @property
    def is_eligible(self) -> bool:
        """Whether automatic selection may choose it, its proof aside."""
        pinned = {loop.name for loop in self._search.pinned}
        rewritten = (x for by in walk(self.term) if isinstance(by, By) for x in walk(by.before)) if pinned else ()
        copies_pinned = any(isinstance(x, For) and pinned.intersection(x.var.loops) for x in rewritten)
        forks_unpriced = self._search.threads > 1 and keeps_parallel_loops(self.term, self._analysis.region)
        return not self.is_too_large and not copies_pinned and not forks_unpriced and self.fits

    @cached_property
    def is_too_large(self) -> bool:
        return excess(self._analysis.region, self.term) is not None

    @cached_property
    def size(self) -> int:
        """The ops that the nest has once emitted. For one too large to emit, an estimate."""
        if not self._search.pricing.can_emit(self.term):
            return expanded_ops(self._analysis.region, self.term)
        return size_after(self._analysis.region, replacements(self._analysis, self.term, self._search.options.style))

    @property
    def size_estimate(self) -> int | None:
        """The model's estimate, for a variant whose true size is slow to find."""
        is_slow = self.steps and expanded_ops(self._analysis.region, self.term) > MOST_COUNTED_OPS
        return self._search.pricing.rough_size(self.term) if is_slow else None

    def text(self) -> str:
        """The whole file, with this nest in this form."""
        return splice(self._analysis.region.module, self._replacements())

    def nest_text(self) -> str:
        module, ops = self._analysis.region.module, self._analysis.region.ops
        return module.source.indentation(ops[0].start) + splice(module, self._replacements(), ops)

    def _replacements(self) -> list[Replacement]:
        region = self._analysis.region
        if reason := excess(region, self.term) or (None if self.is_allowed else f"it is {self.proof}"):
            raise EqloopError(f"cannot emit '{self.schedule}': {reason}", region.place)
        return replacements(self._analysis, self.term, self._search.options.style)

    def __repr__(self) -> str:
        return f"<Variant {self.schedule}>"


class Variants(Sequence[Variant]):
    """All the variants of a nest, cheapest first. Each is built only when it is asked for.

    `best`, `sample` and `pareto` leave out those above the maximum growth. The sequence itself does not.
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

    def _fitting(self, terms: Iterable[Term]) -> Iterator[Variant]:
        return (variant for term in terms if (variant := Variant(self.search, term)).fits)

    def best(self, limit: int) -> list[Variant]:
        found: list[Variant] = []
        for position in range(len(self)):
            if len(found) >= limit:
                break
            if position - len(found) >= MOST_PASSED_OVER and limit < self.total:
                # The cheap ones are all too large. The front has the cheapest of each smaller size.
                found += self.pareto()
                break
            found += [self[position]] if self[position].fits else []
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
        return sorted(islice(self._fitting(terms), size), key=self._key)

    def pareto(self) -> list[Variant]:
        """Variants that no other found is both cheaper and smaller than, cheapest first."""
        terms = [self.original.term, *self._extraction.front(), next(self._extraction.ranked())]
        # Extraction goes by estimated sizes. Where it is affordable, the true ones decide.
        terms += self._space.sample(self.total, 0) if self.total <= _EXACT_FRONT else []
        return pareto_front(self._fitting(terms))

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
