"""Whether the outcome of a transformed function is one that the original allows."""

import marshal
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from eqloop.check.interpreter import MemRef, Outcome, Poison, Tensor
from eqloop.check.interpreter.memory import Reinterpreted, spelled
from eqloop.check.traces import trace_difference


@dataclass(frozen=True)
class Difference:
    message: str
    certain: bool = True  # False where the two runs could not be compared
    floats: tuple[float, float] | None = None  # BEFORE's and AFTER's, if that is what differs
    in_events: bool = False

    def __str__(self) -> str:
        return self.message


def compare(before: Outcome, after: Outcome) -> Difference | None:
    """The first difference. Run AFTER with `like=before`. Where BEFORE is undefined or poison, anything is allowed."""
    return next(differences(before, after), None)


def differences(before: Outcome, after: Outcome) -> Iterator[Difference]:
    if before.undefined:
        return
    if before.too_long:
        yield Difference(f"BEFORE gives {before.message}", certain=False)
    elif after.undefined:
        yield Difference(f"AFTER is undefined at {after.place}: {after.message}")
    elif after.too_long and len(after.events) <= len(before.events):
        yield Difference(f"BEFORE takes {before.steps} steps, but AFTER stops at {after.place}: {after.message}", False)
    elif found := trace_difference(before, after):
        yield Difference(*found, in_events=True)
    else:
        for position, (wanted, got) in enumerate(zip(before.results, after.results, strict=True)):
            yield from _of_values(after, f"result {position}", wanted, got)
        yield from _of_memory(before, after)


def _allows(wanted: Any, got: Any) -> bool:
    """Bit for bit, except that all NaNs are one, since LLVM leaves their sign and payload open."""
    if type(wanted) is Poison:
        return True
    if isinstance(wanted, float) and isinstance(got, float):
        return (wanted == got and math.copysign(1, wanted) == math.copysign(1, got)) or (
            wanted != wanted and got != got
        )
    if isinstance(wanted, tuple) and isinstance(got, tuple):
        return len(wanted) == len(got) and all(map(_allows, wanted, got))
    return bool(wanted == got)


def _unequal(wanted: Any, got: Any) -> Iterator[int]:
    if isinstance(wanted, Reinterpreted) and isinstance(got, Reinterpreted):
        if next(_unequal(wanted.source, got.source), None) is None:
            return
        wanted, got = ([cells[at] for at in range(len(cells))] for cells in (wanted, got))
    try:
        if marshal.dumps(wanted, 2) == marshal.dumps(got, 2):
            return
    except ValueError:  # not only numbers
        pass
    yield from (at for at, (first, second) in enumerate(zip(wanted, got, strict=True)) if not _allows(first, second))


def _of_values(after: Outcome, what: str, wanted: Any, got: Any) -> Iterator[Difference]:
    if isinstance(wanted, MemRef) and isinstance(got, MemRef):
        yield from _of_returned_memrefs(after, what, wanted, got)
    elif isinstance(wanted, Tensor) and isinstance(got, Tensor):
        if wanted.shape != got.shape:
            yield Difference(
                f"{what} has the shape {spelled(wanted.shape)} in BEFORE and {spelled(got.shape)} in AFTER"
            )
            return
        for at in _unequal(wanted.cells, got.cells):
            yield from _of_values(after, f"{what}{_indices(wanted.shape, at)}", wanted.cells[at], got.cells[at])
    elif isinstance(wanted, tuple) and isinstance(got, tuple) and len(wanted) == len(got):
        for lane in _unequal(wanted, got):
            yield from _of_values(after, f"lane {lane} of {what}", wanted[lane], got[lane])
    elif not _allows(wanted, got):
        shown = after.program.explain(got) if isinstance(got, Poison) else got
        floats = (wanted, got) if isinstance(wanted, float) and isinstance(got, float) else None
        yield Difference(f"{what} is {wanted} in BEFORE and {shown} in AFTER", floats=floats)


def _indices(shape: Sequence[int], at: int) -> list[int]:
    return [at // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]


def _of_returned_memrefs(after: Outcome, what: str, wanted: MemRef, got: MemRef) -> Iterator[Difference]:
    if not wanted.is_readable():
        return
    views = [(m.buffer.label, m.first, m.strides) if m.buffer.label else None for m in (wanted, got)]
    if views[0] != views[1] or not got.is_readable():
        yield Difference(f"{what} views other memory in AFTER than in BEFORE")
    else:
        contents = (Tensor(memref.shape, [memref.cells[at] for at in memref.positions()]) for memref in (wanted, got))
        yield from _of_values(after, what, *contents)


def _visible(outcome: Outcome) -> dict[str, MemRef]:
    """The memory that outlives the call."""
    named = {f"argument {position}": value for position, value in enumerate(outcome.arguments)}
    named |= {f"@{name}": memref for name, memref in outcome.globals.items()}
    # Iterations of a parallel loop can get equal memrefs, which only their contents tell apart.
    foreign = sorted(outcome.foreign, key=lambda memref: (memref.buffer.label, repr(memref.buffer.cells)))
    named |= {f"an unknown op's memref #{number}": memref for number, memref in enumerate(foreign)}
    return {name: value for name, value in named.items() if isinstance(value, MemRef)}


def _of_memory(before: Outcome, after: Outcome) -> Iterator[Difference]:
    originals, others, done = _visible(before), _visible(after), set()
    shown = {f"argument {position}": value.name for position, value in enumerate(before.function.parameters)}
    for name in sorted(originals.keys() ^ others.keys()):
        yield Difference(f"only one of the two functions uses {name}", certain=False)
    for name, memref in originals.items():
        if name not in others or memref.buffer in done or memref.buffer.freed:
            continue
        done.add(memref.buffer)
        wanted, got = memref.buffer.cells, others[name].buffer.cells
        if len(wanted) != len(got):
            yield Difference(f"{shown.get(name, name)} is freed, or has another size, in AFTER")
            continue
        cells: dict[int, str] = {}
        for at in _unequal(wanted, got):
            cells = cells or _cell_names(
                {shown.get(n, n): m for n, m in originals.items() if m.buffer is memref.buffer}
            )
            yield from _of_values(after, cells.get(at, f"a cell near {shown.get(name, name)}"), wanted[at], got[at])


def _cell_names(memrefs: dict[str, MemRef]) -> dict[int, str]:
    return {
        memref.cell(at): f"{name}{list(indices)}"
        for name, memref in reversed(memrefs.items())
        for at, indices in zip(memref.positions(), product(*map(range, memref.shape)), strict=True)
    }
