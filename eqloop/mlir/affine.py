"""Affine expressions, maps and sets, as the source spells them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Input:
    """The map's operand at this position: dimensions come first, then symbols."""

    position: int


@dataclass(frozen=True, slots=True)
class Binary:
    operator: str  # + - * floordiv ceildiv mod
    left: AffineExpr
    right: AffineExpr


AffineExpr: TypeAlias = int | Input | Binary


@dataclass(frozen=True, slots=True)
class AffineMap:
    dimensions: int
    symbols: int
    results: tuple[AffineExpr, ...]

    @property
    def inputs(self) -> int:
        return self.dimensions + self.symbols


@dataclass(frozen=True, slots=True)
class AffineSet:
    """Each result of the map is `== 0` where `equalities` says so, and `>= 0` elsewhere."""

    map: AffineMap
    equalities: tuple[bool, ...]
