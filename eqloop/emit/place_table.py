"""Places with something noted about each, filed so that those which another overlaps are found without trying all."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Generic, NamedTuple, TypeVar

from eqloop.emit.code import Place
from eqloop.emit.overlap import Overlap, identity

_Note = TypeVar("_Note")


class _Entry(NamedTuple):
    place: Place
    family: Hashable
    row: Hashable
    time: int


def _filing(place: Place) -> tuple[Hashable, Hashable]:
    """The places of a family differ only by constants. Those of a row differ only along the last axis."""
    terms = tuple(frozenset(subscript.terms.items()) for subscript in place.subscripts)
    row = tuple(subscript.constant % 2**63 for subscript in place.subscripts[:-1])
    return (place.source.base, place.source.memref, place.memref, terms), row


class PlaceTable(Generic[_Note]):
    def __init__(self, overlap: Overlap) -> None:
        self._overlap = overlap
        self.notes: dict[Hashable, _Note] = {}  # by the place's identity, oldest first
        self._entries: dict[Hashable, _Entry] = {}
        self._families: dict[Hashable, dict[Hashable, dict[Hashable, Place]]] = {}
        self._relied_at: dict[Hashable, int] = {}  # when the run-time check last told a family from another place
        self._time = 0

    def put(self, place: Place, note: _Note) -> None:
        key, (family, row) = identity(place), _filing(place)
        if key in self.notes:
            self.remove(key)
        self._time += 1
        self.notes[key], self._entries[key] = note, _Entry(place, family, row, self._time)
        self._families.setdefault(family, {}).setdefault(row, {})[key] = place

    def remove(self, key: Hashable) -> None:
        del self.notes[key]
        _, family, row, _ = self._entries.pop(key)
        rows = self._families[family]
        del rows[row][key]
        if not rows[row]:
            del rows[row]
        if not rows:
            del self._families[family]

    def has_relied(self, key: Hashable) -> bool:
        """Whether it took the run-time check to tell the entry from a place that was asked about since it came."""
        entry = self._entries[key]
        return self._relied_at.get(entry.family, 0) >= entry.time

    def overlapping(self, place: Place) -> Iterator[Hashable]:
        overlap, (own_family, own_row) = self._overlap, _filing(place)
        for family, rows in self._families.items():
            relied, overlap.relied = overlap.relied, False
            # One place answers for all of another memref, and for all the other rows of this one.
            if family == own_family:
                sample = next((row for constants, row in rows.items() if constants != own_row), None)
                near = [rows.get(own_row, {})]
            else:
                sample, near = next(iter(rows.values())), []
            first = sample and next(iter(sample.values()))
            is_typical = first and (family == own_family or first.source.base is not place.source.base)
            if first and (not is_typical or overlap.possible(first, place)):
                near = list(rows.values())
            found = [key for row in near for key, other in row.items() if overlap.possible(other, place)]
            if overlap.relied:
                self._relied_at[family] = self._time
            overlap.relied |= relied
            yield from found
