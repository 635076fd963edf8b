"""The cheapest variants of a space, by dynamic programming over choices and their contexts.

A body that a remainder repeats takes the form chosen for its main loop. The search charges the remainder
as if it could choose for itself, which is a lower bound, and `ranked` then orders by the true cost.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple, TypeAlias

from eqloop.cost.model import Hole, Model
from eqloop.egraph.terms import By, Choice, Step, Term, plain, steps_of
from eqloop.search.space import choices_in, fill

_MOST_STATES = 60_000
_LOOKAHEAD = 60
_FRONT_POINTS = 24


class _Part(NamedTuple):
    choice: Choice
    state: _State
    executions: float
    copies: int


class _Option(NamedTuple):
    form: Term
    cycles: float
    size: int
    parts: tuple[_Part, ...]


class _Pick(NamedTuple):
    """An option, and a pick for each of its parts."""

    cycles: float
    size: int
    option: _Option
    inner: tuple[_Pick, ...]


_Route: TypeAlias = tuple[tuple[_Pick, int], ...]  # picks from the root down, each with the part to go on in


@dataclass(eq=False)
class _State:
    options: list[_Option]
    picks: list[_Pick] = field(default_factory=list)  # cheapest first, extended on demand
    best_by_option: list[_Pick] = field(default_factory=list)
    frontier: list[tuple[tuple[float, float], int, tuple[int, ...]]] | None = None
    seen: set[tuple[int, tuple[int, ...]]] = field(default_factory=set)


def _combine(option: _Option, inner: tuple[_Pick, ...]) -> _Pick:
    cycles, size = option.cycles, option.size
    for part, pick in zip(option.parts, inner, strict=True):
        cycles += part.executions * pick.cycles
        size += part.copies * pick.size
    return _Pick(cycles, size, option, inner)


def _term(pick: _Pick) -> Term:
    chosen = {part.choice: _term(inner) for part, inner in zip(pick.option.parts, pick.inner, strict=True)}
    return fill(pick.option.form, chosen)


def _forms(pick: _Pick) -> Hashable:
    return pick.option.form, *map(_forms, pick.inner)


class Extraction:
    def __init__(self, model: Model, root: Term, by_size: bool = False, with_margins: bool = False) -> None:
        self._model, self._with_margins = model, with_margins
        self._by_size = by_size
        self._states: dict[tuple[Choice, Hashable], _State] = {}
        self.is_cut_short = False  # some choices kept their first form, as there were too many contexts
        self._choices: dict[Term, list[Choice]] = {}
        self._root = self._state(Choice([root]), model.outermost)

    def _key(self, pick: _Pick) -> tuple[float, float]:
        return (pick.size, pick.cycles) if self._by_size else (pick.cycles, pick.size)

    def _state(self, choice: Choice, context: Hashable) -> _State:
        state = self._states.get((choice, context))
        if state is None:
            self.is_cut_short |= len(self._states) > _MOST_STATES
            state = _State([self._option(form, context) for form in choice.forms[: 1 if self.is_cut_short else None]])
            state.best_by_option = [_combine(x, tuple(part.state.picks[0] for part in x.parts)) for x in state.options]
            state.picks.append(min(state.best_by_option, key=self._key))
            self._states[choice, context] = state
        return state

    def _option(self, form: Term, context: Hashable) -> _Option:
        bill = self._model.bill(form, context, self._with_margins)
        cycles, size = math.fsum(bill.terms), bill.size
        main: dict[Choice, Hole] = {}
        for hole in bill.holes:
            if hole.choice not in main:
                main[hole.choice] = hole
                continue
            best = self._state(hole.choice, hole.context).picks[0]
            cycles, size = cycles + hole.executions * best.cycles, size + hole.copies * best.size
        # The choices inside a loop that never runs cost nothing, but they still make variants.
        if form not in self._choices:
            self._choices[form] = choices_in(form)
        holes = [main.get(choice) or Hole(choice, context, 0.0, 1) for choice in self._choices[form]]
        return _Option(
            form, cycles, size, tuple(_Part(x.choice, self._state(x.choice, x.context), *x[2:]) for x in holes)
        )

    def _pick(self, state: _State, rank: int) -> _Pick | None:
        """Lazy k-best: a state's next pick differs from an earlier one by one rank in one part."""
        if rank < len(state.picks):
            return state.picks[rank]
        if state.frontier is None:
            state.frontier = [(self._key(x), at, (0,) * len(x.inner)) for at, x in enumerate(state.best_by_option)]
            heapq.heapify(state.frontier)
            self._advance(state)
        while rank >= len(state.picks) and state.frontier:
            state.picks.append(self._advance(state))
        return state.picks[rank] if rank < len(state.picks) else None

    def _advance(self, state: _State) -> _Pick:
        assert state.frontier
        _, at, ranks = heapq.heappop(state.frontier)
        option = state.options[at]
        inner = tuple(part.state.picks[rank] for part, rank in zip(option.parts, ranks, strict=True))
        for position, part in enumerate(option.parts):
            following = (*ranks[:position], ranks[position] + 1, *ranks[position + 1 :])
            if (at, following) not in state.seen and (pick := self._pick(part.state, following[position])):
                state.seen.add((at, following))
                key = self._key(_combine(option, (*inner[:position], pick, *inner[position + 1 :])))
                heapq.heappush(state.frontier, (key, at, following))
        return _combine(option, inner)

    def _picks(self) -> Iterator[_Pick]:
        for rank in count():
            if (pick := self._pick(self._root, rank)) is None:
                return
            yield pick

    def best(self, most: int) -> list[Term]:
        """The first few by the search's own reckoning, which is quicker to get than the true order."""
        return [_term(pick) for pick in islice(self._picks(), most)]

    def ranked(self) -> Iterator[Term]:
        """Every variant once, best first. The original wins ties."""
        if self._by_size:
            yield from map(_term, self._picks())
            return
        original = plain(self._root.options[0].form)
        waiting = [] if steps_of(original) else [(self._model.cost(original).total, -1, original)]
        for number, pick in enumerate(self._picks()):
            least = self._model.total(pick.cycles, term := _term(pick)) * (1 + 1e-9)
            while waiting and (waiting[0][0] <= least or len(waiting) > _LOOKAHEAD):
                yield heapq.heappop(waiting)[2]
            if steps_of(term):
                heapq.heappush(waiting, (self._model.cost(term).total, number, term))
        yield from (term for _, _, term in sorted(waiting))

    def best_with_each_step(self, most: int | None = None) -> list[Term]:
        """For each step in the space, the cheapest variant that takes it; cheapest first, without repeats."""
        # The cheapest way down to each state: the whole variant's cycles, how often the state runs, and the route.
        routes: dict[_State, tuple[float, float, _Route]] = {self._root: (self._root.picks[0].cycles, 1.0, ())}
        best: dict[Step, tuple[float, _Route, _Pick]] = {}
        for state in reversed(self._states.values()):
            if state not in routes:
                continue
            through, executions, route = routes[state]
            for pick in state.best_by_option:
                cycles, form = through + executions * (pick.cycles - state.picks[0].cycles), pick.option.form
                if isinstance(form, By) and (form.step not in best or cycles < best[form.step][0]):
                    best[form.step] = (cycles, route, pick)
                for position, part in enumerate(pick.option.parts):
                    if part.state not in routes or cycles < routes[part.state][0]:
                        routes[part.state] = (cycles, executions * part.executions, (*route, (pick, position)))
        picks: dict[Hashable, _Pick] = {}
        for _, route, pick in sorted(best.values(), key=lambda entry: entry[0]):
            for outer, position in reversed(route):
                pick = _combine(outer.option, (*outer.inner[:position], pick, *outer.inner[position + 1 :]))
            picks.setdefault(_forms(pick), pick)
            if len(picks) == most:
                break
        return list(map(_term, picks.values()))

    def front(self) -> list[Term]:
        """Variants that no other beats in both estimated cycles and estimated size, smallest first."""
        fronts: dict[_State, list[_Pick]] = {}

        def front_of(state: _State) -> list[_Pick]:
            if state not in fronts:
                fronts[state] = _thinned([pick for option in state.options for pick in picks_of(option)])
            return fronts[state]

        def picks_of(option: _Option) -> list[_Pick]:
            picks = [_Pick(option.cycles, option.size, option, ())]
            for part in option.parts:
                longer = [
                    _Pick(x.cycles + part.executions * y.cycles, x.size + part.copies * y.size, option, (*x.inner, y))
                    for x in picks
                    for y in front_of(part.state)
                ]
                picks = _thinned(longer) if len(option.parts) > 1 else longer
            return picks

        return list(map(_term, front_of(self._root)))


def _thinned(picks: list[_Pick]) -> list[_Pick]:
    front: list[_Pick] = []
    for pick in sorted(picks, key=lambda pick: (pick.size, pick.cycles)):
        if not front or pick.cycles < front[-1].cycles:
            front.append(pick)
    if len(front) <= _FRONT_POINTS:
        return front
    return [front[at * (len(front) - 1) // (_FRONT_POINTS - 1)] for at in range(_FRONT_POINTS)]
