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


def spelled(map_: AffineMap) -> str:
    def part(expression: AffineExpr) -> str:
        if isinstance(expression, Binary):
            return f"({part(expression.left)} {expression.operator} {part(expression.right)})"
        return str(expression) if isinstance(expression, int) else inputs[expression.position]

    inputs = [*(f"d{at}" for at in range(map_.dimensions)), *(f"s{at}" for at in range(map_.symbols))]
    dimensions, symbols = ", ".join(inputs[: map_.dimensions]), ", ".join(inputs[map_.dimensions :])
    results = (part(x)[1:-1] if isinstance(x, Binary) else part(x) for x in map_.results)
    return f"affine_map<({dimensions}){f'[{symbols}]' if symbols else ''} -> ({', '.join(results)})>"
