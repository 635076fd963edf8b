"""The dependences that each sequential loop carries."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

from eqloop.analysis.aliasing import Aliasing, Apart, local_allocation
from eqloop.analysis.effects import Access, Effects
from eqloop.analysis.polyhedra import Meeting
from eqloop.analysis.values import ValueBounds
from eqloop.analysis.variation import Variation
from eqloop.loops.model import Loop, Nest, Run, Yield
from eqloop.mlir.ir import Value

_MOST_EXACT_PAIRS = 600
_DEEPEST_EXACT = 12  # loops, from the carrier down
_ANY_WAY = frozenset((1, -1))


@dataclass(frozen=True)
class Dependence:
    """Something in `earlier` must stay ahead of something in `later`, in a later iteration of the carrier."""

    earlier: Run
    later: Run
    signs: dict[Loop, frozenset[int]]  # how the indices of the shared loops inside the carrier can move
    description: str


class Dependences:
    """Memrefs that the run-time check can tell apart are taken to be apart."""

    def __init__(
        self, nest: Nest, bounds: ValueBounds, effects: Effects, variation: Variation, aliasing: Aliasing
    ) -> None:
        self._aliasing = aliasing
        self._nest, self._bounds, self._effects, self._variation = nest, bounds, effects, variation
        self._carried: dict[Loop, list[Dependence]] = {}

    def carried_by(self, loop: Loop) -> list[Dependence]:
        if loop not in self._carried:
            self._carried[loop] = [] if loop.parallel else [*self._through_cells(loop), *self._through_memory(loop)]
        return self._carried[loop]

    @cached_property
    def checked_pairs(self) -> list[tuple[Value, Value]]:
        """The memrefs whose ranges the run-time check compares."""
        accesses = self._effects.all()
        written = {access.base for access in accesses if access.writes}
        pairs = combinations(dict.fromkeys(access.base for access in accesses), 2)
        return [pair for pair in pairs if written.intersection(pair) and self._aliasing.apart(*pair) is Apart.CHECKED]

    @cached_property
    def checked_layouts(self) -> list[Value]:
        """The written memrefs whose strides the run-time check examines."""
        accesses = self._effects.all()
        written = {access.base for access in accesses if access.writes}
        checked = [access for access in accesses if self._aliasing.injective(access.memref) is Apart.CHECKED]
        return list(dict.fromkeys(access.base for access in checked if access.base in written))

    def _through_cells(self, loop: Loop) -> Iterator[Dependence]:
        for cell in loop.cells:
            writer = next(
                run for run in loop.runs if any(isinstance(s, Yield) and cell in s.cells for s in run.statements)
            )
            readers = [run for run in loop.runs if cell in map(self._nest.cell_of.get, run.used_values())]
            readers += [x.runs[0] for x in loop.inner if cell in map(self._nest.cell_of.get, x.header.operands)]
            for reader in dict.fromkeys([*readers, writer]):
                yield _any_way(writer, reader, loop, f"{cell.name} is carried from one iteration of {loop} to the next")

    def _through_memory(self, loop: Loop) -> Iterator[Dependence]:
        if unknown := next((op for run, op in self._effects.unknown.items() if run in loop.runs), None):
            yield from _everything(loop, f"'{unknown.name}' at line {self._nest.line_of(unknown)} may do anything")
            return
        if any(len(inner.path) - len(loop.path) >= _DEEPEST_EXACT for inner in loop.inner):
            yield from _everything(loop, f"{loop} holds loops too deep to analyse")
            return
        inside = [x for x in self._effects.all() if loop in x.run.loop.path and not _is_private(x.memref, loop)]
        distinct = list({(x.run, x.writes, x.memref, x.subscripts): x for x in reversed(inside)}.values())[::-1]
        if len(distinct) * sum(access.writes for access in distinct) > 50 * _MOST_EXACT_PAIRS:
            yield from _everything(loop, f"{loop} has too many accesses to analyse")
            return
        pairs = [
            (earlier, later)
            for earlier, later in product(distinct, repeat=2)
            if (earlier.writes or later.writes) and self._aliasing.apart(earlier.base, later.base) is Apart.UNKNOWN
        ]
        for earlier, later in pairs:
            if len(pairs) > _MOST_EXACT_PAIRS or not self._comparable(earlier, later, loop):
                yield _any_way(earlier.run, later.run, loop, self._describe(earlier, later, loop, "may touch"))
                continue
            meeting = Meeting(self._nest, self._bounds, self._variation, loop)
            signs = meeting.signs(earlier, later, _shared_inside(earlier.run, later.run, loop))
            if signs is not None:
                yield Dependence(earlier.run, later.run, signs, self._describe(earlier, later, loop, "touches"))

    def _comparable(self, earlier: Access, later: Access, loop: Loop) -> bool:
        if earlier.memref is not later.memref or earlier.subscripts is None or later.subscripts is None:
            return False
        steady = self._variation.of(earlier.memref) <= set(loop.path[:-1])
        return steady and self._aliasing.injective(earlier.memref) is not Apart.UNKNOWN

    def _describe(self, earlier: Access, later: Access, loop: Loop, verb: str) -> str:
        def name(access: Access) -> str:
            return f"the {'store' if access.writes else 'load'} at line {self._nest.line_of(access.op)}"

        second = "it" if earlier.op is later.op else name(later)
        return f"{name(earlier)} {verb} an element that {second} uses in a later iteration of {loop}"


def _is_private(memref: Value, loop: Loop) -> bool:
    allocation = local_allocation(memref)
    return allocation is not None and loop.op.defines(allocation.results[0])


def _shared_inside(first: Run, second: Run, carrier: Loop) -> list[Loop]:
    return [loop for loop in first.loop.path[len(carrier.path) :] if loop in second.loop.path]


def _any_way(earlier: Run, later: Run, carrier: Loop, description: str) -> Dependence:
    return Dependence(earlier, later, dict.fromkeys(_shared_inside(earlier, later, carrier), _ANY_WAY), description)


def _everything(loop: Loop, description: str) -> Iterator[Dependence]:
    return (_any_way(earlier, later, loop, description) for earlier, later in product(loop.runs, repeat=2))
