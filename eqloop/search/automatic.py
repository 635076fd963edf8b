"""Automatic selection: a few saturations, each seeded with the best steps of the one before.

It knows the stages in which rules ask to be tried, and no rule.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from eqloop.cost.cycles import Cost
from eqloop.cost.rough.context import Context
from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import Saturation, engine_for
from eqloop.egraph.facts import Facts
from eqloop.egraph.names import LoopName
from eqloop.egraph.terms import By, Step, Term, map_children, plain, steps_of
from eqloop.loops.model import Loop
from eqloop.search.extraction import Extraction
from eqloop.search.finalists import finalists
from eqloop.search.limits import factor_of, within_limits, without_factors
from eqloop.search.options import Options
from eqloop.search.pricing import Pricing
from eqloop.search.suggestions import Suggestions

_RESHAPING = ("joining", "order")
_SEEDS, _SEED_SLACK = 3, 1.3
_TAKEN = 6  # from the top of each extraction, whose own reckoning of remainders and sizes is only an estimate
_TAKEN_BY_STEP = 20  # of the best variants that take each step
_TILING_PAYS_ABOVE = 0.08  # the share of the cost that lost reuse has
_JOINING_PAYS_ABOVE = 0.04  # the share of the cost that it saves
_SHALLOW = 3  # loops deep; in such a nest `explore` can afford every reordering
_DEEPEST_BAND = 7


@dataclass
class Search:
    """The searches of one region."""

    facts: Facts
    options: Options
    saturations: list[Saturation] = field(default_factory=list)

    def __post_init__(self) -> None:
        region, self.rulebook = self.facts.region, self.options.rulebook
        self.pricing = Pricing(self.facts.analysis, self.options)
        self.model = self.pricing.rough
        self.device = region.device if self.options.target is None else None
        self.pinned = [loop for loop in region.loops.values() if loop.op.attributes]
        # Rewriting a loop copies the ones inside it, so it has to spare those around a pinned one too.
        spared = {loop for pinned in self.pinned for loop in pinned.path}
        self._free = [loop for loop in region.loops.values() if loop not in spared and self.device is None]
        self._rules = list(filter(self.options.allows, self.rulebook.names))
        self._stages = [set(self.rulebook.stages[rule]) for rule in self._rules]
        self.suggestions = Suggestions(
            self.facts, self.model, self.options.machine, [*filter(self._is_clear, self._free)]
        )

    def _is_clear(self, loop: Loop) -> bool:
        """Whether the cost model can judge it, and its orders are few enough to try."""
        depth = max(len(inner.path) for inner in (loop, *loop.inner)) - len(loop.path)
        return depth < _DEEPEST_BAND and not all(run in self.facts.analysis.effects.unknown for run in loop.runs)

    @property
    def is_limited(self) -> bool:
        """Whether `explore` leaves out some of what the allowed rules reach."""
        return any(stages and stages.isdisjoint(("complete", "last")) for stages in self._stages)

    def _has(self, stage: str) -> bool:
        return any(stage in stages for stages in self._stages)

    def saturate(self, stages: Sequence[str], suggestions: Suggestions, steps: Iterable[Step] = ()) -> Term:
        return self._saturate(Agenda(list(steps), stages, self._rules, suggestions))

    def _saturate(self, agenda: Agenda) -> Term:
        self.saturations.append(engine_for(self.rulebook).saturate(self.facts, agenda, self.options.node_limit))
        return self.saturations[-1].root

    def limited(self, root: Term, needs: Sequence[Step] = ()) -> Extraction:
        return self._extraction(within_limits(root, self.rulebook, needs=needs))

    def _extraction(self, root: Term) -> Extraction:
        return Extraction(self.model, root, with_margins=True)

    def cheapest(self, extractions: Iterable[Extraction]) -> list[Term]:
        terms = [term for extraction in extractions for term in extraction.best(_TAKEN)]
        return sorted(terms, key=self.pricing.rough_score)

    def finalists(self, extractions: Sequence[Extraction]) -> list[Term]:
        terms = [self._only_reshaped(found.best(1)[0]) for found in extractions]
        terms += [x for found in extractions for x in (*found.best(_TAKEN), *found.best_with_each_step(_TAKEN_BY_STEP))]
        return finalists(terms, self.facts.source, self.pricing, self.rulebook)

    def _only_reshaped(self, term: Term) -> Term:
        """Its loops in their new order, with the rest left to LLVM."""
        if isinstance(term, By) and self.rulebook.stage_of(term.step) not in _RESHAPING:
            return plain(term.before)
        return map_children(term, self._only_reshaped)

    @cached_property
    def joined(self) -> Term:
        """The cheapest variant that only brings loops together."""
        region = self.facts.region
        bodies = [region.nests, *(loop.body for loop in region.loops.values())]
        if not self._has("joining") or all(sum(isinstance(x, Loop) for x in body) < 2 for body in bodies):
            return self.facts.source
        return self.limited(self.saturate(["joining"], self.suggestions)).best(1)[0]

    @cached_property
    def joinings(self) -> tuple[Step, ...]:
        """Its steps, if they gain enough to be worth the larger searches that follow."""
        after, before = (math.fsum(self.model.bill(x, Context()).terms) for x in (self.joined, self.facts.source))
        return steps_of(self.joined) if after <= (1 - _JOINING_PAYS_ABOVE) * before else ()

    @property
    def _settled(self) -> tuple[Step, ...]:
        """Nests that are not joined do better when each is searched by itself, so a region need not try that."""
        return self.joinings if len(self.facts.region.nests) > 1 else ()

    @property
    def _remaining(self) -> Suggestions:
        """For the loops that those steps leave."""
        gone = {name for step in self._settled for name in step.arguments}
        return replace(self.suggestions, loops=[loop for loop in self.suggestions.loops if loop.name not in gone])

    def automatic(self) -> list[Extraction]:
        """The best variant is the best of these, or the original."""
        if self.options.objective == "size":
            root = self.saturate(["complete", "size", "last"], replace(self.suggestions, loops=self._free))
            return [Extraction(self.model, root, by_size=True)]
        shapes = self._shapes()
        found = self._blocked(shapes)
        best = self.cheapest(found)[0]
        steps, refetching = steps_of(best), Cost(*self.model.bill(best, Context()).terms).memory
        if self._has("caches") and refetching >= _TILING_PAYS_ABOVE * self.model.cost(best).total:
            kept = [step for step in self._among(steps, _RESHAPING) if "caches" not in self.rulebook.stages[step.rule]]
            found.append(self.limited(self.saturate(["caches"], self.suggestions, steps), kept))
            # That stage may find a loop order that the first one passed over, for which other factors are best.
            shape = self._shape_of(self.cheapest(found)[0])
            alike = [{without_factors(step, self.rulebook) for step in other} for other in (shape, *shapes)]
            if alike[0] not in alike[1:]:
                found += self._blocked([shape])
        # Plain unrolling is worth a search only if no rule of its own makes copies.
        if self._has("last") or not any("registers" in stages and "complete" not in stages for stages in self._stages):
            inner = [loop for loop in self._free if len(loop.inner) < _SHALLOW or loop.parallel]
            suggestions = replace(self.suggestions, loops=inner, factors=(2, 4, 8, 16))
            found.append(self.limited(self.saturate(["complete", "last"], suggestions, steps)))
        return found

    def _among(self, steps: Iterable[Step], stages: Sequence[str]) -> list[Step]:
        return [step for step in steps if self.rulebook.stage_of(step) in stages]

    def _shape_of(self, term: Term) -> tuple[Step, ...]:
        return tuple(self._among(steps_of(term), (*_RESHAPING, "vectors")))

    def orders(self, is_sparing: bool) -> Extraction:
        """Every order of the loops, with one typical factor for each step that has one."""
        typical = replace(self._remaining, copies=[4], vector_counts=[2], is_sparing=is_sparing)
        return self.limited(self.saturate(["order", "vectors", "registers"], typical, self.joinings), self._settled)

    def _shapes(self) -> list[tuple[Step, ...]]:
        """The best few orders and choices of vector loop."""
        region = self.facts.region
        is_lone = len(region.loops) == 1 and len(region.runs[0].statements) == 1
        if is_lone or not (self._has("order") or self.joinings):
            return [()]
        shapes: dict[tuple[Step, ...], float] = {}
        for term in sorted(self.orders(is_sparing=True).best_with_each_step(), key=self.pricing.rough_score):
            cost = self.pricing.rough_score(term)
            if len(shapes) == _SEEDS or cost > _SEED_SLACK * min(shapes.values(), default=cost):
                break
            shapes.setdefault(self._shape_of(term), cost)
        return list(shapes) or [()]

    def _blocked(self, shapes: list[tuple[Step, ...]]) -> list[Extraction]:
        """Each shape with factors that are powers of two, and then the best with the factors in between."""
        book = self.rulebook
        moves = [step for shape in shapes for step in self._among(shape, _RESHAPING)]
        root = self.saturate(["vectors", "registers", "short-loops"], self._remaining, moves)

        def coarse(shape: tuple[Step, ...]) -> Extraction:
            alike = {without_factors(step, book) for step in shape}

            def keeps(step: Step) -> bool:
                stage = book.stage_of(step)
                if stage not in ("vectors", "registers"):
                    return step in shape
                in_shape = not shape or stage == "registers" or without_factors(step, book) in alike
                return in_shape and (factor_of(step).bit_count() == 1 or self._is_whole(step))

            return self._extraction(within_limits(root, book, keeps, shape))

        found = list(map(coarse, shapes))
        best = steps_of(self.cheapest(found)[0])
        chosen = {without_factors(step, book): factor_of(step) for step in best}

        def is_near(step: Step) -> bool:
            stage = book.stage_of(step)
            if stage not in ("vectors", "registers"):
                return step in best or stage == "short-loops"
            if (factor := chosen.get(without_factors(step, book))) is None:
                return stage == "registers" and factor_of(step) <= 3
            return factor / 2 <= factor_of(step) <= factor * 2

        needs = self._among(best, (*_RESHAPING, "vectors"))
        return [*found, self._extraction(within_limits(root, book, is_near, needs))]

    def _is_whole(self, step: Step) -> bool:
        """Whether the step leaves no loop behind."""
        loops = [self.facts.region.loops.get(name) for name in LoopName.parse(step.loop).sources]
        most = math.prod(self.facts.analysis.extent(loop).most if loop else math.inf for loop in loops)
        return most <= math.prod(argument for argument in step.arguments if isinstance(argument, int))

    def exploration(self) -> Term:
        root = self._saturate(self.exploration_agenda)
        return within_limits(root, self.rulebook) if self.is_limited else root

    @cached_property
    def exploration_agenda(self) -> Agenda:
        """All of the complete stage, and the best that automatic selection finds in the others."""
        loops, factors = self.facts.region.loops.values(), [k for k in self.options.factors if k > 1]
        suggestions = replace(self.suggestions, loops=loops, factors=factors, copies=factors[:2], vector_counts=[1])
        stages, steps = ["complete", "last"], []
        if self.is_limited:
            steps = [step for term in self.cheapest(self.automatic())[:2] for step in steps_of(term)]
            if all(len(loop.path) <= _SHALLOW and loop in self.suggestions.loops for loop in loops):
                stages += [*_RESHAPING, "vectors", "registers"]
        return Agenda(steps, stages, self._rules, suggestions)
