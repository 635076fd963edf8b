"""What both estimates know of LLVM's loop unroller and loop vectorizer."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from eqloop.cost.target import Target

UNROLLED_INSTRUCTIONS = 300  # a loop that comes to no more than this is unrolled whole
LONGEST_INTERLEAVE = 8  # the longest stride, in elements, that it serves from whole vectors
_MOST_ANALYZED_TRIPS = 10
_VECTORS_AT_A_TIME = 4
EPILOGUE_LANES = 4  # of the loop in which it does most of what its main vector loop leaves over


def access_size(trips: int, moves: bool = True) -> float:
    """What it counts for a load or a store, with its address. Only in a very short loop does it see that fold."""
    return 1 if not moves else 1.3 if trips <= _MOST_ANALYZED_TRIPS else 2


def vector_lanes(element_bytes: int, trips: float, target: Target) -> int:
    lanes = min(target.vector_bits, target.llvm_vector_bits) // (8 * element_bytes)
    return max(1, min(lanes, 1 << max(int(trips).bit_length() - 1, 0)))


def entry_instructions(rows: int) -> int:
    """Of a vectorized loop that runs along that many rows, for its overlap checks and its choice of loop."""
    return 10 + 5 * rows


def split_trips(trips: Sequence[int], lanes: int) -> tuple[float, float, float]:
    """The mean iterations of a vectorized loop with whole vectors, with narrow ones, and with scalars."""
    is_constant = len(set(trips)) == 1
    block = lanes if is_constant else lanes * _VECTORS_AT_A_TIME
    narrow = min(EPILOGUE_LANES, lanes)
    counts = [count for count in trips if count] or [0]
    return (
        fmean(count // block * block / lanes for count in counts),
        fmean(count % block // narrow for count in counts),
        fmean(count % narrow for count in counts),
    )
