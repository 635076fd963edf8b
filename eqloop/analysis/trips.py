"""A loop's trip count, and the range of its index."""

from __future__ import annotations

import math
from dataclasses import dataclass

from eqloop.analysis.linear import Linear, maximum, minimum
from eqloop.loops.headers import Header
from eqloop.mlir.validate import constant


@dataclass(frozen=True)
class Extent:
    lower: list[Linear]
    upper: list[Linear]
    step: Linear
    ordered: bool  # the bounds, read as signed integers, enclose the index
    fewest: int
    most: int
    divisor: int  # of the trip count
    interval: tuple[int, int]  # of the index, in the loop's own signedness
    signed_interval: tuple[int, int]
    index_divisor: int

    @property
    def count(self) -> int | None:
        return self.most if self.fewest == self.most else None


def extent(header: Header, lower: list[Linear], upper: list[Linear], step: Linear) -> Extent:
    modulus = 1 << header.bits
    whole = (-modulus // 2, modulus // 2 - 1)
    ordered = not header.unsigned or all(bound.low >= 0 for bound in (*lower, *upper, step))
    if ordered:
        first, end, stride = maximum(*lower), minimum(*upper), step
        spans = [above - below for above in upper for below in lower]
        shortest, longest = min(span.low for span in spans), min(span.high for span in spans)
        span_divisor = math.gcd(*(span.divisor for span in spans))
        firsts, ends = _clamp(first, *whole), _clamp(end, *whole)
        strides = _clamp(stride, 1, whole[1])
    else:
        firsts, ends, strides = (_as_unsigned(form, modulus) for form in (lower[0], upper[0], step))
        strides = (max(strides[0], 1), max(strides[1], 1))
        shortest, longest, span_divisor = ends[0] - firsts[1], ends[1] - firsts[0], 1
        if (span := _unsigned_span(header)) is not None:
            shortest = longest = span
    longest = min(longest, ends[1] - firsts[0])
    most = max(0, -(-longest // strides[0]))
    fewest = min(most, max(0, -(-shortest // strides[1])))
    steady = strides[0] == strides[1]
    divisor = span_divisor // strides[0] if steady and span_divisor % strides[0] == 0 else 1
    index_divisor = math.gcd(step.divisor, *(bound.divisor for bound in lower)) if ordered else 1
    last = ends[1] - 1
    if steady and firsts[0] == firsts[1]:
        last = firsts[0] + (most - 1) * strides[0]
    elif index_divisor > 1:
        last -= last % index_divisor
    interval = (firsts[0], max(firsts[0], last))
    signed_interval = interval if interval[1] <= whole[1] else whole
    divisor = most if fewest == most else max(divisor, 1)
    return Extent(lower, upper, step, ordered, fewest, most, divisor, interval, signed_interval, index_divisor or 1)


def _clamp(form: Linear, low: int, high: int) -> tuple[int, int]:
    return min(max(form.low, low), high), max(min(form.high, high), low)


def _as_unsigned(form: Linear, modulus: int) -> tuple[int, int]:
    low, high = _clamp(form, -modulus // 2, modulus // 2 - 1)
    return (low % modulus, high % modulus) if low >= 0 or high < 0 else (0, modulus - 1)


def _unsigned_span(header: Header) -> int | None:
    """`ub - lb` where ub is lb itself, or lb plus a constant without unsigned wrap."""
    lower, upper = header.lower[0].operands[0], header.upper[0].operands[0]
    if lower is upper:
        return 0
    sum_ = upper.definer
    if sum_ is None or sum_.name != "arith.addi" or "nuw" not in sum_.properties["flags"] or lower not in sum_.operands:
        return None
    added = constant(sum_.operands[1 - sum_.operands.index(lower)])
    return None if added is None else added % (1 << header.bits)
