"""Finds the nests of a module, at any depth, and reads loop ops as a region."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from eqloop.loops.headers import carried_arguments, headers, initial_values, is_loop
from eqloop.loops.model import Cell, Declare, Item, Loop, LoopOps, Region, Run, Yield
from eqloop.loops.purity import is_speculatable
from eqloop.mlir.data_layout import DataLayout
from eqloop.mlir.ir import Module, Operation, Value
from eqloop.mlir.source import Remark
from eqloop.mlir.types import integer_bits, scalar_bits, shaped
from eqloop.mlir.validate import TERMINATORS, constant, rank, terminator

MAX_LOOPS = 48
_LONGEST_RECOMPUTED_CHAIN = 24


@dataclass
class Nests:
    """`levels[1]` holds the nests inside a statement of those in `levels[0]`, as under an `scf.if`."""

    levels: list[list[Region]] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)  # on loops that are in no nest, and ops that were not decoded

    @property
    def in_source_order(self) -> list[Region]:
        return sorted((nest for level in self.levels for nest in level), key=lambda nest: nest.ops[0].start)


def find_nests(module: Module) -> Nests:
    found = Nests()
    pending = [(op, 0) for op in reversed(module.operations)]
    while pending:
        op, level = pending.pop()
        reason = (_obstacle(op) or _unusual_layout(op, module)) if op.name in TERMINATORS else None
        if is_loop(op) and reason is None and _count_loops(op) > MAX_LOOPS:
            reason = f"it holds more than {MAX_LOOPS} loops, which are taken as nests of their own"
        if reason:
            found.remarks.append(Remark(module.place(op), f"loop left alone: {reason}"))
        elif op.mismatch is not None and any(map(is_loop, op.ancestors())):
            message = f"'{op.name}' is taken as an unknown op, which may do anything: {op.mismatch[1]}"
            found.remarks.append(Remark(module.source.place(op.mismatch[0]), message))
        if not is_loop(op) or reason:
            pending += [(child, level) for child in reversed(list(op.children()))]
            continue
        nest = read_region(module, LoopOps([op]))
        found.levels += [[] for _ in range(level + 1 - len(found.levels))]
        found.levels[level].append(nest)
        inside = sorted((inner for run in nest.runs for inner in run.operations), key=lambda inner: -inner.start)
        pending += [(inner, level + 1) for inner in inside]
    return found


def _obstacle(op: Operation) -> str | None:
    if op.mismatch is not None:
        return f"eqloop cannot read its header ({op.mismatch[1]})"
    if "mapping" in op.attributes:
        return "its 'mapping' attribute would not hold for a rewritten loop"
    if rank(op) == 0:
        return "it has no induction variable"
    end = terminator(op)
    if end is None and op.results:
        return "its body does not end in a yield that eqloop can read"
    if end is not None and (op.name, end.name) == ("scf.parallel", "scf.yield"):
        return "it ends in 'scf.yield', as in MLIR 17 and older; end it in one 'scf.reduce' instead"
    if end is not None and not (end.known and end.name == TERMINATORS[op.name]):
        return f"its body does not end in a well-formed '{TERMINATORS[op.name]}'"
    if end is not None and end.name == "scf.reduce" and not _has_reducers(end):
        return "its reductions are not well-formed"
    for header in headers(op):
        step = constant(header.step.operands[0]) if header.step.operands else None
        if integer_bits(header.type) is None or (op.name != "scf.for" and header.type != "index"):
            return f"its index has the type {header.type}"
        if step is not None and (step == 0 or (step < 0 and not header.unsigned)):
            return "its step is not positive"
    return "; ".join(_ambiguities(op)) or None


def _unusual_layout(loop: Operation, module: Module) -> str | None:
    layout = DataLayout.around(loop, module)
    if layout.index_bits != 64:
        return f"the data layout gives an index {layout.index_bits} bits, and eqloop's arithmetic on bounds needs 64"
    types = (shaped(value.type) for op in loop.walk() for value in op.operands) if layout.alignments else ()
    widths = {x.element: bits for x in types if x and (bits := scalar_bits(x.element)) and bits.bit_count() == 1}
    padded = next(
        (x for x, bits in widths.items() if not layout.keeps_size(x.lstrip("b")[0], bits, -(-bits // 8))), None
    )
    return f"the data layout pads each {padded}, so eqloop does not know where elements lie" if padded else None


def _has_reducers(end: Operation) -> bool:
    blocks = [block for region in end.regions for block in region.blocks]
    return len(blocks) == len(end.operands) and all(
        len(block.arguments) == 2 and any(op.known and op.name == "scf.reduce.return" for op in block.operations[-1:])
        for block in blocks
    )


def _ambiguities(loop: Operation) -> Iterator[str]:
    """A value used ahead of its definition means that the body was not cut into ops as its dialect would."""
    for op in loop.body.operations:
        for value in op.operands:
            if value.owner is not None and value.block is None and op.start <= value.owner.start < loop.end:
                yield f"{value.name} is used ahead of its definition"
                return


def joins_nest(op: Operation) -> bool:
    return is_loop(op) and _obstacle(op) is None


def _count_loops(op: Operation) -> int:
    return rank(op) + sum(_count_loops(inner) for inner in op.body.operations if joins_nest(inner))


def read_region(module: Module, ops: LoopOps) -> Region:
    """The ops must be the outermost ones of nests that `find_nests` has found."""
    builder = _Builder(ops)
    nests = tuple(builder.loop(op, None, _new_cells(op)) for op in ops)
    return Region(module, nests, builder.cell_of, set(builder.recomputable), builder.floating)


class _Builder:
    def __init__(self, ops: LoopOps) -> None:
        self.ops = ops
        self.cell_of: dict[Value, Cell] = {}
        self.recomputable: dict[Operation, int] = {}  # with the length of its chain of operands
        self.floating: set[Operation] = set()
        self.indices: set[Value] = set()
        self.names: Counter[str] = Counter()
        self.runs = 0

    def loop(self, op: Operation, parent: Loop | None, cells: tuple[Cell, ...]) -> Loop:
        self.cell_of |= zip(op.results, cells, strict=True)
        self.cell_of |= zip(carried_arguments(op), cells, strict=False)
        dimensions: list[Loop] = []
        for header in headers(op):
            name = header.index.base[1:]
            self.names[name] += 1
            self.indices.add(header.index)
            name += f"#{self.names[name]}" if self.names[name] > 1 else ""
            dimensions.append(Loop(name, op, header, dimensions[-1] if dimensions else parent, cells))
        for outer, inner in pairwise(dimensions):
            outer.body.append(inner)
        self._fill(dimensions[-1])
        return dimensions[0]

    def _fill(self, loop: Loop) -> None:
        end = terminator(loop.op)
        operations = [op for op in loop.op.body.operations if op is not end]
        inner_loops = {op for op in operations if joins_nest(op)}
        recomputable = [op for op in operations if self._is_recomputable(op)]
        self.floating.update(recomputable if inner_loops else ())
        operations = [op for op in operations if op not in self.floating]
        yielded = tuple(end.operands) if end else ()
        if len(operations) == 1 and inner_loops and (shared := _threaded_cells(loop, operations[0], yielded)):
            loop.body.append(self.loop(operations[0], loop, shared))
            return
        items: list[Item] = []
        for op in operations:
            if op not in inner_loops:
                items.append(op)
                continue
            if cells := _new_cells(op):
                items.append(Declare(cells, tuple(initial_values(op))))
            if items:
                self._add_run(loop, items)
            loop.body.append(self.loop(op, loop, cells))
            items = []
        if loop.cells:
            items.append(Yield(loop.cells, yielded))
        if items or not loop.body:
            self._add_run(loop, items)

    def _add_run(self, loop: Loop, items: list[Item]) -> None:
        self.runs += 1
        loop.body.append(Run(self.runs, loop, items))

    def _is_recomputable(self, op: Operation) -> bool:
        if not is_speculatable(op):
            return False
        chain = 0
        for value in op.operands:
            if value.definer in self.recomputable:
                chain = max(chain, self.recomputable[value.definer])
            elif self.ops.defines(value) and value not in self.indices:
                return False
        if chain < _LONGEST_RECOMPUTED_CHAIN:
            self.recomputable[op] = chain + 1
        return op in self.recomputable


def _new_cells(op: Operation) -> tuple[Cell, ...]:
    end, arguments = terminator(op), carried_arguments(op)
    reducers = op.properties.get("reductions") or (end.regions if end else []) or [None] * len(op.results)
    names = [value.base for value in arguments or op.results]
    return tuple(
        Cell(name, result.type or "", op, reducer)
        for name, result, reducer in zip(names, op.results, reducers, strict=True)
    )


def _threaded_cells(outer: Loop, inner: Operation, yielded: tuple[Value, ...]) -> tuple[Cell, ...]:
    """The outer loop's cells in the inner loop's order, if it only hands them in and takes them back."""
    arguments, initial = carried_arguments(outer.op), initial_values(inner)
    if outer.parallel or inner.name.endswith("parallel") or len(arguments) != len(initial):
        return ()
    cells = []
    for value, result in zip(initial, inner.results, strict=True):
        if value not in arguments or len(value.uses) != 1 or yielded[arguments.index(value)] is not result:
            return ()
        cells.append(outer.cells[arguments.index(value)])
    return tuple(cells)
