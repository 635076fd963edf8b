"""The kinds of argument that a rule can declare for its step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from eqloop.egraph.sexpr import quoted

WHOLE = "full"  # in place of a FACTOR: the loop's own trip count
ANYWHERE = ""  # in place of an OUTER loop: the outermost one that the rule allows
LARGEST_NUMBER = 2**31


class Kind(NamedTuple):
    is_loop: bool = False
    default: int | str | None = None
    least: int = 1


KINDS = {
    "FACTOR": Kind(),
    "LANES": Kind(),
    "VECTORS": Kind(default=1),
    "SIZE": Kind(),
    "SHIFT": Kind(default=0, least=0),
    "THREADS": Kind(),
    "RUN": Kind(),
    "STATEMENT": Kind(),
    "OP": Kind(),
    "NUMBER": Kind(least=0),
    "INNER": Kind(is_loop=True),
    "OUTER": Kind(is_loop=True, default=ANYWHERE),
    "NEXT": Kind(is_loop=True),
    "LOOP": Kind(is_loop=True),
}
# The constructors of `Args`, by whether each of their arguments names a loop.
CONSTRUCTORS: dict[tuple[bool, ...], str] = {
    (): "Alone",
    (False,): "Factor",
    (False, False): "Factors",
    (True,): "With",
    (False, True): "FactorAt",
    (True, False): "WithShift",
}


def shape_of(values: Iterable[int | str]) -> tuple[bool, ...]:
    return tuple(isinstance(value, str) for value in values)


def spell_arguments(values: tuple[int | str, ...]) -> str:
    spelled = [quoted(value) if isinstance(value, str) else str(value) for value in values]
    return f"({' '.join([CONSTRUCTORS[shape_of(values)], *spelled])})"
