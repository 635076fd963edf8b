"""Emits loops, and turns the cells that their bodies assign back into iter_args and reductions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqloop.analysis.hazards import faults_when_counted
from eqloop.analysis.reductions import combiner_of
from eqloop.egraph import terms
from eqloop.egraph.leaves import end_of, items_of
from eqloop.egraph.relays import received
from eqloop.egraph.terms import For, Jammed, Let, Term, mentions
from eqloop.emit.code import Carried, Dimension, Line, Name, Repeat, Text, commas
from eqloop.emit.headers import dimension, has_iteration, parallel_header, sequential_header
from eqloop.emit.lanes import Lane
from eqloop.emit.spans import Span, Spans
from eqloop.emit.statements import Statements
from eqloop.loops.model import Cell, Declare, Loop, Region, Yield
from eqloop.mlir import ir
from eqloop.mlir.source import EqloopError


class Slots:
    """The cells that a term assigns and that outlive it: one for each lane that has its own."""

    def __init__(self, region: Region, term: Term, lanes: list[Lane]) -> None:
        leaves = dict.fromkeys(part for part in terms.walk(term) if isinstance(part, terms.Statements))
        ends = [item for leaf in leaves for item in items_of(end_of(leaf, region))[-2:]]
        declared = {cell for statement in ends if isinstance(statement, Declare) for cell in statement.cells}
        receiving = (part for part in terms.walk(term) if isinstance(part, terms.Receiving))
        declared.update(thing for part in receiving for thing in received(region, part) if isinstance(thing, Cell))
        assigned = [cell for statement in ends if isinstance(statement, Yield) for cell in statement.cells]
        # In the order of the loop that carries them, so that its results can keep their names.
        ordered = [cell for loop in region.loops.values() for cell in loop.cells if cell in assigned]
        cells = [cell for cell in dict.fromkeys(ordered) if cell not in declared]
        runs = {region.run(leaf.run) for leaf in leaves}
        cells += [cell for one in lanes[0].partials if one.source.run in runs for cell in one.cells]
        self.keys: list[tuple[Lane, Cell]] = list(dict.fromkeys((x.owner(cell), cell) for x in lanes for cell in cells))

    @property
    def values(self) -> Sequence[Name | None]:
        return [lane.cells[cell] for lane, cell in self.keys]

    @values.setter
    def values(self, values: Sequence[Name | None]) -> None:
        for (lane, cell), value in zip(self.keys, values, strict=True):
            lane.cells[cell] = value

    @property
    def names(self) -> list[Name]:
        found = [value for value in self.values if value is not None]
        if len(found) < len(self.keys):
            raise EqloopError("a part of a parallel loop's reduction has no value to start from")
        return found


class Repeats:
    def __init__(self, statements: Statements, spans: Spans, expand: Callable[[Term, list[Lane]], None]) -> None:
        self._statements = statements
        self._copier = statements.copier
        self._builder = self._copier.builder
        self._spans = spans
        self._expand = expand

    def fresh(self, slots: Slots) -> list[Name]:
        return [self._builder.name(cell.name[1:], self._statements.type_of(cell, lane)) for lane, cell in slots.keys]

    def enter(self, term: Jammed | Let, lanes: list[Lane]) -> list[Lane]:
        """The lanes of the term's body."""
        entered = []
        for lane in lanes:
            if isinstance(term, Let):
                values = [self._spans.integer(term.value, lane)]
            else:
                first, trips, step = (self._spans.integer(part, lane) for part in term.range[:3])
                if trips.number is None:
                    raise EqloopError(f"the number of copies of {self._spans.loop(term.var)} is not a constant")
                values = [first + step * number for number in range(trips.number)]
            for number, value in enumerate(values):
                entered.append(lane.inside(term))
                entered[-1].copy = lane.copy if isinstance(term, Let) else number
                self._spans.bind(term.var, value, entered[-1])
        return entered

    def sequential(self, term: For, lanes: list[Lane], span: Span) -> None:
        loop, span = self._spans.loop(term.var), self._spans.settled(span)
        if _is_needless(term, span):
            return
        one = self._dimension(term, span)
        header, runs = sequential_header(self._builder, one, loop.affine), self._runs([one])
        slots = Slots(self._copier.region, term, lanes)
        initial = slots.names
        with self._builder.nested() as body:
            slots.values = arguments = self.fresh(slots)
            self._expand(term.body, self._bind(term, one, lanes))
            yielded = slots.names
        slots.values = results = self.fresh(slots)
        carried = list(map(Carried, initial, arguments, yielded, results))
        after = f" : {one.index.type}" * (one.index.type != "index")
        dialect = "affine" if loop.affine else "scf"
        guardable = span.is_source_range and not faults_when_counted(self._copier.analysis, loop)
        repeat = Repeat(header, [one], after, body, loop.op, dialect, False, runs, guardable, carried)
        repeat.is_remainder = term.var.kind == "Pieces" or (bool(span.limits) and not span.is_source_range)
        repeat.has_copies = _has_copies(term, lanes)
        self._builder.add(repeat)

    def agreeing(self, term: For, lanes: list[Lane]) -> list[list[Lane]]:
        """The groups of lanes in which a parallel loop has the same ranges."""
        loops, groups = [part for part in self._band(term) if isinstance(part, For)], dict[object, list[Lane]]()
        for lane in lanes:
            groups.setdefault(tuple(self._spans.of(part.var, part.range, lane) for part in loops), []).append(lane)
        return list(groups.values())

    def parallel(self, term: For, lanes: list[Lane]) -> None:
        loop, band, slots = self._spans.loop(term.var), self._band(term), Slots(self._copier.region, term, lanes)
        spans = {x: self._spans.settled(self._spans.of(x.var, x.range, lanes[0])) for x in band if isinstance(x, For)}
        if not slots.keys and any(_is_needless(part, span) for part, span in spans.items()):
            return
        dimensions = {part: self._dimension(part, span) for part, span in spans.items()}
        header = parallel_header(self._builder, list(dimensions.values()), loop.affine)
        runs, before = self._runs(list(dimensions.values())), slots.values
        if slots.keys and loop.affine:
            header += [" reduce (", *commas(f'"{cell.reducer}"' for _, cell in slots.keys), ")"]
        elif slots.keys:
            header += [" init (", *commas(slots.names), ")"]
        with self._builder.nested() as body:
            slots.values, inside, body.is_parallel = [None] * len(slots.keys), lanes, True
            for part in band:
                inside = (
                    self._bind(part, dimensions[part], inside) if isinstance(part, For) else self.enter(part, inside)
                )
            for lane in inside:
                lane.forks = (*lane.forks, loop.op)
            self._expand(band[-1].body, inside)
            reduced = [(name, combiner_of(cell)) for name, (_, cell) in zip(slots.names, slots.keys, strict=True)]
            if ending := self._ending(loop, slots, inside[0]):
                reducers = loop.op.body.operations[-1].size * len(slots.keys) // len(loop.cells) if slots.keys else 0
                opaque = bool(slots.keys) and loop.runs[-1] in self._copier.analysis.effects.unknown
                self._builder.add(Line(ending, opaque=opaque, size=reducers))
                body.has_terminator = True
        results = self.fresh(slots)
        dialect = "affine" if loop.affine else "scf"
        repeat = Repeat(header, list(dimensions.values()), "", body, loop.op, dialect, True, runs, False, [], results)
        repeat.terms, repeat.fork = reduced, term if term.is_forked else None
        repeat.has_copies = _has_copies(term, lanes)
        self._builder.add(repeat)
        # An affine.parallel starts from the identity, so what the cells held is still to be added.
        slots.values = before if loop.affine else [None] * len(results)
        for (lane, cell), result in zip(slots.keys, results, strict=True):
            self._statements.assign(cell, result, lane)

    def leaves_fork_to_inner(self, term: For) -> bool:
        """Whether its band has just one iteration, and another dimension of its op lies further in."""
        band, op = self._band(term), self._spans.loop(term.var).op
        is_single = all(part.range.trips == 1 for part in band if isinstance(part, For))
        inner = (part for part in terms.walk(band[-1].body) if isinstance(part, For))
        return is_single and any(self._spans.loop(part.var).op is op for part in inner)

    def _band(self, term: For) -> list[For | Jammed | Let]:
        """The dimensions that go back into one op, and the copies made between them."""
        op = self._spans.loop(term.var).op
        band: list[For | Jammed | Let] = [term]
        end, inner = 1, term.body
        while not term.is_forked and isinstance(inner, For | Jammed | Let) and self._spans.loop(inner.var).op is op:
            band.append(inner)
            if isinstance(inner, For):
                used = {leaf.operands[0] for part in inner.range for leaf in mentions(part)}
                if used & {part.var for part in band}:
                    break
                end = len(band)
            inner = inner.body
        return band[:end]

    def _ending(self, loop: Loop, slots: Slots, lane: Lane) -> Text:
        if not slots.keys:
            return [] if loop.affine else ["scf.reduce"]
        operands: Text = [*commas(slots.names), " : ", *commas(cell.type for _, cell in slots.keys)]
        if loop.affine:
            return ["affine.yield ", *operands]
        regions = []
        for _, cell in slots.keys:
            assert isinstance(cell.reducer, ir.Region)
            group = cell.reducer.group
            regions.append(self._copier.text(cell.op.body.operations[-1], lane, group.start, group.end))
        return ["scf.reduce(", *operands, ") ", *commas(regions)]

    def _dimension(self, term: For, span: Span) -> Dimension:
        return dimension(self._copier.analysis, self._spans.loop(term.var), term, span, self._builder.level + 1)

    def _runs(self, dimensions: list[Dimension]) -> Name | None:
        return has_iteration(self._builder, dimensions) if self._statements.sharing else None

    def _bind(self, term: For, one: Dimension, lanes: list[Lane]) -> list[Lane]:
        inside = [lane.inside(term) for lane in lanes]
        for lane in inside:
            self._spans.bind(term.var, one.value, lane)
        return inside


def _has_copies(term: For, lanes: list[Lane]) -> bool:
    return len(lanes) > 1 or any(isinstance(part, Jammed | terms.Unrolled) for part in terms.walk(term))


def _is_needless(term: For, span: Span) -> bool:
    """An empty part of a split loop. A loop that stands for whole source loops stays, even if they are empty."""
    return span.trips.number == 0 and not span.is_source_range and term.var.kind != "Coalesced"
