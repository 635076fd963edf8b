"""Holds local variables as SSA values. A loop carries one only if a later iteration, or what follows, reads it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from eqloop.loops.branches import arm_of, is_branch
from eqloop.loops.model import LOADS, STORES
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import shaped
from eqloop.normal.locals import Element, Variable, locals_in, memref_of
from eqloop.normal.rewriter import Rewriter, Round, Typed, is_open, open_ops


class _Uses(NamedTuple):
    """Of an op, or of the ops of a block."""

    exposed: frozenset[Element] = frozenset()  # read ahead of any store
    written: frozenset[Element] = frozenset()
    always_written: frozenset[Element] = frozenset()


class Promotion(Rewriter):
    def __init__(self, round_: Round, nest: Operation) -> None:
        super().__init__(round_, nest)
        self._uses = cache(self._find_uses)
        self._carried: dict[Operation, list[Element]] = {}
        self._held: dict[Element, str] = {}
        self._unstored: set[Element] = set()

    @property
    def applies(self) -> bool:
        return bool(self._elements)

    def _variable(self, memref: Value) -> Variable:
        if memref not in self.round.notes:
            self.round.notes[memref] = Variable(memref, self.round.analyses.bounds(self.nest))
        variable: Variable = self.round.notes[memref]
        return variable

    @cached_property
    def _elements(self) -> dict[Operation, Element]:
        found: dict[Operation, Element] = {}
        for memref, users in locals_in(self.nest):
            elements = {op: self._variable(memref).elements[op] for op in users if memref_of(op)}
            found |= {op: x for op, x in elements.items() if x} if all(elements.values()) else {}
        return found

    @cached_property
    def _ordered(self) -> list[Element]:
        return list(dict.fromkeys(self._elements.values()))

    @cached_property
    def _memrefs(self) -> set[Value]:
        return {element.memref for element in self._ordered}

    @cached_property
    def _outliving(self) -> list[Element]:
        """Those whose last values have to reach memory."""
        written = (x for x in self._ordered if x in self._uses(self.nest).written)
        return [x for x in written if self._variable(x.memref).is_read_after(self.nest, x)]

    def _find_uses(self, op: Operation) -> _Uses:
        if op in self._elements:
            one = frozenset([self._elements[op]])
            return _Uses(exposed=one) if op.name in LOADS else _Uses(written=one, always_written=one)
        if not op.regions or not is_open(op):
            return _Uses()
        blocks = [self._of_block(block) for block in _blocks(op)]
        own = {x for block in blocks for x in block.exposed | block.written if op.defines(x.memref)}
        exposed, written = (frozenset().union(*(block[at] for block in blocks)) - own for at in (0, 1))
        return _Uses(
            exposed, written, blocks[0].always_written & blocks[1].always_written if is_branch(op) else frozenset()
        )

    def _of_block(self, operations: Sequence[Operation]) -> _Uses:
        exposed, written, always = set[Element](), set[Element](), set[Element]()
        for uses in map(self._uses, operations):
            exposed |= uses.exposed - always
            written |= uses.written
            always |= uses.always_written
        return _Uses(frozenset(exposed), frozenset(written), frozenset(always))

    def _find_carried(self, op: Operation, live: frozenset[Element]) -> None:
        """`live` are read after the op, inside the nest."""
        uses = self._uses(op)
        live = live if is_branch(op) else live | uses.exposed
        self._carried[op] = [x for x in self._ordered if x in uses.written and x in live]
        for block in _blocks(op):
            after = live
            for inner in reversed(block):
                if inner.regions and is_open(inner):
                    self._find_carried(inner, after)
                after = after - self._uses(inner).always_written | self._uses(inner).exposed

    def operation(self, op: Operation) -> None:
        if op is self.nest:
            # A store inside a branch would tell no later pass that only its last value matters.
            branches = [self._uses(inner) for inner in open_ops(op) if is_branch(inner)]
            sometimes = frozenset().union(*(uses.written - uses.always_written for uses in branches))
            self._find_carried(op, sometimes.intersection(self._outliving))
            needed = self._uses(op).exposed.union(self._carried[op])
            self._held = {x: self._initial(x) for x in self._ordered if x in needed}
        if op in self._elements:
            self._access(op, self._elements[op])
        elif op in self._carried:
            self._around(op)
        elif self._memrefs.isdisjoint(op.operands if op.name == "memref.dealloc" else op.results):
            super().operation(op)
        elif op.results:
            self._held = {x: name for x, name in self._held.items() if x.memref is not op.results[0]}
        if op is self.nest:
            self._store(op, self._outliving)

    def _access(self, op: Operation, element: Element) -> None:
        if op.name in STORES:
            self._held[element] = self.name(op.operands[0])
            self._unstored.add(element)
        else:
            self.names[op.results[0]] = self._value(op, element)

    def _value(self, op: Operation, element: Element) -> str:
        return self._held.get(element) or self.zero(op, _type(element))

    def _around(self, op: Operation) -> None:
        """What the op writes and does not carry, it stores by itself. So earlier values go to memory first."""
        uncarried = self._uses(op).written.difference(self._carried[op])
        self._store(op, [x for x in self._outliving if x in uncarried])
        held = self._held = {x: name for x, name in self._held.items() if x not in uncarried or is_branch(op)}
        unstored, self._held = self._unstored | set(self._carried[op]), dict(held)
        super().operation(op)
        self._held = {x: name for x, name in held.items() if x not in uncarried} | {
            x: self._held[x] for x in self._carried[op]
        }
        self._unstored = unstored - uncarried

    def arm(self, branch: Operation, number: int) -> list[str]:
        held, unstored = dict(self._held), set(self._unstored)
        yielded = super().arm(branch, number)
        self._store_uncarried(branch)
        self._held, self._unstored = held, unstored
        return yielded

    def body(self, loop: Operation) -> list[str]:
        yielded = super().body(loop)
        self._store_uncarried(loop)
        return yielded

    def _store_uncarried(self, op: Operation) -> None:
        self._store(op, [x for x in self._outliving if x in self._uses(op).written and x not in self._carried[op]])

    def handed(self, op: Operation, values: Sequence[Value]) -> list[str]:
        return super().handed(op, values) + [self._value(op, element) for element in self._carried[op]]

    def received(self, op: Operation, values: Sequence[Value]) -> list[Typed]:
        new = {element: self.fresh(element.memref.base) for element in self._carried[op]}
        self._held |= new
        self._unstored.update(new)
        return super().received(op, values) + [Typed(name, _type(element)) for element, name in new.items()]

    def _initial(self, element: Element) -> str:
        if (known := self._variable(element.memref).value_before(self.nest, element)) is not None:
            return known.name
        return self.value(self.nest, element.memref.base, self._spelled(self.nest, "load ", element))

    def _store(self, op: Operation, elements: Sequence[Element]) -> None:
        for element in (x for x in elements if x in self._unstored):
            self.line(op, self._spelled(op, f"store {self._held[element]}, ", element))
            self._unstored.remove(element)

    def _spelled(self, op: Operation, access: str, element: Element) -> str:
        """In the dialect of the nest's own accesses, which its pipeline is sure to lower."""
        is_affine = any(x == element and user.name.startswith("affine") for user, x in self._elements.items())
        subscripts = [
            str(x) if is_affine else self.value(op, "at", f"arith.constant {x} : index") for x in element.subscripts
        ]
        where = f"{element.memref.name}[{', '.join(subscripts)}] : {element.memref.type}"
        return f"{'affine' if is_affine else 'memref'}.{access}{where}"


def _blocks(op: Operation) -> list[list[Operation]]:
    return [arm_of(op, number)[0] for number in (0, 1)] if is_branch(op) else [op.body.operations]


def _type(element: Element) -> str:
    type_ = shaped(element.memref.type)
    assert type_ is not None
    return type_.element
