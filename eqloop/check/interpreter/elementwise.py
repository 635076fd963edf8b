"""The function that an arith, math or index op applies to each element."""

import math
import zlib
from collections.abc import Callable
from typing import Any

from eqloop.check.interpreter import floats, integers
from eqloop.check.interpreter.values import FLOATS, Opaque, Poison, Undefined, Unsupported, defined, element_type, width
from eqloop.mlir.forms.scalar_ops import CASTS
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import scalar_bits

CLASSES = {"math.isnan": math.isnan, "math.isinf": math.isinf, "math.isfinite": math.isfinite}
_COMPARISONS = ("arith.cmpi", "arith.cmpf", "index.cmp")


def scalar_function(op: Operation) -> Callable[..., Any]:
    if op.name == "arith.select":
        return select
    target = element_type(op.results[0].type)
    source = element_type(op.properties["operand_types"].get(0, "index"))
    if not all(width(type_) or type_ in FLOATS for type_ in (source, target)):
        return _spreading(_uninterpreted(op, target))
    if integers.stem(op.name) in integers.DIVISIONS:
        return _dividing(_on_numbers(op, source, target), integers.stem(op.name).endswith("s"))
    return _spreading(_with_promises(_on_numbers(op, source, target), op))


def float_function(name: str, type_: str, op: Operation) -> Callable[..., Any]:
    """One of the float operations that the op consists of, under the op's flags."""
    return _spreading(_with_promises(floats.operation(name, type_), op))


def select(condition: Any, if_true: Any, if_false: Any) -> Any:
    return condition if type(condition) is Poison else if_true if condition else if_false


def combiner(kind: str, type_: str, op: Operation) -> Callable[[Any, Any], Any]:
    """One step of a reduction, named as affine.parallel or vector.reduction name it."""
    if kind == "assign":
        return lambda _, new: new
    if bits := width(type_):
        return _spreading(integers.operation(kind.removesuffix("i"), bits, op))
    if type_ not in FLOATS:
        raise Unsupported(f"cannot reduce values of type {type_}")
    return _spreading(floats.operation(kind.removesuffix("f") + "f", type_))


def identity(kind: str, type_: str) -> Any:
    """What a reduction over nothing gives."""
    if bits := width(type_):
        half = 1 << bits - 1
        return integers.wrap({"muli": 1, "andi": -1, "minu": -1, "maxs": -half, "mins": half - 1}.get(kind, 0), bits)
    extremes = {"maximumf": -math.inf, "minimumf": math.inf, "maxnumf": -math.nan, "minnumf": math.nan}
    return extremes.get(kind, float(kind == "mulf"))


def _on_numbers(op: Operation, source: str, target: str) -> Callable[..., Any]:
    bits = width(source)
    if op.name in CASTS:
        return _cast(op, source, target)
    if op.name in CLASSES:
        return lambda value: -CLASSES[op.name](value)
    if op.name in _COMPARISONS:
        predicate = op.properties["predicate"]
        return integers.comparison(predicate, bits) if bits else floats.comparison(predicate)
    if bits:
        return integers.operation(integers.stem(op.name), bits, op)
    return floats.operation(op.name.partition(".")[2], source)


def _cast(op: Operation, source: str, target: str) -> Callable[[Any], Any]:
    name = op.name.partition(".")[2]
    is_unsigned = name in ("extui", "index_castui", "castu", "uitofp", "fptoui")
    from_bits, to_bits = width(source), width(target)
    if name == "bitcast":
        if scalar_bits(source) != scalar_bits(target):
            raise Unsupported(f"{source} and {target} differ in width")
        return lambda value: from_pattern(to_pattern(value, source), target)
    if from_bits and to_bits:
        return integers.resize(from_bits, to_bits, is_unsigned, op)
    if from_bits:
        return lambda value: floats.round_exact(integers.unsigned(value, from_bits) if is_unsigned else value, target)
    if not to_bits:
        return floats.rounding(target)
    lowest, outside = 0 if is_unsigned else -(1 << to_bits - 1), Poison(f"the value does not fit {target}", op)

    def truncated(value: float) -> Any:
        fits = math.isfinite(value) and 0 <= int(value) - lowest < 1 << to_bits
        return integers.wrap(int(value), to_bits) if fits else outside

    return truncated


def to_pattern(value: Any, type_: str) -> int:
    bits = width(type_)
    return integers.unsigned(value, bits) if bits else floats.to_bits(value, type_)


def from_pattern(pattern: int, type_: str) -> Any:
    bits = width(type_)
    return integers.wrap(pattern, bits) if bits else floats.from_bits(pattern, type_)


def _uninterpreted(op: Operation, target: str) -> Callable[..., Any]:
    """On types such as f8 and f80, an op is still a function of its operands alone."""

    def compute(*operands: Any) -> Any:
        token = zlib.crc32(repr((op.name, op.properties.get("predicate"), operands)).encode())
        if bits := width(target):
            return integers.wrap(token, bits)
        return float(token % 251) if target in FLOATS else Opaque(token)

    return compute


def _with_promises(compute: Callable[..., Any], op: Operation) -> Callable[..., Any]:
    """`nnan` and `ninf` make poison of a NaN or an infinity."""
    flags = op.properties.get("flags", frozenset())
    tests = [test for flag, test in (("nnan", math.isnan), ("ninf", math.isinf)) if flags & {flag, "fast"}]
    broken = Poison("a fastmath flag rules this value out", op)

    def checked(*operands: float) -> Any:
        result = compute(*operands)
        return broken if any(test(value) for test in tests for value in (*operands, result)) else result

    return checked if tests else compute


def _spreading(compute: Callable[..., Any]) -> Callable[..., Any]:
    def spreading(*operands: Any) -> Any:
        for operand in operands:
            if type(operand) is Poison:
                return operand
        return compute(*operands)

    return spreading


def _dividing(compute: Callable[..., Any], is_signed: bool) -> Callable[[Any, Any], Any]:
    def dividing(a: Any, b: Any) -> Any:
        defined(b)
        if type(a) is not Poison:
            return compute(a, b)
        if b == 0 or (is_signed and b == -1):
            raise Undefined(f"division of poison by {b}")
        return a

    return dividing
