"""Brings a variant into the few shapes that the emitter has a case for."""

from __future__ import annotations

from dataclasses import replace

from eqloop.egraph.terms import Apart, By, Choice, For, Jammed, Let, Seq, Term, Vector, children, map_children
from eqloop.loops.model import Region


def normalize(term: Term, region: Region) -> Term:
    if isinstance(term, By | Apart | Choice):
        return normalize(children(term)[0], region)
    term = map_children(term, lambda child: normalize(child, region))
    if not isinstance(term, For):
        return term
    if term.var.kind == "Blocks" and term.range.trips == 1:
        return Let(term.var, term.range.first, term.body)
    if _is_outer_dimension(term, region):
        # An scf.parallel nested in the body would need an identity to start from, and none is known.
        bands = tuple(replace(term, body=piece) for piece in _pieces(term.body, region))
        return bands[0] if len(bands) == 1 else Seq(bands)
    return term


def _is_outer_dimension(term: For | Jammed, region: Region) -> bool:
    loop = region.loops[term.var.loops[-1]]
    return loop.reduces and not loop.affine and any(inner.op is loop.op for inner in loop.inner)


def _pieces(term: Term, region: Region) -> list[Term]:
    """The parts that the next dimension of a band was split into."""
    if isinstance(term, Seq):
        return [piece for part in term.parts for piece in _pieces(part, region)]
    if isinstance(term, Let) or (isinstance(term, Jammed) and _is_outer_dimension(term, region)):
        return [replace(term, body=piece) for piece in _pieces(term.body, region)]
    return [] if isinstance(term, Vector) and term.range.trips == 0 else [term]
