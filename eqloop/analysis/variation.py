"""Which loops each value of a nest changes with."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.analysis.accumulators import Accumulator
from eqloop.analysis.effects import Access, Effects
from eqloop.analysis.values import symbols
from eqloop.loops.branches import arm_of, is_transparent
from eqloop.loops.model import Cell, Loop, Region, Yield
from eqloop.loops.purity import is_pure
from eqloop.mlir.ir import Operation, Value

_NO_LOOPS: frozenset[Loop] = frozenset()


class Variation:
    """With `effects`, memory counts as unchanging, so that a load follows only its subscripts.

    That tells which values differ between the independent iterations of a loop.
    """

    def __init__(
        self, region: Region, effects: Effects | None = None, accumulators: Sequence[Accumulator] = ()
    ) -> None:
        self._region = region
        self._effects = effects
        self._loops: dict[Value | Cell, frozenset[Loop]] = {
            index: frozenset([loop]) for index, loop in region.loop_of.items()
        }
        # The lanes of a loop have been combined by the time that it gives its results.
        self._finished: dict[Value | Cell, frozenset[Loop]] = {}
        for loop in reversed(region.loops.values()) if effects else ():
            self._finished |= dict.fromkeys(loop.op.results, frozenset((loop, *loop.inner)))
        for op in sorted(region.floating, key=lambda op: op.start):
            self._loops[op.results[0]] = self._union(op.operands)
        for loop in region.loops.values():
            for cell in loop.cells:
                self._add(cell, frozenset(loop.path if effects is None else [loop]))
        for load in (x.accesses[0] for x in accumulators if x.accesses):
            self._add(load.op.results[0], frozenset(load.run.loop.path))  # each lane has a sum of its own
        while self._sweep():
            pass

    def of(self, value: Value | Cell) -> frozenset[Loop]:
        found = self._loops.get(
            self._region.cell_of.get(value, value) if isinstance(value, Value) else value, _NO_LOOPS
        )
        return found - self._finished[value] if value in self._finished else found

    def of_range(self, loop: Loop) -> frozenset[Loop]:
        return self._union(loop.header.operands)

    def of_address(self, access: Access) -> frozenset[Loop]:
        return self._union([access.memref, *(value for form in access.subscripts or () for value in symbols(form))])

    def _union(self, values: list[Value]) -> frozenset[Loop]:
        return _NO_LOOPS.union(*map(self.of, values))

    def _add(self, key: Value | Cell, loops: frozenset[Loop]) -> bool:
        before = self._loops.get(key, _NO_LOOPS)
        self._loops[key] = before | loops
        return not loops <= before

    def _sweep(self) -> bool:
        cells_changed = False
        for run in self._region.runs:
            for statement in run.items:
                if isinstance(statement, Operation):
                    self._visit(statement, run.loop)
                    continue
                for cell, value in zip(statement.cells, statement.values, strict=False):
                    ranges = [self.of_range(loop) for loop in run.loop.path if cell in loop.cells]
                    loops = self.of(value).union(*ranges) if isinstance(statement, Yield) else self.of(value)
                    cells_changed |= self._add(cell, loops)
        return cells_changed

    def _visit(self, op: Operation, loop: Loop) -> None:
        if op.regions and is_transparent(op):
            for operations, yielded in (arm_of(op, 0), arm_of(op, 1)):
                for inner in operations:
                    self._visit(inner, loop)
                for result, value in zip(op.results, yielded, strict=True):
                    self._add(result, self._union([op.operands[0], value]))
            return
        if is_pure(op) or (
            self._effects is not None and (self._effects.plain(op) or op in self._effects.reading_calls)
        ):
            for result in op.results:
                self._add(result, self._union(op.operands))
            return
        for inner in op.walk():
            for mention in inner.mentions:
                if mention.defines:
                    self._add(mention.value, frozenset(loop.path))
            for result in inner.results:
                self._add(result, frozenset(loop.path))
