"""The integer ops, on operands that are not poison."""

import operator
from collections.abc import Callable
from typing import Any

from eqloop.check.interpreter.values import Poison, Undefined, Unsupported
from eqloop.mlir.ir import Operation

DIVISIONS = ("divs", "divu", "ceildivs", "ceildivu", "floordivs", "rems", "remu")
_WRAPPING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def wrap(value: Any, bits: int) -> Any:
    half = 1 << bits - 1
    return (value + half & 2 * half - 1) - half


def unsigned(value: int, bits: int) -> int:
    return value & (1 << bits) - 1


def stem(name: str) -> str:
    """`arith.divsi` and `index.divs` are both `divs`."""
    dialect, _, rest = name.partition(".")
    return rest.removesuffix("i") if dialect == "arith" else rest


def operation(name: str, bits: int, op: Operation) -> Callable[..., Any]:
    """The function for a stem. `op` gives the flags, and is blamed for poison."""
    if name in _WRAPPING:
        return _wrapping(_WRAPPING[name], bits, op)
    if name in DIVISIONS:
        return _division(name, bits, op)
    if name in ("shl", "shrs", "shru"):
        return _shift(name, bits, op)
    mask = (1 << bits) - 1
    simple: dict[str, Callable[..., Any]] = {
        "and": operator.and_,
        "or": operator.or_,
        "xor": operator.xor,
        "maxs": max,
        "mins": min,
        "maxu": lambda a, b: a if a & mask > b & mask else b,
        "minu": lambda a, b: a if a & mask < b & mask else b,
        "absi": lambda a: wrap(abs(a), bits),
        "ctlz": lambda a: wrap(bits - (a & mask).bit_length(), bits),
        "cttz": lambda a: wrap((a & -a).bit_length() - 1 if a else bits, bits),
        "ctpop": lambda a: wrap((a & mask).bit_count(), bits),
        "ipowi": lambda a, b: wrap(_power(a, b, mask), bits),
    }
    if name not in simple:
        raise Unsupported(f"'{op.name}' does not take integers")
    return simple[name]


def comparison(predicate: str, bits: int) -> Callable[[int, int], int]:
    if predicate[-2:] not in _RELATIONS:
        raise Unsupported(f"unknown predicate '{predicate}'")
    holds, mask = _RELATIONS[predicate[-2:]], (1 << bits) - 1
    if predicate.startswith("u"):
        return lambda a, b: -1 if holds(a & mask, b & mask) else 0
    return lambda a, b: -1 if holds(a, b) else 0


def resize(source: int, target: int, zero_extends: bool, op: Operation) -> Callable[[int], Any]:
    flags, lost = op.properties.get("flags", ()), Poison("the truncation overflows", op)

    def resized(value: int) -> Any:
        result = wrap(unsigned(value, source) if zero_extends else value, target)
        if ("nsw" in flags and result != value) or ("nuw" in flags and unsigned(value, source) >> target):
            return lost
        return result

    return resized


def _wrapping(compute: Callable[[int, int], int], bits: int, op: Operation) -> Callable[[int, int], Any]:
    flags, overflow = op.properties.get("flags", ()), Poison("the result overflows", op)
    nsw, nuw, half, mask = "nsw" in flags, "nuw" in flags, 1 << bits - 1, (1 << bits) - 1

    def wrapped(a: int, b: int) -> Any:
        exact = compute(a, b)
        if nuw and not 0 <= compute(a & mask, b & mask) <= mask:
            return overflow
        if -half <= exact < half:
            return exact
        return overflow if nsw else (exact + half & mask) - half

    return wrapped


def truncated(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _division(name: str, bits: int, op: Operation) -> Callable[[int, int], Any]:
    rounding: dict[str, Callable[[int, int], int]] = {
        "div": truncated,
        "floordiv": operator.floordiv,
        "ceildiv": lambda a, b: -(-a // b),
        "rem": lambda a, b: a - b * truncated(a, b),
    }
    compute, is_signed, lowest = rounding[name[:-1]], name.endswith("s"), -(1 << bits - 1)
    exact, inexact = "exact" in op.properties.get("flags", ()), Poison("the division is not exact", op)

    def divided(a: int, b: int) -> Any:
        if b == 0:
            raise Undefined("division by zero")
        if not is_signed:
            a, b = unsigned(a, bits), unsigned(b, bits)
        elif a == lowest and b == -1:
            raise Undefined(f"the division of {a} by -1 overflows")
        return inexact if exact and a % b else wrap(compute(a, b), bits)

    return divided


def _shift(name: str, bits: int, op: Operation) -> Callable[[int, int], Any]:
    flags = op.properties.get("flags", ())
    too_far, lost = Poison("the shift is not below the width", op), Poison("the shift loses bits", op)

    def shifted(value: int, amount: int) -> Any:
        amount, positive = unsigned(amount, bits), unsigned(value, bits)
        if amount >= bits:
            return too_far
        if name == "shl":
            result = wrap(value << amount, bits)
            overflows = ("nsw" in flags and result != value << amount) or ("nuw" in flags and positive >> bits - amount)
            return lost if overflows else result
        if "exact" in flags and unsigned(value, amount):
            return lost
        return wrap((value if name == "shrs" else positive) >> amount, bits)

    return shifted


def _power(base: int, exponent: int, mask: int) -> int:
    if exponent >= 0:
        return pow(base, exponent, mask + 1)
    if base == 0:
        raise Undefined("zero to a negative power")
    return pow(base, exponent % 2, mask + 1) if abs(base) == 1 else 0
