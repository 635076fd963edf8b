"""Where a term moves data into a buffer, every load still gets its value from the same store."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.analysis import isl
from eqloop.analysis.dataflow import value_flows
from eqloop.analysis.dependences import Dependence, Dependences
from eqloop.analysis.effects import Access
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.instances import Occurrence, Stored
from eqloop.egraph.terms import Jammed, Local, Packed, chosen_bits
from eqloop.mlir.ir import Value
from eqloop.proof.witnesses import RefutedError


class Buffers:
    def __init__(self, analysis: RegionAnalysis, dependences: Dependences, sizes: isl.Points) -> None:
        self._analysis, self._dependences, self._sizes = analysis, dependences, sizes

    def check(self, occurrences: Sequence[Occurrence]) -> None:
        analysis, dependences = self._analysis, self._dependences
        moved = {array for one in occurrences for stored in one.scope.stored for array in _arrays(analysis, stored)}
        if dependences is not analysis.dependences and (visible := moved.difference(analysis.temporaries)):
            name = min(array.name for array in visible)
            raise RefutedError(f"{name} would go to a buffer, though another memref may overlap it")
        for load in analysis.loads:
            sinks = [x for x in occurrences if x.holds(load)]
            is_copied = any(self._copies(load, sink) for sink in sinks)
            if load.memref in moved or is_copied:
                is_exact = load.memref in analysis.workspaces and not is_copied
                for flow in value_flows(dependences, load) if is_exact else dependences.flows_into(load):
                    self._check_flow(flow, [x for x in occurrences if x.holds(flow.accesses[0])], sinks)
        for access in analysis.effects.all():
            if access.memref in moved and access.memref not in analysis.temporaries:
                self._check_visible(access, occurrences)

    def _check_visible(self, access: Access, occurrences: Sequence[Occurrence]) -> None:
        """A buffer starts with nothing of the array that it stands for, and leaves nothing in it."""
        stores = [x for x in self._analysis.effects.all() if x.writes and x.memref is access.memref]
        line, name = self._analysis.region.line_of(access.op), access.memref.name
        for one in (x for x in occurrences if x.holds(access) and home_of(self._analysis, access, x)):
            left = isl.parse(one.instances).domain().intersect_params(self._sizes)
            for flow in (
                x for sink in (stores if access.writes else [access]) for x in self._dependences.flows_into(sink)
            ):
                source, sink = flow.accesses
                if not access.writes:
                    for other in (x for x in occurrences if x.holds(source)):
                        left = left.subtract(other.pairs(one, flow).range())
                elif source is access:
                    for other in (x for x in occurrences if x.holds(sink)):
                        left = left.subtract(one.pairs(other, flow).domain())
            if not left.is_empty():
                lost = f"the store at line {line} would go to a buffer, and {name} would not get its value"
                raise RefutedError(
                    lost if access.writes else f"line {line} would load from a buffer what only {name} holds"
                )

    def _check_flow(self, flow: Dependence, sources: list[Occurrence], sinks: list[Occurrence]) -> None:
        store, load = flow.accesses
        lines = [self._analysis.region.line_of(access.op) for access in flow.accesses]
        elsewhere = "the store at line {} would go to a buffer from which line {} does not load".format(*lines)
        stale = "the store at line {} would change an element of which line {} loads an older copy".format(*lines)
        ends = [*((store, x) for x in sources), *((load, x) for x in sinks)]
        bound = {name for _, one in ends for level in one.scope.levels for name in level.node.var.loops}
        is_inside = sources and sinks and (flow.carrier is None or flow.carrier.name in bound)
        for access, one in (end for end in ends if not is_inside and home_of(self._analysis, *end)):
            pairs = isl.parse(flow.pairs) if access is store else isl.parse(flow.pairs).reverse()
            if not isl.parse(one.instances).apply_range(pairs).intersect_params(self._sizes).is_empty():
                raise RefutedError(elsewhere)
        for sink in sinks:
            home = home_of(self._analysis, load, sink)
            for source in sources:
                copies = [x for x in self._copies(load, sink) if x in source.scope.stored]
                if not (home or copies or home_of(self._analysis, store, source)):
                    continue
                pairs = source.pairs(sink, flow).intersect_params(self._sizes)
                if home_of(self._analysis, store, source) is not home and not pairs.is_empty():
                    raise RefutedError(elsewhere)
                if home in source.scope.stored and not pairs.is_subset(within(home, source, sink, pairs)):
                    raise RefutedError(elsewhere)
                if any(not within(copy, source, sink, pairs).is_empty() for copy in copies):
                    raise RefutedError(stale)
                if any(not within(copy, source, sink, pairs, or_beside=True).is_empty() for copy in copies):
                    raise RefutedError(stale, is_between_copies=True)

    def _copies(self, load: Access, occurrence: Occurrence) -> list[Stored]:
        loads, around = self._analysis.loads, occurrence.scope.stored
        return [x for x in around if isinstance(x.node, Packed) and load in chosen_bits(x.node.mask, loads)]


def home_of(analysis: RegionAnalysis, access: Access, occurrence: Occurrence) -> Stored | None:
    """The Local whose buffer it goes to there."""
    around = (x for x in reversed(occurrence.scope.stored) if isinstance(x.node, Local))
    return next((x for x in around if access.memref in _arrays(analysis, x)), None)


def _arrays(analysis: RegionAnalysis, stored: Stored) -> list[Value]:
    return chosen_bits(stored.node.mask, analysis.localizable) if isinstance(stored.node, Local) else []


def within(
    stored: Stored, source: Occurrence, sink: Occurrence, pairs: isl.Relation, or_beside: bool = False
) -> isl.Relation:
    """The pairs that lie in one run of its body, or else in runs that advance together."""
    for level in (x for x in stored.outer if x.counter and not (or_beside and isinstance(x.node, Jammed))):
        pairs = isl.moving(pairs, source.positions(sink, level.counter), 0)
    return pairs
