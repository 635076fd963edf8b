"""Every dependence still runs forwards, and none runs from one thread to another.

An instance's time is the counters of the loops around it, with its position in each sequence on the way. Copies that
advance together come last: first which copy or which vector, and then, for the lanes of one vector, which op.
"""

from __future__ import annotations

from eqloop.analysis import isl
from eqloop.analysis.dependences import Dependence, End
from eqloop.analysis.liberties import Liberty
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.instances import Level, Occurrence
from eqloop.egraph.terms import For, Jammed, Unrolled, Vector
from eqloop.proof.buffers import home_of, within
from eqloop.proof.witnesses import RefutedError, witness

_REVERSED = "{} must run ahead of {}, and would run after it"
_RACE = "{} and {} would race on different threads"


def _is_fork(level: Level) -> bool:
    return isinstance(level.node, For) and level.node.is_forked


class Order:
    """Of one dependence, from one occurrence to another. `ends` are the items that it links."""

    def __init__(
        self,
        analysis: RegionAnalysis,
        dependence: Dependence,
        source: Occurrence,
        sink: Occurrence,
        ends: tuple[End, End],
    ) -> None:
        self._analysis, self._dependence, self._ends = analysis, dependence, ends
        self._source, self._sink = source, sink
        self._copies: list[Level] = []

    def links_copies(self, sizes: isl.Points) -> bool:
        """Whether it can run from one copy to another that advances together with it."""
        levels = [level for level in self._source.shared_levels(self._sink) if level.counter]
        while levels and not isinstance(levels[-1].node, Jammed | Vector):
            levels.pop()
        if not levels:
            return False
        tied = self._source.pairs(self._sink, self._dependence).intersect_params(sizes)
        for level in levels:
            same = isl.moving(tied, self._source.positions(self._sink, level.counter), 0)
            if isinstance(level.node, Jammed | Vector) and not tied.is_subset(same):
                return True
            tied = same
        return False

    def check(self, sizes: isl.Points) -> None:
        if self._dependence.liberty is Liberty.ANY_ORDER and not any(map(_is_fork, self._source.scope.levels)):
            return
        # Level by level, these are the pairs whose times are still equal.
        self._tied = self._source.pairs(self._sink, self._dependence).intersect_params(sizes)
        self._keep_to_one_buffer()
        if self._dependence.liberty is Liberty.ANY_ORDER:
            self._check_races()
            return
        if self._dependence.is_reduction and self._source is not self._sink:
            self._refuse(self._tied, "{} and {} would be added in separate loops")
        for level in self._source.shared_levels(self._sink):
            if self._tied.is_empty():
                return
            if level.counter:
                self._enter(level)
        if self._source is not self._sink:
            if self._source.number > self._sink.number:
                self._refuse(self._tied, _REVERSED)
            return
        for level in self._copies:
            self._advance(level.piece if isinstance(level.node, Vector) else level.counter)
        if self._ends[0].positions[-1] >= self._ends[1].positions[0] and not self._dependence.liberty:
            for level in (level for level in self._copies if isinstance(level.node, Vector)):
                self._advance(level.counter, "{} must run ahead of {}, and they would be lanes of one vector")

    def _keep_to_one_buffer(self) -> None:
        """Accesses that go to different buffers no longer meet. That no value is lost by it is proven apart."""
        ends = zip(self._dependence.accesses, (self._source, self._sink), strict=False)
        homes = [home_of(self._analysis, access, occurrence) for access, occurrence in ends]
        if homes and homes[0] is not homes[1]:
            self._tied = self._tied.subtract(self._tied)
        elif homes and homes[0] is not None:
            self._tied = within(homes[0], self._source, self._sink, self._tied)

    def _check_races(self) -> None:
        """Two updates that may come in either order still must not come at once."""
        for level in self._source.shared_levels(self._sink):
            if _is_fork(level):
                self._advance(level.counter, _RACE)
            elif isinstance(level.node, Jammed | Vector):
                self._copies.append(level)
            elif level.counter:
                self._tied = isl.moving(self._tied, self._source.positions(self._sink, level.counter), 0)

    def _enter(self, level: Level) -> None:
        node = level.node
        if self._dependence.is_reduction and not isinstance(node, For):
            self._advance(level.counter, "{} and {} would be added to each other first")
        elif isinstance(node, Unrolled):
            self._advance(level.counter)
        elif isinstance(node, Jammed) or (isinstance(node, Vector) and not self._has_vector):
            self._copies.append(level)
        else:
            for copies in (copies for copies in self._copies if copies.counter in level.reads):
                self._advance(
                    copies.counter, "{} must run ahead of {}, and their ranges keep them from staying in step"
                )
            is_parallel = self._analysis.region.loops[node.var.loops[-1]].parallel and not self._dependence.is_reduction
            is_parallel &= not (isinstance(node, For) and node.stage == "Serial")
            unordered = "{} must run ahead of {}, and they would be parallel" if is_parallel else None
            self._advance(level.counter, _RACE if _is_fork(level) else unordered)

    @property
    def _has_vector(self) -> bool:
        return any(isinstance(level.node, Vector) for level in self._copies)

    def _advance(self, counter: str, unordered: str | None = None) -> None:
        """With `unordered`, the message for a counter that gives no order at all."""
        positions = self._source.positions(self._sink, counter)
        for sign in (-1, 1) if unordered else (-1,):
            self._refuse(isl.moving(self._tied, positions, sign), unordered or _REVERSED)
        self._tied = isl.moving(self._tied, positions, 0)

    def _refuse(self, pairs: isl.Relation, template: str) -> None:
        if not pairs.is_empty():
            with isl.unlimited():
                raise self._refutation(pairs, template)

    def _refutation(self, pairs: isl.Relation, template: str) -> RefutedError:
        instances = pairs.apply_domain(isl.parse(self._source.instances)).apply_range(isl.parse(self._sink.instances))
        dependence = self._dependence
        cause = dependence.describe(str(dependence.carrier)) if dependence.carrier else dependence.describe_within()
        shown = witness(self._analysis, instances.wrap().flatten(), self._ends, template)
        is_between_copies = any(
            not isl.moving(pairs, self._source.positions(self._sink, level.counter), sign).is_empty()
            for level in self._copies
            for sign in (-1, 1)
        )
        return RefutedError(f"{shown}; {cause}", is_between_copies)
