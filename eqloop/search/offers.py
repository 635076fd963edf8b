"""Which steps the rules may try on a nest. A built-in rule fires only where it is offered."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.loops.model import Loop
from eqloop.search.sexpr import quoted
from eqloop.search.terms import Step

WHOLE = "full"  # in place of a factor: the loop's own trip count
LONGEST_WHOLE_LOOP = 16
_ARGUMENTS = {"": "Alone", "k": "Factor", "kk": "Factors", "n": "With", "kn": "FactorAt"}


@dataclass(frozen=True)
class Offer:
    rule: str
    fact: str


def variable(loop: Loop) -> str:
    return f"(Index {quoted(loop.name)})"


def shape_of(arguments: Iterable[int | str]) -> str:
    """A `k` for each number, and an `n` for each name."""
    return "".join("k" if isinstance(argument, int) else "n" for argument in arguments)


def _arguments(values: tuple[int | str, ...]) -> str:
    spelled = [str(value) if isinstance(value, int) else quoted(value) for value in values]
    return f"({' '.join([_ARGUMENTS[shape_of(values)], *spelled])})"


def offer_step(step: Step) -> Offer:
    if step.arguments == (WHOLE,) and step.rule in ("unroll", "parallel-unroll"):
        return Offer(step.rule, f"(OfferedWhole {quoted(step.rule)} {quoted(step.loop)})")
    return Offer(step.rule, f"(Offered {quoted(step.rule)} {quoted(step.loop)} {_arguments(step.arguments)})")


def offer_on(rule: str, loop: Loop, *arguments: int) -> Offer:
    """To every loop that stands for this one: its parts after fission, its main loop, a joined loop that ends in it."""
    return Offer(rule, f"(OfferedOn {quoted(rule)} {variable(loop)} {_arguments(arguments)})")


def offer_whole(loop: Loop, longest: int) -> Offer:
    rule = unrolling_rule(loop)
    return Offer(rule, f"(OfferedWholeOn {quoted(rule)} {variable(loop)} {longest})")


def offer_between(rule: str, outer: Loop, inner: Loop, size: int = 0) -> Offer:
    return Offer(rule, f"(OfferedBetween {quoted(rule)} {variable(outer)} {variable(inner)} {size})")


def unrolling_rule(loop: Loop) -> str:
    return "parallel-unroll" if loop.parallel else "unroll"


def complete_offers(analysis: NestAnalysis, loops: Iterable[Loop], factors: Iterable[int]) -> Iterator[Offer]:
    """The first four rules, on each of the loops and with each of the factors."""
    loops, factors = list(loops), list(factors)
    for loop in loops:
        yield offer_whole(loop, LONGEST_WHOLE_LOOP)
        for factor in factors:
            yield offer_on(unrolling_rule(loop), loop, factor)
            yield offer_on("cleanup-split", loop, factor)
        # Joining a loop of one iteration gives the same program as unrolling it.
        if loop.parent in loops and all(analysis.extent(part).most > 1 for part in loop.path[-2:]):
            yield offer_between("coalesce", loop.path[-2], loop)
