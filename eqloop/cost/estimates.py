"""Typical trip counts. A count that is not constant is averaged over a fixed spread of sizes and positions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

from eqloop.analysis.linear import Atom, Linear, Variable
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import Symbol
from eqloop.egraph.terms import Expr, Int, Var
from eqloop.loops.model import Loop
from eqloop.mlir.types import shaped

_POINTS = range(24)
# A dimension of unknown size, by how many such the array has. Odd, so that rows are not taken to be aligned.
_TYPICAL_SIZES = (1499, 599, 131, 47)
TYPICAL_SIZE = _TYPICAL_SIZES[1]
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Min": min,
    "Max": max,
    "Div": lambda a, b: a // max(b, 1),
    "Mod": lambda a, b: a % max(b, 1),
}


def typical_size(shape: Sequence[int | None]) -> int:
    return _TYPICAL_SIZES[min(list(shape).count(None), len(_TYPICAL_SIZES)) - 1]


def _spread(largest: int) -> list[int]:
    """Sizes down to about half. Steps that are coprime to the usual factors leave every remainder equally often."""
    step = max(prime for prime in (1, 5, 11, 23, 47) if prime == 1 or 2 * prime * len(_POINTS) <= largest)
    return [largest - step * point % (largest // 2 + 1) for point in _POINTS]


def _position(point: int, depth: int) -> float:
    """How far through its range a loop is. Loops at different depths go through the points in different orders."""
    return ((point * (5, 7, 13, 17, 19)[depth % 5] + depth) % len(_POINTS) + 0.5) / len(_POINTS)


class Estimates:
    def __init__(self, analysis: RegionAnalysis) -> None:
        self._analysis = analysis
        self._trips: dict[str, list[int]] = {}
        self._indices: dict[Variable, list[int]] = {}
        self._samples = cache(self._sample)
        self.mean = cache(self._mean)
        for loop in analysis.region.loops.values():
            self._enter(loop)

    def _enter(self, loop: Loop) -> None:
        extent, step = self._analysis.extent(loop), max(1, self._analysis.extent(loop).step.number or 1)
        sizes, trips, indices = _spread(self._room(loop)), [], []
        for point in _POINTS:
            first = max(self._value(bound, point, 0) for bound in extent.lower)
            end = min(self._value(bound, point, sizes[point]) for bound in extent.upper)
            trips.append(min(max(-((first - end) // step), extent.fewest), extent.most))
            indices.append(first + step * int(trips[-1] * _position(point, len(loop.path))))
        if not any(trips):
            trips = [min(size, extent.most) for size in sizes]
        self._trips[loop.name] = [count - count % max(extent.divisor, 1) or count for count in trips]
        self._indices[self._analysis.bounds.exact(loop.header.index).variables()[0]] = indices

    def _room(self, loop: Loop) -> int:
        """How far an index of unknown range is likely to go: as far as the dimensions that it subscripts."""
        index = self._analysis.bounds.exact(loop.header.index).variables()[0]
        rooms = [
            (size or typical_size(type_.shape) * 4 // 3) // abs(subscript.terms[index])
            for access in self._analysis.effects.all()
            if (type_ := shaped(access.memref.type))
            for size, subscript in zip(type_.shape, access.subscripts or (), strict=False)
            if index in subscript.terms
        ]
        return max(min(rooms, default=TYPICAL_SIZE), 1)

    def _value(self, expression: Linear, point: int, unknown: int) -> int:
        def sampled(atom: Atom) -> Linear | None:
            if not isinstance(atom, Symbol):
                return None
            if atom in self._indices:
                return Linear(self._indices[atom][point])
            return Linear(min(max(unknown, atom.low), atom.high))

        return expression.substitute(sampled).constant

    def offset(self, expression: Expr) -> int:
        """Its value where every variable and every unknown first index is 0."""
        return self._samples(expression)[0]

    def _mean(self, expression: Expr) -> float:
        return float(expression) if isinstance(expression, int) else max(0.0, fmean(self._samples(expression)))

    def _sample(self, expression: Expr | Var | str) -> list[int]:
        if not isinstance(expression, Int):
            return [expression if isinstance(expression, int) else 0] * len(_POINTS)
        match expression:
            case Int("Trips", (str(name),)):
                return self._trips.get(name) or _spread(TYPICAL_SIZE)
            case Int(kind, (_,)):
                return [int(kind == "Stride")] * len(_POINTS)
            case Int("Sub", (total, Int("Mul", (Int("Val", _), int(size))))) if size > 0:
                # What is left of the total at some tile.
                totals = zip(_POINTS, self._samples(total), strict=True)
                return [n - size * int(math.ceil(n / size) * _position(point, 0)) for point, n in totals]
        return list(map(_OPERATORS[expression.kind], *map(self._samples, expression.operands)))
