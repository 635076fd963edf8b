"""One copy of the source's statements: what each of its values is in the emitted code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

from eqloop.analysis.accumulators import Accumulator
from eqloop.analysis.effects import Access
from eqloop.analysis.lanes import Lanes
from eqloop.analysis.linear import Linear
from eqloop.egraph.motion import Motion
from eqloop.egraph.terms import Binder, Let, Var
from eqloop.emit.code import Name
from eqloop.loops.model import Cell, Loop
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.source import EqloopError


@dataclass(frozen=True)
class Piece:
    """Consecutive iterations of a loop, as the elements of one vector. The lane's index is that of the first."""

    motion: Motion  # from one element to the next
    width: int
    used: Linear  # how many of the elements are real
    mask: Name | None

    @cached_property
    def lanes(self) -> Lanes:
        if (lanes := self.motion.lanes) is None:
            raise EqloopError("an index does not move by a constant from one lane of a vector to the next")
        return lanes


class Partial(NamedTuple):
    """An accumulator of which each element of a vector holds a part."""

    source: Accumulator
    cells: tuple[Cell, ...]
    order: Cell | None  # of a record: the one that tells which of two equal terms came first


class Relayed(NamedTuple):
    """The range of a Relay, and its buffers."""

    first: Linear
    step: Linear
    buffers: dict[Value | Cell, Name]


class Window(Protocol):
    """A buffer that stands in for part of an array."""

    @property
    def buffer(self) -> Name: ...

    def subscripts(
        self,
        source: Sequence[Linear],
        lane: Lane,
    ) -> dict[object, Linear]:
        """Each under the source's axis that it stands for, if any."""

    def is_dense(self, access: Access, lane: Lane) -> bool | None:
        """Whether consecutive lanes touch consecutive elements of it. None if that is as in the array."""


@dataclass(eq=False)
class Lane:
    parent: Lane | None = None
    piece: Piece | None = None
    flattened: tuple[tuple[Loop, ...], ...] = ()
    copy: int | None = None  # which unrolled copy this is
    when: Name | None = None  # the elements that take the branches around: a mask, or one i1 for all
    partials: tuple[Partial, ...] = ()
    part: int | None = None  # which vector of each block this is, if the lane was made ahead of their loop
    windows: Mapping[Access, Window] = field(default_factory=dict)
    position: Linear = field(default_factory=Linear)  # in its vector, if the lane is one element
    packed: Mapping[Operation, tuple[Access, Window]] = field(default_factory=dict)  # ops whose results are in buffers
    filling: Operation | None = None  # the lane only puts that one's result there
    relays: Mapping[Var, Relayed] = field(default_factory=dict)
    forks: tuple[Operation, ...] = ()  # the parallel loops around it, by the ops that they come from
    values: dict[Value | Var, Name | Linear] = field(default_factory=dict)
    cells: dict[Cell, Name | None] = field(default_factory=dict)  # None: a reduction with no term yet

    def child(self) -> Lane:
        # Lanes are made by the thousand, so this spares the work of `dataclasses.replace`.
        child = object.__new__(Lane)
        child.__dict__ = self.__dict__ | {"parent": self, "values": {}, "cells": {}}
        return child

    def inside(self, node: Binder | Let) -> Lane:
        child = self.child()
        child.piece = self.piece and replace(self.piece, motion=self.piece.motion.inside(node))
        return child

    def find(self, key: Value | Var) -> Name | Linear | None:
        lane: Lane | None = self
        while lane is not None and key not in lane.values:
            lane = lane.parent
        return None if lane is None else lane.values[key]

    def held(self, cell: Cell) -> Name:
        if (name := self.owner(cell).cells[cell]) is None:
            raise EqloopError(f"the reduction {cell.name} is used before it has a term")
        return name

    def owner(self, cell: Cell) -> Lane:
        """Copies made after a cell was declared all share it."""
        lane: Lane | None = self
        while lane is not None and cell not in lane.cells:
            lane = lane.parent
        if lane is None:
            raise EqloopError(f"{cell.name} is used outside the loop that carries it")
        return lane
