"""The least and the greatest value of an expression over a region's iterations, for a check ahead of the region."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from eqloop.analysis.linear import Atom, Compound, Linear, Variable
from eqloop.analysis.poison import is_invariant, may_be_poison, relied_on
from eqloop.analysis.polynomials import expanded, factors, monomial, times
from eqloop.analysis.values import Symbol, ValueBounds, symbols
from eqloop.loops.model import Loop, Region
from eqloop.mlir.ir import Value

_MOST_SUBSTITUTIONS = 40
_LIMITS = (2**60, 2**31, 2**30, 2**24, 2**20, 2**15)


class Requirement(NamedTuple):
    """No expression is negative, and no value in one is larger than the limit, so that computing them is exact."""

    naturals: tuple[Linear, ...]
    limit: int
    values: tuple[Value, ...]  # that it is about


class Interval(NamedTuple):
    low: Linear
    high: Linear
    naturals: list[Linear]  # it holds only if none of these is negative


def requirement(naturals: Sequence[Linear]) -> Requirement | None:
    """None if it is sure to fail."""
    forms = list(dict.fromkeys(form for form in naturals if form.low < 0 or not form.fits()))
    if any(form.high < 0 for form in forms):
        return None
    limit = next((limit for limit in _LIMITS if all(_magnitude(form, limit) < 2**63 for form in forms)), None)
    values = dict.fromkeys(value for form in naturals for value in symbols(form))
    return None if limit is None else Requirement(tuple(forms), limit, tuple(values))


def _magnitude(form: Linear, limit: int) -> int:
    """No part of the computation is larger."""

    def of(atom: Atom) -> int:
        if isinstance(atom, Variable):
            return min(max(-atom.low, atom.high), limit)
        sizes = [max(_magnitude(operand, limit), 1) for operand in atom.operands]
        return sizes[0] * sizes[1] if atom.kind == "mul" else max(sizes)

    return abs(form.constant) + sum(abs(k) * of(atom) for atom, k in form.terms.items())


class Extremes:
    def __init__(self, region: Region, bounds: ValueBounds) -> None:
        self._region, self._bounds = region, bounds
        self.must_enter = cache(self._must_enter)
        self.of = cache(self._interval)

    @cached_property
    def _relied_on(self) -> dict[Value, tuple[Loop, ...]]:
        return relied_on(self._region)

    def _must_enter(self, value: Value) -> tuple[Loop, ...] | None:
        """The loops that a check ahead of the region has to find not empty before it may branch on the value."""
        if not is_invariant(self._region, value):
            return None
        return self._relied_on.get(value) if may_be_poison(self._bounds, [value]) else ()

    def is_known(self, value: Value) -> bool:
        return self.must_enter(value) is not None

    def _is_steady(self, atom: Atom) -> bool:
        form = Linear(0, {atom: 1})
        return all(map(self.is_known, symbols(form))) and not divides_by_variable(form)

    def _interval(self, form: Linear) -> Interval | None:
        naturals: list[Linear] = []
        negated, high = (self._greatest(expanded(form * sign), naturals) for sign in (-1, 1))
        return None if negated is None or high is None else Interval(negated * -1, high, naturals)

    def _greatest(self, form: Linear, naturals: list[Linear]) -> Linear | None:
        """Puts a bound in place of each index, innermost first."""
        for _ in range(_MOST_SUBSTITUTIONS):
            moving = [x for atom in form.terms for x in factors(atom) if not self._is_steady(x)]
            if not moving:
                return form
            atom = max(moving, key=lambda x: max((v.depth for v in Linear(0, {x: 1}).variables()), default=0))
            slope = slope_of(form, atom)
            if not all(self._is_steady(x) for term in slope.terms for x in factors(term)):
                return None
            # A slope that is known only at run time is taken to have the sign of its first term.
            rises = next(iter(slope.terms.values()), slope.constant) > 0
            naturals.append(slope if rises else slope * -1)
            if (bound := self._bound(atom, rises)) is None:
                return None
            form += times(slope, expanded(bound) - Linear(0, {atom: 1}))
        return None

    def _bound(self, atom: Atom, is_upper: bool) -> Linear | None:
        bounds: Sequence[Linear] = ()
        if isinstance(atom, Symbol) and atom.value in self._region.loop_of:
            bounds = atom.at_most if is_upper else atom.at_least
        elif isinstance(atom, Compound) and atom.kind == ("min" if is_upper else "max"):
            bounds = atom.operands
        number = atom.high if is_upper else atom.low
        steady = (bound for bound in bounds if all(map(self._is_steady, bound.terms)))
        return next(steady, bounds[0] if bounds else Linear(number) if abs(number) < 2**24 else None)


def slope_of(form: Linear, atom: Atom) -> Linear:
    """What the atom is multiplied by, in an expanded expression."""
    slope = Linear()
    for term, k in form.terms.items():
        if atom in (others := factors(term)):
            others.remove(atom)
            slope += monomial(others) * k
    return slope


def divides_by_variable(form: Linear) -> bool:
    divisions = (x for x in form.atoms() if isinstance(x, Compound) and x.kind not in ("min", "max", "mul"))
    return any((atom.operands[1].number or 0) <= 0 for atom in divisions)
