"""The limits that keep automatic selection quick, applied to a space of variants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.terms import By, Choice, Step, Term
from eqloop.search.space import resolve

MOST_JAMMED_LOOPS = 2
MOST_TILED_LOOPS = 2
MOST_VECTORS, MOST_SCALARS = 32, 64  # copies of a statement that advance together


class _Spent(NamedTuple):
    """On the way from the root to a statement."""

    jammed: int = 0
    tiled: int = 0
    vectorized: int = 0
    copies: int = 1

    def after(self, step: Step, stage: str | None) -> _Spent:
        factor = factor_of(step)
        if stage == "registers" and factor > 1:
            return self._replace(jammed=self.jammed + 1, copies=self.copies * factor)
        if stage == "vectors":
            return self._replace(vectorized=self.vectorized + 1, copies=self.copies * factor)
        return self._replace(tiled=self.tiled + 1) if stage == "caches" else self

    @property
    def is_allowed(self) -> bool:
        few = self.jammed <= MOST_JAMMED_LOOPS and self.tiled <= MOST_TILED_LOOPS and self.vectorized <= 1
        return few and self.copies <= (MOST_VECTORS if self.vectorized else MOST_SCALARS)


def within_limits(
    root: Term, rulebook: Rulebook, keeps: Callable[[Step], bool] | None = None, needs: Sequence[Step] = ()
) -> Term:
    """`keeps` leaves out further steps. A step of `needs` is taken, with any factors, wherever it can be."""
    limited: dict[tuple[Choice, _Spent], Term] = {}
    needed = [without_factors(step, rulebook) for step in needs]

    def candidates(choice: Choice) -> list[Term]:
        rewritten = [x for x in choice.forms[1:] if isinstance(x, By) and (keeps is None or keeps(x.step))]
        for step in needed:
            if forced := [form for form in rewritten if without_factors(form.step, rulebook) == step]:
                return [*forced]
        return [choice.forms[0], *rewritten]

    def limit(choice: Choice, spent: _Spent) -> Term:
        if (choice, spent) not in limited:
            after = {
                form: spent.after(form.step, rulebook.stage_of(form.step)) if isinstance(form, By) else spent
                for form in candidates(choice)
            }
            forms = [inside(form, x) for form, x in after.items() if x.is_allowed] or [inside(choice.forms[0], spent)]
            limited[choice, spent] = Choice(forms)
        return limited[choice, spent]

    def inside(form: Term, spent: _Spent) -> Term:
        return resolve(form, lambda choice: limit(choice, spent))

    return inside(root, _Spent())


def factor_of(step: Step) -> int:
    """How many copies a step of the stage "vectors" or "registers" makes: its last argument."""
    return step.arguments[-1] if step.arguments and isinstance(step.arguments[-1], int) else 1


def without_factors(step: Step, rulebook: Rulebook) -> Step:
    """Jamming a loop is one thing, whichever rule does it. So is vectorizing it."""
    stage = rulebook.stage_of(step)
    return Step(stage, step.loop) if stage in ("vectors", "registers") else step
