"""Text in which some ops of a file are written anew. Its lines and places are still those of the user's file."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from eqloop.mlir.ir import Operation
from eqloop.mlir.source import Place, Source


class Piece(NamedTuple):
    start: int
    origin: int  # in the text that it was made from
    is_copied: bool  # or else it all comes from that one place


class Rewrite(NamedTuple):
    start: int
    end: int
    original: Operation  # in the user's file; either text can stand in for the other


@dataclass(frozen=True, eq=False, kw_only=True)
class Derived(Source):
    base: Source
    pieces: tuple[Piece, ...]
    rewrites: tuple[Rewrite, ...]

    @property
    def original(self) -> Source:
        return self.base.original if isinstance(self.base, Derived) else self.base

    def line(self, offset: int) -> int:
        return self.base.line(self._in_base(offset))

    def place(self, offset: int) -> Place:
        return self.base.place(self._in_base(offset))

    def _in_base(self, offset: int) -> int:
        piece = self.pieces[bisect_right(self.pieces, offset, key=lambda piece: piece.start) - 1]
        return piece.origin + (offset - piece.start if piece.is_copied else 0)
