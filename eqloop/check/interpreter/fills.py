"""Seeded contents for arrays."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from eqloop.check.interpreter import floats, integers
from eqloop.check.interpreter.values import FLOATS, Opaque, static_shape, width
from eqloop.mlir.types import complex_part, shaped

# "small" is exact in any order of summing, and usable as subscripts. "random" floats round in every op.
# In "sparse", one term that is dropped from a long sum stands out from what rounding does.
FILLS = ("ramp", "random", "small", "extreme", "zeros", "sparse")
SPECIAL_FLOATS = (0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan, 1e-42, 3e38, 1e308, 65504.0, 0.1)
_CACHED_CELLS = 20_000


def filled(type_: str, count: int, fill: str, seed: int) -> list[Any]:
    return list((_cached if count <= _CACHED_CELLS else _generate)(type_, count, fill, seed))


def _generate(type_: str, count: int, fill: str, seed: int) -> list[Any]:
    vector = shaped(type_)
    if element := vector.element if vector and vector.kind == "vector" else complex_part(type_):
        lanes = math.prod(static_shape(type_)) if vector else 2
        flat = _generate(element, count * lanes, fill, seed)
        return [tuple(flat[cell * lanes : (cell + 1) * lanes]) for cell in range(count)]
    random, bits = np.random.default_rng(seed), width(type_)
    if fill == "extreme" and (bits or type_ in FLOATS):
        half = 1 << (bits or 1) - 1
        special = (0, 1, -1, 2, half - 1, half - 2, -half, 1 - half) if bits else SPECIAL_FLOATS
        numbers = [special[choice] for choice in random.integers(len(special), size=count).tolist()]
    elif fill == "random" and type_ in FLOATS:
        numbers = random.uniform(-2, 2, count).tolist()
    elif fill == "sparse":
        chosen = random.random(count) < 1 / 32
        chosen[:2] = chosen[-2:] = True
        numbers = np.where(chosen, random.integers(1, 10, count), 0).tolist()
    elif fill in ("ramp", "zeros"):
        numbers = list(range(seed + 1, seed + 1 + count)) if fill == "ramp" else [0] * count
    else:
        numbers = random.integers(*((0, 10) if fill == "small" else (-1000, 1000)), count).tolist()
    if bits:
        return [integers.wrap(number, bits) for number in numbers]
    if type_ == "f32":
        with np.errstate(over="ignore"):
            return list(np.array(numbers, np.float32).tolist())
    if type_ in FLOATS:
        return list(map(floats.rounding(type_), map(float, numbers)))
    return [Opaque(int(number)) for number in numbers]


_cached = lru_cache(maxsize=64)(_generate)
