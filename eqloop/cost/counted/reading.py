"""Turns emitted code into loops of instructions. Short loops are unrolled on the way, as LLVM will unroll them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean

from eqloop.analysis.linear import Compound, Linear, maximum
from eqloop.analysis.reductions import may_regroup
from eqloop.cost.balance import Balance
from eqloop.cost.counted.addresses import Addresses, Index
from eqloop.cost.counted.program import Carried, Instruction, Loop
from eqloop.cost.llvm import UNROLLED_INSTRUCTIONS, access_size
from eqloop.cost.operations import NAN_AWARE, Unit, unit_of
from eqloop.cost.sizes import POINTS, positions, sampled_range
from eqloop.emit import code
from eqloop.emit.code import Branch, Dimension, Extract, Gather, Line, Load, Name, Node, Repeat, Store, names_in
from eqloop.loops.purity import ARITHMETIC
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import scalar_bits, shaped

_OP_NAME = re.compile(r"[A-Za-z_]\w*\.[\w.$]+")
_INDEX_DIVISION = 3  # instructions, by a constant
_HEAP_CALLS = 2  # what it takes to allocate a block or to free one, in ordinary calls
_MOST_SPECULATED = 4  # ops
_LARGEST_BLOCK = 64  # iterations; a longer last part of a range is not what blocks leave over


def read_code(
    nodes: Sequence[Node], grafts: Mapping[Operation, Sequence[Node]], addresses: Addresses, balance: Balance
) -> Loop:
    """A loop that runs once around the code. Each graft stands in place of the loop that comes from its op."""
    reader = _Reader(grafts, addresses, balance)
    reader.read(nodes)
    return reader.loop


@cache
def _layout(type_: str) -> tuple[int, str, int]:
    """The lanes, the element type and its bytes."""
    vector = shaped(type_)
    lanes, element = (math.prod(x or 1 for x in vector.shape), vector.element) if vector else (1, type_)
    return lanes, element, max((scalar_bits(element) or 64) // 8, 1)


def _op_name(line: Line) -> str:
    found = (_OP_NAME.search(part) for part in line.text if isinstance(part, str))
    return next((match[0] for match in found if match), "")


class _Reader:
    def __init__(self, grafts: Mapping[Operation, Sequence[Node]], addresses: Addresses, balance: Balance) -> None:
        self._grafts, self._addresses, self._balance = dict(grafts), addresses, balance
        self._declared = addresses.analysis.region.module.declarations.ops
        self._values: dict[Name, Instruction] = {}
        self._weights = [1.0] * len(POINTS)  # how often the code at hand runs, for each sample
        self._share = 1.0  # of the iterations of the loop at hand, in which the arm at hand runs
        self._divisions: set[tuple[Loop, Compound]] = set()
        self._size = cache(self._unrolled_size)
        self.loop = Loop()

    def read(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if isinstance(node, Line):
                self._line(node)
            elif isinstance(node, Load | Store):
                self._access(node)
            elif isinstance(node, Branch):
                self._branch(node)
            elif node.source in self._grafts:
                graft = self._grafts.pop(node.source)
                self.read(graft)
                self._grafts[node.source] = graft
            else:
                self._repeat(node, node.dimensions)

    def _input(self, name: Name) -> Instruction:
        name = name.current
        if name not in self._values:
            lanes, _, size = _layout(name.type)
            self._values[name] = Instruction(Unit.FREE, [], lanes, size)
        return self._values[name]

    def _add(self, instruction: Instruction, result: Name | None = None) -> None:
        instruction.repeats *= self._share
        self.loop.instructions.append(instruction)
        if result is not None:
            self._values[result] = instruction

    def _access(self, node: Load | Store) -> None:
        address, is_load = node.address, isinstance(node, Load)
        (stream, offset), (lanes, element, size) = self._addresses.locate(address), _layout(address.type)
        for atom in (x for subscript in address.subscripts for x in subscript.atoms() if isinstance(x, Compound)):
            divides = atom.kind not in ("min", "max", "mul") and (self.loop, atom) not in self._divisions
            if divides and self._addresses.slopes(atom.operands[0]).get(self.loop):
                self._divisions.add((self.loop, atom))
                by_constant = atom.operands[1].number is not None
                self._add(Instruction(Unit.OPAQUE, [], repeats=_INDEX_DIVISION / 4 if by_constant else _INDEX_DIVISION))
        inputs = [] if is_load else [self._input(node.value)]
        made = Instruction(Unit.LOAD if is_load else Unit.STORE, inputs, lanes, size, element=element, stream=stream)
        made.offset, made.masked = offset, address.mask is not None
        if isinstance(node, Store) and node.when is not None:
            made.inputs.append(self._input(node.when))
            made.masked = made.masked or node.when.type != "i1"
            if node.when.type == "i1" and node.when.level >= self._level:
                self._add(Instruction(Unit.BRANCH, []))
        self._add(made, node.value if is_load else None)

    def _line(self, line: Line) -> None:
        name, names = _op_name(line), names_in(line.text)
        if not line.size or not names or name in ("scf.reduce", "affine.yield"):
            return
        result, operands = names[0], names[1:]
        if name in ("memref.alloc", "memref.dealloc") and result.outside is None:
            self._add(Instruction(Unit.CALL, [], repeats=_HEAP_CALLS))
            return
        if line.opaque or line.size > 1 or (name.startswith("tensor.") and name != "tensor.dim"):
            self._add(Instruction(Unit.CALL if "call" in name else Unit.OPAQUE, [], repeats=line.size), result)
            return
        lanes, element, size = _layout(result.type)
        if (
            not operands
            or ("<" in element and not element.startswith("complex"))
            or result.type == "index"
            or result.type.startswith(("memref", "tensor"))
        ):
            return  # a constant, a view, or part of an address
        inputs = list(map(self._input, operands))
        made = Instruction(Unit.SHUFFLE, inputs, lanes, max(size, inputs[-1].element_bytes if element == "i1" else 0))
        if isinstance(line, Gather):
            made.repeats = lanes - 1
        elif isinstance(line, Extract):
            made.unit = Unit.SHUFFLE if line.position else Unit.FREE
        elif name == "vector.broadcast" and inputs[0].unit is Unit.LOAD:
            self._values[result] = inputs[0]  # the load does it
            return
        elif name in ARITHMETIC or name == "func.call" or name in self._declared:
            head = "".join(part for part in line.text if isinstance(part, str))
            flags = set(re.findall(r"\w+", head.partition("<")[2]))
            made.name, made.element = name, inputs[0].element or element if element == "i1" else element
            made.unit, made.repeats = unit_of(name, made.element, lanes > 1)
            made.repeats *= lanes if made.unit is Unit.CALL else 1
            made.reassociates = name not in NAN_AWARE and may_regroup(name, flags - {"nsw"})
            made.name = next((x for x in self._declared if x.startswith("@") and f"{x}(" in head), name)
            made.contracts = not flags.isdisjoint(("contract", "fast"))
        self._add(made, result)

    def _branch(self, branch: Branch) -> None:
        """Without a test to sample, the first arm is the one that runs: the check passes, and loops are not empty."""
        (taken, yielded), (other, _) = branch.arms
        before, chances = self._weights, [float(x >= 0) for x in self._addresses.samples(branch.test or Linear())]
        if branch.share is not None and (branch.test is None or self._addresses.is_unknown(branch.test)):
            chances = [branch.share] * len(POINTS)
        if branch.share is not None and not any(isinstance(x, Repeat) for x in code.walk_nodes([branch])):
            self._statement(branch, fmean(chances))
            return
        if branch.is_erratic:
            self._add(Instruction(Unit.BRANCH, []))
        for block, wanted in ((other, False), (taken, True)):
            self._weights = [x * (p if wanted else 1 - p) for x, p in zip(before, chances, strict=True)]
            if self._weights == before:
                self.read(block.nodes)
            elif any(self._weights):
                self._enter(Loop(self.loop, fmean(self._weights), fmean(self._weights)), block.nodes)
        self._weights = before
        self._values |= zip(branch.results, map(self._input, yielded), strict=False)

    def _statement(self, branch: Branch, chance: float) -> None:
        """A branch without loops. LLVM turns a short one that only computes into selects."""
        inside, before = list(code.walk_nodes([branch]))[1:], self._share
        is_select = len(inside) <= _MOST_SPECULATED and all(isinstance(x, Line) and x.removable for x in inside)
        self.loop.has_branches |= not is_select
        if not is_select:
            self._add(Instruction(Unit.BRANCH if branch.is_erratic else Unit.INTEGER, []))
        for (block, _), share in zip(branch.arms, (chance, 1 - chance), strict=True):
            self._share = before if is_select else before * share
            self.read(block.nodes if self._share else [])
        self._share = before
        test = [self._input(name) for name in names_in(branch.header)] if is_select else []
        for result, *choices in zip(branch.results, *(yielded for _, yielded in branch.arms), strict=True):
            lanes, _, size = _layout(result.type)
            inputs = [*test, *map(self._input, choices)]
            self._add(Instruction(Unit.SIMPLE if is_select else Unit.FREE, inputs, lanes, size), result)

    def _enter(self, loop: Loop, nodes: Sequence[Node]) -> None:
        outer, self.loop = self.loop, loop
        outer.inner.append(loop)
        loop.fork, loop.share = outer.fork, outer.share
        self.read(nodes)
        self.loop = outer

    def _repeat(self, repeat: Repeat, dimensions: Sequence[Dimension]) -> None:
        if not dimensions:
            self.read(repeat.body.nodes)
            return
        one, *inner = dimensions
        addresses, values = self._addresses, [self._input(value.initial) for value in repeat.carried]
        first, trips = sampled_range(one.lower, one.upper, one.step, addresses.samples)
        trips = [min(count, addresses.sizes.most_trips) for count in trips]
        steps, slopes = addresses.samples(one.step), addresses.slopes(maximum(*one.lower), is_bound=True)

        def iterate(
            counts: Sequence[int], slopes: dict[Loop, float], arguments: list[Instruction]
        ) -> list[Instruction]:
            samples = [a + max(step, 1) * count for a, step, count in zip(first, steps, counts, strict=True)]
            addresses.bind(one.index, Index(samples, slopes))
            self._values |= zip((value.argument for value in repeat.carried), arguments, strict=True)
            self._repeat(repeat, inner)
            return [self._input(value.yielded) for value in repeat.carried]

        weights = self._weights
        if self._size(repeat, len(dimensions)) <= UNROLLED_INSTRUCTIONS:
            for count in range(trips[0]):
                values = iterate([count] * len(POINTS), slopes, values)
        elif entries := fmean(x if count else 0 for x, count in zip(weights, trips, strict=True)):
            self._weights, counts = (
                [x * count for x, count in zip(weights, trips, strict=True)],
                positions(trips, self._depth),
            )
            outer = self.loop
            loop = self.loop = Loop(outer, entries, fmean(self._weights), trips, counts[0])
            loop.is_remainder = outer.is_remainder or (repeat.is_remainder and loop.trips < _LARGEST_BLOCK)
            loop.has_copies, loop.fork = repeat.has_copies, loop if repeat.fork else outer.fork
            loop.share = self._balance.longest_share(repeat.fork) if repeat.fork else outer.share
            loop.carried = [Carried(x, Instruction(Unit.FREE, [], x.lanes, x.element_bytes)) for x in values]
            outer.inner.append(loop)
            addresses.open.append((repeat.body.level, loop))
            values = iterate(counts, slopes | {loop: max(steps[0], 1)}, [x.argument for x in loop.carried])
            for carried, value in zip(loop.carried, values, strict=True):
                carried.yielded = value
            loop.carried += [self._reduction(*term) for term in repeat.terms if not inner]
            addresses.open.pop()
            self.loop, self._weights = outer, weights
        self._values |= zip((value.result for value in repeat.carried), values, strict=True)

    def _reduction(self, term: Name, combiner: str | None) -> Carried:
        _, element, size = _layout(term.type)
        argument, (unit, repeats) = (
            Instruction(Unit.FREE, [], 1, size),
            unit_of(combiner or "arith.addf", element, False),
        )
        made = Instruction(unit, [argument, self._input(term)], 1, size, repeats, combiner or "arith.addf", element)
        made.reassociates = combiner not in (None, *NAN_AWARE)
        self._add(made)
        return Carried(None, argument, made)

    @property
    def _level(self) -> int:
        """Of the body of the loop at hand."""
        return self._addresses.open[-1][0] if self._addresses.open else 0

    @property
    def _depth(self) -> int:
        return len(self._addresses.open) + 1

    def _unrolled_size(self, repeat: Repeat, dimensions: int) -> float:
        """Of its last few dimensions, in LLVM's instructions."""
        counts = []
        for one in repeat.dimensions[len(repeat.dimensions) - dimensions :]:
            spans = [(end - first).number for end in one.upper for first in one.lower]
            if len(spans) > 1 or spans[0] is None or not one.step.number or repeat.fork:
                return math.inf
            counts.append(max(0, -(-spans[0] // one.step.number)))
        size = math.fsum(self._size_of(node, max(counts), repeat.body.level) for node in repeat.body.nodes)
        return max(size, 1) * min(math.prod(counts), UNROLLED_INSTRUCTIONS + 1) if all(counts) else 0

    def _size_of(self, node: Node, trips: int, level: int) -> float:
        if isinstance(node, Repeat):
            return self._size(node, len(node.dimensions)) if node.source not in self._grafts else math.inf
        if isinstance(node, Branch):
            return math.fsum(self._size_of(x, trips, level) for block in code.blocks_of(node) for x in block.nodes)
        if isinstance(node, Line):
            return node.size
        return access_size(trips, any(name.level >= level for name in names_in(node.address.load)))
