"""All the analyses of one region, each computed when first asked for."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from eqloop.analysis.accumulators import Accumulator, find_accumulators
from eqloop.analysis.aliasing import Aliasing, Apart, local_allocation
from eqloop.analysis.conditions import Conditions
from eqloop.analysis.dataflow import find_workspaces
from eqloop.analysis.delinearization import Delinearization
from eqloop.analysis.dependences import Dependences
from eqloop.analysis.effects import Access, Effects, find_effects
from eqloop.analysis.extremes import Extremes
from eqloop.analysis.iterations import Iterations
from eqloop.analysis.liberties import Liberties
from eqloop.analysis.meetings import Meetings
from eqloop.analysis.temporaries import find_temporaries
from eqloop.analysis.trips import Extent
from eqloop.analysis.values import ValueBounds
from eqloop.analysis.variation import Variation
from eqloop.analysis.widening import Widening
from eqloop.analysis.wrapping import Wrapping
from eqloop.loops.affine_scope import AffineScope
from eqloop.loops.model import Loop, Region
from eqloop.loops.purity import is_movable
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import STORABLE, shaped


class RegionAnalysis:
    """`portable` code has no vectors, no views and no run-time check: a back end may lower none, or pay in area.

    `literal` code copies the source's ops, so nothing is assumed that only a check of sizes could establish.
    """

    def __init__(
        self,
        region: Region,
        bounds: ValueBounds,
        assume_no_alias: bool = False,
        portable: bool = False,
        literal: bool = False,
    ) -> None:
        self.region = region
        self.bounds = bounds
        self.portable = portable
        self.literal = literal
        self.aliasing = Aliasing(region.ops, assume_no_alias, may_check=not portable)

    def extent(self, loop: Loop) -> Extent:
        return self.bounds.extent(loop.header)

    @cached_property
    def effects(self) -> Effects:
        return find_effects(self.region, self.bounds, None if self.literal or self.portable else self.widening)

    @cached_property
    def extremes(self) -> Extremes:
        return Extremes(self.region, self.bounds)

    @cached_property
    def widening(self) -> Widening:
        """It is complete once the effects are known."""
        return Widening(self.region, self.bounds, self.extremes)

    @cached_property
    def delinearization(self) -> Delinearization:
        return Delinearization(self.region, self.effects, self.extremes)

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.region, self.bounds)

    @cached_property
    def accumulators(self) -> list[Accumulator]:
        return find_accumulators(self.region, self.effects)

    @cached_property
    def scratch(self) -> set[Operation]:
        """The allocas in its loops that the emitter makes only once, so that the stack does not grow."""
        runs = () if self.literal else self.region.runs
        found = (op for run in runs for op in run.operations if is_movable(op, run.loop.op, run.loop.path[0].op))
        return {op for op in found if local_allocation(op.results[0])}

    @cached_property
    def temporaries(self) -> list[Value]:
        return find_temporaries(self.region, self.effects)

    @cached_property
    def workspaces(self) -> list[Value]:
        # A store that only leaves its last value has fewer dependences than it has meetings.
        lasting = {x.memref for x in self.effects.all() if x.writes and self.liberties.last_indices(x)}
        return [x for x in find_workspaces(self.effects, self.aliasing, self.dependences) if x not in lasting]

    @cached_property
    def localizable(self) -> list[Value]:
        """The arrays that a Local can name."""
        return list(dict.fromkeys([*self.temporaries, *self.workspaces]))

    @cached_property
    def loads(self) -> list[Access]:
        return [access for access in self.effects.all() if access.plain and not access.writes]

    def is_erratic(self, test: Value) -> bool:
        """Whether the condition follows the data, and so may be hard to predict."""
        return bool(self.variation.of(test)) and self.conditions.formula(test) is None

    def are_apart(self, first: Value, second: Value) -> bool:
        """Behind the run-time check."""
        return self.aliasing.apart(first, second) is not Apart.UNKNOWN

    def has_dense_rows(self, memref: Value) -> bool:
        """Whether a vector can be loaded from it, if need be behind a check of its last stride."""
        type_ = shaped(memref.type)
        if type_ is None or type_.element not in STORABLE:
            return False
        return type_.strides[-1:] == (1,) or self.aliasing.stride_source(memref) is not None

    @cached_property
    def variation(self) -> Variation:
        return Variation(self.region)

    @cached_property
    def lane_variation(self) -> Variation:
        return Variation(self.region, self.effects, self.accumulators)

    @cached_property
    def liberties(self) -> Liberties:
        return Liberties(self.region, self.effects, self.bounds, self.variation, self.accumulators)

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
        coordinates = self.delinearization.coordinates if aliasing.may_check else {}
        return Dependences(
            self.region, self.effects, self.variation, aliasing, meetings, wrapping, coordinates, self.liberties
        )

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

    def of(
        self, region: Region, assume_no_alias: bool = False, portable: bool = False, literal: bool = False
    ) -> RegionAnalysis:
        return RegionAnalysis(region, self.bounds(region.ops[0]), assume_no_alias, portable, literal)
