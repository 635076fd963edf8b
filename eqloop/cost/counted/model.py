"""The cost of a variant, counted from its code."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, cached_property
from statistics import fmean

from eqloop.analysis.aliasing import Aliasing, Apart
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.balance import Balance
from eqloop.cost.counted.addresses import Addresses
from eqloop.cost.counted.demands import Demand, demand_of
from eqloop.cost.counted.llvm import clean_up, contract
from eqloop.cost.counted.program import Array
from eqloop.cost.counted.reading import read_code
from eqloop.cost.counted.traffic import find_traffic
from eqloop.cost.pages import fresh_pages, is_untouched
from eqloop.cost.sizes import Sizes
from eqloop.cost.target import Target
from eqloop.emit.code import Name, Node
from eqloop.emit.replacement import Replacement, source_code
from eqloop.mlir.types import is_contiguous

_CYCLES_FOR_A_COPIED_ELEMENT = 12
_TRANSFERS_FOR_A_CONTEST = 25  # it waits for the whole round trip, which a stream of lines hides


class CountedModel:
    def __init__(self, analysis: RegionAnalysis, sizes: Sizes, target: Target, threads: int = 1) -> None:
        self._analysis, self._sizes, self._target = analysis, sizes, target
        self._balance = Balance(analysis.region, sizes, threads)
        self._unaided = Aliasing(analysis.region.ops, may_check=False)
        self._may_alias = cache(self._may_overlap)

    def _may_overlap(self, one: Array, other: Array) -> bool:
        if isinstance(one, Name) or isinstance(other, Name):
            return one is other
        return self._unaided.apart(one, other) is not Apart.PROVEN

    @cached_property
    def _source(self) -> list[Node]:
        return source_code(self._analysis)

    def demands(self, replacements: Sequence[Replacement]) -> list[Demand]:
        """Of each loop that the region has once these are made."""
        region, target = self._analysis.region, self._target
        addresses = Addresses(self._analysis, self._sizes, target.line_bytes)
        if len(replacements) == 1 and replacements[0].ops == region.ops:
            root = read_code(replacements[0].nodes, {}, addresses, self._balance)
        else:
            root = read_code(self._source, {x.ops[0]: x.nodes for x in replacements}, addresses, self._balance)
        loops = list(root.walk())
        for loop in reversed(loops):
            clean_up(loop, self._may_alias)
            contract(loop)
        traffic = find_traffic(root, target)
        demands = {loop: demand_of(loop, traffic.fetches[loop], target) for loop in loops}
        for (loop, array), lines in traffic.transfers.items():
            # The lines of a buffer come back when it is filled again.
            demands[loop].transfers += lines * (2 if isinstance(array, Name) else not is_untouched(array, region))
        for loop, stores in traffic.contested.items():
            demands[loop].transfers += stores * _TRANSFERS_FOR_A_CONTEST
        for array, (loop, touched) in traffic.touched.items():
            demands[loop].fresh_pages += 0 if isinstance(array, Name) else fresh_pages(array, touched, region)
        demands[root].mix.serial += 0 if replacements else self._library_cycles()
        return list(demands.values())

    def _library_cycles(self) -> float:
        """MLIR lowers a copy that is not contiguous to a call, which moves one element at a time."""
        copies = self._analysis.region.copies.items()
        slow = [nest for nest, op in copies if not all(is_contiguous(value.type) for value in op.operands)]
        counts = (math.prod(fmean(self._sizes.trips[x.name]) for x in (nest, *nest.inner)) for nest in slow)
        return _CYCLES_FOR_A_COPIED_ELEMENT * math.fsum(counts)
