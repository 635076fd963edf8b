"""Writes a memref.copy between nests as a nest, of the same kind as its neighbours, so that it can join them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from eqloop.analysis.aliasing import Aliasing, Apart
from eqloop.loops.model import LoopOps
from eqloop.mlir.ir import Block, Operation
from eqloop.mlir.types import shaped
from eqloop.normal.rewriter import Rewriter, is_number

_DEEPEST = 8
_FEWEST = 64  # elements; LLVM does well with a smaller copy


def copies_beside(nests: Sequence[Operation]) -> Iterator[Operation]:
    """Those in the blocks of these nests that an element at a time does as well."""
    blocks: dict[Block, None] = dict.fromkeys(nest.block for nest in nests)
    for op in (op for block in blocks for op in block.operations if op.known and op.name == "memref.copy"):
        types = [shaped(value.type) for value in op.operands]
        is_plain = all(
            x and x.layout != "opaque" and 0 < len(x.shape) <= _DEEPEST and is_number(x.element) for x in types
        )
        is_small = any(x and math.prod(size or _FEWEST for size in x.shape) < _FEWEST for x in types)
        if (
            is_plain
            and not is_small
            and not op.attributes
            and Aliasing(LoopOps([op])).apart(*op.operands) is Apart.PROVEN
        ):
            yield op


class Copies(Rewriter):
    @property
    def applies(self) -> bool:
        return self.nest.name == "memref.copy"

    def operation(self, op: Operation) -> None:
        (source, target), kind = op.operands, self._kind(op)
        shapes = [type_.shape for type_ in map(shaped, (source.type, target.type)) if type_]
        is_affine, ends = kind == "affine.for", list[str]()
        for axis, sizes in enumerate(zip(*shapes, strict=True)):
            if (size := next((x for x in sizes if x is not None), None)) is not None:
                ends.append(str(size) if is_affine else self._index(op, size))
            else:
                ends.append(
                    self.value(op, "size", f"memref.dim {source.name}, {self._index(op, axis)} : {source.type}")
                )
        zero, one = ("0", "1") if is_affine else (self._index(op, 0), self._index(op, 1))
        self.depth += 1
        indices, element = [self.fresh("copy") for _ in ends], self.fresh("element")
        self.depth -= 1
        headers = [f"{kind} {x} = {zero} to {end} step {one} {{" for x, end in zip(indices, ends, strict=True)]
        if kind == "scf.parallel":
            lists = (", ".join(x) for x in (indices, [zero] * len(ends), ends, [one] * len(ends)))
            headers = ["scf.parallel ({}) = ({}) to ({}) step ({}) {{".format(*lists)]
        for header in headers:
            self.line(op, header)
            self.depth += 1
        dialect, at = "affine" if is_affine else "memref", ", ".join(indices)
        self.line(op, f"{element} = {dialect}.load {source.name}[{at}] : {source.type} {op.location}".strip())
        self.line(op, f"{dialect}.store {element}, {target.name}[{at}] : {target.type} {op.location}".strip())
        for _ in headers:
            self.depth -= 1
            self.line(op, "}")

    def _index(self, op: Operation, number: int) -> str:
        return self.value(op, "c", f"arith.constant {number} : index")

    def _kind(self, op: Operation) -> str:
        """That of the next nest, or else of the last. Only at the top of a function is every size an affine symbol."""
        kinds = ("scf.for", "scf.parallel", *(["affine.for"] if op.parent and op.parent.name == "func.func" else []))
        nests = [other for other in op.block.operations if other.name in kinds]
        return next((x.name for x in nests if x.start > op.start), nests[-1].name if nests else "scf.for")
