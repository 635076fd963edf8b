"""Affine expressions, in the wrapping 64-bit arithmetic of `--lower-affine`, and the ops that only compute them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, merged
from eqloop.check.interpreter.integers import truncated, wrap
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.values import Poison, Undefined, Unsupported, defined
from eqloop.mlir.affine import AffineExpr, AffineMap, Input
from eqloop.mlir.ir import Operation, Value


def _division(compute: Callable[[int, int], int]) -> Callable[[Any, Any], Any]:
    def divide(a: Any, b: Any) -> Any:
        a, b = wrap(a, 64), wrap(b, 64)
        if not b > 0:
            defined(b)
            raise Undefined(f"an affine expression divides by {b}")
        return a if type(a) is Poison else compute(a, b)

    return divide


_DIVISIONS = {
    "floordiv": _division(lambda a, b: a // b),
    "mod": _division(lambda a, b: a % b),
    # The lowering negates first, which wraps at the lowest index.
    "ceildiv": _division(lambda a, b: (a - 1) // b + 1 if a > 0 else -truncated(wrap(-a, 64), b)),
}


def _overflowed(machine: Machine, value: Any, is_product: bool) -> Any:
    if (machine.exact_affine or (is_product and machine.exact_products)) and type(value) is not Poison:
        raise Undefined("an affine expression overflows")
    return wrap(value, 64)


def _fitted(code: Code, exact: str, lowest: int = -(2**63), is_product: bool = False) -> str:
    name, overflowed = code.temporary(), code.constant(_overflowed)
    return f"({name} if {lowest} <= ({name} := {exact}) < {2**63} else {overflowed}(m, {name}, {is_product}))"


def _unwrapped(code: Code, expression: AffineExpr, inputs: Sequence[str]) -> str:
    """Right modulo 2^64: sums can wrap once, at the end. A product must fit, as the lowering marks it `nsw`."""
    if isinstance(expression, int):
        return f"({wrap(expression, 64)})"
    if isinstance(expression, Input):
        return inputs[expression.position]
    left, right = _unwrapped(code, expression.left, inputs), _unwrapped(code, expression.right, inputs)
    if expression.operator in _DIVISIONS:
        dividend = _fitted(code, left, -(2**63) + (expression.operator == "ceildiv"))
        divisor = right if isinstance(expression.right, int) else _fitted(code, right)
        return f"{code.constant(_DIVISIONS[expression.operator])}({dividend}, {divisor})"
    if expression.operator == "*":
        return _fitted(code, f"{_fitted(code, left)} * {_fitted(code, right)}", is_product=True)
    return f"({left} {expression.operator} {right})"


def evaluate(code: Code, map_: AffineMap, operands: Sequence[Value]) -> list[str]:
    """Computes the map's results, and returns their names."""
    inputs, results = code.names(operands), []
    for expression in map_.results:
        text = _unwrapped(code, expression, inputs)
        if not isinstance(expression, int | Input):
            exact, text = text, code.temporary()
            code.line(f"{text} = {_fitted(code, exact)}")
        results.append(text)
    return results


def extreme(code: Code, choose: Callable[..., Any], results: list[str]) -> str:
    def chosen(*values: Any) -> Any:
        for value in values:
            if type(value) is Poison:
                return value
        return choose(values)

    return results[0] if len(results) == 1 else f"{code.constant(chosen)}({', '.join(results)})"


def _apply(code: Code, op: Operation) -> None:
    results = evaluate(code, op.properties["map"], op.operands)
    code.line(f"{code.name(op.results[0])} = {extreme(code, min if op.name == 'affine.min' else max, results)}")


def _delinearize(op: Operation) -> Callable[..., Any]:
    count = len(op.results)

    def delinearize(_: Machine, linear: Any, *dynamic: Any) -> Any:
        basis = merged(op.properties["basis"], iter(dynamic))
        inner, results = basis[len(basis) - count + 1 :], []
        defined(*inner)
        if min(inner, default=1) <= 0:
            raise Undefined(f"the basis {basis} is not positive")
        # As in the lowering, each result comes from the index and a product of the basis, which can wrap.
        strides = [wrap(math.prod(inner[axis:]), 64) for axis in range(count)]
        for axis, stride in enumerate(strides):
            rest = _DIVISIONS["mod"](linear, strides[axis - 1]) if axis else linear
            results.append(_DIVISIONS["floordiv"](rest, stride))
        return results if count > 1 else results[0]

    if len(op.properties["basis"]) not in (count, count - 1):
        raise Unsupported("expected a result for each element of the basis")
    return delinearize


def _linearize(op: Operation) -> Callable[..., Any]:
    count = len(op.operands) - op.properties["basis"].count(None)
    outside = Poison("a disjoint index is outside its basis", op)

    def linearize(_: Machine, *operands: Any) -> Any:
        basis = merged(op.properties["basis"], iter(operands[count:]))
        linear = 0
        for index, size in zip(operands[:count], [None] * (count - len(basis)) + basis, strict=True):
            if op.properties["disjoint"] and size is not None and not 0 <= index < size:
                return outside
            linear = index if size is None else linear * size + index
        return wrap(linear, 64)

    return linearize


EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), _apply),
    "affine.delinearize_index": calling(_delinearize),
    "affine.linearize_index": calling(_linearize),
}
