"""Moves a local array into the loop whose iterations each fill it before they read it, so that they share nothing."""

from __future__ import annotations

from functools import cached_property
from itertools import takewhile

from eqloop.analysis.effects import subscripts_of
from eqloop.analysis.linear import Linear, never_exceeds
from eqloop.analysis.trips import Extent
from eqloop.loops.headers import headers
from eqloop.loops.model import LOADS, STORES
from eqloop.loops.purity import MOST_MOVED_ELEMENTS, is_movable
from eqloop.mlir.ir import Operation
from eqloop.mlir.validate import constant
from eqloop.normal.locals import local_shape, locals_in
from eqloop.normal.rewriter import Rewriter, is_sequential


class Privatization(Rewriter):
    @property
    def applies(self) -> bool:
        return bool(self._arrays)

    @cached_property
    def _arrays(self) -> dict[Operation, list[Operation]]:
        """The allocations that each loop gets."""
        found: dict[Operation, list[Operation]] = {}
        for memref, users in locals_in(self.nest, MOST_MOVED_ELEMENTS):
            is_read_elsewhere = any(use.op.name in LOADS and use.op not in users for use in memref.uses)
            if self.nest.defines(memref) or is_read_elsewhere or memref.definer is None:
                continue
            shape = local_shape(memref.definer, MOST_MOVED_ELEMENTS) or ()
            loops = (x for x in users[0].ancestors() if self.nest.start <= x.start and users[-1].end < x.end)
            loop = next((x for x in loops if is_sequential(x) and self._fills_first(x, users, shape)), None)
            if loop is not None and is_movable(memref.definer, loop, self.nest):
                found.setdefault(loop, []).append(memref.definer)
        return found

    def _fills_first(self, loop: Operation, users: list[Operation], shape: tuple[int, ...]) -> bool:
        """Whether the first use is a store in loops of its own, which reaches every element that a load does."""
        bounds, (store, *others) = self.round.analyses.bounds(self.nest), users
        filling = list(takewhile(lambda op: op is not loop, store.ancestors()))
        if store.name not in STORES or not filling or not all(map(is_sequential, filling)):
            return False
        ranges = {bounds.exact(x.index): bounds.extent(x) for op in filling for x in headers(op)}
        subscripts, loads = subscripts_of(store, bounds), [op for op in others if op.name in LOADS]
        if (
            len(subscripts) != len(ranges)
            or set(subscripts) != set(ranges)
            or any(x.start < filling[-1].end for x in loads)
        ):
            return False
        ends = (value for op in filling for value in headers(op)[0].operands)
        if any(loop.defines(value) and constant(value) is None for value in ends):
            return False
        extents = [ranges[subscript] for subscript in subscripts]
        return all(all(map(_reaches, extents, subscripts_of(load, bounds), shape)) for load in loads)

    def body(self, loop: Operation) -> list[str]:
        with self.copying():
            self.block(self._arrays.get(loop, []))
        return super().body(loop)


def _reaches(extent: Extent, subscript: Linear, size: int) -> bool:
    """A load stays inside its array, so a range that gets to an end of the array covers that side."""
    below = (never_exceeds(bound, subscript) or never_exceeds(bound, Linear()) for bound in extent.lower)
    above = (never_exceeds(subscript + 1, bound) or never_exceeds(Linear(size), bound) for bound in extent.upper)
    return extent.ordered and extent.step.number == 1 and all(below) and all(above)
