"""Random steps to offer to the rules. They ignore the facts, so that only a rule's own conditions hold it back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from random import Random

from eqloop.egraph.arguments import CONSTRUCTORS, WHOLE
from eqloop.egraph.rules import Rule
from eqloop.egraph.terms import Step, Term
from eqloop.loops.model import Region
from eqloop.search.positions import Position, positions_in, steps_at

_FACTORS = (2, 2, 2, 3, 3, 4, 5, 8)
_NUMBERS = {
    "LANES": (2, 2, 3, 4, 4, 4, 8),
    "VECTORS": (1, 1, 2),
    "SIZE": _FACTORS,
    "THREADS": (1, 2, 2, 3, 4),
    "STATEMENT": (2, 2, 3),
    "OP": (2, 2, 3, 3, 4, 5, 6),
}
_LONGEST_WHOLE_LOOP = 9


def random_steps(random: Random, region: Region, term: Term, rule: Rule) -> list[Step]:
    """On every loop of the term."""
    steps, values = list[Step](), partial(_values, random)
    for position in positions_in(term, region):
        for kinds in _signatures(rule):
            steps += (x for x in steps_at(position, rule.family, kinds, values) if _exists(region, kinds, x))
            trips = position.loop.range.trips
            if kinds == ("FACTOR",) and isinstance(trips, int) and trips <= _LONGEST_WHOLE_LOOP:
                steps.append(Step(rule.family, position.loop.name, (WHOLE,)))
    return steps


def mixed_steps(random: Random, region: Region, term: Term, rules: Sequence[Rule], most: int) -> list[Step]:
    """Some of each rule's, so that several meet on one loop."""
    steps = []
    for rule in rules:
        found = random_steps(random, region, term, rule)
        steps += random.sample(found, min(len(found), random.randint(0, most)))
    return steps


def _exists(region: Region, kinds: Sequence[str], step: Step) -> bool:
    given = dict(zip(kinds, step.arguments, strict=True))
    return "RUN" not in given or int(given.get("STATEMENT", 1)) <= len(region.run(int(given["RUN"])).statements)


def _signatures(rule: Rule) -> list[tuple[str, ...]]:
    """A rule that declares no arguments gets those of every shape that it could be asking for."""
    if rule.arguments is not None or rule.offer is None:
        return [rule.arguments or ()]
    shapes = [shape for shape, name in CONSTRUCTORS.items() if rule.offer.items[-1].head in (name, None)]
    return [tuple("LOOP" if is_loop else "FACTOR" for is_loop in shape) for shape in shapes]


def _values(random: Random, kind: str, position: Position) -> Sequence[int | str]:
    if kind == "SIZE" and isinstance(trips := position.loop.range.trips, int) and trips > 1 and random.random() < 0.3:
        return [min(trips, _LONGEST_WHOLE_LOOP)]
    if kind in _NUMBERS:
        return [random.choice(_NUMBERS[kind])]
    own: dict[str, Sequence[int | str]] = {
        "INNER": position.inner,
        "OUTER": [position.loop.name, *position.outer],
        "NEXT": position.following,
        "LOOP": [position.loop.name, *position.outer, *position.inner, *position.following],
        "RUN": position.runs,
        "SHIFT": [0, random.randint(1, 3)],
    }
    return own[kind] if kind in own else [random.choice(_FACTORS), random.randint(0, 4)]
