"""Whether the iterations of a loop can be the lanes of vectors."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Compound, Linear
from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.analysis.values import symbols
from eqloop.loops.model import ALL_RUNS, Loop
from eqloop.loops.purity import divides_integers, is_pure, is_speculatable
from eqloop.mlir.forms.scalar_ops import ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import scalar_bits, shaped

LONGEST_SHUFFLED_STRIDE = 4  # in elements; up to this, loading the gaps too is quicker than skipping them
MOST_HELD_PLACES = 256  # that the emitter keeps in registers at once, which keeps its work linear in a long block
_WIDEST_TRANSPOSE = 8
_STORABLE = ("f32", "f64", "i8", "i16", "i32", "i64", "index")
# Other math ops may be lowered to library calls, whose vector versions round differently.
_EXACT_MATH = {f"math.{name}" for name in ("absf", "absi", "sqrt", "fma", "floor", "ceil", "trunc", "copysign")}


def operations_in(analysis: NestAnalysis, loop: Loop, part: range = ALL_RUNS) -> Iterator[Operation]:
    yield from (
        op
        for op in sorted(analysis.nest.floating, key=lambda op: op.start)
        if op.start > loop.op.start and op.end < loop.op.end
    )
    yield from (op for run in loop.runs if run.number in part for op in run.operations)


def elementwise(analysis: NestAnalysis, loop: Loop, part: range = ALL_RUNS) -> str | None:
    """The obstacle to giving every statement in the loop a vector form, or None."""
    if analysis.portable:
        return "the target is portable, so eqloop emits no vectors"
    extent = analysis.extent(loop)
    if extent.step.number is None or not extent.ordered or loop.header.type not in _STORABLE:
        return f"the step of {loop} is not a constant, or its index is not a plain signed integer"
    for inner in loop.inner_of(part):
        if inner.reduces or any(cell.type not in (*_STORABLE, "i1") for cell in inner.cells):
            return f"{inner} carries a value that has no vector form"
    for op in operations_in(analysis, loop, part):
        if not _has_vector_form(analysis, op, loop):
            return f"'{op.name}' at line {analysis.nest.line_of(op)} has no vector form"
    return None


def _has_vector_form(analysis: NestAnalysis, op: Operation, loop: Loop) -> bool:
    def varies(value: Value) -> bool:
        return loop in analysis.lane_variation.of(value)

    if access := analysis.effects.plain(op):
        type_ = shaped(access.memref.type)
        used = [value for subscript in access.subscripts or () for value in symbols(subscript)]
        if any(varies(value) and value is not loop.header.index for value in (*used, access.memref)):
            return False
        return type_ is not None and type_.element in _STORABLE and (loop.header.index in used or not access.writes)
    if not is_pure(op):
        return False
    if not any(map(varies, op.operands)):
        return True
    if op.name == "affine.apply":
        form = analysis.bounds.subscript(op.results[0])
        return not any(varies(value) and value is not loop.header.index for value in symbols(form))
    has_form = op.name in ELEMENTWISE and (op.name.startswith("arith.") or op.name in _EXACT_MATH)
    return has_form and not op.attributes and all(x.type in (*_STORABLE, "i1") for x in (*op.operands, *op.results))


def maskable(analysis: NestAnalysis, loop: Loop) -> str | None:
    """The obstacle to running the loop with some lanes switched off, or None."""
    for op in operations_in(analysis, loop):
        access = analysis.effects.plain(op)
        if access is not None and access.writes and not is_dense(analysis, access, loop):
            return f"the store at line {analysis.nest.line_of(op)} is strided"
        if divides_integers(op) and not is_speculatable(op):
            return f"'{op.name}' at line {analysis.nest.line_of(op)} could fault in an unused lane"
    return None


def slope(subscript: Linear, index: Linear) -> int | None:
    """How much the subscript grows as the index grows by one, if that is a constant."""
    (variable,) = index.terms
    nested = any(isinstance(atom, Compound) and variable in Linear.of(atom).variables() for atom in subscript.terms)
    return None if nested else subscript.terms.get(variable, 0)


def is_dense(analysis: NestAnalysis, access: Access, loop: Loop) -> bool:
    """Whether consecutive iterations touch consecutive elements."""
    type_, index = shaped(access.memref.type), analysis.bounds.exact(loop.header.index)
    slopes = [slope(subscript, index) for subscript in access.subscripts or ()]
    if type_ is None or type_.strides[-1:] != (1,) or analysis.extent(loop).step.number != 1:
        return False
    return slopes == [0] * (len(slopes) - 1) + [1]


def column_blocks(columns: set[int], lanes: int) -> Iterator[tuple[int, int]]:
    """Cuts the columns that vectors take from the same rows into (first, count) blocks that can be transposed."""
    left = set(columns)
    for first in sorted(columns):
        if first in left:
            count = 1
            while count < _WIDEST_TRANSPOSE and lanes.bit_count() == 1 and 2 * count <= lanes:
                if not left.issuperset(range(first, first + 2 * count)):
                    break
                count *= 2
            left.difference_update(range(first, first + count))
            yield first, count


def widest_bits(analysis: NestAnalysis, loop: Loop) -> int:
    """The widest element that the loop loads, stores or computes in floating point."""
    widths = []
    for op in operations_in(analysis, loop):
        access = analysis.effects.plain(op)
        for value in op.operands[:1] if access and access.writes else op.results:
            is_data = access is not None or (value.type or "").startswith("f")
            if is_data and any(loop in analysis.lane_variation.of(operand) for operand in op.operands):
                widths.append(scalar_bits(value.type) or 64)
    return max(widths, default=64)
