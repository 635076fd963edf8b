"""Variants as users see them, and the lazy sequence of all of a nest's."""

from __future__ import annotations

import math
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeAlias, overload

from eqloop.cost.circuit import Tally
from eqloop.cost.cycles import Cost
from eqloop.cost.growth import excess, expanded_ops
from eqloop.egraph.forks import keeps_parallel_loops
from eqloop.egraph.terms import By, Term, steps_of, walk
from eqloop.emit.replacement import Replacement, replacements, size_after
from eqloop.emit.splice import splice
from eqloop.mlir.source import EqloopError
from eqloop.proof.prover import Proof
from eqloop.search.automatic import Search
from eqloop.search.budget import TIE, Budget
from eqloop.search.extraction import Extraction
from eqloop.search.schedule import format_schedule
from eqloop.search.space import Space

CostFunction: TypeAlias = Callable[["Variant"], float]
MOST_PASSED_OVER = 500  # variants above the maximum growth, before a listing gives up on finding more
MOST_COUNTED_OPS = 2_000  # ahead of any sharing; a plain listing emits no larger variant just for its size
EXACT_PARETO = 200  # variants, up to which the front of cost against size goes by true sizes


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
        return self._search.pricing.listed.cost(self.term)

    @property
    def counted(self) -> Cost:
        """A closer estimate, from its code."""
        return self.terms if self._search.options.machine.hardware else self._search.pricing.counted(self.term).cost

    @cached_property
    def _tally(self) -> Tally:
        return self._search.pricing.circuit.tally(self.term)

    @property
    def ops(self) -> Counter[str]:
        """How many copies of the source's ops it has, by name. Each lane of a vector is one."""
        return Counter(self._tally.static)

    @property
    def executed_ops(self) -> Counter[str]:
        """How many of them one run executes."""
        return Counter({name: round(count) for name, count in self._tally.dynamic.items()})

    @property
    def critical_path(self) -> float:
        """The cycles of one run, if each op has a unit of its own and the iterations of each loop follow each other."""
        return self._tally.cycles

    @property
    def weights(self) -> dict[str, float]:
        declarations = self._search.options.declarations
        return declarations.weights(self._tally.static) if declarations.weight_names else {}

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
        """Whether it is within the maximum growth and the limits on weights."""
        growth, limits = self._search.options.max_growth, self._search.options.at_most
        is_light = all(self.weights[name] <= limit * (1 + TIE) for name, limit in limits.items())
        return is_light and (growth is None or self.size <= growth * self._analysis.region.ops.size)

    @property
    def is_eligible(self) -> bool:
        """Whether automatic selection may choose it, its proof aside."""
        return self.ineligibility is None

    @property
    def ineligibility(self) -> str | None:
        if self.is_too_large:
            return "is too large to emit"
        if not all(self._search.spares_pinned(part) for part in walk(self.term) if isinstance(part, By)):
            return "would rewrite a loop that an attribute pins"
        if self._search.threads > 1 and keeps_parallel_loops(self.term, self._analysis.region):
            return "does not say which of its parallel loops the threads share"
        return None if self.fits else "is over a limit that you have set"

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
            self._fronts[weights] = list(self._fitting(budget.front(self._space.root)))
            self.is_front_exact &= not budget.is_cut_short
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
            complete = ",".join(name for name, stages in self.search.rulebook.stages.items() if "complete" in stages)
            found.append(f"the space is limited to promising steps; it is complete with --rules {complete}")
        if not self.is_front_exact:
            found.append("some loops were not searched, as the space is too large; name fewer rules or factors")
        if self.is_listed_in_part:
            found.append("most cheap variants are over a limit, so the list is filled from the front, and has gaps")
        return found

    def shortlist(self) -> list[Variant]:
        """Every variant if they are few, and otherwise the best, the front and a sample. The original is first."""
        most = self.search.options.shortlist
        if self.total <= most:
            return [Variant(self.search, term) for term in self._space.sample(self.total, 0)]
        fronts = [*(x.term for x in self._within_limits()), *self._extraction.front()]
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


def pareto_front(variants: Iterable[Variant], weight: str | None = None) -> list[Variant]:
    """Of cost against that weight, or else against size."""

    def measure(variant: Variant) -> float:
        return variant.size if weight is None else variant.weights[weight]

    front: list[Variant] = []
    for variant in sorted(variants, key=lambda variant: (variant.cost, measure(variant))):
        if not front or measure(variant) < measure(front[-1]):
            front.append(variant)
    return front
