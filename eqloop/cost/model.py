"""The cost of a term: estimated cycles, by named terms, for one run of the nest."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.cost.caches import Caches, Reach
from eqloop.cost.context import Context, Copies, Enclosing
from eqloop.cost.core import CoreCycles
from eqloop.cost.estimates import Estimates
from eqloop.cost.llvm import run_cycles
from eqloop.cost.target import Target
from eqloop.cost.workload import LLVM_UNROLLS, Workload
from eqloop.search.facts import source_range
from eqloop.search.terms import (
    Binder,
    By,
    Choice,
    For,
    Jammed,
    Seq,
    Statements,
    Step,
    Term,
    Var,
    Vector,
    children,
    steps_of,
)

_LOOP_SIZE = 3
_CYCLES_PER_OP_AND_CYCLE = 1e-4  # a longer body has to be that much faster to be worth its code
_CHANGE_SHARE, _CHANGE_CYCLES = 0.06, 30  # what a changed nest must gain, given the model's error and its guard
_STEP_SHARE = 0.008  # so that a step which gains nothing is not taken
# A loop of unknown length may well be short, and then getting into it is most of its time.
_UNKNOWN_ENTRY_WEIGHT = 8
_INDEX_RECOVERY_CYCLES = 3


class Cost(NamedTuple):
    compute: float
    latency: float
    memory: float
    spills: float
    remainders: float
    code_size: float

    @property
    def total(self) -> float:
        return math.fsum(self)


class Hole(NamedTuple):
    choice: Choice
    context: Context
    executions: float
    copies: int  # of its code


@dataclass(slots=True)
class Bill:
    """The cost of a term, short of the choices in it."""

    terms: list[float] = field(default_factory=lambda: [0.0] * len(Cost._fields))
    size: int = 0
    holes: list[Hole] = field(default_factory=list)


_COMPUTE, _LATENCY, _MEMORY, _SPILLS, _REMAINDERS, _CODE = range(len(Cost._fields))


class CostModel:
    def __init__(self, analysis: NestAnalysis, target: Target) -> None:
        self._analysis, self._target, self._loops = analysis, target, analysis.nest.loops
        self._estimates = Estimates(analysis)
        self._workloads = {run.number: Workload(analysis, run, target) for run in analysis.nest.root.runs}
        self._caches = Caches(self._workloads, target)
        self._run_cycles = cache(self._find_run_cycles)
        self._scaled = cache(self._scale)
        self._reaches: dict[Term, Reach] = {}
        self._ragged = {name: {x.name for x in analysis.variation.of_range(loop)} for name, loop in self._loops.items()}
        whole = tuple(
            (run.number, tuple(sorted((x.name, self.trips(x.name)) for x in run.loop.path)))
            for run in analysis.nest.root.runs
        )
        self.first_touch = self._caches.first_touch(whole)

    def trips(self, loop: str) -> float:
        return self._estimates.mean(source_range(self._analysis, self._loops[loop]).trips)

    def cost(self, variant: Term) -> Cost:
        terms = self.bill(variant, Context()).terms
        billed = math.fsum(terms)
        terms[_MEMORY] += self._with_first_touch(billed) - billed
        if any(map(_is_a_risk, steps_of(variant))):
            terms[_CODE] += self.changed(billed) - math.fsum(terms)
        return Cost(*terms)

    def changed(self, billed: float) -> float:
        """The total cost of a variant other than the original, from the sum of its bill."""
        return self._with_first_touch(billed) * (1 + _CHANGE_SHARE) + _CHANGE_CYCLES

    def _with_first_touch(self, billed: float) -> float:
        """The core works while its data arrives, so the shorter of the two is partly hidden."""
        both, overlap = billed + self.first_touch, min(self._target.memory_overlap, 1)
        return both - overlap * (both - math.hypot(billed, self.first_touch))

    def bill(self, term: Term, context: Context) -> Bill:
        bill = Bill()
        self._walk(term, context, 1.0, 1, False, bill)
        return bill

    def _find_run_cycles(self, run: int, context: Context) -> CoreCycles:
        return run_cycles(self._workloads[run], context, self._target)

    def _walk(self, term: Term, context: Context, times: float, copies: int, left_over: bool, bill: Bill) -> None:
        if isinstance(term, Statements):
            core = self._run_cycles(term.run, context)
            bill.size += core.size * copies
            code = (core.compute + core.latency) * min(core.size, 10_000) * _CYCLES_PER_OP_AND_CYCLE
            for slot, cycles in (
                (_COMPUTE, core.compute),
                (_LATENCY, core.latency),
                (_SPILLS, core.spills),
                (_CODE, code),
            ):
                bill.terms[_REMAINDERS if left_over else slot] += times * cycles
        elif isinstance(term, Choice):
            bill.holes.append(Hole(term, context, times, copies))
        elif isinstance(term, Seq):
            self._sequence(term, context, times, copies, left_over, bill)
        elif not isinstance(term, Binder):
            is_charged = isinstance(term, By) and _is_a_risk(term.step)
            self._walk(term.body, context, times * (1 + _STEP_SHARE * is_charged), copies, left_over, bill)
        elif _is_empty(term):
            return
        elif isinstance(term, For):
            self._loop(term, context, times, copies, left_over, bill)
        else:
            self._copies(term, context, times, copies, left_over, bill)

    def _sequence(self, term: Seq, context: Context, times: float, copies: int, left_over: bool, bill: Bill) -> None:
        parts = [part for part in term.parts if not _is_empty(part)]
        reaches = [self._reach(part) for part in parts]
        # A part that does the same statements as the one before it is its remainder.
        if len(parts) == 2 and all(reaches) and reaches[0][0][0] == reaches[1][0][0]:
            main, rest = (math.prod(extent for _, extent in reach[0][1]) for reach in reaches)
            # With no loop of their own, the two share the registers of the loop around them.
            if context.loops and isinstance(parts[0], For) and parts[0].range.trips == 1:
                context = context._replace(crowding=context.crowding * (1 + max(rest / main, 0.5)))
            self._walk(parts[0], context, times, copies, left_over, bill)
            self._walk(parts[1], context, times, copies, True, bill)
            return
        for part in parts:
            self._walk(part, context, times, copies, left_over, bill)
        if len(parts) > 1:
            sweeps = tuple(self._scaled(reach, _lanes(context)) for reach in reaches)
            bill.terms[_MEMORY] += times * _sequential(context) * self._caches.lost_between(sweeps)

    def _copies(self, term: Binder, context: Context, times: float, copies: int, left_over: bool, bill: Bill) -> None:
        count, name = term.range.trips, term.var.loops[-1]
        if isinstance(term, Vector):
            exact = isinstance(count, int)
            pieces = -(-count // term.lanes) if isinstance(count, int) else 1
            lanes = min(count, term.lanes) if isinstance(count, int) else term.lanes
            new = Copies(name, "vector", pieces, lanes, not exact or bool(lanes * pieces != count))
        else:
            kind = "jammed" if isinstance(term, Jammed) else "llvm" if isinstance(term, For) else "unrolled"
            new = Copies(name, kind, count if isinstance(count, int) else 1)
            if not new.in_step:
                bill.terms[_MEMORY] += times * _sequential(context) * self._lost_reuse(term, new.number, context)
        if term.var.kind == "Fused":
            times *= 1.5  # its copies have no constant distance to share anything over
        size = bill.size
        self._walk(term.body, context.with_copies(new), times, copies, left_over, bill)
        if isinstance(term, For):
            bill.size = size + (bill.size - size) // new.number + _LOOP_SIZE * copies

    def _loop(self, term: For, context: Context, times: float, copies: int, left_over: bool, bill: Bill) -> None:
        count, var = term.range.trips, term.var
        if count == 1:
            bill.size += _LOOP_SIZE * copies * (var.kind != "Blocks")
            self._walk(term.body, context, times, copies, left_over, bill)
            return
        together = math.prod(x.number for x in context.copies if x.in_step)
        if (
            isinstance(count, int)
            and var.kind == "Index"
            and count * together * self._unrolled_size(term.body) <= LLVM_UNROLLS
        ):
            self._copies(term, context, times, copies, left_over, bill)
            return
        ragged = tuple(x for x in context.copies if x.kind == "jammed" and x.loop in self._ragged[var.loops[-1]])
        # Blocks that start at different indices have nothing in common.
        splits = var.kind == "Pieces" or (var.kind != "Index" and not isinstance(term.range.first, int))
        kept = tuple(x for x in context.copies if x.in_step and not (x in ragged and splits))
        apart = math.prod(x.number for x in context.copies if x not in kept)
        trips, times = self._estimates.mean(count), times * apart
        copies *= math.prod(x.number for x in context.copies if x not in kept and x.kind != "llvm")
        is_joined = _is_fused(var)
        inside = context.inside(Enclosing(var.loops, trips, not is_joined and var.kind != "Blocks"), kept)
        entry = self._target.loop_entry_cycles * (_UNKNOWN_ENTRY_WEIGHT if self._may_be_short(term) else 1)
        entry += trips * _INDEX_RECOVERY_CYCLES * is_joined * (len(var.loops) - 1)
        bill.terms[_REMAINDERS if left_over else _COMPUTE] += times * entry
        bill.terms[_MEMORY] += times * self._lost_reuse(term, trips, inside)
        bill.size += (_LOOP_SIZE + 4 * is_joined + 4 * (not isinstance(count, int) and var.kind != "Index")) * copies
        self._walk(term.body, inside, times * trips, copies, left_over, bill)
        if ragged and not splits:
            lanes = math.prod(x.number for x in ragged)
            block = dict(self._reach(term.body)[0][1]).get(var.loops[-1], 1.0)
            fringe = Context(tuple(x for x in kept if x not in ragged), inside.loops)
            bill.terms[_REMAINDERS] += times * lanes * self._target.loop_entry_cycles
            self._walk(term.body, fringe, times * lanes * (lanes - 1) / 2 / block, copies * lanes, True, bill)

    def _may_be_short(self, term: For) -> bool:
        name = term.var.loops[-1]
        is_unknown = self._analysis.extent(self._loops[name]).count is None and not self._ragged[name]
        return is_unknown and len(term.var.loops) == 1

    def _unrolled_size(self, term: Term) -> float:
        reach = self._reach(term)
        sizes = [self._workloads[run].size * math.prod(extent for _, extent in extents) for run, extents in reach]
        return max(math.fsum(sizes), 1)

    def _lost_reuse(self, term: Binder, trips: float, context: Context) -> float:
        lanes = _lanes(context)
        iteration = self._scaled(self._reach(term.body), lanes)
        return self._caches.lost_reuse(trips, iteration, self._scaled(self._reach(term), lanes))

    def _reach(self, term: Term) -> Reach:
        if term not in self._reaches:
            if isinstance(term, Statements):
                reach: Reach = ((term.run, ()),)
            elif isinstance(term, By):
                reach = self._reach(term.before)
            elif isinstance(term, Binder):
                body = self._reach(term.body)
                reach = self._scaled(body, self._covers(term.var, self._estimates.mean(term.range.trips), body))
            else:
                reach = tuple(entry for child in children(term) for entry in self._reach(child))
            self._reaches[term] = reach
        return self._reaches[term]

    def _covers(self, var: Var, trips: float, body: Reach) -> tuple[tuple[str, float], ...]:
        """A joined loop runs through its innermost loop first."""
        factors = []
        for name in reversed(var.loops[1:]):
            covered = dict(body[0][1]).get(name, 1.0) if body else 1.0
            factors.append((name, max(1.0, min(trips, self.trips(name) / covered))))
            trips /= factors[-1][1]
        return (*factors, (var.loops[0], max(trips, 1.0)))

    @staticmethod
    def _scale(reach: Reach, factors: tuple[tuple[str, float], ...]) -> Reach:
        scaled = []
        for run, extents in reach:
            covered = dict(extents)
            for name, factor in factors:
                covered[name] = covered.get(name, 1.0) * factor
            scaled.append((run, tuple(sorted(covered.items()))))
        return tuple(scaled)


def _is_a_risk(step: Step) -> bool:
    """Flattening only ever removes work."""
    return step.rule != "flatten"


def _is_empty(term: Term) -> bool:
    return isinstance(term, Binder) and term.range.trips == 0


def _is_fused(var: Var) -> bool:
    return var.kind == "Fused" or any(map(_is_fused, var.parts))


def _lanes(context: Context) -> tuple[tuple[str, float], ...]:
    return tuple((x.loop, float(x.number * x.lanes)) for x in context.copies if x.in_step)


def _sequential(context: Context) -> int:
    return math.prod(copies.number for copies in context.copies if not copies.in_step)
