"""Which loads inside a branch may also run where the branch is not taken, since they stay inside their arrays."""

from __future__ import annotations

from typing import NamedTuple

from eqloop.analysis.aliasing import Apart
from eqloop.analysis.effects import Access
from eqloop.analysis.extremes import Requirement, requirement
from eqloop.analysis.linear import Linear, never_exceeds
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.loops.branches import branches_around, with_arms
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import shaped


class Safety(NamedTuple):
    """What a check ahead of the region has to find."""

    needed: Requirement
    highest: dict[int, Linear]  # by axis: subscripts that must be below sizes which are known only at run time


def safety_of(analysis: RegionAnalysis, load: Access) -> Safety | None:
    region, type_, tests = analysis.region, shaped(load.memref.type), [x.operands[0] for x in branches_around(load.op)]
    if (
        type_ is None
        or load.subscripts is None
        or region.ops.defines(load.memref)
        or not analysis.aliasing.is_measurable(load.memref)
    ):
        return None
    # A flag may stand for an array that is not there.
    if not all(map(analysis.variation.of, tests)):
        return None
    is_written = any(x.writes and not analysis.are_apart(x.base, load.base) for x in analysis.effects.all())
    if (
        is_written
        and any(op.name.endswith(("parallel", "forall")) for op in load.op.ancestors())
        and not _is_owned(analysis, load)
    ):
        return None
    naturals, highest = list[Linear](), dict[int, Linear]()
    for axis, (subscript, size) in enumerate(zip(load.subscripts, type_.shape, strict=True)):
        is_steady = all(x in region.loop_of or analysis.extremes.is_known(x) for x in symbols(subscript))
        if not is_steady or (interval := analysis.extremes.of(subscript)) is None:
            return None
        naturals += [*interval.naturals, interval.low, *([] if size is None else [interval.high * -1 + (size - 1)])]
        highest |= {axis: interval.high} if size is None else {}
    # With these, the limit keeps the highest subscripts exact too.
    needed = requirement([*naturals, *(x * -1 + 2**61 for x in highest.values())])
    is_proven = not highest and all(never_exceeds(Linear(), x) for x in naturals)
    # A test of the indices is likely there because the load would leave the array, and then the check would fail.
    is_doubtful = any(map(analysis.conditions.formula, tests)) and not _is_accumulated(analysis, load)
    return None if needed is None or (is_doubtful and not is_proven) else Safety(needed, highest)


def accumulates(analysis: RegionAnalysis, branch: Operation) -> bool:
    """Whether the branch updates an element that could stay in a register, were it not for the branch."""
    return any(_is_accumulated(analysis, x) for x in map(analysis.effects.plain, with_arms(branch)) if x)


def _is_accumulated(analysis: RegionAnalysis, access: Access) -> bool:
    """Whether its run both loads and stores that element, and some loop comes back to it."""
    same = [
        x
        for x in analysis.effects.by_run[access.run]
        if x.memref is access.memref and x.subscripts == access.subscripts
    ]
    moving = analysis.variation.of_address(access)
    return len({x.writes for x in same}) == 2 and not moving.issuperset(access.run.loop.path)


def _is_owned(analysis: RegionAnalysis, load: Access) -> bool:
    """Whether no other iteration of a parallel loop can write the element."""
    loops = [loop for loop in load.run.loop.path if loop.parallel]
    if analysis.region.is_in_parallel:
        return False
    indices = {analysis.bounds.exact(loop.header.index) for loop in loops}
    rivals = [x for x in analysis.effects.all() if x.writes and not analysis.are_apart(x.base, load.base)]
    is_alike = all(x.memref is load.memref and x.subscripts == load.subscripts for x in rivals)
    return (
        is_alike
        and indices.issubset(load.subscripts or ())
        and analysis.aliasing.injective(load.memref) is Apart.PROVEN
    )
