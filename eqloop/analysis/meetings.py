"""The pairs of iterations in which two accesses touch one element, as an isl relation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from eqloop.analysis.iterations import Iterations, NotAffineError, named, relation, spell
from eqloop.analysis.linear import Atom, Linear
from eqloop.analysis.values import ValueBounds, symbols
from eqloop.analysis.variation import Variation
from eqloop.loops.model import Loop, Run, shared_loops


class Meetings:
    """A constraint that is not affine is left out, which can only add pairs."""

    def __init__(self, iterations: Iterations, bounds: ValueBounds, variation: Variation) -> None:
        self._iterations, self._bounds, self._variation = iterations, bounds, variation

    def of(
        self, runs: tuple[Run, Run], carrier: Loop | None, equal: Sequence[tuple[Linear, Linear]] | None = None
    ) -> str:
        """The second run is in a later iteration of the carrier, or with None in the same one of every shared loop.

        `equal` has the subscripts that must agree. Without it, the pairs are not even confined to the loops' ranges.
        """
        shared = shared_loops(*runs)
        outer = shared if carrier is None else carrier.path[:-1]
        sources, sinks = coordinates = [
            [f"{side}{depth}" for depth in range(len(run.loop.path))] for side, run in zip("ab", runs, strict=True)
        ]
        constraints = [f"a{depth} = b{depth}" for depth in range(len(outer))]
        constraints += [f"a{len(outer)} < b{len(outer)}"] if carrier else []
        if equal is None:
            return relation(sources, sinks, constraints)
        hidden: dict[object, Linear] = {}

        def hide(key: object) -> Linear:
            return hidden.setdefault(key, named(f"h{len(hidden)}"))

        def steady(atom: Atom) -> Linear | None:
            is_steady = all(self._variation.of(value).issubset(outer) for value in symbols(Linear(0, {atom: 1})))
            return hide(atom) if is_steady else None

        indices: list[dict[Loop, Linear]] = [{}, {}]
        for side, run in enumerate(runs):
            for loop, coordinate in zip(run.loop.path, coordinates[side], strict=True):
                if loop in self._iterations.affine:
                    indices[side][loop] = named(coordinate)
                elif self._bounds.extent(loop.header).ordered:
                    indices[side][loop] = hide((loop, side if loop not in outer else 0))

        def relate(left: Linear, left_side: int, operator: str, right: Linear, right_side: int) -> None:
            with suppress(NotAffineError):
                sides = [
                    self._iterations.translate(x, indices[at], steady)
                    for x, at in ((left, left_side), (right, right_side))
                ]
                constraints.append(f"({spell(sides[0])}) {operator} {spell(sides[1])}")

        for side in (0, 1):
            for loop in indices[side]:
                for left, operator, right in self._range(loop):
                    relate(left, side, operator, right, side)
        for first, second in equal:
            relate(first, 0, "=", second, 1)
        for depth, loop in list(enumerate(shared))[len(outer) :]:
            if (
                loop in indices[0]
                and loop not in self._iterations.affine
                and self._variation.of_range(loop).issubset(outer)
            ):
                # Over one range, indices are in the order of their iteration numbers.
                one, other = (spell(side[loop]) for side in indices)
                cases = [f"(a{depth} {order} b{depth} and {one} {order} {other})" for order in "<=>"]
                constraints.append(f"({' or '.join(cases)})")
        if hidden:
            constraints = [f"exists ({', '.join(map(spell, hidden.values()))} : {' and '.join(constraints)})"]
        return relation(sources, sinks, constraints)

    def is_affine(self, subscript: Linear, run: Run) -> bool:
        """Whether a relation says exactly where it points."""
        indices = {loop: named("i") for loop in run.loop.path if loop in self._iterations.affine}
        try:
            self._iterations.translate(subscript, indices)
        except NotAffineError:
            return False
        return True

    def has_affine_ranges(self, run: Run) -> bool:
        return all(loop in self._iterations.affine for loop in run.loop.path)

    def _range(self, loop: Loop) -> Iterator[tuple[Linear, str, Linear]]:
        extent, index = self._bounds.extent(loop.header), self._bounds.exact(loop.header.index)
        yield from ((bound, "<=", index) for bound in extent.lower)
        yield from ((index, "<", bound) for bound in extent.upper)
        if len(extent.lower) == 1 and (extent.step.number or 1) > 1:
            yield index - extent.lower[0], f"mod {extent.step.number} =", Linear()
