"""Where cutting an innermost loop may let it become vectors. It only proposes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from eqloop.analysis.linear import Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.operations import Unit, unit_of
from eqloop.egraph.facts import Facts
from eqloop.loops.branches import is_transparent
from eqloop.loops.model import Loop
from eqloop.loops.purity import ARITHMETIC
from eqloop.mlir.ir import Operation

_WIDEST_EDGE = 8
_LEAST_WORK, _WORK_OF_A_DIVISION = 8, 8  # in ops, ahead of a cut that takes a store and a load


def _meeting_points(facts: Facts, loop: Loop) -> Iterator[Linear]:
    """The indices at which it stores what all its iterations read."""
    analysis = facts.analysis
    accesses = [x for run in loop.runs for x in analysis.effects.by_run.get(run, ()) if x.plain]
    index = analysis.bounds.exact(loop.header.index)
    for store, load in product(accesses, repeat=2) if facts.of_source("Lockstep", loop) else ():
        if store.writes and store.memref is load.memref and loop not in analysis.variation.of_address(load):
            pairs = zip(store.subscripts or (), load.subscripts or (), strict=True)
            yield from (
                read - (stored - index) for stored, read in pairs if stored.terms.get(index.variables()[0]) == 1
            )


def crossings(facts: Facts, outer: Loop, inner: Loop) -> Iterator[int]:
    """Those points, as offsets from the outer index."""
    if not inner.inner and outer not in facts.analysis.variation.of_range(inner):
        offsets = ((x - facts.analysis.bounds.exact(outer.header.index)).number for x in _meeting_points(facts, inner))
        yield from (offset for offset in offsets if offset is not None and offset >= 0)


def edges(facts: Facts, loop: Loop) -> Iterator[tuple[int, int]]:
    """How many iterations at either end differ from the others, by such a point or by a test of the index."""
    extent = facts.analysis.extent(loop)
    if loop.inner or extent.step.number != 1 or extent.most < 4 * _WIDEST_EDGE:
        return
    # Each is the first index above a change.
    limits = [x + step for x in _meeting_points(facts, loop) for step in (0, 1)] + list(_tested(facts.analysis, loop))
    distances = [(x - extent.lower[0]).number for x in limits], [(extent.upper[0] - x).number for x in limits]
    head, tail = (max((x for x in side if x is not None and 0 < x <= _WIDEST_EDGE), default=0) for side in distances)
    yield from [(head, tail)] if head or tail else []


def _tested(analysis: RegionAnalysis, loop: Loop) -> Iterator[Linear]:
    index = analysis.bounds.exact(loop.header.index)
    branches = (x for op in loop.runs[0].operations for x in op.walk() if x.regions and is_transparent(x))
    for formula in filter(None, (analysis.conditions.formula(op.operands[0]) for op in branches)):
        for margin in (comparison.margin for comparison in formula.comparisons()):
            if (k := margin.terms.get(index.variables()[0])) in (1, -1):
                yield index - margin if k == 1 else margin + index + 1


def buffered_cuts(facts: Facts, loop: Loop) -> Iterator[tuple[int, int]]:
    """Ahead of the first op that waits for an earlier iteration, if much work comes before that."""
    is_free = not loop.inner and (loop.parent is None or facts.of_source("Lockstep", loop.parent))
    if not is_free or not facts.of_source("Lockstep", loop):
        return
    (run,), carried = loop.runs, facts.analysis.dependences.carried_by(loop)
    first = min((end.positions.start for x in carried for end in (x.source, x.sink)), default=0)
    ops = [x for x in run.items[:first] if isinstance(x, Operation) and x.name in ARITHMETIC and x.operands]
    units = [unit_of(op.name, op.operands[0].type or "", True)[0] for op in ops if op.results[0].type != "index"]
    if sum(_WORK_OF_A_DIVISION if unit is Unit.DIVIDE else 1 for unit in units if unit is not Unit.CALL) >= _LEAST_WORK:
        yield run.number, first + 1
