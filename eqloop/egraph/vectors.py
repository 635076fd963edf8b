"""Whether the iterations of a term's loop can be the lanes of vectors. Each obstacle is None if there is none."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.analysis.accumulators import Accumulator, Record
from eqloop.analysis.dependences import End
from eqloop.analysis.lanes import Lanes
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.egraph.leaves import computed_by, items_of, leaves_of
from eqloop.egraph.motion import Motion
from eqloop.egraph.terms import Binder, Let, Relay, label, walk
from eqloop.loops.model import BUFFERIZE_FIRST, Cell, Declare, Yield
from eqloop.mlir.types import LANE_TYPES, STORABLE


def lanes_of(analysis: RegionAnalysis, loop: Binder) -> Iterator[tuple[End, Lanes | None]]:
    """For each leaf in the loop, with None if an index there does not move by a constant from lane to lane."""
    motion = Motion.of(analysis, loop.var, loop.range.step if isinstance(loop.range.step, int) else None)
    return ((leaf.items, motion.along(leaf.path).lanes) for leaf in leaves_of(loop.body, analysis.region))


def vector_obstacle(analysis: RegionAnalysis, loop: Binder) -> str | None:
    if analysis.portable:
        return "the target is portable, so eqloop emits no vectors"
    if relay := next((part for part in walk(loop.body) if isinstance(part, Relay)), None):
        return f"the buffers that %{relay.var.loops[-1]} hands values on in have no room for lanes"
    for end, lanes in lanes_of(analysis, loop):
        if lanes is None and isinstance(loop.range.step, int):
            return f"an index in {label(loop)} does not move by a constant from one iteration to the next"
        if lanes is None or not all(analysis.extent(x).ordered and x.header.type in STORABLE for x in lanes.strides):
            return f"the step of {label(loop)} is not a constant, or its index is not a plain signed integer"
        for cell in (cell for item in items_of(end) if isinstance(item, Declare) for cell in item.cells):
            if cell.reducer is not None:
                return f"the parallel loop at line {analysis.region.line_of(cell.op)} has a reduction"
            if cell.type not in LANE_TYPES:
                return _uncarried(analysis, cell)
        for op in computed_by(end, analysis.region):
            if obstacle := lanes.obstacle(op):
                return f"'{op.name}' at line {analysis.region.line_of(op)} has no vector form: {obstacle}"
    sums = summed_along(analysis, loop)
    items = [x for leaf in leaves_of(loop.body, analysis.region) for x in items_of(leaf.items)]
    own = {cell for item in items if isinstance(item, Declare) for cell in item.cells}
    own |= {cell for one, _ in sums for cell in one.cells}
    if others := [cell for item in items if isinstance(item, Yield) for cell in item.cells if cell not in own]:
        return f"{others[0].name} is carried from one iteration of {label(loop)} to the next"
    return next(filter(None, (_summing_obstacle(analysis, loop, *x) for x in sums)), None)


def _uncarried(analysis: RegionAnalysis, cell: Cell) -> str:
    reason = f"the loop at line {analysis.region.line_of(cell.op)} carries a {cell.type}, which has no vector form"
    return f"{reason}; {BUFFERIZE_FIRST}" if cell.type.startswith("tensor") else reason


def summed_along(analysis: RegionAnalysis, loop: Binder) -> list[tuple[Accumulator, Lanes]]:
    """The accumulators to which several lanes contribute."""
    leaves = list(lanes_of(analysis, loop)) if analysis.accumulators else []
    declared = {x for end, _ in leaves for item in items_of(end) if isinstance(item, Declare) for x in item.cells}
    found = {}
    for one in analysis.accumulators:
        for end, lanes in leaves:
            if lanes is not None and end.holds(one):
                moving = analysis.variation.of_address(one.accesses[0]) if one.accesses else frozenset()
                if one.cells[0] not in declared and not moving.issuperset(
                    x for x in one.run.loop.path if lanes.strides.get(x)
                ):
                    found[one] = lanes
    return list(found.items())


def _summing_obstacle(analysis: RegionAnalysis, loop: Binder, one: Accumulator, lanes: Lanes) -> str | None:
    region = analysis.region
    if cell := next((cell for cell in one.cells if cell.type not in LANE_TYPES), None):
        return _uncarried(analysis, cell)
    leaves = leaves_of(loop.body, region)
    own = [leaf for leaf in leaves if leaf.items.holds(one)]
    is_direct = len(own) == 1 and all(isinstance(node, Let) for node in own[0].path)
    if isinstance(one, Record):
        is_in_order = is_direct and lanes.strides.get(one.run.loop, 0) > 0
        return None if is_in_order else f"the lanes of {label(loop)} would not reach {one.cells[0].name} in order"
    if one.cells[0].reducer is not None and not is_direct:
        return f"the reduction of {label(loop)} goes on through the loops inside it"
    if not one.accesses:
        return None
    # The element is updated once, after all the lanes. So it has to stay put, and nothing else may look at it.
    store, runs = one.accesses[1], {leaf.items.run for leaf in leaves}
    where = f"the sum that line {region.line_of(store.op)} stores"
    rebound = {region.loops[name] for node in (loop, *own[0].path) for name in node.var.loops}
    needed = [store.memref, *(value for form in store.subscripts or () for value in symbols(form))]
    if not is_direct or not rebound.isdisjoint(analysis.variation.of_address(store)):
        return f"{where} moves inside {label(loop)}"
    if any(region.definitions.get(value, (None,))[0] in runs or value in region.cell_of for value in needed):
        return f"the address of {where} is computed inside {label(loop)}"
    dependences, inner = analysis.dependences, one.run.loop
    # Copies of a loop further out do not advance together if this range depends on it.
    carriers = [x for x in inner.path if x in rebound or x not in analysis.variation.of_range(inner)]
    found = [x for carrier in carriers for x in dependences.carried_by(carrier)]
    found += [x for run in runs for x in dependences.within_iteration(*sorted((run, one.run), key=lambda x: x.number))]
    for dependence in (x for x in found if {x.source.run, x.sink.run} <= runs):
        if len({access in one.accesses for access in dependence.accesses}) == 2:
            return f"another access in {label(loop)} may touch {where}"
    return None


def masking_obstacle(analysis: RegionAnalysis, loop: Binder) -> str | None:
    sums = [one for one, _ in summed_along(analysis, loop)]
    if any(one.cells[0].reducer is not None for one in sums):
        return f"{label(loop)} has a reduction"
    summed = {access.op for one in sums for access in one.accesses}
    for end, lanes in lanes_of(analysis, loop):
        if lanes is None:
            return f"{label(loop)} has no vector form"
        ops = (op for op in computed_by(end, analysis.region) if op not in summed)
        if obstacle := next(filter(None, map(lanes.masking_obstacle, ops)), None):
            return obstacle
    return None


def widest_bits(analysis: RegionAnalysis, loop: Binder) -> int:
    """The widest element that differs between the loop's iterations."""
    found = [(end, lanes) for end, lanes in lanes_of(analysis, loop) if lanes is not None]
    widths = [bits for end, lanes in found for op in computed_by(end, analysis.region) for bits in lanes.data_bits(op)]
    return max(widths, default=64)
