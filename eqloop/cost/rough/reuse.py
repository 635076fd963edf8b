"""The cycles spent fetching lines, from the footprints of a term's loops.

Each loop is charged for the reuse that it loses, so the charges of a nest simply add up.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import TypeAlias

from eqloop.cost.caches import Footprint, fetch_cycles, footprint, late_share, miss_share, miss_shares
from eqloop.cost.cycles import bound
from eqloop.cost.pages import fresh_pages
from eqloop.cost.rough.context import Body
from eqloop.cost.rough.workload import Stream, Traffic, Workload
from eqloop.cost.target import Cache, Target
from eqloop.loops.model import Region

# For each leaf under a term, how many iterations of each loop it covers.
Reach: TypeAlias = tuple[tuple[Body, tuple[tuple[str, float], ...]], ...]
_EXPOSED = 0.4  # a sum cannot tell how much of a fetch hides behind the core's work, so it takes a typical share


class Reuse:
    def __init__(self, workload: Callable[[Body], Workload], runs: Iterable[Body], target: Target) -> None:
        self._workload = workload
        self._target = target
        self._footprints = cache(self._find_footprints)
        self._footprint = cache(self._find_footprint)
        self._streams: list[tuple[Stream, Traffic]] = []
        self._numbers: dict[Hashable, int] = {}
        self._areas: dict[Hashable, int] = {}
        self._traffic: dict[Stream, Traffic] = {}  # of all the source's runs together
        for stream, traffic in (entry for run in runs for entry in workload(run).streams.items()):
            merged = self._traffic.setdefault(stream, Traffic())
            merged.loaded |= traffic.loaded
            merged.stored |= traffic.stored
        self._streams_of = cache(self._find_streams)
        self.lost_between = cache(self._lost_between)
        self.lost_reuse = cache(self._lost_reuse)

    def _find_streams(self, body: Body) -> list[tuple[int, int]]:
        """The numbers of its streams, each with that of the area of memory that it covers."""
        found, seen = [], Counter[Hashable]()
        for stream, own in self._workload(body).streams.items():
            if stream.is_buffered:
                continue
            traffic = own if body.bindings else self._traffic[stream]
            number = self._numbers.setdefault(
                (stream, frozenset(traffic.loaded), frozenset(traffic.stored)), len(self._numbers)
            )
            self._streams += [(stream, traffic)] if number == len(self._streams) else []
            # Sibling loops that step through one array in the same way are taken to cover the same elements.
            way = (stream.array, *sorted(stride for _, stride in stream.strides))
            seen[way] += 1
            found.append((number, self._areas.setdefault((way, seen[way]), number)))
        return found

    def bytes_of(self, reach: Reach) -> float:
        return math.fsum(x.lines for x in self._footprints(reach).values()) * self._target.line_bytes

    def first_touch(self, whole: Reach) -> float:
        """A nest finds its data in the nearest cache that holds all of it."""
        footprints, target, total = self._footprints(whole), self._target, self.bytes_of(whole)
        by_level = [
            miss_share(total, level) * math.fsum(self._cycles(*entry, level) for entry in footprints.items())
            for level in target.caches
        ]
        return bound([0.0, *by_level], 1 - min(target.memory_overlap, 1))

    def page_cycles(self, whole: Reach, region: Region) -> float:
        touched = {self._streams[area][0].array: x.lines for area, x in self._footprints(whole).items()}
        pages = (fresh_pages(array, lines * self._target.line_bytes, region) for array, lines in touched.items())
        return math.fsum(pages) * self._target.page_cycles

    def _lost_between(self, parts: tuple[Reach, ...]) -> float:
        """What loops in sequence fetch again, since the ones before them have pushed it out."""
        together = self._footprints(tuple(entry for part in parts for entry in part))
        apart = [entry for part in parts for entry in self._footprints(part).items()]
        cycles = 0.0
        for level in self._target.caches:
            shares = dict(zip(together, miss_shares(together.values(), level, self._target.line_bytes), strict=True))
            each, once = (
                math.fsum(shares[a] * self._cycles(a, x, level) for a, x in y) for y in (apart, together.items())
            )
            cycles += max(0.0, each - once)
        return cycles * _EXPOSED

    def _lost_reuse(self, trips: float, iteration: Reach, whole: Reach) -> float:
        parts, wholes, cycles = self._footprints(iteration), self._footprints(whole), 0.0
        for level in self._target.caches:
            shares = miss_shares(parts.values(), level, self._target.line_bytes)
            for (area, part), share in zip(parts.items(), shares, strict=True):
                if share:
                    again = trips * self._cycles(area, part, level) - self._cycles(area, wholes[area], level)
                    cycles += share * max(0.0, again)
        return cycles * _EXPOSED

    def _cycles(self, area: int, covered: Footprint, level: Cache) -> float:
        traffic, pitch = self._streams[area][1], covered.alignment if covered.runs > 1 else 0
        late = covered.lines * late_share(covered.lines / covered.runs, pitch, bool(traffic.loaded))
        return fetch_cycles(covered.lines, covered.lines if traffic.stored else 0, late, level)

    def _find_footprints(self, reach: Reach) -> dict[int, Footprint]:
        found: dict[int, Footprint] = {}
        for body, extents in reach:
            covered = dict(extents)
            for number, area in self._streams_of(body):
                own = self._footprint(number, tuple(covered.get(x, 1.0) for x, _ in self._streams[number][0].strides))
                found[area] = max(found.get(area, own), own)
        return found

    def _find_footprint(self, number: int, extents: tuple[float, ...]) -> Footprint:
        (stream, traffic), line = self._streams[number], self._target.line_bytes
        offsets, strides = traffic.loaded | traffic.stored, [stride for _, stride in stream.strides]
        grain = math.gcd(line, *(stride for stride in strides if abs(stride) > line), *offsets)
        return footprint(offsets, stream.element_bytes, zip(strides, extents, strict=True), grain, line)
