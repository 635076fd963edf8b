"""Asks isl which directions a pair of accesses can meet in."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Atom, Linear, Variable
from eqloop.analysis.values import Symbol, ValueBounds, symbols
from eqloop.analysis.variation import Variation
from eqloop.analysis.wrapping import Wrapping
from eqloop.loops.model import Loop, Nest


class _NotAffineError(Exception):
    pass


class Meeting:
    """The pairs of iterations in which `later` touches what `earlier` did in an earlier turn of `carrier`.

    A constraint that is not affine is left out, which can only add pairs.
    """

    def __init__(self, nest: Nest, bounds: ValueBounds, variation: Variation, carrier: Loop) -> None:
        self._nest, self._bounds, self._variation, self._carrier = nest, bounds, variation, carrier
        self._names: dict[object, str] = {}

    def signs(self, earlier: Access, later: Access, inner: list[Loop]) -> dict[Loop, frozenset[int]] | None:
        """For each of `inner`, the nonzero signs that its index can move by; None if the two never meet."""
        constraints = [f"{self._index(self._carrier, 0)} < {self._index(self._carrier, 1)}"]
        for side, access in enumerate((earlier, later)):
            for loop in access.run.loop.path:
                constraints += self._domain(loop, side)
        wrapping = Wrapping(self._nest, self._bounds, self._variation)
        for axis, (first, second) in enumerate(zip(earlier.subscripts or (), later.subscripts or (), strict=True)):
            if wrapping.compares_exactly(earlier, later, axis):
                constraints += self._relate(first, 0, "=", second, 1)
        moves = tuple((self._index(loop, 0), self._index(loop, 1)) for loop in inner)
        found = _solve(f"[{', '.join(self._names.values())}] : {' and '.join(constraints)}", moves)
        return None if found is None else dict(zip(inner, found, strict=True))

    def _index(self, loop: Loop, side: int) -> str:
        shared = loop in self._carrier.path[:-1]
        return self._names.setdefault((loop, 0 if shared else side), f"x{len(self._names)}")

    def _domain(self, loop: Loop, side: int) -> list[str]:
        extent, index = self._bounds.extent(loop.header), self._bounds.exact(loop.header.index)
        if not extent.ordered:
            return []
        constraints = [text for bound in extent.lower for text in self._relate(bound, side, "<=", index, side)]
        constraints += [text for bound in extent.upper for text in self._relate(index, side, "<", bound, side)]
        if len(extent.lower) == 1 and (extent.step.number or 1) > 1:
            constraints += self._relate(index - extent.lower[0], side, f"mod {extent.step.number} =", Linear(), side)
        return constraints

    def _relate(self, left: Linear, left_side: int, relation: str, right: Linear, right_side: int) -> list[str]:
        try:
            return [f"({self._text(left, left_side)}) {relation} {self._text(right, right_side)}"]
        except _NotAffineError:
            return []

    def _text(self, expression: Linear, side: int) -> str:
        terms = [f"{k} * {self._atom(atom, side)}" for atom, k in expression.terms.items()]
        return " + ".join([*terms, str(expression.constant)])

    def _atom(self, atom: Atom, side: int) -> str:
        if isinstance(atom, Symbol) and (loop := self._nest.loop_of.get(atom.value)):
            if not self._bounds.extent(loop.header).ordered:
                raise _NotAffineError
            return self._index(loop, side)
        if isinstance(atom, Variable) or atom.kind == "mul":
            outside = set(self._carrier.path[:-1])
            if not all(self._variation.of(value) <= outside for value in symbols(Linear(0, {atom: 1}))):
                raise _NotAffineError
            return self._names.setdefault(atom, f"x{len(self._names)}")
        operands = [self._text(operand, side) for operand in atom.operands]
        if atom.kind in ("min", "max"):
            return f"{atom.kind}({', '.join(operands)})"
        divisor = atom.operands[1].number
        if divisor is None or divisor <= 0:
            raise _NotAffineError
        return f"floor(({operands[0]}) / {divisor})" if atom.kind == "div" else f"(({operands[0]}) mod {divisor})"


@cache
def _islpy() -> ModuleType:
    """Loaded only when a rule asks for dependences, since that takes time."""
    # Ctrl-C during its import aborts the process, and Python interrupts only the main thread.
    with ThreadPoolExecutor(1) as loader:
        return loader.submit(import_module, "islpy").result()


@lru_cache(maxsize=4096)
def _solve(system: str, moves: tuple[tuple[str, str], ...]) -> tuple[frozenset[int], ...] | None:
    def possible(extra: str = "") -> bool:
        return not _islpy().Set(f"{{ {system}{extra} }}").is_empty()

    if not possible():
        return None
    return tuple(
        frozenset(sign for sign, order in ((1, "<"), (-1, ">")) if possible(f" and {before} {order} {after}"))
        for before, after in moves
    )
