"""The tensor ops."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, listed, merged, shaped_type
from eqloop.check.interpreter.compiler.memory_ops import uninitialized
from eqloop.check.interpreter.compiler.view_ops import check_slice, expanded_shape, kept_axes, slice_parts
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import check_shape, outside, positions, row_major, spelled
from eqloop.check.interpreter.values import Tensor, Undefined, defined, static_shape
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import shaped


def position(tensor: Tensor, indices: Sequence[Any]) -> int:
    at = 0
    for index, size in zip(indices, tensor.shape, strict=True):
        if not 0 <= index < size:
            outside(tensor, *indices)
        at = at * size + index
    return at


def _extract(_: Machine, tensor: Tensor, *indices: Any) -> Any:
    return tensor.cells[position(tensor, indices)]


def _insert(machine: Machine, value: Any, tensor: Tensor, *indices: Any) -> Tensor:
    machine.charge(len(tensor.cells) // 4)
    cells = tensor.cells.copy()
    cells[position(tensor, indices)] = value
    return Tensor(tensor.shape, cells)


def _shape_maker(op: Operation) -> Callable[..., tuple[int, ...]]:
    type_ = shaped_type(op.results[0].type)

    def shape_of(machine: Machine, *sizes: Any) -> tuple[int, ...]:
        defined(*sizes)
        shape = tuple(merged(type_.shape, iter(sizes)))
        check_shape(shape, type_)
        machine.charge(max(math.prod(shape), *shape, 0))
        return shape

    return shape_of


def _splat(op: Operation) -> Callable[..., Tensor]:
    shape_of, blank = _shape_maker(op), uninitialized(shaped_type(op.results[0].type).element, op)

    def splat(machine: Machine, value: Any, *sizes: Any) -> Tensor:
        shape = shape_of(machine, *sizes)
        return Tensor(shape, [value] * math.prod(shape))

    return splat if op.name == "tensor.splat" else lambda machine, *sizes: splat(machine, blank, *sizes)


def _from_elements(op: Operation) -> Callable[..., Tensor]:
    shape = static_shape(op.results[0].type)
    return lambda _, *cells: Tensor(shape, list(cells))


def _generate(code: Code, op: Operation) -> None:
    shape, cells, cell = code.temporary(), code.temporary(), code.temporary()
    code.line(f"{shape}, {cells} = {code.constant(_shape_maker(op))}(m, {', '.join(code.names(op.operands))}), []")
    points = f"{code.constant(itertools.product)}(*map(range, {shape}))"
    with code.inside(f"for {listed(code.names(op.body.arguments))} in {points}:"):
        code.region(op.regions[0], [cell])
        code.line(f"{cells}.append({cell})")
    code.line(f"{code.name(op.results[0])} = {code.constant(Tensor)}({shape}, {cells})")


def _sliced(machine: Machine, op: Operation, whole: Tensor, operands: Sequence[Any]) -> tuple[list[int], list[int]]:
    """The slice's sizes and its positions."""
    offsets, sizes, steps = slice_parts(op, operands)
    check_slice(whole, offsets, sizes, steps)
    machine.charge(4 * math.prod(sizes))
    strides = row_major(whole.shape)
    first = sum(offset * stride for offset, stride in zip(offsets, strides, strict=True))
    return sizes, positions(first, sizes, [step * stride for step, stride in zip(steps, strides, strict=True)])


def _extract_slice(op: Operation) -> Callable[..., Tensor]:
    kept = kept_axes(op.properties["sizes"], shaped_type(op.results[0].type).shape)

    def extract(machine: Machine, whole: Tensor, *operands: Any) -> Tensor:
        sizes, places = _sliced(machine, op, whole, operands)
        return Tensor(tuple(sizes[axis] for axis in kept), [whole.cells[at] for at in places])

    return extract


def insert_slice(op: Operation) -> Callable[..., Tensor]:
    def insert(machine: Machine, part: Tensor, whole: Tensor, *operands: Any) -> Tensor:
        sizes, places = _sliced(machine, op, whole, operands)
        if [size for size in sizes if size != 1] != [size for size in part.shape if size != 1]:
            raise Undefined(f"the shapes {spelled(part.shape)} and {spelled(sizes)} differ")
        machine.charge(len(whole.cells) // 4)
        cells = whole.cells.copy()
        for at, value in zip(places, part.cells, strict=True):
            cells[at] = value
        return Tensor(whole.shape, cells)

    return insert


def _reshape(op: Operation) -> Callable[..., Tensor]:
    type_ = shaped(op.results[0].type)

    def reshape(_: Machine, tensor: Tensor, *operands: Any) -> Tensor:
        defined(*operands)
        shape: Sequence[int] = tensor.shape
        if op.name == "tensor.expand_shape":
            shape = expanded_shape(op, shape, operands)
        elif op.name == "tensor.collapse_shape":
            shape = [math.prod(tensor.shape[axis] for axis in group) for group in op.properties["groups"]]
        if type_:
            check_shape(shape, type_)
        return Tensor(tuple(shape), tensor.cells)

    return reshape


EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(("tensor.empty", "tensor.splat"), calling(_splat)),
    **dict.fromkeys(("tensor.cast", "tensor.expand_shape", "tensor.collapse_shape"), calling(_reshape)),
    "tensor.extract": calling(lambda _: _extract),
    "tensor.insert": calling(lambda _: _insert),
    "tensor.from_elements": calling(_from_elements),
    "tensor.generate": _generate,
    "tensor.extract_slice": calling(_extract_slice),
    "tensor.insert_slice": calling(insert_slice),
}
