"""All the analyses of one region, each computed when first asked for."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from eqloop.analysis.aliasing import Aliasing
from eqloop.analysis.dependences import Dependences
from eqloop.analysis.effects import Effects, find_effects
from eqloop.analysis.iterations import Iterations
from eqloop.analysis.meetings import Meetings
from eqloop.analysis.trips import Extent
from eqloop.analysis.values import ValueBounds
from eqloop.analysis.variation import Variation
from eqloop.analysis.wrapping import Wrapping
from eqloop.loops.affine_scope import AffineScope
from eqloop.loops.model import Loop, Region
from eqloop.mlir.ir import Operation


class RegionAnalysis:
    """`portable` code has no vectors, no views and no checks of pointers, for back ends that lower none."""

    def __init__(
        self, region: Region, bounds: ValueBounds, assume_no_alias: bool = False, portable: bool = False
    ) -> None:
        self.region = region
        self.bounds = bounds
        self.portable = portable
        self.aliasing = Aliasing(region.ops, assume_no_alias, may_check=not portable)

    def extent(self, loop: Loop) -> Extent:
        return self.bounds.extent(loop.header)

    @cached_property
    def effects(self) -> Effects:
        return find_effects(self.region, self.bounds)

    @cached_property
    def variation(self) -> Variation:
        return Variation(self.region)

    @cached_property
    def lane_variation(self) -> Variation:
        return Variation(self.region, self.effects)

    @cached_property
    def dependences(self) -> Dependences:
        return self._dependences(self.aliasing)

    @cached_property
    def unchecked_dependences(self) -> Dependences:
        """Those of code that has no run-time check ahead of it."""
        return self._dependences(replace(self.aliasing, may_check=False))

    def _dependences(self, aliasing: Aliasing) -> Dependences:
        meetings = Meetings(self.iterations, self.bounds, self.variation)
        wrapping = Wrapping(self.region, self.bounds, self.variation)
        return Dependences(self.region, self.effects, self.variation, aliasing, meetings, wrapping)

    @cached_property
    def iterations(self) -> Iterations:
        return Iterations(self.region, self.bounds, self.variation)

    @cached_property
    def affine_scope(self) -> AffineScope:
        return AffineScope(self.region.ops)


class Analyses:
    """Hands out the analysis of each region of a module. Those of one function share their value bounds."""

    def __init__(self) -> None:
        self._bounds: dict[Operation, ValueBounds] = {}

    def bounds(self, op: Operation) -> ValueBounds:
        chain = [op, *op.ancestors()]
        scope = next((outer for outer in chain if outer.name == "func.func"), None)
        scope = scope or next(outer for outer in reversed(chain) if outer.name != "builtin.module")
        if scope not in self._bounds:
            self._bounds[scope] = ValueBounds(scope)
        return self._bounds[scope]

    def of(self, region: Region, assume_no_alias: bool = False, portable: bool = False) -> RegionAnalysis:
        return RegionAnalysis(region, self.bounds(region.ops[0]), assume_no_alias, portable)
