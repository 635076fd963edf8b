"""Estimated cycles by cause, and the time of several resources that work at once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple


class Cost(NamedTuple):
    compute: float = 0
    latency: float = 0
    memory: float = 0
    spills: float = 0
    remainders: float = 0
    code_size: float = 0

    @property
    def total(self) -> float:
        return math.fsum(self)


def bound(times: Sequence[float], contention: float) -> float:
    """The longest time. Each other one adds a share of itself, which shrinks the more slack its resource has."""
    longest = max(times)
    return longest + contention * (math.fsum(x * (x / longest) for x in times) - longest) if longest else 0.0
