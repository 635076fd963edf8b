"""Which instances of a region's statements must run ahead of which. No rewrite ever changes these."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import combinations, product
from typing import NamedTuple

from eqloop.analysis import isl
from eqloop.analysis.accumulators import Accumulator
from eqloop.analysis.aliasing import Aliasing, Apart, local_allocation
from eqloop.analysis.calls import how_to_declare
from eqloop.analysis.effects import Access, Effects
from eqloop.analysis.iterations import NotAffineError
from eqloop.analysis.liberties import Liberties, Liberty
from eqloop.analysis.linear import Linear
from eqloop.analysis.meetings import Meetings
from eqloop.analysis.reductions import is_exact, is_float_sum
from eqloop.analysis.variation import Variation
from eqloop.analysis.wrapping import Wrapping
from eqloop.loops.model import BUFFERIZE_FIRST, LOADS, STORES, Cell, Loop, Region, Run, Yield, shared_loops
from eqloop.mlir.ir import Value

_MOST_EXACT_PAIRS = 600
_LATER = " in a later iteration of {}"
_DEEPEST_EXACT = 12  # loops, from the carrier down


class End(NamedTuple):
    """Some items of a run."""

    run: Run
    positions: range

    @staticmethod
    def whole(run: Run) -> End:
        return End(run, range(max(len(run.items), 1)))

    def holds(self, part: Access | Accumulator) -> bool:
        return part.run is self.run and part.position in self.positions


@dataclass(frozen=True, eq=False)
class Dependence:
    source: End
    sink: End
    carrier: Loop | None  # None within one iteration of all the loops that the two share
    pairs: str  # an isl relation, from the source's iteration to the sink's
    cause: str  # {} stands for the carrier's name
    is_reduction: bool = False  # the terms of a parallel loop's sum, which are added in order though it is parallel
    liberty: Liberty = Liberty.NONE
    accesses: tuple[Access, ...] = ()  # if it is through memory
    cell: Cell | None = None  # if it is through one

    @property
    def directions(self) -> Sequence[tuple[isl.Signs, ...]]:
        """Over the loops that the two share."""
        depth = len(shared_loops(self.source.run, self.sink.run))
        return _directions(self.pairs, depth, len(self.carrier.path) - 1) if self.carrier else []

    def describe(self, loop: str) -> str:
        return self.cause.replace("{}", loop)

    def describe_within(self) -> str:
        """For two statements that share no loop."""
        return self.cause.removesuffix(_LATER).replace("{}", "its loop")

    def between(self, first: End, second: End) -> tuple[End, End] | None:
        """The items of each that it links, if it links the two."""
        source, sink = (
            End(
                end.run,
                range(max(end.positions.start, own.positions.start), min(end.positions.stop, own.positions.stop)),
            )
            for end, own in ((first, self.source), (second, self.sink))
        )
        if (first.run, second.run) != (self.source.run, self.sink.run) or not (source.positions and sink.positions):
            return None
        is_ahead = self.carrier or first.run is not second.run or source.positions[0] < sink.positions[-1]
        return (source, sink) if is_ahead else None


class Dependences:
    """Memrefs that the run-time check can tell apart are taken to be apart."""

    def __init__(
        self,
        region: Region,
        effects: Effects,
        variation: Variation,
        aliasing: Aliasing,
        meetings: Meetings,
        wrapping: Wrapping,
        coordinates: Mapping[Access, tuple[Linear, ...]],
        liberties: Liberties,
    ) -> None:
        self._coordinates, self._liberties = coordinates, liberties
        self._region, self._effects, self._variation = region, effects, variation
        self._aliasing, self._meetings, self._wrapping = aliasing, meetings, wrapping
        self.carried_by = cache(self._carried_by)
        self.within_iteration = cache(self._within_iteration)
        self._apart, self._allocation = cache(aliasing.apart), cache(local_allocation)

    @cached_property
    def checked_pairs(self) -> list[tuple[Value, Value]]:
        """The memrefs whose ranges the run-time check compares."""
        accesses = self._effects.all()
        written = {access.base for access in accesses if access.writes}
        pairs = combinations(dict.fromkeys(access.base for access in accesses), 2)
        return [pair for pair in pairs if written.intersection(pair) and self._apart(*pair) is Apart.CHECKED]

    @cached_property
    def checked_layouts(self) -> list[Value]:
        """The written memrefs whose strides the run-time check examines."""
        accesses = self._effects.all()
        written = {access.base for access in accesses if access.writes}
        checked = [access for access in accesses if self._aliasing.injective(access.memref) is Apart.CHECKED]
        return list(dict.fromkeys(access.base for access in checked if access.base in written))

    def in_source_order(
        self, runs: Iterable[tuple[Run, Run]], carrier: Loop | None, cause: str = ""
    ) -> list[Dependence]:
        """As if everything depended on everything."""
        if carrier is not None and carrier.parallel:
            return self._reductions(carrier)
        return [self._always(End.whole(one), End.whole(other), carrier, cause) for one, other in runs]

    def in_one_iteration(self, source: End, sink: End) -> Dependence:
        """As from a value's definition to its use."""
        return self._always(source, sink, None, "a value is defined in the one and used in the other")

    def instances(self, run: Run) -> isl.Points:
        return isl.parse(self._meetings.of((run, run), None, [])).range()

    def is_exact(self, access: Access) -> bool:
        """Whether its relations hold just the pairs that do meet."""
        is_steady = not self._variation.of(access.memref) and self._meetings.has_affine_ranges(access.run)
        return access.plain and not access.wraps and is_steady and self._is_certain(access)

    def flows_into(self, load: Access) -> Iterator[Dependence]:
        """From the stores that can reach it, whatever else their runs may do. For a store, what it overwrites."""
        for store in self._effects.all():
            if store.writes and self._apart(store.base, load.base) is Apart.UNKNOWN:
                ends = [End(x.run, range(x.position, x.position + 1)) for x in (store, load)]
                carriers: list[Loop | None] = [x for x in shared_loops(store.run, load.run) if not x.parallel]
                is_ahead = store is not load and (store.run.number, store.position) <= (load.run.number, load.position)
                carriers += [None] if is_ahead else []
                found = (self._meeting(store, load, (ends[0], ends[1]), carrier) for carrier in carriers)
                yield from (dependence for dependence in found if _is_possible(dependence.pairs))

    def _carried_by(self, loop: Loop) -> list[Dependence]:
        if loop.parallel:
            return self._reductions(loop)
        cells = [x for cell in loop.cells for x in self._through_cell(cell, loop.runs, loop.runs, loop)]
        if any(len(inner.path) - len(loop.path) >= _DEEPEST_EXACT for inner in loop.inner):
            return self.in_source_order(product(loop.runs, loop.runs), loop, f"{loop} holds loops too deep to analyse")
        return cells + self._through_memory(loop.runs, loop.runs, loop)

    def _within_iteration(self, first: Run, second: Run) -> list[Dependence]:
        """`first` is not after `second`. Values that flow from one to the other in SSA form are not among these."""
        cells = [cell for cell, uses in self._cell_uses.items() if first in uses and second in uses]
        found = [x for cell in cells for x in self._through_cell(cell, [first], [second], None)]
        return found + self._through_memory([first], [second], None)

    def _reductions(self, loop: Loop) -> list[Dependence]:
        last = End.whole(loop.runs[-1])
        end = last._replace(positions=last.positions[-1:])
        cause = f"the reduction of {loop} must keep its order; a float sum needs fastmath<reassoc>"
        pairs = self._meetings.of((end.run, end.run), loop)
        return [] if all(map(is_exact, loop.cells)) else [Dependence(end, end, loop, pairs, cause, is_reduction=True)]

    @cached_property
    def _cell_uses(self) -> dict[Cell, dict[Run, list[tuple[range, bool]]]]:
        """The positions at which each cell is used, and whether it is assigned there."""
        region, uses = self._region, dict[Cell, dict[Run, list[tuple[range, bool]]]]()
        for run in region.runs:
            ranges = [region.cell_of.get(value) for loop in run.loop.path for value in loop.header.operands]
            for cell in filter(None, dict.fromkeys(ranges)):
                uses.setdefault(cell, {}).setdefault(run, []).append((End.whole(run).positions, False))
            for position, item in enumerate(run.items):
                for cell in (x for x in dict.fromkeys(region.needs(item)) if isinstance(x, Cell)):
                    assigns = isinstance(item, Yield) and cell in item.cells
                    uses.setdefault(cell, {}).setdefault(run, []).append((range(position, position + 1), assigns))
        return uses

    def _through_cell(
        self, cell: Cell, firsts: Sequence[Run], seconds: Sequence[Run], carrier: Loop | None
    ) -> Iterator[Dependence]:
        uses = self._cell_uses.get(cell, {})
        sources, sinks = (
            [(End(run, x), assigns) for run in runs for x, assigns in uses.get(run, ())] for runs in (firsts, seconds)
        )
        cause = f"{cell.name} is carried from one iteration of {{}} to the next"
        cause += f"; {BUFFERIZE_FIRST}" if cell.type.startswith("tensor") else ""
        liberty = self._liberties.of_cell(cell) if carrier else Liberty.NONE
        is_ordered = carrier and not liberty and is_float_sum(self._region, cell)
        cause += "; a float sum keeps its order unless its op has fastmath<reassoc>" if is_ordered else ""
        for source, assigns in sorted(sources, key=lambda use: not use[1]):
            for sink in (sink for sink, other in sinks if assigns or other):
                yield replace(self._always(source, sink, carrier, cause), liberty=liberty, cell=cell)

    def _through_memory(self, firsts: Sequence[Run], seconds: Sequence[Run], carrier: Loop | None) -> list[Dependence]:
        if unknown := next((op for run, op in self._effects.unknown.items() if run in firsts or run in seconds), None):
            cause = f"'{unknown.name}' at line {self._region.line_of(unknown)} may do anything"
            cause += how_to_declare(unknown, self._region.module)
            return self.in_source_order(product(firsts, seconds), carrier, cause)
        sources, sinks = (self._distinct(runs, carrier) for runs in (firsts, seconds))
        too_many = "there are too many accesses in {} to analyse"
        if len(sinks) * sum(access.writes for access in (*sources, *sinks)) > 100 * _MOST_EXACT_PAIRS:
            return self.in_source_order(product(firsts, seconds), carrier, too_many)
        conflicts = [
            (source, sink)
            for source, sink in product(sources, sinks)
            if (source.writes or sink.writes) and self._apart(source.base, sink.base) is Apart.UNKNOWN
        ]
        if len(conflicts) > _MOST_EXACT_PAIRS:
            return self.in_source_order(dict.fromkeys((x.run, y.run) for x, y in conflicts), carrier, too_many)
        found = [self._meeting(x, y, (sources[x], sinks[y]), carrier) for x, y in conflicts]
        return [dependence for dependence in found if _is_possible(dependence.pairs)]

    def _distinct(self, runs: Sequence[Run], carrier: Loop | None) -> dict[Access, End]:
        """Equal accesses in one run count as one. Each iteration has its own copy of what it allocates."""
        groups: dict[object, list[Access]] = {}
        for access in (access for run in runs for access in self._effects.by_run.get(run, ())):
            allocation = self._allocation(access.memref)
            if carrier is None or allocation is None or not carrier.op.defines(allocation.results[0]):
                key = (access.run, access.writes, access.memref, access.subscripts, access.wraps, access.conditional)
                groups.setdefault(key, []).append(access)
        return {x[0]: End(x[0].run, range(x[0].position, x[-1].position + 1)) for x in groups.values()}

    def _meeting(self, source: Access, sink: Access, ends: tuple[End, End], carrier: Loop | None) -> Dependence:
        outer = shared_loops(source.run, sink.run) if carrier is None else carrier.path[:-1]
        is_comparable = source.memref is sink.memref and self._variation.of(source.memref).issubset(outer)
        equal, is_sure = [], False
        if is_comparable and self._aliasing.injective(source.memref) is not Apart.UNKNOWN:
            axes = enumerate(zip(source.subscripts or (), sink.subscripts or (), strict=False))
            equal = [pair for axis, pair in axes if self._wrapping.compares_exactly(source, sink, axis)]
            is_sure = (
                source.subscripts is not None and sink.subscripts is not None and len(equal) == len(source.subscripts)
            )
            equal += zip(self._coordinates.get(source, ()), self._coordinates.get(sink, ()), strict=False)
        equal += self._liberties.last_indices(source) if source is sink else []
        first, second = (f"the {_kind(x)} at line {self._region.line_of(x.op)}" for x in (source, sink))
        is_sure = is_sure and all(map(self._is_certain, (source, sink)))
        verb = "touches" if is_sure else "may touch"
        cause = f"{first} {verb} an element that {'it' if source.op is sink.op else second} uses{_LATER}"
        pairs = self._meetings.of((source.run, sink.run), carrier, equal)
        liberty = self._liberties.of_accesses(source, sink, carrier) if carrier else Liberty.NONE
        return Dependence(*ends, carrier, pairs, cause, liberty=liberty, accesses=(source, sink))

    def _is_certain(self, access: Access) -> bool:
        """Whether it always runs, and isl knows where."""
        return not access.conditional and all(self._meetings.is_affine(x, access.run) for x in access.subscripts or ())

    def _always(self, source: End, sink: End, carrier: Loop | None, cause: str) -> Dependence:
        return Dependence(source, sink, carrier, self._meetings.of((source.run, sink.run), carrier), cause)


def _kind(access: Access) -> str:
    return f"'{access.op.name}'" if access.op.name not in LOADS + STORES else "store" if access.writes else "load"


@lru_cache(maxsize=8192)
def _is_possible(pairs: str) -> bool:
    try:
        with isl.limited():
            return not isl.parse(pairs).is_empty()
    except NotAffineError:
        return True


@lru_cache(maxsize=8192)
def _directions(pairs: str, depth: int, level: int) -> list[tuple[isl.Signs, ...]]:
    try:
        with isl.limited():
            inner = isl.directions(isl.parse(pairs), [(at, at) for at in range(level, depth)])
    except NotAffineError:
        inner = [(frozenset([1]), *[isl.ANY_WAY] * (depth - level - 1))]
    return [(*[isl.ZERO] * level, *signs) for signs in inner]
