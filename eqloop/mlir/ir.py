"""Operations, blocks and values, each tied to its span of the source."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from eqloop.mlir.declarations import Declarations, Declared
from eqloop.mlir.source import Place, Source
from eqloop.mlir.tokens import Item

_TERMINATORS = ("scf.yield", "scf.reduce", "scf.reduce.return", "affine.yield")


@dataclass(eq=False, slots=True)
class Value:
    base: str  # `%r` of `%r#1`
    owner: Operation | None = None  # the op that it is a result or a block argument of
    type: str | None = None  # None where only an unknown op spells it
    number: int | None = None  # the position in a group such as `%r:3`
    block: Block | None = None  # set for block arguments
    attributes: dict[str, str] = field(default_factory=dict)  # of a function argument
    uses: list[Mention] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.base if self.number is None else f"{self.base}#{self.number}"

    @property
    def definer(self) -> Operation | None:
        """The understood op that computes this value."""
        return self.owner if self.block is None and self.owner is not None and self.owner.known else None

    def __repr__(self) -> str:
        return self.name


@dataclass(eq=False, slots=True)
class Mention:
    """One `%name` in the text."""

    start: int
    end: int
    value: Value
    op: Operation
    defines: bool


@dataclass(eq=False, slots=True)
class Block:
    owner: Operation | None
    label: str | None = None
    arguments: list[Value] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Region:
    group: Item
    blocks: list[Block]  # never empty


@dataclass(eq=False, slots=True)
class Operation:
    """A known op has its operands in generic order and its properties decoded; see `forms`.

    An unknown op has as operands every value that its own tokens use.
    """

    name: str
    start: int
    end: int
    block: Block
    items: list[Item]  # from the name on
    comments: list[str]  # the comments between the previous op and this one
    known: bool = False
    results: list[Value] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    properties: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)  # the rest of its dictionary, as written
    location: str = ""
    mentions: list[Mention] = field(default_factory=list)  # not those inside its regions
    mismatch: tuple[int, str] | None = None  # where and why a familiar name did not have its form
    garbled: bool = False  # the mismatch is the text's fault, and no limit of eqloop's
    declared: Declared | None = None  # what the user says that it does, if eqloop does not know that itself

    @property
    def parent(self) -> Operation | None:
        return self.block.owner

    @property
    def body(self) -> Block:
        return self.regions[0].blocks[0]

    @property
    def size(self) -> int:
        """In ops, with those inside. Terminators do not count, since the text may leave them out."""
        return sum(op.name not in _TERMINATORS for op in self.walk())

    def children(self) -> Iterator[Operation]:
        for region in self.regions:
            for block in region.blocks:
                yield from block.operations

    def walk(self) -> Iterator[Operation]:
        """This op and all inside it, in source order."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            if op.regions:
                pending += reversed(list(op.children()))

    def ancestors(self) -> Iterator[Operation]:
        op = self.parent
        while op is not None:
            yield op
            op = op.parent

    def defines(self, value: Value) -> bool:
        """Whether the value is defined in one of this op's regions."""
        owner = value.owner
        if owner is self:
            return value.block is not None
        return owner is not None and self.start <= owner.start < self.end

    def __repr__(self) -> str:
        return f"<{self.name} at {self.start}>"


@dataclass(eq=False)
class Module:
    source: Source
    operations: list[Operation]
    names: set[str]  # every `%name` in the file
    aliases: dict[str, list[Item]] = field(default_factory=dict)  # what each `#name` and `!name` stands for
    declarations: Declarations = field(default_factory=Declarations)

    @cached_property
    def functions(self) -> dict[tuple[Operation | None, str], Operation]:
        """By the op that holds each, and its name."""
        return {(op.parent, op.properties["name"]): op for op in self.walk() if op.known and op.name == "func.func"}

    def walk(self) -> Iterator[Operation]:
        for op in self.operations:
            yield from op.walk()

    def place(self, op: Operation) -> Place:
        return self.source.place(op.items[0].start)
