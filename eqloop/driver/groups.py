"""Which consecutive nests are worth taking as one region."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from eqloop.analysis.aliasing import element_bytes
from eqloop.analysis.effects import Access
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.loops.model import Loop, Region
from eqloop.loops.purity import ALLOCATIONS, underlying
from eqloop.loops.regions import MOST_GROUPED, joining_obstacle
from eqloop.mlir.ir import Value
from eqloop.mlir.types import shaped

MOST_ALIGNED = 20  # nests in one region
_HEAVY_BYTES = 2**17  # of an operand that a product reads again and again


class _Nest(NamedTuple):
    region: Region
    ranges: tuple[Hashable, ...]  # of its outer loops, as far as they pick the element that it stores
    loaded: set[Value]
    stored: set[Value]
    is_heavy: bool  # a product that needs its loops free to be tiled, and so shares them only whole


def find_groups(analyses: Sequence[RegionAnalysis]) -> Iterator[range]:
    """The positions of each. No nest is in two."""
    nests, start = list(map(_summary, analyses)), 0
    for span in [*(x for x in _aligned(nests) if _hands_on(nests[x.start : x.stop])), range(len(nests), 0)]:
        yield from _chains(nests, start, span.start)
        yield from [span] if span else []
        start = span.stop


def _summary(analysis: RegionAnalysis) -> _Nest:
    accesses, variation = analysis.effects.all(), analysis.variation
    stores = [access for access in accesses if access.writes]
    path = [x for x in stores[-1].run.loop.path if analysis.extent(x).count != 1] if stores else []
    kept = [loop for loop in path if loop in variation.of_address(stores[-1])]
    extents = ((loop.op.name, analysis.extent(loop)) for loop in kept)
    return _Nest(
        analysis.region,
        tuple((name, *x.lower, *x.upper, x.step) for name, x in extents),
        {underlying(access.memref) for access in accesses if not access.writes},
        {underlying(access.memref) for access in stores},
        any(_reread_bytes(analysis, access, kept) > _HEAVY_BYTES for access in accesses if not access.writes),
    )


def _reread_bytes(analysis: RegionAnalysis, load: Access, kept: list[Loop]) -> int:
    followed, path, type_ = analysis.variation.of_address(load), load.run.loop.path, shaped(load.memref.type)
    start = next((at for at, loop in enumerate(path) if loop in kept and loop not in followed), len(path))
    counts = [analysis.extent(loop).most for loop in path[start:] if loop in followed]
    return math.prod(counts) * ((element_bytes(type_) if type_ else None) or 1) if len(counts) > 1 else 0


def _aligned(nests: list[_Nest]) -> Iterator[range]:
    """Stretches of nests whose outermost loops have one range."""
    start = 0
    for at, nest in enumerate(nests):
        if at > start and not _fits(nests[start:at], nest):
            # What only prepares for this nest, as a fill does, goes with it.
            cut = at
            while cut > start and _prepares(nests[start : cut - 1], nests[cut - 1], nests[cut : at + 1]):
                cut -= 1
            yield range(start, cut)
            start = cut
    yield range(start, len(nests))


def _fits(group: list[_Nest], nest: _Nest) -> bool:
    heavy = [x for x in (*group, nest) if x.is_heavy]
    if len(group) >= MOST_ALIGNED or not nest.ranges or nest.ranges[:1] != group[0].ranges[:1]:
        return False
    if len(heavy) > 1 or (heavy and any(x.ranges != heavy[0].ranges for x in (*group, nest))):
        return False
    # A product's loops cannot be shared with what makes its operands.
    if nest.is_heavy and any(not x.stored <= nest.stored for x in group):
        return False
    return joining_obstacle([x.region for x in (*group, nest)]) is None


def _prepares(earlier: list[_Nest], nest: _Nest, following: list[_Nest]) -> bool:
    is_fed = any(not x.stored.isdisjoint(nest.loaded) for x in earlier)
    feeds = any(not nest.stored.isdisjoint(x.loaded) for x in following)
    group = [nest, *following]
    return (
        feeds and not is_fed and not nest.is_heavy and all(_fits(group[:at], group[at]) for at in range(1, len(group)))
    )


def _hands_on(group: list[_Nest]) -> bool:
    """Whether one of them feeds a later one through an array that the function has allocated."""
    passed = (
        array for at, nest in enumerate(group) for later in group[at + 1 :] for array in nest.stored & later.loaded
    )
    return any(array.definer is not None and array.definer.name in ALLOCATIONS for array in passed)


def _chains(nests: list[_Nest], start: int, stop: int) -> Iterator[range]:
    """Nests of which each reads what an earlier one writes."""
    written: set[Value] = set()
    for at in range(start, stop):
        is_fed = at - start < MOST_GROUPED and not written.isdisjoint(nests[at].loaded)
        if not is_fed or joining_obstacle([x.region for x in nests[start : at + 1]]):
            yield from [range(start, at)] if at - start > 1 else []
            start, written = at, set()
        written |= nests[at].stored
    yield from [range(start, stop)] if stop - start > 1 else []
