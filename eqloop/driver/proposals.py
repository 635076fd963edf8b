"""What automatic selection offers to the rules. These only narrow the search; the rules decide what is legal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from eqloop.analysis.vectors import widest_bits
from eqloop.cost.model import CostModel
from eqloop.cost.target import Target
from eqloop.loops.model import Loop
from eqloop.search.facts import MOST_RUNS_TO_CUT, Facts
from eqloop.search.offers import Offer, offer_between, offer_on, offer_whole

JAM_FACTORS = (2, 3, 4, 5, 6, 8, 12, 16)
VECTOR_COUNTS = (1, 2, 3, 4, 6, 8, 12)
TILE_SIZES = (32, 64, 128, 256)
_DEEPEST_BAND = 7
_SHORT_LOOP = 7
_DEEP = 5
_VECTORS_IF_UNKNOWN = 4  # a loop of unknown length may never fill a wider block


class Proposals:
    def __init__(self, facts: Facts, model: CostModel, target: Target, is_for_target: bool) -> None:
        self._facts, self._model, self._target = facts, model, target
        everything = facts.nest.loops.values()
        self.pinned = [loop for loop in everything if loop.op.attributes]
        # Rewriting a loop copies the ones inside it, so it has to spare those around a pinned one too.
        self.loops = [x for x in everything if is_for_target and not any(x in pinned.path for pinned in self.pinned)]
        unknown = facts.analysis.effects.unknown
        self._visible = [
            loop
            for loop in self.loops
            if not all(run in unknown for run in loop.runs)
            and max(len(inner.path) for inner in (loop, *loop.inner)) - len(loop.path) < _DEEPEST_BAND
        ]

    def _pairs(self) -> Iterator[tuple[Loop, Loop]]:
        return ((outer, inner) for outer in self._visible for inner in outer.inner if inner in self._visible)

    def _may_pass(self, outer: Loop, inner: Loop) -> bool:
        return self._facts.holds("Fixed", outer, inner) and self._facts.holds("Permutable", outer, inner)

    def reorderings(self) -> Iterator[Offer]:
        for loop in self._visible:
            for run in loop.runs[1:] if len(loop.runs) <= MOST_RUNS_TO_CUT else ():
                if self._facts.holds("Separable", loop, run.number):
                    yield offer_on("fission", loop, run.number)
        for outer, inner in self._pairs():
            if self._may_pass(outer, inner):
                yield offer_between("interchange", outer, inner)
            if inner.parent is outer and self._facts.holds("Contiguous", outer, inner):
                yield offer_between("flatten", outer, inner)

    def vectors(self, counts: Iterable[int]) -> Iterator[Offer]:
        for loop in self._visible:
            if not any(self._facts.has_lanes(loop, part) for part in (None, *self._facts.parts(loop))):
                continue
            lanes = self._target.vector_bits // widest_bits(self._facts.analysis, loop)
            joins = loop.parent is not None and self._facts.holds("Contiguous", loop.parent, loop)
            extent = self._facts.analysis.extent(loop)
            if lanes > 1 and (extent.most > 1 or joins):
                filled = -(-extent.most // lanes) if not joins else max(counts)
                filled = min(filled, _VECTORS_IF_UNKNOWN) if extent.count is None else filled
                for count in dict.fromkeys(min(count, filled) for count in counts):
                    yield offer_on("vectorize", loop, lanes, count)

    def jams(self, factors: Iterable[int], sparingly: bool = False) -> Iterator[Offer]:
        """`sparingly` leaves out the loops of a deep nest that carry its sums, whose copies gain least."""
        for loop in self._visible:
            if sparingly and len(loop.path) >= _DEEP and not self._facts.holds("Independent", loop):
                continue
            # Copies of an innermost loop share something only with those of a loop around it.
            if (loop.inner or loop.parent in self._visible) and self._facts.holds("Jammable", loop):
                extent = self._facts.analysis.extent(loop)
                # A factor that divides a constant count leaves no remainder, so the nearest ones are worth a try.
                exact = [k for k in (7, 10, 14) if extent.count and extent.count % k == 0 and k - 2 in factors]
                for factor in dict.fromkeys(min(k, extent.most) for k in (*factors, *exact)):
                    divides = loop.parallel and extent.divisor % max(factor, 1) == 0
                    if factor > 1:
                        yield offer_on("parallel-unroll" if divides else "unroll-and-jam", loop, factor)

    def short_loops(self) -> Iterator[Offer]:
        return (offer_whole(loop, _SHORT_LOOP) for loop in self._visible if not loop.parallel)

    def tiles(self) -> Iterator[Offer]:
        for outer, inner in self._pairs():
            is_outermost = outer.parent not in self._visible or not self._may_pass(outer.path[-2], inner)
            if self._may_pass(outer, inner) and (is_outermost or len(outer.path[-2].body) > 1):
                sizes = [size for size in TILE_SIZES if 2 * size <= self._model.trips(inner.name)]
                yield from (offer_between("tile", outer, inner, size) for size in sizes)
