"""How likely each feature is in one program.

Each program leaves most features out altogether. If all had a little of everything, few rules would ever apply.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random
from typing import Any


@dataclass(frozen=True)
class Taste:
    depth: int
    element: str
    affine: float
    parallel: float
    carried: float  # iter_args and reductions
    imperfect: float
    run_time: float  # bounds and steps
    triangular: float
    extreme: float  # narrow and unsigned types, and ranges at a type's limits
    stencil: float  # offsets in subscripts
    scrambled: float  # subscripts that are any affine function
    interleaved: float  # loads of neighbouring columns, or with a small stride
    in_place: float  # loads from the array that is written
    opaque: float  # unknown ops, ifs, allocas, views and the like
    layouts: float
    generic: float
    dense: bool  # every loop covers a whole axis


_PLAIN = {"opaque": (0, 0, 0, 0, 0.2), "extreme": (0, 0, 0, 0, 0.4)}
# What makes each built-in rule fire often. Every list also has values at which its side conditions fail.
_LEANINGS: dict[str, dict[str, tuple[Any, ...]]] = {
    "unroll": {"parallel": (0, 0, 0.4), "depth": (1, 1, 2, 3)},
    "cleanup-split": {"depth": (1, 1, 2, 3)},
    "parallel-unroll": {"parallel": (0.5, 1)},
    "coalesce": {"depth": (2, 2, 3), "imperfect": (0, 0, 0.3)},
    "flatten": {"depth": (2, 2, 3), "imperfect": (0,), "dense": (True,) * 5 + (False,), "parallel": (0, 0.5, 0.5, 1)},
    "unroll-and-jam": {"depth": (2, 2, 3), **_PLAIN},
    "interchange": {
        "depth": (2, 3, 3, 3),
        "imperfect": (0,),
        "carried": (0, 0, 0, 0.5),
        "parallel": (0, 0, 0, 0.4),
        "stencil": (0, 0.7, 0.7),
        "scrambled": (0, 0.4),
        **_PLAIN,
    },
    "tile": {"depth": (1, 2, 2, 3), "imperfect": (0, 0, 0.3), "carried": (0, 0, 0, 0.5)},
    "fission": {"depth": (2, 3, 3), "imperfect": (0.5, 1), "carried": (0, 0, 0.4), "stencil": (0, 0.7), **_PLAIN},
    "vectorize": {
        "depth": (1, 2, 2, 3),
        "scrambled": (0, 0, 0.3),
        "interleaved": (0, 1),
        "carried": (0, 0, 0.5),
        **_PLAIN,
    },
}


def draw_taste(random: Random, rule: str | None = None) -> Taste:
    def pick(*likelihoods: float) -> float:
        return random.choice(likelihoods)

    taste = Taste(
        depth=random.choice((1, 2, 2, 2, 3, 3, 3, 4)),
        element=random.choice(("i32", "i32", "f32", "f32", "i64", "f64", "i8")),
        affine=pick(0, 0, 1, 1, 0.5),
        parallel=pick(0, 0, 0, 0.5, 1),
        carried=pick(0, 0.4, 0.9),
        imperfect=pick(0, 0.3, 0.8),
        run_time=pick(0, 0.5, 0.9),
        triangular=pick(0, 0, 0.5),
        extreme=pick(0, 0, 0.5),
        stencil=pick(0, 0.7),
        scrambled=pick(0, 0, 0.4),
        interleaved=pick(0, 0, 0, 0.5),
        in_place=pick(0, 0.3, 0.7),
        opaque=pick(0, 0, 0.3),
        layouts=pick(0, 0.6),
        generic=pick(0, 0, 0, 0.5),
        dense=random.random() < 0.06,
    )
    leaning: dict[str, Any] = {name: random.choice(values) for name, values in _LEANINGS.get(rule or "", {}).items()}
    taste = replace(taste, **leaning)
    return replace(taste, depth=min(taste.depth, 3)) if taste.dense else taste


def lean_anywhere(random: Random) -> Taste:
    """For compositions: towards one of the rules, or none."""
    return draw_taste(random, random.choice([None, *_LEANINGS]))
