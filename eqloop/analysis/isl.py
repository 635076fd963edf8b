"""isl's relations, with a limit on its work that does not depend on the machine's speed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, TypeAlias

from eqloop.analysis.iterations import NotAffineError

Relation: TypeAlias = Any  # an islpy.Map
Points: TypeAlias = Any  # an islpy.Set
Signs: TypeAlias = frozenset[int]
ZERO, ANY_WAY = frozenset([0]), frozenset([-1, 0, 1])
MOST_OPERATIONS = 3_000_000


@cache
def _islpy() -> Any:
    # Ctrl-C during its import aborts the process, and Python interrupts only the main thread.
    with ThreadPoolExecutor(1) as loader:
        return loader.submit(import_module, "islpy").result()


@contextmanager
def limited() -> Iterator[None]:
    """Raises NotAffineError if isl's work inside passes the limit."""
    context = _islpy().DEFAULT_CONTEXT
    if context.get_max_operations():  # it is already being counted
        yield
        return
    context.reset_operations()
    context.set_max_operations(MOST_OPERATIONS)
    try:
        yield
    except _islpy().Error as error:
        is_limit = "maximal number of operations" in str(error)
        raise NotAffineError("isl passed its limit on work" if is_limit else f"isl failed: {error}") from None
    finally:
        context.set_max_operations(0)


@contextmanager
def unlimited() -> Iterator[None]:
    """Suspends the limit, so that a fault which has been found is not lost while it is worded."""
    context = _islpy().DEFAULT_CONTEXT
    most = context.get_max_operations()
    context.set_max_operations(0)
    try:
        yield
    finally:
        context.set_max_operations(most)


@lru_cache(maxsize=8192)
def parse(text: str) -> Relation:
    return _islpy().Map(text).coalesce()


def moving(pairs: Relation, dimensions: tuple[int, int], sign: int) -> Relation:
    """The pairs in which that dimension of the output, less that of the input, has this sign."""
    kinds = _islpy().dim_type
    restrict = {1: pairs.order_lt, 0: pairs.equate, -1: pairs.order_gt}[sign]
    return restrict(kinds.in_, dimensions[0], kinds.out, dimensions[1])


def directions(pairs: Relation, dimensions: Sequence[tuple[int, int]]) -> list[tuple[Signs, ...]]:
    """Direction vectors that cover the pairs: one for each first dimension that moves, and each way that it does."""
    found = []
    for level, leading in enumerate(dimensions):
        for sign in (1, -1):
            if not (part := moving(pairs, leading, sign)).is_empty():
                inner = [
                    frozenset(x for x in ANY_WAY if not moving(part, one, x).is_empty())
                    for one in dimensions[level + 1 :]
                ]
                found.append((*[ZERO] * level, frozenset([sign]), *inner))
        if (pairs := moving(pairs, leading, 0)).is_empty():
            break
    return found


def sample(points: Points) -> tuple[list[int], dict[str, int]]:
    """One point's coordinates, and its parameters. The numbers are small where they can be."""
    kinds = _islpy().dim_type
    count = points.dim(kinds.set)
    names = [points.get_dim_name(kinds.param, at) for at in range(points.dim(kinds.param))]
    points = points.move_dims(kinds.set, count, kinds.param, 0, len(names))
    near = points
    for at in range(count + len(names)):
        near = near.lower_bound_val(kinds.set, at, 0)
    # isl finds no least point in some sets that have strides and no upper bound.
    point = next(found for found in (near.lexmin(), near, points) if not found.is_empty()).sample_point()
    values = [point.get_coordinate_val(kinds.set, at).to_python() for at in range(count + len(names))]
    return values[:count], dict(zip(names, values[count:], strict=True))


def greatest(points: Points) -> float:
    """Their first coordinate, for any parameters. It is infinite if there is no bound, or no point."""
    kind = _islpy().dim_type.param
    value = points.project_out(kind, 0, points.dim(kind)).dim_max_val(0)
    return math.inf if value.is_infty() else value.to_python() if value.is_int() else -math.inf


def reached_twice(relation: Relation) -> Points:
    """The outputs that more than one input has."""
    sharing = relation.apply_range(relation.reverse())
    return sharing.subtract(sharing.domain().identity()).domain().apply(relation)


def leading(points: Points, count: int) -> Points:
    """Projects out all but the first dimensions."""
    kind = _islpy().dim_type.set
    return points.project_out(kind, count, points.dim(kind) - count)


def widened(points: Points, count: int) -> Points:
    """With more dimensions, which may have any value."""
    return points.add_dims(_islpy().dim_type.set, count)
