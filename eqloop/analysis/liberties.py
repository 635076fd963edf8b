"""The dependences whose order matters less than that of others: those of sums, and of stores that only overwrite."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from eqloop.analysis.accumulators import Accumulator
from eqloop.analysis.aliasing import local_allocation
from eqloop.analysis.effects import Access, Effects
from eqloop.analysis.linear import Linear
from eqloop.analysis.values import ValueBounds
from eqloop.analysis.variation import Variation
from eqloop.loops.model import Cell, Loop, Region
from eqloop.loops.purity import underlying


class Liberty(IntEnum):
    NONE = 0
    LANES = 1  # its ends may be lanes of one vector, since the emitter combines or stores those in order
    ANY_ORDER = 2


class Liberties:
    def __init__(
        self,
        region: Region,
        effects: Effects,
        bounds: ValueBounds,
        variation: Variation,
        accumulators: Sequence[Accumulator],
    ) -> None:
        self._effects, self._bounds, self._variation = effects, bounds, variation
        # In another order, a parallel loop could come to carry the sum.
        may_commute = not any(loop.parallel for loop in region.loops.values())
        self._of: dict[Cell | Access, tuple[Accumulator, Liberty]] = {}
        for one in accumulators:
            found = one, Liberty.ANY_ORDER if one.commutes and may_commute else Liberty.LANES
            self._of |= dict.fromkeys(one.cells, found)
            self._of |= dict.fromkeys(one.accesses, found)

    def of_cell(self, cell: Cell) -> Liberty:
        return self._of[cell][1] if cell in self._of else Liberty.NONE

    def of_accesses(self, source: Access, sink: Access, carrier: Loop) -> Liberty:
        accumulator, liberty = self._of.get(source, (None, Liberty.NONE))
        if accumulator is not None and sink in accumulator.accesses:
            return Liberty.NONE if carrier in self._variation.of_address(source) else liberty
        if source is not sink or not source.plain:
            return Liberty.NONE
        twins = (x for x in self._effects.by_run[source.run] if x.writes and x.subscripts == source.subscripts)
        return Liberty.LANES if sum(x.memref is source.memref for x in twins) == 1 else Liberty.NONE

    def last_indices(self, store: Access) -> list[tuple[Linear, Linear]]:
        """Of a store to a local variable that only leaves its last value: each index, after its last value."""
        if store.conditional or self._variation.of_address(store) or local_allocation(store.memref) is None:
            return []
        if any(x is not store and underlying(x.memref) is underlying(store.memref) for x in self._effects.all()):
            return []
        found = []
        for loop in store.run.loop.path:
            extent = self._bounds.extent(loop.header)
            if self._variation.of_range(loop) or not extent.ordered or extent.step.number != 1 or len(extent.upper) > 1:
                return []
            found.append((extent.upper[0] - 1, self._bounds.exact(loop.header.index)))
        return found
