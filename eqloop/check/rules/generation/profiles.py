"""How likely each feature is in one program.

Each program leaves most features out altogether. If all had a little of everything, few rules would ever apply.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random
from typing import Any


@dataclass(frozen=True)
class Profile:
    depth: int
    element: str
    affine: float
    parallel: float
    carried: float  # iter_args and reductions
    imperfect: float
    siblings: float  # a second loop right after one, often over the same range
    stores: float  # a second store in a run
    huge: float  # affine steps so large that `iteration * step` can overflow
    long: float  # constant counts far above what can be interpreted
    run_time: float  # bounds and steps
    triangular: float
    extreme: float  # narrow and unsigned types, and ranges at a type's limits
    stencil: float  # offsets in subscripts
    scrambled: float  # subscripts that are any affine function
    interleaved: float  # loads of neighbouring columns, or with a small stride
    in_place: float  # loads from the array that is written
    opaque: float  # unknown ops, ifs, allocas, views and the like
    branches: float
    variables: float  # in allocas
    lanewise: float  # library functions, calls, complex numbers and subscripts from memory
    sums: float  # that may be regrouped
    flat: float  # arrays with subscripts such as i * n + j
    handed_on: float  # memrefs in iter_args
    layouts: float
    generic: float
    dense: bool  # every loop covers a whole axis
    kernel: str = ""  # the shape of kernels.py that it has, if any


_HUGE = {"affine": (1,), "extreme": (0.7,), "huge": (1,), "carried": (0,), "opaque": (0,), "dense": (False,)}
_PLAIN = {"opaque": (0, 0, 0, 0, 0.2), "extreme": (0, 0, 0, 0, 0.4)}
_SIMPLE = {**_PLAIN, "depth": (1, 2, 2, 3), "parallel": (0, 0, 0, 0.3), "carried": (0, 0, 0.4), "dense": (False,)}
_KERNEL = {"affine": (0, 1), "flat": (0,), "dense": (False,), "layouts": (0, 0, 0, 0.6)}
# Shapes of program that some rules need. Every list also has values at which their side conditions fail.
LEANINGS: dict[str, dict[str, tuple[Any, ...]]] = {
    "anything": {},
    "shallow": {"parallel": (0, 0, 0.4), "depth": (1, 1, 2, 3)},
    "parallel": {"parallel": (0.5, 1)},
    "whole rows": {
        "depth": (2, 2, 3),
        "imperfect": (0,),
        "dense": (True,),
        "parallel": (0, 0.5, 0.5, 1),
        "siblings": (0,),
    },
    "perfect": {"depth": (2, 2, 3), "imperfect": (0, 0, 0.3), "siblings": (0,)},
    "stencil": {
        "depth": (2, 3, 3, 3),
        "imperfect": (0,),
        "siblings": (0,),
        "carried": (0, 0, 0, 0.5),
        "parallel": (0, 0, 0, 0.4),
        "stencil": (0, 0.7, 0.7),
        "scrambled": (0, 0.4),
        **_PLAIN,
    },
    "imperfect": {"depth": (2, 3, 3), "imperfect": (0.5, 1), "carried": (0, 0, 0.4), "stores": (0, 0.7), **_PLAIN},
    "several stores": {
        "depth": (1, 2, 2),
        "stores": (1,),
        "stencil": (0.7,),
        "in_place": (0.3, 0.7),
        "carried": (0, 0, 0.4),
        **_PLAIN,
    },
    "elementwise": {
        "depth": (1, 2, 2, 3),
        "scrambled": (0, 0, 0.3),
        "interleaved": (0, 1),
        "carried": (0, 0, 0.5),
        **_PLAIN,
    },
    "branches": {"branches": (0.4, 0.7), "in_place": (0, 0, 0.3), **_SIMPLE},
    "variables": {"variables": (0.5, 0.8), "imperfect": (0, 0.5, 1), "in_place": (0, 0, 0.3), **_SIMPLE},
    "lanewise": {"lanewise": (0.6,), "in_place": (0, 0, 0.3), **_SIMPLE},
    "sums": {**_SIMPLE, "sums": (0.9,), "carried": (0, 1, 1), "imperfect": (0, 0, 0.5), "in_place": (0, 0, 0.3)},
    "flat": {**_SIMPLE, "flat": (1,), "depth": (2, 2, 3), "imperfect": (0, 0, 0.3)},
    "siblings": {"depth": (1, 1, 2, 2), "siblings": (0.7, 1), "imperfect": (0,), "carried": (0, 0, 0, 0.5), **_PLAIN},
    "parallel siblings": {"depth": (1, 1, 2), "siblings": (1,), "parallel": (1,), "carried": (0, 0, 0.5), **_PLAIN},
    "huge siblings": {"depth": (1,), "siblings": (1,), "parallel": (0,), "in_place": (0,), **_HUGE},
    "long": {"depth": (1, 1, 2), "long": (0.7,), "run_time": (0, 0, 0.5), "extreme": (0,), "dense": (False,)},
    "sweeps": {"kernel": ("sweeps",), **_KERNEL},
    "triangles": {"kernel": ("triangle",), "triangular": (0.8, 1), "in_place": (0, 0.5, 1), **_KERNEL},
    "products": {"kernel": ("triangle",), "triangular": (0,), "in_place": (0, 0.3, 0.7), **_KERNEL},
    "layers": {"kernel": ("layers",), **_KERNEL},
    "workspaces": {"kernel": ("workspace",), **_KERNEL, "layouts": (0,)},
    "huge steps": {"depth": (1, 2, 2), "imperfect": (0,), "parallel": (0, 0, 1), **_HUGE},
}


def draw_profile(random: Random, leaning: str = "anything") -> Profile:
    def pick(*likelihoods: float) -> float:
        return random.choice(likelihoods)

    profile = Profile(
        depth=random.choice((1, 2, 2, 2, 3, 3, 3, 4)),
        element=random.choice(("i32", "i32", "f32", "f32", "i64", "f64", "i8", "f16")),
        affine=pick(0, 0, 1, 1, 0.5),
        parallel=pick(0, 0, 0, 0.5, 1),
        carried=pick(0, 0.4, 0.9),
        imperfect=pick(0, 0.3, 0.8),
        siblings=pick(0, 0, 0, 0.3),
        stores=pick(0, 0, 0.3),
        long=0,
        huge=0.2,
        run_time=pick(0, 0.5, 0.9),
        triangular=pick(0, 0, 0.5),
        extreme=pick(0, 0, 0.5),
        stencil=pick(0, 0.7),
        scrambled=pick(0, 0, 0.4),
        interleaved=pick(0, 0, 0, 0.5),
        in_place=pick(0, 0.3, 0.7),
        opaque=pick(0, 0, 0.3),
        branches=pick(0, 0, 0, 0.4),
        variables=pick(0, 0, 0, 0, 0.5),
        lanewise=pick(0, 0, 0, 0.4),
        sums=pick(0, 0, 0.7),
        flat=pick(0, 0, 0, 0, 0.7),
        handed_on=pick(0, 0, 0, 0, 0, 0.7),
        layouts=pick(0, 0.6),
        generic=pick(0, 0, 0, 0.5),
        dense=random.random() < 0.06,
    )
    chosen: dict[str, Any] = {name: random.choice(values) for name, values in LEANINGS[leaning].items()}
    profile = replace(profile, **chosen)
    return replace(profile, depth=min(profile.depth, 3), flat=0, variables=0) if profile.dense else profile
