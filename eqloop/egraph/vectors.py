"""Whether the iterations of a term's loop can be the lanes of vectors. Each obstacle is None if there is none."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.analysis.dependences import End
from eqloop.analysis.lanes import STORABLE, Lanes
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.leaves import computed_by, items_of, leaves_of
from eqloop.egraph.motion import Motion
from eqloop.egraph.terms import Binder, label
from eqloop.loops.model import Declare


def lanes_of(analysis: RegionAnalysis, loop: Binder) -> Iterator[tuple[End, Lanes | None]]:
    """For each leaf in the loop, with None if an index there does not move by a constant from lane to lane."""
    step = loop.range.step if isinstance(loop.range.step, int) else None
    for leaf in leaves_of(loop.body, analysis.region):
        motion = Motion.of(analysis, loop.var, step)
        for node in leaf.path:
            motion = motion.inside(node)
        yield leaf.items, motion.lanes


def vector_obstacle(analysis: RegionAnalysis, loop: Binder) -> str | None:
    if analysis.portable:
        return "the target is portable, so eqloop emits no vectors"
    for end, lanes in lanes_of(analysis, loop):
        if lanes is None and isinstance(loop.range.step, int):
            return f"an index in {label(loop)} does not move by a constant from one iteration to the next"
        if lanes is None or not all(analysis.extent(x).ordered and x.header.type in STORABLE for x in lanes.strides):
            return f"the step of {label(loop)} is not a constant, or its index is not a plain signed integer"
        for cell in (cell for item in items_of(end) if isinstance(item, Declare) for cell in item.cells):
            if cell.reducer is not None or cell.type not in (*STORABLE, "i1"):
                return f"the loop at line {analysis.region.line_of(cell.op)} carries a value that has no vector form"
        for op in computed_by(end, analysis.region):
            if not lanes.has_vector_form(op):
                return f"'{op.name}' at line {analysis.region.line_of(op)} has no vector form"
    return None


def masking_obstacle(analysis: RegionAnalysis, loop: Binder) -> str | None:
    for end, lanes in lanes_of(analysis, loop):
        if lanes is None:
            return f"{label(loop)} has no vector form"
        if obstacle := next(filter(None, map(lanes.masking_obstacle, computed_by(end, analysis.region))), None):
            return obstacle
    return None


def widest_bits(analysis: RegionAnalysis, loop: Binder) -> int:
    """The widest element that differs between the loop's iterations."""
    found = [(end, lanes) for end, lanes in lanes_of(analysis, loop) if lanes is not None]
    widths = [bits for end, lanes in found for op in computed_by(end, analysis.region) for bits in lanes.data_bits(op)]
    return max(widths, default=64)
