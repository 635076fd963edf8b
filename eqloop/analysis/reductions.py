"""Which reductions give the same bits however their terms are grouped and ordered."""

from __future__ import annotations

from collections.abc import Set

from eqloop.loops import model
from eqloop.loops.model import Cell, Loop
from eqloop.mlir.ir import Operation, Region

# What a reduction of each affine kind does to two values. The others cannot be regrouped.
COMBINERS = {kind: f"arith.{kind}" for kind in ("addi", "muli", "andi", "ori", "xori", "maximumf", "minimumf")}
_EXACT = {*COMBINERS.values(), "arith.maxsi", "arith.maxui", "arith.minsi", "arith.minui"}
_ROUNDING = ("arith.addf", "arith.mulf", "arith.maxnumf", "arith.minnumf")


def regrouping_obstacle(loop: Loop) -> str | None:
    if loop.parallel and not all(map(is_exact, loop.cells)):
        return f"regrouping the reduction of {loop} could change its result; a float sum needs fastmath<reassoc>"
    return None


def is_exact(cell: Cell) -> bool:
    if not isinstance(cell.reducer, Region):
        return cell.reducer in COMBINERS
    block = cell.reducer.blocks[0]
    arguments, (*operations, end) = set(block.arguments), block.operations
    if not operations or not all(op.known for op in operations) or end.operands != operations[-1].results:
        return False
    if len(operations) == 2:
        compare, select = operations
        picks = select.name == "arith.select" and select.operands[0] in compare.results
        orders = compare.name == "arith.cmpi" and compare.properties["predicate"] not in ("eq", "ne")
        return picks and orders and set(compare.operands) == set(select.operands[1:]) == arguments
    return len(operations) == 1 and set(operations[0].operands) == arguments and reassociates(operations[0])


def combiner_of(cell: Cell) -> str | None:
    """The name of the op, if the reduction is one op that may be regrouped."""
    if not is_exact(cell):
        return None
    if not isinstance(cell.reducer, Region):
        return COMBINERS[cell.reducer or ""]
    first, *others = cell.reducer.blocks[0].operations
    return first.name if len(others) == 1 else None


def is_float_sum(region: model.Region, cell: Cell) -> bool:
    """Whether an `arith.addf` that may not be regrouped adds to it."""
    yields = (item for run in region.runs for item in run.items[-1:] if isinstance(item, model.Yield))
    ops = (value.definer for item in yields for x, value in zip(item.cells, item.values, strict=True) if x is cell)
    sums = (op for op in ops if op is not None and op.name == "arith.addf" and not reassociates(op))
    return any(region.cell_of.get(operand) is cell for op in sums for operand in op.operands)


def reassociates(op: Operation) -> bool:
    return may_regroup(op.name, op.properties.get("flags", frozenset()))


def may_regroup(name: str, flags: Set[str]) -> bool:
    if name in _ROUNDING:
        return bool(flags & {"reassoc", "fast"})
    return name in _EXACT and not flags & {"nsw", "nuw"}
