"""Every value is used in the iteration that computes it. Values in SSA form are not among the dependences."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from eqloop.analysis.iterations import NotAffineError
from eqloop.egraph.instances import Occurrence
from eqloop.egraph.leaves import items_of
from eqloop.egraph.source import variable
from eqloop.egraph.terms import Vector
from eqloop.loops.model import Loop, Region, Run
from eqloop.proof.relays import receiver
from eqloop.proof.witnesses import RefutedError


def check_scopes(
    region: Region, runs: Collection[Run], occurrences: Sequence[Occurrence], outer: Collection[Loop]
) -> None:
    for use in occurrences:
        _check_binders(use, outer)
        for thing in dict.fromkeys(x for item in items_of(use.items) for x in region.needs(item)):
            run, position = region.definitions.get(thing, (None, 0))
            if run is None or run not in runs or receiver(region, use, thing):
                continue
            earlier = (one for one in reversed(occurrences[: use.number + 1]) if one.items.run is run)
            visible = (x for x in earlier if len(x.shared_levels(use)) == len(x.scope.levels))
            visible = (x for x in visible if x.scope.stored == use.scope.stored[: len(x.scope.stored)])
            definition = next((x for x in visible if position in x.items.positions), None)
            indices = [variable(loop) for loop in run.loop.path]
            if definition is None or any(definition.scope.values[x] != use.scope.values.get(x) for x in indices):
                raise RefutedError(f"{thing.name} would be used outside the iteration that computes it")


def _check_binders(occurrence: Occurrence, outer: Collection[Loop]) -> None:
    bound, lanes = [loop.name for loop in outer], None
    for level in occurrence.scope.levels:
        var = level.node.var
        if lanes is not None and lanes in level.reads:
            raise RefutedError(f"the range of %{var.loops[-1]} would differ between the lanes of a vector")
        if isinstance(level.node, Vector) and lanes is None:
            lanes = level.counter
        if var.kind in ("Index", "Coalesced", "Flat"):
            if twice := next((name for name in var.loops if name in bound), None):
                raise NotAffineError(f"%{twice} is given a value inside a loop that has already given it one")
            bound += var.loops
