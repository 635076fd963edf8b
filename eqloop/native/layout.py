"""Where each array lies in the arguments' memory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqloop.native.elements import Element
from eqloop.native.signature import Parameter

_CACHE_LINE = 64
# Seeded and compared like the arrays, so that a stray write shows. An odd number of lines,
# so that arrays whose sizes are powers of two do not compete for the same cache sets.
_MARGIN = 33 * _CACHE_LINE


@dataclass(frozen=True)
class Placement:
    """Where an array is wanted."""

    buffer: str  # arrays with the same name here share memory
    start: int = 0  # its own elements between the start of that memory and its pointer
    strides: tuple[int, ...] | None = None  # for a type that leaves them open


@dataclass(frozen=True)
class Array:
    element: Element
    base: int  # the byte that the memref's pointer points to
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def reach(self) -> tuple[int, int]:
        """The bytes that it spans, from the lowest to past the highest."""
        steps = [max(size - 1, 0) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        low = self.offset + sum(step for step in steps if step < 0)
        high = self.offset + sum(step for step in steps if step > 0) + 1
        return self.base + low * self.element.size, self.base + high * self.element.size


@dataclass(frozen=True)
class Segment:
    """An array or several that overlap, and a margin on each side."""

    element: Element  # by which it is filled and compared
    start: int
    end: int

    def cells(self, memory: NDArray[np.uint8]) -> NDArray[Any]:
        return memory[self.start : self.end].view(self.element.dtype)


def lay_out(
    memrefs: list[tuple[Parameter, tuple[int, ...]]], placements: Mapping[str, Placement]
) -> tuple[dict[str, Array], list[Segment]]:
    groups: dict[str, dict[str, Array]] = {}
    for parameter, shape in memrefs:
        placement = placements.get(parameter.name, Placement(parameter.name))
        groups.setdefault(placement.buffer, {})[parameter.name] = _array(parameter, shape, placement)
    arrays: dict[str, Array] = {}
    segments, start = [], 0
    for group in groups.values():
        low = min(array.reach[0] for array in group.values())
        high = max(array.reach[1] for array in group.values())
        shift = _aligned(start + _MARGIN - low)
        arrays |= {name: replace(array, base=array.base + shift) for name, array in group.items()}
        # A float's bits are some integer, but a small integer's bits are a subnormal float.
        element = max((array.element for array in group.values()), key=lambda element: (element.is_float, element.bits))
        segments.append(Segment(element, start, _aligned(high + shift + _MARGIN)))
        start = segments[-1].end
    return arrays, segments


def _array(parameter: Parameter, shape: tuple[int, ...], placement: Placement) -> Array:
    memref = parameter.memref
    assert memref
    # A dynamic stride steps over everything placed before it, so that no two indices share a cell.
    fixed = [(size, stride) for size, stride in zip(shape, memref.strides, strict=True) if stride is not None]
    span = 1 + sum(max(size - 1, 0) * abs(stride) for size, stride in fixed)
    strides = []
    for size, stride in zip(reversed(shape), reversed(memref.strides), strict=True):
        strides.append(span if stride is None else stride)
        if stride is None:
            span *= max(size, 1)
    element, chosen = parameter.element, placement.strides or tuple(reversed(strides))
    return Array(element, placement.start * element.size, memref.offset or 0, shape, chosen)


def _aligned(byte: int) -> int:
    return -(-byte // _CACHE_LINE) * _CACHE_LINE
