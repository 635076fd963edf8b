"""Picks the best variant of one nest."""

from __future__ import annotations

from dataclasses import dataclass

from eqloop.driver.options import Options
from eqloop.driver.selection import Search
from eqloop.driver.variants import CostFunction, Variant, Variants
from eqloop.search.facts import Facts
from eqloop.search.terms import For, Step, walk

_FINALISTS = 6  # of each extraction, whose own reckoning of remainders and sizes is only an estimate


@dataclass(frozen=True)
class Decision:
    steps: tuple[Step, ...] = ()
    remarks: tuple[tuple[str, str], ...] = ()  # each on the loop of that name
    speedup: float | None = None  # as the cost model has it


@dataclass(frozen=True)
class Contest:
    search: Search
    original: Variant
    ranking: list[Variant]  # the winner first

    @property
    def decision(self) -> Decision:
        nest, winner = self.search.facts.nest, self.ranking[0]
        remarks = [
            (loop.name, f"loop left alone: eqloop does not know whether the attribute '{key}' would still hold")
            for loop in {loop.op: loop for loop in reversed(self.search.proposals.pinned)}.values()
            for key in list(loop.op.attributes)[:1]
        ]
        if (device := self.search.device) is not None:
            advice = "name a target, such as --target portable, to optimize it"
            return Decision((), ((nest.root.name, f"nest left alone: it is inside '{device.name}'; {advice}"),))
        if not all(saturation.saturated for saturation in self.search.saturations):
            remarks.append((nest.root.name, "the search stopped at the node limit; this is the best variant so far"))
        return Decision(winner.steps, tuple(remarks), self.original.cost / winner.cost if winner.cost else None)


def hold_contest(facts: Facts, options: Options, cost: CostFunction | None = None) -> Contest:
    search, by_size = Search(facts, options), options.objective == "size"
    if cost is not None:
        candidates = Variants(search).shortlist()
    else:
        extractions = search.automatic()
        terms = [search.original]
        for extraction in extractions:
            terms += extraction.best(_FINALISTS)
            terms += extraction.front() if options.max_growth is not None else []
        candidates = [Variant(search, term) for term in terms]
    original, pinned = candidates[0], {loop.name for loop in facts.nest.loops.values()}
    pinned -= {loop.name for loop in search.proposals.loops}
    distinct = {variant.schedule: variant for variant in candidates}.values()
    allowed = [
        variant
        for variant in distinct
        if not variant.is_too_large
        and not any(pinned.intersection(step.loop.split("*")) for step in variant.steps)
        and (options.max_growth is None or variant.size <= options.max_growth * original.size)
    ]
    # The sort is stable and the original comes first, so it wins ties.
    if cost is None and by_size:
        return Contest(search, original, sorted(allowed, key=_size_then_loops))
    return Contest(search, original, sorted(allowed, key=cost or (lambda variant: variant.cost)))


def _size_then_loops(variant: Variant) -> tuple[int, int]:
    return variant.size, sum(isinstance(part, For) and not _is_dropped(part) for part in walk(variant.term))


def _is_dropped(loop: For) -> bool:
    return loop.var.kind == "Blocks" and loop.range.trips == 1
