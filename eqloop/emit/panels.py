"""Copies a Packed's operands into buffers that hold the elements in the order in which its body reads them.

The loop that goes along the lanes of vectors is cut into panels, each as wide as one block of vectors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Atom, Linear, combine
from eqloop.egraph.leaves import leaves_of
from eqloop.egraph.motion import Motion
from eqloop.egraph.operands import Operand, operand_of, precomputed
from eqloop.egraph.terms import For, Int, Jammed, Let, Packed, Range, Seq, Term, Var, Vector, chosen_bits
from eqloop.emit.code import Name
from eqloop.emit.lanes import Lane
from eqloop.emit.spans import Spans
from eqloop.emit.statements import Statements
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import scalar_bits

_COPIED_BITS = 256  # of a vector that copies a row which the body reads by elements
COPY = Seq(())  # the statement of a nest that fills a buffer


class _Cut(NamedTuple):
    loop: For
    width: int  # of a panel
    lanes: int


@dataclass(frozen=True)
class _Panels:
    buffer: Name
    firsts: dict[For, Linear]  # for the loop of each axis
    cut: _Cut | None

    def subscripts(self, source: Sequence[Linear], lane: Lane) -> dict[object, Linear]:
        found: dict[object, Linear] = {loop: self._number(loop, lane) for loop in self.firsts}
        if self.cut is not None:
            split = [found[self.cut.loop], Linear(self.cut.width)]
            found[self.cut.loop], found["lane"] = combine("udiv", split), combine("urem", split)
        return found

    def is_dense(self, access: Access, lane: Lane) -> bool:
        """Whether the lane's vector lies along one row of a panel."""
        if self.cut is None or lane.piece is None:
            return False
        loop, rates = self.cut.loop, lane.piece.motion.rates
        if {x.var: rates[x.var] for x in self.firsts if x.var in rates} != {loop.var: loop.range.step}:
            return False
        return self._number(loop, lane).divisor % self.cut.lanes == 0 and lane.piece.width <= self.cut.lanes

    def _number(self, loop: For, lane: Lane) -> Linear:
        index = lane.find(loop.var)
        assert isinstance(index, Linear) and isinstance(loop.range.step, int)
        offset = (index - self.firsts[loop]).substitute(lambda atom: _in_steps(atom, self.buffer.level))
        return combine("udiv", [offset, Linear(loop.range.step)])


def _in_steps(atom: Atom, level: int) -> Linear | None:
    """An index as its first value and a number of steps, which shows what divides its distance from that value."""
    if not isinstance(atom, Name) or atom.steps is None or atom.steps[1] == 1 or atom.level <= level:
        return None
    first, step = atom.steps
    return first + combine("udiv", [Linear.of(atom) - first, Linear(step)]) * step


class Panels:
    def __init__(self, statements: Statements, spans: Spans, expand: Callable[[Term, list[Lane]], None]) -> None:
        self._statements, self._spans, self._expand = statements, spans, expand
        self._analysis = statements.copier.analysis

    def enter(self, term: Packed, lane: Lane) -> Lane:
        """Emits the copying, and gives the lane for the body."""
        inside, made = lane.child(), dict[object, _Panels]()
        for load in chosen_bits(term.mask, self._analysis.loads) if lane.piece is None and not lane.flattened else ():
            if isinstance(operand := operand_of(self._analysis, term.written, load), str):
                raise EqloopError(operand)
            if (key := (load.run, load.memref, load.subscripts, *operand.ops[1:])) not in made:
                made[key], filling = self._layout(operand, term.body, lane), lane.child()
                filling.packed, filling.filling = {operand.ops[-1]: (load, made[key])}, operand.ops[-1]
                self._expand(self._copying(operand, made[key]), [filling])
            inside.packed = {**inside.packed, operand.ops[-1]: (load, made[key])}
        return inside

    def fill(self, lane: Lane) -> None:
        """One element of a buffer, or one vector."""
        assert lane.filling is not None
        (load, window), source, target = lane.packed[lane.filling], lane.child(), lane.child()
        source.packed, target.windows, memory = {}, {load: window}, self._statements.memory
        for op in precomputed(self._analysis, load):
            self._statements.operation(op, source)
        value = self._statements.vectorizer.value(lane.filling.results[0], source)
        memory.store(memory.address(load, target, lane.piece.width if lane.piece else None), value)

    def _layout(self, operand: Operand, body: Term, lane: Lane) -> _Panels:
        load, by_name = operand.load, {loop.var.loops[0]: loop for loop in operand.lengths}
        leaves = leaves_of(body, self._analysis.region)
        path = next((x.path for x in leaves if x.items.holds(load)), ())
        order = [by_name[name] for node in (*path, *by_name.values()) for name in node.var.loops if name in by_name]
        vector, cut = next((node for node in path if isinstance(node, Vector)), None), None
        if vector is not None and vector.var.kind == "Index" and vector.var.loops[0] in by_name:
            count = vector.range.trips if isinstance(vector.range.trips, int) else 1
            cut = _Cut(by_name[vector.var.loops[0]], max(-(-count // vector.lanes), 1) * vector.lanes, vector.lanes)
        firsts = {loop: self._spans.integer(loop.range.first, lane) for loop in order}
        shape = [-(-operand.lengths[x] // (cut.width if cut and x is cut.loop else 1)) for x in firsts]
        shape, element = shape + ([cut.width] if cut else []), operand.ops[-1].results[0].type or ""
        return _Panels(self._statements.buffers.new("packed", shape, element), firsts, cut)

    def _copying(self, operand: Operand, panels: _Panels) -> Term:
        """It goes along the array's rows. A loop that does not move the load runs once, unless it is empty."""
        body: Term = COPY
        for binding in (node for node in reversed(operand.path) if isinstance(node, Let)):
            body = replace(binding, body=body)
        loops, cut = list(operand.lengths), panels.cut
        along = next((loop for loop in loops if self._is_dense(operand, loop)), None)
        is_row_of_both = along is loops[-1] is list(panels.firsts)[-1] if loops else False
        if cut is None and along is not None and is_row_of_both and (lanes := self._lanes(operand)) > 1:
            cut, along = _Cut(along, lanes, lanes), None
        if cut is not None:
            loops = [loop for loop in loops if loop is not cut.loop and loop is not along]
            if along is not None and along is not cut.loop:
                # Square blocks, which the pass over gathers turns into shuffles.
                body = _in_blocks(along, cut.lanes, lambda part: Jammed(along.var, part, body), body)
            body = _in_vectors(cut, body)
        for loop in reversed(loops):
            body = replace(loop, body=body)
        for idle in (x for x in reversed(operand.path) if isinstance(x, For) and x not in operand.lengths):
            first, trips, step = idle.range
            is_entered = isinstance(trips, int) and trips > 0
            once = replace(idle, range=Range(first, Int("Min", (trips, 1)), step), body=body)
            body = Let(idle.var, first, body) if is_entered else once
        return body

    def _lanes(self, operand: Operand) -> int:
        return _COPIED_BITS // max(scalar_bits(op.results[0].type) or 64 for op in operand.ops)

    def _is_dense(self, operand: Operand, loop: For) -> bool:
        motion = Motion.of(self._analysis, loop.var, loop.range.step if isinstance(loop.range.step, int) else None)
        lanes = motion.along(operand.path[operand.path.index(loop) + 1 :]).lanes
        return lanes is not None and lanes.is_dense(operand.load)


def _in_blocks(loop: For, size: int, block: Callable[[Range], Term], body: Term) -> Term:
    """Whole blocks of the loop's iterations, and then the body for each one that is left."""
    first, trips, step = loop.range
    blocks, starts = Int("Div", (trips, size)), Var("Blocks", loop.var.loops, (loop.var,))
    main = For(
        "", starts, Range(first, blocks, Int("Mul", (step, size))), block(Range(Int("Val", (starts,)), size, step))
    )
    done = Int("Mul", (blocks, size))
    rest = Range(Int("Add", (first, Int("Mul", (done, step)))), Int("Sub", (trips, done)), step)
    return Seq((main, For("", loop.var, rest, body)))


def _in_vectors(cut: _Cut, body: Term) -> Term:
    return _in_blocks(cut.loop, cut.lanes, lambda part: Vector(cut.loop.var, part, cut.lanes, body), body)
