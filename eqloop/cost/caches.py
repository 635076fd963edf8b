"""The cycles spent fetching lines, from the footprints of loops.

A loop keeps what its iterations share for as long as one iteration's footprint fits a cache.
Each loop is charged for the reuse that it loses, so the charges of a nest simply add up.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from eqloop.cost.context import Body
from eqloop.cost.target import Cache, Target
from eqloop.cost.workload import Stream, Traffic, Workload

# For each leaf under a term, how many iterations of each loop it covers.
Reach: TypeAlias = tuple[tuple[Body, tuple[tuple[str, float], ...]], ...]
_WAY_BYTES = 4096  # addresses this far apart compete for the same few slots
_TRACKED_STREAMS = 24  # that a prefetcher can follow at once
_LINES_TO_TRAIN = 8  # of a stream, before the prefetcher is ahead of it


class _Footprint(NamedTuple):
    lines: float  # written lines count twice, since they are written back
    runs: float  # of consecutive lines
    pressure: float  # bytes of cache that it keeps others from using


class Caches:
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
        self._total = math.inf

    def _find_streams(self, body: Body) -> list[tuple[int, int]]:
        """The numbers of its streams, each with that of the area of memory that it covers."""
        found, seen = [], Counter[Hashable]()
        for stream, own in self._workload(body).streams.items():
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

    def first_touch(self, whole: Reach) -> float:
        """A nest finds its data in the nearest cache that holds all of it."""
        footprints = self._footprints(whole).values()
        self._total = math.fsum(footprint.lines for footprint in footprints) * self._target.line_bytes
        return math.fsum(
            misses(self._total, level) * (x.lines * level.line_cycles + x.runs * level.restart_cycles)
            for level in self._target.caches
            for x in footprints
        )

    def _lost_between(self, parts: tuple[Reach, ...]) -> float:
        """What loops in sequence fetch again, since the ones before them have pushed it out."""
        together = self._footprints(tuple(entry for part in parts for entry in part)).values()
        apart = [footprint for part in parts for footprint in self._footprints(part).values()]
        pressure = math.fsum(footprint.pressure for footprint in together)
        cycles = 0.0
        for level in self._target.caches:
            again = math.fsum(self._cycles(x, level) for x in apart) - math.fsum(
                self._cycles(x, level) for x in together
            )
            cycles += misses(pressure, level) * max(0.0, again)
        return cycles

    def _lost_reuse(self, trips: float, iteration: Reach, whole: Reach) -> float:
        parts, wholes = self._footprints(iteration), self._footprints(whole)
        pressure = math.fsum(footprint.pressure for footprint in parts.values())
        streams = math.fsum(part.runs for number, part in parts.items() if wholes[number].lines > part.lines)
        untracked = max(0.0, 1 - _TRACKED_STREAMS / max(streams, 1))
        cycles = 0.0
        for level in self._target.caches:
            missing = misses(pressure, level)
            for number, part in parts.items():
                all_of_it = wholes[number]
                cycles += missing * max(0.0, trips * self._cycles(part, level) - self._cycles(all_of_it, level))
                if untracked and all_of_it.runs < trips * part.runs and all_of_it.lines > part.lines:
                    # The loop lengthens more runs than a prefetcher follows, so each new line starts a stream.
                    resumed = min(trips * part.runs, all_of_it.lines) - all_of_it.runs
                    late = min(max(0.0, resumed) * _LINES_TO_TRAIN, all_of_it.lines)
                    distant = misses(min(self._total, 2 * self._streams[number][0].array_bytes), level)
                    cycles += (1 - missing) * untracked * distant * late * level.restart_cycles
        return cycles

    @staticmethod
    def _cycles(footprint: _Footprint, level: Cache) -> float:
        """To fetch it again. Part of a stream's time is hidden behind the work on it."""
        return footprint.lines * level.line_cycles * level.exposed + footprint.runs * level.restart_cycles

    def _find_footprints(self, reach: Reach) -> dict[int, _Footprint]:
        found: dict[int, _Footprint] = {}
        for body, extents in reach:
            covered = dict(extents)
            for number, area in self._streams_of(body):
                footprint = self._footprint(
                    number, tuple(covered.get(x, 1.0) for x, _ in self._streams[number][0].strides)
                )
                found[area] = max(found.get(area, footprint), footprint)
        return found

    def _find_footprint(self, number: int, extents: tuple[float, ...]) -> _Footprint:
        (stream, traffic), line = self._streams[number], self._target.line_bytes
        offsets = sorted(traffic.loaded | traffic.stored)
        axes = [
            (abs(stride), extent) for (_, stride), extent in zip(stream.strides, extents, strict=True) if extent > 1
        ]
        # Constant offsets, as in a stencil, act as short loops: one within a line or two, and one across rows.
        gaps = [after - before for before, after in pairwise(offsets)]
        if far := [gap for gap in gaps if gap > line]:
            pitch = (offsets[-1] - offsets[0]) // len(far)
            nearest = min((abs(stride) for _, stride in stream.strides), key=lambda x: abs(x - pitch), default=pitch)
            axes.append((nearest if abs(nearest - pitch) <= line else pitch, len(far) + 1))
        length = span = float(stream.element_bytes)
        runs, pitch, outermost = 1.0, 0, 1.0
        for stride, extent in sorted(axes):
            if runs == 1 and stride <= max(length, line):
                length += stride * (extent - 1)
            elif stride < span:
                grown = outermost + (extent - 1) * stride / max(pitch, 1)
                runs *= min(grown / outermost, extent)
                outermost = grown
            else:
                runs, pitch, outermost = runs * extent, stride, extent
            span += stride * (extent - 1)
        grain = math.gcd(line, *(stride for _, stride in stream.strides if abs(stride) > line), *offsets)
        per_run = math.ceil(length / line) if grain == line else (length + line - stream.element_bytes) / line
        lines = min(runs * per_run, stream.array_bytes / line + 1)
        crowding = math.gcd(_WAY_BYTES, *(stride for stride, _ in axes if stride > length)) if runs > 1 else 0
        return _Footprint(lines * (1 + bool(traffic.stored)), min(runs, lines), max(lines * line, runs * crowding))


def misses(pressure: float, level: Cache) -> float:
    """The share of reuses that miss. Replacement is not ideal, so it rises over a range of footprints."""
    return min(1.0, max(0.0, (pressure / level.bytes - 0.6) / 0.8))
