"""What differs between the lanes of a vector, the stride of each access, and which ops have vector forms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from eqloop.analysis.calls import how_to_declare
from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Compound, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.loops.branches import branches_around, is_transparent
from eqloop.loops.model import BUFFERIZE_FIRST, LOADS, STORES, Cell, Loop
from eqloop.loops.purity import divides_integers, is_pure, is_speculatable
from eqloop.mlir.forms.compound_ops import CLASSIFYING
from eqloop.mlir.forms.scalar_ops import ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.signatures import type_items
from eqloop.mlir.tokens import leaves
from eqloop.mlir.types import LANE_TYPES, component_bits

LONGEST_SHUFFLED_STRIDE = 4  # in elements; up to this, loading the gaps too is quicker than skipping them
MOST_HELD_ELEMENTS = 256  # that the emitter keeps in registers at once, which keeps its work linear in a long block
_WIDEST_TRANSPOSE = 8
# Other math ops may be lowered to library calls, whose vector versions round differently.
_EXACT_MATH = "absf absi sqrt rsqrt fma floor ceil trunc round roundeven copysign ctlz cttz ctpop"
_WHOLE = (
    {x for x in ELEMENTWISE if x.startswith("arith.")} | {f"math.{x}" for x in _EXACT_MATH.split()} | {*CLASSIFYING}
)


def takes_whole_vectors(op: Operation) -> bool:
    """Any other op is done lane by lane."""
    has_vector_form = _is_declared_elementwise(op) or (op.name in _WHOLE and not op.attributes)
    return has_vector_form and all(x.type in LANE_TYPES for x in (*op.operands, *op.results))


def _is_declared_elementwise(op: Operation) -> bool:
    """And it spells only plain types, each of which can become a vector."""
    if op.known or op.declared is None or not op.declared.elementwise or len(op.results) != 1:
        return False
    words = [item.text for item in leaves(type_items(op))]
    return bool(words) and all(word in (*LANE_TYPES, ",", "->", "to") for word in words)


@dataclass(frozen=True)
class Lanes:
    analysis: RegionAnalysis
    strides: Mapping[Loop, int]  # by how much each source loop's index moves from one lane to the next

    def varies(self, value: Value | Cell) -> bool:
        return not self.analysis.lane_variation.of(value).isdisjoint(self.strides)

    def is_index(self, value: Value) -> bool:
        return self.analysis.region.loop_of.get(value) in self.strides

    def follows_indices(self, form: Linear) -> bool:
        """Whether nothing else in it differs between lanes."""
        return all(self.is_index(value) or not self.varies(value) for value in symbols(form))

    def stride(self, form: Linear) -> int | None:
        """How much the expression moves from one lane to the next, if that is a constant."""
        total = 0
        for loop, stride in self.strides.items():
            (index,) = self.analysis.bounds.exact(loop.header.index).terms
            if any(isinstance(atom, Compound) and index in Linear.of(atom).variables() for atom in form.terms):
                return None
            total += form.terms.get(index, 0) * stride
        return total if self.follows_indices(form) else None

    def moves(self, access: Access) -> bool:
        return any(self.varies(value) for subscript in access.subscripts or () for value in symbols(subscript))

    def is_dense(self, access: Access) -> bool:
        """Whether consecutive lanes touch consecutive elements."""
        strides = list(map(self.stride, access.subscripts or ()))
        return strides == [0] * (len(strides) - 1) + [1] and self.analysis.has_dense_rows(access.memref)

    def obstacle(self, op: Operation) -> str | None:
        """Why the op has no vector form, or None."""
        effects, varies = self.analysis.effects, any(map(self.varies, (*op.operands, *op.results)))
        values = [value for value in (*op.operands, *op.results) if self.varies(value)]
        is_guarded = any(branches_around(op)) and not is_speculatable(op) and not effects.plain(op)
        if varies and any((value.type or "").startswith("tensor") for value in (*op.operands, *op.results)):
            return f"it works on tensors; {BUFFERIZE_FIRST}"
        if op.name in LOADS + STORES and op.known and not effects.plain(op):
            return "it has attributes" if op.attributes else "eqloop cannot write its subscripts anew"
        if not (effects.plain(op) or is_pure(op) or is_transparent(op) or op in effects.reading_calls):
            reason = "it may write memory" if op.name == "func.call" else "eqloop cannot take it lane by lane"
            return reason + ("" if op.declared else how_to_declare(op, self.analysis.region.module))
        if is_guarded and op.name.startswith("affine."):
            return "its divisor could be zero outside its branch"
        needs_vectors = op.results if is_transparent(op) else []
        for value in (*values, *(op.results if is_guarded else ()), *needs_vectors):
            is_number = component_bits(value.type) is not None
            if not is_number or (value.type not in LANE_TYPES and (value in needs_vectors or any(branches_around(op)))):
                return f"{value.name} has the type {value.type or 'that only an unknown op spells'}"
        return None

    def masking_obstacle(self, op: Operation) -> str | None:
        """Why the op cannot run with the last lanes switched off, or None."""
        access, line = self.analysis.effects.plain(op), self.analysis.region.line_of(op)
        if access is not None and access.writes and not self.is_dense(access):
            return f"the store at line {line} is strided"
        if access is not None and not all(map(self.follows_indices, access.subscripts or ())):
            return f"a subscript at line {line} could be out of range in an unused lane"
        is_safe = access or is_transparent(op) or _is_declared_elementwise(op)
        may_fault = divides_integers(op) or (any(map(self.varies, op.operands)) and not is_safe)
        return (
            f"'{op.name}' at line {line} could fault in an unused lane"
            if may_fault and not is_speculatable(op)
            else None
        )

    def data_bits(self, op: Operation) -> list[int]:
        """The widths of what the op loads, stores or computes in floating point, if that differs between lanes."""
        access = self.analysis.effects.plain(op)
        values = op.operands[:1] if access and access.writes else op.results
        data = [value for value in values if access is not None or (value.type or "").startswith("f")]
        widths = [max(component_bits(value.type) or 64, 8) for value in data]
        return widths if any(map(self.varies, op.operands)) else []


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
