"""Each term is one that has a meaning: vectors of ops that have them, flat indices, and copies of blocks."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.forks import sharing_obstacle
from eqloop.egraph.operands import operand_of
from eqloop.egraph.rows import flattening_obstacle
from eqloop.egraph.terms import Binder, For, Let, Packed, Relay, Term, Var, Vector, chosen_bits, label, walk
from eqloop.egraph.vectors import masking_obstacle, vector_obstacle
from eqloop.proof.witnesses import RefutedError


def check_forms(analysis: RegionAnalysis, term: Term) -> None:
    for packed in (node for node in walk(term) if isinstance(node, Packed)):
        for load in chosen_bits(packed.mask, analysis.loads):
            if isinstance(found := operand_of(analysis, packed.written, load), str):
                raise RefutedError(found)
    for node in (node for node in walk(term) if isinstance(node, Binder | Let)):
        if obstacle := next(filter(None, _obstacles(analysis, node)), None):
            # The rules judge a vector by the loops inside it as they were, and so without their relays.
            has_relay = isinstance(node, Vector) and any(isinstance(part, Relay) for part in walk(node))
            raise RefutedError(obstacle, is_between_copies=has_relay)


def _obstacles(analysis: RegionAnalysis, node: Binder | Let) -> Iterator[str | None]:
    if isinstance(node, For) and isinstance(node.range.step, int) and node.range.step <= 0:
        yield f"the step of {label(node)} would not be positive"
    if isinstance(node, For) and node.is_forked:
        yield sharing_obstacle(analysis, node)
    if isinstance(node, Vector):
        yield vector_obstacle(analysis, node)
        yield None if isinstance(node.range.trips, int) else masking_obstacle(analysis, node)
    for outer, inner in _flattened(node.var):
        yield flattening_obstacle(analysis, node.body, outer, inner)


def _flattened(var: Var) -> Iterator[tuple[Var, ...]]:
    if var.kind in ("Flat", "Coalesced"):
        yield from [var.parts] if var.kind == "Flat" else []
        yield from (pair for part in var.parts for pair in _flattened(part))
