"""Emitted code, ahead of printing. Values have no names yet, so lines can still be moved and dropped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Linear, Variable
from eqloop.egraph.terms import For
from eqloop.mlir.ir import Operation, Value


@dataclass(eq=False, repr=False, kw_only=True)
class Name(Variable):
    hint: str
    type: str
    level: int = 0  # how many emitted blocks deep it is defined
    is_dimension: bool = False  # it follows an affine loop's index, and so is no affine symbol
    outside: Value | None = None  # the source's value, if the emitted code does not define it
    origin: Value | Linear | None = None  # what it is a copy of, or equals, for estimates of its size
    axes: tuple[int, ...] = ()  # of a collapsed view: those of the whole memref whose strides it has
    member: tuple[Name, int] | None = None  # as in `%group#1`
    elements: Sequence[Name] = ()  # of a vector that was put together from them
    replacement: Name | None = None
    steps: tuple[Linear, int] | None = None  # of a loop's index: its first value, and a constant step

    @property
    def current(self) -> Name:
        name = self
        while name.replacement is not None:
            name = name.replacement
        return name

    def __repr__(self) -> str:
        return f"%{self.hint}"


Text: TypeAlias = list[str | Name]


def commas(parts: Iterable[str | Name | Text]) -> Text:
    text: Text = []
    for part in parts:
        text += [", "] * bool(text) + (part if isinstance(part, list) else [part])
    return text


def names_in(text: Text) -> list[Name]:
    return [part for part in text if isinstance(part, Name)]


@dataclass(eq=False)
class Line:
    text: Text  # with the result names
    results: list[Name] = field(default_factory=list)
    removable: bool = False  # if nothing uses its results
    opaque: bool = False  # it may touch any memory
    size: int = 1  # in ops


@dataclass(eq=False)
class Gather(Line):
    """Builds a vector from its elements."""

    elements: list[Name] = field(default_factory=list)

    @staticmethod
    def of(vector: Name, elements: list[Name]) -> Gather:
        text = [vector, " = vector.from_elements ", *commas(elements), f" : {vector.type}"]
        return Gather(text, [vector], removable=True, elements=elements)


@dataclass(eq=False, kw_only=True)
class Extract(Line):
    """Takes one element of a vector."""

    vector: Name
    position: int

    @staticmethod
    def of(element: Name, vector: Name, position: int) -> Extract:
        text: Text = [element, " = vector.extract ", vector, f"[{position}] : {element.type} from {vector.type}"]
        return Extract(text, [element], removable=True, vector=vector, position=position)


@dataclass(frozen=True, eq=False)
class Address:
    """Where an element, or a run of them along the last axis, lies; and the op that reads it."""

    source: Access
    memref: Name
    subscripts: tuple[Linear, ...]
    width: int
    type: str
    mask: Name | None
    load: Text  # follows `%value = `
    where: Text  # the memref with its subscripts
    dialect: str
    coordinates: tuple[Linear, ...] = ()  # the row and the column, if its last subscript is both
    buffer: Name | None = None  # the one that stands in for the source's memref


@dataclass(eq=False)
class Load:
    address: Address
    value: Name


@dataclass(eq=False)
class Store:
    address: Address
    value: Name
    when: Name | None = None  # an i1, or a mask that lies within the address's own
    is_whole: bool = False  # where `when` is off, the value is what the memory holds

    @property
    def text(self) -> Text:
        address, is_masked = self.address, self.when is not None and self.when.type != "i1"
        mask, location = self.when if is_masked else address.mask, f" {address.source.op.location}".rstrip()
        if mask is not None:
            types = f" : {address.memref.type}, {mask.type}, {address.type}"
            text: Text = ["vector.maskedstore ", *address.where, ", ", mask, ", ", self.value, types + location]
        else:
            types = f" : {address.memref.type}" + (f", {address.type}" if address.dialect == "vector" else "")
            text = [f"{address.dialect}.store ", self.value, ", ", *address.where, types + location]
        return text if is_masked or self.when is None else ["scf.if ", self.when, " { ", *text, " }"]


@dataclass(eq=False)
class Carried:
    initial: Name
    argument: Name
    yielded: Name
    result: Name


@dataclass(eq=False)
class Block:
    level: int
    nodes: list[Node] = field(default_factory=list)
    shared: dict[tuple[str | Name, ...], list[Name]] = field(default_factory=dict)  # pure ops already here
    is_arm: bool = False  # of a branch of the source
    is_parallel: bool = False  # the body of a parallel loop
    has_terminator: bool = False  # as its last node


@dataclass(frozen=True)
class Dimension:
    index: Name
    value: Linear  # of the term's variable
    lower: list[Linear]
    upper: list[Linear]
    step: Linear
    unsigned: bool


@dataclass(eq=False)
class Repeat:
    """A loop. A parallel one has its terminator in its body, and its `results` in its header."""

    header: Text
    dimensions: list[Dimension]
    after_results: str  # as in `: i32`
    body: Block
    source: Operation  # the loop op whose attributes and location it takes
    dialect: str
    parallel: bool
    runs: Name | None  # whether there is an iteration; None if there always is
    guardable: bool  # the check ahead of the nest may take `runs` over
    carried: list[Carried] = field(default_factory=list)
    reduced: list[Name] = field(default_factory=list)
    terms: list[tuple[Name, str | None]] = field(default_factory=list)  # of those, each with its op if it regroups
    is_remainder: bool = False
    has_copies: bool = False  # of a statement, in its body
    fork: For | None = None  # its term, if a step has shared it among threads

    @property
    def results(self) -> list[Name]:
        return self.reduced + [value.result for value in self.carried]


@dataclass(eq=False)
class Branch:
    header: Text
    dialect: str
    arms: list[tuple[Block, list[Name]]]  # each with what it yields
    results: list[Name]
    test: Linear | None = None  # the first arm runs unless this is negative
    # For a branch of the source: how often the first arm runs, if there is no such test to tell.
    share: float | None = None
    is_erratic: bool = False  # it follows the data


Node: TypeAlias = Line | Load | Store | Repeat | Branch


def blocks_of(node: Node) -> list[Block]:
    if isinstance(node, Repeat):
        return [node.body]
    return [block for block, _ in node.arms] if isinstance(node, Branch) else []


def walk_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for block in blocks_of(node):
            yield from walk_nodes(block.nodes)
