"""All the analyses of one nest, each computed when first asked for."""

from __future__ import annotations

from functools import cached_property

from eqloop.analysis.aliasing import Aliasing
from eqloop.analysis.dependences import Dependences
from eqloop.analysis.effects import Effects, find_effects
from eqloop.analysis.trips import Extent
from eqloop.analysis.values import ValueBounds
from eqloop.analysis.variation import Variation
from eqloop.loops.affine_scope import AffineScope
from eqloop.loops.model import Loop, Nest
from eqloop.mlir.ir import Operation


class NestAnalysis:
    """`portable` code has no vectors, no views and no checks of pointers, for back ends that lower none."""

    def __init__(self, nest: Nest, bounds: ValueBounds, assume_no_alias: bool = False, portable: bool = False) -> None:
        self.nest = nest
        self.bounds = bounds
        self.portable = portable
        self.aliasing = Aliasing(nest.op, assume_no_alias, may_check=not portable)

    def extent(self, loop: Loop) -> Extent:
        return self.bounds.extent(loop.header)

    @cached_property
    def effects(self) -> Effects:
        return find_effects(self.nest, self.bounds)

    @cached_property
    def variation(self) -> Variation:
        return Variation(self.nest)

    @cached_property
    def lane_variation(self) -> Variation:
        return Variation(self.nest, self.effects)

    @cached_property
    def dependences(self) -> Dependences:
        return Dependences(self.nest, self.bounds, self.effects, self.variation, self.aliasing)

    @cached_property
    def affine_scope(self) -> AffineScope:
        return AffineScope(self.nest.op)


class Analyses:
    """Hands out the analysis of each nest of a module. Nests of one function share their value bounds."""

    def __init__(self) -> None:
        self._bounds: dict[Operation, ValueBounds] = {}

    def bounds(self, op: Operation) -> ValueBounds:
        chain = [op, *op.ancestors()]
        scope = next((outer for outer in chain if outer.name == "func.func"), None)
        scope = scope or next(outer for outer in reversed(chain) if outer.name != "builtin.module")
        if scope not in self._bounds:
            self._bounds[scope] = ValueBounds(scope)
        return self._bounds[scope]

    def of(self, nest: Nest, assume_no_alias: bool = False, portable: bool = False) -> NestAnalysis:
        return NestAnalysis(nest, self.bounds(nest.op), assume_no_alias, portable)
