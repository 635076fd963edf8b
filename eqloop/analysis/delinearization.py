"""Reads `A[i * n + j]` as a row and a column. That is right behind a check that the rows do not overlap."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.analysis.effects import Access, Effects
from eqloop.analysis.extremes import Extremes, Requirement, requirement, slope_of
from eqloop.analysis.linear import INDEX_MAX, Linear, maximum, minimum
from eqloop.analysis.polynomials import divided, expanded, factors, leading
from eqloop.analysis.values import Symbol, symbols
from eqloop.loops.model import Region
from eqloop.mlir.ir import Value


class Delinearization:
    """Only written memrefs are taken apart, since no other has dependences."""

    def __init__(self, region: Region, effects: Effects, extremes: Extremes) -> None:
        self._region, self._extremes = region, extremes
        self.requirements: list[Requirement] = []
        # Of an access's last subscript, outermost first. Two accesses meet only where all of these are equal.
        self.coordinates: dict[Access, tuple[Linear, ...]] = {}
        groups: dict[Value, list[Access]] = {}
        for access in (access for access in effects.all() if access.subscripts):
            groups.setdefault(access.memref, []).append(access)
        for accesses in groups.values():
            forms = [access.subscripts[-1] for access in accesses if access.subscripts]
            has_product = any(len(factors(atom)) > 1 for form in forms for atom in form.terms)
            if has_product and any(access.writes for access in accesses):
                self.coordinates |= zip(accesses, self._split(list(map(expanded, forms))), strict=False)

    def _strides(self, forms: Sequence[Linear]) -> list[Linear]:
        """What the indices are multiplied by: the simplest of each degree, longest first."""
        indices = [
            x for form in forms for x in form.variables() if isinstance(x, Symbol) and x.value in self._region.loop_of
        ]
        slopes = [slope for form in forms for index in dict.fromkeys(indices) if (slope := slope_of(form, index)).terms]
        chosen: dict[int, Linear] = {}
        for slope in sorted(slopes, key=lambda x: (abs(x.terms[leading(x)]), len(x.terms), abs(x.constant))):
            chosen.setdefault(len(factors(leading(slope))), slope if slope.terms[leading(slope)] > 0 else slope * -1)
        is_steady = all(self._extremes.is_known(value) for slope in slopes for value in symbols(slope))
        return [chosen[degree] for degree in sorted(chosen, reverse=True)] if is_steady else []

    def _split(self, forms: Sequence[Linear]) -> list[tuple[Linear, ...]]:
        strides, found = self._strides(forms), []
        for form in forms if strides else ():
            quotients = []
            for stride in strides:
                quotient, form = divided(form, stride)
                quotients.append(quotient)
            found.append((*quotients, form))
        naturals, reach = list[Linear](), Linear()
        for stride, along in reversed(list(zip([*strides, Linear(1)], zip(*found, strict=True), strict=False))):
            intervals = [interval for form in dict.fromkeys(along) if (interval := self._extremes.of(form))]
            # Such a part runs over many rows, so the check would always fail.
            spills = any(
                len(factors(x)) > 1 and not all(map(self._extremes.is_known, symbols(Linear(0, {x: 1}))))
                for form in along
                for x in form.terms
            )
            if spills or len(intervals) < len(set(along)):
                return []
            naturals += [stride - 1 - reach, *(x for interval in intervals for x in interval.naturals)]
            reach += stride * (maximum(*(x.high for x in intervals)) - minimum(*(x.low for x in intervals)))
        # The last makes sure that no two subscripts are equal only because they wrap.
        if not found or (needed := requirement([*naturals, reach * -1 + INDEX_MAX // 4])) is None:
            return []
        self.requirements.append(needed)
        return found
