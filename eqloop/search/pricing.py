"""The estimates of one region's variants: a rough one from the term, and a close one from the emitted code."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.circuit import Circuit
from eqloop.cost.core import Mix
from eqloop.cost.counted.demands import Demand, total_cost
from eqloop.cost.counted.model import CountedModel
from eqloop.cost.cycles import Cost
from eqloop.cost.growth import excess
from eqloop.cost.margins import CACHE_STEP_SHARE, doubted_cycles, with_margins
from eqloop.cost.model import Model
from eqloop.cost.rough.context import Context
from eqloop.cost.rough.model import RoughModel
from eqloop.cost.sizes import Sizes
from eqloop.egraph.forks import has_fork
from eqloop.egraph.terms import Step, Term, steps_of
from eqloop.emit.replacement import replacements, size_after
from eqloop.mlir.source import EqloopError
from eqloop.proof.prover import Proof, prove
from eqloop.search.options import Options

_NEAR_LIMIT = 1.4


class Counted(NamedTuple):
    cost: Cost
    size: int
    demands: list[Demand]


class Pricing:
    def __init__(self, analysis: RegionAnalysis, options: Options) -> None:
        self._analysis, self._options = analysis, options
        sizes = self._sizes = Sizes(analysis, options.hints)
        self.rough = RoughModel(analysis, sizes, options.machine, options.threads)
        self.circuit = Circuit(analysis, sizes, options.machine)
        self.listed: Model = self.circuit if options.machine.hardware else self.rough  # gives a variant's `cost`
        self._model = CountedModel(analysis, sizes, options.machine, options.threads)
        self._counted: dict[tuple[Step, ...], Counted] = {}
        self.rough_score = cache(self._rough_score)
        self._proofs: dict[tuple[Step, ...], Proof] = {}

    def proof(self, term: Term) -> Proof:
        if (steps := steps_of(term)) not in self._proofs:
            self._proofs[steps] = prove(self._analysis, term)
        return self._proofs[steps]

    def can_emit(self, term: Term) -> bool:
        # What a user's rule makes may be past emitting.
        is_broken = self._options.rulebook.loaded and steps_of(term) and self.proof(term).status == "refuted"
        return not is_broken and excess(self._analysis.region, term) is None

    def counted(self, term: Term) -> Counted:
        """Of a variant that has no code, the rough figures."""
        if (steps := steps_of(term)) not in self._counted:
            self._counted[steps] = self._count(term) or Counted(self.rough.cost(term), self.rough_size(term), [])
        return self._counted[steps]

    def _count(self, term: Term) -> Counted | None:
        if not self.can_emit(term):
            return None
        try:
            # Literal copies hide their loads and stores, and LLVM shares most of what they repeat.
            found = replacements(self._analysis, term, replace(self._options.style, literal=False))
            demands = self._model.demands(found)
        except EqloopError:
            return None
        return Counted(total_cost(demands, self._options.machine), size_after(self._analysis.region, found), demands)

    def is_near_limit(self, term: Term) -> bool:
        """Whether it takes little more than its sums and products would alone, so that no variant could gain much."""
        counted = self.counted(term)
        mixes = [demand.mix for demand in counted.demands]
        adds, multiplies = math.fsum(mix.adds for mix in mixes), math.fsum(mix.multiplies for mix in mixes)
        alone = Mix(issued=adds + multiplies, arithmetic=adds + multiplies, adds=adds, multiplies=multiplies)
        least_share = 1 / self._options.threads if has_fork(term) else 1
        return counted.cost.total < _NEAR_LIMIT * alone.cycles(self._options.machine) * least_share

    def rough_size(self, term: Term) -> int:
        return self.rough.bill(term, Context()).size

    def score(self, term: Term) -> float:
        """What automatic selection minimizes."""
        counted = self.counted(term)
        return self._score(
            counted.cost.total + doubted_cycles(counted.demands, self._options.machine), counted.size, term
        )

    def _rough_score(self, term: Term) -> float:
        bill = self.rough.bill(term, Context(), with_margins=True)
        return self._score(self.rough.total(math.fsum(bill.terms), term), bill.size, term)

    def _score(self, cycles: float, size: int, term: Term) -> float:
        for_caches = sum(self._options.rulebook.stage_of(step) == "caches" for step in steps_of(term))
        cycles *= 1 + CACHE_STEP_SHARE * for_caches
        return with_margins(cycles, term, size, self._analysis.region.ops.size, self._sizes.guessed)
