"""Takes values across a cut in a loop: one buffer for each, with an element for each iteration."""

from __future__ import annotations

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Linear, combine
from eqloop.egraph.operands import most_trips
from eqloop.egraph.relays import Crossing, received
from eqloop.egraph.terms import Receiving, Relay, Sending, Var, walk
from eqloop.emit.addresses import address_at
from eqloop.emit.code import Address
from eqloop.emit.lanes import Lane, Relayed
from eqloop.emit.lanewise import broadcast
from eqloop.emit.spans import Spans
from eqloop.emit.statements import Statements
from eqloop.loops.model import Cell
from eqloop.mlir.ir import Value
from eqloop.mlir.source import EqloopError


class Relays:
    def __init__(self, statements: Statements, spans: Spans) -> None:
        self._statements, self._spans, self._copier = statements, spans, statements.copier
        self._region = self._copier.region

    def enter(self, term: Relay, lane: Lane) -> Lane:
        ends = (part for part in walk(term) if isinstance(part, Receiving) and part.var == term.var)
        things = dict.fromkeys(thing for end in ends for thing in received(self._region, end))
        size, span = most_trips(self._copier.analysis, term.range.trips), self._spans.of(term.var, term.range, lane)
        buffers = {x: self._statements.buffers.new(x.name[1:].partition("#")[0], [size], x.type or "") for x in things}
        inside = lane.child()
        inside.relays = {**lane.relays, term.var: Relayed(span.first, span.step, buffers)}
        return inside

    def send(self, term: Sending, lane: Lane) -> None:
        """At the end of the lane's iteration."""
        for thing in self._relayed(term.var, lane).buffers:
            value = lane.held(thing) if isinstance(thing, Cell) else self._copier.scalar(thing, lane)
            address = self._address(term.var, thing, lane, lane.piece is not None)
            self._statements.memory.store(
                address, broadcast(self._copier.builder, value, address.width if lane.piece else None)
            )

    def receive(self, term: Receiving, lane: Lane) -> Lane:
        inside = lane.child()
        for thing in received(self._region, term):
            address = self._address(term.var, thing, lane, self._statements.vectorizer.varies(thing, lane))
            value = self._statements.memory.load(address, thing.name[1:].partition("#")[0])
            if isinstance(thing, Cell):
                inside.cells[thing] = value
            else:
                inside.values[thing] = value
        return inside

    def _relayed(self, var: Var, lane: Lane) -> Relayed:
        if var not in lane.relays:
            raise EqloopError(f"a value of %{var.loops[-1]} is sent or received outside its relay")
        return lane.relays[var]

    def _address(self, var: Var, thing: Crossing, lane: Lane, is_vector: bool) -> Address:
        (first, step, buffers), index = self._relayed(var, lane), lane.find(var)
        assert isinstance(index, Linear)
        (run, position), stand_in = self._region.definitions[thing], _stand_in(thing)
        source = Access(run.loop.op, run, position, True, stand_in, stand_in, None, plain=False)
        piece, number = lane.piece if is_vector else None, combine("udiv", [index - first, step])
        width, mask = (piece.width, piece.mask) if piece else (None, None)
        return address_at(self._copier.builder, source, buffers[thing], (number,), width, mask, buffers[thing])


def _stand_in(thing: Crossing) -> Value:
    return thing.op.results[0] if isinstance(thing, Cell) else thing
