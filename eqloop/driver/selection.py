"""Automatic selection: a few saturations, each seeded with the best steps of the one before."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from eqloop.cost.extraction import Extraction
from eqloop.cost.model import CostModel
from eqloop.driver.options import Options
from eqloop.driver.proposals import JAM_FACTORS, VECTOR_COUNTS, Proposals
from eqloop.search.egraph import Saturation, engine_for
from eqloop.search.facts import Facts
from eqloop.search.limits import within_limits
from eqloop.search.offers import Offer, complete_offers, offer_step
from eqloop.search.rulebook import FIRST_FOUR
from eqloop.search.terms import Step, Term, steps_of

_REORDERING = ("fission", "interchange", "flatten")
_TILING_PAYS_ABOVE = 0.08  # the share of the cost that lost reuse has


@dataclass
class Search:
    """The searches of one nest."""

    facts: Facts
    options: Options
    saturations: list[Saturation] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.model = CostModel(self.facts.analysis, self.options.machine)
        self.proposals = Proposals(self.facts, self.model, self.options.machine)
        self.is_limited = any(not self._is_complete(rule) for rule in self.options.rules or self.options.rulebook.names)

    def _is_complete(self, rule: str) -> bool:
        return rule in FIRST_FOUR or rule in self.options.rulebook.users_rules

    def space(self, offers: Iterable[Offer], limited: bool, users_rules: bool = True) -> Term:
        rulebook = self.options.rulebook if users_rules else self.options.rulebook.only(())
        allowed = [offer for offer in offers if self.options.allows(offer.rule)]
        self.saturations.append(engine_for(rulebook).saturate(self.facts, allowed, self.options.node_limit))
        root = self.saturations[-1].root
        return within_limits(root, self._most_copies) if limited else root

    @property
    def _most_copies(self) -> int:
        # Scalar copies are cheap to search when there is no vector rule, and LLVM may pack them into vectors.
        return 32 if self.options.allows("vectorize") else 64

    def _extract(self, offers: Iterable[Offer]) -> Extraction:
        return Extraction(self.model, self.space(offers, limited=True, users_rules=False))

    def automatic_offers(self) -> list[Offer]:
        """The offers of the last phase."""
        proposals, options = self.proposals, self.options
        if options.objective == "size":
            return [*complete_offers(self.facts.analysis, proposals.loops, ()), *proposals.reorderings()]
        reorderings = [offer for offer in proposals.reorderings() if options.allows(offer.rule)]
        seeds, vectorized = [], None
        if reorderings:
            rough = self._extract([*reorderings, *proposals.vectors([2]), *proposals.jams([4])])
            steps = rough.promising_steps(width=3, slack=1.25)
            seeds = [offer_step(step) for step in steps if step.rule in _REORDERING]
            vectorized = {_source_loop(step) for step in steps if step.rule == "vectorize"}
        offers = [*seeds, *proposals.vectors(VECTOR_COUNTS, vectorized), *proposals.jams(JAM_FACTORS)]
        offers += proposals.short_loops()
        if not options.allows("unroll-and-jam"):
            innermost = [loop for loop in proposals.loops if len(loop.inner) < 3 or loop.parallel]
            offers += complete_offers(self.facts.analysis, innermost, (2, 4, 8, 16))
        return offers

    def tiled_offers(self, extraction: Extraction) -> list[Offer]:
        """Tiles around the best untiled variants, if those lose enough time to the caches."""
        best = list(islice(extraction.ranked(), 3))
        cost = self.model.cost(best[0])
        if not self.options.allows("tile") or cost.memory - self.model.first_touch < _TILING_PAYS_ABOVE * cost.total:
            return []
        tiles = list(self.proposals.tiles())
        steps = [offer_step(step) for term in best for step in steps_of(term)]
        interchanges = [offer for offer in self.proposals.reorderings() if offer.rule == "interchange"]
        return [*steps, *tiles, *interchanges] if tiles else []

    def automatic(self) -> list[Extraction]:
        """The best variant is the best of these."""
        by_size = self.options.objective == "size"
        found = [Extraction(self.model, self.space(self.automatic_offers(), limited=True), by_size)]
        if not by_size and (offers := self.tiled_offers(found[0])):
            found.append(self._extract(offers))
        return found

    def exploration(self) -> Term:
        return self.space(self.exploration_offers(), self.is_limited)

    def exploration_offers(self) -> list[Offer]:
        """All that the first four rules reach, and what automatic selection looks at with the others."""
        loops = self.facts.nest.loops.values()
        offers = list(complete_offers(self.facts.analysis, loops, [k for k in self.options.factors if k > 1]))
        if self.is_limited:
            automatic = self.automatic_offers()
            offers += [offer for offer in automatic if offer.rule != "unroll"]
            if tiled := self.tiled_offers(self._extract(automatic)):
                offers += [offer_step(step) for step in steps_of(next(self._extract(tiled).ranked()))]
        return [offer for offer in offers if self.options.allows(offer.rule)]


def _source_loop(step: Step) -> str:
    return step.loop.rpartition("*")[2].partition("@")[0]
