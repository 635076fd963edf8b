"""Emits an op for all the lanes of a vector: as one vector op where it has one, and otherwise lane by lane."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from eqloop.analysis.accumulators import Sum
from eqloop.analysis.effects import Access
from eqloop.analysis.lanes import takes_whole_vectors
from eqloop.analysis.linear import Linear, minimum
from eqloop.analysis.values import symbols
from eqloop.emit.addresses import Memory
from eqloop.emit.arithmetic import compute
from eqloop.emit.code import Name, Text, commas
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane, Piece
from eqloop.emit.lanewise import both, broadcast, extract, gather, only_if, select, splat, vector_type, width_of
from eqloop.loops.model import Cell
from eqloop.loops.purity import AFFINE_ARITHMETIC, divides_integers, is_speculatable
from eqloop.mlir.forms.scalar_ops import CASTS
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.signatures import type_items
from eqloop.mlir.source import EqloopError
from eqloop.mlir.templates import template
from eqloop.mlir.tokens import spelling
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
            return broadcast(self._builder, self._copier.scalar(value, lane), lane.piece.width)
        op = value.definer
        if lane.piece.lanes.is_index(value) or (op is not None and op.name == "affine.apply"):
            return self._indices(value, lane, lane.piece)
        if op is not None and op in self._analysis.region.recomputable and lane.find(value) is None:
            self.emit(op, lane)
        return self._copier.scalar(value, lane)

    def value(self, value: Value, lane: Lane) -> Name:
        """A vector only if it differs between lanes."""
        return self.vector(value, lane) if self.varies(value, lane) else self._copier.scalar(value, lane)

    def active(self, lane: Lane) -> Name | None:
        """The lanes that are real, and take the branches around the op at hand."""
        assert lane.piece is not None
        if lane.when is None or width_of(lane.when):
            return lane.when or lane.piece.mask
        return both(self._builder, lane.piece.mask, lane.when)

    def condition(self, lane: Lane) -> Name | None:
        """Of a store of a whole vector."""
        return self.active(lane) if lane.when and lane.piece and lane.piece.mask else lane.when

    def emit(self, op: Operation, lane: Lane) -> None:
        assert lane.piece is not None
        if access := self._analysis.effects.plain(op):
            self._access(access, lane, lane.piece)
        elif not takes_whole_vectors(op) and (reason := lane.piece.lanes.obstacle(op)):
            raise EqloopError(f"'{op.name}' has no vector form: {reason}")
        elif not any(self.varies(value, lane) for value in op.operands):
            lane.values |= zip(op.results, self._scalar(op, lane, lane.when), strict=True)
        elif takes_whole_vectors(op):
            lane.values[op.results[0]] = self._elementwise(op, lane, lane.piece.width)
        elif op.name != "affine.apply":
            elements = enumerate(self._elements(lane, lane.piece, op.operands))
            when = None if is_speculatable(op) else lane.when
            results = [self._scalar(op, x, when and extract(self._builder, when, at)) for at, x in elements]
            lane.values |= {
                x: gather(self._builder, list(names)) for x, *names in zip(op.results, *results, strict=True)
            }

    def _scalar(self, op: Operation, lane: Lane, when: Name | None) -> list[Name]:
        def copy() -> list[Name]:
            if is_speculatable(op):
                return [self._copier.share(op, lane)]
            self._copier.copy(op, lane)
            return [name for value in op.results if isinstance(name := lane.find(value), Name)]

        return self._only(when, copy)

    def _only(self, when: Name | None, emit: Callable[[], list[Name]]) -> list[Name]:
        return only_if(self._builder, when, emit, share=0.5)

    def _elementwise(self, op: Operation, lane: Lane, width: int) -> Name:
        operands = [self.vector(value, lane) for value in op.operands]
        if not op.known:
            return self._declared(op, operands, width)
        if lane.when is not None and divides_integers(op) and not is_speculatable(op):
            operands[1] = select(self._builder, lane.when, operands[1], splat(self._builder, 1, operands[1].type))
        type_ = vector_type(width, op.results[0].type)
        flags = op.properties.get("flags", frozenset())
        wraps, fast = sorted(flags & {"nsw", "nuw"}), sorted(flags - {"nsw", "nuw", "exact"})
        wraps = [] if any(isinstance(x.source, Sum) and op in x.source.ops for x in lane.partials) else wraps
        text: Text = [f"{op.name} "]
        text += [f"{op.properties['predicate']}, "] if "predicate" in op.properties else []
        text += commas(operands)
        text += [f" overflow<{', '.join(wraps)}>"] * bool(wraps) + [f" fastmath<{','.join(fast)}>"] * bool(fast)
        text.append(f" : {operands[0].type}")
        text += [f" to {type_}"] * (op.name in CASTS) + [f", {type_}"] * (op.name == "arith.select")
        text += [f" {op.location}"] * bool(op.location)
        return self._builder.pure(op.results[0].base[1:], type_, *text, here=not is_speculatable(op), lazy=True)

    def _declared(self, op: Operation, operands: list[Name], width: int) -> Name:
        """As it is written, with a vector for each operand and each type."""
        types, given = type_items(op), dict(zip(op.operands, operands, strict=True))
        parts = template(self._analysis.region.module.source, op, op.items[0].start, types[0].start)
        text = [part if isinstance(part, str) else given[part.value] for part in parts]
        text.append(re.sub(r"\b(?!to\b)\w+", lambda word: vector_type(width, word[0]), spelling(types)))
        text += [f" {spelling(op.items[-2:])}"] if types[-1].end < op.end else []
        return self._builder.pure(op.results[0].base[1:], vector_type(width, op.results[0].type), *text, here=True)

    def _access(self, access: Access, lane: Lane, piece: Piece) -> None:
        op, cell = access.op, next((one.cells[0] for one in lane.partials if access in one.source.accesses), None)
        if cell is not None and access.writes:
            self.update(cell, self.vector(op.operands[0], lane), lane)
        elif cell is not None:
            lane.values[op.results[0]] = lane.held(cell)
        elif access.writes:
            self._store(access, lane, piece)
        else:
            lane.values[op.results[0]] = self._load(access, lane, piece)

    def update(self, partial_: Cell, value: Name, lane: Lane) -> None:
        """Lanes past the end keep what they have."""
        mask = lane.piece and lane.piece.mask
        lane.owner(partial_).cells[partial_] = (
            select(self._builder, mask, value, lane.held(partial_)) if mask else value
        )

    def _load(self, access: Access, lane: Lane, piece: Piece) -> Name:
        memory = self._memory
        when = None if lane.when is None or memory.speculates(access) else lane.when

        def load(inside: Lane, width: int | None = None, mask: Name | None = None) -> list[Name]:
            return [memory.load(memory.address(access, inside, width, mask))]

        if not piece.lanes.varies(access.op.results[0]):
            return self._only(when, partial(load, lane))[0]
        if _is_dense(access, lane, piece) and when is not None and width_of(when):
            return load(lane, piece.width, when)[0]
        if _is_dense(access, lane, piece):
            return self._only(when, partial(load, lane, piece.width, piece.mask))[0]
        elements = enumerate(self._elements(lane, piece, _symbols(access)))
        loads = [self._only(when and extract(self._builder, when, at), partial(load, x))[0] for at, x in elements]
        return gather(self._builder, loads)

    def _store(self, access: Access, lane: Lane, piece: Piece) -> None:
        memory, builder, value = self._memory, self._builder, access.op.operands[0]
        if _is_dense(access, lane, piece):
            memory.store(
                memory.address(access, lane, piece.width, piece.mask), self.vector(value, lane), self.condition(lane)
            )
            return
        stored = self.value(value, lane)
        elements = list(enumerate(self._elements(lane, piece, _symbols(access))))
        is_overwritten = not piece.lanes.moves(access) and not (lane.when and width_of(lane.when))
        for at, element in elements[-1:] if is_overwritten else elements:
            address = memory.address(access, element)
            memory.store(address, extract(builder, stored, at), lane.when and extract(builder, lane.when, at))

    def _elements(self, lane: Lane, piece: Piece, needed: Iterable[Value] = ()) -> list[Lane]:
        """A scalar lane for each element, with those values. The indices of lanes past the end repeat the last ones."""
        elements, needed = [lane.child() for _ in range(piece.width)], list(needed)
        for position, element in enumerate(elements):
            offset = element.position = minimum(Linear(position), piece.used - 1) if position else Linear()
            for loop, stride in piece.lanes.strides.items():
                first = lane.find(loop.header.index)
                assert isinstance(first, Linear)
                element.values[loop.header.index] = first + offset * stride
            for value in needed:
                self._take(value, lane, element, position)
        return elements

    def _take(self, value: Value, lane: Lane, element: Lane, position: int) -> None:
        if value in element.values or not self.varies(value, lane):
            return
        op = value.definer
        # An affine op needs dimensions as operands, and narrow lanes are quicker to take apart than indices.
        if (
            op is not None
            and is_speculatable(op)
            and (op.name in AFFINE_ARITHMETIC or (op.name in CASTS and value.type == "index"))
        ):
            for operand in op.operands:
                self._take(operand, lane, element, position)
            self._copier.share(op, element)
            return
        name = element.values[value] = extract(self._builder, self.vector(value, lane), position)
        if (cell := self._analysis.region.cell_of.get(value)) is not None:
            element.cells[cell] = name

    def _indices(self, value: Value, lane: Lane, piece: Piece) -> Name:
        bounds, element = self._analysis.bounds, value.type or "index"
        form = bounds.subscript(value)
        growth = piece.lanes.stride(form)
        if growth is None:
            forms = [self._copier.linear(form, one) for one in self._elements(lane, piece, symbols(form))]
            return gather(self._builder, [compute(self._builder, one, element) for one in forms])
        type_, bits = vector_type(piece.width, element), integer_bits(element) or 64
        offsets = [signed(position * growth, bits) for position in range(piece.width)]
        ramp = self._builder.pure("ramp", type_, f"arith.constant dense<{offsets}> : {type_}")
        first = compute(self._builder, self._copier.linear(form, lane), element)
        return self._builder.binary("addi", broadcast(self._builder, first, piece.width), ramp, value.base[1:])


def _is_dense(access: Access, lane: Lane, piece: Piece) -> bool:
    in_window = lane.windows[access].is_dense(access, lane) if access in lane.windows else None
    return piece.lanes.is_dense(access) if in_window is None else in_window


def _symbols(access: Access) -> list[Value]:
    return [value for subscript in access.subscripts or () for value in symbols(subscript)]
