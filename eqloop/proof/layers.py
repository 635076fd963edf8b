"""Cuts a variant into layers that can be proven one by one, which is far less work than all their remainders together.

A layer is a term in which the steps further in are undone. Each of those then has to keep the instances and the
dependences of the form that stands in for it, for any values of the variables around it.
"""

from __future__ import annotations

from typing import NamedTuple

from eqloop.egraph.terms import (
    Apart,
    By,
    Local,
    Packed,
    Receiving,
    Sending,
    Statements,
    Storage,
    Term,
    Vector,
    children,
    map_children,
    plain,
    walk,
)


class Layer(NamedTuple):
    term: Term
    undone: list[By]


def top_layer(term: Term) -> Layer:
    undone: dict[By, None] = {}

    def without_steps(part: Term) -> Term:
        if isinstance(part, By) and _buffers(part.before) == _buffers(part.body) and not _has_relay_end(part):
            undone[part] = None
            return plain(part.before)
        return map_children(part, without_steps)

    while isinstance(term, By | Apart):
        term = term.body
    # Which of two vectors has the lanes is decided by the outer one.
    if any(isinstance(x, Vector) for outer in walk(term) if isinstance(outer, Vector) for x in walk(outer.body)):
        return Layer(term, [])
    return Layer(without_steps(term), list(undone))


def _has_relay_end(term: Term) -> bool:
    """The two ends of a relay have to be proven together."""
    return any(isinstance(part, Sending | Receiving) for part in walk(term))


def _buffers(term: Term, around: tuple[object, ...] = ()) -> set[tuple[object, ...]]:
    """Each leaf that lies in terms that have buffers, with those around it."""
    if isinstance(term, Statements):
        return {(term, *around)} if around else set()
    about = (term.mask if isinstance(term, Local | Packed) else term.var,) if isinstance(term, Storage) else ()
    inside = (*around, type(term), *about) if about else around
    return {found for child in children(term) for found in _buffers(child, inside)}
