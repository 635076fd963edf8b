"""The likely values of a term's integer expressions."""

from __future__ import annotations

import math
from functools import cache
from statistics import fmean

from eqloop.cost.sizes import OPERATORS, POINTS, Indices, Samples, Sizes, positions
from eqloop.egraph.terms import Expr, Int, Var
from eqloop.loops.model import Loop, Region


class Trips:
    def __init__(self, region: Region, sizes: Sizes) -> None:
        self._loops, self._sizes = region.loops, sizes
        self._samples = cache(self._sample)
        self.mean = cache(self._mean)

    def offset(self, expression: Expr | Var | str) -> int:
        """Its value where every variable and every unknown first index is 0."""
        match expression:
            case Int("Trips", _):
                return self._samples(expression, ())[0]
            case Int(kind, (left, right)):
                return OPERATORS[kind.lower()](self.offset(left), self.offset(right))
        return expression if isinstance(expression, int) else 0

    def _mean(self, expression: Expr) -> float:
        mean = expression if isinstance(expression, int) else max(0.0, fmean(self._samples(expression, ())))
        return float(min(mean, self._sizes.most_trips))

    def _sample(self, expression: Expr | Var | str, indices: Indices) -> Samples:
        """Each sample is one iteration of the source, but for the indices that are given."""
        if not isinstance(expression, Int):
            return [expression if isinstance(expression, int) else 0] * len(POINTS)
        match expression:
            case Int("First" | "Trips" as kind, (str(name),)):
                return self._sizes.range_at(self._loops[name], indices)[kind == "Trips"]
            case Int("Val", (Var("Index", (name,)),)):
                return list(dict(indices).get(self._loops[name]) or self._sizes.of(self._loops[name].header.index))
            case Int("Val", (Var("Fronts", _, _, (fronts,)),)):
                return positions(self._samples(fronts.trips, indices), 0)
            case Int(kind, (_,)):
                return [int(kind == "Stride")] * len(POINTS)
            case Int("At", (Var(_, names), value, inner)):
                return self._samples(inner, (*indices, (self._loops[names[-1]], tuple(self._samples(value, indices)))))
            case Int("Sub", (total, Int("Mul", (Int("Val", (Var("Tiles" | "Pieces"),)), int(size))))) if size > 0:
                # What is left of the total at some tile.
                totals = self._samples(total, indices)
                tiles = positions([math.ceil(n / size) for n in totals], 0)
                return [n - size * tile for n, tile in zip(totals, tiles, strict=True)]
            case Int("Mul", (Int("Val", (Var("Strips" | "Slants" as kind, (name,)),)), int(size))) if size > 0:
                loop = self._loops[name]
                swept = loop if kind == "Strips" else max(loop.inner, key=lambda x: len(x.inner), default=loop)
                return [number // size * size for number in self._numbers(swept)]
        operands = (self._samples(operand, indices) for operand in expression.operands)
        return list(map(OPERATORS[expression.kind.lower()], *operands))

    def _numbers(self, loop: Loop) -> Samples:
        """Of the sampled iterations."""
        return positions(self._sizes.trips[loop.name], len(loop.path))


def fixed_in(count: Expr | Var | str) -> set[str]:
    """The loops for one iteration of which the count is taken, so that it is the same in all the others."""
    match count:
        case Int("At", (Var(_, names), _, _)):
            return set(names)
        case Int("Div" | "Mul", (inner, int())) | Int("Min", (int(), inner)) | Int("Sub", (inner, _)):
            return fixed_in(inner)
    return set()
