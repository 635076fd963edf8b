"""How evenly a forked loop's work falls on its threads, each of which takes one stretch of the iterations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from statistics import fmean

from eqloop.cost.sizes import OPERATORS, POINTS, Sizes
from eqloop.egraph.leaves import end_of
from eqloop.egraph.terms import Binder, Expr, For, Int, Let, Statements, Term, Var, Vector, children, mentions
from eqloop.loops.model import Region

_SAMPLED = 16  # iterations


def _spread(trips: int) -> list[int]:
    count = min(trips, _SAMPLED)
    return [(2 * at + 1) * trips // (2 * count) for at in range(count)]


class Balance:
    def __init__(self, region: Region, sizes: Sizes, threads: int) -> None:
        self._region, self._sizes, self.threads = region, sizes, threads
        self.longest_share = cache(self._longest_share)

    def _longest_share(self, loop: For) -> float:
        """Of the work, for the thread that has most."""
        free = (leaf.operands[0] for leaf in mentions(loop.range.trips))
        front = next((var for var in free if isinstance(var, Var) and var.kind == "Fronts"), None)
        runs = [{front: x} for x in _spread(self._value(front.ranges[0].trips, {}))] if front else [{}]
        works = [self._by_thread(loop, values) for values in runs]
        total = math.fsum(map(math.fsum, works))
        return math.fsum(max(own, default=0) for own in works) / total if total else 1.0

    def _by_thread(self, loop: For, values: Mapping[Var, int]) -> list[float]:
        first, trips, step = (self._value(part, values) for part in loop.range)
        if trips <= 0:
            return []
        works = [self._work(loop.body, {**values, loop.var: first + number * step}) for number in _spread(trips)]
        count, threads = len(works), min(self.threads, trips)

        def work_before(number: int) -> float:
            whole, part = divmod(number * count, trips)
            return (math.fsum(works[:whole]) * trips + math.fsum(works[whole : whole + 1]) * part) / count

        each, extra = divmod(trips, threads)
        ends = [work_before(thread * each + min(thread, extra)) for thread in range(threads + 1)]
        return [end - start for start, end in pairwise(ends)]

    def _work(self, term: Term, values: Mapping[Var, int]) -> float:
        """Each loop inside is taken at its middle iteration."""
        if isinstance(term, Statements):
            return len(end_of(term, self._region).positions)
        times = 1.0
        if isinstance(term, Let):
            values = {**values, term.var: self._value(term.value, values)}
        elif isinstance(term, Binder):
            first, trips, step = (self._value(part, values) for part in term.range)
            values = {**values, term.var: first + trips // 2 * step}
            times = min(max(trips, 0), self._sizes.most_trips) / (term.lanes if isinstance(term, Vector) else 1)
        return times * math.fsum(self._work(child, values) for child in children(term)) if times else 0.0

    def _value(self, expression: Expr | Var | str, values: Mapping[Var, int]) -> int:
        loops = self._region.loops
        match expression:
            case Int("First" | "Trips" as kind, (str(name),)):
                indices = [(loops[x.loops[0]], (n,) * len(POINTS)) for x, n in values.items() if x.kind == "Index"]
                return round(fmean(self._sizes.range_at(loops[name], tuple(indices))[kind == "Trips"]))
            case Int("Val", (Var() as var,)):
                return values[var] if var in values else self._typical(var)
            case Int("At", (Var() as var, value, inner)):
                return self._value(inner, {**values, var: self._value(value, values)})
            case Int(kind, (left, right)):
                return OPERATORS[kind.lower()](self._value(left, values), self._value(right, values))
        return expression if isinstance(expression, int) else 1

    def _typical(self, var: Var) -> int:
        """Of a variable from further out."""
        return 0 if var.counts else round(fmean(self._sizes.of(self._region.loops[var.loops[-1]].header.index)))
