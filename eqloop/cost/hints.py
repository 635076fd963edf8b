"""The likely shapes and values that a user gives for arguments, and what follows from them for other values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral

from eqloop.analysis.linear import Linear
from eqloop.analysis.values import evaluate_affine
from eqloop.loops.purity import AFFINE_ARITHMETIC, ALLOCATIONS
from eqloop.mlir.forms.scalar_ops import CASTS
from eqloop.mlir.ir import Module, Operation, Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import integer_bits, shaped
from eqloop.mlir.validate import constant

_LONGEST_CHAIN = 40  # of ops from an argument to a size
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b % 2**63,
    "min": min,
    "max": max,
    "div": lambda a, b: a // (b or 1),
    "floordiv": lambda a, b: a // (b or 1),
    "ceildiv": lambda a, b: -(-a // (b or 1)),
    "rem": lambda a, b: a % (b or 1),
}


class Hints:
    """A name stands for the argument of that name in every function."""

    def __init__(self, shapes: Mapping[str, Sequence[int]], scalars: Mapping[str, int | float]) -> None:
        try:
            self._shapes = {_spelled(name): tuple(map(operator.index, shape)) for name, shape in shapes.items()}
            self._scalars = {_spelled(name): _number(value) for name, value in scalars.items()}
        except (AttributeError, TypeError, ValueError):
            raise EqloopError("shapes map names to sequences of integers, and scalars map names to numbers") from None
        self._numbers: dict[Value, int | None] = {}

    def __bool__(self) -> bool:
        return bool(self._shapes or self._scalars)

    def check(self, modules: Sequence[Module]) -> None:
        """Every hint has to fit an argument of some function."""
        functions = [op for module in modules for op in module.walk() if op.name == "func.func" and op.regions]
        arguments = [value for op in functions for block in op.regions[0].blocks[:1] for value in block.arguments]
        for name in (*self._shapes, *self._scalars):
            named = [value for value in arguments if value.name == name]
            if not named:
                known = ", ".join(list(dict.fromkeys(value.name for value in arguments))[:20]) or "none"
                raise EqloopError(f"no function has an argument {name}; the arguments are {known}")
            if name in self._shapes and not any(_fits(self._shapes[name], value) for value in named):
                shape = "x".join(map(str, self._shapes[name])) or "-"
                raise EqloopError(f"the shape {shape} does not fit {name}, which is {named[0].type}")
            if name in self._scalars and not any(_holds(value, self._scalars[name]) for value in named):
                raise EqloopError(f"the value {self._scalars[name]} does not fit {name}, which is {named[0].type}")

    def shape(self, memref: Value, depth: int = 0) -> tuple[int | None, ...] | None:
        op, type_ = memref.definer, shaped(memref.type)
        if depth > _LONGEST_CHAIN or not self:
            return None
        if op is None:
            given = self._shapes.get(memref.name) if _is_argument(memref) else None
            return given if given is not None and _fits(given, memref) else None
        if op.name in ALLOCATIONS and type_ is not None:
            sizes = (self.number(operand, depth + 1) for operand in op.operands)
            return tuple(next(sizes, None) if size is None else size for size in type_.shape)
        return self.shape(op.operands[0], depth + 1) if op.name == "memref.cast" else None

    def number(self, value: Value, depth: int = 0) -> int | None:
        if value not in self._numbers and self and depth <= _LONGEST_CHAIN:
            self._numbers[value] = None
            self._numbers[value] = self._computed(value, depth)
        return self._numbers.get(value)

    def _computed(self, value: Value, depth: int) -> int | None:
        op = value.definer
        if op is None:
            given = self._scalars.get(value.name) if _is_argument(value) else None
            return given if isinstance(given, int) else None
        if not op.known or not op.operands:
            return constant(value)
        if op.name in ("memref.dim", "tensor.dim"):
            axis = constant(op.operands[1])
            return None if axis is None else dict(enumerate(self.shape(op.operands[0], depth + 1) or ())).get(axis)
        inputs = [x for operand in op.operands if (x := self.number(operand, depth + 1)) is not None]
        return _result(op, inputs) if len(inputs) == len(op.operands) else None


def _result(op: Operation, inputs: list[int]) -> int | None:
    if op.name in CASTS:
        return inputs[0]
    if op.name in AFFINE_ARITHMETIC:
        results = [evaluate_affine(x, list(map(Linear, inputs))).constant for x in op.properties["map"].results]
        return max(results) if op.name == "affine.max" else min(results)
    dialect, _, name = op.name.partition(".")
    function = next((f for stem, f in _ARITHMETIC.items() if name.startswith(stem)), None)
    return function(*inputs) if function and dialect in ("arith", "index") and len(inputs) == 2 else None


def _is_argument(value: Value) -> bool:
    return value.owner is not None and value.owner.name == "func.func"


def _spelled(name: str) -> str:
    return "%" + name.removeprefix("%")


def _number(value: int | float) -> int | float:
    return int(value) if isinstance(value, Integral) else float(value)


def _fits(shape: tuple[int, ...], value: Value) -> bool:
    type_ = shaped(value.type)
    static = type_.shape if type_ else (None,) * len(shape) if "<*x" in (value.type or "") else None
    is_as_long = static is not None and len(static) == len(shape)
    return is_as_long and all(0 <= n < 2**63 and own in (None, n) for own, n in zip(static or (), shape, strict=True))


def _holds(value: Value, number: int | float) -> bool:
    if bits := integer_bits(value.type):
        return isinstance(number, int) and number.bit_length() <= bits
    return "<" not in (value.type or "")
