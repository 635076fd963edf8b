"""Appends code. A pure op goes as far out as its operands allow, and is emitted there only once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from eqloop.analysis.linear import Linear
from eqloop.emit.code import Block, Line, Name, Node, Text, commas, names_in
from eqloop.mlir.types import integer_bits, signed


class Builder:
    def __init__(self, affine_accesses: bool = True) -> None:
        self.affine_accesses = affine_accesses  # loads and stores may be affine ops
        self.prelude = Block(0)  # what depends on nothing in the nest, and so can go ahead of its guard
        self.main = Block(1)
        self._open = [self.prelude, self.main]
        self.sums: dict[tuple[Linear, bool], Name] = {}  # of indices, by whether they are for an affine op

    @staticmethod
    def confined(block: Block) -> Builder:
        """Puts everything in this one block, for code that is added once the blocks around it are closed."""
        builder = Builder()
        builder.main, builder._open = block, [block] * (block.level + 1)
        return builder

    @property
    def level(self) -> int:
        return len(self._open) - 1

    @contextmanager
    def nested(self) -> Iterator[Block]:
        self._open.append(Block(len(self._open)))
        try:
            yield self._open[-1]
        finally:
            self._open.pop()

    @property
    def block(self) -> Block:
        return self._open[-1]

    @property
    def thread_block(self) -> Block:
        """The outermost block that only one thread runs at a time."""
        return next((block for block in reversed(self._open) if block.is_parallel), self.main)

    @contextmanager
    def ahead(self) -> Iterator[None]:
        """For code that goes in the prelude."""
        inside, self._open = self._open, self._open[:1]
        yield
        self._open = inside

    def add(self, node: Node) -> None:
        self._open[-1].nodes.append(node)

    def name(self, hint: str, type_: str) -> Name:
        return Name(hint=hint, type=type_, level=self.level)

    def pure(self, hint: str, type_: str, *text: str | Name, here: bool = False, lazy: bool = False) -> Name:
        """`here` is for an op that could fault if it ran earlier. A `lazy` one leaves a branch only to leave a loop."""
        return self.pure_results([(hint, type_)], list(text), here, lazy)[0]

    def pure_results(
        self, results: list[tuple[str, str]], text: Text, here: bool = False, lazy: bool = False
    ) -> list[Name]:
        operands, key = names_in(text), tuple(text)
        level = self.level if here else max((name.level for name in operands), default=0)
        while lazy and level < self.level and self._open[level + 1].is_arm and key not in self._open[level].shared:
            level += 1
        block = self._open[level]
        if here:
            # Each arm of a case split must see the value that the split was made on, or the splitting never ends.
            block = next((outer for outer in self._open if key in outer.shared), block)
        if key not in block.shared:
            is_dimension = any(name.is_dimension for name in operands)
            names = [
                Name(hint=hint, type=type_, level=block.level, is_dimension=is_dimension) for hint, type_ in results
            ]
            block.nodes.append(Line([*commas(names), " = ", *text], names, removable=True))
            block.shared[key] = names
        return block.shared[key]

    def constant(self, number: int, type_: str = "index") -> Name:
        number = signed(number, integer_bits(type_) or 64)
        return self.pure(f"c{number}", type_, f"arith.constant {number} : {type_}")

    def binary(self, op: str, left: Name, right: Name, hint: str = "t", here: bool = False) -> Name:
        return self.pure(hint, left.type, f"arith.{op} ", left, ", ", right, f" : {left.type}", here=here)

    def compare(self, predicate: str, left: Name, right: Name) -> Name:
        return self.pure("test", "i1", f"arith.cmpi {predicate}, ", left, ", ", right, f" : {left.type}")

    def all_of(self, conditions: list[Name]) -> Name:
        result, *rest = dict.fromkeys(conditions)
        for condition in rest:
            result = self.binary("andi", result, condition, "test")
        return result

    def cast(self, value: Name, type_: str, unsigned: bool = False) -> Name:
        if value.type == type_:
            return value
        if "index" in (value.type, type_):
            op = "index_castui" if unsigned else "index_cast"
        elif (integer_bits(value.type) or 0) > (integer_bits(type_) or 0):
            op = "trunci"
        else:
            op = "extui" if unsigned else "extsi"
        return self.pure(value.hint, type_, f"arith.{op} ", value, f" : {value.type} to {type_}")
