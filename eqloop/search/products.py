"""Where packing an operand may pay, with the order of loops and the tiles that it takes. It only proposes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from eqloop.analysis.aliasing import element_bytes
from eqloop.analysis.effects import Access
from eqloop.cost.rough.model import RoughModel
from eqloop.cost.target import Target
from eqloop.egraph.facts import Facts
from eqloop.egraph.leaves import Leaf, leaves_of
from eqloop.egraph.motion import Motion
from eqloop.egraph.operands import precomputed
from eqloop.egraph.terms import For, Term
from eqloop.loops.model import Loop, Run
from eqloop.mlir.types import shaped

_FEWEST_REUSES = 24  # of each element, to pay for copying it
_ROWS_IN_THE_FIRST_CACHE = 16  # of the other operand, each as long as a panel is deep
_SHARE_OF_THE_SECOND_CACHE = 0.5
_PANELS_FOR_A_THREAD = 3


class Product(NamedTuple):
    band: list[Loop]  # perfectly nested, from the first that is to move
    order: list[Loop]  # the same, as they should be: those that read the operand again come first
    tiles: dict[Loop, int]
    lanes: Loop
    run: Run
    packed: list[Loop]  # the loops that are to read from copies


def find_products(facts: Facts, term: Term, model: RoughModel, target: Target, threads: int) -> list[Product]:
    found: dict[tuple[Loop, Run], Product] = {}
    leaves = leaves_of(term, facts.region)
    for leaf in leaves if target.vector_bits and len(target.caches) > 1 else ():
        for product in _Finder(facts, leaves, leaf, model, target, threads).products():
            found.setdefault((product.band[0], product.run), product)
    return list(found.values())


def even_share(trips: float, tiles: int, block: int) -> int:
    """The least size of whole blocks that gives so many tiles."""
    return math.ceil(trips / tiles / block) * block


def isolating_cuts(facts: Facts) -> list[tuple[Loop, int]]:
    """Each loop and run at which to cut, so that a statement which rereads a block shares no loop with another."""
    analysis, cuts = facts.analysis, []
    for run in (run for run in facts.region.runs if len(run.loop.path) > 2 and not run.loop.inner):
        loads = [analysis.variation.of_address(x) for x in analysis.effects.by_run.get(run, ()) if not x.writes]
        reusing = (loop for loop in run.loop.path[:-2] if any(loop not in x and len(x) > 1 for x in loads))
        if loop := next(reusing, None):
            cuts += [(loop, x.number) for x in loop.runs[1:] if x.number - run.number in (0, 1)]
    return cuts


class _Finder:
    def __init__(
        self, facts: Facts, leaves: list[Leaf], leaf: Leaf, model: RoughModel, target: Target, threads: int
    ) -> None:
        self._analysis, self._leaves, self._leaf = facts.analysis, leaves, leaf
        self._model, self._target, self._threads = model, target, threads
        self._loops = {x: facts.region.loops[x.var.loops[0]] for x in leaf.path if isinstance(x, For)}

    def products(self) -> Iterator[Product]:
        if len(self._loops) < 3 or any(node.var.kind != "Index" for node in self._loops):
            return
        loops = [node for node in self._loops if self._analysis.extent(self._loops[node]).most > 1]
        for lanes in loops:
            stores = [
                (x, leaf) for leaf in self._leaves if lanes in leaf.path for x in self._accesses(leaf) if x.writes
            ]
            if stores and self._is_dense(*stores[-1], lanes):
                kept = [node for node in loops if node in stores[-1][1].path and self._follows(*stores[-1], node)]
                loads = (x for x in self._accesses(self._leaf) if not x.writes and self._follows(x, self._leaf, lanes))
                yield from filter(None, (self._product(load, lanes, kept, loops) for load in loads))

    def _accesses(self, leaf: Leaf) -> list[Access]:
        found = self._analysis.effects.by_run.get(leaf.items.run, ())
        return [access for access in found if access.plain and leaf.items.holds(access)]

    def _motion(self, leaf: Leaf, loop: For) -> Motion:
        return Motion.of(self._analysis, loop.var).along(leaf.path[leaf.path.index(loop) + 1 :])

    def _follows(self, access: Access, leaf: Leaf, loop: For) -> bool:
        return not self._analysis.variation.of_address(access).isdisjoint(self._motion(leaf, loop).loops)

    def _is_dense(self, access: Access, leaf: Leaf, loop: For) -> bool:
        return (lanes := self._motion(leaf, loop).lanes) is not None and lanes.is_dense(access)

    def _trips(self, loop: For) -> float:
        return self._model.trips(loop.var.loops[0])

    def _product(self, load: Access, lanes: For, kept: list[For], loops: list[For]) -> Product | None:
        """`kept` are the loops that pick an element of the result."""
        followed, band = [x for x in loops if self._follows(load, self._leaf, x)], self._band_around(lanes)
        reusing, summed = [x for x in kept if x in band and x not in followed], [x for x in followed if x not in kept]
        type_ = shaped(load.memref.type)
        ranges = (self._analysis.variation.of_range(self._loops[x]) for x in loops if x in band or x in summed)
        if any(not moved.isdisjoint(self._loops[x] for x in band) for moved in ranges):
            return None
        if math.prod(map(self._trips, reusing)) < _FEWEST_REUSES or not summed or type_ is None:
            return None
        # Loops outside the first that reads it again stay where they are, unless they are part of the panel.
        start = min(band.index(x) for x in (*reusing, lanes, *summed) if x in band)
        band, size = band[start:], element_bytes(type_) or 8
        summed = [x for x in summed if self._leaf.path.index(x) >= self._leaf.path.index(band[0])]
        depth, (first, second, *_) = math.prod(map(self._trips, summed)), self._target.caches
        is_small = depth * self._trips(lanes) * size <= first.bytes and self._is_dense(load, self._leaf, lanes)
        if is_small or not summed or any(x in kept and x in followed and x is not lanes for x in band):
            return None
        tiles = {}
        if summed[0] in band:
            inner = depth / max(self._trips(summed[0]), 1)
            tiles[summed[0]] = self._balanced(summed[0], first.bytes / _ROWS_IN_THE_FIRST_CACHE / size / inner)
            depth = inner * tiles[summed[0]]
        whole = [self._analysis.extent(self._loops[x]).most for x in summed if x not in tiles]
        if math.prod(whole) * self._target.vector_bits / 2 > second.bytes:
            return None  # not even a few vectors of it are sure to fit
        columns = max(second.bytes * _SHARE_OF_THE_SECOND_CACHE / size / depth, self._target.vector_bits / 2 / size)
        tiles[lanes] = 2 ** int(math.log2(columns))
        if self._threads > 1 and self._trips(lanes) >= _PANELS_FOR_A_THREAD * self._threads * (
            panel := self._target.vector_bits // 4 // size
        ):
            # Each thread then packs its own panels.
            rounds = math.ceil(self._trips(lanes) / tiles[lanes] / self._threads)
            tiles[lanes] = even_share(self._trips(lanes), rounds * self._threads, panel)
        order = sorted(band, key=lambda x: 0 if x in reusing else 1 if x is lanes else 2)
        loads = (x for x in self._accesses(self._leaf) if not x.writes and not self._follows(x, self._leaf, lanes))
        is_scaled = any(precomputed(self._analysis, x)[1:] and self._follows(x, self._leaf, summed[-1]) for x in loads)
        packed = [self._loops[x] for x in (order[0], *([lanes] if is_scaled else []))]
        needed = {self._loops[x]: n for x, n in tiles.items() if 1 < n < self._analysis.extent(self._loops[x]).most}
        return Product(
            [self._loops[x] for x in band],
            [self._loops[x] for x in order],
            needed,
            self._loops[lanes],
            load.run,
            packed,
        )

    def _balanced(self, loop: For, size: float) -> int:
        """Near that size, so that the last tile is not much shorter than the others."""
        count = self._analysis.extent(self._loops[loop]).count
        return math.ceil(count / max(round(count / size), 1)) if count else max(int(size), 2)

    def _band_around(self, loop: For) -> list[For]:
        band = [loop]
        while outer := next((x for x in self._loops if x.body is band[0]), None):
            band.insert(0, outer)
        while isinstance(band[-1].body, For):
            band.append(band[-1].body)
        return band
