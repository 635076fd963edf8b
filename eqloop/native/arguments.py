"""Seeded arguments for a function. All its arrays lie in one block of memory, with margins between them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from eqloop.mlir.source import EqloopError
from eqloop.native.elements import Element
from eqloop.native.layout import Array, Placement, Segment, lay_out
from eqloop.native.signature import Parameter, Signature

MAX_BYTES = 4 * 2**30
_Given = TypeVar("_Given")


@dataclass(frozen=True)
class Arguments:
    signature: Signature
    scalars: dict[str, int | float]
    arrays: dict[str, Array]
    segments: list[Segment]
    memory: NDArray[np.uint8]  # as it is before each call

    def view(self, name: str, memory: NDArray[np.uint8] | None = None) -> NDArray[Any]:
        """One array, in `memory` (a result's) or else in the initial memory, where it can be overwritten."""
        array = self.arrays[_with_percent(name)]
        dtype, size = array.element.dtype, array.element.size
        strides = [stride * size for stride in array.strides]
        first = array.base + array.offset * size
        return np.ndarray(array.shape, dtype, self.memory if memory is None else memory, first, strides)


def make_arguments(
    signature: Signature,
    shapes: Mapping[str, Sequence[int]] | None = None,
    scalars: Mapping[str, int | float] | None = None,
    *,
    seed: int = 0,
    overlap: int | None = None,
    placements: Mapping[str, Placement] | None = None,
    whole: bool = False,
) -> Arguments:
    """Floats are drawn from [0.5, 1.5], and integers from 1 to 1000. Names may be given with or without `%`.

    Each dynamic memref needs its whole shape, and each integer scalar its value, since it may be a size.
    With `overlap`, each array starts that many elements after the previous one of its element type;
    `llvm.noalias` arguments stay apart. `placements` says the same for each array by itself.
    With `whole`, floats are 1, 2 or 3, so that sums of them are exact in any order.
    """
    memrefs = [parameter for parameter in signature.parameters if parameter.memref]
    others = [parameter for parameter in signature.parameters if not parameter.memref]
    given_shapes = _by_name(shapes or {}, memrefs, "memref", signature)
    given_scalars = _by_name(scalars or {}, others, "scalar", signature)
    random = np.random.default_rng(seed)
    values = {p.name: _scalar(p, given_scalars.get(p.name), random, whole) for p in others}
    placements = _staggered(memrefs, overlap) if overlap is not None else placements or {}
    arrays, segments = lay_out([(p, _shape(p, given_shapes.get(p.name))) for p in memrefs], placements)
    size = segments[-1].end if segments else 0
    if size > MAX_BYTES:
        raise EqloopError(f"the arguments of @{signature.function} need more than the limit of {MAX_BYTES >> 30} GiB")
    try:
        memory = np.zeros(size, np.uint8)
        for segment in segments:
            cells = segment.cells(memory)
            cells[:] = _draw(segment.element, len(cells), random, whole, small=bool(placements))
    except MemoryError:
        raise EqloopError(f"not enough memory for the {size >> 20} MiB of @{signature.function}'s arguments") from None
    return Arguments(signature, values, arrays, segments, memory)


def _staggered(memrefs: list[Parameter], overlap: int) -> dict[str, Placement]:
    placements: dict[str, Placement] = {}
    for parameter in memrefs:
        if not parameter.noalias:
            earlier = sum(other.buffer == parameter.element.name for other in placements.values())
            placements[parameter.name] = Placement(parameter.element.name, earlier * overlap)
    return placements


def _with_percent(name: str) -> str:
    return "%" + name.removeprefix("%")


def _by_name(given: Mapping[str, _Given], known: list[Parameter], kind: str, signature: Signature) -> dict[str, _Given]:
    named, names = {_with_percent(name): value for name, value in given.items()}, [p.name for p in known]
    for name in named:
        if name not in names:
            listed = ", ".join(names) or "none"
            raise EqloopError(f"@{signature.function} has no {kind} argument {name}; it has {listed}")
    return named


def _scalar(parameter: Parameter, value: int | float | None, random: np.random.Generator, whole: bool) -> int | float:
    element, label = parameter.element, f"{parameter.name}: {parameter.type}"
    if value is None:
        if not element.is_float:
            raise EqloopError(f"{label} needs a value")
        value = 2 if whole else random.uniform(0.5, 1.5)
    elif not element.is_float and not (value % 1 == 0 and -(1 << element.bits - 1) <= value < 1 << element.bits):
        raise EqloopError(f"{label} cannot hold {value}")
    try:
        return element.unpack(element.pack(value))
    except OverflowError:
        raise EqloopError(f"{label} cannot hold {value}") from None


def _shape(parameter: Parameter, given: Sequence[int] | None) -> tuple[int, ...]:
    assert parameter.memref
    declared, label = parameter.memref.shape, f"{parameter.name}: {parameter.type}"
    if given is None:
        if None in declared:
            raise EqloopError(f"{label} needs a shape")
        given = [size or 0 for size in declared]
    fits = len(given) == len(declared) and all(fixed in (None, n) for fixed, n in zip(declared, given, strict=True))
    if not fits or min(given, default=0) < 0 or math.prod(size or 1 for size in given) >= 2**56:
        raise EqloopError(f"{label} cannot have the shape {'x'.join(map(str, given))}")
    return tuple(int(size) for size in given)


def _draw(element: Element, count: int, random: np.random.Generator, whole: bool, small: bool) -> NDArray[Any]:
    if whole and element.is_float:
        return element.encode(random.integers(1, 3, count, endpoint=True))
    if element.is_float:
        # Overlap feeds outputs back into inputs. Small values put off the infinities that would hide a fault.
        return element.encode(random.uniform(0.5, 1.5, count) * (2**-10 if small else 1))
    low, high = (0, 1) if element.bits == 1 else (1, min(1000, (1 << element.bits - 1) - 1))
    return element.encode(random.integers(low, high, count, endpoint=True))
