"""Products multiplied out, so that `(i + 1) * n` and `n * i + n` are one expression."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from eqloop.analysis.linear import Atom, Compound, Linear

_LONGEST_DIVISION = 64


def factors(atom: Atom) -> list[Atom]:
    """Of a term of an expanded expression."""
    if isinstance(atom, Compound) and atom.kind == "mul":
        return [factor for operand in atom.operands for inner in operand.terms for factor in factors(inner)]
    return [atom]


def monomial(atoms: Iterable[Atom]) -> Linear:
    return math.prod((Linear(0, {atom: 1}) for atom in sorted(atoms, key=repr)), start=Linear(1))


def expanded(form: Linear) -> Linear:
    total = Linear(form.constant)
    for atom, k in form.terms.items():
        is_product = isinstance(atom, Compound) and atom.kind == "mul"
        total += (times(*map(expanded, atom.operands)) if is_product else Linear(0, {atom: 1})) * k  # type: ignore[union-attr]
    return total


def times(left: Linear, right: Linear) -> Linear:
    """Of two expanded expressions."""
    total = left * right.constant + (right - right.constant) * left.constant
    for one, j in left.terms.items():
        for other, k in right.terms.items():
            total += monomial([*factors(one), *factors(other)]) * (j * k)
    return total


def leading(form: Linear) -> Atom:
    return max(form.terms, key=lambda atom: (len(factors(atom)), repr(atom)))


def divided(form: Linear, divisor: Linear) -> tuple[Linear, Linear]:
    """A quotient and a remainder, such that `form` is `quotient * divisor + remainder`."""
    lead, quotient = leading(divisor), Linear()
    needed = Counter(factors(lead))
    for _ in range(_LONGEST_DIVISION):
        whole = (x for x, k in form.terms.items() if k % divisor.terms[lead] == 0 and needed <= Counter(factors(x)))
        if (atom := next(whole, None)) is None:
            break
        part = monomial((Counter(factors(atom)) - needed).elements()) * (form.terms[atom] // divisor.terms[lead])
        quotient, form = quotient + part, form - times(part, divisor)
    return quotient, form
