"""Where skewing a sweep may pay, and the sizes of strips and tiles. It only proposes."""

from __future__ import annotations

import math
from collections.abc import Iterator

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.rough.model import RoughModel
from eqloop.cost.target import Target
from eqloop.egraph.facts import Facts
from eqloop.egraph.slopes import slant_of
from eqloop.egraph.subject import Subject
from eqloop.egraph.terms import Binder, For, Term, Var, walk
from eqloop.egraph.vectors import widest_bits

_SHORTEST_STRIP = 8
_ROWS, _MOST_ROWS = 12, 16  # of a wavefront; each is a stream of its own
_MOST_STEPS = 64  # in a tile; by then, little is left of the traffic from outside it
_LEAST_WINDOW = 4  # slopes; that much of each window was last touched a whole tile ago
_SHARE_OF_A_CACHE, _SHARE_OF_THE_LAST = 0.6, 0.25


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
    stores = [x for run in source.runs for x in analysis.effects.by_run.get(run, ()) if x.writes]
    if len(target.caches) < 2 or not stores or any(source in analysis.variation.of_address(x) for x in stores):
        return
    whole = model.bytes_of(loop.body)
    if whole < target.caches[0].bytes * 2 or model.bytes_of(loop) > 2 * whole:
        return
    if isinstance(slant := slant_of(subject, var), str) or not slant.slope:
        return
    row = whole / max(max(model.mean(sweep.range.trips) for sweep in slant.sweeps), 1)
    room = [level.bytes * _SHARE_OF_A_CACHE for level in target.caches[:-1]]
    room.append(target.caches[-1].bytes * _SHARE_OF_THE_LAST)
    size = next((int(x / row) for x in room[:-1] if x / row >= _LEAST_WINDOW * slant.slope), 2 * slant.slope)
    steps = min(_MOST_STEPS, (room[-1] / row - size) / slant.slope, analysis.extent(source).most)
    if steps >= 2 and 4 * size * row < whole:
        yield 2 ** int(math.log2(size)), int(steps)
        if threads > 1:
            # A wavefront needs a strip of steps for each thread.
            strips = threads * math.ceil(model.trips(source.name) / int(steps) / threads)
            yield 2 ** int(math.log2(size)), max(math.ceil(model.trips(source.name) / max(strips, 1)), 1)
