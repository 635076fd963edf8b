"""Building vectors and taking them apart."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from eqloop.check.interpreter.compiler import vector_memory
from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, calling_with_code, merged, operand_type
from eqloop.check.interpreter.elementwise import combiner
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import positions, row_major
from eqloop.check.interpreter.values import Poison, Unsupported, static_shape
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import shaped

Vector = tuple[Any, ...]


def _result_shape(op: Operation) -> tuple[int, ...]:
    shape = static_shape(op.results[0].type)
    if shaped(op.results[0].type) is None:
        raise Unsupported(f"expected a vector of fixed size, not {op.results[0].type}")
    return shape


def _broadcast(op: Operation) -> Callable[[Machine, Any], Vector]:
    shape, source = _result_shape(op), operand_type(op, 0)
    if shaped(source) is None:
        lanes = math.prod(shape)
        return lambda _, value: (value,) * lanes
    sizes = (1,) * (len(shape) - len(static_shape(source))) + static_shape(source)
    strides = [stride * (size > 1) for size, stride in zip(sizes, row_major(sizes), strict=True)]
    places = positions(0, shape, strides)
    return lambda _, vector: tuple(vector[at] for at in places)


def _from_elements(op: Operation) -> Callable[..., Vector]:
    if len(op.operands) != math.prod(_result_shape(op)):
        raise Unsupported("expected one operand for each lane")
    return lambda _, *lanes: lanes


def _step(op: Operation) -> Callable[[Machine], Vector]:
    lanes = tuple(range(math.prod(_result_shape(op))))
    return lambda _: lanes


def _mask(op: Operation) -> Callable[..., Vector]:
    points = list(itertools.product(*map(range, _result_shape(op) or (1,))))

    def mask(_: Machine, *operands: Any) -> Vector:
        limits = op.properties.get("mask", operands)
        for limit in limits:
            if type(limit) is Poison:
                return (limit,) * len(points)
        if len(limits) == 1:
            count = min(max(limits[0], 0), len(points))
            return (-1,) * count + (0,) * (len(points) - count)
        return tuple(-all(index < limit for index, limit in zip(point, limits, strict=True)) for point in points)

    return mask


def _part(op: Operation, shape: tuple[int, ...]) -> tuple[Callable[[Sequence[Any]], int | None], int]:
    """Where the part that the op names starts, or None outside the vector; and its length."""
    static = op.properties["position"]
    if len(static) > len(shape):
        raise Unsupported("the position has too many indices")
    length = math.prod(shape[len(static) :])

    def start(dynamic: Sequence[Any]) -> int | None:
        at = 0
        for index, size in zip(merged(static, iter(dynamic)), shape, strict=False):
            if not 0 <= index < size:
                return None
            at = at * size + index
        return at * length

    if None in static:
        return start, length
    fixed = start(())
    return lambda _: fixed, length


def _extract(op: Operation) -> Callable[..., Any]:
    (start, length), outside = _part(op, static_shape(operand_type(op, 0))), Poison("no such lane", op)
    is_scalar = shaped(op.results[0].type) is None

    def extract(_: Machine, vector: Vector, *dynamic: Any) -> Any:
        at = start(dynamic)
        if is_scalar:
            return outside if at is None else vector[at]
        return (outside,) * length if at is None else vector[at : at + length]

    return extract


def _insert(op: Operation) -> Callable[..., Vector]:
    (start, length), outside = _part(op, _result_shape(op)), Poison("no such lane", op)

    def insert(_: Machine, part: Any, vector: Vector, *dynamic: Any) -> Vector:
        at = start(dynamic)
        if at is None:
            return (outside,) * len(vector)
        return vector[:at] + (part if isinstance(part, tuple) else (part,)) + vector[at + length :]

    return insert


def _shuffle(op: Operation) -> Callable[[Machine, Vector, Vector], Vector]:
    row, unset = math.prod(_result_shape(op)[1:]), (Poison("the mask leaves this lane open", op),)
    places = [index * row + lane if index >= 0 else -1 for index in op.properties["mask"] for lane in range(row)]
    if max(places, default=0) >= sum(math.prod(static_shape(operand_type(op, side))) for side in (0, 1)):
        raise Unsupported("the mask names a lane that neither operand has")
    return lambda _, first, second: tuple(map((first + second + unset).__getitem__, places))


def _reduction(code: Code, op: Operation) -> Callable[..., Any]:
    kind = op.properties["kind"], op.results[0].type or ""
    combine = code.tracking(combiner(*kind, op), *kind)
    # The lowering starts a sum of floats from +0, which matters if every lane is -0.
    zero = (0.0,) * (op.properties["kind"] == "add" and "f" in (op.results[0].type or ""))
    return lambda _, vector, *start: reduce(combine, (start or zero) + vector)


EMITTERS: dict[str, Emitter] = {
    **vector_memory.EMITTERS,
    **dict.fromkeys(("vector.broadcast", "vector.splat"), calling(_broadcast)),
    **dict.fromkeys(("vector.create_mask", "vector.constant_mask"), calling(_mask)),
    "vector.from_elements": calling(_from_elements),
    "vector.step": calling(_step),
    "vector.shape_cast": calling(lambda _: lambda _, vector: vector),
    "vector.extract": calling(_extract),
    "vector.insert": calling(_insert),
    "vector.shuffle": calling(_shuffle),
    "vector.reduction": calling_with_code(_reduction),
}
