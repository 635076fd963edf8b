"""Unrolls the short loops that run over a local array, so that each of its elements can become a value."""

from __future__ import annotations

import math
from functools import cached_property

from eqloop.analysis.effects import subscripts_of
from eqloop.analysis.values import symbols
from eqloop.loops.headers import carried_arguments, headers, initial_values
from eqloop.loops.model import STORES
from eqloop.mlir.ir import Operation, Value
from eqloop.normal.locals import MOST_ELEMENTS, locals_in, memref_of
from eqloop.normal.rewriter import Rewriter, is_open, is_sequential

MOST_UNROLLED_OPS = 1000  # in the nest, afterwards
_FILLS_A_VECTOR = 8


class Unrolling(Rewriter):
    @property
    def applies(self) -> bool:
        return bool(self._ranges)

    @cached_property
    def _ranges(self) -> dict[Operation, range]:
        chosen: dict[Operation, range] = {}
        for memref, users in locals_in(self.nest):
            accesses = [op for op in users if memref_of(op) and len(op.operands) > 1 + (op.name in STORES)]
            if not accesses or not any(op.name in STORES for op in users):
                continue
            bounds = self.round.analyses.bounds(self.nest)
            indices = {value for op in accesses for form in subscripts_of(op, bounds) for value in symbols(form)}
            found = [(index.owner, self._indices(index, memref)) for index in indices]
            needed = {loop: range_ for loop, range_ in found if loop is not None and range_ is not None}
            if len(needed) == len(found) and self._size(chosen | needed) <= MOST_UNROLLED_OPS:
                chosen |= needed
        return chosen

    def _indices(self, index: Value, array: Value) -> range | None:
        loop, bounds = index.owner, self.round.analyses.bounds(self.nest)
        if loop is None or not self.nest.start < loop.start < self.nest.end or not is_sequential(loop):
            return None
        extent = bounds.extent(headers(loop)[0])
        first, step, count = extent.lower[0].number, extent.step.number, extent.count
        is_plain = index is loop.body.arguments[0] and not loop.attributes and extent.ordered and len(extent.lower) == 1
        if not is_plain or first is None or not step or count is None or count > MOST_ELEMENTS:
            return None
        if any(op.regions and not is_open(op) for op in loop.walk()):
            return None
        # Such a loop is better off as the lanes of a vector.
        rows = (subscripts_of(op, bounds)[-1:] for op in loop.walk() if memref_of(op) not in (None, array))
        if count >= _FILLS_A_VECTOR and any(
            x.terms.get(bounds.exact(index).variables()[0]) == 1 for row in rows for x in row
        ):
            return None
        return range(first, first + count * step, step)

    def _size(self, ranges: dict[Operation, range]) -> int:
        return sum(math.prod(len(ranges[x]) for x in op.ancestors() if x in ranges) for op in self.nest.walk())

    def operation(self, op: Operation) -> None:
        if op not in self._ranges:
            super().operation(op)
            return
        index, values = op.body.arguments[0], self.handed(op, initial_values(op))
        for number in self._ranges[op]:
            self.names[index] = self.value(op, index.base, f"arith.constant {number} : {index.type}")
            self.names |= zip(carried_arguments(op), values, strict=True)
            with self.copying():
                values = self.body(op)
        self.names |= zip(op.results, values, strict=True)
