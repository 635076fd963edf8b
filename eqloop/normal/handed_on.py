"""A memref that iter_args hand on unchanged is the memref that the first loop was given."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.loops.branches import arm_of, is_branch
from eqloop.loops.headers import carried_arguments, initial_values
from eqloop.mlir.ir import Operation, Value
from eqloop.normal.rewriter import Rewriter, Round, Typed, body_of, is_sequential

_LONGEST_CHAIN = 500


class HandedOn(Rewriter):
    def __init__(self, round_: Round, nest: Operation) -> None:
        super().__init__(round_, nest)
        self._sources: dict[Value, Value] = {}

    @property
    def applies(self) -> bool:
        values = (value for op in self.nest.walk() for value in (*op.operands, *op.results))
        return any(_is_memref(value) and self._source(value) is not value for value in values)

    def _source(self, value: Value, depth: int = 0) -> Value:
        """The first name of the same memref."""
        if value not in self._sources:
            same = self._same(value, depth) if _is_memref(value) and depth < _LONGEST_CHAIN else None
            self._sources[value] = value if same is None else self._source(same, depth + 1)
        return self._sources[value]

    def _same(self, value: Value, depth: int) -> Value | None:
        """An earlier value that is the same, looking no further out than the op that gives this one."""
        op = value.owner
        if op is not None and is_sequential(op):
            position = (op.results if value.block is None else carried_arguments(op)).index(value)
            argument = carried_arguments(op)[position]
            return initial_values(op)[position] if self._is(body_of(op)[1][position], argument, depth) else None
        if op is not None and value.block is None and is_branch(op):
            first: Value | None
            first, second = (arm_of(op, number)[1][op.results.index(value)] for number in (0, 1))
            while first is not None and op.defines(first) and first.block is None:
                first = self._same(first, depth + 1)
            return first if first is not None and self._is(second, first, depth) else None
        return None

    def _is(self, value: Value | None, earlier: Value, depth: int) -> bool:
        while value is not None and value is not earlier and value.block is None and depth < _LONGEST_CHAIN:
            value, depth = self._same(value, depth + 1), depth + 1
        return value is earlier

    def name(self, value: Value) -> str:
        return super().name(self._source(value))

    def _kept(self, op: Operation) -> list[bool]:
        return [self._source(result) is result for result in op.results]

    def handed(self, op: Operation, values: Sequence[Value]) -> list[str]:
        return [self.name(value) for value, is_kept in zip(values, self._kept(op), strict=True) if is_kept]

    def received(self, op: Operation, values: Sequence[Value]) -> list[Typed]:
        kept = self._kept(op)
        pairs = zip(values, kept, strict=True)
        return [self.define(value, anew=value.number is not None and not all(kept)) for value, x in pairs if x]


def _is_memref(value: Value) -> bool:
    return (value.type or "").startswith("memref")
