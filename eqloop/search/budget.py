"""The exact front of cycles against users' weights, by dynamic programming over a space.

A body that a remainder repeats takes one form in both places. So a state is a choice with all its places.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import add, le
from typing import NamedTuple, TypeAlias

from eqloop.cost.circuit import Circuit
from eqloop.cost.datapath import Around
from eqloop.cost.model import Model
from eqloop.egraph.terms import By, Choice, Term
from eqloop.mlir.declarations import Declarations
from eqloop.search.space import choices_in, fill

MOST_STATES = 200_000
TIE = 1e-9  # sums in another order differ by less than this share

_Runs: TypeAlias = tuple[tuple[Hashable, float], ...]  # each context in the model of time, with how often it runs there
_Copies: TypeAlias = tuple[tuple[Around, int], ...]  # each in the circuit, with its copies


class _Point(NamedTuple):
    cycles: float
    weights: tuple[float, ...]
    form: Term
    inner: tuple[tuple[Choice, _Point], ...] = ()

    def term(self) -> Term:
        return fill(self.form, {choice: point.term() for choice, point in self.inner})


class Budget:
    """`limits` names the weights to tell apart, each with its limit, which may be infinite."""

    def __init__(
        self,
        model: Model,
        circuit: Circuit,
        declarations: Declarations,
        limits: Mapping[str, float],
        allows: Callable[[By], bool],
    ) -> None:
        self._model, self._circuit, self._declarations, self._allows = model, circuit, declarations, allows
        self._names, self._limits = list(limits), [limit * (1 + TIE) for limit in limits.values()]
        self._fronts: dict[tuple[Choice, _Runs, _Copies], list[_Point]] = {}
        self.is_cut_short = False  # some choices kept their first form, as there were too many states

    def front(self, root: Term) -> list[Term]:
        """The variants within the limits that no other beats in cycles and in every weight, fastest first."""
        runs, copies = ((self._model.outermost, 1.0),), ((self._circuit.outermost, 1),)
        forms = self._forms(root) if isinstance(root, Choice) else [root]
        # What the data costs at first depends on the form at the root, which may have dropped temporaries.
        points = (point for form in forms for point in self._points(form, runs, copies))
        return [x.term() for x in self._best(x._replace(cycles=self._model.total(x.cycles, x.term())) for x in points)]

    def _forms(self, choice: Choice) -> list[Term]:
        self.is_cut_short |= len(self._fronts) > MOST_STATES
        forms = choice.forms[: 1 if self.is_cut_short else None]
        return [form for form in forms if not isinstance(form, By) or self._allows(form)]

    def _front(self, choice: Choice, runs: _Runs, copies: _Copies) -> list[_Point]:
        if (key := (choice, runs, copies)) not in self._fronts:
            self._fronts[key] = self._best(x for form in self._forms(choice) for x in self._points(form, runs, copies))
        return self._fronts[key]

    def _points(self, form: Term, runs: _Runs, copies: _Copies) -> list[_Point]:
        choices, cycles, counts = choices_in(form), 0.0, Counter[str]()
        inner_runs: dict[Choice, dict[Hashable, float]] = {choice: {} for choice in choices}
        inner_copies = {choice: Counter[Around]() for choice in choices}
        for around, number in copies:
            tally = self._circuit.tally(form, around)
            counts.update({name: number * count for name, count in tally.static.items()})
            for hole in tally.holes:
                assert isinstance(hole.context, Around)
                inner_copies[hole.choice][hole.context] += number * hole.copies
        for context, times in runs:
            bill = self._model.bill(form, context)
            cycles += times * math.fsum(bill.terms)
            for choice, where, executions, _ in bill.holes:
                inner_runs[choice][where] = inner_runs[choice].get(where, 0) + times * executions
        weights = self._declarations.weights(counts)
        points = self._best([_Point(cycles, tuple(weights[name] for name in self._names), form)])
        for choice in choices if points else ():
            # Only the ratios between its places matter to a choice, and those recur.
            scale = max(inner_runs[choice].values(), default=0) or 1
            ratios = tuple((where, times / scale) for where, times in inner_runs[choice].items())
            inner = self._front(choice, ratios, tuple(inner_copies[choice].items()))
            points = self._best(
                _Point(
                    x.cycles + scale * y.cycles, tuple(map(add, x.weights, y.weights)), form, (*x.inner, (choice, y))
                )
                for x in points
                for y in inner
            )
        return points

    def _best(self, points: Iterable[_Point]) -> list[_Point]:
        front: list[_Point] = []
        for point in sorted((x for x in points if all(map(le, x.weights, self._limits))), key=lambda x: x[:2]):
            if not any(all(map(le, other.weights, point.weights)) for other in front):
                is_as_fast = (point.cycles <= other.cycles * (1 + TIE) for other in front)
                beaten = [
                    tie and all(map(le, point.weights, x.weights)) for x, tie in zip(front, is_as_fast, strict=True)
                ]
                front = [*(other for other, is_beaten in zip(front, beaten, strict=True) if not is_beaten), point]
        return front
