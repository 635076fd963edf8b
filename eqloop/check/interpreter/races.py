"""Finds iterations of parallel loops that touch one address, at least one of them to write.

Iterations run one after another, each at its own tick of a clock. An earlier access is concurrent with the present
if it was made inside a loop that is still running, but before that loop's current iteration.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from eqloop.check.interpreter.memory import MemRef
from eqloop.check.interpreter.values import Undefined

Strand = tuple[tuple[int, int], ...]  # the ticks at which each running parallel loop, and its iteration, began


class Races:
    __slots__ = ("clock", "reads", "strand", "writes")

    def __init__(self) -> None:
        self.clock = 0
        self.strand: Strand = ()
        self.reads: dict[int, int] = {}
        self.writes: dict[int, int] = {}

    def iterations(self, points: Iterable[Any]) -> Iterator[Any]:
        outer, start = self.strand, self.clock + 1
        for point in points:
            self.clock += 1
            self.strand = (*outer, (start, self.clock))
            yield point
        self.strand = outer
        if not outer:
            self.reads.clear()
            self.writes.clear()

    def _concurrent(self, tick: int) -> bool:
        for loop, iteration in self.strand:
            if tick < iteration:
                return tick >= loop
        return False

    def read(self, memref: MemRef, position: int) -> None:
        for address in memref.addresses(position) if self.strand else ():
            if address in self.writes and self._concurrent(self.writes[address]):
                raise Undefined("a race: this reads what another iteration of a parallel loop writes")
            # One reader is enough to remember, if one that is still concurrent is never replaced.
            if address not in self.reads or not self._concurrent(self.reads[address]):
                self.reads[address] = self.clock

    def write(self, memref: MemRef, position: int) -> None:
        for address in memref.addresses(position) if self.strand else ():
            for verb, ticks in (("writes", self.writes), ("reads", self.reads)):
                if address in ticks and self._concurrent(ticks[address]):
                    raise Undefined(f"a race: this writes what another iteration of a parallel loop {verb}")
            self.writes[address] = self.clock
