"""The block of an array that one load reads in a run of a term, so that it can be copied ahead of that run."""

from __future__ import annotations

import math
from typing import NamedTuple

from eqloop.analysis.effects import Access
from eqloop.analysis.extremes import divides_by_variable
from eqloop.analysis.hazards import faults_when_counted
from eqloop.analysis.lanes import takes_whole_vectors
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.egraph.leaves import Path, leaves_of
from eqloop.egraph.motion import Motion
from eqloop.egraph.terms import Expr, For, Int, Let, Term, label
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import STORABLE, scalar_bits, shaped

MOST_PACKED_BYTES = 2**22


class Operand(NamedTuple):
    load: Access
    ops: list[Operation]  # that it precomputes
    path: Path  # from the term down to the load
    lengths: dict[For, int]  # the loops that move it, each with the most iterations that it can have

    @property
    def bytes(self) -> int:
        return math.prod(self.lengths.values()) * (scalar_bits(self.ops[-1].results[0].type) or 8) // 8


def precomputed(analysis: RegionAnalysis, load: Access) -> list[Operation]:
    """The load, and the ops that make something of its element alone, as `alpha * x` does. A copy has their result."""
    ops = [load.op]
    while len(uses := ops[-1].results[0].uses) == 1 and uses[0].op.block is load.op.block:
        op = uses[0].op
        others = [x for x in op.operands if x is not ops[-1].results[0] and analysis.region.ops.defines(x)]
        is_alone = all(x.definer in analysis.region.recomputable and not analysis.variation.of(x) for x in others)
        if not (is_alone and is_speculatable(op) and takes_whole_vectors(op) and op.results[0].type in STORABLE):
            break
        ops.append(op)
    return ops


def operand_of(analysis: RegionAnalysis, term: Term, load: Access) -> Operand | str:
    """Or why a copy could read what the load does not, or have no bound on its size."""
    region, leaves = analysis.region, leaves_of(term, analysis.region)
    where = f"the load at line {region.line_of(load.op)}"
    own = [leaf for leaf in leaves if leaf.items.holds(load)]
    type_, used = shaped(load.memref.type), [x for form in load.subscripts or () for x in symbols(form)]
    if unknown := next(filter(None, (analysis.effects.unknown.get(leaf.items.run) for leaf in leaves)), None):
        return f"'{unknown.name}' at line {region.line_of(unknown)} may do anything"
    if len(own) != 1 or load.conditional or not all(isinstance(x, Let) or _is_plain(analysis, x) for x in own[0].path):
        return f"{where} does not run exactly once in each iteration of plain loops"
    if analysis.portable or type_ is None or type_.element not in STORABLE or type_.memory_space:
        return f"{where} is not of a number in ordinary memory, or the target is portable"
    is_computed = any(region.ops.defines(value) and value not in region.loop_of for value in (load.memref, *used))
    if is_computed or any(map(divides_by_variable, load.subscripts or ())):
        return f"the address of {where} depends on more than the indices"
    path, lengths = own[0].path, {}
    for depth, loop in ((depth, node) for depth, node in enumerate(path) if isinstance(node, For)):
        motion = Motion.of(analysis, loop.var)
        for inner in path[depth + 1 :]:
            if isinstance(inner, For) and motion.mover_of_range(inner):
                return f"the bound of {label(inner)} depends on {label(loop)}"
            motion = motion.inside(inner)
        if not analysis.variation.of_address(load).isdisjoint(motion.loops):
            lengths[loop] = most_trips(analysis, loop.range.trips)
    operand = Operand(load, precomputed(analysis, load), path, lengths)
    if not 0 < operand.bytes <= MOST_PACKED_BYTES:
        return f"what {where} reads may take more than {MOST_PACKED_BYTES >> 20} MiB, or be empty"
    return operand


def _is_plain(analysis: RegionAnalysis, node: Term) -> bool:
    """Over an index with a constant step and a range that can be worked out ahead of its place."""
    if not isinstance(node, For) or node.var.kind != "Index" or not isinstance(node.range.step, int):
        return False
    loop = analysis.region.loops[node.var.loops[0]]
    computed = (x for x in loop.header.operands if analysis.region.ops.defines(x) and x not in analysis.region.loop_of)
    is_at_hand = all(value.definer in analysis.region.recomputable for value in computed)
    return loop in analysis.iterations.affine and is_at_hand and not faults_when_counted(analysis, loop)


def most_trips(analysis: RegionAnalysis, count: Expr) -> int:
    match count:
        case int():
            return count
        case Int("Trips", (str(name),)):
            return analysis.extent(analysis.region.loops[name]).most
        case Int("Min", operands):
            return min(most_trips(analysis, operand) for operand in operands if isinstance(operand, int | Int))
    return MOST_PACKED_BYTES + 1
