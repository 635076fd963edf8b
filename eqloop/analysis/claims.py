"""What the analyses claim about each loop op of a module. Every claim must hold on every defined run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from eqloop.analysis.region_analysis import Analyses
from eqloop.analysis.trips import Extent
from eqloop.analysis.values import ValueBounds
from eqloop.loops.headers import carried_arguments, headers, initial_values, is_loop
from eqloop.mlir.ir import Module, Operation, Value
from eqloop.mlir.source import Place
from eqloop.mlir.types import shaped


@dataclass(frozen=True)
class Dimension:
    index: Value
    extent: Extent
    is_short: bool  # more is known of its longest run than its type says


@dataclass(frozen=True)
class Kept:
    """An iter_arg and its result that equal their initial value, or whose size on one axis does."""

    position: int
    axis: int | None
    argument: Value
    result: Value
    initial: Value


@dataclass(frozen=True)
class LoopClaims:
    op: Operation
    place: Place
    dimensions: list[Dimension]
    kept: list[Kept]


def find_claims(module: Module) -> Iterator[LoopClaims]:
    analyses = Analyses()
    for op in filter(is_loop, module.walk()):
        bounds, dimensions = analyses.bounds(op), []
        for header in headers(op):
            extent = bounds.extent(header)
            is_short = extent.most * max(extent.step.low, 1) < 2 ** (header.bits - 2)
            dimensions.append(Dimension(header.index, extent, is_short))
        yield LoopClaims(op, module.place(op), dimensions, list(_kept(op, bounds)))


def _kept(op: Operation, bounds: ValueBounds) -> Iterator[Kept]:
    for position, values in enumerate(zip(carried_arguments(op), op.results, initial_values(op), strict=False)):
        if bounds.invariants.keeps(op, position):
            yield Kept(position, None, *values)
        elif type_ := shaped(values[1].type):
            dynamic = [axis for axis, size in enumerate(type_.shape) if size is None]
            yield from (
                Kept(position, axis, *values) for axis in dynamic if bounds.invariants.keeps(op, position, axis)
            )
