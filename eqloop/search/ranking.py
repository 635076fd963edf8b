"""Orders the finalists of one region, and picks the best that may be written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import NamedTuple

from eqloop.egraph.names import LoopName
from eqloop.egraph.terms import For, Step, Term, walk
from eqloop.loops.model import BUFFERIZE_FIRST
from eqloop.proof.prover import Proof
from eqloop.search.advice import advice_for
from eqloop.search.automatic import Search
from eqloop.search.variant import CostFunction, Variant
from eqloop.search.variants import Variants

_UNDECLARED = (
    "eqloop does not know whether the attribute '{}' would still hold; "
    'to lift this, --declare it under [attributes] as "keep" or "drop"'
)


class Replayed(NamedTuple):
    """What the rules make of a decision's steps, on one of the nests that are the same problem."""

    term: Term
    position: int  # of that nest
    proof: Proof


@dataclass(frozen=True)
class Decision:
    steps: tuple[Step, ...] = ()
    remarks: tuple[tuple[str, str], ...] = ()  # each on the loop of that name
    speedup: float | None = None  # as the cost model has it
    cycles: float = 0  # of the original, likewise
    is_final: bool = False  # the region's nests would not do better if each were searched by itself
    replayed: Replayed | None = None
    advice: str | None = None
    excess: str | None = None  # how it passes a limit on a weight, if every variant does


@dataclass(frozen=True)
class Ranking:
    search: Search
    original: Variant
    variants: list[Variant]  # the winner first
    passed_over: Variant | None  # the best of those that would have won, but for their proofs
    caveats: Sequence[str] = ()  # where a shortlist stood in for the space

    @property
    def decision(self) -> Decision:
        search, winner = self.search, self.variants[0]
        first = search.facts.region.nests[0].name
        if search.device is not None:
            advice = "name a target, such as --target portable, to optimize it"
            return Decision((), ((first, f"nest left alone: it is inside '{search.device.name}'; {advice}"),))
        policy = search.options.declarations.policy
        remarks = [
            (loop.name, f"loop left alone: {_UNDECLARED.format(search.pinned[loop])}")
            for loop in {loop.op: loop for loop in reversed(search.pinned)}.values()
            if policy(search.pinned[loop]) is None
        ]
        remarks += [(first, caveat) for caveat in self.caveats]
        cells = (cell for loop in search.facts.region.loops.values() for cell in loop.cells)
        if not winner.steps and any(cell.type.startswith("tensor") for cell in cells):
            remarks.append((first, f"nest left alone: it carries a tensor; {BUFFERIZE_FIRST}"))
        if not all(saturation.saturated for saturation in search.saturations):
            remarks.append((first, "the search stopped at the node limit; this is the best variant so far"))
        if (other := self.passed_over) is not None:
            loop = next(iter(LoopName.parse(other.steps[0].loop).sources), first)
            remarks.append((loop, f"passed over '{other.schedule}', which is {other.proof}"))
        estimates = (x.terms if search.options.is_budgeted else x.counted for x in (self.original, winner))
        before, after = (estimate.total for estimate in estimates)
        is_final = bool(winner.steps) and search.clustered is not None and self._loses_nothing(winner)
        decision = Decision(winner.steps, tuple(remarks), before / after if after else None, before, is_final)
        return replace(decision, advice=advice_for(search.facts.analysis), excess=self._excess(winner))

    def _excess(self, winner: Variant) -> str | None:
        limits = self.search.options.at_most
        over = [
            f"{winner.weights[x]:g} {x} where {n:g} are allowed" for x, n in limits.items() if winner.weights[x] > n
        ]
        return (
            f"no variant of this nest is within the limits; it has {', and '.join(over)}"
            if over and not winner.fits
            else None
        )

    def _loses_nothing(self, winner: Variant) -> bool:
        """Sharing loops can only stand in the way of a product, by keeping it from its best order and blocks."""
        search, analysis = self.search, self.search.facts.analysis
        depths = (sum(analysis.extent(loop).most > 1 for loop in run.loop.path) for run in analysis.region.runs)
        is_below_traffic = winner.counted.total < search.model.total(0)
        return max(depths) < 3 or is_below_traffic or search.pricing.is_near_limit(winner.term)


def rank(search: Search, cost: CostFunction | None = None) -> Ranking:
    original, options = Variant(search, search.facts.source), search.options
    candidates, caveats = _candidates(search, cost) if search.device is None else ([], [])
    by_size = cost is None and options.objective == "size"
    built_in: CostFunction = _cost if options.is_budgeted else lambda variant: search.pricing.score(variant.term)
    key = _size_then_loops if by_size else cost or built_in

    def ordered() -> list[Variant]:
        # The sort is stable and the original comes first, so it wins ties.
        distinct = {variant.schedule: variant for variant in (original, *candidates) if variant.is_eligible}
        return [*sorted(distinct.values(), key=key), *([] if original.schedule in distinct else [original])]

    variants = ordered()
    best = variants[0]
    if best.is_allowed:
        return Ranking(search, original, variants, None, caveats)
    # An unsound rule can win everywhere, and leave no sound variant among the finalists.
    if suspects := {step.rule for step in best.steps} & search.rulebook.loaded_names:
        others = [rule for rule in search.rulebook.names if options.allows(rule) and rule not in suspects]
        candidates += _candidates(Search(search.facts, replace(options, rules=others)), cost)[0]
        variants = ordered()
    return Ranking(search, original, list(dropwhile(lambda variant: not variant.is_allowed, variants)), best, caveats)


def _candidates(search: Search, cost: CostFunction | None) -> tuple[list[Variant], list[str]]:
    """With what a user should know of how they were picked."""
    options = search.options
    if cost is not None:
        shortlist = (variants := Variants(search)).shortlist()
        seen = f"the cost function saw a shortlist of {len(shortlist):,} of the {variants.total:,} variants"
        advice = "raise the option `shortlist`, or name fewer rules"
        return shortlist, [f"{seen}; {advice}"] if len(shortlist) < variants.total else []
    if options.is_budgeted:
        variants = Variants(search)
        found = [*variants.front(), *(variants.best(1) if options.max_growth is not None else ())]
        return found, [f"this is the fastest of {variants.total:,} variants, but {x}" for x in variants.caveats]
    is_choosy = options.max_growth is not None or options.objective == "size" or search.pinned
    terms = search.cheapest(search.automatic()) if is_choosy else []
    terms += [x for found in search.automatic() for x in found.front()] if options.max_growth is not None else []
    terms += search.finalists() if options.objective == "speed" else []
    return [Variant(search, term) for term in terms], []


def _cost(variant: Variant) -> float:
    return variant.cost


def _size_then_loops(variant: Variant) -> tuple[int, int]:
    return variant.size, sum(isinstance(part, For) and not _is_dropped(part) for part in walk(variant.term))


def _is_dropped(loop: For) -> bool:
    return loop.var.kind == "Blocks" and loop.range.trips == 1
