"""Automatic selection: a few saturations, each seeded with the best steps of the one before."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from eqloop.cost.extraction import Extraction
from eqloop.cost.model import CostModel
from eqloop.driver.options import Options
from eqloop.driver.proposals import JAM_FACTORS, VECTOR_COUNTS, Proposals
from eqloop.search.egraph import Saturation, engine_for
from eqloop.search.facts import Facts
from eqloop.search.limits import within_limits, without_factors
from eqloop.search.offers import Offer, complete_offers, offer_step
from eqloop.search.rulebook import FIRST_FOUR
from eqloop.search.terms import Step, Term, plain, steps_of

_REORDERING = ("fission", "interchange", "flatten")
_SEEDS, _SEED_SLACK = 3, 1.3
_FINALISTS = 6
_TILING_PAYS_ABOVE = 0.08  # the share of the cost that lost reuse has
_SHALLOW = 3  # loops deep; in such a nest `explore` can afford every reordering


@dataclass
class Search:
    """The searches of one nest."""

    facts: Facts
    options: Options
    saturations: list[Saturation] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.model = CostModel(self.facts.analysis, self.options.machine)
        self.device = self.facts.nest.device if self.options.target is None else None
        self.proposals = Proposals(self.facts, self.model, self.options.machine, self.device is None)
        complete = (*FIRST_FOUR, *self.options.rulebook.users_rules)
        self.is_limited = any(rule not in complete for rule in self.options.rules or self.options.rulebook.names)

    @property
    def original(self) -> Term:
        return plain(self.saturations[0].root)

    def _saturate(self, offers: Iterable[Offer], users_rules: bool = False) -> Term:
        rulebook = self.options.rulebook if users_rules else self.options.rulebook.only(())
        allowed = [offer for offer in offers if self.options.allows(offer.rule)]
        self.saturations.append(engine_for(rulebook).saturate(self.facts, allowed, self.options.node_limit))
        return self.saturations[-1].root

    def cheapest(self, extractions: Iterable[Extraction]) -> list[Term]:
        terms = [term for extraction in extractions for term in extraction.best(_FINALISTS)]
        return sorted(terms, key=lambda term: self.model.cost(term).total)

    def automatic(self) -> list[Extraction]:
        """The best variant is the best of these, or the original."""
        proposals, analysis = self.proposals, self.facts.analysis
        if self.options.objective == "size":
            offers = [*complete_offers(analysis, proposals.loops, ()), *proposals.reorderings()]
            joining = [offer for offer in offers if offer.rule not in ("interchange", "fission")]
            return [Extraction(self.model, self._saturate(joining, users_rules=True), by_size=True)]
        found = self._blocked(self._shapes())
        best = self.cheapest(found)[0]
        if tiles := self._tiles(best):
            steps = steps_of(best)
            interchanges = [offer for offer in proposals.reorderings() if offer.rule == "interchange"]
            root = self._saturate([*map(offer_step, steps), *tiles, *interchanges])
            needs = [step for step in steps if step.rule in ("fission", "flatten")]
            found.append(Extraction(self.model, within_limits(root, needs=needs)))
        if not self.options.allows("unroll-and-jam") or self.options.rulebook.users_rules:
            inner = [loop for loop in proposals.loops if len(loop.inner) < _SHALLOW or loop.parallel]
            offers = [*complete_offers(analysis, inner, (2, 4, 8, 16)), *map(offer_step, steps_of(best))]
            found.append(Extraction(self.model, within_limits(self._saturate(offers, users_rules=True))))
        return found

    def _shapes(self) -> list[tuple[Step, ...]]:
        """The best few orders and choices of vector loop, judged with one typical factor each."""
        proposals = self.proposals
        reorderings = [offer for offer in proposals.reorderings() if self.options.allows(offer.rule)]
        if not reorderings:
            return [()]
        root = self._saturate([*reorderings, *proposals.vectors([2]), *proposals.jams([4], sparingly=True)])
        terms = Extraction(self.model, within_limits(root)).best_with_each_step()
        shapes: dict[tuple[Step, ...], float] = {}
        for term in terms:
            shape = tuple(step for step in steps_of(term) if step.rule in (*_REORDERING, "vectorize"))
            cost = self.model.cost(term).total
            if len(shapes) == _SEEDS or cost > _SEED_SLACK * min(shapes.values(), default=cost):
                break
            shapes.setdefault(shape, cost)
        return list(shapes) or [()]

    def _blocked(self, shapes: list[tuple[Step, ...]]) -> list[Extraction]:
        """Each shape with factors that are powers of two, and then the best with the factors in between."""
        proposals = self.proposals
        moves = [offer_step(step) for shape in shapes for step in shape if step.rule in _REORDERING]
        factors = [*proposals.vectors(VECTOR_COUNTS), *proposals.jams(JAM_FACTORS), *proposals.short_loops()]
        root = self._saturate([*moves, *factors])

        def coarse(shape: tuple[Step, ...]) -> Extraction:
            def keeps(step: Step) -> bool:
                if step.rule in _REORDERING:
                    return step in shape
                in_shape = not shape or step.rule != "vectorize" or without_factors(step) in map(without_factors, shape)
                return in_shape and step.rule != "unroll" and (_factor(step).bit_count() == 1 or self._is_whole(step))

            return Extraction(self.model, within_limits(root, keeps, shape))

        found = list(map(coarse, shapes))
        best = steps_of(self.cheapest(found)[0])
        chosen = {without_factors(step): _factor(step) for step in best}

        def is_near(step: Step) -> bool:
            if step.rule in _REORDERING or step.rule == "unroll":
                return step in best or step.rule == "unroll"
            if (factor := chosen.get(without_factors(step))) is None:
                return step.rule != "vectorize" and _factor(step) <= 3
            return factor / 2 <= _factor(step) <= factor * 2

        needs = [step for step in best if step.rule in (*_REORDERING, "vectorize")]
        return [*found, Extraction(self.model, within_limits(root, is_near, needs))]

    def _is_whole(self, step: Step) -> bool:
        """Whether the step leaves no loop behind."""
        loop = self.facts.nest.loops.get(step.loop.partition("@")[0])
        width = math.prod(argument for argument in step.arguments if isinstance(argument, int))
        return loop is not None and self.facts.analysis.extent(loop).most <= width

    def _tiles(self, best: Term) -> list[Offer]:
        cost = self.model.cost(best)
        pays = cost.memory - self.model.first_touch >= _TILING_PAYS_ABOVE * cost.total
        return list(self.proposals.tiles()) if pays and self.options.allows("tile") else []

    def exploration(self) -> Term:
        root = self._saturate(self.exploration_offers(), users_rules=True)
        return within_limits(root) if self.is_limited else root

    def exploration_offers(self) -> list[Offer]:
        """All that the first four rules reach, and the best that automatic selection finds with the others."""
        loops, proposals = self.facts.nest.loops.values(), self.proposals
        factors = [factor for factor in self.options.factors if factor > 1]
        offers = list(complete_offers(self.facts.analysis, loops, factors))
        if self.is_limited:
            offers += [offer_step(step) for term in self.cheapest(self.automatic())[:2] for step in steps_of(term)]
            if all(len(loop.path) <= _SHALLOW for loop in loops):
                offers += [*proposals.reorderings(), *proposals.vectors([1]), *proposals.jams(factors[:2])]
        return [offer for offer in offers if self.options.allows(offer.rule)]


def _factor(step: Step) -> int:
    return step.arguments[-1] if step.arguments and isinstance(step.arguments[-1], int) else 1
