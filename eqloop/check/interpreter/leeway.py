"""Bounds how far each float of a run may move, if the program is changed as its `fastmath` flags allow.

This is a running error analysis. A float that no flag affects stays a plain float, and allows nothing. A sum that is
exact in every order allows nothing either, however long it is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

from eqloop.check.interpreter import floats
from eqloop.check.interpreter.values import FLOATS, Poison, element_type
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import complex_part

_ALL_FLAGS = frozenset({"reassoc", "contract", "arcp", "afn", "nsz"})
_SUMS = ("addf", "subf", "add")
_PRODUCTS = ("mulf", "mul")


class _Group(NamedTuple):
    """Sums and products that may be evaluated in any order."""

    mass: float  # their value with every sign made positive
    terms: int  # the operands that are not zero
    inherited: float  # what the slack of the operands adds up to
    unit: float  # a power of two that divides every partial result
    high: float  # no partial result is larger
    low: float  # no partial product is smaller, unless it is zero


class Loose(float):
    """A float that another evaluation may move by up to `slack`. If it is zero, its sign is open."""

    __slots__ = ("group", "residue", "slack")
    slack: float
    group: _Group | None
    residue: float  # what rounding took from a product, which a fused multiply-add would keep


def _loose(value: float, slack: float, group: _Group | None = None, residue: float = 0) -> Loose:
    result = Loose(value)
    result.slack = slack if math.isfinite(value) and slack == slack else math.inf
    result.group, result.residue = group, residue
    return result


def _slack(value: Any) -> float:
    return value.slack if isinstance(value, Loose) else 0


def freedoms(op: Operation) -> frozenset[str]:
    """The flags that loosen the op's result. A parallel reduction may be regrouped without any."""
    types = (complex_part(value.type) or element_type(value.type) for value in op.results)
    if not op.known or not any(type_ in FLOATS for type_ in types):
        return frozenset()
    flags: frozenset[str] = op.properties.get("flags", frozenset())
    reduces = op.name == "affine.parallel" or (op.parent is not None and op.parent.name == "scf.reduce")
    return _ALL_FLAGS if "fast" in flags else (flags & _ALL_FLAGS) | ({"reassoc"} if reduces else set())


class Leeway:
    """For the runs of one program. Without `fuses`, the other program is known to make no use of `contract`."""

    def __init__(self, fuses: bool) -> None:
        self._unused = frozenset() if fuses else frozenset({"contract"})
        self.loosened = False  # whether any float of the latest run had slack
        self.unbounded = False  # whether a comparison or an integer depended on one

    def start(self) -> None:
        self.loosened = self.unbounded = False

    def tracking(self, compute: Callable[..., Any], op: Operation, name: str, type_: str) -> Callable[..., Any]:
        """`compute` is the function of the op or reduction of that name, whose result has that type."""
        if type_ not in FLOATS:
            return lambda *operands: self._decide(compute, name, operands)
        flags, limits = freedoms(op) - self._unused, floats.limits(type_)
        if name == "fma" and flags:
            multiply, add = (self.tracking(floats.operation(x, type_), op, x, type_) for x in ("mulf", "addf"))

        def tracked(*operands: Any) -> Any:
            result = compute(*operands)
            if type(result) is Poison:
                return result
            if name == "fma" and flags:
                apart = add(multiply(*operands[:2]), operands[2])
                result = _loose(result, _slack(apart) + abs(apart - result), getattr(apart, "group", None))
            elif "reassoc" in flags and name in _SUMS + _PRODUCTS:
                result = _regrouped(result, name, operands, limits)
            else:
                result = _in_order(result, compute, name, operands, flags, limits)
            self.loosened = self.loosened or _slack(result) > 0
            return result

        return tracked

    def _decide(self, compute: Callable[..., Any], name: str, operands: Sequence[Any]) -> Any:
        result, slacks = compute(*operands), list(map(_slack, operands))
        if type(result) is Poison or not any(isinstance(operand, Loose) for operand in operands):
            return result
        if name == "cmpf":
            self.unbounded |= sum(slacks) > 0 and not abs(operands[0] - operands[1]) > sum(slacks)
        elif name == "bitcast":
            self.unbounded |= bool(slacks[0]) or not operands[0]
        else:
            self.unbounded |= any(compute(*corner) != result for corner in _corners(operands, slacks))
        return result


def _corners(operands: Sequence[Any], slacks: Sequence[float]) -> list[tuple[Any, ...]]:
    return list(
        product(*((x - slack, x + slack) if slack else (x,) for x, slack in zip(operands, slacks, strict=True)))
    )


def _in_order(
    result: float,
    compute: Callable[..., Any],
    name: str,
    operands: Sequence[Any],
    flags: frozenset[str],
    limits: floats.Limits,
) -> float:
    slacks, loose = list(map(_slack, operands)), [operand for operand in operands if isinstance(operand, Loose)]
    if "contract" in flags and name in _SUMS:
        slacks = [slack + getattr(operand, "residue", 0) for operand, slack in zip(operands, slacks, strict=True)]
    spacing, slack = 2 * limits.roundoff * abs(result) + limits.smallest, 0.0
    if any(slacks):
        moved = [compute(*corner) for corner in _corners(operands, slacks)]
        slack = spacing + max(abs(x - result) if isinstance(x, float) and x == x else math.inf for x in moved)
        slack = slack + slacks[0] if name in ("sin", "cos") else slack  # these turn between the corners
    if name in ("divf", "remf", "copysign", "atan2") and any(
        isinstance(x, Loose) and abs(x) <= x.slack for x in (operands if name == "atan2" else operands[1:])
    ):
        slack = math.inf  # the sign of that operand decides
    if name == "divf" and flags & {"arcp", "reassoc"} and operands[1]:
        # A reciprocal rounds once more, and may be multiplied into each term of a sum.
        group = _group(operands[0])
        slack += 2 * spacing + 4 * limits.roundoff * group.terms * group.mass / abs(operands[1])
    if "afn" in flags and name in floats.APPROXIMABLE:
        slack += math.sqrt(limits.roundoff) * max(abs(result), limits.roundoff)
    residue = 0.0
    if "contract" in flags and name in _PRODUCTS and not _is_exact(_multiplied(*map(_group, operands)), limits):
        residue = spacing
    if slack or residue or loose or ("nsz" in flags and not result):
        return _loose(result, slack, residue=residue)
    return result


def _regrouped(result: float, name: str, operands: Sequence[float], limits: floats.Limits) -> Loose:
    group = (_multiplied if name in _PRODUCTS else _added)(*map(_group, operands))
    if not (group.high <= limits.largest and group.low >= limits.smallest):
        return _loose(result, math.inf)
    if _is_exact(group, limits):
        return _loose(result, 0, group)
    # Each of the two orders rounds at most `terms` times.
    growth = math.expm1(min(group.terms * limits.roundoff, 700))
    return _loose(result, group.inherited + 2 * (growth * group.mass + group.terms * limits.smallest), group)


def _is_exact(group: _Group, limits: floats.Limits) -> bool:
    return not group.inherited and limits.smallest <= group.unit and group.mass * limits.roundoff <= group.unit


def _group(value: float) -> _Group:
    if isinstance(value, Loose) and value.group:
        return value.group
    slack = _slack(value) + getattr(value, "residue", 0)
    mass = abs(value) + slack
    if not value or not math.isfinite(value):
        return _Group(mass, 1 if mass else 0, slack, math.inf, mass + 1, 1)
    numerator, denominator = value.as_integer_ratio()
    return _Group(mass, 1, slack, (numerator & -numerator) / denominator, max(mass, 1), min(mass, 1))


def _added(a: _Group, b: _Group) -> _Group:
    mass, inherited = a.mass + b.mass, a.inherited + b.inherited
    high = max(mass, a.high, b.high)
    return _Group(mass, a.terms + b.terms, inherited, min(a.unit, b.unit), high, min(a.low, b.low))


def _multiplied(a: _Group, b: _Group) -> _Group:
    mass, inherited = a.mass * b.mass, a.inherited * b.mass + b.inherited * a.mass
    unit = a.unit * b.unit if mass else math.inf
    return _Group(mass, a.terms + b.terms if mass else 0, inherited, unit, a.high * b.high, a.low * b.low)
