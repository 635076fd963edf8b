"""The likely values of a term's integer expressions."""

from __future__ import annotations

import math
from functools import cache
from statistics import fmean

from eqloop.cost.sizes import OPERATORS, POINTS, TYPICAL_SIZE, Samples, Sizes, positions, spread
from eqloop.egraph.terms import Expr, Int, Var


class Trips:
    def __init__(self, sizes: Sizes) -> None:
        self._sizes = sizes
        self._samples = cache(self._sample)
        self.mean = cache(self._mean)

    def offset(self, expression: Expr) -> int:
        """Its value where every variable and every unknown first index is 0."""
        return self._samples(expression)[0]

    def _mean(self, expression: Expr) -> float:
        mean = expression if isinstance(expression, int) else max(0.0, fmean(self._samples(expression)))
        return float(min(mean, self._sizes.most_trips))

    def _sample(self, expression: Expr | Var | str) -> Samples:
        if not isinstance(expression, Int):
            return [expression if isinstance(expression, int) else 0] * len(POINTS)
        match expression:
            case Int("Trips", (str(name),)):
                return self._sizes.trips.get(name) or spread(TYPICAL_SIZE)
            case Int(kind, (_,)):
                return [int(kind == "Stride")] * len(POINTS)
            case Int("Sub", (total, Int("Mul", (Int("Val", _), int(size))))) if size > 0:
                # What is left of the total at some tile.
                totals = self._samples(total)
                tiles = positions([math.ceil(n / size) for n in totals], 0)
                return [n - size * tile for n, tile in zip(totals, tiles, strict=True)]
        return list(map(OPERATORS[expression.kind.lower()], *map(self._samples, expression.operands)))
