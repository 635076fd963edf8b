"""Gives a Local's arrays their buffers: without the axes that stand still, and with a row for each lane."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Linear
from eqloop.egraph.storage import Footprints
from eqloop.egraph.terms import Local, chosen_bits
from eqloop.emit.buffers import Buffers
from eqloop.emit.code import Name
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane
from eqloop.mlir.ir import Value
from eqloop.mlir.types import STORABLE, shaped


@dataclass(frozen=True)
class _Row:
    buffer: Name
    number: int | None  # None if the buffer has only this one
    axes: tuple[int, ...]  # those of the array that it keeps
    has_lanes: bool  # its last axis is the lanes of a vector around the Local

    def subscripts(self, source: Sequence[Linear], lane: Lane) -> dict[object, Linear]:
        found: dict[object, Linear] = {} if self.number is None else {"row": Linear(self.number)}
        found |= {axis: source[axis] for axis in self.axes}
        return found | {"lane": lane.position} if self.has_lanes else found

    def is_dense(self, access: Access, lane: Lane) -> bool | None:
        if not self.has_lanes or lane.piece is None:
            return None
        type_, subscripts = shaped(self.buffer.type), access.subscripts or ()
        stand_still = all(lane.piece.lanes.stride(subscripts[axis]) == 0 for axis in self.axes)
        return stand_still and type_ is not None and type_.element in STORABLE


class Locals:
    def __init__(self, copier: Copier, buffers: Buffers) -> None:
        self._copier, self._buffers, self._analysis = copier, buffers, copier.analysis
        self._footprints = cache(lambda term: Footprints(copier.analysis, term))

    def enter(self, term: Local, lanes: list[Lane]) -> list[Lane]:
        inside = [lane.child() for lane in lanes]
        width = max((lane.piece.width for lane in lanes if lane.piece), default=None)
        for array in chosen_bits(term.mask, self._analysis.localizable):
            fixed, (sizes, element) = self._footprints(term.written).fixed_axes(array), self._shape(array)
            axes, rows = tuple(x for x in range(len(sizes)) if x not in fixed), [len(lanes)] if lanes[1:] else []
            shape = [*rows, *(sizes[axis] for axis in axes), *([width] if width else [])]
            buffer = self._buffers.new(array.base[1:], shape, element)
            accesses = [access for access in self._analysis.effects.all() if access.memref is array]
            for number, lane in enumerate(inside):
                row = _Row(buffer, number if rows else None, axes, width is not None)
                lane.windows = {**lane.windows, **dict.fromkeys(accesses, row)}
        return inside

    def _shape(self, array: Value) -> tuple[list[int | Name], str]:
        type_ = shaped(array.type)
        assert type_ is not None
        given = map(self._copier.outside, array.definer.operands if array.definer else ())
        return [next(given) if size is None else size for size in type_.shape], type_.element
