"""The iterations of a region's loops, as integer sets in isl's syntax.

An iteration's coordinate is its index where the loop's range is affine. Any other loop, such as one with a run-time
step, is taken by its iteration number, with an unknown trip count.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from eqloop.analysis.linear import INDEX_MAX, INDEX_MIN, Atom, Compound, Linear, Variable, combine, maximum, minimum
from eqloop.analysis.values import Symbol, ValueBounds, symbols
from eqloop.analysis.variation import Variation
from eqloop.loops.model import Loop, Region


class NotAffineError(Exception):
    """isl cannot state this."""


@dataclass(eq=False, repr=False, kw_only=True)
class Named(Variable):
    """A dimension or a parameter of a set."""

    name: str


@dataclass(eq=False, repr=False, kw_only=True)
class Unit(Variable):
    """The first index or the step of a loop that is taken by its iteration number. It has to cancel out."""


@cache
def named(name: str, least: int = INDEX_MIN) -> Linear:
    return Linear.of(Named(least, name=name))


def spell(form: Linear) -> str:
    terms = [_spell_atom(atom) if k == 1 else f"{k} * {_spell_atom(atom)}" for atom, k in form.terms.items()]
    return " + ".join([*terms, str(form.constant)] if form.constant or not terms else terms)


def _spell_atom(atom: Atom) -> str:
    if isinstance(atom, Named):
        return atom.name
    if not isinstance(atom, Compound) or atom.kind == "mul":
        raise NotAffineError("a run-time step or first index does not cancel out")
    operands = [spell(operand) for operand in atom.operands]
    if atom.kind in ("min", "max"):
        return f"{atom.kind}({', '.join(operands)})"
    return f"floor(({operands[0]}) / {operands[1]})" if atom.kind == "div" else f"(({operands[0]}) mod {operands[1]})"


def relation(inputs: Iterable[str], outputs: Iterable[str], constraints: Iterable[str]) -> str:
    """Names of the form p1 are parameters."""
    body = f"[{', '.join(inputs)}] -> [{', '.join(outputs)}] : {' and '.join(constraints) or 'true'}"
    parameters = sorted(set(re.findall(r"\bp\d+\b", body)))
    return f"[{', '.join(parameters)}] -> {{ {body} }}"


class Iterations:
    def __init__(self, region: Region, bounds: ValueBounds, variation: Variation) -> None:
        self._region, self._bounds, self._variation = region, bounds, variation
        self._parameters: dict[Hashable, Linear] = {}
        self._units: dict[tuple[str, Loop], Linear] = {}
        self.labels: dict[str, str] = {}  # what each parameter stands for, where a user would recognise it
        self.assumptions: dict[str, list[str]] = {}  # what is known of each parameter
        self.numbers = {loop: number for number, loop in enumerate(region.loops.values())}
        self.affine: set[Loop] = set()
        for loop in region.loops.values():
            if self._has_affine_range(loop):
                self.affine.add(loop)

    def _has_affine_range(self, loop: Loop) -> bool:
        extent = self._bounds.extent(loop.header)
        indices = {outer: named("i") for outer in loop.path[:-1] if outer in self.affine}
        try:
            for bound in (*extent.lower, *extent.upper):
                self.translate(bound, indices)
        except NotAffineError:
            return False
        return extent.ordered and (extent.step.number or 0) > 0

    def parameter(self, key: Hashable, label: str = "", least: int = INDEX_MIN, divisor: int = 1) -> Linear:
        if key not in self._parameters:
            name = f"p{len(self._parameters)}"
            self._parameters[key], self.labels[name] = (
                Linear.of(Named(0 if least >= 0 else INDEX_MIN, divisor=max(divisor, 1), name=name)),
                label,
            )
            known = [f"{name} >= {least}"] if abs(least) < 2**31 else []
            self.assumptions[name] = known + ([f"{name} mod {divisor} = 0"] if divisor > 1 else [])
        return self._parameters[key]

    def translate(
        self, form: Linear, indices: Mapping[Loop, Linear], steady: Callable[[Atom], Linear | None] | None = None
    ) -> Linear:
        """A source expression over these indices. `steady` may name the parts that are neither affine nor invariant."""

        def translated(atom: Atom) -> Linear | None:
            if isinstance(atom, Symbol) and (loop := self._region.loop_of.get(atom.value)) in indices:
                assert loop is not None
                return indices[loop]
            if isinstance(atom, Compound) and _is_affine_operation(atom):
                return None
            if not any(map(self._variation.of, symbols(Linear(0, {atom: 1})))):
                label = atom.value.name if isinstance(atom, Symbol) else ""
                return self.parameter(atom, label, atom.low, atom.divisor)
            if (found := steady(atom) if steady else None) is None:
                raise NotAffineError("a range is not affine")
            return found

        return form.substitute(translated)

    def first(self, loop: Loop, indices: Mapping[Loop, Linear]) -> Linear:
        lower = self._bounds.extent(loop.header).lower
        if loop in self.affine or not any(bound.terms for bound in lower):
            return maximum(*(self.translate(bound, indices) for bound in lower))
        return self._unit("first", loop)

    def step(self, loop: Loop) -> Linear:
        step = self._bounds.extent(loop.header).step
        return step if not step.terms and step.constant > 0 else self._unit("step", loop)

    def trips(self, loop: Loop, indices: Mapping[Loop, Linear]) -> Linear:
        extent = self._bounds.extent(loop.header)
        if extent.count is not None and extent.count <= INDEX_MAX:
            return Linear(extent.count)
        if loop not in self.affine:
            key = (tuple(extent.lower), tuple(extent.upper), extent.step, loop.header.unsigned, loop.header.type)
            return self.parameter(key, f"the trip count of {loop}", 0, extent.divisor)
        end = minimum(*(self.translate(bound, indices) for bound in extent.upper))
        span = end - self.first(loop, indices) + (extent.step.constant - 1)
        return maximum(combine("div", [span, extent.step]), Linear())

    def index(self, loop: Loop, coordinate: Linear) -> Linear:
        """The value of the loop's index."""
        return coordinate if loop in self.affine else self.first(loop, {}) + self.product(coordinate, self.step(loop))

    def coordinate_is(self, loop: Loop, coordinate: str, index: Linear) -> str:
        """The constraint that the index has this value."""
        if loop in self.affine:
            return f"{coordinate} = {spell(index)}"
        offset, step = index - self.first(loop, {}), self.step(loop)
        if not step.terms:
            return f"{step.constant} * {coordinate} = {spell(offset)}"
        number = Linear()
        for atom, k in offset.terms.items():
            factors = (
                atom.operands if isinstance(atom, Compound) and atom.kind == "mul" else (Linear(1), Linear.of(atom))
            )
            if factors[1] != step:
                raise NotAffineError(f"an index of {loop} is not a whole number of its run-time steps")
            number += factors[0] * k
        if offset.constant:
            raise NotAffineError(f"an index of {loop} is not a whole number of its run-time steps")
        return f"{coordinate} = {spell(number)}"

    def domain(self, loop: Loop, coordinates: Mapping[Loop, Linear]) -> list[str]:
        """The constraints on one loop's coordinate."""
        own, extent = coordinates[loop], self._bounds.extent(loop.header)
        if loop not in self.affine:
            return [f"0 <= {spell(own)} < {spell(self.trips(loop, {}))}"]
        first, step = self.first(loop, coordinates), extent.step.constant
        ends = [self.translate(bound, coordinates) for bound in extent.upper]
        ends = ends if extent.count is None else [first + extent.count * step]
        constraints = [f"{spell(own)} >= {spell(self.translate(bound, coordinates))}" for bound in extent.lower]
        constraints += [f"{spell(own)} < {spell(end)}" for end in ends]
        return constraints + ([f"({spell(own - first)}) mod {step} = 0"] if step > 1 else [])

    def product(self, left: Linear, right: Linear) -> Linear:
        """Term by term, so that equal products cancel. One of two parameters is a parameter of its own."""
        total = left * right.constant + (right - right.constant) * left.constant
        for one, j in left.terms.items():
            for other, k in right.terms.items():
                total += self._atom_product(one, other) * (j * k)
        return total

    def _atom_product(self, one: Atom, other: Atom) -> Linear:
        factors = [Linear.of(atom) for atom in sorted((one, other), key=lambda atom: isinstance(atom, Unit))]
        if isinstance(factors[1].atom, Unit):
            return Linear.of(Compound("mul", tuple(factors), INDEX_MIN, INDEX_MAX))
        if not all(map(is_invariant, factors)):
            raise NotAffineError("a product has two unknown factors")
        least = 0 if min(one.low, other.low) >= 0 else INDEX_MIN
        return self.parameter(tuple(sorted(map(spell, factors))), "", least, one.divisor * other.divisor)

    def _unit(self, kind: str, loop: Loop) -> Linear:
        return self._units.setdefault((kind, loop), Linear.of(Unit()))


def is_invariant(form: Linear) -> bool:
    return all(isinstance(variable, Named) and re.fullmatch(r"p\d+", variable.name) for variable in form.variables())


def _is_affine_operation(atom: Compound) -> bool:
    return atom.kind in ("min", "max") or (atom.kind != "mul" and (atom.operands[1].number or 0) > 0)
