"""What the layout in a memref's type says, be it strides, an affine map or an alias of either."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import product

from eqloop.check.interpreter.values import Undefined, Unsupported
from eqloop.mlir.affine import AffineExpr, AffineMap, Input
from eqloop.mlir.forms.affine_syntax import affine_map
from eqloop.mlir.forms.cursor import Cursor, Form, Mismatch
from eqloop.mlir.source import Source
from eqloop.mlir.tokens import tokenize
from eqloop.mlir.types import Shaped, shaped

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}
# A coefficient for each dimension, and a constant under the key None. A value of None depends on a symbol.
_Linear = dict[int | None, int | None]


@dataclass(frozen=True)
class Mapped(Shaped):
    """A memref type whose layout is an affine map that strides cannot express."""

    map: AffineMap = field(kw_only=True)

    def cells(self, shape: Sequence[int], symbols: Sequence[int] = ()) -> list[int]:
        """The cell of each element, in row-major order. The map's results are subscripts of a row-major array."""
        if len(symbols) != self.map.symbols:
            raise Unsupported("its layout has symbols, and is not strided")
        return _cells(self.map, tuple(shape), tuple(symbols))


@lru_cache(maxsize=32)
def _cells(layout: AffineMap, shape: tuple[int, ...], symbols: tuple[int, ...]) -> list[int]:
    points = [[_value(x, (*at, *symbols)) for x in layout.results] for at in product(*map(range, shape))]
    cells = [0] * len(points)
    for subscripts in zip(*points, strict=True):
        if min(subscripts) < 0:
            raise Unsupported("its layout gives a negative subscript")
        size = max(subscripts) + 1
        cells = [cell * size + subscript for cell, subscript in zip(cells, subscripts, strict=True)]
    return cells


@cache
def with_layout(type_: str) -> Shaped | None:
    """For a type whose aliases are spelled out. Only a layout of another dialect, or a `Mapped` one, stays opaque."""
    plain, (head, keyword, rest) = shaped(type_), type_.partition("affine_map")
    if plain is None or plain.kind != "memref" or not keyword or not head.rstrip().endswith(","):
        return plain
    text = keyword + rest
    cursor = Cursor(tokenize(Source(text)), len(text), Form(""), {})
    try:
        layout = affine_map(cursor)
    except Mismatch:
        return plain
    rank, space = len(plain.shape), cursor.rest().strip(", ").removesuffix(">")
    if layout.dimensions != rank:
        return plain
    if layout.results == tuple(map(Input, range(rank))):
        return shaped(f"{head.rstrip(', ')}{', ' if space else ''}{space}>")
    linear = _linear(layout.results[0], rank) if len(layout.results) == 1 else None
    if linear is None:
        return Mapped(**vars(replace(plain, memory_space=space)), map=layout)
    strides = tuple(linear.get(axis, 0) for axis in range(rank))
    return replace(plain, layout="strided", strides=strides, offset=linear.get(None, 0), memory_space=space)


def _linear(expression: AffineExpr, rank: int) -> _Linear | None:
    if isinstance(expression, int):
        return {None: expression}
    if isinstance(expression, Input):
        return {expression.position: 1} if expression.position < rank else {None: None}
    left, right = _linear(expression.left, rank), _linear(expression.right, rank)
    if left is None or right is None:
        return None

    def combined(a: int | None, b: int | None) -> int | None:
        return None if a is None or b is None else _OPERATORS[expression.operator](a, b)

    if expression.operator in ("+", "-"):
        return {key: combined(left.get(key, 0), right.get(key, 0)) for key in left | right}
    for factor, other in ((left, right), (right, left)) if expression.operator == "*" else ():
        if list(factor) == [None]:
            return {key: combined(factor[None], value) for key, value in other.items()}
    return None


def _value(expression: AffineExpr, inputs: Sequence[int]) -> int:
    if isinstance(expression, int | Input):
        return expression if isinstance(expression, int) else inputs[expression.position]
    left, right = _value(expression.left, inputs), _value(expression.right, inputs)
    if right <= 0 and expression.operator.isalpha():
        raise Undefined(f"the layout divides by {right}")
    return _OPERATORS[expression.operator](left, right)
