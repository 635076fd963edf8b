"""Which variables move when a loop's does, and how fast, once the bindings below that loop are composed.

Under `Let j = 2 * i + 1`, for example, j moves by 2 for each 1 of i.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from eqloop.analysis.lanes import Lanes
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.terms import Binder, Expr, Int, Let, Range, Var, has_kind
from eqloop.loops.model import Loop


@dataclass(frozen=True)
class Motion:
    analysis: RegionAnalysis
    rates: Mapping[Var, int | None]  # None for one that moves, but not steadily

    @staticmethod
    def of(analysis: RegionAnalysis, var: Var, rate: int | None = 1) -> Motion:
        return Motion(analysis, dict(_with_parts(var, rate)))

    def inside(self, node: Binder | Let) -> Motion:
        rebound = dict(_with_parts(node.var, None))
        rates = {var: rate for var, rate in self.rates.items() if var not in rebound}
        if isinstance(node, Let) and self._moved_by(node.value):
            rates |= _with_parts(node.var, self._rate(node.value))
        return Motion(self.analysis, rates)

    def along(self, path: Iterable[Binder | Let]) -> Motion:
        return reduce(Motion.inside, path, self)

    @property
    def loops(self) -> dict[Loop, int | None]:
        loops = self.analysis.region.loops
        return {loops[var.loops[0]]: rate for var, rate in self.rates.items() if var.kind == "Index"}

    @property
    def lanes(self) -> Lanes | None:
        """If each unit of the motion is a lane. None where an index does not move steadily."""
        steady = {loop: rate for loop, rate in self.loops.items() if rate is not None}
        return Lanes(self.analysis, steady) if len(steady) == len(self.loops) else None

    def mover_of_range(self, node: Binder) -> str | None:
        """The name of a moving loop that the node's range depends on."""
        region, variation = self.analysis.region, self.analysis.variation
        # The emitter starts from the source's bounds, even where the term has constants for them.
        is_own = node.var.counts or has_kind(node.range.trips, "At")
        sources = [] if is_own else [region.loops[name] for name in node.var.loops]
        found = [loop.name for source in sources for loop in self.loops if loop in variation.of_range(source)]
        found += [name for range_ in _ranges(node.var, node.range) for part in range_ for name in self._moved_by(part)]
        return next(iter(found), None)

    def _moved_by(self, expression: Expr | Var | str) -> list[str]:
        match expression:
            case Int("At", (Var() as var, value, inner)):
                others = Motion(self.analysis, {x: rate for x, rate in self.rates.items() if x != var})
                return self._moved_by(value) + others._moved_by(inner)
            case Int(_, (Var() as var,)):
                return [*var.loops[-1:]] if var in self.rates else []
            case Int(_, (str(name),)):
                followed = self.analysis.variation.of_range(self.analysis.region.loops[name])
                return [loop.name for loop in self.loops if loop in followed]
            case Int(_, operands):
                return [name for operand in operands for name in self._moved_by(operand)]
        return []

    def _rate(self, expression: Expr | Var | str) -> int | None:
        if isinstance(expression, Var):
            return self.rates.get(expression, 0)
        if isinstance(expression, str):
            return None
        if isinstance(expression, int) or not self._moved_by(expression):
            return 0
        kind, operands = expression
        rates = [rate for rate in map(self._rate, operands) if rate is not None]
        factors = [operand for operand in operands if isinstance(operand, int)]
        if len(rates) < len(operands) or kind == "At":
            return None
        if kind == "Mul" and factors:
            return factors[0] * sum(rates)
        return {"Val": rates[0], "Add": sum(rates), "Sub": rates[0] - rates[-1]}.get(kind)


def _with_parts(var: Var, rate: int | None) -> Iterator[tuple[Var, int | None]]:
    yield var, rate
    if var.kind == "Flat":
        # The emitter lays the rows end to end, and gives the column the whole index.
        yield from _with_parts(var.parts[0], 0)
        yield from _with_parts(var.parts[1], rate)
    elif var.kind == "Coalesced":
        yield from (pair for part in var.parts for pair in _with_parts(part, None))


def _ranges(var: Var, *own: Range) -> list[Range]:
    return [*own, *var.ranges, *(range_ for part in var.parts for range_ in _ranges(part))]
