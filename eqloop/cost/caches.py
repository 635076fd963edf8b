"""The cache lines that a stream of accesses covers, the share of them that is lost, and the time to fetch them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from eqloop.cost.target import Cache

TRACKED_STREAMS = 32  # that a prefetcher can follow at once
_LINES_TO_TRAIN = 4  # of a run, before the prefetcher is ahead of it
_HALF_A_PAGE, _ALIGNED_DELAY = 2048, 5  # runs that are multiples of this apart also share banks and miss the TLB
_UNREAD_DELAY = 1.4  # lines that are only stored to are prefetched less, and stores leave the core in order
_WRITE_BACK = 0.3  # of the time to fetch a line; the rest goes on in the background
# The multiples of a cache's size at which its misses begin, and are complete. Other cores take part of a large one.
_PRIVATE_RANGE, _SHARED_RANGE, _LARGEST_PRIVATE = (0.6, 1.4), (0.1, 1.6), 2**22
_NEARLY_ALL = 0.7
_ROUNDING = 0.47  # just under a half, so that the middle of a block of rows is never a tie


class Footprint(NamedTuple):
    lines: float
    runs: float  # of consecutive lines
    span: float  # in bytes, from its first line to its last
    alignment: int  # the power of two that divides the distances between its runs

    def pressure(self, level: Cache, line_bytes: int) -> float:
        """The bytes of cache that it needs. Runs that start in the same sets leave the other sets unused."""
        return max(self.lines * line_bytes, self.runs * min(self.alignment, level.bytes / level.ways))


def footprint(
    offsets: Collection[int], width: int, axes: Iterable[tuple[int, float]], grain: int, line: int
) -> Footprint:
    """Of accesses of `width` bytes at these offsets, repeated along each axis by its stride and count.

    All runs start at multiples of `grain`, which divides a line.
    """
    merged, (starts, length) = _merged(axes), _runs(offsets, width, line)
    span = max(offsets) - min(offsets) + width + math.fsum(stride * (count - 1) for stride, count in merged)
    rest, counts = {start - starts[(len(starts) - 1) // 2] for start in starts}, []
    # Runs that lie whole strides apart, as in a stencil, lengthen that axis, or repeat it further on.
    for stride, count in reversed(merged):
        shifts = {start: math.floor(start / stride + _ROUNDING) for start in rest}
        gaps = [after - before for before, after in pairwise(sorted(set(shifts.values())))]
        counts.append((stride, count + math.fsum(min(gap, count) for gap in gaps), 1 + sum(x > count for x in gaps)))
        rest = {start - shift * stride for start, shift in shifts.items()}
    left, length = _runs(rest, length, line)
    # The rows of a stencil start a few elements apart, which leaves them in the same sets.
    runs, pitches = float(len(left)), [round((start - starts[0]) / line) * line for start in starts]
    for stride, count, pieces in reversed(counts):
        if runs == 1 and stride - length < line:
            runs, length = pieces, length + stride * (count / pieces - 1)
        else:
            runs *= count
            pitches.append(stride)
    per_run = math.ceil(length / line) if grain == line else (max(length, grain) + line - grain) / line
    lines, common = min(runs * per_run, span / line + 1), math.gcd(*pitches)
    return Footprint(lines, min(runs, lines), span, common & -common)


def _runs(offsets: Collection[int], width: float, line: int) -> tuple[list[int], float]:
    """Where each run of accesses without a free line between them starts, and their mean length."""
    pairs = list(pairwise(sorted(offsets)))
    starts = [min(offsets), *(after for before, after in pairs if after - before - width >= line)]
    return starts, width + sum(b - a for a, b in pairs if b - a - width < line) / len(starts)


def _merged(axes: Iterable[tuple[int, float]]) -> list[tuple[int, float]]:
    """Shortest stride first. An axis that starts within or right after a shorter one only continues that."""
    merged: list[tuple[int, float]] = []
    for stride, count in sorted((abs(stride), count) for stride, count in axes if stride and count > 1):
        if merged and stride <= merged[-1][0] * merged[-1][1]:
            shorter, before = merged.pop()
            # A mean trip count may be a little more than a row of guessed length holds, which is no overlap.
            added = before if stride > _NEARLY_ALL * shorter * before else stride / shorter
            stride, count = shorter, before + (count - 1) * added
        merged.append((stride, count))
    return merged


def miss_share(pressure: float, level: Cache) -> float:
    """Of the reuses with that many bytes in between. Replacement is not ideal, so it rises over a range."""
    first, last = _SHARED_RANGE if level.bytes > _LARGEST_PRIVATE else _PRIVATE_RANGE
    return min(1.0, max(0.0, (pressure / level.bytes - first) / (last - first)))


def miss_shares(footprints: Collection[Footprint], level: Cache, line_bytes: int) -> list[float]:
    """For each of the footprints that share a cache. Only a crowded one suffers from its own crowding."""
    total = math.fsum(x.lines for x in footprints) * line_bytes
    return [miss_share(total - x.lines * line_bytes + x.pressure(level, line_bytes), level) for x in footprints]


def late_share(run_lines: float, pitch: int, is_read: bool) -> float:
    """The share of a stream's lines that come before the prefetcher is ahead, for runs that long and that far apart."""
    share = min(1.0, _LINES_TO_TRAIN / run_lines) * (1 if is_read else _UNREAD_DELAY)
    return share * (_ALIGNED_DELAY if pitch and pitch % _HALF_A_PAGE == 0 else 1)


def fetch_cycles(lines: float, written: float, late: float, level: Cache) -> float:
    return (lines + _WRITE_BACK * written) * level.line_cycles + late * level.restart_cycles
