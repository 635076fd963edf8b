"""Emits statements in one lane."""

from __future__ import annotations

from eqloop.analysis.accumulators import Record
from eqloop.analysis.dependences import End
from eqloop.analysis.reductions import COMBINERS
from eqloop.egraph.leaves import items_of
from eqloop.emit.addresses import Memory
from eqloop.emit.branches import Branches
from eqloop.emit.buffers import Buffers
from eqloop.emit.code import Line, Name
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane
from eqloop.emit.lanewise import select, splat, vector_type
from eqloop.emit.vectors import Vectorizer
from eqloop.loops.branches import is_transparent
from eqloop.loops.model import Cell, Declare, Yield
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.ir import Operation, Region, Value


class Statements:
    """With `sharing`, copies share their pure ops and expose their loads and stores. Without, they are literal."""

    def __init__(self, copier: Copier, memory: Memory, sharing: bool, annotate: bool) -> None:
        self.copier = copier
        self.sharing = sharing
        self.memory = memory
        self.buffers = Buffers(copier.builder)
        self.vectorizer = Vectorizer(copier, memory)
        self.branches = Branches(copier, self.vectorizer, self.operation)
        self._annotate = annotate
        self._commented: set[Operation] = set()

    def emit(self, end: End, lane: Lane) -> None:
        for statement in items_of(end):
            if isinstance(statement, Operation):
                self.operation(statement, lane)
            elif isinstance(statement, Declare):
                self.declare(statement, lane)
            else:
                self._yield(statement, lane)

    def comment(self, op: Operation) -> None:
        """Comments stay with the first copy."""
        if op not in self._commented and op not in self.copier.rewritten:
            self._commented.add(op)
            for comment in op.comments:
                self.copier.builder.add(Line([comment], size=0))

    def declare(self, statement: Declare, lane: Lane) -> None:
        lane.cells |= dict.fromkeys(statement.cells)
        for cell, value in zip(statement.cells, statement.values, strict=False):
            lane.cells[cell] = self._for_cell(cell, value, lane)

    def type_of(self, cell: Cell, lane: Lane) -> str:
        if (held := lane.cells.get(cell)) is not None:
            return held.type
        return (
            vector_type(lane.piece.width, cell.type) if lane.piece and self.vectorizer.varies(cell, lane) else cell.type
        )

    def _for_cell(self, cell: Cell, value: Value, lane: Lane) -> Name:
        if self.vectorizer.varies(cell, lane):
            return self.vectorizer.vector(value, lane)
        return self.copier.scalar(value, lane)

    def _yield(self, statement: Yield, lane: Lane) -> None:
        values = [
            self._for_cell(cell, value, lane) for cell, value in zip(statement.cells, statement.values, strict=True)
        ]
        updates, partial = dict(zip(statement.cells, values, strict=True)), set[Cell]()
        for source, cells, _ in lane.partials:
            partial.update(cells)
            if isinstance(source, Record) and source.stamp in cells and cells[0] in updates:
                # One more than an index is above the least number, which stands for no update.
                index, builder = self.vectorizer.vector(source.run.loop.header.index, lane), self.copier.builder
                stamps = builder.binary("addi", index, splat(builder, 1, index.type)), lane.held(source.stamp)
                test = self.vectorizer.vector(source.test, lane)
                updates[source.stamp] = select(
                    self.copier.builder, test, *(stamps if source.replaces_if else stamps[::-1])
                )
        for cell, value in updates.items():
            (self.vectorizer.update if cell in partial else self.assign)(cell, value, lane)

    def assign(self, cell: Cell, value: Name, lane: Lane) -> None:
        cells = lane.owner(cell).cells
        before = cells[cell]
        cells[cell] = value if cell.reducer is None or before is None else self._combine(cell, before, value, lane)

    def _combine(self, cell: Cell, left: Name, right: Name, lane: Lane) -> Name:
        if not isinstance(cell.reducer, Region):
            op = COMBINERS.get(cell.reducer or "", f"arith.{cell.reducer}")
            return self.copier.builder.pure(cell.name[1:], cell.type, f"{op} ", left, ", ", right, f" : {cell.type}")
        block, inside = cell.reducer.blocks[0], lane.child()
        inside.values |= zip(block.arguments, (left, right), strict=True)
        for op_ in block.operations[:-1]:
            self.copier.copy(op_, inside)
        return self.copier.scalar(block.operations[-1].operands[0], inside)

    def _from_buffer(self, op: Operation, lane: Lane) -> Name | None:
        """None where the buffer's layout does not fit. The array still holds the same values, and so serves there."""
        (load, window), inside = lane.packed[op], lane.child()
        piece, inside.windows = lane.piece if self.vectorizer.varies(op.results[0], lane) else None, {load: window}
        if lane.flattened or (piece is not None and not window.is_dense(load, lane)):
            return None
        return self.memory.load(self.memory.address(load, inside, *((piece.width, piece.mask) if piece else ())))

    def _scratch(self, alloca: Operation, lane: Lane) -> None:
        """Once for the region, or once for each thread's piece of work."""
        if lane.forks:
            lane.values[alloca.results[0]] = self.buffers.like(alloca.results[0])
            return
        with self.copier.builder.ahead():
            self.copier.copy(alloca, lane)

    def operation(self, op: Operation, lane: Lane) -> None:
        self.comment(op)
        is_masked = lane.when is not None and not is_speculatable(op)
        if op in lane.packed and (value := self._from_buffer(op, lane)) is not None:
            lane.values[op.results[0]] = value
        elif op.regions and is_transparent(op) and (self.sharing or lane.flattened or lane.piece or lane.windows):
            self.branches.emit(op, lane)
        elif op in self.copier.analysis.scratch and lane.piece is None:
            self._scratch(op, lane)
        elif lane.piece and (is_masked or any(self.vectorizer.varies(x, lane) for x in (*op.operands, *op.results))):
            self.vectorizer.emit(op, lane)
        elif not (self.sharing or lane.flattened or lane.windows):
            annotated = self._annotate and lane.copy is not None
            self.copier.copy(op, lane, ("unrolled_iteration", f"{lane.copy} : ui32") if annotated else None)
        elif (access := self.copier.analysis.effects.plain(op)) is None:
            if is_speculatable(op):
                self.copier.share(op, lane)
            else:
                self.copier.copy(op, lane)
        elif access.writes:
            self.memory.store(self.memory.address(access, lane), self.copier.scalar(op.operands[0], lane))
        else:
            lane.values[op.results[0]] = self.memory.load(self.memory.address(access, lane))
