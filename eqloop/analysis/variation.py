"""Which loops each value of a nest changes with."""

from __future__ import annotations

from eqloop.analysis.effects import Effects
from eqloop.loops.model import Cell, Loop, Region, Yield
from eqloop.loops.purity import is_pure
from eqloop.mlir.ir import Operation, Value

_NO_LOOPS: frozenset[Loop] = frozenset()


class Variation:
    """With `effects`, memory counts as unchanging, so that a load follows only its subscripts.

    That tells which values differ between the independent iterations of a loop.
    """

    def __init__(self, region: Region, effects: Effects | None = None) -> None:
        self._region = region
        self._effects = effects
        self._loops: dict[Value | Cell, frozenset[Loop]] = {
            index: frozenset([loop]) for index, loop in region.loop_of.items()
        }
        for op in sorted(region.floating, key=lambda op: op.start):
            self._loops[op.results[0]] = self._union(op.operands)
        for loop in region.loops.values():
            for cell in loop.cells:
                self._add(cell, frozenset(loop.path if effects is None else [loop]))
        while self._sweep():
            pass

    def of(self, value: Value | Cell) -> frozenset[Loop]:
        return self._loops.get(self._region.cell_of.get(value, value) if isinstance(value, Value) else value, _NO_LOOPS)

    def of_range(self, loop: Loop) -> frozenset[Loop]:
        return self._union(loop.header.operands)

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
        if is_pure(op) or (self._effects is not None and self._effects.plain(op)):
            for result in op.results:
                self._add(result, self._union(op.operands))
            return
        for inner in op.walk():
            for mention in inner.mentions:
                if mention.defines:
                    self._add(mention.value, frozenset(loop.path))
            for result in inner.results:
                self._add(result, frozenset(loop.path))
