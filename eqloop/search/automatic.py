"""Automatic selection: a few outlines, each refined by a few saturations.

It knows the stages in which rules ask to be tried, and no rule.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import Saturation
from eqloop.egraph.outline import Outline
from eqloop.egraph.terms import By, Choice, Step, Term, map_children, plain, steps_of
from eqloop.search import outlines, threads
from eqloop.search.extraction import Extraction
from eqloop.search.finalists import FOR_AN_OUTLINE, MOST_FINALISTS, finalists
from eqloop.search.limits import within_limits
from eqloop.search.refinement import RESHAPING, Refinement
from eqloop.search.saturator import TAKEN, Saturator
from eqloop.search.space import Space

_TAKEN_BY_STEP = 20  # of the best variants that take each step
_SHALLOW = 3  # loops deep; in such a nest `explore` can afford every reordering


class Search(Saturator):
    """The searches of one region."""

    @property
    def is_limited(self) -> bool:
        """Whether `explore` leaves out some of what the allowed rules reach."""
        return any(stages and stages.isdisjoint(("complete", "last")) for stages in self.stages)

    @cached_property
    def clustered(self) -> Outline | None:
        return outlines.clustered(self)

    @cached_property
    def joined(self) -> Term:
        return self.clustered.variant if self.clustered else outlines.cheapest_joining(self)

    @cached_property
    def joinings(self) -> tuple[Step, ...]:
        return steps_of(self.joined) if self.clustered or outlines.pays(self, self.joined) else ()

    @cached_property
    def main(self) -> Refinement:
        """Nests that are not joined do better when each is searched by itself, so a region need not try that."""
        if self.joinings and (self.clustered or len(self.facts.region.nests) > 1):
            return Refinement(self, Outline.of(self.facts.source, self.joined))
        return Refinement(self, self.untouched, self.joinings)

    @cached_property
    def _direct(self) -> list[Extraction]:
        if self.options.objective == "size":
            root = self.saturate(["complete", "size", "last"], replace(self.suggestions, loops=self.free))
            return [Extraction(self.model, root, by_size=True)]
        found = self.main.in_full()
        # Plain unrolling is worth a search only if no rule of its own makes copies.
        if self.has("last") or not any("registers" in stages and "complete" not in stages for stages in self.stages):
            inner = [loop for loop in self.free if len(loop.inner) < _SHALLOW or loop.parallel]
            suggestions = replace(self.suggestions, loops=inner, factors=(2, 4, 8, 16))
            steps = steps_of(self.cheapest(found)[0])
            found.append(self.limited(self.main.saturate(["complete", "last"], suggestions, steps)))
        return found

    @cached_property
    def _packed(self) -> list[list[Extraction]]:
        start = self.clustered or (self.main.outline if len(self.facts.region.nests) > 1 else self.untouched)
        if self.options.objective == "size" or (found := outlines.packed(self, start)) is None:
            return []
        outline, suggestions = found
        typical = replace(suggestions, copies=[4], vector_counts=[2])  # for the loops beside the product
        return [[self.limited(self.saturate(["vectors", "registers"], typical, outline=outline))]]

    @cached_property
    def _outlined(self) -> list[list[Extraction]]:
        """For each further outline."""
        if self.options.objective == "size":
            return []
        if split := outlines.split(self, self.main.outline):
            refinement = Refinement(self, split)
            # Shapes that tie on one thread may differ much on several.
            return [*self._packed, *(refinement.blocked([x]) for x in refinement.shapes[: min(self.threads, 2)])]
        skewed = outlines.skewed(self, self.main.outline)
        return [*self._packed, *(Refinement(self, x).blocked([()], ["vectors", "registers"]) for x in skewed)]

    def automatic(self) -> list[Extraction]:
        """The best variant is the best of these, or the original."""
        return [*self._direct, *(extraction for group in self._outlined for extraction in group)]

    def finalists(self) -> list[Term]:
        return [*self._sequential, *self.threaded]

    @cached_property
    def threaded(self) -> list[Term]:
        if self.threads == 1:
            return []
        variants, score = [self.facts.source, *self._sequential], self.pricing.score
        found = threads.threaded(self, variants)
        is_lone = len(self.facts.region.nests) == 1  # several nests are also searched each by itself
        if is_lone and not threads.scales(self, min(map(score, [*variants, *found])), min(map(score, variants))):
            # What is best on one thread may have joined loops that threads could share only apart.
            outline = outlines.freed(self)
            if outline.steps or self.joinings:
                found += threads.threaded(self, [outline.variant, *self._few(Refinement(self, outline).in_full())])
        return found

    @cached_property
    def _sequential(self) -> list[Term]:
        """The rough estimate can rank the variants of one outline, but not those of different ones."""
        packed = self.cheapest(extraction for group in self._packed for extraction in group)[:1]
        if packed and not self.has("last") and self.pricing.is_near_limit(packed[0]):
            return packed
        direct = finalists(
            self._contenders(self._direct), self.pricing, self.rulebook, MOST_FINALISTS, self.facts.source
        )
        return direct + [term for group in self._outlined for term in self._few(group)]

    def _contenders(self, extractions: list[Extraction]) -> list[Term]:
        terms = [self._only_reshaped(found.best(1)[0]) for found in extractions]
        return terms + [
            term for found in extractions for term in (*found.best(TAKEN), *found.best_with_each_step(_TAKEN_BY_STEP))
        ]

    def _only_reshaped(self, term: Term) -> Term:
        """Its loops in their new order, with the rest left to LLVM."""
        is_settled = isinstance(term, By) and term.before is self.facts.source
        if isinstance(term, By) and not is_settled and self.rulebook.stage_of(term.step) not in RESHAPING:
            return plain(term.before)
        return map_children(term, self._only_reshaped)

    def exploration(self) -> Saturation:
        root, saturation = self.run(self.exploration_agenda), self.saturations[-1]
        if not self.is_limited:
            return saturation
        # What is built on an outline may be out of reach of one saturation.
        root = within_limits(root, self.rulebook)
        further = [] if self.options.machine.hardware else [*self._outlined_best, *self.threaded]
        outlined = [term for term in further if not _has_variant(root, steps_of(term))]
        forms = root.forms if isinstance(root, Choice) else [root]
        return replace(saturation, root=Choice([*forms, *outlined]) if outlined else root)

    @cached_property
    def _outlined_best(self) -> list[Term]:
        groups = [*([self._direct] if self.main.outline.steps else []), *self._outlined]
        return [min(terms, key=self.pricing.score) for group in groups if (terms := self._few(group))]

    def _few(self, group: list[Extraction]) -> list[Term]:
        return finalists(self._contenders(group), self.pricing, self.rulebook, FOR_AN_OUTLINE)

    @cached_property
    def exploration_agenda(self) -> Agenda:
        """All of the complete stage, and the best that automatic selection finds in the others."""
        loops, factors = self.facts.region.loops.values(), [k for k in self.options.factors if k > 1]
        copies = factors if self.options.is_budgeted else factors[:2]
        suggestions = replace(self.suggestions, loops=loops, factors=factors, copies=copies, vector_counts=[1])
        stages, steps = ["complete", "last"], []
        if self.is_limited:
            best = [] if self.options.machine.hardware else self.cheapest(self._direct)[:2]
            steps = [step for term in best for step in steps_of(term) if not self.clustered]
            is_shallow = all(len(loop.path) <= _SHALLOW and loop in self.suggestions.loops for loop in loops)
            if is_shallow and not self.clustered:
                stages += [*RESHAPING, "vectors", "registers"]
        return Agenda(steps, stages, self.rules, suggestions)


def _has_variant(root: Term, steps: tuple[Step, ...]) -> bool:
    return set(steps_of(Space(root).taking(steps))) == set(steps)
