"""The vector form of each statement."""

from __future__ import annotations

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Linear, minimum
from eqloop.emit.addresses import Memory, vector_type
from eqloop.emit.arithmetic import compute
from eqloop.emit.builder import Builder
from eqloop.emit.code import Extract, Gather, Name, Text, commas
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane, Piece
from eqloop.loops.model import Cell
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.forms.scalar_ops import CASTS, ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import integer_bits, signed


class Vectorizer:
    def __init__(self, copier: Copier, memory: Memory) -> None:
        self._copier = copier
        self._memory = memory
        self._builder = copier.builder
        self._analysis = copier.analysis

    def varies(self, value: Value | Cell, lane: Lane) -> bool:
        return lane.piece is not None and lane.piece.lanes.varies(value)

    def vector(self, value: Value, lane: Lane) -> Name:
        assert lane.piece is not None
        if not self.varies(value, lane):
            return self._broadcast(self._copier.scalar(value, lane), value.type, lane.piece)
        op = value.definer
        if lane.piece.lanes.is_index(value) or (op is not None and op.name == "affine.apply"):
            return self._indices(value, lane, lane.piece)
        if op is not None and op in self._analysis.region.recomputable and lane.find(value) is None:
            self.emit(op, lane)
        return self._copier.scalar(value, lane)

    def emit(self, op: Operation, lane: Lane) -> None:
        assert lane.piece is not None
        if access := self._analysis.effects.plain(op):
            self._access(access, lane, lane.piece)
        elif op.name in ELEMENTWISE and op.name.startswith(("arith.", "math.")):
            lane.values[op.results[0]] = self._elementwise(op, lane, lane.piece.width)
        elif op.name != "affine.apply":
            raise EqloopError(f"'{op.name}' has no vector form")

    def _elementwise(self, op: Operation, lane: Lane, width: int) -> Name:
        operands = [self.vector(value, lane) for value in op.operands]
        type_ = vector_type(width, op.results[0].type)
        flags = op.properties["flags"]
        wraps, fast = sorted(flags & {"nsw", "nuw"}), sorted(flags - {"nsw", "nuw", "exact"})
        text: Text = [f"{op.name} "]
        text += [f"{op.properties['predicate']}, "] if "predicate" in op.properties else []
        text += commas(operands)
        text += [f" overflow<{', '.join(wraps)}>"] * bool(wraps) + [f" fastmath<{','.join(fast)}>"] * bool(fast)
        text.append(f" : {operands[0].type}")
        text += [f" to {type_}"] * (op.name in CASTS) + [f", {type_}"] * (op.name == "arith.select")
        text += [f" {op.location}"] * bool(op.location)
        return self._builder.pure(op.results[0].base[1:], type_, *text, here=not is_speculatable(op))

    def _access(self, access: Access, lane: Lane, piece: Piece) -> None:
        memory, op = self._memory, access.op
        stored = self.vector(op.operands[0], lane) if access.writes else None
        if piece.lanes.is_dense(access):
            address = memory.address(access, lane, piece.width, piece.mask)
            if stored is None:
                lane.values[op.results[0]] = memory.load(address)
            else:
                memory.store(address, stored)
            return
        addresses = [memory.address(access, element) for element in self._elements(lane, piece)]
        if stored is None:
            lane.values[op.results[0]] = gather(self._copier, [memory.load(address) for address in addresses])
            return
        for position, address in enumerate(addresses):
            element = self._builder.name(stored.hint, address.type)
            self._builder.add(Extract.of(element, stored, position))
            memory.store(address, element)

    def _elements(self, lane: Lane, piece: Piece) -> list[Lane]:
        """A scalar lane for each element. Those past the end repeat the last real one."""
        elements = [lane.child() for _ in range(piece.width)]
        for position, element in enumerate(elements):
            offset = minimum(Linear(position), piece.used - 1) if position else Linear()
            for loop, stride in piece.lanes.strides.items():
                first = lane.find(loop.header.index)
                assert isinstance(first, Linear)
                element.values[loop.header.index] = first + offset * stride
        return elements

    def _indices(self, value: Value, lane: Lane, piece: Piece) -> Name:
        bounds, element = self._analysis.bounds, value.type or "index"
        form = bounds.subscript(value)
        growth = piece.lanes.stride(form)
        if growth is None:
            forms = [self._copier.linear(form, one) for one in self._elements(lane, piece)]
            return gather(self._copier, [compute(self._builder, one, element) for one in forms])
        type_, bits = vector_type(piece.width, element), integer_bits(element) or 64
        offsets = [signed(position * growth, bits) for position in range(piece.width)]
        ramp = self._builder.pure("ramp", type_, f"arith.constant dense<{offsets}> : {type_}")
        first = compute(self._builder, self._copier.linear(form, lane), element)
        return self._builder.binary("addi", self._broadcast(first, element, piece), ramp, value.base[1:])

    def _broadcast(self, scalar: Name, element: str | None, piece: Piece) -> Name:
        type_ = vector_type(piece.width, element)
        return self._builder.pure(scalar.hint, type_, "vector.broadcast ", scalar, f" : {element} to {type_}")


def gather(copier: Copier, elements: list[Name]) -> Name:
    vector = copier.builder.name(elements[0].hint, vector_type(len(elements), elements[0].type))
    copier.builder.add(Gather.of(vector, elements))
    return vector


def first_lanes(builder: Builder, count: Linear, width: int) -> Name:
    """A mask, without vector.create_mask, which --convert-to-llvm does not lower."""
    type_, numbers = vector_type(width, "i1"), vector_type(width, "i32")
    if count.number is not None:
        lanes = ", ".join("true" if lane < count.number else "false" for lane in range(width))
        return builder.pure("mask", type_, f"arith.constant dense<[{lanes}]> : {type_}")
    ramp = builder.pure("lanes", numbers, f"arith.constant dense<{list(range(width))}> : {numbers}")
    narrow = builder.cast(compute(builder, count), "i32")
    limit = builder.pure("count", numbers, "vector.broadcast ", narrow, f" : i32 to {numbers}")
    return builder.pure("mask", type_, "arith.cmpi slt, ", ramp, ", ", limit, f" : {numbers}")
