"""Whether two subscripts that are known only modulo 2^64 are equal just when they are equal as integers."""

from __future__ import annotations

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Atom, Linear
from eqloop.analysis.values import Symbol, ValueBounds, symbols
from eqloop.analysis.variation import Variation
from eqloop.loops.model import Loop, Region

_SHORT_MOVE = 2**31


class Wrapping:
    """A subscript lies inside its array whenever it is used. So it cannot wrap if it only ever moves a short way."""

    def __init__(self, region: Region, bounds: ValueBounds, variation: Variation) -> None:
        self._region, self._bounds, self._variation = region, bounds, variation

    def compares_exactly(self, first: Access, second: Access, axis: int) -> bool:
        assert first.subscripts is not None and second.subscripts is not None
        one, other = first.subscripts[axis], second.subscripts[axis]
        if not (first.wraps or second.wraps) or (one.fits() and other.fits()):
            return True
        # 3 * n and 3 * m + 1 differ as integers, but can be equal once they have wrapped.
        if one.terms != other.terms:
            return False
        moving = {atom: k for atom, k in one.terms.items() if self._moves(atom)}
        offset = abs(one.constant - other.constant)
        if offset + sum(abs(k) * (atom.high - atom.low) for atom, k in moving.items()) < 2**64:
            return True
        return offset < _SHORT_MOVE and all(self._creeps(Linear(0, moving), access) for access in (first, second))

    def _moves(self, atom: Atom) -> bool:
        return any(map(self._variation.of, symbols(Linear(0, {atom: 1}))))

    def _creeps(self, expression: Linear, access: Access, scale: int = 1) -> bool:
        """Whether it moves a short way from each use of the access to the next."""
        for atom, k in expression.terms.items():
            weight = abs(k) * scale
            if not self._moves(atom) or weight * (atom.high - atom.low) < 2**56:
                continue
            if isinstance(atom, Symbol):
                loop = self._region.loop_of.get(atom.value)
                if loop is None or not self._steps_shortly(loop, access, weight):
                    return False
            elif atom_operands := getattr(atom, "operands", ()):
                is_steady = getattr(atom, "kind", "") in ("min", "max") or not atom_operands[1].terms
                if not is_steady or not all(self._creeps(operand, access, weight) for operand in atom_operands):
                    return False
        return True

    def _steps_shortly(self, loop: Loop, access: Access, weight: int) -> bool:
        extent = self._bounds.extent(loop.header)
        if access.conditional or not extent.ordered or weight * extent.step.high >= _SHORT_MOVE:
            return False
        # An inner range that comes and goes with this loop would skip the access, as a branch does.
        inside = access.run.loop.path[len(loop.path) :]
        ranges = [self._bounds.extent(x.header) for x in inside if loop in self._variation.of_range(x)]
        if not all(self._is_linear(bound) for range_ in ranges for bound in (*range_.lower, *range_.upper)):
            return False
        return all(self._creeps(bound, access, weight) for bound in extent.lower)

    def _is_linear(self, bound: Linear) -> bool:
        indices = self._region.loop_of
        return all(not self._moves(x) or (isinstance(x, Symbol) and x.value in indices) for x in bound.terms)
