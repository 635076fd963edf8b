"""What a branch's condition says about the indices, and which conditions switch whole loops off."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from eqloop.analysis.extremes import divides_by_variable
from eqloop.analysis.linear import Compound, Linear
from eqloop.analysis.poison import is_invariant, may_be_poison
from eqloop.analysis.values import ValueBounds, symbols
from eqloop.loops.branches import arm_of, choice_of, is_transparent
from eqloop.loops.model import Cell, Declare, Item, Region, Yield
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.validate import constant

_DEEPEST = 8
_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


class Below(NamedTuple):
    left: Linear
    right: Linear
    or_equal: bool

    @property
    def margin(self) -> Linear:
        return self.right - self.left - (0 if self.or_equal else 1)


class Formula(NamedTuple):
    needs_all: bool  # or else any one
    parts: tuple[Formula | Below, ...]

    def comparisons(self) -> Iterator[Below]:
        for part in self.parts:
            yield from part.comparisons() if isinstance(part, Formula) else [part]

    def mapped(self, change: Callable[[Below], Below]) -> Formula:
        return self._replace(parts=tuple(x.mapped(change) if isinstance(x, Formula) else change(x) for x in self.parts))

    @property
    def margin(self) -> Linear:
        """Negative just where it fails."""
        margins = [x.margin for x in self.parts] or [Linear(0 if self.needs_all else -1)]
        pick = min if self.needs_all else max
        low, high = pick(x.low for x in margins), pick(x.high for x in margins)
        return Linear.of(Compound(pick.__name__, tuple(margins), low, high)) if len(margins) > 1 else margins[0]


class Conditions:
    def __init__(self, region: Region, bounds: ValueBounds) -> None:
        self._region, self._bounds = region, bounds
        self.formula = cache(self._formula)

    def _formula(self, value: Value, holds: bool = True, depth: int = 0) -> Formula | None:
        """For when the i1 is true, or with `holds` off false. None unless it only compares indices and sizes."""
        op = value.definer
        if (number := constant(value)) is not None:
            return Formula(bool(number) == holds, ())
        if op is None or depth == _DEEPEST:
            return None
        if op.name in ("arith.cmpi", "index.cmp"):
            return self._comparison(op, holds)
        if op.name == "arith.xori" and constant(op.operands[1]):
            return self.formula(op.operands[0], not holds, depth + 1)
        operands, is_and = op.operands, op.name == "arith.andi"
        if choice := choice_of(value):
            is_and = constant(choice.otherwise) == 0
            operands = (
                [choice.test, choice.then if is_and else choice.otherwise] if is_and or constant(choice.then) else []
            )
        elif op.name not in ("arith.andi", "arith.ori"):
            return None
        parts = [part for x in operands if (part := self.formula(x, holds, depth + 1))]
        if len(parts) < 2:
            return None
        # The second part of a choice may be poison where the first decides.
        used = [x for one in parts[1].comparisons() for side in one[:2] for x in symbols(side)] if choice else []
        return None if may_be_poison(self._bounds, used) else Formula(is_and == holds, tuple(parts))

    def _comparison(self, op: Operation, holds: bool) -> Formula | None:
        left, right = sides = list(map(self._bounds.exact, op.operands))
        for side in sides:
            is_known = all(x in self._region.loop_of or is_invariant(self._region, x) for x in symbols(side))
            if not (is_known and side.fits()) or divides_by_variable(side):
                return None
        predicate = op.properties["predicate"]
        if (predicate[0] == "u" and min(left.low, right.low) < 0) or predicate[-2:] not in _NEGATED:
            return None
        kind = predicate[-2:] if holds else _NEGATED[predicate[-2:]]
        or_equal = kind in ("eq", "le", "ge")
        rising, falling = Below(left, right, or_equal), Below(right, left, or_equal)
        return Formula(kind != "ne", {"l": (rising,), "g": (falling,)}.get(kind[0], (rising, falling)))


def guards_of(region: Region, items: Iterable[Item]) -> list[Value]:
    """The conditions without which these items do nothing, outermost first."""
    found: list[Value] | None = None
    initial: dict[Cell, Value] = {}
    for item in items:
        if isinstance(item, Declare):
            initial |= zip(item.cells, item.values, strict=False)
        elif isinstance(item, Yield):
            if any(
                _idle_cell(region, x, cell, initial) is not cell or cell.reducer
                for cell, x in zip(item.cells, item.values, strict=True)
            ):
                return []
        elif is_transparent(item) and not arm_of(item, 1)[0]:
            found = [x for x in _implied(item.operands[0]) if found is None or x in found]
        elif not is_speculatable(item):
            return []
    return found or []


def _implied(test: Value) -> list[Value]:
    choice = choice_of(test)
    return [*(_implied(choice.test) if choice and constant(choice.otherwise) == 0 else []), test]


def _idle_cell(region: Region, value: Value, own: Cell, initial: dict[Cell, Value]) -> Cell | None:
    """The cell whose value this is if no branch is taken."""
    while (cell := region.cell_of.get(value)) is not own:
        if cell in initial:
            value = initial[cell]
        elif (choice := choice_of(value)) and value.definer and value.definer.regions and region.ops.defines(value):
            value = choice.otherwise
        else:
            break
    return cell
