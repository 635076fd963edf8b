"""Puts the bodies of small functions in place of their calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from eqloop.loops.affine_scope import AffineScope, map_operands
from eqloop.loops.calls import callee_of
from eqloop.loops.headers import is_loop
from eqloop.loops.model import LoopOps
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.ir import Operation, Value
from eqloop.normal.locals import local_shape
from eqloop.normal.rewriter import Rewriter, is_open, open_ops

MOST_INLINED_OPS = 400  # for one call, with the calls inside it
_DEEPEST_CALLS = 6
_PLAIN, _DIMENSION, _SYMBOL = range(3)  # what a value may be in an affine map


class Inlining(Rewriter):
    @property
    def applies(self) -> bool:
        return any(op.name == "func.call" for op in self.nest.walk()) and bool(self._calls)

    @cached_property
    def _calls(self) -> set[Operation]:
        calls = [op for op in open_ops(self.nest) if op.name == "func.call"]
        scope = AffineScope(LoopOps([self.nest]))

        def role(value: Value) -> int:
            return _SYMBOL if scope.is_symbol(value) else _DIMENSION if _is_affine_index(value) else _PLAIN

        return {call for call in calls if self._size(call, list(map(role, call.operands)), 0) <= MOST_INLINED_OPS}

    def _size(self, call: Operation, roles: Sequence[int], depth: int) -> int:
        """Of the body that would take its place. Past the limit if there is none."""
        refused, callee = MOST_INLINED_OPS + 1, callee_of(call, self.round.module)
        if callee is None or depth == _DEEPEST_CALLS or not _is_inlinable(call, callee):
            return refused
        # An alias has to be defined ahead of its uses.
        if any(self.nest.start < items[0].start < callee.start for items in self.round.module.aliases.values()):
            return refused
        known, size = dict(zip(callee.body.arguments, roles, strict=True)), 0
        for op in (inner for outer in callee.body.operations for inner in outer.walk()):
            # A function's own values are symbols in its affine maps. Inside a loop, they may not be.
            if any(
                _role(value, known) < (_SYMBOL if is_symbol else _DIMENSION) for value, is_symbol in map_operands(op)
            ):
                return refused
            if is_speculatable(op):
                least = min((_role(value, known) for value in op.operands), default=_SYMBOL)
                known[op.results[0]] = least if least == _SYMBOL or op.name == "affine.apply" else _PLAIN
            is_inlined = callee_of(op, self.round.module) is not None
            size += self._size(op, [_role(value, known) for value in op.operands], depth + 1) if is_inlined else 1
            if size > MOST_INLINED_OPS:
                return refused
        return size

    def operation(self, op: Operation) -> None:
        is_chosen = op in self._calls or not self.nest.start <= op.start < self.nest.end
        if not is_chosen or (callee := callee_of(op, self.round.module)) is None:
            super().operation(op)
            return
        *operations, end = callee.body.operations
        self.names |= zip(callee.body.arguments, list(map(self.name, op.operands)), strict=True)
        with self.copying():
            self.block(operations)
        self.names |= zip(op.results, list(map(self.name, end.operands)), strict=True)


def _is_inlinable(call: Operation, callee: Operation) -> bool:
    ends = [op for op in callee.body.operations[-1:] if op.known and op.name == "func.return"]
    if len(callee.regions[0].blocks) > 1 or [len(end.operands) for end in ends] != [len(call.results)]:
        return False
    if call.attributes or {"no_inline", "passthrough"} & callee.attributes.keys() or callee in call.ancestors():
        return False
    inside = list(callee.walk())[1:]
    if any(not op.known or (op.regions and (not is_open(op) or op.name.endswith("parallel"))) for op in inside):
        return False
    # The stack would grow with each iteration, unless the next passes turn these into values.
    return all(local_shape(op) in ((), (1,)) for op in inside if op.name == "memref.alloca")


def _is_affine_index(value: Value) -> bool:
    owner = value.owner
    return owner is not None and is_loop(owner) and owner.name == "affine.for" and value is owner.body.arguments[0]


def _role(value: Value, known: Mapping[Value, int]) -> int:
    return known.get(value, _DIMENSION if _is_affine_index(value) else _PLAIN)
