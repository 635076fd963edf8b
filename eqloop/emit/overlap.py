"""Whether two emitted addresses can hold the same element."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property

from eqloop.analysis.aliasing import Apart
from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Linear, never_exceeds
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.emit.code import Address
from eqloop.loops.purity import ALLOCATIONS
from eqloop.mlir.ir import Value


def identity(address: Address) -> Hashable:
    return address.memref, address.subscripts, address.type, address.mask


class Overlap:
    def __init__(self, analysis: RegionAnalysis) -> None:
        self._analysis = analysis
        self._verdicts: dict[tuple[Value, Value | None], Apart] = {}
        self.relied = False  # on the run-time check, since this was last cleared

    def possible(self, first: Address, second: Address) -> bool:
        one, other = first.source, second.source
        if first.buffer is not second.buffer:
            return False
        if first.buffer is None and one.base is not other.base:
            return not self._trusted(one.base, other.base)
        if first.memref is not second.memref:
            # Each copy of an allocation is a buffer of its own.
            allocated = one.base.definer is not None and one.base.definer.name in ALLOCATIONS
            copied = first.memref.outside is None and first.memref.type == second.memref.type == one.base.type
            return not (allocated and copied and one.memref is other.memref is one.base)
        widths = first.width, second.width
        if not _separated(first.subscripts, second.subscripts, widths):
            if not (
                first.coordinates and second.coordinates and _separated(first.coordinates, second.coordinates, widths)
            ):
                return True
            self.relied = True
        return first.buffer is None and not self._trusted(one.memref, None)

    def may_be_written(self, address: Address) -> bool:
        """Whether any store of the nest can reach any element of the address's memref."""
        base = address.source.base
        return any(x.base is base or not self._trusted(base, x.base) for x in self._stores)

    @cached_property
    def _stores(self) -> list[Access]:
        return [access for access in self._analysis.effects.all() if access.writes]

    def _trusted(self, first: Value, second: Value | None) -> bool:
        if (first, second) not in self._verdicts:
            aliasing = self._analysis.aliasing
            self._verdicts[first, second] = aliasing.apart(first, second) if second else aliasing.injective(first)
        self.relied |= self._verdicts[first, second] is Apart.CHECKED
        return self._verdicts[first, second] is not Apart.UNKNOWN


def _separated(first: Sequence[Linear], second: Sequence[Linear], lengths: tuple[int, int]) -> bool:
    last = len(first) - 1
    unlike = []
    for axis, (one, other) in enumerate(zip(first, second, strict=True)):
        widths = lengths if axis == last else (1, 1)
        if one.terms != other.terms:
            unlike.append((one, other, widths))
        elif not -widths[0] < one.constant - other.constant < widths[1] and abs(one.constant - other.constant) < 2**63:
            return True
    # Subscripts are known modulo 2^64, so an order between them says something only if they are near.
    return any(
        (one - other).low > -(2**64)
        and (one - other).high < 2**64
        and (never_exceeds(one + widths[0], other) or never_exceeds(other + widths[1], one))
        for one, other, widths in unlike
    )
