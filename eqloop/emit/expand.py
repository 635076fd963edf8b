"""Expands a term into code. Several lanes go through it together wherever copies have been jammed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from eqloop.analysis.linear import Linear, combine, never_exceeds
from eqloop.egraph import terms
from eqloop.egraph.leaves import end_of
from eqloop.egraph.motion import Motion
from eqloop.egraph.terms import For, Int, Jammed, Let, Term, Unrolled, Vector
from eqloop.egraph.vectors import masking_obstacle, summed_along
from eqloop.emit.affine_forms import UndecidedError, applied, at_least
from eqloop.emit.arithmetic import compute
from eqloop.emit.code import Branch, Name
from eqloop.emit.lanes import Lane, Partial, Piece
from eqloop.emit.lanewise import first_lanes
from eqloop.emit.locals import Locals
from eqloop.emit.panels import COPY, Panels
from eqloop.emit.partials import Partials, partial_of
from eqloop.emit.relays import Relays
from eqloop.emit.repeats import Repeats, Slots
from eqloop.emit.skipping import Skipping
from eqloop.emit.spans import Span, Spans
from eqloop.emit.statements import Statements
from eqloop.mlir.source import EqloopError


class Expander:
    """With `places_threads`, the term says which loops are parallel, and otherwise the source does."""

    def __init__(self, statements: Statements, places_threads: bool) -> None:
        self._statements, self._places_threads = statements, places_threads
        self._copier = statements.copier
        self._builder = self._copier.builder
        self._spans = Spans(self._copier)
        self._repeats = Repeats(statements, self._spans, self.expand)
        self._sums = Partials(self._copier, statements.memory)
        self._skipping = Skipping(statements, self._spans, self._repeats, self.expand)
        self._relays = Relays(statements, self._spans)
        self._locals = Locals(self._copier, statements.buffers)
        self._panels = Panels(statements, self._spans, self.expand)

    def expand(self, term: Term, lanes: list[Lane]) -> None:
        if term is COPY:
            for lane in lanes:
                self._panels.fill(lane)
        elif isinstance(term, terms.Local):
            self.expand(term.body, self._locals.enter(term, lanes))
        elif isinstance(term, terms.Relay):
            self.expand(term.body, [self._relays.enter(term, lane) for lane in lanes])
        elif isinstance(term, terms.Receiving):
            self.expand(term.body, [self._relays.receive(term, lane) for lane in lanes])
        elif isinstance(term, terms.Sending):
            self.expand(term.body, inside := [lane.child() for lane in lanes])
            for lane in inside:
                self._relays.send(term, lane)
        elif isinstance(term, terms.Packed):
            self.expand(term.body, [self._panels.enter(term, lane) for lane in lanes])
        elif isinstance(term, terms.Binder | Let) and (passed := self._skipping.passed_loop(term, lanes[0])):
            self._skipping.unless_entered(passed, term, lanes)
        elif isinstance(term, terms.Statements):
            for lane in lanes:
                self._statements.emit(end_of(term, self._copier.region), lane)
        elif isinstance(term, terms.Seq):
            for part in term.parts:
                self.expand(part, lanes)
        elif isinstance(term, For):
            self._statements.comment(self._spans.loop(term.var).op)
            if guard := self._skipping.guard(term, lanes[0]):
                self._skipping.unless_guarded(guard, term, lanes)
            elif partials := self._partials_around(term, lanes[0]):
                self._summing_loop(partials, term, lanes)
            else:
                self._loop(term, lanes)
        elif isinstance(term, Unrolled):
            self._by_cases(term, lanes, lambda: self._unrolled(term, lanes))
        elif isinstance(term, Vector):
            self._vector(term, lanes)
        else:
            assert isinstance(term, Jammed | Let)
            self._by_cases(term, lanes, lambda: self.expand(term.body, self._repeats.enter(term, lanes)))

    def _partials(self, term: Vector) -> list[Partial]:
        return [partial_of(*found) for found in summed_along(self._copier.analysis, term)]

    def _partials_around(self, term: For, lane: Lane) -> list[Partial]:
        """Those that a loop over blocks of vectors can carry from one block to the next."""
        body = term.body
        if not isinstance(body, Vector) or lane.piece is not None or self._spans.loop(term.var).parallel:
            return []
        is_even = not isinstance(body.range.trips, int) or (body.range.trips > 0 and body.range.trips % body.lanes == 0)
        return (
            self._partials(body)
            if is_even and term.var.kind in ("Blocks", "Pieces") and term.var.parts == (body.var,)
            else []
        )

    def _summing_loop(self, partials: list[Partial], term: For, lanes: list[Lane]) -> None:
        assert isinstance(term.body, Vector)
        trips, width, builder = term.body.range.trips, term.body.lanes, self._builder
        holders: dict[Lane, list[Lane]] = {}
        entered: dict[Lane, Name | None] = {}
        for lane in lanes:
            count = self._spans.settled(self._spans.of(term.var, term.range, lane)).trips
            if count.high > 0:
                entered[lane] = (
                    None if count.low > 0 else builder.compare("ne", compute(builder, count), builder.constant(0))
                )
                holders[lane] = [
                    replace(lane.child(), part=x) for x in range(trips // width if isinstance(trips, int) else 1)
                ]
                self._sums.open(partials, lane, dict.fromkeys(holders[lane], width), entered[lane])
        if holders:
            self._loop(term, [holder for own in holders.values() for holder in own])
        for lane, own in holders.items():
            self._sums.close(lane, own, entered[lane])

    def _unrolled(self, term: Unrolled, lanes: list[Lane]) -> None:
        # Every copy is bound before any is emitted, since binding can call for a case split.
        copies = self._repeats.enter(Jammed(term.var, term.range, term.body), lanes)
        count = len(copies) // len(lanes)
        for number in range(count):
            self.expand(term.body, copies[number::count])

    def _loop(self, term: For, lanes: list[Lane]) -> None:
        groups: dict[Span, list[Lane]] = {}
        for lane in lanes:
            groups.setdefault(self._spans.of(term.var, term.range, lane), []).append(lane)
        if self._forks(term, lanes[0]):
            for group in self._repeats.agreeing(term, lanes):
                self._by_cases(term, group, lambda group=group: self._repeats.parallel(term, group))  # type: ignore[misc]
        elif len(groups) == 1:
            self._sequential(term, lanes, *groups)
        else:
            self._ragged(term, lanes, groups)

    def _forks(self, term: For, lane: Lane) -> bool:
        """Whether it is emitted as a parallel loop. One that has moved inside another runs on that one's thread."""
        loop = self._spans.loop(term.var)
        if lane.filling is not None or loop.reduces:
            # An affine reduction starts from no value, which a sequential loop could not carry.
            return lane.filling is None and (loop.affine or not self._places_threads)
        if self._places_threads:
            return term.is_forked and not lane.forks
        is_nested_as_written = all(op is not loop.op and op in loop.op.ancestors() for op in lane.forks)
        return loop.parallel and is_nested_as_written and not self._repeats.leaves_fork_to_inner(term)

    def _sequential(self, term: For, lanes: list[Lane], span: Span) -> None:
        self._by_cases(term, lanes, lambda: self._repeats.sequential(term, lanes, span))

    def _ragged(self, term: For, lanes: list[Lane], groups: dict[Span, list[Lane]]) -> None:
        """The lanes share the range that they all have, and each group of equal ranges runs its own fringe."""
        spans = list(groups)
        common = next((span for span in spans if all(never_exceeds(span.trips, x.trips) for x in spans)), None)
        last = next((span for span in spans if all(never_exceeds(x.first, span.first) for x in spans)), None)
        is_plain = term.var.kind != "Pieces" and self._spans.loop(term.var).header.type == "index"
        alike = is_plain and all(span.step == spans[0].step for span in spans) and spans[0].step.number is not None
        alike = alike and self._copier.analysis.extent(self._spans.loop(term.var)).ordered
        if alike and common and all(span.first == common.first for span in spans):
            self._sequential(term, lanes, replace(common, is_source_range=False))
            for span, group in groups.items():
                first = common.first + common.trips * span.step
                limits = span.limits or (span.first + span.trips * span.step,)
                self._sequential(term, group, Span(first, span.trips - common.trips, span.step, limits))
        elif alike and last and last.limits and last.step.number == 1 and all(x.limits == last.limits for x in spans):
            for span, group in groups.items():
                head = Span(span.first, span.trips - last.trips, span.step, (*span.limits, last.first))
                self._sequential(term, group, head)
            self._sequential(term, lanes, replace(last, is_source_range=False))
        else:
            for span, group in groups.items():
                self._sequential(term, group, replace(span, is_source_range=False))

    def _vector(self, term: Vector, lanes: list[Lane]) -> None:
        if lanes[0].piece is not None:
            # The lanes are taken by an outer loop already.
            self._loop(For("", term.var, term.range, term.body), lanes)
            return

        def in_pieces() -> None:
            pieces = {lane: own for lane in lanes if (own := self._pieces(term, lane))}
            partials = self._partials(term) if lanes[0].part is None else []
            for lane, own in pieces.items() if partials else ():
                self._sums.open(partials, lane, {x: x.piece.width for x in own if x.piece}, None)
            if pieces:
                self.expand(term.body, [piece for own in pieces.values() for piece in own])
            for lane, own in pieces.items() if partials else ():
                self._sums.close(lane, own, None)

        self._by_cases(term, lanes, in_pieces)

    def _pieces(self, term: Vector, lane: Lane) -> list[Lane]:
        loop, span = self._spans.loop(term.var), self._spans.settled(self._spans.of(term.var, term.range, lane))
        count, step = span.trips.number, span.step.number
        capped = (
            isinstance(term.range.trips, Int) and term.range.trips[0] == "Min" and term.lanes in term.range.trips[1]
        )
        if step is None or (count is None and not capped and span.trips.high > term.lanes):
            raise EqloopError(f"a vector of {loop} needs a constant step, and a count that is constant or fits it")
        pieces = []
        starts = range(0, term.lanes if count is None else count, term.lanes)
        for start in starts if lane.part is None else starts[lane.part : lane.part + 1]:
            used = span.trips if count is None else Linear(min(term.lanes, count - start))
            width = used.number if used.number and lane.part is None else term.lanes
            if width & (width - 1) and masking_obstacle(self._copier.analysis, term) is None:
                width = min(term.lanes, 1 << width.bit_length())
            mask = None if used.number == width else first_lanes(self._builder, used, width)
            pieces.append(lane.child())
            pieces[-1].piece = Piece(Motion.of(self._copier.analysis, term.var, step), width, used, mask)
            self._spans.bind(term.var, span.first + start * step, pieces[-1])
        return pieces

    def _by_cases(self, term: Term, lanes: list[Lane], emit: Callable[[], None]) -> None:
        """Emits the term, or if it needs a min or max decided, an affine.if with the term in each arm."""
        slots = Slots(self._copier.region, term, lanes)
        before = slots.values
        try:
            emit()
        except UndecidedError as undecided:
            atom = undecided.atom
        else:
            return
        first, second, *others = atom.operands
        test = at_least(first, second) if atom.kind == "max" else at_least(second, first)
        header = ["affine.if ", *applied(self._builder, [test], "affine_set<{} : ({} >= 0)>")]
        arms = []
        for winner in (first, second):
            slots.values = before
            self._spans.decided[atom] = combine(atom.kind, [winner, *others])
            with self._builder.nested() as block:
                self._by_cases(term, lanes, emit)
            arms.append((block, slots.names))
        del self._spans.decided[atom]
        results: list[Name] = self._repeats.fresh(slots)
        slots.values = list(results)
        self._builder.add(Branch(header, "affine", arms, results, test))
