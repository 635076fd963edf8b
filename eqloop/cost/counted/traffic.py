"""The lines that each loop fetches from beyond each cache.

A loop keeps what its iterations share for as long as one iteration fits the cache. Otherwise it fetches that again.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from eqloop.cost.caches import TRACKED_STREAMS, Footprint, footprint, late_share, miss_shares
from eqloop.cost.counted.program import Array, Instruction, Loop, Stream
from eqloop.cost.operations import Unit
from eqloop.cost.target import Target
from eqloop.emit.code import Name

_CLEARLY_LARGER = 1.2
_NEARLY_A_PART = 1.5  # a remainder or a shorter last tile leaves the mean run short of the stride
_LATE_TRANSFER = 0.3  # the extra time of a line from another core, if the prefetcher is late for it
_INTERLEAVED = 0.5  # the share of accesses that follow one to another row
_SHORT_STRIDE = 256  # bytes; a loop with no more than this stays in one row
_PAGE, _RESTARTS_IN_A_SHARED_PAGE = 4096, 3  # for each line; the outer prefetchers follow one run in a page


@dataclass
class Fetches:
    """From beyond one cache."""

    lines: float = 0
    written: float = 0
    late: float = 0  # lines at the start of a run
    hopping: float = 0  # lines that only stores wait for, while they hop between rows


@dataclass
class Traffic:
    fetches: dict[Loop, list[Fetches]] = field(default_factory=dict)  # by the loop that holds the accesses
    touched: dict[Array, tuple[Loop, float]] = field(default_factory=dict)  # each array's main loop, and bytes
    transfers: dict[tuple[Loop, Array], float] = field(default_factory=dict)  # lines that come from another core
    contested: dict[Loop, float] = field(default_factory=dict)  # stores to a line that another thread also writes


@dataclass(eq=False)
class _Area:
    """What one loop's accesses of a stream cover, in one run of a loop around them."""

    owner: Loop
    stream: Stream
    offsets: set[int]
    width: int
    reads: bool
    writes: bool
    hops: bool
    start: int
    covered: Footprint
    axes: tuple[tuple[int, float], ...] = ()
    unbroken: float = 1  # lines that it fetches one after another, as a prefetcher sees it
    shares_pages: bool = False  # it goes along several new rows of one page at once
    ends: float = 0  # how often one iteration of the fork writes up to where the next one's part begins
    presence: float = 1  # the share of iterations that touch it, since a branch may be taken only at an edge

    def crowding(self) -> Footprint:
        return self.covered._replace(lines=self.presence * self.covered.lines, runs=self.presence * self.covered.runs)


def find_traffic(root: Loop, target: Target) -> Traffic:
    finder = _Finder(root, target)
    areas = finder.areas(root)
    # A nest finds its data in the nearest cache that holds all of it.
    for area, shares in zip(areas, finder.miss_shares(areas, crowded=False), strict=True):
        finder.charge(area, shares, area.covered.lines)
        # That cache is the caller's, and a buffer is not yet in any.
        finder.transfer(area, 0 if isinstance(area.stream.array, Name) else 1 - min(shares, default=1))
        touched = (area.owner, area.covered.lines * target.line_bytes)
        finder.traffic.touched[area.stream.array] = max(
            finder.traffic.touched.get(area.stream.array, touched), touched, key=lambda entry: entry[1]
        )
    return finder.traffic


class _Finder:
    def __init__(self, root: Loop, target: Target) -> None:
        self._target = target
        self.traffic = Traffic({loop: [Fetches() for _ in target.caches] for loop in root.walk()})

    def areas(self, loop: Loop) -> list[_Area]:
        """For one whole run of the loop."""
        areas, repeated = _without_repeats(
            [*self._own_areas(loop), *(x for y in loop.inner for x in self.areas(y))], loop
        )
        shares = dict(zip(areas, self.miss_shares(areas), strict=True))
        for area in (x for x in areas if x.owner is loop and x.covered.runs > 1):
            # Rows that crowd one set push each other out even between the accesses of one iteration.
            again = max(0.0, len(area.offsets) - area.covered.lines) * _INTERLEAVED
            self.charge(area, self.miss_shares([area])[0], loop.iterations * again)
        for area, first in repeated:
            self.charge(area, shares[first], loop.iterations * area.covered.lines)
            if loop.fork is None and not _stays_with_its_thread(area, first):
                self.transfer(area if area.owner.fork else first, loop.iterations * (1 - min(shares[first], default=1)))
        advancing = math.fsum(x.covered.lines / x.unbroken for x in areas if loop in x.stream.strides)
        tracked, line = min(1.0, TRACKED_STREAMS / max(advancing, 1)), self._target.line_bytes
        for area in areas:
            lines, stride = area.covered.lines, area.stream.strides.get(loop, 0)
            if loop is loop.fork and loop.share < 1:
                self._contest(area, loop, stride)
            if stride:
                area.shares_pages |= _interleaves_rows(area, abs(stride))
                area.axes += ((stride, loop.trips),)
                area.start -= stride * loop.position - min(0, round(stride * (loop.trips - 1)))
                area.covered = self._footprint(area.stream, area.offsets, area.width, area.axes)
            self.charge(area, shares[area], loop.iterations * lines - loop.entries * area.covered.lines)
            if stride and abs(stride) < (area.unbroken + 2) * line:
                longer = area.unbroken + abs(stride) * (loop.trips - 1) / line
                area.unbroken = 1 / (tracked / longer + (1 - tracked) / area.unbroken)
            if loop is not loop.fork:
                self._count_ends(area, loop)
            area.presence = min(1, area.presence * loop.iterations / loop.parent.iterations) if loop.parent else 1
        return areas

    def miss_shares(self, areas: list[_Area], crowded: bool = True) -> list[tuple[float, ...]]:
        covered = [x.crowding() if crowded else x.covered._replace(alignment=1) for x in areas]
        by_level = [miss_shares(covered, level, self._target.line_bytes) for level in self._target.caches]
        return list(zip(*by_level, strict=True)) or [()] * len(areas)

    def charge(self, area: _Area, shares: tuple[float, ...], lines: float) -> None:
        lines, late = max(lines, 0), _late_share(area)
        for level, (fetches, share) in enumerate(zip(self.traffic.fetches[area.owner], shares, strict=True)):
            fetches.lines += share * lines
            fetches.written += share * lines if area.writes else 0
            fetches.late += share * lines * (_RESTARTS_IN_A_SHARED_PAGE if level and area.shares_pages else late)
            fetches.hopping += share * lines if area.hops else 0

    def transfer(self, area: _Area, times: float) -> None:
        """For one thread's part of the area."""
        if area.owner.fork is not None and area.owner.share < 1:
            lines = area.covered.lines * (area.owner.share if _pitch(area) else 1)
            lines *= 1 + _LATE_TRANSFER * min(_late_share(area), 1)
            key = area.owner, area.stream.array
            self.traffic.transfers[key] = self.traffic.transfers.get(key, 0) + times * lines

    def _count_ends(self, area: _Area, loop: Loop) -> None:
        run_bytes = area.covered.lines / area.covered.runs * self._target.line_bytes
        if loop.fork and area.writes and not area.ends:
            is_reached = 0 < abs(area.stream.strides.get(loop.fork, 0)) <= _NEARLY_A_PART * run_bytes
            area.ends = is_reached * area.covered.runs * loop.entries / loop.fork.iterations

    def _contest(self, area: _Area, fork: Loop, stride: float) -> None:
        """False sharing: a thread that writes the end of a run again takes that line back from its neighbour."""
        if math.gcd(round(stride), area.covered.alignment) % self._target.line_bytes:
            again = fork.entries * max(area.ends - area.covered.runs, 0)
            self.traffic.contested[area.owner] = self.traffic.contested.get(area.owner, 0) + again

    def _own_areas(self, loop: Loop) -> Iterator[_Area]:
        by_stream: dict[Stream, list[Instruction]] = {}
        for one, stream in loop.accesses():
            by_stream.setdefault(stream, []).append(one)
        for stream, accesses in by_stream.items():
            offsets, width, line = {x.offset for x in accesses}, max(x.width for x in accesses), self._target.line_bytes
            covered, units = self._footprint(stream, offsets, width, ()), {x.unit for x in accesses}
            reads, writes = Unit.LOAD in units, Unit.STORE in units
            scatters = covered.runs > 1 or abs(stream.strides.get(loop, 0)) > covered.span + line
            hops = not reads and scatters and len(offsets) * width < covered.lines * line
            unbroken = max(covered.lines / covered.runs, 1)
            yield _Area(loop, stream, offsets, width, reads, writes, hops, min(offsets), covered, unbroken=unbroken)

    def _footprint(
        self, stream: Stream, offsets: set[int], width: int, axes: tuple[tuple[int, float], ...]
    ) -> Footprint:
        line = self._target.line_bytes
        covered = footprint(offsets, width, axes, math.gcd(stream.grain, min(offsets)), line)
        lines = min(covered.lines, stream.most_bytes / line + 1)
        return covered._replace(lines=lines, runs=min(covered.runs, lines))


def _late_share(area: _Area) -> float:
    pitch = next((x for x, _ in area.axes if abs(x) > _SHORT_STRIDE), area.covered.alignment)
    return late_share(area.unbroken, pitch, area.reads)


def _pitch(area: _Area) -> float:
    """The bytes that the forked loop moves it in all. 0 if no threads divide it among themselves."""
    fork = area.owner.fork
    return abs(area.stream.strides.get(fork, 0)) * fork.trips if fork else 0


def _stays_with_its_thread(area: _Area, other: _Area) -> bool:
    is_alike = (area.owner.fork is None) == (other.owner.fork is None)
    return is_alike and math.isclose(_pitch(area), _pitch(other), rel_tol=0.5)


def _interleaves_rows(area: _Area, stride: int) -> bool:
    """Whether a loop with that stride is the first to leave the row, and passes several short ones at a time."""
    is_along_rows = bool(area.axes) and all(abs(x) <= _SHORT_STRIDE for x, _ in area.axes)
    gaps = (second - first for first, second in pairwise(sorted(area.offsets)))
    return is_along_rows and any(_SHORT_STRIDE < gap < min(_PAGE, stride / 1.5) for gap in gaps)


def _without_repeats(areas: list[_Area], loop: Loop) -> tuple[list[_Area], list[tuple[_Area, _Area]]]:
    """Parts of one iteration may cover the same elements. The largest stands for them, and the others come with it."""
    around: list[Loop] = [loop]
    while around[-1].parent is not None:
        around.append(around[-1].parent)
    groups: dict[Hashable, list[list[_Area]]] = {}
    for area in areas:
        stream = area.stream
        way = stream if stream.is_computed and math.isinf(stream.most_bytes) else stream.array
        alike = groups.setdefault((way, *(stream.strides.get(x) for x in around)), [])
        group = next((group for group in alike if _overlap(group[0], area)), None)
        if group is None:
            alike.append([area])
        else:
            group.insert(0 if area.covered.lines > _CLEARLY_LARGER * group[0].covered.lines else len(group), area)
    kept, repeated = [], []
    for first, *others in (group for alike in groups.values() for group in alike):
        first.writes |= any(other.writes for other in others)
        first.ends += math.fsum(other.ends for other in others)
        kept.append(first)
        repeated += [(other, first) for other in others]
    return kept, repeated


def _overlap(one: _Area, other: _Area) -> bool:
    shared = min(one.start + one.covered.span, other.start + other.covered.span) - max(one.start, other.start)
    return 2 * shared > min(one.covered.span, other.covered.span)
