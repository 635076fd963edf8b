"""Random offers for the rules. They ignore the facts, so that only a rule's own conditions keep it from firing."""

from __future__ import annotations

from random import Random

from eqloop.loops.model import Loop, Nest
from eqloop.search.offers import Offer, offer_between, offer_on, offer_step, offer_whole
from eqloop.search.rulebook import BUILT_IN, Rule
from eqloop.search.terms import Step

_FACTORS = (2, 2, 2, 3, 3, 4, 5, 8)
_VECTORS = ((2, 1), (2, 2), (4, 1), (4, 1), (4, 2), (8, 1), (3, 1))
_LONGEST_WHOLE_LOOP = 9


def offers_for(random: Random, nest: Nest, rule: str) -> list[Offer]:
    """A built-in rule, on every loop and every pair of loops."""
    return [offer for loop in nest.loops.values() for offer in _on_loop(random, loop, rule)]


def _on_loop(random: Random, loop: Loop, rule: str) -> list[Offer]:
    if rule in ("coalesce", "flatten", "interchange"):
        return [offer_between(rule, outer, loop) for outer in loop.path[:-1]]
    if rule == "tile":
        return [offer_between(rule, outer, loop, random.choice(_FACTORS)) for outer in loop.path]
    if rule == "fission":
        return [offer_on(rule, loop, run.number) for run in loop.runs[1:]]
    if rule == "vectorize":
        return [offer_on(rule, loop, *random.choice(_VECTORS))]
    offers = [offer_on(rule, loop, factor) for factor in (random.choice(_FACTORS), random.randint(1, 4))]
    if rule == "unroll":
        offers.append(offer_on(rule, loop, 0))
    whole = offer_whole(loop, _LONGEST_WHOLE_LOOP)
    return [*offers, whole] if whole.rule == rule else offers


def mixed_offers(random: Random, nest: Nest, most: int) -> list[Offer]:
    """Some of each built-in rule's, so that several steps meet on one loop."""
    offers = []
    for rule in BUILT_IN:
        found = offers_for(random, nest, rule)
        offers += random.sample(found, min(len(found), random.randint(0, most)))
    # A remainder takes no offer by its variable.
    loop = random.choice(list(nest.loops))
    return [*offers, offer_step(Step("unroll", f"{loop}:rest", ("full",)))]


def users_offers(random: Random, nest: Nest, rule: Rule) -> list[Offer]:
    """Arguments of every shape, for a rule that asks for an offer. Most users' rules do not."""
    if not any((premise.form.head or "").startswith("Offered") for premise in rule.premises):
        return []
    steps = []
    for loop in nest.loops.values():
        factor, others = random.choice(_FACTORS), [other.name for other in (*loop.path, *loop.inner)]
        shapes: list[tuple[int | str, ...]] = [(), (factor,), (random.randint(0, 4),), random.choice(_VECTORS)]
        shapes += [shape for other in others for shape in ((other,), (factor, other))]
        steps += [Step(rule.family, loop.name, arguments) for arguments in shapes]
    return [offer_step(step) for step in steps]
