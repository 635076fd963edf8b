"""Whether two runs left the same behind."""

import numpy as np

from eqloop.native.arguments import Arguments
from eqloop.native.execute import Result
from eqloop.native.layout import Segment


def difference(arguments: Arguments, expected: Result, actual: Result, *, tolerance: float = 0) -> str | None:
    """The first difference in words, or None if there is none.

    Values are compared bit for bit, so 0.0 is not -0.0. All NaNs count as one, because LLVM leaves their sign and
    payload open. With a `tolerance`, floats may differ by that fraction.
    """
    for position, (wanted, got) in enumerate(zip(expected.values, actual.values, strict=True)):
        is_close = tolerance and isinstance(wanted, float) and abs(got - wanted) <= tolerance * abs(wanted) < np.inf
        if repr(wanted) != repr(got) and not is_close:
            return f"result {position} is {got}, not {wanted}"
    for segment in arguments.segments:
        if (byte := _first_difference(segment, expected, actual, tolerance)) is not None:
            wanted, got = (segment.element.unpack(run.memory[byte:][:16].tobytes()) for run in (expected, actual))
            return f"{_cell_name(arguments, segment, byte)} is {got}, not {wanted}"
    return None if expected.printed == actual.printed else "the printed output differs"


def _first_difference(segment: Segment, expected: Result, actual: Result, tolerance: float) -> int | None:
    element = segment.element
    wanted, got = (run.memory[segment.start : segment.end] for run in (expected, actual))
    if np.array_equal(wanted, got):
        return None
    # The padding above an integer such as i5 holds nothing.
    mask = np.frombuffer(((1 << element.bits) - 1).to_bytes(element.size, "little"), np.uint8)
    differs = ((wanted ^ got).reshape(-1, element.size) & mask).any(axis=1)
    if element.is_float:
        wanted, got = (element.floats(segment.cells(run.memory)) for run in (expected, actual))
        differs &= ~(np.isnan(wanted) & np.isnan(got))
        if tolerance:
            differs &= ~np.isclose(got, wanted, rtol=tolerance, atol=0)
    return segment.start + int(np.argmax(differs)) * element.size if np.any(differs) else None


def _cell_name(arguments: Arguments, segment: Segment, byte: int) -> str:
    marked = np.zeros_like(arguments.memory)
    marked[byte] = 1
    names = [name for name, array in arguments.arrays.items() if segment.start <= array.reach[0] < segment.end]
    for name in names:
        if len(found := np.argwhere(arguments.view(name, marked))):
            return f"{name}[{', '.join(map(str, found[0]))}]"
    return f"a cell outside {' and '.join(names)}"
