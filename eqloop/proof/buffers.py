"""Where a term moves data into a buffer, every load still gets its value from the same store."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.analysis import isl
from eqloop.analysis.dependences import Dependence, Dependences
from eqloop.analysis.effects import Access
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.instances import Occurrence, Stored
from eqloop.egraph.terms import Jammed, Local, Packed, chosen_bits
from eqloop.proof.witnesses import RefutedError


class Buffers:
    def __init__(self, analysis: RegionAnalysis, dependences: Dependences, sizes: isl.Points) -> None:
        self._analysis, self._dependences, self._sizes = analysis, dependences, sizes

    def check(self, occurrences: Sequence[Occurrence]) -> None:
        for load in self._analysis.loads:
            sinks = [x for x in occurrences if x.holds(load)]
            if load.memref in self._analysis.temporaries or any(self._copies(load, sink) for sink in sinks):
                for flow in self._dependences.flows_into(load):
                    self._check_flow(flow, [x for x in occurrences if x.holds(flow.accesses[0])], sinks)

    def _check_flow(self, flow: Dependence, sources: list[Occurrence], sinks: list[Occurrence]) -> None:
        store, load = flow.accesses
        lines = [self._analysis.region.line_of(access.op) for access in flow.accesses]
        elsewhere = "the store at line {} would go to a buffer from which line {} does not load".format(*lines)
        stale = "the store at line {} would change an element of which line {} loads an older copy".format(*lines)
        for sink in sinks:
            home = self._home(load, sink)
            if home is not None and not sources:
                raise RefutedError(elsewhere)
            for source in sources:
                copies = [x for x in self._copies(load, sink) if x in source.scope.stored]
                if not (home or copies or self._home(store, source)):
                    continue
                pairs = source.pairs(sink, flow).intersect_params(self._sizes)
                if self._home(store, source) is not home and not pairs.is_empty():
                    raise RefutedError(elsewhere)
                if home in source.scope.stored and not pairs.is_subset(within(home, source, sink, pairs)):
                    raise RefutedError(elsewhere)
                if any(not within(copy, source, sink, pairs).is_empty() for copy in copies):
                    raise RefutedError(stale)
                if any(not within(copy, source, sink, pairs, or_beside=True).is_empty() for copy in copies):
                    raise RefutedError(stale, is_between_copies=True)

    def _home(self, access: Access, occurrence: Occurrence) -> Stored | None:
        arrays, around = self._analysis.temporaries, reversed(occurrence.scope.stored)
        return next(
            (x for x in around if isinstance(x.node, Local) and access.memref in chosen_bits(x.node.mask, arrays)),
            None,
        )

    def _copies(self, load: Access, occurrence: Occurrence) -> list[Stored]:
        loads, around = self._analysis.loads, occurrence.scope.stored
        return [x for x in around if isinstance(x.node, Packed) and load in chosen_bits(x.node.mask, loads)]


def within(
    stored: Stored, source: Occurrence, sink: Occurrence, pairs: isl.Relation, or_beside: bool = False
) -> isl.Relation:
    """The pairs that lie in one run of its body, or else in runs that advance together."""
    for level in (x for x in stored.outer if x.counter and not (or_beside and isinstance(x.node, Jammed))):
        pairs = isl.moving(pairs, source.positions(sink, level.counter), 0)
    return pairs
