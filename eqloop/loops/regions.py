"""Which consecutive nests can be one region, and which of those are worth taking together."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from eqloop.loops.model import LOADS, STORES, Region
from eqloop.loops.purity import ALLOCATIONS, VIEWS, is_speculatable, underlying
from eqloop.loops.reading import MAX_LOOPS
from eqloop.mlir.ir import Operation, Value

# A region's code takes the place of its last nest. These ops stay where they are, and so come to run ahead of it all.
_HOISTED = (*ALLOCATIONS, *VIEWS, "memref.get_global", "memref.expand_shape")
MOST_GROUPED = 4  # nests in a region that eqloop forms by itself, and loops that it fuses into one


def between(first: Operation, second: Operation) -> list[Operation]:
    operations = first.block.operations
    start, end = (bisect_left(operations, op.start, key=lambda other: other.start) for op in (first, second))
    return operations[start + 1 : end]


def is_sunk(op: Operation) -> bool:
    """Whether the op, lying between two nests of a region, moves down past the region's code."""
    return op.known and op.name == "memref.dealloc"


def joining_obstacle(nests: Sequence[Region]) -> str | None:
    """Why these nests cannot be one region, or None."""
    if sum(len(nest.loops) for nest in nests) > MAX_LOOPS:
        return f"they hold more than {MAX_LOOPS} loops"
    for first, second in pairwise(nests):
        if first.ops[0].block is not second.ops[0].block:
            return f"the nests at lines {first.line} and {second.line} are not in one block"
        if giving := next((nest for nest in (first, second) if nest.ops[0].results), None):
            return f"the nest at line {giving.line} has results"
        for op in between(first.ops[0], second.ops[0]):
            if not (is_speculatable(op) or is_sunk(op) or (op.known and op.name in _HOISTED)):
                return f"'{op.name}' at line {first.line_of(op)} lies between them"
    return None


def producer_chains(nests: Sequence[Region]) -> Iterator[range]:
    """The positions of consecutive nests of which each reads what an earlier one writes. No nest is in two."""
    start, written = 0, set[Value]()
    for position, nest in enumerate(nests):
        used, stored = _memrefs(nest)
        is_fed = position - start < MOST_GROUPED and not written.isdisjoint(used)
        if not is_fed or joining_obstacle(nests[start : position + 1]):
            if position - start > 1:
                yield range(start, position)
            start, written = position, set()
        written |= stored
    if len(nests) - start > 1:
        yield range(start, len(nests))


def _memrefs(nest: Region) -> tuple[set[Value], set[Value]]:
    """Those that it loads from, and those that it stores to."""
    accesses = [op for op in nest.ops.walk() if op.known]
    loaded = {underlying(op.operands[0]) for op in accesses if op.name in LOADS}
    return loaded, {underlying(op.operands[1]) for op in accesses if op.name in STORES}
