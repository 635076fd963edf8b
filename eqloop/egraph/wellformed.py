"""Refuses a term from a user's rule that has no meaning in its nest, ahead of the code that would trip over it."""

from __future__ import annotations

from collections.abc import Iterator

from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.terms import (
    Binder,
    By,
    Choice,
    Expr,
    Let,
    Receiving,
    Relay,
    Sending,
    Statements,
    Term,
    Var,
    Vector,
    children,
    mentions,
)
from eqloop.loops.model import Region
from eqloop.mlir.source import EqloopError


def require_well_formed(root: Term, region: Region, rulebook: Rulebook) -> None:
    places = {rule.family: rule.place for rule in reversed(rulebook.rules) if rule in rulebook.loaded}
    pending, seen = [(root, rulebook.blame(""))], set()
    while pending:
        term, place = pending.pop()
        if term in seen:
            continue
        seen.add(term)
        if isinstance(term, By):
            place = places.get(term.step.rule, place)
        if problem := next(_problems(term, region), None):
            raise EqloopError(f"this rule makes {problem}", place)
        pending += [(child, place) for child in (term.forms if isinstance(term, Choice) else children(term))]


def _problems(term: Term, region: Region) -> Iterator[str]:
    if isinstance(term, Statements) and not 0 < term.run <= len(region.runs):
        yield f"(Statements {term.run}), and the nest has no such run"
    elif isinstance(term, Statements) and term.first > 1 and not region.run(term.run).positions(term.first, term.last):
        yield f"a slice of run {term.run} that holds no statement"
    if isinstance(term, Vector) and term.lanes < 1:
        yield f"a vector of {term.lanes} lanes"
    if isinstance(term, Binder | Let | Relay | Sending | Receiving):
        integers: list[Expr] = [term.value] if isinstance(term, Let) else [*getattr(term, "range", ())]
        for leaf in (term.var, *(leaf.operands[0] for integer in integers for leaf in mentions(integer))):
            names = leaf.loops if isinstance(leaf, Var) else (leaf,)
            if not names or any(name not in region.loops for name in names):
                yield f"a term over {', '.join(f'%{name}' for name in names) or 'no loop'}, which the nest lacks"
