"""Moving vectors to and from memory."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, listed, operand_type, shaped_type
from eqloop.check.interpreter.compiler.memory_ops import locating, subscripts
from eqloop.check.interpreter.compiler.tensor_ops import position
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import MemRef, outside, positions
from eqloop.check.interpreter.values import Tensor, Undefined, Unsupported, defined, static_shape
from eqloop.mlir.affine import Input
from eqloop.mlir.ir import Operation


def _lanes(memref: MemRef, indices: Sequence[Any], shape: tuple[int, ...]) -> Sequence[int]:
    """The cells of a vector that starts at the indices. All must be inside the memref."""
    defined(memref)
    first = memref.position(indices)
    if math.prod(shape) == 1:
        return range(first, first + 1)
    if memref.strides[-1] != 1:
        raise Undefined(f"a vector needs a last stride of 1, not {memref.strides[-1]}")
    if len(shape) == 1 and indices[-1] + shape[0] <= memref.shape[-1]:
        return range(first, first + shape[0])
    sizes = (1,) * (len(indices) - len(shape)) + shape
    memref.position([index + size - 1 for index, size in zip(indices, sizes, strict=True)])
    return positions(first, sizes, memref.strides)


def _read(machine: Machine, memref: MemRef, places: Sequence[int]) -> tuple[Any, ...]:
    for at in places if machine.races.strand else ():
        machine.races.read(memref, at)
    return tuple(map(memref.cells.__getitem__, places))


def _write(machine: Machine, memref: MemRef, places: Sequence[int], values: Sequence[Any]) -> None:
    for at in places if machine.races.strand else ():
        machine.races.write(memref, at)
    for at, value in zip(places, values, strict=True):
        memref.cells[at] = value


def _access(code: Code, op: Operation) -> None:
    stores = op.name.endswith("store")
    memref, indices = code.name(op.operands[stores]), subscripts(code, op, stores)
    vector = code.name(op.operands[0] if stores else op.results[0])
    whole = shaped_type(operand_type(op, stores)).element.startswith("vector")  # each cell holds a vector
    shape = () if whole else static_shape(operand_type(op, 0) if stores else op.results[0].type)
    places = f"{code.constant(_lanes)}({memref}, {listed(indices)}, {shape})"
    if stores:
        general = f"{code.constant(_write)}(m, {memref}, {places}, {listed([vector]) if whole else vector})"
    else:
        general = f"{vector} = {code.constant(_read)}(m, {memref}, {places}){'[0]' * whole}"
    if len(shape) != 1 or not indices or code.may_race:
        code.line(general)
        return
    # The usual case is one slice of a list.
    last, cells = len(indices) - 1, f"{memref}c[at : at + {shape[0]}]"
    inside, position = locating(memref, indices)
    fits = f"{indices[-1]} + {shape[0]} <= {memref}n{last} and {memref}s{last} == 1 and type({memref}c) is list"
    with code.inside(f"if {inside} and {fits} and (at := {position}) + {shape[0]} <= len({memref}c):"):
        code.line(f"{cells} = {vector}" if stores else f"{vector} = tuple({cells})")
    code.line(f"else: {general}")


def _enabled(memref: MemRef, indices: Sequence[Any], mask: Sequence[Any]) -> tuple[list[int], list[int]]:
    """The lanes that the mask sets, and their cells. The other lanes may lie anywhere."""
    defined(memref)
    lanes = [lane for lane, is_set in enumerate(mask) if is_set]
    if not lanes:
        return [], []
    if memref.strides[-1] != 1 and len(mask) > 1:
        raise Undefined(f"a vector needs a last stride of 1, not {memref.strides[-1]}")
    memref.position([*indices[:-1], indices[-1] + lanes[-1]])
    start = memref.position([*indices[:-1], indices[-1] + lanes[0]]) - lanes[0]
    return lanes, [start + lane for lane in lanes]


def _masked_load(machine: Machine, memref: MemRef, *operands: Any) -> tuple[Any, ...]:
    lanes, places = _enabled(memref, operands[:-2], operands[-2])
    result = list(operands[-1])
    for lane, value in zip(lanes, _read(machine, memref, places), strict=True):
        result[lane] = value
    return tuple(result)


def _masked_store(machine: Machine, memref: MemRef, *operands: Any) -> None:
    lanes, places = _enabled(memref, operands[:-2], operands[-2])
    _write(machine, memref, places, [operands[-1][lane] for lane in lanes])


def _masked(op: Operation) -> Callable[..., Any]:
    if len(static_shape(operand_type(op, len(op.operands) - 1))) != 1:
        raise Unsupported("expected a vector of one dimension")
    return _masked_load if op.name == "vector.maskedload" else _masked_store


def _transfer(op: Operation) -> Callable[..., Any]:
    writes = op.name == "vector.transfer_write"
    type_ = shaped_type(operand_type(op, writes))
    rank, shape = len(type_.shape), static_shape(operand_type(op, 0) if writes else op.results[0].type)
    minor = [Input(axis) for axis in range(rank - len(shape), rank)]
    results = list(op.properties["map"].results) if "map" in op.properties else minor
    axes = [result.position if isinstance(result, Input) else None for result in results]
    has_mask = len(op.operands) > rank + 2
    if (has_mask and results != minor) or type_.element.startswith("vector"):
        raise Unsupported("a transfer of vector elements, or with both a mask and a permutation, is not interpreted")
    promises = [word == "true" for word in op.attributes.get("in_bounds", "").strip("[]").replace(" ", "").split(",")]
    promised = [axis for axis, promise in zip(axes, promises, strict=False) if promise]

    def places(array: Any, start: Sequence[Any], mask: Sequence[Any] | None) -> Iterator[tuple[int, int]]:
        defined(array, *start)
        for lane, offsets in enumerate(itertools.product(*map(range, shape))):
            if mask is not None and not mask[lane]:
                continue
            moved = dict(zip(axes, offsets, strict=True))
            indices = [index + moved.get(axis, 0) for axis, index in enumerate(start)]
            beyond = [axis for axis, index in enumerate(indices) if index >= array.shape[axis]]
            if any(axis in promised or axis not in axes for axis in beyond):
                outside(array, *indices)
            if not beyond:
                yield lane, position(array, indices) if isinstance(array, Tensor) else array.position(indices)

    def read(machine: Machine, array: Any, *operands: Any) -> tuple[Any, ...]:
        result = [operands[rank]] * math.prod(shape)
        for lane, at in places(array, operands[:rank], operands[-1] if has_mask else None):
            result[lane] = array.cells[at] if isinstance(array, Tensor) else _read(machine, array, [at])[0]
        return tuple(result)

    def write(machine: Machine, vector: tuple[Any, ...], array: Any, *operands: Any) -> Any:
        found = list(places(array, operands[:rank], operands[-1] if has_mask else None))
        if not isinstance(array, Tensor):
            return _write(machine, array, [at for _, at in found], [vector[lane] for lane, _ in found])
        machine.charge(len(array.cells) // 4)
        cells = array.cells.copy()
        for lane, at in found:
            cells[at] = vector[lane]
        return Tensor(array.shape, cells)

    return write if writes else read


EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(("vector.load", "vector.store", "affine.vector_load", "affine.vector_store"), _access),
    **dict.fromkeys(("vector.maskedload", "vector.maskedstore"), calling(_masked)),
    **dict.fromkeys(("vector.transfer_read", "vector.transfer_write"), calling(_transfer)),
}
