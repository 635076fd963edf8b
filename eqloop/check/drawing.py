"""Draws a function's arguments, so that many are valid and some are nasty."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from hypothesis import strategies as st

from eqloop.check.interpreter import Argument, Array, Function, Outcome, floats
from eqloop.check.interpreter.arguments import why_not_mixed
from eqloop.check.interpreter.fills import SPECIAL_FLOATS
from eqloop.check.interpreter.integers import wrap
from eqloop.check.interpreter.layouts import Mapped
from eqloop.check.interpreter.memory import OutOfBounds, strides_for
from eqloop.check.interpreter.sizes import byte_size
from eqloop.check.interpreter.symbols import Symbols
from eqloop.check.interpreter.values import FLOATS, element_type, width
from eqloop.mlir.affine import AffineMap, AffineSet, Binary
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import Shaped, shaped

LARGE_SIZE = 70  # more than four vectors of 16 lanes and a remainder
_LARGEST_SIZE = 600
_FILLS = ("ramp", "random", "small", "random", "extreme", "random", "zeros")
WHOLE_FILLS = ("small", "sparse")
_NEARBY = st.integers(-4, 4)


@dataclass(frozen=True)
class Input:
    arguments: tuple[Argument, ...]
    world: int = 0  # seeds the results of unknown ops


class Drawing:
    def __init__(
        self,
        function: Function,
        symbols: Symbols,
        operations: Sequence[Operation],
        *,
        has_events: bool,
        overlaps: bool,
        whole_numbers: bool,
    ) -> None:
        """`operations` are those of both files, whose constants are worth trying.

        With `whole_numbers`, half of the inputs have only small whole numbers for floats.
        """
        parameters = self._parameters = function.parameters
        self._symbols, self._has_events, self._whole_numbers = symbols, has_events, whole_numbers
        self._same, self._mixed = overlap_groups(function, symbols) if overlaps else ([], [])
        self._constants = sorted({0, *(n for op in operations for n in _integers(op))}, key=lambda n: (abs(n), n))
        self._floats = [*sorted({x for op in operations for x in _floats(op)}), *SPECIAL_FLOATS]
        self._open_sizes = sum(type_.shape.count(None) for p in parameters if (type_ := shaped(p.type)))
        self._scalars = sum(bool(width(p.type)) or p.type in FLOATS for p in parameters)

    def inputs(self, large: bool) -> st.SearchStrategy[Input]:
        sizes = [st.integers(0, 4), st.integers(1, 9), st.integers(0, 20), st.integers(0, LARGE_SIZE)]
        if large:
            # A tile or an unrolled loop runs once a size passes one of the program's constants.
            notable = [n for n in self._constants if 8 <= n <= _LARGEST_SIZE // 2] or [LARGE_SIZE // 2]
            past = [n * times + more for n in notable for times in (1, 2) for more in (-1, 0, 1, 3)]
            sizes = [st.integers(17, LARGE_SIZE), st.integers(LARGE_SIZE - 6, LARGE_SIZE), st.integers(1, 20)]
            sizes.append(st.sampled_from(past))
        return st.composite(self._draw)(st.one_of(sizes))

    def edges(self, base: Input) -> list[st.SearchStrategy[Input]]:
        """The input with each scalar in turn at an edge, and then with two integers close together there.

        Independent draws seldom put one argument at an edge while the others still let the loops run.
        """
        widths = {at: bits for at, parameter in enumerate(self._parameters) if (bits := width(parameter.type))}

        def changed(numbers: dict[int, Any]) -> Input:
            numbers = {at: wrap(number, widths[at]) if at in widths else number for at, number in numbers.items()}
            values = (numbers.get(at, argument) for at, argument in enumerate(base.arguments))
            return replace(base, arguments=tuple(values))

        def pair(edge: tuple[int, int], other: int, distance: int) -> Input:
            return changed({edge[0]: edge[1], other: edge[1] + distance})

        edges = [(at, edge) for at, bits in widths.items() for edge in _edges(bits)]
        reals = [at for at, parameter in enumerate(self._parameters) if parameter.type in FLOATS]
        singles = [changed({at: number}) for at, number in [*edges, *product(reals, SPECIAL_FLOATS)]]
        found = [st.sampled_from(singles)] if singles else []
        if len(widths) > 1:
            found.append(st.builds(pair, st.sampled_from(edges), st.sampled_from(list(widths)), st.integers(-12, 12)))
        return found

    def _draw(self, draw: st.DrawFn, size: st.SearchStrategy[int]) -> Input:
        if self._open_sizes:
            # Sizes come from a small pool, so that shapes and bounds often agree.
            count = draw(st.integers(1, min(self._open_sizes + self._scalars, 4)))
            size = st.sampled_from([draw(size) for _ in range(count)])
        # At 0 every scalar is plausible; 1 adds small ones of either sign; 2 adds nasty ones, and 3 is mostly those.
        daring = draw(st.integers(0, 3)) if self._scalars else 0
        arguments: list[Argument] = []
        for parameter in self._parameters:
            if container := self._symbols.shaped(parameter.type):
                arguments.append(_array(draw, container, size, len(arguments)))
            elif parameter.type in FLOATS:
                arguments.append(float(floats.rounding(parameter.type)(self._float(draw, daring))))
            elif bits := width(parameter.type):
                kind = draw(st.integers(0, (0, 1, 3, 9)[daring]))
                if kind < 2:
                    number = draw(st.integers(-12, 24) if kind else _plausible(parameter, size))
                else:
                    number = self._nasty(draw, bits, [n for n in arguments if isinstance(n, int)])
                arguments.append(wrap(number, bits))
            else:
                arguments.append(len(arguments))
        self._overlap(draw, arguments)
        given = Input(tuple(arguments), draw(st.integers(0, 999)) if self._has_events else 0)
        if self._whole_numbers and draw(st.booleans()):
            return with_whole_numbers(given, draw(st.sampled_from(WHOLE_FILLS)))
        return given

    def _float(self, draw: st.DrawFn, daring: int) -> float:
        kind = draw(st.integers(0, 3 if daring > 1 else 1))
        if kind < 2:
            return draw(st.integers(-400, 400)) / 97 if kind else float(draw(_NEARBY))
        return draw(st.floats() if kind == 3 else st.sampled_from(self._floats))

    def _nasty(self, draw: st.DrawFn, bits: int, earlier: list[int]) -> int:
        half = 1 << bits - 1  # numbers near it wrap to both ends of the type
        kinds: list[tuple[Sequence[int], int, int]] = [
            (self._constants, -4, 4),
            ([half], -1, 1),
            ([half], -20, 12),
            (earlier or [half], -12, 24),
            ([1 << bits // 2, half // 2, half // 4, -half // 2], -4, 4),  # where products and multiples overflow
            ([1 << power for power in range(bits)], -4, 4),
        ]
        centres, below, above = kinds[draw(st.integers(0, len(kinds) - 1))]
        return centres[draw(st.integers(0, len(centres) - 1))] + draw(st.integers(below, above))

    def _overlap(self, draw: st.DrawFn, arguments: list[Any]) -> None:
        mixes = bool(self._mixed) and draw(st.booleans())
        for members in self._mixed if mixes else self._same:
            if not draw(st.booleans()):
                continue
            first, second, *rest = draw(st.permutations(members))
            shapes = [arguments[position].shape for position in (first, second)]
            # One element of overlap, or none at all, is where a range check goes wrong.
            edges = [max(math.prod(shape[axis:]) - less, 0) for shape in shapes for axis in (0, -1) for less in (1, 0)]
            sizes = [byte_size(element_type(self._parameters[position].type)) for position in (first, second)]
            if sizes[0] != sizes[1]:  # the second one's start counts its own elements
                edges += [edge * sizes[0] // sizes[1] for edge in edges]
            starts = st.one_of(st.integers(0, 5), st.sampled_from(edges), st.integers(0, max(edges)))
            arguments[first] = replace(arguments[first], buffer=members[0])
            for position in [second, *(position for position in rest if draw(st.booleans()))]:
                arguments[position] = replace(arguments[position], buffer=members[0], start=draw(starts))


def overlap_groups(function: Function, symbols: Symbols) -> tuple[list[list[int]], list[list[int]]]:
    """The positions of the memrefs that may share memory: by element type, and across types."""
    by_element: dict[str, list[int]] = {}
    for position, parameter in enumerate(function.parameters):
        type_ = shaped(parameter.type)
        if type_ and type_.kind == "memref" and "llvm.noalias" not in parameter.attributes:
            by_element.setdefault(type_.element, []).append(position)
    layout = symbols.data_layout(function.operations[0])
    mixable = [members for element, members in by_element.items() if not why_not_mixed([element], layout)]
    mixed = [sorted(position for members in mixable for position in members)] if len(mixable) > 1 else []
    return [members for members in by_element.values() if len(members) > 1], mixed


def has_unknown_layout(type_: Shaped | None) -> bool:
    return type_ is not None and type_.kind == "memref" and type_.layout == "opaque" and not isinstance(type_, Mapped)


def open_strides(type_: Shaped | None) -> Shaped | None:
    """The type as a strided one, if the caller may choose a stride. A layout that is not known may have any."""
    if type_ and None in type_.strides and (type_.layout == "strided" or has_unknown_layout(type_)):
        return replace(type_, layout="strided")
    return None


def with_whole_numbers(given: Input, fill: str) -> Input:
    def whole(argument: Argument) -> Argument:
        if isinstance(argument, float):
            return float(round(argument) % 5) if math.isfinite(argument) else 1.0
        return replace(argument, fill=fill) if isinstance(argument, Array) else argument

    return replace(given, arguments=tuple(map(whole, given.arguments)))


def _edges(bits: int) -> list[int]:
    half = 1 << bits - 1
    return [0, 1, -1, -2, -7, *(half + more for more in (-1, 0, 1, -2, -3, -5, 3)), half // 2, half // 4, -half // 2]


def _plausible(parameter: Value, size: st.SearchStrategy[int]) -> st.SearchStrategy[int]:
    """A value that suits the way in which loops use the parameter."""
    for use in parameter.uses:
        if use.op.known and use.op.name in ("scf.for", "scf.parallel"):
            rank = (len(use.op.operands) - len(use.op.results)) // 3
            if parameter in use.op.operands[2 * rank : 3 * rank]:
                return st.integers(1, 4)
            if parameter in use.op.operands[:rank]:
                return st.integers(0, 3)
    return size


def _array(draw: st.DrawFn, type_: Shaped, size: st.SearchStrategy[int], position: int) -> Array:
    shape = tuple(draw(size) if fixed is None else fixed for fixed in type_.shape)
    array = Array(shape, draw(st.sampled_from(_FILLS)), 100 * position + draw(st.integers(0, 9)))
    if (strided := open_strides(type_)) and (kind := draw(st.integers(0, 4))):
        strides = strides_for(strided, shape, padding=kind if kind < 3 else 0)
        if kind == 3:
            strides = tuple(draw(st.integers(-3, 9)) if fixed is None else fixed for fixed in type_.strides)
        elif kind == 4:  # each row is contiguous, as a vector needs, but rows run into each other
            outer = zip(type_.strides[:-1], strides, strict=False)
            closer = (draw(st.sampled_from((0, 1, 2, n // 2, n - 1))) if fixed is None else n for fixed, n in outer)
            strides = (*closer, strides[-1])
        array = replace(array, strides=strides)
    is_open = type_.layout == "strided" and type_.offset is None
    return replace(array, offset=draw(st.integers(0, 9))) if is_open else array


def enlarged(given: Input, outcome: Outcome, generously: bool, largest: int = _LARGEST_SIZE) -> Input | None:
    """The input with a larger array, if the run went past the end of one whose size is open."""
    if not isinstance(outcome.stop, OutOfBounds):
        return None
    container, arguments = outcome.stop.container, list(given.arguments)
    sizes = [n for a in arguments for n in ((a.shape or ()) if isinstance(a, Array) else [a]) if isinstance(n, int)]
    culprits = [at for at, value in enumerate(outcome.arguments) if value is container] or [
        at for at, value in enumerate(outcome.arguments) if getattr(value, "shape", None) == container.shape
    ]
    for position in culprits:
        type_, array = shaped(outcome.function.parameters[position].type), arguments[position]
        if type_ is None or not isinstance(array, Array):
            continue
        shape = list(container.shape)
        for axis, index in enumerate(outcome.stop.indices):
            if type_.shape[axis] is None and shape[axis] <= index < largest:
                fitting = [size for size in sizes if index < size <= largest]
                shape[axis] = min(fitting, default=2 * index + 1 if generously else index + 1)
        arguments[position] = replace(array, shape=tuple(shape))
    return replace(given, arguments=tuple(arguments)) if arguments != list(given.arguments) else None


def _integers(op: Operation) -> Iterator[int]:
    for value in (*op.operands, *op.results):
        yield from filter(None, container.shape if (container := shaped(value.type)) else ())
    pending = [op.properties.get(key) for key in ("integer", "map", "condition", "lower", "upper", "steps")]
    for item in pending:
        if isinstance(item, int):
            yield item
        elif isinstance(item, Binary):
            pending += [item.left, item.right]
        elif isinstance(item, AffineMap | AffineSet):
            pending += item.results if isinstance(item, AffineMap) else item.map.results
        elif isinstance(item, list):
            pending += item


def _floats(op: Operation) -> Iterator[float]:
    if op.known and op.name == "arith.constant" and op.results[0].type in FLOATS:
        try:
            yield float(op.properties["value"])
        except ValueError:  # in hexadecimal, as infinities and NaNs are, which are tried anyway
            return
