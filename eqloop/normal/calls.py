"""Puts the bodies of small functions in place of their calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cached_property

from eqloop.loops.affine_scope import AffineScope, map_operands
from eqloop.loops.calls import callee_of
from eqloop.loops.headers import is_loop
from eqloop.loops.model import LoopOps
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.declaring import declared_name
from eqloop.mlir.ir import Operation, Value
from eqloop.normal.locals import local_shape
from eqloop.normal.rewriter import Line, Rewriter, Round, is_open, open_ops

MOST_INLINED_OPS = 1000  # in one nest
_DEEPEST_CALLS = 6


class _Role(IntEnum):
    """What a value may be in an affine map. A function's own values are symbols, but inside a loop they may not be."""

    NONE = 0
    DIMENSION = 1
    SYMBOL = 2
    TOP_LEVEL = 3  # it is computed ahead of the nest, directly in the function


class Inlining(Rewriter):
    def __init__(self, round_: Round, nest: Operation) -> None:
        super().__init__(round_, nest)
        self._ahead: list[Line] = []
        self._top_level: set[str] = set()

    @property
    def applies(self) -> bool:
        return any(op.name == "func.call" for op in self.nest.walk()) and bool(self._calls)

    def rewrite(self) -> list[Line]:
        self._top_level = {x.name for call in self._calls for x in call.operands if self._is_top_level(x)}
        lines = super().rewrite()
        return self._ahead + lines

    @property
    def _is_at_top_level(self) -> bool:
        return self.nest.parent is not None and self.nest.parent.name == "func.func"

    def _is_top_level(self, value: Value) -> bool:
        return self._is_at_top_level and not self.nest.defines(value)

    @cached_property
    def _calls(self) -> set[Operation]:
        scope, chosen, room = AffineScope(LoopOps([self.nest])), set(), MOST_INLINED_OPS

        def role(value: Value) -> _Role:
            if self._is_top_level(value):
                return _Role.TOP_LEVEL
            return _Role.SYMBOL if value.type == "index" and scope.is_symbol(value) else _role(value, {})

        for call in (op for op in open_ops(self.nest) if op.name == "func.call"):
            if (size := self._size(call, list(map(role, call.operands)), room)) is not None:
                chosen.add(call)
                room -= size
        return chosen

    def _size(self, call: Operation, roles: Sequence[_Role], room: int, depth: int = 0) -> int | None:
        """Of the body that would take its place. None if it cannot, or has no room."""
        callee = callee_of(call, self.round.module)
        is_unit = declared_name(call) in self.round.module.declarations.ops  # with a latency or weights of its own
        if callee is None or depth == _DEEPEST_CALLS or is_unit or not _is_inlinable(call, callee):
            return None
        # An alias has to be defined ahead of its uses.
        if any(self.nest.start < items[0].start < callee.start for items in self.round.module.aliases.values()):
            return None
        known, size = dict(zip(callee.body.arguments, roles, strict=True)), 0
        for op in list(callee.walk())[1:]:
            if any(
                _role(x, known) < (_Role.SYMBOL if is_symbol else _Role.DIMENSION) for x, is_symbol in map_operands(op)
            ):
                return None
            given = [_role(value, known) for value in op.operands]
            if is_speculatable(op):
                known[op.results[0]] = self._role_of_result(op, given)
            own = self._size(op, given, room - size, depth + 1) if callee_of(op, self.round.module) else 1
            if own is None or (size := size + own) > room:
                return None
        return size

    def _role_of_result(self, op: Operation, given: Sequence[_Role]) -> _Role:
        least = min(given, default=_Role.TOP_LEVEL if self._is_at_top_level else _Role.SYMBOL)
        follows = least is _Role.SYMBOL and all(value.type == "index" for value in op.operands)
        return least if least is _Role.TOP_LEVEL or follows or op.name == "affine.apply" else _Role.NONE

    def operation(self, op: Operation) -> None:
        is_inlined = not self.nest.start <= op.start < self.nest.end
        if (is_inlined or op in self._calls) and (callee := callee_of(op, self.round.module)):
            *operations, end = callee.body.operations
            self.names |= zip(callee.body.arguments, list(map(self.name, op.operands)), strict=True)
            with self.copying():
                self.block(operations)
            self.names |= zip(op.results, list(map(self.name, end.operands)), strict=True)
        elif (
            is_inlined
            and self._is_at_top_level
            and is_speculatable(op)
            and self._top_level.issuperset(map(self.name, op.operands))
        ):
            inside, (self.lines, self.depth) = (self.lines, self.depth), (self._ahead, 0)
            super().operation(op)
            self.lines, self.depth = inside
            self._top_level.add(self.name(op.results[0]))
        else:
            super().operation(op)


def _is_inlinable(call: Operation, callee: Operation) -> bool:
    ends = [op for op in callee.body.operations[-1:] if op.known and op.name == "func.return"]
    if len(callee.regions[0].blocks) > 1 or [len(end.operands) for end in ends] != [len(call.results)]:
        return False
    if call.attributes or {"no_inline", "passthrough"} & callee.attributes.keys() or callee in call.ancestors():
        return False
    inside = list(callee.walk())[1:]
    if any(
        not (op.known or op.declared) or (op.regions and (not is_open(op) or op.name.endswith("parallel")))
        for op in inside
    ):
        return False
    # The stack would grow with each iteration, unless the next passes turn these into values.
    return all(local_shape(op) in ((), (1,)) for op in inside if op.name == "memref.alloca")


def _role(value: Value, known: Mapping[Value, _Role]) -> _Role:
    loop = value.owner
    is_index = loop is not None and is_loop(loop) and loop.name == "affine.for" and value is loop.body.arguments[0]
    return known.get(value, _Role.DIMENSION if is_index else _Role.NONE)
