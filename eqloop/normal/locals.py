"""Local variables: small allocations that are only loaded from and stored to, and where their values matter."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from eqloop.analysis.effects import subscripts_of
from eqloop.analysis.values import ValueBounds
from eqloop.loops.headers import is_loop
from eqloop.loops.model import LOADS, STORES
from eqloop.loops.purity import ALLOCATIONS
from eqloop.mlir.ir import Block, Operation, Value
from eqloop.mlir.types import shaped
from eqloop.normal.rewriter import is_number, open_ops

MOST_ELEMENTS = 32
# No other thread can be inside one of these at the same time.
_SEQUENTIAL = ("scf.if", "affine.if", "scf.for", "affine.for", "scf.while", "scf.execute_region", "scf.index_switch")


class Element(NamedTuple):
    memref: Value
    subscripts: tuple[int, ...]


def local_shape(op: Operation, most_elements: int = MOST_ELEMENTS) -> tuple[int, ...] | None:
    """If the op makes a local variable. On the heap, only a scalar counts as one."""
    type_ = shaped(op.results[0].type) if op.known and op.name in ALLOCATIONS and not op.operands else None
    if type_ is None or type_.layout != "identity" or type_.memory_space or not is_number(type_.element):
        return None
    shape, memref = tuple(size or 0 for size in type_.shape), op.results[0]
    if not 0 < math.prod(shape) <= (most_elements if op.name == "memref.alloca" else 1):
        return None
    for user in (use.op for use in memref.uses):
        is_access = user.name in (*LOADS, *STORES, "memref.dealloc") and user.known and not user.attributes
        if not is_access or user.operands.index(memref) != (user.name in STORES):
            return None
    return shape


def memref_of(op: Operation) -> Value | None:
    return op.operands[op.name in STORES] if op.known and op.name in LOADS + STORES else None


def locals_in(nest: Operation, most_elements: int = MOST_ELEMENTS) -> Iterator[tuple[Value, list[Operation]]]:
    """The variables that only this thread can see, each with the ops in the nest that use it."""
    users: dict[Value, list[Operation]] = {}
    for op in nest.walk():
        for value in (x for x in op.operands if x.definer is not None and x.definer.name in ALLOCATIONS):
            users.setdefault(value, []).append(op)
    seen = set(open_ops(nest)) if users else set()
    for memref, ops in users.items():
        assert memref.definer is not None
        if (
            seen.issuperset(ops)
            and local_shape(memref.definer, most_elements) is not None
            and _is_unshared(memref.definer, nest)
        ):
            yield memref, ops


def _is_unshared(allocation: Operation, nest: Operation) -> bool:
    """Whether it lives as long as the nest runs, and no other thread can use it meanwhile."""
    memref = allocation.results[0]
    for user in (use.op for use in memref.uses):
        is_inside = nest.start < user.start < nest.end
        is_freed_last = user.block is allocation.block and user.start > nest.start
        if user.name == "memref.dealloc" and not (nest.defines(memref) or is_freed_last):
            return False
        for outer in takewhile(lambda op: op is not allocation.parent, user.ancestors()):
            # A parallel loop ends before the next op starts, and its iterations may all read one variable.
            is_around = outer.start < nest.start < outer.end
            is_harmless = is_loop(outer) and not is_around and not (is_inside and user.name in STORES)
            if outer.name not in _SEQUENTIAL and not is_harmless:
                return False
    return True


class Variable:
    """One local variable, over its whole function."""

    def __init__(self, memref: Value, bounds: ValueBounds) -> None:
        assert memref.definer is not None
        self._allocation, shape = memref.definer, local_shape(memref.definer) or ()
        users = sorted({use.op for use in memref.uses if memref_of(use.op)}, key=lambda op: op.start)
        self.elements = {op: _element(op, memref, shape, bounds) for op in users}
        self._stores = [op for op in users if op.name in STORES]
        self._reaches = [(op, *self._reach(op)) for op in users if op.name in LOADS]

    def _earlier_stores(self, op: Operation, element: Element | None) -> Iterator[Operation]:
        """Those that may be to the element, latest first."""
        for position in reversed(range(bisect_left(self._stores, op.start, key=lambda store: store.start))):
            if element is None or self.elements[self._stores[position]] in (element, None):
                yield self._stores[position]

    def _reach(self, load: Operation) -> tuple[int, Operation | None]:
        """The load sees only what is stored from that offset to the end of that op. None is for anywhere."""
        element = self.elements[load]
        for store in self._earlier_stores(load, element) if element else ():
            if self.elements[store] == element and (top := _ancestor_in(store.block, load)):
                return store.start, top
        return self._allocation.start, _ancestor_in(self._allocation.block, load)

    def is_read_after(self, nest: Operation, element: Element) -> bool:
        """Whether a load can see the value that the nest leaves, also if the nest itself runs again."""
        return any(
            top is None or (top is not nest and start < nest.start < top.end)
            for load, start, top in self._reaches
            if self.elements[load] in (element, None)
        )

    def value_before(self, nest: Operation, element: Element) -> Value | None:
        """What it is sure to hold when the nest starts."""
        store = next(self._earlier_stores(nest, element), None)
        if store is None or self.elements[store] is None or (top := _ancestor_in(store.block, nest)) is None:
            return None
        is_changed = top is not nest and any(top.start <= other.start < top.end for other in self._stores)
        return None if is_changed else store.operands[0]


def _element(op: Operation, memref: Value, shape: tuple[int, ...], bounds: ValueBounds) -> Element | None:
    if math.prod(shape) == 1:
        return Element(memref, (0,) * len(shape))
    numbers = [subscript.number for subscript in subscripts_of(op, bounds)]
    inside = tuple(x for x, size in zip(numbers, shape, strict=False) if x is not None and 0 <= x < size)
    return Element(memref, inside) if len(inside) == len(shape) else None


def _ancestor_in(block: Block, op: Operation) -> Operation | None:
    return next((outer for outer in (op, *op.ancestors()) if outer.block is block), None)
