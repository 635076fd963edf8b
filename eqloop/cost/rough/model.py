"""The cost of a term: estimated cycles, by named terms, for one run of the nest."""

from __future__ import annotations

import math
from functools import cache

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.balance import Balance
from eqloop.cost.core import decode_cycles
from eqloop.cost.cycles import Cost, bound
from eqloop.cost.llvm import UNROLLED_INSTRUCTIONS
from eqloop.cost.margins import SHARE_FOR_AN_OP, STEP_SHARE, is_a_risk, scalar_doubt
from eqloop.cost.model import Bill, Hole
from eqloop.cost.rough.context import Binding, Body, Buffered, Context, Copies, Enclosing, leader
from eqloop.cost.rough.reuse import Reach, Reuse
from eqloop.cost.rough.tally import LeafCycles, leaf_cycles
from eqloop.cost.rough.trips import Trips, fixed_in
from eqloop.cost.rough.workload import Workload
from eqloop.cost.sizes import Sizes
from eqloop.cost.target import Target
from eqloop.egraph.forks import has_fork
from eqloop.egraph.motion import Motion
from eqloop.egraph.source import source_range
from eqloop.egraph.storage import Footprints
from eqloop.egraph.terms import (
    Binder,
    By,
    Choice,
    Expr,
    For,
    Jammed,
    Let,
    Local,
    Packed,
    Seq,
    Statements,
    Term,
    Var,
    Vector,
    children,
    chosen_bits,
    mentions,
    walk,
)

_LOOP_SIZE = 3
_INDEX_RECOVERY_CYCLES = 3


_COMPUTE, _LATENCY, _MEMORY, _SPILLS, _REMAINDERS, _CODE = range(len(Cost._fields))


class RoughModel:
    outermost = Context()

    def __init__(self, analysis: RegionAnalysis, sizes: Sizes, target: Target, threads: int = 1) -> None:
        self._analysis, self._target, self._loops = analysis, target, analysis.region.loops
        self._estimates = Trips(analysis.region, sizes)
        self._balance = Balance(analysis.region, sizes, threads)
        self.mean, self.longest_share = self._estimates.mean, self._balance.longest_share
        self._workload = cache(lambda body: Workload(analysis, body, sizes, target))
        runs = {run: Body(Statements(run.number)) for run in analysis.region.runs}
        self._reuse = Reuse(self._workload, runs.values(), target)
        self._bindings = cache(self._find_binding)
        self._rows = cache(self._find_rows)
        self._leaf_cycles = cache(self._find_leaf_cycles)
        self._body_size = cache(lambda body, trips: self._workload(body).unrolled_size(trips))
        self._scaled = cache(self._scale)
        self._reaches: dict[Term, Reach] = {}
        self._ragged = {name: {x.name for x in analysis.variation.of_range(loop)} for name, loop in self._loops.items()}
        self._whole = tuple(
            (body, tuple(sorted((x.name, self.trips(x.name)) for x in run.loop.path))) for run, body in runs.items()
        )
        self._at_first = cache(self._find_at_first)

    def _find_at_first(self, shrunk: Buffered) -> tuple[float, float]:
        """The cycles to fetch the data for the first time, and to map its pages."""
        whole = _bound(self._whole, (), shrunk)
        return self._reuse.first_touch(whole), self._reuse.page_cycles(whole, self._analysis.region)

    def trips(self, loop: str) -> float:
        return self._estimates.mean(source_range(self._analysis, self._loops[loop]).trips)

    def bytes_of(self, term: Term) -> float:
        """That one run of it touches."""
        return self._reuse.bytes_of(self._reach(term))

    def cycles_of(self, term: Term) -> float:
        """That the core needs for one run of it."""
        terms = self.bill(term, Context()).terms
        return math.fsum(terms) - terms[_MEMORY]

    def cost(self, variant: Term) -> Cost:
        terms = self.bill(variant, Context()).terms
        billed = math.fsum(terms)
        terms[_MEMORY] += self.total(billed, variant) - billed
        return Cost(*terms)

    def total(self, billed: float, variant: Term | None = None) -> float:
        """From the sum of a variant's bill, which leaves out what it takes to get at the data for the first time."""
        parts = walk(variant) if variant and self._analysis.temporaries else ()
        rows = (row for part in parts if isinstance(part, Local) for row in self._buffered(part).rows)
        fetching, mapping = self._at_first(Buffered(frozenset(rows)))
        if variant and self._balance.threads > 1 and has_fork(variant):
            fetching, mapping = (
                x / min(self._balance.threads, self._target.memory_threads) for x in (fetching, mapping)
            )
        return bound((billed, fetching), 1 - min(self._target.memory_overlap, 1)) + mapping

    def bill(self, term: Term, context: Context, with_margins: bool = False) -> Bill:
        bill = Bill(with_margins)
        self._walk(term, context, 1.0, 1, False, bill)
        return bill

    def _find_leaf_cycles(self, leaf: Statements, context: Context) -> LeafCycles:
        return leaf_cycles(self._workload(Body(leaf, context.bindings, context.buffered)), context, self._target)

    def _walk(self, term: Term, context: Context, times: float, copies: int, left_over: bool, bill: Bill) -> None:
        if isinstance(term, Statements):
            leaf = self._leaf_cycles(term, context)
            bill.size += leaf.size * copies
            kinds = {x.kind for x in context.copies} - {"llvm"}
            share = leaf.size * SHARE_FOR_AN_OP + (scalar_doubt(leaf.size) if kinds and "vector" not in kinds else 0)
            margin = (leaf.compute + leaf.latency) * share if bill.with_margins else 0
            causes = (_COMPUTE, leaf.compute), (_LATENCY, leaf.latency), (_SPILLS, leaf.spills)
            for slot, cycles in (*causes, (_CODE, decode_cycles(leaf.size) + margin)):
                bill.terms[_REMAINDERS if left_over else slot] += times * cycles
        elif isinstance(term, Choice):
            bill.holes.append(Hole(term, context, times, copies))
        elif isinstance(term, Seq):
            self._sequence(term, context, times, copies, left_over, bill)
        elif isinstance(term, Let):
            inside = context._replace(bindings=context.bindings + self._binding(term))
            self._walk(term.body, inside, times, copies, left_over, bill)
        elif isinstance(term, Local | Packed):
            inside = context._replace(buffered=context.buffered.plus(self._buffered(term)))
            self._walk(term.body, inside, times, copies, left_over, bill)
        elif not isinstance(term, Binder):
            pays = bill.with_margins and isinstance(term, By) and is_a_risk(term)
            self._walk(term.body, context, times * (1 + STEP_SHARE if pays else 1), copies, left_over, bill)
        elif _is_empty(term):
            return
        elif isinstance(term, For) and term.is_forked and not context.is_forked:
            bill.terms[_COMPUTE] += times * _sequential(context) * self._target.fork_cycles
            times *= self.longest_share(term)
            self._loop(term, context._replace(is_forked=True), times, copies, left_over, bill)
        elif isinstance(term, For):
            self._loop(term, context, times, copies, left_over, bill)
        else:
            self._copies(term, context, times, copies, left_over, bill)

    def _sequence(self, term: Seq, context: Context, times: float, copies: int, left_over: bool, bill: Bill) -> None:
        parts = [part for part in term.parts if not _is_empty(part)]
        reaches = [self._reach(part) for part in parts]
        # A part that does the same statements as the one before it is its remainder.
        if len(parts) == 2 and all(reaches) and {x for x, _ in reaches[0]} == {x for x, _ in reaches[1]}:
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
            sweeps = tuple(self._in_context(reach, context) for reach in reaches)
            bill.terms[_MEMORY] += times * _sequential(context) * self._reuse.lost_between(sweeps)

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
        if term.var.kind == "Coalesced":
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
            and count * together * self._unrolled_size(term.body, count) <= UNROLLED_INSTRUCTIONS
        ):
            self._copies(term, context, times, copies, left_over, bill)
            return
        followed = {leader(name, context.bindings) for name in self._ragged[var.loops[-1]]}
        followed -= fixed_in(term.range.trips)
        ragged = tuple(x for x in context.copies if x.kind == "jammed" and x.loop in followed)
        # Blocks that start at different indices have nothing in common.
        splits = var.kind == "Pieces" or (var.kind != "Index" and not isinstance(term.range.first, int))
        kept = tuple(x for x in context.copies if x.in_step and not (x in ragged and splits))
        apart = math.prod(x.number for x in context.copies if x not in kept)
        trips, times = self._estimates.mean(count), times * apart
        copies *= math.prod(x.number for x in context.copies if x not in kept and x.kind != "llvm")
        is_joined = var.holds("Coalesced")
        inside = context.inside(Enclosing(var.loops, trips, not is_joined and var.kind != "Blocks"), kept)
        inside = inside._replace(is_slanted=True) if var.kind == "Slants" else inside
        entry = self._target.loop_entry_cycles + trips * _INDEX_RECOVERY_CYCLES * is_joined * (len(var.loops) - 1)
        bill.terms[_REMAINDERS if left_over else _COMPUTE] += times * entry
        bill.terms[_MEMORY] += times * self._lost_reuse(term, trips, inside)
        bill.size += (_LOOP_SIZE + 4 * is_joined + 4 * (not isinstance(count, int) and var.kind != "Index")) * copies
        self._walk(term.body, inside, times * trips, copies, left_over, bill)
        if ragged and not splits:
            lanes = math.prod(x.number for x in ragged)
            block = dict(self._reach(term.body)[0][1]).get(var.loops[-1], 1.0)
            fringe = inside._replace(copies=tuple(x for x in kept if x not in ragged))
            bill.terms[_REMAINDERS] += times * lanes * self._target.loop_entry_cycles
            self._walk(term.body, fringe, times * lanes * (lanes - 1) / 2 / block, copies * lanes, True, bill)

    def _unrolled_size(self, term: Term, trips: int) -> float:
        reach = self._reach(term)
        sizes = [self._body_size(body, trips) * math.prod(n for _, n in extents) for body, extents in reach]
        return max(math.fsum(sizes), 1)

    def _lost_reuse(self, term: Binder, trips: float, context: Context) -> float:
        iteration, whole = (self._in_context(self._reach(part), context) for part in (term.body, term))
        return self._reuse.lost_reuse(trips, iteration, whole)

    def _in_context(self, reach: Reach, context: Context) -> Reach:
        return self._scaled(_bound(reach, context.bindings, context.buffered), _lanes(context))

    def _buffered(self, term: Local | Packed) -> Buffered:
        if isinstance(term, Packed):
            return Buffered(loads=frozenset(chosen_bits(term.mask, self._analysis.loads)))
        return self._rows(term.mask, term.written)

    def _find_rows(self, arrays: int, body: Term) -> Buffered:
        footprints, chosen = Footprints(self._analysis, body), chosen_bits(arrays, self._analysis.localizable)
        return Buffered(rows=frozenset((array, tuple(footprints.fixed_axes(array))) for array in chosen))

    def _binding(self, term: Let) -> tuple[Binding, ...]:
        return self._bindings(term.var, term.value)

    def _find_binding(self, bound: Var, value: Expr) -> tuple[Binding, ...]:
        """Nothing if the value is fixed, or is not a steady function of one variable."""
        term = Let(bound, value, Seq(()))
        followed = {leaf.operands[0] for leaf in mentions(term.value) if leaf.kind == "Val"}
        var = followed.pop() if len(followed) == 1 else None
        if not isinstance(var, Var) or term.var.kind != "Index":
            return ()
        rate = Motion.of(self._analysis, var).inside(term).rates.get(term.var)
        return (Binding(term.var.loops[0], var.loops[-1], rate, self._estimates.offset(term.value)),) if rate else ()

    def _reach(self, term: Term) -> Reach:
        if term not in self._reaches:
            if isinstance(term, Statements):
                reach: Reach = ((Body(term), ()),)
            elif isinstance(term, Let):
                reach = _bound(self._reach(term.body), self._binding(term), Buffered())
            elif isinstance(term, Local | Packed):
                reach = _bound(self._reach(term.body), (), self._buffered(term))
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
        for body, extents in reach:
            covered = dict(extents)
            for name, factor in factors:
                covered[name] = covered.get(name, 1.0) * factor
            scaled.append((body, tuple(sorted(covered.items()))))
        return tuple(scaled)


def _bound(reach: Reach, bindings: tuple[Binding, ...], buffered: Buffered) -> Reach:
    if not bindings and not any(buffered):
        return reach
    return tuple((Body(x.leaf, bindings + x.bindings, buffered.plus(x.buffered)), extents) for x, extents in reach)


def _is_empty(term: Term) -> bool:
    return isinstance(term, Binder) and term.range.trips == 0


def _lanes(context: Context) -> tuple[tuple[str, float], ...]:
    return tuple((x.loop, float(x.number * x.lanes)) for x in context.copies if x.in_step)


def _sequential(context: Context) -> int:
    return math.prod(copies.number for copies in context.copies if not copies.in_step)
