"""All the analyses of one nest, each computed when first asked for."""

from __future__ import annotations

from functools import cached_property

from eqloop.analysis.dependences import Dependences
from eqloop.analysis.effects import Effects, find_effects
from eqloop.analysis.linear import Linear
from eqloop.analysis.trips import Extent
from eqloop.analysis.values import ValueBounds, symbols
from eqloop.analysis.variation import Variation
from eqloop.loops.headers import is_loop
from eqloop.loops.model import Loop, Nest
from eqloop.mlir.ir import Operation, Value


class NestAnalysis:
    def __init__(self, nest: Nest, bounds: ValueBounds) -> None:
        self.nest = nest
        self.bounds = bounds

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
        return Dependences(self.nest, self.bounds, self.effects, self.variation)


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

    def of(self, nest: Nest) -> NestAnalysis:
        return NestAnalysis(nest, self.bounds(nest.op))


def is_affine_index(value: Value) -> bool:
    owner = value.owner
    if owner is None or value.block is None or not is_loop(owner) or not owner.name.startswith("affine"):
        return False
    return value in value.block.arguments[: len(owner.properties["steps"])]


def has_dimension(expression: Linear) -> bool:
    return any(map(is_affine_index, symbols(expression)))
