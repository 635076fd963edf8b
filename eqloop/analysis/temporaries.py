"""The arrays that nothing outside a region can see."""

from __future__ import annotations

from eqloop.analysis.effects import Effects
from eqloop.loops.model import Region
from eqloop.loops.purity import ALLOCATIONS
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import shaped


def find_temporaries(region: Region, effects: Effects) -> list[Value]:
    """Each is new whenever the region runs, and only the region's own loads and stores touch it."""

    def is_harmless(user: Operation, memref: Value) -> bool:
        if access := effects.plain(user):
            return access.memref is memref and user.operands.count(memref) == 1
        return user.known and user.name in ("memref.dealloc", "memref.dim")

    def is_temporary(memref: Value) -> bool:
        op, type_ = memref.definer, shaped(memref.type)
        if op is None or not op.known or op.name not in ALLOCATIONS or op.block is not region.ops[0].block:
            return False
        is_plain = type_ is not None and type_.layout == "identity" and not type_.memory_space
        return is_plain and all(is_harmless(use.op, memref) for use in memref.uses)

    return list(filter(is_temporary, dict.fromkeys(access.memref for access in effects.all())))
