"""Every instance of the source runs exactly once, and nothing else does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise

from eqloop.analysis import isl
from eqloop.analysis.dependences import End
from eqloop.analysis.iterations import named, relation, spell
from eqloop.analysis.linear import Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.instances import Joined, Occurrence
from eqloop.loops.model import Loop, Run
from eqloop.proof.witnesses import RefutedError, witness


def domain(analysis: RegionAnalysis, run: Run, outer: Mapping[Loop, Linear]) -> list[str]:
    """The constraints on the run's instances in one iteration of the outer loops."""
    coordinates = {loop: named(f"x{depth}") for depth, loop in enumerate(run.loop.path)}
    constraints = [f"{spell(coordinates[loop])} = {spell(value)}" for loop, value in outer.items()]
    return constraints + [
        x for loop in coordinates if loop not in outer for x in analysis.iterations.domain(loop, coordinates)
    ]


class Coverage:
    """With `expected`, the instances are those of these occurrences, and not all of the source's."""

    def __init__(
        self,
        analysis: RegionAnalysis,
        outer: Mapping[Loop, Linear],
        sizes: isl.Points,
        expected: Sequence[Occurrence] | None = None,
    ) -> None:
        self._analysis, self._outer, self._sizes, self._expected = analysis, outer, sizes, expected

    def check(self, run: Run, occurrences: Sequence[Occurrence]) -> None:
        spans = [End.whole(run).positions, *(one.items.positions for one in occurrences)]
        spans += [one.items.positions for one in self._expected or () if one.items.run is run]
        for start, stop in pairwise(sorted({bound for span in spans for bound in (span.start, span.stop)})):
            self._check(End(run, range(start, stop)), [one for one in occurrences if start in one.items.positions])

    def _check(self, end: End, occurrences: list[Occurrence]) -> None:
        names = [f"x{depth}" for depth in range(len(end.run.loop.path))]
        groups: dict[tuple[Joined, ...], list[Occurrence]] = {}
        for occurrence in occurrences:
            groups.setdefault(occurrence.scope.joined, []).append(occurrence)
        parts = [self._instances(end, names, joined, group) for joined, group in groups.items()]
        self._require_partition(end, parts, self._whole(end, names))

    def _whole(self, end: End, names: list[str]) -> isl.Points:
        if self._expected is None:
            return self._points(names, domain(self._analysis, end.run, self._outer))
        own = (x for x in self._expected if x.items.run is end.run and end.positions.start in x.items.positions)
        ranges = (isl.parse(one.instances).intersect_params(self._sizes).range() for one in own)
        return reduce(lambda union, part: union.union(part), ranges, self._points(names, ["false"]))

    def _instances(self, end: End, names: list[str], joined: tuple[Joined, ...], group: list[Occurrence]) -> isl.Points:
        """Where a counter runs through two loops, each of their pairs is taken to need each of its values."""
        counters, parts = [one.counter for one in joined], []
        for occurrence in group:
            running = isl.parse(occurrence.map_to(counters)).intersect_params(self._sizes)
            if not running.is_injective():
                self._refuse(end, isl.reached_twice(running), "{} would run twice")
            parts.append(running.range())
        if not joined:
            return self._disjoint_union(end, parts)
        instances = isl.leading(self._disjoint_union(end, parts), len(names))
        values = self._points([*names, *counters], [f"0 <= {one.counter} < {one.total}" for one in joined])
        self._require_partition(end, parts, isl.widened(instances, len(counters)).intersect(values))
        return instances

    def _points(self, names: list[str], constraints: list[str]) -> isl.Points:
        return isl.parse(relation([], names, constraints)).range().intersect_params(self._sizes)

    def _disjoint_union(self, end: End, parts: list[isl.Points]) -> isl.Points:
        union = parts[0]
        for part in parts[1:]:
            self._refuse(end, union.intersect(part), "{} would run twice")
            union = union.union(part)
        return union

    def _require_partition(self, end: End, parts: list[isl.Points], whole: isl.Points) -> None:
        if not parts:
            self._refuse(end, whole, "{} would never run")
            return
        union = self._disjoint_union(end, parts)
        self._refuse(end, whole.subtract(union), "{} would never run")
        self._refuse(end, union.subtract(whole), "{} would run, and the source has no such iteration")

    def _refuse(self, end: End, points: isl.Points, template: str) -> None:
        if not points.is_empty():
            raise RefutedError(witness(self._analysis, points, [end], template))
