"""A variant as hardware: each copy of an op is a unit of its own, and the iterations of a loop follow each other."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, partial

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.cycles import Cost
from eqloop.cost.datapath import Around, Copies, datapath
from eqloop.cost.model import Bill, Hole
from eqloop.cost.rough.trips import Trips
from eqloop.cost.sizes import Sizes
from eqloop.cost.target import Target
from eqloop.egraph.terms import Binder, Choice, For, Let, Seq, Statements, Term, Unrolled, Var, Vector, children

_CONTROL_CYCLES = 1  # of each iteration


@dataclass
class Tally:
    """Of a term, short of the choices in it."""

    static: Counter[str] = field(default_factory=Counter)
    dynamic: dict[str, float] = field(default_factory=dict)
    cycles: float = 0
    holes: list[Hole] = field(default_factory=list)


class Circuit:
    outermost = Around()

    def __init__(self, analysis: RegionAnalysis, sizes: Sizes, target: Target) -> None:
        self._analysis, self._target, self._trips = analysis, target, Trips(analysis.region, sizes)
        self._datapath = cache(partial(datapath, analysis, target))

    def tally(self, term: Term, around: Around = outermost) -> Tally:
        tally = Tally()
        self._walk(term, around, 1.0, 1, tally)
        return tally

    def bill(self, term: Term, context: Around, with_margins: bool = False) -> Bill:
        tally = self.tally(term, context)
        return Bill(with_margins, list(Cost(latency=tally.cycles)), tally.static.total(), tally.holes)

    def cost(self, variant: Term) -> Cost:
        return Cost(latency=self.tally(variant).cycles)

    def total(self, billed: float, variant: Term | None = None) -> float:
        return billed

    def _walk(self, term: Term, around: Around, times: float, copies: int, tally: Tally) -> None:
        if isinstance(term, Statements):
            path = self._datapath(term, around)
            tally.cycles += times * path.cycles
            for name, count in path.ops.items():
                tally.static[name] += copies * count
                tally.dynamic[name] = tally.dynamic.get(name, 0) + times * count
        elif isinstance(term, Choice):
            tally.holes.append(Hole(term, around, times, copies))
        elif isinstance(term, Binder) and term.range.trips == 0 and not self._is_empty_as_written(term):
            return
        elif isinstance(term, For) and term.range.trips != 1:
            self._loop(term, around, times, copies, tally)
        elif isinstance(term, Binder) and not isinstance(term, For):
            count = term.range.trips if isinstance(term.range.trips, int) else getattr(term, "lanes", 1)
            new = Copies(term.var.loops[-1], count, not isinstance(term, Unrolled), isinstance(term, Vector))
            inside = Around((*around.copies, new), around.is_rebound or term.var.kind != "Index")
            self._walk(term.body, inside, times, copies, tally)
        else:
            # Unrolled copies of several parts overlap only if none waits for another.
            waiting = [x for x in around.copies if isinstance(term, Seq) and not x.in_step and self._carries(x.loop)]
            apart, inside = math.prod(x.number for x in waiting), around.without(waiting)
            inside = inside._replace(is_rebound=True) if isinstance(term, Let) else inside
            for child in children(term):
                self._walk(child, inside, times * apart, copies * apart, tally)

    def _loop(self, term: For, around: Around, times: float, copies: int, tally: Tally) -> None:
        unrolled = [x for x in around.copies if not x.in_step]
        apart = math.prod(x.number for x in unrolled)
        times *= apart * self._trips.mean(term.range.trips)
        tally.cycles += times * (_CONTROL_CYCLES + self._divisions(term.var) * self._target.divide_latency)
        # Jammed copies share the range that they all have, and each has a loop of its own for the rest.
        followed = {x.name for x in self._analysis.variation.of_range(self._analysis.region.loops[term.var.loops[-1]])}
        is_ragged = any(x.in_step and x.loop in followed for x in around.copies)
        self._walk(term.body, around.without(unrolled), times, copies * apart * (2 if is_ragged else 1), tally)

    def _divisions(self, var: Var) -> int:
        """That recover the indices of joined loops. One by a power of two is only wiring."""
        count = var.ranges[1].trips if var.kind == "Coalesced" else 1
        return sum(map(self._divisions, var.parts)) + (0 if isinstance(count, int) and count.bit_count() <= 1 else 1)

    def _is_empty_as_written(self, term: Binder) -> bool:
        """The emitter keeps such a loop, and drops an empty remainder."""
        return any(self._analysis.extent(self._analysis.region.loops[name]).count == 0 for name in term.var.loops)

    def _carries(self, loop: str) -> bool:
        return bool(self._analysis.dependences.carried_by(self._analysis.region.loops[loop]))
