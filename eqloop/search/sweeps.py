"""Where skewing a sweep may pay, and the sizes of strips and tiles. It only proposes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.rough.model import RoughModel
from eqloop.cost.target import Target
from eqloop.egraph.facts import Facts
from eqloop.egraph.races import concurrent
from eqloop.egraph.slopes import Slant, slant_of
from eqloop.egraph.subject import Subject
from eqloop.egraph.terms import Binder, For, Term, Var, walk
from eqloop.egraph.vectors import widest_bits

_SHORTEST_STRIP = 8
_ROWS, _MOST_ROWS = 12, 16  # of a wavefront; each is a stream of its own
_MOST_STEPS = 64  # in a tile; by then, little is left of the traffic from outside it
_STEPS_IF_UNKNOWN = 6
_LEAST_WINDOW = 4  # slopes; that much of each window was last touched a whole tile ago
_SHARE_OF_A_CACHE, _SHARE_OF_THE_LAST = 0.6, 0.25
_FORKS_IN_A_TILE = 20  # at the speed of the source, which vectors may beat several times over
_FEWEST_TILES, _FEWEST_BLOCKS = 4, 2  # for each thread; in each tile


def _lanes(analysis: RegionAnalysis, term: Term, target: Target) -> int:
    widths = (widest_bits(analysis, loop) for loop in walk(term) if isinstance(loop, Binder))
    return max(target.vector_bits // min(widths, default=64), 1)


def strip_size(analysis: RegionAnalysis, term: Term, target: Target) -> int:
    return max(2 * _lanes(analysis, term, target), _SHORTEST_STRIP)


def wavefronts(facts: Facts, subject: Subject, var: Var, target: Target) -> Iterator[tuple[int, int]]:
    """For a sweep whose points wait both for their row and for the row above."""
    loop, _ = subject.loops_over(var)[0]
    if not isinstance(loop.body, For) or any(x.inner for x in subject.sources(loop.body.var)):
        return
    sources = subject.sources(var)[-1], subject.sources(loop.body.var)[-1]
    if all(facts.of_source("Lockstep", x) for x in sources) and not isinstance(slant := slant_of(subject, var), str):
        lanes = _lanes(subject.analysis, loop, target)
        # A further column of lag takes the shift between rows off the chain, and takes more registers.
        yield max(lanes, min(3 * lanes, _ROWS // lanes * lanes)) if lanes > 1 else _SHORTEST_STRIP, slant.slope + 2
        yield max(lanes, min(4 * lanes, _MOST_ROWS)), slant.slope + 1


def time_tiles(
    subject: Subject, var: Var, model: RoughModel, target: Target, threads: int
) -> Iterator[tuple[int, int]]:
    """For a loop that goes over the same data each time, if that data outgrows the private caches."""
    analysis, (loop, _), source = subject.analysis, subject.loops_over(var)[0], subject.sources(var)[-1]
    whole = model.bytes_of(loop.body)
    if len(target.caches) < 2 or whole < target.caches[0].bytes * 2 or model.bytes_of(loop) > 2 * whole:
        return
    if (slant := _slant_of_steps(subject, var)) is None:
        return
    row = whole / _rows(slant, model)
    room = [level.bytes * _SHARE_OF_A_CACHE for level in target.caches[:-1]]
    room.append(target.caches[-1].bytes * _SHARE_OF_THE_LAST)
    size = next((int(x / row) for x in room[:-1] if x / row >= _LEAST_WINDOW * slant.slope), 2 * slant.slope)
    steps = min(_MOST_STEPS, (room[-1] / row - size) / slant.slope, analysis.extent(source).most)
    if steps >= 2 and 4 * size * row < whole:
        size, count = 2 ** int(math.log2(size)), analysis.extent(source).count
        # The estimate would favour long strips, which leave threads idle if the steps turn out to be few.
        yield from [(size, int(steps))] if threads == 1 or count else []
        yield from [(size, _shared_strip(count, int(steps), threads))] if threads > 1 else []


def shared_steps(
    subject: Subject, var: Var, model: RoughModel, target: Target, threads: int, blocks: Mapping[str, int]
) -> Iterator[tuple[int, int]]:
    """Tiles for a wavefront over time steps, where the iterations of some sweep depend on each other."""
    slant = _slant_of_steps(subject, var) if threads > 1 else None
    if slant is None or not any(concurrent(subject, sweep.var) for sweep in slant.sweeps):
        return
    source = subject.sources(var)[-1]
    trips, rows = model.trips(source.name), _rows(slant, model)
    block = max(blocks.get(sweep.name, 1) for sweep in slant.sweeps)
    row_cycles = max(model.cycles_of(subject.term) / max(trips, 1) / rows, 1)
    count = subject.analysis.extent(source).count
    # Strips of one step are shared however few the steps are, and only their last window has rows that fill no block.
    for steps in dict.fromkeys((_shared_strip(count, _MOST_STEPS, threads) if count else 1, 1)):
        size = block * max(
            math.ceil(_FORKS_IN_A_TILE * target.fork_cycles / row_cycles / steps / block), _FEWEST_BLOCKS
        )
        if trips >= threads and size * _FEWEST_TILES * threads <= rows:
            yield size, steps


def _slant_of_steps(subject: Subject, var: Var) -> Slant | None:
    """Of a loop that writes the same elements each time, and whose sweeps have to trail each other."""
    analysis, source = subject.analysis, subject.sources(var)[-1]
    stores = [x for run in source.runs for x in analysis.effects.by_run.get(run, ()) if x.writes]
    if not stores or any(source in analysis.variation.of_address(x) for x in stores):
        return None
    return None if isinstance(slant := slant_of(subject, var), str) or not slant.slope else slant


def _rows(slant: Slant, model: RoughModel) -> float:
    return max(max(model.mean(sweep.range.trips) for sweep in slant.sweeps), 1)


def _shared_strip(steps: int | None, most: int, threads: int) -> int:
    """The steps in a strip, so that each thread has as many strips. If they are unknown, they may be few."""
    if steps is None:
        return min(most, _STEPS_IF_UNKNOWN)
    return max(math.ceil(steps / max(threads * math.ceil(steps / most / threads), 1)), 1)
