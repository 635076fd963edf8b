"""Allocations, and the memrefs that view them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from eqloop.check.interpreter.elementwise import from_pattern, to_pattern
from eqloop.check.interpreter.integers import wrap
from eqloop.check.interpreter.leeway import Loose
from eqloop.check.interpreter.sizes import byte_size
from eqloop.check.interpreter.values import Poison, Undefined, defined
from eqloop.mlir.types import Shaped


@dataclass(eq=False, slots=True)
class Buffer:
    cells: Any  # a list, or something that is indexed like one; emptied when it is freed
    element: str
    address: int
    kind: str  # "argument", "global", "heap", "stack", "borrowed" for a view, or "foreign" if an unknown op made it
    label: str = ""  # the same in both of two runs that are compared, where others can see the buffer
    freed: bool = False

    def free(self) -> None:
        self.freed = True
        self.cells.clear()


class MemRef:
    """The element at `indices` is the cell `base + offset + sum(indices * strides)`."""

    __slots__ = ("base", "buffer", "cells", "first", "offset", "parts", "shape", "size", "strides", "width")

    def __init__(self, buffer: Buffer, base: int, offset: int, shape: Sequence[int], strides: Sequence[int]) -> None:
        self.buffer = buffer
        self.base = base  # where the aligned pointer points
        self.offset = offset
        self.shape = tuple(shape)
        self.strides = tuple(strides)
        self.first = base + offset
        self.size = byte_size(buffer.element)
        # The addresses of one element that others can reach: in bytes, another type's element can begin inside it.
        self.width = self.size if isinstance(buffer.cells, Reinterpreted) else 1
        # A Python list would count a negative position from its end.
        self.cells = buffer.cells if self.reach()[0] >= 0 else _NotNegative(buffer.cells)
        self.parts = (self.cells, self.first, *self.shape, *self.strides)  # for compiled code to keep in locals

    def reach(self) -> tuple[int, int]:
        """The lowest and the highest cell."""
        spans = [max(size - 1, 0) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        return self.first + sum(min(span, 0) for span in spans), self.first + sum(max(span, 0) for span in spans)

    def is_readable(self) -> bool:
        low, high = self.reach()
        return not all(self.shape) or (low >= 0 and high < len(self.buffer.cells))

    def positions(self) -> list[int]:
        return positions(self.first, self.shape, self.strides)

    def address(self, position: int) -> int:
        return self.buffer.address + position * self.size

    def addresses(self, position: int) -> Sequence[int]:
        start = self.address(position)
        return (start,) if self.width == 1 else range(start, start + self.width)

    def position(self, indices: Sequence[Any]) -> int:
        position = self.first
        for index, size, stride in zip(indices, self.shape, self.strides, strict=True):
            if not 0 <= index < size:
                outside(self, *indices)
            position += index * stride
        return position

    def overlaps(self, other: MemRef) -> bool:
        (low, high), (other_low, other_high) = self._address_range(), other._address_range()
        if high <= other_low or other_high <= low:
            return False
        mine, theirs = ({byte for at in m.positions() for byte in m.addresses(at)} for m in (self, other))
        return not mine.isdisjoint(theirs)

    def _address_range(self) -> tuple[int, int]:
        low, high = self.reach()
        return self.buffer.address + low * self.size, self.buffer.address + (high + 1) * self.size

    def cell(self, position: int) -> int:
        """The buffer's cell for a position in `cells`."""
        return position

    def moved(self, buffer: Buffer, base: int) -> MemRef:
        return MemRef(buffer, base, self.offset, self.shape, self.strides)


class MappedMemRef(MemRef):
    """Row-major to the compiled code, over a table that gives the cell of each element."""

    __slots__ = ("table",)

    def __init__(self, buffer: Buffer, base: int, shape: Sequence[int], table: list[int]) -> None:
        self.table = table
        super().__init__(buffer, base, 0, shape, row_major(shape))
        self.cells = _Indirect(buffer.cells, self.cell)
        self.parts = (self.cells, *self.parts[1:])

    def reach(self) -> tuple[int, int]:
        return self.base, self.base + max(self.table, default=0)

    def cell(self, position: int) -> int:
        return self.base + self.table[position - self.base]

    def address(self, position: int) -> int:
        return super().address(self.cell(position) if self.table else position)

    def moved(self, buffer: Buffer, base: int) -> MemRef:
        return MappedMemRef(buffer, base, self.shape, self.table)


class OutOfBounds(Undefined):
    def __init__(self, container: Any, indices: Sequence[int]) -> None:
        super().__init__(f"index {list(indices)} is outside the shape {spelled(container.shape)}")
        self.container = container
        self.indices = indices


def outside(container: Any, *indices: Any) -> NoReturn:
    defined(container, *indices)
    raise OutOfBounds(container, indices)


def parts(memref: Any, rank: int) -> tuple[Any, ...]:
    """A poison memref has poison for sizes, so that every access to it fails."""
    return (memref,) * (2 + 2 * rank) if type(memref) is Poison else memref.parts


def spelled(shape: Iterable[int | None]) -> str:
    return "x".join("?" if size is None else str(size) for size in shape) or "[]"


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def positions(first: int, shape: Sequence[int], strides: Sequence[int]) -> list[int]:
    """Every position of a strided array, in row-major order."""
    found = [first] if all(shape) else []
    for size, stride in zip(shape, strides, strict=True):
        found = [start + index * stride for start in found for index in range(size)]
    return found


def strides_for(type_: Shaped, shape: Sequence[int], padding: int = 0) -> tuple[int, ...]:
    """The type's own strides, and for each dynamic one a stride that keeps the elements apart."""
    if type_.layout != "strided":
        return row_major(shape)
    fixed = zip(shape, type_.strides, strict=True)
    span = 1 + sum(max(size - 1, 0) * abs(stride) for size, stride in fixed if stride is not None)
    strides = []
    for size, stride in zip(reversed(shape), reversed(type_.strides), strict=True):
        strides.append(span + padding if stride is None else stride)
        if stride is None:
            span = (span + padding) * max(size, 1)
    return tuple(reversed(strides))


def check_shape(shape: Sequence[int], type_: Shaped) -> None:
    if len(shape) != len(type_.shape) or any(
        fixed not in (None, n) for fixed, n in zip(type_.shape, shape, strict=True)
    ):
        raise Undefined(f"the shape is {spelled(shape)}, but the type says {spelled(type_.shape)}")
    if min(shape, default=0) < 0:
        raise Undefined(f"the shape {spelled(shape)} has a negative size")


def conforming(memref: MemRef, type_: Shaped) -> MemRef:
    """Compiled code believes the type, so a memref that differs from it is undefined."""
    check_shape(memref.shape, type_)
    if type_.layout == "opaque" or not all(memref.shape):
        return memref
    promised = row_major(memref.shape) if type_.layout == "identity" else type_.strides
    axes = zip(memref.shape, memref.strides, promised, strict=True)
    if type_.offset not in (None, memref.offset) or any(n > 1 and fixed not in (None, got) for n, got, fixed in axes):
        raise Undefined(f"the strides {list(memref.strides)} and the offset {memref.offset} are not those of the type")
    return memref


class ReadOnly(list[Any]):
    def __setitem__(self, *_: Any) -> NoReturn:
        raise Undefined("a write to a constant")


@dataclass(slots=True)
class _NotNegative:
    cells: Any

    def __getitem__(self, position: int) -> Any:
        return self.cells[position if position >= 0 else len(self.cells)]

    def __setitem__(self, position: int, value: Any) -> None:
        self.cells[position if position >= 0 else len(self.cells)] = value


@dataclass(slots=True)
class _Indirect:
    cells: Any
    cell: Callable[[int], int]

    def __getitem__(self, position: int) -> Any:
        return self.cells[self.cell(position)]

    def __setitem__(self, position: int, value: Any) -> None:
        self.cells[self.cell(position)] = value


@dataclass(slots=True)
class Reinterpreted:
    """Bytes seen as wider elements, for memref.view and for arguments of several types that overlap."""

    source: Any
    start: int
    element: str
    open_bits: bool = False  # whether a value was stored whose bits LLVM does not fix, such as a NaN

    def clear(self) -> None:
        self.source.clear()

    def __len__(self) -> int:
        return max(len(self.source) - self.start, 0) // byte_size(self.element)

    def _bytes(self, position: int) -> range:
        size = byte_size(self.element)
        return range(self.start + position * size, self.start + (position + 1) * size)

    def __getitem__(self, position: int) -> Any:
        pattern = 0
        for at in reversed(self._bytes(position)):
            pattern = pattern * 256 + (self.source[at] & 255)
        return pattern if isinstance(pattern, Poison) else from_pattern(pattern, self.element)

    def __setitem__(self, position: int, value: Any) -> None:
        self.open_bits |= value != value or (isinstance(value, Loose) and (value.slack > 0 or not value))
        pattern = None if type(value) is Poison else to_pattern(value, self.element)
        for byte, at in enumerate(self._bytes(position)):
            self.source[at] = value if pattern is None else wrap(pattern >> 8 * byte, 8)
