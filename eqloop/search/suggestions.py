"""The lists from which a rule's `:try` takes its values. They narrow the search; the rules decide what is legal."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from eqloop.cost.rough.model import RoughModel
from eqloop.cost.target import Target
from eqloop.egraph.facts import Facts, Question
from eqloop.egraph.leaves import leaves_of
from eqloop.egraph.ordering import uniform
from eqloop.egraph.races import concurrent, staggered
from eqloop.egraph.subject import Subject
from eqloop.egraph.terms import For, Var, walk
from eqloop.egraph.vectors import widest_bits
from eqloop.egraph.workspaces import refilled_by
from eqloop.loops.model import Loop
from eqloop.loops.regions import MOST_GROUPED
from eqloop.search.cuts import buffered_cuts, crossings, edges
from eqloop.search.products import Product, even_share
from eqloop.search.sweeps import shared_steps, strip_size, time_tiles, wavefronts

COPIES = (2, 3, 4, 5, 6, 8, 12, 16)
VECTOR_COUNTS = (1, 2, 3, 4, 6, 8, 12)
TILE_SIZES = (32, 64, 128, 256)
_DEEP = 5
_MOST_SHIFT = 4
_FEWEST_STRIPS = 4
# A product's block takes about three quarters of the registers. One with fewer rows needs more of the second cache.
_PRODUCT_ROWS, _REGISTERS_FOR_A_COLUMN = (4, 5, 6, 7), 8
_VECTORS_IN_A_STRIP = 4  # so few are taken all at once
_MOST_CUTS = 7  # of one loop; its parts are cut again, so the work grows with the square
_VECTORS_IF_UNKNOWN = 4  # a loop of unknown length may never fill a wider block
_FORKS_IN_A_LOOP, _UNEVEN = 2, 1.1
_LINE_ELEMENTS = 16
_LAGS = (1, 2, 3, 4, 6, 8, 12, 16, 32)
_TILES_IF_UNKNOWN, _TILES_OF_A_WAVEFRONT = 2, 8  # for each thread


@dataclass(frozen=True)
class Suggestions:
    facts: Facts
    model: RoughModel
    target: Target
    loops: Collection[Loop]  # those to search
    factors: Sequence[int] = ()
    copies: Sequence[int] = COPIES
    vector_counts: Sequence[int] = VECTOR_COUNTS
    is_sparing: bool = False  # leaves out the loops of a deep nest that carry its sums, whose copies gain least
    leaders: Mapping[Loop, Loop] | None = None  # the only fusions to propose
    products: Sequence[Product] = ()
    cuts: Collection[tuple[Loop, int]] = ()  # that give a product loops of its own, each ahead of a run
    threads: int = 1
    blocks: Mapping[str, int] = field(default_factory=dict)  # how many iterations of each loop advance together

    def __call__(self, question: Question) -> list[tuple[int, ...]]:
        loops = self.facts.region.loops
        if not all(var.loops and all(name in loops for name in var.loops) for var in question.variables):
            return []
        answer: Callable[..., Iterator[tuple[int, ...]]] = _ANSWERS[question.fact]
        return list(dict.fromkeys(answer(self, self.facts.subject(question.subject), *question.variables)))

    def _searched(self, subject: Subject, var: Var) -> Iterator[tuple[()]]:
        if all(loop in self.loops for loop in subject.sources(var)):
            yield ()

    def _repeats(self, subject: Subject, var: Var) -> Iterator[tuple[()]]:
        if all(subject.analysis.extent(loop).most > 1 for loop in subject.sources(var)):
            yield ()

    def _listed_factors(self, subject: Subject, var: Var) -> Iterator[tuple[int]]:
        # Unrolling a joined loop whole is the same as unrolling each of its loops.
        whole = _count(subject, var) if len(var.loops) > 1 else None
        return ((factor,) for factor in self.factors if factor not in (1, whole))

    def _copies(self, subject: Subject, var: Var) -> Iterator[tuple[int]]:
        loop, count = subject.sources(var)[-1], _count(subject, var)
        if self.is_sparing and len(loop.path) >= _DEEP and self.facts.of_source("Independent", loop):
            return
        if product := self._product_of(loop):
            rows = (min(k, _most(subject, var)) for k in _PRODUCT_ROWS)
            yield from ((k,) for k in rows if k > 1 and loop is product.order[product.order.index(product.lanes) - 1])
            return
        # Copies of an innermost loop share something only with those of a loop around it.
        if loop.inner or loop.parent in self.loops:
            # A factor that divides a constant count leaves no remainder, so the nearest ones are worth a try.
            exact = [k for k in (7, 10, 14) if count and count % k == 0 and k - 2 in self.copies]
            factors = (min(k, _most(subject, var)) for k in (*self.copies, *exact))
            yield from ((factor,) for factor in factors if factor > 1)

    def _vectors(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        for loop, _ in subject.loops_over(var):
            lanes, most = self.target.vector_bits // widest_bits(subject.analysis, loop), _most(subject, var)
            if product := self._product_of(subject.sources(var)[-1]):
                count = min(max(self.target.registers // _REGISTERS_FOR_A_COLUMN, 1), -(-most // max(lanes, 1)))
                yield from [(lanes, count)] if lanes > 1 and [product.lanes] == subject.sources(var) else []
            elif isinstance(rows := loop.range.trips, int) and lanes <= rows < min(
                most, _VECTORS_IN_A_STRIP * lanes + 1
            ):
                yield from [(lanes, -(-rows // lanes))] if lanes > 1 else []
            elif lanes > 1 and most > 1:
                filled = -(-most // lanes)
                filled = min(filled, _VECTORS_IF_UNKNOWN) if _count(subject, var) is None else filled
                yield from ((lanes, min(count, filled)) for count in self.vector_counts)

    def _cut_points(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        runs = subject.sources(var)[-1].runs
        points = [(run.number, at) for run in runs for at in range(1, len(run.statements) + 1)][1:]
        points = points if len(points) <= _MOST_CUTS else [(run.number, 1) for run in runs[1:]]
        yield from points[:: -(-len(points) // _MOST_CUTS) or 1]

    def _tile_sizes(self, subject: Subject, outer: Var, tiled: Var) -> Iterator[tuple[int]]:
        head, loop = subject.sources(outer)[-1], subject.sources(tiled)[-1]
        if len(outer.loops) == len(tiled.loops) == 1 and head is not loop and self._is_furthest(head, loop):
            yield from ((size,) for size in TILE_SIZES if 2 * size <= self.model.trips(loop.name))

    def _is_furthest(self, head: Loop, loop: Loop) -> bool:
        """Whether it is the outermost loop that tiles of the other can pass."""

        def passes(other: Loop) -> bool:
            is_in_reach = not all(self.facts.of_source(fact, other, loop) for fact in ("Fixed", "Sloped"))
            return is_in_reach and not self.facts.of_source("Permutable", other, loop)

        if head not in loop.path or not (head is loop or passes(head)):
            return False
        around = head.parent
        return around is None or around not in self.loops or len(around.body) > 1 or not passes(around)

    def _frees(self, subject: Subject, var: Var) -> Iterator[tuple[()]]:
        """The outermost loop whose iterations share nothing but workspaces."""

        def is_held_by_workspaces(loop: Loop) -> bool:
            arrays, carried = refilled_by(subject.analysis, loop), subject.analysis.dependences.carried_by(loop)
            return all(x.accesses and x.accesses[0].memref in arrays for x in carried)

        loop = subject.sources(var)[-1]
        if self.threads > 1 and next(filter(is_held_by_workspaces, loop.path), None) is loop:
            yield ()

    def _lasts(self, subject: Subject, var: Var) -> Iterator[tuple[()]]:
        """Long enough to pay for a fork."""
        if self.threads > 1 and self.model.cycles_of(subject.term) > _FORKS_IN_A_LOOP * self.target.fork_cycles:
            yield ()

    def _uneven(self, subject: Subject, var: Var) -> Iterator[tuple[int]]:
        """Where a stretch for each thread would leave one with clearly more."""
        loop, _ = subject.loops_over(var)[0]
        if list(self._lasts(subject, var)) and isinstance(loop, For) and uniform(subject, var):
            yield from [(self.threads,)] if self.model.longest_share(loop) * self.threads > _UNEVEN else []

    def _least_lag(self, subject: Subject, outer: Var, inner: Var) -> Iterator[tuple[int]]:
        """Only between tiles, since a fork for each wavefront of points would cost more than it gains."""
        if self.threads > 1 and outer.counts and inner.counts and concurrent(subject, outer):
            lags = (lag for lag in _LAGS if not staggered(subject, outer, inner, lag))
            yield from ((lag,) for lag in islice(lags, 1))

    def _share_size(self, subject: Subject, outer: Var, tiled: Var) -> Iterator[tuple[int]]:
        """A tile for each thread. Two loops that both carry dependences get smaller ones, for a wavefront."""
        head, loop = subject.sources(outer)[-1], subject.sources(tiled)[-1]
        if self.threads == 1 or len(outer.loops + tiled.loops) > 2 or not self._is_furthest(head, loop):
            return
        trips, block = self.model.trips(loop.name), self.blocks.get(loop.name, 1)
        if not self.facts.of_source("Independent", loop):
            tiles = self.threads * (1 if subject.analysis.extent(loop).count else _TILES_IF_UNKNOWN)
        elif len(head.inner) == 1 and all(self.facts.of_source("Independent", x) for x in (head, *head.inner)):
            tiles = self.threads * _TILES_OF_A_WAVEFRONT
        else:
            return
        # Neighbouring threads should not write to one cache line.
        block *= math.ceil(_LINE_ELEMENTS / block) if trips >= 4 * _LINE_ELEMENTS * tiles else 1
        if 1 < (size := even_share(trips, tiles, block)) < trips:
            yield (size,)

    def _least_shift(self, subject: Subject, first: Var, second: Var) -> Iterator[tuple[int]]:
        leading, following = subject.sources(first)[-1], subject.sources(second)[-1]
        if self.leaders is not None:
            yield from [(0,)] if self.leaders.get(following) is leading else []
            return
        # A vector that is loaded right after an overlapping one is stored has to wait for the cache.
        is_exact = not leading.inner and not following.inner
        for ahead, behind, dependences in subject.neighbours(first, second):
            runs = (leaf.items.run for leaf in leaves_of(ahead, self.facts.region))
            if len({run.loop.path[: len(leading.path)] for run in runs}) < MOST_GROUPED:
                shifts = (x for x in range(_MOST_SHIFT + 1) if not dependences.overtaken(ahead, behind, x, is_exact))
                yield from ((shift,) for shift in islice(shifts, 1))

    def _crossing(self, subject: Subject, outer: Var, inner: Var) -> Iterator[tuple[int]]:
        yield from ((x,) for x in crossings(self.facts, subject.sources(outer)[-1], subject.sources(inner)[-1]))

    def _edges(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        return edges(self.facts, subject.sources(var)[-1])

    def _buffered_cut(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        return buffered_cuts(self.facts, subject.sources(var)[-1])

    def _strip_size(self, subject: Subject, outer: Var, inner: Var) -> Iterator[tuple[int]]:
        (loop, _), size = subject.loops_over(outer)[0], strip_size(subject.analysis, subject.term, self.target)
        if loop.range.trips == size or self.model.mean(loop.range.trips) >= _FEWEST_STRIPS * size:
            yield (size,)

    def _wavefront(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        return wavefronts(self.facts, subject, var, self.target)

    def _time_tile(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        return time_tiles(subject, var, self.model, self.target, self.threads)

    def _shared_steps(self, subject: Subject, var: Var) -> Iterator[tuple[int, int]]:
        return shared_steps(subject, var, self.model, self.target, self.threads, self.blocks)

    def _panel_size(self, subject: Subject, outer: Var, tiled: Var) -> Iterator[tuple[int]]:
        head, loop = subject.sources(outer)[-1], subject.sources(tiled)[-1]
        yield from ((x.tiles[loop],) for x in self._products_in(subject) if x.band[0] is head and loop in x.tiles)

    def _outranks(self, subject: Subject, inner: Var, outer: Var) -> Iterator[tuple[()]]:
        """The steps of a selection sort, so that there is one way to the order."""
        for band, order, *_ in self._products_in(subject):
            left = list(band)
            for loop in order:
                if left[0] is not loop and [loop, left[0]] == subject.sources(inner) + subject.sources(outer):
                    yield ()
                left.remove(loop)

    def _isolating(self, subject: Subject, var: Var) -> Iterator[tuple[int]]:
        yield from ((run,) for loop, run in self.cuts if [loop] == subject.sources(var))

    def _products_in(self, subject: Subject) -> list[Product]:
        runs = {leaf.items.run for leaf in leaves_of(subject.term, self.facts.region)}
        return [product for product in self.products if product.run in runs]

    def _product_of(self, loop: Loop) -> Product | None:
        return next((x for x in self.products if loop in x.band or loop in x.lanes.inner), None)

    def _rereads(self, subject: Subject, var: Var) -> Iterator[tuple[()]]:
        """Only once the loops are in order, so that all that reads the copy is inside."""
        inside = {loop for node in walk(subject.term) if isinstance(node, For) for loop in subject.sources(node.var)}
        for product in self._products_in(subject):
            loop = subject.sources(var)[-1]
            if loop in product.packed and inside.intersection(product.order) == {
                *product.order[product.order.index(loop) :]
            }:
                yield ()


_ANSWERS: dict[str, Callable[..., Iterator[tuple[int, ...]]]] = {
    "Searched": Suggestions._searched,
    "Repeats": Suggestions._repeats,
    "ListedFactor": Suggestions._listed_factors,
    "Copies": Suggestions._copies,
    "Vectors": Suggestions._vectors,
    "CutPoint": Suggestions._cut_points,
    "TileSize": Suggestions._tile_sizes,
    "LeastShift": Suggestions._least_shift,
    "Crossing": Suggestions._crossing,
    "Edges": Suggestions._edges,
    "BufferedCut": Suggestions._buffered_cut,
    "StripSize": Suggestions._strip_size,
    "Wavefront": Suggestions._wavefront,
    "TimeTile": Suggestions._time_tile,
    "PanelSize": Suggestions._panel_size,
    "Outranks": Suggestions._outranks,
    "Isolating": Suggestions._isolating,
    "Rereads": Suggestions._rereads,
    "Frees": Suggestions._frees,
    "Lasts": Suggestions._lasts,
    "Uneven": Suggestions._uneven,
    "LeastLag": Suggestions._least_lag,
    "SharedSteps": Suggestions._shared_steps,
    "ShareSize": Suggestions._share_size,
}


def _most(subject: Subject, var: Var) -> int:
    return math.prod(subject.analysis.extent(loop).most for loop in subject.sources(var))


def _count(subject: Subject, var: Var) -> int | None:
    is_known = all(subject.analysis.extent(loop).count is not None for loop in subject.sources(var))
    return _most(subject, var) if is_known else None
