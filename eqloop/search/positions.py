"""Where in a term a rule's step could go, and with which arguments, going only by their declared kinds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from eqloop.egraph.leaves import leaves_of, with_paths
from eqloop.egraph.terms import Apart, By, For, Let, Seq, Step, Term, children, walk
from eqloop.loops.model import Region


class Position(NamedTuple):
    """A loop of a term. The lists have the nearest first."""

    loop: For
    outer: list[str]
    inner: list[str]
    children: list[str]  # the inner loops that no other lies around
    following: list[str]
    runs: list[int]  # inside it, in order


def positions_in(term: Term, region: Region) -> Iterator[Position]:
    following: dict[Term, list[str]] = {}
    for sequence in (part for part in walk(term) if isinstance(part, Seq)):
        following |= {x: [y.name] for x, y in pairwise(_flattened(sequence)) if isinstance(y, For)}
    for loop, path in with_paths(term):
        if isinstance(loop, For):
            inner = [(x.name, between) for x, between in with_paths(loop.body) if isinstance(x, For)]
            yield Position(
                loop,
                [x.name for x in reversed(path) if isinstance(x, For)],
                [name for name, _ in inner],
                [name for name, between in inner if not any(isinstance(x, For) for x in between)],
                following.get(loop, []),
                list(dict.fromkeys(leaf.items.run.number for leaf in leaves_of(loop, region))),
            )


def _flattened(term: Term) -> list[Term]:
    return (
        [x for child in children(term) for x in _flattened(child)]
        if isinstance(term, Seq | By | Apart | Let)
        else [term]
    )


def steps_at(
    position: Position, rule: str, kinds: Sequence[str], values: Callable[[str, Position], Sequence[int | str]]
) -> list[Step]:
    return [Step(rule, position.loop.name, chosen) for chosen in product(*(values(kind, position) for kind in kinds))]
