"""The likely values of emitted indices, and the streams that their addresses form."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable
from statistics import fmean
from typing import NamedTuple

from eqloop.analysis.linear import INDEX_MAX, Atom, Compound, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.cost.counted.program import Loop, Stream
from eqloop.cost.sizes import POINTS, Samples, Sizes, evaluate
from eqloop.emit.code import Address, Name
from eqloop.mlir.ir import Value
from eqloop.mlir.types import shaped

_SCATTERED = 1_000_003  # elements between those that a computed subscript reaches


class Index(NamedTuple):
    samples: Samples
    slopes: dict[Loop, float]  # from one iteration of each loop to the next


class Addresses:
    def __init__(self, analysis: RegionAnalysis, sizes: Sizes, line_bytes: int) -> None:
        self.analysis, self.sizes, self._line_bytes = analysis, sizes, line_bytes
        self._indices: dict[Name | Value, Index] = {}
        self._streams: dict[Hashable, Stream] = {}
        self._located: dict[Hashable, tuple[Stream, int, list[int]]] = {}
        self.open: list[tuple[int, Loop]] = []  # the loops around, each with the level of its body

    def bind(self, name: Name, index: Index) -> None:
        self._indices[name] = index
        if isinstance(name.origin, Value):
            self._indices[name.origin] = index
        self._located.clear()

    def samples(self, expression: Linear) -> Samples:
        return evaluate(expression, self._variable)

    def is_unknown(self, expression: Linear) -> bool:
        names = (x for x in expression.variables() if isinstance(x, Name) and not self._index(x))
        return any(isinstance(name.origin, Value) and self.sizes.is_unknown(name.origin) for name in names)

    def _variable(self, atom: Atom) -> Samples:
        assert isinstance(atom, Name)
        if index := self._index(atom):
            return index.samples
        if isinstance(atom.origin, Linear):
            return self.samples(atom.origin)
        return self.sizes.of(atom.origin) if atom.origin else [0] * len(POINTS)

    def _index(self, name: Name) -> Index | None:
        return self._indices.get(name) or (self._indices.get(name.outside) if name.outside else None)

    def slopes(self, expression: Linear, is_bound: bool = False) -> dict[Loop, float]:
        """A bound moves by its average slope, and a subscript by the slope that it has most often."""
        total: dict[Loop, float] = {}
        for atom, k in expression.terms.items():
            for loop, slope in self._slopes_of(atom, is_bound).items():
                total[loop] = total.get(loop, 0) + k * slope
        return total

    def _slopes_of(self, atom: Atom, is_bound: bool) -> dict[Loop, float]:
        if not isinstance(atom, Compound):
            assert isinstance(atom, Name)
            if index := self._index(atom):
                return index.slopes
            return {} if is_bound else dict.fromkeys(self._changing_in(atom), _SCATTERED)
        means = [fmean(self.samples(operand)) for operand in atom.operands]
        if atom.kind in ("min", "max"):
            return self.slopes(atom.operands[means.index((min if atom.kind == "min" else max)(means))], is_bound)
        left, right = atom.operands
        if atom.kind == "mul":
            return self.slopes(left * round(means[1]) + right * round(means[0]), is_bound)
        slopes = self.slopes(left, is_bound)
        if atom.kind in ("div", "udiv"):
            return {
                x: slope / max(means[1], 1) if is_bound else slope // max(means[1], 1) for x, slope in slopes.items()
            }
        return {} if is_bound else slopes

    def _changing_in(self, name: Name) -> list[Loop]:
        """Of a value that is no index. One from a loop that keeps its text is outside the code, and still changes."""
        if name.outside is None:
            return [loop for level, loop in self.open if level <= name.current.level]
        indices = (self._indices.get(x.header.index) for x in self.analysis.lane_variation.of(name.outside))
        return [loop for index in indices if index for loop in index.slopes]

    def locate(self, address: Address) -> tuple[Stream, int]:
        """Its stream, and its offset."""
        key = (address.memref, *(frozenset(subscript.terms.items()) for subscript in address.subscripts))
        if key not in self._located:
            self._located[key] = self._family(address)
        stream, start, rows = self._located[key]
        return stream, start + sum(x.constant * row for x, row in zip(address.subscripts, rows, strict=False))

    def _family(self, address: Address) -> tuple[Stream, int, list[int]]:
        memref, type_ = address.memref, shaped((address.buffer or address.source.memref).type)
        assert type_ is not None
        array = address.buffer or address.source.base
        rows = self.sizes.strides(type_, None if address.buffer else address.source.memref)
        rows = [rows[axis] for axis in memref.axes] or rows
        bytes_ = sum((Linear(0, x.terms) * row for x, row in zip(address.subscripts, rows, strict=False)), Linear())
        moving = self.slopes(bytes_ if address.buffer else bytes_ + Linear(0, {memref: 8}))
        strides = {loop: round(slope) for loop, slope in moving.items() if round(slope)}
        start, *others = self.samples(bytes_)
        distances = tuple(other - start for other in others)
        names = (
            x
            for x in (*([] if address.buffer else [memref]), *bytes_.variables())
            if isinstance(x, Name) and not self._index(x)
        )
        computed = frozenset(name.current for name in names if self._changing_in(name))
        identity = (array, frozenset(strides.items()), distances, computed)
        if identity not in self._streams:
            grain = math.gcd(self._line_bytes, *strides.values(), *distances)
            is_sized = memref.current not in computed and None not in type_.shape
            size = float(min(max(map(abs, map(operator.mul, rows, filter(None, type_.shape))), default=1), INDEX_MAX))
            self._streams[identity] = Stream(
                array,
                strides,
                grain,
                None in type_.strides,
                bool(computed),
                size if is_sized and computed else math.inf,
            )
        return self._streams[identity], start, rows
