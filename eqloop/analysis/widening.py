"""Subscripts that are computed in a narrow type without `nsw`. Behind a check that nothing wraps, they are exact."""

from __future__ import annotations

from eqloop.analysis.extremes import Extremes, Requirement, requirement
from eqloop.analysis.linear import Atom, Linear
from eqloop.analysis.values import SIGNED_CASTS, UNSIGNED_CASTS, Symbol, ValueBounds
from eqloop.loops.model import Region
from eqloop.mlir.ir import Value
from eqloop.mlir.types import integer_bits

_MOST_OPS = 40
_RING = {"arith.addi": Linear.__add__, "arith.subi": Linear.__sub__, "arith.muli": Linear.__mul__}


class Widening:
    def __init__(self, region: Region, bounds: ValueBounds, extremes: Extremes) -> None:
        self._region, self._bounds, self._extremes = region, bounds, extremes
        self.requirements: list[Requirement] = []
        self.replaced: set[Value] = set()  # no subscript needs these any more

    def widened(self, form: Linear) -> Linear:
        """The form itself, unless that makes it one of indices and of values from outside."""
        limits: list[tuple[Linear, int, int]] = []
        seen: list[Value] = []
        wide = self._through(form, limits, seen)
        if not seen or self._extremes.of(wide) is None:
            return form
        naturals = []
        for part, low, high in limits:
            if (interval := self._extremes.of(part)) is None:
                return form
            naturals += [*interval.naturals, interval.low - low, interval.high * -1 + high]
        if (needed := requirement(naturals)) is None:
            return form
        self.requirements += [needed] if needed.naturals else []
        self.replaced.update(seen)
        return wide

    def _through(self, form: Linear, limits: list[tuple[Linear, int, int]], seen: list[Value]) -> Linear:
        def replace(atom: Atom) -> Linear | None:
            if not isinstance(atom, Symbol) or not self._region.ops.defines(atom.value) or len(seen) > _MOST_OPS:
                return None
            op = atom.value.definer
            if op is None or op.name not in (*_RING, *SIGNED_CASTS, *UNSIGNED_CASTS, "arith.shli"):
                return None
            bits = min(integer_bits(value.type) or 64 for value in (op.operands[0], atom.value))
            inputs = list(map(self._bounds.exact, op.operands))
            if bits == 64 or bits < 32 or (op.name == "arith.shli" and inputs[1].number not in range(bits - 1)):
                return None  # a narrower type may well be meant to wrap
            seen.append(atom.value)
            wide, *others = (self._through(x, limits, seen) for x in inputs)
            if others:
                wide = _RING[op.name](wide, others[0]) if op.name in _RING else wide * (1 << others[0].constant)
            half = 1 << (bits - 1)
            if not wide.fits(bits) or op.name in UNSIGNED_CASTS:
                limits.append((wide, 0 if op.name in UNSIGNED_CASTS else -half, half - 1))
            return wide

        return form.substitute(replace)
