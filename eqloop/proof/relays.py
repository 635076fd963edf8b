"""A value that crosses a cut is loaded from the element that its own iteration has stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqloop.analysis import isl
from eqloop.analysis.dependences import Dependence, Dependences, End
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.instances import Occurrence, Stored
from eqloop.egraph.leaves import items_of
from eqloop.egraph.operands import MOST_PACKED_BYTES, most_trips
from eqloop.egraph.relays import Crossing, crossing_obstacle, received
from eqloop.egraph.terms import Receiving, Relay, Sending
from eqloop.loops.model import Region
from eqloop.proof.buffers import within
from eqloop.proof.order import Order
from eqloop.proof.witnesses import RefutedError


def receiver(region: Region, occurrence: Occurrence, thing: Crossing) -> Stored | None:
    """The term around the occurrence that loads it."""
    around = reversed(occurrence.scope.stored)
    return next((x for x in around if isinstance(x.node, Receiving) and thing in received(region, x.node)), None)


class Relays:
    def __init__(self, analysis: RegionAnalysis, dependences: Dependences, sizes: isl.Points) -> None:
        self._analysis, self._region, self._dependences, self._sizes = analysis, analysis.region, dependences, sizes

    def check(self, occurrences: Sequence[Occurrence]) -> None:
        for use in occurrences:
            for end in (x for x in use.scope.stored if isinstance(x.node, Sending | Receiving)):
                self._check_range(_relay(use, end), end)
            for thing in dict.fromkeys(x for item in items_of(use.items) for x in self._region.needs(item)):
                if (loading := receiver(self._region, use, thing)) is not None:
                    self._check_use(thing, use, loading, occurrences)

    def _check_range(self, relay: Stored, end: Stored) -> None:
        assert isinstance(relay.node, Relay)
        name, inner = relay.node.var.loops[-1], end.outer[len(relay.outer) :]
        if (
            not isinstance(relay.node.range.step, int)
            or most_trips(self._analysis, relay.node.range.trips) > MOST_PACKED_BYTES
        ):
            raise RefutedError(f"the buffers for the iterations of %{name} would have no bound on their size")
        if any(level.node.var.loops != (name,) for level in inner) or end.outside is None:
            raise RefutedError(f"a value would be handed on in something other than an iteration of %{name}")
        if not isl.parse(end.outside).intersect_params(self._sizes).is_empty():
            raise RefutedError(f"an iteration of %{name} would have no element in the buffers of its relay")

    def _check_use(self, thing: Crossing, use: Occurrence, end: Stored, occurrences: Sequence[Occurrence]) -> None:
        assert isinstance(end.node, Receiving)
        lost = RefutedError(f"{thing.name} would not be received from the iteration that computes it")
        if obstacle := crossing_obstacle(self._region, [thing], self._region.loops[end.node.var.loops[0]]):
            raise RefutedError(obstacle)
        relay = _relay(use, end)
        for flow in self._flows(thing, use):
            for source in (x for x in occurrences if flow.between(x.items, use.items)):
                pairs = source.pairs(use, flow).intersect_params(self._sizes)
                sends = any(isinstance(x.node, Sending) and _relay(source, x) is relay for x in source.scope.stored)
                shared = end if end in source.scope.stored else relay if sends else None
                if not (pairs.is_empty() or (shared and pairs.is_subset(within(shared, source, use, pairs)))):
                    raise lost
                if shared is relay and not pairs.is_empty():
                    Order(self._analysis, flow, source, use, (flow.source, flow.sink)).check(self._sizes)

    def _flows(self, thing: Crossing, use: Occurrence) -> Iterator[Dependence]:
        """From its definition, and from each assignment to it in the same iteration of the loop that defines it."""
        run, position = self._region.definitions[thing]
        yield self._dependences.in_one_iteration(End(run, range(position, position + 1)), use.items)
        inside = [loop for loop in use.items.run.loop.path if loop not in run.loop.path]
        found = [x for loop in inside for x in self._dependences.carried_by(loop)]
        earlier = (other for other in run.loop.runs if other.number < use.items.run.number)
        found += [x for other in earlier for x in self._dependences.within_iteration(other, use.items.run)]
        yield from (dependence for dependence in found if dependence.cell is thing)


def _relay(occurrence: Occurrence, end: Stored) -> Stored:
    assert isinstance(end.node, Sending | Receiving)
    around = reversed(occurrence.scope.stored[: occurrence.scope.stored.index(end)])
    if relay := next((x for x in around if isinstance(x.node, Relay) and x.node.var == end.node.var), None):
        return relay
    raise RefutedError(f"a value of %{end.node.var.loops[-1]} would be sent or received outside its relay")
