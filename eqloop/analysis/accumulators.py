"""Sums, minima and the like that a loop builds up, and that come out the same if their terms are regrouped."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eqloop.analysis.effects import Access, Effects
from eqloop.analysis.reductions import combiner_of, may_regroup
from eqloop.loops.branches import arm_of, choice_of, is_transparent, with_arms
from eqloop.loops.headers import carried_arguments
from eqloop.loops.model import Cell, Region, Run, Yield
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.ir import Operation, Value

# The combiner that each of these counts as, and the operand that has to be the running value.
_ALSO_ADDS = {"arith.subi": ("arith.addi", 0), "arith.subf": ("arith.addf", 0), "math.fma": ("arith.addf", 2)}
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_WRAPS = {"nsw", "nuw"}
_MOST_STORES = 64


@dataclass(frozen=True, eq=False)
class Sum:
    """Any one associative and commutative op, also where some terms are skipped."""

    run: Run
    position: int  # of the item that ends an update
    cells: tuple[Cell]  # one in memory has a cell of its own, which only the emitter assigns
    combiner: str
    ops: frozenset[Operation]
    accesses: tuple[Access, ...] = ()  # its load and its store, if it is in memory

    @property
    def commutes(self) -> bool:
        """In another order, a partial sum could break a promise not to overflow. Vectors make none."""
        return not any(op.properties["flags"] & _WRAPS for op in self.ops)


@dataclass(frozen=True, eq=False)
class Record:
    """The least or greatest term so far, as in `if x > best: best, where = x, i`, with what is noted beside it."""

    run: Run
    position: int
    cells: tuple[Cell, ...]  # the best term first
    notes: tuple[Value, ...]  # what the other cells get
    test: Value
    replaces_if: bool  # the value of the test
    comparison: str  # as in `arith.cmpf ogt`, of a term that is strictly better
    last_wins: bool  # among equal terms
    stamp: Cell  # for the index that follows the latest update, which only the emitter assigns
    accesses: tuple[Access, ...] = ()
    commutes: bool = False


Accumulator = Sum | Record


def find_accumulators(region: Region, effects: Effects) -> list[Accumulator]:
    found: list[Accumulator] = []
    for run in region.runs:
        ops = {inner for op in run.operations for inner in with_arms(op)}
        found += _in_memory(run, ops, effects)
        if run.items and isinstance(end := run.items[-1], Yield):
            found += _reductions(run, end) if run.loop.parallel else _in_cells(run, ops, end, effects)
    return found


def _in_memory(run: Run, ops: set[Operation], effects: Effects) -> Iterator[Sum]:
    accesses = effects.by_run.get(run, [])
    for store in [access for access in accesses if access.writes][:_MOST_STORES]:
        pair = tuple(x for x in accesses if x.memref is store.memref and x.subscripts == store.subscripts)
        if len(pair) == 2 and not pair[0].writes and all(x.plain and not x.conditional for x in pair):
            start = pair[0].op.results[0]
            if terms := _combined(start, store.op.operands[0], store.op, ops):
                yield Sum(run, store.position, (Cell(start.base, start.type or "", run.loop.op),), *terms, pair)


def _reductions(run: Run, end: Yield) -> Iterator[Sum]:
    for cell in end.cells:
        if combiner := combiner_of(cell):
            yield Sum(run, len(run.items) - 1, (cell,), combiner, frozenset())


def _in_cells(run: Run, ops: set[Operation], end: Yield, effects: Effects) -> Iterator[Accumulator]:
    loop, position = run.loop.op, len(run.items) - 1
    updates = dict(zip(end.cells, zip(carried_arguments(loop), end.values, strict=True), strict=True))
    for cell, (argument, yielded) in updates.items():
        if terms := _combined(argument, yielded, loop.body.operations[-1], ops):
            yield Sum(run, position, (cell,), *terms)
        elif record := _record(run, cell, updates, ops, effects):
            yield record


def _combined(
    start: Value, last: Value, end: Operation, ops: set[Operation]
) -> tuple[str, frozenset[Operation]] | None:
    """If `last` is `start` with terms added, and nothing else sees a partial sum. `end` takes `last`."""
    partial, adding, combiners = [start], set[Operation](), set[str]()
    for value in partial:
        for op in (use.op for use in value.uses):
            if op is end and value is last and op.operands.count(value) == 1:
                continue
            is_yield = op.name == "scf.yield" and op.parent in ops and op.parent is not None
            if op not in ops and not is_yield:
                return None
            results = (
                [x for x, y in zip(op.parent.results, op.operands, strict=True) if y is value]
                if is_yield and op.parent
                else op.results
            )
            partial += [result for result in results if result not in partial]
            if not is_yield and op.name != "arith.select":
                adding.add(op)
    for op in adding:
        combiner, position = _ALSO_ADDS.get(op.name, (op.name, None))
        running = [at for at, value in enumerate(op.operands) if value in partial]
        if not op.known or len(running) != 1 or position not in (None, *running):
            return None
        if not may_regroup(combiner, op.properties.get("flags", frozenset()) - _WRAPS):
            return None
        combiners.add(combiner)
    choices = [choice for value in partial[1:] if (choice := choice_of(value))]
    if any(x.test in partial or x.then not in partial or x.otherwise not in partial for x in choices):
        return None
    return (combiners.pop(), frozenset(adding)) if len(combiners) == 1 and last in partial else None


def _record(
    run: Run, key: Cell, updates: dict[Cell, tuple[Value, Value]], ops: set[Operation], effects: Effects
) -> Record | None:
    best, choice = updates[key][0], choice_of(updates[key][1])
    compare = choice.test.definer if choice else None
    if choice is None or compare is None or compare not in run.items or best not in compare.operands:
        return None
    if compare.name not in ("arith.cmpi", "arith.cmpf") or compare.properties["predicate"][1:] not in _OPPOSITE:
        return None
    replaces_if, (signedness, kind) = (
        choice.otherwise is best,
        (compare.properties["predicate"][0], compare.properties["predicate"][1:]),
    )
    kind = kind if compare.operands[1] is best else _MIRRORED[kind]
    kind = kind if replaces_if else _OPPOSITE[kind]
    # A NaN must never replace the best, or the terms ahead of it would be forgotten.
    if (
        compare.name == "arith.cmpf"
        and (signedness == "o") != replaces_if
        and not compare.properties["flags"] & {"nnan", "fast"}
    ):
        return None
    new: dict[Cell, Value] = {}
    for cell, (argument, yielded) in updates.items():
        own = choice_of(yielded)
        is_kept = own is not None and (own.otherwise if replaces_if else own.then) is argument
        if own and own.test is choice.test and is_kept and len(argument.uses) == (2 if cell is key else 1):
            new[cell] = own.then if replaces_if else own.otherwise
    results = {updates[cell][1] for cell in new}
    choosers = [use.op for use in choice.test.uses]
    if key not in new or not all(op in run.items and op.results and results.issuperset(op.results) for op in choosers):
        return None
    term = compare.operands[compare.operands[0] is best]
    inside = [x for op in choosers if is_transparent(op) for number in (0, 1) for x in arm_of(op, number)[0]]
    # Each lane has its own best, so it also takes the branch where the original does not.
    is_safe = all(is_speculatable(op) or _is_load_of(op, term, effects) for op in inside)
    is_same = new[key] is term or _is_load_of(new[key].definer, term, effects)
    if not is_safe or not is_same or any(len(value.uses) > 1 for value in results):
        return None
    others = [cell for cell in new if cell is not key]
    comparison = f"{compare.name} {'o' if compare.name == 'arith.cmpf' else signedness}{kind[0]}t"
    stamp, notes = Cell("%when", run.loop.header.type, run.loop.op), tuple(new[cell] for cell in others)
    return Record(
        run, len(run.items) - 1, (key, *others), notes, choice.test, replaces_if, comparison, kind[1] == "e", stamp
    )


def _is_load_of(op: Operation | None, term: Value, effects: Effects) -> bool:
    """Whether it loads the term again."""
    first, second = (effects.plain(x) if x else None for x in (term.definer, op))
    if first is None or second is None or second.writes or first.run is not second.run:
        return False
    between: Sequence[Access] = [
        x for x in effects.by_run[first.run] if first.position <= x.position <= second.position
    ]
    is_changed = first.run in effects.unknown or first.position > second.position or any(x.writes for x in between)
    return first.memref is second.memref and first.subscripts == second.subscripts and not is_changed
