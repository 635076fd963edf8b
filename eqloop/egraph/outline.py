"""A variant whose steps are settled, as the start of further saturations.

A rule sees the loops inside its statement as they were before any step. So no rule could interchange two loops of which
the inner one comes from a fusion, and every half-fused form would be searched too. An outline has only the result.
"""

from __future__ import annotations

from dataclasses import dataclass

from eqloop.egraph.terms import Apart, By, Choice, Step, Term, children, map_children, relies_on_check, steps_of


@dataclass(frozen=True, eq=False)
class Outline:
    source: Term
    loops: Term  # what the steps have made of it, without their marks
    steps: tuple[Step, ...] = ()
    relies_on_check: bool = False

    @staticmethod
    def of(source: Term, variant: Term) -> Outline:
        return Outline(source, _unmarked(variant), steps_of(variant), relies_on_check(variant))

    @property
    def variant(self) -> Term:
        return self.around(self.loops)

    def around(self, term: Term) -> Term:
        """Marks a form of its loops with the steps that lead to them."""
        term = Apart(term) if self.relies_on_check else term
        for step in reversed(self.steps):
            term = By(step, term, self.source)
        return term


def _unmarked(term: Term) -> Term:
    return _unmarked(children(term)[0]) if isinstance(term, By | Apart | Choice) else map_children(term, _unmarked)
