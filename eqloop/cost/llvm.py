"""The cycles of a run once LLVM has vectorized what it can."""

from __future__ import annotations

import math
from statistics import fmean

from eqloop.cost.context import Context, Copies
from eqloop.cost.core import CoreCycles, Tally
from eqloop.cost.target import Target
from eqloop.cost.workload import Workload

_VECTORIZED_ENTRY_CYCLES = 12  # LLVM's own overlap checks and choice of loop
_LLVM_INTERLEAVES = 8  # the longest stride, in elements, that it serves from whole vectors
_EPILOGUE_LANES = 4  # of the loop in which LLVM does most of what its main vector loop leaves over
_LEFT_TO_LLVM = 1.25  # vectors that LLVM makes of unrolled copies are slower than those made on purpose


def run_cycles(workload: Workload, context: Context, target: Target) -> CoreCycles:
    """Where the variant has no vectors, LLVM may pack the copies into some, or vectorize the loop around them."""
    as_written = Tally(workload, context, target).cycles()
    if not target.vector_bits or not workload.streams or workload.opaque:
        return as_written
    if any(copies.kind == "vector" for copies in context.copies):
        return as_written
    by_llvm = [_packed(workload, context, target), _loop_vectorized(workload, context, target, as_written)]
    return min([as_written, *filter(None, by_llvm)], key=lambda cycles: math.fsum(cycles[:3]))._replace(
        size=as_written.size
    )


def _is_dense(workload: Workload, loop: str, longest_stride: int = 1) -> bool:
    is_summed = any(loop in chain.along and chain.reassociates for chain in workload.recurrences)
    for stream, traffic in workload.streams.items():
        stride = abs(dict(stream.strides).get(loop, 0))
        if stride > longest_stride * stream.element_bytes or (traffic.stored and not stride and not is_summed):
            return False
    return True


def _lanes(workload: Workload, target: Target, most: float) -> int:
    bits = min(target.vector_bits, target.llvm_vector_bits)
    lanes = bits // (8 * max(stream.element_bytes for stream in workload.streams))
    return max(1, min(lanes, 1 << max(int(most).bit_length() - 1, 0)))


def _packed(workload: Workload, context: Context, target: Target) -> CoreCycles | None:
    """LLVM packs copies only if no store, which might alias, comes between their loads."""
    nearest = context.loops[0].loops if context.loops else ()
    if any(x.stored and any(name in nearest for name, _ in stream.strides) for stream, x in workload.streams.items()):
        return None
    for copies in context.copies if nearest else ():
        lanes = _lanes(workload, target, copies.number & -copies.number)
        if copies.kind == "jammed" and lanes > 1 and copies.loop not in nearest and _is_dense(workload, copies.loop):
            vector = Copies(copies.loop, "vector", copies.number // lanes, lanes)
            packed = Context(tuple(vector if other is copies else other for other in context.copies), context.loops)
            cycles = Tally(workload, packed, target).cycles()
            return cycles._replace(compute=cycles.compute * _LEFT_TO_LLVM)
    return None


def _loop_vectorized(workload: Workload, context: Context, target: Target, scalar: CoreCycles) -> CoreCycles | None:
    if not context.loops or not context.loops[0].is_simple:
        return None
    name, trips = context.loops[0].loops[-1], context.loops[0].trips
    unrolled = {copies.loop for copies in context.copies}
    if any(inner not in unrolled and inner != name for inner in workload.long_inner_loops):
        return None
    if any(name in chain.along and not chain.reassociates for chain in workload.recurrences):
        return None
    lanes = _lanes(workload, target, trips)
    interleaved = math.prod(copies.number for copies in context.copies if copies.loop == name)
    if (
        lanes == 1
        or interleaved > 8
        or not _is_dense(workload, name, _LLVM_INTERLEAVES)
        or workload.looks_dependent(name)
    ):
        return None
    tally = Tally(workload, context.with_copies(Copies(name, "vector", 1, lanes)), target, by_llvm=True)
    tally.shuffles += (interleaved - 1) * interleaved * len(workload.streams)
    vector = tally.cycles()
    slowdown = _LEFT_TO_LLVM if any(copies.kind != "llvm" for copies in context.copies) else 1
    remainders = [int(trips) % lanes] if trips.is_integer() else range(lanes)
    left_over = fmean(sum(divmod(remainder, _EPILOGUE_LANES)) for remainder in remainders)
    ends = (_VECTORIZED_ENTRY_CYCLES + left_over * scalar.compute) / max(trips, 1)
    return CoreCycles((vector.compute + vector.spills) * slowdown / lanes + ends, 0, 0, scalar.size)
