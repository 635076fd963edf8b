"""Views of a memref, and questions about it."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, calling_with_code, merged, shaped_type
from eqloop.check.interpreter.integers import wrap
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import (
    Buffer,
    MappedMemRef,
    MemRef,
    OutOfBounds,
    Reinterpreted,
    conforming,
    row_major,
    spelled,
)
from eqloop.check.interpreter.sizes import byte_size, check_bytes, checked_size
from eqloop.check.interpreter.values import FLOATS, Undefined, Unsupported, defined, width
from eqloop.mlir.ir import Operation


def slice_parts(op: Operation, dynamic: Sequence[Any]) -> list[list[int]]:
    """The offsets, the sizes and the strides."""
    defined(*dynamic)
    operands = iter(dynamic)
    return [merged(op.properties[part], operands) for part in ("offsets", "sizes", "strides")]


def check_slice(whole: Any, offsets: list[int], sizes: list[int], strides: list[int]) -> None:
    if min(sizes, default=0) < 0:
        raise Undefined(f"the shape {spelled(sizes)} has a negative size")
    last = [offset + (size - 1) * stride for offset, size, stride in zip(offsets, sizes, strides, strict=True)]
    for corner in (offsets, last) if all(sizes) else ():
        if not all(0 <= index < size for index, size in zip(corner, whole.shape, strict=True)):
            raise OutOfBounds(whole, corner)


def kept_axes(sizes: Sequence[int | None], reduced: Sequence[int | None]) -> list[int]:
    """The axes that remain when a slice drops some of size 1."""
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        if len(kept) < len(reduced) and (size != 1 or reduced[len(kept)] == 1 or len(sizes) == len(reduced)):
            kept.append(axis)
    return kept


def _view_of(build: Callable[[Operation, MemRef, Sequence[Any]], MemRef]) -> Emitter:
    def prepare(code: Code, op: Operation) -> Callable[..., MemRef]:
        type_ = code.symbols.shaped(op.results[0].type)
        if op.name == "memref.view" and type_:
            check_bytes(type_.element, code.symbols.data_layout(op))

        def view(machine: Machine, source: MemRef, *operands: Any) -> MemRef:
            defined(source, *operands)
            result = build(op, source, operands)
            if isinstance(source, MappedMemRef) and result is not source:
                raise Unsupported("a view of a memref whose layout is not strided is not interpreted")
            if result.buffer is not source.buffer:
                machine.views.append(result.buffer.cells)
            return conforming(result, type_) if type_ else result

        return view

    return calling_with_code(prepare)


def _transpose(code: Code, op: Operation) -> Callable[..., MemRef]:
    # `(i, j) -> (j, i)` stands by itself in the custom form, and inside an affine_map in the generic one.
    match = re.search(r"\(([\w,]*)\)->\(([\w,]*)\)", code.symbols.spelling(op))
    old, new = (re.findall(r"\w+", names) for names in match.groups()) if match else ([], [""])
    if sorted(old) != sorted(new) or (len(op.operands), len(op.results)) != (1, 1):
        raise Unsupported("expected one memref and a permutation such as (i, j) -> (j, i)")
    axes = list(map(old.index, new))

    def transposed(_: Machine, source: MemRef) -> MemRef:
        defined(source)
        if isinstance(source, MappedMemRef) or len(source.shape) != len(axes):
            raise Unsupported(f"expected a strided memref of {len(axes)} dimensions")
        shape, strides = ([numbers[axis] for axis in axes] for numbers in (source.shape, source.strides))
        return MemRef(source.buffer, source.base, source.offset, shape, strides)

    return transposed


def _subview(op: Operation, source: MemRef, operands: Sequence[Any]) -> MemRef:
    offsets, sizes, steps = slice_parts(op, operands)
    check_slice(source, offsets, sizes, steps)
    offset = source.offset + sum(index * stride for index, stride in zip(offsets, source.strides, strict=True))
    kept = kept_axes(op.properties["sizes"], shaped_type(op.results[0].type).shape)
    strides = [source.strides[axis] * steps[axis] for axis in kept]
    return MemRef(source.buffer, source.base, offset, [sizes[axis] for axis in kept], strides)


def _reinterpret(op: Operation, source: MemRef, operands: Sequence[Any]) -> MemRef:
    (offset,), sizes, strides = slice_parts(op, operands)
    return MemRef(source.buffer, source.base, offset, sizes, strides)


def _collapse(op: Operation, source: MemRef, _: Sequence[Any]) -> MemRef:
    shape, strides = [], []
    for group in op.properties["groups"]:
        size, stride = 1, source.strides[group[-1]]
        for axis in reversed(group):
            if source.shape[axis] > 1 and size == 1:
                stride = source.strides[axis]
            elif source.shape[axis] > 1 and source.strides[axis] != size * stride and all(source.shape):
                raise Undefined("the dimensions to collapse are not contiguous")
            size *= source.shape[axis]
        shape.append(size)
        strides.append(stride)
    return MemRef(source.buffer, source.base, source.offset, shape, strides)


def expanded_shape(op: Operation, old: Sequence[int], operands: Sequence[Any]) -> list[int]:
    shape = merged(op.properties["shape"], iter(operands))
    if [math.prod(shape[axis] for axis in group) for group in op.properties["groups"]] != list(old):
        raise Undefined(f"the shape {spelled(old)} does not expand to {spelled(shape)}")
    return shape


def _expand(op: Operation, source: MemRef, operands: Sequence[Any]) -> MemRef:
    shape = expanded_shape(op, source.shape, operands)
    groups = zip(op.properties["groups"], source.strides, strict=True)
    strides = [stride * step for group, stride in groups for step in row_major([shape[axis] for axis in group])]
    return MemRef(source.buffer, source.base, source.offset, shape, strides or [1] * len(shape))


def _view(op: Operation, source: MemRef, operands: Sequence[Any]) -> MemRef:
    type_, shift = shaped_type(op.results[0].type), operands[0]
    if not width(type_.element) and type_.element not in FLOATS:
        raise Unsupported(f"cannot view bytes as {type_.element}")
    shape, start = merged(type_.shape, iter(operands[1:])), source.first + shift
    if not 0 <= shift <= source.shape[0] - math.prod(shape) * byte_size(type_.element):
        raise Undefined(f"the view reaches outside the {source.shape[0]} bytes")
    cells = Reinterpreted(source.cells, start, type_.element)
    buffer = Buffer(cells, type_.element, source.address(start), "borrowed", source.buffer.label)
    return MemRef(buffer, 0, 0, shape, row_major(shape))


def _dim(_: Machine, container: Any, axis: Any) -> Any:
    defined(container, axis)
    if not 0 <= axis < len(container.shape):
        raise Undefined(f"there is no dimension {axis} in the shape {spelled(container.shape)}")
    return container.shape[axis]


def _rank(_: Machine, container: Any) -> int:
    defined(container)
    return len(container.shape)


def _pointer(code: Code, op: Operation) -> Callable[..., int]:
    layout = code.symbols.data_layout(op)

    def pointer(_: Machine, memref: MemRef) -> int:
        defined(memref)
        return memref.buffer.address + memref.base * checked_size(memref.buffer.element, layout)

    return pointer


def _metadata(_: Machine, memref: MemRef) -> list[Any]:
    defined(memref)
    numbers = (memref.offset, *memref.shape, *memref.strides)
    return [MemRef(memref.buffer, memref.base, 0, (), ()), *(wrap(number, 64) for number in numbers)]


_CASTS = ("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(_CASTS, _view_of(lambda _, source, __: source)),
    **dict.fromkeys(("memref.dim", "tensor.dim"), calling(lambda _: _dim)),
    **dict.fromkeys(("memref.rank", "tensor.rank"), calling(lambda _: _rank)),
    "memref.subview": _view_of(_subview),
    "memref.reinterpret_cast": _view_of(_reinterpret),
    "memref.collapse_shape": _view_of(_collapse),
    "memref.expand_shape": _view_of(_expand),
    "memref.transpose": calling_with_code(_transpose),
    "memref.view": _view_of(_view),
    "memref.extract_aligned_pointer_as_index": calling_with_code(_pointer),
    "memref.extract_strided_metadata": calling(lambda _: _metadata),
}
