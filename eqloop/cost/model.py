"""What extraction needs of a cost model: one whose figures add up over a term's choices."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from eqloop.cost.cycles import Cost
from eqloop.egraph.terms import Choice, Term


class Hole(NamedTuple):
    choice: Choice
    context: Hashable
    executions: float
    copies: int  # of its code


@dataclass(slots=True)
class Bill:
    """The cost of a term, short of the choices in it."""

    with_margins: bool  # for each step and for longer code, as automatic selection asks
    terms: list[float] = field(default_factory=lambda: [0.0] * len(Cost._fields))
    size: int = 0
    holes: list[Hole] = field(default_factory=list)


class Model(Protocol):
    @property
    def outermost(self) -> Hashable:
        """The context of a whole variant."""

    def bill(self, term: Term, context: Any, with_margins: bool = False) -> Bill: ...

    def cost(self, variant: Term) -> Cost: ...

    def total(self, billed: float, variant: Term | None = None) -> float:
        """From the sum of a variant's bill. It grows with that."""
