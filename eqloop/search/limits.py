"""The limits that keep automatic selection quick, applied to a space of variants."""

from __future__ import annotations

from typing import NamedTuple

from eqloop.search.space import resolve
from eqloop.search.terms import By, Choice, Step, Term

MOST_JAMMED_LOOPS = 2
MOST_TILED_LOOPS = 2
MOST_COPIES = 32  # of a statement that advance together, counting a vector as one


class _Spent(NamedTuple):
    """On the way from the root to a statement."""

    jammed: int = 0
    tiled: int = 0
    vectorized: int = 0
    copies: int = 1

    def after(self, step: Step) -> _Spent:
        factor = step.arguments[-1] if step.arguments and isinstance(step.arguments[-1], int) else 1
        if step.rule in ("unroll-and-jam", "parallel-unroll") and factor > 1:
            return self._replace(jammed=self.jammed + 1, copies=self.copies * factor)
        if step.rule == "vectorize":
            return self._replace(vectorized=self.vectorized + 1, copies=self.copies * factor)
        return self._replace(tiled=self.tiled + 1) if step.rule == "tile" else self

    def is_allowed(self, most_copies: int) -> bool:
        few = self.jammed <= MOST_JAMMED_LOOPS and self.tiled <= MOST_TILED_LOOPS and self.vectorized <= 1
        return few and self.copies <= most_copies


def within_limits(root: Term, most_copies: int = MOST_COPIES) -> Term:
    limited: dict[tuple[Choice, _Spent], Term] = {}

    def limit(choice: Choice, spent: _Spent) -> Term:
        if (choice, spent) not in limited:
            after = [spent.after(form.step) if isinstance(form, By) else spent for form in choice.forms]
            forms = [inside(form, x) for form, x in zip(choice.forms, after, strict=True) if x.is_allowed(most_copies)]
            limited[choice, spent] = Choice(forms)
        return limited[choice, spent]

    def inside(form: Term, spent: _Spent) -> Term:
        return resolve(form, lambda choice: limit(choice, spent))

    return inside(root, _Spent())
