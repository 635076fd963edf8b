"""Whether two runs left the same behind."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqloop.native.arguments import Arguments
from eqloop.native.elements import Element
from eqloop.native.execute import Result, ReturnedMemRef
from eqloop.native.layout import Segment
from eqloop.native.signature import Parameter


def difference(arguments: Arguments, expected: Result, actual: Result, *, tolerance: float | None = None) -> str | None:
    """The first difference in words, or None if there is none.

    Values are compared bit for bit, so 0.0 is not -0.0. All NaNs count as one, because LLVM leaves their sign and
    payload open. With a `tolerance`, floats are compared as numbers, and may differ by that fraction.
    """
    for result, wanted, got in zip(arguments.signature.results, expected.values, actual.values, strict=True):
        if message := _of_results(result, wanted, got, tolerance):
            return message
    for segment in arguments.segments:
        cells = [segment.cells(run.memory) for run in (expected, actual)]
        if found := _first_difference(segment.element, cells[0], cells[1], tolerance):
            return f"{_cell_name(arguments, segment, segment.start + found[0] * segment.element.size)} is {found[1]}"
    return None if expected.printed == actual.printed else "the printed output differs"


def _of_results(result: Parameter, wanted: Any, got: Any, tolerance: float | None) -> str | None:
    if not isinstance(wanted, ReturnedMemRef):
        cells = [np.frombuffer(result.element.pack(value), result.element.dtype) for value in (wanted, got)]
        found = _first_difference(result.element, cells[0], cells[1], tolerance)
        return f"{result.name} is {found[1]}" if found else None
    shape = wanted.contents.shape
    if got.contents.shape != shape:
        return f"{result.name} has the shape {list(got.contents.shape)}, not {list(shape)}"
    if got.view != wanted.view:
        return f"{result.name} views other memory"
    found = _first_difference(result.element, wanted.contents.flatten(), got.contents.flatten(), tolerance)
    return f"{result.name}{list(map(int, np.unravel_index(found[0], shape)))} is {found[1]}" if found else None


def _first_difference(
    element: Element, wanted: NDArray[Any], got: NDArray[Any], tolerance: float | None
) -> tuple[int, str] | None:
    """The position of the first cell that differs, and its two values in words."""
    if np.array_equal(wanted.view(np.uint8), got.view(np.uint8)):
        return None
    # The padding above an integer such as i5 holds nothing.
    mask = np.frombuffer(((1 << element.bits) - 1).to_bytes(element.size, "little"), np.uint8)
    differs = ((wanted.view(np.uint8) ^ got.view(np.uint8)).reshape(-1, element.size) & mask).any(axis=1)
    if element.is_float:
        differs &= ~(np.isnan(element.floats(wanted)) & np.isnan(element.floats(got)))
        if tolerance is not None:
            differs &= ~np.isclose(element.floats(got), element.floats(wanted), rtol=tolerance, atol=0)
    if not np.any(differs):
        return None
    at = int(np.argmax(differs))
    return at, f"{element.unpack(got[at : at + 1].tobytes())}, not {element.unpack(wanted[at : at + 1].tobytes())}"


def _cell_name(arguments: Arguments, segment: Segment, byte: int) -> str:
    marked = np.zeros_like(arguments.memory)
    marked[byte] = 1
    names = [name for name, array in arguments.arrays.items() if segment.start <= array.reach[0] < segment.end]
    for name in names:
        if len(found := np.argwhere(arguments.view(name, marked))):
            return f"{name}[{', '.join(map(str, found[0]))}]"
    return f"a cell outside {' and '.join(names)}"
