"""The floating-point ops.

Each computes in double precision and then rounds to its type. For `+ - * /` and `sqrt` that is the correctly rounded
result, because a double has more than twice the digits of the narrower types.
"""

import math
import operator
import struct
from array import array
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from eqloop.check.interpreter.values import Poison, Unsupported

_FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}  # bits of exponent and of fraction
_DOUBLE = struct.Struct("<d")


class Limits(NamedTuple):
    roundoff: float  # the largest relative error of rounding once
    smallest: float  # above zero
    largest: float


def limits(type_: str) -> Limits:
    exponent_bits, fraction_bits = _FORMATS[type_]
    bias = (1 << exponent_bits - 1) - 1
    return Limits(2.0 ** (-fraction_bits - 1), 2.0 ** (1 - bias - fraction_bits), (2 - 2.0**-fraction_bits) * 2.0**bias)


@cache
def rounding(type_: str) -> Callable[[Any], Any]:
    """Rounds a double to the type, ties to even. Poison passes through."""
    if type_ == "f64":
        return lambda value: value
    return _to_single if type_ == "f32" else partial(_to_narrow, *_FORMATS[type_])


def _to_single(value: Any) -> Any:
    return value if type(value) is Poison else array("f", (value,))[0]


def _to_narrow(exponent_bits: int, fraction_bits: int, value: Any) -> Any:
    if type(value) is Poison or not math.isfinite(value):
        return value
    bias = (1 << exponent_bits - 1) - 1
    if abs(value) >= (2 - 2.0 ** (-fraction_bits - 1)) * 2.0**bias:
        return math.copysign(math.inf, value)
    scale = max(math.frexp(value)[1] - 1, 1 - bias) - fraction_bits
    return math.copysign(math.ldexp(round(math.ldexp(value, -scale)), scale), value)


def round_exact(exact: int | Fraction, type_: str) -> float:
    """Rounds once. Going through the nearest double could round twice, so the odd neighbour is taken instead."""
    try:
        nearest = float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
    if type_ != "f64" and nearest != exact and not _DOUBLE.pack(nearest)[0] & 1:
        nearest = math.nextafter(nearest, math.inf if exact > nearest else -math.inf)
    rounded: float = rounding(type_)(nearest)
    return rounded


def from_bits(bits: int, type_: str) -> float:
    exponent_bits, fraction_bits = _FORMATS[type_]
    sign, top = bits >> exponent_bits + fraction_bits & 1, (1 << exponent_bits) - 1
    exponent, fraction = bits >> fraction_bits & top, bits & (1 << fraction_bits) - 1
    if exponent == top:
        double = sign << 63 | 0x7FF << 52 | fraction << 52 - fraction_bits
        return float(_DOUBLE.unpack(double.to_bytes(8, "little"))[0])
    size = math.ldexp(fraction | bool(exponent) << fraction_bits, max(exponent, 1) - top // 2 - fraction_bits)
    return -size if sign else size


def to_bits(value: float, type_: str) -> int:
    exponent_bits, fraction_bits = _FORMATS[type_]
    double, top = int.from_bytes(_DOUBLE.pack(value), "little"), (1 << exponent_bits) - 1
    if not math.isfinite(value):
        size = top << fraction_bits | (double & (1 << 52) - 1) >> 52 - fraction_bits
    elif value:
        exponent = max(math.frexp(value)[1] - 1, 1 - top // 2)
        size = (exponent + top // 2 - 1 << fraction_bits) + int(math.ldexp(abs(value), fraction_bits - exponent))
    else:
        size = 0
    return double >> 63 << exponent_bits + fraction_bits | size


def _total(quick: Callable[..., Any], careful: Callable[..., Any]) -> Callable[..., Any]:
    """Python raises where C gives an infinity or a NaN, and numpy does as C does."""

    def compute(*operands: float) -> Any:
        try:
            return quick(*operands)
        except (ArithmeticError, ValueError):
            with np.errstate(all="ignore"):
                return float(careful(*operands))

    return compute


def _integral(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda value: math.copysign(to_integer(value), value) if math.isfinite(value) else value


def _extreme(choose: Callable[..., float], keeps_nan: bool) -> Callable[[float, float], float]:
    def extreme(a: float, b: float) -> float:
        if a != a or b != b:
            return a if (a != a) == keeps_nan else b
        return choose(a, b, key=lambda value: (value, math.copysign(1, value)))

    return extreme


_divide = _total(operator.truediv, np.divide)
_root = _total(math.sqrt, np.sqrt)
_LIBRARY = "cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
_INVERSES = "asin acos atan asinh acosh atanh atan2"
APPROXIMABLE = (*_LIBRARY.split(), *_INVERSES.split(), "powf", "sqrt", "rsqrt", "erf", "erfc")  # under `afn`
_IN_DOUBLE: dict[str, Callable[..., Any]] = {
    **{name: _total(getattr(math, name), getattr(np, name)) for name in _LIBRARY.split()},
    **{name: _total(getattr(math, name), getattr(np, f"arc{name[1:]}")) for name in _INVERSES.split()},
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": _divide,
    "remf": _total(math.fmod, np.fmod),
    "powf": _total(math.pow, np.power),
    "negf": operator.neg,
    "absf": abs,
    "sqrt": _root,
    "erf": math.erf,
    "erfc": math.erfc,
    "copysign": math.copysign,
    "ceil": _integral(math.ceil),
    "floor": _integral(math.floor),
    "trunc": _integral(math.trunc),
    "roundeven": _integral(round),
    "round": _integral(lambda value: int(abs(Fraction(value)) + Fraction(1, 2))),
    "maximumf": _extreme(max, keeps_nan=True),
    "minimumf": _extreme(min, keeps_nan=True),
    "maxnumf": _extreme(max, keeps_nan=False),
    "minnumf": _extreme(min, keeps_nan=False),
}


def operation(name: str, type_: str) -> Callable[..., Any]:
    """The function for an op's name without its dialect."""
    rounded = rounding(type_)
    if name == "fma":
        return partial(_fused, type_)
    if name == "fpowi":
        return partial(_integer_power, rounded)
    if name == "rsqrt":
        return lambda value: rounded(_divide(1.0, rounded(_root(value))))
    if name not in _IN_DOUBLE:
        raise Unsupported(f"'{name}' does not take floats")
    compute = _IN_DOUBLE[name]
    return compute if type_ == "f64" else lambda *operands: rounded(compute(*operands))


def _integer_power(rounded: Callable[[float], float], base: float, exponent: int) -> float:
    """By repeated squaring, as LLVM's run-time library does."""
    result = 1.0
    for bit in reversed(f"{abs(exponent):b}"):
        result, base = rounded(result * base) if bit == "1" else result, rounded(base * base)
    return rounded(_divide(1.0, result)) if exponent < 0 else result


def _fused(type_: str, a: float, b: float, c: float) -> float:
    if not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    return round_exact(Fraction(a) * Fraction(b) + Fraction(c), type_) if math.isfinite(c) else c


def comparison(predicate: str) -> Callable[[float, float], int]:
    if predicate in ("true", "false", "ord", "uno"):
        ordered, unordered = -(predicate in ("true", "ord")), -(predicate in ("true", "uno"))
        return lambda a, b: unordered if a != a or b != b else ordered
    if predicate[1:] not in ("eq", "ne", "lt", "le", "gt", "ge"):
        raise Unsupported(f"unknown predicate '{predicate}'")
    holds, on_nan = getattr(operator, predicate[1:]), -predicate.startswith("u")
    return lambda a, b: on_nan if a != a or b != b else -holds(a, b)
