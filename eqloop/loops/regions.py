"""Which consecutive nests can be one region."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from eqloop.loops.model import Region
from eqloop.loops.purity import ALLOCATIONS, VIEWS, is_speculatable
from eqloop.mlir.ir import Operation

# A region's code takes the place of its last nest. These ops stay where they are, and so come to run ahead of it all.
_HOISTED = (*ALLOCATIONS, *VIEWS, "memref.get_global", "memref.expand_shape")
MAX_REGION_LOOPS = 96
MOST_GROUPED = 4  # nests or loops that eqloop fuses into one by itself, where no temporary shrinks


def between(first: Operation, second: Operation) -> list[Operation]:
    operations = first.block.operations
    start, end = (bisect_left(operations, op.start, key=lambda other: other.start) for op in (first, second))
    return operations[start + 1 : end]


def is_sunk(op: Operation) -> bool:
    """Whether the op, lying between two nests of a region, moves down past the region's code."""
    return op.known and op.name == "memref.dealloc"


def joining_obstacle(nests: Sequence[Region]) -> str | None:
    """Why these nests cannot be one region, or None."""
    if sum(len(nest.loops) for nest in nests) > MAX_REGION_LOOPS:
        return f"they hold more than {MAX_REGION_LOOPS} loops"
    for first, second in pairwise(nests):
        if first.ops[0].block is not second.ops[0].block:
            return f"the nests at lines {first.line} and {second.line} are not in one block"
        if giving := next((nest for nest in (first, second) if nest.ops[0].results), None):
            return f"the nest at line {giving.line} has results"
        for op in between(first.ops[0], second.ops[0]):
            if not (is_speculatable(op) or is_sunk(op) or (op.known and op.name in _HOISTED)):
                return f"'{op.name}' at line {first.line_of(op)} lies between them"
    return None
