"""The pages that the operating system has to map when a nest is the first to touch a new buffer."""

from __future__ import annotations

from eqloop.loops.model import Region
from eqloop.loops.purity import VIEWS, underlying
from eqloop.mlir.ir import Value

_PAGE_BYTES = 4096
_MAPPED_ANEW = 128 * 1024  # bytes; malloc serves smaller blocks from pages that it already has


def fresh_pages(array: Value, touched_bytes: float, region: Region) -> float:
    return touched_bytes / _PAGE_BYTES if touched_bytes >= _MAPPED_ANEW and is_untouched(array, region) else 0.0


def is_untouched(array: Value, region: Region) -> bool:
    """Whether it is a new buffer on the heap, which nothing uses ahead of the region."""
    names = [underlying(array)]
    if names[0].definer is None or names[0].definer.name != "memref.alloc":
        return False
    for name in names:
        for use in name.uses:
            if use.start < region.ops[0].start and not use.defines and use.op.name != "memref.dim":
                if use.op.name not in VIEWS:
                    return False
                names += [view for view in use.op.results if view not in names]
    return True
