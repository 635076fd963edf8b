"""What differs between the lanes of a vector, the stride of each access, and which ops have vector forms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Compound, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.loops.model import Cell, Loop
from eqloop.loops.purity import divides_integers, is_pure, is_speculatable
from eqloop.mlir.forms.scalar_ops import ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import scalar_bits, shaped

LONGEST_SHUFFLED_STRIDE = 4  # in elements; up to this, loading the gaps too is quicker than skipping them
MOST_HELD_ELEMENTS = 256  # that the emitter keeps in registers at once, which keeps its work linear in a long block
_WIDEST_TRANSPOSE = 8
STORABLE = ("f32", "f64", "i8", "i16", "i32", "i64", "index")
# Other math ops may be lowered to library calls, whose vector versions round differently.
_EXACT_MATH = {f"math.{name}" for name in ("absf", "absi", "sqrt", "fma", "floor", "ceil", "trunc", "copysign")}


@dataclass(frozen=True)
class Lanes:
    analysis: RegionAnalysis
    strides: Mapping[Loop, int]  # by how much each source loop's index moves from one lane to the next

    def varies(self, value: Value | Cell) -> bool:
        return not self.analysis.lane_variation.of(value).isdisjoint(self.strides)

    def is_index(self, value: Value) -> bool:
        return self.analysis.region.loop_of.get(value) in self.strides

    def stride(self, form: Linear) -> int | None:
        """How much the expression moves from one lane to the next, if that is a constant."""
        total = 0
        for loop, stride in self.strides.items():
            (index,) = self.analysis.bounds.exact(loop.header.index).terms
            if any(isinstance(atom, Compound) and index in Linear.of(atom).variables() for atom in form.terms):
                return None
            total += form.terms.get(index, 0) * stride
        return total

    def is_dense(self, access: Access) -> bool:
        """Whether consecutive lanes touch consecutive elements."""
        type_, strides = shaped(access.memref.type), list(map(self.stride, access.subscripts or ()))
        return type_ is not None and type_.strides[-1:] == (1,) and strides == [0] * (len(strides) - 1) + [1]

    def has_vector_form(self, op: Operation) -> bool:
        if access := self.analysis.effects.plain(op):
            type_ = shaped(access.memref.type)
            used = [value for subscript in access.subscripts or () for value in symbols(subscript)]
            if not self._follow_indices([*used, access.memref]) or type_ is None or type_.element not in STORABLE:
                return False
            return not access.writes or any(map(self.is_index, used))
        if not is_pure(op):
            return False
        if not any(map(self.varies, op.operands)):
            return True
        if op.name == "affine.apply":
            return self._follow_indices(symbols(self.analysis.bounds.subscript(op.results[0])))
        has_form = op.name in ELEMENTWISE and (op.name.startswith("arith.") or op.name in _EXACT_MATH)
        return has_form and not op.attributes and all(x.type in (*STORABLE, "i1") for x in (*op.operands, *op.results))

    def _follow_indices(self, values: list[Value]) -> bool:
        return all(self.is_index(value) or not self.varies(value) for value in values)

    def masking_obstacle(self, op: Operation) -> str | None:
        """Why the op cannot run with some lanes switched off, or None."""
        access, line = self.analysis.effects.plain(op), self.analysis.region.line_of(op)
        if access is not None and access.writes and not self.is_dense(access):
            return f"the store at line {line} is strided"
        if divides_integers(op) and not is_speculatable(op):
            return f"'{op.name}' at line {line} could fault in an unused lane"
        return None

    def data_bits(self, op: Operation) -> list[int]:
        """The widths of what the op loads, stores or computes in floating point, if that differs between lanes."""
        access = self.analysis.effects.plain(op)
        values = op.operands[:1] if access and access.writes else op.results
        data = [value for value in values if access is not None or (value.type or "").startswith("f")]
        return [scalar_bits(value.type) or 64 for value in data] if any(map(self.varies, op.operands)) else []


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
