"""Integer expressions as sums of atoms, each with an interval."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

INDEX_MIN, INDEX_MAX = -(2**63), 2**63 - 1


@dataclass(eq=False, repr=False)
class Variable:
    low: int = INDEX_MIN
    high: int = INDEX_MAX
    divisor: int = 1
    # A loop's index also has inclusive bounds in terms of shallower variables.
    depth: int = 0
    at_least: Sequence[Linear] = ()
    at_most: Sequence[Linear] = ()


@dataclass(frozen=True)
class Compound:
    """`div` and `mod` round down. `udiv` and `urem` do too, and their operands are known not to be negative."""

    kind: str  # min, max, mul, div, mod, udiv, urem
    operands: tuple[Linear, ...]
    low: int = field(compare=False)
    high: int = field(compare=False)
    divisor: int = field(compare=False, default=1)


Atom: TypeAlias = Variable | Compound


class Linear:
    __slots__ = ("_hash", "constant", "terms")

    def __init__(self, constant: int = 0, terms: dict[Atom, int] | None = None) -> None:
        self.constant = constant
        self.terms = terms or {}
        self._hash: int | None = None

    @staticmethod
    def of(atom: Atom) -> Linear:
        return Linear(atom.low) if atom.low == atom.high else Linear(0, {atom: 1})

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def atom(self) -> Atom | None:
        """The atom that this is exactly."""
        return next(iter(self.terms)) if not self.constant and list(self.terms.values()) == [1] else None

    @property
    def low(self) -> int:
        return self.constant + sum(k * (atom.low if k > 0 else atom.high) for atom, k in self.terms.items())

    @property
    def high(self) -> int:
        return self.constant + sum(k * (atom.high if k > 0 else atom.low) for atom, k in self.terms.items())

    @property
    def divisor(self) -> int:
        """The greatest known divisor; 0 for zero."""
        return math.gcd(self.constant, *(k * atom.divisor for atom, k in self.terms.items()))

    def fits(self, bits: int = 64) -> bool:
        return -(1 << (bits - 1)) <= self.low and self.high < 1 << (bits - 1)

    def atoms(self) -> Iterator[Atom]:
        """Every atom, inner ones first."""
        for atom in self.terms:
            if isinstance(atom, Compound):
                for operand in atom.operands:
                    yield from operand.atoms()
            yield atom

    def variables(self) -> list[Variable]:
        return [atom for atom in self.atoms() if isinstance(atom, Variable)]

    def substitute(self, replace: Callable[[Atom], Linear | None]) -> Linear:
        """Atoms for which `replace` gives None stay, with their operands substituted."""
        constant, terms = self.constant, dict[Atom, int]()
        for atom, k in self.terms.items():
            new = replace(atom)
            if new is None and isinstance(atom, Compound):
                operands = tuple(operand.substitute(replace) for operand in atom.operands)
                new = None if operands == atom.operands else combine(atom.kind, operands)
            new = Linear.of(atom) if new is None else new
            constant += new.constant * k
            for inner, j in new.terms.items():
                if total := terms.get(inner, 0) + j * k:
                    terms[inner] = total
                else:
                    del terms[inner]
        return Linear(constant, terms)

    def __add__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.constant + other, self.terms)
        terms = dict(self.terms)
        for atom, k in other.terms.items():
            terms[atom] = terms.get(atom, 0) + k
            if not terms[atom]:
                del terms[atom]
        return Linear(self.constant + other.constant, terms)

    def __sub__(self, other: Linear | int) -> Linear:
        return self + other * -1

    def __mul__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.constant * other, {atom: k * other for atom, k in self.terms.items() if other})
        if not other.terms:
            return self * other.constant
        if not self.terms:
            return other * self.constant
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Linear.of(Compound("mul", (self, other), min(corners), max(corners), self.divisor * other.divisor))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Linear) and self.constant == other.constant and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.constant, frozenset(self.terms.items())))
        return self._hash

    def __repr__(self) -> str:
        return f"Linear({self.constant}, {self.terms})"


def combine(kind: str, operands: Sequence[Linear]) -> Linear:
    if kind in ("min", "max"):
        return _extreme(kind, operands)
    left, right = operands
    if kind == "mul":
        return left * right
    return _quotient(kind, left, right) if kind.endswith("div") else _remainder(kind, left, right)


def minimum(*operands: Linear) -> Linear:
    return _extreme("min", operands)


def maximum(*operands: Linear) -> Linear:
    return _extreme("max", operands)


def _extreme(kind: str, operands: Sequence[Linear]) -> Linear:
    def beats(a: Linear, b: Linear) -> bool:
        return never_exceeds(a, b) if kind == "min" else never_exceeds(b, a)

    kept: list[Linear] = []
    for operand in operands:
        if not any(beats(other, operand) for other in kept):
            kept = [other for other in kept if not beats(operand, other)] + [operand]
    if len(kept) == 1:
        return kept[0]
    pick = min if kind == "min" else max
    low, high = pick(operand.low for operand in kept), pick(operand.high for operand in kept)
    return Linear.of(Compound(kind, tuple(kept), low, high, math.gcd(*(operand.divisor for operand in kept))))


def _quotient(kind: str, dividend: Linear, divisor: Linear) -> Linear:
    by = divisor.number
    low, high = max(dividend.low, 0) if kind == "udiv" else dividend.low, dividend.high
    if by is None or by <= 0:
        return Linear.of(Compound(kind, (dividend, divisor), min(low, 0), max(high, 1)))
    if all(k % by == 0 for k in dividend.terms.values()):
        return Linear(dividend.constant // by, {atom: k // by for atom, k in dividend.terms.items()})
    return Linear.of(Compound(kind, (dividend, divisor), low // by, max(low, high) // by))


def _remainder(kind: str, dividend: Linear, divisor: Linear) -> Linear:
    by = divisor.number
    if by is None or by <= 0:
        return Linear.of(Compound(kind, (dividend, divisor), 0, max(divisor.high - 1, 1)))
    if (dividend - dividend.constant).divisor % by == 0:
        return Linear(dividend.constant % by)
    if dividend.low >= 0 and dividend.high < by:
        return dividend
    return Linear.of(Compound(kind, (dividend, divisor), 0, by - 1, math.gcd(dividend.divisor, by)))


def never_exceeds(smaller: Linear, larger: Linear) -> bool:
    """Whether `smaller <= larger` can be proved."""
    return _not_negative(larger - smaller, 4)


def _not_negative(expression: Linear, steps: int) -> bool:
    if expression.low >= 0:
        return True
    if expression.high < 0 or steps == 0:
        return False
    if _grows(expression, steps):
        return True
    for atom, k in expression.terms.items():
        by = atom.operands[1].number if isinstance(atom, Compound) and atom.kind.endswith("div") else None
        if isinstance(atom, Compound) and by and by > 0 and k < 0 and k % by == 0:
            # Rounding down never adds to a quotient.
            unrounded = expression - Linear(0, {atom: k}) + atom.operands[0] * (k // by)
            if _not_negative(unrounded, steps - 1):
                return True
    indices = [atom for atom in expression.terms if isinstance(atom, Variable) and (atom.at_least or atom.at_most)]
    if not indices:
        return False
    index = max(indices, key=lambda variable: variable.depth)
    k = expression.terms[index]
    rest = expression - Linear(0, {index: k})
    return any(_not_negative(rest + bound * k, steps - 1) for bound in (index.at_least if k > 0 else index.at_most))


def _grows(expression: Linear, steps: int) -> bool:
    """Whether it is f(a) - f(b) for a monotone f, with a never below b."""
    if len(expression.terms) != 2 or expression.constant < 0:
        return False
    (smaller, minus), (larger, plus) = sorted(expression.terms.items(), key=lambda term: term[1])
    if not (isinstance(smaller, Compound) and isinstance(larger, Compound)) or plus != -minus:
        return False
    if smaller.kind != larger.kind or len(smaller.operands) != len(larger.operands):
        return False
    divides_alike = smaller.kind.endswith("div") and smaller.operands[1] == larger.operands[1]
    return (divides_alike or smaller.kind in ("min", "max")) and all(
        _not_negative(b - a, steps - 1) for a, b in zip(smaller.operands, larger.operands, strict=True)
    )
