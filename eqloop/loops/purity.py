"""Which ops only compute a value, and which only give another name to a memref."""

import math
from itertools import takewhile

from eqloop.loops.headers import is_loop
from eqloop.loops.model import LoopOps
from eqloop.mlir.affine import AffineExpr, Binary
from eqloop.mlir.forms.complex_ops import COMPLEX
from eqloop.mlir.forms.compound_ops import CLASSIFYING, UNDEFINED
from eqloop.mlir.forms.scalar_ops import CONSTANTS, ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import shaped
from eqloop.mlir.validate import constant

AFFINE_ARITHMETIC = ("affine.apply", "affine.min", "affine.max")
ALLOCATIONS = ("memref.alloc", "memref.alloca")
VIEWS = ("memref.subview", "memref.cast", "memref.reinterpret_cast", "memref.collapse_shape")
_STRUCTURE = ("scf.if", "affine.if", "scf.yield", "affine.yield", "scf.reduce", "scf.reduce.return", *ALLOCATIONS)
MOST_MOVED_ELEMENTS = 1024  # each copy of a statement gets its own
_DIMENSIONS = ("memref.dim", "tensor.dim")
_ON_TENSORS = ("extract", "insert", "cast", "empty", "extract_slice", "insert_slice")
ARITHMETIC = frozenset({*ELEMENTWISE, *CLASSIFYING, *COMPLEX, *CONSTANTS, *UNDEFINED})
_PURE = {*ARITHMETIC, *AFFINE_ARITHMETIC, *VIEWS, *_DIMENSIONS, *(f"tensor.{x}" for x in _ON_TENSORS)}


def is_pure(op: Operation) -> bool:
    """It touches no memory, though it may fault."""
    return op.name in _PURE if op.known else op.declared is not None and op.declared.is_pure


def is_inert(op: Operation) -> bool:
    """It reads and writes no memory, though the ops inside it may."""
    return is_pure(op) or is_loop(op) or (op.known and op.name in _STRUCTURE)


def divides_integers(op: Operation) -> bool:
    return op.name in ELEMENTWISE and ("div" in op.name or "rem" in op.name) and not op.name.endswith("f")


def is_speculatable(op: Operation) -> bool:
    """It may run where the original would not have run it."""
    if not op.known:
        return False
    if divides_integers(op):
        return constant(op.operands[1]) not in (None, 0, -1)
    if op.name in _DIMENSIONS:
        type_, axis = shaped(op.operands[0].type), constant(op.operands[1])
        return type_ is not None and axis is not None and 0 <= axis < len(type_.shape)
    if op.name in AFFINE_ARITHMETIC:
        return all(divides_safely(result) for result in op.properties["map"].results)
    return op.name in ARITHMETIC and op.name != "math.ipowi"


def divides_safely(expression: AffineExpr) -> bool:
    if not isinstance(expression, Binary):
        return True
    by_constant = isinstance(expression.right, int) and expression.right > 0
    safe = expression.operator in "+-*" or by_constant
    return safe and divides_safely(expression.left) and divides_safely(expression.right)


def is_movable(allocation: Operation, loop: Operation, nest: Operation) -> bool:
    """Whether an alloca in that loop could as well run once, ahead of the nest, if nothing keeps its memory."""
    type_ = shaped(allocation.results[0].type) if allocation.known and allocation.name == "memref.alloca" else None
    if type_ is None or allocation.operands or math.prod(size or 0 for size in type_.shape) > MOST_MOVED_ELEMENTS:
        return False
    around = (loop, *takewhile(lambda op: op is not nest.parent, loop.ancestors()))
    return nest.parent is not None and nest.parent.name == "func.func" and all(x.name.endswith(".for") for x in around)


def underlying(memref: Value, within: LoopOps | None = None) -> Value:
    """Looks through views: all of them, or those taken inside `within`."""
    seen = {memref}
    while (op := memref.definer) and op.name in VIEWS and (within is None or within.defines(memref)):
        # A reinterpreted view may reach outside its source's range, so that range says nothing about it.
        if op.operands[0] in seen or (within is not None and op.name == "memref.reinterpret_cast"):
            break
        memref = op.operands[0]
        seen.add(memref)
    return memref
