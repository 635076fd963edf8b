"""Which store each load gets its value from, in the small arrays of which every access is known exactly."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from eqloop.analysis import isl
from eqloop.analysis.aliasing import Aliasing, Apart, element_bytes
from eqloop.analysis.dependences import Dependence, Dependences
from eqloop.analysis.effects import Access, Effects
from eqloop.mlir.ir import Value
from eqloop.mlir.types import shaped

MOST_WORKSPACE_BYTES = 2**18


def find_workspaces(effects: Effects, aliasing: Aliasing, dependences: Dependences) -> list[Value]:
    """The arrays that the region both loads and stores, and that a thread could have a copy of."""

    def is_workspace(memref: Value) -> bool:
        type_ = shaped(memref.type)
        if type_ is None or type_.layout != "identity" or type_.memory_space or None in type_.shape:
            return False
        size = math.prod(x or 0 for x in type_.shape) * (element_bytes(type_) or 0)
        own = [x for x in effects.all() if x.memref is memref or aliasing.apart(x.base, memref) is Apart.UNKNOWN]
        is_exact = all(x.memref is x.base is memref and dependences.is_exact(x) for x in own)
        return 0 < size <= MOST_WORKSPACE_BYTES and len({x.writes for x in own}) == 2 and is_exact

    return [] if effects.unknown else list(filter(is_workspace, dict.fromkeys(x.memref for x in effects.all())))


def value_flows(dependences: Dependences, load: Access) -> Iterator[Dependence]:
    """The flows into a load from a workspace, without the pairs that another store comes between."""
    flows = list(dependences.flows_into(load))
    for flow in flows:
        pairs = isl.parse(flow.pairs)
        for later in flows:
            for overwrite in dependences.flows_into(later.accesses[0]):
                if overwrite.accesses[0] is flow.accesses[0]:
                    pairs = pairs.subtract(isl.parse(overwrite.pairs).apply_range(isl.parse(later.pairs)))
        if not pairs.is_empty():
            yield replace(flow, pairs=str(pairs.coalesce()))
