"""The loops of a term at which threads part, and what those threads must not share."""

from __future__ import annotations

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.leaves import items_of, leaves_of
from eqloop.egraph.terms import Binder, For, Term, label, walk
from eqloop.loops.model import Declare, Region, Yield


def places_threads(term: Term) -> bool:
    """Whether it says itself which loops are parallel. In any other term, those are that the source has so."""
    return any(isinstance(part, For) and part.stage in ("Forked", "Serial") for part in walk(term))


def has_fork(term: Term) -> bool:
    return any(isinstance(part, For) and part.is_forked for part in walk(term))


def keeps_parallel_loops(term: Term, region: Region) -> bool:
    loops = (part for part in walk(term) if isinstance(part, For))
    return not places_threads(term) and any(region.loops[loop.var.loops[-1]].parallel for loop in loops)


def sharing_obstacle(analysis: RegionAnalysis, loop: Binder) -> str | None:
    """What all its iterations write, though no dependence need tell of it."""
    ends = [leaf.items for leaf in leaves_of(loop, analysis.region)]
    items = [item for end in ends for item in items_of(end)]
    own = {cell for item in items if isinstance(item, Declare) for cell in item.cells}
    if cell := next((x for item in items if isinstance(item, Yield) for x in item.cells if x not in own), None):
        return f"{cell.name} is carried through {label(loop)}, and threads would have to share it"
    stores = (x for end in ends for x in analysis.effects.by_run.get(end.run, ()) if end.holds(x))
    if store := next((x for x in stores if x.writes and analysis.liberties.last_indices(x)), None):
        return f"every iteration of {label(loop)} overwrites {store.memref.name}"
    return None
