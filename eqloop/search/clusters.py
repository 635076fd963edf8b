"""Which sibling loops to fuse so that temporaries shrink. It only proposes; the rules decide."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from eqloop.analysis import bands, isl
from eqloop.analysis.iterations import NotAffineError
from eqloop.egraph.facts import Facts
from eqloop.loops.model import Loop, Run


def find_clusters(facts: Facts, loops: Collection[Loop]) -> Iterator[dict[Loop, Loop]]:
    """For each depth, outermost first: the loop that each one is to join."""
    bodies: list[Sequence[Loop | Run]] = [facts.region.nests]
    while bodies:
        clusters = [x for body in bodies for x in _Clustering(facts, loops).of(body)]
        if leaders := {loop: cluster[0] for cluster in clusters for loop in cluster[1:]}:
            yield leaders
        bodies = [_joined_body(cluster) for cluster in clusters if any(loop.inner for loop in cluster)]


def _joined_body(cluster: list[Loop]) -> list[Loop | Run]:
    """The loops in the body of a follower are in reach only if that body is one loop."""
    first, *others = cluster
    return [*first.body, *(loop.body[0] if len(loop.body) == 1 else loop.runs[0] for loop in others)]


class _Clustering:
    def __init__(self, facts: Facts, loops: Collection[Loop]) -> None:
        self._facts, self._analysis, self._loops = facts, facts.analysis, loops

    def of(self, body: Sequence[Loop | Run]) -> list[list[Loop]]:
        clusters: list[list[Loop]] = [[]]
        for part in body:
            if isinstance(part, Run):
                clusters.append([])
                continue
            loop, last = self._unwrapped(part), clusters[-1]
            if last and not all(self._fit(member, loop) for member in last):
                # What only prepares for this loop, as a fill does, goes with it.
                start = len(last)
                while start > 1 and self._prepares(last[start - 1], last[: start - 1], loop):
                    start -= 1
                clusters[-1:] = last[:start], last[start:]
            clusters[-1].append(loop)
        return list(filter(None, clusters))

    def _unwrapped(self, loop: Loop) -> Loop:
        while self._analysis.extent(loop).count == 1 and len(loop.body) == 1 and isinstance(loop.body[0], Loop):
            loop = loop.body[0]
        return loop

    def _prepares(self, loop: Loop, earlier: list[Loop], following: Loop) -> bool:
        return self._fit(loop, following) and not any(self._links(other, loop) for other in earlier)

    def _links(self, first: Loop, second: Loop) -> list[str]:
        within = self._analysis.dependences.within_iteration
        return [x.pairs for pair in product(first.runs, second.runs) for x in within(*pair)]

    def _fit(self, first: Loop, second: Loop) -> bool:
        """Whether each iteration of the second needs only the same one of the first."""
        analysis = self._analysis
        one, other = analysis.extent(first), analysis.extent(second)
        if (one.lower, one.upper, one.step) != (other.lower, other.upper, other.step) or bands.alike(
            analysis, first, second
        ):
            return False
        # A sum that keeps its order would keep the other loop from becoming vectors.
        kinds = {self._facts.of_source("Independent", loop) is None for loop in (first, second)}
        if first not in self._loops or second not in self._loops or len(kinds) > 1:
            return False
        depths = len(first.path) - 1, len(second.path) - 1
        try:
            with isl.limited():
                links = map(isl.parse, self._links(first, second))
                return all(isl.moving(pairs, depths, sign).is_empty() for pairs in links for sign in (1, -1))
        except NotAffineError:
            return False
