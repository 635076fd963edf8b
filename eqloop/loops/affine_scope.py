"""Which values MLIR takes as symbols of affine maps. Any other operand of a map has to be a dimension."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.loops.headers import is_loop
from eqloop.loops.model import LoopOps
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.ir import Operation, Value

# The ops with MLIR's AffineScope trait. Other dialects' ops may have it too, so the source's own symbols are trusted.
_SCOPES = ("func.func", "builtin.module", "gpu.func", "gpu.launch", "llvm.func")
_INDEX_MAPS = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
_LONGEST_CHAIN = 200


class AffineScope:
    """For the affine ops inside some loop ops of one block."""

    def __init__(self, loops: LoopOps) -> None:
        self._scope = next((op for op in loops[0].ancestors() if op.name in _SCOPES), None)
        self._symbols = {x: True for op in loops.walk() for x, is_symbol in map_operands(op) if is_symbol}

    def is_symbol(self, value: Value, depth: int = 0) -> bool:
        if value not in self._symbols:
            self._symbols[value] = self._is_top_level(value) or (depth < _LONGEST_CHAIN and self._follows(value, depth))
        return self._symbols[value]

    def _is_top_level(self, value: Value) -> bool:
        """Defined directly in the scope, or ahead of it."""
        owner = value.owner
        if owner is None or (self._scope is not None and not self._scope.defines(value)):
            return True
        is_result = value.block is None
        parent = owner.parent if is_result else owner
        # A function of another dialect is a scope if it holds affine ops, or they could use none of its arguments.
        return parent is self._scope or (parent is not None and _is_function(parent))

    def _follows(self, value: Value, depth: int) -> bool:
        op = value.definer
        if op is None:
            return False
        if op.name in ("memref.dim", "tensor.dim") and self._is_top_level(op.operands[0]):
            return True
        is_pure = is_speculatable(op) or op.name in _INDEX_MAPS
        return is_pure and all(x.type in (None, "index") and self.is_symbol(x, depth + 1) for x in op.operands)


def _is_function(op: Operation) -> bool:
    return not op.known and any(item.kind == "SYMBOL" for item in op.items[1:3])


def map_operands(op: Operation) -> Iterator[tuple[Value, bool]]:
    """Those of an affine op's maps, each with whether it stands for a symbol."""
    if not op.known or not op.name.startswith("affine"):
        return
    if is_loop(op):
        maps, start = op.properties["lower"][:1] + op.properties["upper"][:1], 0
    else:
        found = op.properties["condition"].map if "condition" in op.properties else op.properties.get("map")
        maps, start = ([found], len(op.operands) - found.inputs) if found else ([], 0)
    for map_ in maps:
        yield from ((value, at >= map_.dimensions) for at, value in enumerate(op.operands[start:][: map_.inputs]))
        start += map_.inputs
