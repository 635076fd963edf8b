"""Places with something noted about each, filed so that those which another overlaps are found without trying all."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Generic, NamedTuple, TypeVar

from eqloop.emit.code import Address
from eqloop.emit.overlap import Overlap, identity

_Note = TypeVar("_Note")


class _Entry(NamedTuple):
    address: Address
    family: Hashable
    row: Hashable
    time: int


def _filing(address: Address) -> tuple[Hashable, Hashable]:
    """The addresses of a family differ only by constants. Those of a row differ only along the last axis."""
    terms = tuple(frozenset(subscript.terms.items()) for subscript in address.subscripts)
    row = tuple(subscript.constant % 2**63 for subscript in address.subscripts[:-1])
    return (address.source.base, address.source.memref, address.memref, terms), row


class AddressTable(Generic[_Note]):
    def __init__(self, overlap: Overlap) -> None:
        self._overlap = overlap
        self.notes: dict[Hashable, _Note] = {}  # by the address's identity, oldest first
        self._entries: dict[Hashable, _Entry] = {}
        self._families: dict[Hashable, dict[Hashable, dict[Hashable, Address]]] = {}
        self._relied_at: dict[Hashable, int] = {}  # when the run-time check last told a family from another address
        self._time = 0

    def put(self, address: Address, note: _Note) -> None:
        key, (family, row) = identity(address), _filing(address)
        if key in self.notes:
            self.remove(key)
        self._time += 1
        self.notes[key], self._entries[key] = note, _Entry(address, family, row, self._time)
        self._families.setdefault(family, {}).setdefault(row, {})[key] = address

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
        """Whether it took the run-time check to tell the entry from an address that was asked about since it came."""
        entry = self._entries[key]
        return self._relied_at.get(entry.family, 0) >= entry.time

    def overlapping(self, address: Address) -> Iterator[Hashable]:
        overlap, (own_family, own_row) = self._overlap, _filing(address)
        for family, rows in self._families.items():
            relied, overlap.relied = overlap.relied, False
            # One address answers for all of another memref, and for all the other rows of this one.
            if family == own_family:
                sample = next((row for constants, row in rows.items() if constants != own_row), None)
                near = [rows.get(own_row, {})]
            else:
                sample, near = next(iter(rows.values())), []
            first = sample and next(iter(sample.values()))
            is_typical = first and (family == own_family or first.source.base is not address.source.base)
            if first and (not is_typical or overlap.possible(first, address)):
                near = list(rows.values())
            found = [key for row in near for key, other in row.items() if overlap.possible(other, address)]
            if overlap.relied:
                self._relied_at[family] = self._time
            overlap.relied |= relied
            yield from found
