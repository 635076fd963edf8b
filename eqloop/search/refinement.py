"""Finds the order of an outline's loops, their vectors and copies, and their tiles, each from the best so far."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eqloop.cost.cycles import Cost
from eqloop.cost.rough.context import Context
from eqloop.egraph.names import LoopName
from eqloop.egraph.outline import Outline
from eqloop.egraph.terms import Step, Term, steps_of
from eqloop.search.extraction import Extraction
from eqloop.search.limits import factor_of, within_limits, without_factors
from eqloop.search.saturator import Saturator
from eqloop.search.suggestions import Suggestions

RESHAPING = ("joining", "order")
_BLOCKING = ("vectors", "registers", "short-loops")
_SEEDS, _SEED_SLACK = 3, 1.3
_TILING_PAYS_ABOVE = 0.08  # the share of the cost that lost reuse has


@dataclass
class Refinement:
    search: Saturator
    outline: Outline
    offered: Sequence[Step] = ()  # beside the rules' own trials

    def saturate(self, stages: Sequence[str], suggestions: Suggestions, steps: Iterable[Step] = ()) -> Term:
        return self.search.saturate(stages, suggestions, steps, self.outline)

    def _own(self, term: Term) -> list[Step]:
        return [step for step in steps_of(term) if step not in self.outline.steps]

    def in_full(self) -> list[Extraction]:
        search, shapes = self.search, self.shapes
        found = self.blocked(shapes)
        best = search.cheapest(found)[0]
        steps, refetching = self._own(best), Cost(*search.model.bill(best, Context()).terms).memory
        if search.has("caches") and refetching >= _TILING_PAYS_ABOVE * search.model.cost(best).total:
            kept = [x for x in search.among(steps, RESHAPING) if "caches" not in search.rulebook.stages[x.rule]]
            found.append(search.limited(self.saturate(["caches"], search.suggestions, steps), kept))
            # That stage may find a loop order that the first one passed over, for which other factors are best.
            shape = self._shape_of(search.cheapest(found)[0])
            alike = [{without_factors(step, search.rulebook) for step in other} for other in (shape, *shapes)]
            if alike[0] not in alike[1:]:
                found += self.blocked([shape])
        return found

    def _shape_of(self, term: Term) -> tuple[Step, ...]:
        return tuple(self.search.among(self._own(term), (*RESHAPING, "vectors")))

    def orders(self, is_sparing: bool) -> Extraction:
        """Every order of the loops, with one typical factor for each step that has one."""
        typical = replace(self.search.suggestions, copies=[4], vector_counts=[2], is_sparing=is_sparing)
        return self.search.limited(self.saturate(["order", "vectors", "registers"], typical, self.offered))

    @cached_property
    def shapes(self) -> list[tuple[Step, ...]]:
        """The best few orders and choices of vector loop."""
        region, score = self.search.facts.region, self.search.pricing.rough_score
        is_lone = len(region.loops) == 1 and len(region.runs[0].statements) == 1
        if is_lone or not (self.search.has("order") or self.offered):
            return [()]
        shapes: dict[tuple[Step, ...], float] = {}
        for term in sorted(self.orders(is_sparing=True).best_with_each_step(), key=score):
            if len(shapes) == _SEEDS or score(term) > _SEED_SLACK * min(shapes.values(), default=math.inf):
                break
            shapes.setdefault(self._shape_of(term), score(term))
        return list(shapes) or [()]

    def blocked(self, shapes: list[tuple[Step, ...]], stages: Sequence[str] = _BLOCKING) -> list[Extraction]:
        """Each shape with factors that are powers of two, and then the best with the factors in between."""
        search, book = self.search, self.search.rulebook
        moves = [step for shape in shapes for step in search.among(shape, RESHAPING)]
        root = self.saturate(stages, search.suggestions, moves)

        def coarse(shape: tuple[Step, ...]) -> Extraction:
            alike = {without_factors(step, book) for step in shape}

            def keeps(step: Step) -> bool:
                stage = book.stage_of(step)
                if stage not in ("vectors", "registers"):
                    return step in shape
                in_shape = not shape or stage == "registers" or without_factors(step, book) in alike
                return in_shape and (factor_of(step).bit_count() == 1 or self._is_whole(step))

            return search.extraction(within_limits(root, book, keeps, shape))

        found = list(map(coarse, shapes))
        best = self._own(search.cheapest(found)[0])
        chosen = {without_factors(step, book): factor_of(step) for step in best}

        def is_near(step: Step) -> bool:
            stage = book.stage_of(step)
            if stage not in ("vectors", "registers"):
                return step in best or stage == "short-loops"
            if (factor := chosen.get(without_factors(step, book))) is None:
                return stage == "registers" and factor_of(step) <= 3
            return factor / 2 <= factor_of(step) <= factor * 2

        needs = search.among(best, (*RESHAPING, "vectors"))
        return [*found, search.extraction(within_limits(root, book, is_near, needs))]

    def _is_whole(self, step: Step) -> bool:
        """Whether the step leaves no loop behind."""
        facts = self.search.facts
        loops = [facts.region.loops.get(name) for name in LoopName.parse(step.loop).sources]
        most = math.prod(facts.analysis.extent(loop).most if loop else math.inf for loop in loops)
        return most <= math.prod(argument for argument in step.arguments if isinstance(argument, int))
